"""Ways to give the rarer outcome more say. They only ever see the rows that one fit learns from."""

from typing import Literal, NamedTuple

import numpy as np

from churnlab.record import Array

BalancingMethod = Literal["weights", "oversample", "undersample", "smote"]
BALANCING_LABELS: dict[BalancingMethod, str] = {
    "weights": "Class weights",
    "oversample": "Oversampling",
    "undersample": "Undersampling",
    "smote": "SMOTE",
}


class Balancing(NamedTuple):
    method: BalancingMethod
    seed: int

    def apply(self, X: Array, y: Array) -> tuple[Array, Array, Array]:
        """Rows, their outcomes and what each counts for, so that both outcomes count the same."""
        if self.method == "weights":
            return X, y, len(y) / 2 / np.bincount(y)[y]
        from imblearn.over_sampling import SMOTE, RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        samplers = {
            "oversample": RandomOverSampler(),
            "undersample": RandomUnderSampler(),
            "smote": SMOTE(k_neighbors=min(5, int(np.bincount(y).min()) - 1)),
        }
        X, y = samplers[self.method].set_params(random_state=self.seed).fit_resample(X, y)
        return X, y, np.ones(len(y))


def oversampled_positions(y: Array) -> Array:
    """Positions that hold every row, and the rarer outcome's as often as makes the two equal.

    A fit on balanced rows must be validated at the same rate, or early stopping would mistake it for a poor one.
    """
    return np.concatenate(
        [np.resize(np.flatnonzero(y == label), np.bincount(y).max()) for label in (0, 1)]
    )
