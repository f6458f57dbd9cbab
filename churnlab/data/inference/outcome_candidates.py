"""Rank what could be the outcome by a table's values, for a table whose names do not say.

The signs hold in any language. An outcome has two values, or is filled in for a minority. It often
stands last, other columns predict it, and a date or a reason may be filled in for just its rows.
No sign is proof, as a column such as "Has a loan" can show them all, so the analyst is asked.
"""

import re
from itertools import dropwhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.auc import roc_auc
from churnlab.data.breakdown import single_column_auc
from churnlab.data.files.cells import DistinctValues, value_key
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.inference.outcome_column import is_neutral_name, suggest_target
from churnlab.data.inference.outcome_values import (
    MAX_OUTCOME_VALUES,
    MIN_ROWS_PER_CLASS,
    UNLABELLED,
    could_be_outcome,
    holds_years,
    is_marked_by_filling,
    outcome_values,
    stated_outcome_kind,
    suggest_positive,
    to_labels,
)
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.inference.vocabulary import (
    BAD_NEWS_WORDS,
    END_DATE_WORDS,
    GAIN_WORDS,
    NEUTRAL_WORDS,
    STAYING_WORDS,
    plain_words,
)
from churnlab.data.outcome import ANY_DATE, ANY_VALUE, Outcome
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Role
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import format_count, quote_names

_MAX_OFFERED = 3
# The signs are looked for in a sample of the rows. Only the best few candidates are predicted, each
# from at most so many columns.
_MAX_SAMPLE_ROWS = 5000
_MAX_PREDICTED = 12
_MAX_PREDICTORS = 40

# The points that each sign earns.
_TWO_VALUES = 2.0
_PLAIN_YES = 0.5
_FILLED_FOR_A_MINORITY = 1.0
_DATES = 1.0
_MINORITY = 1.0
_CONFIRMED = 3.0
_TELLING_NAME = 3.0
_LAST_COLUMN = 2.0
_FIRST_COLUMN = 1.25
_PREDICTED = 2.25
# The points that a column loses if less than this share of its cells say anything.
_OFTEN_UNKNOWN = 2.0
_MIN_KNOWN_SHARE = 0.75

# An outcome is a minority up to this share of the rows. Up to the second, a yes is still likelier
# to be the outcome than the no beside it.
_MAX_MINORITY_SHARE = 0.45
_MAX_LIKELY_YES_SHARE = 0.6
# Two candidates say the same if this share of the rows that either marks are marked by both.
_MIN_OVERLAP = 0.9
# The AUC of the best other column counts from this many standard errors above 0.5, and earns all
# its points this much further on. From the last figure on it earns none, as the candidate is then
# just a part of that column.
_CHANCE_ERRORS = 3
_FULL_POINTS_AUC_GAIN = 0.06
_DERIVED_AUC = 0.97

_TELLING_WORDS = re.compile(
    rf"\b({BAD_NEWS_WORDS}|{GAIN_WORDS}|{STAYING_WORDS})\b|\b(cancel|churn)"
)
# A name that can only be that of leaving, such as "cancelou" or "cancellation_year".
_LEAVING_NAME = re.compile(
    r"((is|has) )?(?!\w*(able|avel|ável)\b)(cancel|churn|deleted|deactivated)\w*"
    r"( (year|month|reason))?"
)


class OutcomeCandidate(NamedTuple):
    """A column and a value that may be the outcome, and the number of rows that have it."""

    column: str
    positive: str
    rows: int

    @property
    def description(self) -> str:
        """The candidate as an answer to the question: “Gone” is “Yes” (187 rows)."""
        states = {ANY_VALUE: "is filled in", ANY_DATE: "holds a date"}
        state = states.get(self.positive, f"is {quote_names([self.positive])}")
        return f"{quote_names([self.column])} {state} ({format_count(self.rows, 'row')})"


class _Marking(NamedTuple):
    """One way to read a column as an outcome, with the points that the column alone earns it."""

    column: str
    positive: str
    is_positive: Array
    points: float
    is_dated: bool

    @property
    def is_by_filling(self) -> bool:
        """Whether the outcome is that the cell is filled in."""
        return self.positive in (ANY_DATE, ANY_VALUE)


def outcome_candidates(table: Table) -> tuple[OutcomeCandidate, ...]:
    """Return a few likely outcomes, the likeliest first. The table remembers the result."""
    return table.memo("outcome candidates", lambda: _find_candidates(table))


