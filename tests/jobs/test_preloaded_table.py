"""A table that was read ahead serves one job, and only if it is still the stored one."""

from churnlab.jobs.preloaded_table import PreloadedTable
from churnlab.jobs.worker import run_job
from churnlab.progress import Progress
from churnlab.workspace.store import Workspace
from tests.support import store_dataset, train_request_for, train_run


def preloaded_with(workspace, dataset_id):
    preloaded = PreloadedTable()
    preloaded.load(workspace, dataset_id)
    return preloaded


def test_a_job_gives_the_same_model_without_reading_the_table_again(
    workspace, customers, monkeypatch
):
    stored = store_dataset(workspace, customers)
    expected = train_run(workspace, stored)
    preloaded = preloaded_with(workspace, stored.id)
    monkeypatch.delattr(Workspace, "table")

    job = workspace.jobs.submit(train_request_for(stored, model="logistic", trials=1))
    run_job(workspace, job, Progress(), preloaded=preloaded)
    (run,) = [run for run in workspace.runs() if run.id != expected.id]
    assert run.models[0].assessment == expected.models[0].assessment
    assert preloaded.take(workspace, stored.id) is None


def test_another_datasets_table_is_not_handed_out(workspace, customers):
    first = store_dataset(workspace, customers)
    second = store_dataset(workspace, customers.head(600))
    assert preloaded_with(workspace, first.id).take(workspace, second.id) is None


def test_a_dataset_that_is_gone_leaves_nothing_and_raises_nothing(workspace, customers):
    stored = store_dataset(workspace, customers)
    preloaded = preloaded_with(workspace, stored.id)
    preloaded.load(workspace, "0" * 16)
    assert preloaded.take(workspace, stored.id) is None
