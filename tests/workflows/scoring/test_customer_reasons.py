"""In a simulated business, the planted causes are given as reasons, and the noise is not."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from churnlab.explain.reason_choices import ReasonChoices
from churnlab.workflows.scoring.customer_reasons import informative_columns, top_reasons
from tests.support import later_customers, monthly_rows, trained_model

pytestmark = pytest.mark.slow

NOISE = ["Data use", "Minutes", "Discount", "Payment", "Region", "Household size"]
NUMBERED = ["reason_1", "reason_2", "reason_3"]


def simulate_business(size=3000, seed=0, monthly_share=0.35):
    """Simulate customers who leave for their contract, their tickets, a late order or their age."""
    rng = np.random.default_rng(seed)
    shares = [monthly_share, 1 - monthly_share]
    frame = pd.DataFrame(
        {
            "Customer ID": [f"C{number}" for number in range(size)],
            "Contract": rng.choice(["Monthly", "Yearly"], size, p=shares),
            "Support tickets": rng.poisson(1, size),
            "Late delivery": rng.choice(["Yes", "No"], size, p=[0.15, 0.85]),
            "Age": rng.integers(18, 80, size),
            "Monthly bill": rng.uniform(20, 90, size).round(2),
            "Data use": rng.gamma(2, 5, size).round(1),
            "Minutes": rng.integers(0, 900, size),
            "Discount": rng.choice([0, 5, 10], size),
            "Payment": rng.choice(["Card", "Invoice", "Debit"], size),
            "Region": rng.choice(list("ABCDEFGH"), size),
            "Household size": rng.integers(1, 6, size),
        }
    )
    log_odds = (
        -3.2
        + 1.8 * (frame["Contract"] == "Monthly")
        + 0.6 * frame["Support tickets"]
        + 1.2 * (frame["Late delivery"] == "Yes")
        + 0.04 * (49 - frame["Age"])
    )
    return frame.assign(Churn=np.where(rng.random(size) < expit(log_odds), "Yes", "No"))


def riskiest_rows(model, count=300):
    rows = model.dataset.active_rows
    return rows[np.argsort(-model.training_customers.probability[rows])[:count]]


def names(table, column):
    """For each customer, whether any of their reasons is about this column."""
    return table.apply(lambda texts: texts.str.contains(f"{column}: ")).any(axis=1)


@pytest.mark.parametrize("kind", ["logistic", "xgboost"])
def test_planted_causes_are_given_and_noise_is_not(workspace, kind):
    frame = simulate_business()
    model = trained_model(workspace, frame, kind)
    table = top_reasons(model.training_customers, model.dataset.active_rows).table
    active = frame.loc[table.index]
    for column in NOISE:
        assert names(table, column).mean() < 0.01
    has_cause = {
        "Contract": active["Contract"] == "Monthly",
        "Support tickets": active["Support tickets"] >= 3,
        "Late delivery": active["Late delivery"] == "Yes",
        "Age": active["Age"] < 25,
    }
    for column, is_planted in has_cause.items():
        assert names(table, column)[is_planted].mean() > 0.85
    assert not names(table, "Contract")[~has_cause["Contract"]].any()
    # One ticket is the usual number.
    assert not table["reason_1"].str.startswith("Support tickets: 1 ").any()


def test_columns_that_matter_only_together_are_not_noise(workspace):
    frame = simulate_business()
    rng = np.random.default_rng(1)
    frame[["Plan", "Device"]] = rng.choice(["A", "B"], (len(frame), 2))
    risk = np.where(frame["Plan"] == frame["Device"], 0.1, 0.6)
    frame["Churn"] = np.where(rng.random(len(frame)) < risk, "Yes", "No")
    model = trained_model(workspace, frame, "xgboost")
    assert informative_columns(model, frame.columns) == {"Plan", "Device"}


def test_a_customers_many_rows_do_not_make_noise_a_reason(workspace):
    frame = monthly_rows(1500)
    informative = informative_columns(trained_model(workspace, frame), frame.columns)
    assert "Complaints" in informative
    assert "Monthly bill" not in informative


def test_what_can_be_changed_comes_first_and_the_strongest_keeps_a_place(workspace):
    frame = simulate_business()
    model = trained_model(workspace, frame)
    causes = {"Contract": "Monthly", "Support tickets": 3, "Late delivery": "Yes", "Age": 26}
    customers = later_customers(model, frame.head(1).assign(**causes))

    def reasons(*changeable):
        choices = ReasonChoices().with_changeable(changeable, model.input_columns)
        return top_reasons(customers, np.array([0]), choices).table.loc[0, NUMBERED].tolist()

    assert sorted(reasons("Contract", "Support tickets", "Late delivery")) == [
        "Contract: Monthly (usually Yearly)",
        "Late delivery: Yes (usually No)",
        "Support tickets: 3 (usually 1)",
    ]
    assert reasons("Age")[0].startswith("Age: 26 (usually 5")

    customers = later_customers(model, frame.head(1).assign(**{**causes, "Support tickets": 6}))
    assert reasons("Contract", "Late delivery", "Age")[2] == "Support tickets: 6 (usually 1)"


def test_what_a_whole_list_shares_is_said_apart_and_keeps_its_action(workspace):
    frame = simulate_business()
    model = trained_model(workspace, frame)
    rows = riskiest_rows(model)
    rows = rows[frame["Contract"][rows] == "Monthly"]
    choices = ReasonChoices().with_action("Contract", "Monthly", "Offer a year")
    choices = choices.with_action("Late delivery", None, "Apologise")
    found = top_reasons(model.training_customers, rows, choices, as_list=True)
    table = found.table

    assert table["shared_reasons"].str.contains("Contract: Monthly (usually Y", regex=False).all()
    has_own_reason = ~table["reason_1"].str.startswith("Contract")
    assert has_own_reason[frame["Late delivery"][rows] == "Yes"].all()
    # Nobody can change an age, so the contract goes before it.
    assert not table["reason_1"].str.startswith("Age").any()
    assert table["reason_2"].str.startswith("Age").any()
    assert not names(table.loc[has_own_reason, NUMBERED], "Contract").any()
    assert (table["reason_1"] != "").all()
    is_late = frame["Late delivery"][rows] == "Yes"
    assert set(table["action"][is_late]) == {"Apologise; Offer a year"}
    assert set(table["action"][~is_late]) == {"Offer a year"}
    first = found.counts[0]
    assert (first.column, first.customers, first.is_shared) == ("Contract", len(rows), True)


def test_a_main_cause_that_most_customers_have_is_shared_and_not_hidden(workspace):
    model = trained_model(workspace, simulate_business(monthly_share=0.65))
    table = top_reasons(model.training_customers, riskiest_rows(model)).table
    assert table["shared_reasons"].str.contains(r"Contract: Monthly \(like 5\d%").mean() > 0.5
    assert not names(table[["reason_2", "reason_3"]], "Contract").any()


def test_a_customer_with_no_cause_has_no_reason(workspace):
    frame = simulate_business()
    model = trained_model(workspace, frame)
    safe = {"Contract": "Yearly", "Support tickets": 0, "Late delivery": "No", "Age": 79}
    customers = later_customers(model, frame.head(20).assign(**safe))
    choices = ReasonChoices().with_action("Contract", None, "Call")
    found = top_reasons(customers, np.arange(20), choices, as_list=True)
    assert set(found.table.stack()) == {""}
    assert found.counts == ()
