"""Logs of invoices, read as the subscriptions that they imply."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from churnlab.data.status import Status
from tests.data.sources.support import features_until, statuses_today
from tests.futures import BILLING
from tests.support import purchase_log, read_dataset, real_file, upload_of


@pytest.fixture(scope="module")
def business():
    return simulate_business(1500, "renewals")


def monthly_rate_of(invoices):
    return upload_of(invoices).origin.subscriptions.monthly_rate


def test_each_customer_is_late_only_against_their_own_interval(business):
    dataset = read_dataset(business.invoices())
    export = business.export.set_index("customer_id")
    statuses = statuses_today(dataset)[export.index]
    left_over_a_year_ago = export["cancel_date"] < AS_OF - pd.Timedelta(days=370)
    assert (statuses[business.active] == Status.ACTIVE).all()
    assert (statuses[left_over_a_year_ago] == Status.LEFT).all()

    rows = dataset.active_rows
    true_amounts = export["mrr"][dataset.ids[rows]].to_numpy()
    assert np.mean(dataset.column_numbers("Monthly amount")[rows] == true_amounts) > 0.99


def test_later_invoices_change_no_snapshots_features(business):
    invoices = business.invoices()
    day = AS_OF - pd.Timedelta(days=240)
    is_later = invoices["invoice_date"] > day
    stops_paying = invoices["customer_id"].str[1:].astype(int) % 3 == 0
    changed = invoices.assign(amount=invoices["amount"] * np.where(is_later, 1.5, 1))
    changed = changed[~(is_later & stops_paying)]

    before = features_until(read_dataset(invoices, as_of=AS_OF.date()), day)
    after = features_until(read_dataset(changed, as_of=AS_OF.date()), day)
    in_both = before.index.intersection(after.index)
    # A lone invoice's interval is guessed from the prices that others pay, which may keep its
    # customer on for longer.
    assert len(in_both) > 0.995 * len(before)
    pd.testing.assert_frame_equal(before.loc[in_both], after.loc[in_both, before.columns])


@pytest.mark.slow
def test_a_shop_is_no_subscription_and_the_analyst_may_say_either(business):
    assert read_dataset(purchase_log()).source.projection == "spend"
    assert read_dataset(business.invoices(), rows="purchases").source.projection == "spend"


@pytest.mark.slow
def test_billing_has_no_paid_up_yearly_leaver_and_the_monthly_payers_true_rate():
    subscriptions = pd.read_csv(real_file(BILLING / "subscriptions.csv")).set_index("customer_id")
    invoices = pd.read_csv(BILLING / "invoices.csv.gz")
    pays_yearly = subscriptions["billing"] == "Annual"
    last_invoice = invoices.groupby("customer_id")["invoice_date"].max()
    is_paid_up = pays_yearly & (last_invoice > "2025-12-30")
    statuses = statuses_today(read_dataset(BILLING / "invoices.csv.gz"))
    assert is_paid_up.sum() >= 2590
    assert (statuses[is_paid_up.index[is_paid_up]] == Status.ACTIVE).all()

    monthly_invoices = invoices[~invoices["customer_id"].map(pays_yearly)]
    assert monthly_rate_of(monthly_invoices) == pytest.approx(0.026, rel=0.1)


def test_none_of_the_yearly_payers_in_the_shared_case_has_left():
    path = real_file("../cases/log_monthly_and_yearly.csv")
    yearly_payers = pd.read_csv(path).query("interval == 'year'")["customer_id"].unique()
    assert len(yearly_payers) == 150
    assert set(statuses_today(read_dataset(path))[yearly_payers]) == {Status.ACTIVE}


def with_skipped_months(invoices):
    """Drop 4% of the monthly payers' invoices."""
    gaps = invoices.groupby("customer_id")["invoice_date"].diff().dt.days
    pays_yearly = gaps.groupby(invoices["customer_id"]).transform("max") > 31
    is_skipped = np.random.default_rng(0).random(len(invoices)) < 0.04
    return invoices[~is_skipped | pays_yearly]


def with_extra_charges(invoices):
    """Add a small charge nine days after 15% of the invoices."""
    extras = invoices[np.random.default_rng(0).random(len(invoices)) < 0.15]
    extras = extras.assign(invoice_date=extras["invoice_date"] + pd.Timedelta(days=9), amount=5)
    return pd.concat([invoices, extras[extras["invoice_date"] <= AS_OF]])


@pytest.mark.slow
@pytest.mark.parametrize("with_habit", [with_skipped_months, with_extra_charges])
def test_a_habit_of_billing_adds_no_leavers(with_habit):
    invoices = simulate_business(3000, "steady").invoices()
    clean_rate = monthly_rate_of(invoices)
    assert monthly_rate_of(with_habit(invoices)) == pytest.approx(clean_rate, rel=0.12)
