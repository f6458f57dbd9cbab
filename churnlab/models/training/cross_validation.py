"""Fit a candidate once for each fold, side by side, and give up at once when asked."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from churnlab.evaluation.splits import FOLDS
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.balancing import BalancingMethod
from churnlab.models.classifiers.base import Classifier
from churnlab.models.entry import Candidate, Learner
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.training.cluster.connection import DaskCluster
from churnlab.models.training.cluster.remote_fits import Share
from churnlab.models.training.fitting import FoldFit, Method, until_left
from churnlab.models.training.folds import (
    PARALLEL_FOLDS,
    FitFeatures,
    FoldRows,
    GiveUp,
    RowPool,
    each_fold,
)
from churnlab.models.training.pruner import Pruner
from churnlab.progress import LearningCurve
from churnlab.record import Array, rounded_floats


@dataclass(frozen=True, eq=False)
class CandidateFit:
    """A candidate fitted without each fold in turn. `held_out` scores each row by the fit that left it out.

    `seconds` is what the folds take side by side on this computer, and `scoring_seconds` the part spent on `held_out`.
    """

    candidate: Candidate
    classifiers: tuple[Classifier, ...]
    steps: int | None
    out_of_fold: Array
    curve: LearningCurve | None
    seconds: float
    scoring_seconds: float


Blend = tuple[tuple[CandidateFit, float], ...]


def blended(blend: Blend) -> Array:
    return np.sum([weight * fit.out_of_fold for fit, weight in blend], axis=0)


class CrossValidator:
    """Uses only the source's rows. Each fold's matrices are made once, and shared by all candidates.

    `rows` are the positions in the table of those that validate, and `labels` and `fold` are theirs.
    """

    def __init__(
        self,
        source: RowPool,
        fit_features: FitFeatures,
        seed: int,
        balance: BalancingMethod | None = None,
        cluster: DaskCluster | None = None,
    ) -> None:
        started, self.row_limit = time.monotonic(), source.row_limit()
        self.rows = source.validation(self.row_limit * FOLDS // (FOLDS - 1))
        self.labels, self.fold = source.labels[self.rows], source.fold[self.rows]

        def prepare(k: int) -> tuple[FeaturePipeline, FoldRows]:
            features, learning = source.learning(k, self.row_limit, fit_features)
            own = self.rows[self.fold == k]
            return features, FoldRows(
                learning, features.transform(source.frame.iloc[own]), source.labels[own]
            )

        self.features, self.folds = zip(*each_fold(prepare), strict=True)
        self.learning_rows = len(self.folds[0].learning.y)
        self.method = Method(seed, balance, Method.shape_of(self.features[0]))
        self.preparing_seconds = time.monotonic() - started
        self._share = Share(cluster, self.method, self.folds) if cluster else None

    def foresee(self, candidates: Iterable[Candidate]) -> None:
        """These will be asked for next, so a cluster can start on them all."""
        if self._share:
            self._share.start(candidates)

    def forget_rows(self) -> None:
        """Make room, once nothing more will be validated or judged."""
        self.folds = ()

    def leave_cluster(self) -> None:
        """Dask drops the rows and the fits that nobody refers to any more."""
        self._share = None

    def validate(
        self,
        candidate: Candidate,
        give_up: GiveUp,
        on_curve: Callable[[LearningCurve], None],
        leader: CandidateFit | None = None,
    ) -> CandidateFit:
        """Fit with early stopping. `on_curve` follows the first fold as it learns.

        Raises Hopeless if the candidate falls far behind the `leader`.
        """
        watch = _Watch(
            LEARNERS[candidate.learner], on_curve, Pruner(leader.classifiers) if leader else None
        )
        if self._share:
            fits = self._share.finish(candidate, give_up)
            watch.replay(fits)
        else:
            fits = self._fit_here(candidate, give_up, watch)
        classifiers = tuple(fit.classifier for fit in fits)
        steps, held_out = _settle(classifiers), np.empty(len(self.labels))

        def score(k: int) -> float:
            started = time.perf_counter()
            held_out[self.fold == k] = classifiers[k].predict_proba(self.folds[k].held_out)[:, 1]
            return time.perf_counter() - started

        # The quickest fold was least disturbed.
        scoring = min(each_fold(score)) * FOLDS / PARALLEL_FOLDS
        seconds = sum(fit.seconds for fit in fits) / PARALLEL_FOLDS + scoring
        return CandidateFit(
            candidate, classifiers, steps, held_out, watch.curve(), seconds, scoring
        )

    def _fit_here(
        self, candidate: Candidate, give_up: GiveUp, watch: "_Watch"
    ) -> tuple[FoldFit, ...]:
        def fit_without(k: int) -> FoldFit:
            def on_step(losses: tuple[float, float] | None) -> None:
                check()
                if losses and k == 0:
                    watch.after_step(losses)

            return watch.after_fold(k, self.method.validate(candidate, k, self.folds[k], on_step))

        with until_left() as check:
            return each_fold(fit_without, give_up)


class _Watch:
    """Draws the first fold's curve, and holds the race."""

    def __init__(
        self, learner: Learner, on_curve: Callable[[LearningCurve], None], race: Pruner | None
    ) -> None:
        self._learner, self._on_curve, self._race = learner, on_curve, race
        self._losses: list[tuple[float, float]] = []

    def after_step(self, losses: tuple[float, float]) -> None:
        self._losses.append(losses)
        if len(self._losses) % (1 + len(self._losses) // 20) == 0 and (curve := self.curve()):
            self._on_curve(curve)
        if self._race:
            self._race.after_epoch([validation for _, validation in self._losses])

    def after_fold(self, k: int, fit: FoldFit) -> FoldFit:
        if self._race:
            self._race.after_fold(k, fit.classifier)
        return fit

    def replay(self, fits: tuple[FoldFit, ...]) -> None:
        """Finished fits get the verdict that they would have got on the way."""
        for losses in fits[0].losses:
            self.after_step(losses)
        for k, fit in enumerate(fits):
            self.after_fold(k, fit)

    def curve(self) -> LearningCurve | None:
        if not self._losses:
            return None
        training, validation = map(rounded_floats, np.array(self._losses).T)
        step = self._learner.step_name or "Step"
        return LearningCurve(
            model=self._learner.label, step=step, training=training, validation=validation
        )


def _settle(classifiers: tuple[Classifier, ...]) -> int | None:
    """Give all folds one length. A fold that kept its own best would flatter its own held-out rows."""
    bests = [
        classifier.best_steps_ for classifier in classifiers if classifier.best_steps_ is not None
    ]
    if not bests:
        return None
    steps = round(float(np.median(bests)))
    each_fold(lambda k: classifiers[k].keep_steps(steps))
    return steps
