"""Rows that are one customer are found, and rows that agree by chance are not."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.cleaning.choices import merge_values
from churnlab.data.dataset import Dataset
from churnlab.data.inference.role_changes import change_role
from churnlab.data.inference.roles import as_first_suggested, suggest_columns
from churnlab.data.inference.row_notes import describe_rows
from churnlab.data.schema import Role
from churnlab.evaluation.splits import split_dataset
from tests.support import dataset_of


def test_copies_are_found_by_id_and_by_values(customers):
    same_id = customers.iloc[[1]].assign(
        **{"Customer ID": customers["Customer ID"][0], "Monthly bill": 1.23, "Data use in GB": 0.1}
    )
    new_id = customers.iloc[[2]].assign(**{"Customer ID": "SIM-999999", "Region": "Moon"})
    customer_numbers = dataset_of(pd.concat([customers, same_id, new_id])).customer_numbers
    assert customer_numbers[-2] == customer_numbers[0]
    assert customer_numbers[-1] == customer_numbers[2]
    assert len(set(customer_numbers)) == len(customers)


def test_rows_that_agree_by_chance_are_not_copies(customers):
    customer_numbers = dataset_of(
        customers[["Contract", "Payment", "Region", "Churn"]]
    ).customer_numbers
    assert len(set(customer_numbers)) == len(customers)


@pytest.mark.parametrize("name", ["Customer ID", "company_id", "entity_id"])
def test_a_repeating_id_joins_its_rows_even_when_left_out(customers, name):
    frame = customers.drop(columns="Customer ID").assign(
        id=range(1200), **{name: np.arange(1200) // 6}
    )
    dataset = dataset_of(frame)
    left_out = Dataset(
        dataset.table, change_role(dataset.table, dataset.schema, name, Role.EXCLUDED)
    )
    assert len(set(dataset.customer_numbers)) == len(set(left_out.customer_numbers)) == 200


def test_the_analysts_choices_do_not_change_the_columns_that_are_compared(customers):
    dataset = dataset_of(customers)
    table = dataset.table
    schema = change_role(table, dataset.schema, "Monthly bill", Role.EXCLUDED)
    schema = change_role(table, schema, "Data use in GB", Role.CATEGORY)
    regions = sorted(set(customers["Region"]))
    schema = schema.with_column(merge_values(schema.column("Region"), regions[:2], regions[0]))
    assert schema.features != dataset.schema.features

    restored = as_first_suggested(table, schema.columns)
    assert {column.name: column for column in restored} == {
        column.name: column for column in suggest_columns(table)
    }


def subscriptions_from_a_price_list(accounts=300, rows=2400):
    """Simulate several subscriptions for each account, with prices that follow from the seats."""
    rng = np.random.default_rng(0)
    seats = rng.integers(1, 60, rows)
    plan = rng.integers(0, 3, rows)
    monthly = seats * np.array([15, 40, 150])[plan]
    return pd.DataFrame(
        {
            "subscription_id": [f"S-{number}" for number in range(rows)],
            "account_id": [f"A-{number % accounts}" for number in range(rows)],
            "plan": np.array(["small", "medium", "large"])[plan],
            "seats": seats,
            "mrr": monthly,
            "arr": 12 * monthly,
            "is_trial": rng.random(rows) < 0.15,
            "billing": rng.choice(["monthly", "annual"], rows),
            "churn_flag": rng.random(rows) < 0.1,
        }
    )


def test_prices_from_a_list_make_no_copies():
    frame = subscriptions_from_a_price_list()
    dataset = dataset_of(frame)
    assert dataset.customer_numbers.tolist() == pd.factorize(frame["account_id"])[0].tolist()
    assert describe_rows(dataset)[0].startswith("2,400 rows share their ID with another, in 300 ")
    assert split_dataset(dataset).test.mean() == pytest.approx(0.2)
    without_accounts = dataset_of(frame.drop(columns="account_id"))
    assert len(set(without_accounts.customer_numbers)) == len(frame)


def test_one_shared_row_does_not_chain_customers_but_a_whole_copy_is_found(customers):
    # Each account's last row is also the first of the next, and the last account repeats the first.
    positions = [account + step for account in range(200) for step in (0, 1)] + [1, 0]
    frame = customers.iloc[positions].assign(**{"Customer ID": np.arange(402) // 2 + 1000})
    customer_numbers = dataset_of(frame).customer_numbers
    assert customer_numbers.tolist() == [*(np.arange(400) // 2), 0, 0]


def test_many_copies_that_differ_in_a_label_are_found(customers):
    leavers = customers[customers["Churn"] == "Yes"]
    frame = pd.concat([customers, leavers.assign(Region="Moon"), leavers.assign(Region="Mars")])
    frame["Customer ID"] = [f"C{number}" for number in range(len(frame))]
    assert len(set(dataset_of(frame).customer_numbers)) == len(customers)
