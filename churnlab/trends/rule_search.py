"""Subgroup discovery: find short rules under which the outcome is far more common than usual.

A beam search adds one condition at a time. It maximises the binomial test's z-score, which weighs
how far a rule's rate is above the rest against how many rows it holds. Each rule's rows are then
taken away, so that the next rule has to find others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from churnlab.campaigns.filters import CustomerFilter
from churnlab.record import Array

Rule = tuple[CustomerFilter, ...]

_MAX_CONDITIONS = 3
_BEAM_WIDTH = 5
_MAX_COLUMNS = 30
_MAX_THRESHOLDS = 80
_MAX_CATEGORIES = 100
_MAX_VALUES_IN_CONDITION = 3
# A rule holds at least this many rows and this share of them, and no more than the second share.
_MIN_ROWS = 30
_MIN_SHARE = 0.005
_MAX_SHARE = 0.6
_MIN_ODDS_RATIO = 1.4
# The chance of finding a rule in noise, which is shared among all the rules that could be made.
_FALSE_ALARM_RATE = 0.05
# A condition stays in a rule only if the rows that it alone keeps out have a rate that is lower by
# this many standard errors, and if it adds this share to the rule's score.
_MIN_CONDITION_Z = 3.0
_MIN_CONDITION_GAIN = 0.02


@dataclass(frozen=True)
class _CodedColumn:
    """A column with a small code for each row, where 0 stands for an empty cell.

    A category's code is its position among the `values`, from 1. For a number, the `values` are
    thresholds. The code 2i + 2 means that it equals the threshold i, and the odd codes lie between.
    """

    name: str
    codes: Array
    values: Array
    is_number: bool

    @property
    def code_count(self) -> int:
        return 2 * len(self.values) + 2 if self.is_number else len(self.values) + 1


class _Condition(NamedTuple):
    """A condition on the `column` at some position, which `allows` some of its codes."""

    column: int
    allows: Array


class _Candidate(NamedTuple):
    """A rule in the making, with its `score`."""

    score: float
    conditions: tuple[_Condition, ...]


def find_rules(features: pd.DataFrame, labels: Array, max_rules: int = 5) -> list[Rule]:
    """Find rules with a high rate of the outcome, the strongest first.

    Parameters
    ----------
    features
        Typed columns, with independent rows.
    labels
        1 or 0 for each row.
    max_rules
        How many rules to look for.

    Returns
    -------
    list of Rule
        Only rules that chance would hardly give, so there are none in noise.
    """
    base_rate = labels.mean() if len(labels) else 0
    if not 0 < base_rate < 1:
        return []
    columns = [_coded(str(name), values) for name, values in features.items()]
    min_rows = max(_MIN_ROWS, _MIN_SHARE * len(labels))
    max_rows = _MAX_SHARE * len(labels)
    search = _Search(columns, labels, base_rate, min_rows, max_rows)
    condition_count = sum(column.code_count for column in columns)
    search = search.on_strongest_columns()

    rules: list[Rule] = []
    rows = np.arange(len(labels))
    while len(rules) < max_rules and (conditions := search.best_rule(rows)):
        inside = search.rows_under(conditions, rows)
        outcomes = labels[inside].sum()
        # A beam tries far fewer rules than there are, and neighbouring thresholds are much alike.
        tries = condition_count * max(len(columns), 1) ** (len(conditions) - 1)
        chance = bdtrc(outcomes - 1, len(inside), base_rate)
        least_outcomes = _MIN_ODDS_RATIO * base_rate / (1 - base_rate) * (len(inside) - outcomes)
        if chance * tries > _FALSE_ALARM_RATE or outcomes < least_outcomes:
            break
        rules.append(_as_rule(search.columns, conditions))
        rows = np.setdiff1d(rows, inside, assume_unique=True)
    return rules


@dataclass(frozen=True)
class _Search:
    """The rows that are searched, and the limits on a rule's size."""

    columns: Sequence[_CodedColumn]
    labels: Array
    base_rate: float
    min_rows: float
    max_rows: float

    def on_strongest_columns(self) -> "_Search":
        """Return the search with only those of many columns that say most by themselves."""
        rows = np.arange(len(self.labels))
        scores = [self._best_condition(index, rows)[0] for index in range(len(self.columns))]
        kept = sorted(np.argsort(np.negative(scores), kind="stable")[:_MAX_COLUMNS])
        columns = [self.columns[index] for index in kept]
        return _Search(columns, self.labels, self.base_rate, self.min_rows, self.max_rows)

    def rows_under(self, conditions: Sequence[_Condition], rows: Array) -> Array:
        """Return those of the `rows` that meet all the conditions."""
        for condition in conditions:
            rows = rows[condition.allows[self.columns[condition.column].codes[rows]]]
        return rows

    def best_rule(self, rows: Array) -> tuple[_Condition, ...]:
        """Return the conditions of the best rule among some rows, or none."""
        beam = [_Candidate(0, ())]
        best = beam[0]
        for _ in range(_MAX_CONDITIONS):
            longer = {}
            for parent in beam:
                for candidate in self._extensions(parent, rows):
                    # One rule can be reached in any order of its conditions.
                    longer[round(candidate.score, 9)] = candidate
            beam = [longer[score] for score in sorted(longer, reverse=True)[:_BEAM_WIDTH]]
            for candidate in beam:
                settled = self._pruned(self._refined(candidate, rows), rows)
                if settled.score > best.score:
                    best = settled
        return best.conditions

    def _extensions(self, parent: _Candidate, rows: Array) -> list[_Candidate]:
        """Add the best condition on each column. A number may get two, to make a range."""
        inside = self.rows_under(parent.conditions, rows)
        used = {
            each.column for each in parent.conditions if not self.columns[each.column].is_number
        }
        candidates = []
        for index in sorted(set(range(len(self.columns))) - used):
            score, condition = self._best_condition(index, inside)
            if score > max(parent.score, 0):
                candidates.append(_Candidate(score, (*parent.conditions, condition)))
        return candidates

    def _refined(self, candidate: _Candidate, rows: Array) -> _Candidate:
        """Choose each condition again, now that the later ones are known."""
        for position, old in enumerate(candidate.conditions[:-1]):
            before = candidate.conditions[:position]
            after = candidate.conditions[position + 1 :]
            score, new = self._best_condition(old.column, self.rows_under(before + after, rows))
            if score > candidate.score:
                candidate = _Candidate(score, (*before, new, *after))
        return candidate

    def _pruned(self, candidate: _Candidate, rows: Array) -> _Candidate:
        """Drop the conditions that add little, or that chance could have added."""
        conditions = candidate.conditions
        if len(conditions) == 1:
            return candidate
        inside = self.labels[self.rows_under(conditions, rows)]
        for position in reversed(range(len(conditions))):
            others = conditions[:position] + conditions[position + 1 :]
            wider = self.labels[self.rows_under(others, rows)]
            score = float(self._scores(np.array(len(wider)), np.array(wider.sum())))
            adds_little = candidate.score < (1 + _MIN_CONDITION_GAIN) * score
            if adds_little or _z_of_part(inside, wider) < _MIN_CONDITION_Z:
                return self._pruned(_Candidate(score, others), rows)
        return candidate

    def _best_condition(self, index: int, rows: Array) -> tuple[float, _Condition]:
        """Return the condition on one column that scores highest among some rows, and its score."""
        column = self.columns[index]
        # One count serves both outcomes: the code's cell for no, and the next one for yes.
        cells = 2 * column.codes[rows] + self.labels[rows]
        counts = np.bincount(cells, minlength=2 * column.code_count).reshape(-1, 2)
        sizes = counts.sum(axis=1)
        outcomes = counts[:, 1]
        if column.is_number:
            options = _ranges(column.code_count)
        else:
            options = _best_sets(sizes, outcomes, self.base_rate)
        if not len(options):
            return -np.inf, _Condition(index, np.zeros(column.code_count, dtype=bool))
        scores = self._scores(options @ sizes, options @ outcomes)
        best = int(scores.argmax())
        return float(scores[best]), _Condition(index, options[best])

    def _scores(self, sizes: Array, outcomes: Array) -> Array:
        """Return the z-scores of some rules, but for a constant factor."""
        scores = (outcomes - self.base_rate * sizes) / np.sqrt(np.maximum(sizes, 1))
        return np.where((sizes >= self.min_rows) & (sizes <= self.max_rows), scores, -np.inf)


