"""Gradient-boosted trees that grow leaf by leaf, by LightGBM."""

import logging
from dataclasses import dataclass
from typing import Any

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
from churnlab.record import Array

# LightGBM would print its messages to standard output, and spoil the command line's --json.
lightgbm.register_logger(logging.getLogger(__name__))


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

    def keep_steps(self, steps: int) -> None:
        """Drop the trees after the first `steps`."""
        self._load_trees(self.booster_.model_to_string(num_iteration=steps))

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return TreeSHAP values, whose base is the training rows' average and not `typical`."""
        shap = np.asarray(self.booster_.predict(X, pred_contrib=True, num_threads=1))
        return shap[:, -1] + self.shift, shap[:, :-1]

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        params = self._booster_params(len(rows.y))
        training = lightgbm.Dataset(rows.X, rows.y, weight=rows.sample_weight, params=params)
        booster = lightgbm.Booster(params, training)
        if validation is not None:
            held_out = lightgbm.Dataset(*validation, reference=training, params=params)
            booster.add_valid(held_out, "validation")

        patience = early_stopping_rounds(params["learning_rate"])
        validation_losses = []
        for step in range(1, self.steps + 1):
            booster.update()
            if validation is None:
                on_step(None)
                continue
            validation_losses.append(_loss_of(booster.eval_valid()))
            on_step(StepLosses(_loss_of(booster.eval_train()), validation_losses[-1]))
            self.best_steps_ = int(np.argmin(validation_losses)) + 1
            if step - self.best_steps_ >= patience:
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

    def _booster_params(self, row_count: int) -> dict[str, Any]:
        return {
            "objective": "binary",
            "learning_rate": scaled_learning_rate(self.learning_rate, row_count),
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(self.leaf_size, 1 + row_count // 10),
            "feature_fraction": self.column_share,
            "feature_fraction_bynode": self.split_share,
            "lambda_l2": self.penalty,
            "extra_trees": self.cuts == "random",
            "max_bin": 63,
            # Otherwise LightGBM times row-wise and column-wise histograms and picks the faster, so
            # the result could depend on the clock.
            "force_col_wise": True,
            "num_threads": 1,
            "seed": self.random_state,
            "verbosity": -1,
        }


def _loss_of(results: list[Any]) -> float:
    """Take the loss from LightGBM's list of (rows' name, metric's name, value, ...) tuples."""
    return float(results[0][2])
