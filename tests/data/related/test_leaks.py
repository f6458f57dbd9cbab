"""Late cells, deleted rows, noise, and the cut of a flagged table's events."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.related_business import AS_OF
from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.evaluation.splits import split_dataset
from churnlab.workflows.datasets.spec import DatasetSpec
from tests.data.related.support import (
    LAST_QUARTER,
    as_files,
    business,
    dataset_of,
    flagged_business,
    keep_all,
    notes_of,
    read,
    read_and_choose,
)
from tests.support import monthly_rows, on_disk

DAY = pd.Timedelta(days=1)


def uses_of(upload):
    """The date that each column in use counts from, or None for its row's own."""
    features = upload.origin.related.features.values()
    return {each.attribute.column: each.counted_from for each in features if each.attribute}


def with_planted_cells():
    """A business whose tickets and invoices have late cells, under names that say nothing."""
    tables = business(2500, 10_000)
    rng = np.random.default_rng(0)
    tickets = tables["tickets"]
    done = tickets["opened_date"] + rng.integers(5, 50, len(tickets)) * DAY
    tickets["done_date"] = done.where(done <= AS_OF)
    tickets["x1"] = pd.Series(rng.integers(1, 6, len(tickets))).where(done <= AS_OF)
    tickets["x2"] = np.where(done <= AS_OF, rng.choice(["a", "b"], len(tickets)), "c")
    invoices = tables["invoices"]
    is_old = invoices["invoice_date"] < AS_OF - 30 * DAY
    invoices["x3"] = np.where(is_old & (rng.random(len(invoices)) < 0.3), 9.5, 0)
    leavers = tables["subscriptions"].dropna()["customer_id"]
    is_last = ~invoices.duplicated("customer_id", keep="last")
    is_marked = is_last & invoices["customer_id"].isin(leavers)
    invoices["x4"] = np.where(is_marked & (rng.random(len(invoices)) < 0.3), "p", "q")
    invoices["x5"] = invoices["customer_id"].map(lambda name: int(name[1:]) % 7)
    invoices["refund"] = rng.integers(0, 2, len(invoices))
    return tables


@pytest.mark.slow
def test_planted_late_cells_count_from_their_date_or_are_left_out():
    upload = read(with_planted_cells(), keep_all)
    assert uses_of(upload) == {
        "device": None,
        "minutes": None,
        "priority": None,
        "x1": "done_date",
        "x2": "done_date",
    }
    notes = notes_of(upload)
    assert "the cells of “x1” and “x2” count from “done_date”" in notes
    assert "“x3”. The newest rows lack values" in notes
    assert "“x4”. Only those who have left" in notes
    assert "“amount” and “x5”. Each customer has one value in all rows" in notes
    assert "“refund”. Such cells are filled in or changed later" in notes


def test_the_analyst_may_vouch_for_a_column():
    tables = business(300, 3000)
    tables["invoices"]["status"] = np.resize(["paid", "paid", "declined"], len(tables["invoices"]))
    assert ("Invoices", "status") in read(tables).origin.related.late_columns
    assert uses_of(read(tables, keep_all, known_at_once="invoices.status"))["status"] is None


def test_a_table_with_only_each_customers_last_rows_is_not_used():
    tables = business()
    tables["logins"] = tables["logins"].groupby("customer_id").tail(8)
    tables["last payment"] = tables.pop("invoices").groupby("customer_id").tail(1)
    upload = read(tables)
    assert {each.table for each in upload.origin.related.features.values()} == {"Tickets"}
    assert notes_of(upload).count("seems to keep only each customer's last rows") == 2


