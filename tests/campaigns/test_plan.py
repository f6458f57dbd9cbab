"""The choice of contacts and controls, against hand calculations and brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.plan import budget_reach, forecast_without, select_contacts
from churnlab.campaigns.settings import CampaignSettings


def select(customers, seed=0, **options):
    settings = CampaignSettings(**options)
    eligible = customers.assign(offer_risk=customers["probability"], worth=customers["value"])
    return select_contacts(eligible, settings, settings.offer_terms((0.5, 5), is_loss=True), seed)


def simulated(rng, count):
    return pd.DataFrame({"probability": rng.random(count), "value": rng.gamma(2, 60, count)})


def test_controls_neither_cost_nor_earn():
    alike = pd.DataFrame({"probability": [0.5] * 100, "value": 215.0})
    forecast = select(alike, contact_cost=2, offer_cost=15).forecast
    profit_each = 0.5 * 0.3 * 200 - 0.5 * 15 - 2
    assert (forecast.contacts, forecast.controls) == (80, 20)
    assert forecast.cost == 80 * 17
    assert forecast.profit == pytest.approx(80 * profit_each)
    assert forecast.moved == pytest.approx(80 * 0.5 * 0.3)


@pytest.mark.parametrize("seed", range(10))
def test_the_selection_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    customers = simulated(rng, 10)
    budget = rng.uniform(0, 150)
    profits = [p * 0.3 * (value - 15) - (1 - p) * 15 - 2 for p, value in customers.to_numpy()]
    affordable_sizes = [size for size in range(11) if size * 17 <= budget]
    subsets = [subset for size in affordable_sizes for subset in combinations(range(10), size)]
    best = max(subsets, key=lambda subset: sum(profits[row] for row in subset))

    selection = select(customers, budget=budget, contact_cost=2, offer_cost=15, control_share=0)
    assert list(selection.chosen.index) == sorted(best, key=lambda row: -profits[row])
    assert selection.forecast.profit == pytest.approx(sum(profits[row] for row in best))


def test_the_budget_is_used_and_never_exceeded():
    rng = np.random.default_rng(0)
    customers = simulated(rng, 400)
    for _ in range(150):
        budget, contact, offer = rng.integers([0, 1, 0], [9000, 50, 90]) / 100
        share = rng.choice([0, 0.1, 0.2, 0.35, 0.5])
        forecast = select(
            customers, budget=budget, contact_cost=contact, offer_cost=offer, control_share=share
        ).forecast
        cents_each = round((contact + offer) * 100)
        chosen_count = forecast.contacts + forecast.controls
        assert forecast.cost == forecast.contacts * cents_each / 100 <= budget
        is_used_up = (forecast.contacts + 1) * cents_each > round(budget * 100)
        assert is_used_up or chosen_count == forecast.profitable_count
        assert forecast.controls == pytest.approx(share * chosen_count, abs=1)
    assert select(customers, budget=0.3, contact_cost=0.1, offer_cost=0).forecast.contacts == 3


@pytest.mark.parametrize("options", [{"offer_cost": 1e6}, {"budget": 0}, {"acceptance": 0}])
def test_contact_nobody_is_an_answer(options):
    forecast = select(simulated(np.random.default_rng(0), 50), **options).forecast
    assert (forecast.contacts, forecast.controls, forecast.cost, forecast.profit) == (0, 0, 0, 0)
    assert forecast.detectable is None


def test_every_rank_is_as_likely_to_be_held_back():
    customers = simulated(np.random.default_rng(0), 20)
    is_control = [
        select(customers, seed, contact_cost=0, offer_cost=0).chosen["control"]
        for seed in range(300)
    ]
    assert np.mean(is_control, axis=0) == pytest.approx([0.2] * 20, abs=0.08)


def test_the_budget_reaches_the_controls_for_free():
    settings = CampaignSettings(budget=400, control_share=0.2)
    terms = settings.offer_terms((2, 8), is_loss=True)
    # The budget pays for 40 contacts, who come with 10 controls.
    assert budget_reach(settings, terms, eligible_count=200) == pytest.approx(50 / 200)
    assert budget_reach(settings.replace(budget=None), terms, eligible_count=200) == 1


@pytest.mark.parametrize("is_loss", [True, False])
def test_a_list_without_some_contacts_has_the_forecast_of_one_made_without_them(is_loss):
    rng = np.random.default_rng(0)
    probability = rng.uniform(0.2, 0.6, 40)
    # An offer that keeps a customer for longer than the window covers a greater risk.
    offer_risk = 1 - (1 - probability) ** 2 if is_loss else probability
    customers = pd.DataFrame(
        {"probability": probability, "offer_risk": offer_risk, "worth": rng.uniform(900, 2000, 40)}
    )
    settings = CampaignSettings(contact_cost=2, offer_cost=15, control_share=0)
    terms = settings.offer_terms((0, 0), is_loss)
    whole = select_contacts(customers, settings, terms, seed=0)
    stored = whole.chosen.drop(columns="offer_risk")

    restated = forecast_without(whole.forecast, stored, stored.index < 10, terms)
    smaller = select_contacts(customers[10:], settings, terms, seed=0).forecast
    assert (restated.contacts, restated.cost) == (30, 30 * 17)
    for figure in ("profit", "moved", "break_even"):
        assert getattr(restated, figure) == pytest.approx(getattr(smaller, figure))
    # A readout compares all 40 with the controls, though only 30 get the offer.
    assert restated.effect == pytest.approx(smaller.effect * 30 / 40)
    assert forecast_without(whole.forecast, stored, stored.index >= 0, terms).profit == 0


def test_the_profit_curve_peaks_at_a_plan_without_a_budget():
    customers = simulated(np.random.default_rng(1), 60)
    forecast = select(customers, contact_cost=2, offer_cost=15, control_share=0.3).forecast
    peak = np.argmax(forecast.curve)
    assert forecast.curve[peak] == pytest.approx(forecast.profit, abs=0.01)
    assert forecast.curve_contacts[peak] == pytest.approx(forecast.contacts)
