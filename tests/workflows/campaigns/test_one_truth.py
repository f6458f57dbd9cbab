"""Whatever an analyst does, every list, count, page and report agrees with a plain ledger.

Set CHURNLAB_TRUTH_SEEDS to play more sequences.
"""

import html
import os
import re
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.eligibility import ExclusionCounts
from churnlab.campaigns.marks import GroupPart
from churnlab.data.origin import ReadOptions
from churnlab.report.builder import build_report
from churnlab.report.html import to_html
from churnlab.ui.widgets.file_picker import _choice_key
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.contact_list import (
    campaign_list,
    current_campaign,
    lapsed_list,
    make_campaign,
    plan_campaign,
)
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.withdrawals import withdrawn_list
from churnlab.workflows.scoring.customer_lists import group_list, ranked_scores, value_list
from churnlab.workflows.scoring.explanations import driver_effects
from churnlab.workflows.scoring.later_files import store_later_file
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.records import base
from tests.support import later_customers, on_disk, plan_for, purchase_log, trained_model
from tests.ui.conftest import fresh_server  # noqa: F401 (a fixture)
from tests.ui.pages import headline, visit, without_errors
from tests.workflows.campaigns import ledger as truth
from tests.workflows.campaigns.analyst import CONTACT_COST, ID, OPT_OUT, Analyst

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("CHURNLAB_TRUTH_SEEDS", "2")))
# A sequence takes each step this often, in a random order.
STEPS = {
    Analyst.upload_file: 4,
    Analyst.answer_about_absent: 2,
    Analyst.delete_file: 1,
    Analyst.make_list: 6,
    Analyst.delete_list: 1,
    Analyst.upload_do_not_contact: 3,
    Analyst.remove_do_not_contact: 1,
    Analyst.read_out: 5,
    Analyst.take_readout_back: 1,
    Analyst.release: 1,
    Analyst.wait: 4,
    Analyst.set_rest: 2,
    Analyst.tick_opt_out_column: 2,
}
STEPS_BETWEEN_PAGES = 11


def follow_clock(monkeypatch, ledger):
    """Make the workspace's clock run ahead by the days that have passed in the ledger."""

    class Clock(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) + timedelta(days=ledger.day)

    monkeypatch.setattr(base, "datetime", Clock)


def with_mark(marks, wanted):
    return sorted(customer for customer, mark in marks.items() if mark == wanted)


def check_scores(scored, marks):
    """`score` has a row for each input row, and the pages' tables one for each customer."""
    scores = score_table(scored)
    assert scores["may_contact"].tolist() == scores[ID].map(marks).tolist()
    has_left = scores["may_contact"] == truth.LEFT
    assert scores["status"].tolist() == np.where(has_left, "left", "active").tolist()
    assert scores["value"][has_left].isna().all()

    valuation = value_scored_customers(scored, scored.model.assumptions)
    allowed = with_mark(marks, truth.ALLOWED)
    for table in (ranked_scores(scored), value_list(scored, valuation)):
        assert sorted(table[ID]) == sorted(marks)
        assert table["May be contacted"].str.lower().tolist() == table[ID].map(marks).tolist()
        assert sorted(table[ID].head(len(allowed))) == allowed
        assert sorted(table[ID][table["Status"] == "Already left"]) == with_mark(marks, truth.LEFT)


def check_groups(scored, marks):
    """The cards add up the active customers, and the downloads under them lack the barred."""
    valuation = value_scored_customers(scored, scored.model.assumptions)
    everyone = value_list(scored, valuation)
    active = everyone[everyone["Status"] == "Can still be kept"]
    contactable = []
    for totals in valuation.value_map.totals:
        members = active[active["Group"] == totals.group.name]
        assert len(members) == totals.customers
        at_risk = members["Monthly revenue at risk"].sum()
        assert at_risk == pytest.approx(totals.value_at_risk, abs=2)
        download = group_list(scored, valuation, totals.group.rank, GroupPart.CONTACTABLE)
        assert set(download[ID]) <= set(members[ID])
        contactable += download[ID].tolist()
    assert sorted(contactable) == with_mark(marks, truth.ALLOWED)
    assert len(valuation.value_map.active) == len(marks) - len(with_mark(marks, truth.LEFT))


