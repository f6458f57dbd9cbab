"""Charts of one model: its confusion matrix, lift, calibration and permutation importance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS, bar_axis, column_axis, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import GUIDE_LINE, INK, MUTED, PALE, outcome_colour, tint
from churnlab.charts.traces import background_rectangle, horizontal_bars
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Schema
from churnlab.evaluation import curves
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.metrics import ConfusionMatrix
from churnlab.models.report import Driver
from churnlab.record import Array
from churnlab.text import format_percent, lower_first, upper_first
from churnlab.value.base_rate import shift_to_true_rate

_MAX_COLUMNS_DRAWN = 12
_CONFUSION_CELL_NAMES = (("Found", "Missed"), ("False alarms", "Rightly left alone"))


def plot_confusion_matrix(
    confusion: ConfusionMatrix,
    threshold: float,
    outcome: Outcome,
    caption: str,
    true_rate: float | None = None,
) -> Chart:
    """Plot the actual outcomes, in rows, against the predictions at a threshold, in columns.

    For an oversampled file, the title says how many flags would be right at the `true_rate`.
    """
    words = outcome.words
    counts = np.array(
        [
            [confusion.true_positives, confusion.false_negatives],
            [confusion.false_positives, confusion.true_negatives],
        ]
    )
    row_names = [words.positive, words.negative]
    column_names = [f"Flagged as likely to {words.verb}", "Not flagged"]
    table = pd.DataFrame(
        counts, index=pd.Index(row_names, name="What happened"), columns=column_names
    )
    if confusion.true_positives or confusion.false_positives:
        metrics = confusion.metrics()
        title = f"The model finds {metrics['recall']:.0%} of the {words.people}"
        if true_rate:
            file_rate = confusion.positives / counts.sum()
            shifted = shift_to_true_rate(np.array(metrics["precision"]), file_rate, true_rate)
            precision = format_percent(float(shifted))
            title += f"; at the real {words.rate}, {precision} of those it flags {words.verb}"
        else:
            title += f", and {metrics['precision']:.0%} of those it flags do {words.verb}"
    else:
        title = "At this threshold nobody is flagged"
    shapes, annotations = _confusion_cells(counts, row_colours=(outcome_colour(outcome), MUTED))
    return build_chart(
        "confusion-matrix",
        title,
        f"{caption} · threshold {format_percent(threshold)}",
        # The cells are shapes and annotations, so the only trace is an empty one.
        [go.Scatter(x=[], y=[])],
        table.reset_index(),
        shapes=shapes,
        annotations=annotations,
        # Both ranges are set to fit the cells.
        xaxis={
            **column_axis(column_names),
            "range": [-0.5, 1.5],
            "title": "What the model said",
            "tickfont": {"color": INK},
        },
        yaxis={
            **row_axis(row_names),
            "range": [1.5, -0.5],
            "title": "What happened",
            "tickfont": {"color": INK},
        },
    )


def _confusion_cells(
    counts: Array, row_colours: tuple[str, str]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The shapes and annotations of the four cells. A cell's share of its row sets its shade."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    shapes = []
    annotations = []
    for row, column in np.ndindex(2, 2):
        share = shares[row, column]
        colour = tint(row_colours[row], 0.08 + 0.5 * share)
        shapes.append(
            background_rectangle(column - 0.49, column + 0.49, row - 0.48, row + 0.48, colour)
        )
        centre = {"x": column, "y": row, "showarrow": False}
        count = f"<b>{counts[row, column]:,}</b>"
        cell_text = f"{_CONFUSION_CELL_NAMES[row][column]}<br>{format_percent(share)} of this row"
        annotations.append({**centre, "text": count, "font": {"size": 30}, "yshift": 18})
        annotations.append({**centre, "text": cell_text, "yshift": -20})
    return shapes, annotations


def describe_top_decile(rows: ScoredRows, outcome: Outcome) -> str:
    """The model's result in one sentence, such as "The riskiest 10% hold 29% of the churners"."""
    # A tenth of the customers with a lift of 2.9 holds 29% of the outcomes.
    share = curves.decile_lift(rows).iloc[0] / 10
    return f"The {outcome.words.likeliest} 10% hold {share:.0%} of the {outcome.words.people}"