@pytest.mark.parametrize(("days_kept", "one_in"), [(0, 1), (365, 1), (0, 2)])
def test_a_table_from_which_leavers_were_deleted_is_not_used(days_kept, one_in):
    tables = business(1500, 300_000)
    subscriptions = tables["subscriptions"]
    deleted = subscriptions[subscriptions["cancel_date"] <= AS_OF - days_kept * DAY][::one_in]
    logins = tables["logins"]
    upload = read({**tables, "logins": logins[~logins["customer_id"].isin(deleted["customer_id"])]})
    assert {each.table for each in upload.origin.related.features.values()} == {
        "Tickets",
        "Invoices",
    }
    assert "“Logins” has no rows for many of those who left" in notes_of(upload)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_kept_and_logins_are(seed):
    tables = business(2500, 100_000, seed)
    rng = np.random.default_rng(seed)
    noise = {"subscriptions": tables["subscriptions"], "tickets": tables["tickets"]}
    for name in ("pings", "notices"):
        columns = {f"n{number}": rng.normal(size=20_000).round(2) for number in range(4)}
        noise[name] = pd.DataFrame(
            {
                "customer_id": rng.choice(tables["subscriptions"]["customer_id"], 20_000),
                f"{name} date": AS_OF - rng.integers(0, 1095, 20_000) * DAY,
                "kind": rng.choice(list("abcdef"), 20_000),
                **columns,
            }
        )
    related = read_and_choose({**noise, "logins": tables["logins"]}).origin.related
    assert {feature.table for feature in related.features.values()} == {"Logins"}
    assert [gain.table for gain in related.gains if gain.helps] == ["Logins"]
    assert {each.attribute.column for each in related.features.values() if each.attribute} >= {
        "device"
    }


@pytest.mark.slow
def test_the_test_rows_outcomes_have_no_say_in_the_features():
    tables = business()
    first = read_and_choose(tables).origin.related
    # Those who leave in the test window leave on other days of it, and others' logins are added.
    subscriptions = tables["subscriptions"]
    test_start = AS_OF - 89 * DAY
    logins = tables["logins"]
    is_in_test = logins["login_time"] >= test_start
    leavers = subscriptions.loc[subscriptions["cancel_date"] >= test_start, "customer_id"]
    is_of_leaver = logins["customer_id"].isin(leavers) & (
        logins["login_time"] > test_start - 85 * DAY
    )
    logins.loc[is_of_leaver & ~is_in_test, "minutes"] += 40
    second = read_and_choose(tables).origin.related
    assert first.features
    assert (second.features, second.gains) == (first.features, first.gains)


def test_a_flagged_table_is_asked_where_to_cut_and_gets_nothing_until_then(workspace):
    tables = flagged_business(1500, 40_000)
    with on_disk(as_files(tables)) as files:
        spec = DatasetSpec(files, ReadOptions())
        upload, dataset = spec.read()
        assert list(dataset.table.cells) == list(tables["customers"])
        with pytest.raises(AmbiguousInputError, match="On which day were all of these") as asked:
            spec.store(workspace, upload, dataset)
    assert asked.value.choices["2025-03-31"] == "31 March 2025: they left in the last quarter"
    assert read(tables, events_until="").origin.related.question is None
    with pytest.raises(InputError, match="neither a day"):
        read(tables, events_until="03/04/2025")


@pytest.mark.slow
def test_a_cut_before_the_leaving_gives_features_and_one_after_it_is_asked_again():
    tables = flagged_business()
    upload = read_and_choose(tables, events_until=LAST_QUARTER.date())
    dataset = dataset_of(upload)
    related = upload.origin.related
    assert related.question is None
    assert 0.03 < related.gains[0].gain < 0.25
    assert dataset.schema.order_column_names[0] == ("Logins 6 months back",)
    alone = dataset_of(read({"customers": tables["customers"]}))
    assert (split_dataset(dataset).test == split_dataset(alone).test).all()

    too_late = read_and_choose(tables, events_until="2025-06-30").origin.related
    assert too_late.features == {}
    assert (
        "By 30 June 2025, the events of those who left had already stopped"
        in too_late.question.text
    )


def test_a_row_for_each_month_is_cut_before_its_month():
    rows = monthly_rows(300)
    calls = rows[["Customer ID"]].assign(**{"Call date": rows["Month"] + 14 * DAY})
    calls = pd.concat([calls, calls.assign(**{"Call date": rows["Month"]})])
    upload = read({"monthly": rows, "calls": calls})
    assert upload.origin.related.question is None
    is_first = (rows["Month"] == "2024-01-01").to_numpy()
    days_without = dataset_of(upload).column_numbers("Days without calls")
    assert np.isnan(days_without[is_first]).all()
    assert set(days_without[~is_first]) == {14, 15, 16}
