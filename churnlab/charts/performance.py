"""Charts of one model on the test rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.frame import Chart, bar_axis, bars, compose, named_rows
from churnlab.charts.style import GUIDE, INK, MUTED, PALE, outcome_colour, tint
from churnlab.data.schema import Outcome, Schema
from churnlab.evaluation import curves
from churnlab.evaluation.assessment import Scored
from churnlab.evaluation.metrics import Confusion
from churnlab.models.drivers import Driver
from churnlab.text import lower_first, percent, upper_first

_MOST_DRIVERS = 12


def confusion_matrix(confusion: Confusion, threshold: float, outcome: Outcome, source: str) -> Chart:
    words, scores, colour = outcome.words, confusion.scores(), outcome_colour(outcome)
    counts = np.array([[confusion.caught, confusion.missed], [confusion.false_alarms, confusion.cleared]])
    shares = counts / counts.sum(axis=1, keepdims=True)
    rows, columns = [words.positive, words.negative], [f"Flagged as likely to {words.verb}", "Not flagged"]
    names = [["Found", "Missed"], ["False alarms", "Rightly left alone"]]
    shapes, notes = [], []
    for row, column in np.ndindex(2, 2):
        fill = tint((colour, MUTED)[row], 0.08 + 0.5 * shares[row, column])
        corners = {"x0": column - 0.49, "x1": column + 0.49, "y0": row - 0.48, "y1": row + 0.48}
        shapes.append({"type": "rect", "fillcolor": fill, "line": {"width": 0}, "layer": "below", **corners})
        place = {"x": column, "y": row, "showarrow": False}
        detail = f"{names[row][column]}<br>{percent(shares[row, column])} of this row"
        notes.append({**place, "text": f"<b>{counts[row, column]:,}</b>", "font": {"size": 30}, "yshift": 18})
        notes.append({**place, "text": detail, "yshift": -20})
    found = f"The model finds {scores['recall']:.0%} of the {words.people}"
    title = f"{found}, and {scores['precision']:.0%} of those it flags do {words.verb}"
    return compose(
        "confusion-matrix",
        title if counts[:, 0].any() else "At this threshold nobody is flagged",
        f"{source} · threshold {percent(threshold)}",
        [go.Scatter(x=[], y=[])],
        pd.DataFrame(counts, index=pd.Index(rows, name="What happened"), columns=columns).reset_index(),
        shapes=shapes,
        annotations=notes,
        xaxis={
            **named_rows(columns, 40),
            "range": [-0.5, 1.5],
            "title": "What the model said",
            "tickfont": {"color": INK},
        },
        yaxis={**named_rows(rows), "range": [1.5, -0.5], "title": "What happened", "tickfont": {"color": INK}},
    )


def top_tenth(rows: Scored, outcome: Outcome) -> str:
    """The model's result in one sentence."""
    return f"The {outcome.words.likeliest} 10% hold {curves.lift(rows)[1] / 10:.0%} of the {outcome.words.people}"


def lift(rows: Scored, outcome: Outcome, colour: str, source: str) -> Chart:
    values, words = curves.lift(rows), outcome.words
    labels = {"text": [f"{value:.1f}×" for value in values], "textposition": "outside", "hoverinfo": "skip"}
    chart = compose(
        "lift",
        f"{top_tenth(rows, outcome)}: a lift of {values[1]:.1f}",
        source,
        [
            go.Bar(
                x=values.index,
                y=values,
                marker_color=[colour if v > 1 else tint(colour, 0.4) for v in values],
                **labels,
            )
        ],
        pd.DataFrame({"Tenth": values.index, "Lift": values, f"Share of {words.people} so far": values.cumsum() / 10}),
        xaxis={"title": f"Customers in tenths, {words.likeliest} first", "dtick": 1},
        yaxis={
            "title": f"{upper_first(words.rate)} as a multiple of the average",
            "ticksuffix": "×",
            "range": [0, values.max() * 1.12],
        },
    )
    chart.figure.add_hline(1, line=GUIDE, layer="below")
    return chart


def calibration(rows: Scored, outcome: Outcome, colour: str, source: str) -> Chart:
    bins, words = curves.reliability(rows), outcome.words
    gap = np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["customers"])
    top = min(1.0, bins[["predicted", "observed"]].max().max() * 1.12)
    axis = {"tickformat": ".0%" if top > 0.1 else ".1%", "range": [-top / 50, top * 1.02]}
    hover = "Predicted %{x:.1%}, observed %{y:.1%}<extra></extra>"
    line = {"mode": "lines+markers", "line": {"color": colour, "width": 2.5}, "marker_size": 9, "hovertemplate": hover}
    return compose(
        "calibration",
        f"Predicted and observed rates differ by {gap * 100:.1f} points on average",
        f"{source} · groups of equal size",
        [
            go.Scatter(x=[0, top], y=[0, top], mode="lines", line=GUIDE, hoverinfo="skip"),
            go.Scatter(x=bins["predicted"], y=bins["observed"], **line),
        ],
        bins.rename(columns=upper_first),
        xaxis={**axis, "title": f"Predicted {words.chance} (dotted: a perfect match)"},
        yaxis={**axis, "title": f"Observed {words.rate}"},
    )


def drivers(found: Sequence[Driver], schema: Schema, colour: str, source: str) -> Chart:
    labels = [schema.column(driver.column).label if driver.column else "Segment" for driver in found]
    table = pd.DataFrame({"Column": labels, "AUC lost when shuffled": [driver.auc_lost for driver in found]})
    values = table.iloc[:_MOST_DRIVERS, 1].clip(lower=0)
    leaders = " and ".join(lower_first(label) for label, value in zip(labels[:2], values, strict=False) if value > 0)
    return compose(
        "drivers",
        f"The model relies most on {leaders}" if leaders else "The model relies on no column",
        source,
        [bars(values, [f"{value:.3f}" for value in values], colour if leaders else PALE)],
        table,
        height=440,
        xaxis=bar_axis("AUC lost when the column is shuffled", max(values.max(), 0.001) * 1.18),
        yaxis=named_rows(labels[:_MOST_DRIVERS], 34),
    )
