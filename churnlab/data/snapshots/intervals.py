"""The interval that each invoice pays for, found from the gaps between a customer's invoices and from its amount."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from churnlab.record import Array

INTERVAL_NAMES = ("Weekly", "Every two weeks", "Every four weeks", "Monthly", "Quarterly", "Half-yearly", "Yearly")
INTERVAL_DAYS = np.array([7, 14, 28, 31, 92, 184, 366])
INTERVAL_MONTHS = np.array([7 / 30.4375, 14 / 30.4375, 28 / 30.4375, 1, 3, 6, 12])
IRREGULAR = -1
_FOUR_WEEKS, _MONTHLY, _YEARLY = 2, 3, 6
# The shortest and the longest gap that counts as each interval.
_GAPS = np.array([(7, 7), (14, 14), (28, 28), (25, 36), (83, 99), (173, 192), (350, 380)])
# An amount that changes by more than this factor belongs to another interval.
_OTHER_PLAN = 2.5
# The chance that a customer leaves in a month, where a guess at an interval needs one.
_USUAL_RATE = 0.03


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
        fits = (self.gap >= _GAPS[:, :1]) & (self.gap <= _GAPS[:, 1:])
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
        size = np.log(self.amount.clip(0.01))
        changes = (np.diff(self.customer, prepend=-1) != 0) | (np.abs(np.diff(size, prepend=0)) > np.log(_OTHER_PLAN))
        run = np.cumsum(changes) - 1
        regular = self.gap_interval != IRREGULAR
        kinds = len(INTERVAL_DAYS)
        votes = np.bincount(run[regular] * kinds + self.gap_interval[regular], minlength=(run[-1] + 1) * kinds)
        votes = votes.reshape(-1, kinds)
        interval = votes.argmax(axis=1)
        unknown = ~votes.any(axis=1)
        last = np.flatnonzero(np.diff(run, append=-1))
        silence = as_of - self.day[last]
        interval[unknown] = _by_price(size[last][unknown], silence[unknown], size[last][~unknown], interval[~unknown])
        return np.asarray(interval[run])

    def grace_days(self, interval: Array) -> int:
        """How late an invoice may be before the customer counts as left: as late as nearly all that did come."""
        late = (self.gap - INTERVAL_DAYS[interval])[self.gap > 0]
        late = late[late < 21]
        return int(np.quantile(late, 0.995).clip(0)) + 2 if len(late) else 2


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
    return np.asarray((evidence * np.where(silence > INTERVAL_DAYS[:, None], leaving, 1)).argmax(axis=0))