def lift_axis_titles(outcome: Outcome) -> tuple[str, str]:
    """The titles of the lift chart's horizontal axis and of its vertical one."""
    x_title = f"Customers in tenths, {outcome.words.likeliest} first"
    y_title = f"{upper_first(outcome.words.rate)} as a multiple of the average"
    return x_title, y_title


def plot_lift(rows: ScoredRows, outcome: Outcome, colour: str, caption: str) -> Chart:
    """Plot the outcome's rate in each tenth of the customers, as a multiple of the average."""
    lifts = curves.decile_lift(rows)
    bars = go.Bar(
        x=lifts.index,
        y=lifts,
        marker_color=[colour if lift > 1 else tint(colour, 0.4) for lift in lifts],
        text=[f"{lift:.1f}×" for lift in lifts],
        textposition="outside",
        hoverinfo="skip",
    )
    table = pd.DataFrame(
        {
            "Tenth": lifts.index,
            "Lift": lifts,
            f"Share of {outcome.words.people} so far": lifts.cumsum() / 10,
        }
    )
    x_title, y_title = lift_axis_titles(outcome)
    chart = build_chart(
        "lift",
        f"{describe_top_decile(rows, outcome)}: a lift of {lifts.iloc[0]:.1f}",
        caption,
        [bars],
        table,
        xaxis={"title": x_title, "dtick": 1},
        yaxis={"title": y_title, "ticksuffix": "×", "range": [0, lifts.max() * 1.12]},
    )
    chart.figure.add_hline(1, line=GUIDE_LINE, layer="below")
    return chart


def plot_calibration(rows: ScoredRows, outcome: Outcome, colour: str, caption: str) -> Chart:
    """Plot the calibration curve: observed against predicted rates, in up to ten quantile bins."""
    bins = curves.reliability(rows)
    # This is the expected calibration error (ECE).
    mean_gap = np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["customers"])
    # Both axes end a little above the highest rate, so that a rare outcome still fills the chart.
    axis_end = np.clip(bins[["predicted", "observed"]].max().max() * 1.12, 0.001, 1)
    axis = {"tickformat": PERCENT_TICKS, "range": [0, axis_end]}
    diagonal = go.Scatter(
        x=[0, axis_end], y=[0, axis_end], mode="lines", line=GUIDE_LINE, hoverinfo="skip"
    )
    curve = go.Scatter(
        x=bins["predicted"],
        y=bins["observed"],
        mode="lines+markers",
        line={"color": colour, "width": 2.5},
        marker_size=9,
        hovertemplate="Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>",
    )
    headings = {
        "predicted": f"Predicted {outcome.words.chance}",
        "observed": f"Observed {outcome.words.rate}",
        "customers": "Customers",
    }
    return build_chart(
        "calibration",
        f"Predicted and observed rates differ by {mean_gap * 100:.1f} points on average",
        f"{caption} · groups of equal size",
        [diagonal, curve],
        bins.rename(columns=headings),
        xaxis={**axis, "title": f"{headings['predicted']} (dotted: a perfect match)"},
        yaxis={**axis, "title": headings["observed"]},
    )


def plot_permutation_importance(
    drivers: Sequence[Driver], schema: Schema, colour: str, caption: str
) -> Chart:
    """Plot how much AUC the model loses when each column is shuffled.

    `drivers` must have the most important first. One without a column is the customer's segment.
    """
    labels = [
        schema.column(driver.column).label if driver.column else "Segment" for driver in drivers
    ]
    auc_lost = [driver.auc_lost for driver in drivers]
    table = pd.DataFrame({"Column": labels, "AUC lost when shuffled": auc_lost})
    # A shuffle that improves the AUC does so by chance, and is drawn as no loss.
    drawn = table["AUC lost when shuffled"].head(_MAX_COLUMNS_DRAWN).clip(lower=0)

    leaders = [
        lower_first(label) for label, loss in zip(labels[:2], auc_lost[:2], strict=True) if loss > 0
    ]
    if leaders:
        title = f"The model relies most on {' and '.join(leaders)}"
    else:
        title = "The model relies on no column"
        colour = PALE
    return build_chart(
        "drivers",
        title,
        caption,
        [horizontal_bars(drawn, [f"{loss:.3f}" for loss in drawn], colour)],
        table,
        height=440,
        xaxis=bar_axis("AUC lost when the column is shuffled", max(drawn.max(), 0.001)),
        yaxis=row_axis(labels[:_MAX_COLUMNS_DRAWN]),
    )
