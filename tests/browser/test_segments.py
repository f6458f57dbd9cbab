"""The Segments page: every method, renaming, downloads, a new file, and segments in a model."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from churnlab.progress import Progress
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workflows.training.runs import run_segmentation
from tests.support import CATALOGUE, INSTACART, TELCO, eventually, real_file

NAME = "<b>=*Loyal*</b>"


def find_segments(tab, method, largest_k):
    tab.go("Segments")
    tab.choose("Method", method)
    for _ in range(9 - largest_k):
        tab.page.get_by_role("slider").last.press("ArrowLeft")
        tab.settle()
    tab.press("Find segments")
    tab.sees("Your customers fall into")


def test_methods_are_compared_and_segments_put_to_use(dashboard, tmp_path, brief_segments):
    path = tmp_path / "telco.csv"
    pd.read_csv(real_file(TELCO)).head(800).to_csv(path, index=False)
    tab, server, workspace = dashboard
    tab.resize(1280, 720)
    tab.upload(path)
    tab.sees("Recognised as Telco")
    tab.go("Segments")
    for column in ("Contract", "Tenure", "Monthly charges", "Payment method"):
        tab.choose("Columns to segment on", column, typing=True)
        tab.page.keyboard.press("Escape")
        tab.settle()
    find_segments(tab, "Hierarchical fuzzy", 3)
    (run,) = workspace.runs()
    assert run.request.columns == ("tenure", "Contract", "PaymentMethod", "MonthlyCharges")
    assert sum(tab.figure("strongest-membership")["traces"][0]["y"]) == pytest.approx(1)

    tab.press("Rename segments")
    tab.page.get_by_label("Segment A", exact=True).fill(NAME)
    tab.page.keyboard.press("Enter")
    eventually(lambda: workspace.run(run.id).sweep.solution(run.k).names[0] == NAME)
    tab.page.keyboard.press("Escape")
    tab.settle()
    assert tab.errors() == tab.clipped() == []
    listed = pd.read_csv(
        tab.download(tab.page.get_by_role("button", name="Download each customer's segment"))
    )
    assert (listed["Segment"] == f"A · {NAME}").sum() == run.sweep.solution(run.k).sizes[0]

    tab.view("Assign a new file")
    pd.read_csv(path).drop(columns="Churn").tail(500).to_csv(
        tmp_path / "later.csv", sep=";", index=False
    )
    tab.upload(tmp_path / "later.csv")
    assigned = pd.read_csv(
        tab.download(tab.page.get_by_role("button", name="segments of 500 customers"))
    )
    assert assigned["Segment"].tolist() == listed["Segment"].tail(500).tolist()
    assert assigned.iloc[:, 0].tolist() == listed.iloc[:, 0].tail(500).tolist()
    assert assigned["Membership of A"].tolist() == pytest.approx(
        listed["Membership of A"].tail(500).tolist()
    )

    # Each job starts a process, so most are spared that.
    for method in set(SEGMENT_METHODS) - {"hfc", "kmeans", "dbn-hbl"}:
        run_segmentation(
            workspace, run.request.replace(method=method, for_comparison=True), Progress()
        )
    tab.view("Compare methods")
    tab.press("Run 2 more methods")
    eventually(lambda: len(workspace.runs()) == len(SEGMENT_METHODS), 400)
    eventually(lambda: len(tab.figure("methods-silhouette")["traces"]) == len(SEGMENT_METHODS))
    expect(tab.page.get_by_role("button", name="more method")).to_have_count(0)
    table = pd.read_csv(
        tab.download(tab.page.locator(".st-key-method-comparison-table button").first)
    )
    stored = {
        other.request.method_label: other.sweep.solution(run.k).silhouette
        for other in workspace.runs()
    }
    assert dict(zip(table["Method"], table["Silhouette"], strict=True)) == pytest.approx(stored)
    assert tab.errors() == tab.clipped() == []

    tab.go("Train")
    tab.choose("Model", "Logistic regression")
    tab.choose("Tuning", "Archimedes")
    tab.choose("Segments as a column", "Deep belief")
    tab.page.get_by_text("Keep only the columns").click()
    tab.page.get_by_label("Time budget in seconds", exact=True).fill("20")
    tab.page.keyboard.press("Enter")
    tab.settle()
    tab.press("Train")
    (job,) = eventually(
        lambda: [job for job in workspace.jobs.active() if len(job.status.losses) >= 2]
    )
    workspace.jobs.request_stop(job.id)
    tab.go("Results")
    tab.view("Chosen columns")
    tried = workspace.runs()[-1].selections[0].tried
    points, front, _ = tab.figure("columns-front")["traces"]
    assert points["x"] == [subset.columns for subset in tried]
    assert front["y"] == [
        max(subset.roc_auc for subset in tried if subset.columns <= count) for count in front["x"]
    ]
    assert "of 19 columns" in tab.figure("kept-columns")["title"]
    assert tab.errors() == tab.clipped() == []
    assert not server.has_loaded("tensorflow")


def test_csvw_shows_weights_and_aisles(dashboard):
    tab, _, workspace = dashboard
    tab.upload([real_file(name) for name in (*INSTACART, *CATALOGUE)])
    tab.sees("Analyse")
    find_segments(tab, "Cuckoo weighting", 3)
    (run,) = workspace.runs()
    table = pd.read_csv(
        tab.download(tab.page.locator(".st-key-segment-weights-table button").first), index_col=0
    )
    assert table.sum().tolist() == pytest.approx([1] * run.k, abs=1e-3)
    shares = [aisle.inside / 100 for aisle in run.sweep.solution(run.k).aisles[1]]
    assert (len(shares), tab.figure("aisles-b")["traces"][0]["x"]) == (10, pytest.approx(shares))
    assert tab.errors() == tab.clipped() == []
