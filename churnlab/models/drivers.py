"""Which columns a model relies on: the loss of AUC on held-out rows when one column is shuffled."""

import numpy as np

from churnlab.data.breakdown import rank_auc
from churnlab.models.crossfit import CrossFitter, each_fold
from churnlab.models.tuning import Blend
from churnlab.record import Record

# Rows times columns for each fold, which bounds the time that a large or wide file takes.
_CELLS = 40_000


class Driver(Record):
    """`column` is None for the customer's segment."""

    column: str | None
    auc_lost: float


def find_drivers(blend: Blend, fitter: CrossFitter, in_use: set[str]) -> tuple[Driver, ...]:
    """Most important first. An order's column that is not in use keeps an empty place in the matrix."""
    folds = each_fold(lambda k: _auc_lost(blend, fitter, k))
    # A fold that did not keep a column loses nothing without it.
    lost = {column: np.mean([fold.get(column, 0.0) for fold in folds]) for fold in folds for column in fold}
    ranked = sorted((column for column in lost if column is None or column in in_use), key=lambda c: -lost[c])
    return tuple(Driver(column=column, auc_lost=lost[column]) for column in ranked)


def _auc_lost(blend: Blend, fitter: CrossFitter, k: int) -> dict[str | None, float]:
    rng, spans = np.random.default_rng(k), fitter.features[k].spans()
    everyone, labels = fitter.held_out_rows(k), fitter.labels[fitter.fold == k]
    # AUC ignores the base rate, so the sample can spend half its rows on the rarer class.
    each = max(100, _CELLS // len(spans) // 2)
    rows = np.concatenate([rng.permutation(np.flatnonzero(labels == label))[:each] for label in (0, 1)])
    matrix, donors = everyone[rows], everyone[rng.choice(len(everyone), len(rows), replace=False)]

    def auc_with(span: list[int]) -> float:
        shuffled = matrix.copy()
        shuffled[:, span] = donors[:, span]
        parts = [weight * fit.classifiers[k].predict_proba(shuffled)[:, 1] for fit, weight in blend]
        return rank_auc(labels[rows], np.sum(parts, axis=0))

    intact = auc_with([])
    return {column: intact - auc_with(span) for column, span in spans.items()}
