"""Statuses, refunds and orders with several lines: every way must give the spend to the cent."""

import numpy as np
import pandas as pd
import pytest

from churnlab.errors import InputError
from tests.data.sources.shop import (
    drawn,
    first_answer,
    question_about,
    read_totals,
    shop_orders,
    totals_of,
)
from tests.support import real_file

ORDERS = shop_orders()
# 0 is an order that went through.
FATE = drawn([0, 1, 2], [0.8, 0.12, 0.08])
PAID = ORDERS[FATE == 0]
REFUNDS = (ORDERS["total"] * np.array([0, 0.5, 1])[FATE]).round(2)
NET = totals_of(ORDERS.assign(total=ORDERS["total"] - REFUNDS))


def with_statuses(name, *words):
    return ORDERS.assign(**{name: np.array(words)[FATE]})


def as_line_items(orders, on_first_line=()):
    """Split orders into one to three lines. The named columns stay only on each one's first."""
    line_counts = 1 + orders.index % 3
    lines = orders.loc[orders.index.repeat(line_counts)]
    is_later = lines.index.duplicated()
    lines = lines.reset_index(drop=True).astype(object)
    lines.loc[is_later, list(on_first_line)] = ""
    return lines.assign(item=lines.index % 7)


@pytest.mark.parametrize(
    "column",
    [
        ("status", "wc-completed", "wc-cancelled", "wc-refunded"),
        ("OrderState", "ORDER_SHIPPED", "CANCELED_BY_BUYER", "PaymentFailed"),
        ("Zahlung", "3 - Bezahlt", "9 - Storniert", "8 - Erstattet"),
        ("État", "Livrée", "Annulée", "Remboursée"),
        ("状態", "完了", "キャンセル", "返金済み"),
        ("status", "new", "cancelled", "cancelled"),
        ("result", "", "declined", "voided"),
        ("is_paid", "true", "false", "false"),
    ],
)
def test_failed_orders_are_dropped_in_any_spelling(column):
    assert read_totals(with_statuses(*column)) == totals_of(PAID)


@pytest.mark.parametrize(
    "column",
    [
        ("Tila", "valmis", "hylätty", "keskeytetty"),
        ("status", "paid", "pending", "failed"),
        ("status", "bezahlt", "nicht bezahlt", "storniert"),
        ("status_code", 5, 7, 9),
        ("ord_stat", "C", "X", "F"),
        ("status", "", "hylätty", "hylätty"),
    ],
)
def test_statuses_in_doubt_are_asked_about_with_the_right_answer_first(column):
    log = with_statuses(*column)
    assert read_totals(log, **first_answer(log)) == totals_of(PAID)
    assert read_totals(log, unpaid="") == totals_of(ORDERS)


def test_a_status_is_suspected_where_no_name_is_understood():
    log = with_statuses("x", "kész", "törölve", "sikertelen")
    log = log.set_axis(["Szám", "Vevő", "Nap", "Összeg", "Eredmény"], axis=1)
    assert read_totals(log, **first_answer(log)) == totals_of(PAID)


def test_an_order_must_pass_each_of_its_statuses():
    log = with_statuses("order_status", "completed", "cancelled", "completed")
    log["payment_status"] = np.array(["partially_refunded", "paid", "failed"])[FATE]
    assert read_totals(log) == totals_of(PAID)


def test_a_date_of_cancelling_drops_its_order_and_makes_no_subscriptions():
    cancelled = (ORDERS["order_date"] + pd.Timedelta(days=1)).where(FATE > 0)
    log = ORDERS.rename(columns={"order_date": "Created at"}).assign(**{"Cancelled at": cancelled})
    assert read_totals(log) == totals_of(PAID)


def test_what_describes_the_customer_drops_no_order():
    has_left = ORDERS["customer_id"] % 4 == 0
    log = ORDERS.assign(
        status=np.where(has_left, "cancelled", "paid"),
        state=np.where(has_left, "OK", "TX"),
        estado=drawn(["Bahia", "Goiás", "Pará"], [0.4, 0.3, 0.3]),
        channel=drawn(["web", "shop"], [0.8, 0.2]),
    )
    assert read_totals(log) == totals_of(ORDERS)


def test_a_misspelled_status_is_refused():
    with pytest.raises(InputError, match="No line has the status “faild”"):
        read_totals(with_statuses("status", "paid", "failed", "failed"), unpaid="faild")


@pytest.mark.parametrize(("name", "sign"), [("refunded_amount", 1), ("Erstattung", -1)])
def test_a_column_of_refunds_is_taken_off(name, sign):
    assert read_totals(ORDERS.assign(**{name: sign * REFUNDS})) == NET


def test_refunds_without_a_telling_name_are_asked_about_and_a_discount_is_not():
    log = ORDERS.assign(hyvitys=REFUNDS)
    assert read_totals(log, **first_answer(log)) == NET
    assert read_totals(ORDERS.assign(discount=REFUNDS)) == totals_of(ORDERS)


