"""The billing interval that each invoice pays for, and when the next invoice is due.

An interval is found from the gaps between a customer's invoices or, where there is no gap yet, from
the amount. In arrays, an interval is given by its position in INTERVALS.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.sources.subscriptions.snapshots.days import (
    LONGEST_MONTH_DAYS,
    first_day_of,
    last_day_of,
    month_of,
)
from churnlab.record import Array
from churnlab.window import MONTH_DAYS


class BillingInterval(NamedTuple):
    """A usual time between two invoices.

    Attributes
    ----------
    name
        What pages and stored tables call it.
    days
        Its length in days, at its longest.
    months
        Its length in months.
    shortest_gap, longest_gap
        The range of the gaps between invoices, in days, that count as this interval.
    """

    name: str
    days: int
    months: float
    shortest_gap: int
    longest_gap: int


INTERVALS = (
    BillingInterval("Weekly", 7, 7 / MONTH_DAYS, 7, 7),
    BillingInterval("Every two weeks", 14, 14 / MONTH_DAYS, 14, 14),
    BillingInterval("Every four weeks", 28, 28 / MONTH_DAYS, 28, 28),
    BillingInterval("Monthly", 31, 1, 25, 36),
    BillingInterval("Quarterly", 92, 3, 83, 99),
    BillingInterval("Half-yearly", 184, 6, 173, 192),
    BillingInterval("Yearly", 366, 12, 350, 380),
)
_FOUR_WEEKLY = 2
_MONTHLY = 3
_YEARLY = 6
# This stands where a gap is none of the intervals.
IRREGULAR = -1

INTERVAL_DAYS = np.array([interval.days for interval in INTERVALS])
INTERVAL_MONTHS = np.array([interval.months for interval in INTERVALS])

# A log holds invoices if it has at least this many gaps, and this share of them fit an interval.
_MIN_GAPS = 30
_MIN_SHARE_REGULAR = 0.8
# An amount that changes by more than this factor belongs to a plan with another interval.
_PLAN_CHANGE_FACTOR = 2.5

# These are for guessing a plan's interval from its price. The first is an assumed churn rate.
_USUAL_MONTHLY_CHURN = 0.03
_MONTHLY_PRICES_IN_YEARLY = 11
# Prices match if their natural logarithms are this close: within about 10%, or about 20% where a
# yearly price is compared with monthly ones.
_SAME_PRICE_TOLERANCE = 0.1
_YEARLY_PRICE_TOLERANCE = 0.2
# The weights of two weaker kinds of evidence. A known plan at the same price has the weight 1.
_YEARLY_PRICE_WEIGHT = 0.2
_MEDIAN_PRICE_WEIGHT = 0.5

# An invoice that comes this many days late, or more, was skipped and not just delayed.
_SKIPPED_FROM_DAYS = 21
# The grace period covers this share of the invoices that were not skipped, punctual ones included.
_SHARE_WITHIN_GRACE = 0.995
# Up to this many months are added to it, each if this share of the overdue invoices came in it.
_MAX_SKIPPED_MONTHS = 2
_MIN_SHARE_RETURNING = 0.15


@dataclass(frozen=True)
class Invoices:
    """A log's invoices, one for each customer and day, in that order.

    Attributes
    ----------
    customer
        The number of each invoice's customer, from 0.
    day
        The number of its day.
    amount
        Its amount, or 0 if the log has none.
    """

    customer: Array
    day: Array
    amount: Array

    @cached_property
    def gap(self) -> Array:
        """For each invoice, the days until the same customer's next one, or 0 for their last."""
        has_next = np.diff(self.customer, append=-1) == 0
        return np.where(has_next, np.diff(self.day, append=0), 0)

    @cached_property
    def gap_interval(self) -> Array:
        """For each invoice, the interval that its `gap` is, or IRREGULAR."""
        fits = _fitting_intervals(self.gap)
        # A 28-day gap may be monthly billing in February. It counts as four-weekly only if over
        # half of the monthly-length gaps are 28 days.
        if fits[_FOUR_WEEKLY].sum() <= 0.5 * fits[_MONTHLY].sum():
            fits[_FOUR_WEEKLY] = False
        # Where two intervals fit, `argmax` takes the first, which is the four-weekly one.
        return np.where(fits.any(axis=0), fits.argmax(axis=0), IRREGULAR)

    @property
    def are_regular(self) -> bool:
        """Whether at least 80% of the gaps fit a billing interval, which a shop's gaps do not."""
        intervals = self.gap_interval[self.gap > 0]
        if len(intervals) < _MIN_GAPS:
            return False
        return bool(np.mean(intervals != IRREGULAR) >= _MIN_SHARE_REGULAR)

    def without_extra_charges(self) -> "Invoices":
        """Drop the smaller charges between two regular invoices, or soon after the last one."""
        gap_before = np.append(0, self.gap[:-1])
        amount_before = np.append(0, self.amount[:-1])
        is_smaller = (gap_before > 0) & (self.amount < amount_before)
        # Without this charge, its neighbours would be one interval apart. A monthly gap on either
        # side shows that it is a regular invoice itself.
        is_between_regular = (
            (self.gap > 0)
            & _fitting_intervals(gap_before + self.gap).any(axis=0)
            & ~_fitting_intervals(gap_before)[_MONTHLY]
            & ~_fitting_intervals(self.gap)[_MONTHLY]
        )
        is_soon_after_last = (
            (self.gap == 0)
            & (self.amount < 0.5 * amount_before)
            & (gap_before < INTERVALS[_MONTHLY].shortest_gap)
        )
        is_kept = ~(is_smaller & (is_between_regular | is_soon_after_last))
        return Invoices(self.customer[is_kept], self.day[is_kept], self.amount[is_kept])

    def find_intervals(self, as_of: int) -> Array:
        """Return the interval that each invoice pays for.

        A customer's consecutive invoices make up one plan until the amount changes by more than a
        factor of 2.5. All of them get the plan's most common interval. A plan without a regular gap
        is judged by its price.
        """
        ln_amount = self._ln_amounts()
        is_new_customer = np.diff(self.customer, prepend=-1) != 0
        is_new_price = np.abs(np.diff(ln_amount, prepend=0)) > np.log(_PLAN_CHANGE_FACTOR)
        plan = np.cumsum(is_new_customer | is_new_price) - 1

        # Each regular gap is a vote for its interval, in a matrix of plans by intervals.
        is_regular = self.gap_interval != IRREGULAR
        vote_cells = plan[is_regular] * len(INTERVALS) + self.gap_interval[is_regular]
        votes = np.bincount(vote_cells, minlength=(plan[-1] + 1) * len(INTERVALS))
        votes = votes.reshape(-1, len(INTERVALS))
        plan_interval = votes.argmax(axis=1)

        is_known = votes.any(axis=1)
        last_invoices = np.flatnonzero(np.diff(plan, append=-1))
        ln_price = ln_amount[last_invoices]
        days_since = as_of - self.day[last_invoices]
        plan_interval[~is_known] = _guess_from_price(
            ln_price[~is_known],
            days_since[~is_known],
            known_ln_price=ln_price[is_known],
            known_interval=plan_interval[is_known],
        )
        return np.asarray(plan_interval[plan])

    def next_due_days(self, interval: Array) -> Array:
        """Return the day on which each invoice's successor is due. Months are calendar months."""
        month = month_of(self.day)
        due_month = month + INTERVAL_MONTHS[interval].astype(int)
        same_day_of_month = first_day_of(due_month) + self.day - first_day_of(month)
        due_by_months = np.minimum(same_day_of_month, last_day_of(due_month))
        due_by_weeks = self.day + INTERVAL_DAYS[interval]
        return np.where(interval >= _MONTHLY, due_by_months, due_by_weeks)

    def grace_days(self, next_due: Array, as_of: int) -> int:
        """Return how many days late an invoice may be without the customer having left.

        It starts as the 99.5th percentile of lateness, among the invoices that came less than 21
        days late. A month is added if at least 15% of the invoices that overran it came within that
        month, and a second month by the same rule.
        """
        days_late = np.where(self.gap > 0, self.day + self.gap - next_due, np.inf)
        delays = days_late[days_late < _SKIPPED_FROM_DAYS]
        grace = int(np.quantile(delays, _SHARE_WITHIN_GRACE).clip(0)) if len(delays) else 0
        for _ in range(_MAX_SKIPPED_MONTHS):
            longer_grace = grace + LONGEST_MONTH_DAYS
            had_time_to_return = next_due + longer_grace < as_of
            missed = days_late[(days_late > grace) & had_time_to_return]
            if not len(missed) or np.mean(missed <= longer_grace) < _MIN_SHARE_RETURNING:
                break
            grace = longer_grace
        return grace

    def _ln_amounts(self) -> Array:
        """Return each amount's logarithm. An invoice without one takes its neighbour's."""
        amounts = pd.Series(np.where(self.amount > 0, self.amount, np.nan))
        amounts = amounts.groupby(self.customer).ffill()
        amounts = amounts.groupby(self.customer).bfill()
        return np.asarray(np.log(amounts.fillna(1).to_numpy()))


