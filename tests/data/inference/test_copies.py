"""Rows that are one customer are found, and rows that agree by chance are not."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.dataset import Dataset
from churnlab.data.inference.role_changes import change_role
from churnlab.data.schema import Role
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
