"""Why a model gives a customer their score: each column's share of the way from a typical customer's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from churnlab.evaluation.splits import NO_FOLD
from churnlab.models.classifiers.base import Classifier
from churnlab.models.ensemble import Ensemble, FoldModel
from churnlab.record import Array

# The segments that a model is given, and whatever else it derives from several columns at once.
DERIVED_FEATURES = ""
# lightshap samples orders of four columns or more, and goes through all orders of fewer.
_FEWEST_SAMPLED = 4


@dataclass(frozen=True)
class Contributions:
    """For each customer, `start` and the row of `parts` add up to the probability. `parts` has the file's columns."""

    base_value: Array
    by_column: pd.DataFrame

    @property
    def total(self) -> Array:
        return np.asarray(self.base_value + self.by_column.to_numpy().sum(axis=1))

    def transformed(self, curve: Callable[[Array], Array]) -> "Contributions":
        """After a rising function, which stretches all of a customer's parts alike."""
        near = np.abs(self.total - self.base_value) < 1e-7
        end = np.where(near, self.base_value + 1e-7, self.total)
        stretch = (curve(end) - curve(self.base_value)) / (end - self.base_value)
        return Contributions(curve(self.base_value), self.by_column.mul(stretch, axis=0))


def ensemble_contributions(
    ensemble: Ensemble, frame: pd.DataFrame, fold: Array, typical: pd.DataFrame
) -> Contributions:
    """Of the very fits that `Ensemble.predict` uses for these rows. `typical` is a sample of the training customers."""
    names = list(
        dict.fromkeys(
            [
                *(name for fit in ensemble.folds for name in fit.pipeline.spans() if name),
                DERIVED_FEATURES,
            ]
        )
    )
    start, parts = np.zeros(len(frame)), np.zeros((len(frame), len(names)))
    for k, fit in enumerate(ensemble.folds):
        if (rows := (fold == k) | (fold == NO_FOLD)).any():
            matrix, background = (
                fit.pipeline.transform(frame[rows]),
                fit.pipeline.transform(typical),
            )
            owner, share = (
                _owners(fit, names, matrix.shape[1]),
                np.where(fold[rows] == k, 1, 1 / len(ensemble.folds)),
            )
            for member, classifier in zip(ensemble.members, fit.classifiers, strict=True):
                own = _log_odds(classifier, matrix, background, owner, len(names)).transformed(
                    expit
                )
                start[rows] += member.weight * share * own.base_value
                parts[rows] += member.weight * share[:, None] * own.by_column.to_numpy()
    return Contributions(start, pd.DataFrame(parts, frame.index, names)).transformed(
        ensemble.calibration.apply
    )


def _owners(fit: FoldModel, names: list[str], width: int) -> Array:
    """For each column of the matrix, the position in `names` of the one that it comes from."""
    owner = np.full(width, names.index(DERIVED_FEATURES))
    for name, span in fit.pipeline.spans().items():
        owner[span] = names.index(name or DERIVED_FEATURES)
    return owner


def _log_odds(
    classifier: Classifier, matrix: Array, background: Array, owner: Array, count: int
) -> Contributions:
    parts = np.zeros((count, len(matrix)))
    if exact := classifier.contributions(matrix, background):
        start, by_column = exact
        np.add.at(parts, owner, by_column.T)
    else:
        used, position = np.unique(owner, return_inverse=True)
        start, parts[used] = _shapley(classifier, matrix, background.mean(axis=0), position)
    return Contributions(np.broadcast_to(start, len(matrix)).astype(float), pd.DataFrame(parts.T))


def _shapley(
    classifier: Classifier, matrix: Array, average: Array, owner: Array
) -> tuple[Array, Array]:
    """Each customer is one output of a single game, so that all are explained by the same few orders of columns."""

    # It brings Matplotlib, which would slow the start of every command.
    from lightshap import explain_any

    def scores(coalitions: Array) -> Array:
        return np.array(
            [
                classifier.decision_function(np.where(own[owner], matrix, average))
                for own in coalitions
            ]
        )

    columns = owner.max() + 1
    # lightshap needs two players. One without a column gets nothing.
    players = max(columns, 2)
    found = explain_any(
        scores,
        np.ones((1, players)),
        np.zeros((1, players)),
        method="permutation",
        how="sampling" if players >= _FEWEST_SAMPLED else "exact",
        # Stop after two orders, each forwards and backwards. The parts add up however few there are.
        tol=1e9,
        random_state=0,
        verbose=False,
    )
    return np.ravel(found.baseline), np.reshape(found.shap_values, (players, len(matrix)))[:columns]
