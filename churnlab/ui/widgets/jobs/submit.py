"""Queueing background jobs from a page."""

from churnlab.ui import cache
from churnlab.workspace.records.requests import Request


def submit_jobs(*requests: Request) -> None:
    """Queue a job for each request, in order.

    A request that is already waiting or running is not queued again, so a double click does no
    harm.
    """
    queue = cache.workspace().jobs
    under_way = [job.request for job in queue.active() if not job.stop_requested]
    for request in requests:
        if request not in under_way:
            queue.submit(request)