def _z_of_part(part: Array, whole: Array) -> float:
    """Return by how many standard errors the labels of a `part` exceed the rest of a `whole`."""
    rest_size = len(whole) - len(part)
    variance = whole.var() * len(part) * rest_size / len(whole)
    return float((part.sum() - len(part) * whole.mean()) / np.sqrt(variance)) if variance else 0.0


def _ranges(code_count: int) -> Array:
    """Return a row for each "at most" and each "at least" a threshold, with the codes it allows."""
    codes = np.arange(code_count)
    thresholds = codes[2::2, None]
    return np.vstack([(codes > 0) & (codes <= thresholds), codes >= thresholds])


def _best_sets(sizes: Array, outcomes: Array, base_rate: float) -> Array:
    """Return rows that allow the best category, the best two and the best three."""
    scores = (outcomes - base_rate * sizes) / np.sqrt(np.maximum(sizes, 1))
    best_codes = 1 + np.argsort(-scores[1:], kind="stable")[:_MAX_VALUES_IN_CONDITION]
    best_codes = best_codes[sizes[best_codes] > 0]
    # A further category must stand out by itself, or a rare one could join by chance.
    stands_out = scores[best_codes] >= _MIN_CONDITION_Z * np.sqrt(base_rate * (1 - base_rate))
    best_codes = best_codes[: max(stands_out.sum(), 1)]
    return np.asarray(np.eye(len(sizes), dtype=bool)[best_codes].cumsum(axis=0) > 0)


