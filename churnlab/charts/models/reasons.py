"""What raises and lowers the score: for the whole file, for one column, and for one customer."""

from collections.abc import Mapping, Sequence

import pandas as pd

from churnlab.charts.chart import (
    Chart,
    build_chart,
    escape_text,
    horizontal_bars,
    row_axis,
    signed_bar_axis,
)
from churnlab.charts.style import PALE, outcome_colour
from churnlab.data.schema import Column, Outcome, Schema
from churnlab.text import format_percent, format_points, lower_first, shorten, with_unit

_MOST_BARS = 8
# A mean over fewer customers is noise.
_FEWEST = 10


def _signed(
    name: str,
    title: str,
    source: str,
    table: pd.DataFrame,
    outcome: Outcome,
    row_title: str | None = None,
) -> Chart:
    """`table` starts with the labels and their effects, as differences in probability."""
    labels, effects = table.iloc[:, 0], table.iloc[:, 1]
    colours = [outcome_colour(outcome) if effect > 0 else PALE for effect in effects]
    return build_chart(
        name,
        title,
        source,
        [horizontal_bars(effects * 100, map(format_points, effects), colours)],
        table.assign(**{table.columns[1]: (effects * 100).round(3)}),
        height=440,
        xaxis=signed_bar_axis(f"Points added to the {outcome.words.chance}", effects * 100, 0.16),
        yaxis={**row_axis(labels, 32, 2 if len(table) < 10 else 1), "title": row_title},
    )


def _trusted(groups: pd.DataFrame) -> pd.DataFrame:
    return groups[groups["customers"] >= min(_FEWEST, groups["customers"].max())]


def plot_strongest_effects(
    effects: Mapping[str, pd.DataFrame], schema: Schema, outcome: Outcome, source: str
) -> Chart:
    """For each of the strongest columns, the values that add most."""
    rows = []
    for name, groups in list(effects.items())[:_MOST_BARS]:
        top, column = groups.loc[_trusted(groups)["effect"].idxmax()], schema.column(name)
        rows.append(
            (f"{with_unit(shorten(column.label, 36), column.unit)}: {top['group']}", top["effect"])
        )
    table = pd.DataFrame(rows, columns=["Customers with", "Points added"]).sort_values(
        "Points added", ascending=False
    )
    title = f"“{table.iloc[0, 0]}” goes with the largest rise in the {outcome.words.chance}"
    return _signed("strongest-reasons", title, source, table.reset_index(drop=True), outcome)


def plot_column_effects(
    groups: pd.DataFrame, column: Column, outcome: Outcome, source: str
) -> Chart:
    table = _trusted(groups)[["group", "effect", "customers"]].set_axis(
        ["Value", "Points added", "Customers"], axis=1
    )
    high, low = (
        table["Value"][end]
        for end in (table["Points added"].idxmax(), table["Points added"].idxmin())
    )
    title = (
        f"The score is highest where {lower_first(column.label)} is “{high}”, and lowest at “{low}”"
    )
    row_title = escape_text(with_unit(column.label, column.unit), 30, 1)
    title = title if high != low else f"The score does not move with {lower_first(column.label)}"
    return _signed("column-effect", title, source, table, outcome, row_title)


def plot_customer_reasons(
    facts: Sequence[str], parts: pd.Series, start: float, outcome: Outcome, source: str
) -> Chart:
    """`facts` words each of the `parts`."""
    table = pd.DataFrame({"Fact": facts, "Points added": parts.to_numpy()})
    table = table.loc[table["Points added"].abs().sort_values(ascending=False, kind="stable").index]
    shown, rest = (
        table.head(_MOST_BARS).sort_values("Points added", ascending=False),
        table.iloc[_MOST_BARS:],
    )
    others = pd.DataFrame(
        [("All other columns", rest["Points added"].sum())], columns=table.columns
    )
    title = f"From {format_percent(start)} for a typical customer to {format_percent(start + parts.sum())} for this one"
    table = pd.concat([shown, others.head(len(rest))], ignore_index=True)
    return _signed("customer-reasons", title, source, table, outcome)
