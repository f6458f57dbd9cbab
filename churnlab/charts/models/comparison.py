"""Charts that set models, or the candidates of one search, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import SHARE_AXIS, log_axis, padded_range, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.labels import escape_text
from churnlab.charts.style import GUIDE_LINE, INK, LEGEND_BELOW
from churnlab.charts.traces import ring_marker
from churnlab.data.outcome import Outcome
from churnlab.evaluation import curves
from churnlab.evaluation.assessment import Assessment, ScoredRows
from churnlab.evaluation.ranking import pareto_front
from churnlab.text import format_count, format_percent

FALSE_POSITIVE_RATE_TITLE = "False alarms among the others (1 − specificity)"

# Up to this many points all have room for their names, so their colours need no legend.
_MAX_POINTS_WITHOUT_LEGEND = 12
# A log axis has no place for zero.
_LEAST_ON_LOG_AXIS = 0.001


@dataclass(frozen=True)
class ComparedModel:
    """What a chart needs to know about one of the models that it compares.

    Attributes
    ----------
    name
        The model's name on the leaderboard.
    colour
        The colour that the model has on every page.
    assessment
        The model's metrics, with their intervals.
    test
        The test rows' labels, with the model's probabilities.
    """

    name: str
    colour: str
    assessment: Assessment
    test: ScoredRows


@dataclass(frozen=True)
class ParetoAxis:
    """How a metric is shown on an axis of a Pareto front.

    Attributes
    ----------
    label
        The metric's short name, for use in a sentence.
    title
        The axis's title.
    higher_is_better
        Whether a higher value of the metric is better.
    tick_format
        The format of its numbers, in d3's notation, which Plotly uses.
    is_logarithmic
        Whether the axis has a log scale.
    """

    label: str
    title: str
    higher_is_better: bool
    tick_format: str
    is_logarithmic: bool = False


PARETO_AXES = {
    "accuracy": ParetoAxis(
        "accuracy",
        "Accuracy at a 50% threshold (higher is better)",
        higher_is_better=True,
        tick_format=".1%",
    ),
    "log_loss": ParetoAxis(
        "loss", "Log loss (lower is better)", higher_is_better=False, tick_format=".4~f"
    ),
    "roc_auc": ParetoAxis(
        "AUC", "AUC (higher is better)", higher_is_better=True, tick_format=".4~f"
    ),
    "seconds": ParetoAxis(
        "time",
        "Training time in seconds (lower is better)",
        higher_is_better=False,
        tick_format="~g",
        is_logarithmic=True,
    ),
}


def plot_auc_intervals(models: Sequence[ComparedModel], title: str, caption: str) -> Chart:
    """Plot the leaderboard: each model's test AUC as a point on its 95% interval."""
    rows = []
    traces = []
    all_values = []
    for position, model in enumerate(models):
        auc = model.assessment.test["roc_auc"]
        low, high = model.assessment.intervals["roc_auc"]
        line = {"color": model.colour, "width": 3}
        interval = go.Scatter(
            x=[low, high], y=[position, position], mode="lines", line=line, hoverinfo="skip"
        )
        # Plotly gives a marker the colour of its trace's line.
        point = go.Scatter(
            x=[auc],
            y=[position],
            mode="markers+text",
            marker={"size": 12},
            line=line,
            text=[f"{auc:.3f}"],
            textposition="top center",
            hoverinfo="skip",
        )
        rows.append((model.name, auc, low, high))
        traces += [interval, point]
        all_values += [auc, low, high]
    return build_chart(
        "leaderboard",
        title,
        caption,
        traces,
        pd.DataFrame(rows, columns=["Model", "Test AUC", "Lower bound", "Upper bound"]),
        height=max(340, 190 + 40 * len(models)),
        xaxis={
            "title": "Test AUC, with its 95% interval",
            "range": padded_range(all_values, min_span=0.01),
        },
        yaxis=row_axis(model.name for model in models),
    )


def plot_roc_curves(models: Sequence[ComparedModel], outcome: Outcome, caption: str) -> Chart:
    """Plot each model's ROC curve on the test rows. The title speaks of the first model."""
    lead = models[0]
    people = outcome.words.people
    auc = lead.assessment.test["roc_auc"]
    title = (
        f"{lead.name} ranks a {people.removesuffix('s')} above another customer "
        f"{auc:.0%} of the time (AUC {auc:.3f})"
    )
    return _plot_model_curves(
        "roc",
        title,
        caption,
        models,
        [curves.roc(model.test) for model in models],
        metric="roc_auc",
        guessing=_guessing_line(y=[0, 1], score=0.5),
        x_title=FALSE_POSITIVE_RATE_TITLE,
        y_title=f"Share of {people} found (recall)",
    )


def plot_precision_recall(models: Sequence[ComparedModel], outcome: Outcome, caption: str) -> Chart:
    """Plot each model's precision against its recall. The title speaks of the first model."""
    lead = models[0]
    words = outcome.words
    model_curves = [curves.precision_recall(model.test) for model in models]
    lead_curve = model_curves[0]
    precision_at_half_recall = lead_curve["y"][lead_curve["x"] >= 0.5].iloc[0]
    title = (
        f"To find half of the {words.people}, {lead.name} flags a group in which "
        f"{format_percent(precision_at_half_recall)} {words.verb}"
    )
    base_rate = lead.test.labels.mean()
    return _plot_model_curves(
        "precision-recall",
        title,
        f"{caption} · in brackets: average precision",
        models,
        model_curves,
        metric="average_precision",
        guessing=_guessing_line(y=[base_rate, base_rate], score=base_rate),
        x_title=f"Share of {words.people} found (recall)",
        y_title=f"Share of the flagged who {words.verb} (precision)",
    )


