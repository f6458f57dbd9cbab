"""Permutation importance: the AUC that a model loses on validation rows if a column is shuffled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from churnlab.auc import auc_drops
from churnlab.models.classifiers.base import Classifier
from churnlab.models.parallel import for_each_fold
from churnlab.models.report import Driver
from churnlab.models.training.cross_validation import Blend, CrossValidator, distinct_fits
from churnlab.record import Array

# The AUC that is lost without each column. None stands for the customer's segment.
_AucLosses = dict[str | None, float]

# A fold's sample has about this many rows times columns, which bounds the time of a large file.
_SAMPLE_CELLS = 24_000
_MIN_SAMPLE_ROWS = 120
_CELLS_PER_BATCH = 2_000_000


class _ShuffleSample(NamedTuple):
    """Some of one fold's validation rows.

    Attributes
    ----------
    matrix, labels
        The rows, and their outcomes.
    donors
        As many random rows of the fold, from which a shuffled column takes its values.
    """

    matrix: Array
    labels: Array
    donors: Array


def find_drivers(
    blends: Sequence[Blend], validator: CrossValidator, columns_in_use: set[str]
) -> list[tuple[Driver, ...]]:
    """Return the drivers of each blend, the most important first.

    Only `columns_in_use` and the segment are listed. An order's column that the analyst has left
    out still has an empty place in the matrix, but is no driver.
    """
    by_fold = for_each_fold(lambda fold_number: _auc_losses(blends, validator, fold_number))
    by_blend = zip(*by_fold, strict=True)
    return [_average_over_folds(fold_losses, columns_in_use) for fold_losses in by_blend]


def rows_scored_for_drivers(validator: CrossValidator) -> int:
    """Estimate how many rows each fit has to score in `find_drivers`, over all folds."""
    sample = _draw_sample(validator, 0)
    differs = sample.matrix != sample.donors
    spans = validator.pipelines[0].spans().values()
    rows_per_fold = sum(int(differs[:, span].any(axis=1).sum()) for span in spans)
    return len(validator.fold_rows) * rows_per_fold


def _average_over_folds(
    fold_losses: Sequence[_AucLosses], columns_in_use: set[str]
) -> tuple[Driver, ...]:
    drivers = []
    for column in dict.fromkeys(column for losses in fold_losses for column in losses):
        if column is None or column in columns_in_use:
            # A fold that did not keep a column loses nothing without it.
            total = sum(losses.get(column, 0.0) for losses in fold_losses)
            drivers.append(Driver(column=column, auc_lost=total / len(fold_losses)))
    return tuple(sorted(drivers, key=lambda driver: -driver.auc_lost))


def _draw_sample(validator: CrossValidator, fold_number: int) -> _ShuffleSample:
    rng = np.random.default_rng(fold_number)
    X = validator.fold_rows[fold_number].validation_X
    y = validator.fold_rows[fold_number].validation_y
    column_count = len(validator.pipelines[fold_number].spans())
    # AUC ignores the base rate, so the sample can spend half its rows on the rarer class.
    rows_per_class = max(_MIN_SAMPLE_ROWS, _SAMPLE_CELLS // column_count) // 2
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(y == label))[:rows_per_class] for label in (0, 1)]
    )
    donor_rows = rng.choice(len(X), len(rows), replace=False)
    return _ShuffleSample(X[rows], y[rows], donors=X[donor_rows])


def _auc_losses(
    blends: Sequence[Blend], validator: CrossValidator, fold_number: int
) -> list[_AucLosses]:
    """Return each blend's losses in one fold."""
    spans = validator.pipelines[fold_number].spans()
    sample = _draw_sample(validator, fold_number)
    fits = distinct_fits(blends)
    classifiers = [fit.classifiers[fold_number] for fit in fits]
    scores = _score_shuffles(classifiers, sample, list(spans.values()))
    scores_by_fit = dict(zip(fits, scores, strict=True))

    losses = []
    for blend in blends:
        drops = auc_drops(sample.labels, blend.combine(lambda fit: scores_by_fit[fit]))
        losses.append(dict(zip(spans, drops.tolist(), strict=True)))
    return losses


def _score_shuffles(
    classifiers: list[Classifier], sample: _ShuffleSample, spans: list[list[int]]
) -> Array:
    """Return probabilities by classifier, shuffle and row.

    Shuffle 0 leaves the sample intact, and each later one replaces one span by the donors' values.
    A row that a shuffle leaves as it was is not scored again.
    """

    def score(rows: Array) -> Array:
        return np.array([classifier.predict_proba(rows)[:, 1] for classifier in classifiers])

    scores = np.repeat(score(sample.matrix)[:, None], 1 + len(spans), axis=1)
    spans_per_batch = 1 + _CELLS_PER_BATCH // sample.matrix.size
    for start in range(0, len(spans), spans_per_batch):
        batch = spans[start : start + spans_per_batch]
        copies = np.repeat(sample.matrix[None], len(batch), axis=0)
        for copy, span in zip(copies, batch, strict=True):
            copy[:, span] = sample.donors[:, span]
        has_changed = (copies != sample.matrix).any(axis=2)
        if has_changed.any():
            # This slice is a view, so writing to it fills `scores`.
            batch_scores = scores[:, 1 + start : 1 + start + len(batch)]
            batch_scores[:, has_changed] = score(copies[has_changed])
    return scores
