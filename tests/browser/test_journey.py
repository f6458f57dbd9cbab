"""From upload to quadrants, and for Telco on to a list and its readout, on the real files.

Each drawn figure is checked against one worked out here.
"""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, roc_auc_score

from tests.browser.dashboard import wait_for_analysis
from tests.support import CELL2CELL, TELCO, TIC, eventually, real_file

# Only a leak takes a model this far on these files: the best known score is about 0.86.
LEAKED_AUC = 0.95
FILES = {
    "Telco": (TELCO, 7043, 1869, "Churn", "Yes", 0.82),
    "Cell2Cell": (CELL2CELL, 51047, 14711, "Churn", "Yes", 0.65),
    "TIC": (TIC, 5822, 348, "CARAVAN", 1, 0.68),
}


@pytest.mark.parametrize("name", FILES)
def test_upload_analyse_and_read(name, dashboard, tmp_path):
    file, rows, positives, column, positive, least_auc = FILES[name]
    path = real_file(file)
    truth = pd.read_csv(path)[column] == positive
    tab, server, workspace = dashboard
    tab.count_clicks()
    with tab.page.expect_file_chooser() as dialog:
        tab.page.get_by_test_id("stFileUploaderDropzone").locator("button").click()
    dialog.value.set_files(path)
    tab.sees(f"{positives:,} of {rows:,} customers")
    tab.sees(f"Recognised as {name}")
    tab.press("Analyse")
    tab.sees("Your customers fall into")
    segment_run, run = wait_for_analysis(workspace)
    if name == "Telco":
        contacts = list_within_a_budget(tab, workspace, path)
        tab.go("Segments")
    check_segments(tab, segment_run, rows)

    tab.go("Results")
    tab.sees("test customers whom")
    tab.choose("Model", re.compile("^Auto"))
    tested = workspace.predictions(run.id, "auto")["test_probability"].dropna()
    assert len(tested) == pytest.approx(rows / 5, rel=0.01)
    assert least_auc < roc_auc_score(truth[tested.index], tested) < LEAKED_AUC
    check_confusion(tab, truth[tested.index], tested, run.models[0].assessment.threshold)
    check_roc(tab, roc_auc_score(truth[tested.index], tested))
    check_pareto(tab, run)
    for view, chart in [("Lift", "calibration"), ("Drivers", "drivers"), ("Tuning", "convergence")]:
        tab.view(view)
        assert tab.figure(chart)["traces"][-1]["x"]
        assert tab.errors() == tab.clipped() == []
    tab.view("All metrics")
    tab.sees("Balanced accuracy")

    tab.go("Value")
    check_quadrants(
        tab, rows - positives, positives, 0.0196 if name == "Cell2Cell" else positives / rows
    )
    if name == "Telco":
        try_a_true_rate(tab, workspace)
        next_month(tab, path, contacts, tmp_path / "february.csv")
    assert tab.foreign_requests(server) == []
    assert server.addresses() == {"127.0.0.1"}
    assert server.has_loaded("pyarrow")
    assert not server.has_loaded("tensorflow")


def list_within_a_budget(tab, workspace, path):
    tab.go("Campaign")
    budget = tab.page.get_by_label("Budget", exact=True)
    budget.click()
    budget.press_sequentially("20000")
    tab.press("Make the list")
    button = tab.page.get_by_role("button", name="Download the list")
    content = tab.download(button).read_bytes()
    # Two more pick the file in the system's dialog.
    assert tab.page.evaluate("window.clicks") + 2 == 8
    contacts = pd.read_csv(io.BytesIO(content)).rename(columns={"Customer ID": "customerID"})
    (campaign,) = workspace.campaigns.all()
    assert len(contacts) == 20_000 // campaign.proposal.terms.max_cost(1)
    assert set(pd.read_csv(path).merge(contacts)["Churn"]) == {"No"}
    assert contacts[["Group", "Segment", "Reason 1"]].notna().all(axis=None)
    assert tab.figure("profit-curve")["traces"][1]["y"] == pytest.approx(
        [contacts["Expected net revenue"].sum()], abs=2
    )
    assert tab.errors() == tab.clipped() == []
    assert tab.download(button).read_bytes() == content
    return contacts["customerID"]


