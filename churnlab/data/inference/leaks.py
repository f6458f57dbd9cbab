"""Find single columns that give the outcome away, as ones written after the fact do."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.breakdown import single_column_auc
from churnlab.record import Array
from churnlab.text import format_number, format_percent, quote_names, readable_name

_PERFECT_AUC = 0.98
STRONG_AUC = 0.9
_SUSPECT_AUC = 0.8
_TELLING_AUC = 0.6
_AFTER_THE_FACT = re.compile(r"churn|attrit|cancel|\bexit|terminat|propensity|predict")
_VERDICT = re.compile(r"score|reason|categor|prob|risk|likel")
# Being tied in can really rule leaving out, and a complaint can really announce it.
_HONEST = re.compile(r"contract|term\b|commit|lock|plan\b|tenure|complain")
_ABOUT_THE_END = re.compile(
    rf"status|state|reason|\bend|clos|active|current|{_AFTER_THE_FACT.pattern}"
)
_FEW_LEVELS = 12
_FEWEST_ROWS = 30
_ROWS_PER_SLIP = 50
_CHANCE = 1e-9


class LeakFinding(NamedTuple):
    """With `leak` None, the column stays, and `reason` is a remark."""

    leak: Literal["sure", "doubtful"] | None
    reason: str


@dataclass(frozen=True)
class _Levels:
    """A column's values in order, with the rows and the outcomes at each. Empty cells are counted apart."""

    values: Array
    rows: Array
    positives: Array
    empty_rows: int
    empty_positives: int
    numeric: bool

    @classmethod
    def of(cls, values: pd.Series, labels: Array) -> "_Levels":
        codes, distinct = pd.factorize(values, sort=True)
        rows, positives = np.bincount(codes + 1), np.bincount(codes + 1, labels).astype(int)
        numeric = pd.api.types.is_float_dtype(values)
        return cls(np.asarray(distinct), rows[1:], positives[1:], rows[0], positives[0], numeric)

    @property
    def outcomes(self) -> int:
        return int(self.positives.sum() + self.empty_positives)

    @property
    def rate(self) -> float:
        return float(self.outcomes / (self.rows.sum() + self.empty_rows))

    def name(self, level: int) -> str:
        return (
            format_number(self.values[level])
            if self.numeric
            else quote_names([str(self.values[level])])
        )

    def beyond_luck(self, rows: int, outcome: bool) -> bool:
        return bool(
            rows >= _FEWEST_ROWS and (self.rate if outcome else 1 - self.rate) ** rows < _CHANCE
        )


def check_for_leak(name: str, values: pd.Series, labels: Array) -> LeakFinding | None:
    """Say, with the evidence, why this column should be left out. `labels` are 0 or 1."""
    words, levels, auc = (
        readable_name(name).lower(),
        _Levels.of(values, labels),
        single_column_auc(values, labels),
    )
    if evidence := empty_cell_evidence(values.isna().to_numpy(), labels) or _sharp_ends(levels):
        return _sure(evidence)
    if auc >= _PERFECT_AUC:
        return _sure(f"alone, it sorts customers almost perfectly (AUC {auc:.2f})")
    if _AFTER_THE_FACT.search(words) and auc >= (
        _TELLING_AUC if _VERDICT.search(words) else _SUSPECT_AUC
    ):
        return _sure(f"it is named after it, and alone it reaches an AUC of {auc:.2f}")
    with_it, without_it = _pocket(levels, outcome=True), _pocket(levels, outcome=False)
    if pocket := with_it or without_it:
        if _HONEST.search(words) and not _ABOUT_THE_END.search(words):
            return LeakFinding(None, f"{pocket[1]}, so check that it was known before")
        return (
            _sure(pocket[1])
            if with_it and pocket[0] >= 0.2 * levels.outcomes
            else _doubtful(pocket[1])
        )
    if auc >= STRONG_AUC:
        return LeakFinding(
            None,
            f"very telling alone (AUC {auc:.2f}), so check that it was known before the outcome",
        )
    return None


def empty_cell_evidence(empty: Array, labels: Array) -> str | None:
    """A reason or a date of leaving is filled in for leavers, give or take a few slips."""
    for where, rows in (("filled in", ~empty), ("empty", empty)):
        count, positives = int(rows.sum()), int(labels[rows].sum())
        nearly_all = positives >= max(0.95 * count, 0.2 * labels.sum()) and labels.mean() < 0.6
        if nearly_all and count >= 10 and labels.mean() ** count < _CHANCE:
            others = format_percent(labels[~rows].mean()) if labels[~rows].any() else "none"
            return f"{_these(positives, count)} rows where it is {where} have the outcome, and {others} of the others"
    return None


