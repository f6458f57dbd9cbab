"""Finding and correcting the links between tables, and what becomes of rows that do not fit."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.related_business import AS_OF
from churnlab.data.files import limits
from churnlab.errors import AmbiguousInputError, InputError
from tests.data.forms import rows_of, workbook
from tests.data.related.support import (
    business,
    dataset_of,
    keep_all,
    links_of,
    notes_of,
    read,
    read_and_choose,
    roles_of,
)
from tests.support import MARKUP, csv_bytes, purchase_log, upload_of

RATE = "Logins a month in the last 365 days"


def small_business():
    return business(300, 5000)


def features_of(upload):
    return upload.table.cells[list(upload.origin.related.features)].astype(str)


def test_the_order_of_the_files_makes_no_difference():
    tables = small_business()
    related = read(dict(reversed(tables.items()))).origin.related
    assert roles_of(related) == {
        "Subscriptions": "main",
        "Invoices": "events",
        "Tickets": "events",
        "Logins": "events",
    }
    assert links_of(related) == {
        f"{name}.customer_id > Subscriptions.customer_id"
        for name in ("Logins", "Tickets", "Invoices")
    }


@pytest.mark.parametrize("are_numbers", [False, True])
def test_keys_are_found_by_their_values(are_numbers):
    tables = small_business()
    if are_numbers:
        for rows in tables.values():
            rows["customer_id"] = rows["customer_id"].str[1:].astype(int) + 1
    tables["logins"] = tables["logins"].rename(columns={"customer_id": "who", "minutes": "clicks"})
    tables["tickets"] = tables["tickets"].rename(columns={"customer_id": "raised_by"})
    # Row numbers and small counts are among these IDs too, and are no links.
    assert links_of(read(tables).origin.related) == {
        "Logins.who > Subscriptions.customer_id",
        "Tickets.raised_by > Subscriptions.customer_id",
        "Invoices.customer_id > Subscriptions.customer_id",
    }


def test_the_row_numbers_of_a_database_dump_are_no_links():
    tables = small_business()
    for rows in tables.values():
        rows["customer_id"] = rows["customer_id"].str[1:].astype(int) + 1
    dump = {
        "subscriptions": tables["subscriptions"].rename(columns={"customer_id": "id"}),
        "logins": tables["logins"].rename(columns={"customer_id": "user_id"}),
        "comments": tables["tickets"].rename(columns={"customer_id": "post_id"}),
        "campaigns": pd.DataFrame({"id": range(1, 251), "budget": np.arange(250) * 1.5}),
    }
    assert links_of(read(dump).origin.related) == {"Logins.user_id > Subscriptions.id"}


def test_unix_times_as_stripe_exports_them_give_the_same():
    tables = small_business()
    clean = features_of(read(tables))
    rows = tables["subscriptions"]
    for old, new in (("start_date", "created"), ("cancel_date", "canceled_at")):
        rows[new] = (rows.pop(old) - pd.Timestamp("1970-01-01")).dt.total_seconds()
    pd.testing.assert_frame_equal(features_of(read(tables)), clean)


def test_a_workbook_with_a_sheet_for_each_table_gives_the_same():
    tables = business(200, 2000)
    sheets = {name: rows_of(rows.astype(str).fillna("")) for name, rows in tables.items()}
    upload = upload_of({"export.xlsx": workbook(sheets)})
    pd.testing.assert_frame_equal(features_of(upload), features_of(read(tables)), check_like=True)
    assert "went unread" not in notes_of(upload)
    assert (
        upload_of({"export.xlsx": workbook(sheets)}, sheet="subscriptions").origin.related is None
    )


def test_ids_and_dates_as_a_spreadsheet_saves_them_give_the_same():
    tables = small_business()
    for rows in tables.values():
        rows["customer_id"] = rows["customer_id"].str[1:].str.zfill(6)
    clean = features_of(read(tables))
    logins = tables["logins"].astype({"customer_id": int})
    tables["logins"] = csv_bytes(logins, sep=";", date_format="%d/%m/%Y %H:%M")
    pd.testing.assert_frame_equal(features_of(read(tables)), clean)


def test_overlapping_exports_count_once_and_other_tables_with_their_columns_stay_apart():
    tables = small_business()
    logins = tables.pop("logins")
    clean = features_of(read({**tables, "logins": logins}))
    parts = {"logins 2024": logins.head(3000), "logins 2025": logins.iloc[2500:]}
    upload = read({**tables, **parts, "app visits": logins.head(4900)})
    pd.testing.assert_frame_equal(features_of(upload)[[RATE]], clean[[RATE]])
    assert "“Logins” has 500 rows that an earlier file has too" in notes_of(upload)
    assert roles_of(upload.origin.related)["App visits"] == "events"


def test_orphans_are_counted_and_a_repeated_key_multiplies_nothing():
    tables = small_business()
    logins = tables["logins"]
    logins["app_id"] = np.arange(len(logins)) % 21 + 100
    apps = pd.DataFrame({"app_id": range(100, 120), "maker": ["Us", "Them"] * 10})
    plans = pd.DataFrame({"plan": ["Basic", "Plus", "Team"], "support": ["No", "Mail", "Phone"]})
    clean = read({**tables, "apps": apps, "plans": plans}, keep_all)
    tables["logins"] = pd.concat([logins, logins.head(37).assign(customer_id="nobody")])
    repeated = pd.concat([apps, apps.head(2).assign(maker="Other")])
    upload = read(
        {**tables, "apps": repeated, "plans": pd.concat([plans, plans.head(1)])}, keep_all
    )

    shared = clean.table.cells.columns.intersection(upload.table.cells.columns)
    assert {"support", RATE, "Logins with maker “Us” in the last 90 days"} < set(shared)
    pd.testing.assert_frame_equal(upload.table.cells[shared], clean.table.cells[shared])
    notes = notes_of(upload)
    assert "“Logins” has 37 rows with no customer: not used." in notes
    assert "“Apps” has 2 rows whose “app_id” an earlier row has too" in notes
    assert "“Plans” has 1 row whose “plan” an earlier row has too" in notes
    assert f"“Apps” has nothing for {(tables['logins']['app_id'] == 120).sum()} rows" in notes
    (link,) = [link for link in upload.origin.related.links if link.column == "customer_id"][:1]
    assert (link.rows, link.matched) == (len(logins) + 37, len(logins))


@pytest.mark.parametrize(("days", "is_used"), [(10, True), (80, False)])
def test_a_table_that_ends_early_is_named_and_is_no_inactivity(days, is_used):
    tables = business()
    end = AS_OF - pd.Timedelta(days=days - 1)  # noqa: F841 (the query reads it)
    upload = read({**tables, "logins": tables["logins"].query("login_time < @end")})
    assert f"{days} days before 30 June 2025" in notes_of(upload)
    assert (RATE in upload.table.cells) == is_used
    if is_used:
        whole, cut = [
            dataset.features["Logins in the last 30 days"].iloc[dataset.active_rows].mean()
            for dataset in (dataset_of(read(tables)), dataset_of(upload))
        ]
        assert cut == pytest.approx(whole, rel=0.1)


def test_a_table_without_dates_or_without_a_link_is_named():
    tables = small_business()
    tables["devices"] = tables["logins"][["customer_id", "device"]]
    tables["weather"] = pd.DataFrame({"town": ["Ayr", "Bath", "Cork"], "rain": [1.5, 2.5, 0.5]})
    notes = notes_of(read(tables))
    assert "“Devices” has several rows for a customer and no date" in notes
    assert "“Weather” does not lead to a customer: not used." in notes


def test_links_dates_and_the_main_table_can_be_corrected():
    tables = small_business()
    tickets = tables["tickets"]
    tickets["about"] = tickets["customer_id"].to_numpy()[::-1]
    tickets["seen_date"] = tickets["opened_date"] + pd.Timedelta(days=3)
    related = read(
        tables,
        links="tickets.about=subscriptions.customer_id, invoices.customer_id=",
        event_dates="tickets.seen_date",
    ).origin.related
    assert links_of(related) == {
        "Logins.customer_id > Subscriptions.customer_id",
        "Tickets.about > Subscriptions.customer_id",
    }
    assert roles_of(related)["Invoices"] == "unused"
    assert related.tables[2].dated_by == ("Tickets", "seen_date")
    assert read(tables, main_table="invoices").schema.built_from == "purchases"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"links": "tickets.typo=subscriptions.customer_id"}, "names no column"),
        ({"links": "tickets.customer_id"}, "is no link"),
        ({"event_dates": "tickets.priority"}, "holds no dates"),
        ({"main_table": "typo"}, "no table “typo”"),
    ],
)
def test_a_wrong_correction_names_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        read(small_business(), **settings)


def test_dates_that_could_be_read_in_two_ways_are_a_question():
    tables = small_business()
    tickets = tables["tickets"].query("opened_date.dt.day <= 12")
    tables["tickets"] = csv_bytes(tickets, date_format="%d/%m/%Y")
    with pytest.raises(AmbiguousInputError, match="“opened_date” in “Tickets” has dates such as"):
        read(tables)
    assert read(tables, dates="day").origin.related.tables[2].span[0] == min(
        tickets["opened_date"].dt.date
    )


def test_the_limits_are_refusals(monkeypatch):
    tables = small_business()
    tables["replies"] = tables["tickets"][["ticket_id", "opened_date"]].loc[[*range(400)] * 2]
    monkeypatch.setattr("churnlab.data.files.limits.MAX_TABLES", 4)
    with pytest.raises(InputError, match="5 different tables, and at most 4"):
        read(tables)
    monkeypatch.setattr(limits, "MAX_ROWS", 400)
    with pytest.raises(InputError, match="A table that other tables refer to may have 400"):
        read(tables)


def test_names_and_values_never_enter_sql():
    tables = small_business()
    nasty = "x'); DROP TABLE moments; --\""
    logins = tables.pop("logins").replace({"Phone": nasty, "Tablet": MARKUP[1]})
    upload = read({**tables, nasty: logins.rename(columns={"device": nasty})}, keep_all)
    values = {feature.value for feature in upload.origin.related.features.values()}
    assert {nasty, MARKUP[1]} < values


@pytest.mark.slow
def test_a_logs_other_columns_give_features_if_they_tell_something():
    log = purchase_log(1500)
    rng = np.random.default_rng(0)
    log["Till"] = rng.choice(["Left", "Middle", "Right"], len(log))
    assert read_and_choose({"shop": log}).origin.related is None

    # Those who buy from the outlet are mostly the ones who will not stay for long.
    days_left = (log.groupby("Customer")["Date"].transform("max") - log["Date"]).dt.days
    will_stop = log.groupby("Customer")["Date"].transform("max") < "2024-11-15"
    is_outlet = rng.random(len(log)) < np.where(will_stop & (days_left < 90), 0.6, 0.3)
    log["Shelf"] = np.where(is_outlet, "Outlet", "Full price")
    related = read_and_choose({"shop": log}).origin.related
    assert {feature.attribute.column for feature in related.features.values()} >= {"Shelf"}


def test_details_of_a_shops_customers_are_used_unless_they_grew_with_the_purchases():
    log = purchase_log()
    counts = log.groupby("Customer").size()
    people = pd.DataFrame(
        {
            "Customer": counts.index,
            "Region": np.resize(["North", "South", "West"], len(counts)),
            "Stamps": counts.to_numpy() * 2,
            "Loyalty tier": np.where(counts > 8, "Gold", "Plain"),
        }
    )
    upload = read({"people": people, "purchases": log})
    assert upload.schema.built_from == "purchases"
    assert len(upload.table.cells) == len(upload_of(log).table.cells)
    regions = upload.table.cells.astype(str).groupby("Customer")["Region"].first()
    assert regions.tolist() == people.set_index("Customer")["Region"][regions.index].tolist()
    assert [column.name for column in upload.schema.columns if column.leak] == [
        "Stamps",
        "Loyalty tier",
    ]

    lapsed = log.groupby("Customer")["Date"].max().loc[lambda last: last < "2024-09-01"].index
    without_lapsed = people[~people["Customer"].isin(lapsed[::2])]
    assert read({"people": without_lapsed, "purchases": log}).schema.column("Region").leak
