"""When a search has tried enough. Nothing here reads the clock; that is `time_budget`'s job."""

import math
from collections.abc import Sequence

from churnlab.errors import ClusterError
from churnlab.models.entry import ModelEntry
from churnlab.models.training.tuning.trials import Trial, TrialHistory

# A search without a trial count ends after this many candidates in a row that gain too little.
_PATIENCE = 20
# A blend has already tried its portfolio, and needs fewer.
_BLEND_PATIENCE = 10
# A gain counts if it is more than this share of the loss.
_MIN_GAIN = 3e-4
# Failures do not count as trials, so they need a limit of their own.
_MAX_FAILURES = 100


def has_tried_enough(entry: ModelEntry, history: TrialHistory, max_trials: int | None) -> bool:
    """Say whether the search should end: at its trial count, or else when it stops gaining.

    It also ends after too many failures, and when its cluster is lost.
    """
    has_lost_cluster = any(isinstance(error, ClusterError) for error in history.errors)
    if has_lost_cluster or len(history.errors) >= _MAX_FAILURES:
        return True
    if max_trials is not None:
        return len(history.trials) >= max_trials
    if entry.swarm:
        # A swarm of a published size runs to its end.
        return False
    waiting_since = max(_trials_up_to_last_gain(history.trials), len(entry.portfolio))
    patience = _BLEND_PATIENCE if entry.is_blend else _PATIENCE
    return len(history.trials) - waiting_since >= patience


def _trials_up_to_last_gain(trials: Sequence[Trial]) -> int:
    """Count the trials up to the last real gain. Small gains add up until they make a real one."""
    count = 0
    loss_at_last_gain = math.inf
    for number, trial in enumerate(trials, start=1):
        if trial.best_log_loss < loss_at_last_gain * (1 - _MIN_GAIN):
            count = number
            loss_at_last_gain = trial.best_log_loss
    return count
