"""Queueing background jobs from a page."""

from churnlab.models.catalogue import AUTO
from churnlab.segments.catalogue import DEFAULT_SEGMENT_METHOD
from churnlab.ui import cache
from churnlab.workspace.records.datasets import StoredDataset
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


def prepare_for_analysis(stored: StoredDataset | None) -> None:
    """Get workers ready for both jobs of the Analyse button.

    They also read the dataset's table, but only until its first job: after that, the button is
    seldom pressed, and the memory is better left to the pages.
    """
    workspace = cache.workspace()
    dataset_id = None
    if stored and not workspace.jobs.recent(stored.id) and not workspace.runs(stored.id):
        dataset_id = stored.id
    cache.supervisor().warm_up(Lane.SEGMENTS, DEFAULT_SEGMENT_METHOD, dataset_id)
    cache.supervisor().warm_up(Lane.MODELS, AUTO.name, dataset_id)
