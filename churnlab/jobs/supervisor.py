"""The threads that hand queued jobs to worker processes: one for models, and one for segments."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress

from filelock import Timeout

from churnlab.errors import WorkspaceError, describe_error, is_expected_error
from churnlab.jobs.worker_process import WorkerProcess
from churnlab.workspace.records.jobs import Job, Lane
from churnlab.workspace.store import Workspace

INTERRUPTED = "The dashboard was closed while this ran. Start it again."
CRASHED = "The background process ended unexpectedly, perhaps for lack of memory. Start it again."

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 2
# How long a worker has to obey a stop request before it is killed. One that is saving its best
# model gets longer.
_STOP_GRACE_SECONDS = 8.0
_SAVING_GRACE_SECONDS = 120.0
# A worker is kept for the next job, unless it holds more memory than this or has waited this long.
_MAX_IDLE_BYTES = 1_300_000_000
_MAX_IDLE_SECONDS = 1800.0
# Nor is it kept after a table with more cells than this, whose memory it would not give back.
_MAX_CELLS_TO_KEEP_WORKER = 10_000_000


class Supervisor:
    """Serves a workspace's job queue, with a lane for segments and one for all other jobs.

    Several supervisors may watch one workspace. Only the holder of a lane's lock runs its jobs.

    Parameters
    ----------
    workspace : Workspace
        The workspace whose jobs are run.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._lanes = {lane: _LaneThread(workspace, lane) for lane in Lane}

    @property
    def queue_error(self) -> str | None:
        """Why jobs cannot go on at the moment, such as a full disk.

        Pages read it from here, because it cannot be written into the jobs' records either.
        """
        return next((lane.queue_error for lane in self._lanes.values() if lane.queue_error), None)

    def start(self) -> None:
        """Mark the jobs that an earlier server left as interrupted, and start the threads."""
        for lane in self._lanes.values():
            lane.start()

    def warm_up(self, lane: Lane, name: str, dataset_id: str | None = None) -> None:
        """Get a worker ready for the job that is likely to be asked for next.

        It loads the libraries of the model or the segment method of this `name`, and the table of
        the dataset if one is given.
        """
        self._lanes[lane].warm_up(name, dataset_id)

    def look_for_jobs(self) -> None:
        """Look at the queue now, and not only at the next poll."""
        for lane in self._lanes.values():
            lane.wake()

    def close(self) -> None:
        """Kill the workers, and wait for the threads to end."""
        for lane in self._lanes.values():
            lane.close()


