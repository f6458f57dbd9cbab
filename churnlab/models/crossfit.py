"""Fit a candidate once for each fold, side by side, and give up at once when asked."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from churnlab.evaluation.splits import FOLDS
from churnlab.models.balance import Balance, Balancing, evened
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.base import Classifier, OnStep
from churnlab.models.ensemble import Member
from churnlab.models.entry import Candidate
from churnlab.models.features import Features
from churnlab.models.race import Race
from churnlab.progress import LearningCurve
from churnlab.record import Array, floats

T = TypeVar("T")
# Asked many times a second, with the seconds that this piece of work has taken so far.
GiveUp = Callable[[float], bool]


class Abandoned(Exception):
    """The work was given up, for a stop request or for lack of time."""


@dataclass(frozen=True)
class Fit:
    """A candidate fitted without each fold in turn. `held_out` scores each row by the fit that left it out."""

    candidate: Candidate
    classifiers: tuple[Classifier, ...]
    steps: int | None
    held_out: Array
    curve: LearningCurve | None
    seconds: float


class CrossFitter:
    """Knows only the rows that it is given. Each fold's encoder is fitted once, and shared by all candidates."""

    def __init__(
        self,
        frame: pd.DataFrame,
        labels: Array,
        fold: Array,
        fit_features: Callable[[int, pd.DataFrame], Features],
        seed: int,
        balance: Balance | None = None,
    ) -> None:
        self.labels, self.fold, self.seed, self._balance = labels, fold, seed, balance
        self.features = each_fold(lambda k: fit_features(k, frame[fold != k]))
        self.matrices = each_fold(lambda k: self.features[k].transform(frame))

    def validate(
        self,
        candidate: Candidate,
        give_up: GiveUp,
        on_curve: Callable[[LearningCurve], None],
        leader: Fit | None = None,
    ) -> Fit:
        """Fit with early stopping. `on_curve` follows the first fold as it learns.

        Raises Hopeless if the candidate falls far behind the `leader`.
        """
        started, learner = time.monotonic(), LEARNERS[candidate.learner]
        losses: list[tuple[float, float]] = []
        race = Race(leader.classifiers) if leader else None

        def curve() -> LearningCurve:
            training, validation = np.array(losses).T
            step = learner.step or "Step"
            return LearningCurve(
                model=learner.label, step=step, training=floats(training), validation=floats(validation)
            )

        def follow(latest: tuple[float, float] | None) -> None:
            if latest is not None:
                losses.append(latest)
                if len(losses) % (1 + len(losses) // 20) == 0:
                    on_curve(curve())
                if race:
                    race.after_epoch([validation for _, validation in losses])

        classifiers = self._fit(candidate, None, give_up, follow, race)
        steps = _settle(classifiers)
        held_out = np.empty(len(self.labels))
        for k, probability in enumerate(each_fold(lambda k: classifiers[k].predict_proba(self.held_out_rows(k))[:, 1])):
            held_out[self.fold == k] = probability
        return Fit(candidate, classifiers, steps, held_out, curve() if losses else None, time.monotonic() - started)

    def refit(self, member: Member, give_up: GiveUp) -> tuple[Classifier, ...]:
        """Fit with everything already chosen, so that the fold left out has no say."""
        return self._fit(member.candidate, member.steps, give_up, None, None)

    def held_out_rows(self, k: int) -> Array:
        return np.asarray(self.matrices[k][self.fold == k])

    def _fit(
        self,
        candidate: Candidate,
        steps: int | None,
        give_up: GiveUp,
        follow: OnStep | None,
        race: Race | None,
    ) -> tuple[Classifier, ...]:
        cancelled = threading.Event()
        settings = candidate.settings | ({} if steps is None else {"steps": steps})
        if orders := self.features[0].orders:
            settings |= {"orders": len(orders.columns), "order_width": orders.width}

        def fit_without(k: int) -> Classifier:
            def on_step(losses: tuple[float, float] | None) -> None:
                if cancelled.is_set():
                    raise Abandoned
                if follow is not None and k == 0:
                    follow(losses)

            learn, seed = self.fold != k, self.seed * FOLDS + k
            validation = None if follow is None else self._validation(k)
            balancing = Balancing(self._balance, seed) if self._balance else None
            classifier = LEARNERS[candidate.learner].build(settings, seed)
            classifier.fit(self.matrices[k][learn], self.labels[learn], validation, on_step, balancing=balancing)
            if race:
                race.after_fold(k, classifier)
            return classifier

        try:
            return each_fold(fit_without, give_up)
        finally:
            cancelled.set()

    def _validation(self, k: int) -> tuple[Array, Array]:
        rows = np.flatnonzero(self.fold == k)
        rows = rows[evened(self.labels[rows])] if self._balance else rows
        return self.matrices[k][rows], self.labels[rows]


def each_fold(work: Callable[[int], T], give_up: GiveUp = lambda seconds: False) -> tuple[T, ...]:
    """Run on threads while this one watches, so that it can leave even when a fit cannot be interrupted."""
    started = time.monotonic()
    pool = ThreadPoolExecutor(min(FOLDS, os.cpu_count() or 1))
    try:
        futures = [pool.submit(work, k) for k in range(FOLDS)]
        while True:
            done, pending = wait(futures, timeout=0.05, return_when=FIRST_EXCEPTION)
            results = {future: future.result() for future in done}
            if not pending:
                return tuple(results[future] for future in futures)
            if give_up(time.monotonic() - started):
                raise Abandoned
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _settle(classifiers: tuple[Classifier, ...]) -> int | None:
    """Give all folds one length. A fold that kept its own best would flatter its own held-out rows."""
    bests = [classifier.best_steps_ for classifier in classifiers if classifier.best_steps_ is not None]
    if not bests:
        return None
    steps = round(float(np.median(bests)))
    each_fold(lambda k: classifiers[k].keep_steps(steps))
    return steps
