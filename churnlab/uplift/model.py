"""Learn each customer's effect under the evaluation protocol.

The learners are cross-fitted on the development rows, where they are also blended, and shrunk by
how much of their spread comes true. The test rows are scored once. Only if customers are found to
differ are the learners fitted again on all rows, unless the test is so large that they take a
sample anyway. Otherwise everyone gets the average effect.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np
import scipy

from churnlab.data.encoding import TableEncoder
from churnlab.data.sampling import subsample_rows
from churnlab.evaluation.splits import FOLDS, NO_FOLD, TEST_ONE_IN, TEST_PART, stratified_positions
from churnlab.models.parallel import for_each_fold
from churnlab.record import Array
from churnlab.uplift.learners import (
    LEARNERS,
    FoldLearners,
    fit_effect_learners,
    fit_outcome_model,
    predict_outcomes,
)
from churnlab.uplift.randomised_test import CONTROL, RandomisedTest
from churnlab.uplift.results import Blend
from churnlab.value.base_rate import shift_to_true_rate

# The chance of finding a difference between customers where there is none, shared among the offers.
_FALSE_ALARM_RATE = 0.05
# A fit learns from at most this many rows of each arm.
_MAX_ROWS_PER_ARM = 60_000
# Amounts beyond this quantile of those that are not zero are learned from as if they lay on it.
_AMOUNT_QUANTILE = 0.99
# At this z-score on the development rows, stacked weights count as much as equal ones.
_STACKING_Z = 3
# The learners are held back by their penalties, so a blend may be stretched, but only this far.
_MAX_SLOPE = 1.5
# After the last fit, the centres are found from this many rows of each fold.
_ROWS_FOR_CENTRES = 5000


@dataclass(frozen=True)
class UpliftModel:
    """What gives any customer's effect for each offer.

    Attributes
    ----------
    encoder
        Turns the customers' columns into a matrix.
    blends
        The `Blend` of each offer.
    folds
        The learners of each fold. There are none if no offer's effect differs between customers.
    centres
        The mean prediction of each fold, as an array of folds by offers by LEARNERS. It is taken
        over the rows that the offer's average effect is from, who may have been picked for it.
    """

    encoder: TableEncoder
    blends: tuple[Blend, ...]
    folds: Sequence[FoldLearners]
    centres: Array

    def effects(self, matrix: Array, fold: Array) -> Array:
        """Return each row's effect, with a column for each offer.

        A row with a `fold` is scored by the fit that never saw it, and any other by all fits.
        """
        averages = np.array([blend.average for blend in self.blends])
        if not self.folds:
            return np.tile(averages, (len(matrix), 1))
        slopes = np.array([blend.slope for blend in self.blends])
        predictions = _predict(self.folds, self.centres, matrix, fold)
        return np.asarray(averages + slopes * _blended(predictions, self.blends))


@dataclass(frozen=True)
class UpliftFit:
    """A `model`, with what it gave for the rows of its test. Each array has an entry for each.

    Attributes
    ----------
    model
        The model.
    fold, is_test
        Each row's fold, and whether it is a test row.
    ranking
        The blend's effects before shrinking, by fits to the development rows that did not see it.
    scores
        The unbiased `effect_scores`, which such predictions are judged by.
    risk
        The outcome that the same fits predict without an offer.
    """

    model: UpliftModel
    fold: Array
    is_test: Array
    ranking: Array
    scores: Array
    risk: Array


def fit_uplift(
    test: RandomisedTest, on_stage: Callable[[str], object] = lambda stage: None
) -> UpliftFit:
    """Learn each customer's effect from a test. `on_stage` is told of each stage, and may raise."""
    is_high = (test.outcome > np.median(test.outcome)).astype(int)
    position = stratified_positions(is_high, test.customer)
    fold = position % FOLDS
    is_test = position % TEST_ONE_IN == TEST_PART
    is_development = ~is_test
    encoder = TableEncoder.fit(test.features[is_development])
    matrix = encoder.transform(test.features)

    on_stage("Learning each customer's effect")
    fitted = _cross_fit(test, matrix, fold, is_development)
    on_stage("Testing")
    predictions = fitted.predictions
    outcomes = fitted.outcomes
    outcomes[is_test], predictions[is_test] = fitted.predict_unseen(matrix[is_test])
    outcomes = _more_is_better(test, outcomes)
    scores = test.effect_scores(baseline=outcomes.mean(axis=1))

    averages = [
        test.measure.sign * arm.difference.value for arm in test.summaries() if arm.difference
    ]
    threshold = scipy.special.ndtri(1 - _FALSE_ALARM_RATE / len(averages))
    blends = tuple(
        _choose_blend(average, predictions[:, offer], scores[:, offer], is_test, threshold)
        for offer, average in enumerate(averages)
    )
    ranking = np.array(averages) + _blended(predictions, blends)
    model = UpliftModel(encoder, blends, folds=(), centres=np.zeros(0))
    if any(blend.slope for blend in blends):
        if _could_learn_more(test):
            on_stage("Learning from all customers")
            fitted = _cross_fit(test, matrix, fold, np.ones(len(fold), dtype=bool), predicts=False)
        model = UpliftModel(encoder, blends, fitted.folds, fitted.centres)
    return UpliftFit(model, fold, is_test, ranking, scores, outcomes[:, CONTROL])


