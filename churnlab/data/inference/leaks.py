"""Find target leakage: columns that give the outcome away, as those written after it do.

`check_for_leak` tries each sign of a leak on one column, in the terms that `pure_groups` defines.
The values decide. A column's name counts only where the same values could be a leak or honest.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.breakdown import single_column_auc
from churnlab.data.inference.pure_groups import (
    FEW_LEVELS,
    HIGH_OUTCOME_RATE,
    MAX_P_VALUE,
    LevelCounts,
    count_phrase,
    largest_pure_group,
)
from churnlab.data.inference.vocabulary import BAD_NEWS_WORDS
from churnlab.data.schema import Column, LeakCertainty, Role, Schema
from churnlab.record import Array
from churnlab.text import column_label, format_percent, readable_name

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
# The same two things, said by a column's values.
_TERM_VALUE = re.compile(r"week|month|quarter|year|annual", re.IGNORECASE)
_ENDING_VALUE = re.compile(BAD_NEWS_WORDS, re.IGNORECASE)

# The empty cells, or the filled ones, need this many rows, of which this share must be positive.
_MIN_EMPTY_GROUP_ROWS = 10
_MIN_EMPTY_GROUP_PURITY = 0.95
# What a positive group means depends on the share of all positive rows that it holds. From:
_MIN_SHARE_OF_POSITIVES = 0.2  # it can be a sure leak.
_MOST_POSITIVES = 0.75  # it is one, unless the column speaks of a contract or the like.
_NEARLY_ALL_POSITIVES = 0.9  # it is one, whatever the column speaks of.
# A choice, such as that of a contract, has two or more levels with this share of the rows each and
# both classes. If it is a number, such as the months of a term, it has at most this many levels.
_MIN_CHOICE_SHARE = 0.05
_MAX_NUMERIC_CHOICES = 4
# A pure tail forgives about one slip in this many rows.
_ROWS_PER_SLIP = 50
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
        """The verdict with its evidence."""
        if self.leak == "sure":
            return f"Gives the outcome away: {self.evidence}"
        if self.leak == "doubtful":
            return f"May have been recorded after the outcome: {self.evidence}"
        return f"{self.evidence}, so check that it was known before the outcome"


def exclude_as_leak(column: Column, finding: LeakFinding) -> Column:
    """Return the column left out, with a sure or doubtful finding as its reason."""
    evidence = finding.evidence if finding.leak == "sure" else ""
    if column.dates:
        # Left out, the column holds dates again, and not the days since them.
        column = column.replace(label=column_label(column.name), dates=None)
    return column.reassigned(
        Role.EXCLUDED, finding.reason, leak=finding.leak, leak_evidence=evidence
    )


def keep_as_suspect(column: Column, finding: LeakFinding) -> Column:
    """Return the column still in use, with the evidence against it."""
    reason = f"{column.reason}; {finding.reason}"
    return column.replace(reason=reason, leak_evidence=finding.evidence)


def suspected_columns(schema: Schema) -> tuple[Column, ...]:
    """Return the columns that are in use although they may leak, until the analyst clears them."""
    return tuple(column for column in schema.features if column.leak_evidence)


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
    levels = LevelCounts.count(values, labels)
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
        return LeakFinding(None, f"it is very telling alone (AUC {auc:.2f})")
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
        if not (is_nearly_pure and covers_many_positives and labels.mean() < HIGH_OUTCOME_RATE):
            continue
        if rows >= _MIN_EMPTY_GROUP_ROWS and labels.mean() ** rows < MAX_P_VALUE:
            other_labels = labels[~in_group]
            other_rate = format_percent(other_labels.mean()) if other_labels.any() else "none"
            return (
                f"{count_phrase(positives, rows)} rows where it is {state} have the outcome, "
                f"and {other_rate} of the others"
            )
    return None


def _pure_tail_evidence(levels: LevelCounts) -> str | None:
    """Return the evidence that a number's highest or lowest values are all positive.

    A score that was set with the outcome in view has such a tail, and it starts abruptly. An
    honest driver, such as a count of complaints, can end in pure values too, but it gets there
    through nearly pure ones.
    """
    if not levels.is_numeric or len(levels.values) < 3 or _is_a_choice(levels):
        return None
    return _tail_evidence(levels, high=True) or _tail_evidence(levels, high=False)


def _tail_evidence(levels: LevelCounts, high: bool) -> str | None:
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

    count = count_phrase(positives[:tail_levels].sum(), tail_rows)
    edge = levels.quote(order[tail_levels - 1])
    evidence = f"{count} rows with {edge} or {'more' if high else 'less'} have the outcome"
    if has_negative_tail:
        count = count_phrase(negatives[negative_tail].sum(), negative_tail_rows, positive=False)
        edge = levels.quote(order[-negative_tail_levels])
        evidence += f", and {count} with {edge} or {'less' if high else 'more'}"
    return evidence


def _count_pure_levels(rows: Array, hits: Array) -> int:
    """Count the levels at the start that hold nothing but hits, give or take a slip."""
    # A hit is a row of the wanted class. It earns a point, and a slip costs _ROWS_PER_SLIP points.
    # The pure levels end where the running total peaks.
    points = hits - _ROWS_PER_SLIP * (rows - hits)
    return int(np.argmax(np.cumsum([0, *points])))


def _check_pure_groups(words: str, levels: LevelCounts) -> LeakFinding | None:
    """Judge a column that sets apart rows which are all positive, or else all negative."""
    positive_group = largest_pure_group(levels, positive=True)
    group = positive_group or largest_pure_group(levels, positive=False)
    if group is None:
        return None

    count = count_phrase(group.hits, group.rows, positive=positive_group is not None)
    evidence = f"{count} rows where it is {group.description} have the outcome"
    share = group.hits / levels.total_positives if positive_group else 0
    if share >= _NEARLY_ALL_POSITIVES:
        return LeakFinding("sure", evidence)

    speaks_of_ending = bool(_ENDING_NAME.search(words) or _ENDING_VALUE.search(group.description))
    seems_honest = _HONEST_DRIVER_NAME.search(words) or _holds_terms(levels) or _is_a_choice(levels)
    if seems_honest and not speaks_of_ending:
        return LeakFinding(None, evidence)
    # A flag that marks some leavers may be a returned router, or a contract that has run out.
    is_bare_flag = len(levels.rows) == 2 and not speaks_of_ending
    min_share = _MOST_POSITIVES if is_bare_flag else _MIN_SHARE_OF_POSITIVES
    return LeakFinding("sure" if share >= min_share else "doubtful", evidence)


def _is_a_choice(levels: LevelCounts) -> bool:
    """Return whether one positive level is just one of several, among which customers choose.

    A column that is written on leaving has one default for everyone else. A contract has other
    levels too that are common, and whose customers include a good part of the leavers.
    """
    max_levels = _MAX_NUMERIC_CHOICES if levels.is_numeric else FEW_LEVELS
    if not 0 < len(levels.rows) <= max_levels:
        return False
    is_positive = levels.is_positive
    # A count that is cleared on leaving looks much the same, but its positive level is 0.
    if not is_positive.any() or (levels.is_numeric and 0 in levels.values[is_positive]):
        return False
    is_common = levels.rows >= _MIN_CHOICE_SHARE * levels.rows.sum()
    common_mixed_levels = (is_common & ~is_positive & (levels.positives > 0)).sum()
    share = levels.positives[is_positive].sum() / levels.total_positives
    return bool(common_mixed_levels >= 2 and share < _MOST_POSITIVES)


def _holds_terms(levels: LevelCounts) -> bool:
    """Return whether a column's values are the terms of contracts, such as Monthly and Annual."""
    if levels.is_numeric or len(levels.values) > FEW_LEVELS:
        return False
    return all(_TERM_VALUE.search(str(value)) for value in levels.values)
