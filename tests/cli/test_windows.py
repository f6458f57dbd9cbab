"""How commands learn the window that a probability covers: from options, a tenure, or dates."""

from pathlib import Path

import pandas as pd
import pytest

from benchmarks.businesses import simulate_business
from tests.cli.commands import json_output, refusal

pytestmark = pytest.mark.slow

QUICK_MODEL = "--model logistic --trials 1"


def test_a_bare_flag_is_asked_about_once_and_only_for_amounts(customers):
    customers.to_csv("table.csv", index=False)
    trained = json_output(f"train table.csv {QUICK_MODEL}")
    run = trained["run"]
    assert trained["window_days"] is None
    json_output(f"score {run} table.csv --out scores.csv")
    assert list(pd.read_csv("scores.csv")) == [
        "Customer ID",
        "probability",
        "status",
        "may_contact",
    ]
    json_output(f"report {run} --out report.html")
    assert "there are no amounts" in Path("report.html").read_text(encoding="utf-8")

    dry_run = f"campaign {run} --dry-run"
    assert "--left-within ever" in refusal(dry_run)
    assert json_output(f"{dry_run} --value 500")["contacts"] > 0
    quarter = json_output(f"{dry_run} --left-within 3")
    # The answer is remembered, until another is given.
    assert json_output(dry_run) == quarter
    year = json_output(f"{dry_run} --left-within 12")
    assert quarter["window_days"] == 91
    assert year["window_days"] == 365
    assert year["contacts"] < quarter["contacts"]


def test_left_at_any_time_needs_a_tenure_or_a_rate():
    table = simulate_business(1500).tenure_table()
    table.to_csv("tenure.csv", index=False)
    run = json_output(f"train tenure.csv --left-within ever --window 60 {QUICK_MODEL}")["run"]
    assert json_output(f"campaign {run} --out list.csv --left-within ever")["window_days"] == 60
    assert set(pd.read_csv("list.csv")["Window in days"]) == {60}

    in_days = table.rename(columns={"tenure_months": "Tenure"})
    in_days["Tenure"] *= 30
    in_days.to_csv("days.csv", index=False)
    assert "--tenure-unit days" in refusal("inspect days.csv --left-within ever")

    table.drop(columns="tenure_months").to_csv("no_tenure.csv", index=False)
    run = json_output(f"train no_tenure.csv --left-within ever {QUICK_MODEL}")["run"]
    assert "--true-rate 0.02" in refusal(f"campaign {run} --dry-run")
    assert json_output(f"campaign {run} --dry-run --true-rate 0.02")["window_days"] == 30


def test_subscriptions_from_inspect_to_scores():
    # Under these names, the two dates are not recognised.
    export = simulate_business(1500).export.rename(columns={"start_date": "a", "cancel_date": "b"})
    export.to_csv("export.csv", index=False)
    as_of = "2025-03-31"
    has_left = export["b"] <= as_of
    is_active = ~has_left & (export["a"] <= as_of)
    options = f"--start a --end b --as-of {as_of} --window 60"
    assert "--end b" in refusal("inspect export.csv")
    assert "Leave --left-within out" in refusal(f"inspect export.csv {options} --left-within 3")

    inspected = json_output(f"inspect export.csv {options}")
    assert inspected["rows"] == 1500
    assert inspected["positives"] == has_left.sum()
    assert inspected["window_days"] == 60
    assert inspected["as_of"] == as_of

    run = json_output(f"train export.csv {options} {QUICK_MODEL}")["run"]
    assert json_output(f"score {run} export.csv --out scores.csv")["as_of"] == as_of
    scores = pd.read_csv("scores.csv")
    assert scores["customer_id"].tolist() == export["customer_id"].tolist()
    assert (scores["status"] == "left").tolist() == has_left.tolist()
    assert scores["probability"].notna().tolist() == is_active.tolist()
    assert scores["value"].notna().tolist() == is_active.tolist()
