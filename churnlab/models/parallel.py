"""Work on the folds side by side, on threads, in a way that can be given up at any moment."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from churnlab.evaluation.splits import FOLDS

Result = TypeVar("Result")
# A callback that returns True to cancel some work. It is called many times a second, with the
# seconds that the work has taken so far.
GiveUp = Callable[[float], bool]

# The number of folds that this computer works on at once.
PARALLEL_FOLDS = min(FOLDS, os.cpu_count() or 1)

_POLL_SECONDS = 0.05


class Abandoned(Exception):
    """The work was given up, for a stop request or for lack of time."""


def never_give_up(seconds: float) -> bool:
    """Serve as the GiveUp of work that must be finished."""
    return False


def for_each_fold(
    work: Callable[[int], Result], give_up: GiveUp = never_give_up
) -> tuple[Result, ...]:
    """Call `work` with each fold's number, and return the results in the folds' order.

    The work runs on other threads while this one watches, so that it can leave even when a fit
    cannot be interrupted. It raises Abandoned if `give_up` says so, and a fold's error at once.
    """
    started = time.monotonic()
    pool = ThreadPoolExecutor(PARALLEL_FOLDS)
    try:
        futures = [pool.submit(work, fold) for fold in range(FOLDS)]
        while True:
            done, pending = wait(futures, timeout=_POLL_SECONDS, return_when=FIRST_EXCEPTION)
            for future in done:
                future.result()  # Raises the error of a fold that has failed.
            if not pending:
                return tuple(future.result() for future in futures)
            if give_up(time.monotonic() - started):
                raise Abandoned
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def abandon_on_exit() -> Iterator[Callable[..., None]]:
    """Yield a function that raises Abandoned once the block has been left.

    A thread cannot be killed. So fits call this at each step, and end when nobody waits for them.
    """
    has_exited = threading.Event()

    def raise_if_abandoned(*_: object) -> None:
        if has_exited.is_set():
            raise Abandoned

    try:
        yield raise_if_abandoned
    finally:
        has_exited.set()