def check_plan(scored, marks, settings):
    """Where contacts are free, a plan chooses all who may be contacted, and counts the others."""
    audience = build_audience(scored, scored.model.assumptions)
    plan = plan_campaign(audience, settings.replace(budget=None, contact_cost=0))
    assert sorted(scored.dataset.ids[plan.chosen.index]) == with_mark(marks, truth.ALLOWED)
    counts = Counter(marks.values())
    opted_out = {OPT_OUT: counts[truth.OPTED_OUT]} if counts[truth.OPTED_OUT] else {}
    assert ExclusionCounts.from_stored(plan.proposal.left_off) == ExclusionCounts(
        inactive=counts[truth.LEFT],
        opted_out=opted_out,
        do_not_contact=counts[truth.DO_NOT_CONTACT],
        open_controls=counts[truth.OPEN_CONTROL],
        open_contacts=counts[truth.OPEN_CONTACT],
        resting=counts[truth.RESTING],
    )


def check_stored_lists(analyst):
    workspace = analyst.workspace
    for campaign in workspace.campaigns.all():
        mailing = analyst.ledger.mailings[campaign.id]
        dataset = analyst.scored[campaign.proposal.table_hash].dataset
        contacts = campaign_list(workspace, campaign, dataset)
        assert sorted(contacts[ID]) == sorted(analyst.ledger.still_listed(mailing))
        taken_off = withdrawn_list(workspace, campaign, dataset)
        assert set(taken_off[ID]) == mailing.contacts - set(contacts[ID])
        assert taken_off["May be contacted"].str.startswith("No: ").all()
        proposal = current_campaign(workspace, campaign, dataset).proposal
        assert proposal.withdrawals.remaining == len(contacts)
        assert proposal.forecast.controls == len(mailing.controls)
        if mailing.readings:
            assert proposal.forecast.contacts == len(mailing.contacts)
        else:
            assert proposal.forecast.contacts == len(contacts)
            assert proposal.forecast.cost == CONTACT_COST * len(contacts)
            profit = contacts["Expected profit"].sum()
            assert proposal.forecast.profit == pytest.approx(profit, abs=0.5)


def page_text(app):
    elements = (*app.header, *app.markdown, *app.caption)
    return " ".join(element.value.replace("\\", "") for element in elements)


def check_pages(analyst, scored):
    ledger = analyst.ledger
    present = ledger.files[scored.table_hash].present
    active = present - ledger.left

    def visit_file(page):
        app = visit(page)
        app.session_state[_choice_key(analyst.model.dataset_id)] = scored.table_hash
        return without_errors(app.run())

    assert f" of {len(active):,} customers are expected" in headline(visit_file("value"))
    if scored.is_later:
        assert headline(visit_file("new_data")).startswith(f"Scored {len(present):,} customers")

    app = visit_file("campaign")
    (checkbox,) = (box for box in app.checkbox if OPT_OUT in box.label)
    assert f"({len(active & ledger.opted_out):,} active customer" in checkbox.label.replace(
        "\\", ""
    )
    if not ledger.mailings:
        return
    app.session_state["campaign-view"] = "Lists and readouts"
    app = without_errors(app.run())
    newest = list(ledger.mailings.values())[-1]
    listed = ledger.still_listed(newest)
    assert sorted(app.dataframe[-1].value[ID]) == sorted(listed)
    if not newest.readings:
        assert headline(app).startswith(f"{len(listed)} contact")
    if listed != newest.contacts:
        assert f"with {len(newest.contacts)} contacts, and now has {len(listed)}." in page_text(app)


