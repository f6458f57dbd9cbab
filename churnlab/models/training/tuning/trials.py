"""Try candidates until the trials, the time or the gains run out.

The seed alone fixes the sequence of candidates. The clock and a stop request only decide where it is cut, so any run
can be repeated from its number of trials.
"""

import math
import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from churnlab.auc import roc_auc
from churnlab.errors import ClusterError, StoppedError, first_line_of
from churnlab.evaluation.metrics import compute_metrics, log_loss
from churnlab.models.catalogue import LEARNERS
from churnlab.models.entry import EPOCH, Candidate, ModelEntry
from churnlab.models.training.cross_validation import Blend, CandidateFit, CrossValidator, blended
from churnlab.models.training.folds import Abandoned
from churnlab.models.training.pruner import TrialPruned
from churnlab.models.training.time_budget import GRACE, FinishingCosts
from churnlab.models.training.tuning.blending import choose_blend
from churnlab.progress import Progress
from churnlab.record import Record
from churnlab.search import minimise as search
from churnlab.search.optimizers import Optimizer
from churnlab.search.space import Settings, settings_domain

# A search with no trial count ends after this many candidates in a row that gain less than this share of the loss.
# A blend has already tried its portfolio, and needs fewer.
_PATIENCE, _BLEND_PATIENCE = 20, 10
_REAL_GAIN = 3e-4
# Failures do not count as trials, so they need a limit of their own.
_MOST_FAILURES = 100
# TensorFlow takes seconds to load, and cannot be interrupted.
_LOADING_SECONDS = 8.0


class Trial(Record):
    """One finished candidate, measured on validation rows. Accuracy is at a threshold of 50%.

    One that was dropped early has neither AUC nor accuracy. Its loss is the leader's, times the ratio between the two
    at that point.
    """

    candidate: Candidate
    steps: int | None
    log_loss: float
    roc_auc: float | None
    accuracy: float | None
    seconds: float
    best_log_loss: float

    @property
    def was_pruned(self) -> bool:
        return self.roc_auc is None


class FailedTrial(Record):
    """A candidate that could not be fitted, and why."""

    candidate: Candidate
    message: str


@dataclass(frozen=True)
class Limits:
    """`deadline` is on the clock of the run's Progress, and includes the time to finish the best model."""

    deadline: float = math.inf
    trials: int | None = None


