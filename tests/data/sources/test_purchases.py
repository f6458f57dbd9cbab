from datetime import date

import numpy as np
import pandas as pd
import pytest

from churnlab.data.inference.infer_schema import change_role
from churnlab.data.schema import Role
from churnlab.data.sources.logs import database
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.evaluation.splits import split_dataset
from tests.data.forms import Form
from tests.support import csv_bytes, monthly_rows, purchase_log, read_dataset, upload_of

CUTOFF = {"cutoff": date(2024, 10, 1), "window": 60}


def past(dataset):
    """The features at the latest cut-off."""
    return (
        dataset.features.iloc[dataset.rated_rows]
        .set_index(dataset.ids[dataset.rated_rows])
        .sort_index()
    )


def test_one_customer_by_hand():
    lines = [
        ("2024-01-01", 10),
        ("2024-07-04", 20),
        ("2024-07-04", 5),
        ("2024-09-21", 40),
        ("2024-09-25", -15),
    ]
    own = pd.DataFrame(
        [("A", pd.Timestamp(day), amount) for day, amount in lines],
        columns=["Customer", "Date", "Amount"],
    )
    dataset = read_dataset(pd.concat([purchase_log(), own]), **CUTOFF)
    gaps = np.array([185, 79])
    assert past(dataset).loc["A"].to_dict() == pytest.approx(
        {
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
            **{
                f"Days ago, purchase {n} back": ago
                for n, ago in enumerate([10, 89, 274, *[np.nan] * 5], start=1)
            },
            **{
                f"Spend, purchase {n} back": spent
                for n, spent in enumerate([40, 25, 10, *[np.nan] * 5], start=1)
            },
        },
        abs=0.005,
        nan_ok=True,
    )


def test_outcomes_and_todays_rows_agree_with_pandas():
    log = purchase_log()
    dataset, bought = read_dataset(log, **CUTOFF), log[log["Amount"] > 0]
    known = dataset.labels >= 0
    last_days = pd.to_datetime(dataset.table.cells["As of"][known])
    assert last_days.nunique() == 9
    for last_day, ids in dataset.ids[known].groupby(last_days):
        after = (bought["Date"] - last_day).dt.days
        active = set(bought["Customer"][after.between(-59, 0)])
        returned = set(bought["Customer"][after.between(1, 60)])
        assert (set(ids), set(ids[dataset.labels[ids.index] == 1])) == (active, active - returned)
    split = split_dataset(dataset)
    assert last_days[split.test[known]].min() - last_days[
        split.development[known]
    ].max() == pd.Timedelta(days=60)
    now = dataset.current_rows
    silence = (
        bought["Date"].max() - bought.groupby("Customer", sort=False)["Date"].max()
    ).dt.days + 1
    assert dict(
        zip(dataset.ids[now], dataset.features["Days since last purchase"][now], strict=True)
    ) == dict(silence)
    assert set(dataset.ids[now][dataset.already[now]]) == set(silence.index[silence > 60])
    assert (dataset.labels[now] == -1).all()


@pytest.mark.parametrize("window", [60, None])
@pytest.mark.parametrize("seed", range(2))
def test_nothing_from_the_cutoff_on_changes_a_feature(seed, window):
    log, rng, settings = purchase_log(), np.random.default_rng(seed), CUTOFF | {"window": window}
    early, late = log[log["Date"] < "2024-10-01"], log[log["Date"] >= "2024-10-01"]
    late = late.sample(frac=rng.uniform(0.4, 2), replace=True, random_state=seed)
    late = late.assign(
        Customer=rng.choice([*log["Customer"].unique(), "new", ""], len(late)),
        Date=pd.Timestamp("2024-10-01") + pd.to_timedelta(rng.integers(0, 200, len(late)), "D"),
        Amount=rng.normal(50, 500, len(late)).round(2),
    )
    first, changed = (
        read_dataset(log, **settings),
        read_dataset(pd.concat([late, early]), **settings),
    )
    pd.testing.assert_frame_equal(past(first), past(changed))
    assert set(first.ids[first.labels == 1]) != set(changed.ids[changed.labels == 1])


