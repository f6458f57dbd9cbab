"""Logistic regression, on the columns as they are or with a linear spline for each number."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    TrainingRows,
    ValidationSet,
    clip_inputs,
)
from churnlab.record import Array

# Beyond this, more rows cost memory and hardly move the weights.
_MAX_CELLS = 16_000_000
# A column with fewer distinct values gets no spline.
_MIN_SPLINE_VALUES = 5


@dataclass(eq=False, repr=False)
class LogisticClassifier(Classifier):
    """Logistic regression with an L2 penalty.

    Parameters
    ----------
    penalty : float
        The strength of the penalty: scikit-learn's 1 / C.
    pieces : int
        Above 1, each column with more than four values also gets up to this many ramps. A ramp
        rises from 0 to 1 between two of the column's quantiles, so they add up to a linear spline.

    Attributes
    ----------
    ramps_ : ndarray of shape (ramps, 3)
        Each ramp's column, start and end.
    weights_ : ndarray
        The weight of each column, followed by the weight of each ramp.
    intercept_ : ndarray of shape (1,)
        The log-odds where all columns and ramps are 0.
    """

    penalty: float = 10.0
    pieces: int = 1

    is_additive = True

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return each weight times the distance from the typical row. Ramps join their column."""
        column_count = X.shape[1]
        centre = self._design_matrix(typical).mean(axis=0, dtype=float)
        terms = (self._design_matrix(X) - centre) * self.weights_
        ramp_columns = self.ramps_[:, 0].astype(int)
        # A column's ramps stand side by side, and their sum is added to its own term.
        with_ramps, first_ramps = np.unique(ramp_columns, return_index=True)
        terms[:, with_ramps] += np.add.reduceat(terms[:, column_count:], first_ramps, axis=1)
        base_value = centre @ self.weights_ + self.intercept_ + self.shift
        return base_value, terms[:, :column_count]

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        self.ramps_ = self._find_ramps(rows.X)
        max_rows = _MAX_CELLS // (rows.X.shape[1] + len(self.ramps_))
        if len(rows.y) > max_rows:
            rows = rows.sample(max_rows, seed=0)
        design = self._design_matrix(rows.X)
        # Centred columns converge in a fraction of the iterations.
        centre = design.mean(axis=0)
        design -= centre
        # Dividing the sample weights by the penalty equals setting C = 1 / penalty. That works in
        # every version of scikit-learn, whereas the parameter is C in 1.9, and alpha after it.
        weights = rows.sample_weight / self.penalty
        regression = LogisticRegression(max_iter=1000).fit(design, rows.y, sample_weight=weights)
        self.weights_ = regression.coef_[0].astype(float)
        self.intercept_ = regression.intercept_ - centre @ self.weights_

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(self._design_matrix(X) @ self.weights_ + self.intercept_)

    def _state(self) -> ClassifierState:
        return {"ramps": self.ramps_, "weights": self.weights_, "intercept": self.intercept_}

    def _restore(self, state: Any) -> None:
        self.ramps_ = state["ramps"]
        self.weights_ = state["weights"]
        self.intercept_ = state["intercept"]

    def _find_ramps(self, X: Array) -> Array:
        """Return a row for each ramp: its column, and where it starts and ends."""
        ramps: list[tuple[float, float, float]] = []
        if self.pieces > 1:
            for column, values in enumerate(X.T):
                if len(np.unique(values)) >= _MIN_SPLINE_VALUES:
                    knots = np.unique(np.quantile(values, np.linspace(0, 1, self.pieces + 1)))
                    ramps += [(column, start, end) for start, end in pairwise(knots)]
        return np.array(ramps, dtype=np.float32).reshape(-1, 3)

    def _design_matrix(self, X: Array) -> Array:
        """Return the clipped columns, followed by the ramps, which are made in place for memory."""
        column, start, end = self.ramps_.T
        ramps = X[:, column.astype(int)]
        ramps -= start
        ramps /= end - start
        return np.hstack([clip_inputs(X), ramps.clip(0, 1, out=ramps)])
