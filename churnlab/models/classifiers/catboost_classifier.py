"""Gradient-boosted trees that ask one question at each level, by CatBoost."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import catboost
import numpy as np

from churnlab.errors import InputError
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


class _Report:
    """CatBoost would turn an exception into one of its own, so it is kept until the fit has ended."""

    def __init__(self, on_step: OnStep) -> None:
        self.on_step = on_step
        self.error: Exception | None = None

    def after_iteration(self, info: Any) -> bool:
        latest = {name: log["Logloss"][-1] for name, log in info.metrics.items()}
        try:
            self.on_step(
                (latest["learn"], latest["validation"]) if "validation" in latest else None
            )
        except Exception as error:
            self.error = error
        return self.error is None


@dataclass(eq=False, repr=False, kw_only=True)
class CatBoostClassifier(Classifier):
    """CatBoost on one thread, as folds already run side by side.

    Parameters
    ----------
    steps : int
        The number of trees, or the most trees when there are validation rows.
    learning_rate : float
        On a small table. See `paced`.
    depth, column_share, penalty
        CatBoost's `depth`, `rsm` and `l2_leaf_reg`.
    random_state : int
    """

    steps: int = 1000
    learning_rate: float = 0.08
    depth: int = 5
    column_share: float = 0.4
    penalty: float = 3.0
    random_state: int = 0

    def keep_steps(self, steps: int) -> None:
        self.booster_.shrink(min(steps, self.booster_.tree_count_))

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """TreeSHAP, which starts from the training rows' average."""
        parts = self.booster_.get_feature_importance(
            catboost.Pool(X), type="ShapValues", thread_count=1
        )
        return parts[:, -1] + self.shift, parts[:, :-1]

    def _state(self) -> ClassifierState:
        with tempfile.TemporaryDirectory() as folder:
            self.booster_.save_model(path := Path(folder) / "trees.cbm")
            return {path.name: path.read_bytes()}

    def _restore(self, state: Any) -> None:
        self.booster_ = catboost.CatBoost().load_model(blob=state["trees.cbm"])

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        if (rows.X[0] == rows.X).all():
            raise InputError(
                "These customers hardly differ, so CatBoost has nothing to learn from. Add columns."
            )
        report, options = _Report(on_step), self._options(len(rows.y))
        self.booster_ = catboost.CatBoost(options)
        waiting = None if validation is None else patience(options["learning_rate"])
        training = catboost.Pool(rows.X, rows.y, weight=rows.sample_weight, thread_count=1)
        self.booster_.fit(
            training, eval_set=validation, early_stopping_rounds=waiting, callbacks=[report]
        )
        if report.error:
            raise report.error
        if validation is not None:
            self.best_steps_ = self.booster_.get_best_iteration() + 1

    def _log_odds(self, X: Array) -> Array:
        return np.asarray(
            self.booster_.predict(catboost.Pool(X, thread_count=1), "RawFormulaVal", thread_count=1)
        )

    def _options(self, rows: int) -> dict[str, Any]:
        return {
            "loss_function": "Logloss",
            "iterations": self.steps,
            "learning_rate": paced(self.learning_rate, rows),
            "depth": self.depth,
            "rsm": self.column_share,
            "l2_leaf_reg": self.penalty,
            "border_count": 63,
            "use_best_model": False,
            "thread_count": 1,
            "random_seed": self.random_state,
            "allow_writing_files": False,
            "logging_level": "Silent",
        }
