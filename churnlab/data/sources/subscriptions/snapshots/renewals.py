"""Find whether leaving peaks at renewals, so that the time to the next is worth a feature."""

import numpy as np

from churnlab.record import Array
from churnlab.window import MONTH_DAYS

# Months of tenure are counted from 1. This last one collects all the later ones too.
_LAST_MONTH = 32
# A peak may come up to this many months after the renewal, as notice is often given late.
_MAX_MONTHS_LATE = 3
# A peak needs at least this many leavers, and over this multiple of the rate in the months around.
_MIN_LEAVERS_AT_PEAK = 10
_MIN_PEAK_FACTOR = 1.8
# Yearly contracts peak after two years too. So it takes a peak of more than this multiple of the
# first year's to show two-year contracts.
_MIN_SECOND_YEAR_FACTOR = 1.4


def renewal_cycles(tenure: Array, days_observed: Array, ends_in_leaving: Array) -> tuple[int, ...]:
    """Return the contract lengths, of 12 and 24 months, at whose end leaving peaks.

    The arguments are fields of `Snapshots`. Without such a peak, the time to an anniversary would
    only make an old customer look like a new one.
    """
    month = (np.floor(tenure).astype(int) + 1).clip(max=_LAST_MONTH)
    leaves_within_month = ends_in_leaving & (days_observed <= MONTH_DAYS)
    leavers = np.bincount(month, weights=leaves_within_month, minlength=_LAST_MONTH + 1)
    at_risk = np.bincount(month, minlength=_LAST_MONTH + 1)
    first_year_peak = _peak_rate(leavers, at_risk, 12)
    second_year_peak = _peak_rate(leavers, at_risk, 24)

    cycles = []
    if first_year_peak:
        cycles.append(12)
    if second_year_peak > _MIN_SECOND_YEAR_FACTOR * first_year_peak:
        cycles.append(24)
    return tuple(cycles)


def _peak_rate(leavers: Array, at_risk: Array, renewal_month: int) -> float:
    """Return the highest rate of leaving at or soon after a renewal, or 0 if it is no peak.

    Both arrays are indexed by the month of tenure.
    """
    rates = leavers / at_risk.clip(1)
    rates_from_renewal = rates[renewal_month : renewal_month + _MAX_MONTHS_LATE + 1]
    peak_month = renewal_month + int(rates_from_renewal.argmax())
    # The peak is compared with four months on either side, leaving out its direct neighbours.
    before = slice(peak_month - 5, peak_month - 1)
    after = slice(peak_month + 2, min(peak_month + 6, _LAST_MONTH))
    has_both_sides = at_risk[before].any() and at_risk[after].any()
    if leavers[peak_month] < _MIN_LEAVERS_AT_PEAK or not has_both_sides:
        return 0.0

    usual_rate = max(leavers[side].sum() / at_risk[side].sum() for side in (before, after))
    expected = usual_rate * at_risk[peak_month]
    # A peak must also lie three Poisson standard deviations above what is expected.
    threshold = max(_MIN_PEAK_FACTOR * expected, expected + 3 * np.sqrt(expected))
    return float(rates[peak_month]) if leavers[peak_month] > threshold else 0.0
