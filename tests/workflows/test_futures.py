"""Forecasts against futures that are known. benchmarks/futures.py does the same with Auto's full budget."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.origin import ReadOptions
from churnlab.models.catalogue import MODELS
from churnlab.models.features.selection import SelectionRecipe
from churnlab.progress import Progress
from churnlab.value.assumptions import EVER
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.readouts import read_out_campaign
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workflows.training import runs
from tests.futures import BILLING, CLUB, SHOPS, club_leavers, shop_future
from tests.support import (
    later_customers,
    on_disk,
    plan_for,
    real_file,
    store_dataset,
    train_request_for,
    train_run,
    trained_model,
)


def valued(model, **changes):
    return value_scored_customers(model.own, model.assumptions.replace(**changes)).value_map


def assert_true_to(business, model):
    plan = plan_for(model.own)
    terms = plan.proposal.terms
    true_profit = business.profits(terms.acceptance, terms.offer_cost, terms.contact_cost)[
        plan.chosen.index
    ].sum()
    assert valued(model).expected == pytest.approx(business.leavers(90), rel=0.1)
    assert valued(model).remaining["value"].sum() == pytest.approx(
        business.values()[business.active].sum(), rel=0.15
    )
    assert plan.chosen["profit"].sum() == pytest.approx(true_profit, rel=0.2)


@pytest.mark.parametrize(
    ("shape", "growth"), [("falling", "growing"), ("rising", "level"), ("renewals", "shrinking")]
)
def test_simulated_businesses(workspace, shape, growth):
    business = simulate_business(shape=shape, growth=growth, seed=10)
    assert_true_to(business, trained_model(workspace, business.export, "lightgbm"))


def test_a_table_with_a_tenure_and_no_dates(workspace):
    business = simulate_business(shape="falling", growth="growing", seed=10)
    ranking = trained_model(workspace, business.tenure_table(), "lightgbm", left_within=None)
    model = model_for_left_within(ranking, EVER, ReadOptions(), Progress())
    assert_true_to(business, model)
    assert model_for_left_within(ranking, None, ReadOptions(), Progress()).run.id == model.run.id
    unflagged = later_customers(model, business.tenure_table().drop(columns="churn"))
    assert unflagged.already.tolist() == (~business.active).tolist()
    assert unflagged.probability == pytest.approx(
        model.training_customers.probability[: len(business.active)]
    )


def test_a_curve_jumps_at_the_renewal_and_meets_the_model_at_the_windows_end(workspace):
    business = simulate_business(shape="renewals", seed=10)
    model = trained_model(workspace, business.export, "lightgbm")
    rows = np.flatnonzero(
        business.active & (business.yearly == 1) & (abs(business.age % 365 - 170) < 10)
    )
    probability = model.own.probability[rows]
    curves = model.report.carry_over.adjust_cumulative_hazard(
        model.hazard.cumulative_hazard(model.dataset, rows, 12), probability, model.window
    )
    at_the_end = [np.interp(90 / 30.4375, np.arange(1, 13), curve) for curve in curves]
    assert -np.expm1(-np.array(at_the_end)) == pytest.approx(probability, rel=0.02)
    monthly = np.diff(curves.mean(axis=0), prepend=0)
    assert monthly[6] > 8 * np.delete(monthly, 6).mean()


def test_billing(workspace):
    model = trained_model(
        workspace, real_file(BILLING / "subscriptions_with_totals.csv"), "lightgbm"
    )
    active = valued(model).remaining
    totals = active[["probability", "value_at_risk", "year_risk"]].sum()
    assert (len(active), totals.tolist()) == (7129, pytest.approx([462, 30_280, 1548], rel=0.1))
    assert active["value"].sum() == pytest.approx(19.28e6, rel=0.15)
    assert (
        active["probability"].groupby(model.dataset.features["channel"]).mean().idxmax() == "TikTok"
    )


def test_club_cut_off_every_three_months(workspace, monkeypatch):
    monkeypatch.setattr(
        "churnlab.data.sources.subscriptions.snapshots.history.MOST_PAST_ROWS", 40_000
    )
    days = pd.date_range("2011-08-31", periods=9, freq="3ME").date
    models = [
        trained_model(workspace, real_file(CLUB), "lightgbm", as_of=day, window=90) for day in days
    ]
    assert sum(map(club_leavers, days)) == 1799
    assert sum(valued(model).expected for model in models) == pytest.approx(1799, rel=0.25)


@pytest.mark.parametrize(
    ("name", "within"), [("CDNOW", 0.15), ("Complete Journey", 0.1), ("Online Retail", 0.35)]
)
def test_shops(workspace, name, within):
    real_file(SHOPS[name].file)
    past, spent = shop_future(SHOPS[name])
    model = trained_model(workspace, past)
    value_map = valued(model, spend_days=SHOPS[name].days)
    customers = value_map.customers.set_index(
        model.dataset.ids[value_map.customers.index].astype(int)
    )
    forecast = customers["value"][spent.index]
    assert forecast.sum() == pytest.approx(spent.sum(), rel=within)
    assert 0.1 < (value_map.remaining["probability"] >= value_map.risk_cutoffs[0]).mean() < 0.9
    assert customers["value"][customers["already"]].sum() > 0
    if name == "CDNOW":
        # BG/NBD with Gamma-Gamma, in lifetimes 0.11.3.
        assert np.sqrt(((forecast - spent) ** 2).mean()) < 92.62


@pytest.mark.parametrize("source", ["table", "subscriptions"])
def test_a_lower_true_rate_lowers_no_value_and_the_files_own_changes_nothing(
    workspace, customers, source
):
    model = trained_model(
        workspace, customers if source == "table" else simulate_business(1500).export
    )
    rate = model.dataset.rate
    values = [
        valued(model, true_rate=one).remaining["value"]
        for one in (rate / 10, rate / 2, None, rate * 2)
    ]
    assert (np.diff(values, axis=0) < 0).all()
    for typed in (rate, round(rate, 3)):
        pd.testing.assert_frame_equal(
            valued(model, true_rate=typed).customers, valued(model).customers
        )


def test_every_model_knows_the_newest_channel_even_after_a_stop(workspace):
    export = simulate_business(3000).export
    new = (export["start_date"] > AS_OF - pd.Timedelta(days=170)) & (export.index % 2 == 0)
    stored = store_dataset(workspace, export.assign(channel=export["channel"].mask(new, "New")))

    class StopsAtOnce(Progress):
        def update(self, **changes):
            super().update(**changes)
            if changes.get("losses"):
                self.request_stop()

    run = runs.run_training(workspace, train_request_for(stored, model="lightgbm"), StopsAtOnce())
    assert (run.stopped, [report.refitted for report in run.models]) == (True, [True, True])
    for report in run.models:
        codes = workspace.ensemble(run.id, report.key).folds[0].features.encoder.codes
        assert "new" in next(code for code in codes if code.name == "channel").levels


def test_every_kind_of_model_gives_values_on_snapshots(workspace, brief_segments):
    stored = store_dataset(workspace, simulate_business(250).export)
    kinds = {
        (entry.learner.estimator, entry.segment_methods, bool(entry.selection)): name
        for name, entry in MODELS.items()
    }
    for name in kinds.values():
        settings = {
            "epochs": 1,
            "selection": SelectionRecipe(subsets=4) if MODELS[name].selection else None,
        }
        model = open_model(workspace, train_run(workspace, stored, name, **settings).id)
        assert (valued(model).remaining["value"] > 0).all(), name


@pytest.mark.parametrize("file", ["subscriptions", "invoices"])
def test_a_later_export_reads_a_campaign_out_and_tests_the_first_scores(workspace, file):
    business = simulate_business(4000, "steady")
    day = AS_OF - pd.Timedelta(days=100)
    export = business.export if file == "subscriptions" else business.invoices()
    model = trained_model(workspace, export, as_of=day.date())
    campaign = make_campaign(plan_for(model.own))
    members = workspace.campaigns.table(campaign)
    if file == "invoices":
        export = export[export["invoice_date"] > day]
    with on_disk({"later.csv": export}) as files:
        effect = read_out_campaign(workspace, campaign, files, ReadoutAnswers()).effect
    left = set(business.export["customer_id"][~business.active])
    truth = members["key"].isin(left).sum()
    # An invoice shows a leaver only once the next one is due.
    assert effect.contacts.events + effect.controls.events == pytest.approx(
        truth, rel=0 if file != "invoices" else 0.5
    )
    assert (effect.unfinished, effect.is_conclusive) == (False, False)
    if file == "subscriptions":
        newer = later_customers(model, export.iloc[::-1])
        ends = export["cancel_date"][export["start_date"] <= day]
        assert (
            later_files.later_performance(newer).scores.labels.sum()
            == ends.between(day, day + pd.Timedelta(days=90), "right").sum()
        )
        later_files.store_later_file(newer)
        workspace.campaigns.delete(campaign)
        assert not set(model.dataset.ids[plan_for(replace(model).own).chosen.index]) & left


def test_endings_at_the_ends_of_months(workspace):
    business = simulate_business(shape="steady", seed=10)
    export = business.export.assign(
        cancel_date=business.export["cancel_date"] + pd.offsets.MonthEnd(0)
    )
    assert_true_to(business, trained_model(workspace, export, "lightgbm"))


def test_invoices_on_the_first_give_one_forecast_on_any_day_of_the_month(workspace):
    business = simulate_business(4000, "steady")
    export = business.export
    first, last = (
        export[name].fillna(AS_OF).dt.to_period("M").array.asi8
        for name in ("start_date", "cancel_date")
    )
    months = [
        range(a, b + 1, 12 if yearly else 1)
        for a, b, yearly in zip(first, last, business.yearly, strict=True)
    ]
    rows = export.assign(
        month=months, amount=export["mrr"] * np.where(business.yearly, 12, 1)
    ).explode("month")
    on_the_first = rows[["customer_id", "amount"]].assign(
        invoice_date=rows["month"].to_numpy(int).astype("datetime64[M]")
    )
    models = [
        trained_model(workspace, on_the_first, "lightgbm", as_of=day)
        for day in ("2025-06-01", "2025-06-30")
    ]
    assert [valued(model).expected for model in models] == pytest.approx(
        [business.leavers(90)] * 2, rel=0.1
    )


def test_an_amount_that_is_cleared_on_leaving_still_gives_values_and_a_backtest(workspace):
    export = simulate_business(4000, "steady").export
    cleared = export.assign(mrr=export["mrr"].where(export["cancel_date"].isna(), 0))
    found, clean = (
        plan_for(trained_model(workspace, frame).own).proposal for frame in (cleared, export)
    )
    assert found.forecast.profit == pytest.approx(clean.forecast.profit, rel=0.1)
    assert found.backtest.earned[-1].profit == pytest.approx(
        clean.backtest.earned[-1].profit, rel=0.35
    )
