"""Spans of time in which customers had a subscription, and who had one on a given day. Days count from 1970."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from churnlab.record import Array

# The end of a spell that is still running.
OPEN = 1_000_000
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def to_date(number: int) -> date:
    return _EPOCH + timedelta(int(number))


@dataclass(frozen=True)
class Spells:
    """A spell runs from its `start` up to, but not on, its `end`. They are in order of `customer`, then of start.

    `row` is each spell's row in the file.
    """

    customer: Array
    start: Array
    end: Array
    row: Array

    @classmethod
    def in_order(cls, customer: Array, start: Array, end: Array, row: Array) -> Self:
        order = np.lexsort((end, start, customer))
        return cls(customer[order], start[order], end[order], row[order])

    def __len__(self) -> int:
        return len(self.customer)

    def take(self, chosen: Array) -> Self:
        return type(self)(
            self.customer[chosen], self.start[chosen], self.end[chosen], self.row[chosen]
        )

    def known_on(self, day: int) -> Self:
        """The spells as an export of that day would have them."""
        return replace(self, end=np.where(self.end > day, OPEN, self.end)).take(self.start <= day)

    def running_on(self, day: int) -> Array:
        return np.asarray((self.start <= day) & (day < self.end))

    def endings(self, after: int, until: int) -> int:
        """How many of the spells that ran on the day `after` had ended by `until`."""
        return int((self.running_on(after) & (self.end <= until)).sum())

    @cached_property
    def memberships(self) -> "Spells":
        """Each customer's unbroken spans, in which any of their spells ran. A change of plan breaks none."""
        if not len(self):
            return self
        first = np.flatnonzero(np.diff(self.membership, prepend=-1))
        return replace(self.take(first), end=np.maximum.reduceat(self.end, first))

    @cached_property
    def membership(self) -> Array:
        """For each spell, the position of its span among the `memberships`."""
        reach = pd.Series(self.end).groupby(self.customer).cummax().to_numpy()
        # Many exports end a plan on the day before the next one starts.
        continues = (self.customer[1:] == self.customer[:-1]) & (self.start[1:] <= reach[:-1] + 1)
        return np.append(0, np.cumsum(~continues))[: len(self)]

    def describing(self, customers: Array, day: int) -> Array:
        """For each of these customers, the spell that describes them on a day by which they had started.

        That is the newest one that runs or, if none does, the newest one so far.
        """
        count = len(self)
        rank = np.where(self.start <= day, np.arange(count) + count * (day < self.end), -1)
        best = np.maximum.reduceat(rank, self._firsts)
        return np.asarray(best[np.searchsorted(self.customer[self._firsts], customers)] % count)

    @cached_property
    def _firsts(self) -> Array:
        """The position of each customer's first spell."""
        return np.flatnonzero(np.diff(self.customer, prepend=-1))
