"""Gradient-boosted trees, by XGBoost."""

from typing import Any

import numpy as np
import xgboost

from churnlab.models.classifiers.base import (
    Classifier,
    ClassifierState,
    OnStep,
    TrainingRows,
    Validation,
)
from churnlab.record import Array

_BINS = 128
_PATIENCE = 30


class _Report(xgboost.callback.TrainingCallback):
    def __init__(self, on_step: OnStep) -> None:
        super().__init__()
        self.on_step = on_step

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        latest = {name: log["logloss"][-1] for name, log in evals_log.items()}
        self.on_step((latest["training"], latest["validation"]) if latest else None)
        return False


class XGBoostClassifier(Classifier):
    """XGBoost on one thread, as folds already run side by side.

    Parameters
    ----------
    steps : int
        The number of trees, or the most trees when there are validation rows.
    depth, learning_rate, row_share, column_share, leaf_weight, penalty
        XGBoost's `max_depth`, `eta`, `subsample`, `colsample_bytree`, `min_child_weight` and `lambda`.
    random_state : int
    """

    booster_: xgboost.Booster

    def __init__(
        self,
        steps: int = 1000,
        depth: int = 4,
        learning_rate: float = 0.08,
        row_share: float = 0.8,
        column_share: float = 0.5,
        leaf_weight: float = 2.0,
        penalty: float = 5.0,
        random_state: int = 0,
    ) -> None:
        self.steps = steps
        self.depth = depth
        self.learning_rate = learning_rate
        self.row_share = row_share
        self.column_share = column_share
        self.leaf_weight = leaf_weight
        self.penalty = penalty
        self.random_state = random_state

    def keep_steps(self, steps: int) -> None:
        self.booster_ = self.booster_[: min(steps, self.booster_.num_boosted_rounds())]

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """TreeSHAP, which starts from the training rows' average."""
        parts = self.booster_.predict(xgboost.DMatrix(X), pred_contribs=True).astype(float)
        return parts[:, -1] + self.shift, parts[:, :-1]

    def _state(self) -> ClassifierState:
        return {"trees.ubj": bytes(self.booster_.save_raw("ubj"))}

    def _restore(self, state: Any) -> None:
        self.booster_ = xgboost.Booster(model_file=bytearray(state["trees.ubj"]))

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        training = xgboost.QuantileDMatrix(
            rows.X, rows.y, weight=rows.sample_weight, max_bin=_BINS, nthread=1
        )
        watched = []
        if validation is not None:
            held_out = xgboost.QuantileDMatrix(*validation, ref=training, max_bin=_BINS, nthread=1)
            watched = [(training, "training"), (held_out, "validation")]
        self.booster_ = xgboost.train(
            self._options(),
            training,
            self.steps,
            evals=watched,
            early_stopping_rounds=_PATIENCE if watched else None,
            callbacks=[_Report(on_step)],
            verbose_eval=False,
        )
        if watched:
            self.best_steps_ = self.booster_.best_iteration + 1

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(self.booster_.inplace_predict(X, predict_type="margin"))

    def _options(self) -> dict[str, Any]:
        return {
            "objective": "binary:logistic",
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": self.row_share,
            "colsample_bytree": self.column_share,
            "min_child_weight": self.leaf_weight,
            "lambda": self.penalty,
            "max_bin": _BINS,
            "nthread": 1,
            "seed": self.random_state,
        }
