"""Several files are stacked or joined into one table, or refused with the cause."""

import numpy as np
import pandas as pd
import pytest

from churnlab.errors import InputError
from tests.support import csv_bytes, read_dataset


def churn_labels(frame):
    return (frame["Churn"] == "Yes").astype(int).tolist()


def test_parts_stack_by_name_in_the_order_given(customers):
    second = customers.tail(300).iloc[:, ::-1].rename(columns=str.upper)
    dataset = read_dataset({"a": customers.head(900), "b": second})
    pd.testing.assert_frame_equal(dataset.features, read_dataset(customers).features)
    assert "“a” and “b” were put in one table" in dataset.table.notes[0]


@pytest.mark.parametrize(
    "hide", [lambda test: test.drop(columns="Churn"), lambda test: test.assign(Churn="")]
)
def test_a_test_file_is_unlabelled(customers, hide):
    dataset = read_dataset({"test": hide(customers.tail(300)), "train": customers.head(900)})
    assert dataset.labels.tolist() == [-1] * 300 + churn_labels(customers.head(900))


def test_a_test_file_has_not_stayed_because_it_lacks_cancellation_dates(customers):
    left = customers.pop("Churn") == "Yes"
    train = customers.assign(**{"Cancellation date": np.where(left, "2024-05-01", "")}).head(900)
    assert read_dataset({"train": train, "test": customers.tail(300)}).labels.tolist() == [
        *left.head(900),
        *[-1] * 300,
    ]


@pytest.mark.parametrize("header", [True, False])
def test_outcomes_by_row_order(customers, header):
    labels = csv_bytes(customers[["Churn"]], header=header)
    assert read_dataset(
        {"y": labels, "x": customers.drop(columns="Churn")}
    ).labels.tolist() == churn_labels(customers)


def test_outcomes_and_columns_by_id(customers):
    shuffled = customers.sample(frac=1, random_state=0)
    files = {
        "outcomes": shuffled[["Customer ID", "Churn"]].drop(index=0),
        "customers": customers.drop(columns=["Churn", "Region", "Contract"]),
        "more": shuffled[["Contract", "Customer ID", "Region", "Payment"]],
    }
    dataset = read_dataset(files)
    assert dataset.labels.tolist() == [-1, *churn_labels(customers)[1:]]
    pd.testing.assert_frame_equal(
        dataset.features, read_dataset(customers).features, check_like=True
    )
    assert any("nothing for 1 row" in note for note in dataset.table.notes)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (lambda frame: frame[["Churn"]].head(599), "599 outcomes"),
        (lambda frame: frame.tail(600).drop(columns="Region"), "only one of them has “Region”"),
        (lambda frame: frame.head(300).iloc[[*range(300)] * 2, :2], "several rows for one"),
        (
            lambda frame: frame.tail(600).assign(
                **{"Customer ID": frame["Customer ID"].head(600).values}, X=1
            ),
            "nor the same customers",
        ),
        (lambda frame: csv_bytes(frame.tail(600), sep=";", decimal=","), "decimal commas"),
    ],
)
def test_files_that_do_not_fit_together(customers, other, cause):
    with pytest.raises(InputError, match=cause):
        read_dataset({"a": customers.head(600), "b": other(customers)})
