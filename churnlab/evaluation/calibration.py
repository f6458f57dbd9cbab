"""Platt scaling: a straight line on the log-odds, so that "30%" comes true three times in ten."""

from typing import Self

import numpy as np
import scipy
from scipy.special import expit, logit

from churnlab.record import Array, Record

# Probabilities stay this far from 0 and from 1, so that their log-odds are finite.
_EPSILON = 1e-6
# The slope stays positive, so that calibration never reverses a ranking.
_SLOPE_BOUNDS = (0.05, 3.0)


class Calibration(Record):
    """The line that turns a model's raw log-odds into calibrated log-odds.

    Attributes
    ----------
    slope, intercept
        The calibrated log-odds are `slope * log_odds + intercept`. The slope is positive.
    """

    slope: float
    intercept: float

    @classmethod
    def fit(cls, labels: Array, probability: Array, weights: Array | None = None) -> Self:
        """Find the line with the lowest log loss.

        Parameters
        ----------
        labels
            1 for each row that has the outcome, and 0 for the others.
        probability
            Each row's raw probability, from a fit that did not learn from that row.
        weights
            How much each row counts. By default they count alike.
        """
        log_odds = _finite_log_odds(probability)
        positives = labels.sum()
        negatives = len(labels) - positives
        # Platt's softened targets keep a few perfectly separated rows from yielding certainty.
        target = np.where(labels == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))

        def loss_and_gradient(line: Array) -> tuple[float, Array]:
            slope, intercept = line
            calibrated = slope * log_odds + intercept
            loss = np.average(np.logaddexp(0, calibrated) - target * calibrated, weights=weights)
            error = expit(calibrated) - target
            slope_gradient = np.average(error * log_odds, weights=weights)
            return float(loss), np.array([slope_gradient, np.average(error, weights=weights)])

        bounds = [_SLOPE_BOUNDS, (None, None)]
        slope, intercept = scipy.optimize.minimize(
            loss_and_gradient, [1.0, 0.0], jac=True, bounds=bounds
        ).x
        return cls(slope=slope, intercept=intercept)

    def apply(self, probability: Array) -> Array:
        """Return the calibrated probabilities. None of them is exactly 0 or 1."""
        calibrated = expit(self.slope * _finite_log_odds(probability) + self.intercept)
        return np.asarray(calibrated.clip(_EPSILON, 1 - _EPSILON))


def _finite_log_odds(probability: Array) -> Array:
    return np.asarray(logit(probability.astype(float).clip(_EPSILON, 1 - _EPSILON)))
