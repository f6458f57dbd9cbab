"""One decision tree. scikit-learn grows it, and only its arrays are kept."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.tree import DecisionTreeClassifier

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    TrainingRows,
    ValidationSet,
)
from churnlab.record import Array


@dataclass(eq=False, repr=False)
class TreeClassifier(Classifier):
    """One decision tree.

    Each leaf's rate is smoothed with one imaginary row at the base rate, so it is never 0 or 1.

    Parameters
    ----------
    depth : int
        The most levels of the tree.
    leaf_size : int
        The fewest rows in a leaf.
    random_state : int
        The seed that breaks ties between splits.

    Attributes
    ----------
    nodes_ : dict of ndarray
        For each node: its left and right `children`, the one of the `columns` that it splits, at
        which of the `thresholds`, and its `log_odds`. Both children of a leaf are the leaf itself.
    """

    depth: int = 6
    leaf_size: int = 30
    random_state: int = 0

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        estimator = DecisionTreeClassifier(
            criterion="log_loss",
            max_depth=self.depth,
            min_samples_leaf=self.leaf_size,
            random_state=self.random_state,
        )
        tree = estimator.fit(rows.X, rows.y, sample_weight=rows.sample_weight).tree_
        sizes = tree.weighted_n_node_samples
        positives = tree.value[:, 0, 1] * sizes
        children = np.column_stack([tree.children_left, tree.children_right])
        # scikit-learn marks a leaf by negative children and a negative column.
        itself = np.arange(len(sizes))[:, None]
        self.nodes_ = {
            "children": np.where(children < 0, itself, children),
            "columns": tree.feature.clip(0),
            "thresholds": tree.threshold.copy(),
            "log_odds": logit((positives + rows.outcome_rate) / (sizes + 1)),
        }

    def _log_odds(self, X: Array) -> Array:
        # All rows go down the tree together. One that has reached a leaf stays there.
        node = np.zeros(len(X), int)
        for _ in range(self.depth):
            values = X[np.arange(len(X)), self.nodes_["columns"][node]]
            goes_right = values > self.nodes_["thresholds"][node]
            node = self.nodes_["children"][node, goes_right.astype(int)]
        return np.asarray(self.nodes_["log_odds"][node])

    def _state(self) -> ClassifierState:
        return dict(self.nodes_)

    def _restore(self, state: Any) -> None:
        self.nodes_ = state
