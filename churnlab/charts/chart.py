"""What every chart has: a title that states the finding, a caption under it, and a table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.fitting.margins import fit_margins
from churnlab.charts.fitting.point_labels import place_point_labels
from churnlab.charts.fitting.wrapping import wrap_evenly
from churnlab.charts.labels import escape_lines
from churnlab.charts.style import BASE_LAYOUT, CAPTION_FONT, MUTED, TEMPLATE, TITLE_FONT
from churnlab.window import Window

# All sizes are in pixels. In a window of 1,024, this is half of the page, of which the gap between
# columns and the chart's frame take their part.
_HALF_PAGE_WIDTH = 436
_FRAME_WIDTH = 46

_HEADING_INDENT = 6
# The space above the title, and between the caption and the plot.
_HEADING_PADDING = 38
_MAX_TITLE_LINES = 7
_MAX_CAPTION_LINES = 6

# A saved picture fills a slide of 16:9 at this width, which is 1,920 by 1,080 pixels.
_PICTURE_WIDTH = 1920
_SLIDE_WIDTH = 16
_SLIDE_HEIGHT = 9
# The picture is an enlarged drawing that is at least this wide. At this width, the labels have
# 15 points on the slide.
_MIN_DRAWING_WIDTH = 768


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
    min_width
        The least width in pixels at which all of the figure's text is whole.
    """

    name: str
    title: str
    figure: go.Figure
    table: pd.DataFrame
    min_width: int

    @property
    def plotly_config(self) -> dict[str, Any]:
        """Plotly's settings for showing the figure, with a camera that saves it for a slide.

        The picture does not depend on the window. It is the smallest drawing of 16:9 that has
        room for the figure, enlarged, so its text is as large as it can be.
        """
        width = max(self.min_width, _MIN_DRAWING_WIDTH)
        unit = math.ceil(max(width / _SLIDE_WIDTH, self.figure.layout.height / _SLIDE_HEIGHT))
        picture = {
            "format": "png",
            "filename": self.name,
            "width": unit * _SLIDE_WIDTH,
            "height": unit * _SLIDE_HEIGHT,
            # The browser rounds the picture's size down, so this must not fall a hair short.
            "scale": math.nextafter(_PICTURE_WIDTH / (unit * _SLIDE_WIDTH), math.inf),
        }
        return {
            "displaylogo": False,
            "modeBarButtons": [["toImage"]],
            "toImageButtonOptions": picture,
        }


def build_chart(
    name: str,
    title: str,
    caption: str,
    traces: Iterable[Any],
    table: pd.DataFrame,
    height: int = 430,
    span: float = 1.0,
    point_labels: pd.DataFrame | None = None,
    **layout: Any,
) -> Chart:
    """Put traces into a figure with the shared look, under a title and a caption.

    The title, the caption, the axes' titles, the labels of a `row_axis` or a `column_axis`, and the
    names in the legend are plain text, which is escaped and wrapped here. An axis of percentages is
    kept between 0% and 100%.

    Parameters
    ----------
    name
        A short name for the downloaded files and the widget key.
    title
        The finding, in a sentence without a full stop.
    caption
        The small line that names the dataset, model and rows.
    traces
        The Plotly traces. Later ones are drawn on top of earlier ones.
    table
        The numbers behind the figure, for download.
    height
        The figure's height in pixels. It grows if the text needs more room.
    span
        The width at which the chart is shown, in half pages. It decides where text wraps.
    point_labels
        The points to name, as for `place_point_labels`.
    **layout
        Further Plotly layout settings, with `xaxis` and `yaxis`. Users' text in annotations must be
        escaped.

    Returns
    -------
    Chart
        The chart, without a legend unless `layout` asks for one.
    """
    width = round(_HALF_PAGE_WIDTH * span - _FRAME_WIDTH)
    traces = list(traces)
    heading, heading_height = _fit_heading(title, caption, width)
    full_layout = {
        **BASE_LAYOUT,
        "template": TEMPLATE,
        "title": heading,
        "height": height,
        "showlegend": False,
        "dragmode": False,
        **layout,
        "xaxis": _limit_percentages(layout["xaxis"]),
        "yaxis": _limit_percentages(layout["yaxis"]),
    }
    plot_size = fit_margins(traces, full_layout, width, heading_height)
    if point_labels is not None:
        full_layout["annotations"] = place_point_labels(point_labels, full_layout, plot_size)
    for trace in traces:
        if trace.type == "scatter":
            # A point at 0% or at 100% lies on the plot's edge, and is drawn whole.
            trace.cliponaxis = False
    figure = go.Figure(traces, full_layout)
    return Chart(name.replace("_", "-"), title, figure, _with_yes_and_no(table), width)


def window_suffix(window: Window | None) -> str:
    """The end of a caption, such as " · over 90 days", for the window that the rates cover."""
    return f" · over {window.length_text}" if window else ""


def _fit_heading(title: str, caption: str, width: int) -> tuple[dict[str, Any], float]:
    """The settings that put the title and the caption in the top left corner, and their height."""
    room = width - 2 * _HEADING_INDENT
    title_lines = wrap_evenly(title, room, _MAX_TITLE_LINES, TITLE_FONT)
    caption_lines = wrap_evenly(caption, room, _MAX_CAPTION_LINES, CAPTION_FONT)
    # Plotly anchors a title of several lines by its first baseline, and a single line by its top.
    top_padding = 20 if len(title_lines) > 1 else 8
    settings = {
        "text": f"<b>{_heading_text(title_lines)}</b>",
        "font": {"size": TITLE_FONT.size},
        "subtitle": {
            "text": _heading_text(caption_lines),
            "font": {"size": CAPTION_FONT.size, "color": MUTED},
        },
        "x": 0,
        "xref": "container",
        "y": 1,
        "yref": "container",
        "yanchor": "top",
        "pad": {"l": _HEADING_INDENT, "t": top_padding},
    }
    title_height = len(title_lines) * TITLE_FONT.line_height
    caption_height = len(caption_lines) * CAPTION_FONT.line_height
    return settings, title_height + caption_height + _HEADING_PADDING


def _heading_text(lines: list[str]) -> str:
    """Lines as one label. Each keeps the space at its end, for screen readers and for copying."""
    return escape_lines(f"{line} " for line in lines).rstrip()


def _limit_percentages(axis: dict[str, Any]) -> dict[str, Any]:
    """A copy of an axis, whose range lies between 0% and 100% if it shows rates or shares.

    A percentage with a sign is a change, which has no such limits.
    """
    tick_format = axis.get("tickformat") or ""
    if not tick_format.endswith("%") or tick_format.startswith("+"):
        return dict(axis)
    start, end = axis.get("range", (0, 1))
    return {**axis, "range": [max(start, 0), min(end, 1)]}


def _with_yes_and_no(table: pd.DataFrame) -> pd.DataFrame:
    """A table in which True and False are written as "Yes" and "No"."""
    words = {True: "Yes", False: "No"}
    flags = table.select_dtypes(bool)
    return table.assign(**{heading: flags[heading].map(words) for heading in flags})
