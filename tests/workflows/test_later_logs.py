"""Later files and readouts are read with the choices that were made for the first file."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.origin import ReadOptions
from churnlab.data.sources.registry import data_source
from churnlab.errors import AmbiguousInputError
from churnlab.workflows.scoring.scores import open_later_files
from tests.cli.commands import json_output, refusal
from tests.data.sources.shop import customers_and_spend, drawn, shop_orders, totals_of
from tests.support import on_disk, store_dataset

pytestmark = pytest.mark.slow

ORDERS = shop_orders()
PAYS_YEN = ORDERS["customer_id"] % 5 == 0
LOG = ORDERS.assign(
    total=ORDERS["total"].mask(PAYS_YEN, (200 * ORDERS["total"]).round()),
    currency=np.where(PAYS_YEN, "JPY", "EUR"),
    status=drawn(["valmis", "odottaa", "hylätty"], [0.7, 0.2, 0.1]),
)
CHOICES = {"unpaid": "hylätty", "currency": "EUR,JPY=0.005", "guests": "1001"}
COUNTS = (LOG["status"] != "hylätty") & (LOG["customer_id"] != 1001)


def read_later(workspace, stored, frame, since=None, **answers):
    """Read a later file to be scored or, with the day of a list, for its readout."""
    source = data_source(stored.roles)
    with (
        on_disk({"later.csv": frame}) as files,
        open_later_files(
            workspace, stored.id, stored.roles, files, ReadOptions(**answers)
        ) as later,
    ):
        if since:
            return source.read_outcomes_since(later, since.date())
        return source.read_later_table(later, for_segments=False)


def test_a_later_log_keeps_the_choices_and_asks_only_about_what_is_new(workspace):
    stored = store_dataset(workspace, LOG, **CHOICES)
    assert stored.assumptions.currency == "€"

    def totals(frame, **answers):
        return customers_and_spend(read_later(workspace, stored, frame, **answers))

    assert totals(LOG) == totals_of(ORDERS[COUNTS])
    assert totals(LOG[PAYS_YEN]) == totals_of(ORDERS[COUNTS & PAYS_YEN])
    is_new = LOG.index % 10 == 0
    cancelled = LOG.assign(status=LOG["status"].mask(is_new, "cancelled"))
    assert totals(cancelled) == totals_of(ORDERS[COUNTS & ~is_new])

    for column, value in (("status", "uusi"), ("currency", "CHF")):
        changed = LOG.assign(**{column: LOG[column].mask(is_new, value)})
        with pytest.raises(AmbiguousInputError, match=value) as question:
            totals(changed)
        answer = {question.value.setting: next(iter(question.value.choices))}
        assert totals(changed, **answer) == totals_of(ORDERS[COUNTS & ~is_new])


def test_a_readout_counts_no_unpaid_order_and_any_currency(workspace):
    stored = store_dataset(workspace, LOG, **CHOICES | {"currency": "EUR"})
    since = pd.Timestamp("2024-11-30")
    observed = read_later(workspace, stored, LOG.assign(currency="CHF"), since)
    buyers = ORDERS["customer_id"][COUNTS & (ORDERS["order_date"] > since)]
    assert set(observed.ids[observed.labels == 0]) == set(buyers.astype(str))


def test_a_later_log_may_lack_idle_columns_and_keeps_a_real_customer_0(workspace):
    log = ORDERS.assign(customer_id=ORDERS["customer_id"] - 1001, status="paid")
    stored = store_dataset(workspace, log)
    later = log[~log["customer_id"].between(1, 9)].drop(columns=["order_id", "status"])
    assert customers_and_spend(read_later(workspace, stored, later)) == totals_of(later)


def test_a_later_table_is_converted_at_the_first_ones_rates(workspace, customers):
    fees = np.arange(len(customers)) % 50 + 20
    pays_yen = customers.index % 5 == 0
    table = customers.assign(
        Fee=np.where(pays_yen, 200 * fees, fees), Currency=np.where(pays_yen, "JPY", "EUR")
    )
    stored = store_dataset(workspace, table, currency="EUR,JPY=0.005", money="Fee")
    later = read_later(workspace, stored, table[pays_yen])
    assert later.cells["Fee"].tolist() == fees[pays_yen].astype(str).tolist()


def test_the_command_line_names_the_option_that_answers_each_question(tmp_path):
    path = (tmp_path / "orders.csv").as_posix()
    LOG.to_csv(path, index=False)
    assert "--unpaid" in refusal(f"inspect {path}")
    assert "--currency EUR,JPY=RATE" in refusal(f"inspect {path} --unpaid hylätty")
    report = json_output(f"inspect {path} --unpaid hylätty --currency EUR --guests 1001")
    assert report["customers"] == ORDERS["customer_id"][COUNTS & ~PAYS_YEN].nunique()
