"""Lifetime value along survival curves, against a worked example and simulated customers."""

import numpy as np
import pytest

from churnlab.value.assumptions import Assumptions
from churnlab.value.lifetime_value import constant_hazard_curves, unit_lifetime_values
from churnlab.value.outlook import survival_outlook
from churnlab.value.profit import OfferTerms
from churnlab.window import Window

TERMS = OfferTerms(contact_cost=2, offer_cost=20, acceptance=0.3, loss=True)


def example_outlook(window_months, **settings):
    """Return the outlook of one who pays 100 a month, and has a 10% chance of leaving in each."""
    assumptions = Assumptions(**settings)
    probability = np.array([1 - 0.9**window_months])
    curves = constant_hazard_curves(probability, Window.of_months(window_months), 36)
    unit_values = unit_lifetime_values(curves, assumptions)
    return survival_outlook(probability, np.array([100.0]), unit_values, assumptions)


def test_the_worked_example_to_the_cent():
    outlook = example_outlook(window_months=3)
    value_if_kept = outlook.value + outlook.offer_risk * outlook.worth
    profit = TERMS.expected_profit(outlook.offer_risk, outlook.worth)
    assert outlook.value_at_risk.round(2).tolist() == [27.10]
    assert outlook.value.round(2).tolist() == [819.24]
    assert value_if_kept.round(2).tolist() == [1089.58]
    assert outlook.worth.round(2).tolist() == [997.57]
    assert profit.round(2).tolist() == [62.90]
    assert outlook.value_if_staying.round(2).tolist() == [3117.23]


@pytest.mark.parametrize("window_months", [1, 12])
def test_another_window_changes_neither_value_nor_profit(window_months):
    outlook = example_outlook(window_months)
    quarterly = example_outlook(window_months=3)
    assert outlook.value == pytest.approx(quarterly.value)
    assert outlook.worth == pytest.approx(quarterly.worth)
    assert outlook.offer_risk == pytest.approx(quarterly.offer_risk)


def test_the_profit_is_what_simulated_customers_bring():
    rng = np.random.default_rng(0)
    count = 2_000_000
    paid_after_months = np.append(0, np.cumsum(100 / 1.008 ** np.arange(1, 37)))
    months = rng.geometric(0.1, count) - 1
    would_leave = months < 12
    is_kept = would_leave & (rng.random(count) < 0.3)
    months_if_kept = 12 + rng.geometric(0.1, count) - 1
    gain = paid_after_months[months_if_kept.clip(max=36)] - paid_after_months[months.clip(max=36)]
    takes_offer = is_kept | ~would_leave
    profit = np.where(is_kept, gain, 0) - np.where(takes_offer, 20, 0) - 2

    outlook = example_outlook(window_months=3, kept_months=12)
    expected = TERMS.expected_profit(outlook.offer_risk, outlook.worth)[0]
    assert expected == pytest.approx(profit.mean(), rel=0.01)


def test_a_customer_who_cannot_leave_is_worth_their_whole_value():
    no_hazard = np.zeros((1, 36))
    assert unit_lifetime_values(no_hazard, Assumptions()).worth == pytest.approx(31.1723, abs=1e-4)
