"""The connection to a Dask scheduler, which must never hang a run.

Dask is an optional extra, and is imported only when there is an address to connect to.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from churnlab.errors import ClusterError, first_line_of
from churnlab.installed import installed_version
from churnlab.text import quote_names

Result = TypeVar("Result")

# The environment variable that holds the scheduler's address.
CLUSTER_VARIABLE = "CHURNLAB_CLUSTER"

_CONNECT_SECONDS = 4
_FIRST_WORKER_SECONDS = 5
_CLOSE_SECONDS = 1
# Fits come back as pickles, which another version may not load. It may also fit differently.
_PACKAGES_THAT_MUST_MATCH = (
    "churnlab",
    "numpy",
    "scikit-learn",
    "xgboost",
    "lightgbm",
    "catboost",
    "tensorflow",
)
_TLS_FILE_SETTINGS = ("ca-file", "client.cert", "client.key")
_THIS_COMPUTER = ("127.0.0.1", "localhost", "::1")
_GUIDE = "docs/cluster.md"


@dataclass(frozen=True)
class DaskCluster:
    """A scheduler that answers, and whose workers have this computer's libraries.

    Attributes
    ----------
    address
        The scheduler's address, as the user gave it.
    client
        The `distributed.Client` that is connected to it.
    """

    address: str
    client: Any


def configured_cluster_address() -> str | None:
    """Return the address in CHURNLAB_CLUSTER, or None if that is unset or blank."""
    return os.environ.get(CLUSTER_VARIABLE, "").strip() or None


@contextmanager
def connect_to_cluster(address: str | None) -> Iterator[DaskCluster | None]:
    """Connect to a scheduler for the length of a `with` block.

    Parameters
    ----------
    address
        The scheduler's address. Without one there is no cluster, whatever Dask's own settings name.

    Yields
    ------
    DaskCluster or None
        The cluster, or None if there is no address.

    Raises
    ------
    ClusterError
        If the address is not secure, nothing answers in time, or the workers cannot be used.
    """
    if not address:
        yield None
        return
    _check_is_secure(address)
    try:
        import dask
        import distributed
    except ImportError:
        raise ClusterError(
            'A cluster needs Dask. In churnlab\'s folder, run: pip install ".[cluster]"'
        ) from None

    class Client(distributed.Client):
        def __del__(self) -> None:
            """Do nothing, as the client is closed below.

            Dask's own finaliser would wait for a scheduler that it never reached, and then print a
            traceback. Dask has no option to turn it off.
            """

    # Dask logs tracebacks for troubles that are reported here in words.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    if address.startswith("tls:"):
        paths = [dask.config.get(f"distributed.comm.tls.{name}") for name in _TLS_FILE_SETTINGS]
        _check_tls_files(paths)

    # Dask's own timeout comes a little sooner than ours, because its error names the cause.
    client = _call_scheduler(
        address,
        lambda: Client(address, timeout=_CONNECT_SECONDS, set_as_default=False),
        _CONNECT_SECONDS + 0.5,
    )
    try:
        problem = _call_scheduler(
            address, lambda: _problem_with_workers(client), _FIRST_WORKER_SECONDS + _CONNECT_SECONDS
        )
        if problem:
            raise ClusterError(f"The cluster at {address} {problem} See {_GUIDE}.")
        # The rows are sent inside tasks on purpose, so Dask need not warn about their size.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            yield DaskCluster(address, client)
    finally:
        wait([run_in_background(client.close)], _CLOSE_SECONDS)


def run_in_background(work: Callable[[], Result]) -> Future[Result]:
    """Run `work` on a thread that can be left behind, and return its future.

    Dask's calls wait for ever on a scheduler that has frozen. An executor's thread would then keep
    the program from ending.
    """
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def _check_is_secure(address: str) -> None:
    """Refuse the address of another computer, unless it uses TLS.

    Anyone on the way could read the rows, and run programs here with a forged reply.
    """
    url = urlsplit(address if "://" in address else f"tcp://{address}")
    if url.scheme != "tls" and url.hostname not in _THIS_COMPUTER:
        raise ClusterError(
            f"A cluster on another computer needs a tls:// address, and not {address}. "
            f"See {_GUIDE}."
        )


def _check_tls_files(paths: list[str | None]) -> None:
    if not all(paths):
        raise ClusterError(
            "A tls:// address needs a key. Name its files in the three settings that "
            f"{_GUIDE} lists."
        )
    for path in paths:
        if not Path(str(path)).is_file():
            raise ClusterError(f"The cluster's key needs {path}, and there is no such file.")


def _call_scheduler(address: str, call: Callable[[], Result], seconds: float) -> Result:
    """Return the result of `call`. If it fails or takes longer, raise a ClusterError."""
    try:
        return run_in_background(call).result(seconds)
    except Exception as error:
        root_cause: BaseException = error
        while root_cause.__cause__:
            root_cause = root_cause.__cause__
        reason = "no answer" if isinstance(error, TimeoutError) else first_line_of(root_cause)
        if address.startswith("tls:"):
            tls_advice = "has the same key as this computer"
        else:
            tls_advice = "does not need tls://"
        raise ClusterError(
            f"The cluster at {address} cannot be reached ({reason}). Check the address with its "
            f"port, and that dask scheduler runs there and {tls_advice}."
        ) from None


def _problem_with_workers(client: Any) -> str | None:
    """Say why the workers cannot be used, as the end of a sentence about the cluster, or None."""
    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
    except TimeoutError:
        return "has no workers. Start one with dask worker."
    for package, local_version in _local_versions().items():
        versions = client.run(installed_version, package, on_error="return")
        mismatched = [worker for worker in versions if versions[worker] != local_version]
        if mismatched:
            return (
                f"cannot be used: {quote_names(mismatched)} needs {package} {local_version}, as on "
                "this computer."
            )
    return None


def _local_versions() -> dict[str, str]:
    return {package: installed_version(package) for package in _PACKAGES_THAT_MUST_MATCH}
