from datetime import date

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from churnlab.data.schema import SNAPSHOT_DAY, Role
from churnlab.data.sources.subscriptions.snapshots.layout import TENURE_MONTHS
from churnlab.data.status import Status
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.evaluation.splits import split_dataset
from tests.data.forms import HABITS, Form
from tests.futures import CLUB, INTERCONNECT
from tests.support import read_dataset, real_file, upload_of


@pytest.fixture(scope="module")
def export():
    return simulate_business(1500).export


def days_of(dataset):
    return pd.to_datetime(dataset.table.cells[SNAPSHOT_DAY].astype(str))


def snapshots_until(dataset, day):
    rows = (days_of(dataset) <= day).to_numpy()
    keys = pd.MultiIndex.from_arrays([dataset.ids[rows], days_of(dataset)[rows]])
    return dataset.features[rows].set_index(keys).sort_index().astype(object)


def statuses(dataset):
    return dict(
        zip(dataset.ids[dataset.latest_rows], dataset.statuses[dataset.latest_rows], strict=True)
    )


def test_every_snapshot_agrees_with_pandas(export):
    dataset = read_dataset(export, as_of=AS_OF.date())
    day = days_of(dataset)
    own = export.set_index("customer_id").loc[dataset.ids].reset_index()
    known = dataset.labels >= 0
    left = own["cancel_date"] <= day + pd.Timedelta(days=90)
    assert (dataset.labels[known] == left[known]).all()
    assert dataset.features[TENURE_MONTHS][known].to_numpy() == pytest.approx(
        ((day - own["start_date"]).dt.days / 30.4375)[known], abs=0.051
    )
    for one, ids in dataset.ids[known].groupby(day[known]):
        active = (export["start_date"] <= one) & ~(export["cancel_date"] <= one)
        assert set(ids) == set(export["customer_id"][active])
    assert set(dataset.ids[dataset.active_rows]) == set(
        export["customer_id"][export["cancel_date"].isna()]
    )


@pytest.mark.parametrize("window", [30, 45, 90, 180])
def test_no_training_label_reaches_into_the_test_window(export, window):
    dataset = read_dataset(export, as_of=AS_OF.date(), window=window)
    split = split_dataset(dataset)
    day = days_of(dataset)
    assert set(day[split.test]) == {AS_OF - pd.Timedelta(days=window)}
    latest_end = day[split.development].max() + pd.Timedelta(days=window)
    assert pd.Timedelta(0) <= day[split.test].min() - latest_end < pd.Timedelta(days=30)
    assert pd.Series(split.fold).groupby(dataset.ids).nunique().max() == 1


@pytest.mark.parametrize("seed", range(3))
def test_nothing_dated_after_a_snapshot_changes_its_features(export, seed):
    rng = np.random.default_rng(seed)
    day = AS_OF - pd.Timedelta(days=240)
    later = day + pd.to_timedelta(rng.integers(1, 240, len(export)), "D").to_numpy()
    upgrades = export[export["cancel_date"].isna()].head(300)
    first = pd.concat(
        [export, upgrades.assign(start_date=upgrades["start_date"] + pd.Timedelta(days=40), mrr=7)]
    )
    first = first[first["start_date"] <= AS_OF].reset_index(drop=True)
    past = first[first["start_date"] <= day]
    other_ends = pd.Series(rng.choice(later, len(past)), past.index).where(
        rng.random(len(past)) < 0.3
    )
    past = past.assign(
        cancel_date=past["cancel_date"].where(past["cancel_date"] <= day, other_ends)
    )
    newer = export.assign(start_date=later, cancel_date=pd.NaT, plan="Team", mrr=999).sample(
        500, random_state=seed
    )
    before, after = (
        read_dataset(frame, as_of=AS_OF.date()) for frame in (first, pd.concat([newer, past]))
    )
    assert before.features["Subscriptions running"].max() == 2
    pd.testing.assert_frame_equal(snapshots_until(before, day), snapshots_until(after, day))
    assert before.rate != after.rate


