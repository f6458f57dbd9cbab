"""Drift detection stays quiet on the same population, and names each planted change."""

import re

import numpy as np
import pandas as pd
import pytest

from churnlab.data.dataset import Dataset
from churnlab.data.inference.role_changes import change_role
from churnlab.data.known.simulated import simulate_customers
from churnlab.data.matching import conform_to_dataset
from churnlab.data.schema import Role
from churnlab.data.table import Table
from churnlab.explain.drift import find_drift
from churnlab.workflows.scoring.customers import open_model
from tests.support import (
    TELCO,
    TIC,
    dataset_of,
    later_customers,
    read_dataset,
    real_file,
    store_dataset,
    table_of,
    train_run,
    trained_model,
)


def alarms(table, old):
    """Return the state and description of each of the table's columns that is not steady."""
    columns = old.schema.model_features
    drifts = find_drift(conform_to_dataset(table, old, columns), old, columns)
    return {
        drift.column.name: f"{drift.state}: {drift.description}"
        for drift in drifts
        if drift.state != "steady"
    }


def every(step, value):
    """Return a change that puts `value` into every row whose number is a multiple of `step`."""
    return lambda values: values.mask(values.index % step == 0, value)


@pytest.fixture(scope="module")
def training_data():
    return dataset_of(simulate_customers(4000).drop(columns="Simulated customer"))


@pytest.mark.slow
@pytest.mark.parametrize("rows", [3, 15, 60, 400, 5000])
def test_the_same_population_raises_no_alarm(training_data, rows):
    for seed in range(1, 6):
        assert alarms(table_of(simulate_customers(rows, seed)), training_data) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", [TELCO, TIC])
def test_the_other_half_of_a_real_file_raises_no_alarm_with_or_without_its_leavers(name):
    whole = read_dataset(real_file(name))

    def part(rows):
        return Table(whole.table.cells[rows].reset_index(drop=True))

    in_first_half = np.random.default_rng(0).random(whole.row_count) < 0.5
    first_half = Dataset(part(in_first_half), whole.schema)
    assert alarms(part(~in_first_half), first_half) == {}
    assert alarms(part(~in_first_half & (whole.labels == 0)), first_half) == {}


@pytest.mark.parametrize(
    ("column", "change", "finding"),
    [
        ("Monthly bill", lambda values: values * 1.2, "shifted: averages"),
        ("Monthly bill", lambda values: values * 100, "broken: seems to be in another unit"),
        ("Months as customer", lambda values: values / 12, "broken: seems to be in another unit"),
        ("Days since last use", lambda values: values / 7, "broken: seems to be in another unit"),
        (
            "Data use in GB",
            lambda values: values * 2.2,
            "shifted: is 2.* times what it was, which may be another unit",
        ),
        ("Monthly bill", every(30, lambda values: values * 100), "broken: seems to mix"),
        ("Support calls", lambda values: values + 1, "shifted: averages"),
        ("Lines", every(4, np.nan), "shifted: is empty for 25.0%"),
        ("Payment", every(10, "Crypto"), "shifted: is “Crypto” for 10.0%.*new"),
        ("Contract", every(3, "Two years"), "shifted: is “Two years”"),
        ("Region", lambda values: values.str[0], "broken: has values such as"),
    ],
)
def test_a_planted_shift_is_named(training_data, column, change, finding):
    later = simulate_customers(2000, 1)
    later[column] = change(later[column])
    raised = alarms(table_of(later), training_data)
    assert list(raised) == [column]
    assert re.match(finding, raised[column]), raised


def test_a_unit_change_is_found_within_the_old_range_and_in_an_amount(workspace, customers):
    """The first shows only in the same customers. The model does not read the second column."""
    stored = store_dataset(workspace, customers)
    roles = change_role(workspace.table(stored.id), stored.roles, "Monthly bill", Role.EXCLUDED)
    model = open_model(workspace, train_run(workspace, stored.replace(roles=roles)).id)
    changes = {
        "Months as customer": np.ceil(customers["Months as customer"] / 12),
        "Monthly bill": customers["Monthly bill"] * 100,
    }
    drifts = later_customers(model, customers.assign(**changes)).drifts
    assert {drift.column.name for drift in drifts if drift.state == "broken"} == set(changes)


@pytest.mark.slow
def test_a_log_that_has_only_grown_raises_no_alarm(workspace):
    rng = np.random.default_rng(0)
    lines = 20_000
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 400, lines), "D")
    log = pd.DataFrame(
        {
            "Customer": rng.integers(0, 2500, lines),
            "Date": days,
            "Amount": rng.gamma(2, 20, lines).round(2),
        }
    )
    model = trained_model(workspace, log[log["Date"] < "2024-11-01"], window=60)
    assert {drift.state for drift in later_customers(model, log).drifts} == {"steady"}
    in_cents = log.assign(Amount=log["Amount"] * 100)
    assert later_customers(model, in_cents).drifts[0].state == "broken"
