"""The server's handle on one worker process, which it gives orders through standard input."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

# Windows has priority classes. Other systems have a niceness, where more means a lower priority.
_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


class WorkerProcess:
    """A running worker. It loads its libraries at once, and then waits for orders.

    Parameters
    ----------
    workspace : Path
        The folder of the workspace whose jobs it will run.
    log_path : Path
        The file to which it appends what it prints.

    Attributes
    ----------
    last_used : float
        The `time.monotonic()` at which it was last wanted.
    """

    def __init__(self, workspace: Path, log_path: Path) -> None:
        # This avoids multiprocessing, whose child would run app.py again.
        with log_path.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "churnlab.jobs.worker", str(workspace), str(os.getpid())],
                # From this folder, `-m` finds this very package, and none of the user's files.
                cwd=Path(__file__).parents[2],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
            )
        self.last_used = time.monotonic()
        self._prepared: set[str] = set()
        self._preloaded_dataset_id: str | None = None
        # At a low priority, pages stay quick while the worker fills every core.
        with suppress(psutil.Error):
            psutil.Process(self._process.pid).nice(_LOW_PRIORITY)

    @property
    def is_alive(self) -> bool:
        """Whether the process has not exited."""
        return self._process.poll() is None

    @property
    def memory_bytes(self) -> int:
        """The memory that it holds, or 0 once it has exited."""
        try:
            process = psutil.Process(self._process.pid)
            # On Windows, a virtual environment's Python starts the real one as its child.
            return sum(part.memory_info().rss for part in (process, *process.children()))
        except psutil.Error:
            return 0

    def prepare(self, name: str) -> None:
        """Have it load the libraries of the model or the segment method of this name."""
        self.last_used = time.monotonic()
        if name not in self._prepared:
            self._prepared.add(name)
            self._send(f"prepare {name}")

    def preload(self, dataset_id: str) -> None:
        """Have it read a dataset's table, which its next job is likely to need."""
        self.last_used = time.monotonic()
        if dataset_id != self._preloaded_dataset_id:
            self._preloaded_dataset_id = dataset_id
            self._send(f"preload {dataset_id}")

    def start_job(self, job_id: int) -> None:
        """Have it carry out a running job, whose time counts from now."""
        self._preloaded_dataset_id = None
        self._send(f"run {job_id} {time.time()}")

    def kill(self) -> None:
        """End the process, and wait until it is gone."""
        self._process.kill()
        self._process.communicate()

    def _send(self, order: str) -> None:
        # A worker that has died cannot be written to. `is_alive` tells the supervisor of that.
        with suppress(OSError):
            if self._process.stdin:
                self._process.stdin.write(f"{order}\n".encode())
