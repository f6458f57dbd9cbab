"""Fitting the labels along one axis: the names of rows and of columns, and numbered ticks."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from churnlab.charts.fitting.wrapping import widest_word, wrap_text
from churnlab.charts.labels import escape_lines, plain_lines
from churnlab.charts.style import TICK_FONT
from churnlab.record import Array

# The least pixels between two labels.
_LABEL_GAP = 6
# Labels get fewer lines if the rows would be taller than this, as the text on a slide would shrink.
_MAX_HEIGHT_OF_ROWS = 560
_MIN_ROW_LINES = 3
_MAX_LABEL_LINES = 6

_TILT_IN_DEGREES = 55
# Longer tilted labels would take over a quarter of a slide's height, and so shrink its text.
_TILTED_LABEL_WIDTH = 200

# In a plot that is at least this wide, Plotly's own ticks are far enough apart.
_WIDTH_FOR_AUTOMATIC_TICKS = 280
_MIN_TICK_SPACING = 32


def fit_row_labels(axis: dict[str, Any], room: float) -> tuple[float, float]:
    """Wrap the labels of a `row_axis` into `room` pixels.

    Returns the width that they take, and the height that a row needs to keep them apart.
    """
    labels = axis.pop("labels")
    for max_lines in range(_MAX_LABEL_LINES, _MIN_ROW_LINES - 1, -1):
        wrapped = [wrap_text(label, room, max_lines, TICK_FONT) for label in labels]
        # A label is centred on its row, so it may reach into the room that its neighbours leave.
        line_counts = [1, *map(len, wrapped), 1]
        lines_per_row = max((upper + lower) / 2 for upper, lower in pairwise(line_counts))
        row_height = lines_per_row * TICK_FONT.line_height + _LABEL_GAP
        if row_height * len(labels) <= _MAX_HEIGHT_OF_ROWS:
            break
    axis["ticktext"] = [escape_lines(lines) for lines in wrapped]
    return max(map(TICK_FONT.widest, wrapped), default=0), row_height


def fit_column_labels(axis: dict[str, Any], plot_width: float) -> tuple[float, float]:
    """Wrap the labels of a `column_axis`: upright if each fits under its column, or else tilted.

    Returns the height that they take, and how far they reach beyond the plot's left edge.
    """
    labels = axis.pop("labels")
    column_width = plot_width / len(labels)
    room = column_width - _LABEL_GAP
    wrapped = [wrap_text(label, room, _MAX_LABEL_LINES + 1, TICK_FONT) for label in labels]
    line_count = max(map(len, wrapped))
    words_fit = all(widest_word(label, TICK_FONT) <= room for label in labels)
    if words_fit and line_count <= _MAX_LABEL_LINES:
        axis.update(tickangle=0, ticktext=[escape_lines(lines) for lines in wrapped])
        return line_count * TICK_FONT.line_height, 0

    tilt = math.radians(_TILT_IN_DEGREES)
    max_lines = max(1, int(column_width * math.sin(tilt) / TICK_FONT.line_height))
    wrapped = [wrap_text(label, _TILTED_LABEL_WIDTH, max_lines, TICK_FONT) for label in labels]
    axis.update(tickangle=-_TILT_IN_DEGREES, ticktext=[escape_lines(lines) for lines in wrapped])
    lengths = np.array([TICK_FONT.widest(lines) for lines in wrapped])
    overhangs = lengths * math.cos(tilt) - column_width * np.arange(len(labels))
    return lengths.max() * math.sin(tilt) + max_lines * TICK_FONT.size / 2, overhangs.max()


def fit_ticks(axis: dict[str, Any], plot_width: float) -> None:
    """Leave a horizontal axis of numbers no more ticks than fit side by side, upright."""
    axis["tickangle"] = 0
    if "ticktext" in axis:
        _thin_out_ticks(axis, plot_width)
    elif plot_width < _WIDTH_FOR_AUTOMATIC_TICKS and "range" in axis and "tickvals" not in axis:
        axis["dtick"] = max(_round_step(axis, plot_width), axis.get("dtick") or 0)


def _round_step(axis: dict[str, Any], plot_width: float) -> float:
    """The smallest step of 1, 2 or 5 times a power of ten at which the ticks' labels stay apart."""
    start, end = axis["range"]
    tick_format = axis.get("tickformat") or ""
    steps = np.outer(
        10.0 ** (np.floor(np.log10(end - start)) + np.arange(-1, 2)), [1, 2, 5]
    ).ravel()
    if tick_format.endswith("d"):
        steps = steps.clip(min=1)
    for step in steps:
        ticks = np.arange(np.ceil(start / step), np.floor(end / step) + 1) * step
        if tick_format.endswith("%"):
            texts = [f"{tick * 100:g}%" for tick in ticks]
        else:
            texts = [f"{tick:,.10g}" for tick in ticks]
        least_spacing = max(TICK_FONT.widest(texts) + _LABEL_GAP, _MIN_TICK_SPACING)
        if plot_width * step / (end - start) >= least_spacing:
            break
    return float(step)


def _thin_out_ticks(axis: dict[str, Any], plot_width: float) -> None:
    """Keep every second of an axis's own ticks, or every third, if their labels would touch."""
    centres = axis_shares(axis, axis["tickvals"]) * plot_width
    widths = np.array([TICK_FONT.widest(plain_lines(text)) for text in axis["ticktext"]])
    lefts = centres - widths / 2
    rights = centres + widths / 2
    step = 1
    while (lefts[::step][1:] < rights[::step][:-1] + _LABEL_GAP).any():
        step += 1
    axis.update(tickvals=axis["tickvals"][::step], ticktext=axis["ticktext"][::step])


def axis_units(axis: dict[str, Any], values: Sequence[float] | Array) -> Array:
    """Values in the units of an axis's range, which on a log axis are powers of ten."""
    numbers = np.asarray(values, dtype=float)
    return np.log10(numbers) if axis.get("type") == "log" else numbers


def axis_shares(axis: dict[str, Any], values: Sequence[float] | Array) -> Array:
    """Where values lie on an axis that has a range: 0 is its start, and 1 its end."""
    start, end = axis["range"]
    return (axis_units(axis, values) - start) / ((end - start) or 1)
