"""The pages' logic, without a browser."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.businesses import simulate_business
from churnlab.jobs.worker import run_job
from churnlab.models.catalogue import MODELS
from churnlab.models.classifiers.lightgbm_classifier import LightGBMClassifier
from churnlab.progress import Progress, ProgressStatus
from churnlab.search.algorithms.cuckoo import Cuckoo
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.datasets import SegmentRequest
from tests.support import (
    ROOT,
    monthly_rows,
    purchase_log,
    store_dataset,
    train_request_for,
    train_run,
    with_shuffled_column,
)
from tests.ui.pages import headline, open_page, sound, visit, widget

PAGES = [
    "data",
    "segments",
    "train",
    "results",
    "value",
    "campaign",
    "new_data",
    "report",
    "research",
]


@pytest.mark.parametrize("page", PAGES[1:-1])
def test_an_empty_workspace_points_to_data(page):
    assert headline(visit(page)) == "Start with a customer file"


def test_the_sample_needs_no_file(workspace):
    app = sound(widget(visit("data").button, "Try the simulated sample").click().run())
    assert "of 5,000 customers have left" in headline(app)
    assert workspace.datasets()[0].name == "Simulated sample"
    assert [headline(visit(page)) for page in ("segments", "value")] == [
        "No segments yet",
        "No model has been trained yet",
    ]


def test_an_unknown_outcome_is_asked_for_step_by_step(workspace, customers):
    left = customers.pop("Churn") == "Yes"
    store_dataset(workspace, customers.assign(State=np.where(left, "Closed", "Open")))
    assert headline(visit("train")) == "Choose the outcome first"
    app = sound(widget(visit("data").selectbox, "Outcome column").select("State").run())
    assert workspace.datasets()[0].roles.outcome is None
    app = sound(widget(app.selectbox, "Value that marks").select("Closed").run())
    app = sound(widget(app.selectbox, "For the business").select("loss").run())
    assert headline(app) == f"{left.sum()} of 1,200 customers have left"


def test_shuffled_labels_say_that_nothing_was_found(workspace, customers):
    train_run(
        workspace, store_dataset(workspace, with_shuffled_column(customers)), "xgboost", trials=3
    )
    for page in ("results", "value", "campaign", "report"):
        assert headline(visit(page)).startswith("Nothing was found")


def test_value_asks_for_money_and_keeps_the_answers(workspace, customers):
    train_run(
        workspace, store_dataset(workspace, customers.rename(columns={"Monthly bill": "Fee"}))
    )
    app = visit("value")
    assert headline(app) == "What is a customer worth?"
    widget(app.selectbox, "A customer's value").select("constant")
    widget(app.number_input, "Amount").set_value(50)
    app = sound(widget(app.button, "Use this value").click().run())
    assert len(app.metric) == 3
    widget(app.selectbox, "A customer's value").select("column:Fee").run()
    assert not any(field.label.startswith("Amount") for field in app.number_input)
    app = sound(widget(app.button, "Use this value").click().run())
    assert len(app.metric) == 4
    widget(app.number_input, "Margin").set_value(25).run()
    widget(app.text_input, "Currency").set_value("€").run()
    widget(app.slider, "High value").set_value(50).run()
    assert re.search(
        r"in the next 3 months; they bring €[\d,]+ of profit a month", headline(visit("value"))
    )
    assert workspace.datasets()[0].assumptions.value_percentile == 50


def test_segments_keep_the_chosen_k_and_can_be_renamed_and_deleted(workspace, customers):
    stored = store_dataset(workspace, customers)
    run_segmentation(
        workspace, SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=12), Progress()
    )
    app = sound(visit("segments").segmented_control[0].set_value(12).run())
    app = sound(app.text_input[0].set_value("Twelve").run())
    assert (workspace.runs()[0].k, workspace.runs()[0].name) == (12, "Twelve")
    app = widget(app.checkbox[0].check().run().button, "Delete").click().run()
    assert headline(sound(app)) == "No segments yet"


def test_leaks_can_be_put_back_and_doubts_answered(workspace, customers):
    left = customers["Churn"] == "Yes"
    store_dataset(
        workspace,
        customers.assign(Why=np.where(left, "Price", ""), Upsold=~left & (customers.index < 150)),
    )
    app = sound(widget(visit("data").button, "No, leave it out").click().run())
    assert [column.leak for column in workspace.datasets()[0].roles.columns[-2:]] == [
        "sure",
        "sure",
    ]
    sound(widget(app.button, "Put back").click().run())
    assert [column.role for column in workspace.datasets()[0].roles.columns[-2:]] == [
        "category",
        "excluded",
    ]


def test_a_page_drawn_earlier_does_not_undo_or_misdirect(workspace, customers):
    stored = store_dataset(
        workspace, customers.assign(Why=np.where(customers["Churn"] == "Yes", "Price", ""))
    )
    earlier = visit("data")
    widget(visit("data").selectbox, "For the business").select("gain").run()
    sound(widget(earlier.button, "Put back").click().run())
    assert workspace.datasets()[0].roles.outcome.kind == "gain"
    workspace.delete_dataset(stored.id)
    other = store_dataset(workspace, customers.head(500))
    widget(earlier.button, "Analyse").click().run()
    assert workspace.jobs.recent(other.id) == []


def test_a_file_can_be_taken_out(workspace, customers):
    store_dataset(workspace, {"a.csv": customers, "b.csv": customers})
    sound(widget(visit("data").button, "Take out b").click().run())
    assert [stored.rows for stored in workspace.datasets()] == [1200]


def test_more_values_can_mark_the_outcome(workspace, customers):
    left = customers.pop("Churn") == "Yes"
    store_dataset(
        workspace,
        customers.assign(
            Status=np.where(left, np.where(left.index % 2, "Cancelled", "Expired"), "Active")
        ),
    )
    app = sound(widget(visit("data").selectbox, "Value that marks").select("Cancelled").run())
    app = sound(widget(app.multiselect, "Other values").select("Expired").run())
    assert headline(app) == f"{left.sum()} of 1,200 customers have left"


@pytest.mark.parametrize("frame", [purchase_log, monthly_rows])
def test_every_page_counts_customers_once_where_they_have_several_rows(workspace, frame):
    stored = store_dataset(workspace, frame())
    customers = workspace.table(stored.id).cells[stored.roles.id_column].nunique()
    run = run_segmentation(
        workspace, SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3), Progress()
    )
    train_run(workspace, stored)
    assert sum(profile.size for profile in run.sweep.solution(2).profiles) == customers
    data, _, _, _, value, *_ = map(visit, PAGES)
    assert (
        sum(int(one.value) for one in data.metric if one.label.lower().endswith("customers"))
        == customers
    )
    assert re.search(r"are expected to .* in the next", headline(value))


def test_an_error_in_a_search_on_a_background_thread_reaches_the_page(
    workspace, customers, monkeypatch
):
    stored = store_dataset(workspace, customers)
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3)
    run_segmentation(workspace, request, Progress())
    monkeypatch.setattr(Cuckoo, "move", lambda *_: 1 / 0)
    workspace.jobs.submit(request.replace(method="csvw"))
    with ThreadPoolExecutor() as pool:
        pool.submit(run_job, workspace, workspace.jobs.start_next(), Progress()).result()
    app = open_page("segments")
    assert "Cuckoo weighting" in app.error[0].value
    assert "division by zero" in app.error[0].value


def test_published_settings_on_a_short_log_show_in_every_tab(workspace, monkeypatch):
    monkeypatch.setitem(vars(MODELS["deep-inferrer"].paper_preset), "segment_preset", "quick")
    stored = store_dataset(workspace, purchase_log().groupby("Customer").tail(5), window=60)
    run = train_run(workspace, stored, "deep-inferrer", preset="paper", epochs=2)
    drivers = {driver.column for driver in run.models[0].drivers}
    assert ("Spend, purchase 5 back" in drivers, "Spend, purchase 6 back" in drivers) == (
        True,
        False,
    )
    app = visit("results")
    app.query_params["run"] = run.id
    views = [tab.label for tab in sound(app.run()).tabs]
    assert "Stages" in views
    for view in views:
        app.session_state["view"] = view
        sound(app.run())


def test_failed_candidates_are_named_on_results(workspace, customers, monkeypatch):
    monkeypatch.setattr(LightGBMClassifier, "_fit", lambda *_: 1 / 0)
    train_run(workspace, store_dataset(workspace, customers), "auto", trials=2)
    app = visit("results")
    app.session_state["view"] = "Tuning"
    assert "1 candidate failed" in sound(app.run()).warning[0].value


@pytest.mark.parametrize("version", [1, 2])
def test_segments_from_an_earlier_format_show_and_can_be_renamed_and_compared(tmp_path, version):
    shutil.unpack_archive(ROOT / f"tests/workspace/examples/format-{version}.zip", tmp_path)
    app = sound(widget(visit("segments").text_input, "Segment A").input("Newcomers").run())
    assert any("Newcomers" in text.value for text in app.markdown)
    app.session_state["segments-view"] = "Compare methods"
    assert widget(sound(app.run()).button, "Run ").label == "Run 8 more methods"


def test_a_model_can_be_taken_before_its_search_ends(workspace, customers):
    stored = store_dataset(workspace, customers)
    with workspace.jobs.lock():
        workspace.jobs.submit(train_request_for(stored))
        job = workspace.jobs.start_next()
        assert "Use the best so far" not in [button.label for button in visit("results").button]
        workspace.jobs.report_status(job.id, ProgressStatus(best_auc=0.8123))
        app = visit("results")
        assert "0.812" in app.caption[0].value
        widget(app.button, "Use the best so far").click().run()
        assert workspace.jobs.get(job.id).stop_requested


def test_pages_say_when_rows_go_to_a_cluster(workspace, customers, monkeypatch):
    assert "stays on this computer" in visit("data").markdown[0].value
    monkeypatch.setenv("CHURNLAB_CLUSTER", "tcp://127.0.0.1:1")
    assert "stays on this computer" not in visit("data").markdown[0].value
    store_dataset(workspace, customers)
    assert any("run on the cluster at tcp" in caption.value for caption in visit("train").caption)


def test_value_asks_once_when_the_leavers_left(workspace, customers):
    train_run(workspace, store_dataset(workspace, customers, left_within=None))
    for page in ("results", "report"):
        visit(page)
    app = visit("value")
    assert headline(app).startswith("When did these customers leave")
    sound(widget(app.button, "In the last month").click().run())
    assert "expected to leave in the next month" in headline(visit("value"))
    assert headline(visit("campaign")).startswith("Contact")


def test_at_any_time_without_a_tenure_takes_a_monthly_rate(workspace, customers):
    train_run(
        workspace,
        store_dataset(workspace, customers.drop(columns="Months as customer"), left_within=None),
    )
    app = sound(widget(visit("value").button, "At any time").click().run())
    assert headline(app) == "How fast do customers leave?"
    app = sound(widget(app.number_input, "Or type the share").set_value(2).run())
    assert "expected to leave in the next month" in headline(app)


@pytest.mark.parametrize("file", ["subscriptions", "invoices"])
def test_every_page_opens_on_snapshots_and_shows_no_bookkeeping(workspace, file):
    business = simulate_business(1500)
    stored = store_dataset(
        workspace, business.export if file == "subscriptions" else business.invoices()
    )
    run_segmentation(
        workspace, SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3), Progress()
    )
    train_run(workspace, stored)
    data, _, _, _, value, *_ = map(visit, PAGES)
    assert re.match(r"[\d,]+ of [\d,]+ active customers left in the latest 90 days", headline(data))
    assert "expected to leave in the next 90 days" in headline(value)
    assert not any("Snapshot" in str(table.value.columns) for table in data.dataframe)


def test_a_cut_off_at_the_default_is_no_choice(workspace, customers):
    train_run(workspace, store_dataset(workspace, customers))
    app = visit("value")
    default = widget(app.slider, "A high risk").value
    for typed, stored_share in ((40.0, 0.4), (default, None)):
        app = sound(widget(app.slider, "A high risk").set_value(typed).run())
        assert workspace.datasets()[0].assumptions.risk_cutoff == stored_share
