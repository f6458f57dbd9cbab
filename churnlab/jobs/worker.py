"""The process that carries out one job: python -m churnlab.jobs.worker WORKSPACE JOB SUPERVISOR_PID."""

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
from churnlab.workspace.records.datasets import Job
from churnlab.workspace.store import Workspace

_BEAT = 0.3


def run_job(workspace: Workspace, job: Job, progress: Progress) -> None:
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


def _keep_in_touch(
    jobs: JobQueue, job_id: int, progress: Progress, supervisor: psutil.Process
) -> None:
    """Publish progress, pass on a stop request, and end the process when its job or its supervisor is gone."""
    while _alive(supervisor):
        # A busy or full database costs one beat, not the run.
        with suppress(WorkspaceError):
            job = jobs.get(job_id)
            if job is None or not job.is_active:
                break
            if job.stop_requested:
                progress.request_stop()
            jobs.report_status(job_id, progress.status())
        time.sleep(_BEAT)
    os._exit(1)


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def main(folder: str, job_id: str, supervisor_pid: str) -> None:
    # Ctrl+C in the terminal is meant for the server. This process leaves when it sees the server gone.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    supervisor, progress = psutil.Process(int(supervisor_pid)), Progress(STARTED)
    workspace = Workspace(Path(folder))
    if job := workspace.jobs.get(int(job_id)):
        threading.Thread(
            target=_keep_in_touch, args=(workspace.jobs, job.id, progress, supervisor), daemon=True
        ).start()
        run_job(workspace, job, progress)


if __name__ == "__main__":
    main(*sys.argv[1:])
