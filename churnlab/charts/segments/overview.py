"""Charts that every segmentation has: its rates, map and profiles, and how well each k fits."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS, bar_axis, column_axis, padded_range, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import (
    BLANK,
    BLUE,
    GUIDE_LINE,
    LEGEND_BELOW,
    RED,
    SEGMENT_COLOURS,
    tint,
)
from churnlab.charts.traces import heatmap, horizontal_bars, ring_marker, sample_for_scatter
from churnlab.data.outcome import Outcome
from churnlab.segments.solutions import WEAK_SILHOUETTE, SegmentSolution, SweepSummary, SweepTables
from churnlab.text import format_percent, upper_first

_MAX_TRAITS_DRAWN = 14
_MAX_TRAITS_PER_SEGMENT = 5
# Blue is below the average. Above it is a tint of RED, which looks orange, as the caption says.
_PROFILE_SCALE = ((0, tint(BLUE, 0.55)), (0.5, BLANK), (1, tint(RED, 0.6)))
# The colours are at their strongest this many standard deviations from the average.
_FULL_COLOUR_EFFECT = 1.5
# A segment's silhouettes are drawn as an outline through this many quantiles.
_OUTLINE_POINTS = 120
_K_AXIS = {"title": "Number of segments (ringed: the one shown)", "dtick": 1, "showgrid": False}


def segment_measure_label(outcome: Outcome | None) -> str:
    """What `plot_segment_outcomes` measures, as its axis's title and its table's heading."""
    return upper_first(outcome.words.rate) if outcome else "Share of customers"


def plot_segment_outcomes(
    solution: SegmentSolution, outcome: Outcome | None, caption: str
) -> Chart:
    """Plot the outcome's rate in each segment or, without an outcome, its share of customers."""
    table = pd.DataFrame({"Segment": solution.titles, "Customers": solution.sizes})
    if outcome is None:
        values = table["Customers"] / table["Customers"].sum()
        title = f"The largest segment holds {format_percent(values.max())} of customers"
    else:
        # A segment in which no outcome is known has no rate, and gets no bar.
        values = pd.Series([profile.outcome_rate for profile in solution.profiles], dtype=float)
        title = _rates_title(values, outcome)
    measure_label = segment_measure_label(outcome)
    table[measure_label] = values
    texts = ["" if np.isnan(value) else format_percent(value) for value in values]
    return build_chart(
        "segment-outcomes",
        title,
        caption,
        [horizontal_bars(values, texts, SEGMENT_COLOURS[: solution.k])],
        table,
        height=_paired_height(solution),
        bargap=0.45,
        xaxis=bar_axis(measure_label, values.max(), tickformat=PERCENT_TICKS),
        yaxis=row_axis(solution.titles),
    )


def _rates_title(rates: pd.Series, outcome: Outcome) -> str:
    lowest = rates.idxmin()
    highest = rates.idxmax()
    if lowest == highest:
        return f"The {outcome.words.rate} is {format_percent(rates.max())} in every segment"
    return (
        f"The {outcome.words.rate} runs "
        f"from {format_percent(rates[lowest])} in segment {SegmentSolution.letter(lowest)} "
        f"to {format_percent(rates[highest])} in segment {SegmentSolution.letter(highest)}"
    )


def _paired_height(solution: SegmentSolution) -> int:
    """The height of the segments' bars and of their map, which stand side by side."""
    return 420 if solution.k <= 4 else 490


def plot_segment_map(
    sweep: SweepSummary, solution: SegmentSolution, tables: SweepTables, caption: str
) -> Chart:
    """Plot a sample of customers on the first two principal components, coloured by segment."""
    sample = sample_for_scatter(_sampled_customers(solution, tables))
    if len(sample) < sweep.customer_count:
        caption += f", {len(sample):,} drawn"
    titles = solution.titles
    traces = [
        go.Scatter(
            x=members["x"].round(3),
            y=members["y"].round(3),
            name=titles[segment],
            mode="markers",
            marker={"color": SEGMENT_COLOURS[segment], "size": 4.5, "opacity": 0.6},
            hoverinfo="skip",
        )
        for segment, members in sample.groupby("segment")
    ]
    x_variance, y_variance = sweep.map_variance
    x_title = f"Main direction of difference ({x_variance:.0%})"
    y_title = f"Second direction ({y_variance:.0%})"
    table = pd.DataFrame(
        {"Segment": np.array(titles)[sample["segment"]], x_title: sample["x"], y_title: sample["y"]}
    )
    title = (
        "Similar customers lie close together; "
        f"this flat view keeps {x_variance + y_variance:.0%} of their differences"
    )
    return build_chart(
        "segment-map",
        title,
        caption,
        traces,
        table,
        height=_paired_height(solution),
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": x_title, "showticklabels": False},
        yaxis={"title": y_title, "showticklabels": False},
    )


