"""What a finished search hands on to testing."""

from dataclasses import dataclass

from churnlab.models.training.cross_validation import Blend, CandidateFit
from churnlab.models.training.tuning.trials import FailedTrial, Trial


@dataclass(frozen=True)
class SearchResult:
    """The winner of a search, and its record.

    Attributes
    ----------
    best
        The fit or blend with the lowest validation log loss.
    best_by_learner
        The best single fit of each learner that was tried, by the learner's name.
    trials, failures
        The candidates that were finished or pruned, and those that could not be fitted.
    finishing_seconds
        The time that testing, storing and the refit are expected to take.
    """

    best: Blend
    best_by_learner: dict[str, CandidateFit]
    trials: tuple[Trial, ...]
    failures: tuple[FailedTrial, ...]
    finishing_seconds: float