def plain_candidate_column(table: Table) -> str | None:
    """Return the likeliest candidate's column, if its name too says that it marks the leavers."""
    candidates = outcome_candidates(table)
    if not candidates or not _LEAVING_NAME.fullmatch(plain_words(candidates[0].column)):
        return None
    best, *others = candidates
    has_rival = any(
        other.column != best.column and _TELLING_WORDS.search(plain_words(other.column))
        for other in others
    )
    plain_values = (ANY_VALUE, suggest_positive(best.column, _values(table, best.column)))
    return best.column if best.positive in plain_values and not has_rival else None


def _find_candidates(table: Table) -> tuple[OutcomeCandidate, ...]:
    rows = subsample_rows(np.arange(len(table.cells)), _MAX_SAMPLE_ROWS)
    named = suggest_target(table)
    if named and not is_neutral_name(named):
        # The column is settled, and only its value is in doubt.
        ranked = _markings(table, named, rows, max_values=_MAX_OFFERED)
    else:
        names = [name for name in table.cells if could_be_outcome(table.cells[name].iloc[rows])]
        markings = [marking for name in names for marking in _markings(table, name, rows)]
        ranked = _rank(table, markings, rows)

    candidates = []
    for marking in ranked:
        labels = _labels(table, marking.column, marking.positive)
        positives = int((labels == 1).sum())
        if min(positives, (labels == 0).sum()) >= MIN_ROWS_PER_CLASS:
            candidates.append(OutcomeCandidate(marking.column, marking.positive, positives))
        if len(candidates) == _MAX_OFFERED:
            break
    return tuple(candidates)


def _values(table: Table, name: str) -> list[str]:
    return table.memo(("outcome values", name), lambda: outcome_values(table.cells[name]))


def _labels(table: Table, name: str, positive: str) -> Array:
    """Return each row's label, if this value in this column were the outcome."""
    empty_is_no = positive == ANY_VALUE or len(_values(table, name)) == 1
    outcome = Outcome(column=name, positive=positive, kind="loss", empty_is_no=empty_is_no)
    return to_labels(table.cells[name], outcome)


def _markings(table: Table, name: str, rows: Array, max_values: int = 2) -> list[_Marking]:
    """Return the ways to read one column as an outcome, the likeliest first."""
    values = _values(table, name)
    is_dated = values == [ANY_DATE]
    if is_dated:
        points = {ANY_DATE: _FILLED_FOR_A_MINORITY}
    elif is_marked_by_filling(table.cells[name]):
        points = {ANY_VALUE: _FILLED_FOR_A_MINORITY}
        is_dated = holds_years(DistinctValues(table.cells[name]))
    elif len(values) <= 2:
        points = dict.fromkeys(values, _TWO_VALUES + _neutral_name_points(name))
    elif len(values) <= MAX_OUTCOME_VALUES and (max_values > 2 or _holds_words(table, values)):
        points = dict.fromkeys(values, 0.0)
    else:
        return []

    plain_yes = suggest_positive(name, values)
    markings = []
    for positive, column_points in points.items():
        labels = _labels(table, name, positive)[rows]
        is_positive = labels == 1
        is_known = labels != UNLABELLED
        share = is_positive.sum() / max(is_known.sum(), 1)
        is_likely_yes = positive == plain_yes and share <= _MAX_LIKELY_YES_SHARE
        total = column_points + _value_points(name, positive, share, is_likely_yes)
        if is_known.mean() < _MIN_KNOWN_SHARE:
            total -= _OFTEN_UNKNOWN
        if is_dated:
            total += _DATES
        markings.append(_Marking(name, positive, is_positive, total, is_dated))

    # Values come commonest first. Of two, the rarer is likelier, and of more, the commoner.
    if len(values) == 2:
        markings.reverse()
    markings.sort(key=lambda marking: -marking.points)
    is_plain = markings and markings[0].positive == plain_yes
    return markings[:1] if is_plain else markings[:max_values]


def _neutral_name_points(name: str) -> float:
    return _TELLING_NAME if re.search(rf"\b({NEUTRAL_WORDS})$", plain_words(name)) else 0.0


def _holds_words(table: Table, values: list[str]) -> bool:
    """Return whether a column's few values could be statuses, rather than counts."""
    return bool(np.isnan(DistinctValues(values).numbers(table.decimal)).all())


