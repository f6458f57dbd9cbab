"""Charts of a segmentation."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import (
    LEGEND_BELOW,
    MAX_SCATTER_POINTS,
    Chart,
    bar_axis,
    build_chart,
    column_axis,
    escape_text,
    heatmap,
    horizontal_bars,
    row_axis,
)
from churnlab.charts.style import BLANK, BLUE, GUIDE_LINE, MUTED, RED, SEGMENT_COLOURS, tint
from churnlab.data.schema import Outcome
from churnlab.segments.solutions import WEAK_SILHOUETTE, SegmentSolution, SweepSummary, SweepTables
from churnlab.text import format_percent, upper_first

_MOST_TRAITS = 14


def plot_elbow(sweep: SweepSummary, k: int, source: str) -> Chart:
    table = pd.DataFrame(
        [(1, 1.0)] + [(s.k, s.spread) for s in sweep.solutions], columns=["Segments", "Spread left"]
    )
    explained = format_percent(1 - sweep.solution(sweep.elbow_k).spread)
    title = f"The elbow is at {sweep.elbow_k} segments, which explain {explained} of the differences between customers"
    if len(sweep.ks) == 1:
        title = f"{k} segments, the only number tried, explain {explained} of the differences between customers"
    axis = {"title": "Spread left within segments (share of total)", "tickformat": ".0%"}
    return build_chart(
        "elbow", title, source, _by_k(table, k, ".1%"), table, xaxis=_k_axis(), yaxis=axis
    )


def plot_silhouette_by_k(sweep: SweepSummary, k: int, source: str) -> Chart:
    table = pd.DataFrame(
        [(s.k, s.silhouette) for s in sweep.solutions], columns=["Segments", "Silhouette"]
    )
    best = max(sweep.solutions, key=lambda solution: solution.silhouette)
    title = f"Customers separate best into {best.k} segments, with a silhouette of {best.silhouette:.2f}"
    if (suggested := sweep.solution(sweep.suggested_k)) is not best:
        title = (
            f"The suggested {suggested.k} segments have a silhouette of {suggested.silhouette:.3f}"
        )
        title += f", against {best.silhouette:.3f} at best"
    if len(sweep.ks) == 1:
        title = f"{k} segments, the only number tried, have a silhouette of {best.silhouette:.2f}"
    limits = [min(0, table["Silhouette"].min() * 1.2), max(best.silhouette, WEAK_SILHOUETTE) * 1.25]
    axis = {"title": "Mean silhouette (1 is perfectly apart)", "range": limits}
    chart = build_chart(
        "silhouette-by-k", title, source, _by_k(table, k, ".3f"), table, xaxis=_k_axis(), yaxis=axis
    )
    chart.figure.add_hline(
        WEAK_SILHOUETTE,
        line=GUIDE_LINE,
        annotation={"text": "Weak up to about here", "font_color": MUTED},
    )
    return chart


def plot_silhouette_by_segment(
    solution: SegmentSolution, tables: SweepTables, source: str
) -> Chart:
    sample = _sample(solution, tables)
    traces, middles, start, gap = [], {}, 0.0, len(sample) * 0.03
    for index, values in sample.groupby("segment")["silhouette"]:
        outline = np.quantile(values, np.linspace(1, 0, 120))
        y = start + np.linspace(0, len(values), 120)
        style = {
            "fillcolor": SEGMENT_COLOURS[index],
            "line": {"width": 0},
            "mode": "lines",
            "hoverinfo": "skip",
        }
        traces.append(go.Scatter(x=[0, *outline, 0], y=[y[0], *y, y[-1]], fill="toself", **style))
        middles[f"{SegmentSolution.letter(index)} ({values.mean():.2f})"] = y.mean()
        start += len(values) + gap
    means = sample.groupby("segment")["silhouette"].agg(["size", "mean"])
    table = pd.DataFrame(
        {
            "Segment": np.array(solution.titles)[means.index],
            "Customers measured": means["size"],
            "Silhouette": means["mean"],
        }
    )
    misplaced = format_percent((sample["silhouette"] < 0).mean())
    clearest = SegmentSolution.letter(means["mean"].idxmax())
    title = f"Segment {clearest} is the most distinct; {misplaced} of all customers lie closer to another segment"
    rows = {
        "title": "Segment (mean silhouette)",
        "tickvals": list(middles.values()),
        "ticktext": list(middles),
    }
    chart = build_chart(
        "silhouette-by-segment",
        title,
        source,
        traces,
        table,
        xaxis={"title": "Silhouette of each customer (dotted: the mean)"},
        yaxis={**rows, "autorange": "reversed", "showgrid": False},
    )
    chart.figure.add_vline(solution.silhouette, line=GUIDE_LINE)
    return chart


def plot_segment_map(
    sweep: SweepSummary, solution: SegmentSolution, tables: SweepTables, source: str
) -> Chart:
    sample, titles = _sample(solution, tables), solution.titles
    sample = sample.sample(min(MAX_SCATTER_POINTS, len(sample)), random_state=0)
    traces = [
        go.Scatter(
            x=points["x"].round(3),
            y=points["y"].round(3),
            mode="markers",
            name=escape_text(titles[index], 80 if solution.k <= 4 else 34, lines=1),
            marker={"color": SEGMENT_COLOURS[index], "size": 4.5, "opacity": 0.6},
            hoverinfo="skip",
        )
        for index, points in sample.groupby("segment")
    ]
    first, second = sweep.map_variance
    return build_chart(
        "segment-map",
        f"Similar customers lie close together; this flat view keeps {first + second:.0%} of their differences",
        source + f", {len(sample):,} drawn" * (len(sample) < sweep.customer_count),
        traces,
        pd.DataFrame(
            {
                "Segment": np.array(titles)[sample["segment"]],
                "Across": sample["x"],
                "Up": sample["y"],
            }
        ),
        height=420 if solution.k <= 4 else 490,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": f"Main direction of difference ({first:.0%})", "showticklabels": False},
        yaxis={"title": f"Second direction ({second:.0%})", "showticklabels": False},
    )


def plot_segment_outcomes(solution: SegmentSolution, outcome: Outcome | None, source: str) -> Chart:
    """The outcome rate of each segment or, without an outcome, its size."""
    table = pd.DataFrame({"Segment": solution.titles, "Customers": solution.sizes})
    if outcome is None:
        measure, values = "Share of customers", table["Customers"] / table["Customers"].sum()
        title = f"The largest segment holds {format_percent(values.max())} of customers"
    else:
        measure, values = (
            upper_first(outcome.words.rate),
            pd.Series([p.outcome_rate for p in solution.profiles], dtype=float),
        )
        low, high = (
            f"{format_percent(values[i])} in segment {SegmentSolution.letter(i)}"
            for i in (values.idxmin(), values.idxmax())
        )
        spread = (
            f"runs from {low} to {high}"
            if low != high
            else f"is {format_percent(values.max())} in every segment"
        )
        title = f"The {outcome.words.rate} {spread}"
    return build_chart(
        "segment-outcomes",
        title,
        source,
        [
            horizontal_bars(
                values,
                ["" if np.isnan(value) else format_percent(value) for value in values],
                SEGMENT_COLOURS[: solution.k],
            )
        ],
        table.assign(**{measure: values}),
        height=420 if solution.k <= 4 else 490,
        bargap=0.45,
        xaxis=bar_axis(measure, values.max() * 1.22, tickformat=".1~%"),
        yaxis=row_axis(solution.titles, 32, lines=3 if solution.k <= 6 else 2),
    )


def plot_profile_grid(solution: SegmentSolution, source: str) -> Chart:
    profiles = solution.profiles
    # Every segment's first trait, then every segment's second, until the grid is full.
    by_rank = [p.top[rank] for rank in range(5) for p in profiles if rank < len(p.top)]
    shown = list(dict.fromkeys(by_rank))[:_MOST_TRAITS]
    subjects = [profiles[0].traits[i].title for i in shown]
    values = [
        [p.traits[i].inside for p in profiles] + [profiles[0].traits[i].overall] for i in shown
    ]
    texts = [
        [profiles[0].traits[i].format_value(value) for value in row]
        for i, row in zip(shown, values, strict=True)
    ]
    effects = np.array([[p.traits[i].effect for p in profiles] + [0] for i in shown])
    scale = [[0, tint(BLUE, 0.55)], [0.5, BLANK], [1, tint(RED, 0.6)]]
    names = [*solution.titles, "All customers"]
    row, column = np.unravel_index(np.abs(effects).argmax(), effects.shape)
    inside = f"{texts[row][column]} in segment {SegmentSolution.letter(int(column))}"
    return build_chart(
        "segment-profiles",
        f"The sharpest difference is “{subjects[row]}”: {inside}, against {texts[row][-1]} overall",
        f"{source} · means and shares; orange is above average, blue below",
        [heatmap(effects, texts, scale, -1.5, 1.5)],
        pd.DataFrame(values, index=pd.Index(subjects, name="Trait"), columns=names).reset_index(),
        height=170 + 31 * len(shown),
        span=2,
        xaxis=column_axis(names),
        yaxis=row_axis(subjects, 44),
    )


def _sample(solution: SegmentSolution, tables: SweepTables) -> pd.DataFrame:
    segment = tables.members[f"segment_{solution.k}"].to_numpy()[tables.sample["row"]]
    return tables.sample[["x", "y"]].assign(
        segment=segment, silhouette=tables.sample[f"silhouette_{solution.k}"]
    )


def _k_axis() -> dict[str, object]:
    return {"title": "Number of segments (ringed: the one shown)", "dtick": 1, "showgrid": False}


def _by_k(table: pd.DataFrame, k: int, value_format: str) -> list[go.Scatter]:
    x, y = table.iloc[:, 0], table.iloc[:, 1]
    hover = f"%{{x}} segments: %{{y:{value_format}}}<extra></extra>"
    ring = {"size": 20, "symbol": "circle-open", "color": RED, "line": {"width": 2.5}}
    return [
        go.Scatter(
            x=x,
            y=y,
            mode="lines+markers",
            line={"color": BLUE, "width": 2.5},
            marker_size=8,
            hovertemplate=hover,
        ),
        go.Scatter(x=[k], y=y[x == k], mode="markers", marker=ring, hoverinfo="skip"),
    ]
