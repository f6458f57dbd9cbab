"""The line between running work and whoever watches it: status goes out, a stop request comes in."""

import threading
import time
from typing import Any

from churnlab.errors import StoppedError
from churnlab.record import Record


class LearningCurve(Record):
    """Log loss after each step of one fit."""

    model: str
    step: str
    training: tuple[float, ...]
    validation: tuple[float, ...]


class ProgressStatus(Record):
    stage: str = "Starting"
    fraction: float = 0.0
    seconds_left: float | None = None
    losses: tuple[float, ...] = ()
    best_losses: tuple[float, ...] = ()
    best_auc: float | None = None
    curve: LearningCurve | None = None
    saving: bool = False


class Progress:
    """Work writes to it from any thread; a watcher reads `status()` at its own pace."""

    def __init__(self, started: float | None = None) -> None:
        """`started` is the time.monotonic() at which the user's wait began, if that was earlier than now."""
        self._start = time.monotonic() if started is None else started
        self._stop = threading.Event()
        self._lock = threading.Lock()
        self._status = ProgressStatus()
        self._end: float | None = None

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def stop_requested(self) -> bool:
        return self._stop.is_set()

    def request_stop(self) -> None:
        self._stop.set()

    def for_subtask(self) -> "Progress":
        """With a clock and a status of its own, which nobody watches. It hears of a stop request."""
        step = Progress()
        step._stop = self._stop
        return step

    def raise_if_stopped(self) -> None:
        if self.stop_requested:
            raise StoppedError

    def update(self, **changes: Any) -> None:
        with self._lock:
            self._status = self._status.model_copy(update=changes)

    def expect_remaining(self, seconds_left: float) -> None:
        """Say how long the rest should take. The fraction and the time left then move with the clock."""
        self._end = self.elapsed + max(seconds_left, 0.0)

    def status(self) -> ProgressStatus:
        if self._end is not None:
            elapsed = self.elapsed
            fraction = max(self._status.fraction, min(0.99, elapsed / self._end))
            self.update(fraction=fraction, seconds_left=max(0.0, self._end - elapsed))
        return self._status