def _could_learn_more(test: RandomisedTest) -> bool:
    """Return whether the test rows would add a tenth to what a fit may take of the smallest arm."""
    share_in_one_fit = (1 - 1 / TEST_ONE_IN) * (1 - 1 / FOLDS)
    return bool(1.1 * share_in_one_fit * np.bincount(test.arm).min() < _MAX_ROWS_PER_ARM)


@dataclass(frozen=True)
class _CrossFit:
    """The `folds` with their `centres`, and the used rows' `outcomes` and `predictions`."""

    folds: tuple[FoldLearners, ...]
    centres: Array
    outcomes: Array
    predictions: Array

    def predict_unseen(self, matrix: Array) -> tuple[Array, Array]:
        """Return the outcomes and the centred predictions of other rows, as the folds' means."""

        def predict(number: int) -> tuple[Array, Array]:
            learners = self.folds[number]
            outcomes = predict_outcomes(learners.outcome_models, matrix)
            return outcomes, learners.predict(matrix, outcomes) - self.centres[number]

        outcomes, predictions = zip(*for_each_fold(predict), strict=True)
        return np.mean(outcomes, axis=0), np.mean(predictions, axis=0)


def _cross_fit(
    test: RandomisedTest, matrix: Array, fold: Array, is_used: Array, predicts: bool = True
) -> _CrossFit:
    """Fit the learners once for each fold, on the used rows of the other folds."""
    outcome = _more_is_better(test, _without_extremes(test, is_used))
    arm_count = len(test.arm_names)

    def training_rows(number: int, arm: int) -> Array:
        rows = np.flatnonzero(is_used & (fold != number) & (test.arm == arm))
        return subsample_rows(rows, _MAX_ROWS_PER_ARM, seed=number)

    outcomes = np.zeros((len(fold), arm_count))

    def fit_outcomes(number: int) -> list[lightgbm.Booster]:
        arms = [training_rows(number, arm) for arm in range(arm_count)]
        models = [
            fit_outcome_model(matrix[rows], outcome[rows], test.measure.is_amount) for rows in arms
        ]
        is_held_out = is_used & (fold == number)
        outcomes[is_held_out] = predict_outcomes(models, matrix[is_held_out])
        return models

    outcome_models = for_each_fold(fit_outcomes)
    predictions = np.zeros((len(fold), arm_count - 1, len(LEARNERS)))
    centres = np.zeros((FOLDS, *predictions.shape[1:]))

    def fit_effects(number: int) -> FoldLearners:
        effect_learners = []
        for offer in test.offers:
            rows = np.concatenate([training_rows(number, CONTROL), training_rows(number, offer)])
            rows = rows[test.propensity[rows, offer] > 0]
            is_treated = test.arm[rows] == offer
            effect_learners.append(
                fit_effect_learners(
                    matrix[rows],
                    outcome[rows],
                    is_treated,
                    _pair_propensity(test.propensity[rows][:, [CONTROL, offer]], is_treated),
                    outcomes[rows][:, [CONTROL, offer]],
                )
            )
        learners = FoldLearners(outcome_models[number], effect_learners)
        held_out = np.flatnonzero(is_used & (fold == number))
        if not predicts:
            held_out = subsample_rows(held_out, _ROWS_FOR_CENTRES)
        held_out_predictions = learners.predict(matrix[held_out], outcomes[held_out])
        # A fold's own average is left out, as it is low just where that of the other folds is high.
        for offer in test.offers:
            is_compared = test.is_compared(offer)[held_out]
            centres[number, offer - 1] = held_out_predictions[is_compared, offer - 1].mean(axis=0)
        predictions[held_out] = held_out_predictions - centres[number]
        return learners

    return _CrossFit(for_each_fold(fit_effects), centres, outcomes, predictions)


