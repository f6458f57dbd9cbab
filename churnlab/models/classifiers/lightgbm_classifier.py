"""Gradient-boosted trees that grow leaf by leaf, by LightGBM."""

import logging
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    OnStep,
    TrainingRows,
    Validation,
    paced,
    patience,
)
from churnlab.record import Array

# LightGBM would print its remarks, and standard output belongs to --json.
lightgbm.register_logger(logging.getLogger(__name__))


@dataclass(eq=False, repr=False, kw_only=True)
class LightGBMClassifier(Classifier):
    """LightGBM on one thread, as folds already run side by side.

    Parameters
    ----------
    steps : int
        The number of trees, or the most trees when there are validation rows.
    learning_rate : float
        On a small table. See `paced`.
    leaves, leaf_size, column_share, split_share, penalty
        LightGBM's `num_leaves`, `min_data_in_leaf`, `feature_fraction`, `feature_fraction_bynode` and `lambda_l2`.
    cuts : {"best", "random"}
        Random cuts are LightGBM's `extra_trees`, and make smoother models.
    random_state : int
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
        self._adopt(self.booster_.model_to_string(num_iteration=steps))

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """TreeSHAP, which starts from the training rows' average."""
        parts = np.asarray(self.booster_.predict(X, pred_contrib=True, num_threads=1))
        return parts[:, -1] + self.shift, parts[:, :-1]

    def _state(self) -> ClassifierState:
        return {"trees.txt": self.booster_.model_to_string().encode()}

    def _restore(self, state: Any) -> None:
        self._adopt(state["trees.txt"].decode())

    def _adopt(self, trees: str) -> None:
        self.booster_ = lightgbm.Booster(model_str=trees)

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        options = self._options(len(rows.y))
        training = lightgbm.Dataset(rows.X, rows.y, weight=rows.sample_weight, params=options)
        booster, losses = lightgbm.Booster(options, training), []
        if validation is not None:
            booster.add_valid(
                lightgbm.Dataset(*validation, reference=training, params=options), "validation"
            )
        for step in range(1, self.steps + 1):
            booster.update()
            if validation is None:
                on_step(None)
                continue
            losses.append(booster.eval_valid()[0][2])
            on_step((booster.eval_train()[0][2], losses[-1]))
            self.best_steps_ = int(np.argmin(losses)) + 1
            if step - self.best_steps_ >= patience(options["learning_rate"]):
                break
        # A booster that has trained holds on to its rows.
        self._adopt(booster.model_to_string())

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(self.booster_.predict(X, raw_score=True, num_threads=1))

    def _options(self, rows: int) -> dict[str, Any]:
        return {
            "objective": "binary",
            "learning_rate": paced(self.learning_rate, rows),
            "num_leaves": self.leaves,
            "min_data_in_leaf": min(self.leaf_size, 1 + rows // 10),
            "feature_fraction": self.column_share,
            "feature_fraction_bynode": self.split_share,
            "lambda_l2": self.penalty,
            "extra_trees": self.cuts == "random",
            "max_bin": 63,
            # Left to itself, it times both ways, and the result could depend on the clock.
            "force_col_wise": True,
            "num_threads": 1,
            "seed": self.random_state,
            "verbosity": -1,
        }
