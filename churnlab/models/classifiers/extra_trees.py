"""Extremely randomised trees (Geurts and others, 2006), which scikit-learn grows and applies."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.tree import ExtraTreeRegressor

# scikit-learn has no public way to rebuild a tree but a pickle, which is never stored.
from sklearn.tree._tree import NODE_DTYPE, Tree

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    TrainingRows,
    ValidationSet,
)
from churnlab.models.classifiers.ranks import quantile_edges, to_ranks
from churnlab.models.classifiers.tree_paths import TreeNodes, path_contributions
from churnlab.record import Array

# Ranks run from 1 to this number, and a missing value is 0, so that a threshold fits into a byte.
_HIGHEST_RANK = 255
_MAX_ROWS_PER_TREE = 12_000
_MAX_COLUMNS_PER_CUT = 20
# The forest's mean is smoothed with this many imaginary trees that predict the base rate.
_PRIOR_TREES = 0.5


@dataclass(eq=False, repr=False, kw_only=True)
class ExtraTreesClassifier(Classifier):
    """The mean of deep trees, whose every cut is the best of a few random ones.

    The trees read each value's rank in its column, so that a skewed amount is cut where the
    customers are.

    Parameters
    ----------
    trees : int
        The number of trees.
    leaf_size : int
        The fewest rows in a leaf.
    column_share : float
        The share of the columns that each cut tries, but at most 20.
    random_state : int
        The seed for drawing rows, columns and cuts.

    Attributes
    ----------
    learned_ : dict of ndarray
        The columns' quantile `edges`, the `base_rate`, and each tree's number of nodes (`sizes`).
        Then, for the nodes of all trees in turn: the `right_children` (0 in a leaf), the `columns`
        and `thresholds` of the cuts, and the outcome's `rates`. A left child follows its parent.
    """

    trees: int = 50
    leaf_size: int = 3
    column_share: float = 0.35
    random_state: int = 0

    allows_missing = True

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return the contributions along the trees' paths, scaled from a rate to the log-odds."""
        root_sum, by_column = path_contributions(self._nodes(), self._leaves(X), X.shape[1])
        change = by_column.sum(axis=1)
        base_value = self._log_odds_of(root_sum)
        has_changed = np.abs(change) > 1e-9
        log_odds_change = self._log_odds_of(root_sum + change) - base_value
        slope = log_odds_change / np.where(has_changed, change, 1)
        return base_value + self.shift, by_column * slope[:, None]

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        edges = quantile_edges(rows.X)
        ranked = TrainingRows(_byte_ranks(rows.X, edges), rows.y, rows.sample_weight)
        column_count = int(np.clip(self.column_share * rows.X.shape[1], 1, _MAX_COLUMNS_PER_CUT))
        is_large = len(rows.y) > _MAX_ROWS_PER_TREE
        grown = []
        for seed in np.random.default_rng(self.random_state).integers(2**31, size=self.trees):
            sample = ranked.sample(_MAX_ROWS_PER_TREE, seed) if is_large else ranked
            # On labels of 0 and 1, the squared error makes the cuts of the Gini index, and sooner.
            tree = ExtraTreeRegressor(
                min_samples_leaf=self.leaf_size, max_features=column_count, random_state=seed
            )
            tree.fit(sample.X, sample.y, sample.sample_weight, check_input=False)
            grown.append(tree.tree_)
            on_step(None)

        def joined(attribute: str) -> Array:
            return np.concatenate([getattr(tree, attribute).ravel() for tree in grown])

        self._restore(
            {
                "edges": edges,
                "base_rate": np.array(rows.outcome_rate),
                "sizes": np.array([tree.node_count for tree in grown]),
                "right_children": joined("children_right").clip(0).astype(np.uint16),
                "columns": joined("feature").clip(0).astype(np.uint16),
                "thresholds": joined("threshold").clip(0).astype(np.uint8),
                "rates": joined("value").astype(np.float16),
            }
        )

    def _log_odds(self, X: Array) -> Array:
        return self._log_odds_of(self._rates[self._leaves(X)].sum(axis=1))

    def _state(self) -> ClassifierState:
        return dict(self.learned_)

    def _restore(self, state: Any) -> None:
        self.learned_ = state
        self._rates = state["rates"].astype(float)
        self._roots = np.cumsum(state["sizes"]) - state["sizes"]
        self._trees = [
            _rebuild_tree(state, slice(root, root + size))
            for root, size in zip(self._roots, state["sizes"], strict=True)
        ]

    def _leaves(self, X: Array) -> Array:
        """Return each row's leaf in each tree, numbered through all trees."""
        ranks = _byte_ranks(X, self.learned_["edges"])
        return np.asarray(np.array([tree.apply(ranks) for tree in self._trees]).T + self._roots)

    def _log_odds_of(self, rate_sum: Array) -> Array:
        smoothed = rate_sum + _PRIOR_TREES * self.learned_["base_rate"]
        return np.asarray(logit(smoothed / (len(self._trees) + _PRIOR_TREES)))

    def _nodes(self) -> TreeNodes:
        right_children = self.learned_["right_children"]
        root_of_node = np.repeat(self._roots, self.learned_["sizes"])
        cuts = np.flatnonzero(right_children)
        parents = np.arange(len(right_children))
        parents[cuts + 1] = cuts
        parents[root_of_node[cuts] + right_children[cuts]] = cuts
        return TreeNodes(parents, self.learned_["columns"], self._rates)


def _byte_ranks(X: Array, edges: Array) -> Array:
    ranks = to_ranks(X, edges, then=lambda rank: 1 + (_HIGHEST_RANK - 1) * rank)
    return np.ascontiguousarray(np.rint(np.nan_to_num(ranks)), dtype=np.float32)


def _rebuild_tree(state: dict[str, Array], part: slice) -> Tree:
    """Return scikit-learn's tree for some of the stored nodes. It can only find a row's leaf."""
    right_children = state["right_children"][part].astype(np.intp)
    is_leaf = right_children == 0
    nodes = np.zeros(len(is_leaf), NODE_DTYPE)
    nodes["left_child"] = np.where(is_leaf, -1, np.arange(len(nodes)) + 1)
    nodes["right_child"] = np.where(is_leaf, -1, right_children)
    nodes["feature"] = state["columns"][part]
    nodes["threshold"] = state["thresholds"][part]
    tree = Tree(len(state["edges"]), np.ones(1, np.intp), 1)
    values = np.zeros((len(nodes), 1, 1))
    tree.__setstate__({"max_depth": 0, "node_count": len(nodes), "nodes": nodes, "values": values})
    return tree
