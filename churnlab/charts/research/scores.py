"""The Research page's three answers: published beside measured, what stages add, and how a score can mislead."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import (
    LEGEND_BELOW,
    Chart,
    bar_axis,
    build_chart,
    horizontal_bars,
    padded_range,
    row_axis,
)
from churnlab.charts.style import BLUE, GREEN, GUIDE_LINE, MUTED, ORANGE, RED
from churnlab.evaluation.intervals import Interval
from churnlab.research.comparison import MetricComparison
from churnlab.research.metrics import RESEARCH_METRICS, format_metric
from churnlab.research.verdicts import Verdict
from churnlab.text import format_count, join_with_and, lower_first

# The markers' orange is too pale for text.
_DARK_ORANGE = "#9A6700"
_VERDICTS = {"helps": GREEN, "no difference": MUTED, "hurts": RED}


def plot_published_and_measured(
    found: Sequence[MetricComparison], source: str, name: str = "published-and-measured"
) -> Chart:
    """All are of one metric."""
    metric, spans = RESEARCH_METRICS[found[0].metric], list(map(_span, found))
    traces = [_whiskers(dict(enumerate(spans)), BLUE)]
    traces.append(
        _dots(
            {i: one.measured for i, one in enumerate(found)},
            "Measured, with its 95% interval",
            BLUE,
        )
    )
    for quoted, label in ((False, "Published"), (True, "Quoted by the paper")):
        own = {
            i: c.published.value
            for i, c in enumerate(found)
            if c.published and c.published.is_quoted == quoted
        }
        traces += [_dots(own, label, ORANGE, "diamond-open" if quoted else "diamond")] * bool(own)
    ends, tables = [], sorted({one.published.source for one in found if one.published})
    for position, (one, (low, high)) in enumerate(zip(found, spans, strict=True)):
        printed = one.published.value if one.published else None
        above = printed is not None and printed >= one.measured
        traces.append(
            _label(
                low if above else high,
                position,
                format_metric(metric.name, one.measured),
                BLUE,
                not above,
            )
        )
        if printed is not None:
            place = max(printed, high) if above else min(printed, low)
            traces.append(_label(place, position, one.published_text, _DARK_ORANGE, above))
            ends.append(printed)
        ends += [low, high]
    rows = [
        (c.line.label, c.published and c.published.value, c.measured, *s)
        for c, s in zip(found, spans, strict=True)
    ]
    return build_chart(
        name,
        _beside_title(found),
        source + f" · the paper's {join_with_and(tables)}" * bool(tables),
        traces,
        pd.DataFrame(
            rows, columns=["Model", "Published", "Measured", "Lower bound", "Upper bound"]
        ),
        height=max(360, 190 + 33 * len(found)),
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={
            "title": metric.label,
            "range": _roomy(ends),
            "tickformat": ".0%" if metric.is_share else None,
        },
        yaxis=row_axis((one.line.label for one in found), 29),
    )


def _beside_title(found: Sequence[MetricComparison]) -> str:
    metric = RESEARCH_METRICS[found[0].metric]
    claims = [(one.published.value, one) for one in found if one.published]
    if claims:
        _, one = (max if metric.higher_is_better else min)(claims, key=lambda claim: claim[0])
        pair = (
            f"{one.published_text} published, {format_metric(metric.name, one.measured)} measured"
        )
        return f"{one.line.label}: {lower_first(metric.label)} {pair}"
    low, high = (
        format_metric(metric.name, end(one.measured for one in found)) for end in (min, max)
    )
    lows, highs = zip(*map(_span, found), strict=True)
    return f"{metric.label} ranges from {low} to {high}" + ", and all intervals overlap" * (
        max(lows) <= min(highs)
    )


def _span(found: MetricComparison) -> Interval:
    return found.interval or (found.measured, found.measured)


def plot_stage_gains(found: Sequence[Verdict], source: str) -> Chart:
    """All are of one metric."""
    metric, traces = RESEARCH_METRICS[found[0].contrast.metric], []
    for word, colour in _VERDICTS.items():
        own = {i: one for i, one in enumerate(found) if one.conclusion == word}
        traces.append(_whiskers({i: one.interval for i, one in own.items()}, colour))
        traces += [
            _dots({i: one.gain for i, one in own.items()}, word.capitalize(), colour)
        ] * bool(own)
    counts = {word: sum(one.conclusion == word for one in found) for word in _VERDICTS}
    rows = [(one.contrast.label, one.gain, *one.interval, one.conclusion) for one in found]
    reach = [0, *(end for one in found for end in one.interval)]
    return build_chart(
        f"stages-{metric.name}",
        f"{metric.label}, in {format_count(len(found), 'comparison')}: {counts['helps'] or 'none'} clearly ahead, "
        f"{counts['hurts'] or 'none'} clearly behind",
        f"{source} · development rows, {len(found[0].contrast.pairs)} seeds",
        traces,
        pd.DataFrame(rows, columns=["Comparison", "Gain", "Lower bound", "Upper bound", "Verdict"]),
        height=max(300, 190 + 44 * len(found)),
        showlegend=True,
        legend=LEGEND_BELOW,
        shapes=[
            {
                "type": "line",
                "x0": 0,
                "x1": 0,
                "y0": 0,
                "y1": 1,
                "yref": "paper",
                "line": GUIDE_LINE,
            }
        ],
        xaxis={
            "title": f"Gain in {lower_first(metric.label)}, with its 95% interval",
            "range": padded_range(reach, 0.01),
        },
        yaxis=row_axis((one.contrast.label for one in found), 34),
    )


def plot_unsound_splits(found: Sequence[MetricComparison], source: str) -> Chart:
    """Each sound figure comes before the unsound ones of its model."""
    metric, sound = (
        RESEARCH_METRICS[found[0].metric],
        {one.model: one.measured for one in found if one.is_sound},
    )
    worst = max(found, key=lambda one: one.measured - sound.get(one.model, one.measured))
    before, after = (
        format_metric(metric.name, value)
        for value in (sound.get(worst.model, worst.measured), worst.measured)
    )
    title = f"An unsound split lifts {lower_first(metric.label)} from {before} to {after}"
    texts = [
        format_metric(metric.name, one.measured) + " unsound" * (not one.is_sound) for one in found
    ]
    rows = [(one.line.label, one.measured, "sound" if one.is_sound else "unsound") for one in found]
    ticks: dict[str, Any] = {
        "tickvals": [0, 0.5, 1],
        "tickformat": ".0%" if metric.is_share else None,
    }
    return build_chart(
        "misleading",
        f"No unsound split lifts {lower_first(metric.label)} here" if worst.is_sound else title,
        source,
        [
            horizontal_bars(
                (one.measured for one in found),
                texts,
                [BLUE if one.is_sound else RED for one in found],
            )
        ],
        pd.DataFrame(rows, columns=["Model and split", metric.label, "Protocol"]),
        xaxis=bar_axis(f"{metric.label} on the test rows", 1.45, **ticks),
        yaxis=row_axis((one.line.label for one in found), 32),
    )


def _whiskers(spans: dict[int, Interval], colour: str) -> go.Scatter:
    x = [value for span in spans.values() for value in (*span, None)]
    y = [value for position in spans for value in (position, position, None)]
    return go.Scatter(
        x=x,
        y=y,
        mode="lines",
        line={"color": colour, "width": 2.5},
        hoverinfo="skip",
        showlegend=False,
    )


def _dots(values: dict[int, float], name: str, colour: str, symbol: str = "circle") -> go.Scatter:
    marker = {
        "color": colour,
        "size": 10,
        "symbol": symbol,
        "line": {"color": colour, "width": 1.5},
    }
    return go.Scatter(
        x=list(values.values()),
        y=list(values),
        mode="markers",
        marker=marker,
        name=name,
        hoverinfo="x",
    )


def _label(x: float, position: int, text: str, colour: str, right: bool) -> go.Scatter:
    look = {
        "textposition": f"middle {'right' if right else 'left'}",
        "textfont": {"color": colour, "size": 12},
    }
    # Plotly keeps a text clear of its marker, so one that cannot be seen makes the gap.
    gap = {"mode": "markers+text", "marker": {"size": 14, "opacity": 0}}
    return go.Scatter(
        x=[x], y=[position], text=[text], hoverinfo="skip", showlegend=False, **gap, **look
    )


def _roomy(values: Sequence[float]) -> list[float]:
    """With room for a label at either end."""
    low, high = padded_range(values, 0.02)
    return [low - (high - low) / 5, high + (high - low) / 5]
