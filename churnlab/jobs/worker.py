"""The process that carries out one job. The supervisor starts it as

python -m churnlab.jobs.worker WORKSPACE JOB SUPERVISOR_PID
"""

import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

import psutil

from churnlab import STARTED
from churnlab.errors import StoppedError, WorkspaceError, describe_error
from churnlab.progress import Progress
from churnlab.workflows.training.runs import run_request
from churnlab.workspace.job_queue import JobQueue
from churnlab.workspace.records.jobs import Job
from churnlab.workspace.store import Workspace

_HEARTBEAT_SECONDS = 0.3


def run_job(workspace: Workspace, job: Job, progress: Progress) -> None:
    """Carry out a running job's request, and write into its record how it ended.

    An error does not escape. Its message goes into the record, and its traceback into the log.
    """
    try:
        run = run_request(workspace, job.request, progress)
    except StoppedError:
        workspace.jobs.end(job.id, "stopped")
    except Exception as error:
        traceback.print_exc()
        workspace.jobs.end(job.id, "failed", message=describe_error(error))
    else:
        workspace.jobs.report_status(job.id, progress.status())
        workspace.jobs.end(job.id, "stopped" if run.stopped else "finished", run=run.id)


def _heartbeat(jobs: JobQueue, job_id: int, progress: Progress, supervisor: psutil.Process) -> None:
    """Publish the progress and pass on any stop request, every `_HEARTBEAT_SECONDS`.

    When the job or the supervisor's process is gone, this ends the whole worker process.
    """
    while _is_alive(supervisor):
        # A busy or full database costs one beat, not the run.
        with suppress(WorkspaceError):
            job = jobs.get(job_id)
            if job is None or not job.is_active:
                break
            if job.stop_requested:
                progress.request_stop()
            jobs.report_status(job_id, progress.status())
        time.sleep(_HEARTBEAT_SECONDS)
    # sys.exit would end only this thread.
    os._exit(1)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def main(folder: str, job_id: str, supervisor_pid: str) -> None:
    """Run the job with this ID in the workspace in `folder`, with a heartbeat beside it."""
    # Ctrl+C in the terminal is meant for the server. This process leaves once the server is gone.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    supervisor = psutil.Process(int(supervisor_pid))
    progress = Progress(STARTED)
    workspace = Workspace(Path(folder))
    job = workspace.jobs.get(int(job_id))
    if job is None:
        return
    heartbeat = threading.Thread(
        target=_heartbeat, args=(workspace.jobs, job.id, progress, supervisor), daemon=True
    )
    heartbeat.start()
    run_job(workspace, job, progress)


if __name__ == "__main__":
    main(*sys.argv[1:])
