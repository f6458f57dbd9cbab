"""Axis settings that several charts share, as dicts for Plotly's `xaxis` and `yaxis`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from churnlab.charts.labels import escape_text
from churnlab.charts.style import MUTED
from churnlab.text import format_axis_money

SHARE_AXIS = {"tickformat": ".0%", "range": [0, 1]}
# Percentages with a decimal only where a tick needs one, so that no two ticks read the same.
PERCENT_TICKS = ".2~%"

_MAX_MONEY_STEPS = 6


def row_axis(labels: Iterable[str]) -> dict[str, Any]:
    """A vertical axis that labels the positions 0, 1, 2… from the top, with plain texts.

    Unlike Plotly's category axis, it keeps rows apart whose labels look alike. `build_chart` turns
    its `labels` into the ticks' texts.
    """
    axis = column_axis(labels)
    # The range is reversed, to put row 0 on top, and reaches 0.6 rows beyond either end.
    return {**axis, "range": [len(axis["labels"]) - 0.4, -0.6]}


def column_axis(labels: Iterable[str]) -> dict[str, Any]:
    """A horizontal axis that labels the positions 0, 1, 2… from the left, as `row_axis` does."""
    texts = list(labels)
    return {"tickvals": list(range(len(texts))), "labels": texts, "showgrid": False}


def bar_axis(title: str, end: float, **settings: Any) -> dict[str, Any]:
    """The value axis of bars that run from zero, with any further Plotly `settings`.

    It has no grid lines, which would run through the bars' labels. `end` may be the end of the
    longest horizontal bar, as `build_chart` makes room for the labels beyond it.
    """
    axis_range = [0, end if end > 0 else 1]
    return {"title": title, "range": axis_range, "showgrid": False, "showline": True, **settings}


def signed_bar_axis(title: str, values: Iterable[float], **settings: Any) -> dict[str, Any]:
    """The value axis of bars that may point either way from a line at zero."""
    ends = [0.0, *values]
    low = min(ends)
    high = max(ends)
    return {
        **bar_axis(title, high, **settings),
        "range": [low, high if high > low else 1],
        "zeroline": True,
        "zerolinecolor": MUTED,
        "zerolinewidth": 1,
    }


def step_axis(title: str, count: int) -> dict[str, Any]:
    """A horizontal axis that counts epochs or other steps."""
    # With few steps, Plotly would put ticks at fractions of a step.
    return {"title": title, "showgrid": False, "dtick": 1 if count < 10 else None}


def padded_range(values: Iterable[float], min_span: float) -> list[float]:
    """An axis range around the values, with 8% of their span to spare on each side.

    The span counts as at least `min_span`, so that rounding noise does not look like a difference.
    Values between 0 and 1, such as rates and AUCs, get a range that stays between those.
    """
    values = list(values)
    low = min(values)
    high = max(values)
    middle = (low + high) / 2
    # The factor is 0.5 for half of the span, plus 0.08 to spare.
    half_width = max(high - low, min_span) * 0.58
    start = middle - half_width
    end = middle + half_width
    if low >= 0 and high <= 1:
        return [max(start, 0), min(end, 1)]
    return [start, end]


def log_axis(title: str, values: Iterable[float]) -> dict[str, Any]:
    """A horizontal log axis around positive values, with ticks at 1, 2, 5, 10, 20, 50 and so on."""
    # Plotly takes a log axis's range as powers of ten.
    powers = np.log10(list(values))
    padding = max(np.ptp(powers) * 0.08, (0.8 - np.ptp(powers)) / 2)
    start = powers.min() - padding
    end = powers.max() + padding
    ticks = np.outer(10 ** np.arange(np.floor(start), end), [1, 2, 5]).ravel()
    ticks = ticks[(ticks >= 10**start) & (ticks <= 10**end)]
    return {
        "title": title,
        "type": "log",
        "range": [start, end],
        "tickvals": ticks,
        "ticktext": [f"{tick:,g}" for tick in ticks],
    }


def money_ticks(top: float, currency: str, bottom: float = 0.0) -> dict[str, Any]:
    """Ticks from `bottom` to `top`, in steps of 1, 2 or 5 times a power of ten."""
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
