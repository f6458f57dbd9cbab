"""Run a search's candidates and folds on a Dask cluster. Dask is an optional extra, imported on first use."""

import logging
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

from threadpoolctl import threadpool_limits

from churnlab.errors import ClusterError, cause
from churnlab.models.entry import Candidate
from churnlab.models.fitting import FoldFit, Method
from churnlab.models.folds import Abandoned, FoldRows, GiveUp
from churnlab.text import listed

SETTING = "CHURNLAB_CLUSTER"
# Seconds to wait for the scheduler, for its first worker, and for another after the last has gone.
_CONNECTING, _FIRST_WORKER, NEXT_WORKER = 4, 5, 30
# Fits travel back as pickles, and another version could also learn something else.
_MUST_MATCH = ("churnlab", "numpy", "scikit-learn", "xgboost", "lightgbm", "catboost", "tensorflow")
_REPAIR = "Check the address and that dask scheduler runs there, or train without a cluster."


class Cluster:
    """A scheduler that answers, and whose workers have this computer's libraries."""

    def __init__(self, address: str, client: Any) -> None:
        self.address, self.client = address, client

    def error(self, what: str) -> ClusterError:
        return ClusterError(f"The cluster at {self.address} {what}")

    def check_workers(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=_FIRST_WORKER)
        except TimeoutError:
            raise self.error(f"has no workers. Start one with: dask worker {self.address}") from None
        for name, own in _own_versions().items():
            theirs = self.client.run(version, name, on_error="return")
            if odd := [worker for worker, found in theirs.items() if found != own]:
                raise self.error(f"cannot be used: {listed(odd)} needs {name} {own}, as on this computer.")


def _own_versions() -> dict[str, str]:
    return {name: version(name) for name in _MUST_MATCH}


def configured_address() -> str | None:
    return os.environ.get(SETTING, "").strip() or None


@contextmanager
def connected(address: str | None) -> Iterator[Cluster | None]:
    """Without an address there is no cluster, whatever Dask's own settings name."""
    if not address:
        yield None
        return
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise ClusterError('A cluster needs Dask. In churnlab\'s folder, run: pip install ".[cluster]"') from None
    # Dask logs tracebacks for troubles that are reported here in words.
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
        try:
            client = Client(address, timeout=_CONNECTING, set_as_default=False)
        except Exception as error:
            raise ClusterError(f"The cluster at {address} cannot be reached ({cause(error)}). {_REPAIR}") from None
        try:
            cluster = Cluster(address, client)
            cluster.check_workers()
            yield cluster
        finally:
            with suppress(OSError):
                client.close()


class Share:
    """One search's rows on the cluster, and its fits under way."""

    def __init__(self, cluster: Cluster, method: Method, folds: Sequence[FoldRows]) -> None:
        self._cluster, self._method, self._submitted = cluster, method, 0
        # Scattered data dies with its workers. As a task, it stays with the scheduler, which can hand it out again.
        self._folds = [cluster.client.submit(_rows, rows, pure=False) for rows in folds]
        self._under_way: dict[str, list[Any]] = {}

    def start(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            if (key := candidate.model_dump_json()) not in self._under_way and self._is_connected:
                self._submitted += 1
                self._under_way[key] = [
                    self._cluster.client.submit(
                        _validate, self._method, candidate, k, rows, pure=False, priority=-self._submitted
                    )
                    for k, rows in enumerate(self._folds)
                ]

    def finish(self, candidate: Candidate, give_up: GiveUp) -> tuple[FoldFit, ...]:
        """Wait for the candidate's fits. One whose worker dies is done again by another."""
        self.start([candidate])
        futures = self._under_way.pop(candidate.model_dump_json(), [])
        try:
            self._wait(futures, give_up)
            return tuple(future.result() for future in futures)
        except (OSError, CancelledError):
            raise self._lost() from None

    def _wait(self, futures: list[Any], give_up: GiveUp) -> None:
        started = staffed = time.monotonic()
        while self._is_connected:
            if all(future.done() for future in futures):
                return
            now = time.monotonic()
            if give_up(now - started):
                raise Abandoned
            if now - staffed > 1 and self._cluster.client.nthreads():
                staffed = now
            if now - staffed > NEXT_WORKER:
                raise self._cluster.error("has lost all its workers.")
            time.sleep(0.02)
        raise self._lost()

    @property
    def _is_connected(self) -> bool:
        return self._cluster.client.status == "running" and not any(rows.cancelled() for rows in self._folds)

    def _lost(self) -> ClusterError:
        return self._cluster.error("no longer answers.")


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
