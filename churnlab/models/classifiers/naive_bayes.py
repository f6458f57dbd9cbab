"""Naive Bayes on smoothed histograms."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    OnStep,
    TrainingRows,
    Validation,
)
from churnlab.record import Array

_BINS, _PARTS = 16, 4
# A column with so few bins is a flag or a code, whose neighbours say nothing about each other.
_FEW_BINS = 5


class NaiveBayesClassifier(Classifier):
    """Each column is cut at its quantiles, and adds the log-odds of the outcome in the customer's bin.

    Columns that repeat each other are counted twice, so the sum is scaled to fit rows that it has not seen.

    Parameters
    ----------
    smoothing : float
        The width, in bins, of the bell curve that blurs neighbouring bins.
    prior : float
        Each bin starts with so many average customers.
    """

    def __init__(self, smoothing: float = 1.5, prior: float = 10.0) -> None:
        self.smoothing = smoothing
        self.prior = prior

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        centre = _looked_up(self.effects_, self._bins(typical)).mean(axis=0, dtype=float)
        return centre.sum() + self.intercept_ + self.shift, _looked_up(
            self.effects_, self._bins(X)
        ) - centre

    def _state(self) -> ClassifierState:
        return {"edges": self.edges_, "effects": self.effects_, "intercept": self.intercept_}

    def _restore(self, state: Any) -> None:
        self.edges_, self.effects_, self.intercept_ = (
            state["edges"],
            state["effects"],
            state["intercept"],
        )

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        self.edges_ = _edges(rows.X)
        bins, part = self._bins(rows.X), np.arange(len(rows.y)) % _PARTS
        first = (2 * part + rows.y) * _BINS
        tally = np.array(
            [
                np.bincount(first + column, rows.sample_weight, 2 * _PARTS * _BINS)
                for column in bins.T
            ]
        )
        tally = tally.reshape(-1, _PARTS, 2, _BINS)
        whole, unseen = tally.sum(axis=1), np.empty((len(part), 1))
        for p in range(_PARTS):
            effects = self._effects(whole - tally[:, p])
            unseen[part == p, 0] = _looked_up(effects, bins[part == p]).sum(axis=1, dtype=float)
        line = LogisticRegression().fit(unseen, rows.y, sample_weight=rows.sample_weight)
        self.effects_ = (line.coef_.item() * self._effects(whole)).astype(np.float32)
        self.intercept_ = line.intercept_

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(
            _looked_up(self.effects_, self._bins(X)).sum(axis=1, dtype=float) + self.intercept_
        )

    def _bins(self, X: Array) -> Array:
        bins = np.zeros(X.shape, np.uint8)
        for edge in self.edges_:
            bins += edge < X
        return bins

    def _effects(self, tally: Array) -> Array:
        """From counts by column, outcome and bin."""
        rate = (tally[0, 1].sum() + 0.5) / (tally[0].sum() + 1)
        ordered = np.isfinite(self.edges_).sum(axis=0)[:, None, None] >= _FEW_BINS
        tally = np.where(ordered, gaussian_filter1d(tally, self.smoothing, mode="nearest"), tally)
        return np.asarray(
            logit((tally[:, 1] + self.prior * rate) / (tally.sum(axis=1) + self.prior))
            - logit(rate)
        )


def _edges(X: Array) -> Array:
    """Each column's distinct quantiles, followed by infinities."""
    ordered = np.sort(X[:: 1 + len(X) // 10_000], axis=0)
    edges = ordered[np.arange(1, _BINS) * len(ordered) // _BINS]
    # Nothing lies above the largest value, so an edge there would part nobody.
    edges = np.minimum(edges, np.where(ordered < ordered[-1], ordered, ordered[0]).max(axis=0))
    edges[1:][edges[1:] == edges[:-1]] = np.inf
    return np.sort(edges, axis=0)


def _looked_up(effects: Array, bins: Array) -> Array:
    return np.asarray(effects[np.arange(len(effects)), bins])