def plot_profile_grid(solution: SegmentSolution, caption: str) -> Chart:
    """Plot the most distinctive traits in rows, and the segments and all customers in columns."""
    trait_titles = []
    values = []
    texts = []
    effects = []
    for trait_index in _most_telling_traits(solution):
        # Every profile lists the same traits, with the same titles and overall values.
        by_segment = [profile.traits[trait_index] for profile in solution.profiles]
        trait = by_segment[0]
        row_values = [in_segment.inside for in_segment in by_segment] + [trait.overall]
        trait_titles.append(trait.title)
        values.append(row_values)
        texts.append([trait.format_value(value) for value in row_values])
        # An effect is the difference from all customers, so the last column's is zero.
        effects.append([in_segment.effect for in_segment in by_segment] + [0])
    effect_grid = np.array(effects)

    row, segment = np.unravel_index(np.abs(effect_grid).argmax(), effect_grid.shape)
    title = (
        f"The sharpest difference is “{trait_titles[row]}”: {texts[row][segment]} "
        f"in segment {SegmentSolution.letter(int(segment))}, against {texts[row][-1]} overall"
    )
    column_names = [*solution.titles, "All customers"]
    table = pd.DataFrame(values, index=pd.Index(trait_titles, name="Trait"), columns=column_names)
    return build_chart(
        "segment-profiles",
        title,
        f"{caption} · means and shares; orange is above average, blue below",
        [heatmap(effect_grid, texts, _PROFILE_SCALE, -_FULL_COLOUR_EFFECT, _FULL_COLOUR_EFFECT)],
        table.reset_index(),
        height=170 + 31 * len(trait_titles),
        span=2,
        xaxis=column_axis(column_names),
        yaxis=row_axis(trait_titles),
    )


def _most_telling_traits(solution: SegmentSolution) -> list[int]:
    """The positions of every segment's strongest trait, then of each one's second, and so on."""
    trait_indices = []
    for rank in range(_MAX_TRAITS_PER_SEGMENT):
        for profile in solution.profiles:
            if rank < len(profile.top) and profile.top[rank] not in trait_indices:
                trait_indices.append(profile.top[rank])
    return trait_indices[:_MAX_TRAITS_DRAWN]


def plot_elbow(sweep: SweepSummary, k: int, caption: str) -> Chart:
    """Plot the elbow curve, which is each k's `spread`, and circle the point at `k`.

    The spread is the within-cluster sum of squares, as a share of the total sum of squares.
    """
    # With one segment the spread is 100%, so the curve starts there.
    rows = [(1, 1.0)] + [(solution.k, solution.spread) for solution in sweep.solutions]
    table = pd.DataFrame(rows, columns=["Segments", "Spread left"])
    explained_share = format_percent(1 - sweep.solution(sweep.elbow_k).spread)
    explained = f"explain {explained_share} of the differences between customers"
    if len(sweep.ks) == 1:
        title = f"{k} segments, the only number tried, {explained}"
    else:
        title = f"The elbow is at {sweep.elbow_k} segments, which {explained}"
    return build_chart(
        "elbow",
        title,
        caption,
        _line_by_k(table["Segments"], table["Spread left"], ringed_k=k, hover_format=".1%"),
        table,
        xaxis=_K_AXIS,
        yaxis={
            "title": "Spread left within segments (share of total)",
            "range": padded_range(table["Spread left"], min_span=0.05),
            "tickformat": PERCENT_TICKS,
        },
    )


def plot_silhouette_by_k(sweep: SweepSummary, k: int, caption: str) -> Chart:
    """Plot the mean silhouette at each k, and circle the point at `k`."""
    rows = [(solution.k, solution.silhouette) for solution in sweep.solutions]
    table = pd.DataFrame(rows, columns=["Segments", "Silhouette"])
    silhouettes = table["Silhouette"]
    # The axis always shows zero, and the line up to which a structure is weak.
    top = max(silhouettes.max(), WEAK_SILHOUETTE) * 1.25
    y_range = [min(0, silhouettes.min() * 1.2), min(top, 1)]
    chart = build_chart(
        "silhouette-by-k",
        _silhouette_by_k_title(sweep, k),
        f"{caption} · up to the dotted line, segments are weak",
        _line_by_k(table["Segments"], silhouettes, ringed_k=k, hover_format=".3f"),
        table,
        xaxis=_K_AXIS,
        yaxis={"title": "Mean silhouette (1 is perfectly apart)", "range": y_range},
    )
    chart.figure.add_hline(WEAK_SILHOUETTE, line=GUIDE_LINE)
    return chart


