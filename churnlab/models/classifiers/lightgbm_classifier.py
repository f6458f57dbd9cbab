"""Gradient-boosted trees that grow leaf by leaf, by LightGBM."""

import logging
import math
import re
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import lightgbm
import numpy as np

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    StepLosses,
    TrainingRows,
    ValidationSet,
)
from churnlab.models.classifiers.boosting import early_stopping_rounds, scaled_learning_rate
from churnlab.models.classifiers.tree_paths import TreeNodes, path_contributions
from churnlab.record import Array

# LightGBM would print its messages to standard output, and spoil the command line's --json.
lightgbm.register_logger(logging.getLogger(__name__))

# No candidate's setting is among these, so that all candidates can share the binned rows.
_BINNING_PARAMS = {
    "max_bin": 63,
    "bin_construct_sample_cnt": 20_000,
    "data_random_seed": 0,
    "feature_pre_filter": False,
    "num_threads": 1,
    "verbosity": -1,
}
# The training loss only draws a curve, so it is measured on about this many rows.
_ROWS_FOR_TRAINING_LOSS = 1500
_MAX_LEAVES_FOR_SHAP = 40


class _BinnedRows(NamedTuple):
    """The training rows in LightGBM's bins and, with validation, the rows that are watched."""

    training: lightgbm.Dataset
    watched: tuple[lightgbm.Dataset, ...]


