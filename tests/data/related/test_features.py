"""Features of events, against a plain calculation and against a changed future."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.related_business import AS_OF
from tests.data.related.support import business, dataset_of, keep_all, notes_of, read

DAY = pd.Timedelta(days=1)


def random_database(seed):
    """Accounts with a day to cut at, their orders, and the orders' lines of products."""
    rng = np.random.default_rng(seed)

    def days(count, low, high):
        return pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(low, high, count), "D")

    accounts = pd.DataFrame(
        {
            "account_id": [f"A{number}" for number in range(60)],
            "signup_date": days(60, -200, 480),
            "snapshot_date": days(60, 480, 700),
            "size": rng.integers(1, 9, 60),
        }
    )
    ordered = days(900, 0, 730)
    orders = pd.DataFrame(
        {
            "order_id": [f"O{number}" for number in range(900)],
            "account_id": rng.choice([*accounts["account_id"][:55], "gone"], 900),
            "order_date": ordered,
            "closed_date": (ordered + pd.to_timedelta(rng.integers(0, 40, 900), "D")).where(
                rng.random(900) < 0.8
            ),
        }
    )
    orders["rating"] = pd.Series(rng.integers(1, 6, 900)).where(orders["closed_date"].notna())
    products = pd.DataFrame({"product_id": range(500, 530), "shelf": rng.choice(list("abcd"), 30)})
    lines = pd.DataFrame(
        {
            "order_id": rng.choice([*orders["order_id"], "lost"], 2500),
            "product_id": rng.integers(500, 532, 2500),
            "weight": pd.Series(rng.normal(5, 3, 2500).round(1)).mask(rng.random(2500) < 0.1),
        }
    )
    return {"accounts": accounts, "orders": orders, "lines": lines, "products": products}


def plainly_calculated(feature, events, account, first_day):
    """One feature of one account, from its rows of events."""
    counted_on = events[feature.counted_from or "order_date"]
    ago = (account.snapshot_date - counted_on).dt.days
    days = feature.days
    recent = events[ago.between(0, days - 1)]
    cells = recent[feature.attribute.column] if feature.attribute else None
    days_seen = (account.snapshot_date - max(account.signup_date, first_day)).days + 1
    matching = len(recent) if feature.value is None else (cells.astype(str) == feature.value).sum()
    match feature.kind:
        case "count":
            return matching
        case "rate":
            return len(recent) / np.clip(days_seen, 14, days) * 365.25 / 12
        case "recency":
            return ago[ago.between(0, 364)].min() if len(recent) else min(days_seen, 365)
        case "trend":
            before = ago.between(days, 2 * days - 1).sum()
            return len(recent) - before if days_seen >= 2 * days else np.nan
        case "month":
            return ago.between(days - 30, days - 1).sum() if days_seen > days - 30 else np.nan
        case "sum":
            return cells.sum()
        case "average":
            return cells.mean()
        case "share":
            return 100 * matching / len(recent) if len(recent) else np.nan
        case "variety":
            return cells.nunique()
        case "delay":
            return (recent["closed_date"] - recent["order_date"]).dt.days.mean()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_features_equal_a_plain_calculation(seed):
    tables = random_database(seed)
    tables["accounts"]["churn"] = ["Yes", "No"] * 30
    upload = read(tables, keep_all)
    orders = tables["orders"].merge(tables["accounts"][["account_id"]])
    lines = tables["lines"].merge(orders).merge(tables["products"], how="left")
    features = upload.origin.related.features
    assert len({feature.kind for feature in features.values()}) == 10
    accounts = list(tables["accounts"].itertuples())[::3]
    for table, events in {"Orders": orders, "Lines": lines}.items():
        first_day = events["order_date"].min()
        own_events = [events[events["account_id"] == account.account_id] for account in accounts]
        for name, feature in features.items():
            if feature.table == table:
                expected = [
                    plainly_calculated(feature, own, account, first_day)
                    for own, account in zip(own_events, accounts, strict=True)
                ]
                found = dataset_of(upload).column_numbers(name)[::3]
                assert found == pytest.approx(expected, abs=0.0051, nan_ok=True), name


