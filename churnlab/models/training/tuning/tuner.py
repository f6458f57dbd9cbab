"""Try candidates until the trials, the time or the gains run out.

The seed alone fixes the sequence of candidates. The clock and a stop request only decide where it
is cut, so any run can be repeated from its number of trials.
"""

import time
import traceback
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from churnlab.errors import StoppedError
from churnlab.evaluation.metrics import compute_metrics
from churnlab.models.catalogue import LEARNERS
from churnlab.models.entry import Candidate, MatrixKind
from churnlab.models.parallel import Abandoned
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.plan import TrainPlan
from churnlab.models.training.pruner import Pruner, TrialPruned, allows_pruning
from churnlab.models.training.tuning.best_fits import BestFits
from churnlab.models.training.tuning.combination_search import search_combinations
from churnlab.models.training.tuning.reporting import SearchReporter
from churnlab.models.training.tuning.result import SearchResult
from churnlab.models.training.tuning.stopping import StoppingRule
from churnlab.models.training.tuning.time_budget import TimeBudget
from churnlab.models.training.tuning.trials import Trial, TrialHistory
from churnlab.progress import Progress
from churnlab.search.minimise import FIRST_ROUND_TRIALS, SearchLimits, evaluate_candidate, minimise
from churnlab.search.optimizers import Optimizer
from churnlab.search.space import Settings, settings_domain

# A blend's first model has this many of its portfolio's candidates: the baseline, and LightGBM.
_FIRST_MODEL_CANDIDATES = 2


class Tuner:
    """Runs one search: first the model's portfolio, and then what the optimizer proposes.

    Parameters
    ----------
    plan
        The model to tune, and the choices for this run.
    validator
        Fits and scores each candidate.
    time_budget
        Says when the search must end.
    progress
        Receives progress updates, and may ask the search to stop.
    """

    def __init__(
        self,
        plan: TrainPlan,
        validator: CrossValidator,
        time_budget: TimeBudget,
        progress: Progress,
    ) -> None:
        entry = plan.entry
        self._entry = entry
        self._optimizer = plan.optimizer
        self._validator = validator
        self._time_budget = time_budget
        self._max_trials = plan.trials
        self._progress = progress
        self._history = TrialHistory()
        self._best = BestFits(validator.labels, entry.is_blend)
        self._reporter = SearchReporter(entry, time_budget, plan.trials, progress)
        self._stopping = StoppingRule(
            entry,
            plan.trials,
            plan.budget,
            validator.training_row_count,
            len(validator.inputs.columns),
            plan.must_tune,
        )
        # Resampling needs complete rows, between which it can draw new ones.
        has_tree_matrix = entry.uses_target_encoding and plan.balance is None
        self._tree_matrix: MatrixKind = "trees" if has_tree_matrix else "standard"

    def run(self, on_first_model: Callable[[SearchResult], None] | None = None) -> SearchResult:
        """Search, and return the best that was found.

        A blend hands `on_first_model` its first useful result, and then goes on.

        A candidate that fails is noted and passed over. Its error is raised only if no candidate
        works. StoppedError is raised if a stop request comes before the first result.
        """
        learner = self._entry.learner
        if not learner.space:
            self._try_in_order([learner.candidate()])
        elif self._try_portfolio(on_first_model) or self._stopping.must_tune:
            self._optimise(self._optimizer)

        if not self._history.trials:
            if self._history.errors and not self._progress.stop_requested:
                raise self._history.errors[0]
            raise StoppedError
        return self._result()

    def _result(self) -> SearchResult:
        return SearchResult(
            best=self._best.leader,
            best_by_learner=dict(self._best.by_learner),
            trials=tuple(self._history.trials),
            failures=self._history.failed_trials(),
            finishing_seconds=self._time_budget.finishing_seconds(self._best),
        )

    def _try_portfolio(self, on_first_model: Callable[[SearchResult], None] | None) -> bool:
        """Try the portfolio and a blend's combinations, and say whether the search may go on."""
        portfolio = self._entry.portfolio
        if not self._entry.is_blend:
            return self._try_in_order(portfolio)
        if not self._try_in_order(portfolio[:_FIRST_MODEL_CANDIDATES], is_essential=True):
            return False
        if self._stopping.must_end(self._history) or self._progress.stop_requested:
            return False
        if on_first_model and self._history.trials:
            on_first_model(self._result())
        return self._try_combinations() and self._try_in_order(portfolio[_FIRST_MODEL_CANDIDATES:])

    def _try_combinations(self) -> bool:
        """Give the best trees the combinations that their errors point to, if there are any.

        If validation then finds them better, all later trees get the combinations too. The result
        is whether the search may go on.
        """
        plain = self._best.by_learner.get(self._entry.learner.name)
        if plain is None or self._tree_matrix != "trees" or self._validator.inputs.selections:
            return True

        def raise_if_too_late() -> None:
            # Combinations are of no use without the time to train on them.
            if self._must_give_up(plain.seconds, ahead=plain.seconds):
                raise Abandoned

        self._progress.update(stage="Trying combinations of columns")
        try:
            by_fold = search_combinations(
                self._validator, plain, self._best.leader, raise_if_too_late
            )
        except Abandoned:
            return False
        if not any(by_fold):
            return True
        self._validator.add_combinations(by_fold)
        self._tree_matrix = "combinations"
        may_go_on = self._try_in_order([plain.candidate], is_essential=True)
        if self._best.by_learner[self._entry.learner.name] is plain:
            self._tree_matrix = "trees"
        return may_go_on

    def _try_in_order(self, candidates: Sequence[Candidate], is_essential: bool = False) -> bool:
        """Try each candidate, and return whether the search may go on after them."""
        self._prefetch(candidates)
        loss_of = partial(self._loss_of, is_essential=is_essential)
        # `evaluate_candidate` gives None once the search must end, and `all` stops there.
        return all(evaluate_candidate(loss_of, candidate) for candidate in candidates)

    def _with_matrix(self, candidate: Candidate) -> Candidate:
        """Return the candidate with the best kind of matrix that its learner can read."""
        if LEARNERS[candidate.learner].reads_categories:
            return candidate.replace(matrix=self._tree_matrix)
        return candidate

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
        candidates = map(self._with_matrix, candidates)
        new = [candidate for candidate in candidates if not self._history.trial_of(candidate)]
        if self._max_trials is not None:
            new = new[: self._max_trials - len(self._history.trials)]
        self._validator.prefetch(new)

    def _loss_of(self, candidate: Candidate, is_essential: bool = False) -> float | None:
        """Return a candidate's loss, or None to end the search. No candidate is fitted twice.

        One that `is_essential` is tried however little those before it have gained.
        """
        candidate = self._with_matrix(candidate)
        if earlier_trial := self._history.trial_of(candidate):
            return earlier_trial.log_loss
        if earlier_error := self._history.error_of(candidate):
            raise earlier_error
        if self._stopping.must_end(self._history) or self._must_give_up(0):
            return None
        if not is_essential and self._stopping.has_stopped_gaining(self._history.trials, candidate):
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

    def _must_give_up(self, training_seconds: float, ahead: float = 0) -> bool:
        """Say whether to abandon a candidate that trains for this long, `ahead` of it to come."""
        if self._progress.stop_requested:
            return True
        trial_count = len(self._history.trials)
        return self._time_budget.is_too_late(self._best, trial_count, training_seconds, ahead)
