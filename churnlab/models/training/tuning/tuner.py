"""Try candidates until the trials, the time or the gains run out.

The seed alone fixes the sequence of candidates. The clock and a stop request only decide where it
is cut, so any run can be repeated from its number of trials.
"""

import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from churnlab.errors import StoppedError
from churnlab.evaluation.metrics import compute_metrics
from churnlab.models.catalogue import LEARNERS
from churnlab.models.entry import Candidate, ModelEntry
from churnlab.models.parallel import Abandoned
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.pruner import Pruner, TrialPruned, allows_pruning
from churnlab.models.training.tuning.best_fits import BestFits
from churnlab.models.training.tuning.reporting import SearchReporter
from churnlab.models.training.tuning.result import SearchResult
from churnlab.models.training.tuning.stopping import has_tried_enough
from churnlab.models.training.tuning.time_budget import TimeBudget
from churnlab.models.training.tuning.trials import Trial, TrialHistory
from churnlab.progress import Progress
from churnlab.search.minimise import FIRST_ROUND_TRIALS, SearchLimits, evaluate_candidate, minimise
from churnlab.search.optimizers import Optimizer
from churnlab.search.space import Settings, settings_domain

# TensorFlow takes about this long to load, and cannot be interrupted meanwhile.
_TENSORFLOW_LOADING_SECONDS = 8.0


