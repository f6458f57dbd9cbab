"""The thread that runs queued jobs, one at a time, each in a worker process of its own."""

import logging
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import Timeout

from churnlab.errors import WorkspaceError, describe_error, is_expected_error
from churnlab.workspace.records.datasets import Job
from churnlab.workspace.store import Workspace

_TICK = 0.2
# Seconds that a worker has to heed a stop before it is killed. One that is saving its best model gets longer.
_STOP_GRACE = 8.0
_SAVING_GRACE = 120.0
INTERRUPTED = "The dashboard was closed while this ran. Start it again."
CRASHED = "The background process ended unexpectedly, perhaps for lack of memory. Start it again."


class Supervisor:
    """Several may watch one workspace: only the one that holds the queue's lock runs a job.

    `trouble` says why jobs cannot go on, at a time when that cannot be written into their records either.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._jobs = workspace, workspace.jobs
        self.queue_error: str | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="churnlab-supervisor", daemon=True)

    def start(self) -> None:
        # A workspace that cannot be written to can still be read.
        with suppress(OSError, WorkspaceError), self._jobs.lock():
            self._mark_interrupted()
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _loop(self) -> None:
        while not self._closed.wait(_TICK):
            try:
                if self._jobs.active():
                    self._take_turn()
                self.queue_error = None
            except Exception as error:
                # The thread must outlive a full disk or a locked database, or no later job would ever start.
                if describe_error(error) != self.queue_error and not is_expected_error(error):
                    logging.getLogger(__name__).exception("The job queue could not be served")
                self.queue_error = describe_error(error)
                self._closed.wait(2)

    def _take_turn(self) -> None:
        with suppress(Timeout), self._jobs.lock():
            self._mark_interrupted()
            self.queue_error = None
            if job := self._jobs.start_next():
                try:
                    self._supervise(job)
                except OSError as error:
                    self._jobs.end(job.id, "failed", message=describe_error(error))

    def _mark_interrupted(self) -> None:
        """The lock was free, so whoever started a job that still shows as running is dead."""
        for job in self._jobs.active():
            self._jobs.end(job.id, "interrupted", message=self.queue_error or INTERRUPTED)

    def _supervise(self, job: Job) -> None:
        worker = self._launch(job)
        try:
            self._wait(worker, job.id)
        finally:
            worker.kill()
            worker.wait()
        latest = self._jobs.get(job.id)
        if latest and latest.stop_requested:
            self._jobs.end(job.id, "stopped")
        elif self._closed.is_set():
            self._jobs.end(job.id, "interrupted", message=INTERRUPTED)
        else:
            self._jobs.end(job.id, "failed", message=CRASHED)

    def _launch(self, job: Job) -> subprocess.Popen[bytes]:
        # Not multiprocessing, whose child would run app.py again.
        arguments = [str(self._workspace.folder), str(job.id), str(os.getpid())]
        with self._jobs.log_path.open("wb") as log:
            worker = subprocess.Popen(
                [sys.executable, "-m", "churnlab.jobs.worker", *arguments],
                # Here `-m` finds this very package, and none of the user's files.
                cwd=Path(__file__).parents[2],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        # Pages stay quick while the worker fills every core.
        with suppress(psutil.Error):
            psutil.Process(worker.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
        return worker

    def _wait(self, worker: subprocess.Popen[bytes], job_id: int) -> None:
        asked_at = None
        while worker.poll() is None and not self._closed.wait(_TICK):
            job = self._jobs.get(job_id)
            if job is None or not job.is_active:
                return
            if job.stop_requested:
                asked_at = asked_at or time.monotonic()
                if time.monotonic() - asked_at > (
                    _SAVING_GRACE if job.status.saving else _STOP_GRACE
                ):
                    return
