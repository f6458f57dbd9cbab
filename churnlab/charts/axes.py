"""Axis settings that several charts share, as dicts for Plotly's `xaxis` and `yaxis`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from churnlab.charts.labels import escape_text
from churnlab.charts.style import MUTED
from churnlab.text import format_axis_money

# From 0% to 100%, with a little room so that a line along either edge is not clipped.
SHARE_AXIS = {"tickformat": ".0%", "range": [-0.01, 1.01]}

# The characters that fit side by side under a page-wide heatmap.
_HEATMAP_WIDTH = 120
_MAX_MONEY_STEPS = 6


def row_axis(labels: Iterable[str], width: int = 28, lines: int = 2) -> dict[str, Any]:
    """A vertical axis that labels the positions 0, 1, 2… from the top.

    Unlike Plotly's category axis, it keeps rows apart whose labels look alike. Each label is
    escaped, and wrapped into at most `lines` lines of `width` characters.
    """
    tick_texts = [escape_text(label, width, lines) for label in labels]
    return {
        "tickvals": list(range(len(tick_texts))),
        "ticktext": tick_texts,
        # The range is reversed, to put row 0 on top, and reaches 0.6 rows beyond either end.
        "range": [len(tick_texts) - 0.4, -0.6],
        "showgrid": False,
    }


def column_axis(labels: Sequence[str]) -> dict[str, Any]:
    """A horizontal axis that labels the columns of a page-wide heatmap, in upright text."""
    width = max(8, _HEATMAP_WIDTH // len(labels))
    tick_texts = [escape_text(label, width, lines=4) for label in labels]
    return {
        "tickvals": list(range(len(tick_texts))),
        "ticktext": tick_texts,
        "tickangle": 0,
        "showgrid": False,
    }


def bar_axis(title: str, end: float, **settings: Any) -> dict[str, Any]:
    """The value axis of bars that run from zero, with any further Plotly `settings`.

    It has no grid lines, which would run through the bars' labels. `end` must leave room for
    the label of the longest bar.
    """
    return {"title": title, "range": [0, end], "showgrid": False, "showline": True, **settings}


def signed_bar_axis(
    title: str, values: Iterable[float], label_room: float = 0.3, **settings: Any
) -> dict[str, Any]:
    """The value axis of bars that may point either way from a line at zero.

    `label_room` is the space for labels on each side that has bars, as a share of the bars' extent.
    """
    ends = [0.0, *values]
    low = min(ends)
    high = max(ends)
    padding = ((high - low) or 1) * label_room
    if low < 0 < high:
        # Padding on both sides widens the axis, so the same label takes up more of its units.
        padding *= 1.4
    start = low - padding if low < 0 else low
    # Bars of length zero have their labels on the right.
    end = high + padding if high > 0 or low == 0 else high
    return {
        **bar_axis(title, end, **settings),
        "range": [start, end],
        "zeroline": True,
        "zerolinecolor": MUTED,
        "zerolinewidth": 1,
    }


def padded_range(values: Iterable[float], min_span: float) -> list[float]:
    """An axis range around the values, with 8% of their span to spare on each side.

    The span counts as at least `min_span`, so that rounding noise does not look like a difference.
    """
    values = list(values)
    low = min(values)
    high = max(values)
    middle = (low + high) / 2
    # The factor is 0.5 for half of the span, plus 0.08 to spare.
    half_width = max(high - low, min_span) * 0.58
    return [middle - half_width, middle + half_width]


def money_ticks(top: float, currency: str, bottom: float = 0.0) -> dict[str, Any]:
    """Ticks from `bottom` to `top`, in steps of 1, 2 or 5 times a power of ten.

    Unlike Plotly's own ticks, they do not run on through the room that an axis leaves for labels.
    """
    span = (top - bottom) or 1
    magnitude = 10 ** np.floor(np.log10(span))
    round_steps = [magnitude * factor for factor in (0.2, 0.5, 1, 2)]
    step = next(step for step in round_steps if span / step <= _MAX_MONEY_STEPS)
    first_multiple = np.ceil(bottom / step)
    # A round amount up to 5% of the span above the top still gets its tick. The 0.01 is there
    # because `arange` leaves out its end.
    multiples_end = (top + span * 0.05) / step + 0.01
    amounts = np.arange(first_multiple, multiples_end) * step
    return {
        "tickvals": amounts,
        "ticktext": [escape_text(format_axis_money(amount, currency)) for amount in amounts],
    }
