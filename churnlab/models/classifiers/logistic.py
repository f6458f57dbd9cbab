"""Logistic regression, on the columns as they are or with a bendable line for each number."""

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    OnStep,
    TrainingRows,
    Validation,
    clip_inputs,
)
from churnlab.record import Array

# Beyond this, more rows cost memory and hardly move the weights.
_MOST_CELLS = 16_000_000


class LogisticClassifier(Classifier):
    """Logistic regression with an L2 penalty.

    Parameters
    ----------
    penalty : float
        The strength of the penalty: scikit-learn's 1 / C.
    pieces : int
        Above 1, each column with more than four values also gets this many ramps between its quantiles, which add up
        to a piecewise linear curve.
    """

    def __init__(self, penalty: float = 10.0, pieces: int = 1) -> None:
        self.penalty = penalty
        self.pieces = pieces

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        centre, width = self._design(typical).mean(axis=0, dtype=float), X.shape[1]
        parts = (self._design(X) - centre) * self.weights_
        np.add.at(parts.T, self.ramps_[:, 0].astype(int), parts.T[width:].copy())
        return centre @ self.weights_ + self.intercept_ + self.shift, parts[:, :width]

    def _state(self) -> ClassifierState:
        return {"ramps": self.ramps_, "weights": self.weights_, "intercept": self.intercept_}

    def _restore(self, state: Any) -> None:
        self.ramps_, self.weights_, self.intercept_ = (
            state["ramps"],
            state["weights"],
            state["intercept"],
        )

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        self.ramps_ = self._find_ramps(rows.X)
        most = _MOST_CELLS // (rows.X.shape[1] + len(self.ramps_))
        rows = rows.sample(most, 0) if len(rows.y) > most else rows
        design = self._design(rows.X)
        # Centred columns converge in a fraction of the iterations.
        centre = design.mean(axis=0)
        design -= centre
        # Lighter rows are a heavier penalty. The penalty's own parameter is C in scikit-learn 1.9, and alpha after it.
        weight = rows.sample_weight / self.penalty
        fitted = LogisticRegression(max_iter=1000).fit(design, rows.y, sample_weight=weight)
        self.weights_ = fitted.coef_[0].astype(float)
        self.intercept_ = fitted.intercept_ - centre @ self.weights_

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(self._design(X) @ self.weights_ + self.intercept_)

    def _find_ramps(self, X: Array) -> Array:
        """One row for each ramp: its column, and where it starts and ends."""
        ramps: list[tuple[float, float, float]] = []
        for index, values in enumerate(X.T if self.pieces > 1 else ()):
            if len(np.unique(values)) > 4:
                knots = np.unique(np.quantile(values, np.linspace(0, 1, self.pieces + 1)))
                ramps += [(index, start, end) for start, end in pairwise(knots)]
        return np.array(ramps, dtype=np.float32).reshape(-1, 3)

    def _design(self, X: Array) -> Array:
        column, start, end = self.ramps_.T
        ramps = X[:, column.astype(int)]
        ramps -= start
        ramps /= end - start
        return np.hstack([clip_inputs(X), ramps.clip(0, 1, out=ramps)])
