"""A support vector machine. scikit-learn fits it, and only its arrays are kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from churnlab.evaluation.calibration import Calibration
from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    TrainingRows,
    ValidationSet,
    clip_inputs,
)
from churnlab.record import Array
from churnlab.value.base_rate import shift_log_odds

# The time grows with the square of the rows, so the machine learns from a sample.
MAX_ROWS = 4000
_ROWS_PER_BATCH = 4000
_CALIBRATION_FOLDS = 3


@dataclass(eq=False, repr=False)
class SupportVectorClassifier(Classifier):
    """A support vector machine with a Gaussian kernel, in which both classes weigh the same.

    Platt scaling on cross-validated margins gives its probabilities.

    Parameters
    ----------
    cost : float
        The cost of an error: scikit-learn's C.
    sharpness : float
        How narrow the kernel is. Its gamma is this divided by the sum of the columns' variances.
    random_state : int
        The seed for the sample of at most 4,000 rows.

    Attributes
    ----------
    support_vectors_, weights_, intercept_, gamma_ : ndarray
        A row's log-odds are its kernel with each support vector, times the weights, plus the
        intercept. The calibration is already part of the weights and the intercept.
    """

    cost: float = 1.0
    sharpness: float = 0.3
    random_state: int = 0

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        sample = rows.sample(MAX_ROWS, self.random_state)
        X = clip_inputs(sample.X).astype(float)
        gamma = self.sharpness / (X.var(axis=0).sum() or 1.0)
        kernel = rbf_kernel(X, gamma=gamma)
        machine = SVC(C=self.cost, kernel="precomputed", class_weight="balanced")
        machine.fit(kernel, sample.y)
        # There are no steps, so this is the callback's only chance to cancel the fit.
        on_step(None)

        if np.bincount(sample.y).min() >= _CALIBRATION_FOLDS:
            margins = cross_val_predict(
                machine, kernel, sample.y, cv=_CALIBRATION_FOLDS, method="decision_function"
            )
        else:
            margins = machine.decision_function(kernel)
        calibration = Calibration.fit(sample.y, expit(margins))
        intercept = calibration.slope * machine.intercept_ + calibration.intercept

        self.support_vectors_ = X[machine.support_].astype(np.float32)
        self.weights_ = calibration.slope * machine.dual_coef_[0]
        # The calibration ignored the sample weights, so shift it to the weighted outcome rate.
        self.intercept_ = shift_log_odds(intercept, sample.y.mean(), rows.outcome_rate)
        self.gamma_ = np.array(gamma)

    def _log_odds(self, X: Array) -> Array:
        support_vectors = self.support_vectors_.astype(float)
        batches = np.array_split(clip_inputs(X).astype(float), 1 + len(X) // _ROWS_PER_BATCH)
        margins = [
            rbf_kernel(batch, support_vectors, float(self.gamma_)) @ self.weights_
            for batch in batches
        ]
        return np.asarray(np.concatenate(margins) + self.intercept_)

    def _state(self) -> ClassifierState:
        return {
            "points": self.support_vectors_,
            "weights": self.weights_,
            "intercept": self.intercept_,
            "gamma": self.gamma_,
        }

    def _restore(self, state: Any) -> None:
        self.support_vectors_ = state["points"]
        self.weights_ = state["weights"]
        self.intercept_ = state["intercept"]
        self.gamma_ = state["gamma"]
