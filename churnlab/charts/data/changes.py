"""Charts of a later file against the first: which columns drifted, how, and who changed group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from churnlab.charts.axes import PERCENT_TICKS, bar_axis, column_axis, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.labels import column_title
from churnlab.charts.style import BLUE, HEATMAP_SCALE, ORANGE, PALE, RED
from churnlab.charts.traces import heatmap, horizontal_bars
from churnlab.data.breakdown import group_values
from churnlab.explain.drift import NOTABLE_PSI, ColumnDrift
from churnlab.text import format_count, format_percent, quote_names

_MAX_COLUMNS_DRAWN = 10
_MAX_NAME_LENGTH = 100
_STATE_LABELS = {"steady": "No clear change", "shifted": "Shifted", "broken": "Not comparable"}
_STATE_COLOURS = {"steady": PALE, "shifted": ORANGE, "broken": RED}


def plot_drift(drifts: Sequence[ColumnDrift], caption: str) -> Chart:
    """Plot the population stability index (PSI) of the columns that changed most.

    `drifts` must not be empty, and must have the worst first. The table lists them all.
    """
    rows = [
        (drift.column.label, round(drift.psi, 4), _STATE_LABELS[drift.state], drift.sentence)
        for drift in drifts
    ]
    drawn = drifts[:_MAX_COLUMNS_DRAWN]
    psi_values = [drift.psi for drift in drawn]
    texts = [_drift_bar_text(drift) for drift in drawn]
    colours = [_STATE_COLOURS[drift.state] for drift in drawn]
    # The axis covers at least four times the PSI of a shift, so that tiny changes get tiny bars.
    axis_end = max(*psi_values, 4 * NOTABLE_PSI)
    return build_chart(
        "drift",
        _drift_title(drifts),
        f"{caption} · under {NOTABLE_PSI} is no change",
        [horizontal_bars(psi_values, texts, colours)],
        pd.DataFrame(rows, columns=["Column", "Stability index", "Finding", "Change"]),
        xaxis=bar_axis("Size of the change (population stability index)", axis_end),
        yaxis=row_axis(drift.column.label for drift in drawn),
    )


def _drift_title(drifts: Sequence[ColumnDrift]) -> str:
    changed = [drift.column.label for drift in drifts if drift.state != "steady"]
    if not changed:
        return "No column has clearly changed"
    verb = "has" if len(changed) == 1 else "have"
    return f"{quote_names(changed, max_names=2, width=_MAX_NAME_LENGTH)} {verb} changed"


def _drift_bar_text(drift: ColumnDrift) -> str:
    if drift.state == "steady":
        return f"{drift.psi:.2f}"
    return f"{drift.psi:.2f} · {_STATE_LABELS[drift.state].lower()}"


def plot_column_change(
    drift: ColumnDrift, first_values: pd.Series, later_values: pd.Series, caption: str
) -> Chart:
    """Plot how one column's values are distributed in the later file, beside the first file."""
    shares = _shares_in_both_files(first_values, later_values)
    later = shares["Later file"]
    first = shares["First file"]
    return build_chart(
        "then-and-now",
        f"“{drift.column.label}” {drift.description}",
        f"{caption} · blue: the later file; grey: the first",
        [
            horizontal_bars(later, map(format_percent, later), BLUE),
            horizontal_bars(first, map(format_percent, first), PALE),
        ],
        shares.rename_axis(index=column_title(drift.column), columns=None).reset_index(),
        height=max(430, 130 + 42 * len(shares)),
        bargap=0.25,
        xaxis=bar_axis("Share of customers", shares.max().max(), tickformat=PERCENT_TICKS),
        yaxis={**row_axis(shares.index), "title": column_title(drift.column)},
    )


def _shares_in_both_files(first_values: pd.Series, later_values: pd.Series) -> pd.DataFrame:
    """The share of each file's customers with each value, or in each range of values."""
    # The files are grouped as one, so that both get the same ranges and categories.
    if pd.api.types.is_float_dtype(first_values):
        all_values = np.append(first_values, later_values)
    else:
        all_values = union_categoricals([first_values, later_values], sort_categories=True)
    groups = group_values(pd.Series(all_values))
    first_groups = groups.iloc[: len(first_values)]
    later_groups = groups.iloc[len(first_values) :]
    shares = pd.DataFrame(
        {
            "First file": first_groups.value_counts(normalize=True, sort=False),
            "Later file": later_groups.value_counts(normalize=True, sort=False),
        }
    )
    return shares[shares.any(axis=1)].rename(index=str)


def plot_group_transitions(
    transitions: pd.DataFrame, group_names: Sequence[str], caption: str
) -> Chart:
    """Plot how many customers went from each group of the Value page to each other.

    `transitions` has a row for each customer, with their group `before` and `after`. `group_names`
    starts with the most urgent group, which the title speaks of. Any other name in `transitions`,
    such as that for customers who have left, is drawn after these.
    """
    counts = transitions.groupby(["before", "after"]).size().unstack(fill_value=0)
    # `dict.fromkeys` drops repeated names and keeps the order.
    row_names = list(dict.fromkeys([*group_names, *counts.index]))
    column_names = list(dict.fromkeys([*group_names, *counts.columns]))
    counts = counts.reindex(index=row_names, columns=column_names, fill_value=0)

    most_urgent, *other_groups = group_names
    moved_in = counts.loc[other_groups, most_urgent].sum()
    moved_out = counts.loc[most_urgent, other_groups].sum()
    title = (
        f"{format_count(moved_in, 'customer')} moved into “{most_urgent}” from other groups, "
        f"and {moved_out:,} moved out to them"
    )
    texts = [[f"{count:,}" if count else "" for count in row] for row in counts.to_numpy().tolist()]
    # Square roots keep the small counts visible beside those of customers who stayed put.
    shades = counts.to_numpy() ** 0.5
    return build_chart(
        "moves",
        title,
        f"{caption} · the first file's cut-offs",
        [heatmap(shades, texts, HEATMAP_SCALE, low=0, high=counts.max().max() ** 0.5)],
        counts.rename_axis(index="Group before", columns=None).reset_index(),
        height=400,
        span=2,
        xaxis={**column_axis(column_names), "title": "Group in the later file"},
        yaxis={**row_axis(row_names), "title": "Group in the first file"},
    )
