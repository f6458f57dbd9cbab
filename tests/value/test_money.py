"""Amounts, the true rate, the profit of a contact and the quadrants, against hand calculations."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from churnlab.value.amounts import customer_amounts
from churnlab.value.assumptions import AmountSource
from churnlab.value.base_rate import shift_to_true_rate, true_rate_weights
from churnlab.value.profit import OfferTerms, expected_maximum_profit
from churnlab.value.quadrants import value_map_by_percentile


def group_totals(value, probability, is_inactive, percentile):
    """Group customers with a fixed value, where high risk starts at 30%."""
    customers = pd.DataFrame(
        {
            "value": value,
            "value_if_staying": value,
            "value_at_risk": value * probability,
            "probability": probability,
            "already": is_inactive,
        }
    )
    return value_map_by_percentile(customers, percentile, risk_cutoff=0.3, is_loss=True).totals


def test_the_true_rate_scales_the_odds():
    shifted = shift_to_true_rate(np.array([0.5, 0.75]), file_rate=0.5, true_rate=0.1)
    assert shifted == pytest.approx([0.1, 0.25])


def test_expected_maximum_profit_gives_the_published_example():
    terms = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.3, loss=True)
    labels = np.array([0, 1] * 4)
    scores = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 0.9])
    profit_and_share = expected_maximum_profit(labels, scores, 200, terms)
    assert profit_and_share == pytest.approx((23.87559, 0.87437), abs=1e-5)


def test_expected_maximum_profit_equals_a_search_over_thresholds():
    rng = np.random.default_rng(0)
    terms = OfferTerms(contact_cost=3, offer_cost=25, acceptance=0.3, loss=True)
    scores = rng.random(300).round(1)
    labels = (rng.random(300) < scores).astype(int)
    weights = true_rate_weights(labels, labels.mean(), true_rate=0.2)
    assert np.average(labels, weights=weights) == pytest.approx(0.2)

    thresholds = np.append(np.unique(scores), 2)
    contacted = np.where(scores >= thresholds[:, None], weights / weights.sum(), 0)
    leavers = contacted @ labels
    stayers = contacted @ (1 - labels)
    acceptance_rates = beta(6, 14).ppf((np.arange(4000) + 0.5) / 4000)[:, None]
    profit_by_rate_and_threshold = (acceptance_rates * (200 - 25) - 3) * leavers - 28 * stayers

    profit, _ = expected_maximum_profit(labels, scores, 200, terms, weights)
    assert profit == pytest.approx(profit_by_rate_and_threshold.max(axis=1).mean(), rel=1e-3)


def test_one_contacts_profit_by_hand():
    loss = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.3, loss=True)
    probability = np.array([0.2, 0.9])
    value = np.array([210.0, 110])
    assert loss.expected_profit(probability, value) == pytest.approx([12 - 8 - 1, 27 - 1 - 1])

    # Those who buy anyway only cost the offer, and at 90% few are left to win.
    gain = loss.replace(loss=False)
    assert gain.expected_profit(probability, value) == pytest.approx([12 - 2 - 1, 3 - 9 - 1])

    break_even = loss.replace(acceptance=loss.break_even_acceptance(probability, value))
    assert break_even.expected_profit(probability, value).sum() == pytest.approx(0)
    assert loss.break_even_acceptance(probability, value / 10) is None


def test_bands_stand_for_amounts():
    source = AmountSource(columns=("a", "b"), band_amounts=(0, 25, 75))
    bands = np.array([[1, 2], [0, np.nan], [np.nan, np.nan]])
    np.testing.assert_array_equal(customer_amounts(source, bands), [100, 0, np.nan])


def test_quadrants_by_hand():
    value = pd.Series([100.0, 100, 10, 10, 100])
    probability = np.array([0.5, 0.1, 0.3, 0.2, 0.9])
    is_inactive = np.array([False, False, False, False, True])
    figures = [
        (totals.group.position, totals.customers, totals.value_at_risk, totals.inactive)
        for totals in group_totals(value, probability, is_inactive, percentile=50)
    ]
    assert figures == [
        ("High value, high risk", 1, 50, 1),
        ("High value, low risk", 1, 10, 0),
        ("Low value, high risk", 1, 3, 0),
        ("Low value, low risk", 1, 2, 0),
    ]


@pytest.mark.parametrize(("percentile", "of_high_value"), [(70, 35), (85, 10), (95, 10)])
def test_those_at_the_cut_off_go_to_the_nearer_side(percentile, of_high_value):
    fees = pd.Series([30.0] * 65 + [55.0] * 25 + [65.0] * 10)
    high_value_high_risk, *_ = group_totals(
        fees, np.full(100, 0.5), np.zeros(100, bool), percentile
    )
    assert high_value_high_risk.customers == of_high_value


@pytest.mark.parametrize(("price_levels", "group_count"), [(1, 3), (2, 4), (500, 4)])
def test_groups_add_up_to_the_totals(price_levels, group_count):
    rng = np.random.default_rng(price_levels)
    value = pd.Series(rng.integers(1, price_levels + 1, 900) * 9.0)
    probability = rng.random(900)
    is_inactive = rng.random(900) < 0.3
    groups = group_totals(value, probability, is_inactive, percentile=70)
    assert len(groups) == group_count
    assert all(group.customers for group in groups)
    assert sum(group.customers for group in groups) == (~is_inactive).sum()
    assert sum(group.inactive for group in groups) == is_inactive.sum()
    assert sum(group.value for group in groups) == pytest.approx(value[~is_inactive].sum())
    value_at_risk = (value * probability)[~is_inactive].sum()
    assert sum(group.value_at_risk for group in groups) == pytest.approx(value_at_risk)
