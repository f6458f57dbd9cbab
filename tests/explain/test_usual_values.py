"""A value stands beside the usual one of those who have stayed, as counted by hand or by pandas."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.explain.usual_values import compare_with_usual
from tests.support import TELCO, dataset_of, read_dataset, real_file


def compare(values, rows):
    """Compare some of these stayers' values. As many others have left, with the first value."""
    frame = pd.DataFrame(
        {
            "Thing": [*values, *[values[0]] * len(values)],
            "Churn": ["No"] * len(values) + ["Yes"] * len(values),
            "Other": np.arange(2 * len(values)) % 7,
        }
    )
    dataset = dataset_of(frame)
    column = dataset.schema.column("Thing")
    role = "category" if isinstance(values[0], str) else "number"
    schema = dataset.schema.with_column(column.reassigned(role, "Your choice"))
    dataset = Dataset(dataset.table, schema)
    return compare_with_usual(dataset, dataset, "Thing", np.array(rows))


def test_values_have_their_units_and_the_median_of_those_who_stayed():
    frame = pd.read_csv(real_file(TELCO), nrows=600)
    dataset = read_dataset(frame)
    stayers = frame[frame["Churn"] == "No"]
    usual = stayers[["MonthlyCharges", "tenure"]].quantile(0.5, interpolation="lower")
    rows = np.array([0, 3])
    charges = compare_with_usual(dataset, dataset, "MonthlyCharges", rows)
    assert charges["text"][1] == f"Monthly charges: $42.30 (usually ${usual['MonthlyCharges']:.2f})"
    tenures = compare_with_usual(dataset, dataset, "tenure", rows)
    assert tenures["text"][0] == f"Tenure: 1 month (usually {usual['tenure']:.0f} months)"


def test_a_number_near_the_median_is_usual():
    compared = compare(list(range(1, 102)), [0, 46, 55, 70])
    assert compared["condition"].tolist() == ["low", "low", "high", "high"]
    assert compared["is_usual"].tolist() == [False, True, True, False]
    assert compared["text"][3] == "Thing: 71 (usually 51)"


def test_a_large_minority_of_ones_is_not_usual():
    assert compare([1] * 45 + [0] * 55, [0, 99])["is_usual"].tolist() == [False, True]


def test_an_empty_number_is_usual_only_where_most_are_empty():
    assert compare([2.5] * 90 + [None] * 10, [99])["text"][0] == "Thing: not known (usually 2.5)"
    assert compare([2.5] * 10 + [None] * 90, [99])["is_usual"][0]


def test_usually_is_only_said_of_a_majority():
    compared = compare(["A"] * 20 + ["B"] * 70 + ["C"] * 10, [0, 20])
    assert compared["text"].tolist() == ["Thing: A (usually B)", "Thing: B (like 70% of customers)"]
    assert compared["is_usual"].tolist() == [False, True]

    commonest = compare(["A"] * 43 + ["B"] * 32 + ["C"] * 25, [0])
    assert commonest["text"][0] == "Thing: A (usually B or C)"
    assert not commonest["is_usual"][0]
    assert compare(list("ABCDE") * 20, [0])["text"][0] == "Thing: A (like 20% of customers)"
