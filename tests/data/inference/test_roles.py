"""Each column gets a role, with its findings, and the analyst's own roles are kept."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.inference.infer_schema import change_outcome
from churnlab.data.inference.outcome_values import define_outcome
from churnlab.data.inference.role_changes import change_role
from churnlab.data.schema import Role
from churnlab.errors import InputError
from tests.support import dataset_of


def test_each_kind_of_column_gets_its_role(customers):
    rows = len(customers)
    rng = np.random.default_rng(0)
    expected = {
        "Position": (range(rows), Role.ID),
        "Token": ([f"x{n * 7919:x}" for n in range(rows)], Role.ID),
        "Name": ([f"Person number {n}" for n in range(rows)], Role.EXCLUDED),
        "Country": ("NL", Role.EXCLUDED),
        "Part": (rng.choice(["train", "test"], rows), Role.EXCLUDED),
        "Seen": (pd.date_range("2020-01-01", periods=rows).strftime("%d/%m/%Y"), Role.NUMBER),
        "Start date": (rng.integers(44000, 46000, rows), Role.NUMBER),
        "Income": (rng.choice(10**6, rows, replace=False), Role.NUMBER),
        "Surname": (rng.choice([f"Smith{n}" for n in range(300)], rows), Role.EXCLUDED),
        "Contact": ([f"+44 20 {n * 7919 % 10**4:04} {n:04}" for n in range(rows)], Role.ID),
        "Mobile": (rng.choice(10**9, rows, replace=False) + 6 * 10**9, Role.ID),
        "Mail": ([f"a{n // 2}@example.com" for n in range(rows)], Role.ID),
        "Comment": (
            [f"Called about bill number {n}" if n % 3 else "" for n in range(rows)],
            Role.EXCLUDED,
        ),
        "Town": ([f"Town {n}" for n in rng.zipf(1.5, rows) % 200], Role.CATEGORY),
        "Post code": (rng.integers(1000, 1030, rows), Role.CATEGORY),
        "Branch": (rng.choice(["0012", "0450", "7001"], rows), Role.CATEGORY),
        "Holdout": (rng.integers(0, 2, rows), Role.EXCLUDED),
        "Children": (
            rng.choice(["0", "1", "2", "3+"], rows, p=[0.5, 0.3, 0.17, 0.03]),
            Role.CATEGORY,
        ),
        "Billed": (
            np.where(rng.random(rows) < 0.3, "not yet", rng.gamma(2, 30, rows).round(2)),
            Role.NUMBER,
        ),
        "Continent": (rng.choice(["NA", "EU"], rows), Role.CATEGORY),
        "Price": (rng.choice(["30", "150", "Unknown"], rows), Role.NUMBER),
    }
    schema = dataset_of(
        customers.assign(**{name: values for name, (values, _) in expected.items()})
    ).schema
    assert {name: schema.column(name).role for name in expected} == {
        n: role for n, (_, role) in expected.items()
    }
    assert schema.id_column == "Customer ID"


def test_one_unit_behind_every_number_is_read_and_several_are_not(customers):
    gigabytes = customers["Data use in GB"]
    months = customers["Months as customer"]
    typed = {
        "Data": gigabytes.map("{} GB".format).mask(gigabytes.index == 0, ""),
        "Age": months.map(lambda count: "1 month" if count == 1 else f"{count} months"),
        "Mixed": gigabytes.map(lambda size: f"{size} GB" if size > 9 else f"{size * 1000:.0f} MB"),
        "Term": ["12 months", "24 months"] * 600,
    }
    dataset = dataset_of(customers.assign(**typed))
    assert dataset.features["Data"][1:].tolist() == gigabytes[1:].tolist()
    assert dataset.features["Age"].tolist() == months.tolist()
    assert [dataset.schema.column(name).role is Role.NUMBER for name in ("Mixed", "Term")] == [
        False,
        False,
    ]


def test_stray_symbols_are_counted_and_shown(customers):
    bill = customers["Monthly bill"].astype(str)
    bill[:3] = ["12*", "~40", "n/a"]
    column = dataset_of(customers.assign(**{"Monthly bill": bill})).schema.column("Monthly bill")
    assert column.reason == "Numbers; 1 cell empty or unknown; 2 cells such as “12*” read as empty"
    assert column.unreadable_cells == 2
    assert column.unreadable_example == "12*"


def test_chosen_roles_survive_another_outcome(customers):
    dataset = dataset_of(customers)
    schema = change_role(dataset.table, dataset.schema, "Region", Role.EXCLUDED)
    schema = change_outcome(
        dataset.table, schema, define_outcome(dataset.table, "Contract", "Monthly")
    )
    assert [schema.column(name).role for name in ("Region", "Contract")] == [
        Role.EXCLUDED,
        Role.TARGET,
    ]
    with pytest.raises(InputError, match="mostly text"):
        change_role(dataset.table, schema, "Payment", Role.NUMBER)


def test_findings_do_not_depend_on_the_reason_and_go_with_it(customers):
    bill = customers["Monthly bill"].astype(str).mask(customers.index < 2, "12*")
    dataset = dataset_of(customers.assign(**{"Monthly bill": bill}))
    schema = change_role(dataset.table, dataset.schema, "Monthly bill", Role.EXCLUDED)
    column = schema.column("Monthly bill")
    assert column.chosen_by_user
    assert column.unreadable_cells == 0

    reworded = schema.with_column(column.replace(reason="Any other words"))
    changed = change_outcome(dataset.table, reworded, schema.outcome)
    assert changed.column("Monthly bill").role is Role.EXCLUDED


@pytest.mark.parametrize(
    ("name", "role"),
    [("MGR_ID", Role.CATEGORY), ("Store id", Role.CATEGORY), ("Guest ID", Role.ID)],
)
def test_a_repeated_id_joins_rows_unless_it_names_who_serves_the_customers(customers, name, role):
    codes = np.random.default_rng(0).integers(5000, 5200, len(customers))
    dataset = dataset_of(customers.drop(columns="Customer ID").assign(**{name: codes}))
    assert dataset.schema.column(name).role is role
    assert dataset.customer_count == (len(set(codes)) if role is Role.ID else len(customers))
    assert name not in [column.name for column in dataset.schema.segment_features]


@pytest.mark.parametrize("sign", ["a row for each month", "one outcome"])
def test_a_store_that_is_the_customer_keeps_its_rows_together(customers, sign):
    store = np.arange(len(customers)) // 6
    rows = customers.drop(columns="Customer ID").assign(**{"Store ID": 5000 + 7 * store})
    if sign == "one outcome":
        rows["Churn"] = customers["Churn"].to_numpy()[store]
    else:
        rows["Month"] = [f"2025-0{1 + row % 6}-01" for row in range(len(rows))]
    dataset = dataset_of(rows)
    assert dataset.schema.id_column == "Store ID"
    assert dataset.customer_count == len(customers) // 6
    assert bool(dataset.schema.period) == (sign == "a row for each month")
