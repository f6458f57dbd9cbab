from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.backtest import run_backtest
from churnlab.campaigns.plan import CampaignSettings, ContactSelection
from churnlab.value.profit import OfferTerms


def choose(customers, seed=0, loss=True, **settings):
    brief = CampaignSettings(**settings)
    eligible = customers.assign(offer_risk=customers["probability"], worth=customers["value"])
    return ContactSelection.among(eligible, brief, brief.terms((0.5, 5), loss), seed)


def simulated(rng, count):
    return pd.DataFrame({"probability": rng.random(count), "value": rng.gamma(2, 60, count)})


def test_controls_neither_cost_nor_earn():
    alike = pd.DataFrame({"probability": [0.5] * 100, "value": 215.0})
    forecast = choose(alike, contact_cost=2, offer_cost=15).forecast
    each = 0.5 * 0.3 * 200 - 0.5 * 15 - 2
    assert (forecast.contacts, forecast.controls, forecast.cost) == (80, 20, 80 * 17)
    assert (forecast.profit, forecast.moved) == pytest.approx((80 * each, 80 * 0.5 * 0.3))


@pytest.mark.parametrize("seed", range(10))
def test_the_choice_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    customers, budget = simulated(rng, 10), rng.uniform(0, 150)
    each = [p * 0.3 * (value - 15) - (1 - p) * 15 - 2 for p, value in customers.to_numpy()]
    subsets = [
        subset
        for size in range(11)
        for subset in combinations(range(10), size)
        if size * 17 <= budget
    ]
    best = max(subsets, key=lambda subset: sum(each[i] for i in subset))
    found = choose(customers, budget=budget, contact_cost=2, offer_cost=15, control_share=0)
    assert list(found.chosen.index) == sorted(best, key=lambda i: -each[i])
    assert found.forecast.profit == pytest.approx(sum(each[i] for i in best))


def test_the_budget_is_used_and_never_exceeded():
    rng = np.random.default_rng(0)
    customers = simulated(rng, 400)
    for _ in range(150):
        budget, contact, offer = rng.integers([0, 1, 0], [9000, 50, 90]) / 100
        share = rng.choice([0, 0.1, 0.2, 0.35, 0.5])
        found = choose(
            customers, budget=budget, contact_cost=contact, offer_cost=offer, control_share=share
        ).forecast
        cents = round((contact + offer) * 100)
        assert found.cost == found.contacts * cents / 100 <= budget
        assert (found.contacts + 1) * cents > round(
            budget * 100
        ) or found.contacts + found.controls == found.paying
        assert found.controls == pytest.approx(share * (found.contacts + found.controls), abs=1)
    assert choose(customers, budget=0.3, contact_cost=0.1, offer_cost=0).forecast.contacts == 3


@pytest.mark.parametrize("settings", [{"offer_cost": 1e6}, {"budget": 0}, {"acceptance": 0}])
def test_contact_nobody_is_an_answer(settings):
    found = choose(simulated(np.random.default_rng(0), 50), **settings).forecast
    assert (found.contacts, found.controls, found.cost, found.profit, found.detectable) == (
        0,
        0,
        0,
        0,
        None,
    )


def test_every_rank_is_as_likely_to_be_held_back():
    customers = simulated(np.random.default_rng(0), 20)
    held = [
        choose(customers, seed, contact_cost=0, offer_cost=0).chosen["control"]
        for seed in range(300)
    ]
    assert np.mean(held, axis=0) == pytest.approx([0.2] * 20, abs=0.08)


def test_the_backtest_by_hand():
    rows = {
        "probability": [0.9, 0.5, 0.3, 0.01],
        "worth": [30, 410, 210, 110],
        "happened": [1, 1, 0, 0],
        "weight": 1,
    }
    rows["offer_risk"] = rows["probability"]
    terms = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.5, loss=True)
    # Contacted, the four would have earned 9, 199, -11 and -11.
    earned = run_backtest(pd.DataFrame(rows), terms, most_share=0.25).earned
    assert {one.rule: one.profit / 250 for one in earned} == pytest.approx(
        {"plan": 199, "risk": 9, "random": 186 / 4, "everyone": 186}
    )
    assert run_backtest(pd.DataFrame(rows), terms, most_share=1).earned[
        0
    ].contacts == pytest.approx(750)


def test_an_outcome_counts_for_the_months_that_an_offer_holds():
    """One in ten left in the window, so two in ten would within the offer's longer time."""
    rows = pd.DataFrame(
        {
            "probability": 0.1,
            "offer_risk": 0.2,
            "worth": 210,
            "happened": [1] + [0] * 9,
            "weight": 1,
        }
    )
    terms = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.5, loss=True)
    assert run_backtest(rows, terms, most_share=1).earned[-1].profit / 1000 == pytest.approx(
        0.2 * 100 - 0.8 * 10 - 1
    )