def test_a_purchase_on_the_day_before_the_cutoff_does():
    log = purchase_log()
    extra = log.head(1).assign(Date=pd.Timestamp("2024-09-30 23:59"))
    assert (
        past(read_dataset(pd.concat([log, extra]), **CUTOFF)).loc[
            log["Customer"][0], "Days since last purchase"
        ]
        == 1
    )


@pytest.mark.parametrize(("pace", "window"), [(6, 7), (40, 45), (200, 120)])
def test_the_window_follows_the_gaps_and_fits_the_log(pace, window):
    days = pd.date_range("2024-01-01", "2025-02-10", freq=f"{pace}D")
    log = pd.DataFrame(
        [(f"c{n}", day, 1.5) for n in range(60) for day in days],
        columns=["Customer", "Order date", "Amount"],
    )
    used = upload_of(log).origin.purchases.used
    assert (used.window, (days[-1].date() - used.cutoff).days + 1) == (window, window)


@pytest.mark.parametrize("seed", range(10))
def test_a_log_in_a_random_form_gives_the_same_customers(seed):
    log, form = purchase_log(120), Form.random(np.random.default_rng(seed))
    pd.testing.assert_frame_equal(
        form.read_back(log).table.cells, read_dataset(log).table.cells, obj=str(form)
    )


def test_columns_are_found_without_telling_names_and_in_several_files():
    log = purchase_log()
    expected = read_dataset(log).features
    odd = log.assign(Beleg=range(len(log)), Anz=np.arange(len(log)) % 3).set_axis(
        ["Wer", "Wann", "Wert", "Beleg", "Anz"], axis=1
    )
    for files in (
        odd,
        csv_bytes(log, header=False),
        {"a": log.head(999), "b": log.iloc[999:, ::-1]},
    ):
        pd.testing.assert_frame_equal(read_dataset(files).features, expected)


def test_a_price_is_multiplied_and_a_total_is_not():
    log = purchase_log()
    lines = log.assign(Quantity=2 * np.sign(log["Amount"]), UnitPrice=log["Amount"].abs())
    spend = [
        read_dataset(frame).features["Total spend"].sum()
        for frame in (log, lines, lines.drop(columns="Amount"))
    ]
    assert spend == pytest.approx([spend[0], spend[0], 2 * spend[0]])


def test_bad_lines_are_counted_and_a_mistyped_year_does_not_end_the_log():
    log = purchase_log().astype({"Date": str, "Amount": str})
    bad = [
        ("", "2024-05-01", "5"),
        ("00001", "someday", "5"),
        ("00001", "2042-05-01", "5"),
        ("00001", "2024-05-01", "?!"),
    ]
    upload = upload_of(pd.concat([log, pd.DataFrame(bad, columns=log.columns)]))
    assert upload.origin.purchases.last_day.year == 2024
    for words in (
        "without a customer",
        "with no readable date",
        "dated long after",
        "without a readable amount",
    ):
        assert any(note.startswith(f"1 line {words}") for note in upload.table.notes)


def test_doubts_are_questions():
    log = purchase_log()
    early = log[log["Date"].dt.day <= 12]
    with pytest.raises(AmbiguousInputError, match="What comes first"):
        read_dataset(Form(date="%d/%m/%Y").save(early))
    pd.testing.assert_frame_equal(
        read_dataset(Form(date="%d/%m/%Y").save(early), dates="day").features,
        read_dataset(early).features,
    )
    with pytest.raises(AmbiguousInputError, match="Which column holds the amount") as asked:
        read_dataset(log.rename(columns={"Amount": "Net value"}).assign(**{"Gross value": 1.5}))
    assert list(asked.value.choices) == ["Net value", "Gross value"]