@dataclass(eq=False, repr=False, kw_only=True)
class LightGBMClassifier(Classifier):
    """LightGBM on one thread, as the folds already run side by side.

    Parameters
    ----------
    steps : int
        The number of trees, or the most trees when there are validation rows.
    learning_rate : float
        The rate on a small table. `boosting.scaled_learning_rate` raises it on a large one.
    leaves : int
        The most leaves of a tree (`num_leaves`).
    leaf_size : int
        The fewest rows in a leaf (`min_data_in_leaf`), but at most about a tenth of all rows.
    column_share : float
        The share of the columns that a tree sees (`feature_fraction`).
    split_share : float
        The share of those columns that each split sees (`feature_fraction_bynode`).
    penalty : float
        The L2 penalty on the leaves' values (`lambda_l2`).
    cuts : {"best", "random"}
        Where a column is cut. Random cuts (`extra_trees`) make smoother models.
    random_state : int
        The seed for drawing columns and cuts.
    """

    steps: int = 1000
    learning_rate: float = 0.06
    leaves: int = 12
    leaf_size: int = 30
    column_share: float = 0.4
    split_share: float = 1.0
    penalty: float = 10.0
    cuts: str = "best"
    random_state: int = 0

    allows_missing = True
    # What `_read_nodes` gives, once a contribution has needed it.
    _nodes = cast("tuple[TreeNodes, Array] | None", None)

    def keep_steps(self, steps: int) -> None:
        """Drop the trees after the first `steps`."""
        self._load_trees(self.booster_.model_to_string(num_iteration=steps))

    def column_gains(self) -> Array:
        """Return how much the cuts of each column have lowered the training loss."""
        return np.asarray(self.booster_.feature_importance("gain"))

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return TreeSHAP values or, for deep trees, the contributions along their paths.

        The base of both is the training rows' average, and not `typical`.
        """
        if self.leaves <= _MAX_LEAVES_FOR_SHAP:
            shap = np.asarray(self.booster_.predict(X, pred_contrib=True, num_threads=1))
            return shap[:, -1] + self.shift, shap[:, :-1]
        if self._nodes is None:
            self._nodes = _read_nodes(self.booster_.model_to_string())
        nodes, first_leaves = self._nodes
        leaves = np.reshape(self.booster_.predict(X, pred_leaf=True, num_threads=1), (len(X), -1))
        base_value, by_column = path_contributions(nodes, first_leaves + leaves, X.shape[1])
        return base_value + self.shift, by_column

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        params = self._booster_params(len(rows.y))
        binned = rows.shared("LightGBM's bins", lambda: _bin_rows(rows, validation))
        booster = lightgbm.Booster(params, binned.training)
        for name, watched in zip(StepLosses._fields, binned.watched, strict=False):
            booster.add_valid(watched, name)

        patience = early_stopping_rounds(params["learning_rate"])
        best_loss = math.inf
        for step in range(1, self.steps + 1):
            booster.update()
            if validation is None:
                on_step(None)
                continue
            # Each result is a tuple of the rows' name, the metric's name, the value and more.
            losses = StepLosses(*(float(result[2]) for result in booster.eval_valid()))
            on_step(losses)
            if losses.validation < best_loss:
                best_loss = losses.validation
                self.best_steps_ = step
            if step - (self.best_steps_ or 0) >= patience:
                break
        # A booster that has trained holds on to its rows, so only a copy of its trees is kept.
        self._load_trees(booster.model_to_string())

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(self.booster_.predict(X, raw_score=True, num_threads=1))

    def _state(self) -> ClassifierState:
        return {"trees.txt": self.booster_.model_to_string().encode()}

    def _restore(self, state: Any) -> None:
        self._load_trees(state["trees.txt"].decode())

    def _load_trees(self, model_text: str) -> None:
        self.booster_ = lightgbm.Booster(model_str=model_text)
        self._nodes = None

    def _booster_params(self, row_count: int) -> dict[str, Any]:
        return {
            **_BINNING_PARAMS,
            "objective": "binary",
            "learning_rate": scaled_learning_rate(self.learning_rate, row_count),
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(self.leaf_size, 1 + row_count // 10),
            "feature_fraction": self.column_share,
            "feature_fraction_bynode": self.split_share,
            "lambda_l2": self.penalty,
            "extra_trees": self.cuts == "random",
            # A cut sets one value of a small category apart, and a group of values of a larger one.
            "max_cat_to_onehot": 8,
            "min_data_per_group": 20,
            "cat_smooth": 20,
            # Otherwise LightGBM times row-wise and column-wise histograms and picks the faster, so
            # the result could depend on the clock.
            "force_col_wise": True,
            "seed": self.random_state,
        }


def _bin_rows(rows: TrainingRows, validation: ValidationSet | None) -> _BinnedRows:
    def binned(X: Array, y: Array, **options: Any) -> lightgbm.Dataset:
        categories = list(rows.categories)
        return lightgbm.Dataset(
            X, y, categorical_feature=categories, params=_BINNING_PARAMS, **options
        ).construct()

    training = binned(rows.X, rows.y, weight=rows.sample_weight)
    if validation is None:
        return _BinnedRows(training, watched=())
    sample = rows.sample(_ROWS_FOR_TRAINING_LOSS, seed=0)
    watched_training = binned(sample.X, sample.y, weight=sample.sample_weight, reference=training)
    return _BinnedRows(training, (watched_training, binned(*validation, reference=training)))


def _read_nodes(model_text: str) -> tuple[TreeNodes, Array]:
    """Return the nodes of a model's trees, and the number of each tree's first leaf among them."""

    def lines(name: str) -> list[Array]:
        found = re.findall(rf"^{name}=(.*)$", model_text, re.MULTILINE)
        return [np.array(line.split(), dtype=float) for line in found]

    names = ("left_child", "right_child", "split_feature", "internal_value", "leaf_value")
    parents = []
    columns = []
    values = []
    first_leaves = []
    root = 0
    for left, right, cut_columns, cut_values, leaf_values in zip(*map(lines, names), strict=True):
        # The cuts are numbered first, and then the leaves, of which LightGBM calls the first -1.
        cut_count = len(cut_columns)
        children = np.array([left, right], dtype=int)
        parent = np.zeros(cut_count + len(leaf_values), int)
        parent[np.where(children < 0, cut_count - 1 - children, children)] = np.arange(cut_count)
        parents.append(root + parent)
        columns += [cut_columns, np.zeros(len(leaf_values))]
        values += [cut_values, leaf_values]
        first_leaves.append(root + cut_count)
        root += len(parent)
    nodes = TreeNodes(
        np.concatenate(parents), np.concatenate(columns).astype(int), np.concatenate(values)
    )
    return nodes, np.array(first_leaves)
