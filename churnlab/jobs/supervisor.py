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
from churnlab.workspace.records.jobs import Job
from churnlab.workspace.store import Workspace

INTERRUPTED = "The dashboard was closed while this ran. Start it again."
CRASHED = "The background process ended unexpectedly, perhaps for lack of memory. Start it again."

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 2
# How long a worker has to obey a stop request before it is killed. One that is saving its best
# model gets longer.
_STOP_GRACE_SECONDS = 8.0
_SAVING_GRACE_SECONDS = 120.0
# Windows has priority classes. Other systems have a niceness, where more means a lower priority.
_LOW_PRIORITY = getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10)


class Supervisor:
    """A background thread that serves a workspace's job queue.

    Several supervisors may watch one workspace. Only the holder of the queue's lock runs a job.

    Parameters
    ----------
    workspace : Workspace
        The workspace whose jobs are run.

    Attributes
    ----------
    queue_error : str or None
        Why jobs cannot go on at the moment, such as a full disk. Pages read it from here, because
        it cannot be written into the jobs' records either.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.queue_error: str | None = None
        self._workspace = workspace
        self._jobs = workspace.jobs
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._loop, name="churnlab-supervisor", daemon=True)

    def start(self) -> None:
        """Mark the jobs that an earlier server left behind as interrupted, and start the thread."""
        # Another supervisor may hold the lock, and a read-only workspace can still be looked at.
        with suppress(OSError, WorkspaceError), self._jobs.lock():
            self._mark_interrupted()
        self._thread.start()

    def close(self) -> None:
        """Kill the running worker, if there is one, and wait for the thread to end."""
        self._closed.set()
        self._thread.join()

    def _loop(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            try:
                if self._jobs.active():
                    self._take_turn()
                self.queue_error = None
            except Exception as error:
                # The thread must outlive a full disk or a locked database, or no later job would
                # ever start.
                self._note_queue_error(error)
                self._closed.wait(_RETRY_SECONDS)

    def _note_queue_error(self, error: Exception) -> None:
        """Keep the error for pages to show. An unexpected one is logged, but not at each retry."""
        message = describe_error(error)
        if message != self.queue_error and not is_expected_error(error):
            logging.getLogger(__name__).exception("The job queue could not be served")
        self.queue_error = message

    def _take_turn(self) -> None:
        """Run the next queued job to its end, unless another supervisor holds the lock."""
        with suppress(Timeout), self._jobs.lock():
            self._mark_interrupted()
            self.queue_error = None
            job = self._jobs.start_next()
            if job is None:
                return
            try:
                self._supervise(job)
            except OSError as error:
                self._jobs.end(job.id, "failed", message=describe_error(error))

    def _mark_interrupted(self) -> None:
        """End the jobs that still show as running. The lock was free, so nobody is running them.

        Queued jobs stay queued, because `JobQueue.end` only changes a running job.
        """
        for job in self._jobs.active():
            self._jobs.end(job.id, "interrupted", message=self.queue_error or INTERRUPTED)

    def _supervise(self, job: Job) -> None:
        """Start a worker for the job, and see to it that both of them end."""
        worker = self._launch(job)
        try:
            self._wait(worker, job.id)
        finally:
            worker.kill()
            worker.wait()
        # If the worker has already recorded how its job ended, the calls of `end` have no effect.
        latest = self._jobs.get(job.id)
        if latest and latest.stop_requested:
            self._jobs.end(job.id, "stopped")
        elif self._closed.is_set():
            self._jobs.end(job.id, "interrupted", message=INTERRUPTED)
        else:
            self._jobs.end(job.id, "failed", message=CRASHED)

    def _launch(self, job: Job) -> subprocess.Popen[bytes]:
        # This avoids multiprocessing, whose child would run app.py again.
        arguments = [str(self._workspace.folder), str(job.id), str(os.getpid())]
        with self._jobs.log_path.open("wb") as log:
            worker = subprocess.Popen(
                [sys.executable, "-m", "churnlab.jobs.worker", *arguments],
                # From this folder, `-m` finds this very package, and none of the user's files.
                cwd=Path(__file__).parents[2],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        # At a low priority, pages stay quick while the worker fills every core.
        with suppress(psutil.Error):
            psutil.Process(worker.pid).nice(_LOW_PRIORITY)
        return worker

    def _wait(self, worker: subprocess.Popen[bytes], job_id: int) -> None:
        """Return when the worker has exited or should be killed.

        It should be killed when this supervisor is closed, when its job has ended or was deleted,
        and when it has ignored a stop request for too long.
        """
        stop_seen_at = None
        while worker.poll() is None and not self._closed.wait(_POLL_SECONDS):
            job = self._jobs.get(job_id)
            if job is None or not job.is_active:
                return
            if not job.stop_requested:
                continue
            if stop_seen_at is None:
                stop_seen_at = time.monotonic()
            grace_seconds = _SAVING_GRACE_SECONDS if job.status.saving else _STOP_GRACE_SECONDS
            if time.monotonic() - stop_seen_at > grace_seconds:
                return
