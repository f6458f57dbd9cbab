"""An outcome and an ID are found by their values, whatever the headings say."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from churnlab.cli.main import main
from churnlab.data.dataset import Dataset
from churnlab.data.inference.later_outcomes import later_file_labels
from churnlab.data.schema import Role
from tests.data.inference.tables import anonymised, left_out, simulate_members
from tests.support import dataset_of, real_file, table_of


def run_command(tmp_path, command, frame, *options):
    path = tmp_path / "members.csv"
    frame.to_csv(path, index=False)
    return CliRunner().invoke(main, [command, str(path), *options])


def inspected(tmp_path, frame, *options):
    return json.loads(run_command(tmp_path, "inspect", frame, "--json", *options).stdout)


def outcome_columns(left):
    """Return several ways in which an export marks its leavers. The first column is the outcome."""
    rng = np.random.default_rng(1)
    year = np.where(left, rng.choice(["2023", "2024"], len(left)), "")
    month = np.where(left, rng.integers(1, 13, len(left)).astype(str), "")
    days = pd.date_range("2022-01-01", periods=len(left)).strftime("%Y-%m-%d")
    day = np.where(left, days, "")
    status = np.where(left, "zamkniety", rng.choice(["czynny", "nowy"], len(left), p=[0.8, 0.2]))
    return {
        "flag": {"odszedl": left.astype(int)},
        "words": {"odszedl": np.where(left, "tak", "nie")},
        "flag for staying": {"czynny": (~left).astype(int)},
        "year": {"rok": year, "miesiac": month},
        "year or zero": {"rok": np.where(left, year, "0")},
        "flag and day": {"usuniety": left.astype(int), "koniec": day},
        "status and day": {"stan": status, "koniec": day},
    }


@pytest.mark.parametrize("way", outcome_columns(np.array([True])))
def test_the_first_answer_offered_marks_the_leavers(tmp_path, way):
    members, left = simulate_members()
    frame = members.assign(**outcome_columns(left)[way])
    report = inspected(tmp_path, frame)
    assert report["target"] is None
    first = report["candidates"][0]
    assert first["positives"] == left.sum()
    dataset = dataset_of(frame, target=first["target"], positive=first["positive"])
    assert dataset.labels.tolist() == left.tolist()
    assert set(dataset.features) == set(members) - {"kod"}


def test_a_flag_in_the_middle_is_first_if_a_date_agrees_with_it(tmp_path):
    members, left = simulate_members()
    columns = outcome_columns(left)["flag and day"]
    members.insert(3, "usuniety", columns["usuniety"])
    members.insert(5, "koniec", columns["koniec"])
    frame = members.assign(zgoda=(np.arange(len(left)) % 4 == 0).astype(int))
    assert inspected(tmp_path, frame)["candidates"][0]["target"] == "usuniety"


def test_a_flag_that_others_predict_comes_before_a_last_one_that_none_does(tmp_path):
    members, left = simulate_members()
    consents = np.random.default_rng(1).random(len(left)) < 0.3
    frame = members.assign(odszedl=left.astype(int), zgoda=consents.astype(int))
    assert inspected(tmp_path, frame)["candidates"][0]["target"] == "odszedl"


@pytest.mark.parametrize(
    ("way", "headings"),
    [
        ("flag", ["cancelou"]),
        ("year", ["cancellation_year", "cancellation_month"]),
        ("flag and day", ["is_deleted", "end_date"]),
    ],
)
@pytest.mark.parametrize("classes", [["P1", "P2", "P3"], ["Economy", "Business"]])
def test_name_and_values_together_need_no_question(way, headings, classes):
    members, left = simulate_members()
    members["class"] = np.random.default_rng(1).choice(classes, len(left))
    columns = dict(zip(headings, outcome_columns(left)[way].values(), strict=True))
    dataset = dataset_of(members.assign(**columns))
    assert dataset.schema.outcome.column == headings[0]
    assert dataset.schema.outcome.words.positive == "Left"
    assert dataset.labels.tolist() == left.tolist()
    assert left_out(dataset.schema) == dict.fromkeys(headings[1:], "sure")


@pytest.mark.parametrize("heading", ["free_cancellation", "cancellable", "cancelled_orders"])
def test_a_flag_about_something_else_is_only_offered(heading):
    members, left = simulate_members()
    assert dataset_of(members.assign(**{heading: left.astype(int)})).schema.outcome is None


def test_a_later_year_of_leaving_counts_too():
    members, left = simulate_members()
    first = dataset_of(members.assign(cancellation_year=outcome_columns(left)["year"]["rok"]))
    later = table_of(members.assign(cancellation_year=np.where(left, "2025", "")))
    assert later_file_labels(Dataset(later, first.schema), first).tolist() == left.tolist()


def test_the_commands_name_the_candidates_and_the_option(tmp_path):
    members, left = simulate_members()
    frame = members.assign(odszedl=np.where(left, "tak", "nie"))
    assert "--target odszedl --positive tak" in run_command(tmp_path, "inspect", frame).stdout
    refusal = run_command(tmp_path, "train", frame)
    assert refusal.exit_code == 2
    assert f"“odszedl” is “tak” ({left.sum()} rows)" in refusal.stderr
    assert "--target and --positive" in refusal.stderr


@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize(("low", "high"), [(100_000, 999_999), (1, 5000)])
def test_a_number_that_predicts_nothing_is_the_id(place, low, high):
    members, left = simulate_members()
    numbers = low + np.random.default_rng(1).choice(high - low, len(left), replace=False)
    frame = members.drop(columns="kod").assign(churned=left)
    frame.insert(place, "karta", numbers)
    dataset = dataset_of(frame)
    assert dataset.schema.id_column == "karta"
    assert "karta" not in dataset.features


@pytest.mark.parametrize("goes_with", ["the outcome", "the fee", "nothing"])
def test_an_income_is_no_id_though_it_never_repeats(goes_with):
    members, left = simulate_members(300)
    rng = np.random.default_rng(1)
    incomes = {
        "the outcome": rng.uniform(3e6, 9e6, 300) - 1.5e6 * left,
        "the fee": 1e5 * members["oplata"] + rng.uniform(0, 9e5, 300),
        "nothing": rng.lognormal(14, 1, 300),
    }
    frame = members.drop(columns="kod").assign(churned=left)
    frame.insert(0, "dochod", incomes[goes_with].round().astype(int))
    assert frame["dochod"].is_unique
    assert dataset_of(frame).schema.column("dochod").role is Role.NUMBER


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "positive"),
    [
        ("telco/WA_Fn-UseC_-Telco-Customer-Churn.csv", "Churn", "Yes"),
        ("bigml/churn-bigml-80.csv", "Churn", "True"),
        ("../more-data/benchmark/heloc/heloc_dataset_v1.csv", "RiskPerformance", "Bad"),
        ("../more-data/benchmark/eudirectlapse/eudirectlapse.csv", "lapse", "1"),
    ],
)
def test_a_public_files_outcome_comes_first_under_meaningless_headings(
    tmp_path, name, target, positive
):
    frame, headings = anonymised(table_of(real_file(name)).cells.head(4000))
    first = inspected(tmp_path, frame)["candidates"][0]
    assert [first["target"], first["positive"]] == [headings[target], positive]