@pytest.mark.slow
def test_nothing_after_a_snapshot_changes_its_features():
    tables = business(400, 12_000)
    rng = np.random.default_rng(0)
    tickets = tables["tickets"]
    closed = tickets["opened_date"] + rng.integers(1, 60, len(tickets)) * DAY
    tickets["closed_date"] = closed.where(closed <= AS_OF)
    tickets["rating"] = pd.Series(rng.integers(1, 6, len(tickets))).where(closed <= AS_OF)
    first = read(tables, keep_all)

    day = AS_OF - 300 * DAY
    logins = tables["logins"]
    is_later = logins["login_time"] >= day + DAY
    logins.loc[is_later, "minutes"] *= 7
    logins.loc[is_later, "customer_id"] = rng.permutation(logins.loc[is_later, "customer_id"])
    tables["logins"] = pd.concat([logins, logins[is_later].head(2000)])
    tables["invoices"] = tables["invoices"].query("invoice_date <= @day or invoice_id % 2 == 0")
    closes_later = tickets["closed_date"] > day
    tickets.loc[closes_later, "rating"] = 6 - tickets["rating"]
    tickets.loc[closes_later, "closed_date"] = (closed + 9 * DAY).clip(upper=AS_OF)
    second = read(tables, keep_all)

    names = list(first.origin.related.features)
    assert "Average rating of tickets in the last 90 days" in names
    is_before = (first.table.cells["Snapshot day"].astype(str) <= str(day.date())).to_numpy()
    is_before = is_before & (first.table.cells["Snapshot status"] == "").to_numpy()
    cells = [upload.table.cells[names].astype(str) for upload in (first, second)]
    assert is_before.sum() > 1000
    pd.testing.assert_frame_equal(cells[0][is_before], cells[1][is_before])
    assert (cells[0][~is_before] != cells[1][~is_before]).any().mean() > 0.5


def test_a_rate_allows_for_a_new_customer_and_a_leaver_is_shown_as_they_were():
    tables = business(300, 1000)
    subscriptions = tables["subscriptions"]
    ends = subscriptions["cancel_date"].fillna(AS_OF + DAY) - DAY
    every_day = [
        pd.date_range(*span) for span in zip(subscriptions["start_date"], ends, strict=True)
    ]
    logins = subscriptions[["customer_id"]].assign(login_date=every_day).explode("login_date")
    dataset = dataset_of(read({"subscriptions": subscriptions, "logins": logins}))
    rows = dataset.features[dataset.features["Months since start"] >= 1]
    assert rows["Logins a month in the last 365 days"].between(28, 33).all()
    assert set(rows["Days without logins"]) == {0}


def test_the_time_before_a_table_starts_is_not_known_and_is_no_inactivity():
    tables = business()
    start = AS_OF - 400 * DAY
    upload = read({**tables, "logins": tables["logins"].query("login_time >= @start")})
    dataset = dataset_of(upload)
    days = pd.to_datetime(dataset.table.cells["Snapshot day"].astype(str))
    counts = dataset.features["Logins in the last 30 days"]
    assert counts[days < start].isna().all()
    assert counts[(days > start + 30 * DAY) & ~dataset.is_inactive].notna().all()
    assert "“Logins” starts on 26 May 2024" in notes_of(upload)


def test_a_row_for_a_whole_month_counts_when_the_month_is_over():
    tables = business()
    logins = tables["logins"]
    month = logins["login_time"].dt.to_period("M").rename("month")
    usage = logins.groupby(["customer_id", month]).size().reset_index(name="sessions")
    upload = read({"subscriptions": tables["subscriptions"], "usage": usage}, keep_all)
    cells = upload.table.cells.astype(str)
    snapshots = cells[cells["Snapshot day"] == "2025-03-02"].set_index("customer_id")
    february = usage[usage["month"] == "2025-02"].set_index("customer_id")["sessions"]
    found = snapshots["Total sessions of usage in the last 30 days"].astype(int)
    assert found.tolist() == february.reindex(found.index, fill_value=0).tolist()
    assert found.sum() > 500
