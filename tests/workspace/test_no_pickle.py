"""What today's code writes into a workspace is plain data, whichever model or method it stores.

Loading a pickle runs code, and ties the stored format to the names of classes.
"""

import io
import pickle

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import simulate_business
from churnlab import api
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.origin import ReadOptions
from churnlab.jobs.worker import run_job
from churnlab.models.catalogue import LEARNERS, MODELS
from churnlab.models.features.selection import SelectionRecipe
from churnlab.progress import Progress
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.readouts import read_out_campaign
from churnlab.workflows.projects.history import update_history
from churnlab.workflows.training.research import replicate, research_request
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.jobs import Lane
from churnlab.workspace.records.requests import SegmentRequest
from tests.support import (
    later_customers,
    on_disk,
    plan_for,
    purchase_log,
    store_dataset,
    train_request_for,
    train_run,
    with_shuffled_column,
)
from tests.uplift.churners import random_test
from tests.workspace.plain_data import files_that_are_not_plain_data


def one_model_for_each_estimator():
    """Pick the first model of each estimator class, as the class decides what its state holds."""
    names = {}
    for name, entry in MODELS.items():
        if not entry.is_blend:
            names.setdefault(entry.learner.estimator, name)
    return names


MODEL_BY_ESTIMATOR = one_model_for_each_estimator()


def stored_file_names(workspace):
    return {path.name for path in workspace.folder.rglob("*")}


def test_the_models_below_cover_every_estimator_that_can_be_stored():
    assert set(MODEL_BY_ESTIMATOR) == {learner.estimator for learner in LEARNERS.values()}


@pytest.mark.slow
@pytest.mark.parametrize("name", MODEL_BY_ESTIMATOR.values())
def test_every_kind_of_model(workspace, customers, brief_segments, name):
    run = train_run(workspace, store_dataset(workspace, customers.head(200)), name, epochs=1)
    members = workspace.ensemble(run.id, name).members
    stored_estimators = [LEARNERS[member.candidate.learner].estimator for member in members]
    assert stored_estimators == [MODELS[name].learner.estimator]
    assert files_that_are_not_plain_data(workspace.folder) == {}


@pytest.mark.parametrize("method", SEGMENT_METHODS)
def test_every_segment_method(workspace, customers, brief_segments, method):
    stored = store_dataset(workspace, customers.head(120))
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, method=method, largest_k=2)
    run_segmentation(workspace, request, Progress())
    assert "segmenter-2.json" in stored_file_names(workspace)
    assert files_that_are_not_plain_data(workspace.folder) == {}


@pytest.mark.slow
def test_a_job_whose_model_has_segments_chosen_columns_and_a_target_encoder(workspace, customers):
    with_towns = customers.head(400).assign(Town=[f"Town {number % 17}" for number in range(400)])
    stored = store_dataset(workspace, with_towns)
    extras = {
        "segments": SegmentRecipe(method="kmeans", k=2, columns=("Lines", "Contract")),
        "selection": SelectionRecipe(subsets=4),
        "balance": "smote",
    }
    for settings in ({}, extras):
        workspace.jobs.submit(train_request_for(stored, model="logistic", trials=1, **settings))
        run_job(workspace, workspace.jobs.start_next(Lane.MODELS), Progress())
    assert [job.state for job in workspace.jobs.recent(stored.id)] == ["finished", "finished"]
    assert files_that_are_not_plain_data(workspace.folder) == {}


@pytest.mark.slow
def test_a_hazard_model_and_a_network_that_reads_orders_and_values(workspace, brief_segments):
    train_run(workspace, store_dataset(workspace, simulate_business(500).export))
    log = store_dataset(workspace, purchase_log(150), window=60)
    run = train_run(workspace, log, "cvlv", epochs=1, value=log.assumptions.source)
    assert "hazard.json" in stored_file_names(workspace)
    assert run.models[0].findings.orders
    assert files_that_are_not_plain_data(workspace.folder) == {}


@pytest.mark.slow
def test_everything_that_is_kept_beside_a_dataset(workspace, customers, model, tiny):
    scored = later_customers(model, customers.drop(columns="Churn"))
    with on_disk({"blocked.csv": customers[["Customer ID"]].head(40)}) as files:
        add_do_not_contact(scored, files, ReadOptions())
    campaign = make_campaign(plan_for(scored, budget=4000))
    with on_disk({"outcomes.csv": with_shuffled_column(customers)}) as files:
        read_out_campaign(workspace, campaign, files, ReadoutAnswers())

    class StopAtSecondCell(Progress):
        def update(self, **changes):
            if changes.get("stage", "").startswith("Step 2"):
                self.request_stop()

    request = research_request(model.stored_dataset, "csvw-deep-inferrer", full=False)
    assert replicate(workspace, request, StopAtSecondCell()).experiment.results
    assert api.uplift(random_test(6000)[0]).found
    update_history(model)
    assert all(repository.all() for repository in workspace.repositories)
    assert files_that_are_not_plain_data(workspace.folder) == {}


def npz_with_an_object():
    buffer = io.BytesIO()
    np.savez(buffer, weights=np.array([{}], dtype=object))
    return buffer.getvalue()


PLANTED = {
    "model.pkl": pickle.dumps({}),
    "trees.txt": pickle.dumps({}, protocol=0),
    "trees.ubj": pickle.dumps({}),
    "hazard.json": pickle.dumps({}),
    "arrays.npz": npz_with_an_object(),
    "table.parquet": pd.DataFrame({"model": [pickle.dumps({})]}).to_parquet(),
    "model.json": b'{"class": "churnlab.models.ensemble.Ensemble"}',
}


@pytest.mark.parametrize("name", PLANTED)
def test_the_check_finds_a_planted_pickle_or_class_name(workspace, name):
    (workspace.folder / name).write_bytes(PLANTED[name])
    assert list(files_that_are_not_plain_data(workspace.folder)) == [name]
