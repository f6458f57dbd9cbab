"""The rows that each fold's fits learn from and are validated on. A large table is sampled."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import MAX_LEVELS
from churnlab.data.sampling import subsample_rows
from churnlab.evaluation.splits import FOLDS, Split
from churnlab.models.classifiers.base import TrainingRows
from churnlab.record import Array

# What one fit of a search may learn from. The limits ignore the time budget, so that a seed still
# fixes the result.
MAX_TRAINING_ROWS = 120_000
_MAX_TRAINING_CELLS = 25_000_000
_MIN_ROW_LIMIT = 10_000
# The refit is done once, and only a few folds are in memory at a time. So it may use this many
# times as many rows of a large table as a search does. Snapshots repeat each customer many times,
# so more of them would cost time and add next to nothing.
_REFIT_ROW_FACTOR = 3

_ROWS_FOR_ESTIMATING_WIDTH = 10_000
# The validation sample grows, up to this factor, until it has this many rows of the rarer outcome.
_MAX_VALIDATION_GROWTH = 3
_ENOUGH_RARE_ROWS = 2000


@dataclass(frozen=True)
class FoldRows:
    """All that one fold's fit needs, as bare numbers that can be sent to a cluster.

    Attributes
    ----------
    training
        The rows outside the fold, which the fit learns from.
    validation_X, validation_y
        The matrix and the labels of the fold's own rows.
    """

    training: TrainingRows
    validation_X: Array
    validation_y: Array


class FoldSample(NamedTuple):
    """The rows that one fold's fits learn from, before they are encoded.

    Attributes
    ----------
    fold_number
        The fold that is left out.
    frame, labels, fold, customer
        The typed columns, the label, the fold and the customer's number of each row.
    weights
        How much each row counts, 1 on average.
    """

    fold_number: int
    frame: pd.DataFrame
    labels: Array
    fold: Array
    customer: Array
    weights: Array


@dataclass(frozen=True)
class RowPool:
    """The rows that may be used for fitting. No fit is handed a row from outside its pool.

    Attributes
    ----------
    frame, labels, fold, customer
        The typed columns, the label, the fold and the customer's number of every row of the table.
    rows
        The positions of the rows that may be used.
    weights
        How much each row of the table counts.
    refit_row_factor
        How many times as many rows the final refit may learn from as a fit of the search.
    """

    frame: pd.DataFrame
    labels: Array
    fold: Array
    customer: Array
    rows: Array
    weights: Array
    refit_row_factor: int

    @classmethod
    def of_rows(
        cls, dataset: Dataset, split: Split, is_usable: Array, weights: Array | None = None
    ) -> Self:
        """Return the pool of a dataset's rows that `is_usable` marks."""
        rows = np.flatnonzero(is_usable)
        if weights is None:
            weights = np.ones(dataset.row_count)
        factor = 1 if dataset.source.is_dated else _REFIT_ROW_FACTOR
        return cls(
            dataset.features, dataset.labels, split.fold, split.customer, rows, weights, factor
        )

    def row_limit(self) -> int:
        """Return the most rows that one fit may learn from. A wide table gets fewer."""
        sample = self.frame.iloc[subsample_rows(self.rows, _ROWS_FOR_ESTIMATING_WIDTH)]
        width = sum(_encoded_width(values) for _, values in sample.items())
        rows_that_fit = _MAX_TRAINING_CELLS // max(width, 1)
        return min(MAX_TRAINING_ROWS, max(rows_that_fit, _MIN_ROW_LIMIT))

    def validation_rows(self, max_rows: int) -> Array:
        """Return the positions of the rows to validate on, with the outcome at its own rate.

        Where the outcome is rare, there may be up to three times `max_rows` of them.
        """
        labels = self.labels[self.rows]
        rows_for_enough_rare = _ENOUGH_RARE_ROWS * len(self.rows) / np.bincount(labels).min()
        size = int(np.clip(rows_for_enough_rare, max_rows, _MAX_VALIDATION_GROWTH * max_rows))

        # Each outcome in each fold is a stratum, and keeps its share of the rows.
        stratum = 2 * self.fold[self.rows] + labels
        samples = []
        for index in range(2 * FOLDS):
            members = self.rows[stratum == index]
            samples.append(subsample_rows(members, 1 + len(members) * size // len(self.rows)))
        return np.sort(np.concatenate(samples))

    def training_sample(self, fold_number: int, max_rows: int) -> FoldSample:
        """Return the rows outside a fold.

        If there are more than `max_rows`, a sample spends up to half of them on the rarer outcome,
        and weights restore the rate.
        """
        outside = self.rows[self.fold[self.rows] != fold_number]
        classes = [outside[self.labels[outside] == label] for label in (0, 1)]
        rare, common = sorted(classes, key=len)
        rare_sample = subsample_rows(rare, max_rows // 2, fold_number)
        common_sample = subsample_rows(common, max_rows - len(rare_sample), fold_number)
        rows = np.sort(np.concatenate([rare_sample, common_sample]))
        labels = self.labels[rows]
        is_rare = labels == self.labels[rare[0]]
        weights = np.where(is_rare, len(rare) / len(rare_sample), len(common) / len(common_sample))
        weights *= self.weights[rows]
        return FoldSample(
            fold_number=fold_number,
            frame=self.frame.iloc[rows],
            labels=labels,
            fold=self.fold[rows],
            customer=self.customer[rows],
            weights=weights / weights.mean(),
        )


def _encoded_width(values: pd.Series) -> int:
    """Return about how many columns of the matrix this column will fill."""
    return min(values.nunique(), MAX_LEVELS) if values.dtype == "category" else 1
