import numpy as np
import pandas as pd
import pytest

from churnlab.value.assumptions import Assumptions, ValueSource
from churnlab.value.lifetime import amounts, at_true_rate, churn_retention, lifetime_multiple
from churnlab.value.quadrants import map_value


@pytest.mark.parametrize(
    ("period", "assumptions", "retention", "expected"),
    [
        ("monthly", Assumptions(), 1.0, 31.1723),
        ("monthly", Assumptions(), 1 - 1869 / 227_990, 27.057),
        ("yearly", Assumptions(), 1.0, 31.1723 / 12),
        ("monthly", Assumptions(margin=0.5, horizon_months=2, monthly_discount=0), 0.5, 0.375),
        ("lifetime", Assumptions(margin=0.3), 0.5, 0.3),
    ],
)
def test_lifetime_multiple(period, assumptions, retention, expected):
    assert lifetime_multiple(ValueSource(period=period), assumptions, retention) == pytest.approx(expected, rel=2e-5)


def test_retention_by_hand():
    left, tenure = np.array([1, 0, 0, 0]), np.array([10, 20, 20, np.nan])
    assert churn_retention(left, tenure, Assumptions()).monthly == pytest.approx(1 - 1 / 50)
    assert churn_retention(left, None, Assumptions(window_months=2)).monthly == pytest.approx(0.75**0.5)
    assert churn_retention(left, tenure, Assumptions(true_rate=0.03, window_months=1)).monthly == pytest.approx(0.97)


def test_the_true_rate_scales_the_odds():
    assert at_true_rate(np.array([0.5, 0.75]), 0.5, 0.1) == pytest.approx([0.1, 0.25])


def test_bands_stand_for_amounts():
    source = ValueSource(columns=("a", "b"), band_amounts=(0, 25, 75))
    np.testing.assert_array_equal(amounts(source, np.array([[1, 2], [0, np.nan], [np.nan] * 2])), [100, 0, np.nan])


def test_quadrants_by_hand():
    value, probability = pd.Series([100.0, 100, 10, 10, 100]), np.array([0.5, 0.1, 0.3, 0.2, 0.9])
    result = map_value(value, probability, np.array([False] * 4 + [True]), 50, 0.3, loss=True)
    found = [(t.group.position, t.customers, t.stake, t.already) for t in result.totals]
    assert found == [
        ("High value, high risk", 1, 50, 1),
        ("High value, low risk", 1, 10, 0),
        ("Low value, high risk", 1, 3, 0),
        ("Low value, low risk", 1, 2, 0),
    ]


@pytest.mark.parametrize(("levels", "groups"), [(1, 3), (2, 4), (500, 4)])
def test_groups_add_up_to_the_totals(levels, groups):
    rng = np.random.default_rng(levels)
    value, probability, gone = pd.Series(rng.integers(1, levels + 1, 900) * 9.0), rng.random(900), rng.random(900) < 0.3
    totals = map_value(value, probability, gone, 70, 0.3, loss=True).totals
    assert len(totals) == groups
    assert all(t.customers for t in totals)
    assert (sum(t.customers for t in totals), sum(t.already for t in totals)) == ((~gone).sum(), gone.sum())
    assert sum(t.value + t.already_value for t in totals) == pytest.approx(value.sum())
    assert sum(t.stake for t in totals) == pytest.approx((value * probability)[~gone].sum())
