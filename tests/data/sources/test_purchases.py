"""Logs of purchases: how they are recognised and repaired, and the customers built from them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from churnlab.data.inference.role_changes import change_role
from churnlab.data.schema import Role
from churnlab.data.sources.logs import database
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.evaluation.splits import split_dataset
from tests.data.forms import Form
from tests.support import csv_bytes, monthly_rows, purchase_log, read_dataset, upload_of

CUTOFF_AND_WINDOW = {"cutoff": date(2024, 10, 1), "window": 60}


def features_at_cutoff(dataset):
    """Return the features at the latest cut-off, indexed by the customers' IDs."""
    rows = dataset.rated_rows
    return dataset.features.iloc[rows].set_index(dataset.ids[rows]).sort_index()


def assert_same_features(log, *variants, **options):
    """Assert that other forms of a log, read with the `options`, give the plain log's features."""
    expected = read_dataset(log).features
    for files in variants:
        pd.testing.assert_frame_equal(read_dataset(files, **options).features, expected)


def total_spend_today(dataset):
    return dataset.features["Total spend"][dataset.current_rows].sum()


def test_one_customer_by_hand():
    days = ["2024-01-01", "2024-07-04", "2024-07-04", "2024-09-21", "2024-09-25"]
    lines = pd.DataFrame(
        {"Customer": "A", "Date": pd.to_datetime(days), "Amount": [10, 20, 5, 40, -15]}
    )
    dataset = read_dataset(pd.concat([purchase_log(), lines]), **CUTOFF_AND_WINDOW)

    gaps = np.array([185, 79])
    expected = {
        "Days since last purchase": 10,
        "Days since first purchase": 274,
        "Purchases": 3,
        "Purchases in 30 days": 1,
        "Purchases in 90 days": 2,
        "Change in purchases": 2,
        "Days between purchases": 132,
        "Irregularity": gaps.std(ddof=1) / 132,
        "Usual gaps gone by": 10 / 132,
        "Total spend": 60,
        "Spend a month": 60 / 274 * 30.4375,
        "Average purchase": 25,
        "Last purchase": 40,
        "Spend in 90 days": 65,
        "Change in spend": 65,
        "Returns": 1,
        "Percent returned": 20,
    }
    last_purchases = [(10, 40), (89, 25), (274, 10)] + [(np.nan, np.nan)] * 5
    for back, (days_ago, spend) in enumerate(last_purchases, start=1):
        expected[f"Days ago, purchase {back} back"] = days_ago
        expected[f"Spend, purchase {back} back"] = spend
    features = features_at_cutoff(dataset).loc["A"].to_dict()
    assert features == pytest.approx(expected, abs=0.005, nan_ok=True)


def test_outcomes_agree_with_pandas():
    log = purchase_log()
    purchases = log[log["Amount"] > 0]
    dataset = read_dataset(log, **CUTOFF_AND_WINDOW)
    is_labelled = dataset.labels >= 0
    last_days = pd.to_datetime(dataset.table.cells["As of"][is_labelled])
    assert last_days.nunique() == 9
    for last_day, ids in dataset.ids[is_labelled].groupby(last_days):
        days_after = (purchases["Date"] - last_day).dt.days
        active = set(purchases["Customer"][days_after.between(-59, 0)])
        bought_again = set(purchases["Customer"][days_after.between(1, 60)])
        assert set(ids) == active
        assert set(ids[dataset.labels[ids.index] == 1]) == active - bought_again

    split = split_dataset(dataset)
    first_tested = last_days[split.test[is_labelled]].min()
    last_learned = last_days[split.development[is_labelled]].max()
    assert first_tested - last_learned == pd.Timedelta(days=60)


def test_todays_rows_agree_with_pandas():
    log = purchase_log()
    purchases = log[log["Amount"] > 0]
    last_purchase = purchases.groupby("Customer", sort=False)["Date"].max()
    days_silent = (purchases["Date"].max() - last_purchase).dt.days + 1

    dataset = read_dataset(log, **CUTOFF_AND_WINDOW)
    today = dataset.current_rows
    ids = dataset.ids[today]
    recency = dataset.features["Days since last purchase"][today]
    assert dict(zip(ids, recency, strict=True)) == dict(days_silent)
    assert set(ids[dataset.is_inactive[today]]) == set(days_silent.index[days_silent > 60])
    assert (dataset.labels[today] == -1).all()


