"""The commands inspect, segment, assign, train, score, runs and models, on simulated customers."""

from pathlib import Path

import pandas as pd
import pytest

from tests.cli.commands import json_output, refusal, text_output
from tests.support import PNG, purchase_log


@pytest.fixture(autouse=True)
def input_files(in_empty_folder, customers):
    """Customers with their outcome in c.csv and without it in open.csv, and a misnamed picture."""
    customers.to_csv("c.csv", index=False)
    customers.drop(columns="Churn").to_csv("open.csv", index=False)
    Path("picture.csv").write_bytes(PNG)


def test_inspect_stores_nothing(customers, home):
    inspected = json_output("inspect c.csv c.csv --exclude region")
    assert inspected["rows"] == 2400
    assert inspected["target"] == "Churn"
    assert inspected["positives"] == 2 * (customers["Churn"] == "Yes").sum()
    assert {"name": "Region", "role": "excluded", "reason": "Your choice"} in inspected["columns"]
    assert json_output("inspect open.csv")["target"] is None
    assert not home.exists()


@pytest.mark.slow
def test_segment_on_chosen_columns_and_assign():
    segments = json_output(
        "segment c.csv --method csvw --k 2-3 --column lines --column contract --column Payment"
    )
    assert segments["columns"] == list(segments["weights"][0]) == ["Contract", "Lines", "Payment"]
    assert segments["indices"]["silhouette"] == segments["silhouette"]
    assert segments["measured_on"] == 1200
    assert "Davies-Bouldin" in text_output("segment c.csv --method pfcm --k 3")

    run = segments["run"]
    assert json_output(f"assign {run} open.csv --out out.csv")["k"] == segments["k"]
    sizes = pd.read_csv("out.csv")["segment"].value_counts().sort_index()
    assert sizes.tolist() == segments["sizes"]

    assert "overwrite" in refusal(f"assign {run} c.csv --out c.csv")
    assert "Choose one of 2, 3" in refusal(f"assign {run} c.csv --out o.csv --k 7")
    assert "no column “Height”" in refusal("segment c.csv --column Height")
    assert "--include" in refusal("segment c.csv --column Lines --exclude Lines")


@pytest.mark.slow
def test_a_system_with_its_baselines_and_an_estimate(workspace):
    estimate = "train c.csv --model pso-composite --estimate"
    assert json_output(estimate)["expected_seconds"] == 120
    assert json_output(f"{estimate} --preset paper")["expected_seconds"] > 15
    assert workspace.runs() == []

    trained = json_output(
        "train c.csv --model aoafs-hdlcp --with-baselines --trials 1 --subsets 3 --epochs 2"
    )
    baselines = [baseline["model"] for baseline in trained["baselines"]]
    assert baselines == ["logistic", "tree", "svm", "sgd", "rmsprop"]
    # Only the networks take the limit on epochs.
    epochs = [run.models[0].members[0].steps for run in workspace.runs()]
    assert epochs == [2, None, None, None, 2, 2]

    for option in ("--preset paper", "--with-baselines", "--epochs 2", "--time-steps 0"):
        assert "Error: XGBoost" in refusal(f"train c.csv --model xgboost {option}")


@pytest.mark.slow
def test_train_with_feature_selection():
    trained = json_output("train c.csv --model logistic --optimizer teo --trials 2 --subsets 20")
    assert trained["subsets"] == 20
    assert trained["kept"]["Contract"] == 4
    assert "Region" not in trained["kept"]
    assert json_output(f"score {trained['run']} open.csv --out out.csv")["rows"] == 1200
    assert "is a model" in refusal(f"assign {trained['run']} c.csv --out o.csv")


@pytest.mark.slow
def test_segment_train_score_and_list(customers):
    segments = json_output("segment c.csv --k 2-4")
    segment_run = segments["run"]
    assert segments["k"] == 3
    assert sum(segments["sizes"]) == 1200

    trained = json_output(
        f"train c.csv --model xgboost --optimizer random --trials 3 --segments {segment_run}"
    )
    train_run = trained["run"]
    assert trained["trials"] == 3
    assert trained["metrics"]["roc_auc"] > 0.75

    assert json_output(f"score {train_run} open.csv --out out.csv")["rows"] == 1200
    assert pd.read_csv("out.csv")["Customer ID"].equals(customers["Customer ID"])
    assert [listed["run"] for listed in json_output("runs")["runs"]] == [segment_run, train_run]
    assert "XGBoost with segments" in text_output("runs")

    assert "holds segments" in refusal(f"score {segment_run} c.csv --out o.csv")
    assert "overwrite" in refusal(f"score {train_run} c.csv --out ./c.csv")
    assert "nowhere" in refusal(f"score {train_run} c.csv --out nowhere/o.csv")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("inspect c.csv", "1,200 rows"),
        ("segment open.csv --k 3", "3 segments"),
        ("train c.csv --model logistic --trials 1", "95% interval"),
        ("models", "xgboost"),
    ],
)
def test_plain_output(line, expected):
    assert expected in text_output(line)


def test_models_lists_the_ranges():
    ranges = {model["name"]: model["ranges"] for model in json_output("models")["models"]}
    assert ranges["xgboost"]["depth"] == "1 to 8"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train picture.csv", "picture"),
        ("train missing.csv", "does not exist"),
        ("train open.csv", "--target"),
        ("train c.csv --target nope", "no column “nope”"),
        ("train c.csv --positive Maybe", "never holds “Maybe”"),
        ("train c.csv --exclude Churn", "outcome"),
        ("train c.csv --model magic", "magic"),
        ("train c.csv --budget nan", "--budget"),
        ("segment c.csv --k 9-2", "rising range"),
        ("score nothing c.csv --out o.csv", "no run “nothing”"),
    ],
)
def test_mistakes_exit_with_2_and_store_nothing(line, cause, workspace):
    assert cause in refusal(line)
    assert workspace.datasets() == []


@pytest.mark.slow
def test_a_question_names_the_options_that_answer_it():
    log = purchase_log()
    # With no day above 12, the dates could have the day first or the month first.
    log[log["Date"].dt.day <= 12].to_csv("log.csv", index=False, date_format="%d/%m/%Y")
    question = refusal("inspect log.csv")
    assert "--dates day" in question
    assert "--dates month" in question

    trained = json_output("train log.csv --dates day --window 60 --model logistic --trials 1")
    scored = json_output(f"score {trained['run']} log.csv --dates day --out scores.csv")
    assert scored["rows"] == json_output("inspect log.csv --dates day")["customers"]
    assert "--rows customers" in refusal("inspect log.csv --dates day --window 60 --target Amount")
