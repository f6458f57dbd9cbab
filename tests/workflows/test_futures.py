"""Forecasts against futures that are known, from simulated businesses and public files cut short.

benchmarks/futures.py does the same with Auto's full time budget.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.subscriptions.snapshots import history
from churnlab.models.catalogue import MODELS
from churnlab.models.features.selection import SelectionRecipe
from churnlab.progress import Progress
from churnlab.value.assumptions import EVER
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.readouts import read_out_campaign
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import store_later_file
from churnlab.workflows.scoring.later_performance import later_performance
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

pytestmark = pytest.mark.slow


def value_map_of(model, **changes):
    """Value a model's training customers, with some `changes` to its assumptions."""
    assumptions = model.assumptions.replace(**changes)
    return value_scored_customers(model.training_customers, assumptions).value_map


def assert_true_to(business, model):
    """Assert that the expected leavers, lifetime value and campaign profit are near the truth."""
    value_map = value_map_of(model)
    true_value = business.values()[business.active].sum()
    assert value_map.expected_outcomes == pytest.approx(business.leavers(90), rel=0.1)
    assert value_map.active["value"].sum() == pytest.approx(true_value, rel=0.15)

    plan = plan_for(model.training_customers)
    terms = plan.proposal.terms
    true_profits = business.profits(terms.acceptance, terms.offer_cost, terms.contact_cost)
    true_profit = true_profits[plan.chosen.index].sum()
    assert plan.chosen["profit"].sum() == pytest.approx(true_profit, rel=0.2)


@pytest.mark.parametrize(
    ("shape", "growth"), [("falling", "growing"), ("rising", "level"), ("renewals", "shrinking")]
)
def test_simulated_businesses(workspace, shape, growth):
    business = simulate_business(shape=shape, growth=growth, seed=10)
    assert_true_to(business, trained_model(workspace, business.export, "lightgbm"))


def test_a_table_with_a_tenure_and_no_dates(workspace):
    business = simulate_business(shape="falling", growth="growing", seed=10)
    plain_model = trained_model(workspace, business.tenure_table(), "lightgbm", left_within=None)
    model = model_for_left_within(plain_model, EVER, ReadOptions(), Progress())
    assert_true_to(business, model)
    reopened = model_for_left_within(plain_model, None, ReadOptions(), Progress())
    assert reopened.run.id == model.run.id

    without_flag = later_customers(model, business.tenure_table().drop(columns="churn"))
    todays_probability = model.training_customers.probability[: len(business.active)]
    assert without_flag.is_inactive.tolist() == (~business.active).tolist()
    assert without_flag.probability == pytest.approx(todays_probability)


def test_a_curve_jumps_at_the_renewal_and_meets_the_model_at_the_windows_end(workspace):
    business = simulate_business(shape="renewals", seed=10)
    model = trained_model(workspace, business.export, "lightgbm")
    renews_in_seventh_month = (business.yearly == 1) & (abs(business.age % 365 - 170) < 10)
    rows = np.flatnonzero(business.active & renews_in_seventh_month)
    probability = model.training_customers.probability[rows]
    curves = model.report.carry_over.adjust_cumulative_hazard(
        model.hazard_model.cumulative_hazard(model.dataset, rows, 12), probability, model.window
    )
    hazard_in_window = [np.interp(90 / 30.4375, np.arange(1, 13), curve) for curve in curves]
    # A straight line between two months' ends is only close to the curve.
    assert -np.expm1(-np.array(hazard_in_window)) == pytest.approx(probability, rel=0.03)
    monthly_hazard = np.diff(curves.mean(axis=0), prepend=0)
    assert monthly_hazard[6] > 8 * np.delete(monthly_hazard, 6).mean()


def test_the_billing_cases_leavers_and_value(workspace):
    path = real_file(BILLING / "subscriptions_with_totals.csv")
    model = trained_model(workspace, path, "lightgbm")
    active = value_map_of(model).active
    assert len(active) == 7129
    assert active["probability"].sum() == pytest.approx(462, rel=0.1)
    assert active["value_at_risk"].sum() == pytest.approx(30_280, rel=0.1)
    assert active["year_risk"].sum() == pytest.approx(1548, rel=0.1)
    assert active["value"].sum() == pytest.approx(19.28e6, rel=0.15)
    risk_by_channel = active["probability"].groupby(model.dataset.features["channel"]).mean()
    assert risk_by_channel.idxmax() == "TikTok"


