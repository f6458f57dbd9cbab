"""RFM groups and their moves, against plain pandas on the raw log, and against planted movers."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

from churnlab import api
from churnlab.campaigns.filters import CustomerFilter
from churnlab.data.schema import Role
from churnlab.data.sources.purchases import cutoffs
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.report.deck import to_pptx
from churnlab.report.rfm_sections import build_rfm_report
from churnlab.report.topics import current_segments_topic
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.rfm_moves import moves_since_cutoff
from churnlab.workflows.scoring.segments import chosen_segments, customer_segments
from churnlab.workflows.training.requests import analysis_requests, segment_recipe
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workspace.segment_runs import renewed_request
from tests.cli.commands import json_output, refusal, text_output
from tests.support import RETAIL, plan_for, purchase_log, real_file, store_dataset, train_run

pytestmark = pytest.mark.slow

# The usual map from a recency score and a frequency score to a name.
NAMES = {
    "5[45]": "Champions",
    "[34][45]": "Loyal",
    "[45][23]": "Potential loyalists",
    "51": "New customers",
    "41": "Promising",
    "33": "Need attention",
    "3[12]": "About to sleep",
    "[12][34]": "At risk",
    "[12]5": "Can't lose them",
    "[12][12]": "Hibernating",
}
LAST_DAY = pd.Timestamp("2024-12-31")


def pandas_rfm(log, day):
    """Each customer's recency, frequency and spend at the end of a day."""
    lines = log[log.Date <= day]
    purchases = lines[lines.get("Sale", lines.Amount >= 0)].groupby("Customer").Date
    rfm = pd.DataFrame({"R": (day - purchases.max()).dt.days + 1, "F": purchases.nunique()})
    return rfm.assign(M=lines.groupby("Customer").Amount.sum())


def pandas_groups(log, day, recency_cuts, frequency_cuts):
    rfm = pandas_rfm(log, day)
    recency = pd.cut(rfm.R, [0, *recency_cuts, np.inf], labels=list("54321")).astype(str)
    frequency = pd.cut(rfm.F, [0, *frequency_cuts, np.inf], labels=list("12345")).astype(str)
    return (recency + frequency).map(
        lambda scores: next(NAMES[key] for key in NAMES if re.fullmatch(key, scores))
    )


def analyse(workspace, content, **settings):
    stored = store_dataset(workspace, content, **settings)
    run = run_segmentation(workspace, analysis_requests(workspace, stored.id)[0], Progress())
    return stored, run, open_dataset(workspace, run.request)


def moves_of(workspace, run, dataset):
    return moves_since_cutoff(workspace, run, dataset, workspace.sweep_tables(run.id))


def check_against_pandas(workspace, run, dataset, log):
    """Compare every customer's two groups, and every group's spend and rate."""
    solution = run.sweep.solution(run.k)
    cuts = (solution.rfm.segmenter.recency_cuts, solution.rfm.segmenter.frequency_cuts)
    today = log.Date.max()
    since = pd.Timestamp(solution.rfm.moves.since)
    now = pandas_groups(log, today, *cuts)
    before = pandas_groups(log, since, *cuts)

    moves = moves_of(workspace, run, dataset)
    listed = moves.preview(moves.groups.index)
    listed = listed.set_index(listed.iloc[:, 0].astype(str))
    listed = listed[["Segment before", "Segment"]].replace("^. · ", "", regex=True)
    assert listed["Segment"].to_dict() == now.to_dict()
    expected = before.reindex(now.index).fillna("Not yet a customer")
    assert listed["Segment before"].to_dict() == expected.to_dict()
    assert moves.counts.new_count == len(now) - len(before)
    assert moves.counts.moved_count == (before != now[before.index]).sum()

    spend = pandas_rfm(log, today).M.groupby(now).sum().reindex(solution.names, fill_value=0)
    assert solution.rfm.spend_shares == pytest.approx((spend / spend.sum()).tolist(), abs=1e-5)
    window_end = since + pd.Timedelta(days=dataset.schema.outcome_days)
    churned = pandas_rfm(log, window_end).F[before.index] == pandas_rfm(log, since).F
    for profile in solution.profiles:
        outcomes = churned[before == profile.name]
        rate = pytest.approx(outcomes.mean()) if len(outcomes) >= 10 else None
        assert profile.outcome_rate == rate


