import numpy as np
import pytest

from churnlab.value.assumptions import Assumptions
from churnlab.value.lifetime_value import constant_hazard_curves, unit_lifetime_values
from churnlab.value.outlook import survival_outlook
from churnlab.value.profit import OfferTerms
from churnlab.window import Window

TERMS = OfferTerms(contact_cost=2, offer_cost=20, acceptance=0.3, loss=True)


def outlook_through(months, **assumptions):
    """A customer who pays 100 a month, and leaves in any month with a chance of 10%."""
    given = Assumptions(**assumptions)
    probability = np.array([1 - 0.9**months])
    curves = constant_hazard_curves(probability, Window.of_months(months), 36)
    return survival_outlook(
        probability, np.array([100.0]), unit_lifetime_values(curves, given), given
    )


def test_the_worked_example_to_the_cent():
    found = outlook_through(3)
    if_kept = found.value + found.offer_risk * found.worth
    profit = TERMS.expected_profit(found.offer_risk, found.worth)
    figures = np.concatenate(
        [found.stake, found.value, if_kept, found.worth, profit, found.potential]
    )
    assert figures.round(2).tolist() == [27.10, 819.24, 1089.58, 997.57, 62.90, 3117.23]


@pytest.mark.parametrize("months", [1, 12])
def test_another_window_changes_neither_value_nor_profit(months):
    found, usual = outlook_through(months), outlook_through(3)
    for name in ("value", "worth", "offer_risk"):
        assert getattr(found, name) == pytest.approx(getattr(usual, name))


def test_the_profit_is_what_simulated_customers_bring():
    rng = np.random.default_rng(0)
    count = 2_000_000
    paid = np.append(0, np.cumsum(100 / 1.008 ** np.arange(1, 37)))
    months = rng.geometric(0.1, count) - 1
    would_leave = months < 12
    kept = would_leave & (rng.random(count) < 0.3)
    months_if_kept = 12 + rng.geometric(0.1, count) - 1
    gained = (
        kept * (paid[months_if_kept.clip(max=36)] - paid[months.clip(max=36)])
        - 20 * (kept | ~would_leave)
        - 2
    )
    found = outlook_through(3, kept_months=12)
    assert TERMS.expected_profit(found.offer_risk, found.worth)[0] == pytest.approx(
        gained.mean(), rel=0.01
    )


def test_one_who_cannot_leave_is_worth_their_whole_value():
    assert unit_lifetime_values(np.zeros((1, 36)), Assumptions()).worth == pytest.approx(
        31.1723, abs=1e-4
    )