def _silhouette_by_k_title(sweep: SweepSummary, k: int) -> str:
    best = max(sweep.solutions, key=lambda solution: solution.silhouette)
    suggested = sweep.solution(sweep.suggested_k)
    if len(sweep.ks) == 1:
        return f"{k} segments, the only number tried, have a silhouette of {best.silhouette:.2f}"
    if suggested is best:
        return (
            f"Customers separate best into {best.k} segments, "
            f"with a silhouette of {best.silhouette:.2f}"
        )
    return (
        f"The silhouette peaks at {best.k} segments ({best.silhouette:.3f}); with the elbow in "
        f"view, {suggested.k} are suggested ({suggested.silhouette:.3f})"
    )


def _line_by_k(
    ks: pd.Series, values: pd.Series, ringed_k: int, hover_format: str
) -> list[go.Scatter]:
    """A line through a value at each number of segments, and a ring around one of its points."""
    line = go.Scatter(
        x=ks,
        y=values,
        mode="lines+markers",
        line={"color": BLUE, "width": 2.5},
        marker_size=8,
        hovertemplate=f"%{{x}} segments: %{{y:{hover_format}}}<extra></extra>",
    )
    ring = go.Scatter(
        x=[ringed_k],
        y=values[ks == ringed_k],
        mode="markers",
        marker=ring_marker(RED),
        hoverinfo="skip",
    )
    return [line, ring]


def plot_silhouette_by_segment(
    solution: SegmentSolution, tables: SweepTables, caption: str
) -> Chart:
    """Draw the silhouette plot: a shape for each segment, of its customers' sorted silhouettes."""
    sample = _sampled_customers(solution, tables)
    by_segment = sample.groupby("segment")["silhouette"]
    # The vertical axis counts customers, so a shape is as tall as its segment is large.
    gap = len(sample) * 0.05
    shape_start = 0.0
    traces = []
    tick_positions = []
    tick_texts = []
    for segment, silhouettes in by_segment:
        outline = np.quantile(silhouettes, np.linspace(1, 0, _OUTLINE_POINTS))
        y = shape_start + np.linspace(0, len(silhouettes), _OUTLINE_POINTS)
        traces.append(
            go.Scatter(
                x=[0, *outline, 0],
                y=[y[0], *y, y[-1]],
                mode="lines",
                line={"width": 0},
                fill="toself",
                fillcolor=SEGMENT_COLOURS[segment],
                hoverinfo="skip",
            )
        )
        tick_positions.append(y.mean())
        tick_texts.append(f"{SegmentSolution.letter(segment)} ({silhouettes.mean():.2f})")
        shape_start += len(silhouettes) + gap

    means = by_segment.mean()
    table = pd.DataFrame(
        {
            "Segment": np.array(solution.titles)[means.index],
            "Customers measured": by_segment.size(),
            "Silhouette": means,
        }
    )
    misplaced_share = (sample["silhouette"] < 0).mean()
    title = (
        f"Segment {SegmentSolution.letter(means.idxmax())} is the most distinct; "
        f"{format_percent(misplaced_share)} of all customers lie closer to another segment"
    )
    chart = build_chart(
        "silhouette-by-segment",
        title,
        caption,
        traces,
        table,
        # Even the smallest of many segments needs room for its label.
        height=max(430, 190 + 34 * solution.k),
        xaxis={"title": "Silhouette of each customer (dotted: the mean)"},
        yaxis={
            "title": "Segment (mean silhouette)",
            "tickvals": tick_positions,
            "ticktext": tick_texts,
            "autorange": "reversed",
            "showgrid": False,
        },
    )
    chart.figure.add_vline(solution.silhouette, line=GUIDE_LINE)
    return chart


def _sampled_customers(solution: SegmentSolution, tables: SweepTables) -> pd.DataFrame:
    """The sampled customers: their `x` and `y` on the map, their `segment` and `silhouette`."""
    all_segments = tables.members[f"segment_{solution.k}"].to_numpy()
    return tables.sample[["x", "y"]].assign(
        segment=all_segments[tables.sample["row"]],
        silhouette=tables.sample[f"silhouette_{solution.k}"],
    )
