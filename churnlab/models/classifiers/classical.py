"""Nearest neighbours, a decision tree and a support vector machine. scikit-learn fits them; arrays are what is kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from churnlab.evaluation.calibration import Calibration
from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    OnStep,
    TrainingRows,
    Validation,
    clip_inputs,
)
from churnlab.record import Array

# Both take time with the square of the rows, so they learn from a sample.
_NEIGHBOUR_ROWS, _MACHINE_ROWS = 10_000, 4000
_PIECE = 4000


class _Arrays(Classifier):
    arrays_: dict[str, Array]

    def _state(self) -> ClassifierState:
        return dict(self.arrays_)

    def _restore(self, state: Any) -> None:
        self.arrays_ = state


@dataclass(eq=False, repr=False)
class NeighbourClassifier(_Arrays):
    """The outcome's rate among the nearest customers, and one more at the base rate.

    A neighbour's vote fades to nothing at the farthest one's distance, so it does not matter how ties are broken.

    Parameters
    ----------
    neighbours : int
    random_state : int
    """

    neighbours: int = 50
    random_state: int = 0

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        sample = rows.sample(_NEIGHBOUR_ROWS, self.random_state)
        self.arrays_ = {
            "points": clip_inputs(sample.X),
            "labels": sample.y,
            "counts": sample.sample_weight,
        }

    def _log_odds(self, X: Array) -> Array:
        known = TrainingRows(*(self.arrays_[name] for name in ("points", "labels", "counts")))
        index = NearestNeighbors(
            n_neighbors=min(self.neighbours + 1, len(known.y)), algorithm="brute"
        )
        distances, nearest = index.fit(known.X.astype(float)).kneighbors(
            clip_inputs(X).astype(float)
        )
        # The constant keeps rounding from deciding among customers who are all the same.
        squared = distances**2 + 1e-3
        votes = (1 - (squared / squared[:, -1:]) ** 8) * known.sample_weight[nearest]
        return np.asarray(
            logit(((votes * known.y[nearest]).sum(axis=1) + known.rate) / (votes.sum(axis=1) + 1))
        )


@dataclass(eq=False, repr=False)
class TreeClassifier(_Arrays):
    """One decision tree. Each leaf has one more customer, at the base rate.

    Parameters
    ----------
    depth, leaf_size : int
    random_state : int
    """

    depth: int = 6
    leaf_size: int = 30
    random_state: int = 0

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        options = {
            "max_depth": self.depth,
            "min_samples_leaf": self.leaf_size,
            "random_state": self.random_state,
        }
        tree = DecisionTreeClassifier(criterion="log_loss", **options).fit(*rows).tree_
        sizes, children = (
            tree.weighted_n_node_samples,
            np.column_stack([tree.children_left, tree.children_right]),
        )
        self.arrays_ = {
            # A leaf leads to itself.
            "children": np.where(children < 0, np.arange(len(sizes))[:, None], children),
            "columns": tree.feature.clip(0),
            "thresholds": tree.threshold.copy(),
            "log_odds": logit((tree.value[:, 0, 1] * sizes + rows.rate) / (sizes + 1)),
        }

    def _log_odds(self, X: Array) -> Array:
        tree, node = self.arrays_, np.zeros(len(X), int)
        for _ in range(self.depth):
            above = X[np.arange(len(X)), tree["columns"][node]] > tree["thresholds"][node]
            node = tree["children"][node, above.astype(int)]
        return np.asarray(tree["log_odds"][node])


@dataclass(eq=False, repr=False)
class SupportVectorClassifier(_Arrays):
    """A support vector machine with a Gaussian kernel, in which both classes weigh the same.

    Platt scaling on cross-validated margins gives its probabilities.

    Parameters
    ----------
    cost : float
        scikit-learn's C.
    sharpness : float
        Its gamma, times the sum of the columns' variances.
    random_state : int
    """

    cost: float = 1.0
    sharpness: float = 0.3
    random_state: int = 0

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        X, y, _ = rows.sample(_MACHINE_ROWS, self.random_state)
        X = clip_inputs(X).astype(float)
        gamma = self.sharpness / (X.var(axis=0).sum() or 1.0)
        machine, kernel = (
            SVC(C=self.cost, kernel="precomputed", class_weight="balanced"),
            rbf_kernel(X, gamma=gamma),
        )
        machine.fit(kernel, y)
        on_step(None)
        if np.bincount(y).min() >= 3:
            margins = cross_val_predict(machine, kernel, y, cv=3, method="decision_function")
        else:
            margins = machine.decision_function(kernel)
        line = Calibration.fit(y, expit(margins))
        self.arrays_ = {
            "points": X[machine.support_].astype(np.float32),
            "weights": line.slope * machine.dual_coef_[0],
            "intercept": line.slope * machine.intercept_
            + line.intercept
            + rows.log_odds
            - logit(y.mean()),
            "gamma": np.array(gamma),
        }

    def _log_odds(self, X: Array) -> Array:
        points, gamma = self.arrays_["points"].astype(float), float(self.arrays_["gamma"])
        pieces = np.array_split(clip_inputs(X).astype(float), 1 + len(X) // _PIECE)
        sums = [rbf_kernel(piece, points, gamma) @ self.arrays_["weights"] for piece in pieces]
        return np.asarray(np.concatenate(sums) + self.arrays_["intercept"])
