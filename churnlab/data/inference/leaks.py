"""Find target leakage: columns that give the outcome away, as those written after it do.

`check_for_leak` tries each sign of a leak on one column. Here a row is "positive" if it has the
outcome, and a "slip" is a row that breaks an otherwise perfect rule, as a typing error would. A
"level" is one distinct value of a column, and a group of rows is "pure" if all are of one class.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from churnlab.data.breakdown import single_column_auc
from churnlab.data.schema import Column, LeakCertainty, Role
from churnlab.record import Array
from churnlab.text import format_number, format_percent, quote_names, readable_name

# If the AUC of a column alone is at least this, then:
_PERFECT_AUC = 0.98  # it is a leak, whatever its name.
STRONG_AUC = 0.9  # it stays, with a warning.
_SUSPECT_AUC = 0.8  # it is a leak if it is named after the outcome.
_SUSPECT_SCORE_AUC = 0.6  # it is a leak if it is named as a score or a reason of the outcome.

_OUTCOME_NAME = re.compile(r"churn|attrit|cancel|\bexit|terminat|propensity|predict")
_SCORE_OR_REASON_NAME = re.compile(r"score|reason|categor|prob|risk|likel")
# Such a column can have a pure group without leaking: a contract can rule leaving out, and a
# complaint can announce it. That excuse fails if the name also matches _ENDING_NAME.
_HONEST_DRIVER_NAME = re.compile(r"contract|term\b|commit|lock|plan\b|tenure|complain")
_ENDING_NAME = re.compile(rf"status|state|reason|\bend|clos|active|current|{_OUTCOME_NAME.pattern}")

# At most this many of a column's levels, the commonest, are each tried as a pure group.
_FEW_LEVELS = 12
# A pure group is no accident if it has at least this many rows, and a p-value below this.
_MIN_PURE_ROWS = 30
_MAX_P_VALUE = 1e-9
# The empty cells, or the filled ones, need fewer rows, of which this share must be positive.
_MIN_EMPTY_GROUP_ROWS = 10
_MIN_EMPTY_GROUP_PURITY = 0.95
# A positive group is a sure leak only if it holds at least this share of all the positive rows.
_MIN_SHARE_OF_POSITIVES = 0.2
# A pure tail forgives about one slip in this many rows, and a positive group this share of slips.
_ROWS_PER_SLIP = 50
_MAX_SLIP_SHARE = 0.03
# From this outcome rate on, a group that is nearly all positive is too ordinary to be evidence.
_HIGH_OUTCOME_RATE = 0.6
# A pure tail starts abruptly if the rows next to it have at most this outcome rate.
_MAX_RATE_BESIDE_TAIL = 0.6


class LeakFinding(NamedTuple):
    """What was found against a column.

    Attributes
    ----------
    leak
        How certain the leak is. None means that the column may stay, with a warning.
    evidence
        The figures behind the finding, as a clause for the analyst.
    """

    leak: LeakCertainty | None
    evidence: str

    @property
    def reason(self) -> str:
        """The verdict with its evidence, or the warning."""
        if self.leak == "sure":
            return f"Gives the outcome away: {self.evidence}"
        if self.leak == "doubtful":
            return f"May have been recorded after the outcome: {self.evidence}"
        return self.evidence


def exclude_as_leak(column: Column, finding: LeakFinding) -> Column:
    """Return the column left out, with a sure or doubtful finding as its reason."""
    evidence = finding.evidence if finding.leak == "sure" else ""
    return column.reassigned(
        Role.EXCLUDED, finding.reason, leak=finding.leak, leak_evidence=evidence
    )


def check_for_leak(name: str, values: pd.Series, labels: Array) -> LeakFinding | None:
    """Check whether one column gives the outcome away.

    Parameters
    ----------
    name
        The column's name in the file. With a name such as "Churn score", a lower AUC is enough.
    values
        The column's typed values, in the labelled rows.
    labels
        The outcome of those rows, as 0 or 1.

    Returns
    -------
    LeakFinding or None
        None if nothing speaks against the column.
    """
    words = readable_name(name).lower()
    levels = _LevelCounts.count(values, labels)
    auc = single_column_auc(values, labels)

    if evidence := empty_cell_evidence(values.isna().to_numpy(), labels):
        return LeakFinding("sure", evidence)
    if evidence := _pure_tail_evidence(levels):
        return LeakFinding("sure", evidence)
    if auc >= _PERFECT_AUC:
        return LeakFinding("sure", f"alone, it sorts customers almost perfectly (AUC {auc:.2f})")
    max_honest_auc = _SUSPECT_SCORE_AUC if _SCORE_OR_REASON_NAME.search(words) else _SUSPECT_AUC
    if _OUTCOME_NAME.search(words) and auc >= max_honest_auc:
        evidence = f"it is named after it, and alone it reaches an AUC of {auc:.2f}"
        return LeakFinding("sure", evidence)
    if finding := _check_pure_groups(words, levels):
        return finding
    if auc >= STRONG_AUC:
        warning = (
            f"very telling alone (AUC {auc:.2f}), so check that it was known before the outcome"
        )
        return LeakFinding(None, warning)
    return None


def empty_cell_evidence(is_empty: Array, labels: Array) -> str | None:
    """Return the evidence that a column is filled in, or empty, only in positive rows.

    A reason or a date of leaving is filled in for leavers, give or take a few slips.
    """
    for state, in_group in (("filled in", ~is_empty), ("empty", is_empty)):
        rows = int(in_group.sum())
        positives = int(labels[in_group].sum())
        is_nearly_pure = positives >= _MIN_EMPTY_GROUP_PURITY * rows
        covers_many_positives = positives >= _MIN_SHARE_OF_POSITIVES * labels.sum()
        if not (is_nearly_pure and covers_many_positives and labels.mean() < _HIGH_OUTCOME_RATE):
            continue
        if rows >= _MIN_EMPTY_GROUP_ROWS and labels.mean() ** rows < _MAX_P_VALUE:
            other_labels = labels[~in_group]
            other_rate = format_percent(other_labels.mean()) if other_labels.any() else "none"
            return (
                f"{_count_phrase(positives, rows)} rows where it is {state} have the outcome, "
                f"and {other_rate} of the others"
            )
    return None


@dataclass(frozen=True)
class _LevelCounts:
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

    def quote(self, level: int) -> str:
        """Return one of the values as a sentence would show it."""
        value = self.values[level]
        return format_number(value) if self.is_numeric else quote_names([str(value)])

    def is_beyond_chance(self, rows: int, positive: bool) -> bool:
        """Return whether this many rows would hardly be all positive, or all negative, by luck."""
        class_rate = self.outcome_rate if positive else 1 - self.outcome_rate
        return bool(rows >= _MIN_PURE_ROWS and class_rate**rows < _MAX_P_VALUE)


def _count_phrase(hits: int, rows: int, positive: bool = True) -> str:
    """Say how many of some rows have the outcome: "all 80", "78 of the 80" or "none of the 80".

    `hits` counts the positive rows or, without `positive`, the negative ones.
    """
    if hits == rows:
        return f"all {rows:,}" if positive else f"none of the {rows:,}"
    positives = hits if positive else rows - hits
    return f"{positives:,} of the {rows:,}"


def _pure_tail_evidence(levels: _LevelCounts) -> str | None:
    """Return the evidence that a number's highest or lowest values are all positive.

    A score that was set with the outcome in view has such a tail, and it starts abruptly. An
    honest driver, such as a count of complaints, can end in pure values too, but it gets there
    through nearly pure ones.
    """
    if not levels.is_numeric or len(levels.values) < 3:
        return None
    return _tail_evidence(levels, high=True) or _tail_evidence(levels, high=False)


def _tail_evidence(levels: _LevelCounts, high: bool) -> str | None:
    """Look for an abrupt positive tail among the `high` values, or else among the low ones."""
    # The arrays below start at the end where the positive tail would be.
    order = np.arange(len(levels.rows))
    if high:
        order = order[::-1]
    rows = levels.rows[order]
    positives = levels.positives[order]
    negatives = rows - positives

    tail_levels = _count_pure_levels(rows, positives)
    tail_rows = int(rows[:tail_levels].sum())
    if not levels.is_beyond_chance(tail_rows, positive=True) or tail_levels == len(rows):
        return None

    # The tail is compared with the next levels: enough for 50 rows, and for a quarter of its size.
    rows_to_compare = max(50, tail_rows / 4)
    next_levels = 1 + np.searchsorted(rows[tail_levels:].cumsum(), rows_to_compare)
    beside_tail = slice(tail_levels, tail_levels + next_levels)
    is_abrupt = positives[beside_tail].sum() <= _MAX_RATE_BESIDE_TAIL * rows[beside_tail].sum()

    # The tail must be half the size of the positive rows with a value, and 5% of all positive rows.
    # A negative tail at the other end is further evidence, and lowers that half to a fifth.
    negative_tail_levels = _count_pure_levels(rows[::-1], negatives[::-1])
    negative_tail = slice(len(rows) - negative_tail_levels, None)
    negative_tail_rows = int(rows[negative_tail].sum())
    has_negative_tail = negative_tail_rows >= 0.2 * negatives.sum()
    min_share = 0.2 if has_negative_tail else 0.5
    is_large = (
        tail_rows / positives.sum() >= min_share and tail_rows >= 0.05 * levels.total_positives
    )
    if not (is_abrupt and is_large):
        return None

    count = _count_phrase(positives[:tail_levels].sum(), tail_rows)
    edge = levels.quote(order[tail_levels - 1])
    evidence = f"{count} rows with {edge} or {'more' if high else 'less'} have the outcome"
    if has_negative_tail:
        count = _count_phrase(negatives[negative_tail].sum(), negative_tail_rows, positive=False)
        edge = levels.quote(order[-negative_tail_levels])
        evidence += f", and {count} with {edge} or {'less' if high else 'more'}"
    return evidence


def _count_pure_levels(rows: Array, hits: Array) -> int:
    """Count the levels at the start that hold nothing but hits, give or take a slip."""
    # A hit is a row of the wanted class. It earns a point, and a slip costs _ROWS_PER_SLIP points.
    # The pure levels end where the running total peaks.
    points = hits - _ROWS_PER_SLIP * (rows - hits)
    return int(np.argmax(np.cumsum([0, *points])))


class _PureGroup(NamedTuple):
    """Rows that a column sets apart, and of which nearly all, the `hits`, are of one class.

    Groups compare by their fields in this order, so the one with the most hits is the largest.
    """

    hits: int
    rows: int
    description: str


def _check_pure_groups(words: str, levels: _LevelCounts) -> LeakFinding | None:
    """Judge a column that sets apart rows which are all positive, or else all negative."""
    positive_group = _largest_pure_group(levels, positive=True)
    group = positive_group or _largest_pure_group(levels, positive=False)
    if group is None:
        return None

    count = _count_phrase(group.hits, group.rows, positive=positive_group is not None)
    evidence = f"{count} rows where it is {group.description} have the outcome"
    if _HONEST_DRIVER_NAME.search(words) and not _ENDING_NAME.search(words):
        return LeakFinding(None, f"{evidence}, so check that it was known before")
    if positive_group and group.hits >= _MIN_SHARE_OF_POSITIVES * levels.total_positives:
        return LeakFinding("sure", evidence)
    return LeakFinding("doubtful", evidence)


def _largest_pure_group(levels: _LevelCounts, positive: bool) -> _PureGroup | None:
    """Find the largest group of one class, unless chance could explain it."""
    if not len(levels.rows):
        return None
    # A few slips are forgiven only where the group stands out from the file's own rate.
    forgives_slips = positive and levels.outcome_rate < _HIGH_OUTCOME_RATE
    forgiven_share = _MAX_SLIP_SHARE if forgives_slips else 0

    pure_groups = []
    for description, (rows, positives) in _candidate_groups(levels, positive).items():
        hits = int(positives if positive else rows - positives)
        if rows - hits <= forgiven_share * rows:
            pure_groups.append(_PureGroup(hits, int(rows), description))

    largest = max(pure_groups, default=None)
    if largest is None or not levels.is_beyond_chance(largest.hits, positive):
        return None
    return largest


def _candidate_groups(levels: _LevelCounts, positive: bool) -> dict[str, tuple[int, int]]:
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
    max_levels = _FEW_LEVELS if positive else 2
    works_like_a_flag = len(levels.rows) <= max_levels and mixed_levels <= 1
    if works_like_a_flag or (positive and not levels.is_numeric):
        for level in np.argsort(-levels.rows)[:_FEW_LEVELS]:
            groups[levels.quote(level)] = (levels.rows[level], levels.positives[level])
    return groups
