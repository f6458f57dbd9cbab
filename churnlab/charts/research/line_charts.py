"""Line charts of the papers' experiments: cluster indices, error by training size, and curves.

Each function takes the measured lines of one exhibit. Those with the same label form one series.
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS, SHARE_AXIS, padded_range
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.models.comparison import FALSE_POSITIVE_RATE_TITLE
from churnlab.charts.style import LEGEND_BELOW, METHOD_COLOURS, MODEL_COLOURS, SEGMENT_COLOURS
from churnlab.research.cells import ClusteringCell
from churnlab.research.experiment import MeasuredLine
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.text import lower_first

_RECALL_TITLE = "Share of the outcomes found (recall)"


def plot_index_by_k(lines: Sequence[MeasuredLine], index_name: str, caption: str) -> Chart:
    """Plot one index of cluster quality against the number of segments, for each method."""
    metric = RESEARCH_METRICS[index_name]
    rows = [
        (line.label, line.cell.k, line.measurement.scores.get(index_name))
        for line in lines
        if isinstance(line.cell, ClusteringCell)
    ]
    table = pd.DataFrame(rows, columns=["Method", "Number of segments", metric.label]).dropna()
    by_k = table.pivot_table(values=metric.label, index="Number of segments", columns="Method")
    # Only the numbers of segments that every method has finished are fair to average over.
    means = by_k.dropna().mean()
    best_method = means.idxmax() if metric.higher_is_better else means.idxmin()
    title = (
        f"{best_method} has the best mean {metric.label} over these numbers, "
        f"{format_metric(index_name, means[best_method])}"
    )
    return _plot_series(
        f"clusters-{index_name}", title, caption, table, _series_colours(lines), x_axis={"dtick": 1}
    )


def plot_metric_by_training_size(
    lines: Sequence[MeasuredLine], metric_name: str, caption: str
) -> Chart:
    """Plot a metric against the number of customers that each model learned from.

    The first line must be the paper's system, which the title speaks of. Each model's lines must
    run from the fewest customers to the most.
    """
    metric = RESEARCH_METRICS[metric_name]
    rows = [
        (line.label, line.measurement.learned, line.measurement.scores[metric_name])
        for line in lines
    ]
    system = lines[0].label
    system_measurements = [line.measurement for line in lines if line.label == system]
    fewest = system_measurements[0]
    most = system_measurements[-1]
    title = (
        f"{system}: {lower_first(metric.label)} of "
        f"{format_metric(metric_name, fewest.scores[metric_name])} "
        f"with {fewest.learned:,} customers, "
        f"and {format_metric(metric_name, most.scores[metric_name])} with {most.learned:,}"
    )
    return _plot_series(
        f"customers-{metric_name}",
        title,
        caption,
        pd.DataFrame(rows, columns=["Model", "Customers learned from", metric.label]),
        _series_colours(lines),
        x_axis={"tickformat": ","},
        y_axis={"tickformat": PERCENT_TICKS if metric.is_share else None},
    )


def plot_curves(
    lines: Sequence[MeasuredLine], kind: Literal["roc", "precision_recall"], caption: str
) -> Chart:
    """Plot each model's ROC or precision-recall curve. The title speaks of the first model."""
    if kind == "roc":
        metric = RESEARCH_METRICS["roc_auc"]
        headings = ["Model", FALSE_POSITIVE_RATE_TITLE, _RECALL_TITLE]
    else:
        metric = RESEARCH_METRICS["average_precision"]
        headings = ["Model", _RECALL_TITLE, "Precision"]
    rows = []
    for line in lines:
        curve = getattr(line.measurement, kind)
        rows += [(line.label, x, y) for x, y in zip(curve.x, curve.y, strict=True)]
    lead = lines[0]
    score = lead.measurement.scores[metric.name]
    return _plot_series(
        kind,
        f"{lead.label} has an {lower_first(metric.label)} of {score:.3f}",
        caption,
        pd.DataFrame(rows, columns=headings),
        _series_colours(lines),
        mode="lines",
        x_axis=SHARE_AXIS,
        y_axis=SHARE_AXIS,
    )


def pareto_points(lines: Sequence[MeasuredLine]) -> pd.DataFrame:
    """Each model's metrics on the validation rows, as the points for `plot_pareto_front`."""
    colours = _series_colours(lines)
    rows = [
        {
            "name": line.label,
            "series": line.label,
            "colour": colours[line.label],
            **line.measurement.validation,
        }
        for line in lines
    ]
    return pd.DataFrame(rows)


def _series_colours(lines: Sequence[MeasuredLine]) -> dict[str, str]:
    """A colour for each label. A model or method that has a colour on other pages keeps it."""
    usual_colours: dict[str, str | None] = {}
    for line in lines:
        if isinstance(line.cell, ClusteringCell):
            usual_colours[line.label] = METHOD_COLOURS[line.cell.method]
        else:
            usual_colours[line.label] = MODEL_COLOURS.get(line.cell.model)
    spare_colours = cycle(
        colour for colour in SEGMENT_COLOURS if colour not in usual_colours.values()
    )
    return {label: colour or next(spare_colours) for label, colour in usual_colours.items()}


def _plot_series(
    name: str,
    title: str,
    caption: str,
    table: pd.DataFrame,
    colours: dict[str, str],
    mode: str = "lines+markers",
    x_axis: dict[str, Any] | None = None,
    y_axis: dict[str, Any] | None = None,
) -> Chart:
    """Plot a table of three columns: a series' label, x and y. The headings title the axes."""
    label_heading, x_heading, y_heading = table.columns
    traces = [
        go.Scatter(
            x=points[x_heading],
            y=points[y_heading],
            name=label,
            mode=mode,
            line={"color": colours[label], "width": 2},
        )
        for label, points in table.groupby(label_heading, sort=False)
    ]
    y_range = padded_range(table[y_heading], min_span=0.002)
    return build_chart(
        name,
        title,
        caption,
        traces,
        table,
        height=500,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={"title": x_heading, "showgrid": False, **(x_axis or {})},
        yaxis={"title": y_heading, "range": y_range, **(y_axis or {})},
    )
