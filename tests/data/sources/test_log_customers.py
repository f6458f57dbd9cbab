"""Which column of a log is the person, and which IDs are nobody in particular."""

import numpy as np
import pandas as pd
import pytest

from tests.data.sources.shop import (
    CUSTOMERS,
    drawn,
    first_answer,
    question_about,
    read_today,
    read_totals,
    shop_orders,
    totals_of,
)
from tests.support import read_dataset, upload_of

ORDERS = shop_orders()
ADDRESSES = "buyer" + ORDERS["customer_id"].astype(str) + "@example.com"


def with_new_ids(share):
    """Give a share of the orders an ID of their own, as a shop does for guests."""
    is_new = drawn([True, False], [share, 1 - share])
    return ORDERS.assign(customer_id=ORDERS["customer_id"].mask(is_new, 700_000 + ORDERS.index))


def with_guests(guest_id, ids=ORDERS["customer_id"]):
    """Add 200 orders under one ID."""
    guests = ORDERS.iloc[::4].assign(customer_id=guest_id, order_id=range(200))
    return pd.concat([ORDERS.assign(customer_id=ids), guests])


@pytest.mark.parametrize(("share", "name"), [(1, "email"), (0.5, "Courriel"), (0.1, "電子メール")])
def test_an_address_that_repeats_beats_an_id_that_does_not(share, name):
    assert read_totals(with_new_ids(share).assign(**{name: ADDRESSES})) == totals_of(ORDERS)


def test_an_address_names_the_guests_who_have_no_id():
    ids = ORDERS["customer_id"].mask(ORDERS["customer_id"] % 2 == 0, 0)
    assert read_totals(ORDERS.assign(customer_id=ids, billing_email=ADDRESSES)) == totals_of(ORDERS)


def test_a_steady_id_beats_the_address_of_a_firm():
    firms = "office" + (ORDERS["customer_id"] // 3).astype(str) + "@example.com"
    assert read_totals(ORDERS.assign(email=firms)) == totals_of(ORDERS)


def test_another_code_that_repeats_is_offered_first():
    log = with_new_ids(1).assign(Karte="K" + ORDERS["customer_id"].astype(str))
    assert first_answer(log) == {"customer": "Karte"}
    assert read_totals(log, customer="Karte") == totals_of(ORDERS)


def test_a_table_of_customers_is_no_log_of_a_column_that_repeats():
    table = with_new_ids(1).drop(columns="order_id")
    for name in ("Premium", "account_id"):
        assert upload_of(table.assign(**{name: ORDERS["customer_id"]})).schema is None


@pytest.mark.parametrize("name", ["CUSTOMERNAME", "Kundenname", "Asiakas"])
def test_a_wide_log_may_know_its_customers_by_name_only(name):
    number = ORDERS["customer_id"]
    log = ORDERS.drop(columns="customer_id").assign(
        **{name: "Firm " + number.astype(str), "Paikka": "Town " + (number // 2).astype(str)},
        **{f"note {position}": "x" for position in range(5)},
    )
    assert read_totals(log) == totals_of(ORDERS)


def test_a_first_and_a_last_name_are_one_person_together():
    number = ORDERS["customer_id"]
    log = ORDERS.drop(columns="customer_id").assign(
        first_name="Ann" + (number % 25).astype(str), last_name="Lee" + (number % 32).astype(str)
    )
    upload = read_today(log)
    assert len(upload.table.cells) == CUSTOMERS
    assert "Ann1 Lee9" in set(upload.table.cells["first_name + last_name"])


def test_a_second_file_may_say_who_placed_each_order():
    orders = with_new_ids(1)
    people = orders[["customer_id"]].assign(customer_unique_id=ORDERS["customer_id"])
    files = {"orders.csv": orders, "people.csv": people}
    assert read_totals(files) == read_totals(files, rows="purchases") == totals_of(ORDERS)
    assert "no customer comes back" in upload_of(orders).table.notes[-1]


def test_a_log_in_which_hardly_anyone_returns_has_no_outcome():
    log = ORDERS.assign(customer_id=1001 + ORDERS.index % 795)
    schema = read_dataset(log).schema
    assert schema.outcome is None
    assert "Only 5 of 795 customers bought on a second day" in schema.no_outcome


@pytest.mark.parametrize("guest_id", [0, 999999, "ゲスト"])
def test_an_id_that_guests_share_is_no_customer(guest_id):
    upload = read_today(with_guests(guest_id))
    assert len(upload.table.cells) == CUSTOMERS
    assert upload.origin.counts["without_customer"] == 200


def test_an_ordinary_id_far_beyond_all_others_is_asked_about():
    log = with_guests(1500)
    as_guests, as_customer = question_about(log).choices
    assert read_totals(log, guests=as_guests) == totals_of(ORDERS)
    assert read_totals(log, guests=as_customer) == totals_of(log)


def test_customer_0_of_a_numbering_and_one_large_order_are_real():
    from_zero = ORDERS.assign(customer_id=ORDERS["customer_id"] - 1001)
    assert read_totals(from_zero) == totals_of(ORDERS)
    large_order = ORDERS.iloc[[0] * 300].assign(total=np.arange(1, 301))
    log = pd.concat([ORDERS, large_order])
    assert read_totals(log) == totals_of(log)