def check_reports(analyst, effects):
    ledger = analyst.ledger
    for campaign in analyst.workspace.campaigns.all()[-1:]:
        table_hash = campaign.proposal.table_hash
        report = build_report(analyst.scored[table_hash], campaign, lambda model: effects)
        page = re.sub(r"<script.*?</script>", "", to_html(report).decode(), flags=re.DOTALL)
        text = html.unescape(page)
        active = ledger.files[table_hash].present - ledger.left
        in_groups = set(re.findall(r"\((\w+ value, \w+ risk)\): (\d+) customer", text))
        assert sum(int(count) for _, count in in_groups) == len(active)
        mailing = ledger.mailings[campaign.id]
        listed = ledger.still_listed(mailing)
        if mailing.readings:
            assert f"for at most {CONTACT_COST * len(mailing.contacts)}" in text
            continue
        if listed != mailing.contacts:
            assert f"and now has {len(listed)}." in text
        if listed:
            assert f"Contact {len(listed)} customer" in text


@pytest.mark.parametrize("seed", SEEDS)
def test_everything_agrees_with_the_ledger_after_each_random_step(workspace, monkeypatch, seed):
    analyst = Analyst(workspace, seed)
    ledger = analyst.ledger
    follow_clock(monkeypatch, ledger)
    effects = driver_effects(analyst.model)
    steps = [step for step, times in STEPS.items() for _ in range(times)]
    analyst.rng.shuffle(steps)

    for number, step in enumerate([Analyst.make_list, *steps], start=1):
        print(number, step.__name__)  # Shown if the test fails.
        step(analyst)
        check_stored_lists(analyst)
        files = list(analyst.scored.values())
        scored = files[number % len(files)]
        marks = ledger.marks(ledger.files[scored.table_hash].present)
        check_scores(scored, marks)
        check_groups(scored, marks)
        check_plan(scored, marks, analyst.settings)
        if number % STEPS_BETWEEN_PAGES == 0:
            check_pages(analyst, scored)
            check_reports(analyst, effects)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_no_barred_customer_is_on_a_shops_win_back_list(workspace, seed):
    rng = np.random.default_rng(seed)
    log = purchase_log(400, seed)
    days = pd.date_range("2024-08-15", "2024-12-31", periods=3).normalize()
    model = trained_model(workspace, log[log["Date"] <= days[0]], window=60)
    do_not_contact = set()
    in_campaigns = set()
    for day in days:
        lines = log[log["Date"] <= day]
        scored = later_customers(model, lines)
        store_later_file(scored, accepted=True)
        last_purchase = lines[lines["Amount"] > 0].groupby("Customer")["Date"].max()
        is_silent = last_purchase <= lines["Date"].max() - pd.Timedelta(days=60)
        silent = set(last_purchase.index[is_silent])

        barred = rng.choice(last_purchase.index, 30, replace=False)
        with on_disk({"no.csv": pd.DataFrame({"Customer": barred})}) as files:
            add_do_not_contact(scored, files, ReadOptions())
        do_not_contact.update(barred)

        plan = plan_for(scored, budget=30, contact_cost=1, offer_cost=0, control_share=0.5)
        to_win_back = sorted(silent - do_not_contact - in_campaigns)
        assert sorted(lapsed_list(plan)["Customer"]) == to_win_back
        valuation = plan.audience.valuation
        under_quadrants = pd.concat(
            group_list(scored, valuation, totals.group.rank, GroupPart.WIN_BACK)
            for totals in valuation.value_map.totals
        )
        assert sorted(under_quadrants["Customer"]) == to_win_back
        scores = score_table(scored)
        assert (
            sorted(scores["Customer"][scores["may_contact"] == "only to win back"]) == to_win_back
        )

        members = set(workspace.campaigns.table(make_campaign(plan))["key"])
        assert members.isdisjoint(silent | do_not_contact | in_campaigns)
        in_campaigns |= members
    assert silent & in_campaigns
