"""Churn is called rising or falling only where behaviour has changed."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from benchmarks.histories import simulate_history, varied_history
from churnlab.data.sources.subscriptions.snapshots.days import OPEN, day_number
from churnlab.data.sources.subscriptions.snapshots.ledger import ledger_of
from churnlab.data.sources.subscriptions.snapshots.observation import find_observation
from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.report.wording.trend_words import outcome_words, trend_headline
from churnlab.trends.change import find_trend
from churnlab.trends.monthly import churn_by_month
from tests.support import monthly_rows
from tests.trends.support import counted_months, trends_of

pytestmark = pytest.mark.slow


def verdict_on(export):
    """Skip the reading of a file, which would take most of the time."""
    start, end = (export[name].to_numpy("datetime64[D]") for name in ("start_date", "cancel_date"))
    rows = np.arange(len(export))
    spells = Spells(rows, start.astype(int), np.where(np.isnat(end), OPEN, end.astype(int)), rows)
    observation = find_observation(spells, day_number(AS_OF.date()))
    ledger = ledger_of(observation, observation.spells, pd.DataFrame())
    return str(find_trend(churn_by_month(ledger)).verdict)


def verdicts(seeds, **settings):
    return Counter(verdict_on(varied_history(seed, **settings).export) for seed in seeds)


def test_of_400_steady_businesses_at_most_8_percent_are_said_to_rise_or_fall():
    counts = verdicts(range(240)) + verdicts(range(240, 320), swings=0.1)
    counts += verdicts(range(320, 400), season=0.2)
    assert counts["rising"] + counts["falling"] <= 0.08 * 400
    assert counts["mix"] >= 20


@pytest.mark.parametrize(("rise", "verdict"), [(1 / 3, "rising"), (-1 / 4, "falling")])
def test_a_planted_change_is_found(rise, verdict):
    assert verdicts(range(32), customers=10_000, rise=rise)[verdict] >= 27


@pytest.mark.parametrize("customers", [250, 8000])
def test_deleted_early_leavers_give_no_rise(customers):
    found = Counter()
    for seed in range(32):
        export = varied_history(seed, customers).export
        found[verdict_on(export[~(export["cancel_date"] < AS_OF - pd.Timedelta(days=280))])] += 1
    assert found["rising"] <= 2


def test_a_surge_of_new_customers_is_put_down_to_the_mix(workspace):
    export = simulate_history(20_000, "falling", "surging", np.random.default_rng(0)).export
    trends = trends_of(workspace, export)
    headline = trend_headline(trends.churn, trends.trend, outcome_words(trends))
    assert headline.startswith("Churn is higher")
    assert headline.endswith("but only because more customers are new")


def test_a_sudden_surge_of_leavers_is_not_taken_for_a_deletion(workspace):
    effect = np.ones(4 * 365 + 365)
    effect[-365 - 45 :] = 25
    export = simulate_history(4000, "steady", "level", np.random.default_rng(0), effect).export
    assert trends_of(workspace, export).trend.verdict == "rising"


def test_months_are_counted_as_plain_pandas_counts_them(workspace):
    export = varied_history(1, 3000).export
    table = trends_of(workspace, export, as_of="2025-06-20").churn.to_frame()
    ends = export["cancel_date"].mask(export["cancel_date"] > "2025-06-20")
    expected = counted_months(export["start_date"], ends, table["month"])
    assert table[["customers", "lost"]].to_numpy().tolist() == expected
    assert table["unfinished"].tolist() == [False] * 46 + [True]


def test_a_table_with_a_row_for_each_month_has_its_own_months(workspace):
    rows = monthly_rows()
    table = trends_of(workspace, rows).churn.to_frame().set_index("month")
    expected = rows.groupby(rows["Month"].dt.strftime("%Y-%m"))["Churn"].agg(["size", "sum"])
    assert table[["customers", "lost"]].T.to_dict("list") == expected.T.to_dict("list")


def test_a_log_that_is_cut_from_an_older_business_shows_no_change(workspace):
    invoices = simulate_business(6000, "falling").invoices()
    trends = trends_of(workspace, invoices[invoices["invoice_date"] >= "2023-07-01"])
    assert not trends.ledger.has_known_start.all()
    assert trends.trend.verdict not in ("rising", "falling")