class _LaneThread:
    """Runs the jobs of one lane, one at a time. Only its own thread touches its worker."""

    def __init__(self, workspace: Workspace, lane: Lane) -> None:
        self.queue_error: str | None = None
        self._workspace = workspace
        self._jobs = workspace.jobs
        self._lane = lane
        self._worker: WorkerProcess | None = None
        self._names_to_prepare: set[str] = set()
        self._datasets_to_preload: deque[str] = deque(maxlen=1)
        self._woken = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._loop, name=f"churnlab-{lane}", daemon=True)

    def start(self) -> None:
        # Another supervisor may hold the lock, and a read-only workspace can still be looked at.
        with suppress(OSError, WorkspaceError), self._jobs.lock(self._lane):
            self._mark_interrupted()
        self._thread.start()

    def warm_up(self, name: str, dataset_id: str | None) -> None:
        self._names_to_prepare.add(name)
        if dataset_id:
            self._datasets_to_preload.append(dataset_id)
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closed.set()
        self.wake()
        self._thread.join()

    def _loop(self) -> None:
        while not self._closed.is_set():
            self._woken.clear()
            try:
                has_run_a_job = bool(self._jobs.active(self._lane)) and self._take_turn()
                self.queue_error = None
            except Exception as error:
                # The thread must outlive a full disk or a locked database, or no later job would
                # ever start.
                self._note_queue_error(error)
                self._closed.wait(_RETRY_SECONDS)
                continue
            if not has_run_a_job:
                self._tend_idle_worker()
                self._woken.wait(_POLL_SECONDS)
        self._dismiss_worker()

    def _tend_idle_worker(self) -> None:
        """Warm a worker up if a page has asked for that, and end one that nobody wants."""
        # In a read-only workspace no worker can start, and no job will need one.
        with suppress(OSError):
            while self._names_to_prepare:
                name = self._names_to_prepare.pop()
                self._living_worker().prepare(name)
            while self._datasets_to_preload:
                dataset_id = self._datasets_to_preload.pop()
                self._living_worker().preload(dataset_id)
        if self._worker and time.monotonic() - self._worker.last_used > _MAX_IDLE_SECONDS:
            self._dismiss_worker()

    def _living_worker(self) -> WorkerProcess:
        if self._worker is None or not self._worker.is_alive:
            self._dismiss_worker()
            self._worker = WorkerProcess(self._workspace.folder, self._jobs.log_path(self._lane))
        return self._worker

    def _dismiss_worker(self) -> None:
        if self._worker:
            self._worker.kill()
        self._worker = None

    def _note_queue_error(self, error: Exception) -> None:
        """Keep the error for pages to show. An unexpected one is logged, but not at each retry."""
        message = describe_error(error)
        if message != self.queue_error and not is_expected_error(error):
            logging.getLogger(__name__).exception("The job queue could not be served")
        self.queue_error = message

    def _take_turn(self) -> bool:
        """Run the next queued job to its end, and return whether there was one to run.

        There is none while another supervisor holds the lock.
        """
        with suppress(Timeout), self._jobs.lock(self._lane):
            self._mark_interrupted()
            self.queue_error = None
            if job := self._jobs.start_next(self._lane):
                try:
                    self._supervise(job)
                except OSError as error:
                    self._jobs.end(job.id, "failed", message=describe_error(error))
                return True
        return False

    def _mark_interrupted(self) -> None:
        """End the jobs that still show as running. The lock was free, so nobody is running them.

        Queued jobs stay queued, because `JobQueue.end` only changes a running job.
        """
        for job in self._jobs.active(self._lane):
            self._jobs.end(job.id, "interrupted", message=self.queue_error or INTERRUPTED)

    def _supervise(self, job: Job) -> None:
        """Hand the job to the worker, and see to it that the job ends.

        Only a worker that has finished its job is kept, as any other may still be busy with it.
        """
        self._jobs.log_path(self._lane).write_bytes(b"")
        worker = self._living_worker()
        has_large_table = self._has_large_table(job)
        has_finished = False
        try:
            worker.start_job(job.id)
            has_finished = self._wait(worker, job.id)
        finally:
            worker.last_used = time.monotonic()
            # A table that was asked for during the job was meant for that job.
            self._datasets_to_preload.clear()
            if not has_finished or has_large_table or worker.memory_bytes > _MAX_IDLE_BYTES:
                self._dismiss_worker()
        # If the worker has already recorded how its job ended, the calls of `end` have no effect.
        latest = self._jobs.get(job.id)
        if latest and latest.stop_requested:
            self._jobs.end(job.id, "stopped")
        elif self._closed.is_set():
            self._jobs.end(job.id, "interrupted", message=INTERRUPTED)
        else:
            self._jobs.end(job.id, "failed", message=CRASHED)

    def _has_large_table(self, job: Job) -> bool:
        # A dataset that is gone or damaged is for the job itself to report.
        with suppress(WorkspaceError):
            stored = self._workspace.dataset(job.request.dataset)
            return stored.rows * len(stored.roles.columns) > _MAX_CELLS_TO_KEEP_WORKER
        return False

    def _wait(self, worker: WorkerProcess, job_id: int) -> bool:
        """Wait until the job is over for the worker, and return whether it has finished it.

        It is also over when the worker exits, when this supervisor is closed, when the job was
        deleted, and when the worker has ignored a stop request for too long.
        """
        stop_seen_at = None
        while worker.is_alive and not self._closed.wait(_POLL_SECONDS):
            job = self._jobs.get(job_id)
            if job is None or not job.is_active:
                return job is not None and job.state == "finished"
            if not job.stop_requested:
                continue
            if stop_seen_at is None:
                stop_seen_at = time.monotonic()
            grace_seconds = _SAVING_GRACE_SECONDS if job.status.saving else _STOP_GRACE_SECONDS
            if time.monotonic() - stop_seen_at > grace_seconds:
                break
        return False
