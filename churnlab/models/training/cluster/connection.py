"""The connection to a Dask scheduler, which must never hang a run. Dask is an optional extra, imported on first use."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from churnlab.errors import ClusterError, first_line_of
from churnlab.text import quote_names

T = TypeVar("T")
CLUSTER_VARIABLE = "CHURNLAB_CLUSTER"
# Seconds to wait for the scheduler, for its first worker, and for a goodbye.
_CONNECTING, _FIRST_WORKER, _CLOSING = 4, 5, 1
# Fits travel back as pickles, and another version could also learn something else.
_MUST_MATCH = ("churnlab", "numpy", "scikit-learn", "xgboost", "lightgbm", "catboost", "tensorflow")
_KEY_FILES = ("ca-file", "client.cert", "client.key")
_GUIDE = "docs/cluster.md"


@dataclass(frozen=True)
class DaskCluster:
    """A scheduler that answers, and whose workers have this computer's libraries."""

    address: str
    client: Any


def configured_cluster_address() -> str | None:
    return os.environ.get(CLUSTER_VARIABLE, "").strip() or None


def aside(work: Callable[[], T]) -> Future[T]:
    """Dask's calls wait for ever on a scheduler that has frozen, so they get a thread that can be left behind."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


@contextmanager
def connect_to_cluster(address: str | None) -> Iterator[DaskCluster | None]:
    """Without an address there is no cluster, whatever Dask's own settings name."""
    if not address:
        yield None
        return
    _check_secured(address)
    try:
        import dask
        import distributed
    except ImportError:
        raise ClusterError(
            'A cluster needs Dask. In churnlab\'s folder, run: pip install ".[cluster]"'
        ) from None

    class Client(distributed.Client):
        def __del__(self) -> None:
            """Dask's own would wait for a scheduler that it never reached, and then print a traceback."""

    # Dask logs tracebacks for troubles that are reported here in words.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    if address.startswith("tls:"):
        _check_keys([dask.config.get(f"distributed.comm.tls.{name}") for name in _KEY_FILES])
    client = _answer(
        address,
        lambda: Client(address, timeout=_CONNECTING, set_as_default=False),
        _CONNECTING + 0.5,
    )
    try:
        if problem := _answer(address, lambda: _unfit(client), _FIRST_WORKER + _CONNECTING):
            raise ClusterError(f"The cluster at {address} {problem} See {_GUIDE}.")
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            yield DaskCluster(address, client)
    finally:
        wait([aside(client.close)], _CLOSING)


def _check_secured(address: str) -> None:
    """Without TLS, anyone on the way could read the rows, and run programs here with a forged reply."""
    place = urlsplit(address if "://" in address else f"tcp://{address}")
    if place.scheme != "tls" and place.hostname not in ("127.0.0.1", "localhost", "::1"):
        raise ClusterError(
            f"A cluster on another computer needs a tls:// address, and not {address}. See {_GUIDE}."
        )


def _check_keys(paths: list[str | None]) -> None:
    if not all(paths):
        raise ClusterError(
            f"A tls:// address needs a key. Name its files in the three settings that {_GUIDE} lists."
        )
    if absent := [str(path) for path in paths if not Path(str(path)).is_file()]:
        raise ClusterError(f"The cluster's key needs {absent[0]}, and there is no such file.")


def _answer(address: str, ask: Callable[[], T], seconds: float) -> T:
    try:
        return aside(ask).result(seconds)
    except Exception as error:
        root: BaseException = error
        while root.__cause__:
            root = root.__cause__
        why = "no answer" if isinstance(error, TimeoutError) else first_line_of(root)
        keys = (
            "has the same key as this computer"
            if address.startswith("tls:")
            else "does not need tls://"
        )
        repair = f"Check the address with its port, and that dask scheduler runs there and {keys}."
        raise ClusterError(
            f"The cluster at {address} cannot be reached ({why}). {repair}"
        ) from None


def _unfit(client: Any) -> str | None:
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER)
    except TimeoutError:
        return "has no workers. Start one with dask worker."
    for name, own in _own_versions().items():
        theirs = client.run(version, name, on_error="return")
        if odd := [worker for worker, found in theirs.items() if found != own]:
            return f"cannot be used: {quote_names(odd)} needs {name} {own}, as on this computer."
    return None


def _own_versions() -> dict[str, str]:
    return {name: version(name) for name in _MUST_MATCH}
