"""The record of a search: the candidates that were finished or pruned, and those that failed."""

from churnlab.errors import first_line_of
from churnlab.models.entry import Candidate
from churnlab.record import Record


class Trial(Record):
    """One candidate that was finished or pruned, measured on the validation rows.

    Attributes
    ----------
    candidate
        The learner and its settings.
    steps
        The number of trees or epochs that early stopping chose, if it did.
    log_loss
        The candidate's own loss. For a pruned one, it is the leader's loss, times the ratio
        between the two at the point where it was pruned.
    roc_auc, accuracy
        Its AUC, and its accuracy at a threshold of 50%. A pruned one has neither.
    seconds
        The time that it took.
    best_log_loss
        The loss of the best fit or blend, once this candidate was known.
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
        """Whether the candidate was dropped before all its folds were fitted."""
        return self.roc_auc is None


class FailedTrial(Record):
    """A candidate that could not be fitted.

    Attributes
    ----------
    candidate
        The learner and its settings.
    message
        The first line of its error.
    """

    candidate: Candidate
    message: str


class TrialHistory:
    """What a running search has tried so far, in order.

    Attributes
    ----------
    trials : list of Trial
        The candidates that were finished or pruned.
    errors : list of Exception
        The errors of those that failed. They do not count as trials.
    """

    def __init__(self) -> None:
        self.trials: list[Trial] = []
        self.errors: list[Exception] = []
        self._failed_candidates: list[Candidate] = []

    def add_failure(self, candidate: Candidate, error: Exception) -> None:
        """Note that a candidate could not be fitted."""
        self._failed_candidates.append(candidate)
        self.errors.append(error)

    def trial_of(self, candidate: Candidate) -> Trial | None:
        """Return the candidate's trial, if it has had one."""
        return next((trial for trial in self.trials if trial.candidate == candidate), None)

    def error_of(self, candidate: Candidate) -> Exception | None:
        """Return the candidate's error, if it has failed."""
        if candidate not in self._failed_candidates:
            return None
        return self.errors[self._failed_candidates.index(candidate)]

    def failed_trials(self) -> tuple[FailedTrial, ...]:
        """Return the failures in the form in which they are stored."""
        return tuple(
            FailedTrial(candidate=candidate, message=first_line_of(error))
            for candidate, error in zip(self._failed_candidates, self.errors, strict=True)
        )
