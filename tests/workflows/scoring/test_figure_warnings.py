"""Which warnings belong to a model's figures, given what its later files show."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from churnlab.data.known.simulated import simulate_customers
from churnlab.data.schema import Role
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.scoring.figure_warnings import figure_warnings
from churnlab.workflows.scoring.later_files import delete_later_file, store_later_file
from churnlab.workflows.scoring.later_performance import later_performance
from tests.support import (
    later_customers,
    monthly_rows,
    plan_for,
    purchase_log,
    trained_model,
    with_shuffled_column,
)

pytestmark = pytest.mark.slow


def newcomers(count, seed=1):
    frame = simulate_customers(count, seed=seed).drop(columns="Simulated customer")
    return frame.assign(**{"Customer ID": [f"new-{seed}-{number}" for number in range(count)]})


def codes(customers):
    return [warning.code for warning in figure_warnings(customers)]


def stored_later(model, frame):
    scored = later_customers(model, frame)
    store_later_file(scored)
    return scored


def test_a_failure_follows_the_model_to_every_file_until_a_newer_one_clears_it(workspace, model):
    assert codes(model.training_customers) == []
    noise = with_shuffled_column(newcomers(1000))
    failed_on = stored_later(model, noise)
    (warning,) = figure_warnings(failed_on)
    assert warning.code == "failed_on_later_file"
    assert warning.auc == pytest.approx(roc_auc_score(noise["Churn"], failed_on.probability))

    without_outcomes = stored_later(model, newcomers(300, seed=2).drop(columns="Churn"))
    assert figure_warnings(without_outcomes) == [warning]
    assert figure_warnings(model.training_customers) == [warning]

    sound = stored_later(model, newcomers(1000, seed=3))
    assert codes(sound) == []
    assert codes(model.training_customers) == []
    assert figure_warnings(failed_on) == [warning]

    delete_later_file(workspace, workspace.later_files.get(sound.table_hash))
    assert figure_warnings(model.training_customers) == [warning]


def test_leavers_whom_the_model_learned_from_cannot_hide_a_failure(model, customers):
    stayers = customers.index[customers["Churn"] == "No"]
    later = customers.copy()
    later.loc[np.random.default_rng(0).choice(stayers, 100, replace=False), "Churn"] = "Yes"
    scored = later_customers(model, later)
    assert roc_auc_score(later["Churn"], scored.probability) > 0.65

    (warning,) = figure_warnings(scored)
    assert warning.code == "failed_on_later_file"
    assert warning.rows == len(stayers)
    assert codes(later_customers(model, customers.iloc[::-1])) == []

    (on_noise,) = figure_warnings(later_customers(model, with_shuffled_column(customers)))
    assert on_noise.rows == len(stayers)
    assert on_noise.auc == pytest.approx(0.5, abs=0.05)


def test_a_campaign_that_keeps_the_riskiest_does_not_fail_its_model(workspace, model, customers):
    same_for_all = AmountSource(constant=1000, period="lifetime")
    assumptions = model.assumptions.replace(source=same_for_all)
    workspace.update_dataset(model.dataset_id, assumptions=assumptions)
    later = customers.assign(risk=model.training_customers.probability).query("Churn == 'No'")
    settings = {"budget": 300, "contact_cost": 1, "offer_cost": 0, "control_share": 0}
    plan = plan_for(model.training_customers, **settings)
    members = workspace.campaigns.table(make_campaign(plan))
    is_contact = later["Customer ID"].isin(members["key"][~members["control"]])
    would_leave = np.random.default_rng(0).random(len(later)) < later["risk"]
    later["Churn"] = np.where(would_leave & ~is_contact, "Yes", "No")
    assert roc_auc_score(later["Churn"], later["risk"]) < 0.58
    assert codes(stored_later(model, later.drop(columns="risk"))) == []


def test_absence_can_fail_a_model_once_it_is_said_to_mean_leaving(workspace, model, customers):
    stayers = customers.query("Churn == 'No'").drop(columns="Churn")
    export = stored_later(model, stayers.sample(frac=0.8, random_state=0))
    assert codes(model.training_customers) == []
    workspace.later_files.update(
        workspace.later_files.get(export.table_hash), absent_have_left=True
    )
    assert codes(model.training_customers) == ["failed_on_later_file"]


def test_the_months_that_a_model_learned_from_are_no_test_of_it(workspace):
    rows = monthly_rows()
    is_early = rows["Month"] < "2024-09-01"
    model = trained_model(workspace, rows[is_early])
    performance = later_performance(later_customers(model, rows))
    assert len(performance.scores.labels) == (~is_early).sum()


def test_a_file_in_another_unit_is_not_held_against_the_model(model):
    frame = with_shuffled_column(newcomers(1000))
    stored_later(model, frame.assign(**{"Monthly bill": frame["Monthly bill"] * 100}))
    assert codes(model.training_customers) == []


def test_a_suspected_column_is_named_before_and_after_it_is_left_out(workspace, customers):
    noise = np.random.default_rng(1).normal(50, 10, len(customers))
    frame = customers.assign(Saldo=(noise + 24 * (customers["Churn"] == "Yes")).round(1))
    model = trained_model(workspace, frame)
    warning = figure_warnings(model.training_customers)[-1]
    assert (warning.code, warning.columns) == ("suspected_leak", ("Saldo",))

    roles = model.stored_dataset.roles
    columns = [
        column.reassigned(Role.EXCLUDED, "Left out") if column.name == "Saldo" else column
        for column in roles.columns
    ]
    workspace.update_dataset(model.dataset_id, roles=roles.replace(columns=columns))
    warning = figure_warnings(model.training_customers)[-1]
    assert (warning.code, warning.columns) == ("uses_left_out_columns", ("Saldo",))


def test_a_mistyped_line_of_a_log_is_named_beside_the_money(workspace):
    log = purchase_log()
    log.loc[100, "Amount"] = 999_999
    customers = trained_model(workspace, log).training_customers
    warning = figure_warnings(customers)[-1]
    assert (warning.code, warning.count, warning.example) == ("lines_set_aside", 1, 999_999)
    assert warning not in figure_warnings(customers, with_amounts=False)


def test_a_near_perfect_auc_names_the_columns_that_carry_it(workspace):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.normal(50, 10, (800, 4)).round(1), columns=["Alter", "Saldo", "Punkte", "Besuche"]
    )
    gives_away = frame["Saldo"] - frame["Punkte"] + rng.normal(0, 3, len(frame))
    frame["Churn"] = np.where(gives_away > 8, "Yes", "No")
    model = trained_model(workspace, frame)
    (warning,) = figure_warnings(model.training_customers)
    assert warning.code == "near_perfect_auc"
    assert set(warning.columns) == {"Saldo", "Punkte"}


def test_a_stored_file_that_was_open_is_not_scored_again(workspace, model, monkeypatch):
    failed_on = stored_later(model, with_shuffled_column(newcomers(1000)))
    (warning,) = figure_warnings(failed_on, with_amounts=False)
    monkeypatch.setattr(workspace, "later_table", lambda *_: pytest.fail("it was opened again"))
    assert figure_warnings(model.training_customers, with_amounts=False) == [warning]
