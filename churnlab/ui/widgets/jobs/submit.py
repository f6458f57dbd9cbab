"""Queueing background jobs from a page."""

from churnlab.models.catalogue import AUTO
from churnlab.segments.catalogue import DEFAULT_SEGMENT_METHOD
from churnlab.ui import cache
from churnlab.workspace.records.jobs import Lane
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
    cache.supervisor().look_for_jobs()


def prepare_for_model(name: str) -> None:
    """Have a worker load this model's libraries while the analyst is still reading the page."""
    cache.supervisor().warm_up(Lane.MODELS, name)


def prepare_for_segments(method: str) -> None:
    """Do as `prepare_for_model` does, for a segment method."""
    cache.supervisor().warm_up(Lane.SEGMENTS, method)


def prepare_for_analysis() -> None:
    """Get workers ready for both jobs of the Analyse button."""
    prepare_for_segments(DEFAULT_SEGMENT_METHOD)
    prepare_for_model(AUTO.name)
