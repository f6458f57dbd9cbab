"""Which columns a model relies on: the loss of AUC on held-out rows when one column is shuffled."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.stats import rankdata

from churnlab.models.training.cross_validation import Blend, CandidateFit, CrossValidator
from churnlab.models.training.folds import each_fold
from churnlab.record import Array, Record

# Rows times columns for each fold, which bounds the time that a large or wide file takes.
_CELLS, _FEWEST_ROWS = 24_000, 120
_CELLS_AT_ONCE = 2_000_000


class Driver(Record):
    """`column` is None for the customer's segment."""

    column: str | None
    auc_lost: float


def find_drivers(
    blends: Sequence[Blend], fitter: CrossValidator, in_use: set[str]
) -> list[tuple[Driver, ...]]:
    """For each blend, the most important first. An order's column that is not in use keeps an empty place."""

    def ranked(folds: Sequence[dict[str | None, float]]) -> tuple[Driver, ...]:
        # A fold that did not keep a column loses nothing without it.
        lost = {
            column: sum(fold.get(column, 0.0) for fold in folds) / len(folds)
            for fold in folds
            for column in fold
        }
        columns = sorted(
            (column for column in lost if column is None or column in in_use),
            key=lambda c: -lost[c],
        )
        return tuple(Driver(column=column, auc_lost=lost[column]) for column in columns)

    return list(map(ranked, zip(*each_fold(lambda k: _auc_lost(blends, fitter, k)), strict=True)))


def shuffled_rows(fitter: CrossValidator) -> int:
    """About how many rows each fit has to score for this."""
    matrix, donors = _sample(fitter, 0)[:2]
    changed = matrix != donors
    return len(fitter.folds) * sum(
        int(changed[:, span].any(axis=1).sum()) for span in fitter.features[0].spans().values()
    )


def _sample(fitter: CrossValidator, k: int) -> tuple[Array, Array, Array]:
    """Rows, others to take values from, and the first ones' labels."""
    rng, everyone, labels = (
        np.random.default_rng(k),
        fitter.folds[k].held_out,
        fitter.folds[k].labels,
    )
    # AUC ignores the base rate, so the sample can spend half its rows on the rarer class.
    each = max(_FEWEST_ROWS, _CELLS // len(fitter.features[k].spans())) // 2
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(labels == label))[:each] for label in (0, 1)]
    )
    return (
        everyone[rows],
        everyone[rng.choice(len(everyone), len(rows), replace=False)],
        labels[rows],
    )


def _auc_lost(
    blends: Sequence[Blend], fitter: CrossValidator, k: int
) -> list[dict[str | None, float]]:
    spans, (matrix, donors, labels) = fitter.features[k].spans(), _sample(fitter, k)
    fits = list(dict.fromkeys(fit for blend in blends for fit, _ in blend))
    scores = dict(
        zip(fits, _shuffled_scores(fits, k, matrix, donors, list(spans.values())), strict=True)
    )

    def lost(blend: Blend) -> dict[str | None, float]:
        ranks = rankdata(np.sum([weight * scores[fit] for fit, weight in blend], axis=0), axis=1)
        # The AUC, but for a constant.
        intact, *shuffled = (ranks[:, labels == 1].mean(axis=1) / (labels == 0).sum()).tolist()
        return {column: intact - auc for column, auc in zip(spans, shuffled, strict=True)}

    return list(map(lost, blends))


def _shuffled_scores(
    fits: list[CandidateFit], k: int, matrix: Array, donors: Array, spans: list[list[int]]
) -> Array:
    """By fit, shuffled column and row. The first "column" is none. A row that the shuffle leaves alike is skipped."""

    def scored(rows: Array) -> Array:
        return np.array([fit.classifiers[k].predict_proba(rows)[:, 1] for fit in fits])

    scores, left = (
        np.repeat(scored(matrix)[:, None], 1 + len(spans), axis=1),
        enumerate(spans, start=1),
    )
    while batch := list(islice(left, 1 + _CELLS_AT_ONCE // matrix.size)):
        copies = np.repeat(matrix[None], len(batch), axis=0)
        for copy, (_, span) in zip(copies, batch, strict=True):
            copy[:, span] = donors[:, span]
        if (changed := (copies != matrix).any(axis=2)).any():
            scores[:, batch[0][0] : batch[-1][0] + 1][:, changed] = scored(copies[changed])
    return scores
