"""Charts that set models, or one search's candidates, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import (
    LEGEND_BELOW,
    SHARE_AXIS,
    Chart,
    build_chart,
    escape_text,
    padded_range,
    row_axis,
)
from churnlab.charts.style import GUIDE_LINE, INK
from churnlab.data.schema import Outcome
from churnlab.evaluation import curves
from churnlab.evaluation.assessment import Assessment, ScoredRows
from churnlab.evaluation.ranking import pareto_front
from churnlab.text import format_count, format_percent


@dataclass(frozen=True)
class ComparedModel:
    name: str
    colour: str
    assessment: Assessment
    test: ScoredRows


@dataclass(frozen=True)
class ParetoAxis:
    label: str
    title: str
    higher_is_better: bool
    ticks: str
    log: bool = False


PARETO_AXES = {
    "accuracy": ParetoAxis(
        "accuracy", "Accuracy at a 50% threshold (higher is better)", True, ".1%"
    ),
    "log_loss": ParetoAxis("loss", "Log loss (lower is better)", False, ".4~f"),
    "roc_auc": ParetoAxis("AUC", "AUC (higher is better)", True, ".4~f"),
    "seconds": ParetoAxis(
        "time", "Training time in seconds (lower is better)", False, "~g", log=True
    ),
}


def plot_auc_intervals(models: Sequence[ComparedModel], title: str, source: str) -> Chart:
    rows = [
        (m.name, m.assessment.test["roc_auc"], *m.assessment.intervals["roc_auc"]) for m in models
    ]
    traces = []
    for position, (model, (_, auc, low, high)) in enumerate(zip(models, rows, strict=True)):
        style = {"hoverinfo": "skip", "line": {"color": model.colour, "width": 3}}
        point = {"text": [f"{auc:.3f}"], "textposition": "top center", "marker": {"size": 12}}
        traces.append(go.Scatter(x=[low, high], y=[position] * 2, mode="lines", **style))
        traces.append(go.Scatter(x=[auc], y=[position], mode="markers+text", **point, **style))
    return build_chart(
        "leaderboard",
        title,
        source,
        traces,
        pd.DataFrame(rows, columns=["Model", "Test AUC", "Lower bound", "Upper bound"]),
        height=max(340, 150 + 44 * len(models)),
        span=0.85,
        xaxis={
            "title": "Test AUC, with its 95% interval",
            "range": padded_range((v for row in rows for v in row[1:]), 0.01),
        },
        yaxis=row_axis((model.name for model in models), 18),
    )


def plot_roc_curves(models: Sequence[ComparedModel], outcome: Outcome, source: str) -> Chart:
    """The first model is the one that the title speaks of."""
    lead, people = models[0], outcome.words.people
    titles = (
        "False alarms among the others (1 − specificity)",
        f"Share of {people} found (recall)",
    )
    traces, table = _curves(models, [curves.roc(m.test) for m in models], "roc_auc", titles)
    auc = lead.assessment.test["roc_auc"]
    return build_chart(
        "roc",
        f"{lead.name} ranks a {people[:-1]} above another customer {auc:.0%} of the time (AUC {auc:.3f})",
        source,
        [
            go.Scatter(
                x=[0, 1],
                y=[0, 1],
                mode="lines",
                line=GUIDE_LINE,
                name="Guessing (0.500)",
                hoverinfo="skip",
            ),
            *traces,
        ],
        table,
        **_curve_layout(titles),
    )


def plot_precision_recall(models: Sequence[ComparedModel], outcome: Outcome, source: str) -> Chart:
    lead, words = models[0], outcome.words
    titles = (
        f"Share of {words.people} found (recall)",
        f"Share of the flagged who {words.verb} (precision)",
    )
    points = [curves.precision_recall(model.test) for model in models]
    traces, table = _curves(models, points, "average_precision", titles)
    rate, at_half = lead.test.labels.mean(), points[0]["y"][points[0]["x"] >= 0.5].iloc[0]
    guess = go.Scatter(
        x=[0, 1],
        y=[rate] * 2,
        mode="lines",
        line=GUIDE_LINE,
        name=f"Guessing ({rate:.3f})",
        hoverinfo="skip",
    )
    return build_chart(
        "precision-recall",
        f"To find half of the {words.people}, {lead.name} flags a group in which {format_percent(at_half)} {words.verb}",
        f"{source} · in brackets: average precision",
        [guess, *traces],
        table,
        **_curve_layout(titles),
    )


def plot_pareto_front(
    points: pd.DataFrame, x: str, y: str, noun: str, source: str, span: float = 1.6
) -> Chart:
    """`points` has `name`, `series`, `colour`, and a column for each of PARETO_AXES."""
    across, up = PARETO_AXES[x], PARETO_AXES[y]
    signs = [-1 if axis.higher_is_better else 1 for axis in (across, up)]
    points = points.assign(front=pareto_front(points[[x, y]].to_numpy() * signs))
    front = points[points["front"]].sort_values(x)
    ring = {"size": 20, "symbol": "circle-open", "color": INK, "line": {"width": 1.5}}
    line = {
        "mode": "lines+markers",
        "line": {"color": INK, "width": 1.2},
        "marker": ring,
        "hoverinfo": "skip",
    }
    traces = [go.Scatter(x=front[x], y=front[y], name="Pareto front", **line)]
    hover = f"%{{text}}<br>{across.label}: %{{x:{across.ticks}}}<br>{up.label}: %{{y:{up.ticks}}}<extra></extra>"
    for (series, colour), group in points.groupby(["series", "colour"], sort=False):
        marker = {
            "color": colour,
            "size": 12 if len(points) < 15 else 9,
            "line": {"color": "white", "width": 1},
        }
        labels = {
            "name": escape_text(series, 34),
            "text": group["name"].map(escape_text),
            "hovertemplate": hover,
        }
        traces.append(go.Scatter(x=group[x], y=group[y], mode="markers", marker=marker, **labels))
    if len(front) == 1:
        title = f"{front['name'].iloc[0]} is unbeaten on both {across.label} and {up.label}"
    else:
        title = f"{len(front)} of {format_count(len(points), noun)} are on the Pareto front of {across.label} and {up.label}"
    table = points[["name", x, y, "front"]].set_axis(
        [noun.capitalize(), across.title, up.title, "On the front"], axis=1
    )
    legend: dict[str, Any] = {"showlegend": True, "legend": {"itemsizing": "trace"}}
    axes: dict[str, Any] = {
        "xaxis": _pareto_axis(across, points[x]),
        "yaxis": _pareto_axis(up, points[y]),
    }
    return build_chart(
        "pareto", title, source, traces, table, height=450, span=span, **legend, **axes
    )


def _pareto_axis(axis: ParetoAxis, values: pd.Series) -> dict[str, Any]:
    scale: dict[str, Any] = {"range": padded_range(values, 0.008)}
    if axis.log:
        scale = {
            "type": "log",
            "dtick": "D2",
            "minorloglabels": "complete",
            "range": padded_range(np.log10(values), 0.8),
        }
    return {"title": axis.title, "tickformat": axis.ticks, "showline": True, **scale}


def _curves(
    models: Sequence[ComparedModel],
    points: Sequence[pd.DataFrame],
    metric: str,
    titles: tuple[str, str],
) -> tuple[list[go.Scatter], pd.DataFrame]:
    traces = [
        go.Scatter(
            x=np.round(line["x"], 4),
            y=np.round(line["y"], 4),
            mode="lines",
            name=f"{escape_text(model.name, 32, lines=1)} ({model.assessment.test[metric]:.3f})",
            line={"color": model.colour, "width": 3 if model is models[0] else 1.5},
            hovertemplate="%{x:.1%}, %{y:.1%}",
        )
        for model, line in zip(models, points, strict=True)
    ]
    tables = [
        line.set_axis(titles, axis=1).assign(Model=m.name)
        for m, line in zip(models, points, strict=True)
    ]
    # Reversed, so that the lead is drawn on top.
    return traces[::-1], pd.concat(tables)[["Model", *titles]]


def _curve_layout(titles: tuple[str, str]) -> dict[str, Any]:
    axes = {
        "xaxis": {**SHARE_AXIS, "title": titles[0]},
        "yaxis": {**SHARE_AXIS, "title": titles[1]},
    }
    return {
        **axes,
        "height": 470,
        "showlegend": True,
        "legend": {**LEGEND_BELOW, "traceorder": "reversed"},
    }
