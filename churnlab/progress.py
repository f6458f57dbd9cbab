"""The link between running work and whoever watches it: a status goes out, a stop request in."""

import threading
import time
from typing import Any

from churnlab.errors import StoppedError
from churnlab.record import Record

# The clock alone never fills a progress bar, because the estimate may be too short.
_MAX_ESTIMATED_FRACTION = 0.99


class LearningCurve(Record):
    """The log loss after each step of one fit.

    Attributes
    ----------
    model : str
        The label of the model that is being fitted.
    step : str
        What a step is called for this model, such as "Epoch" or "Tree".
    training, validation : tuple of float
        The loss after each step, on the training rows and on the validation rows.
    """

    model: str
    step: str
    training: tuple[float, ...]
    validation: tuple[float, ...]


class ProgressStatus(Record):
    """How far a piece of work has come. It is stored in its job's record, for pages to show.

    Attributes
    ----------
    stage : str
        What the work is doing now, in words for the analyst.
    fraction : float
        The share of the work that is done, from 0 to 1.
    seconds_left : float or None
        The estimated time to the end, once there is an estimate.
    losses : tuple of float
        The validation log loss of each candidate so far.
    best_losses : tuple of float
        The loss of the best model after each of those candidates.
    best_auc : float or None
        The validation AUC of the best model so far.
    curve : LearningCurve or None
        The learning curve of the latest fit that learns in steps.
    saving : bool
        Whether the search is over, and its best model or its segments are being finished and
        stored. A worker in that phase gets longer to obey a stop request.
    has_first_model : bool
        Whether a first model has been stored, which pages can show while the search goes on.
    """

    stage: str = "Starting"
    fraction: float = 0.0
    seconds_left: float | None = None
    losses: tuple[float, ...] = ()
    best_losses: tuple[float, ...] = ()
    best_auc: float | None = None
    curve: LearningCurve | None = None
    saving: bool = False
    has_first_model: bool = False


class Progress:
    """The status, clock and stop request of one piece of work.

    The work calls `update` from any thread, and a watcher reads `status` at its own pace.

    Parameters
    ----------
    started : float, optional
        The `time.monotonic()` at which the user's wait began, if that was earlier than now.
    """

    def __init__(self, started: float | None = None) -> None:
        self._started = time.monotonic() if started is None else started
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._status = ProgressStatus()
        self._expected_total_seconds: float | None = None

    @property
    def elapsed(self) -> float:
        """The seconds since the user's wait began."""
        return time.monotonic() - self._started

    @property
    def stop_requested(self) -> bool:
        """Whether someone has asked the work to stop."""
        return self._stop.is_set()

    def request_stop(self) -> None:
        """Ask the work to stop. It does so at its next check, and keeps what it can."""
        self._stop.set()

    def raise_if_stopped(self) -> None:
        """Raise `StoppedError` if a stop was requested, for work that has nothing to keep yet."""
        if self.stop_requested:
            raise StoppedError

    def for_subtask(self) -> "Progress":
        """Return a `Progress` for one part of the work, which shares only the stop request.

        It has a clock and a status of its own, which nobody watches.
        """
        subtask = Progress()
        subtask._stop = self._stop
        return subtask

    def update(self, **changes: Any) -> None:
        """Change some fields of the `ProgressStatus`."""
        with self._lock:
            self._status = self._status.model_copy(update=changes)

    def expect_remaining(self, seconds_left: float) -> None:
        """Say how long the rest should take. The fraction and time left then follow the clock."""
        self._expected_total_seconds = self.elapsed + max(seconds_left, 0.0)

    def status(self) -> ProgressStatus:
        """Return the status as of now. A longer estimate never moves its fraction backwards."""
        total = self._expected_total_seconds
        if total is not None:
            elapsed = self.elapsed
            estimated_fraction = min(_MAX_ESTIMATED_FRACTION, elapsed / total)
            self.update(
                fraction=max(self._status.fraction, estimated_fraction),
                seconds_left=max(0.0, total - elapsed),
            )
        return self._status
