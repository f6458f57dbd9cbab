"""Gradient-boosted symmetric trees, which use one split for a whole level, by CatBoost."""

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
    StepCallback,
    StepLosses,
    TrainingRows,
    ValidationSet,
)
from churnlab.models.classifiers.boosting import early_stopping_rounds, scaled_learning_rate
from churnlab.record import Array


class _StepReporter:
    """Passes CatBoost's losses to a step callback after each tree.

    CatBoost would turn the callback's exception into one of its own, so that is kept in `error`
    until the fit has ended.
    """

    def __init__(self, on_step: StepCallback) -> None:
        self.on_step = on_step
        self.error: Exception | None = None

    def after_iteration(self, info: Any) -> bool:
        """Report the latest losses, and return whether CatBoost may go on."""
        latest = {name: log["Logloss"][-1] for name, log in info.metrics.items()}
        losses = None
        if "validation" in latest:
            losses = StepLosses(latest["learn"], latest["validation"])
        try:
            self.on_step(losses)
        except Exception as error:
            self.error = error
        return self.error is None


@dataclass(eq=False, repr=False, kw_only=True)
class CatBoostClassifier(Classifier):
    """CatBoost on one thread, as the folds already run side by side.

    Parameters
    ----------
    steps : int
        The number of trees, or the most trees when there are validation rows.
    learning_rate : float
        The rate on a small table. `boosting.scaled_learning_rate` raises it on a large one.
    depth : int
        The levels of a tree.
    column_share : float
        The share of the columns that each split sees (`rsm`).
    penalty : float
        The L2 penalty on the leaves' values (`l2_leaf_reg`).
    random_state : int
        The seed for drawing rows and columns.
    """

    steps: int = 1000
    learning_rate: float = 0.1
    depth: int = 5
    column_share: float = 0.4
    penalty: float = 3.0
    random_state: int = 0

    allows_missing = True

    def keep_steps(self, steps: int) -> None:
        """Drop the trees after the first `steps`."""
        self.booster_.shrink(min(steps, self.booster_.tree_count_))

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return TreeSHAP values, whose base is the training rows' average and not `typical`."""
        shap = self.booster_.get_feature_importance(
            catboost.Pool(X), type="ShapValues", thread_count=1
        )
        return shap[:, -1] + self.shift, shap[:, :-1]

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        all_rows_equal = (np.nan_to_num(rows.X[0]) == np.nan_to_num(rows.X)).all()
        if all_rows_equal:
            raise InputError(
                "These customers hardly differ, so CatBoost has nothing to learn from. Add columns."
            )
        params = self._booster_params(len(rows.y))
        patience = None if validation is None else early_stopping_rounds(params["learning_rate"])
        training = catboost.Pool(rows.X, rows.y, weight=rows.sample_weight, thread_count=1)
        reporter = _StepReporter(on_step)
        self.booster_ = catboost.CatBoost(params)
        self.booster_.fit(
            training, eval_set=validation, early_stopping_rounds=patience, callbacks=[reporter]
        )
        if reporter.error:
            raise reporter.error
        if validation is not None:
            self.best_steps_ = self.booster_.get_best_iteration() + 1

    def _log_odds(self, X: Array) -> Array:
        pool = catboost.Pool(X, thread_count=1)
        return np.asarray(self.booster_.predict(pool, "RawFormulaVal", thread_count=1))

    def _state(self) -> ClassifierState:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "trees.cbm"
            self.booster_.save_model(path)
            return {"trees.cbm": path.read_bytes()}

    def _restore(self, state: Any) -> None:
        self.booster_ = catboost.CatBoost().load_model(blob=state["trees.cbm"])

    def _booster_params(self, row_count: int) -> dict[str, Any]:
        return {
            "loss_function": "Logloss",
            "iterations": self.steps,
            "learning_rate": scaled_learning_rate(self.learning_rate, row_count),
            "depth": self.depth,
            "rsm": self.column_share,
            "l2_leaf_reg": self.penalty,
            "border_count": 63,
            # These two halve the time of a fit, and lose nothing on the benchmark's tables.
            "leaf_estimation_iterations": 1,
            "bootstrap_type": "Bernoulli",
            "subsample": 0.7,
            "use_best_model": False,
            "thread_count": 1,
            "random_seed": self.random_state,
            "allow_writing_files": False,
            "logging_level": "Silent",
        }
