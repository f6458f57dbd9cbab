"""Columns that give the outcome away are left out, and honest drivers stay."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.inference.leaks import check_for_leak
from churnlab.data.inference.role_changes import put_column_back
from churnlab.data.schema import Role
from tests.data.inference.tables import left_out, simulate_members
from tests.support import dataset_of, real_file


@pytest.mark.parametrize("seed", range(5))
def test_leaks_go_and_honest_drivers_stay(customers, seed):
    rng = np.random.default_rng(seed)
    left = (customers["Churn"] == "Yes").to_numpy()
    rows = len(left)
    chance = rng.random(len(left))
    sure = {
        "twin": np.where(left, "gone", "here"),
        "filled": np.where(left, rng.integers(1, 99, rows).astype(str), ""),
        "filled for some": np.where(left & (chance < 0.4), "Price", ""),
        "filled with slips": np.where(chance < np.where(left, 0.6, 0.002), "Price", ""),
        "closed with slips": np.where(chance < np.where(left, 0.8, 0.003), "Closed", "Open"),
        "wiped": np.where(left & (chance < 0.7), "", rng.integers(1, 99, rows).astype(str)),
        "with a default": np.where(
            left & (chance < 0.5), rng.choice(list("abcdefghijklmnopq"), rows), "does not apply"
        ),
        "set with hindsight": np.where(
            left, rng.integers(65, 101, rows), rng.integers(5, 81, rows)
        ),
        "the definition": np.where(
            left & (chance < 0.8), rng.integers(91, 400, rows), rng.integers(0, 91, rows)
        ),
        "day": np.where(left, "2024-05-01", ""),
        "Churn score": left * 1.0 + rng.normal(size=rows),
    }
    doubtful = {"upsold": ~left & (chance < 0.15), "moved": left & (np.cumsum(left) <= 35)}
    honest = {
        "Activity": left * 2.3 + rng.normal(size=rows),
        "Transactions": np.where(left, rng.normal(45, 14, rows), rng.normal(69, 23, rows)).round(),
        "Complaints": rng.poisson(np.where(left, 3.5, 0.8)),
        "Tenure": np.where(left, rng.integers(1, 24, rows), rng.integers(1, 72, rows)),
        "Two-year contract": ~left & (chance < 0.3),
        "Deal": np.where(~left & (chance < 0.3), "Long", rng.choice(["Short", "Medium"], rows)),
    }
    schema = dataset_of(customers.assign(**sure, **doubtful, **honest)).schema
    expected = dict.fromkeys(sure, "sure") | dict.fromkeys(doubtful, "doubtful")
    assert {column.name: column.leak for column in schema.with_role(Role.EXCLUDED)} == expected
    assert "check that it was known" in schema.column("Activity").reason


def test_a_column_that_sorts_almost_perfectly_goes_though_no_value_is_pure():
    left = np.repeat([0, 1, 0, 1, 0, 1], [4930, 5, 50, 50, 20, 445])
    finding = check_for_leak("Level", pd.Series(np.repeat([1.0, 2.0, 3.0], [4935, 100, 465])), left)
    assert finding.leak == "sure"
    assert "almost perfectly" in finding.reason


@pytest.mark.parametrize("sign", [1, -1])
def test_a_score_with_hindsight_goes_whichever_way_it_points(sign):
    rng = np.random.default_rng(0)
    left = rng.random(3000) < 0.25
    score = sign * np.where(left, rng.uniform(50, 100, 3000), rng.uniform(0, 80, 3000))
    assert check_for_leak("Mood", pd.Series(score), left.astype(int)).leak == "sure"


@pytest.mark.slow
@pytest.mark.parametrize("rows", [200, 2000, 50_000])
def test_smooth_drivers_of_any_strength_stay(rows):
    rng = np.random.default_rng(rows)
    for _ in range(60):
        driver = rng.choice(
            [rng.normal(size=rows), rng.exponential(size=rows), rng.poisson(1.5, rows)]
        )
        labels = (
            rng.logistic(size=rows)
            < rng.uniform(0.3, 2.2) * (driver - driver.mean()) - rng.uniform(0, 2)
        ).astype(int)
        finding = check_for_leak("x", pd.Series(driver, dtype=float), labels)
        assert finding is None or finding.leak is None, finding


def test_the_evidence_is_given_and_a_leak_can_be_put_back(customers):
    left = customers["Churn"] == "Yes"
    dataset = dataset_of(customers.assign(Why=np.where(left, "Price", "")))
    assert (
        f"all {left.sum()} rows where it is filled in have the outcome"
        in dataset.schema.column("Why").reason
    )
    found_leak = dataset.schema.column("Why")
    assert found_leak.reason == f"Gives the outcome away: {found_leak.leak_evidence}"
    column = put_column_back(dataset.table, dataset.schema, "why").column("Why")
    assert column.role == Role.CATEGORY
    assert column.leak is None
    assert column.leak_evidence == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "target", "leaks"),
    [
        (
            "telco/Telco_customer_churn.xlsx",
            "Churn Label",
            ["Churn Value", "Churn Score", "Churn Reason"],
        ),
        (
            "telco/telco_churn_data.csv",
            "Churn Value",
            ["Churn Category", "Churn Reason", "Customer Satisfaction"],
        ),
    ],
)
def test_telcos_leaks_are_caught_under_meaningless_names(name, target, leaks):
    cells = dataset_of(real_file(name)).table.cells
    names = {name: f"v{number}" for number, name in enumerate(cells)}
    schema = dataset_of(cells.rename(columns=names), target=names[target]).schema
    assert [column.name for column in schema.columns if column.leak] == [
        names[leak] for leak in leaks
    ]


def suspects(schema):
    return [column.name for column in schema.features if "check that it" in column.reason]


@pytest.mark.parametrize("heading", ["contract", "duracao_contrato", "v9"])
@pytest.mark.parametrize(
    "terms", [("Monthly", "Quarterly", "Annual"), ("mensal", "trimestral", "anual"), (1, 3, 12)]
)
def test_a_contract_whose_holders_all_leave_stays_under_any_name(heading, terms):
    members, left = simulate_members()
    term = np.random.default_rng(1).choice(3, len(members), p=[0.22, 0.39, 0.39])
    frame = members.assign(**{heading: np.array(terms)[term]}, churned=left | (term == 0))
    schema = dataset_of(frame).schema
    assert left_out(schema) == {}
    if schema.column(heading).role is Role.CATEGORY:
        assert suspects(schema) == [heading]


@pytest.mark.parametrize("heading", ["plan", "tarif"])
def test_a_plan_that_is_reset_on_leaving_goes_under_any_name(heading):
    members, left = simulate_members()
    rng = np.random.default_rng(1)
    is_reset = left & (rng.random(len(left)) < 0.93)
    plan = np.where(is_reset, "gratis", rng.choice(["S", "M", "L"], len(left)))
    schema = dataset_of(members.assign(**{heading: plan}, churned=left)).schema
    assert left_out(schema) == {heading: "sure"}


def test_a_count_that_is_cleared_for_some_leavers_is_no_contract():
    members, left = simulate_members()
    rng = np.random.default_rng(1)
    lines = np.where(left & (rng.random(len(left)) < 0.6), 0, rng.integers(1, 4, len(left)))
    assert left_out(dataset_of(members.assign(linie=lines, churned=left)).schema) == {
        "linie": "sure"
    }


def test_a_day_of_last_use_is_doubted_under_any_name():
    members, left = simulate_members()
    rng = np.random.default_rng(1)
    today = pd.Timestamp("2025-03-31")
    since_use = rng.integers(0, 60, len(left)) + left * rng.integers(0, 50, len(left))
    since_joining = rng.integers(60, np.where(left & (rng.random(len(left)) < 0.6), 400, 1500))
    frame = members.assign(
        logowanie=today - pd.to_timedelta(since_use, "D"),
        zapis=today - pd.to_timedelta(since_joining, "D"),
        churned=left,
    )
    assert left_out(dataset_of(frame).schema) == {"logowanie": "doubtful"}