def _more_is_better(test: RandomisedTest, outcome: Array) -> Array:
    """Turn a loss into its opposite, such as leaving into staying, or turn that back."""
    if not test.measure.is_loss:
        return outcome
    return -outcome if test.measure.is_amount else 1 - outcome


def _without_extremes(test: RandomisedTest, is_used: Array) -> Array:
    """Return the outcome, with the few largest amounts capped, so that no tree chases one."""
    amounts = test.outcome[is_used & (test.outcome != 0)]
    if not test.measure.is_amount or not len(amounts):
        return test.outcome.astype(float)
    low, high = np.quantile(amounts, [1 - _AMOUNT_QUANTILE, _AMOUNT_QUANTILE])
    return np.asarray(test.outcome.clip(min(low, 0), max(high, 0)))


def _pair_propensity(chances: Array, is_treated: Array) -> Array:
    """Return each row's chance of the offer against the control group, after any sampling."""
    designed = chances[:, 1] / chances.sum(axis=1)
    return shift_to_true_rate(designed, designed.mean(), is_treated.mean().clip(0.01, 0.99))


def _predict(folds: Sequence[FoldLearners], centres: Array, matrix: Array, fold: Array) -> Array:
    """Return the centred predictions of each row's own fold, or else their mean over all folds."""

    def share_of(number: int) -> tuple[Array, Array]:
        rows = np.flatnonzero((fold == number) | (fold == NO_FOLD))
        weight = np.where(fold[rows] == NO_FOLD, 1 / FOLDS, 1)[:, None, None]
        return rows, weight * (folds[number].predict(matrix[rows]) - centres[number])

    predictions = np.zeros((len(matrix), *centres.shape[1:]))
    for rows, share in for_each_fold(share_of):
        predictions[rows] += share
    return predictions


def _blended(predictions: Array, blends: Sequence[Blend]) -> Array:
    weights = np.array([blend.weights for blend in blends])
    return np.asarray((predictions * weights).sum(axis=2))


def _choose_blend(
    average: float, predictions: Array, scores: Array, is_test: Array, threshold: float
) -> Blend:
    """Weigh one offer's learners on the development rows, and judge whether customers differ."""
    is_known = ~np.isnan(scores)
    development = is_known & ~is_test
    tested = is_known & is_test
    centred_scores = scores - scores[is_known].mean()
    equal = np.full(len(LEARNERS), 1 / len(LEARNERS))
    _, equal_z = _slope(predictions[development] @ equal, centred_scores[development])

    # Stacking on such noisy scores would mostly follow chance, so it gets a say only as far as the
    # development rows show a real difference.
    stacked, _ = scipy.optimize.nnls(predictions[development], centred_scores[development])
    weights = equal
    if stacked.any():
        say = max(equal_z, 0) ** 2 / (max(equal_z, 0) ** 2 + _STACKING_Z**2)
        weights = say * stacked / stacked.sum() + (1 - say) * equal

    slope, _ = _slope(predictions[development] @ weights, centred_scores[development])
    _, test_z = _slope(predictions[tested] @ weights, centred_scores[tested])
    # In cross-fitting, each row is both learned from and judged, which can double the variance of
    # the development rows' z-score. The test rows' is independent of it (Stouffer's method).
    evidence = (equal_z + test_z / np.sqrt(2)) / np.sqrt(2.5)
    if evidence < threshold or slope <= 0:
        return Blend(average=average, weights=tuple(weights), slope=0, evidence=evidence)
    # James and Stein's factor shrinks the slope further where the evidence is thin.
    shrinkage = evidence**2 / (evidence**2 + 1)
    slope = min(slope, _MAX_SLOPE) * shrinkage
    return Blend(average=average, weights=tuple(weights), slope=slope, evidence=evidence)


def _slope(predicted: Array, scores: Array) -> tuple[float, float]:
    """Regress the scores on predicted effects. Return the slope and its robust z-score."""
    if len(predicted) < 2 or not np.ptp(predicted):
        return 0.0, 0.0
    centred = predicted - predicted.mean()
    products = centred * (scores - scores.mean())
    spread = np.sqrt(products @ products)
    slope = float(products.sum() / (centred @ centred))
    return slope, float(products.sum() / spread) if spread else 0.0
