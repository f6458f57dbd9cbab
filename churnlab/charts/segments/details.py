"""Charts that only some segmentations have, and those of one segment or of a new file."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import (
    LEGEND_BELOW,
    Chart,
    bar_axis,
    build_chart,
    column_axis,
    heatmap,
    horizontal_bars,
    row_axis,
    signed_bar_axis,
)
from churnlab.charts.style import BLUE, HEATMAP_SCALE, INK, PALE, SEGMENT_COLOURS
from churnlab.record import Array
from churnlab.segments.solutions import SegmentSolution, SweepTables
from churnlab.text import format_percent, lower_first

_MOST_COLUMNS = 14


def plot_traits(solution: SegmentSolution, index: int, source: str) -> Chart:
    profile = solution.profiles[index]
    rows = [
        (profile.traits[own].comparison_text, round(profile.traits[own].effect, 2))
        for own in profile.top
    ]
    table = pd.DataFrame(rows, columns=["Trait", axis := "Difference from the average customer"])
    return build_chart(
        "segment-traits",
        solution.titles[index],
        source,
        [
            horizontal_bars(
                table[axis], [f"{effect:+.1f}" for effect in table[axis]], SEGMENT_COLOURS[index]
            )
        ],
        table,
        xaxis=signed_bar_axis(axis, table[axis]),
        yaxis=row_axis(table["Trait"], 36),
    )


def plot_column_weights(solution: SegmentSolution, labels: list[str], source: str) -> Chart:
    shares = np.array(solution.weights).T
    # Every segment's heaviest column, then every segment's second, until the grid is full.
    shown = list(dict.fromkeys(np.argsort(-shares, axis=0, kind="stable").ravel()))[:_MOST_COLUMNS]
    column, segment = np.unravel_index(shares.argmax(), shares.shape)
    title = (
        f"Each segment weighs the columns in its own way; the heaviest is “{labels[column]}” in segment "
        f"{SegmentSolution.letter(int(segment))}, with {format_percent(shares.max())}"
    )
    part = f"the {len(shown)} heaviest of {len(labels)} columns · " * (len(shown) < len(labels))
    texts = [[format_percent(share) for share in shares[row]] for row in shown]
    return build_chart(
        "segment-weights",
        title,
        f"{source} · {part}a column weighs more where a segment's customers are alike in it; an even share is "
        f"{format_percent(1 / len(labels))}",
        [heatmap(shares[shown], texts, HEATMAP_SCALE, 0, shares.max())],
        pd.DataFrame(
            shares, index=pd.Index(labels, name="Column"), columns=solution.titles
        ).reset_index(),
        height=190 + 31 * len(shown),
        span=2,
        xaxis=column_axis(solution.titles),
        yaxis=row_axis([labels[row] for row in shown], 44),
    )


def plot_strongest_membership(solution: SegmentSolution, tables: SweepTables, source: str) -> Chart:
    strongest = tables.sample[f"membership_{solution.k}"].to_numpy()
    counts, edges = np.histogram(strongest.clip(0, 1), 20, (0, 1))
    table = pd.DataFrame(
        {"Membership from": edges[:-1].round(2), "Share of customers": counts / counts.sum()}
    )
    colours = [BLUE if edge >= 0.5 else PALE for edge in table["Membership from"]]
    return build_chart(
        "strongest-membership",
        f"{format_percent((strongest >= 0.5).mean())} of customers belong mostly to one segment",
        f"{source} · fuzzifier {solution.fuzzifier:g}",
        [
            go.Bar(
                x=edges[:-1] + 0.025,
                y=table["Share of customers"],
                marker_color=colours,
                hoverinfo="y",
            )
        ],
        table,
        bargap=0.08,
        xaxis={
            "title": "A customer's membership of their own segment",
            "tickformat": ".0%",
            "showgrid": False,
        },
        yaxis={"title": "Share of customers", "tickformat": ".0%", "hoverformat": ".1%"},
    )


def plot_shared_membership(solution: SegmentSolution, source: str) -> Chart:
    means, letters = (
        np.array(solution.memberships),
        [SegmentSolution.letter(index) for index in range(solution.k)],
    )
    own, other = np.unravel_index((means - 2 * np.eye(solution.k)).argmax(), means.shape)
    title = f"The softest border: segment {letters[own]}'s customers belong {means[own, other]:.0%} to {letters[other]}"
    return build_chart(
        "shared-membership",
        title if means[own, other] >= 0.005 else "The segments share next to no customers",
        source,
        [heatmap(means, [[f"{mean:.0%}" for mean in row] for row in means], HEATMAP_SCALE, 0, 1)],
        pd.DataFrame(
            means, index=pd.Index(solution.titles, name="Segment"), columns=letters
        ).reset_index(),
        xaxis={**column_axis(letters), "title": "Mean membership of this segment"},
        yaxis={**row_axis(letters), "title": "Customers of this segment"},
    )


def plot_aisles(solution: SegmentSolution, index: int, source: str) -> Chart:
    top, letter = solution.aisles[index], SegmentSolution.letter(index)
    table = pd.DataFrame(
        [(aisle.name, aisle.inside / 100, aisle.overall / 100) for aisle in top],
        columns=["Aisle", "This segment", "All customers"],
    )
    own = max(top, key=lambda aisle: aisle.inside - aisle.overall)
    title = (
        f"Segment {letter}'s top aisles: {own.inside:.0f}% of its items are {lower_first(own.name)}"
    )
    labels = [
        f"{name}  {share:.1%}"
        for name, share in zip(table["Aisle"], table["This segment"], strict=True)
    ]
    tick = {"symbol": "line-ns", "size": 16, "line": {"width": 2, "color": INK}}
    return build_chart(
        f"aisles-{letter.lower()}",
        f"{title}, against {own.overall:.0f}% overall",
        f"{source} · {solution.titles[index]}",
        [
            horizontal_bars(table["This segment"], [""] * len(top), SEGMENT_COLOURS[index]).update(
                name="This segment"
            ),
            go.Scatter(
                x=table["All customers"],
                y=table.index,
                mode="markers",
                marker=tick,
                name="All customers",
            ),
        ],
        table,
        height=460,
        bargap=0.35,
        showlegend=True,
        legend=LEGEND_BELOW,
        hovermode=False,
        xaxis=bar_axis(
            "Mean share of a customer's items",
            table.iloc[:, 1:].max(axis=None) * 1.05,
            tickformat=".0%",
        ),
        yaxis=row_axis(labels, 40, lines=1),
    )


def plot_new_file_shares(solution: SegmentSolution, counts: Array, source: str) -> Chart:
    """`counts` has the new file's customers in each segment."""
    before, after = np.array(solution.sizes) / sum(solution.sizes), counts / counts.sum()
    table = pd.DataFrame(
        {"Segment": solution.titles, "Customers": counts, "New file": after, "First file": before}
    )
    moved = int(np.abs(after - before).argmax())
    change = f"{format_percent(before[moved])} to {format_percent(after[moved])}"
    title = f"Segment {SegmentSolution.letter(moved)} changed most, from {change} of customers"
    return build_chart(
        "new-shares",
        title
        if np.abs(after - before).max() >= 0.0005
        else "Every segment has the same share of customers as before",
        f"{source} · coloured: the new file; grey: the file that the segments were found in",
        [
            horizontal_bars(after, map(format_percent, after), SEGMENT_COLOURS[: solution.k]),
            horizontal_bars(before, map(format_percent, before), PALE),
        ],
        table,
        height=200 + 56 * solution.k,
        span=2,
        bargap=0.3,
        xaxis=bar_axis(
            "Share of customers", max(before.max(), after.max()) * 1.15, tickformat=".0%"
        ),
        yaxis=row_axis(solution.titles, 44),
    )
