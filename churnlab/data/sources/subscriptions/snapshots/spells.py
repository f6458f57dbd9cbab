"""Spells, the spans of time in which customers had a subscription, and who had one on a day."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.sources.subscriptions.snapshots.days import OPEN
from churnlab.record import Array


@dataclass(frozen=True)
class Spells:
    """Spans of time, in order of customer and then of start. Each array has an entry for each.

    Attributes
    ----------
    customer
        The number of the customer whose spell it is.
    start
        The number of its first day.
    end
        The number of the first day on which it no longer runs, or OPEN if it has no end.
    row
        The spell's row in the file.
    """

    customer: Array
    start: Array
    end: Array
    row: Array

    @classmethod
    def from_unsorted(cls, customer: Array, start: Array, end: Array, row: Array) -> Self:
        """Make spells from arrays in any order."""
        order = np.lexsort((end, start, customer))
        return cls(customer[order], start[order], end[order], row[order])

    def __len__(self) -> int:
        return len(self.customer)

    def take(self, chosen: Array) -> Self:
        """Return the spells that rising positions or a mask choose."""
        return type(self)(
            self.customer[chosen], self.start[chosen], self.end[chosen], self.row[chosen]
        )

    def known_on(self, day: int) -> Self:
        """Return the spells as they were known on a day: without later starts and later ends."""
        known_ends = np.where(self.end > day, OPEN, self.end)
        return replace(self, end=known_ends).take(self.start <= day)

    def running_on(self, day: int) -> Array:
        """Return, for each spell, whether it runs on a day."""
        return np.asarray((self.start <= day) & (day < self.end))

    def count_endings(self, day: int, until: int) -> int:
        """Count the spells that ran on a `day` and had ended by the day `until`."""
        return int((self.running_on(day) & (self.end <= until)).sum())

    @cached_property
    def memberships(self) -> "Spells":
        """Each customer's unbroken spans, in which at least one of their spells ran.

        A customer leaves when a membership ends. A change of plan does not end one.
        """
        if not len(self):
            return self
        first_spells = np.flatnonzero(np.diff(self.membership_positions, prepend=-1))
        return replace(self.take(first_spells), end=np.maximum.reduceat(self.end, first_spells))

    @cached_property
    def membership_positions(self) -> Array:
        """For each spell, the position among the `memberships` of the one that it is part of."""
        latest_end_so_far = pd.Series(self.end).groupby(self.customer).cummax().to_numpy()
        is_same_customer = self.customer[1:] == self.customer[:-1]
        # Many exports end a plan on the day before the next one starts, so one day is no break.
        has_no_break = self.start[1:] <= latest_end_so_far[:-1] + 1
        starts_membership = ~(is_same_customer & has_no_break)
        # The slice matters only if there are no spells at all.
        return np.append(0, np.cumsum(starts_membership))[: len(self)]

    def rows_on(self, customers: Array, day: int) -> Array:
        """Return the file's row that describes each of some customers on a day.

        It is the row of their newest running spell or, if none runs, of their newest so far. They
        must all have started by that day.
        """
        # A spell's priority is its position, and a running spell outranks all that have ended. So
        # the remainder of a customer's highest priority is the position that is wanted.
        count = len(self)
        priority = np.arange(count) + np.where(day < self.end, count, 0)
        priority = np.where(self.start <= day, priority, -1)
        best_of_customer = np.maximum.reduceat(priority, self._first_spells)
        positions = np.searchsorted(self.customer[self._first_spells], customers)
        return np.asarray(self.row[best_of_customer[positions] % count])

    @cached_property
    def _first_spells(self) -> Array:
        """The position of each customer's first spell."""
        return np.flatnonzero(np.diff(self.customer, prepend=-1))