class Tuner:
    """After `run`, `best` is the winning blend and `best_by_learner` the best single fit of each learner."""

    def __init__(
        self,
        entry: ModelEntry,
        fitter: CrossValidator,
        limits: Limits,
        finishing: FinishingCosts,
        progress: Progress,
    ) -> None:
        self._entry, self._fitter, self._limits, self._progress = entry, fitter, limits, progress
        self._finishing = finishing
        self._pool: list[CandidateFit] = []
        self._last_gain, self._will_refit = (0, math.inf), False
        self._errors: list[tuple[Candidate, Exception]] = []
        self.trials: list[Trial] = []
        self.best: Blend = ()
        self.best_by_learner: dict[str, CandidateFit] = {}

    def run(self, optimizer: Optimizer) -> None:
        """A candidate that fails is noted in `failures`. Its error ends the run only if no candidate works."""
        tuned = self._entry.learner
        first = self._entry.portfolio if tuned.space else (tuned.candidate(),)
        self._foresee(first)
        if all(search.attempt(self._try, candidate) for candidate in first) and tuned.space:
            try:
                self._search(optimizer)
            except Exception as error:
                if all(error is not known for _, known in self._errors):
                    raise
        if not self.trials:
            raise (
                self._errors[0][1]
                if self._errors and not self._progress.stop_requested
                else StoppedError
            )

    @property
    def failures(self) -> tuple[FailedTrial, ...]:
        return tuple(
            FailedTrial(candidate=candidate, message=first_line_of(error))
            for candidate, error in self._errors
        )

    @property
    def finishing_seconds(self) -> float:
        return self._testing_seconds + self._will_refit * self._finishing.refitting(self.best)

    @property
    def _testing_seconds(self) -> float:
        return self._finishing.testing(
            {*self.best_by_learner.values(), *(fit for fit, _ in self.best)}
        )

    def _search(self, optimizer: Optimizer) -> None:
        tuned, limits, length = self._entry.learner, search.SearchLimits(), search.FIRST_ROUND

        def objective(settings: Settings) -> float | None:
            return self._try(tuned.candidate(**settings))

        def each(
            attempt: Callable[[Settings], Any], generation: Iterable[Settings]
        ) -> Iterable[Any]:
            self._foresee([tuned.candidate(**settings) for settings in generation])
            return map(attempt, generation)

        if swarm := self._entry.swarm:
            optimizer, limits = (
                optimizer.with_parameters(population_size=swarm.agents),
                search.SearchLimits(rounds=1),
            )
            length = swarm.agents * (1 + swarm.iterations)
        domain, seed = settings_domain(tuned.space), self._fitter.method.seed
        search.minimise(
            domain, objective, optimizer, seed, limits, mapper=each, first_round_trials=length
        )

    def _foresee(self, candidates: Iterable[Candidate]) -> None:
        known = [trial.candidate for trial in self.trials]
        room = None if self._limits.trials is None else self._limits.trials - len(known)
        self._fitter.foresee(
            [candidate for candidate in candidates if candidate not in known][:room]
        )

    def _try(self, candidate: Candidate) -> float | None:
        if earlier := [trial for trial in self.trials if trial.candidate == candidate]:
            return earlier[0].log_loss
        if errors := [error for failed, error in self._errors if failed == candidate]:
            raise errors[0]
        if self._is_done() or self._must_give_up(self._least_seconds(candidate)):
            return None
        try:
            return self._fit(candidate)
        except Abandoned:
            return None
        except Exception as error:
            self._errors.append((candidate, error))
            raise

    def _fit(self, candidate: Candidate) -> float:
        self._announce(candidate)
        # A blend can gain from a member that is poor alone.
        races = self.best and not self._entry.is_blend and self._entry.learner.step_name == EPOCH
        started, leader = time.monotonic(), self.best[0][0] if races else None
        try:
            fit = self._fitter.validate(
                candidate, self._must_give_up, lambda c: self._progress.update(curve=c), leader
            )
        except TrialPruned as behind:
            # Its frames hold the folds' rows in a cycle, which Python would collect only hundreds of candidates later.
            traceback.clear_frames(behind.__traceback__)
            figures = {
                "log_loss": behind.ratio * self._loss(self.best),
                "roc_auc": None,
                "accuracy": None,
            }
            return self._record(candidate, None, time.monotonic() - started, figures)
        if not np.isfinite(fit.out_of_fold).all():
            raise ArithmeticError("its scores are not numbers")
        self._choose(fit)
        scores = compute_metrics(self._fitter.labels, fit.out_of_fold, 0.5)
        figures = {name: scores[name] for name in ("log_loss", "roc_auc", "accuracy")}
        return self._record(candidate, fit.steps, fit.seconds, figures)

    def _is_done(self) -> bool:
        if len(self._errors) >= _MOST_FAILURES or any(
            isinstance(error, ClusterError) for _, error in self._errors
        ):
            return True
        if self._limits.trials is not None:
            return len(self.trials) >= self._limits.trials
        idle = len(self.trials) - max(self._last_gain[0], len(self._entry.portfolio))
        return not self._entry.swarm and idle >= (
            _BLEND_PATIENCE if self._entry.is_blend else _PATIENCE
        )

    def _least_seconds(self, candidate: Candidate) -> float:
        return _LOADING_SECONDS * (
            self._entry.is_blend and LEARNERS[candidate.learner].step_name == EPOCH
        )

    def _must_give_up(self, seconds: float) -> bool:
        """Whether a candidate that has learned for so long could no longer be finished, should it win."""
        if not self.trials:
            # The first candidate ignores the clock: a late model is better than none.
            return self._progress.stop_requested
        # A second opinion gains more than the final refit, which is skipped if this leaves no time for it.
        refits = self._will_refit and len(self.trials) > 1
        present = self.finishing_seconds if refits else self._testing_seconds
        own = self._finishing.newcomer(
            seconds, refits, None if self._entry.is_blend else self.best[0][0]
        )
        needed = (
            present + own
            if self._entry.is_blend
            else max(present, self._finishing.testing([]) + own)
        )
        return (
            self._progress.elapsed + needed > self._limits.deadline or self._progress.stop_requested
        )

    def _announce(self, candidate: Candidate) -> None:
        kind = f": {LEARNERS[candidate.learner].label}" if self._entry.is_blend else ""
        self._progress.update(stage=f"Candidate {len(self.trials) + 1}{kind}")
        left = self._limits.deadline - self._progress.elapsed
        planned = self._limits.trials or (self._entry.swarm and self._entry.expected_candidates)
        if planned and self.trials:
            pace = sum(trial.seconds for trial in self.trials) / len(self.trials)
            left = min(left, pace * max(planned - len(self.trials), 1) + self.finishing_seconds)
        if math.isfinite(left):
            self._progress.expect_remaining(left)

    def _loss(self, blend: Blend) -> float:
        return log_loss(self._fitter.labels, blended(blend)) if blend else math.inf

    def _choose(self, fit: CandidateFit) -> None:
        rival = self.best_by_learner.get(fit.candidate.learner, fit)
        self.best_by_learner[fit.candidate.learner] = min(
            rival, fit, key=lambda one: self._loss(((one, 1.0),))
        )
        challenger: Blend = ((fit, 1.0),)
        if self._entry.is_blend:
            self._pool.append(fit)
            weights = choose_blend(
                self._fitter.labels, [member.out_of_fold for member in self._pool]
            )
            challenger = tuple((self._pool[index], weight) for index, weight in weights.items())
        self.best = min(self.best, challenger, key=self._loss)
        # Time is kept for the refit only while there is enough for it.
        needed = self._testing_seconds + self._finishing.refitting(self.best)
        self._will_refit = self._progress.elapsed + needed <= self._limits.deadline * GRACE

    def _record(
        self, candidate: Candidate, steps: int | None, seconds: float, figures: dict[str, Any]
    ) -> float:
        best = self._loss(self.best)
        trial = Trial(
            candidate=candidate, steps=steps, seconds=seconds, best_log_loss=best, **figures
        )
        self.trials.append(trial)
        if best < self._last_gain[1] * (1 - _REAL_GAIN):
            self._last_gain = (len(self.trials), best)
        losses, best_losses = zip(
            *((trial.log_loss, trial.best_log_loss) for trial in self.trials), strict=True
        )
        auc = roc_auc(self._fitter.labels, blended(self.best))
        self._progress.update(losses=losses, best_losses=best_losses, best_auc=auc)
        return trial.log_loss
