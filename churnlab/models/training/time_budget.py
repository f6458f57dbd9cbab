"""How long the work after a search will take, from what this table has cost on this computer so far."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from churnlab.evaluation.splits import FOLDS, Split
from churnlab.models.report import SEEN_ROWS
from churnlab.models.training.cross_validation import Blend, CandidateFit, CrossValidator
from churnlab.models.training.folds import PARALLEL_FOLDS
from churnlab.models.training.refit import MORE_ROWS
from churnlab.models.training.testing.drivers import shuffled_rows

# A refit that was planned to fit the budget may run this far past it, rather than be thrown away.
GRACE = 1.06
# Seconds on one core: to store a run, and for one model's figures, with more for each row and each test row.
_STORING, _MODEL, _ROW, _TEST_ROW = 0.4, 0.08, 4e-7, 2e-5
# Boosted trees score a row in about a tenth of the time that they take to learn from it.
_SCORING_SHARE = 0.1 / (FOLDS - 1)


@dataclass(frozen=True)
class FinishingCosts:
    """Rows are counted in multiples of the validation rows, whose cost every fit has measured.

    With `refits_all`, every model is fitted again without fail, so that counts as part of testing it.
    """

    preparing_seconds: float
    model_seconds: float
    tested: float
    shuffled: float
    everyone: float
    growth: float
    refits_all: bool

    @classmethod
    def of(cls, fitter: CrossValidator, split: Split) -> Self:
        rows, test, validated = len(split.fold), int(split.test.sum()), len(fitter.rows)
        unlabelled = rows - int(split.labelled.sum())
        scored = FOLDS * (test + unlabelled + min(validated, SEEN_ROWS)) + rows - validated
        return cls(
            preparing_seconds=fitter.preparing_seconds,
            model_seconds=(_MODEL + _ROW * rows + _TEST_ROW * min(test, 20_000 + test / 2))
            / PARALLEL_FOLDS,
            tested=scored / validated,
            shuffled=shuffled_rows(fitter) / validated,
            everyone=(rows + (FOLDS - 1) * unlabelled) / validated,
            growth=min(
                (split.labelled & (split.fold != 0)).sum() / fitter.learning_rows, MORE_ROWS
            ),
            refits_all=split.is_by_time,
        )

    def testing(self, fits: Collection[CandidateFit]) -> float:
        """To test a blend of these fits and each alone, and to store them."""
        scoring = (self.tested + self.shuffled) * sum(fit.scoring_seconds for fit in fits)
        seconds = (
            _STORING
            + (1 + len(fits)) * self.model_seconds
            + self.tested * self._encoding_seconds
            + scoring
        )
        return seconds + self._refitting(fits) if self.refits_all else seconds

    def refitting(self, blend: Blend) -> float:
        """For the refit that is made if there is time."""
        return 0.0 if self.refits_all else self._refitting([fit for fit, _ in blend])

    def rescoring(self, blend: Blend) -> float:
        """What is left once the blend has been fitted again."""
        return self._rescoring([fit for fit, _ in blend])

    def newcomer(self, seconds: float, refitted: bool, like: CandidateFit | None) -> float:
        """What a candidate that has learned for so long would add, if it is `like` an earlier fit or else trees."""
        share = like.scoring_seconds / like.seconds if like else _SCORING_SHARE
        scored = self.tested + self.shuffled
        if self.refits_all:
            scored += self.everyone
        learning = 0.8 * self.growth if refitted or self.refits_all else 0.0
        return seconds * (share * scored + learning)

    def _refitting(self, fits: Collection[CandidateFit]) -> float:
        learning = self.preparing_seconds + sum(map(_learning_seconds, fits))
        return self.growth * learning + self._rescoring(fits)

    def _rescoring(self, fits: Collection[CandidateFit]) -> float:
        return self.everyone * (self._encoding_seconds + sum(fit.scoring_seconds for fit in fits))

    @property
    def _encoding_seconds(self) -> float:
        """Preparing encodes each row once for every fold, and takes as long again to fit the encoders."""
        return self.preparing_seconds / (2 * FOLDS)


def _learning_seconds(fit: CandidateFit) -> float:
    """Without the steps that early stopping threw away."""
    kept = min(1.0, fit.steps / len(fit.curve.validation)) if fit.steps and fit.curve else 1.0
    return kept * (fit.seconds - fit.scoring_seconds)
