"""Amounts in several currencies are never added up, in logs, invoices, subscriptions or tables."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import simulate_business
from churnlab.data.files.cells import to_numbers
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError, InputError
from tests.data.sources.shop import (
    first_answer,
    question_about,
    read_today,
    read_totals,
    shop_orders,
    totals_of,
)
from tests.support import upload_of

ORDERS = shop_orders()
PAYS_YEN = ORDERS["customer_id"] % 5 == 0
RATES = "EUR,JPY=0.005"
AMOUNTS = ORDERS["total"].mask(PAYS_YEN, (200 * ORDERS["total"]).round())


def with_column(name, euro, yen):
    return ORDERS.assign(total=AMOUNTS, **{name: np.where(PAYS_YEN, yen, euro)})


def with_marks(euro, yen):
    return ORDERS.assign(total=np.where(PAYS_YEN, AMOUNTS.map(yen), AMOUNTS.map(euro)))


@pytest.mark.parametrize(
    ("log", "rates"),
    [
        (with_column("currency", "EUR", "JPY"), RATES),
        (with_column("Valuutta", "eur", "jpy"), RATES),
        (with_marks("€{:.2f}".format, "¥{:,.0f}".format), "€,¥=0.005"),
        (
            with_marks(lambda x: f"{x:.2f} €".replace(".", ","), "{:,.0f} KRW".format),
            "EUR,KRW=.005",
        ),
        (with_marks("{:.2f}".format, "{:.0f}円".format), "unmarked,JPY=0.005"),
    ],
)
def test_a_log_keeps_one_currency_or_converts_the_others(log, rates):
    assert read_totals(log, **first_answer(log)) == totals_of(ORDERS[~PAYS_YEN])
    assert read_totals(log, currency=rates) == totals_of(ORDERS)


def test_one_currency_in_two_spellings_and_an_amount_that_names_its_own_need_no_answer():
    is_odd = ORDERS.index % 2 == 1
    upload = read_today(ORDERS.assign(currency=np.where(is_odd, "USD", "$")))
    assert upload.origin.currency_symbol == "$"
    converted = with_column("currency", "EUR", "JPY").assign(total=ORDERS["total"])
    assert read_totals(converted.rename(columns={"total": "total_eur"})) == totals_of(ORDERS)
    assert read_totals(converted, currency="") == totals_of(ORDERS)


@pytest.mark.parametrize("rows", ["purchases", "customers"])
def test_rates_are_not_ignored_when_the_currencies_are_missing(rows):
    question = question_about(ORDERS.assign(total=AMOUNTS), currency=RATES, rows=rows)
    assert "does not say which amounts are in EUR and JPY" in str(question)


def test_an_amount_goes_with_its_own_currency_and_refund():
    log = with_column("currency", "EUR", "JPY").assign(refunded=AMOUNTS)
    log = log.assign(payout_total=ORDERS["total"], payout_currency="EUR", payout_refunded=0)
    assert read_totals(log, amount="payout_total") == totals_of(ORDERS)


def test_words_and_units_are_no_currencies():
    table = ORDERS.assign(tier=np.where(PAYS_YEN, "TOP", "ALL"), parcel="3 KGS")
    assert upload_of(table, rows="customers").origin.currencies is None


def test_a_customer_who_changes_currency_has_not_stopped_buying():
    is_late = ORDERS["order_date"] > "2024-10-01"
    log = ORDERS.assign(currency=np.where(PAYS_YEN & is_late, "JPY", "EUR"))
    assert read_totals(log, currency="EUR") == totals_of(log.query("currency == 'EUR'"))
    recency = "Days since last purchase"
    kept = read_today(log, currency="EUR").table.cells[recency]
    assert kept.tolist() == read_today(ORDERS).table.cells[recency].tolist()


@pytest.mark.parametrize("rates", ["EUR,JPY=0,005", "EUR,JPY=-1", "EUR,JYP=0.005", "GBP"])
def test_rates_that_cannot_be_meant_are_refused(rates):
    with pytest.raises(InputError, match=r"exchange rates|has no amount in"):
        read_totals(with_column("currency", "EUR", "JPY"), currency=rates)


@pytest.fixture(scope="module")
def business():
    return simulate_business(300)


def in_two_currencies(frame, amount):
    pays_yen = frame["customer_id"].str[-1].isin(["0", "5"])
    return frame.assign(
        **{amount: frame[amount].mask(pays_yen, 200 * frame[amount])},
        currency=np.where(pays_yen, "JPY", "EUR"),
    )


def test_invoices_are_converted(business):
    invoices = business.invoices()
    mixed = in_two_currencies(invoices, "amount")
    assert question_about(mixed).setting == "currency"
    converted = read_today(mixed, currency=RATES).table.cells
    pd.testing.assert_frame_equal(converted, read_today(invoices).table.cells)


@pytest.mark.parametrize(("rows", "name"), [(None, "mrr"), ("customers", "Beitrag")])
def test_subscriptions_and_tables_are_converted(business, rows, name):
    export = business.export.rename(columns={"mrr": name})
    mixed = in_two_currencies(export, name)

    def amounts(**settings):
        cells = upload_of(mixed, rows=rows, **settings).table.cells.drop_duplicates("customer_id")
        return to_numbers(cells[name], ".").tolist()

    with pytest.raises(AmbiguousInputError, match="2 currencies"):
        amounts()
    assert amounts(currency=RATES) == export[name].tolist()
    assert amounts(currency="EUR") == export[name][mixed["currency"] == "EUR"].tolist()


def test_an_added_file_with_a_new_currency_or_status_is_asked_about_once():
    first = with_column("currency", "EUR", "JPY").assign(status="paid")
    reading = read_today(first, currency="EUR", unpaid="").origin.reading
    added = ORDERS.assign(order_id=-ORDERS["order_id"], currency="CHF", status="offen")
    added.loc[::2, "status"] = "paid"
    files = {"first.csv": first, "added.csv": added}
    for setting, answer in (("unpaid", "offen"), ("currency", "EUR,CHF=2")):
        assert question_about(files, options=reading).setting == setting
        reading = reading.replace(**{setting: answer})
    spend = to_numbers(read_today(files, reading).table.cells["Total spend"], ".").sum()
    assert spend == pytest.approx(ORDERS["total"][~PAYS_YEN].sum() + 2 * ORDERS["total"][::2].sum())


def test_typed_options_keep_a_comma_in_a_name():
    assert ReadOptions(unpaid='"held, by hand", open').unpaid == ("held, by hand", "open")
