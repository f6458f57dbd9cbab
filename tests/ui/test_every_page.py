"""What holds for all pages, on an empty workspace and on each kind of source."""

import re

import pytest

from benchmarks.businesses import simulate_business
from churnlab.progress import Progress
from churnlab.ui.shell import PAGES
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.records.requests import SegmentRequest
from tests.support import (
    ROOT,
    monthly_rows,
    purchase_log,
    store_dataset,
    train_run,
    with_shuffled_column,
)
from tests.ui.pages import headline, visit


def test_every_script_in_pages_is_in_the_navigation():
    scripts = [path.stem for path in (ROOT / "pages").glob("*.py")]
    assert sorted(scripts) == sorted(PAGES)


@pytest.mark.parametrize(
    "page", ["trends", "segments", "train", "results", "value", "campaign", "new_data", "report"]
)
def test_an_empty_workspace_points_to_data(page):
    assert headline(visit(page)) == "Start with a customer file"


@pytest.mark.slow
def test_shuffled_labels_say_that_nothing_was_found(workspace, customers):
    train_run(
        workspace, store_dataset(workspace, with_shuffled_column(customers)), "xgboost", trials=3
    )
    for page in ("results", "value", "campaign", "report"):
        assert headline(visit(page)).startswith("Nothing was found")


@pytest.mark.slow
@pytest.mark.parametrize("make_frame", [purchase_log, monthly_rows])
def test_every_page_counts_customers_once_where_they_have_several_rows(workspace, make_frame):
    stored = store_dataset(workspace, make_frame())
    customers = workspace.table(stored.id).cells[stored.roles.id_column].nunique()
    run = run_segmentation(
        workspace, SegmentRequest(dataset=stored.id, roles=stored.roles, largest_k=3), Progress()
    )
    train_run(workspace, stored)
    assert sum(profile.size for profile in run.sweep.solution(2).profiles) == customers
    pages = {page: visit(page) for page in PAGES}
    counts = [
        int(metric.value)
        for metric in pages["data"].metric
        if metric.label.lower().endswith("customers")
    ]
    assert sum(counts) == customers
    assert re.search(r"are expected to .* in the next", headline(pages["value"]))


@pytest.mark.slow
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
    pages = {page: visit(page) for page in PAGES}
    assert re.match(
        r"[\d,]+ of [\d,]+ active customers left in the latest 90 days", headline(pages["data"])
    )
    assert "expected to leave in the next 90 days" in headline(pages["value"])
    assert not any("Snapshot" in str(table.value.columns) for table in pages["data"].dataframe)


@pytest.mark.slow
def test_pages_say_when_rows_go_to_a_cluster(workspace, customers, monkeypatch):
    assert "stays on this computer" in visit("data").markdown[0].value
    monkeypatch.setenv("CHURNLAB_CLUSTER", "tcp://127.0.0.1:1")
    assert "stays on this computer" not in visit("data").markdown[0].value
    store_dataset(workspace, customers)
    assert any("run on the cluster at tcp" in caption.value for caption in visit("train").caption)
