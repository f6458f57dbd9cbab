"""The line charts of the papers' experiments: cluster indices, error by number of customers, and curves."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import LEGEND_BELOW, SHARE_AXIS, Chart, build_chart, escape_text
from churnlab.charts.style import METHOD_COLOURS, MODEL_COLOURS, SEGMENT_COLOURS
from churnlab.research.cells import ClusteringCell
from churnlab.research.experiment import MeasuredLine
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.text import lower_first

_CURVES = {
    "roc": (
        "roc_auc",
        "False alarms among the others (1 − specificity)",
        "Share of the outcomes found (recall)",
    ),
    "precision_recall": ("average_precision", "Share of the outcomes found (recall)", "Precision"),
}


def colours(shown: Sequence[MeasuredLine]) -> dict[str, str]:
    """By label. A model or method that has a colour on other pages keeps it."""
    own = {
        one.label: METHOD_COLOURS[one.cell.method]
        if isinstance(one.cell, ClusteringCell)
        else MODEL_COLOURS.get(one.cell.model)
        for one in shown
    }
    spare = iter([colour for colour in SEGMENT_COLOURS if colour not in own.values()] * 2)
    return {label: colour or next(spare) for label, colour in own.items()}


def plot_index_by_k(shown: Sequence[MeasuredLine], index: str, source: str) -> Chart:
    metric = RESEARCH_METRICS[index]
    rows = [
        (s.label, s.cell.k, s.measurement.scores.get(index))
        for s in shown
        if isinstance(s.cell, ClusteringCell)
    ]
    table = pd.DataFrame(rows, columns=["Method", "Number of segments", metric.label]).dropna()
    # Only the numbers of segments that every method has finished are fair to average over.
    means = table.pivot_table(metric.label, "Number of segments", "Method").dropna().mean()
    best = means.idxmax() if metric.higher_is_better else means.idxmin()
    title = f"{best} has the best mean {metric.label} over these numbers, {format_metric(index, means[best])}"
    return _lines(f"clusters-{index}", title, source, table, colours(shown), xaxis={"dtick": 1})


def plot_metric_by_training_size(shown: Sequence[MeasuredLine], name: str, source: str) -> Chart:
    """The first line is the system's."""
    metric = RESEARCH_METRICS[name]
    rows = [(one.label, one.measurement.learned, one.measurement.scores[name]) for one in shown]
    table = pd.DataFrame(rows, columns=["Model", "Customers learned from", metric.label])
    own = [row for row in rows if row[0] == rows[0][0]]
    (label, few, first), (_, many, last) = own[0], own[-1]
    title = (
        f"{label}: {lower_first(metric.label)} of {format_metric(name, first)} with {few:,} customers, "
        f"and {format_metric(name, last)} with {many:,}"
    )
    axes: dict[str, Any] = {
        "xaxis": {"tickformat": ","},
        "yaxis": {"tickformat": ".1%" if metric.is_share else None},
    }
    return _lines(f"customers-{name}", title, source, table, colours(shown), **axes)


def plot_curves(
    shown: Sequence[MeasuredLine], kind: Literal["roc", "precision_recall"], source: str
) -> Chart:
    """The first line is the one that the title speaks of."""
    name, *titles = _CURVES[kind]
    points = [(one.label, getattr(one.measurement, kind)) for one in shown]
    rows = [(label, x, y) for label, curve in points for x, y in zip(curve.x, curve.y, strict=True)]
    title = f"{shown[0].label} has an {lower_first(RESEARCH_METRICS[name].label)} of {shown[0].measurement.scores[name]:.3f}"
    table = pd.DataFrame(rows, columns=["Model", *titles])
    return _lines(
        kind.replace("_", "-"),
        title,
        source,
        table,
        colours(shown),
        "lines",
        SHARE_AXIS,
        SHARE_AXIS,
    )


def pareto_points(shown: Sequence[MeasuredLine]) -> pd.DataFrame:
    """For `comparison.pareto`, from the validation rows."""
    own = colours(shown)
    return pd.DataFrame(
        [
            {"name": s.label, "series": s.label, "colour": own[s.label], **s.measurement.validation}
            for s in shown
        ]
    )


def _lines(
    name: str,
    title: str,
    source: str,
    table: pd.DataFrame,
    colour: Mapping[str, str],
    mode: str = "lines+markers",
    xaxis: dict[str, Any] | None = None,
    yaxis: dict[str, Any] | None = None,
) -> Chart:
    """The table's columns are the series, x and y."""
    series, x, y = table.columns
    traces = [
        go.Scatter(
            x=own[x],
            y=own[y],
            name=escape_text(label),
            mode=mode,
            line={"color": colour[label], "width": 2},
        )
        for label, own in table.groupby(series, sort=False)
    ]
    axes: dict[str, Any] = {
        "xaxis": {"title": x, "showgrid": False, **(xaxis or {})},
        "yaxis": {"title": y, **(yaxis or {})},
    }
    return build_chart(
        name, title, source, traces, table, height=470, showlegend=True, legend=LEGEND_BELOW, **axes
    )
