"""Run a search's candidates and folds on a Dask cluster's workers."""

import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, wait
from typing import Any

from threadpoolctl import threadpool_limits

from churnlab.errors import ClusterError
from churnlab.models.entry import Candidate
from churnlab.models.parallel import Abandoned, GiveUp
from churnlab.models.training.cluster.connection import DaskCluster, run_in_background
from churnlab.models.training.fitting import FoldFit, FoldFitter
from churnlab.models.training.folds import FoldRows

# After this long without a sign of any worker, the search ends.
_MAX_SILENCE_SECONDS = 30
# If the search is ending anyway, this shorter silence is already reported as a lost cluster.
_SUSPICIOUS_SILENCE_SECONDS = 4
_HEARTBEAT_SECONDS = 1
_POLL_SECONDS = 0.02


class RemoteFits:
    """One search's rows on the cluster, and its fits that are under way there.

    Parameters
    ----------
    cluster
        The connected cluster.
    fitter
        What fits a candidate on one fold.
    fold_rows
        The rows of each fold. They are sent once.
    """

    def __init__(
        self, cluster: DaskCluster, fitter: FoldFitter, fold_rows: Sequence[FoldRows]
    ) -> None:
        self._cluster = cluster
        self._fitter = fitter
        # Scattered data dies with its workers. As a task, it stays with the scheduler, which can
        # hand it out again.
        self._remote_rows = [
            cluster.client.submit(_hold_rows, rows, pure=False) for rows in fold_rows
        ]
        # Dask's futures, one for each fold, by the candidate's JSON.
        self._under_way: dict[str, list[Any]] = {}
        self._submitted_count = 0
        self._last_heard = 0.0

    def submit(self, candidates: Iterable[Candidate]) -> None:
        """Start the fits of the candidates that are not under way yet. Earlier ones go first."""
        for candidate in candidates:
            key = candidate.model_dump_json()
            if key in self._under_way or not self._is_connected:
                continue
            self._submitted_count += 1
            self._under_way[key] = [
                self._cluster.client.submit(
                    _fit_on_worker,
                    self._fitter,
                    candidate,
                    fold_number,
                    rows,
                    pure=False,
                    priority=-self._submitted_count,
                )
                for fold_number, rows in enumerate(self._remote_rows)
            ]

    def wait_for(self, candidate: Candidate, give_up: GiveUp) -> tuple[FoldFit, ...]:
        """Return the candidate's fit for each fold. One whose worker dies is done by another.

        Raises
        ------
        Abandoned
            If `give_up` says so.
        ClusterError
            If the scheduler or all workers are lost.
        """
        self.submit([candidate])
        futures = self._under_way.pop(candidate.model_dump_json(), [])
        started = time.monotonic()
        self._last_heard = started
        stopped_waiting = threading.Event()
        fits = run_in_background(lambda: self._collect(futures, stopped_waiting))
        try:
            while not wait([fits], _POLL_SECONDS).done:
                now = time.monotonic()
                is_giving_up = give_up(now - started)
                max_silence = _SUSPICIOUS_SILENCE_SECONDS if is_giving_up else _MAX_SILENCE_SECONDS
                if now - self._last_heard > max_silence:
                    raise self._lost_cluster_error()
                if is_giving_up:
                    raise Abandoned
            return fits.result()
        except (OSError, CancelledError):
            raise self._lost_cluster_error() from None
        finally:
            stopped_waiting.set()

    def _collect(self, futures: list[Any], stopped_waiting: threading.Event) -> tuple[FoldFit, ...]:
        """Fetch the fits once all are done, and ask meanwhile whether any worker is still there."""
        fetch = None
        while self._is_connected and not stopped_waiting.is_set():
            if fetch is None and all(future.done() for future in futures):
                # Fetching from a worker that has just died blocks until another has done its fit
                # again. The heartbeat must go on meanwhile, or the cluster would count as lost.
                fetch = run_in_background(lambda: tuple(future.result() for future in futures))
            if fetch is not None and wait([fetch], _POLL_SECONDS).done:
                return fetch.result()
            is_heartbeat_due = time.monotonic() - self._last_heard > _HEARTBEAT_SECONDS
            # `nthreads` asks the scheduler, and is empty if that has no workers.
            if is_heartbeat_due and self._cluster.client.nthreads():
                self._last_heard = time.monotonic()
            time.sleep(_POLL_SECONDS)
        raise CancelledError

    @property
    def _is_connected(self) -> bool:
        if self._cluster.client.status != "running":
            return False
        return not any(rows.cancelled() for rows in self._remote_rows)

    def _lost_cluster_error(self) -> ClusterError:
        return ClusterError(
            f"The cluster at {self._cluster.address} has lost its scheduler or all workers, so the "
            "search ended."
        )


def _hold_rows(rows: FoldRows) -> FoldRows:
    """Serve as the task whose result is one fold's rows."""
    return rows


def _fit_on_worker(
    fitter: FoldFitter, candidate: Candidate, fold_number: int, rows: FoldRows
) -> FoldFit:
    """Fit one candidate on one fold. This runs in a worker's process."""
    from distributed import get_worker

    # Dask cannot interrupt a thread, so a fit that nobody waits for must end itself. Dask has no
    # public way for a task to learn that it was cancelled, so this reads the worker's internal
    # state, and pyproject.toml bounds the version of distributed. A distributed.Event would cost a
    # call to the scheduler at every step, and would stay unset if the client died.
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def raise_if_cancelled(losses: object) -> None:
        if task.state == "cancelled":
            raise Abandoned

    # The limit is never lifted, as the worker's other threads run fits too.
    threadpool_limits(1)
    return fitter.fit_with_validation(candidate, fold_number, rows, raise_if_cancelled)
