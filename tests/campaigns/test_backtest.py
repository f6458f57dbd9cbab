"""What the targeting rules would have earned, against hand calculations."""

import pandas as pd
import pytest

from churnlab.campaigns.backtest import PER_CUSTOMERS, run_backtest
from churnlab.value.profit import OfferTerms

TERMS = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.5, loss=True)


def test_the_backtest_by_hand():
    probability = [0.9, 0.5, 0.3, 0.01]
    test_rows = pd.DataFrame(
        {
            "probability": probability,
            "offer_risk": probability,
            "worth": [30, 410, 210, 110],
            "label": [1, 1, 0, 0],
            "weight": 1,
        }
    )
    # Contacted, the four would have earned 9, 199, -11 and -11.
    backtest = run_backtest(test_rows, TERMS, max_share=0.25)
    profits = {earnings.rule: earnings.profit * 4 / PER_CUSTOMERS for earnings in backtest.earned}
    assert profits == pytest.approx({"plan": 199, "risk": 9, "random": 186 / 4, "everyone": 186})
    assert not backtest.has_enough_contacts

    without_budget = run_backtest(test_rows, TERMS, max_share=1)
    assert without_budget.earnings_of("plan").contacts == pytest.approx(750)


def test_an_outcome_counts_for_the_months_that_an_offer_holds():
    """One in ten left in the window, so two in ten would within the offer's longer time."""
    test_rows = pd.DataFrame(
        {"probability": 0.1, "offer_risk": 0.2, "worth": 210, "label": [1] + [0] * 9, "weight": 1}
    )
    earnings = run_backtest(test_rows, TERMS, max_share=1).earnings_of("everyone")
    assert earnings.profit / PER_CUSTOMERS == pytest.approx(0.2 * 100 - 0.8 * 10 - 1)
