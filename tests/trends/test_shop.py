"""A shop's cohorts and sales, against plain pandas on its log."""

import pandas as pd
import pytest

from churnlab.trends.shop import repeat_rate
from tests.support import purchase_log
from tests.trends.support import trends_of

pytestmark = pytest.mark.slow


@pytest.fixture
def log():
    log = purchase_log()
    first = log[log["Amount"] > 0].groupby("Customer")["Date"].min()
    return log.assign(first=log["Customer"].map(first)).dropna()


@pytest.fixture
def trends(workspace, log):
    return trends_of(workspace, log.drop(columns="first"))


def test_repeat_buyers_and_spend_by_cohort(trends, log):
    march = log[log["first"].dt.month == 3]
    size = march["Customer"].nunique()
    months = march["Date"].dt.month
    buyers = march[march["Amount"] > 0].groupby(months)["Customer"].nunique()
    assert trends.cohorts("month").values.loc["Mar 2024", [1, 2, 5]].tolist() == pytest.approx(
        (buyers[[4, 5, 8]] / size).tolist()
    )
    spent = trends.cohort_spend("month").values.loc["Mar 2024", 4]
    assert spent == pytest.approx(march.loc[months <= 7, "Amount"].sum() / size)


def test_sales_add_up_and_the_repeat_rate_counts_other_days_only(trends, log):
    sales = trends.sales.set_index("month")
    by_month = log.groupby(log["Date"].dt.strftime("%Y-%m"))["Amount"].sum()
    assert (sales["new"] + sales["returning"]).tolist() == pytest.approx(
        by_month.tolist(), abs=0.02
    )
    days = (log["Date"] - log["first"]).dt.days
    repeaters = log.loc[(log["Amount"] > 0) & days.between(1, 30), "Customer"].nunique()
    assert repeat_rate(trends.shop_months, 30)["rate"] == repeaters / log["Customer"].nunique()


def test_a_month_loses_those_whose_silence_reaches_the_window(trends, log):
    window = pd.Timedelta(days=trends.window.days)
    bought = log[log["Amount"] > 0]
    last_by_august = bought[bought["Date"] < "2024-09-01"].groupby("Customer")["Date"].max()
    september = trends.churn.to_frame().set_index("month").loc["2024-09"]
    # A purchase on the very next day after a lapse does not count as a return.
    assert september["customers"] == pytest.approx(
        (last_by_august + window > "2024-08-31").sum(), abs=2
    )
    gaps = bought.drop_duplicates(["Customer", "Date"]).sort_values("Date")
    silence = gaps.groupby("Customer")["Date"].shift(-1) - gaps["Date"]
    lapses = (gaps["Date"] + window)[~(silence <= window + pd.Timedelta(days=1))]
    # Those who became active in September itself cannot lapse in it, as the window is 30 days.
    assert window.days == 30
    assert september["lost"] == (lapses.dt.strftime("%Y-%m") == "2024-09").sum()
    assert not trends.has_lifetimes
