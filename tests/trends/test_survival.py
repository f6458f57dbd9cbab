"""Survival curves and cohorts, against simulated lifetimes whose true distribution is known."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from churnlab.trends.survival import FROM_THE_START, Lifetimes, kaplan_meier
from churnlab.workflows.trends.dataset_trends import Gap
from tests.trends.support import trends_of

pytestmark = pytest.mark.slow
DAYS = np.array([90.0, 365.0, 730.0])


@pytest.fixture(scope="module")
def business():
    return simulate_business(12_000)


def true_shares(lifetimes):
    """The simulation knows every lifetime, also those that end after the export."""
    return [(lifetimes > days).mean() for days in DAYS]


def test_each_group_has_its_true_curve_and_median(workspace, business):
    curves = trends_of(workspace, business.export).survival("plan")
    assert [curve.name for curve in curves] == ["Basic", "Plus", "Team"]
    for curve in curves:
        lifetimes = business.lifetime[business.export["plan"] == curve.name]
        assert curve.at(DAYS)["share"].tolist() == pytest.approx(true_shares(lifetimes), abs=0.02)
    basic = business.lifetime[business.export["plan"] == "Basic"]
    assert curves[0].median == pytest.approx(np.median(basic), rel=0.05)


def test_deleted_early_leavers_do_not_flatter_the_curve(workspace, business):
    export = business.export
    kept = export[~(export["cancel_date"] < AS_OF - pd.Timedelta(days=300))]
    (curve,) = trends_of(workspace, kept).survival()
    assert curve.at(DAYS)["share"].tolist() == pytest.approx(
        true_shares(business.lifetime), abs=0.025
    )
    assert curve.is_from_recent_rates


@pytest.mark.parametrize(("months", "tolerance"), [("ever", 0.03), (12, 0.05)])
def test_a_flag_with_a_tenure_gives_the_true_curve(workspace, business, months, tolerance):
    table = business.tenure_table()
    if months != "ever":
        table = table[~(business.export["cancel_date"] < AS_OF - pd.Timedelta(days=365))]
    (curve,) = trends_of(workspace, table, left_within=months).survival()
    # Tenure counts whole months, so the month that starts on a day holds its leavers.
    shares = curve.at(DAYS - 15)["share"].tolist()
    assert shares == pytest.approx(true_shares(business.lifetime), abs=tolerance)


def test_a_flag_of_unknown_period_gives_no_curve(workspace, business):
    assert trends_of(workspace, business.tenure_table(), left_within=None).survival() is Gap.WINDOW


def test_the_band_covers_the_truth_and_is_wide_for_a_handful():
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(200):
        lifetime = rng.exponential(100, 60)
        seen = rng.uniform(0, 300, 60)
        exits = np.minimum(lifetime, seen)
        curve = kaplan_meier(
            "", Lifetimes(exits, np.full(60, FROM_THE_START), exits, lifetime < seen)
        )
        point = curve.at(np.array([50.0])).iloc[0]
        covered += point["low"] <= np.exp(-0.5) <= point["high"]
    assert 180 <= covered < 200
    nobody_left = Lifetimes(
        np.arange(5), np.full(5, FROM_THE_START), np.full(5, 99.0), np.zeros(5, bool)
    )
    assert kaplan_meier("", nobody_left).at(np.array([50.0]))["low"].iloc[0] < 0.5


def test_a_plan_that_is_only_reached_late_gets_no_credit_for_the_months_before(workspace):
    rng = np.random.default_rng(0)
    lifetime = rng.exponential(400, 6000).round() + 1
    start = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 1400, 6000), "D")
    rows = pd.DataFrame({"customer_id": np.arange(6000) + 10_000, "start": start})
    upgrade_day = np.where(rng.random(6000) < 0.2, 0, rng.exponential(300, 6000).round() + 1)
    changes = pd.concat(
        [
            rows.assign(plan="Basic", days=0)[upgrade_day > 0],
            rows.assign(plan="Plus", days=upgrade_day)[upgrade_day < lifetime],
            rows.assign(plan="Cancelled", days=lifetime),
        ]
    )
    changes["date"] = changes.pop("start") + pd.to_timedelta(changes.pop("days"), "D")
    trends = trends_of(workspace, changes[changes["date"] <= start.max()])
    for curve in trends.survival("plan"):
        assert curve.at(DAYS[:2])["share"].tolist() == pytest.approx(
            np.exp(-DAYS[:2] / 400), abs=0.04
        )
    by_plan = trends.churn_by("plan").query("span == 'earlier'")
    assert by_plan["rate"].tolist() == pytest.approx([1 - np.exp(-30.4 / 400)] * 2, rel=0.12)


def test_a_cohort_shows_only_ages_that_all_of_it_has_reached(workspace, business):
    triangle = trends_of(workspace, business.export).cohorts("quarter")
    in_cohort = business.export["start_date"].between("2024-04-01", "2024-06-30")
    row = triangle.values.loc["Q2 2024"].dropna()
    assert triangle.sizes["Q2 2024"] == in_cohort.sum()
    expected = [(business.lifetime[in_cohort] > days).mean() for days in (91, 183, 274, 365)]
    assert row.tolist() == pytest.approx(expected)
