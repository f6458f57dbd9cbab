"""Naive Bayes on smoothed histograms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    TrainingRows,
    ValidationSet,
)
from churnlab.record import Array

_BINS = 16
_INNER_FOLDS = 4
# A column with fewer bin edges is a flag or a code, whose neighbouring bins say nothing about each
# other, so it is not smoothed.
_MIN_EDGES_TO_SMOOTH = 5
_ROWS_FOR_QUANTILES = 10_000


@dataclass(eq=False, repr=False)
class NaiveBayesClassifier(Classifier):
    """Each column is cut at its quantiles, and adds the log-odds of the outcome in the row's bin.

    Correlated columns would be counted twice, so the sum is rescaled by a logistic regression on
    out-of-fold sums (Platt scaling).

    Parameters
    ----------
    smoothing : float
        The standard deviation, in bins, of the Gaussian kernel that smooths the histograms.
    prior : float
        The pseudo-count: the number of imaginary rows at the base rate that each bin starts with.

    Attributes
    ----------
    edges_ : ndarray of shape (bins - 1, columns)
        Each column's distinct bin edges, followed by infinities.
    effects_ : ndarray of shape (columns, bins)
        What each bin adds to the log-odds.
    intercept_ : ndarray of shape (1,)
        The log-odds before any column is added.
    """

    smoothing: float = 1.5
    prior: float = 10.0

    is_additive = True

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return the effect of each cell's bin, less the column's mean effect in typical rows."""
        centre = _look_up(self.effects_, self._bins_of(typical)).mean(axis=0, dtype=float)
        base_value = centre.sum() + self.intercept_ + self.shift
        return base_value, _look_up(self.effects_, self._bins_of(X)) - centre

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        self.edges_ = _quantile_edges(rows.X)
        bins = self._bins_of(rows.X)
        inner_fold = np.arange(len(rows.y)) % _INNER_FOLDS
        counts_by_fold = _count_rows(bins, inner_fold, rows)
        counts = counts_by_fold.sum(axis=1)

        out_of_fold_sums = np.empty((len(rows.y), 1))
        for fold in range(_INNER_FOLDS):
            effects = self._bin_effects(counts - counts_by_fold[:, fold])
            in_fold = inner_fold == fold
            out_of_fold_sums[in_fold, 0] = _look_up(effects, bins[in_fold]).sum(axis=1, dtype=float)

        scaling = LogisticRegression().fit(
            out_of_fold_sums, rows.y, sample_weight=rows.sample_weight
        )
        self.effects_ = (scaling.coef_.item() * self._bin_effects(counts)).astype(np.float32)
        self.intercept_ = scaling.intercept_

    def _log_odds(self, X: Array) -> Array:
        effects = _look_up(self.effects_, self._bins_of(X))
        return np.asarray(effects.sum(axis=1, dtype=float) + self.intercept_)

    def _state(self) -> ClassifierState:
        return {"edges": self.edges_, "effects": self.effects_, "intercept": self.intercept_}

    def _restore(self, state: Any) -> None:
        self.edges_ = state["edges"]
        self.effects_ = state["effects"]
        self.intercept_ = state["intercept"]

    def _bins_of(self, X: Array) -> Array:
        """Return each cell's bin, which is the number of edges below it."""
        bins = np.zeros(X.shape, np.uint8)
        for edge in self.edges_:
            bins += edge < X
        return bins

    def _bin_effects(self, counts: Array) -> Array:
        """Turn counts by column, outcome and bin into each bin's log-odds less the base rate's."""
        # Every column counts the same rows, so the first one gives the base rate. Half a row of
        # each class keeps it from 0 and 1.
        rate = (counts[0, 1].sum() + 0.5) / (counts[0].sum() + 1)
        edge_counts = np.isfinite(self.edges_).sum(axis=0)
        is_smoothed = edge_counts[:, None, None] >= _MIN_EDGES_TO_SMOOTH
        smoothed = gaussian_filter1d(counts, self.smoothing, mode="nearest")
        counts = np.where(is_smoothed, smoothed, counts)
        bin_rates = (counts[:, 1] + self.prior * rate) / (counts.sum(axis=1) + self.prior)
        return np.asarray(logit(bin_rates) - logit(rate))


def _quantile_edges(X: Array) -> Array:
    """Return each column's distinct quantiles, followed by infinities."""
    ordered = np.sort(X[:: 1 + len(X) // _ROWS_FOR_QUANTILES], axis=0)
    edges = ordered[np.arange(1, _BINS) * len(ordered) // _BINS]
    # An edge at the largest value would have no row above it, so it moves to the second largest.
    second_largest = np.where(ordered < ordered[-1], ordered, ordered[0]).max(axis=0)
    edges = np.minimum(edges, second_largest)
    is_repeated = edges[1:] == edges[:-1]
    edges[1:][is_repeated] = np.inf
    return np.sort(edges, axis=0)


def _count_rows(bins: Array, inner_fold: Array, rows: TrainingRows) -> Array:
    """Return the weight of the rows by column, inner fold, outcome and bin."""
    # A column's counts are one flat array, with `_BINS` cells for each fold and outcome.
    first_cell = (2 * inner_fold + rows.y) * _BINS
    cell_count = _INNER_FOLDS * 2 * _BINS
    counts = [np.bincount(first_cell + column, rows.sample_weight, cell_count) for column in bins.T]
    return np.array(counts).reshape(-1, _INNER_FOLDS, 2, _BINS)


def _look_up(effects: Array, bins: Array) -> Array:
    """Return the effect of each cell's bin."""
    return np.asarray(effects[np.arange(len(effects)), bins])
