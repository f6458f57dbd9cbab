"""Jobs run in real worker processes, which are stopped, killed, frozen and left without a job."""

from contextlib import suppress

import psutil
import pytest

from churnlab.jobs.supervisor import CRASHED, Supervisor
from churnlab.workspace.records.jobs import Lane
from churnlab.workspace.records.requests import SegmentRequest
from tests.support import eventually, store_dataset, train_request_for

pytestmark = pytest.mark.slow
# Every test starts with this method turned off.
WARM_UP = Supervisor.warm_up


@pytest.fixture
def stored(workspace, customers):
    """A dataset in a workspace that has two supervisors, as when two dashboards share it."""
    supervisors = [Supervisor(workspace), Supervisor(workspace)]
    for supervisor in supervisors:
        supervisor.start()
    yield store_dataset(workspace, customers)
    for supervisor in supervisors:
        supervisor.close()
    assert workers() == []


def workers():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.NoSuchProcess):
            if "churnlab.jobs.worker" in child.cmdline():
                found.append(child)
    return found


def wait_for_end(workspace, job):
    """Return the job's record once it has ended."""
    eventually(lambda: not workspace.jobs.get(job.id).is_active)
    return workspace.jobs.get(job.id)


def start_endless_search(workspace, stored):
    """Submit a search that will not end by itself, and wait until it has tried two candidates."""
    request = train_request_for(stored, model="xgboost", optimizer="random", trials=100_000)
    job = workspace.jobs.submit(request)
    eventually(lambda: len(workspace.jobs.get(job.id).status.losses) >= 2)
    return job


def quick_segments(stored):
    return SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3)


def test_stop_keeps_the_best_model_and_the_queue_goes_on(workspace, stored):
    running = start_endless_search(workspace, stored)
    cancelled = workspace.jobs.submit(train_request_for(stored))
    waiting = workspace.jobs.submit(train_request_for(stored, model="logistic", trials=1))
    assert [job.state for job in workspace.jobs.active()] == ["running", "queued", "queued"]
    assert workspace.jobs.get(running.id).status.curve.step == "Tree"

    for job in (cancelled, running):
        workspace.jobs.request_stop(job.id)
    states = [wait_for_end(workspace, job).state for job in (running, cancelled, waiting)]
    assert states == ["stopped", "stopped", "finished"]
    run, _ = workspace.runs()
    assert run.stopped
    assert run.models[0].assessment.beats_chance


def test_segments_do_not_wait_for_a_model(workspace, stored):
    search = start_endless_search(workspace, stored)
    segments = workspace.jobs.submit(quick_segments(stored))
    assert wait_for_end(workspace, segments).state == "finished"
    assert workspace.jobs.get(search.id).state == "running"


def test_a_warm_worker_serves_job_after_job_until_it_is_idle_too_long(
    workspace, customers, monkeypatch
):
    monkeypatch.setattr(Supervisor, "warm_up", WARM_UP)
    stored = store_dataset(workspace, customers)
    supervisor = Supervisor(workspace)
    supervisor.start()
    try:
        supervisor.warm_up(Lane.SEGMENTS, "kmeans", stored.id)
        (worker,) = eventually(workers)
        for _ in range(2):
            job = workspace.jobs.submit(quick_segments(stored))
            assert wait_for_end(workspace, job).state == "finished"
            assert workers() == [worker]
        monkeypatch.setattr("churnlab.jobs.supervisor._MAX_IDLE_SECONDS", 0)
        eventually(lambda: not workers())
    finally:
        supervisor.close()


def test_a_worker_ends_after_a_large_table(workspace, stored, monkeypatch):
    monkeypatch.setattr("churnlab.jobs.supervisor._MAX_CELLS_TO_KEEP_WORKER", stored.rows)
    job = workspace.jobs.submit(quick_segments(stored))
    assert wait_for_end(workspace, job).state == "finished"
    eventually(lambda: not workers(), seconds=20)


def test_a_killed_worker_and_a_failing_job_are_reported(workspace, stored):
    job = start_endless_search(workspace, stored)
    workers()[0].kill()
    killed = wait_for_end(workspace, job)
    assert (killed.state, killed.message) == ("failed", CRASHED)

    job = workspace.jobs.submit(train_request_for(stored, model="unheard-of"))
    assert "There is no model “unheard-of”" in wait_for_end(workspace, job).message
    assert workspace.runs() == []


def test_a_frozen_worker_is_killed_after_a_stop(workspace, stored, monkeypatch):
    monkeypatch.setattr("churnlab.jobs.supervisor._STOP_GRACE_SECONDS", 0.5)
    job = start_endless_search(workspace, stored)
    workers()[0].suspend()
    workspace.jobs.request_stop(job.id)
    assert wait_for_end(workspace, job).state == "stopped"


def test_deleting_the_dataset_ends_its_job(workspace, stored):
    start_endless_search(workspace, stored)
    (worker,) = workers()
    workspace.delete_dataset(stored.id)
    eventually(lambda: not worker.is_running())
    assert list((workspace.folder / "datasets").iterdir()) == []
