import psutil
import pytest

from churnlab.jobs.supervisor import CRASHED, Supervisor
from churnlab.workspace.records.datasets import SegmentRequest
from tests.support import eventually, store_dataset, train_request_for


@pytest.fixture
def stored(workspace, customers):
    """With two supervisors, as when two dashboards share a workspace."""
    supervisors = [Supervisor(workspace), Supervisor(workspace)]
    for supervisor in supervisors:
        supervisor.start()
    yield store_dataset(workspace, customers)
    for supervisor in supervisors:
        supervisor.close()
    assert workers() == []


def workers():
    return [
        child for child in psutil.Process().children() if "churnlab.jobs.worker" in child.cmdline()
    ]


def ended(workspace, job):
    return eventually(lambda: not (latest := workspace.jobs.get(job.id)).active and latest)


def endless(workspace, stored):
    job = workspace.jobs.submit(
        train_request_for(stored, model="xgboost", optimizer="random", trials=100_000)
    )
    eventually(lambda: len(workspace.jobs.get(job.id).status.losses) >= 2)
    return job


def test_stop_keeps_the_best_model_and_the_queue_goes_on(workspace, stored):
    running = endless(workspace, stored)
    cancelled = workspace.jobs.submit(train_request_for(stored))
    waiting = workspace.jobs.submit(
        SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3)
    )
    assert [job.state for job in workspace.jobs.active()] == ["running", "queued", "queued"]
    assert workspace.jobs.get(running.id).status.curve.step == "Tree"
    for job in (cancelled, running):
        workspace.jobs.request_stop(job.id)
    assert [ended(workspace, job).state for job in (running, cancelled, waiting)] == [
        "stopped",
        "stopped",
        "finished",
    ]
    run, _ = workspace.runs()
    assert run.stopped
    assert run.models[0].assessment.beats_chance


def test_a_killed_worker_and_a_failing_job_are_reported(workspace, stored):
    job = endless(workspace, stored)
    workers()[0].kill()
    assert (ended(workspace, job).state, ended(workspace, job).message) == ("failed", CRASHED)
    job = workspace.jobs.submit(train_request_for(stored, model="unheard-of"))
    assert "There is no model “unheard-of”" in ended(workspace, job).message
    assert workspace.runs() == []


def test_a_frozen_worker_is_killed_after_a_stop(workspace, stored, monkeypatch):
    monkeypatch.setattr("churnlab.jobs.supervisor._STOP_GRACE_SECONDS", 0.5)
    job = endless(workspace, stored)
    workers()[0].suspend()
    workspace.jobs.request_stop(job.id)
    assert ended(workspace, job).state == "stopped"


def test_deleting_the_dataset_ends_its_job(workspace, stored):
    endless(workspace, stored)
    (worker,) = workers()
    workspace.delete_dataset(stored.id)
    eventually(lambda: not worker.is_running())
    assert list((workspace.folder / "datasets").iterdir()) == []
