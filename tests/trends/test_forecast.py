"""Forecasts against what simulated businesses then did."""

import numpy as np
import pytest

from benchmarks.businesses import AS_OF, HISTORY_DAYS
from benchmarks.histories import simulate_history, varied_history
from churnlab import api
from churnlab.errors import InputError
from churnlab.trends.forecast import ForecastError, estimate_total
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workflows.trends.forecasts import forecast_customers
from tests.cli.commands import json_output, refusal
from tests.support import store_dataset, train_run, trained_model

pytestmark = pytest.mark.slow


def forecast_for(workspace, history):
    model = trained_model(workspace, history.export, as_of=AS_OF.date())
    return forecast_customers(model.training_customers), model


def test_without_past_windows_an_interval_still_holds_an_ordinary_swing():
    probability = np.full(100_000, 0.1)
    ones = np.ones(len(probability))
    unseen = estimate_total(probability, ones, ForecastError(0.0001, 0, windows=0))
    calm_for_long = estimate_total(probability, ones, ForecastError(0.0001, 0, windows=5))
    assert unseen.low < 8000 < calm_for_long.low
    assert calm_for_long.high < 11_000 < 12_500 < unseen.high


def test_an_interval_covers_95_of_100_draws_of_chance_and_swings():
    rng = np.random.default_rng(0)
    probability = rng.beta(1, 15, 3000)
    amounts = rng.lognormal(3, 0.8, 3000)
    estimate = estimate_total(probability, amounts, ForecastError(0.001, 0.01, windows=1000))
    levels = rng.normal(1, np.sqrt(0.011), (2000, 1))
    totals = (rng.random((2000, 3000)) < probability * levels) @ amounts
    assert np.mean((estimate.low <= totals) & (totals <= estimate.high)) == pytest.approx(
        0.95, abs=0.015
    )


def test_the_forecast_covers_what_happens_and_equals_the_value_page(workspace):
    history = varied_history(1, customers=6000)
    forecast, model = forecast_for(workspace, history)
    leaves = history.leaves_within(90)
    assert (
        forecast.leavers.low < leaves.sum() < forecast.leavers.high < 1.4 * forecast.leavers.value
    )
    assert forecast.revenue.low < leaves @ history.export["mrr"] < forecast.revenue.high
    missed = leaves @ (history.export["mrr"] * (90 - history.leaving_day.clip(0, 90)) / 30.44)
    assert forecast.revenue_missed.low < missed < forecast.revenue_missed.high
    in_a_year = forecast.monthly_leavers.iloc[11]
    assert in_a_year["low"] < history.leaves_within(365).sum() < in_a_year["high"]
    value_map = value_scored_customers(model.training_customers, model.assumptions).value_map
    assert forecast.leavers.value == pytest.approx(value_map.expected_outcomes)
    assert forecast.revenue.value == pytest.approx(value_map.value_at_risk)


def test_past_forecasts_did_not_see_a_rise_coming_and_that_widens_the_interval(workspace):
    effect = np.where(np.arange(HISTORY_DAYS + 365) > HISTORY_DAYS - 270, 2.0, 1.0)
    risen, _ = forecast_for(
        workspace, simulate_history(6000, "steady", "level", np.random.default_rng(0), effect)
    )
    steady, _ = forecast_for(
        workspace, simulate_history(6000, "steady", "level", np.random.default_rng(0))
    )
    ratios = (risen.past["actual"] / risen.past["forecast"]).tolist()
    assert ratios[-3] == pytest.approx(1.9, abs=0.3)
    assert ratios[:-3] == pytest.approx([1] * 5, abs=0.3)
    widths = [
        (each.leavers.high - each.leavers.low) / each.leavers.value for each in (risen, steady)
    ]
    assert widths[0] > 3 * widths[1]


def test_the_command_and_the_api_give_the_same_forecast(workspace):
    history = varied_history(2, customers=2000)
    run = train_run(workspace, store_dataset(workspace, history.export))
    result = json_output(f"forecast {run.id}")
    from_python = api.forecast(run.id)
    assert result["leavers"] == from_python.leavers._asdict()
    assert result["monthly_revenue_lost"] == from_python.monthly_revenue_lost._asdict()
    assert result["window_days"] == 90
    assert [row["is_test"] for row in result["past"]][-2:] == [False, True]
    assert api.forecast(run.id, history.export).leavers == pytest.approx(
        from_python.leavers, rel=0.02
    )


def test_a_flag_needs_its_window_and_a_gain_has_no_forecast(workspace, customers):
    run = train_run(workspace, store_dataset(workspace, customers, left_within=None))
    assert "--left-within" in refusal(f"forecast {run.id}")
    assert json_output(f"forecast {run.id} --left-within 3")["past"] == []
    with pytest.raises(InputError, match="gain"):
        api.forecast(run.id, kind="gain")
