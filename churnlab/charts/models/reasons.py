"""Charts of what raises and lowers the score: in the whole file, in one column, for one customer.

An effect is what a value adds to a typical customer's probability. The charts and their tables
show effects in percentage points.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from churnlab.charts.axes import row_axis, signed_bar_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.labels import column_title
from churnlab.charts.style import PALE, outcome_colour
from churnlab.charts.traces import horizontal_bars
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, Schema
from churnlab.text import format_percent, format_points, lower_first

# The heading of the effects in every chart's table.
EFFECT_HEADING = "Points added"
# The heading of the labels of `plot_strongest_effects`. Each is a "sign" of the outcome: a column
# with one of its values, such as "Contract: Monthly".
SIGN_HEADING = "Customers with"

_MAX_BARS = 8
# An effect below this share of the largest would be an empty bar.
_MIN_DRAWN_SHARE = 0.01
# A mean effect over fewer customers is noise.
_MIN_GROUP_SIZE = 10


def effect_axis_title(outcome: Outcome) -> str:
    """The title of an axis of effects, such as "Points added to the risk of leaving"."""
    return f"Points added to the {outcome.words.chance}"


def plot_strongest_effects(
    effects: Mapping[str, pd.DataFrame], schema: Schema, outcome: Outcome, caption: str
) -> Chart:
    """Plot, for each of the strongest columns, the value that adds most to the score.

    `effects` has a table for each column's name, the strongest column first. A table has a row for
    each `group` of values, with its number of `customers` and their mean `effect`.
    """
    rows = []
    for name, groups in list(effects.items())[:_MAX_BARS]:
        column = schema.column(name)
        top = groups.loc[_large_groups(groups)["effect"].idxmax()]
        rows.append((f"{column_title(column)}: {top['group']}", top["effect"]))
    table = pd.DataFrame(rows, columns=[SIGN_HEADING, EFFECT_HEADING])
    table = table.sort_values(EFFECT_HEADING, ascending=False).reset_index(drop=True)
    is_visible = table[EFFECT_HEADING] >= _MIN_DRAWN_SHARE * table[EFFECT_HEADING].iloc[0]
    table = table[is_visible | (table.index == 0)]
    strongest = table[SIGN_HEADING].iloc[0]
    title = f"“{strongest}” goes with the largest rise in the {outcome.words.chance}"
    return _plot_effects("strongest-reasons", title, caption, table, SIGN_HEADING, outcome)


def plot_column_effects(
    groups: pd.DataFrame, column: Column, outcome: Outcome, caption: str
) -> Chart:
    """Plot the mean effect of each value, or range of values, of one column.

    `groups` has a row for each `group` of values, with its `customers` and their mean `effect`.
    """
    table = _large_groups(groups)[["group", "effect", "customers"]]
    table = table.set_axis(["Value", EFFECT_HEADING, "Customers"], axis=1)
    highest = table.loc[table[EFFECT_HEADING].idxmax(), "Value"]
    lowest = table.loc[table[EFFECT_HEADING].idxmin(), "Value"]
    label = lower_first(column.label)
    if highest == lowest:
        title = f"The score does not move with {label}"
    else:
        title = f"The score is highest where {label} is “{highest}”, and lowest at “{lowest}”"
    return _plot_effects(
        "column-effect", title, caption, table, "Value", outcome, y_title=column_title(column)
    )


def plot_customer_reasons(
    facts: Sequence[str],
    contributions: pd.Series,
    base_value: float,
    outcome: Outcome,
    caption: str,
) -> Chart:
    """Plot what each column adds to one customer's probability.

    Parameters
    ----------
    facts
        For each column, the customer's value in words.
    contributions
        For each column in the same order, what it adds. The smallest are drawn as one bar.
    base_value
        A typical customer's probability. With the contributions, it sums to this customer's.
    outcome
        The outcome that the probability is of.
    caption
        The small line under the title.
    """
    reasons = pd.DataFrame({"Fact": facts, EFFECT_HEADING: contributions.to_numpy()})
    by_size = reasons.sort_values(EFFECT_HEADING, key=abs, ascending=False, kind="stable")
    table = by_size.head(_MAX_BARS).sort_values(EFFECT_HEADING, ascending=False, ignore_index=True)
    smaller = by_size.iloc[_MAX_BARS:]
    if len(smaller):
        table.loc[len(table)] = ["All other columns", smaller[EFFECT_HEADING].sum()]
    title = (
        f"From {format_percent(base_value)} for a typical customer "
        f"to {format_percent(base_value + contributions.sum())} for this one"
    )
    return _plot_effects("customer-reasons", title, caption, table, "Fact", outcome)


def _large_groups(groups: pd.DataFrame) -> pd.DataFrame:
    """The groups with at least 10 customers or, if there are none, the largest ones."""
    return groups[groups["customers"] >= min(_MIN_GROUP_SIZE, groups["customers"].max())]


def _plot_effects(
    name: str,
    title: str,
    caption: str,
    table: pd.DataFrame,
    label_heading: str,
    outcome: Outcome,
    y_title: str | None = None,
) -> Chart:
    """Plot a bar for each row, converting its effect from a probability to percentage points."""
    effects = table[EFFECT_HEADING]
    points = effects * 100
    colours = [outcome_colour(outcome) if effect > 0 else PALE for effect in effects]
    return build_chart(
        name,
        title,
        caption,
        [horizontal_bars(points, map(format_points, effects), colours)],
        table.assign(**{EFFECT_HEADING: points.round(3)}),
        height=440,
        xaxis=signed_bar_axis(effect_axis_title(outcome), points),
        yaxis={**row_axis(table[label_heading]), "title": y_title},
    )
