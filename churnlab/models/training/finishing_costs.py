"""How long the work after a search will take, from what this table has cost on this computer.

That work is to test the finalists, to store them, and to fit the winner again. The time budget
ends the search early enough to leave room for it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from churnlab.evaluation.splits import FOLDS, Split
from churnlab.models.parallel import PARALLEL_FOLDS
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.testing.drivers import rows_scored_for_drivers
from churnlab.models.training.testing.finalists import IN_SAMPLE_ROWS

_STORING_SECONDS = 0.4
# One model's figures take this long on one core, with more for each row and for each test row.
_SECONDS_PER_MODEL = 0.08
_SECONDS_PER_ROW = 4e-7
_SECONDS_PER_TEST_ROW = 2e-5
# The bootstrap of a large test merges rows of similar probability (see `evaluation.intervals`). It
# then costs as much as this many test rows, plus half of the real number.
_BANDED_TEST_ROWS = 20_000
# Boosted trees score a row in about a tenth of the time that they take to learn from it, and they
# learn from each row in all folds but one.
_TREE_SCORING_SHARE = 0.1 / (FOLDS - 1)
# About this share of a fit's steps is left after early stopping, and is repeated in a refit.
_KEPT_STEPS_SHARE = 0.8


@dataclass(frozen=True)
class FinishingCosts:
    """The size of the work after a search. Its methods turn that into seconds for given fits.

    Scoring is counted in passes. One pass is to score the validation rows, and every fit has
    measured what that costs.

    Attributes
    ----------
    preparing_seconds
        The time that it took to make the folds' matrices.
    seconds_per_model
        The time to work out one model's figures from its scores.
    testing_passes, driver_passes, rescoring_passes
        The passes to test a fit, to find its drivers, and to score every row after a refit.
    refit_growth
        The rows of a refit, as a multiple of the rows of a fit in the search.
    refits_all
        Whether every model must be refitted, as after a test by time or for row weights. That then
        counts as testing.
    """

    preparing_seconds: float
    seconds_per_model: float
    testing_passes: float
    driver_passes: float
    rescoring_passes: float
    refit_growth: float
    refits_all: bool

    @classmethod
    def estimate(cls, validator: CrossValidator, split: Split, has_weights: bool = False) -> Self:
        """Work out the sizes for a search that is about to start."""
        all_rows = len(split.fold)
        test_rows = int(split.test.sum())
        validation_rows = len(validator.rows)
        unlabelled_rows = all_rows - int(split.labelled.sum())

        scored_in_testing = FOLDS * (test_rows + min(validation_rows, IN_SAMPLE_ROWS))
        # After a test by time, the other rows are left to the refit.
        if not split.is_by_time:
            scored_in_testing += FOLDS * unlabelled_rows + all_rows - validation_rows
        scored_after_refit = all_rows + (FOLDS - 1) * unlabelled_rows
        bootstrap_rows = min(test_rows, _BANDED_TEST_ROWS + test_rows / 2)
        model_seconds = (
            _SECONDS_PER_MODEL
            + _SECONDS_PER_ROW * all_rows
            + _SECONDS_PER_TEST_ROW * bootstrap_rows
        )
        refit_rows = (split.labelled & (split.fold != 0)).sum()
        return cls(
            preparing_seconds=validator.preparing_seconds,
            seconds_per_model=model_seconds / PARALLEL_FOLDS,
            testing_passes=scored_in_testing / validation_rows,
            driver_passes=rows_scored_for_drivers(validator) / validation_rows,
            rescoring_passes=scored_after_refit / validation_rows,
            refit_growth=min(refit_rows, validator.refit_row_limit) / validator.training_row_count,
            refits_all=split.is_by_time or has_weights,
        )

    def testing_seconds(self, fits: Collection[CandidateFit]) -> float:
        """Return the time to test a blend of these fits and each alone, and to store them."""
        figures = (1 + len(fits)) * self.seconds_per_model
        encoding = self.testing_passes * self._encoding_seconds_per_pass
        scoring = (self.testing_passes + self.driver_passes) * _scoring_seconds_per_pass(fits)
        seconds = _STORING_SECONDS + figures + encoding + scoring
        if self.refits_all:
            seconds += self._refit_seconds(fits)
        return seconds

    def optional_refit_seconds(self, fits: Collection[CandidateFit]) -> float:
        """Return the time of the refit that is made only if there is time. It may be 0."""
        return 0.0 if self.refits_all else self._refit_seconds(fits)

    def rescoring_seconds(self, fits: Collection[CandidateFit]) -> float:
        """Return the time that is still needed once these fits have been made again."""
        seconds_per_pass = self._encoding_seconds_per_pass + _scoring_seconds_per_pass(fits)
        return self.rescoring_passes * seconds_per_pass

    def added_seconds(
        self, training_seconds: float, is_refitted: bool, similar_fit: CandidateFit | None
    ) -> float:
        """Return what a candidate that is still training would add to the finishing work.

        Parameters
        ----------
        training_seconds
            How long it has trained so far.
        is_refitted
            Whether it would get the optional refit.
        similar_fit
            An earlier fit of its kind. Without one, it is taken to score as fast as boosted trees.
        """
        scoring_share = _TREE_SCORING_SHARE
        if similar_fit:
            scoring_share = similar_fit.scoring_seconds / similar_fit.seconds
        passes = self.testing_passes + self.driver_passes
        if self.refits_all:
            passes += self.rescoring_passes
        refit_share = 0.0
        if is_refitted or self.refits_all:
            refit_share = _KEPT_STEPS_SHARE * self.refit_growth
        return training_seconds * (scoring_share * passes + refit_share)

    def _refit_seconds(self, fits: Collection[CandidateFit]) -> float:
        training = self.preparing_seconds + sum(_kept_training_seconds(fit) for fit in fits)
        return self.refit_growth * training + self.rescoring_seconds(fits)

    @property
    def _encoding_seconds_per_pass(self) -> float:
        """The time to encode the validation rows once."""
        # Half of preparing is fitting the encoders. The other half encodes each row for every fold.
        return self.preparing_seconds / (2 * FOLDS)


def _scoring_seconds_per_pass(fits: Collection[CandidateFit]) -> float:
    return sum(fit.scoring_seconds for fit in fits)


def _kept_training_seconds(fit: CandidateFit) -> float:
    """Return a fit's training time, without the steps that early stopping threw away."""
    kept_share = 1.0
    if fit.steps and fit.curve:
        kept_share = min(1.0, fit.steps / len(fit.curve.validation))
    return kept_share * (fit.seconds - fit.scoring_seconds)
