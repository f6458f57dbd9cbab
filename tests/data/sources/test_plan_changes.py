"""A history with a row for each change of plan is read as subscriptions."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.workflows.scoring.scores import read_for_scoring
from tests.support import on_disk, purchase_log, score_with_run, store_dataset, train_run, upload_of

PRICES = {"trial": 0, "basic monthly": 10, "pro annual": 240, "churn": None}


@pytest.fixture(scope="module")
def changes():
    """Everyone has a trial, and then a plan. Those with an even number leave some time after."""
    rng = np.random.default_rng(0)
    rows = []
    for number in range(600):
        start = pd.Timestamp("2023-01-01") + pd.Timedelta(days=int(rng.integers(0, 500)))
        plan = "basic monthly" if number % 3 else "pro annual"
        rows += [(f"C{number}", "trial", start), (f"C{number}", plan, start + pd.Timedelta(days=7))]
        if number % 2 == 0:
            rows.append(
                (f"C{number}", "churn", start + pd.Timedelta(days=int(rng.integers(10, 300))))
            )
    table = pd.DataFrame(rows, columns=["customer_id", "plan", "date"])
    return table[table["date"] < "2024-05-15"].assign(price=lambda rows: rows["plan"].map(PRICES))


@pytest.mark.parametrize("order", ["as made", "newest first", "shuffled", "day first"])
def test_leavers_and_monthly_prices_in_any_order(changes, order):
    table = {
        "as made": changes,
        "newest first": changes.sort_values("date", ascending=False),
        "shuffled": changes.sample(frac=1, random_state=0),
        "day first": changes.assign(date=changes["date"].dt.strftime("%d/%m/%Y")),
    }[order]
    upload = upload_of(table)
    assert upload.origin.counts["customers"] == 600
    assert upload.origin.counts["left"] == (changes["plan"] == "churn").sum()
    assert set(upload.table.cells["Monthly price"]) == {"0", "10", "20"}
    assert "plan" in [column.name for column in upload.schema.features]


def test_numbered_plans_need_an_answer(changes):
    numbered = changes.drop(columns="price").assign(plan=changes["plan"].map(list(PRICES).index))
    with pytest.raises(AmbiguousInputError) as question:
        upload_of(numbered, rows="changes")
    assert (question.value.setting, list(question.value.choices)) == ("leaving", list("0123"))
    assert upload_of(numbered, leaving="3").origin.counts["left"] == (numbered["plan"] == 3).sum()
    with pytest.raises(InputError, match="never holds “7”"):
        upload_of(numbered, leaving="7")


def test_a_log_with_cancelled_orders_is_no_history():
    log = purchase_log()
    log["status"] = np.random.default_rng(0).choice(
        ["paid", "shipped", "done", "cancelled"], len(log)
    )
    assert upload_of(log).origin.purchases


@pytest.mark.slow
def test_a_later_history_is_scored_even_if_nobody_in_it_has_left(workspace, changes):
    run = train_run(workspace, store_dataset(workspace, changes))
    stayers = changes[changes["customer_id"].str[-1].astype(int) % 2 == 1]
    with on_disk({"later.csv": stayers}) as files:
        scores = score_with_run(
            workspace, run.id, read_for_scoring(workspace, run.id, files, ReadOptions())
        )
    assert len(scores) == 300
    assert scores["probability"].notna().all()
