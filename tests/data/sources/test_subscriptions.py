"""Tables with start and end dates: how they are recognised, and the snapshots built from them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from benchmarks.businesses import AS_OF, simulate_business
from churnlab.data.schema import Role
from churnlab.data.sources.subscriptions.snapshots.layout import TENURE_MONTHS
from churnlab.data.status import Status
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.evaluation.splits import split_dataset
from tests.data.forms import HABITS, Form
from tests.data.sources.support import features_until, snapshot_days, statuses_today
from tests.futures import CLUB, INTERCONNECT
from tests.support import read_dataset, real_file, upload_of


@pytest.fixture(scope="module")
def export():
    return simulate_business(1500).export


def days_as_customer(export):
    return (export["cancel_date"].fillna(AS_OF) - export["start_date"]).dt.days


def test_every_snapshot_agrees_with_pandas(export):
    dataset = read_dataset(export, as_of=AS_OF.date())
    days = snapshot_days(dataset)
    subscriptions = export.set_index("customer_id").loc[dataset.ids].reset_index()
    is_labelled = dataset.labels >= 0

    leaves = subscriptions["cancel_date"] <= days + pd.Timedelta(days=90)
    assert (dataset.labels[is_labelled] == leaves[is_labelled]).all()
    months = (days - subscriptions["start_date"]).dt.days / 30.4375
    tenure = dataset.features[TENURE_MONTHS][is_labelled].to_numpy()
    assert tenure == pytest.approx(months[is_labelled], abs=0.051)

    for day, ids in dataset.ids[is_labelled].groupby(days[is_labelled]):
        was_active = (export["start_date"] <= day) & ~(export["cancel_date"] <= day)
        assert set(ids) == set(export["customer_id"][was_active])
    is_active = export["cancel_date"].isna()
    assert set(dataset.ids[dataset.active_rows]) == set(export["customer_id"][is_active])


@pytest.mark.parametrize("window", [30, 45, 90, 180])
def test_no_training_label_reaches_into_the_test_window(export, window):
    dataset = read_dataset(export, as_of=AS_OF.date(), window=window)
    split = split_dataset(dataset)
    days = snapshot_days(dataset)
    assert set(days[split.test]) == {AS_OF - pd.Timedelta(days=window)}
    latest_end = days[split.development].max() + pd.Timedelta(days=window)
    assert pd.Timedelta(0) <= days[split.test].min() - latest_end < pd.Timedelta(days=30)
    assert pd.Series(split.fold).groupby(dataset.ids).nunique().max() == 1


@pytest.mark.parametrize("seed", range(3))
def test_nothing_dated_after_a_snapshot_changes_its_features(export, seed):
    upgrades = export[export["cancel_date"].isna()].head(300)
    upgrades = upgrades.assign(start_date=upgrades["start_date"] + pd.Timedelta(days=40), mrr=7)
    original = pd.concat([export, upgrades])
    original = original[original["start_date"] <= AS_OF].reset_index(drop=True)

    # The same history up to the day, with other endings and other subscriptions after it.
    rng = np.random.default_rng(seed)
    day = AS_OF - pd.Timedelta(days=240)
    later_days = day + pd.to_timedelta(rng.integers(1, 240, len(export)), "D").to_numpy()
    past = original[original["start_date"] <= day]
    other_ends = pd.Series(rng.choice(later_days, len(past)), past.index)
    other_ends = other_ends.where(rng.random(len(past)) < 0.3)
    had_ended = past["cancel_date"] <= day
    past = past.assign(cancel_date=past["cancel_date"].where(had_ended, other_ends))
    newer = export.assign(start_date=later_days, cancel_date=pd.NaT, plan="Team", mrr=999)
    changed = pd.concat([newer.sample(500, random_state=seed), past])

    before = read_dataset(original, as_of=AS_OF.date())
    after = read_dataset(changed, as_of=AS_OF.date())
    assert before.features["Subscriptions running"].max() == 2
    pd.testing.assert_frame_equal(features_until(before, day), features_until(after, day))
    assert before.outcome_rate != after.outcome_rate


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
    cases = pd.DataFrame(rows, columns=["customer_id", "start_date", "cancel_date", "mrr"])
    cases = cases.astype({"start_date": "datetime64[ns]", "cancel_date": "datetime64[ns]"})
    dataset = read_dataset(pd.concat([export, cases]), as_of=AS_OF.date())

    today = dataset.features.iloc[dataset.latest_rows].set_index(dataset.ids[dataset.latest_rows])
    tenure_and_fee = today[[TENURE_MONTHS, "mrr"]]
    assert tenure_and_fee.loc["changed plan"].tolist() == [17.9, 20]
    assert tenure_and_fee.loc["two"].tolist() == [17.9, 15]
    assert tenure_and_fee.loc["came back"].tolist() == [1.0, 30]

    statuses = statuses_today(dataset)
    assert statuses["gone"] == Status.LEFT
    assert statuses["term ahead"] == Status.ACTIVE
    assert statuses["waiting"] == Status.NOT_STARTED
    leavers = set(dataset.ids[dataset.labels == 1])
    assert leavers & set(cases["customer_id"]) == {"came back", "gone"}


def test_columns_measured_at_the_export_are_left_out_whatever_they_are_called(export):
    rng = np.random.default_rng(0)
    days = days_as_customer(export)
    days_idle = pd.to_timedelta(rng.integers(0, 9, len(export)), "D")
    hindsight = {
        "dauer": days // 30,
        "besuche": rng.poisson(days / 200),
        "umsatz": export["mrr"] * (1 + days // 30),
        "nutzung": np.where(export["cancel_date"].isna(), rng.integers(1, 30, len(export)), 0),
        "last_login": export["cancel_date"].fillna(AS_OF) - days_idle,
    }
    born = pd.Timestamp("1980-01-01") + pd.to_timedelta(rng.integers(0, 7000, len(export)), "D")
    dataset = read_dataset(export.assign(**hindsight, birth_date=born), end_column="cancel_date")
    assert {column.name for column in dataset.schema.columns if column.leak} == set(hindsight)

    birthdays = pd.Series(born, export["customer_id"])[dataset.ids].to_numpy()
    ages = (snapshot_days(dataset) - birthdays).dt.days
    assert dataset.features["birth_date"].tolist() == ages.tolist()


def test_a_term_that_is_fixed_at_the_start_counts_down(export):
    dataset = read_dataset(
        export.assign(contract_end=export["start_date"] + pd.Timedelta(days=365))
    )
    past = dataset.features[dataset.labels >= 0]
    days_left = 365 - 30.4375 * past[TENURE_MONTHS].to_numpy()
    assert past["contract_end"].to_numpy() == pytest.approx(days_left, abs=2)


def test_a_term_that_rolls_on_is_left_out(export):
    years_begun = days_as_customer(export) // 365 + 1
    contract_end = export["start_date"] + pd.to_timedelta(365 * years_begun, "D")
    dataset = read_dataset(export.assign(contract_end=contract_end))
    assert dataset.schema.column("contract_end").leak == "sure"


def test_the_as_of_day_is_not_moved_by_ends_that_lay_ahead(export):
    rng = np.random.default_rng(0)
    future_ends = pd.Series(AS_OF + pd.to_timedelta(rng.integers(15, 300, len(export)), "D"))
    for share_with_notice in (0.02, 0.5, 1):
        scheduled = future_ends.where(rng.random(len(export)) < share_with_notice)
        dataset = read_dataset(export.assign(cancel_date=export["cancel_date"].fillna(scheduled)))
        assert 0 <= (AS_OF.date() - dataset.as_of).days <= 3
        assert len(dataset.active_rows) == pytest.approx(export["cancel_date"].isna().sum(), abs=3)


@pytest.mark.slow
def test_a_closed_cohort_is_followed_to_its_last_ending_and_a_doubt_is_asked_about():
    export = simulate_business(6000, "steady").export
    cohort = export[export["start_date"] <= "2024-06-30"]
    assert 0 <= (AS_OF.date() - read_dataset(cohort).as_of).days <= 3

    is_dropped = (cohort["cancel_date"] > "2024-06-30") & (cohort.index % 2 == 0)
    at_half_pace = cohort.assign(cancel_date=cohort["cancel_date"].mask(is_dropped))
    with pytest.raises(AmbiguousInputError, match="When was the file exported") as question:
        read_dataset(at_half_pace)
    assert len(question.value.choices) == 2
    for answer in question.value.choices:
        assert str(read_dataset(at_half_pace, as_of=answer).as_of) == answer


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


def test_swapped_columns_and_an_as_of_day_before_the_file_are_refused(export):
    with pytest.raises(InputError, match="end before the start"):
        read_dataset(export.dropna(), start_column="cancel_date", end_column="start_date")
    with pytest.raises(InputError, match="cannot be read as of 1 January 2019"):
        read_dataset(export, as_of=date(2019, 1, 1))


@pytest.mark.slow
def test_a_short_history_shortens_the_window_and_then_sets_customers_aside():
    export = simulate_business(12_000, growth="growing").export

    def schema_of_last(days):
        return read_dataset(export[export["start_date"] > AS_OF - pd.Timedelta(days=days)]).schema

    for days, window, tests_latest in [(400, 90, True), (150, 30, True), (58, 30, False)]:
        schema = schema_of_last(days)
        assert (schema.outcome_days, schema.tests_latest) == (window, tests_latest)
    with pytest.raises(InputError, match="a longer history"):
        schema_of_last(25).required_outcome()


def test_few_leavers_lengthen_the_window():
    assert read_dataset(simulate_business(400).export).schema.outcome_days > 90


def test_a_flag_must_agree_with_the_dates(export):
    has_left = export["cancel_date"].notna()
    agreeing = export.assign(Churn=np.where(has_left, "Yes", "No"))
    dataset = read_dataset(agreeing)
    assert dataset.source.is_dated
    assert dataset.schema.column("Churn").role == Role.EXCLUDED
    assert upload_of(agreeing, rows="customers").schema is None

    disagreeing = export.assign(Churn=np.where(has_left & (export.index % 2 == 0), "Yes", "No"))
    assert upload_of(disagreeing).schema is None


def test_dates_without_telling_names_are_asked_for(export):
    in_finnish = export.rename(columns={"start_date": "alku", "cancel_date": "loppu"})
    with pytest.raises(AmbiguousInputError, match="day on which a customer left") as question:
        read_dataset(in_finnish)
    assert list(question.value.choices) == ["loppu", ""]
    answered = read_dataset(in_finnish, end_column="loppu")
    assert answered.outcome_rate == read_dataset(export).outcome_rate
    assert upload_of(in_finnish, end_column="").schema is None


@pytest.mark.slow
@pytest.mark.parametrize("spelling", HABITS["date"])
def test_any_spelling_of_the_dates_gives_the_same_snapshots(export, spelling):
    dataset = read_dataset(Form(date=spelling).save(export))
    expected = read_dataset(export)
    assert dataset.as_of == expected.as_of
    assert dataset.labels.tolist() == expected.labels.tolist()


def test_interconnect_is_learned_from_the_months_in_which_endings_are_recorded():
    upload = upload_of(real_file(INTERCONNECT))
    dataset = read_dataset(real_file(INTERCONNECT))
    assert dataset.labels[dataset.rated_rows].sum() == 460
    assert len(dataset.rated_rows) == 5390
    assert upload.origin.subscriptions.monthly_rate == pytest.approx(0.08, abs=0.005)
    assert dataset.schema.column("TotalCharges").leak == "sure"


def test_the_clubs_as_of_day_and_leavers():
    upload = upload_of(real_file(CLUB))
    assert upload.schema.as_of == date(2013, 11, 29)
    assert upload.origin.counts["left"] == 3143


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
    assert counts["left"] == left
    assert counts["not_started"] == not_started


def test_the_time_to_a_renewal_is_a_feature_only_where_leaving_peaks_there():
    def renewal_columns(frame):
        return [name for name in read_dataset(frame).features if "anniversary" in name]

    assert renewal_columns(simulate_business(3000, "rising").export) == []
    yearly = simulate_business(3000, "renewals").export
    assert renewal_columns(yearly) == ["Months to anniversary"]
    left_after_one_year = (yearly["cancel_date"] - yearly["start_date"]).dt.days == 365
    two_yearly = yearly.assign(cancel_date=yearly["cancel_date"].mask(left_after_one_year))
    assert renewal_columns(two_yearly) == ["Months to two-year anniversary"]


def test_an_email_address_joins_the_subscriptions_of_one_customer(export):
    by_email = export.rename(columns={"customer_id": "email"})
    by_email["email"] += "@example.com"
    ended = by_email.dropna().head(300)
    successors = ended.assign(start_date=ended["cancel_date"], cancel_date=pd.NaT)
    subscriptions = pd.concat([by_email, successors], ignore_index=True)
    dataset = read_dataset(subscriptions.assign(subscription_id=subscriptions.index))
    assert len(dataset.active_rows) == export["cancel_date"].isna().sum() + 300


def test_a_leaver_without_a_date_has_left(export):
    has_left = export["cancel_date"].notna()
    partly_undated = export.assign(
        cancel_date=export["cancel_date"].mask(export.index % 25 == 0),
        status=np.where(has_left, "cancelled", "active"),
    )
    dataset = read_dataset(partly_undated)
    assert dataset.is_inactive[dataset.latest_rows].tolist() == has_left.tolist()
    assert "marked as left, with no end date" in " ".join(dataset.table.notes)


def test_the_day_of_the_export_is_no_ending(export):
    stamped = export.assign(cancel_date=export["cancel_date"].fillna(AS_OF + pd.Timedelta(days=1)))
    assert read_dataset(stamped).labels.tolist() == read_dataset(export).labels.tolist()
