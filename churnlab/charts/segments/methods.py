"""Charts that compare segment methods by their indices of cluster quality."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import column_axis, padded_range, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import HEATMAP_SCALE, LEGEND_BELOW, METHOD_COLOURS
from churnlab.charts.traces import heatmap
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.text import format_count
from churnlab.workspace.records.runs import SegmentRun

# Another sample of customers moves a silhouette by about this much, so a smaller lead is a tie.
_SILHOUETTE_NOISE = 0.005


def plot_index_table(runs: Sequence[SegmentRun], k: int, caption: str) -> Chart:
    """Draw a table of each run's indices at one k, in which the best of each index is shaded.

    An index is a measure of cluster quality, such as the silhouette. Every run must be of the same
    customers, and must have tried `k`.
    """
    method_labels = [run.request.method_label for run in runs]
    scores = pd.DataFrame(
        [run.sweep.solution(k).scores for run in runs], index=method_labels, dtype=float
    )
    scores = scores.dropna(axis=1, how="all")
    indices = [QUALITY_INDICES[name] for name in scores]
    # The best are found after rounding, so that scores that read the same are shaded alike.
    rounded = scores.round({name: QUALITY_INDICES[name].digits for name in scores})
    texts = [
        [
            index.format_value(None if np.isnan(score) else score)
            for index, score in zip(indices, row, strict=True)
        ]
        for row in scores.to_numpy()
    ]

    sweep = runs[0].sweep
    is_sampled = sweep.sample_size < sweep.customer_count
    headings = []
    axis_labels = []
    for index in indices:
        heading = f"{index.label} (sampled)" if is_sampled and index.sampled else index.label
        arrow = "↑" if index.higher_is_better else "↓"
        headings.append(heading)
        axis_labels.append(f"{heading}\N{NO-BREAK SPACE}{arrow}")
    if is_sampled:
        caption += f" · sampled: {sweep.sample_size:,} of {sweep.customer_count:,} customers"

    shades = np.zeros(scores.shape)
    if len(runs) > 1:
        shades = _is_best(rounded).to_numpy(float)
        caption += " · shaded: the best, in the arrow's direction"
    return build_chart(
        "method-comparison",
        _silhouette_title(rounded["silhouette"], k),
        caption,
        # The scale ends above 1, which gives the shaded cells a lighter colour than its full one.
        [heatmap(shades, texts, HEATMAP_SCALE, low=0, high=1.4)],
        scores.set_axis(headings, axis=1).rename_axis("Method").reset_index(),
        height=150 + 36 * len(runs),
        span=2,
        xaxis=column_axis(axis_labels),
        yaxis=row_axis(method_labels),
    )


def _is_best(scores: pd.DataFrame) -> pd.DataFrame:
    """Whether each score is the best in its column, which is named after an index."""
    best_scores = [
        scores[name].max() if QUALITY_INDICES[name].higher_is_better else scores[name].min()
        for name in scores
    ]
    return scores == best_scores


def _silhouette_title(silhouettes: pd.Series, k: int) -> str:
    """Name the method with the best silhouette, and count those within 0.005 of it as ties."""
    best, *others = silhouettes.sort_values(ascending=False, kind="stable").index
    title = f"At {k} segments, {best} has a silhouette of {silhouettes[best]:.3f}"
    if others:
        title += ", the best"
    tie_count = sum(silhouettes[best] - silhouettes[other] <= _SILHOUETTE_NOISE for other in others)
    if tie_count:
        title += f", and is tied with {format_count(tie_count, 'other method')}"
    return title


def plot_methods_by_k(runs: Sequence[SegmentRun], index_name: str, caption: str) -> Chart:
    """Plot one index against the number of segments, with a line for each method.

    The index must be one in which higher is better. A method with the paper's settings is dotted.
    """
    index = QUALITY_INDICES[index_name]
    rows = [
        (run.request.method_label, solution.k, solution.scores[index_name])
        for run in runs
        for solution in run.sweep.solutions
    ]
    table = pd.DataFrame(rows, columns=["Method", "Segments", index.label]).dropna()
    requests = {run.request.method_label: run.request for run in runs}
    traces = []
    for method_label, points in table.groupby("Method", sort=False):
        request = requests[method_label]
        line = {
            "color": METHOD_COLOURS[request.method],
            "width": 2,
            "dash": "dot" if request.preset == "paper" else "solid",
        }
        traces.append(
            go.Scatter(
                x=points["Segments"],
                y=points[index.label],
                name=method_label,
                mode="lines+markers",
                line=line,
            )
        )
    by_k = table.pivot_table(values=index.label, index="Segments", columns="Method")
    # Only the numbers of segments that every method tried are fair to average over.
    means = by_k.dropna().mean()
    title = (
        f"{means.idxmax()} has the highest mean {index.label.lower()}, "
        f"{index.format_value(means.max())}"
    )
    y_range = padded_range(table[index.label], min_span=0.02)
    return build_chart(
        f"methods-{index_name}",
        title,
        caption,
        traces,
        table,
        height=460,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": "Number of segments", "dtick": 1, "showgrid": False},
        yaxis={"title": index.label, "range": y_range, "hoverformat": ".3f"},
    )
