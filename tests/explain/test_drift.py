import numpy as np
import pandas as pd
import pytest

from churnlab.data.dataset import Dataset
from churnlab.data.inference.infer_schema import change_role
from churnlab.data.matching import conform_to_dataset
from churnlab.data.schema import Role
from churnlab.data.simulated import simulate_customers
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
    columns = old.schema.model_features
    found = find_drift(conform_to_dataset(table, old, columns), old, columns)
    return {
        drift.column.name: f"{drift.state}: {drift.description}"
        for drift in found
        if drift.state != "steady"
    }


@pytest.fixture(scope="module")
def first():
    return dataset_of(simulate_customers(4000).drop(columns="Simulated customer"))


@pytest.mark.parametrize("rows", [3, 15, 60, 400, 5000])
def test_the_same_population_raises_no_alarm(first, rows):
    assert [alarms(table_of(simulate_customers(rows, seed)), first) for seed in range(1, 6)] == [
        {}
    ] * 5


@pytest.mark.parametrize("name", [TELCO, TIC])
def test_nor_does_the_other_half_of_a_real_file_with_or_without_its_leavers(name):
    whole = read_dataset(real_file(name))
    half = np.random.default_rng(0).random(whole.rows) < 0.5
    one, other, remaining = (
        Table(whole.table.cells[rows].reset_index(drop=True))
        for rows in (half, ~half, ~half & (whole.labels == 0))
    )
    assert (
        alarms(other, Dataset(one, whole.schema))
        == alarms(remaining, Dataset(one, whole.schema))
        == {}
    )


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
        (
            "Monthly bill",
            lambda values: values.mask(values.index % 30 == 0, values * 100),
            "broken: seems to mix",
        ),
        ("Support calls", lambda values: values + 1, "shifted: averages"),
        ("Lines", lambda values: values.mask(values.index % 4 == 0), "shifted: is empty for 25.0%"),
        (
            "Payment",
            lambda values: values.mask(values.index % 10 == 0, "Crypto"),
            "shifted: is “Crypto” for 10.0%.*new",
        ),
        (
            "Contract",
            lambda values: values.mask(values.index % 3 == 0, "Two years"),
            "shifted: is “Two years”",
        ),
        ("Region", lambda values: values.str[0], "broken: has values such as"),
    ],
)
def test_a_planted_shift_is_named(first, column, change, finding):
    later = simulate_customers(2000, 1)
    found = alarms(table_of(later.assign(**{column: change(later[column])})), first)
    assert list(found) == [column]
    assert pd.Series(found).str.match(finding).all(), found


def test_the_same_customers_show_a_unit_within_the_old_range_and_one_that_only_money_reads(
    workspace, customers
):
    stored = store_dataset(workspace, customers)
    roles = change_role(workspace.table(stored.id), stored.roles, "Monthly bill", Role.EXCLUDED)
    model = open_model(workspace, train_run(workspace, stored.replace(roles=roles)).id)
    changes = {
        "Months as customer": np.ceil(customers["Months as customer"] / 12),
        "Monthly bill": customers["Monthly bill"] * 100,
    }
    drifts = later_customers(model, customers.assign(**changes)).drifts
    assert {drift.column.name for drift in drifts if drift.state == "broken"} == set(changes)


def test_a_log_that_has_only_grown_raises_no_alarm(workspace):
    rng, lines = np.random.default_rng(0), 20_000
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
    assert (
        later_customers(model, log.assign(Amount=log["Amount"] * 100)).drifts[0].state == "broken"
    )
