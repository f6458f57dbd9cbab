"""How many customers went from each RFM group to each other, between two days."""

from collections.abc import Sequence
from datetime import date
from typing import Self

import numpy as np

from churnlab.record import Array, Record
from churnlab.segments.rfm.groups import GROUP_COUNT

# These stand in for the earlier group of someone who had not bought yet, or cannot be traced back.
NOT_YET_A_CUSTOMER = GROUP_COUNT
NOT_KNOWN = GROUP_COUNT + 1
# This stands in for the later group of someone whom a later file lacks.
NOT_IN_THE_FILE = GROUP_COUNT


class GroupMoves(Record):
    """The number of customers for each pair of an earlier and a later group.

    Attributes
    ----------
    since, until : date
        The two days on which the customers were grouped, by the same cut points.
    counts : matrix of int
        A row for each earlier group, then for NOT_YET_A_CUSTOMER and NOT_KNOWN. A column for each
        later group, then for NOT_IN_THE_FILE. Every customer is counted once.
    """

    since: date
    until: date
    counts: tuple[tuple[int, ...], ...]

    @classmethod
    def count(cls, since: date, until: date, before: Array, after: Array) -> Self:
        """Count the customers, given each one's group `before` and `after`."""
        shape = (NOT_KNOWN + 1, NOT_IN_THE_FILE + 1)
        cells = np.ravel_multi_index((before, after), shape)
        counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        return cls(since=since, until=until, counts=counts.tolist())

    @property
    def matrix(self) -> Array:
        """The `counts` as an array."""
        return np.array(self.counts)

    @property
    def stayed_count(self) -> int:
        """The number of customers who are in the same group on both days."""
        return int(np.trace(self.matrix[:GROUP_COUNT, :GROUP_COUNT]))

    @property
    def moved_count(self) -> int:
        """The number of customers who have a group on both days, and not the same one."""
        return int(self.matrix[:GROUP_COUNT, :GROUP_COUNT].sum()) - self.stayed_count

    @property
    def new_count(self) -> int:
        """The number of customers who had not bought yet on the earlier day."""
        return sum(self.counts[NOT_YET_A_CUSTOMER])

    @property
    def unknown_count(self) -> int:
        """The number of customers whose earlier group the dataset cannot tell."""
        return sum(self.counts[NOT_KNOWN])

    @property
    def absent_count(self) -> int:
        """The number of earlier customers whom the later file lacks."""
        return int(self.matrix[:, NOT_IN_THE_FILE].sum())

    def between(self, before: Sequence[int], after: Sequence[int]) -> int:
        """Return how many customers went from any of some groups to any of some others."""
        return int(self.matrix[np.ix_(before, after)].sum())

    def largest(self, count: int) -> list[tuple[int, int, int]]:
        """Return the `count` commonest changes of group, as (before, after, customers)."""
        changes = [
            (before, after, self.counts[before][after])
            for before in range(GROUP_COUNT)
            for after in range(GROUP_COUNT)
            if before != after and self.counts[before][after]
        ]
        return sorted(changes, key=lambda change: -change[2])[:count]


def earlier_labels(names: Sequence[str]) -> list[str]:
    """Return a label for each row of `GroupMoves.counts`, given the groups' names or titles."""
    return [*names, "Not yet a customer", "Not known"]


def later_labels(names: Sequence[str]) -> list[str]:
    """Return a label for each column of `GroupMoves.counts`, given the groups' names or titles."""
    return [*names, "Not in the file"]