def test_a_customer_has_left_when_no_subscription_is_running(export):
    rows = [
        ("changed plan", "2024-01-01", "2024-06-30", 10),
        ("changed plan", "2024-07-01", None, 20),
        ("two", "2024-01-01", None, 10),
        ("two", "2024-03-01", None, 5),
        ("two", "2024-03-01", None, 5),
        ("two", "2024-04-01", "2024-05-01", 99),
        ("came back", "2023-01-01", "2023-06-01", 10),
        ("came back", "2025-05-31", None, 30),
        ("gone", "2023-01-01", "2024-01-01", 10),
        ("term ahead", "2025-01-01", "2031-01-01", 10),
        ("waiting", "2025-09-01", None, 10),
    ]
    own = pd.DataFrame(rows, columns=["customer_id", "start_date", "cancel_date", "mrr"])
    own = own.astype({"start_date": "datetime64[ns]", "cancel_date": "datetime64[ns]"})
    dataset = read_dataset(pd.concat([export, own]), as_of=AS_OF.date())
    today = dataset.features.iloc[dataset.latest_rows].set_index(dataset.ids[dataset.latest_rows])
    assert today.loc[
        ["changed plan", "two", "came back"], [TENURE_MONTHS, "mrr"]
    ].to_numpy().tolist() == [
        [17.9, 20],
        [17.9, 15],
        [1.0, 30],
    ]
    found = statuses(dataset)
    assert [found[name] for name in ("gone", "term ahead", "waiting")] == [
        Status.LEFT,
        Status.ACTIVE,
        Status.NOT_STARTED,
    ]
    assert set(dataset.ids[dataset.labels == 1]) & set(own["customer_id"]) == {"came back", "gone"}


