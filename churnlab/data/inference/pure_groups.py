"""Count the outcome at each value of a column, and find the groups that are all of one class.

Here a row is "positive" if it has the outcome, and a "slip" is a row that breaks an otherwise
perfect rule, as a typing error would. A "level" is one distinct value of a column, and a group of
rows is "pure" if all are of one class. `leaks` judges what such a group means.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from churnlab.record import Array
from churnlab.text import format_number, quote_names

# At most this many of a column's levels, the commonest, are each tried as a pure group.
FEW_LEVELS = 12
# A pure group is no accident if it has at least this many rows, and a p-value below this.
_MIN_PURE_ROWS = 30
MAX_P_VALUE = 1e-9
# A positive group forgives this share of slips.
_MAX_SLIP_SHARE = 0.03
# From this outcome rate on, a group that is nearly all positive is too ordinary to be evidence.
HIGH_OUTCOME_RATE = 0.6


@dataclass(frozen=True)
class LevelCounts:
    """A column's distinct values in order, with the rows and the positive rows at each.

    Empty cells are counted apart, in `empty_rows` and `empty_positives`.
    """

    values: Array
    rows: Array
    positives: Array
    empty_rows: int
    empty_positives: int
    is_numeric: bool

    @classmethod
    def count(cls, values: pd.Series, labels: Array) -> Self:
        """Count the rows and the positives at each value of a typed column."""
        codes, distinct = pd.factorize(values, sort=True)
        # An empty cell has the code -1, so it lands in the first bin.
        rows = np.bincount(codes + 1)
        positives = np.bincount(codes + 1, labels).astype(int)
        return cls(
            values=np.asarray(distinct),
            rows=rows[1:],
            positives=positives[1:],
            empty_rows=rows[0],
            empty_positives=positives[0],
            is_numeric=pd.api.types.is_float_dtype(values),
        )

    @property
    def total_positives(self) -> int:
        """The number of positive rows, including those with an empty cell."""
        return int(self.positives.sum() + self.empty_positives)

    @property
    def outcome_rate(self) -> float:
        """The share of all rows that are positive."""
        return float(self.total_positives / (self.rows.sum() + self.empty_rows))

    @property
    def is_positive(self) -> Array:
        """For each level, whether its rows are positive, give or take a few slips."""
        return np.asarray(self.rows - self.positives <= _MAX_SLIP_SHARE * self.rows)

    def quote(self, level: int) -> str:
        """Return one of the values as a sentence would show it."""
        value = self.values[level]
        return format_number(value) if self.is_numeric else quote_names([str(value)])

    def is_beyond_chance(self, rows: int, positive: bool) -> bool:
        """Return whether this many rows would hardly be all positive, or all negative, by luck."""
        class_rate = self.outcome_rate if positive else 1 - self.outcome_rate
        return bool(rows >= _MIN_PURE_ROWS and class_rate**rows < MAX_P_VALUE)


def count_phrase(hits: int, rows: int, positive: bool = True) -> str:
    """Say how many of some rows have the outcome: "all 80", "78 of the 80" or "none of the 80".

    `hits` counts the positive rows or, without `positive`, the negative ones.
    """
    if hits == rows:
        return f"all {rows:,}" if positive else f"none of the {rows:,}"
    positives = hits if positive else rows - hits
    return f"{positives:,} of the {rows:,}"


class PureGroup(NamedTuple):
    """Rows that a column sets apart, and of which nearly all, the `hits`, are of one class.

    Groups compare by their fields in this order, so the one with the most hits is the largest.
    """

    hits: int
    rows: int
    description: str


def largest_pure_group(levels: LevelCounts, positive: bool) -> PureGroup | None:
    """Find the largest group of one class, unless chance could explain it."""
    if not len(levels.rows):
        return None
    # A few slips are forgiven only where the group stands out from the file's own rate.
    forgives_slips = positive and levels.outcome_rate < HIGH_OUTCOME_RATE
    forgiven_share = _MAX_SLIP_SHARE if forgives_slips else 0

    pure_groups = []
    for description, (rows, positives) in _candidate_groups(levels, positive).items():
        hits = int(positives if positive else rows - positives)
        if rows - hits <= forgiven_share * rows:
            pure_groups.append(PureGroup(hits, int(rows), description))

    largest = max(pure_groups, default=None)
    if largest is None or not levels.is_beyond_chance(largest.hits, positive):
        return None
    return largest


def _candidate_groups(levels: LevelCounts, positive: bool) -> dict[str, tuple[int, int]]:
    """Count the rows and the positives of each group that a leak could set apart.

    Those are the empty cells, the filled ones, and the cells that differ from the commonest value,
    which is taken for a default. Single values count too if the column works like a flag, or if a
    positive group is sought in a category. The keys describe the groups.
    """
    filled_rows = levels.rows.sum()
    filled_positives = levels.positives.sum()
    default = int(levels.rows.argmax())
    if len(levels.rows) == 2:
        not_default = levels.quote(1 - default)
    else:
        not_default = f"not {levels.quote(default)}"
    groups = {
        "empty": (levels.empty_rows, levels.empty_positives),
        "filled in": (filled_rows, filled_positives),
        not_default: (
            filled_rows - levels.rows[default],
            filled_positives - levels.positives[default],
        ),
    }

    mixed_levels = int(((levels.positives > 0) & (levels.positives < levels.rows)).sum())
    max_levels = FEW_LEVELS if positive else 2
    works_like_a_flag = len(levels.rows) <= max_levels and mixed_levels <= 1
    if works_like_a_flag or (positive and not levels.is_numeric):
        for level in np.argsort(-levels.rows)[:FEW_LEVELS]:
            groups[levels.quote(level)] = (levels.rows[level], levels.positives[level])
    return groups