def _sure(evidence: str) -> LeakFinding:
    return LeakFinding("sure", f"Gives the outcome away: {evidence}")


def _doubtful(evidence: str) -> LeakFinding:
    return LeakFinding("doubtful", f"May have been recorded after the outcome: {evidence}")


def _these(hits: int, rows: int, outcome: bool = True) -> str:
    exact = "all" if outcome else "none of the"
    return (
        f"{exact} {rows:,}"
        if hits == rows
        else f"{hits if outcome else rows - hits:,} of the {rows:,}"
    )


def _pure_start(rows: Array, hits: Array) -> int:
    """How many levels at the start hold nothing but hits, give or take a slip."""
    return int(np.argmax(np.cumsum([0, *(hits - _ROWS_PER_SLIP * (rows - hits))])))


def _sharp_ends(levels: _Levels) -> str | None:
    """A score that was set with the outcome in view has an end that holds nothing else, and that starts abruptly.

    An honest driver, such as a count of complaints, can end in pure values too. It gets there through nearly pure ones.
    """
    if not levels.numeric or len(levels.values) < 3:
        return None
    for order, far, near in (
        (slice(None, None, -1), "more", "less"),
        (slice(None), "less", "more"),
    ):
        index, rows, positives = (
            np.arange(len(levels.rows))[order],
            levels.rows[order],
            levels.positives[order],
        )
        top, bottom = (
            _pure_start(rows, positives),
            _pure_start(rows[::-1], (rows - positives)[::-1]),
        )
        sure, safe = int(rows[:top].sum()), int(rows[len(rows) - bottom :].sum())
        if not levels.beyond_luck(sure, outcome=True) or top == len(rows):
            continue
        beside = slice(top, top + 1 + np.searchsorted(rows[top:].cumsum(), max(50, sure / 4)))
        abrupt = positives[beside].sum() <= 0.6 * rows[beside].sum()
        share, both_ends = sure / positives.sum(), bool(safe >= 0.2 * (rows - positives).sum())
        if abrupt and share >= (0.2 if both_ends else 0.5) and sure >= 0.05 * levels.outcomes:
            high = f"{_these(positives[:top].sum(), sure)} rows with {levels.name(index[top - 1])} or {far}"
            stayers = safe - positives[len(rows) - bottom :].sum()
            low = f"{_these(stayers, safe, outcome=False)} with {levels.name(index[-bottom])}"
            return f"{high} have the outcome" + f", and {low} or {near}" * both_ends
    return None


def _pocket(levels: _Levels, outcome: bool) -> tuple[int, str] | None:
    """Rows that all have the outcome, or all lack it, and that a flag, a default value or empty cells set apart."""
    if not len(levels.rows):
        return None
    usual, filled, positives = int(levels.rows.argmax()), levels.rows.sum(), levels.positives.sum()
    unusual = levels.name(1 - usual) if len(levels.rows) == 2 else f"not {levels.name(usual)}"
    pockets = {
        "empty": (levels.empty_rows, levels.empty_positives),
        "filled in": (filled, positives),
        unusual: (filled - levels.rows[usual], positives - levels.positives[usual]),
    }
    mixed = int(((levels.positives > 0) & (levels.positives < levels.rows)).sum())
    few = len(levels.rows) <= (_FEW_LEVELS if outcome else 2)
    if (few and mixed <= 1) or (outcome and not levels.numeric):
        largest = np.argsort(-levels.rows)[:_FEW_LEVELS]
        pockets |= {levels.name(i): (levels.rows[i], levels.positives[i]) for i in largest}
    # A few slips are forgiven only where they stand out from the file's own rate.
    forgiven = 0.03 if outcome and levels.rate < 0.6 else 0
    hits = {
        where: (int(ones if outcome else rows - ones), int(rows))
        for where, (rows, ones) in pockets.items()
    }
    pure = [
        (hit, rows, where) for where, (hit, rows) in hits.items() if rows - hit <= forgiven * rows
    ]
    hit, rows, where = max(pure, default=(0, 0, ""))
    if not levels.beyond_luck(hit, outcome):
        return None
    return hit, f"{_these(hit, rows, outcome)} rows where it is {where} have the outcome"