@pytest.mark.parametrize("settings", [{}, {"window": 90}, {"cutoff": "2024-10-01", "window": 60}])
def test_a_simulated_shop_matches_pandas_though_its_past_rows_are_sampled(
    workspace, monkeypatch, settings
):
    monkeypatch.setattr(cutoffs, "_MAX_EARLIER_ROWS", 900)
    log = purchase_log(800)
    _, run, dataset = analyse(workspace, log, **settings)
    check_against_pandas(workspace, run, dataset, log)


def test_online_retail_matches_pandas(workspace):
    path = real_file(RETAIL)
    raw = pd.read_csv(path, dtype={"CustomerID": str}).dropna(subset="CustomerID")
    log = pd.DataFrame(
        {
            "Customer": raw.CustomerID,
            "Date": pd.to_datetime(raw.InvoiceDate).dt.normalize(),
            "Amount": raw.Quantity * raw.UnitPrice,
            "Sale": raw.Quantity > 0,
        }
    )
    _, run, dataset = analyse(workspace, {path.name: path.read_bytes()})
    check_against_pandas(workspace, run, dataset, log)
    fifths = pandas_rfm(log, log.Date.max()).quantile([0.2, 0.4, 0.6, 0.8], interpolation="lower")
    segmenter = run.sweep.solution(run.k).rfm.segmenter
    assert list(segmenter.recency_cuts) == fifths.R.tolist()
    assert list(segmenter.frequency_cuts) == fifths.F.tolist()


def planted(name, count, days_ago):
    dates = LAST_DAY - pd.to_timedelta(list(days_ago), "D")
    rows = [(f"{name}-{number}", day, 20.0) for number in range(count) for day in dates]
    return pd.DataFrame(rows, columns=["Customer", "Date", "Amount"])


def planted_shop():
    """A simulated shop whose cut-off, with a window of 90 days, lies 90 days back."""
    rng = np.random.default_rng(0)
    crowd = [planted(f"crowd{n}", 1, rng.integers(0, 365, rng.integers(1, 5))) for n in range(500)]
    return pd.concat(
        [
            *crowd,
            planted("slipped", 25, range(90, 300, 10)),
            planted("steady", 20, range(0, 300, 5)),
            # Neither their last eight purchases nor the rows of the cut-off reach their past.
            planted("returned", 15, [*range(12), 320]),
            planted("new", 10, [0]),
        ]
    )


def kinds(customers):
    return customers["Customer"].str.split("-").str[0].value_counts().to_dict()


def test_planted_movers_are_found_and_listed(workspace):
    _, run, dataset = analyse(workspace, planted_shop(), window=90, rows="purchases")
    moves = moves_of(workspace, run, dataset)
    group = run.sweep.solution(run.k).names.index
    slipped = moves.full_list(moves.rows(group("Champions"), group("Can't lose them")))
    assert kinds(slipped) == {"slipped": 25}
    assert set(slipped["Segment before"]) == {"A · Champions"}
    assert kinds(moves.preview(moves.rows(0, 0)))["steady"] == 20
    returned = moves.preview(moves.rows(group("Hibernating"), group("Champions")))
    assert kinds(returned)["returned"] == 15
    assert not {"steady", "new"} & set(kinds(moves.preview(moves.rows())))
    assert moves.counts.matrix.sum() == 570


def test_a_past_that_the_table_cannot_tell_is_counted_as_not_known(workspace):
    _, run, _ = analyse(workspace, planted_shop(), window=30, rows="purchases")
    assert run.sweep.solution(run.k).rfm.moves.unknown_count == 15