@pytest.mark.parametrize(
    ("settings", "cause"),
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
def test_settings_that_cannot_work(settings, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset(purchase_log(), **settings)


def test_tables_of_customers_are_not_taken_for_logs():
    log = purchase_log()
    for frame in (
        log.drop_duplicates("Customer"),
        monthly_rows(),
        monthly_rows().rename(columns={"Churn": "X"}),
    ):
        assert read_dataset(frame).schema.built_from is None
    assert read_dataset(log, rows="customers").rows == len(log)


def test_a_doubtful_kind_of_row_is_asked_about():
    log = purchase_log()
    flagged = log.assign(Cancelled=np.where(log.index % 30, "No", "Yes"))
    with pytest.raises(AmbiguousInputError, match="What are its rows") as asked:
        read_dataset(flagged)
    assert [
        read_dataset(flagged, rows=answer).schema.outcome.column for answer in asked.value.choices
    ] == [
        "Churned",
        "Cancelled",
    ]
    subscriptions = log.assign(Status=np.where(log.index % 4, "active", "canceled"))
    assert read_dataset(subscriptions).schema.outcome.column == "Status"


def test_nothing_is_counted_twice_or_unpaid():
    log = purchase_log()
    early, late = log[log["Date"] < "2024-09-01"], log[log["Date"] >= "2024-06-01"]
    lines = (
        log.assign(**{"Order ID": log.index})
        .rename(columns={"Amount": "Order total"})
        .loc[log.index.repeat(2)]
    )
    failed = pd.concat(
        [log.assign(Status="paid"), log.assign(Status="Failed", Customer="00001").head(200)]
    )
    floats = {"a": early, "b": late.assign(Customer=late["Customer"] + ".0")}
    for files in ({"a": early, "b": late}, lines, failed, floats):
        pd.testing.assert_frame_equal(read_dataset(files).features, read_dataset(log).features)


def test_two_orders_of_one_day_and_price_are_two():
    web = purchase_log().assign(Amount=9.5, **{"Order ID": lambda log: log.index})
    shop = web.head(300).assign(**{"Order ID": range(-300, 0)})
    dataset = read_dataset({"web": web, "shop": shop})
    assert dataset.features["Total spend"][dataset.current_rows].sum() == 9.5 * (len(web) + 300)


def test_a_built_table_keeps_its_customers_apart():
    dataset = read_dataset(purchase_log())
    with pytest.raises(InputError, match="holds this table together"):
        change_role(dataset.table, dataset.schema, "Customer", Role.CATEGORY)


def test_the_purchases_own_date_and_amount_are_taken():
    log = purchase_log()
    first = log.groupby("Customer")["Date"].transform("min")
    crowded = log.rename(columns={"Amount": "Total incl. VAT"}).assign(
        **{"First purchase date": first, "Weight": 0.5}
    )
    pd.testing.assert_frame_equal(read_dataset(crowded).features, read_dataset(log).features)


def test_a_hole_is_named_and_a_log_of_debits_refused():
    log = purchase_log()
    assert (
        "no line between 30 April 2024 and 1 June"
        in upload_of(log[log["Date"].dt.month != 5]).table.notes[-1]
    )
    with pytest.raises(InputError, match="turn the signs round"):
        read_dataset(log.assign(Amount=-log["Amount"]))


def test_a_log_larger_than_memory_spills_to_disk(monkeypatch):
    monkeypatch.setattr(database, "MEMORY", "90MB")
    rng, lines = np.random.default_rng(0), 2_500_000
    who = np.array([f"customer-with-a-rather-long-name-{n}" for n in range(300)])
    days = pd.date_range("2024-01-01", periods=300).strftime("%Y-%m-%d")
    columns = {
        "Customer": pd.Categorical.from_codes(rng.integers(0, 300, lines), who),
        "Amount": np.ones(lines, int),
    }
    log = pd.DataFrame(
        columns | {"Date": pd.Categorical.from_codes(rng.integers(0, 300, lines), days)}
    )
    dataset = read_dataset(log.to_parquet())
    assert dataset.features["Total spend"][dataset.current_rows].sum() == lines