@pytest.mark.slow
@pytest.mark.parametrize("window", [60, None])
@pytest.mark.parametrize("seed", range(2))
def test_nothing_from_the_cutoff_on_changes_a_feature(seed, window):
    rng = np.random.default_rng(seed)
    log = purchase_log()
    early = log[log["Date"] < "2024-10-01"]
    late = log[log["Date"] >= "2024-10-01"]
    late = late.sample(frac=rng.uniform(0.4, 2), replace=True, random_state=seed)
    late = late.assign(
        Customer=rng.choice([*log["Customer"].unique(), "new", ""], len(late)),
        Date=pd.Timestamp("2024-10-01") + pd.to_timedelta(rng.integers(0, 200, len(late)), "D"),
        Amount=rng.normal(50, 500, len(late)).round(2),
    )
    options = CUTOFF_AND_WINDOW | {"window": window}
    original = read_dataset(log, **options)
    changed = read_dataset(pd.concat([late, early]), **options)
    pd.testing.assert_frame_equal(features_at_cutoff(original), features_at_cutoff(changed))
    assert set(original.ids[original.labels == 1]) != set(changed.ids[changed.labels == 1])


@pytest.mark.slow
def test_a_purchase_on_the_day_before_the_cutoff_changes_a_feature():
    log = purchase_log()
    extra = log.head(1).assign(Date=pd.Timestamp("2024-09-30 23:59"))
    features = features_at_cutoff(read_dataset(pd.concat([log, extra]), **CUTOFF_AND_WINDOW))
    assert features.loc[log["Customer"][0], "Days since last purchase"] == 1


def test_only_figures_of_a_fixed_period_or_of_one_purchase_are_compared_for_drift():
    dataset = read_dataset(purchase_log().assign(Quantity=1))
    columns = dataset.schema.columns
    assert {column.name for column in columns if not dataset.source.changes_with_time(column)} == {
        "Purchases in 30 days",
        "Purchases in 90 days",
        "Spend in 90 days",
        "Average purchase",
        "Last purchase",
        "Items per purchase",
    }


@pytest.mark.parametrize(("gap", "window"), [(6, 7), (40, 45), (200, 120)])
def test_the_window_follows_the_gaps_and_fits_the_log(gap, window):
    days = pd.date_range("2024-01-01", "2025-02-10", freq=f"{gap}D")
    lines = [(f"c{number}", day, 1.5) for number in range(60) for day in days]
    log = pd.DataFrame(lines, columns=["Customer", "Order date", "Amount"])
    used = upload_of(log).origin.purchases.used
    assert used.window == window
    assert (days[-1].date() - used.cutoff).days + 1 == window


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
def test_a_log_in_a_random_form_gives_the_same_customers(seed):
    log = purchase_log(120)
    form = Form.random(np.random.default_rng(seed))
    expected = read_dataset(log).table.cells
    pd.testing.assert_frame_equal(form.read_back(log).table.cells, expected, obj=str(form))


@pytest.mark.slow
def test_columns_are_found_without_telling_names_and_in_several_files():
    log = purchase_log()
    in_german = log.set_axis(["Wer", "Wann", "Wert"], axis=1)
    in_german = in_german.assign(Beleg=range(len(log)), Anz=np.arange(len(log)) % 3)
    without_header = csv_bytes(log, header=False)
    in_two_column_orders = {"a": log.head(999), "b": log.iloc[999:, ::-1]}
    assert_same_features(log, in_german, without_header, in_two_column_orders)


@pytest.mark.slow
def test_a_price_is_multiplied_and_a_total_is_not():
    def spend(frame):
        return read_dataset(frame).features["Total spend"].sum()

    log = purchase_log()
    with_prices = log.assign(Quantity=2 * np.sign(log["Amount"]), UnitPrice=log["Amount"].abs())
    plain_spend = spend(log)
    assert spend(with_prices) == pytest.approx(plain_spend)
    assert spend(with_prices.drop(columns="Amount")) == pytest.approx(2 * plain_spend)


def test_bad_lines_are_counted_and_a_mistyped_year_does_not_end_the_log():
    log = purchase_log().astype({"Date": str, "Amount": str})
    bad_line_by_note = {
        "1 line without a customer": ("", "2024-05-01", "5"),
        "1 line with no readable date": ("00001", "someday", "5"),
        "1 line dated long after": ("00001", "2042-05-01", "5"),
        "1 line without a readable amount": ("00001", "2024-05-01", "?!"),
    }
    bad_lines = pd.DataFrame(list(bad_line_by_note.values()), columns=log.columns)
    upload = upload_of(pd.concat([log, bad_lines]))
    assert upload.origin.purchases.last_day.year == 2024
    for start in bad_line_by_note:
        assert any(note.startswith(start) for note in upload.table.notes)


@pytest.mark.slow
def test_an_open_order_of_day_and_month_is_asked_about():
    log = purchase_log()
    early_in_month = log[log["Date"].dt.day <= 12]
    day_first = Form(date="%d/%m/%Y").save(early_in_month)
    with pytest.raises(AmbiguousInputError, match="What comes first"):
        read_dataset(day_first)
    assert_same_features(early_in_month, day_first, dates="day")