def test_commands_follow_customers_into_a_later_log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    log = purchase_log(800)
    first = log[log.Date < "2024-07-01"]
    later = log[~log.Customer.isin(first.Customer[first.Amount > 0].unique()[:7])]
    first.to_csv("first.csv", index=False)
    later.to_csv("later.csv", index=False)
    found = json_output("segment first.csv --movers early.csv")
    assert found["method"] == "rfm"
    assert len(pd.read_csv("early.csv")) == found["moves"]["moved"]

    moves = json_output(f"assign {found['run']} later.csv --out a.csv --movers m.csv")["moves"]
    cuts = (found["rfm"]["cut_points"]["recency"], found["rfm"]["cut_points"]["frequency"])
    before = pandas_groups(first, first.Date.max(), *cuts)
    now = pandas_groups(later, later.Date.max(), *cuts)
    both = pd.DataFrame({"from": before, "to": now})
    filled = both.fillna({"from": "Not yet a customer", "to": "Not in the file"})
    counts = {(move["from"], move["to"]): move["customers"] for move in moves["counts"]}
    assert counts == filled.value_counts().to_dict()
    assert moves["absent"] == 7
    assigned = pd.read_csv("a.csv", dtype=str).set_index("Customer")
    assert assigned["segment_name"].to_dict() == now.to_dict()
    movers = both.dropna().query("`from` != to")
    assert set(pd.read_csv("m.csv", dtype=str)["Customer"]) == set(movers.index)
    assert "changed group" in text_output(f"assign {found['run']} later.csv --out a.csv")
    assert "Leave out --k" in refusal(f"assign {found['run']} later.csv --out a.csv --k 3")
    assert json_output("segment first.csv --k 3")["method"] == "kmeans"
    assert "not RFM groups" in refusal("segment first.csv --k 3 --movers m.csv")


def test_rfm_is_the_default_only_where_it_is_possible(workspace, customers):
    log = purchase_log()
    without_amounts = api.segment(log.drop(columns="Amount"))
    assert "A · Champions" in set(without_amounts["Segment"])
    assert "Monetary score" not in without_amounts
    assert api.segment(log, k=3)["Segment"].nunique() == 3
    with pytest.raises(InputError, match="always the same ten"):
        api.segment(log, method="rfm", k=3)
    with pytest.raises(InputError, match="when each customer last bought"):
        api.segment(customers, method="rfm")
    with pytest.raises(InputError, match="too few"):
        api.segment(purchase_log(12), read={"rows": "purchases"})

    stored, run, _ = analyse(workspace, purchase_log(seed=1))
    assert renewed_request(run, stored.roles) is None
    columns = [
        column.replace(role=Role.EXCLUDED) if column.name == "Purchases" else column
        for column in stored.roles.columns
    ]
    assert renewed_request(run, stored.roles.replace(columns=columns)).method == "kmeans"


def test_renamed_groups_reach_a_new_search_models_campaigns_and_slides(workspace):
    stored, first_run, dataset = analyse(workspace, purchase_log(800))
    workspace.rename_segment(first_run.id, first_run.k, 0, "Stars")
    run = run_segmentation(workspace, first_run.request, Progress())
    listed = customer_segments(workspace, run, dataset)
    stars = listed.index[listed["Segment"] == "A · Stars"]
    assert len(stars) == run.sweep.solution(run.k).sizes[0]

    recipe = segment_recipe(run, stored.roles)
    for name in ("logistic", "xgboost"):
        model = open_model(workspace, train_run(workspace, stored, name, segments=recipe).id)
        only_stars = CustomerFilter(column="Segment", values=["A"])
        chosen = plan_for(model.training_customers, filters=[only_stars], contact_cost=0).chosen
        assert len(chosen)
        assert set(chosen.index) <= set(stars)
    (section,) = current_segments_topic(model).sections
    assert section.chart.table["Segment"].iloc[0] == "A · Stars"
    assert "days" not in section.source

    segments = chosen_segments(run, stored, dataset, workspace.sweep_tables(run.id))
    deck = Presentation(io.BytesIO(to_pptx(build_rfm_report(segments, stored.name))))
    assert len(deck.slides) == 4
