"""Fit a candidate once for each fold, side by side, and give up at once when asked."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from churnlab.evaluation.splits import FOLDS
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.balancing import BalancingMethod
from churnlab.models.classifiers.base import Classifier, StepLosses
from churnlab.models.entry import Candidate, Learner
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.parallel import PARALLEL_FOLDS, GiveUp, abandon_on_exit, for_each_fold
from churnlab.models.training.cluster.connection import DaskCluster
from churnlab.models.training.cluster.remote_fits import RemoteFits
from churnlab.models.training.fitting import FoldFit, FoldFitter, matrix_settings_of
from churnlab.models.training.folds import FitPipeline, FoldRows, RowPool
from churnlab.models.training.pruner import Pruner
from churnlab.progress import LearningCurve
from churnlab.record import Array, rounded_floats

CurveCallback = Callable[[LearningCurve], None]

# A learning curve is reported after every step at first. The gap between reports grows by one
# each time that this many steps have passed.
_STEPS_PER_LONGER_GAP = 20


@dataclass(frozen=True, eq=False)
class CandidateFit:
    """A candidate that was fitted without each fold in turn. It is compared by identity.

    Attributes
    ----------
    candidate
        The learner and its settings.
    classifiers
        The fit for each fold.
    steps
        The median of the folds' best numbers of trees or epochs, if it learns in steps.
    out_of_fold
        Each validation row's probability, from the fit that left that row out.
    curve
        The first fold's learning curve, if it learns in steps.
    seconds, scoring_seconds
        What the folds take side by side on this computer, and the part spent on `out_of_fold`.
    """

    candidate: Candidate
    classifiers: tuple[Classifier, ...]
    steps: int | None
    out_of_fold: Array
    curve: LearningCurve | None
    seconds: float
    scoring_seconds: float


class Blend(NamedTuple):
    """A weighted mean of fits. A single fit is a blend of one.

    Attributes
    ----------
    fits, weights
        The fits, the heaviest first, and their weights, which add up to 1.
    """

    fits: tuple[CandidateFit, ...]
    weights: tuple[float, ...]

    @classmethod
    def of_one(cls, fit: CandidateFit) -> "Blend":
        """Return the blend that is just this fit."""
        return cls((fit,), (1.0,))

    @property
    def main_fit(self) -> CandidateFit:
        """The fit that weighs most."""
        return self.fits[0]

    @property
    def out_of_fold(self) -> Array:
        """The blended probability of each validation row."""
        return self.combine(lambda fit: fit.out_of_fold)

    def combine(self, scores_of: Callable[[CandidateFit], Array]) -> Array:
        """Return the weighted mean of the scores that `scores_of` gives for each fit."""
        members = zip(self.fits, self.weights, strict=True)
        return np.asarray(np.sum([weight * scores_of(fit) for fit, weight in members], axis=0))


def distinct_fits(blends: Iterable[Blend]) -> list[CandidateFit]:
    """Return every fit that is part of any of the blends, once."""
    return list(dict.fromkeys(fit for blend in blends for fit in blend.fits))


class CrossValidator:
    """Cross-validates candidates. Each fold's matrices are made once, and shared by all of them.

    Parameters
    ----------
    pool
        The only rows that are used.
    fit_pipeline
        Fits the encoders for one fold.
    seed
        The seed of the fits.
    balance
        How the outcomes are balanced, if they are.
    cluster
        The Dask cluster to fit on. Without one, the fits run on this computer's threads.

    Attributes
    ----------
    rows, labels, fold : Array
        The validation rows' positions in the table, their labels and their folds.
    pipelines, fold_rows : tuple
        Each fold's encoders, and its encoded rows.
    fitter : FoldFitter
        What fits a candidate on one fold.
    row_limit, training_row_count : int
        The most rows that a fit may learn from, and the number that the first fold's does.
    preparing_seconds : float
        The time that it took to make the matrices.
    """

    def __init__(
        self,
        pool: RowPool,
        fit_pipeline: FitPipeline,
        seed: int,
        balance: BalancingMethod | None = None,
        cluster: DaskCluster | None = None,
    ) -> None:
        started = time.monotonic()
        self.row_limit = pool.row_limit()
        # A fit learns from all folds but one, so all folds together may hold more than its limit.
        self.rows = pool.validation_rows(self.row_limit * FOLDS // (FOLDS - 1))
        self.labels = pool.labels[self.rows]
        self.fold = pool.fold[self.rows]

        def prepare_fold(fold_number: int) -> tuple[FeaturePipeline, FoldRows]:
            pipeline, training = pool.training_rows(fold_number, self.row_limit, fit_pipeline)
            in_fold = self.rows[self.fold == fold_number]
            validation_X = pipeline.transform(pool.frame.iloc[in_fold])
            return pipeline, FoldRows(training, validation_X, pool.labels[in_fold])

        prepared = for_each_fold(prepare_fold)
        self.pipelines = tuple(pipeline for pipeline, _ in prepared)
        self.fold_rows = tuple(rows for _, rows in prepared)
        self.training_row_count = len(self.fold_rows[0].training.y)
        self.fitter = FoldFitter(seed, balance, matrix_settings_of(self.pipelines[0]))
        self.preparing_seconds = time.monotonic() - started
        self._remote = RemoteFits(cluster, self.fitter, self.fold_rows) if cluster else None

    def validate(
        self,
        candidate: Candidate,
        give_up: GiveUp,
        on_curve: CurveCallback,
        pruner: Pruner | None = None,
    ) -> CandidateFit:
        """Fit a candidate for each fold, with early stopping, and score the validation rows.

        Parameters
        ----------
        candidate
            The learner and its settings.
        give_up
            Asked while the fits run. If it says so, Abandoned is raised.
        on_curve
            Follows the first fold's learning curve as it grows.
        pruner
            Raises TrialPruned if the candidate falls far behind.
        """
        monitor = _FitMonitor(LEARNERS[candidate.learner], on_curve, pruner)
        if self._remote:
            fold_fits = self._remote.wait_for(candidate, give_up)
            monitor.replay(fold_fits)
        else:
            fold_fits = self._fit_locally(candidate, give_up, monitor)
        classifiers = tuple(fit.classifier for fit in fold_fits)
        steps = _keep_median_steps(classifiers)
        out_of_fold, scoring_seconds = self._score_out_of_fold(classifiers)
        seconds = sum(fit.seconds for fit in fold_fits) / PARALLEL_FOLDS + scoring_seconds
        return CandidateFit(
            candidate, classifiers, steps, out_of_fold, monitor.curve(), seconds, scoring_seconds
        )

    def prefetch(self, candidates: Iterable[Candidate]) -> None:
        """Say which candidates will be asked for next, so that a cluster can start on them all."""
        if self._remote:
            self._remote.submit(candidates)

    def release_cluster(self) -> None:
        """Stop using the cluster. Dask then drops the rows, and the fits that nobody waits for."""
        self._remote = None

    def release_rows(self) -> None:
        """Free the matrices, once nothing more will be validated or tested."""
        self.fold_rows = ()

    def _fit_locally(
        self, candidate: Candidate, give_up: GiveUp, monitor: "_FitMonitor"
    ) -> tuple[FoldFit, ...]:
        with abandon_on_exit() as raise_if_abandoned:

            def fit_without(fold_number: int) -> FoldFit:
                def on_step(losses: StepLosses | None) -> None:
                    raise_if_abandoned()
                    if losses is not None and fold_number == 0:
                        monitor.after_step(losses)

                rows = self.fold_rows[fold_number]
                fit = self.fitter.fit_with_validation(candidate, fold_number, rows, on_step)
                monitor.after_fold(fold_number, fit)
                return fit

            return for_each_fold(fit_without, give_up)

    def _score_out_of_fold(self, classifiers: tuple[Classifier, ...]) -> tuple[Array, float]:
        """Return the validation rows' probabilities, and the seconds that scoring them takes."""
        probability = np.empty(len(self.labels))

        def score_fold(fold_number: int) -> float:
            started = time.perf_counter()
            X = self.fold_rows[fold_number].validation_X
            probability[self.fold == fold_number] = classifiers[fold_number].predict_proba(X)[:, 1]
            return time.perf_counter() - started

        # The quickest fold was least disturbed by other work.
        seconds_per_fold = min(for_each_fold(score_fold))
        return probability, seconds_per_fold * FOLDS / PARALLEL_FOLDS


