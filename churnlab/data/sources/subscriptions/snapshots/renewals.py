"""Whether leaving peaks at renewals, so that the time to the next one is worth giving to a model."""

import numpy as np

from churnlab.record import Array
from churnlab.window import MONTH_DAYS

_MONTHS = 31
_FEWEST_AT_PEAK = 10
_PEAK_FACTOR = 1.8
_SECOND_YEAR_FACTOR = 1.4


def renewal_cycles(tenure: Array, days_seen: Array, leaves: Array) -> tuple[int, ...]:
    """The lengths of contract, of 12 and 24 months, at whose end more customers leave than before and after.

    Without such a peak, the time to an anniversary would only make an old customer look like a new one.
    """
    month = np.floor(tenure).astype(int).clip(max=_MONTHS) + 1
    endings = np.bincount(month, leaves & (days_seen <= MONTH_DAYS), _MONTHS + 2)
    customers = np.bincount(month, minlength=_MONTHS + 2)
    first_year = _peak(endings, customers, 12)
    second_year = _peak(endings, customers, 24)
    cycles = [12] if first_year else []
    if second_year > _SECOND_YEAR_FACTOR * first_year:
        cycles.append(24)
    return tuple(cycles)


def _peak(endings: Array, customers: Array, renewal: int) -> float:
    """The highest monthly rate at or soon after a renewal, as notice is often late. 0 if it does not stand out."""
    rates = endings / customers.clip(1)
    month = renewal + int(rates[renewal : renewal + 4].argmax())
    sides = (slice(month - 5, month - 1), slice(month + 2, min(month + 6, _MONTHS + 1)))
    if endings[month] < _FEWEST_AT_PEAK or not all(customers[side].sum() for side in sides):
        return 0.0
    usual = max(endings[side].sum() / customers[side].sum() for side in sides)
    expected = usual * customers[month]
    stands_out = endings[month] > max(_PEAK_FACTOR * expected, expected + 3 * np.sqrt(expected))
    return float(rates[month]) if stands_out else 0.0
