"""Hold forecasts with default settings against known futures: simulated, or cut from real files.

python -m benchmarks.futures [simulated] [billing] [club] [shops] [--budget SECONDS] [--seeds N...]
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.businesses import simulate_business
from benchmarks.markdown import print_header, print_row
from churnlab import api
from churnlab.campaigns.settings import CampaignSettings
from churnlab.value.quadrants import ValueMap
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.contact_list import plan_campaign
from churnlab.workflows.scoring.customers import ScoringModel, open_model
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.store import Workspace
from tests.futures import BILLING, CLUB, SHOPS, club_leavers, shop_future


class SimulatedCase(NamedTuple):
    """A business's hazard `shape` and `growth`, and its kind of `file`: "dates" or "tenure"."""

    shape: str
    growth: str
    file: str


SIMULATED_CASES = (
    SimulatedCase("steady", "level", "dates"),
    SimulatedCase("falling", "growing", "dates"),
    SimulatedCase("rising", "level", "dates"),
    SimulatedCase("rising", "shrinking", "dates"),
    SimulatedCase("renewals", "growing", "dates"),
    SimulatedCase("renewals", "shrinking", "dates"),
    SimulatedCase("falling", "growing", "tenure"),
    SimulatedCase("rising", "level", "tenure"),
    SimulatedCase("renewals", "level", "tenure"),
)


def train_auto(data: Any, budget: float | None, **settings: Any) -> ScoringModel:
    """Train Auto through the Python API, and open it. `settings` go to `api.train`."""
    return open_model(Workspace(), api.train(data, budget=budget, **settings).run)


def forecast_of(model: ScoringModel) -> ValueMap:
    """Return the probabilities and values of the customers that the model was trained on."""
    return value_scored_customers(model.training_customers, model.assumptions).value_map


def print_simulated(budget: float | None, seeds: Sequence[int]) -> None:
    """Print each forecast divided by the truth, as the lowest and the highest over the seeds."""
    print_header("Risk", "Firm", "File", "Leavers", "Value", "List's profit")
    for case in SIMULATED_CASES:
        ratios = np.array([_ratios_to_truth(case, seed, budget) for seed in seeds])
        ranges = [f"{figure.min():.2f} to {figure.max():.2f}" for figure in ratios.T]
        print_row(case.shape, case.growth, case.file, *ranges)


def _ratios_to_truth(case: SimulatedCase, seed: int, budget: float | None) -> list[float]:
    """Divide the forecast leavers, lifetime value and campaign profit by the true ones."""
    business = simulate_business(shape=case.shape, growth=case.growth, seed=seed)
    if case.file == "tenure":
        model = train_auto(business.tenure_table(), budget, left_within="ever")
    else:
        model = train_auto(business.export, budget)
    forecast = forecast_of(model)
    audience = build_audience(model.training_customers, model.assumptions)
    plan = plan_campaign(audience, CampaignSettings())

    terms = plan.proposal.terms
    true_leavers = business.leavers(model.dataset.schema.outcome_days or 0)
    true_value = business.values()[business.active].sum()
    true_profits = business.profits(terms.acceptance, terms.offer_cost, terms.contact_cost)
    return [
        forecast.expected_outcomes / true_leavers,
        forecast.active["value"].sum() / true_value,
        plan.chosen["profit"].sum() / true_profits[plan.chosen.index].sum(),
    ]


def print_billing(budget: float | None) -> None:
    """Print the forecasts from three exports of one simulated business, below the truth."""
    truth = pd.read_csv(BILLING / "truth.csv")
    channel = pd.read_csv(BILLING / "subscriptions.csv")["channel"]
    print_header(
        "File",
        "Leave in 90 days",
        "They pay a month",
        "Leave in a year",
        "Lifetime value",
        "Riskiest channel",
    )
    leavers, in_a_year, value = truth.iloc[:, 1:].sum()
    print_row("The truth", f"{leavers:,.0f}", "", f"{in_a_year:,.0f}", f"{value:,.0f}", "")
    for name in ("subscriptions.csv", "subscriptions_with_totals.csv", "invoices.csv.gz"):
        active = forecast_of(train_auto(BILLING / name, budget)).active
        totals = active[["probability", "value_at_risk", "year_risk", "value"]].sum()
        riskiest = active["probability"].groupby(channel).mean().nlargest(2)
        channels = ", ".join(f"{label} {risk:.1%}" for label, risk in riskiest.items())
        print_row(name, *(f"{total:,.0f}" for total in totals), channels)


def print_club(budget: float | None) -> None:
    """Cut a club's members short at nine days, and print the forecast and the real leavers."""
    print_header("As of", "Forecast", "Left in 90 days")
    total_forecast = 0.0
    total_left = 0
    for month_end in pd.date_range("2011-08-31", periods=9, freq="3ME"):
        day = month_end.date()
        forecast = forecast_of(train_auto(CLUB, budget, as_of=day, window=90)).expected_outcomes
        left = club_leavers(day)
        print_row(day, f"{forecast:.0f}", f"{left:.0f}")
        total_forecast += forecast
        total_left += left
    print_row("All", f"{total_forecast:,.0f}", f"{total_left:,.0f}")


def print_shops(budget: float | None) -> None:
    """Cut each shop's log short, and compare the expected spend with what was then spent."""
    print_header(
        "Log", "Days", "Spent", "Forecast over that", "RMSE", "High-risk share of the active"
    )
    for name, shop in SHOPS.items():
        past, spent = shop_future(shop)
        model = train_auto(past, budget)
        model = replace(model, assumptions_override=model.assumptions.replace(spend_days=shop.days))
        value_map = forecast_of(model)
        ids = model.dataset.table.cells.iloc[value_map.customers.index, 0].astype(int)
        forecast = value_map.customers["value"].set_axis(ids).reindex(spent.index).fillna(0)
        rmse = np.sqrt(((forecast - spent) ** 2).mean())
        is_high_risk = value_map.active["probability"] >= value_map.risk_cutoffs[0]
        print_row(
            name,
            shop.days,
            f"{spent.sum():,.0f}",
            f"{forecast.sum() / spent.sum():.3f}",
            f"{rmse:,.2f}",
            f"{is_high_risk.mean():.0%}",
        )


def main() -> None:
    """Print the table of each part that is named on the command line, or of all parts."""
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["simulated", "billing", "club", "shops"])
    parser.add_argument("--budget", type=float)
    parser.add_argument("--seeds", type=int, nargs="+", default=[4, 5, 6])
    options = parser.parse_args()
    printers: dict[str, Callable[[float | None], None]] = {
        "simulated": partial(print_simulated, seeds=options.seeds),
        "billing": print_billing,
        "club": print_club,
        "shops": print_shops,
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CHURNLAB_HOME"] = scratch
        for part in options.parts:
            printers[part](options.budget)


if __name__ == "__main__":
    main()
