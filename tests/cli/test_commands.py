import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from churnlab.cli.main import main
from tests.support import PNG, purchase_log


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, customers):
    monkeypatch.chdir(tmp_path)
    customers.to_csv("c.csv", index=False)
    customers.drop(columns="Churn").to_csv("open.csv", index=False)
    Path("picture.csv").write_bytes(PNG)


def run(line):
    return CliRunner().invoke(main, line.split())


def as_json(line):
    result = run(f"{line} --json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def test_inspect_stores_nothing(customers, home):
    found = as_json("inspect c.csv c.csv --exclude region")
    assert (found["rows"], found["target"], found["positives"]) == (
        2400,
        "Churn",
        2 * (customers["Churn"] == "Yes").sum(),
    )
    assert {"name": "Region", "role": "excluded", "reason": "Your choice"} in found["columns"]
    assert as_json("inspect open.csv")["target"] is None
    assert not home.exists()


def test_segment_on_chosen_columns_and_assign(customers):
    found = as_json(
        "segment c.csv --method csvw --k 2-3 --column lines --column contract --column Payment"
    )
    assert found["columns"] == list(found["weights"][0]) == ["Contract", "Lines", "Payment"]
    assert (found["indices"]["silhouette"], found["measured_on"]) == (found["silhouette"], 1200)
    assert as_json(f"assign {found['run']} open.csv --out out.csv")["k"] == found["k"]
    assert pd.read_csv("out.csv")["segment"].value_counts().sort_index().tolist() == found["sizes"]
    assert "Davies-Bouldin" in run("segment c.csv --method pfcm --k 3").stdout
    for line, cause in [
        (f"assign {found['run']} c.csv --out c.csv", "overwrite"),
        (f"assign {found['run']} c.csv --out o.csv --k 7", "Choose one of 2, 3"),
        ("segment c.csv --column Height", "no column “Height”"),
        ("segment c.csv --column Lines --exclude Lines", "--include"),
    ]:
        assert (run(line).exit_code, cause in run(line).stderr) == (2, True)


def test_a_system_with_its_baselines_and_an_estimate(workspace):
    quick, paper = (
        as_json(f"train c.csv --model pso-composite --estimate {more}")
        for more in ("", "--preset paper")
    )
    assert (quick["expected_seconds"], paper["expected_seconds"] > 15, workspace.runs()) == (
        120,
        True,
        [],
    )
    trained = as_json(
        "train c.csv --model aoafs-hdlcp --with-baselines --trials 1 --subsets 3 --epochs 2"
    )
    assert [other["model"] for other in trained["baselines"]] == [
        "logistic",
        "tree",
        "svm",
        "sgd",
        "rmsprop",
    ]
    assert [one.models[0].members[0].steps for one in workspace.runs()] == [
        2,
        None,
        None,
        None,
        2,
        2,
    ]
    for option in ("--preset paper", "--with-baselines", "--epochs 2", "--time-steps 0"):
        refused = run(f"train c.csv --model xgboost {option}")
        assert (refused.exit_code, "Error: XGBoost" in refused.stderr) == (2, True)


def test_train_on_chosen_columns():
    trained = as_json("train c.csv --model logistic --optimizer teo --trials 2 --subsets 20")
    assert (trained["subsets"], trained["kept"]["Contract"], "Region" in trained["kept"]) == (
        20,
        4,
        False,
    )
    assert as_json(f"score {trained['run']} open.csv --out out.csv")["rows"] == 1200
    assert "is a model" in run(f"assign {trained['run']} c.csv --out o.csv").stderr


def test_segment_train_score_and_list(customers):
    segments = as_json("segment c.csv --k 2-4")
    assert (segments["k"], sum(segments["sizes"])) == (3, 1200)
    trained = as_json(
        f"train c.csv --model xgboost --optimizer random --trials 3 --segments {segments['run']}"
    )
    assert trained["trials"] == 3
    assert trained["metrics"]["roc_auc"] > 0.75
    assert as_json(f"score {trained['run']} open.csv --out out.csv")["rows"] == 1200
    assert pd.read_csv("out.csv")["Customer ID"].equals(customers["Customer ID"])
    assert [found["run"] for found in as_json("runs")["runs"]] == [segments["run"], trained["run"]]
    assert "XGBoost with segments" in run("runs").stdout
    for line, cause in [
        (f"score {segments['run']} c.csv --out o.csv", "holds segments"),
        (f"score {trained['run']} c.csv --out ./c.csv", "overwrite"),
        (f"score {trained['run']} c.csv --out nowhere/o.csv", "nowhere"),
    ]:
        assert (run(line).exit_code, cause in run(line).stderr) == (2, True)


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("inspect c.csv", "1,200 rows"),
        ("segment open.csv --k 3", "3 segments"),
        ("train c.csv --model logistic --trials 1", "95% interval"),
        ("models", "xgboost"),
    ],
)
def test_plain_output(line, shown):
    assert shown in run(line).stdout


def test_models_lists_the_ranges():
    assert {model["name"]: model["ranges"] for model in as_json("models")["models"]}["xgboost"][
        "depth"
    ] == "1 to 8"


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
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert workspace.datasets() == []


def test_a_question_names_the_options_that_answer_it():
    log = purchase_log()
    log[log["Date"].dt.day <= 12].to_csv("log.csv", index=False, date_format="%d/%m/%Y")
    asked = run("inspect log.csv")
    assert (asked.exit_code, "--dates day" in asked.stderr, "--dates month" in asked.stderr) == (
        2,
        True,
        True,
    )
    trained = as_json("train log.csv --dates day --window 60 --model logistic --trials 1")
    scored = as_json(f"score {trained['run']} log.csv --dates day --out scores.csv")
    assert scored["rows"] == as_json("inspect log.csv --dates day")["customers"]
    assert (
        "--rows customers" in run("inspect log.csv --dates day --window 60 --target Amount").stderr
    )
