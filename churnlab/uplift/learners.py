"""The learners of each customer's effect, as they are fitted on one fold's training rows.

The T-learner subtracts a model of the control group from a model of the offer's arm. The R-learner
(Nie and Wager 2021) and the doubly robust learner (Kennedy 2023) first take the predicted outcome
away, and then model the effect itself, which is usually far simpler than the outcome.
"""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from churnlab.record import Array

# The names of the learners, in the order of a prediction's last axis.
LEARNERS = ("T-learner", "R-learner", "Doubly robust forest", "Linear R-learner")

_COMMON = {
    "objective": "regression",
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "verbosity": -1,
}
# The ridge penalty, as a number of rows without any effect.
_RIDGE_ROWS = 2000


@dataclass(frozen=True)
class EffectLearners:
    """The learners that model one offer's effect directly.

    Attributes
    ----------
    boosted, forest
        The R-learner's boosted trees, and the doubly robust learner's random forest.
    weights
        The linear R-learner's weight for each column.
    """

    boosted: lightgbm.Booster
    forest: lightgbm.Booster
    weights: Array


@dataclass(frozen=True)
class FoldLearners:
    """One fold's `outcome_models`, one for each arm, and `effect_learners`, one for each offer."""

    outcome_models: list[lightgbm.Booster]
    effect_learners: list[EffectLearners]

    def predict(self, matrix: Array, outcomes: Array | None = None) -> Array:
        """Return the effects, but for a constant, as an array of rows by offers by LEARNERS.

        `outcomes` is the result of `predict_outcomes`, if the caller has that already.
        """
        if outcomes is None:
            outcomes = predict_outcomes(self.outcome_models, matrix)
        by_offer = [
            [
                outcomes[:, offer] - outcomes[:, 0],
                _predict(learners.boosted, matrix),
                _predict(learners.forest, matrix),
                matrix @ learners.weights,
            ]
            for offer, learners in enumerate(self.effect_learners, start=1)
        ]
        return np.array(by_offer).transpose(2, 0, 1)


def predict_outcomes(outcome_models: list[lightgbm.Booster], matrix: Array) -> Array:
    """Return each row's predicted outcome in each arm."""
    return np.column_stack([_predict(model, matrix) for model in outcome_models])


def fit_outcome_model(matrix: Array, outcome: Array, is_amount: bool) -> lightgbm.Booster:
    """Fit boosted trees to the outcome of one arm's rows."""
    settings = {
        "objective": "regression" if is_amount else "binary",
        "learning_rate": 0.12,
        "num_leaves": 6,
        "min_data_in_leaf": _leaf_size(len(outcome), share=0.005),
        "lambda_l2": 20 if is_amount else 5,
    }
    return _train(settings, lightgbm.Dataset(matrix, outcome, params=_COMMON), rounds=80)


def fit_effect_learners(
    matrix: Array, outcome: Array, is_treated: Array, propensity: Array, predicted: Array
) -> EffectLearners:
    """Fit the learners of one offer's effect, on the rows of its arm and of the control group.

    Parameters
    ----------
    matrix, outcome, is_treated
        The rows' encoded columns, their outcome, and whether they got the offer.
    propensity
        Each row's chance of that, given that it is in one of the two arms.
    predicted
        Each row's outcome in the control group and with the offer, by models that did not see it.
    """
    without, with_offer = predicted.T
    surprise = is_treated - propensity
    # The R-learner regresses the outcome's residual on the arm's.
    residual = outcome - (propensity * with_offer + (1 - propensity) * without)
    weight = surprise**2 / np.mean(surprise**2)
    scores = residual / surprise
    scores -= np.average(scores, weights=weight)
    own_prediction = np.where(is_treated, with_offer, without)
    robust_scores = (
        with_offer
        - without
        + (outcome - own_prediction) * surprise / (propensity * (1 - propensity))
    )

    # Both sets of trees use the same bins, which take a good part of the time to find.
    binned = lightgbm.Dataset(matrix, scores, weight=weight, params=_COMMON, free_raw_data=False)
    boosted_settings = {
        "learning_rate": 0.07,
        "num_leaves": 6,
        "min_data_in_leaf": _leaf_size(len(outcome), share=0.008),
        "lambda_l2": 200,
    }
    boosted = _train(boosted_settings, binned, rounds=80)
    binned.set_label(robust_scores)
    # LightGBM would ignore weights of exactly 1, and keep the earlier ones.
    binned.set_weight(np.full(len(outcome), 1 + 1e-6))
    forest_settings = {
        "boosting": "rf",
        "num_leaves": 32,
        "min_data_in_leaf": _leaf_size(len(outcome), share=0.004),
        "bagging_fraction": 0.4,
        "bagging_freq": 1,
    }
    forest = _train(forest_settings, binned, rounds=40)

    weighted = matrix * weight[:, None].astype(matrix.dtype)
    penalised = weighted.T @ matrix + _RIDGE_ROWS * np.eye(matrix.shape[1])
    return EffectLearners(boosted, forest, np.linalg.solve(penalised, weighted.T @ scores))


def _leaf_size(row_count: int, share: float) -> int:
    return int(np.clip(share * row_count, 20, 1000))


def _train(settings: dict[str, Any], rows: lightgbm.Dataset, rounds: int) -> lightgbm.Booster:
    return lightgbm.train({**_COMMON, **settings}, rows, rounds)


def _predict(booster: lightgbm.Booster, matrix: Array) -> Array:
    if not len(matrix):
        return np.zeros(0)
    return np.asarray(booster.predict(matrix, num_threads=1))
