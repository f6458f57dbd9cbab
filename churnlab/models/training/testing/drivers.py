"""Permutation importance: the AUC that a model loses on validation rows if a column is shuffled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from churnlab.auc import auc_drops
from churnlab.models.classifiers.base import Classifier
from churnlab.models.ensemble import Encoder
from churnlab.models.parallel import for_each_fold
from churnlab.models.report import Driver
from churnlab.models.training.cross_validation import (
    Blend,
    CandidateFit,
    CrossValidator,
    distinct_fits,
)
from churnlab.record import Array

# The AUC that is lost without each column. None stands for the customer's segment.
_AucLosses = dict[str | None, float]

# A fold's sample has about this many rows times columns, which bounds the time of a large file.
_SAMPLE_CELLS = 24_000
_MIN_SAMPLE_ROWS = 120
_CELLS_PER_BATCH = 1_000_000
# Of more columns, a fit shuffles those that contribute most to its scores. The others count as 0.
_MAX_SHUFFLED_COLUMNS = 60


class _ShuffleSample(NamedTuple):
    """Some of one fold's validation rows, by their positions among them.

    Attributes
    ----------
    rows
        The rows that are scored.
    donors
        As many random rows of the fold, from which a shuffled column takes its values.
    """

    rows: Array
    donors: Array


class DriverFinder:
    """Finds the drivers of a cross-validator's blends. Each fit scores the shuffled rows once.

    Parameters
    ----------
    validator
        What made the fits. It must still hold its rows.
    columns_in_use
        Only these and the segment are listed. An order's column that the analyst has left out
        still has an empty place in the matrix, but is no driver.
    """

    def __init__(self, validator: CrossValidator, columns_in_use: set[str]) -> None:
        self._validator = validator
        self._columns_in_use = columns_in_use
        self._scores: dict[tuple[CandidateFit, int], Array] = {}

    def drivers_of(self, blends: Sequence[Blend]) -> list[tuple[Driver, ...]]:
        """Return the drivers of each blend, the most important first."""
        by_fold = for_each_fold(lambda fold_number: self._auc_losses(blends, fold_number))
        return [self._average(fold_losses) for fold_losses in zip(*by_fold, strict=True)]

    def _average(self, fold_losses: Sequence[_AucLosses]) -> tuple[Driver, ...]:
        drivers = []
        for column in dict.fromkeys(column for losses in fold_losses for column in losses):
            if column is None or column in self._columns_in_use:
                # A fold that did not keep a column loses nothing without it.
                total = sum(losses.get(column, 0.0) for losses in fold_losses)
                drivers.append(Driver(column=column, auc_lost=total / len(fold_losses)))
        return tuple(sorted(drivers, key=lambda driver: -driver.auc_lost))

    def _auc_losses(self, blends: Sequence[Blend], fold_number: int) -> list[_AucLosses]:
        """Return each blend's losses in one fold."""
        sample = _draw_sample(self._validator, fold_number)
        for fit in distinct_fits(blends):
            if (fit, fold_number) not in self._scores:
                self._scores[fit, fold_number] = self._score_shuffles(fit, fold_number, sample)

        names = self._validator.pipelines[fold_number].spans()
        labels = self._validator.fold_rows()[fold_number].validation_y[sample.rows]
        losses = []
        for blend in blends:
            drops = auc_drops(labels, blend.combine(lambda fit: self._scores[fit, fold_number]))
            losses.append(dict(zip(names, drops.tolist(), strict=True)))
        return losses

    def _score_shuffles(self, fit: CandidateFit, fold_number: int, sample: _ShuffleSample) -> Array:
        """Return a fit's probabilities by shuffle and row.

        Shuffle 0 leaves the sample intact, and each later one gives one of the file's columns the
        donors' values.
        """
        kind = fit.candidate.matrix
        classifier = fit.classifiers[fold_number]
        encoder = self._validator.encoders(fold_number).of_kind(kind)
        validation_X = self._validator.fold_rows(kind)[fold_number].validation_X
        matrix = validation_X[sample.rows]
        donors = validation_X[sample.donors]
        if classifier.is_additive:
            return _shuffle_contributions(classifier, encoder, matrix, donors)
        return _shuffle_rows(classifier, encoder, matrix, donors)