def try_a_true_rate(tab, workspace):
    """It moves the range of the cut-off's slider, which must not count as a choice."""
    box = tab.page.get_by_role("spinbutton", name="your real")
    for typed, cutoff in (("2", "2.0%"), ("", "26.5%")):
        box.fill(typed)
        box.press("Enter")
        tab.sees(f"cut-off {cutoff})")
        tab.settle()
    assert workspace.datasets()[0].assumptions.risk_cutoff is None


def next_month(tab, path, contacts, later):
    """Upload a later file, and read the campaign out from it.

    Prices have risen. All contacts have stayed, and half of the other customers are missing.
    """
    stayers = pd.read_csv(path).query("Churn == 'No'")
    stayers = stayers[stayers["customerID"].isin(contacts) | (stayers.index % 2 == 0)]
    stayers.assign(MonthlyCharges=stayers["MonthlyCharges"] * 1.2).to_csv(later, index=False)
    tab.go("New data")
    tab.upload(later)
    assert "“Monthly charges” has changed" in tab.figure("drift")["title"]
    assert len(
        pd.read_csv(tab.download(tab.page.get_by_role("button", name="Download the scores")))
    ) == len(stayers)
    assert tab.errors() == tab.clipped() == []
    tab.go("Campaign")
    tab.sees("in an open control group")
    tab.view("Lists and readouts")
    tab.page.get_by_role("radio", name=later.name).click()
    tab.press("Yes: left")
    tab.sees("It worked: the campaign kept")
    assert tab.figure("readout")["traces"][0]["x"] == pytest.approx([0, 0.5], abs=0.2)
    assert tab.errors() == tab.clipped() == []
    tab.upload(later)
    tab.press("No: stayed")
    tab.sees(f"Earlier, from {later.name}: It worked")
    assert tab.errors() == tab.clipped() == []


def check_segments(tab, run, rows):
    elbow, silhouette = (tab.figure(key)["traces"][0] for key in ("elbow", "silhouette-by-k"))
    assert (elbow["x"], silhouette["x"]) == (list(range(1, 10)), list(range(2, 10)))
    assert elbow["y"][0] == 1
    assert (np.diff(elbow["y"]) < 0).all()
    assert silhouette["y"] == pytest.approx(
        [solution.silhouette for solution in run.sweep.solutions]
    )
    assert [len(tab.figure(key)["traces"]) for key in ("segment-map", "silhouette-by-segment")] == [
        run.k
    ] * 2
    table = pd.read_csv(
        tab.download(tab.page.locator(".st-key-segment-outcomes-table button").first)
    )
    assert table["Customers"].sum() == rows
    assert tab.errors() == tab.clipped() == []


def check_confusion(tab, truth, probability, threshold):
    def drawn():
        return [
            int(re.sub(r"\D", "", note)) for note in tab.figure("confusion-matrix")["notes"][::2]
        ]

    def expected(at):
        return confusion_matrix(truth, probability >= at, labels=[True, False]).ravel().tolist()

    tab.view("Confusion matrix")
    assert drawn() == expected(threshold)
    for _ in range(20):
        tab.page.get_by_role("slider").press("ArrowRight")
    assert expected(round(threshold + 0.02, 3)) != expected(threshold)
    eventually(lambda: drawn() == expected(round(threshold + 0.02, 3)))


