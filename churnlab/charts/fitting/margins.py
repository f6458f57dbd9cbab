"""Wrapping the text around a plot, and working out the margins and the height that it needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from churnlab.charts.fitting.axis_labels import (
    axis_shares,
    fit_column_labels,
    fit_row_labels,
    fit_ticks,
)
from churnlab.charts.fitting.wrapping import wrap_evenly, wrap_text
from churnlab.charts.labels import escape_lines, plain_lines
from churnlab.charts.style import (
    AXIS_TITLE_GAP,
    LEGEND_FONT,
    TEXT_FONT,
    TICK_FONT,
    TICK_GAP,
)
from churnlab.charts.traces import SIDE_LABELS

# All sizes are in pixels. No text comes closer than this to the chart's edge.
_EDGE = 6
# Half of the last tick's label reaches beyond the plot.
_MIN_RIGHT_MARGIN = 22
# The room for the numbers along a vertical axis whose ticks Plotly picks.
_NUMBER_WIDTH = 40
_MIN_PLOT_WIDTH = 110
_MIN_PLOT_HEIGHT = 210
# The names of rows take at most this share of the chart's width, and at most this many pixels.
_ROW_LABEL_SHARE = 0.48
_MAX_ROW_LABEL_WIDTH = 250
_MIN_ROW_LABEL_WIDTH = 100
# A vertical axis's title may reach this far beyond the plot, at both ends together.
_TITLE_OVERHANG = 20
_MAX_AXIS_TITLE_LINES = 3
# The gap between a bar or a point and its label.
_END_LABEL_GAP = 14
# A bar takes about this share of its row.
_BAR_SHARE = 0.8

# The room that Plotly takes for a legend entry's symbol, and around its text.
_LEGEND_SYMBOL_WIDTH = 48
_LEGEND_ROW_PADDING = 4
_LEGEND_PADDING = 10
_MAX_LEGEND_LINES = 3


@dataclass(frozen=True)
class PlotSize:
    """The size in pixels of the area between the axes, when the chart is at its narrowest."""

    width: float
    height: float


class _EndLabel(NamedTuple):
    """A text beside the end of a bar or beside a point, which may reach out of the plot."""

    x: float
    width: float
    line_count: int
    is_on_left: bool


def fit_margins(
    traces: Sequence[Any], layout: dict[str, Any], width: float, top: float
) -> PlotSize:
    """Wrap and escape the axes' titles and labels and the legend, and make room for them.

    Parameters
    ----------
    traces
        The chart's traces. Their names are replaced by wrapped and escaped ones.
    layout
        The chart's layout, which is changed in place. Its height grows if the text needs that.
    width
        The least width at which the chart is shown, in pixels.
    top
        The height of the title and the caption, in pixels.
    """
    x_axis = layout["xaxis"]
    y_axis = layout["yaxis"]
    end_labels = _end_labels(traces)

    # The plot's height is not known yet, so the title is wrapped for a plot that is a bit smaller.
    title_room = max(_MIN_PLOT_HEIGHT, (layout["height"] - top) * 0.85)
    y_title_lines = _fit_axis_title(y_axis, title_room)
    left = _EDGE + _title_depth(y_title_lines) + TICK_GAP
    label_width, least_height = _fit_y_labels(
        y_axis, traces, _row_label_room(width, left, end_labels)
    )
    left += label_width

    left_overhang, right = _overhangs(end_labels, x_axis, width - left)
    y_axis["ticklabelstandoff"] = round(TICK_GAP + left_overhang)
    left += left_overhang
    label_height, tilted_overhang = _fit_x_labels(x_axis, width - left - right)
    left = max(left, _EDGE + tilted_overhang)
    plot_width = width - left - right
    _fit_cell_texts(traces, plot_width)

    bottom = _EDGE + TICK_GAP + label_height
    # The title is centred under the plot, and may reach as far as the nearer edge of the chart.
    x_title_lines = _fit_axis_title(x_axis, plot_width + 2 * (min(left, right) - _EDGE))
    bottom += _title_depth(x_title_lines)

    # Plotly adds the legend's height to the bottom margin itself.
    legend_height = _fit_legend(traces, width, plot_width) if layout["showlegend"] else 0
    around_plot = top + bottom + legend_height
    plot_height = max(
        layout["height"] - around_plot,
        least_height,
        TEXT_FONT.widest(y_title_lines) - _TITLE_OVERHANG,
    )
    layout["height"] = round(around_plot + plot_height)
    layout["margin"] = {"t": round(top), "l": round(left), "r": round(right), "b": round(bottom)}
    return PlotSize(plot_width, plot_height)


def _fit_axis_title(axis: dict[str, Any], room: float) -> list[str]:
    """Wrap and escape an axis's title, and return its plain lines."""
    lines = wrap_evenly(axis.get("title") or "", room, _MAX_AXIS_TITLE_LINES, TEXT_FONT)
    axis["title"] = escape_lines(lines) or None
    return lines


def _title_depth(lines: Sequence[str]) -> float:
    """How much of a margin an axis's title takes."""
    return len(lines) * TEXT_FONT.line_height + AXIS_TITLE_GAP if lines else 0


