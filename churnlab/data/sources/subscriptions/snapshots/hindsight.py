"""Find the columns that would tell a past snapshot its future (target leakage).

A file's columns were measured at the export, or when the customer left, and every snapshot of the
customer repeats them. That is harmless only for what was already so at the start.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from churnlab.data.breakdown import single_column_auc
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.inference.date_features import as_date_feature, column_days
from churnlab.data.inference.leaks import (
    STRONG_AUC,
    LeakFinding,
    check_for_leak,
    empty_cell_evidence,
    exclude_as_leak,
)
from churnlab.data.inference.vocabulary import CHANGING_DATE_WORDS, END_DATE_WORDS, plain_words
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role
from churnlab.data.table import Table, map_columns
from churnlab.record import Array
from churnlab.window import MONTH_DAYS

_RUNNING_TOTAL_WORDS = re.compile(r"\b(tenure|lifetime|cumulative|to date|ytd|c?ltv|clv)\b")
_RECENT_ACTIVITY_WORDS = re.compile(
    r"\b(last|latest|recent|recency|inactive|idle|(days|weeks|months) since|\d+ ?(d|days?))\b"
)
_STANDING_WORDS = re.compile(
    r"\b(delinquent|past due|overdue|dunning|health score|(account|customer) health)\b"
)
_MAX_CHECKED_ROWS = 100_000

# A running total has more distinct values than this.
_MAX_LEVELS = 4
# Leavers and stayers are checked apart, each only if there are at least this many.
_MIN_GROUP_SIZE = 20
# A number whose Spearman correlation with the tenure is above this, either way, only restates it.
_RESTATING_CORRELATION = 0.9
# A number is also a running total if the correlation is above the first of these, and its mean
# among the shortest 15% of tenures is below the second times that among the longest 25%.
_MIN_CORRELATION = 0.1
_MAX_NEW_TO_OLD_RATIO = 0.4

# A date was known at the start if it lies no later than the start in this share of the rows.
_MIN_SHARE_BEFORE_START = 0.98
# A date is the end of a first contract term only if this many lengths of term, in whole months,
# cover more than this share of its rows.
_MAX_TERM_LENGTHS = 5
_MIN_SHARE_WITH_COMMON_LENGTH = 0.95
# More than this share of the customers must also have stayed over a month beyond it.
_MIN_SHARE_OUTLASTING = 0.05
# The share of leavers among the rows with that date must differ from the file's by less than this.
_MAX_LEAVER_SHARE_GAP = 0.15


@dataclass(frozen=True)
class Lifetimes:
    """How long customers stayed. Each array has an entry for each of some rows of a file.

    Attributes
    ----------
    rows
        The rows' positions in the file.
    months
        The months from the start until leaving, or until the export.
    has_left
        Whether those months ended with leaving.
    start
        The number of the day of the start, or None if the file has no dates.
    """

    rows: Array
    months: Array
    has_left: Array
    start: Array | None = None

    @property
    def labels(self) -> Array:
        """1 for each row that ended with leaving, and 0 for the others."""
        return self.has_left.astype(np.int8)

    def sample(self) -> "Lifetimes":
        """Return a random part of a large file, the same part every time."""
        chosen = subsample_rows(np.arange(len(self.rows)), _MAX_CHECKED_ROWS)
        start = None if self.start is None else self.start[chosen]
        return Lifetimes(self.rows[chosen], self.months[chosen], self.has_left[chosen], start)


def exclude_hindsight(
    table: Table, columns: Sequence[Column], lifetimes: Lifetimes
) -> list[Column]:
    """Check which of a file's columns a past snapshot may have.

    Parameters
    ----------
    table
        The file's own table, before any snapshots are taken.
    columns
        Its columns, with their roles so far.
    lifetimes
        How long its customers stayed.

    Returns
    -------
    list of Column
        The same columns. Those that leak are excluded, each with its reason, and dates that were
        fixed at the start have become features.
    """
    sample = lifetimes.sample()

    def check(column: Column) -> Column:
        if column.role is Role.DATE:
            return _check_date(table, column, sample)
        if column.role in (Role.NUMBER, Role.CATEGORY):
            return _check_feature(column, typed_column(table, column).iloc[sample.rows], sample)
        return column

    return map_columns(check, columns, len(sample.rows))


def _check_feature(column: Column, values: pd.Series, lifetimes: Lifetimes) -> Column:
    """Exclude a number or a category if its name or its values show hindsight."""
    words = plain_words(column.name)
    is_running_total = column.role is Role.NUMBER and (
        _RUNNING_TOTAL_WORDS.search(words) or _grows_with_tenure(values.to_numpy(), lifetimes)
    )
    if is_running_total:
        evidence = "it counts up to the day of leaving, so a past snapshot would know its future"
        return _exclude(column, evidence)
    if _RECENT_ACTIVITY_WORDS.search(words) or _STANDING_WORDS.search(words):
        evidence = "it describes the last days before the export, not those before a past snapshot"
        return _exclude(column, evidence)

    labels = lifetimes.labels
    if not 0 < labels.mean() < 1:
        return column
    finding = check_for_leak(column.name, values, labels)
    if finding and finding.leak:
        return exclude_as_leak(column, finding)
    # In a plain table, a column with this AUC stays with a warning. Here it is excluded.
    if finding and single_column_auc(values, labels) >= STRONG_AUC:
        evidence = "it tells those who have left from the others too well to have been known before"
        return _exclude(column, evidence)
    return column


def _grows_with_tenure(values: Array, lifetimes: Lifetimes) -> bool:
    """Return whether a number starts near zero and grows with tenure, for leavers and stayers.

    A real risk factor also goes with how long people stay, but far less closely.
    """
    is_known = ~np.isnan(values)
    if len(np.unique(values[is_known])) <= _MAX_LEVELS:
        return False
    grows_in_group = []
    for group in (is_known & ~lifetimes.has_left, is_known & lifetimes.has_left):
        numbers = values[group]
        months = lifetimes.months[group]
        if len(numbers) < _MIN_GROUP_SIZE or np.ptp(numbers) == 0 or np.ptp(months) == 0:
            continue
        correlation = scipy.stats.spearmanr(numbers, months).statistic
        if abs(correlation) > _RESTATING_CORRELATION:
            return True
        short_tenure, long_tenure = np.quantile(months, [0.15, 0.75])
        mean_of_new = numbers[months <= short_tenure].mean()
        mean_of_old = numbers[months >= long_tenure].mean()
        starts_near_zero = mean_of_new < _MAX_NEW_TO_OLD_RATIO * mean_of_old
        grows_in_group.append(correlation > _MIN_CORRELATION and starts_near_zero)
    return bool(grows_in_group) and all(grows_in_group)


def _check_date(table: Table, column: Column, lifetimes: Lifetimes) -> Column:
    """Make a date a feature if it was fixed at the start, as a birthday or a first term is."""
    if lifetimes.start is None:
        reason = "Dates, which cannot be worked back to an earlier point of a customer's tenure"
        return column.reassigned(Role.DATE, reason)
    feature = as_date_feature(table, column)
    days = column_days(table, feature)[lifetimes.rows]
    is_filled = ~np.isnan(days)
    words = plain_words(column.name)
    if not is_filled.any() or re.search(CHANGING_DATE_WORDS, words):
        evidence = "it is overwritten as time goes on, so its earlier values are not known"
        return _exclude(column, evidence)

    days_after_start = (days - lifetimes.start)[is_filled]
    if np.mean(days_after_start <= 0) >= _MIN_SHARE_BEFORE_START:
        # A date that is within a month of the start in 90% of the rows only repeats the tenure.
        if np.quantile(days_after_start, 0.1) > -MONTH_DAYS:
            reason = "Nearly the start date, from which the tenure is worked out"
            return column.reassigned(Role.DATE, reason)
        empty_cells = empty_cell_evidence(~is_filled, lifetimes.labels)
        return _exclude(column, empty_cells) if empty_cells else feature

    term_months = days_after_start / MONTH_DAYS
    if re.search(END_DATE_WORDS, words) and _is_first_term(term_months, is_filled, lifetimes):
        return feature.replace(
            label=f"Days to {column.label.lower()}",
            reason="The end of a term that was fixed at the start",
            counts_down=True,
        )
    evidence = "it was filled in after the start, and may have been changed by leaving"
    return _exclude(column, evidence)


def _is_first_term(term_months: Array, is_filled: Array, lifetimes: Lifetimes) -> bool:
    """Return whether a date is the end of a first contract term, which a renewal does not update.

    `term_months` has the months from the start to the date, for each row in which it `is_filled`.
    """
    rows_by_length = np.sort(np.unique(term_months.round(), return_counts=True)[1])
    rows_with_common_length = rows_by_length[-_MAX_TERM_LENGTHS:].sum()
    has_few_lengths = rows_with_common_length > _MIN_SHARE_WITH_COMMON_LENGTH * len(term_months)
    outlasts_term = lifetimes.months[is_filled] > term_months + 1
    # If mostly leavers, or mostly stayers, had the date, its mere presence would be a leak.
    leaver_share_gap = abs(lifetimes.has_left[is_filled].mean() - lifetimes.has_left.mean())
    return bool(
        has_few_lengths
        and outlasts_term.mean() > _MIN_SHARE_OUTLASTING
        and leaver_share_gap < _MAX_LEAVER_SHARE_GAP
    )


def _exclude(column: Column, evidence: str) -> Column:
    return exclude_as_leak(column, LeakFinding("sure", evidence))
