"""Find the columns that a past snapshot must not have, as they were measured at the export or on leaving."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from churnlab.data.breakdown import single_column_auc
from churnlab.data.dataset import typed_column
from churnlab.data.inference.date_features import as_date_feature, column_days
from churnlab.data.inference.leaks import STRONG_AUC, check_for_leak, empty_cell_evidence
from churnlab.data.inference.vocabulary import CHANGING_DATE_WORDS, END_DATE_WORDS, plain_words
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role
from churnlab.data.table import Table, map_columns
from churnlab.record import Array
from churnlab.window import MONTH_DAYS

_SO_FAR = re.compile(r"\b(tenure|lifetime|cumulative|to date|ytd|c?ltv|clv)\b")
_LATELY = re.compile(
    r"\b(last|latest|recent|recency|inactive|idle|(days|weeks|months) since|\d+ ?(d|days?))\b"
)
_JUDGED_ROWS = 100_000
_FEWEST_COMPARED = 20


@dataclass(frozen=True)
class Lifetimes:
    """For some `rows` of a file: the `months` from the start to leaving or to the export, and whether they `left`.

    `start` has the day on which each started, if the file has dates.
    """

    rows: Array
    months: Array
    left: Array
    start: Array | None = None

    def sample(self) -> "Lifetimes":
        chosen = subsample_rows(np.arange(len(self.rows)), _JUDGED_ROWS)
        start = None if self.start is None else self.start[chosen]
        return Lifetimes(self.rows[chosen], self.months[chosen], self.left[chosen], start)


def without_hindsight(
    table: Table, columns: Sequence[Column], lifetimes: Lifetimes
) -> list[Column]:
    """The columns, with those left out that would tell a past snapshot its future. Each has the reason."""
    judged = lifetimes.sample()

    def checked(column: Column) -> Column:
        if column.role is Role.DATE:
            return _date(table, column, judged)
        if column.role not in (Role.NUMBER, Role.CATEGORY):
            return column
        return _trait(column, typed_column(table, column).iloc[judged.rows], judged)

    return map_columns(checked, columns, len(judged.rows))


def _trait(column: Column, values: pd.Series, lifetimes: Lifetimes) -> Column:
    words = plain_words(column.name)
    if column.role is Role.NUMBER and (
        _SO_FAR.search(words) or _grows_with_time(values.to_numpy(), lifetimes)
    ):
        return _left_out(
            column, "it counts up to the day of leaving, so a past snapshot would know its future"
        )
    if _LATELY.search(words):
        return _left_out(
            column, "it describes the last days before the export, not those before a past snapshot"
        )
    left = lifetimes.left.astype(np.int8)
    if not 0 < left.mean() < 1:
        return column
    finding = check_for_leak(column.name, values, left)
    if finding and finding.leak:
        return column.replace(role=Role.EXCLUDED, reason=finding.reason, leak=finding.leak)
    if finding and single_column_auc(values, left) >= STRONG_AUC:
        return _left_out(
            column,
            "it tells those who have left from the others too well to have been known before",
        )
    return column


def _grows_with_time(values: Array, lifetimes: Lifetimes) -> bool:
    """Whether a number starts near zero and grows with the time as a customer, for leavers and stayers alike.

    A real risk factor also goes with how long people stay, but far less closely.
    """
    known = ~np.isnan(values)
    if len(np.unique(values[known])) <= 4:
        return False
    verdicts = []
    for group in (known & ~lifetimes.left, known & lifetimes.left):
        own = values[group]
        months = lifetimes.months[group]
        if len(own) < _FEWEST_COMPARED or np.ptp(own) == 0 or np.ptp(months) == 0:
            continue
        correlation = spearmanr(own, months).statistic
        if abs(correlation) > 0.9:
            return True
        short, long = np.quantile(months, [0.15, 0.75])
        verdicts.append(
            correlation > 0.1 and own[months <= short].mean() < 0.4 * own[months >= long].mean()
        )
    return bool(verdicts) and all(verdicts)


def _date(table: Table, column: Column, lifetimes: Lifetimes) -> Column:
    """A date is of use if it was fixed when the customer started, as a birthday or the end of a first term is."""
    if lifetimes.start is None:
        return column.replace(
            reason="Dates, which cannot be worked back to an earlier point of a customer's tenure"
        )
    feature = as_date_feature(table, column)
    days = column_days(table, feature)[lifetimes.rows]
    filled = ~np.isnan(days)
    after_start = (days - lifetimes.start)[filled]
    words = plain_words(column.name)
    if not filled.any() or re.search(CHANGING_DATE_WORDS, words):
        return _left_out(
            column, "it is overwritten as time goes on, so its earlier values are not known"
        )
    if np.mean(after_start <= 0) >= 0.98:
        # A date that keeps step with the start would only repeat the tenure.
        if np.quantile(after_start, 0.1) > -MONTH_DAYS:
            return column.replace(
                reason="Nearly the start date, from which the tenure is worked out"
            )
        evidence = empty_cell_evidence(~filled, lifetimes.left.astype(np.int8))
        return _left_out(column, evidence) if evidence else feature
    if re.search(END_DATE_WORDS, words) and _is_first_term(
        after_start / MONTH_DAYS, filled, lifetimes
    ):
        reason = "The end of a term that was fixed at the start"
        return feature.replace(
            label=f"Days to {column.label.lower()}", reason=reason, counts_down=True
        )
    return _left_out(
        column, "it was filled in after the start, and may have been changed by leaving"
    )


def _is_first_term(months: Array, filled: Array, lifetimes: Lifetimes) -> bool:
    """Whether terms have a few lengths, and are not moved on when a customer stays beyond them."""
    lengths = np.sort(np.unique(months.round(), return_counts=True)[1])[::-1]
    outlasted = lifetimes.months[filled] > months + 1
    filled_alike = abs(lifetimes.left[filled].mean() - lifetimes.left.mean()) < 0.15
    return bool(lengths[:5].sum() > 0.95 * len(months) and outlasted.mean() > 0.05 and filled_alike)


def _left_out(column: Column, evidence: str) -> Column:
    return column.replace(
        role=Role.EXCLUDED, reason=f"Gives the outcome away: {evidence}", leak="sure"
    )
