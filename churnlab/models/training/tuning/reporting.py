"""Tell whoever watches a search which candidate is running, how long is left, and how it goes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from churnlab.auc import roc_auc
from churnlab.models.catalogue import LEARNERS
from churnlab.models.entry import Candidate, ModelEntry
from churnlab.models.training.tuning.best_fits import BestFits
from churnlab.models.training.tuning.time_budget import TimeBudget
from churnlab.models.training.tuning.trials import Trial
from churnlab.progress import LearningCurve, Progress


@dataclass(frozen=True)
class SearchReporter:
    """Writes a search's state to the run's Progress. It has no say in the search.

    Attributes
    ----------
    entry, time_budget, max_trials, progress
        As for the Tuner.
    """

    entry: ModelEntry
    time_budget: TimeBudget
    max_trials: int | None
    progress: Progress

    def candidate_started(
        self, candidate: Candidate, trials: Sequence[Trial], best: BestFits
    ) -> None:
        """Name the candidate that follows these trials, and update the time that is left."""
        stage = f"Candidate {len(trials) + 1}"
        if self.entry.is_blend:
            stage += f": {LEARNERS[candidate.learner].label}"
        self.progress.update(stage=stage)

        seconds_left = self.time_budget.seconds_left
        planned_trials = self._planned_trials
        if planned_trials and trials:
            seconds_per_trial = sum(trial.seconds for trial in trials) / len(trials)
            searching = seconds_per_trial * max(planned_trials - len(trials), 1)
            seconds_left = min(seconds_left, searching + self.time_budget.finishing_seconds(best))
        if math.isfinite(seconds_left):
            self.progress.expect_remaining(seconds_left)

    def curve_grew(self, curve: LearningCurve) -> None:
        """Show the running candidate's learning curve."""
        self.progress.update(curve=curve)

    def trial_ended(self, trials: Sequence[Trial], best: BestFits) -> None:
        """Show the losses of all trials so far, and the leader's AUC."""
        self.progress.update(
            losses=tuple(trial.log_loss for trial in trials),
            best_losses=tuple(trial.best_log_loss for trial in trials),
            best_auc=roc_auc(best.labels, best.leader.out_of_fold),
        )

    @property
    def _planned_trials(self) -> int | None:
        """The length of the search, where that is known beforehand."""
        if self.max_trials:
            return self.max_trials
        return self.entry.expected_candidates if self.entry.swarm else None
