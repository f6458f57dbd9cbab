"""The movements of recurring revenue, against a customer-by-month table made with plain pandas."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import simulate_business
from churnlab.workflows.trends.dataset_trends import Gap
from tests.trends.support import trends_of

pytestmark = pytest.mark.slow


def overlapping_subscriptions(seed=0, rows=1500):
    """Accounts with several subscriptions each, which overlap, follow each other or leave gaps."""
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 365, rows) * 2, "D")
    end = start + pd.to_timedelta(rng.integers(1, 200, rows) * 2, "D")
    return pd.DataFrame(
        {
            "customer_id": [f"A{number}" for number in rng.integers(0, 500, rows)],
            "start_date": start,
            "end_date": end.where(end <= start.max()),
            "mrr": rng.choice([9.99, 19.99, 49.5], rows),
        }
    ).drop_duplicates()


def test_movements_and_retention_equal_those_of_plain_pandas(workspace):
    table = overlapping_subscriptions()
    revenue = trends_of(workspace, table).revenue
    months = revenue.months.set_index("month")
    ends = pd.period_range("2023-01", months.index[-1], freq="M").end_time.normalize()
    paid = pd.DataFrame(
        {
            f"{day:%Y-%m}": (
                table["mrr"] * ((table["start_date"] <= day) & ~(table["end_date"] <= day))
            )
            .groupby(table["customer_id"])
            .sum()
            .round(2)
            for day in ends
        }
    ).T
    before = paid.shift(fill_value=0)
    change = paid - before
    has_paid = before.cumsum() > 0
    expected = {
        "new": change[~has_paid],
        "returning": change[has_paid & (before == 0)],
        "upgrades": change[(before > 0) & (change > 0)],
        "downgrades": change[(paid > 0) & (change < 0)],
        "churn": change[paid == 0],
        "end": paid,
    }
    for name, amounts in expected.items():
        assert months[name].any()
        assert months[name].tolist() == pytest.approx(amounts.sum(axis=1)[1:].tolist(), abs=0.005)

    last = months.index[~months["unfinished"]][-1]
    now = paid.loc[last]
    then = paid.shift(12).loc[last]
    assert revenue.retention.gross == pytest.approx(np.minimum(now, then).sum() / then.sum())
    assert revenue.retention.net == pytest.approx(now[then > 0].sum() / then.sum())


def test_a_plan_that_ends_the_day_before_the_next_is_no_churn(workspace):
    table = overlapping_subscriptions()
    rows = [("Z", "2023-02-10", "2023-03-31", 1000.0), ("Z", "2023-04-01", None, 1500.0)]
    extra = pd.DataFrame(rows, columns=table.columns).astype(table.dtypes)
    without = trends_of(workspace, table).revenue.months.set_index("month")
    added = trends_of(workspace, pd.concat([table, extra])).revenue.months.set_index("month")
    assert added["churn"].tolist() == without["churn"].tolist()
    assert (added["upgrades"] - without["upgrades"])["2023-04"] == pytest.approx(500)


def test_invoices_give_the_revenue_of_the_subscriptions_behind_them(workspace):
    business = simulate_business(3000, "renewals")
    months = trends_of(workspace, business.invoices()).revenue.months
    true_mrr = business.export.loc[business.active, "mrr"].sum()
    assert months["end"].iloc[-1] == pytest.approx(true_mrr, rel=0.04)
    assert abs(months["downgrades"].sum()) + months["upgrades"].sum() < 0.02 * true_mrr


def test_amounts_that_were_cleared_on_leaving_give_no_revenue(workspace):
    export = simulate_business(1500).export
    export.loc[export["cancel_date"].notna(), "mrr"] = 0
    assert trends_of(workspace, export).revenue is Gap.LEAVERS_AMOUNTS
