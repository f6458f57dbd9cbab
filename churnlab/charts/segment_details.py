"""Charts that only some segmentations have, and those of one segment or of a new file."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.frame import (
    LEGEND_BELOW,
    Chart,
    bar_axis,
    bars,
    cells,
    compose,
    named_columns,
    named_rows,
    signed_axis,
)
from churnlab.charts.style import BLUE, INK, PALE, SEGMENTS, SHADES
from churnlab.record import Array
from churnlab.segments.solutions import Solution, SweepTables
from churnlab.text import lower_first, percent

_MOST_COLUMNS = 14


def traits(solution: Solution, index: int, source: str) -> Chart:
    profile = solution.profiles[index]
    rows = [(profile.traits[own].worded, round(profile.traits[own].effect, 2)) for own in profile.top]
    table = pd.DataFrame(rows, columns=["Trait", axis := "Difference from the average customer"])
    return compose(
        "segment-traits",
        solution.titles[index],
        source,
        [bars(table[axis], [f"{effect:+.1f}" for effect in table[axis]], SEGMENTS[index])],
        table,
        xaxis=signed_axis(axis, table[axis]),
        yaxis=named_rows(table["Trait"], 36),
    )


def weights(solution: Solution, labels: list[str], source: str) -> Chart:
    shares = np.array(solution.weights).T
    # Every segment's heaviest column, then every segment's second, until the grid is full.
    shown = list(dict.fromkeys(np.argsort(-shares, axis=0, kind="stable").ravel()))[:_MOST_COLUMNS]
    column, segment = np.unravel_index(shares.argmax(), shares.shape)
    title = (
        f"Each segment weighs the columns in its own way; the heaviest is “{labels[column]}” in segment "
        f"{Solution.letter(int(segment))}, with {percent(shares.max())}"
    )
    part = f"the {len(shown)} heaviest of {len(labels)} columns · " * (len(shown) < len(labels))
    texts = [[percent(share) for share in shares[row]] for row in shown]
    return compose(
        "segment-weights",
        title,
        f"{source} · {part}a column weighs more where a segment's customers are alike in it; an even share is "
        f"{percent(1 / len(labels))}",
        [cells(shares[shown], texts, SHADES, 0, shares.max())],
        pd.DataFrame(shares, index=pd.Index(labels, name="Column"), columns=solution.titles).reset_index(),
        height=190 + 31 * len(shown),
        span=2,
        xaxis=named_columns(solution.titles),
        yaxis=named_rows([labels[row] for row in shown], 44),
    )


def strongest_membership(solution: Solution, tables: SweepTables, source: str) -> Chart:
    strongest = tables.sample[f"membership_{solution.k}"].to_numpy()
    counts, edges = np.histogram(strongest.clip(0, 1), 20, (0, 1))
    table = pd.DataFrame({"Membership from": edges[:-1].round(2), "Share of customers": counts / counts.sum()})
    colours = [BLUE if edge >= 0.5 else PALE for edge in table["Membership from"]]
    return compose(
        "strongest-membership",
        f"{percent((strongest >= 0.5).mean())} of customers belong mostly to one segment",
        f"{source} · fuzzifier {solution.fuzzifier:g}",
        [go.Bar(x=edges[:-1] + 0.025, y=table["Share of customers"], marker_color=colours, hoverinfo="y")],
        table,
        bargap=0.08,
        xaxis={"title": "A customer's membership of their own segment", "tickformat": ".0%", "showgrid": False},
        yaxis={"title": "Share of customers", "tickformat": ".0%", "hoverformat": ".1%"},
    )


def shared_membership(solution: Solution, source: str) -> Chart:
    means, letters = np.array(solution.memberships), [Solution.letter(index) for index in range(solution.k)]
    own, other = np.unravel_index((means - 2 * np.eye(solution.k)).argmax(), means.shape)
    title = f"The softest border: segment {letters[own]}'s customers belong {means[own, other]:.0%} to {letters[other]}"
    return compose(
        "shared-membership",
        title if means[own, other] >= 0.005 else "The segments share next to no customers",
        source,
        [cells(means, [[f"{mean:.0%}" for mean in row] for row in means], SHADES, 0, 1)],
        pd.DataFrame(means, index=pd.Index(solution.titles, name="Segment"), columns=letters).reset_index(),
        xaxis={**named_columns(letters), "title": "Mean membership of this segment"},
        yaxis={**named_rows(letters), "title": "Customers of this segment"},
    )


def aisles(solution: Solution, index: int, source: str) -> Chart:
    top, letter = solution.aisles[index], Solution.letter(index)
    table = pd.DataFrame(
        [(aisle.name, aisle.inside / 100, aisle.overall / 100) for aisle in top],
        columns=["Aisle", "This segment", "All customers"],
    )
    own = max(top, key=lambda aisle: aisle.inside - aisle.overall)
    title = f"Segment {letter}'s top aisles: {own.inside:.0f}% of its items are {lower_first(own.name)}"
    labels = [f"{name}  {share:.1%}" for name, share in zip(table["Aisle"], table["This segment"], strict=True)]
    tick = {"symbol": "line-ns", "size": 16, "line": {"width": 2, "color": INK}}
    return compose(
        f"aisles-{letter.lower()}",
        f"{title}, against {own.overall:.0f}% overall",
        f"{source} · {solution.titles[index]}",
        [
            bars(table["This segment"], [""] * len(top), SEGMENTS[index]).update(name="This segment"),
            go.Scatter(x=table["All customers"], y=table.index, mode="markers", marker=tick, name="All customers"),
        ],
        table,
        height=460,
        bargap=0.35,
        showlegend=True,
        legend=LEGEND_BELOW,
        hovermode=False,
        xaxis=bar_axis("Mean share of a customer's items", table.iloc[:, 1:].max(axis=None) * 1.05, tickformat=".0%"),
        yaxis=named_rows(labels, 40, lines=1),
    )


def new_shares(solution: Solution, counts: Array, source: str) -> Chart:
    """`counts` has the new file's customers in each segment."""
    before, after = np.array(solution.sizes) / sum(solution.sizes), counts / counts.sum()
    table = pd.DataFrame({"Segment": solution.titles, "Customers": counts, "New file": after, "First file": before})
    moved = int(np.abs(after - before).argmax())
    change = f"{percent(before[moved])} to {percent(after[moved])}"
    title = f"Segment {Solution.letter(moved)} changed most, from {change} of customers"
    return compose(
        "new-shares",
        title if np.abs(after - before).max() >= 0.0005 else "Every segment has the same share of customers as before",
        f"{source} · coloured: the new file; grey: the file that the segments were found in",
        [bars(after, map(percent, after), SEGMENTS[: solution.k]), bars(before, map(percent, before), PALE)],
        table,
        height=200 + 56 * solution.k,
        span=2,
        bargap=0.3,
        xaxis=bar_axis("Share of customers", max(before.max(), after.max()) * 1.15, tickformat=".0%"),
        yaxis=named_rows(solution.titles, 44),
    )
