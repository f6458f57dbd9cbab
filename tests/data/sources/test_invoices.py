import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from churnlab.data.status import Status
from tests.data.sources.test_subscriptions import snapshots_until, statuses
from tests.futures import BILLING
from tests.support import purchase_log, read_dataset, real_file, upload_of


@pytest.fixture(scope="module")
def business():
    return simulate_business(1500, "renewals")


def test_each_customer_is_late_only_against_their_own_interval(business):
    dataset = read_dataset(business.invoices())
    export = business.export.set_index("customer_id")
    found = pd.Series(statuses(dataset))[export.index]
    assert (found[business.active] == Status.ACTIVE).all()
    assert (found[export["cancel_date"] < AS_OF - pd.Timedelta(days=370)] == Status.LEFT).all()
    rows = dataset.active_rows
    right = dataset.numbers("Monthly amount")[rows] == export["mrr"][dataset.ids[rows]].to_numpy()
    assert right.mean() > 0.99


def test_later_invoices_change_no_snapshots_features(business):
    invoices = business.invoices()
    day = AS_OF - pd.Timedelta(days=240)
    later = invoices["invoice_date"] > day
    stops = invoices["customer_id"].str[1:].astype(int) % 3 == 0
    changed = invoices.assign(amount=invoices["amount"] * np.where(later, 1.5, 1))[~(later & stops)]
    before, after = (
        snapshots_until(read_dataset(log, as_of=AS_OF.date()), day) for log in (invoices, changed)
    )
    both = before.index.intersection(after.index)
    # A lone invoice's interval is guessed from the prices that others pay, which may keep its customer on for longer.
    assert len(both) > 0.995 * len(before)
    pd.testing.assert_frame_equal(before.loc[both], after.loc[both, before.columns])


def test_a_shop_is_no_subscription_and_the_analyst_may_say_either(business):
    assert read_dataset(purchase_log()).source.projection == "spend"
    assert read_dataset(business.invoices(), rows="purchases").source.projection == "spend"


def test_billing_has_no_paid_up_yearly_leaver_and_the_monthly_payers_true_rate():
    subscriptions = pd.read_csv(real_file(BILLING / "subscriptions.csv")).set_index("customer_id")
    invoices = pd.read_csv(BILLING / "invoices.csv.gz")
    yearly = subscriptions["billing"] == "Annual"
    paid_up = yearly & (invoices.groupby("customer_id")["invoice_date"].max() > "2025-12-30")
    found = pd.Series(statuses(read_dataset(BILLING / "invoices.csv.gz")))
    assert paid_up.sum() >= 2590
    assert (found[paid_up.index[paid_up]] == Status.ACTIVE).all()
    monthly = upload_of(invoices[~invoices["customer_id"].map(yearly)])
    assert monthly.origin.subscriptions.monthly_rate == pytest.approx(0.026, rel=0.1)


def test_none_of_the_yearly_payers_in_the_shared_case_has_left():
    path = real_file("../cases/log_monthly_and_yearly.csv")
    found = pd.Series(statuses(read_dataset(path)))
    yearly = pd.read_csv(path).query("interval == 'year'")["customer_id"].unique()
    assert (len(yearly), set(found[yearly])) == (150, {Status.ACTIVE})


@pytest.mark.parametrize("habit", ["skipped months", "extra charges"])
def test_a_habit_of_billing_adds_no_leavers(habit):
    invoices = simulate_business(3000, "steady").invoices()
    some = np.random.default_rng(0).random(len(invoices)) < (
        0.04 if habit == "skipped months" else 0.15
    )
    if habit == "skipped months":
        yearly = (
            invoices.groupby("customer_id")["invoice_date"]
            .diff()
            .dt.days.groupby(invoices["customer_id"])
            .transform("max")
            > 31
        )
        changed = invoices[~some | yearly]
    else:
        extras = invoices[some].assign(
            invoice_date=lambda frame: frame["invoice_date"] + pd.Timedelta(days=9), amount=5
        )
        changed = pd.concat([invoices, extras[extras["invoice_date"] <= AS_OF]])
    found, clean = (upload_of(log).origin.subscriptions.monthly_rate for log in (changed, invoices))
    assert found == pytest.approx(clean, rel=0.12)
