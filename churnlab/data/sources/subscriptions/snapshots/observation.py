"""Find the part of a history in which leaving can be seen, and how exactly its dates are known."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.data.sources.subscriptions.snapshots.days import (
    LONGEST_MONTH_DAYS,
    OPEN,
    first_day_of,
    last_day_of,
    month_of,
    mostly_first_of_month,
)
from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.record import Array

_DAYS_TO_MID_MONTH = 14
# Earlier leavers are taken to have been deleted if the rate of leaving rises by this factor at one
# point, and the later rate would have given at least this many leavers before it.
_MIN_RATE_JUMP = 10
_MIN_MISSING_LEAVERS = 2 * MIN_ROWS_PER_CLASS
# A rise that is younger than this many months may be a real surge, as after a change of price. It
# counts as a deletion only if it has _MIN_RATE_JUMP times as many leavers as all the time before.
_MIN_MONTHS_SINCE_DELETION = 3


@dataclass(frozen=True)
class Observation:
    """Customers' spells, with the period in which their endings are recorded.

    Attributes
    ----------
    spells
        The spells as they were known on the as-of day.
    since, until
        Endings are recorded after the day `since`, up to and including the day `until`.
    today
        The day to which the tenure of today's customers is counted.
    by_month
        Whether endings are recorded by their month only.
    early_leavers_missing
        Whether those who left before `since` seem to have been deleted from the file.
    """

    spells: Spells
    since: int
    until: int
    today: int
    by_month: bool
    early_leavers_missing: bool


def find_observation(spells: Spells, as_of: int) -> Observation:
    """Find the period in which endings are recorded. `spells` are as known on the as-of day.

    Dates that only name a month are moved to its middle. If the ends are such dates, the period
    ends with the month of the last one.
    """
    ends = spells.end[spells.end < OPEN]
    # A month may be written as its first day or as its last.
    by_month = mostly_first_of_month(ends) or mostly_first_of_month(ends + 1)
    until = as_of
    if by_month:
        until = int(last_day_of(month_of(ends.max())))
        spells = _with_ends_in_mid_month(spells)

    today = as_of
    if mostly_first_of_month(spells.start):
        spells = _with_starts_in_mid_month(spells)
        # The as-of day then names a month too. Past snapshots are taken at the ends of months, so
        # today's tenure is counted in the same way.
        if abs(as_of - until) <= LONGEST_MONTH_DAYS:
            today = until

    first_ending = _first_ending_after_deletion(spells.memberships, until)
    if first_ending is None:
        since = int(spells.start.min(initial=as_of))
    elif by_month:
        since = int(last_day_of(month_of(first_ending) - 1))
    else:
        since = first_ending - 1
    return Observation(
        spells, since, until, today, by_month, early_leavers_missing=first_ending is not None
    )


def _with_ends_in_mid_month(spells: Spells) -> Spells:
    """Move the end of each membership to the middle of its month, but not before the start."""
    mid_month = first_day_of(month_of(spells.end)) + _DAYS_TO_MID_MONTH
    # A plan that is followed by another keeps its end, so that it still reaches the next one.
    is_followed = spells.end < spells.memberships.end[spells.membership_positions]
    is_moved = (spells.end < OPEN) & ~is_followed
    return replace(spells, end=np.where(is_moved, np.maximum(mid_month, spells.start), spells.end))


def _with_starts_in_mid_month(spells: Spells) -> Spells:
    """Move the start of each membership to the middle of its month, but not beyond the end."""
    starts_membership = spells.start == spells.memberships.start[spells.membership_positions]
    starts = np.where(starts_membership, spells.start + _DAYS_TO_MID_MONTH, spells.start)
    return replace(spells, start=np.minimum(starts, spells.end))


def _first_ending_after_deletion(memberships: Spells, until: int) -> int | None:
    """If earlier leavers were deleted from the file, return the day of the first ending after that.

    Such a deletion shows as a change point, at which the monthly rate of leaving rises tenfold.
    """
    has_ended = memberships.end < OPEN
    ends = memberships.end[has_ended]
    if len(ends) < _MIN_MISSING_LEAVERS:
        return None
    # Nobody leaves during a minimum term, so a young business has no early leavers to miss. A
    # customer is therefore at risk only after the shortest usual stay, the leavers' 2nd percentile.
    shortest_stay = int(np.quantile(ends - memberships.start[has_ended], 0.02))
    at_risk_from = np.minimum(memberships.start + shortest_stay, np.minimum(memberships.end, until))

    first_month = month_of(at_risk_from.min())
    month_count = month_of(max(until, at_risk_from.max())) - first_month + 1
    leavers = np.bincount(month_of(ends) - first_month, minlength=month_count)
    joiners = np.bincount(month_of(at_risk_from) - first_month, minlength=month_count)
    # Those who join in a month are at risk for half of it.
    at_risk = np.cumsum(joiners - leavers) + leavers - joiners / 2

    change_point = _find_change_point(leavers, at_risk)
    if change_point is None:
        return None
    return int(ends[month_of(ends) >= first_month + change_point].min())


def _find_change_point(leavers: Array, at_risk: Array) -> int | None:
    """Return the position of the first month after an abrupt rise in the rate of leaving, if any.

    Both arrays have an entry for each month. Of several such months, the one with the highest
    Poisson likelihood is taken.
    """
    # Entry i of each of these arrays is for a change between the months i and i + 1.
    leavers_before = np.cumsum(leavers)[:-1]
    at_risk_before = np.cumsum(at_risk)[:-1].clip(1)
    leavers_after = leavers.sum() - leavers_before
    rate_before = leavers_before / at_risk_before
    rate_after = leavers_after / (at_risk.sum() - at_risk_before).clip(1)

    expected_before = rate_after * at_risk_before
    is_abrupt = rate_before < rate_after / _MIN_RATE_JUMP
    is_abrupt &= expected_before >= _MIN_MISSING_LEAVERS
    if not is_abrupt.any():
        return None
    log_likelihood = xlogy(leavers_before, rate_before) + xlogy(leavers_after, rate_after)
    change_point = 1 + int(np.argmax(np.where(is_abrupt, log_likelihood, -np.inf)))
    since_first_leaver = np.trim_zeros(leavers[change_point:], "f")
    is_young = len(since_first_leaver) < _MIN_MONTHS_SINCE_DELETION
    if is_young and leavers[:change_point].sum() * _MIN_RATE_JUMP > since_first_leaver.sum():
        return None
    return change_point