class Tuner:
    """Runs one search: first the model's portfolio, and then what the optimizer proposes.

    Parameters
    ----------
    entry
        The model to tune.
    validator
        Fits and scores each candidate.
    time_budget
        Says when the search must end.
    max_trials
        The number of candidates to try. With None, the search ends when it stops gaining.
    progress
        Receives progress updates, and may ask the search to stop.
    """

    def __init__(
        self,
        entry: ModelEntry,
        validator: CrossValidator,
        time_budget: TimeBudget,
        max_trials: int | None,
        progress: Progress,
    ) -> None:
        self._entry = entry
        self._validator = validator
        self._time_budget = time_budget
        self._max_trials = max_trials
        self._progress = progress
        self._history = TrialHistory()
        self._best = BestFits(validator.labels, entry.is_blend)
        self._reporter = SearchReporter(entry, time_budget, max_trials, progress)

    def run(self, optimizer: Optimizer) -> SearchResult:
        """Search, and return the best that was found.

        A candidate that fails is noted and passed over. Its error is raised only if no candidate
        works. StoppedError is raised if a stop request comes before the first result.
        """
        learner = self._entry.learner
        if not learner.space:
            self._try_in_order([learner.candidate()])
        elif self._try_in_order(self._entry.portfolio):
            self._optimise(optimizer)

        if not self._history.trials:
            if self._history.errors and not self._progress.stop_requested:
                raise self._history.errors[0]
            raise StoppedError
        return SearchResult(
            best=self._best.leader,
            best_by_learner=self._best.by_learner,
            trials=tuple(self._history.trials),
            failures=self._history.failed_trials(),
            finishing_seconds=self._time_budget.finishing_seconds(self._best),
        )

    def _try_in_order(self, candidates: Sequence[Candidate]) -> bool:
        """Try each candidate, and return whether the search may go on after them."""
        self._prefetch(candidates)
        # `evaluate_candidate` gives None once the search must end, and `all` stops there.
        return all(evaluate_candidate(self._loss_of, candidate) for candidate in candidates)

    def _optimise(self, optimizer: Optimizer) -> None:
        """Try the settings that the optimizer proposes, until `_loss_of` ends the search."""
        learner = self._entry.learner

        def objective(settings: Settings) -> float | None:
            return self._loss_of(learner.candidate(**settings))

        def evaluate_generation(
            evaluate: Callable[[Settings], Any], generation: Iterable[Settings]
        ) -> Iterable[Any]:
            self._prefetch([learner.candidate(**settings) for settings in generation])
            return map(evaluate, generation)

        limits = SearchLimits()
        first_round_trials = FIRST_ROUND_TRIALS
        if self._entry.swarm:
            optimizer = optimizer.with_parameters(population_size=self._entry.swarm.agents)
            limits = SearchLimits(rounds=1)
            first_round_trials = self._entry.swarm.evaluations
        try:
            minimise(
                settings_domain(learner.space),
                objective,
                optimizer,
                self._validator.fitter.seed,
                limits,
                mapper=evaluate_generation,
                first_round_trials=first_round_trials,
            )
        except Exception as error:
            # If all its candidates fail, `minimise` raises the first one's error. That is already
            # noted, and the portfolio may still have given a model.
            if error not in self._history.errors:
                raise

    def _prefetch(self, candidates: Iterable[Candidate]) -> None:
        """Let a cluster start on the new candidates that the trial count leaves room for."""
        new = [candidate for candidate in candidates if not self._history.trial_of(candidate)]
        if self._max_trials is not None:
            new = new[: self._max_trials - len(self._history.trials)]
        self._validator.prefetch(new)

    def _loss_of(self, candidate: Candidate) -> float | None:
        """Return a candidate's loss, or None to end the search. No candidate is fitted twice."""
        if earlier_trial := self._history.trial_of(candidate):
            return earlier_trial.log_loss
        if earlier_error := self._history.error_of(candidate):
            raise earlier_error
        if has_tried_enough(self._entry, self._history, self._max_trials):
            return None
        if self._must_give_up(self._uninterruptible_seconds(candidate)):
            return None
        try:
            trial = self._run_trial(candidate)
        except Abandoned:
            return None
        except Exception as error:
            self._history.add_failure(candidate, error)
            raise
        self._history.trials.append(trial)
        self._reporter.trial_ended(self._history.trials, self._best)
        return trial.log_loss

    def _run_trial(self, candidate: Candidate) -> Trial:
        """Cross-validate a candidate, unless the pruner drops it on the way."""
        self._reporter.candidate_started(candidate, self._history.trials, self._best)
        pruner = None
        if self._history.trials and allows_pruning(self._entry):
            pruner = Pruner(self._best.leader.main_fit.classifiers)
        started = time.monotonic()
        try:
            fit = self._validator.validate(
                candidate, self._must_give_up, self._reporter.curve_grew, pruner
            )
        except TrialPruned as pruned:
            # The exception's frames hold the folds' rows in a cycle, which Python would collect
            # only hundreds of candidates later.
            traceback.clear_frames(pruned.__traceback__)
            return self._pruned_trial(candidate, pruned.loss_ratio, time.monotonic() - started)
        if not np.isfinite(fit.out_of_fold).all():
            raise ArithmeticError("its scores are not numbers")
        self._best.add(fit)
        self._time_budget.plan_refit(self._best)
        return self._finished_trial(fit)

    def _finished_trial(self, fit: CandidateFit) -> Trial:
        metrics = compute_metrics(self._validator.labels, fit.out_of_fold, threshold=0.5)
        return Trial(
            candidate=fit.candidate,
            steps=fit.steps,
            log_loss=metrics["log_loss"],
            roc_auc=metrics["roc_auc"],
            accuracy=metrics["accuracy"],
            seconds=fit.seconds,
            best_log_loss=self._best.leader_loss,
        )

    def _pruned_trial(self, candidate: Candidate, loss_ratio: float, seconds: float) -> Trial:
        return Trial(
            candidate=candidate,
            steps=None,
            log_loss=loss_ratio * self._best.leader_loss,
            roc_auc=None,
            accuracy=None,
            seconds=seconds,
            best_log_loss=self._best.leader_loss,
        )

    def _must_give_up(self, training_seconds: float) -> bool:
        """Say whether to abandon a candidate that has trained for this long."""
        if self._progress.stop_requested:
            return True
        trial_count = len(self._history.trials)
        return self._time_budget.is_too_late(self._best, trial_count, training_seconds)

    def _uninterruptible_seconds(self, candidate: Candidate) -> float:
        """Return the least time that a candidate takes: a blend's network must load TensorFlow."""
        if self._entry.is_blend and LEARNERS[candidate.learner].learns_in_epochs:
            return _TENSORFLOW_LOADING_SECONDS
        return 0.0
