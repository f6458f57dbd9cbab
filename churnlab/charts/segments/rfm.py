"""Charts of RFM groups: their customers and spend, their rates, and who moved."""

import numpy as np
import pandas as pd

from churnlab.charts.axes import PERCENT_TICKS, bar_axis, column_axis, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.segments.overview import segment_measure_label
from churnlab.charts.style import BLANK, GREEN, PALE, RED, SEGMENT_COLOURS, SKY, tint
from churnlab.charts.traces import heatmap, horizontal_bars
from churnlab.data.outcome import Outcome
from churnlab.record import Array
from churnlab.segments.rfm.groups import BEST_GROUPS, GROUP_COUNT, SLIPPED_GROUPS
from churnlab.segments.rfm.moves import GroupMoves, earlier_labels, later_labels
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_date, format_percent

CUSTOMER_SHARE_LABEL = "Share of customers"
SPEND_SHARE_LABEL = "Share of spend"

_BARS_HEIGHT = 520
# A cell of the moves has a shade from 0 to 1, by its count, unless it is one of these three.
_CAME_BACK_SHADE = -3.0
_SLIPPED_SHADE = -2.0
_STAYED_SHADE = -1.0
_MOVES_SCALE = (
    (0, tint(GREEN, 0.45)),
    (0.25, tint(RED, 0.5)),
    (0.5, tint(PALE, 0.45)),
    (0.75, BLANK),
    (1, SKY),
)


def plot_rfm_shares(solution: SegmentSolution, title: str, caption: str) -> Chart:
    """Plot each group's share of the spend, if there are amounts, and of the customers."""
    assert solution.rfm
    table = _group_table(solution)
    table[CUSTOMER_SHARE_LABEL] = table["Customers"] / table["Customers"].sum()
    colours = {CUSTOMER_SHARE_LABEL: group_colours(table)}
    axis_title = CUSTOMER_SHARE_LABEL
    if solution.rfm.spend_shares:
        table[SPEND_SHARE_LABEL] = pd.Series(solution.rfm.spend_shares)
        colours = {
            SPEND_SHARE_LABEL: group_colours(table),
            CUSTOMER_SHARE_LABEL: [PALE] * len(table),
        }
        axis_title = "Share of spend and of customers"
        caption += " · coloured: spend; grey: customers"
    traces = [
        horizontal_bars(table[label], map(format_percent, table[label]), bar_colours)
        for label, bar_colours in colours.items()
    ]
    return build_chart(
        "rfm-shares",
        title,
        caption,
        traces,
        table,
        height=_BARS_HEIGHT,
        bargap=0.18 if len(traces) > 1 else 0.4,
        xaxis=bar_axis(axis_title, table[list(colours)].max(axis=None), tickformat=PERCENT_TICKS),
        yaxis=row_axis(table["Segment"]),
    )


def has_rates(solution: SegmentSolution) -> bool:
    """Whether there is anything for `plot_rfm_rates` to draw."""
    rates = [solution.profiles[group].outcome_rate for group in solution.filled_segments]
    return any(rate is not None for rate in rates)


def plot_rfm_rates(solution: SegmentSolution, outcome: Outcome, caption: str) -> Chart:
    """Plot the outcome's rate in each group, among those who were in it at the cut-off."""
    assert solution.rfm and solution.rfm.moves
    label = segment_measure_label(outcome)
    table = _group_table(solution)
    table[label] = pd.Series([profile.outcome_rate for profile in solution.profiles], dtype=float)
    rates = table[label]
    title = f"The {outcome.words.rate} is {format_percent(rates.max())} in every group with a rate"
    if rates.min() < rates.max():
        title = (
            f"The {outcome.words.rate} runs "
            f"from {format_percent(rates.min())} for “{solution.names[rates.idxmin()]}” "
            f"to {format_percent(rates.max())} for “{solution.names[rates.idxmax()]}”"
        )
    texts = ["Too few to tell" if np.isnan(rate) else format_percent(rate) for rate in rates]
    since = format_date(solution.rfm.moves.since)
    return build_chart(
        "rfm-rates",
        title,
        f"{caption} · of each group's members on {since}, active or lapsed",
        [horizontal_bars(rates.fillna(0), texts, group_colours(table))],
        table,
        height=_BARS_HEIGHT,
        bargap=0.4,
        xaxis=bar_axis(label, rates.max(), tickformat=PERCENT_TICKS),
        yaxis=row_axis(table["Segment"]),
    )


def plot_rfm_moves(solution: SegmentSolution, moves: GroupMoves, title: str, caption: str) -> Chart:
    """Plot how many customers went from each group to each other. Every customer is in one cell."""
    counts = moves.matrix
    rows = np.flatnonzero(counts.any(axis=1))
    columns = np.flatnonzero(counts.any(axis=0))
    drawn = counts[np.ix_(rows, columns)]
    shades = _move_shades(counts)[np.ix_(rows, columns)]
    row_names = [earlier_labels(solution.names)[row] for row in rows]
    column_names = [later_labels(solution.names)[column] for column in columns]
    texts = [[f"{count:,}" if count else "" for count in row] for row in drawn.tolist()]
    row_labels = [f"{name} ({sum(row):,})" for name, row in zip(row_names, drawn, strict=True)]

    # The table has titles, as the analyst may have given two groups the same name.
    table = pd.DataFrame(
        counts,
        index=pd.Index(earlier_labels(solution.titles), name="Segment before"),
        columns=later_labels(solution.titles),
    )
    legend = "grey: stayed"
    if moves.between(BEST_GROUPS, SLIPPED_GROUPS):
        legend += "; orange: slipped; green: came back"
    return build_chart(
        "rfm-moves",
        title,
        f"{caption} · all {counts.sum():,} customers · the same cut points on both days · {legend}",
        [heatmap(shades, texts, _MOVES_SCALE, low=_CAME_BACK_SHADE, high=1)],
        table.iloc[rows, columns].reset_index(),
        height=190 + 30 * len(rows),
        span=2,
        xaxis={**column_axis(column_names), "title": f"Group on {format_date(moves.until)}"},
        yaxis={**row_axis(row_labels), "title": f"Group on {format_date(moves.since)}"},
    )


def group_colours(table: pd.DataFrame) -> list[str]:
    """The colour of each row of a chart's table that is indexed by the groups' numbers."""
    return [SEGMENT_COLOURS[group] for group in table.index]


def _group_table(solution: SegmentSolution) -> pd.DataFrame:
    """The title, the definition and the size of each group that has customers, by its number."""
    assert solution.rfm
    table = pd.DataFrame(
        {
            "Segment": solution.titles,
            "Definition": [solution.rfm.definition(group) for group in range(solution.k)],
            "Customers": solution.sizes,
        }
    )
    return table.loc[solution.filled_segments]


def _move_shades(counts: Array) -> Array:
    """Each cell's place on the colour scale. Square roots keep small counts visible."""
    has_stayed = np.zeros(counts.shape, dtype=bool)
    has_stayed[range(GROUP_COUNT), range(GROUP_COUNT)] = True
    shades = np.sqrt(counts / max(counts[~has_stayed].max(), 1))
    shades[has_stayed] = _STAYED_SHADE
    # The title speaks of these cells only if somebody has slipped.
    if counts[np.ix_(BEST_GROUPS, SLIPPED_GROUPS)].any():
        shades[np.ix_(BEST_GROUPS, SLIPPED_GROUPS)] = _SLIPPED_SHADE
        shades[np.ix_(SLIPPED_GROUPS, BEST_GROUPS)] = _CAME_BACK_SHADE
    return np.where(counts > 0, shades, 0)
