import json

import pandas as pd
import pytest
from click.testing import CliRunner

from benchmarks.businesses import simulate_business
from churnlab.cli.main import main

QUICK = ("--model", "logistic", "--trials", "1")


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    result = CliRunner().invoke(main, [*arguments, "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def refusal(*arguments):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 2, result.output
    return result.output


def test_a_bare_flag_is_asked_about_once_and_only_for_amounts(customers, tmp_path):
    customers.to_csv("table.csv", index=False)
    trained = run("train", "table.csv", *QUICK)
    assert trained["window_days"] is None
    run("score", trained["run"], "table.csv", "--out", "scores.csv")
    assert list(pd.read_csv("scores.csv")) == ["Customer ID", "probability", "status"]
    run("report", trained["run"], "--out", "report.html")
    assert "there are no amounts" in (tmp_path / "report.html").read_text("utf-8")
    assert "--left-within ever" in refusal("campaign", trained["run"], "--dry-run")
    assert run("campaign", trained["run"], "--dry-run", "--value", "500")["contacts"] > 0
    quarter = run("campaign", trained["run"], "--dry-run", "--left-within", "3")
    assert run("campaign", trained["run"], "--dry-run") == quarter
    year = run("campaign", trained["run"], "--dry-run", "--left-within", "12")
    assert (quarter["window_days"], year["window_days"]) == (91, 365)
    assert year["contacts"] < quarter["contacts"]


def test_at_any_time_needs_a_tenure_or_a_rate():
    table = simulate_business(1500).tenure_table()
    table.to_csv("tenure.csv", index=False)
    table.drop(columns="tenure_months").to_csv("bare.csv", index=False)
    table.rename(columns={"tenure_months": "Tenure"}).assign(
        Tenure=lambda t: t["Tenure"] * 30
    ).to_csv("days.csv", index=False)
    by_tenure = run("train", "tenure.csv", "--left-within", "ever", "--window", "60", *QUICK)
    assert (
        run("campaign", by_tenure["run"], "--out", "list.csv", "--left-within", "ever")[
            "window_days"
        ]
        == 60
    )
    assert set(pd.read_csv("list.csv")["Window in days"]) == {60}
    assert "--tenure-unit days" in refusal("inspect", "days.csv", "--left-within", "ever")
    bare = run("train", "bare.csv", "--left-within", "ever", *QUICK)["run"]
    assert "--true-rate 0.02" in refusal("campaign", bare, "--dry-run")
    assert run("campaign", bare, "--dry-run", "--true-rate", "0.02")["window_days"] == 30


def test_subscriptions_from_inspect_to_scores():
    export = simulate_business(1500).export.rename(columns={"start_date": "a", "cancel_date": "b"})
    export.to_csv("export.csv", index=False)
    options = ("--start", "a", "--end", "b", "--as-of", "2025-03-31", "--window", "60")
    assert "--end b" in refusal("inspect", "export.csv")
    assert "Leave --left-within out" in refusal(
        "inspect", "export.csv", *options, "--left-within", "3"
    )
    found = run("inspect", "export.csv", *options)
    left = export["b"] <= "2025-03-31"
    assert [found[key] for key in ("rows", "positives", "window_days", "as_of")] == [
        1500,
        left.sum(),
        60,
        "2025-03-31",
    ]
    trained = run("train", "export.csv", *options, *QUICK)
    assert (
        run("score", trained["run"], "export.csv", "--out", "scores.csv")["as_of"] == "2025-03-31"
    )
    scores = pd.read_csv("scores.csv")
    active = ~left & (export["a"] <= "2025-03-31")
    assert scores["customer_id"].tolist() == export["customer_id"].tolist()
    assert (scores["status"] == "left").tolist() == left.tolist()
    assert (
        scores["probability"].notna().tolist()
        == scores["value"].notna().tolist()
        == active.tolist()
    )
