"""The process that carries out jobs, one after another. The supervisor starts it as

python -m churnlab.jobs.worker WORKSPACE SUPERVISOR_PID

It reads an order from each line of its standard input, and exits when that is closed. The orders
are "prepare NAME", which loads a model's or a segment method's libraries, "preload DATASET", which
reads a table for the next job, and "run JOB TIME".
"""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

import psutil

from churnlab.errors import StoppedError, WorkspaceError, describe_error
from churnlab.jobs.preloaded_table import PreloadedTable
from churnlab.progress import Progress
from churnlab.workflows.training.runs import load_libraries, run_request
from churnlab.workspace.job_queue import JobQueue
from churnlab.workspace.records.jobs import Job
from churnlab.workspace.records.requests import RefreshRequest, Request
from churnlab.workspace.store import Workspace

_HEARTBEAT_SECONDS = 0.15


def run_job(
    workspace: Workspace,
    job: Job,
    progress: Progress,
    while_working: AbstractContextManager[None] | None = None,
    preloaded: PreloadedTable | None = None,
) -> None:
    """Carry out a running job's request, and write into its record how it ended.

    An error does not escape. Its message goes into the record, and its traceback into the log.
    """
    try:
        with while_working or nullcontext():
            run_id, is_stopped = _carry_out(workspace, job.request, progress, preloaded)
    except StoppedError:
        workspace.jobs.end(job.id, "stopped")
    except Exception as error:
        traceback.print_exc()
        workspace.jobs.end(job.id, "failed", message=describe_error(error))
    else:
        workspace.jobs.report_status(job.id, progress.status())
        workspace.jobs.end(job.id, "stopped" if is_stopped else "finished", run=run_id)


def _carry_out(
    workspace: Workspace, request: Request, progress: Progress, preloaded: PreloadedTable | None
) -> tuple[str | None, bool]:
    """Carry out a request, and return the ID of any run, and whether that was stopped early."""
    if isinstance(request, RefreshRequest):
        # Importing Plotly for the report at the top would slow the start of every worker.
        from churnlab.refresh.routine import refresh_project

        refresh_project(workspace, request.dataset, progress)
        return None, False
    table = preloaded.take(workspace, request.dataset) if preloaded else None
    run = run_request(workspace, request, progress, table)
    return run.id, run.stopped


@contextmanager
def _heartbeat(
    jobs: JobQueue, job_id: int, progress: Progress, supervisor: psutil.Process
) -> Iterator[None]:
    """Publish the progress and pass on any stop request, from a thread, until the block ends.

    When the job or the supervisor's process is gone before that, this ends the whole process.
    """
    has_ended = threading.Event()

    def beat() -> None:
        while _is_alive(supervisor):
            # A busy or full database costs one beat, not the run.
            with suppress(WorkspaceError):
                job = jobs.get(job_id)
                if job is None or not job.is_active:
                    break
                if job.stop_requested:
                    progress.request_stop()
                jobs.report_status(job_id, progress.status())
            if has_ended.wait(_HEARTBEAT_SECONDS):
                return
        # sys.exit would end only this thread.
        os._exit(1)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _run_ordered_job(
    folder: Path,
    job_id: int,
    ordered_at: float,
    supervisor: psutil.Process,
    preloaded: PreloadedTable,
) -> None:
    """Run a job. Its time budget includes the wait since `ordered_at`, which is a `time.time()`."""
    progress = Progress(time.monotonic() - max(0.0, time.time() - ordered_at))
    workspace = Workspace(folder)
    if job := workspace.jobs.get(job_id):
        heartbeat = _heartbeat(workspace.jobs, job.id, progress, supervisor)
        run_job(workspace, job, progress, heartbeat, preloaded)


def main(folder: str, supervisor_pid: str) -> None:
    """Obey the supervisor's orders for the workspace in `folder`, for as long as it gives any."""
    # Ctrl+C in the terminal is meant for the server. This process leaves once the server is gone.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    supervisor = psutil.Process(int(supervisor_pid))
    # The libraries' objects last for ever, and would slow every collection.
    gc.freeze()
    preloaded = PreloadedTable()
    for line in sys.stdin:
        order, *arguments = line.split()
        if order == "prepare":
            load_libraries(*arguments)
        elif order == "preload":
            preloaded.load(Workspace(Path(folder)), *arguments)
        else:
            job_id, ordered_at = arguments
            _run_ordered_job(Path(folder), int(job_id), float(ordered_at), supervisor, preloaded)
        gc.collect()


if __name__ == "__main__":
    main(*sys.argv[1:])