def check_roc(tab, auc):
    tab.view("ROC")
    traces = tab.figure("roc")["traces"]
    # The chart has the model, its baseline, and the line of guessing.
    assert len(traces) == 3
    assert any(trace["name"].startswith("Logistic regression") for trace in traces)
    assert traces[-1]["name"] == f"Auto ({auc:.3f})"
    assert np.trapezoid(traces[-1]["y"], traces[-1]["x"]) == pytest.approx(auc, abs=0.002)
    assert tab.errors() == tab.clipped() == []


def check_pareto(tab, run):
    def check_front(count, x_sign, y_sign):
        front, *others = (
            list(zip(t["x"], t["y"], strict=True)) for t in tab.figure("pareto")["traces"]
        )
        points = [point for series in others for point in series]
        costs = np.array(points) * [x_sign, y_sign]
        unbeaten = [
            p
            for p, c in zip(points, costs, strict=True)
            if not any((o <= c).all() and (o < c).any() for o in costs)
        ]
        assert (len(points), sorted(front)) == (count, sorted(unbeaten))

    tab.view("Pareto front")
    check_front(len(run.models), -1, 1)
    tab.page.get_by_text("AUC against time").click()
    tab.page.get_by_text("This run's candidates").click()
    eventually(lambda: re.search("andidate.*time", tab.figure("pareto")["title"]))
    check_front(len(run.trials), 1, -1)
    # The tab remembers these, and the next test shares it.
    for label in ("Accuracy against loss", "Models"):
        tab.page.get_by_text(label, exact=True).click()
        tab.settle()


def amount_in(text):
    """Read an amount as a page writes it, such as "$8,400" or "1.24M"."""
    digits, unit = re.search(r"([\d,.]+)([KMB]?)$", text).groups()
    return float(digits.replace(",", "")) * {"": 1, "K": 1e3, "M": 1e6, "B": 1e9}[unit]


def check_quadrants(tab, active_count, left_count, rate):
    notes = tab.figure("quadrants")["notes"]
    counts = {
        n.split("</b>")[0][3:]: int(re.search(r"([\d,]+) customer", n)[1].replace(",", ""))
        for n in notes
    }
    assert (len(counts), sum(counts.values())) == (4, active_count)
    assert tab.errors() == tab.clipped() == []
    everyone = pd.read_csv(
        tab.download(tab.page.get_by_role("button", name="Download all customers")),
        low_memory=False,
    )
    still_here = everyone[~everyone["Status"].str.startswith("Already")]
    value_at_risk = everyone.filter(regex="evenue (at risk|to win)$").iloc[:, 0]
    assert len(everyone) - len(still_here) == left_count
    assert still_here["Group"].value_counts().to_dict() == counts
    # A real population is nearly all stayers where the file is oversampled, and the whole file
    # where it is not.
    population = still_here if rate < left_count / (left_count + active_count) else everyone
    assert population["Probability"].mean() == pytest.approx(rate, rel=0.1)
    amount = still_here.filter(regex="^Monthly (charges|revenue)$").clip(lower=0).sum(axis=1)
    amount = still_here["Lifetime revenue"] if value_at_risk.name == "Revenue to win" else amount
    assert value_at_risk.sum() == pytest.approx(
        (still_here["Probability"] * amount).sum(), rel=2e-3
    )
    on_cards = tab.page.locator("[class*=st-key-group-] [data-testid=stMetricValue]")
    assert sum(map(amount_in, on_cards.all_inner_texts())) == pytest.approx(
        value_at_risk.sum(), rel=0.01
    )
    tab.page.locator(".st-key-open-0 button").first.click()
    urgent = pd.read_csv(
        tab.download(
            tab.page.get_by_role("dialog").get_by_role("button", name=re.compile(r"Download \d"))
        )
    )
    in_first_group = still_here[still_here["Group"] == next(iter(counts))]
    assert len(urgent) == (in_first_group["May be contacted"] == "Yes").sum()
    assert (urgent["Probability"] >= round(rate, 4)).all()
    tab.page.get_by_role("dialog").get_by_role("button", name="Close").click()