def _row_label_room(width: float, taken: float, end_labels: Sequence[_EndLabel]) -> float:
    """The width for the names of rows, which leaves enough for the plot and the labels in it."""
    on_left = max((label.width for label in end_labels if label.is_on_left), default=0)
    on_right = max((label.width for label in end_labels if not label.is_on_left), default=0)
    spare = width - taken - on_left - on_right - _MIN_PLOT_WIDTH
    room = min(spare, width * _ROW_LABEL_SHARE, _MAX_ROW_LABEL_WIDTH)
    return max(room, _MIN_ROW_LABEL_WIDTH)


def _fit_y_labels(axis: dict[str, Any], traces: Sequence[Any], room: float) -> tuple[float, float]:
    """Fit a vertical axis's labels. Returns their width, and the least height of the plot."""
    if "labels" in axis:
        label_width, row_height = fit_row_labels(axis, room)
        lowest_row, highest_row = axis["range"]
        row_height = max(row_height, _bar_text_height(traces))
        return label_width, row_height * (lowest_row - highest_row)
    if not axis.get("showticklabels", True):
        return 0, _MIN_PLOT_HEIGHT
    lines = [line for text in axis.get("ticktext", ()) for line in plain_lines(text)]
    return TICK_FONT.widest(lines) or _NUMBER_WIDTH, _MIN_PLOT_HEIGHT


def _fit_x_labels(axis: dict[str, Any], plot_width: float) -> tuple[float, float]:
    """Fit a horizontal axis's labels. Returns their height, and their reach beyond its start."""
    if "labels" in axis:
        return fit_column_labels(axis, plot_width)
    fit_ticks(axis, plot_width)
    height = TICK_FONT.line_height if axis.get("showticklabels", True) else 0
    return height, 0


def _fit_cell_texts(traces: Sequence[Any], plot_width: float) -> None:
    """Make the texts in a heatmap's cells smaller if they are wider than the cells."""
    for trace in traces:
        if trace.type == "heatmap":
            cell_width = plot_width / len(trace.text[0])
            text_width = max(map(TEXT_FONT.widest, trace.text))
            if text_width > cell_width:
                trace.textfont.size = TEXT_FONT.size * cell_width / text_width


def _is_horizontal_bars(trace: Any) -> bool:
    return trace.type == "bar" and trace.orientation == "h"


def _bar_text_height(traces: Sequence[Any]) -> float:
    """The height that a row needs for the texts of the bars in it, or for those beside them."""
    bar_count = sum(map(_is_horizontal_bars, traces))
    line_count = max([bar_count, *(label.line_count for label in _end_labels(traces))])
    return line_count * TEXT_FONT.line_height / _BAR_SHARE


def _end_labels(traces: Sequence[Any]) -> list[_EndLabel]:
    """The texts of `horizontal_bars` and of `side_labels`."""
    labels = []
    for trace in traces:
        if _is_horizontal_bars(trace):
            sides = [x < 0 for x in trace.x]
        elif trace.meta == SIDE_LABELS:
            sides = [position.endswith("left") for position in trace.textposition]
        else:
            continue
        for x, text, is_on_left in zip(trace.x, trace.text, sides, strict=True):
            if text and np.isfinite(x):
                lines = plain_lines(text)
                width = TEXT_FONT.widest(lines) + _END_LABEL_GAP
                labels.append(_EndLabel(x, width, len(lines), is_on_left))
    return labels


def _overhangs(
    labels: Sequence[_EndLabel], x_axis: dict[str, Any], room: float
) -> tuple[float, float]:
    """How far labels reach out of the plot on its left, and the margin that it needs on its right.

    The labels get their room outside the plot, so an axis never has to run on past its values.
    `room` is the width that the plot and both of these share.
    """
    left = 0.0
    right = float(_MIN_RIGHT_MARGIN)
    if not labels:
        return left, right
    shares = axis_shares(x_axis, [label.x for label in labels]).clip(0, 1)
    # Making room narrows the plot, which pushes labels further out. That settles in a few rounds.
    for _ in range(5):
        plot_width = room - left - right
        for label, share in zip(labels, shares, strict=True):
            if label.is_on_left:
                left = max(left, label.width - share * plot_width)
            else:
                right = max(right, label.width + _EDGE - (1 - share) * plot_width)
    return left, right


def _fit_legend(traces: Sequence[Any], width: float, plot_width: float) -> float:
    """Wrap and escape the traces' names, and return the height of the legend below the plot."""
    entries = []
    for trace in traces:
        if trace.name:
            room = width - _LEGEND_SYMBOL_WIDTH - _EDGE
            lines = wrap_text(trace.name, room, _MAX_LEGEND_LINES, LEGEND_FONT)
            trace.name = escape_lines(lines)
            if trace.showlegend is not False:
                entries.append(lines)
    widths = [LEGEND_FONT.widest(lines) + _LEGEND_SYMBOL_WIDTH for lines in entries]
    # Plotly puts the entries into one row if they fit the plot's width, or else into equal columns.
    fitting_count = len(entries) if sum(widths) <= plot_width else int(plot_width // max(widths))
    per_row = max(1, fitting_count)
    height = float(_LEGEND_PADDING)
    for start in range(0, len(entries), per_row):
        line_count = max(map(len, entries[start : start + per_row]))
        height += line_count * LEGEND_FONT.line_height + _LEGEND_ROW_PADDING
    return height