def test_refunds_are_not_taken_off_a_net_amount_twice():
    log = ORDERS.assign(total=(ORDERS["total"] - REFUNDS).round(2), refunds=REFUNDS)
    log = log.rename(columns={"total": "Net sales"})
    assert read_totals(log, **first_answer(log)) == NET


@pytest.mark.parametrize(
    ("sale", "refund", "sign"),
    [("Sale", "Refund", 1), ("paid", "refunded", -1), ("paid", "refunded", 1), ("ok", "hyv", -1)],
)
def test_a_refund_on_a_line_of_its_own_is_taken_off(sale, refund, sign):
    refunds = ORDERS.assign(total=sign * REFUNDS, status=refund)[FATE > 0]
    refunds["order_date"] += pd.Timedelta(days=1)
    log = pd.concat([ORDERS.assign(status=sale), refunds])
    assert read_totals(log, as_of="2025-01-01") == NET


def test_a_return_is_the_order_itself_or_its_refund():
    returned_orders = with_statuses("status", "delivered", "return", "return")
    assert read_totals(returned_orders, **first_answer(returned_orders)) == totals_of(PAID)
    assert read_totals(ORDERS.assign(Returns=(FATE > 0).astype(int))) == totals_of(PAID)

    refunds = ORDERS[FATE > 0].assign(type="Return", order_date=ORDERS["order_date"].max())
    log = pd.concat([ORDERS.assign(type="Sale"), refunds]).drop(columns="order_id")
    assert read_totals(log)[1] == totals_of(PAID)[1]
    assert read_totals(log.replace("Return", "returned"))[1] == totals_of(PAID)[1]


def test_the_refund_of_a_dropped_order_is_not_taken_off_too():
    orders = with_statuses("status", "paid", "cancelled", "cancelled")
    refunds = ORDERS.assign(total=-ORDERS["total"], status="refund")[FATE > 0]
    assert read_totals(pd.concat([orders, refunds])) == totals_of(PAID)


@pytest.mark.parametrize(
    "on_first_line",
    [
        (),
        ("total", "status"),
        ("status",),
        ("total", "status", "customer_id", "order_date", "order_id"),
    ],
)
def test_an_orders_status_holds_for_all_its_lines_and_its_total_counts_once(on_first_line):
    log = as_line_items(with_statuses("status", "paid", "voided", "refunded"), on_first_line)
    assert read_totals(log.rename(columns={"order_id": "Name"})) == totals_of(PAID)


@pytest.mark.parametrize("blank", [("customer_id",), ("customer_id", "order_date", "order_id")])
def test_lines_with_prices_of_their_own_belong_to_the_first_lines_customer(blank):
    orders = with_statuses("status", "paid", "voided", "refunded")
    complete = as_line_items(orders)
    prices = np.random.default_rng(0).uniform(5, 30, len(complete)).round(2)
    log = as_line_items(orders, ("status", *blank)).assign(total=prices)
    assert read_totals(log) == totals_of(complete.assign(total=prices).query("status == 'paid'"))


def test_a_refund_that_each_line_repeats_counts_once():
    assert read_totals(as_line_items(ORDERS.assign(refunded=REFUNDS))) == NET


def test_one_amount_on_all_lines_is_a_total_if_it_grows_with_them_and_else_in_doubt():
    growing = ORDERS.assign(total=(ORDERS["total"] * (1 + ORDERS.index % 3)).round(2))
    log = as_line_items(growing).rename(columns={"total": "Betrag"})
    assert read_totals(log) == totals_of(growing)

    lines = as_line_items(ORDERS)
    log = lines.rename(columns={"total": "Betrag"})
    assert question_about(log).setting == "amount_per"
    assert read_totals(log, amount_per="order") == totals_of(ORDERS)
    assert read_totals(log, amount_per="line") == totals_of(lines)


@pytest.mark.slow
def test_the_shared_cases_to_the_cent():
    def totals(name):
        return read_totals(real_file(f"../cases/log_{name}.csv"))

    assert totals("prefixed_status")[1] == 181_964.37
    assert totals("shop_line_items")[1] == 233_491.50
    assert totals("refund_column")[1] == 202_661.70
    assert totals("new_id_each_order")[0] == totals("guest_zero")[0] == 400
    assert totals("known_by_name")[0] == 120
    assert question_about(real_file("../cases/log_two_currencies.csv")).setting == "currency"


@pytest.mark.parametrize("wrong", [999_999, -999])
def test_a_mistyped_amount_counts_as_nothing_unless_it_is_said_to_be_right(wrong):
    is_wrong = ORDERS.index == 400
    log = ORDERS.assign(total=ORDERS["total"].mask(is_wrong, wrong))
    assert read_totals(log) == totals_of(ORDERS[~is_wrong])
    assert read_totals(log, keep_large_amounts=True) == totals_of(log)


def test_the_refund_of_a_price_of_nines_is_not_mistyped():
    log = ORDERS.assign(total=np.array([49, 99, -99])[FATE])
    assert read_totals(log) == totals_of(log)
