"""Next month's tables, and the rest of the product on a dataset with features of events."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.related_business import AS_OF
from churnlab import api
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.workflows.scoring.customer_reasons import top_reasons
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import read_later_customers
from churnlab.workflows.scoring.later_performance import later_performance
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace
from tests.data.related.support import LAST_QUARTER, as_files, business, flagged_business
from tests.support import on_disk, purchase_log, store_dataset, train_run

pytestmark = pytest.mark.slow
RATE = "Logins a month in the last 365 days"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model that learned from the business as it was a quarter ago."""
    workspace = Workspace(tmp_path_factory.mktemp("related"))
    stored = store_dataset(workspace, as_files(business(2500, 100_000)), as_of=LAST_QUARTER.date())
    return open_model(workspace, train_run(workspace, stored).id)


def score(model, files, **settings):
    with on_disk(files) as paths:
        return read_later_customers(model, paths, ReadOptions(**settings))


def test_later_tables_under_other_names_give_the_features_of_their_own_day(model):
    tables = business(2500, 100_000)
    logins = tables["logins"]
    files = {"b.csv": logins.rename(columns=str.upper), "a.csv": tables["subscriptions"]}
    customers = score(model, files)
    rows = customers.dataset.active_rows
    found = customers.dataset.table.cells.iloc[rows].astype(str).set_index("customer_id")
    recent = logins[logins["login_time"] >= AS_OF - pd.Timedelta(days=29)]
    expected = recent["customer_id"].value_counts().reindex(found.index, fill_value=0)
    assert found["Logins 1 month back"].astype(int).tolist() == expected.tolist()
    assert {drift.state for drift in customers.drifts} == {"steady"}
    assert later_performance(customers) is not None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda logins: None, "The files lack “Logins”"),
        (
            lambda logins: logins.query("login_time < '2025-04-15'"),
            "“Logins” ends on 14 April 2025",
        ),
        (lambda logins: logins.drop(columns="device"), "lack “device” of “Logins”"),
        (lambda logins: logins.assign(customer_id="X" + logins["customer_id"]), "spell IDs alike"),
        (lambda logins: logins.head(0), "no rows|no customers|No row"),
    ],
)
def test_a_later_table_that_would_look_like_inactivity_is_refused(model, change, cause):
    tables = business(2500, 100_000)
    tables["logins"] = change(tables["logins"])
    with pytest.raises(InputError, match=cause):
        score(model, as_files({name: rows for name, rows in tables.items() if rows is not None}))


def test_a_later_table_that_starts_late_is_refused(model):
    tables = business(2500, 100_000)
    tables["logins"] = tables["logins"].query("login_time >= '2025-06-01'")
    with pytest.raises(InputError, match="“Logins” starts on 1 June 2025"):
        score(model, as_files(tables))


def test_a_reason_has_the_usual_value_beside_the_customers(model):
    customers = model.training_customers
    rows = customers.dataset.active_rows
    riskiest = rows[np.argsort(-customers.probability[rows])[:20]]
    reasons = top_reasons(customers, riskiest).table.stack()
    usual = customers.dataset.features[RATE].iloc[rows].quantile(0.5, interpolation="lower")
    about_logins = reasons[reasons.str.startswith(RATE)]
    assert len(about_logins) > 10
    assert about_logins.str.fullmatch(rf"{RATE}: [\d.]+ \(usually {usual:.3g}\)").all()


def test_a_later_file_is_put_into_segments_by_its_events(model):
    workspace = model.workspace
    stored = workspace.dataset(model.dataset_id)
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, smallest_k=2, largest_k=2)
    run = run_segmentation(workspace, request, Progress())
    with on_disk(as_files(business(2500, 100_000))) as files:
        assert RATE in read_for_scoring(workspace, run.id, files, ReadOptions()).cells


def test_a_later_log_gets_its_lines_amounts_and_its_details_again(workspace):
    log = purchase_log().reset_index(names="order_id")
    log["order_id"] = "O" + log["order_id"].astype(str)
    people = log[["Customer"]].drop_duplicates()
    tables = {
        "orders": log.drop(columns="Amount").rename(columns={"Date": "Order date"}),
        "order lines": pd.concat([log[["order_id"]].assign(price=log["Amount"].abs() / 2)] * 2),
        "people": people.assign(Region=np.resize(["North", "South", "West"], len(people))),
    }
    stored = store_dataset(workspace, as_files(tables))
    model = open_model(workspace, train_run(workspace, stored).id)
    later = score(model, as_files(tables)).dataset
    assert later.features["Total spend"].sum() == pytest.approx(log["Amount"].abs().sum())
    assert set(later.features["Region"]) == {"North", "South", "West"}
    del tables["people"]
    with pytest.raises(InputError, match="The files lack “People”"):
        score(model, as_files(tables))


def test_a_recurrent_network_reads_the_real_months(model):
    stored = model.workspace.dataset(model.dataset_id)
    run = train_run(model.workspace, stored, "gru", epochs=1)
    orders = open_model(model.workspace, run.id).ensemble.folds[0].pipeline.orders
    assert orders.columns[0] == ("Logins 6 months back",)
    assert orders.columns[-1] == ("Logins 1 month back",)


def test_frames_by_name_are_trained_on_and_a_later_flag_is_judged_by_the_earlier_scores(workspace):
    tables = flagged_business()
    cut = {"events_until": LAST_QUARTER.date()}
    trained = api.train(tables, model="logistic", trials=1, left_within=3, read=cut)
    assert 0.65 < trained.metrics["roc_auc"] < 0.85
    assert api.segment(tables, k=2, read=cut)["Segment"].nunique() == 2

    # As of today the leavers have no logins, so the later file's own scores would flatter.
    model = open_model(workspace, trained.run)
    customers = score(model, as_files(tables))
    assert customers.is_later
    assert later_performance(customers) is None