def test_the_club_cut_off_every_three_months(workspace, monkeypatch):
    monkeypatch.setattr(history, "MAX_PAST_ROWS", 40_000)
    days = pd.date_range("2011-08-31", periods=9, freq="3ME").date
    expected_leavers = 0
    for day in days:
        model = trained_model(workspace, real_file(CLUB), "lightgbm", as_of=day, window=90)
        expected_leavers += value_map_of(model).expected_outcomes
    assert sum(map(club_leavers, days)) == 1799
    assert expected_leavers == pytest.approx(1799, rel=0.25)


@pytest.mark.parametrize(
    ("name", "tolerance"), [("CDNOW", 0.15), ("Complete Journey", 0.1), ("Online Retail", 0.35)]
)
def test_a_shops_expected_spend(workspace, name, tolerance):
    shop = SHOPS[name]
    real_file(shop.file)
    past, spent = shop_future(shop)
    model = trained_model(workspace, past)
    value_map = value_map_of(model, spend_days=shop.days)
    ids = model.dataset.ids[value_map.customers.index].astype(int)
    customers = value_map.customers.set_index(ids)
    forecast = customers["value"][spent.index]
    assert forecast.sum() == pytest.approx(spent.sum(), rel=tolerance)
    is_high_risk = value_map.active["probability"] >= value_map.risk_cutoffs[0]
    assert 0.1 < is_high_risk.mean() < 0.9
    assert customers["value"][customers["already"]].sum() > 0
    if name == "CDNOW":
        # This is the error of BG/NBD with Gamma-Gamma, in lifetimes 0.11.3.
        assert np.sqrt(((forecast - spent) ** 2).mean()) < 92.62


@pytest.mark.parametrize("source", ["table", "subscriptions"])
def test_a_lower_true_rate_lowers_no_value_and_the_files_own_changes_nothing(
    workspace, customers, source
):
    frame = customers if source == "table" else simulate_business(1500).export
    model = trained_model(workspace, frame)
    file_rate = model.dataset.outcome_rate
    rising_rates = (file_rate / 10, file_rate / 2, None, file_rate * 2)
    values = [value_map_of(model, true_rate=rate).active["value"] for rate in rising_rates]
    assert (np.diff(values, axis=0) < 0).all()

    unshifted = value_map_of(model).customers
    for rate in (file_rate, round(file_rate, 3)):
        pd.testing.assert_frame_equal(value_map_of(model, true_rate=rate).customers, unshifted)


def test_every_model_knows_the_newest_channel_even_after_a_stop(workspace):
    export = simulate_business(3000).export
    is_new = (export["start_date"] > AS_OF - pd.Timedelta(days=170)) & (export.index % 2 == 0)
    stored = store_dataset(workspace, export.assign(channel=export["channel"].mask(is_new, "New")))

    class StopsAtOnce(Progress):
        def update(self, **changes):
            super().update(**changes)
            if changes.get("losses"):
                self.request_stop()

    run = runs.run_training(workspace, train_request_for(stored, model="lightgbm"), StopsAtOnce())
    assert run.stopped
    assert [report.refitted for report in run.models] == [True, True]
    for report in run.models:
        encoders = workspace.ensemble(run.id, report.key).folds[0].pipeline.encoder.codes
        (channel,) = [encoder for encoder in encoders if encoder.name == "channel"]
        assert "new" in channel.levels


def test_every_kind_of_model_gives_values_on_snapshots(workspace, brief_segments):
    stored = store_dataset(workspace, simulate_business(250).export)
    one_model_of_each_kind = {
        (entry.learner.estimator, entry.segment_methods, bool(entry.selection)): name
        for name, entry in MODELS.items()
    }
    for name in one_model_of_each_kind.values():
        selection = SelectionRecipe(subsets=4) if MODELS[name].selection else None
        run = train_run(workspace, stored, name, epochs=1, selection=selection)
        assert (value_map_of(open_model(workspace, run.id)).active["value"] > 0).all(), name