def test_columns_measured_at_the_export_are_left_out_whatever_they_are_called(export):
    rng = np.random.default_rng(0)
    days = (export["cancel_date"].fillna(AS_OF) - export["start_date"]).dt.days
    seen = export["cancel_date"].fillna(AS_OF) - pd.to_timedelta(
        rng.integers(0, 9, len(export)), "D"
    )
    hindsight = {
        "dauer": days // 30,
        "besuche": rng.poisson(days / 200),
        "umsatz": export["mrr"] * (1 + days // 30),
        "nutzung": np.where(export["cancel_date"].isna(), rng.integers(1, 30, len(export)), 0),
        "last_login": seen,
    }
    born = pd.Timestamp("1980-01-01") + pd.to_timedelta(rng.integers(0, 7000, len(export)), "D")
    dataset = read_dataset(export.assign(**hindsight, birth_date=born), end_column="cancel_date")
    assert {column.name for column in dataset.schema.columns if column.leak} == set(hindsight)
    ages = (
        days_of(dataset) - pd.Series(born, export["customer_id"])[dataset.ids].to_numpy()
    ).dt.days
    assert dataset.features["birth_date"].tolist() == ages.tolist()


def test_a_term_that_is_fixed_at_the_start_counts_down_and_one_that_rolls_on_is_left_out(export):
    years = (export["cancel_date"].fillna(AS_OF) - export["start_date"]).dt.days // 365 + 1
    fixed = read_dataset(export.assign(contract_end=export["start_date"] + pd.Timedelta(days=365)))
    assert fixed.features["contract_end"].to_numpy()[fixed.labels >= 0] == pytest.approx(
        365 - 30.4375 * fixed.features[TENURE_MONTHS].to_numpy()[fixed.labels >= 0], abs=2
    )
    rolling = read_dataset(
        export.assign(contract_end=export["start_date"] + pd.to_timedelta(365 * years, "D"))
    )
    assert rolling.schema.column("contract_end").leak == "sure"


def test_the_as_of_day_is_not_moved_by_ends_that_lay_ahead(export):
    rng = np.random.default_rng(0)
    notice = AS_OF + pd.to_timedelta(rng.integers(15, 300, len(export)), "D")
    for share in (0.02, 0.5, 1):
        scheduled = export["cancel_date"].fillna(
            pd.Series(notice).where(rng.random(len(export)) < share)
        )
        dataset = read_dataset(export.assign(cancel_date=scheduled))
        assert (AS_OF.date() - dataset.as_of).days in range(4)
        assert len(dataset.active_rows) == pytest.approx(export["cancel_date"].isna().sum(), abs=3)


def test_a_closed_cohort_is_followed_to_its_last_ending_and_a_doubt_is_asked_about():
    export = simulate_business(6000, "steady").export
    cohort = export[export["start_date"] <= "2024-06-30"]
    assert (AS_OF.date() - read_dataset(cohort).as_of).days in range(4)
    thinned = cohort.assign(
        cancel_date=cohort["cancel_date"].mask(
            cohort["cancel_date"].gt("2024-06-30") & (cohort.index % 2 == 0)
        )
    )
    with pytest.raises(AmbiguousInputError, match="When was the file exported") as asked:
        read_dataset(thinned)
    assert [
        str(read_dataset(thinned, as_of=answer).as_of) for answer in asked.value.choices
    ] == list(asked.value.choices)


def test_dates_that_cannot_be_right_are_counted_and_named(export):
    frame = export.astype({"start_date": "str", "cancel_date": "str"})
    frame.loc[0:2, ["start_date", "cancel_date"]] = ["2024-05-01", "2024-04-01"]
    frame.loc[3:4, "cancel_date"] = "2024-02-31"
    frame.loc[5, ["start_date", "cancel_date"]] = ["", ""]
    frame.loc[6, "cancel_date"] = "9999-12-31"
    dataset = read_dataset(frame)
    notes = " ".join(dataset.table.notes)
    assert "3 rows with an end before the start, such as “2024-05-01” and “2024-04-01”" in notes
    assert "2 rows with a date in “cancel_date” that cannot be read" in notes
    assert "1 subscription never started" in notes
    assert dataset.statuses[:7].tolist() == [Status.LEFT] * 5 + [Status.NOT_STARTED, Status.ACTIVE]
    assert not set(dataset.ids[dataset.labels >= 0]) & set(frame["customer_id"][:6])
    with pytest.raises(InputError, match="end before the start"):
        read_dataset(export.dropna(), start_column="cancel_date", end_column="start_date")
    with pytest.raises(InputError, match="cannot be read as of 1 January 2019"):
        read_dataset(export, as_of=date(2019, 1, 1))


def test_a_short_history_shortens_the_window_and_then_sets_customers_aside():
    export = simulate_business(12_000, growth="growing").export

    def since(days):
        return read_dataset(export[export["start_date"] > AS_OF - pd.Timedelta(days=days)]).schema

    assert [(one.outcome_days, one.tests_latest) for one in map(since, (400, 150, 58))] == [
        (90, True),
        (30, True),
        (30, False),
    ]
    with pytest.raises(InputError, match="a longer history"):
        since(25).required_outcome()


def test_few_leavers_lengthen_the_window():
    assert read_dataset(simulate_business(400).export).schema.outcome_days > 90


def test_a_flag_must_agree_with_the_dates(export):
    left = export["cancel_date"].notna()
    agreeing = export.assign(Churn=np.where(left, "Yes", "No"))
    dataset = read_dataset(agreeing)
    assert (dataset.source.is_dated, dataset.schema.column("Churn").role) == (True, Role.EXCLUDED)
    assert upload_of(agreeing, rows="customers").schema is None
    assert (
        upload_of(export.assign(Churn=np.where(left & (export.index % 2 == 0), "Yes", "No"))).schema
        is None
    )


def test_dates_without_telling_names_are_asked_for(export):
    unnamed = export.rename(columns={"start_date": "alku", "cancel_date": "loppu"})
    with pytest.raises(AmbiguousInputError, match="day on which a customer left") as asked:
        read_dataset(unnamed)
    assert list(asked.value.choices) == ["loppu", ""]
    assert read_dataset(unnamed, end_column="loppu").rate == read_dataset(export).rate
    assert upload_of(unnamed, end_column="").schema is None


@pytest.mark.parametrize("spelling", HABITS["date"])
def test_any_spelling_of_the_dates_gives_the_same_snapshots(export, spelling):
    found, clean = read_dataset(Form(date=spelling).save(export)), read_dataset(export)
    assert (found.as_of, found.labels.tolist()) == (clean.as_of, clean.labels.tolist())


def test_interconnect_is_learned_from_the_months_in_which_endings_are_recorded():
    upload = upload_of(real_file(INTERCONNECT))
    dataset = read_dataset(real_file(INTERCONNECT))
    assert (dataset.labels[dataset.rated_rows].sum(), len(dataset.rated_rows)) == (460, 5390)
    assert upload.origin.subscriptions.monthly_rate == pytest.approx(0.08, abs=0.005)
    assert dataset.schema.column("TotalCharges").leak == "sure"


def test_club():
    upload = upload_of(real_file(CLUB))
    assert (upload.schema.as_of, upload.origin.counts["left"]) == (date(2013, 11, 29), 3143)


@pytest.mark.parametrize(
    ("name", "left", "not_started"),
    [
        ("outcome_future_dates", 167, 0),
        ("outcome_billing_export", 184, 63),
        ("outcome_end_date_or_no", 189, 0),
    ],
)
def test_who_has_left_in_the_shared_cases(name, left, not_started):
    counts = upload_of(real_file(f"../cases/{name}.csv")).origin.counts
    assert (counts["left"], counts["not_started"]) == (left, not_started)


def test_the_time_to_a_renewal_is_a_feature_only_where_leaving_peaks_there():
    def renewal_columns(frame):
        return [name for name in read_dataset(frame).features if "anniversary" in name]

    assert renewal_columns(simulate_business(3000, "rising").export) == []
    yearly = simulate_business(3000, "renewals").export
    assert renewal_columns(yearly) == ["Months to anniversary"]
    first_renewal = (yearly["cancel_date"] - yearly["start_date"]).dt.days == 365
    two_years = yearly.assign(cancel_date=yearly["cancel_date"].mask(first_renewal))
    assert renewal_columns(two_years) == ["Months to two-year anniversary"]


def test_an_email_address_joins_the_subscriptions_of_one_customer(export):
    rows = export.rename(columns={"customer_id": "email"}).assign(
        email=lambda frame: frame["email"] + "@example.com"
    )
    successors = (
        rows.dropna()
        .head(300)
        .assign(start_date=lambda frame: frame["cancel_date"], cancel_date=pd.NaT)
    )
    both = pd.concat([rows, successors], ignore_index=True)
    dataset = read_dataset(both.assign(subscription_id=both.index))
    assert len(dataset.active_rows) == export["cancel_date"].isna().sum() + 300


def test_a_leaver_without_a_date_has_left_and_the_export_day_is_no_ending(export):
    left = export["cancel_date"].notna()
    undated = export["cancel_date"].mask(export.index % 25 == 0)
    dataset = read_dataset(
        export.assign(cancel_date=undated, status=np.where(left, "cancelled", "active"))
    )
    assert dataset.already[dataset.latest_rows].tolist() == left.tolist()
    assert "marked as left, with no end date" in " ".join(dataset.table.notes)
    stamped = read_dataset(
        export.assign(cancel_date=export["cancel_date"].fillna(AS_OF + pd.Timedelta(days=1)))
    )
    assert stamped.labels.tolist() == read_dataset(export).labels.tolist()
