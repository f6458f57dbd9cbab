"""Platt scaling: a straight line on the log-odds, so that "30%" comes true three times in ten."""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from churnlab.record import Array, Record

_EDGE = 1e-6


class Calibration(Record):
    slope: float
    intercept: float

    @classmethod
    def fit(cls, labels: Array, probability: Array) -> Self:
        """The slope stays positive, so calibration never turns a ranking round."""
        odds = _log_odds(probability)
        positives = labels.sum()
        # Platt's softened targets keep a few perfectly sorted rows from yielding certainty.
        target = np.where(
            labels == 1, (positives + 1) / (positives + 2), 1 / (len(labels) - positives + 2)
        )

        def loss(line: Array) -> tuple[float, Array]:
            z = line[0] * odds + line[1]
            error = expit(z) - target
            return (np.logaddexp(0, z) - target * z).mean(), np.array(
                [(error * odds).mean(), error.mean()]
            )

        slope, intercept = minimize(
            loss, [1.0, 0.0], jac=True, bounds=[(0.05, 3.0), (None, None)]
        ).x
        return cls(slope=slope, intercept=intercept)

    def apply(self, probability: Array) -> Array:
        return np.asarray(
            expit(self.slope * _log_odds(probability) + self.intercept).clip(_EDGE, 1 - _EDGE)
        )


def _log_odds(probability: Array) -> Array:
    return np.asarray(logit(probability.astype(float).clip(_EDGE, 1 - _EDGE)))