def _guessing_line(y: list[float], score: float) -> go.Scatter:
    """The straight curve of a model that guesses, with that model's score in the legend."""
    return go.Scatter(
        x=[0, 1],
        y=y,
        mode="lines",
        line=GUIDE_LINE,
        name=f"Guessing ({score:.3f})",
        hoverinfo="skip",
    )


def _plot_model_curves(
    name: str,
    title: str,
    caption: str,
    models: Sequence[ComparedModel],
    model_curves: Sequence[pd.DataFrame],
    *,
    metric: str,
    guessing: go.Scatter,
    x_title: str,
    y_title: str,
) -> Chart:
    """Plot each model's curve, a table of `x` and `y`, with its `metric` in the legend."""
    traces = []
    tables = []
    for model, curve in zip(models, model_curves, strict=True):
        score = model.assessment.test[metric]
        traces.append(
            go.Scatter(
                x=np.round(curve["x"], 4),
                y=np.round(curve["y"], 4),
                mode="lines",
                name=f"{model.name} ({score:.3f})",
                line={"color": model.colour, "width": 3 if model is models[0] else 1.5},
                hovertemplate="%{x:.1%}, %{y:.1%}",
            )
        )
        tables.append(curve.set_axis([x_title, y_title], axis=1).assign(Model=model.name))
    return build_chart(
        name,
        title,
        caption,
        # The first model is drawn last, so that it lies on top. The legend undoes that order.
        [guessing, *reversed(traces)],
        pd.concat(tables)[["Model", x_title, y_title]],
        height=500,
        showlegend=True,
        legend={**LEGEND_BELOW, "traceorder": "reversed"},
        xaxis={**SHARE_AXIS, "title": x_title},
        yaxis={**SHARE_AXIS, "title": y_title},
    )


def plot_pareto_front(
    points: pd.DataFrame, x_metric: str, y_metric: str, noun: str, caption: str, span: float = 1.58
) -> Chart:
    """Plot models by two metrics, name them, and circle those that no other beats on both.

    Parameters
    ----------
    points
        A row for each model, with its `name`, the `series` that it belongs to in the legend, that
        series' `colour`, and a column for each of the two metrics.
    x_metric, y_metric
        Two keys of PARETO_AXES.
    noun
        What a point is called, such as "model" or "candidate".
    caption
        The small line under the title.
    span
        The width at which the chart is shown, in half pages.
    """
    x_axis = PARETO_AXES[x_metric]
    y_axis = PARETO_AXES[y_metric]
    if x_axis.is_logarithmic:
        points = points.assign(**{x_metric: points[x_metric].clip(lower=_LEAST_ON_LOG_AXIS)})
    # `pareto_front` takes costs, in which lower is better.
    signs = [-1 if axis.higher_is_better else 1 for axis in (x_axis, y_axis)]
    points = points.assign(front=pareto_front(points[[x_metric, y_metric]].to_numpy() * signs))
    front = points[points["front"]].sort_values(x_metric)

    traces = [
        go.Scatter(
            x=front[x_metric],
            y=front[y_metric],
            name="Pareto front",
            mode="lines+markers",
            line={"color": INK, "width": 1.2},
            marker=ring_marker(INK, line_width=1.5),
            hoverinfo="skip",
        )
    ]
    hover = (
        f"%{{text}}<br>{x_axis.label}: %{{x:{x_axis.tick_format}}}"
        f"<br>{y_axis.label}: %{{y:{y_axis.tick_format}}}<extra></extra>"
    )
    is_crowded = len(points) > _MAX_POINTS_WITHOUT_LEGEND
    marker_size = 9 if is_crowded else 12
    # Candidates share their series. Of those, only the ones on the front are named.
    is_own_series = points["name"] == points["series"]
    needs_legend = is_crowded or not is_own_series.all()
    labels = pd.DataFrame(
        {
            "x": points[x_metric],
            "y": points[y_metric],
            "label": points["name"].where(points["front"] | is_own_series, ""),
            "colour": points["colour"],
            "is_joined": points["front"],
        }
    )
    front_first = points.sort_values("front", ascending=False, kind="stable").index
    for (series, colour), members in points.groupby(["series", "colour"], sort=False):
        traces.append(
            go.Scatter(
                x=members[x_metric],
                y=members[y_metric],
                name=series,
                showlegend=needs_legend,
                mode="markers",
                marker={
                    "color": colour,
                    "size": marker_size,
                    "line": {"color": "white", "width": 1},
                },
                text=members["name"].map(escape_text),
                hovertemplate=hover,
            )
        )

    both_metrics = f"{x_axis.label} and {y_axis.label}"
    if len(front) == 1:
        title = f"{front['name'].iloc[0]} is unbeaten on both {both_metrics}"
    else:
        total = format_count(len(points), noun)
        title = f"{len(front)} of {total} are on the Pareto front of {both_metrics}"
    headings = [noun.capitalize(), x_axis.title, y_axis.title, "On the front"]
    return build_chart(
        "pareto",
        title,
        caption,
        traces,
        points[["name", x_metric, y_metric, "front"]].set_axis(headings, axis=1),
        height=490,
        span=span,
        point_labels=labels.loc[front_first],
        showlegend=True,
        legend={**LEGEND_BELOW, "itemsizing": "trace"},
        xaxis=_pareto_axis_layout(x_axis, points[x_metric]),
        yaxis=_pareto_axis_layout(y_axis, points[y_metric]),
    )


def _pareto_axis_layout(axis: ParetoAxis, values: pd.Series) -> dict[str, Any]:
    if axis.is_logarithmic:
        return {**log_axis(axis.title, values), "showline": True}
    return {
        "title": axis.title,
        "tickformat": axis.tick_format,
        "range": padded_range(values, min_span=0.008),
        "showline": True,
    }