class _FitMonitor:
    """Follows one candidate's fits: it reports the first fold's curve, and calls the pruner."""

    def __init__(self, learner: Learner, on_curve: CurveCallback, pruner: Pruner | None) -> None:
        self._learner = learner
        self._on_curve = on_curve
        self._pruner = pruner
        self._losses: list[StepLosses] = []

    def after_step(self, losses: StepLosses) -> None:
        """Take the losses of the first fold's latest step."""
        self._losses.append(losses)
        step = len(self._losses)
        if step % (1 + step // _STEPS_PER_LONGER_GAP) == 0:
            curve = self.curve()
            if curve:
                self._on_curve(curve)
        if self._pruner:
            self._pruner.check_epoch([step_losses.validation for step_losses in self._losses])

    def after_fold(self, fold_number: int, fit: FoldFit) -> None:
        """Take a fold that has finished."""
        if self._pruner:
            self._pruner.check_fold(fold_number, fit.classifier)

    def replay(self, fold_fits: tuple[FoldFit, ...]) -> None:
        """Pass a cluster's finished fits through the same reports and pruning as local ones."""
        for losses in fold_fits[0].losses:
            self.after_step(losses)
        for fold_number, fit in enumerate(fold_fits):
            self.after_fold(fold_number, fit)

    def curve(self) -> LearningCurve | None:
        """Return the first fold's learning curve so far, or None if it has made no step."""
        if not self._losses:
            return None
        return LearningCurve(
            model=self._learner.label,
            step=self._learner.step_name or "Step",
            training=rounded_floats([losses.training for losses in self._losses]),
            validation=rounded_floats([losses.validation for losses in self._losses]),
        )


def _keep_median_steps(classifiers: tuple[Classifier, ...]) -> int | None:
    """Roll all folds back to the median of their best numbers of steps, and return it.

    A fold that kept its own best number would get an optimistic validation score. One that stopped
    before the median keeps all its steps.
    """
    best_steps = [fit.best_steps_ for fit in classifiers if fit.best_steps_ is not None]
    if not best_steps:
        return None
    steps = round(float(np.median(best_steps)))
    for_each_fold(lambda fold_number: classifiers[fold_number].keep_steps(steps))
    return steps