@pytest.mark.parametrize("source", ["subscriptions", "invoices"])
def test_a_later_export_reads_a_campaign_out_and_tests_the_first_scores(workspace, source):
    business = simulate_business(4000, "steady")
    day = AS_OF - pd.Timedelta(days=100)
    export = business.export if source == "subscriptions" else business.invoices()
    model = trained_model(workspace, export, as_of=day.date())
    campaign = make_campaign(plan_for(model.training_customers))
    members = workspace.campaigns.table(campaign)

    later_export = export[export["invoice_date"] > day] if source == "invoices" else export
    with on_disk({"later.csv": later_export}) as files:
        effect = read_out_campaign(workspace, campaign, files, ReadoutAnswers()).effect
    leavers = set(business.export["customer_id"][~business.active])
    true_events = members["key"].isin(leavers).sum()
    # An invoice shows a leaver only once the next one is due.
    tolerance = 0.5 if source == "invoices" else 0
    events = effect.contacts.events + effect.controls.events
    assert events == pytest.approx(true_events, rel=tolerance)
    assert not effect.unfinished
    assert not effect.is_conclusive

    if source == "subscriptions":
        later = later_customers(model, export.iloc[::-1])
        ends = export["cancel_date"][export["start_date"] <= day]
        left_in_window = ends.between(day, day + pd.Timedelta(days=90), inclusive="right")
        was_contacted = export["customer_id"][ends.index].isin(members["key"][~members["control"]])
        assert later_performance(later).scores.labels.sum() == left_in_window[~was_contacted].sum()

        store_later_file(later)
        workspace.campaigns.delete(campaign)
        # A copy of the model has nothing cached from before the later file.
        new_plan = plan_for(replace(model).training_customers)
        assert not set(model.dataset.ids[new_plan.chosen.index]) & leavers


def test_endings_at_the_ends_of_months(workspace):
    business = simulate_business(shape="steady", seed=10)
    month_ends = business.export["cancel_date"] + pd.offsets.MonthEnd(0)
    export = business.export.assign(cancel_date=month_ends)
    assert_true_to(business, trained_model(workspace, export, "lightgbm"))


def invoices_on_the_first(business):
    """Return a business's invoices, each dated on the first day of its month."""
    export = business.export
    first_months = export["start_date"].dt.to_period("M").array.asi8
    last_months = export["cancel_date"].fillna(AS_OF).dt.to_period("M").array.asi8
    steps = np.where(business.yearly, 12, 1)
    months = [
        range(first, last + 1, step)
        for first, last, step in zip(first_months, last_months, steps, strict=True)
    ]
    invoices = export.assign(month=months, amount=export["mrr"] * steps).explode("month")
    dates = invoices["month"].to_numpy(int).astype("datetime64[M]")
    return invoices[["customer_id", "amount"]].assign(invoice_date=dates)


def test_invoices_on_the_first_give_one_forecast_on_any_day_of_the_month(workspace):
    business = simulate_business(4000, "steady")
    invoices = invoices_on_the_first(business)
    for day in ("2025-06-01", "2025-06-30"):
        model = trained_model(workspace, invoices, "lightgbm", as_of=day)
        assert value_map_of(model).expected_outcomes == pytest.approx(business.leavers(90), rel=0.1)


def test_an_amount_that_is_cleared_on_leaving_still_gives_values_and_a_backtest(workspace):
    def proposal_for(frame):
        return plan_for(trained_model(workspace, frame).training_customers).proposal

    export = simulate_business(4000, "steady").export
    cleared = proposal_for(export.assign(mrr=export["mrr"].where(export["cancel_date"].isna(), 0)))
    intact = proposal_for(export)
    assert cleared.forecast.profit == pytest.approx(intact.forecast.profit, rel=0.1)
    intact_profit = intact.backtest.earnings_of("everyone").profit
    assert cleared.backtest.earnings_of("everyone").profit == pytest.approx(intact_profit, rel=0.35)
