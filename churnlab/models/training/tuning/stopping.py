"""When a search has tried enough. Nothing here reads the clock; that is `time_budget`'s job."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from churnlab.errors import ClusterError
from churnlab.models.catalogue import LEARNERS
from churnlab.models.entry import Candidate, ModelEntry
from churnlab.models.training.tuning.trials import Trial, TrialHistory

# A search without a trial count ends after this many candidates in a row that gain too little.
_PATIENCE = 20
# A network's candidates are costly, and a blend has already tried its portfolio. They get fewer.
_NETWORK_PATIENCE = 10
_BLEND_PATIENCE = 2
# If an optimizer was asked for by name, a blend tries this many of its candidates in any case. That
# is about two generations, the first of which is random.
_REQUESTED_TUNING_TRIALS = 16
# A blend's search also ends before it would spend more work than this without a gain. The work of
# a candidate is its learner's relative cost, times the cells that it learns from.
_MAX_FRUITLESS_WORK = 4_500_000
# Each row costs as much again as this many cells, and so does each column, whose cuts a tree has to
# try however few the rows are.
_CELLS_PER_ROW = 10
_CELLS_PER_COLUMN = 1000
# A gain counts if it is more than this share of the loss: in an ordinary search, in those two,
# and as a reason to tune a blend's learner.
_MIN_GAIN = 3e-4
_MIN_COSTLY_GAIN = 1.5e-3
_MIN_TUNING_GAIN = 3e-3
# Failures do not count as trials, so they need a limit of their own.
_MAX_FAILURES = 100


@dataclass(frozen=True)
class StoppingRule:
    """Ends a search at its trial count, or else when it stops gaining.

    Attributes
    ----------
    entry
        The model that is searched for.
    max_trials
        The number of candidates to try, if one was given.
    budget
        The time limit in seconds. One above the model's own makes the search more patient.
    rows, columns
        The size of the table that one fit learns from.
    must_tune
        Whether a blend's optimizer gets its turn even where tuning is unlikely to pay.
    """

    entry: ModelEntry
    max_trials: int | None
    budget: float
    rows: int
    columns: int
    must_tune: bool = False

    def must_end(self, history: TrialHistory) -> bool:
        """Say whether the trials are used up, too many have failed, or the cluster is lost."""
        has_lost_cluster = any(isinstance(error, ClusterError) for error in history.errors)
        if has_lost_cluster or len(history.errors) >= _MAX_FAILURES:
            return True
        return self.max_trials is not None and len(history.trials) >= self.max_trials

    def has_stopped_gaining(self, trials: Sequence[Trial], candidate: Candidate) -> bool:
        """Say whether the latest trials gained too little for this candidate to be worth trying."""
        # A trial count, and a swarm of a published size, run to their end.
        if self.max_trials is not None or self.entry.swarm:
            return False
        if self.entry.learner.needs_tensorflow:
            return (
                len(trials) - _trials_up_to_last_gain(trials, _MIN_COSTLY_GAIN) >= _NETWORK_PATIENCE
            )
        if not self.entry.is_blend:
            return len(trials) - _trials_up_to_last_gain(trials, _MIN_GAIN) >= _PATIENCE
        if self.must_tune and not self._is_in_portfolio(candidate):
            tuned_so_far = sum(not self._is_in_portfolio(trial.candidate) for trial in trials)
            if tuned_so_far < _REQUESTED_TUNING_TRIALS:
                return False
        last_gain = _trials_up_to_last_gain(trials, _MIN_COSTLY_GAIN)
        fruitless = [*(trial.candidate for trial in trials[last_gain:]), candidate]
        tuned_count = sum(not self._is_in_portfolio(other) for other in fruitless)
        if tuned_count and not self._is_worth_tuning(trials):
            return True
        if tuned_count > _BLEND_PATIENCE * self._generosity:
            return True
        cost = sum(LEARNERS[other.learner].relative_cost for other in fruitless)
        cells = self.rows * (self.columns + _CELLS_PER_ROW) + self.columns * _CELLS_PER_COLUMN
        return cost * cells > _MAX_FRUITLESS_WORK * self._generosity

    def _is_in_portfolio(self, candidate: Candidate) -> bool:
        return candidate.replace(matrix="standard") in self.entry.portfolio

    def _is_worth_tuning(self, trials: Sequence[Trial]) -> bool:
        """Say whether there is time to spare, or other settings of its learner have gained."""
        learner = self.entry.learner
        default_settings = learner.candidate().settings
        return self._generosity > 1 or any(
            trial.candidate.learner == learner.name
            and trial.candidate.settings != default_settings
            and trial.best_log_loss < earlier.best_log_loss * (1 - _MIN_TUNING_GAIN)
            for earlier, trial in pairwise(trials)
        )

    @property
    def _generosity(self) -> float:
        """How many times its usual time a blend was given, and at least 1."""
        if math.isinf(self.budget):
            return 1.0
        return max(1.0, self.budget / self.entry.budget)


def _trials_up_to_last_gain(trials: Sequence[Trial], min_gain: float) -> int:
    """Count the trials up to the last real gain. Small gains add up until they make a real one."""
    count = 0
    loss_at_last_gain = math.inf
    for number, trial in enumerate(trials, start=1):
        if trial.best_log_loss < loss_at_last_gain * (1 - min_gain):
            count = number
            loss_at_last_gain = trial.best_log_loss
    return count
