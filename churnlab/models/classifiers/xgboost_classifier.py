"""Gradient-boosted trees, by XGBoost."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xgboost

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    StepCallback,
    StepLosses,
    TrainingRows,
    ValidationSet,
)
from churnlab.record import Array

_MAX_BINS = 128
_EARLY_STOPPING_ROUNDS = 30


class _StepReporter(xgboost.callback.TrainingCallback):
    """Passes XGBoost's losses to a step callback after each tree."""

    def __init__(self, on_step: StepCallback) -> None:
        super().__init__()
        self.on_step = on_step

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        """Report the latest losses. The result, False, tells XGBoost to go on."""
        latest = {name: log["logloss"][-1] for name, log in evals_log.items()}
        self.on_step(StepLosses(latest["training"], latest["validation"]) if latest else None)
        return False


@dataclass(eq=False, repr=False)
class XGBoostClassifier(Classifier):
    """XGBoost on one thread, as the folds already run side by side.

    Parameters
    ----------
    steps : int
        The number of trees, or the most trees when there are validation rows.
    depth : int
        The most levels of a tree (`max_depth`).
    learning_rate : float
        How much of each tree's correction is applied (`eta`).
    row_share, column_share : float
        The shares of the rows and columns that a tree sees (`subsample`, `colsample_bytree`).
    leaf_weight : float
        The least total weight in a leaf (`min_child_weight`).
    penalty : float
        The L2 penalty on the leaves' values (`lambda`).
    random_state : int
        The seed for drawing rows and columns.
    """

    steps: int = 1000
    depth: int = 4
    learning_rate: float = 0.08
    row_share: float = 0.8
    column_share: float = 0.5
    leaf_weight: float = 2.0
    penalty: float = 5.0
    random_state: int = 0

    def keep_steps(self, steps: int) -> None:
        """Drop the trees after the first `steps`."""
        tree_count = min(steps, self.booster_.num_boosted_rounds())
        self.booster_: xgboost.Booster = self.booster_[:tree_count]

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return TreeSHAP values, whose base is the training rows' average and not `typical`."""
        shap = self.booster_.predict(xgboost.DMatrix(X), pred_contribs=True).astype(float)
        return shap[:, -1] + self.shift, shap[:, :-1]

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        training = xgboost.QuantileDMatrix(
            rows.X, rows.y, weight=rows.sample_weight, max_bin=_MAX_BINS, nthread=1
        )
        eval_sets = []
        if validation is not None:
            held_out = xgboost.QuantileDMatrix(
                *validation, ref=training, max_bin=_MAX_BINS, nthread=1
            )
            eval_sets = [(training, "training"), (held_out, "validation")]
        self.booster_ = xgboost.train(
            self._booster_params(),
            training,
            self.steps,
            evals=eval_sets,
            early_stopping_rounds=_EARLY_STOPPING_ROUNDS if eval_sets else None,
            callbacks=[_StepReporter(on_step)],
            verbose_eval=False,
        )
        if eval_sets:
            self.best_steps_ = self.booster_.best_iteration + 1

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(self.booster_.inplace_predict(X, predict_type="margin"))

    def _state(self) -> ClassifierState:
        return {"trees.ubj": bytes(self.booster_.save_raw("ubj"))}

    def _restore(self, state: Any) -> None:
        self.booster_ = xgboost.Booster(model_file=bytearray(state["trees.ubj"]))

    def _booster_params(self) -> dict[str, Any]:
        return {
            "objective": "binary:logistic",
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": self.row_share,
            "colsample_bytree": self.column_share,
            "min_child_weight": self.leaf_weight,
            "lambda": self.penalty,
            "max_bin": _MAX_BINS,
            "nthread": 1,
            "seed": self.random_state,
        }
