"""Money, models, segments, filters and later files all read the cleaned values."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.filters import CustomerFilter
from churnlab.data.cleaning.choices import mark_numbers_missing, merge_values
from churnlab.data.inference.infer_schema import change_outcome
from churnlab.data.inference.role_changes import change_role
from churnlab.data.known.simulated import simulate_subscriptions
from churnlab.data.schema import Role
from churnlab.segments.embedding import Embedding
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.datasets.storing import confirm_amounts, set_roles
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import open_customers, store_later_file
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import (
    dataset_of,
    later_customers,
    plan_for,
    purchase_log,
    read_dataset,
    store_dataset,
    train_run,
    trained_model,
)

BILL = "Monthly bill"


def with_bills(customers, *bills):
    """Give the first stayers these bills, and return the table with their rows."""
    rows = customers.index[customers["Churn"] == "No"][: len(bills)]
    changed = customers.copy()
    changed.loc[rows, BILL] = bills
    return changed, rows


def valued(scored, **changes):
    return value_scored_customers(scored, scored.model.assumptions.replace(**changes))


def amounts_of(valuation):
    active = valuation.value_map.active
    return active["value_at_risk"] / active["probability"]


def edit_column(workspace, stored, column):
    return set_roles(workspace, stored, stored.roles.with_column(column))


@pytest.mark.parametrize("period", ["monthly", "lifetime"])
@pytest.mark.slow
def test_mistyped_amounts_count_as_nothing_until_she_confirms_them(workspace, customers, period):
    mistyped, rows = with_bills(customers, 999999, 6235, -1)
    scored = trained_model(workspace, mistyped).training_customers
    source = AmountSource(columns=(BILL,), period=period)
    others = customers[BILL][customers["Churn"] == "No"].drop(rows).sum()

    valuation = valued(scored, source=source)
    assert amounts_of(valuation).sum() == pytest.approx(others)
    (found,) = valuation.set_aside
    assert (found.label, found.customers, found.amounts) == (BILL, 3, (999999, 6235, -1))
    assert valuation.without_amount == 0

    confirm_amounts(workspace, scored.model.dataset_id, BILL, [6235])
    valuation = valued(scored, source=source)
    assert amounts_of(valuation).sum() == pytest.approx(others + 6235)
    assert valuation.set_aside[0].amounts == (999999, -1)


@pytest.mark.slow
def test_a_mistyped_amount_moves_neither_the_linear_model_nor_the_segments(workspace, customers):
    mistyped, rows = with_bills(customers, 999999)
    sound = trained_model(workspace, customers).training_customers
    scored = trained_model(workspace, mistyped).training_customers
    assert np.delete(np.abs(scored.probability - sound.probability), rows).max() < 0.05
    bills = scored.dataset.features[[BILL]]
    assert Embedding.fit(bills).embed(bills).std() == pytest.approx(1, abs=0.02)


def test_a_later_file_has_its_own_amounts_set_aside(model, customers):
    mistyped, rows = with_bills(customers, 999999, 6235)
    for frame in (mistyped, mistyped.loc[rows]):
        later = later_customers(model, frame)
        assert valued(later).set_aside[0].amounts == (999999, 6235)
        assert amounts_of(valued(later)).max() <= customers[BILL].max() + 1e-9
        assert later.dataset.features[BILL].isna().sum() == 2


@pytest.mark.slow
def test_a_run_whose_values_were_never_checked_keeps_its_scores_and_gets_sound_money(
    workspace, customers
):
    mistyped, rows = with_bills(customers, 999999)
    mistyped.loc[:9, "Payment"] = "&&&&"
    stored = store_dataset(workspace, mistyped)
    unchecked = [column.replace(value_findings=None) for column in stored.roles.columns]
    stored = set_roles(workspace, stored, stored.roles.replace(columns=unchecked))
    model = open_model(workspace, train_run(workspace, stored).id)
    later = later_customers(model, mistyped.head(500))
    assert later.dataset.features[BILL][rows[0]] == 999999
    assert later.probability == pytest.approx(model.training_customers.probability[:500], abs=1e-5)
    assert valued(model.training_customers).set_aside[0].amounts == (999999,)
    assert valued(later).set_aside[0].amounts == (999999,)
    assert store_dataset(workspace, mistyped).roles.column(BILL).missing_numbers == (999999,)


def test_a_sum_of_subscriptions_does_not_hide_a_mistyped_fee():
    export = simulate_subscriptions(600)
    second = export[export["Cancel date"].isna()].head(40).assign(Plan="Extra")
    second.iloc[0, second.columns.get_loc("Monthly fee")] = "$9999.00"
    dataset = read_dataset(pd.concat([export, second]))
    fees = dataset.features["Monthly fee"].iloc[dataset.active_rows]
    assert fees.isna().sum() == 1
    assert fees.max() < 1000


@pytest.mark.slow
def test_her_merges_hold_for_models_filters_later_files_and_the_next_export(workspace, customers):
    is_male = customers.index % 2 == 0
    spelled = np.where(is_male, "Male", "Female")
    frame = customers.assign(Sex=np.where(customers.index < 200, spelled.astype("U1"), spelled))
    frame.loc[1000:1009, "Payment"] = "&&&&"
    stored = store_dataset(workspace, frame)
    stored = edit_column(workspace, stored, merge_values(stored.roles.column("Sex"), ["M"], "Male"))
    stored = edit_column(workspace, stored, mark_numbers_missing(stored.roles.column("Lines"), [4]))
    model = open_model(workspace, train_run(workspace, stored).id)

    features = model.dataset.features
    assert features["Sex"].value_counts().to_dict() == {"Male": 600, "Female": 500, "F": 100}
    assert features["Payment"].isna().sum() == 10
    assert features["Lines"].isna().sum() == (frame["Lines"] == 4).sum() > 0
    assert set(model.dataset.schema.make_readable(frame)["Sex"]) == {"Male", "Female", "F"}
    only_men = (CustomerFilter(column="Sex", values=("Male",)),)
    chosen = plan_for(model.training_customers, filters=only_men).chosen.index
    assert set(frame["Sex"][chosen]) == {"M", "Male"}

    respelled = frame.replace({"Male": "m", "&&&&": "???", "Direct debit": "direct-debit"})
    later = later_customers(model, respelled)
    assert later.probability == pytest.approx(model.training_customers.probability, abs=1e-5)

    gain = stored.roles.outcome.replace(kind="gain")
    for schema in (
        change_outcome(model.dataset.table, stored.roles, gain),
        store_dataset(workspace, frame.head(900)).roles,
    ):
        assert schema.column("Sex").value_names["m"] == "Male"
        assert schema.column("Lines").missing_numbers == (4,)


def test_a_merge_takes_along_what_was_merged_before(customers):
    customers.loc[:4, "Payment"] = "Direct-debit"
    column = dataset_of(customers).schema.column("Payment")
    column = merge_values(column, ["Card"], "Direct debit")
    column = merge_values(column, ["Direct debit"], "Automatic")
    assert set(column.spell_out(customers["Payment"])) == {"Automatic", "Invoice"}


def test_a_true_rate_that_is_the_files_own_shifts_no_score(workspace, model, customers):
    copied_rate = round((customers["Churn"] == "Yes").mean(), 3)
    for rate, is_shifted in ((copied_rate, False), (0.05, True)):
        assumptions = model.stored_dataset.assumptions.replace(true_rate=rate)
        workspace.update_dataset(model.dataset_id, assumptions=assumptions)
        assert ("probability_at_true_rate" in score_table(model.training_customers)) == is_shifted


def test_a_later_file_keeps_its_ids_under_another_heading(model, customers):
    later = later_customers(model, customers.tail(50).rename(columns={"Customer ID": "Kundennr"}))
    assert later.training_rows.tolist() == list(range(1150, 1200))


def test_a_column_that_she_makes_a_number_is_checked_as_one(customers):
    visits = (customers.index % 25).astype(str).where(customers.index % 4 > 0, "none yet")
    dataset = dataset_of(customers.assign(Visits=visits.where(customers.index != 1, "9999")))
    assert dataset.schema.column("Visits").role is Role.CATEGORY
    schema = change_role(dataset.table, dataset.schema, "Visits", Role.NUMBER)
    assert schema.column("Visits").missing_numbers == (9999,)


@pytest.mark.slow
def test_a_logs_mistyped_line_is_reported_with_its_money(workspace):
    log = purchase_log()
    log.loc[50, "Amount"] = 999999
    model = trained_model(workspace, log)
    assert valued(model.training_customers).set_aside_lines == (999999,)
    log.loc[60, "Amount"] = 99999
    later = later_customers(model, log)
    store_later_file(later)
    reopened = open_customers(model, later.table_hash)
    assert sorted(valued(reopened).set_aside_lines) == [99999, 999999]
