"""Charts of one segment, of column weights and fuzzy memberships, and of a new file's segments."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import (
    PERCENT_TICKS,
    SHARE_AXIS,
    bar_axis,
    column_axis,
    row_axis,
    signed_bar_axis,
)
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, HEATMAP_SCALE, INK, LEGEND_BELOW, PALE, SEGMENT_COLOURS
from churnlab.charts.traces import heatmap, horizontal_bars
from churnlab.record import Array
from churnlab.segments.solutions import SegmentSolution, SweepTables
from churnlab.text import format_percent, lower_first

# The title of the axis of `plot_traits`, and the heading of the same numbers in its table.
TRAIT_EFFECT_LABEL = "Difference from the average customer"

_MAX_COLUMNS_DRAWN = 14
_MEMBERSHIP_BINS = 20
# A customer with at least this membership belongs mostly to one segment.
_MAJORITY = 0.5


def plot_traits(solution: SegmentSolution, segment: int, caption: str) -> Chart:
    """Plot how one segment's top traits differ from the average, in standard deviations."""
    profile = solution.profiles[segment]
    top_traits = [profile.traits[trait_index] for trait_index in profile.top]
    rows = [(trait.comparison_text, round(trait.effect, 2)) for trait in top_traits]
    table = pd.DataFrame(rows, columns=["Trait", TRAIT_EFFECT_LABEL])
    effects = table[TRAIT_EFFECT_LABEL]
    texts = [f"{effect:+.1f}".replace("-", "\N{MINUS SIGN}") for effect in effects]
    return build_chart(
        "segment-traits",
        solution.titles[segment],
        caption,
        [horizontal_bars(effects, texts, SEGMENT_COLOURS[segment])],
        table,
        xaxis=signed_bar_axis(TRAIT_EFFECT_LABEL, effects),
        yaxis=row_axis(table["Trait"]),
    )


def plot_column_weights(solution: SegmentSolution, column_labels: list[str], caption: str) -> Chart:
    """Plot the weight of each column in each segment, for a method that learns such weights.

    `column_labels` names the columns that were segmented on, in the order of the weights.
    """
    # A row for each column of the data, and a column for each segment.
    weights = np.array(solution.weights).T
    # Take every segment's heaviest column, then every segment's second, and so on, without repeats.
    by_rank = np.argsort(-weights, axis=0, kind="stable").ravel()
    drawn = list(dict.fromkeys(by_rank))[:_MAX_COLUMNS_DRAWN]
    if len(drawn) < len(column_labels):
        caption += f" · the {len(drawn)} heaviest of {len(column_labels)} columns"
    caption += (
        " · a column weighs more where a segment's customers are alike in it; "
        f"an even share is {format_percent(1 / len(column_labels))}"
    )

    heaviest_column, segment = np.unravel_index(weights.argmax(), weights.shape)
    title = (
        "Each segment weighs the columns in its own way; "
        f"the heaviest is “{column_labels[heaviest_column]}” "
        f"in segment {SegmentSolution.letter(int(segment))}, with {format_percent(weights.max())}"
    )
    texts = [[format_percent(weight) for weight in row] for row in weights[drawn]]
    table = pd.DataFrame(
        weights, index=pd.Index(column_labels, name="Column"), columns=solution.titles
    )
    return build_chart(
        "segment-weights",
        title,
        caption,
        [heatmap(weights[drawn], texts, HEATMAP_SCALE, low=0, high=weights.max())],
        table.reset_index(),
        height=190 + 31 * len(drawn),
        span=2,
        xaxis=column_axis(solution.titles),
        yaxis=row_axis([column_labels[column] for column in drawn]),
    )


def plot_strongest_membership(
    solution: SegmentSolution, tables: SweepTables, caption: str
) -> Chart:
    """Plot a histogram of how fully customers belong to their own segment, for a fuzzy method."""
    memberships = tables.sample[f"membership_{solution.k}"].to_numpy()
    counts, edges = np.histogram(memberships.clip(0, 1), bins=_MEMBERSHIP_BINS, range=(0, 1))
    bin_starts = edges[:-1]
    table = pd.DataFrame(
        {"Membership from": bin_starts.round(2), "Share of customers": counts / counts.sum()}
    )
    bin_width = 1 / _MEMBERSHIP_BINS
    bars = go.Bar(
        x=bin_starts + bin_width / 2,
        y=table["Share of customers"],
        marker_color=[BLUE if start >= _MAJORITY else PALE for start in table["Membership from"]],
        hoverinfo="y",
    )
    majority_share = (memberships >= _MAJORITY).mean()
    return build_chart(
        "strongest-membership",
        f"{format_percent(majority_share)} of customers belong mostly to one segment",
        f"{caption} · fuzzifier {solution.fuzzifier:g}",
        [bars],
        table,
        bargap=0.08,
        xaxis={
            **SHARE_AXIS,
            "title": "A customer's membership of their own segment",
            "showgrid": False,
        },
        yaxis={
            "title": "Share of customers",
            "range": [0, table["Share of customers"].max() * 1.05],
            "tickformat": PERCENT_TICKS,
            "hoverformat": ".1%",
        },
    )


