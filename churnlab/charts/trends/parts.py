"""The axes and traces that the charts of trends share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS
from churnlab.charts.labels import escape_text

_MAX_TICKS = 9
_BAND_OPACITY = 0.16


def period_axis(labels: Sequence[str], title: str = "") -> dict[str, Any]:
    """A horizontal axis of periods at the positions 0, 1, 2…, on which the last has a tick."""
    step = next(step for step in (1, 2, 3, 6, 12, len(labels)) if len(labels) <= _MAX_TICKS * step)
    positions = list(range(len(labels) - 1, -1, -step))[::-1]
    return {
        "title": title,
        "range": [-0.6, len(labels) - 0.4],
        "tickvals": positions,
        "ticktext": [
            escape_text(labels[position]).replace(" ", "<br>", 1) for position in positions
        ],
        "showgrid": False,
        "showline": True,
    }


def rate_axis(title: str, rates: pd.Series, highs: pd.Series) -> dict[str, Any]:
    """An axis of rates from zero. A few wide intervals may run off it, so as not to flatten it."""
    top = max(np.nanmax([0, *rates]), np.nanquantile([0, *highs], 0.9), 0.001) * 1.1
    return {"title": title, "tickformat": PERCENT_TICKS, "range": [0, top]}


def band(x: Any, low: Any, high: Any, colour: str) -> go.Scatter:
    """The area between two lines, in a translucent shade of a "#RRGGBB" colour."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return go.Scatter(
        x=[*x, *list(x)[::-1]],
        y=[*high, *list(low)[::-1]],
        mode="none",
        fill="toself",
        fillcolor=f"rgba({red},{green},{blue},{_BAND_OPACITY})",
        hoverinfo="skip",
        showlegend=False,
    )


def error_bars(values: Any, low: Any, high: Any, colour: str) -> dict[str, Any]:
    """Plotly's settings for bars that run from `low` to `high` through some values."""
    return {
        "array": np.subtract(high, values),
        "arrayminus": np.subtract(values, low),
        "color": colour,
        "thickness": 1.6,
        "width": 4,
    }
