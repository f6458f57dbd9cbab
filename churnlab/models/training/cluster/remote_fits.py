"""Run a search's candidates and folds on a cluster's workers."""

import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, wait
from typing import Any

from threadpoolctl import threadpool_limits

from churnlab.errors import ClusterError
from churnlab.models.entry import Candidate
from churnlab.models.training.cluster.connection import DaskCluster, aside
from churnlab.models.training.fitting import FoldFit, Method
from churnlab.models.training.folds import Abandoned, FoldRows, GiveUp

# Seconds without a sign of any worker after which a search ends, and after which that is worth a warning.
_SILENCE, _HICCUP = 30, 4


class Share:
    """One search's rows on the cluster, and its fits under way."""

    def __init__(self, cluster: DaskCluster, method: Method, folds: Sequence[FoldRows]) -> None:
        self._cluster, self._method, self._submitted, self._heard = cluster, method, 0, 0.0
        # Scattered data dies with its workers. As a task, it stays with the scheduler, which can hand it out again.
        self._folds = [cluster.client.submit(_rows, rows, pure=False) for rows in folds]
        self._under_way: dict[str, list[Any]] = {}

    def start(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            if (key := candidate.model_dump_json()) not in self._under_way and self._is_connected:
                self._submitted += 1
                self._under_way[key] = [
                    self._cluster.client.submit(
                        _validate,
                        self._method,
                        candidate,
                        k,
                        rows,
                        pure=False,
                        priority=-self._submitted,
                    )
                    for k, rows in enumerate(self._folds)
                ]

    def finish(self, candidate: Candidate, give_up: GiveUp) -> tuple[FoldFit, ...]:
        """Wait for the candidate's fits. One whose worker dies is done again by another."""
        self.start([candidate])
        futures, left = self._under_way.pop(candidate.model_dump_json(), []), threading.Event()
        started = self._heard = time.monotonic()
        fits = aside(lambda: self._collect(futures, left))
        try:
            while not wait([fits], 0.02).done:
                now = time.monotonic()
                ended = give_up(now - started)
                if now - self._heard > (_HICCUP if ended else _SILENCE):
                    raise self._lost()
                if ended:
                    raise Abandoned
            return fits.result()
        except (OSError, CancelledError):
            raise self._lost() from None
        finally:
            left.set()

    def _collect(self, futures: list[Any], left: threading.Event) -> tuple[FoldFit, ...]:
        while self._is_connected and not left.is_set():
            if all(future.done() for future in futures):
                return tuple(future.result() for future in futures)
            if time.monotonic() - self._heard > 1 and self._cluster.client.nthreads():
                self._heard = time.monotonic()
            time.sleep(0.02)
        raise CancelledError

    @property
    def _is_connected(self) -> bool:
        return self._cluster.client.status == "running" and not any(
            rows.cancelled() for rows in self._folds
        )

    def _lost(self) -> ClusterError:
        address = self._cluster.address
        return ClusterError(
            f"The cluster at {address} has lost its scheduler or all workers, so the search ended."
        )


def _rows(rows: FoldRows) -> FoldRows:
    return rows


def _validate(method: Method, candidate: Candidate, k: int, rows: FoldRows) -> FoldFit:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def on_step(losses: object) -> None:
        # Dask cannot interrupt a thread, so a fit that nobody waits for must end itself.
        if task.state == "cancelled":
            raise Abandoned

    # For good, as a worker's other threads run fits too.
    threadpool_limits(1)
    return method.validate(candidate, k, rows, on_step)