def plot_shared_membership(solution: SegmentSolution, caption: str) -> Chart:
    """Plot how much each segment's customers belong to every segment, for a fuzzy method."""
    memberships = np.array(solution.memberships)
    letters = [SegmentSolution.letter(segment) for segment in range(solution.k)]
    # The diagonal, which is each segment's membership of itself, is masked out.
    off_diagonal = np.where(np.eye(solution.k, dtype=bool), -np.inf, memberships)
    segment, neighbour = np.unravel_index(off_diagonal.argmax(), memberships.shape)
    most_shared = memberships[segment, neighbour]
    # Anything less would read as 0%.
    if most_shared >= 0.005:
        title = (
            f"The softest border: segment {letters[segment]}'s customers "
            f"belong {most_shared:.0%} to {letters[neighbour]}"
        )
    else:
        title = "The segments share next to no customers"
    texts = [[f"{membership:.0%}" for membership in row] for row in memberships]
    table = pd.DataFrame(
        memberships, index=pd.Index(solution.titles, name="Segment"), columns=letters
    )
    return build_chart(
        "shared-membership",
        title,
        caption,
        [heatmap(memberships, texts, HEATMAP_SCALE, low=0, high=1)],
        table.reset_index(),
        xaxis={**column_axis(letters), "title": "Mean membership of this segment"},
        yaxis={**row_axis(letters), "title": "Customers of this segment"},
    )


def plot_aisles(solution: SegmentSolution, segment: int, caption: str) -> Chart:
    """Plot the aisles that one segment buys most from, with a mark at all customers' share."""
    aisles = solution.aisles[segment]
    letter = SegmentSolution.letter(segment)
    # An aisle's shares are stored as percentages.
    rows = [(aisle.name, aisle.inside / 100, aisle.overall / 100) for aisle in aisles]
    table = pd.DataFrame(rows, columns=["Aisle", "This segment", "All customers"])
    most_distinctive = max(aisles, key=lambda aisle: aisle.inside - aisle.overall)
    title = (
        f"Segment {letter}'s top aisles: {most_distinctive.inside:.0f}% of its items are "
        f"{lower_first(most_distinctive.name)}, against {most_distinctive.overall:.0f}% overall"
    )

    # The shares are in the axis's labels, as the marks would run through labels at the bars' ends.
    labels = [f"{name}: {share:.1%}" for name, share, _ in rows]
    bars = horizontal_bars(table["This segment"], [""] * len(aisles), SEGMENT_COLOURS[segment])
    bars.update(name="This segment")
    overall_marks = go.Scatter(
        x=table["All customers"],
        y=table.index,
        name="All customers",
        mode="markers",
        marker={"symbol": "line-ns", "size": 16, "line": {"width": 2, "color": INK}},
    )
    largest_share = table[["This segment", "All customers"]].max(axis=None)
    return build_chart(
        f"aisles-{letter.lower()}",
        title,
        f"{caption} · {solution.titles[segment]}",
        [bars, overall_marks],
        table,
        height=460,
        bargap=0.35,
        showlegend=True,
        legend=LEGEND_BELOW,
        hovermode=False,
        xaxis=bar_axis(
            "Mean share of a customer's items", largest_share * 1.05, tickformat=PERCENT_TICKS
        ),
        yaxis=row_axis(labels),
    )


def plot_new_file_shares(solution: SegmentSolution, new_counts: Array, caption: str) -> Chart:
    """Plot each segment's share of a new file, beside its share of the file that it was found in.

    `new_counts` has the number of the new file's customers in each segment.
    """
    first_shares = np.array(solution.sizes) / sum(solution.sizes)
    new_shares = new_counts / new_counts.sum()
    table = pd.DataFrame(
        {
            "Segment": solution.titles,
            "Customers": new_counts,
            "New file": new_shares,
            "First file": first_shares,
        }
    )
    changes = np.abs(new_shares - first_shares)
    most_changed = int(changes.argmax())
    # A smaller change rounds to 0.0 points.
    if changes[most_changed] >= 0.0005:
        title = (
            f"Segment {SegmentSolution.letter(most_changed)} changed most, "
            f"from {format_percent(first_shares[most_changed])} "
            f"to {format_percent(new_shares[most_changed])} of customers"
        )
    else:
        title = "Every segment has the same share of customers as before"
    traces = [
        horizontal_bars(new_shares, map(format_percent, new_shares), SEGMENT_COLOURS[: solution.k]),
        horizontal_bars(first_shares, map(format_percent, first_shares), PALE),
    ]
    largest_share = max(first_shares.max(), new_shares.max())
    return build_chart(
        "new-shares",
        title,
        f"{caption} · coloured: the new file; grey: the file that the segments were found in",
        traces,
        table,
        height=150 + 44 * solution.k,
        span=2,
        bargap=0.3,
        xaxis=bar_axis("Share of customers", largest_share, tickformat=PERCENT_TICKS),
        yaxis=row_axis(solution.titles),
    )