def test_two_possible_amounts_are_asked_about():
    log = purchase_log().rename(columns={"Amount": "Net value"}).assign(**{"Gross value": 1.5})
    with pytest.raises(AmbiguousInputError, match="Which column holds the amount") as question:
        read_dataset(log)
    assert list(question.value.choices) == ["Net value", "Gross value"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            {"cutoff": date(2024, 12, 1), "window": 60},
            "choose a cut-off from 8 January 2024 to 1 November",
        ),
        ({"cutoff": date(2020, 1, 1)}, "purchases before the cut-off"),
        ({"window": 400}, "shorter one"),
        ({"customer": "Date"}, "does not tell customers apart"),
        ({"customer": "Who"}, "no column “Who”"),
        ({"date_column": "Amount"}, "cannot be read as dates"),
    ],
)
def test_options_that_cannot_work_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(purchase_log(), **options)


def test_tables_of_customers_are_not_taken_for_logs():
    log = purchase_log()
    one_line_each = log.drop_duplicates("Customer")
    with_unnamed_flag = monthly_rows().rename(columns={"Churn": "X"})
    for frame in (one_line_each, monthly_rows(), with_unnamed_flag):
        assert read_dataset(frame).schema.built_from is None
    assert read_dataset(log, rows="customers").row_count == len(log)


@pytest.mark.slow
def test_a_doubtful_kind_of_row_is_asked_about():
    log = purchase_log()
    flagged = log.assign(Cancelled=np.where(log.index % 30, "No", "Yes"))
    with pytest.raises(AmbiguousInputError, match="What are its rows") as question:
        read_dataset(flagged)
    schemas = [read_dataset(flagged, rows=answer).schema for answer in question.value.choices]
    assert [schema.outcome.column for schema in schemas] == ["Churned", "Cancelled"]

    subscriptions = log.assign(Status=np.where(log.index % 4, "active", "canceled"))
    assert read_dataset(subscriptions).schema.outcome.column == "Status"


@pytest.mark.slow
def test_nothing_is_counted_twice_or_unpaid():
    log = purchase_log()
    early = log[log["Date"] < "2024-09-01"]
    late = log[log["Date"] >= "2024-06-01"]
    overlapping = {"a": early, "b": late}
    overlapping_with_float_ids = {"a": early, "b": late.assign(Customer=late["Customer"] + ".0")}
    orders = log.assign(**{"Order ID": log.index}).rename(columns={"Amount": "Order total"})
    repeating_totals = orders.loc[log.index.repeat(2)]
    failed = log.assign(Status="Failed", Customer="00001").head(200)
    with_failed_payments = pd.concat([log.assign(Status="paid"), failed])
    assert_same_features(
        log, overlapping, overlapping_with_float_ids, repeating_totals, with_failed_payments
    )


def test_two_orders_of_one_day_and_price_are_two():
    web = purchase_log().assign(Amount=9.5)
    web["Order ID"] = web.index
    shop = web.head(300).assign(**{"Order ID": range(-300, 0)})
    assert total_spend_today(read_dataset({"web": web, "shop": shop})) == 9.5 * (len(web) + 300)


def test_a_built_table_keeps_its_customers_apart():
    dataset = read_dataset(purchase_log())
    with pytest.raises(InputError, match="holds this table together"):
        change_role(dataset.table, dataset.schema, "Customer", Role.CATEGORY)


@pytest.mark.slow
def test_the_purchases_own_date_and_amount_are_taken():
    log = purchase_log()
    crowded = log.rename(columns={"Amount": "Total incl. VAT"})
    crowded["First purchase date"] = log.groupby("Customer")["Date"].transform("min")
    crowded["Weight"] = 0.5
    assert_same_features(log, crowded)


def test_a_missing_month_is_pointed_out():
    log = purchase_log()
    notes = upload_of(log[log["Date"].dt.month != 5]).table.notes
    assert "no line between 30 April 2024 and 1 June" in notes[-1]


def test_a_log_of_debits_is_refused():
    log = purchase_log()
    with pytest.raises(InputError, match="turn the signs round"):
        read_dataset(log.assign(Amount=-log["Amount"]))


@pytest.mark.slow
def test_a_log_larger_than_memory_spills_to_disk(monkeypatch):
    monkeypatch.setattr(database, "MEMORY_LIMIT", "90MB")
    rng = np.random.default_rng(0)
    line_count = 2_500_000
    ids = np.array([f"customer-with-a-rather-long-name-{number}" for number in range(300)])
    days = pd.date_range("2024-01-01", periods=300).strftime("%Y-%m-%d")
    log = pd.DataFrame(
        {
            "Customer": pd.Categorical.from_codes(rng.integers(0, 300, line_count), ids),
            "Amount": np.ones(line_count, int),
            "Date": pd.Categorical.from_codes(rng.integers(0, 300, line_count), days),
        }
    )
    assert total_spend_today(read_dataset(log.to_parquet())) == line_count
