"""The interval that each invoice pays for, found from the gaps between a customer's invoices and from its amount."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.record import Array

INTERVAL_NAMES = (
    "Weekly",
    "Every two weeks",
    "Every four weeks",
    "Monthly",
    "Quarterly",
    "Half-yearly",
    "Yearly",
)
INTERVAL_DAYS = np.array([7, 14, 28, 31, 92, 184, 366])
INTERVAL_MONTHS = np.array([7 / 30.4375, 14 / 30.4375, 28 / 30.4375, 1, 3, 6, 12])
IRREGULAR = -1
_FOUR_WEEKS = 2
_MONTHLY = 3
_YEARLY = 6
# The shortest and the longest gap that counts as each interval.
_GAPS = np.array([(7, 7), (14, 14), (28, 28), (25, 36), (83, 99), (173, 192), (350, 380)])
# An amount that changes by more than this factor belongs to another interval.
_OTHER_PLAN = 2.5
# The chance that a customer leaves in a month, where a guess at an interval needs one.
_USUAL_RATE = 0.03
_MOST_SKIPPED = 2
_MANY_RETURN = 0.15


@dataclass(frozen=True)
class Invoices:
    """A row for each customer and day, in that order."""

    customer: Array
    day: Array
    amount: Array

    @cached_property
    def gap(self) -> Array:
        """The days until the same customer's next invoice, or 0."""
        followed = np.diff(self.customer, append=-1) == 0
        return np.where(followed, np.diff(self.day, append=0), 0)

    @cached_property
    def gap_interval(self) -> Array:
        """The interval that each gap is, or IRREGULAR."""
        fits = _fitting(self.gap)
        # February has four weeks too, so that interval must be a common one in its own right.
        fits[_FOUR_WEEKS] &= fits[_FOUR_WEEKS].sum() > 0.5 * fits[_MONTHLY].sum()
        return np.where(fits.any(axis=0), fits.argmax(axis=0), IRREGULAR)

    @property
    def are_regular(self) -> bool:
        """Whether nearly all gaps are a billing interval, as a shop's are not."""
        gaps = self.gap_interval[self.gap > 0]
        return len(gaps) >= 30 and bool(np.mean(gaps != IRREGULAR) >= 0.8)

    def intervals(self, as_of: int) -> Array:
        """For each invoice, the usual gap among the customer's neighbouring invoices of a like amount."""
        # An invoice without an amount, such as a free month's, is taken to be like its neighbours.
        amounts = (
            pd.Series(np.where(self.amount > 0, self.amount, np.nan)).groupby(self.customer).ffill()
        )
        size = np.log(amounts.groupby(self.customer).bfill().fillna(1).to_numpy())
        changes = (np.diff(self.customer, prepend=-1) != 0) | (
            np.abs(np.diff(size, prepend=0)) > np.log(_OTHER_PLAN)
        )
        run = np.cumsum(changes) - 1
        regular = self.gap_interval != IRREGULAR
        kinds = len(INTERVAL_DAYS)
        votes = np.bincount(
            run[regular] * kinds + self.gap_interval[regular], minlength=(run[-1] + 1) * kinds
        )
        votes = votes.reshape(-1, kinds)
        interval = votes.argmax(axis=1)
        unknown = ~votes.any(axis=1)
        last = np.flatnonzero(np.diff(run, append=-1))
        silence = as_of - self.day[last]
        interval[unknown] = _by_price(
            size[last][unknown], silence[unknown], size[last][~unknown], interval[~unknown]
        )
        return np.asarray(interval[run])

    def without_extras(self) -> "Invoices":
        """Without the smaller charges that fall between two regular invoices, or soon after the last one."""
        before = np.append(0, self.gap[:-1])
        smaller = (before > 0) & (self.amount < np.append(0, self.amount[:-1]))
        bridged = (
            _fitting(before + self.gap).any(axis=0) & (self.gap > 0) & ~_fitting(before)[_MONTHLY]
        )
        bridged &= ~_fitting(self.gap)[_MONTHLY]
        trailing = (
            (self.gap == 0) & (self.amount < 0.5 * np.append(0, self.amount[:-1])) & (before < 25)
        )
        kept = ~(smaller & (bridged | trailing))
        return Invoices(self.customer[kept], self.day[kept], self.amount[kept])

    def due_days(self, interval: Array) -> Array:
        """The day on which each invoice's successor is due. Months are calendar months."""
        month = self.day.astype("datetime64[D]").astype("datetime64[M]")
        due_month = month + INTERVAL_MONTHS[interval].astype(int)
        same_day = _first_day(due_month) + self.day - _first_day(month)
        in_months = np.minimum(same_day, _first_day(due_month + 1) - 1)
        return np.where(interval >= _MONTHLY, in_months, self.day + INTERVAL_DAYS[interval])

    def grace_days(self, due: Array, as_of: int) -> int:
        """How late an invoice may be without the customer having left.

        That is as late as nearly all invoices that did come, and a month more while many who missed one return.
        """
        followed = self.gap > 0
        late = np.where(followed, self.day + self.gap - due, np.inf)
        usual = late[late < 21]
        grace = int(np.quantile(usual, 0.995).clip(0)) if len(usual) else 0
        for _ in range(_MOST_SKIPPED):
            missed = late[(late > grace) & (due + grace + 31 < as_of)]
            if not len(missed) or np.mean(missed <= grace + 31) < _MANY_RETURN:
                break
            grace += 31
        return grace


def _fitting(gaps: Array) -> Array:
    """For each interval, which gaps are as long as it."""
    return np.asarray((gaps >= _GAPS[:, :1]) & (gaps <= _GAPS[:, 1:]))


def _first_day(months: Array) -> Array:
    return months.astype("datetime64[D]").astype(np.int64)


def _by_price(size: Array, silence: Array, known_size: Array, known_interval: Array) -> Array:
    """The likeliest interval of invoices that no other has followed, from those of a like amount.

    `size` is the logarithm of the amount. An interval that has passed without an invoice means that the customer left,
    which is the rarer case.
    """

    def alike(centre: Array, interval: int, spread: float) -> Array:
        sizes = np.sort(known_size[known_interval == interval])
        return np.searchsorted(sizes, centre + spread) - np.searchsorted(sizes, centre - spread)

    kinds = range(len(INTERVAL_DAYS))
    evidence = np.array([alike(size, interval, 0.1) for interval in kinds], dtype=float)
    # In a short log no yearly payer has renewed yet, but they pay about eleven monthly prices.
    evidence[_YEARLY] += 0.2 * alike(size - np.log(11), _MONTHLY, 0.2)
    # A price that nobody else pays goes with the interval whose usual price is nearest.
    for interval in np.unique(known_interval):
        usual = np.median(known_size[known_interval == interval])
        evidence[interval] += 0.5 * np.exp(-((size - usual) ** 2))
    evidence[_MONTHLY] += 1e-9
    leaving = 1 - (1 - _USUAL_RATE) ** INTERVAL_MONTHS[:, None]
    return np.asarray(
        (evidence * np.where(silence > INTERVAL_DAYS[:, None], leaving, 1)).argmax(axis=0)
    )
