import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from churnlab.value.assumptions import AmountSource
from churnlab.value.base_rate import customer_amounts, shift_to_true_rate, true_rate_weights
from churnlab.value.profit import OfferTerms, expected_maximum_profit
from churnlab.value.quadrants import value_map_by_percentile


def mapped(value, probability, already, percentile):
    amounts = {"value": value, "potential": value, "value_at_risk": value * probability}
    return value_map_by_percentile(
        pd.DataFrame({**amounts, "probability": probability, "already": already}),
        percentile,
        0.3,
        True,
    )


def test_the_true_rate_scales_the_odds():
    assert shift_to_true_rate(np.array([0.5, 0.75]), 0.5, 0.1) == pytest.approx([0.1, 0.25])


def test_expected_maximum_profit_gives_the_published_example():
    terms = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.3, loss=True)
    labels, scores = np.array([0, 1] * 4), np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.8, 0.9])
    assert expected_maximum_profit(labels, scores, 200, terms) == pytest.approx(
        (23.87559, 0.87437), abs=1e-5
    )


def test_expected_maximum_profit_equals_a_search_over_thresholds():
    rng, terms = (
        np.random.default_rng(0),
        OfferTerms(contact_cost=3, offer_cost=25, acceptance=0.3, loss=True),
    )
    scores = rng.random(300).round(1)
    labels = (rng.random(300) < scores).astype(int)
    weights = true_rate_weights(labels, labels.mean(), 0.2)
    flagged = (scores >= np.append(np.unique(scores), 2)[:, None]) * weights / weights.sum()
    rates = beta(6, 14).ppf((np.arange(4000) + 0.5) / 4000)[:, None]
    profits = (rates * (200 - 25) - 3) * (flagged @ labels) - 28 * (flagged @ (1 - labels))
    assert np.average(labels, weights=weights) == pytest.approx(0.2)
    found = expected_maximum_profit(labels, scores, 200, terms, weights)[0]
    assert found == pytest.approx(profits.max(axis=1).mean(), rel=1e-3)


def test_one_contacts_profit_by_hand():
    loss = OfferTerms(contact_cost=1, offer_cost=10, acceptance=0.3, loss=True)
    probability, value = np.array([0.2, 0.9]), np.array([210.0, 110])
    assert loss.expected_profit(probability, value) == pytest.approx([12 - 8 - 1, 27 - 1 - 1])
    # Those who buy anyway only cost the offer, and at 90% few are left to win.
    assert loss.replace(loss=False).expected_profit(probability, value) == pytest.approx(
        [12 - 2 - 1, 3 - 9 - 1]
    )
    even = loss.replace(acceptance=loss.break_even_acceptance(probability, value))
    assert even.expected_profit(probability, value).sum() == pytest.approx(0)
    assert loss.break_even_acceptance(probability, value / 10) is None


def test_bands_stand_for_amounts():
    source = AmountSource(columns=("a", "b"), band_amounts=(0, 25, 75))
    np.testing.assert_array_equal(
        customer_amounts(source, np.array([[1, 2], [0, np.nan], [np.nan] * 2])), [100, 0, np.nan]
    )


def test_quadrants_by_hand():
    value, probability = pd.Series([100.0, 100, 10, 10, 100]), np.array([0.5, 0.1, 0.3, 0.2, 0.9])
    result = mapped(value, probability, np.array([False] * 4 + [True]), 50)
    found = [(t.group.position, t.customers, t.stake, t.already) for t in result.totals]
    assert found == [
        ("High value, high risk", 1, 50, 1),
        ("High value, low risk", 1, 10, 0),
        ("Low value, high risk", 1, 3, 0),
        ("Low value, low risk", 1, 2, 0),
    ]


@pytest.mark.parametrize(("percentile", "high"), [(70, 35), (85, 10), (95, 10)])
def test_those_at_the_cut_off_go_to_the_nearer_side(percentile, high):
    fees = pd.Series([30.0] * 65 + [55.0] * 25 + [65.0] * 10)
    totals = mapped(fees, np.full(100, 0.5), np.zeros(100, bool), percentile).totals
    assert totals[0].customers == high


@pytest.mark.parametrize(("levels", "groups"), [(1, 3), (2, 4), (500, 4)])
def test_groups_add_up_to_the_totals(levels, groups):
    rng = np.random.default_rng(levels)
    value, probability, gone = (
        pd.Series(rng.integers(1, levels + 1, 900) * 9.0),
        rng.random(900),
        rng.random(900) < 0.3,
    )
    totals = mapped(value, probability, gone, 70).totals
    assert len(totals) == groups
    assert all(t.customers for t in totals)
    assert (sum(t.customers for t in totals), sum(t.already for t in totals)) == (
        (~gone).sum(),
        gone.sum(),
    )
    assert sum(t.value for t in totals) == pytest.approx(value[~gone].sum())
    assert sum(t.stake for t in totals) == pytest.approx((value * probability)[~gone].sum())
