"""The time budget: end a search early enough to test, store and refit its best model."""

import math

from churnlab.models.training.cross_validation import Blend
from churnlab.models.training.finishing_costs import FinishingCosts
from churnlab.models.training.tuning.best_fits import BestFits
from churnlab.progress import Progress

# The refit may overrun the time budget by 6%, rather than be thrown away.
_REFIT_GRACE = 1.06


class TimeBudget:
    """Decides whether a search has time for its present candidate.

    Parameters
    ----------
    deadline
        The moment by which the best model must be finished, on the clock of `progress`.
    costs
        What the work after the search will take.
    progress
        The run's clock.
    """

    def __init__(self, deadline: float, costs: FinishingCosts, progress: Progress) -> None:
        self._deadline = deadline
        self._costs = costs
        self._progress = progress
        self._will_refit = False

    @property
    def seconds_left(self) -> float:
        """The time until the deadline. It is infinite if there is none."""
        return self._deadline - self._progress.elapsed

    def plan_refit(self, best: BestFits) -> None:
        """Decide anew whether to reserve time for the refit, as long as it would still fit in."""
        needed = self._seconds_to_finish(best, with_refit=True)
        self._will_refit = self._progress.elapsed + needed <= self._deadline * _REFIT_GRACE

    def finishing_seconds(self, best: BestFits) -> float:
        """Return the time that would still be needed if the search ended now."""
        return self._seconds_to_finish(best, self._will_refit)

    def is_too_late(
        self, best: BestFits, trial_count: int, training_seconds: float, ahead: float
    ) -> bool:
        """Say whether the present candidate could no longer be finished in time, should it win.

        Parameters
        ----------
        best
            The best fits so far.
        trial_count
            The number of trials before this candidate.
        training_seconds
            How long this candidate has trained, or will have.
        ahead
            The part of that time which is still to come.
        """
        if trial_count == 0:
            # The first candidate ignores the clock: a late model is better than none.
            return False
        # A second candidate gains more than the refit does, so it may use the refit's time.
        with_refit = self._will_refit and trial_count > 1
        for_leader = self._seconds_to_finish(best, with_refit)
        if best.is_blend:
            # The candidate would join the leader, so both must be finished.
            added = self._costs.added_seconds(training_seconds, with_refit, similar_fit=None)
            needed = for_leader + added
        else:
            # The candidate would replace the leader, so only one of the two must be finished.
            added = self._costs.added_seconds(training_seconds, with_refit, best.leader.main_fit)
            needed = max(for_leader, self._costs.testing_seconds([]) + added)
        return needed + ahead > self.seconds_left

    def _seconds_to_finish(self, best: BestFits, with_refit: bool) -> float:
        seconds = self._costs.testing_seconds(best.fits_to_test)
        if with_refit:
            seconds += self._costs.optional_refit_seconds(best.leader.fits)
        return seconds


def refit_deadline(budget: float, elapsed: float, costs: FinishingCosts, winner: Blend) -> float:
    """Return the moment at which the optional refit must be given up.

    It is minus infinity, and so has passed, if the refit is not worth starting.
    """
    last_moment = budget * _REFIT_GRACE
    # The estimate is too high if it includes loading TensorFlow, so only half of it has to fit.
    if elapsed + costs.optional_refit_seconds(winner.fits) / 2 >= last_moment:
        return -math.inf
    return last_moment - costs.rescoring_seconds(winner.fits)
