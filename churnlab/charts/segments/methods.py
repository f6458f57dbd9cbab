"""Segment methods side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import (
    LEGEND_BELOW,
    Chart,
    build_chart,
    column_axis,
    escape_text,
    heatmap,
    row_axis,
)
from churnlab.charts.style import HEATMAP_SCALE, METHOD_COLOURS
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.text import format_count
from churnlab.workspace.records.datasets import SegmentRun


def plot_index_table(runs: Sequence[SegmentRun], k: int, source: str) -> Chart:
    labels = [run.request.method_label for run in runs]
    scores = pd.DataFrame(
        [run.sweep.solution(k).scores for run in runs], labels, dtype=float
    ).dropna(axis=1, how="all")
    shown = scores.round({name: QUALITY_INDICES[name].digits for name in scores})
    best = shown == [
        shown[name].max() if QUALITY_INDICES[name].higher_is_better else shown[name].min()
        for name in shown
    ]
    texts = [
        [QUALITY_INDICES[name].format_value(None if np.isnan(v) else v) for name, v in row.items()]
        for _, row in scores.iterrows()
    ]
    sweep = runs[0].sweep
    sampled = sweep.sample_size < sweep.customer_count
    names = [
        QUALITY_INDICES[name].label + " (sampled)" * (sampled and QUALITY_INDICES[name].sampled)
        for name in scores
    ]
    heads = [
        f"{name}\N{NO-BREAK SPACE}{'↑' if QUALITY_INDICES[key].higher_is_better else '↓'}"
        for name, key in zip(names, scores, strict=True)
    ]
    source += (
        f" · sampled: {sweep.sample_size:,} of {sweep.customer_count:,} customers"
        if sampled
        else ""
    )
    return build_chart(
        "method-comparison",
        _verdict(shown["silhouette"], k),
        source + " · shaded: the best, in the arrow's direction" * (len(runs) > 1),
        [heatmap((best & (len(runs) > 1)).to_numpy(float), texts, HEATMAP_SCALE, 0, 1.4)],
        scores.set_axis(names, axis=1).rename_axis("Method").reset_index(),
        height=150 + 36 * len(runs),
        span=2,
        xaxis=column_axis(heads),
        yaxis=row_axis(labels, 36),
    )


def _verdict(silhouettes: pd.Series, k: int) -> str:
    best, *others = silhouettes.sort_values(ascending=False, kind="stable").index
    found = f"At {k} segments, {best} has a silhouette of {silhouettes[best]:.3f}"
    if not others:
        return found
    # Another sample of customers moves a silhouette by about this much.
    close = sum(silhouettes[best] - silhouettes[other] <= 0.005 for other in others)
    return (
        f"{found}, the best"
        + f", and is tied with {format_count(close, 'other method')}" * bool(close)
    )


def plot_methods_by_k(runs: Sequence[SegmentRun], name: str, source: str) -> Chart:
    """One of the indices in which higher is better, for each method and number of segments."""
    index = QUALITY_INDICES[name]
    rows = [
        (run.request.method_label, s.k, s.scores[name]) for run in runs for s in run.sweep.solutions
    ]
    table = pd.DataFrame(rows, columns=["Method", "Segments", index.label]).dropna()
    styles = {run.request.method_label: run.request for run in runs}
    traces = [
        go.Scatter(
            x=line["Segments"],
            y=line[index.label],
            name=escape_text(method),
            mode="lines+markers",
            line={
                "color": METHOD_COLOURS[styles[method].method],
                "width": 2,
                "dash": "dot" if styles[method].preset == "paper" else "solid",
            },
        )
        for method, line in table.groupby("Method", sort=False)
    ]
    # Only the numbers of segments that every method tried are fair to average over.
    means = table.pivot_table(index.label, "Segments", "Method").dropna().mean()
    return build_chart(
        f"methods-{name}",
        f"{means.idxmax()} has the highest mean {index.label.lower()}, {index.format_value(means.max())}",
        source,
        traces,
        table,
        height=460,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": "Number of segments", "dtick": 1, "showgrid": False},
        yaxis={"title": index.label, "hoverformat": ".3f"},
    )
