"""What every chart has: a title that states the finding, a line that names the source, and its table."""

import html
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.style import BASE_LAYOUT, INK, MUTED, TEMPLATE
from churnlab.text import format_axis_money, wrap_label
from churnlab.window import Window

# Plotly does not wrap titles. These are the characters that fit half a page at 1280 pixels.
_TITLE_WIDTH, _SOURCE_WIDTH = 60, 88
# More points make a scatter plot slower to draw, and no clearer.
MAX_SCATTER_POINTS = 2000
LEGEND_BELOW = {
    "orientation": "h",
    "x": 0,
    "xref": "container",
    "y": 0,
    "yref": "container",
    "yanchor": "bottom",
}
SHARE_AXIS = {"tickformat": ".0%", "range": [-0.01, 1.01]}


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    figure: go.Figure
    table: pd.DataFrame


def escape_text(text: str, width: int | None = None, lines: int = 2) -> str:
    """Users' text, safe from Plotly's markup, and wrapped if given a width."""
    return "<br>".join(
        html.escape(part, quote=False)
        for part in (wrap_label(text, width, lines) if width else [text])
    )


def window_suffix(window: Window | None) -> str:
    """The end of a chart's source line, which names the period that its rates and risks cover."""
    return f" · over {window.length_text}" if window else ""


def row_axis(labels: Iterable[str], width: int = 28, lines: int = 2) -> dict[str, Any]:
    """An axis for positions 0, 1, 2… from the top. Unlike a category axis, it keeps look-alike labels apart."""
    names = [escape_text(label, width, lines) for label in labels]
    ticks = {"tickvals": list(range(len(names))), "ticktext": names}
    return {**ticks, "range": [len(names) - 0.4, -0.6], "showgrid": False}


def column_axis(labels: list[str]) -> dict[str, Any]:
    """The axis under a page-wide grid of `cells`."""
    names = [escape_text(label, max(8, 120 // len(labels)), 4) for label in labels]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "tickangle": 0,
        "showgrid": False,
    }


def heatmap(
    values: Any, texts: list[list[str]], colours: Any, low: float, high: float
) -> go.Heatmap:
    """A grid for `named_rows` and `named_columns`, with a text in each cell."""
    labels = {
        "text": texts,
        "texttemplate": "%{text}",
        "textfont": {"size": 13, "color": INK},
        "hoverinfo": "skip",
    }
    return go.Heatmap(
        z=values, zmin=low, zmax=high, colorscale=colours, showscale=False, xgap=3, ygap=3, **labels
    )


def padded_range(values: Iterable[float], least_span: float) -> list[float]:
    """An axis range around the values, never so narrow that rounding noise looks like a difference."""
    low, high = min(values := list(values)), max(values)
    half = max(high - low, least_span) * 0.58
    return [(low + high) / 2 - half, (low + high) / 2 + half]


def bar_axis(title: str, end: float, **ticks: Any) -> dict[str, Any]:
    """The value axis under `bars`. Grid lines would run through their labels."""
    return {"title": title, "range": [0, end], "showgrid": False, "showline": True, **ticks}


def signed_bar_axis(
    title: str, values: Iterable[float], room: float = 0.3, **ticks: Any
) -> dict[str, Any]:
    """The axis under `bars` that may point either way, with `room` for their labels."""
    low, high = min(values := [0.0, *values]), max(values)
    pad = ((high - low) or 1) * room * (1.4 if low < 0 < high else 1)
    zero = {"zeroline": True, "zerolinecolor": MUTED, "zerolinewidth": 1}
    return {
        **bar_axis(title, 0, **ticks),
        "range": [low - pad * (low < 0), high + pad * (high > 0 or not low)],
        **zero,
    }


def money_ticks(top: float, currency: str, bottom: float = 0.0) -> dict[str, Any]:
    """Round amounts from `bottom` to `top`, and none in the padding beyond."""
    span = (top - bottom) or 1
    size = 10 ** np.floor(np.log10(span))
    step = next(size * factor for factor in (0.2, 0.5, 1, 2) if span / (size * factor) <= 6)
    values = np.arange(np.ceil(bottom / step), (top + span * 0.05) / step + 0.01) * step
    return {
        "tickvals": values,
        "ticktext": [escape_text(format_axis_money(value, currency)) for value in values],
    }


def horizontal_bars(values: Iterable[float], texts: Iterable[str], colours: Any) -> go.Bar:
    """Horizontal bars for `named_rows`, each labelled at its end."""
    x = list(values)
    labels = {
        "text": [escape_text(text) for text in texts],
        "textposition": "outside",
        "cliponaxis": False,
    }
    return go.Bar(
        x=x,
        y=list(range(len(x))),
        orientation="h",
        marker_color=colours,
        hoverinfo="text",
        **labels,
    )


def build_chart(
    name: str,
    title: str,
    source: str,
    traces: Iterable[Any],
    table: pd.DataFrame,
    height: int = 430,
    span: float = 1.0,
    **layout: Any,
) -> Chart:
    """`span` is the chart's width in half pages."""
    heading, small = (
        escape_text(title, int(_TITLE_WIDTH * span), 3),
        escape_text(source, int(_SOURCE_WIDTH * span), 3),
    )
    top = 62 + 21 * heading.count("<br>") + 15 * small.count("<br>")
    # Plotly anchors a title of several lines by its first baseline, and a single line by its top.
    place = {"x": 0, "xref": "container", "y": 1, "yref": "container", "yanchor": "top"}
    title_layout = {
        **place,
        "text": f"<b>{heading}</b>",
        "pad": {"l": 6, "t": 20 if "<br>" in heading else 8},
        "font": {"size": 16},
        "subtitle": {"text": small, "font": {"size": 11.5, "color": MUTED}},
    }
    margin = {"t": top + 8, "l": 16, "r": 20, "b": 16}
    frame = {
        **BASE_LAYOUT,
        "template": TEMPLATE,
        "title": title_layout,
        "height": height,
        "margin": margin,
    }
    figure = go.Figure(list(traces), {**frame, "showlegend": False, "dragmode": False, **layout})
    return Chart(name, title, figure, table)
