"""Fit a candidate once for each fold, side by side, and give up at once when asked."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.evaluation.splits import FOLDS
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.balancing import BalancingMethod
from churnlab.models.classifiers.base import Classifier, StepLosses
from churnlab.models.ensemble import FoldEncoders
from churnlab.models.entry import Candidate, Learner, MatrixKind
from churnlab.models.features.combinations import Combination
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.features.tree_encoder import TreeEncoder
from churnlab.models.parallel import PARALLEL_FOLDS, GiveUp, abandon_on_exit, for_each_fold
from churnlab.models.training.cluster.connection import DaskCluster
from churnlab.models.training.cluster.remote_fits import RemoteFits
from churnlab.models.training.fitting import FoldFit, FoldFitter, matrix_settings_of
from churnlab.models.training.folds import FoldRows, RowPool
from churnlab.models.training.inputs import FoldInputs, standard_rows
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
    inputs
        The choices from which each fold's encoders are fitted.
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
    inputs : FoldInputs
        As given, and with any combinations that were added since.
    pipelines : tuple of FeaturePipeline
        Each fold's encoders of the standard matrix.
    fitter : FoldFitter
        What fits a candidate on one fold.
    row_limit, training_row_count : int
        The most rows that a fit may learn from, and the number that the first fold's does.
    refit_row_limit : int
        The most rows that the final refit may learn from.
    preparing_seconds : float
        The time that it took to make the standard matrices.
    """

    def __init__(
        self,
        pool: RowPool,
        inputs: FoldInputs,
        seed: int,
        balance: BalancingMethod | None = None,
        cluster: DaskCluster | None = None,
    ) -> None:
        started = time.monotonic()
        self.row_limit = pool.row_limit()
        self.refit_row_limit = pool.refit_row_factor * self.row_limit
        # A fit learns from all folds but one, so all folds together may hold more than its limit.
        self.rows = pool.validation_rows(self.row_limit * FOLDS // (FOLDS - 1))
        self.labels = pool.labels[self.rows]
        self.fold = pool.fold[self.rows]
        self.inputs = inputs
        self._pool = pool
        self._cluster = cluster
        self._remote: dict[MatrixKind, RemoteFits] = {}
        self._tree_encoders: list[dict[MatrixKind, TreeEncoder]] = [{} for _ in range(FOLDS)]

        prepared = for_each_fold(self._prepare_standard_rows)
        self.pipelines = tuple(pipeline for pipeline, _ in prepared)
        self._fold_rows: dict[MatrixKind, tuple[FoldRows, ...]] = {
            "standard": tuple(rows for _, rows in prepared)
        }
        self.training_row_count = len(self.fold_rows()[0].training.y)
        self.fitter = FoldFitter(seed, balance, matrix_settings_of(self.pipelines[0]))
        self.preparing_seconds = time.monotonic() - started

    def fold_rows(self, kind: MatrixKind = "standard") -> tuple[FoldRows, ...]:
        """Return each fold's rows in one kind of matrix, which is made when it is first needed."""
        if kind not in self._fold_rows:
            self._fold_rows[kind] = for_each_fold(partial(self._prepare_tree_rows, kind))
        return self._fold_rows[kind]

    def encoders(self, fold_number: int) -> FoldEncoders:
        """Return one fold's encoders, for every kind of matrix that has been made."""
        return FoldEncoders(self.pipelines[fold_number], self._tree_encoders[fold_number])

    def validation_frame(self, positions: Array) -> pd.DataFrame:
        """Return the typed columns of the validation rows at these positions, or under a mask."""
        return self._pool.frame.iloc[self.rows[positions]]

    def add_combinations(self, by_fold: Sequence[tuple[Combination, ...]]) -> None:
        """Say which combinations of columns each fold's matrix of that kind is to have."""
        self.inputs = replace(self.inputs, combinations=tuple(by_fold))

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
        if self._cluster:
            fold_fits = self._remote_fits(self._cluster, candidate).wait_for(candidate, give_up)
            monitor.replay(fold_fits)
        else:
            fold_fits = self._fit_locally(candidate, give_up, monitor)
        classifiers = tuple(fit.classifier for fit in fold_fits)
        steps = _keep_median_steps(classifiers)
        out_of_fold, scoring_seconds = self._score_out_of_fold(classifiers, candidate.matrix)
        seconds = sum(fit.seconds for fit in fold_fits) / PARALLEL_FOLDS + scoring_seconds
        return CandidateFit(
            candidate, classifiers, steps, out_of_fold, monitor.curve(), seconds, scoring_seconds
        )

    def prefetch(self, candidates: Iterable[Candidate]) -> None:
        """Say which candidates will be asked for next, so that a cluster can start on them all."""
        if self._cluster:
            for candidate in candidates:
                self._remote_fits(self._cluster, candidate).submit([candidate])

    def release_cluster(self) -> None:
        """Stop using the cluster. Dask then drops the rows, and the fits that nobody waits for."""
        self._cluster = None
        self._remote.clear()

    def release_rows(self) -> None:
        """Free the matrices, once nothing more will be validated or tested."""
        self._fold_rows.clear()

    def _remote_fits(self, cluster: DaskCluster, candidate: Candidate) -> RemoteFits:
        """Return what fits on the candidate's kind of matrix. The first call sends those rows."""
        kind = candidate.matrix
        if kind not in self._remote:
            self._remote[kind] = RemoteFits(cluster, self.fitter, self.fold_rows(kind))
        return self._remote[kind]

    def _prepare_standard_rows(self, fold_number: int) -> tuple[FeaturePipeline, FoldRows]:
        sample = self._pool.training_sample(fold_number, self.row_limit)
        pipeline = self.inputs.fit_pipeline(sample)
        validation_X = pipeline.transform(self.validation_frame(self.fold == fold_number))
        validation_y = self.labels[self.fold == fold_number]
        return pipeline, FoldRows(standard_rows(pipeline, sample), validation_X, validation_y)

    def _prepare_tree_rows(self, kind: MatrixKind, fold_number: int) -> FoldRows:
        sample = self._pool.training_sample(fold_number, self.row_limit)
        encoder, training = self.inputs.encode_for_trees(sample, kind)
        self._tree_encoders[fold_number][kind] = encoder
        validation_X = encoder.transform(self.validation_frame(self.fold == fold_number))
        return FoldRows(training, validation_X, self.labels[self.fold == fold_number])

    def _fit_locally(
        self, candidate: Candidate, give_up: GiveUp, monitor: "_FitMonitor"
    ) -> tuple[FoldFit, ...]:
        fold_rows = self.fold_rows(candidate.matrix)
        with abandon_on_exit() as raise_if_abandoned:

            def fit_without(fold_number: int) -> FoldFit:
                def on_step(losses: StepLosses | None) -> None:
                    raise_if_abandoned()
                    if losses is not None and fold_number == 0:
                        monitor.after_step(losses)

                rows = fold_rows[fold_number]
                fit = self.fitter.fit_with_validation(candidate, fold_number, rows, on_step)
                monitor.after_fold(fold_number, fit)
                return fit

            return for_each_fold(fit_without, give_up)

    def _score_out_of_fold(
        self, classifiers: tuple[Classifier, ...], kind: MatrixKind
    ) -> tuple[Array, float]:
        """Return the validation rows' probabilities, and the seconds that scoring them takes."""
        probability = np.empty(len(self.labels))
        fold_rows = self.fold_rows(kind)

        def score_fold(fold_number: int) -> float:
            started = time.perf_counter()
            X = fold_rows[fold_number].validation_X
            probability[self.fold == fold_number] = classifiers[fold_number].probability(X)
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
