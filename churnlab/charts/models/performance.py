"""Charts of one model on the test rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import Chart, bar_axis, build_chart, horizontal_bars, row_axis
from churnlab.charts.style import GUIDE_LINE, INK, MUTED, PALE, outcome_colour, tint
from churnlab.data.schema import Outcome, Schema
from churnlab.evaluation import curves
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.metrics import ConfusionMatrix
from churnlab.models.training.testing.drivers import Driver
from churnlab.text import format_percent, lower_first, upper_first

_MOST_DRIVERS = 12


def plot_confusion_matrix(
    confusion: ConfusionMatrix, threshold: float, outcome: Outcome, source: str
) -> Chart:
    words, scores, colour = outcome.words, confusion.metrics(), outcome_colour(outcome)
    counts = np.array(
        [
            [confusion.true_positives, confusion.false_negatives],
            [confusion.false_positives, confusion.true_negatives],
        ]
    )
    shares = counts / counts.sum(axis=1, keepdims=True)
    rows, columns = (
        [words.positive, words.negative],
        [f"Flagged as likely to {words.verb}", "Not flagged"],
    )
    names = [["Found", "Missed"], ["False alarms", "Rightly left alone"]]
    shapes, notes = [], []
    for row, column in np.ndindex(2, 2):
        fill = tint((colour, MUTED)[row], 0.08 + 0.5 * shares[row, column])
        corners = {"x0": column - 0.49, "x1": column + 0.49, "y0": row - 0.48, "y1": row + 0.48}
        shapes.append(
            {"type": "rect", "fillcolor": fill, "line": {"width": 0}, "layer": "below", **corners}
        )
        place = {"x": column, "y": row, "showarrow": False}
        detail = f"{names[row][column]}<br>{format_percent(shares[row, column])} of this row"
        notes.append(
            {**place, "text": f"<b>{counts[row, column]:,}</b>", "font": {"size": 30}, "yshift": 18}
        )
        notes.append({**place, "text": detail, "yshift": -20})
    found = f"The model finds {scores['recall']:.0%} of the {words.people}"
    title = f"{found}, and {scores['precision']:.0%} of those it flags do {words.verb}"
    return build_chart(
        "confusion-matrix",
        title if counts[:, 0].any() else "At this threshold nobody is flagged",
        f"{source} · threshold {format_percent(threshold)}",
        [go.Scatter(x=[], y=[])],
        pd.DataFrame(
            counts, index=pd.Index(rows, name="What happened"), columns=columns
        ).reset_index(),
        shapes=shapes,
        annotations=notes,
        xaxis={
            **row_axis(columns, 40),
            "range": [-0.5, 1.5],
            "title": "What the model said",
            "tickfont": {"color": INK},
        },
        yaxis={
            **row_axis(rows),
            "range": [1.5, -0.5],
            "title": "What happened",
            "tickfont": {"color": INK},
        },
    )


def describe_top_decile(rows: ScoredRows, outcome: Outcome) -> str:
    """The model's result in one sentence."""
    return f"The {outcome.words.likeliest} 10% hold {curves.decile_lift(rows)[1] / 10:.0%} of the {outcome.words.people}"


def plot_lift(rows: ScoredRows, outcome: Outcome, colour: str, source: str) -> Chart:
    values, words = curves.decile_lift(rows), outcome.words
    labels = {
        "text": [f"{value:.1f}×" for value in values],
        "textposition": "outside",
        "hoverinfo": "skip",
    }
    chart = build_chart(
        "lift",
        f"{describe_top_decile(rows, outcome)}: a lift of {values[1]:.1f}",
        source,
        [
            go.Bar(
                x=values.index,
                y=values,
                marker_color=[colour if v > 1 else tint(colour, 0.4) for v in values],
                **labels,
            )
        ],
        pd.DataFrame(
            {
                "Tenth": values.index,
                "Lift": values,
                f"Share of {words.people} so far": values.cumsum() / 10,
            }
        ),
        xaxis={"title": f"Customers in tenths, {words.likeliest} first", "dtick": 1},
        yaxis={
            "title": f"{upper_first(words.rate)} as a multiple of the average",
            "ticksuffix": "×",
            "range": [0, values.max() * 1.12],
        },
    )
    chart.figure.add_hline(1, line=GUIDE_LINE, layer="below")
    return chart


def plot_calibration(rows: ScoredRows, outcome: Outcome, colour: str, source: str) -> Chart:
    bins, words = curves.reliability(rows), outcome.words
    gap = np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["customers"])
    top = min(1.0, bins[["predicted", "observed"]].max().max() * 1.12)
    axis = {"tickformat": ".0%" if top > 0.1 else ".1%", "range": [-top / 50, top * 1.02]}
    hover = "Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>"
    line = {
        "mode": "lines+markers",
        "line": {"color": colour, "width": 2.5},
        "marker_size": 9,
        "hovertemplate": hover,
    }
    return build_chart(
        "calibration",
        f"Predicted and observed rates differ by {gap * 100:.1f} points on average",
        f"{source} · groups of equal size",
        [
            go.Scatter(x=[0, top], y=[0, top], mode="lines", line=GUIDE_LINE, hoverinfo="skip"),
            go.Scatter(x=bins["predicted"], y=bins["observed"], **line),
        ],
        bins.rename(columns=upper_first),
        xaxis={**axis, "title": f"Predicted {words.chance} (dotted: a perfect match)"},
        yaxis={**axis, "title": f"Observed {words.rate}"},
    )


def plot_permutation_importance(
    found: Sequence[Driver], schema: Schema, colour: str, source: str
) -> Chart:
    labels = [
        schema.column(driver.column).label if driver.column else "Segment" for driver in found
    ]
    table = pd.DataFrame(
        {"Column": labels, "AUC lost when shuffled": [driver.auc_lost for driver in found]}
    )
    values = table.iloc[:_MOST_DRIVERS, 1].clip(lower=0)
    leaders = " and ".join(
        lower_first(label) for label, value in zip(labels[:2], values, strict=False) if value > 0
    )
    return build_chart(
        "drivers",
        f"The model relies most on {leaders}" if leaders else "The model relies on no column",
        source,
        [
            horizontal_bars(
                values, [f"{value:.3f}" for value in values], colour if leaders else PALE
            )
        ],
        table,
        height=440,
        xaxis=bar_axis("AUC lost when the column is shuffled", max(values.max(), 0.001) * 1.18),
        yaxis=row_axis(labels[:_MOST_DRIVERS], 34),
    )
