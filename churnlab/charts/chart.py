"""What every chart has: a title that states the finding, a caption under it, and a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.labels import escape_text
from churnlab.charts.style import BASE_LAYOUT, MUTED, TEMPLATE
from churnlab.window import Window

# Plotly does not wrap titles. These are the characters that fit half a page at 1280 pixels.
_TITLE_WIDTH = 60
_CAPTION_WIDTH = 88
_MAX_HEADING_LINES = 3

# Heights in pixels: of a one-line title over a one-line caption, and of each further line.
_HEADING_HEIGHT = 70
_TITLE_LINE_HEIGHT = 21
_CAPTION_LINE_HEIGHT = 15


@dataclass(frozen=True)
class Chart:
    """A figure, with what is needed to show it and to download it.

    Attributes
    ----------
    name
        A short name such as "lift". It names the downloaded files and is the default widget key.
    title
        The finding as plain text, neither escaped nor wrapped.
    figure
        The Plotly figure, which shows the title and the caption.
    table
        The numbers behind the figure, under headings for people.
    """

    name: str
    title: str
    figure: go.Figure
    table: pd.DataFrame


def build_chart(
    name: str,
    title: str,
    caption: str,
    traces: Iterable[Any],
    table: pd.DataFrame,
    height: int = 430,
    span: float = 1.0,
    **layout: Any,
) -> Chart:
    """Put traces into a figure with the shared look, under a title and a caption.

    Parameters
    ----------
    name
        A short name for the downloaded files and the widget key.
    title
        The finding, in a sentence without a full stop. It is escaped and wrapped here.
    caption
        The small line that names the dataset, model and rows. It is escaped and wrapped here.
    traces
        The Plotly traces. Later ones are drawn on top of earlier ones.
    table
        The numbers behind the figure, for download.
    height
        The figure's height in pixels.
    span
        The width at which the chart is shown, in half pages. It decides where the title wraps.
    **layout
        Further Plotly layout settings, such as `xaxis`. Users' text in them must be escaped.

    Returns
    -------
    Chart
        The chart, without a legend unless `layout` asks for one.
    """
    title_text = escape_text(title, int(_TITLE_WIDTH * span), _MAX_HEADING_LINES)
    caption_text = escape_text(caption, int(_CAPTION_WIDTH * span), _MAX_HEADING_LINES)
    top_margin = (
        _HEADING_HEIGHT
        + _TITLE_LINE_HEIGHT * title_text.count("<br>")
        + _CAPTION_LINE_HEIGHT * caption_text.count("<br>")
    )
    full_layout = {
        **BASE_LAYOUT,
        "template": TEMPLATE,
        "title": _title_layout(title_text, caption_text),
        "height": height,
        "margin": {"t": top_margin, "l": 16, "r": 20, "b": 16},
        "showlegend": False,
        "dragmode": False,
        **layout,
    }
    return Chart(name, title, go.Figure(list(traces), full_layout), table)


def window_suffix(window: Window | None) -> str:
    """The end of a caption, such as " · over 90 days", for the window that the rates cover."""
    return f" · over {window.length_text}" if window else ""


def _title_layout(title_text: str, caption_text: str) -> dict[str, Any]:
    """The settings that put the title, and the caption under it, in the top left corner."""
    # Plotly anchors a title of several lines by its first baseline, and a single line by its top.
    top_padding = 20 if "<br>" in title_text else 8
    return {
        "text": f"<b>{title_text}</b>",
        "font": {"size": 16},
        "subtitle": {"text": caption_text, "font": {"size": 11.5, "color": MUTED}},
        "x": 0,
        "xref": "container",
        "y": 1,
        "yref": "container",
        "yanchor": "top",
        "pad": {"l": 6, "t": top_padding},
    }
