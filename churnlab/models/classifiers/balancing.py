"""Class balancing, by weights or by resampling. It sees one fit's rows, never the whole table."""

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

_SMOTE_NEIGHBOURS = 5


class Balancing(NamedTuple):
    """How one fit makes both outcomes count the same.

    Attributes
    ----------
    method
        Class weights, or one of imbalanced-learn's three samplers.
    seed
        The sampler's random state.
    """

    method: BalancingMethod
    seed: int

    def apply(self, X: Array, y: Array) -> tuple[Array, Array, Array]:
        """Return the balanced rows, their labels and their sample weights."""
        class_sizes = np.bincount(y)
        if self.method == "weights":
            # Each class gets half of the total weight, and the mean weight stays 1.
            return X, y, len(y) / 2 / class_sizes[y]

        # Few runs resample, so the others need not wait for this import.
        from imblearn.over_sampling import SMOTE, RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        samplers = {
            "oversample": RandomOverSampler(),
            "undersample": RandomUnderSampler(),
            "smote": SMOTE(k_neighbors=min(_SMOTE_NEIGHBOURS, int(class_sizes.min()) - 1)),
        }
        sampler = samplers[self.method].set_params(random_state=self.seed)
        X, y = sampler.fit_resample(X, y)
        return X, y, np.ones(len(y))


def oversampled_positions(y: Array) -> Array:
    """Return the position of every row, repeating the rarer class until the classes are equal.

    A fit on balanced rows must be validated at the same rate, or early stopping would mistake it
    for a poor one.
    """
    larger_class_size = np.bincount(y).max()
    return np.concatenate(
        [np.resize(np.flatnonzero(y == label), larger_class_size) for label in (0, 1)]
    )
