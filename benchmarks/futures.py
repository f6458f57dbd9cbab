"""Forecasts under default settings, against futures that are known: simulated ones, and real files cut short.

python -m benchmarks.futures [simulated] [billing] [club] [shops] [--budget SECONDS] [--seeds N...]
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.businesses import simulate_business
from churnlab import api
from churnlab.campaigns.plan import CampaignSettings
from churnlab.value.valuation import Valuation
from churnlab.workflows.campaigns.audience import build_audience, plan_campaign
from churnlab.workflows.scoring.customers import ScoringModel, open_model
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workspace.store import Workspace
from tests.futures import BILLING, CLUB, SHOPS, club_leavers, shop_future

_BUSINESSES = (
    ("steady", "level"),
    ("falling", "growing"),
    ("rising", "level"),
    ("rising", "shrinking"),
    ("renewals", "growing"),
    ("renewals", "shrinking"),
)
_TENURE_TABLES = (("falling", "growing"), ("rising", "level"), ("renewals", "level"))


def trained(data: Any, budget: float | None, **settings: Any) -> tuple[ScoringModel, Valuation]:
    model = open_model(Workspace(), api.train(data, budget=budget, **settings).run)
    return model, value_scored_customers(model.training_customers, model.assumptions)


def simulated(budget: float | None, seeds: Sequence[int]) -> None:
    """Each figure is the forecast over the truth: the lowest and the highest over the seeds."""
    print("| Risk | Firm | File | Leavers | Value | List's profit |\n|---|---|---|---|---|---|")
    cases = [(*one, "dates") for one in _BUSINESSES] + [(*one, "tenure") for one in _TENURE_TABLES]
    for shape, growth, file in cases:
        ratios = np.array([_ratios(shape, growth, file, seed, budget) for seed in seeds])
        spans = " | ".join(
            f"{low:.2f} to {high:.2f}"
            for low, high in zip(ratios.min(0), ratios.max(0), strict=True)
        )
        print(f"| {shape} | {growth} | {file} | {spans} |", flush=True)


def _ratios(
    shape: str, growth: str, file: str, seed: int, budget: float | None
) -> tuple[float, float, float]:
    business = simulate_business(shape=shape, growth=growth, seed=seed)
    if file == "tenure":
        model, valuation = trained(business.tenure_table(), budget, left_within="ever")
    else:
        model, valuation = trained(business.export, budget)
    planned = plan_campaign(
        build_audience(model.training_customers, model.assumptions), CampaignSettings()
    )
    terms = planned.proposal.terms
    true_profits = business.profits(terms.acceptance, terms.offer_cost, terms.contact_cost)
    return (
        valuation.value_map.expected_outcomes
        / business.leavers(model.dataset.schema.outcome_days or 0),
        valuation.value_map.active["value"].sum() / business.values()[business.active].sum(),
        planned.chosen["profit"].sum() / true_profits[planned.chosen.index].sum(),
    )


def billing(budget: float | None, seeds: Sequence[int]) -> None:
    truth = pd.read_csv(BILLING / "truth.csv")
    channel = pd.read_csv(BILLING / "subscriptions.csv")["channel"]
    print(
        "| File | Leave in 90 days | They pay a month | Leave in a year | Lifetime value | Riskiest channel |"
    )
    print("|---|---|---|---|---|---|")
    leavers, in_a_year, value = truth.iloc[:, 1:].sum()
    print(f"| The truth | {leavers:,.0f} | | {in_a_year:,.0f} | {value:,.0f} | |")
    for name in ("subscriptions.csv", "subscriptions_with_totals.csv", "invoices.csv.gz"):
        active = trained(BILLING / name, budget)[1].value_map.active
        totals = " | ".join(
            f"{active[one].sum():,.0f}" for one in ("probability", "stake", "year_risk", "value")
        )
        risks = active["probability"].groupby(channel).mean().nlargest(2)
        print(
            f"| {name} | {totals} | {', '.join(f'{key} {risk:.1%}' for key, risk in risks.items())} |",
            flush=True,
        )


def club(budget: float | None, seeds: Sequence[int]) -> None:
    print("| As of | Forecast | Left in 90 days |\n|---|---|---|")
    totals = np.zeros(2)
    for month in pd.date_range("2011-08-31", periods=9, freq="3ME"):
        day = month.date()
        valuation = trained(CLUB, budget, as_of=day, window=90)[1]
        found = np.array([valuation.value_map.expected_outcomes, club_leavers(day)])
        totals += found
        print(f"| {day} | {found[0]:.0f} | {found[1]:.0f} |", flush=True)
    print(f"| All | {totals[0]:,.0f} | {totals[1]:,.0f} |")


def shops(budget: float | None, seeds: Sequence[int]) -> None:
    print(
        "| Log | Days | Spent | Forecast over that | RMSE | High-risk share of the active |\n|---|---|---|---|---|---|"
    )
    for name, shop in SHOPS.items():
        past, spent = shop_future(shop)
        model = trained(past, budget)[0]
        model = replace(model, assumptions_override=model.assumptions.replace(spend_days=shop.days))
        value_map = value_scored_customers(model.training_customers, model.assumptions).value_map
        ids = model.dataset.table.cells.iloc[value_map.customers.index, 0].astype(int)
        forecast = value_map.customers["value"].set_axis(ids).reindex(spent.index).fillna(0)
        error = np.sqrt(((forecast - spent) ** 2).mean())
        high = (value_map.active["probability"] >= value_map.risk_cutoffs[0]).mean()
        ratio = forecast.sum() / spent.sum()
        print(
            f"| {name} | {shop.days} | {spent.sum():,.0f} | {ratio:.3f} | {error:,.2f} | {high:.0%} |",
            flush=True,
        )


PARTS: dict[str, Callable[[float | None, Sequence[int]], None]] = {
    "simulated": simulated,
    "billing": billing,
    "club": club,
    "shops": shops,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--budget", type=float)
    parser.add_argument("--seeds", type=int, nargs="+", default=[4, 5, 6])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CHURNLAB_HOME"] = scratch
        for part in options.parts:
            PARTS[part](options.budget, options.seeds)
