"""One candidate on one fold: the unit of work, whether it runs here or on a cluster."""

import time
from dataclasses import dataclass

from churnlab.evaluation.splits import FOLDS
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.balancing import Balancing, BalancingMethod, oversampled_positions
from churnlab.models.classifiers.base import (
    Classifier,
    StepCallback,
    StepLosses,
    TrainingRows,
    ValidationSet,
)
from churnlab.models.entry import Candidate
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.training.folds import FoldRows
from churnlab.search.space import Settings


@dataclass(frozen=True)
class FoldFit:
    """One candidate, fitted without one fold.

    Attributes
    ----------
    classifier
        The fit, not yet rolled back to its best step.
    losses
        The losses after each step. The list is empty if it does not learn in steps.
    seconds
        The time that the fit took.
    """

    classifier: Classifier
    losses: list[StepLosses]
    seconds: float


@dataclass(frozen=True)
class FoldFitter:
    """Fits candidates with what all of a run's fits have in common. It holds no rows.

    Attributes
    ----------
    seed
        The run's seed, from which each fold gets its own.
    balancing_method
        How the outcomes are balanced, if they are.
    matrix_settings
        Estimator parameters that describe the matrix, and are added to every candidate's.
    """

    seed: int
    balancing_method: BalancingMethod | None
    matrix_settings: Settings

    def fit_with_validation(
        self, candidate: Candidate, fold_number: int, rows: FoldRows, on_step: StepCallback
    ) -> FoldFit:
        """Fit with early stopping on the fold's own rows, and note the losses and the time."""
        started = time.monotonic()
        losses: list[StepLosses] = []

        def record_step(latest: StepLosses | None) -> None:
            if latest is not None:
                losses.append(latest)
            on_step(latest)

        validation = (rows.validation_X, rows.validation_y)
        if self.balancing_method:
            positions = oversampled_positions(rows.validation_y)
            validation = (rows.validation_X[positions], rows.validation_y[positions])
        classifier = self.fit(candidate, fold_number, rows.training, record_step, validation)
        return FoldFit(classifier, losses, time.monotonic() - started)

    def fit(
        self,
        candidate: Candidate,
        fold_number: int,
        rows: TrainingRows,
        on_step: StepCallback,
        validation: ValidationSet | None = None,
    ) -> Classifier:
        """Build the candidate's classifier with the fold's seed, and fit it."""
        seed = self.seed * FOLDS + fold_number
        balancing = Balancing(self.balancing_method, seed) if self.balancing_method else None
        settings = candidate.settings | self.matrix_settings
        classifier = LEARNERS[candidate.learner].build(settings, seed)
        return classifier.fit(
            rows.X,
            rows.y,
            validation=validation,
            on_step=on_step,
            row_weights=rows.sample_weight,
            balancing=balancing,
            categories=rows.categories,
            memo=rows.memo,
        )


def matrix_settings_of(pipeline: FeaturePipeline) -> Settings:
    """Return the parameters that tell a network where the orders lie in the pipeline's matrix."""
    if pipeline.orders is None:
        return {}
    return {"orders": len(pipeline.orders.columns), "order_width": pipeline.orders.width}