def _fitting_intervals(gaps: Array) -> Array:
    """Return a matrix of intervals by gaps, which says whether the gap counts as the interval."""
    return np.array(
        [(gaps >= interval.shortest_gap) & (gaps <= interval.longest_gap) for interval in INTERVALS]
    )


def _guess_from_price(
    ln_price: Array, days_since: Array, known_ln_price: Array, known_interval: Array
) -> Array:
    """Guess the intervals of plans without a regular gap, from known plans of similar price.

    Parameters
    ----------
    ln_price, days_since
        For each such plan, the logarithm of its last amount, and the days since that invoice.
    known_ln_price, known_interval
        The logarithm of the last amount, and the interval, of each plan whose interval is known.
    """

    def count_known_near(ln_prices: Array, interval: int, tolerance: float) -> Array:
        known = np.sort(known_ln_price[known_interval == interval])
        below_upper_limit = np.searchsorted(known, ln_prices + tolerance)
        return below_upper_limit - np.searchsorted(known, ln_prices - tolerance)

    # The evidence is a matrix of intervals by plans.
    evidence = np.array(
        [
            count_known_near(ln_price, interval, _SAME_PRICE_TOLERANCE)
            for interval in range(len(INTERVALS))
        ],
        dtype=float,
    )
    # In a short log no yearly payer has renewed yet, but they pay about eleven monthly prices.
    ln_monthly_price = ln_price - np.log(_MONTHLY_PRICES_IN_YEARLY)
    monthly_matches = count_known_near(ln_monthly_price, _MONTHLY, _YEARLY_PRICE_TOLERANCE)
    evidence[_YEARLY] += _YEARLY_PRICE_WEIGHT * monthly_matches
    # A price that nobody else pays goes with the interval whose median price is nearest.
    for interval in np.unique(known_interval):
        usual_ln_price = np.median(known_ln_price[known_interval == interval])
        evidence[interval] += _MEDIAN_PRICE_WEIGHT * np.exp(-((ln_price - usual_ln_price) ** 2))
    # Without any evidence, the plan is a monthly one.
    evidence[_MONTHLY] += 1e-9

    # If an interval has passed without an invoice, it fits only if the customer has left. So its
    # evidence is multiplied by the chance of leaving within one such interval.
    chance_of_leaving = 1 - (1 - _USUAL_MONTHLY_CHURN) ** INTERVAL_MONTHS[:, None]
    has_passed = days_since > INTERVAL_DAYS[:, None]
    return np.asarray((evidence * np.where(has_passed, chance_of_leaving, 1)).argmax(axis=0))


@dataclass(frozen=True)
class BillingSchedule:
    """A log's invoices, with when each one's successor is expected.

    Attributes
    ----------
    invoices
        The invoices.
    interval
        The interval that each pays for.
    next_due
        The day on which each one's successor is due.
    grace_days
        How many days late an invoice may be without the customer having left.
    """

    invoices: Invoices
    interval: Array
    next_due: Array
    grace_days: int

    @classmethod
    def infer(cls, invoices: Invoices, as_of: int) -> "BillingSchedule":
        """Work out the schedule from the invoices up to the as-of day."""
        interval = invoices.find_intervals(as_of)
        next_due = invoices.next_due_days(interval)
        return cls(invoices, interval, next_due, invoices.grace_days(next_due, as_of))