def _shuffle_contributions(
    classifier: Classifier, encoder: Encoder, matrix: Array, donors: Array
) -> Array:
    """Score the shuffles of a model that adds up its columns, by swapping their contributions."""
    exact = classifier.contributions(np.vstack([matrix, donors]), typical=matrix)
    assert exact is not None  # An additive classifier always has them.
    base_value, contributions = exact
    own, donated = np.split(contributions, 2)
    changes = [(donated[:, span] - own[:, span]).sum(axis=1) for span in encoder.spans().values()]
    return np.asarray(expit(base_value + own.sum(axis=1) + [np.zeros(len(own)), *changes]))


def _shuffle_rows(classifier: Classifier, encoder: Encoder, matrix: Array, donors: Array) -> Array:
    """Score a copy of each row for each shuffle, unless the shuffle leaves that row as it was."""
    spans = list(encoder.spans().values())
    is_in_span = np.zeros((len(spans), matrix.shape[1]), dtype=bool)
    for shuffle, span in enumerate(spans):
        is_in_span[shuffle, span] = True
    is_scored = _changes(matrix, donors, spans) & _worth_shuffling(classifier, encoder, matrix)
    shuffles, rows = np.nonzero(is_scored)

    scores = np.repeat(classifier.probability(matrix)[None], 1 + len(spans), axis=0)
    batch_size = 1 + _CELLS_PER_BATCH // matrix.shape[1]
    for start in range(0, len(rows), batch_size):
        batch_rows = rows[start : start + batch_size]
        batch_shuffles = shuffles[start : start + batch_size]
        copies = np.where(is_in_span[batch_shuffles], donors[batch_rows], matrix[batch_rows])
        encoder.update_derived(copies)
        scores[1 + batch_shuffles, batch_rows] = classifier.probability(copies)
    return scores


def _worth_shuffling(classifier: Classifier, encoder: Encoder, matrix: Array) -> Array:
    """Mark the columns that contribute most, one in each row. A narrow table has all marked."""
    strengths = dict.fromkeys(encoder.spans(), 0.0)
    is_wide = len(strengths) > _MAX_SHUFFLED_COLUMNS
    exact = classifier.contributions(matrix, typical=matrix) if is_wide else None
    if exact is None:
        return np.ones((len(strengths), 1), dtype=bool)
    _, contributions = exact
    for sources, strength in zip(encoder.sources(), np.abs(contributions).sum(axis=0), strict=True):
        for name in strengths.keys() & sources:
            strengths[name] += strength
    ranks = np.argsort(np.argsort(-np.array(list(strengths.values())), kind="stable"))
    return np.asarray(ranks[:, None] < _MAX_SHUFFLED_COLUMNS)


def rows_scored_for_drivers(validator: CrossValidator) -> int:
    """Estimate how many rows each fit has to score for its drivers, over all folds."""
    sample = _draw_sample(validator, 0)
    X = validator.fold_rows()[0].validation_X
    spans = list(validator.pipelines[0].spans().values())
    changed_rows = _changes(X[sample.rows], X[sample.donors], spans).sum(axis=1)
    shuffled_columns = min(len(spans), _MAX_SHUFFLED_COLUMNS)
    return round(len(validator.pipelines) * shuffled_columns * changed_rows.mean())


def _changes(matrix: Array, donors: Array, spans: list[list[int]]) -> Array:
    """Return, by span and row, whether the donor's values are others than the row's own."""
    # Compared by their bits, two missing values are equal.
    differs = matrix.view(np.uint32) != donors.view(np.uint32)
    return np.array([differs[:, span].any(axis=1) for span in spans])


def _draw_sample(validator: CrossValidator, fold_number: int) -> _ShuffleSample:
    rng = np.random.default_rng(fold_number)
    y = validator.fold_rows()[fold_number].validation_y
    column_count = len(validator.pipelines[fold_number].spans())
    # AUC ignores the base rate, so the sample can spend half its rows on the rarer class.
    rows_per_class = max(_MIN_SAMPLE_ROWS, _SAMPLE_CELLS // column_count) // 2
    rows = np.concatenate(
        [rng.permutation(np.flatnonzero(y == label))[:rows_per_class] for label in (0, 1)]
    )
    return _ShuffleSample(rows, donors=rng.choice(len(y), len(rows), replace=False))