def _value_points(name: str, positive: str, share: float, is_likely_yes: bool) -> float:
    """Return the points for one value, which this share of a column's rows have."""
    points = 0.0
    if share <= _MAX_MINORITY_SHARE:
        points += _MINORITY
    if is_likely_yes:
        points += _PLAIN_YES
    words = plain_words(name)
    is_end_date = positive == ANY_DATE and re.search(END_DATE_WORDS, words)
    value_tells_of_loss = re.fullmatch(BAD_NEWS_WORDS, value_key(positive))
    if is_end_date or value_tells_of_loss or _TELLING_WORDS.search(words):
        points += _TELLING_NAME
    if stated_outcome_kind(name, positive) == "loss":
        points += _PLAIN_YES
    return points


def _rank(table: Table, markings: list[_Marking], rows: Array) -> list[_Marking]:
    """Add the signs that take other columns to see. Return the best, of which no two agree."""
    agreement = _agreement(markings)
    # The first place is the one after the IDs, which need not have been recognised yet.
    columns = list(dropwhile(lambda name: table.cells[name].iloc[rows].is_unique, table.cells))
    place_points = {columns[0]: _FIRST_COLUMN, columns[-1]: _LAST_COLUMN} if columns else {}

    points = np.array([marking.points for marking in markings])
    for position, marking in enumerate(markings):
        # A marking agrees with itself. Those that agree share the best place among them.
        partners = [markings[other] for other in np.flatnonzero(agreement[position])]
        places = [place_points.get(partner.column, 0) for partner in partners]
        points[position] += max(places, default=0)
        if any(_confirms(partner, marking) for partner in partners):
            points[position] += _CONFIRMED

    best: list[int] = []
    for position in np.argsort(-points, kind="stable"):
        if len(best) < _MAX_PREDICTED and not agreement[position, best].any():
            best.append(int(position))
    for position in best:
        twins = {markings[other].column for other in np.flatnonzero(agreement[position])}
        points[position] += _prediction_points(table, markings[position], twins, rows)
    return [markings[position] for position in sorted(best, key=lambda place: -points[place])]


def _agreement(markings: list[_Marking]) -> Array:
    """Return, for each pair of markings, whether they mark nearly the same rows."""
    marks = np.array([marking.is_positive for marking in markings], np.float32, ndmin=2)
    both = marks @ marks.T
    either = both.diagonal()[:, None] + both.diagonal() - both
    return np.asarray(both >= _MIN_OVERLAP * np.maximum(either, 1))


def _confirms(partner: _Marking, marking: _Marking) -> bool:
    """Return whether another column is filled in for just these rows, as a date of leaving is.

    Two columns that are both filled in for the same few rows say less, as many a file has a block
    of them. They count only if one holds dates or years.
    """
    if partner.column == marking.column or not partner.is_by_filling:
        return False
    if partner.is_positive.mean() > _MAX_LIKELY_YES_SHARE:
        return False
    return not marking.is_by_filling or partner.is_dated or marking.is_dated


def _prediction_points(table: Table, marking: _Marking, twins: set[str], rows: Array) -> float:
    """Return the points for how well the best other column predicts a marking."""
    predictors = [
        column
        for column in suggest_columns(table)
        if column.role in (Role.NUMBER, Role.CATEGORY) and column.name not in twins
    ]
    labels = marking.is_positive.astype(int)
    if not 0 < labels.mean() < 1:
        return 0.0
    aucs = [
        _auc(typed_column(table, column).iloc[rows], labels)
        for column in predictors[:_MAX_PREDICTORS]
    ]
    best_auc = max(aucs, default=0.5)
    if best_auc >= _DERIVED_AUC:
        return 0.0
    # This is the standard error of the AUC of random scores.
    pairs = labels.sum() * (len(labels) - labels.sum())
    standard_error = np.sqrt((len(labels) + 1) / (12 * pairs))
    gain = best_auc - 0.5 - _CHANCE_ERRORS * standard_error
    return float(np.interp(gain, [0, _FULL_POINTS_AUC_GAIN], [0, _PREDICTED]))


def _auc(values: pd.Series, labels: Array) -> float:
    """Return a column's AUC. A number's own order counts too, as it shows a weak trend sooner."""
    any_shape = single_column_auc(values, labels)
    if not pd.api.types.is_float_dtype(values) or values.isna().all():
        return any_shape
    in_order = roc_auc(labels, values.fillna(values.median()).to_numpy())
    return max(any_shape, in_order, 1 - in_order)