def _coded(name: str, values: pd.Series) -> _CodedColumn:
    if not pd.api.types.is_float_dtype(values):
        commonest = values.value_counts().index[:_MAX_CATEGORIES].astype("str")
        codes = values.cat.set_categories(commonest).cat.codes.to_numpy(np.int16) + 1
        return _CodedColumn(name, codes, commonest.to_numpy(), is_number=False)
    numbers = values.to_numpy()
    thresholds = _round_thresholds(numbers[np.isfinite(numbers)])
    codes = np.searchsorted(thresholds, numbers, "left") + np.searchsorted(
        thresholds, numbers, "right"
    )
    codes = np.where(np.isnan(numbers), 0, codes + 1).astype(np.int16)
    return _CodedColumn(name, codes, thresholds, is_number=True)


def _round_thresholds(numbers: Array) -> Array:
    """Return all of a few distinct numbers, or else round ones across their range."""
    distinct = np.unique(numbers)
    if len(distinct) <= _MAX_THRESHOLDS:
        return np.asarray(distinct)
    quantiles = np.quantile(numbers, np.linspace(0.01, 0.99, _MAX_THRESHOLDS), method="nearest")
    # Two digits are enough, unless the numbers differ only in later ones, as years do.
    for digits in range(2, 8):
        rounded = np.unique([float(f"{number:.{digits}g}") for number in quantiles])
        if len(rounded) >= len(np.unique(quantiles)) / 4:
            break
    return np.asarray(rounded)


def _as_rule(columns: Sequence[_CodedColumn], conditions: Sequence[_Condition]) -> Rule:
    """Turn conditions into filters, with one for each column."""
    allowed: dict[int, Array] = {}
    for index, allows in conditions:
        allowed[index] = allowed.get(index, True) & allows
    return tuple(_as_filter(columns[index], allows) for index, allows in allowed.items())


def _as_filter(column: _CodedColumn, allows: Array) -> CustomerFilter:
    codes = np.flatnonzero(allows)
    if not column.is_number:
        return CustomerFilter(column=column.name, values=tuple(column.values[codes - 1]))
    return CustomerFilter(
        column=column.name,
        low=None if allows[1] else column.values[codes[0] // 2 - 1],
        high=None if allows[-1] else column.values[codes[-1] // 2 - 1],
    )
