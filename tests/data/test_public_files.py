"""The counts are those published with the files."""

import numpy as np
import pytest

from churnlab.data.dataset import Dataset
from churnlab.data.reading import read_table
from churnlab.data.schema import Role
from churnlab.data.understanding import understand
from tests.support import CELL2CELL, TELCO, TIC, real_file

WATSON = "watson/WA_Fn-UseC_-Marketing-Customer-Value-Analysis.csv"
LEAKS = ["Churn Category", "Churn Reason", "Customer Satisfaction"]


def load(name):
    table = read_table(real_file(name).read_bytes(), name)
    return Dataset(table, understand(table))


@pytest.mark.parametrize(
    ("name", "rows", "target", "positives", "kind", "left_out"),
    [
        (TELCO, 7043, "Churn", 1869, "loss", []),
        ("telco/telco_churn_data.csv", 7043, "Churn Value", 1869, "loss", LEAKS),
        (CELL2CELL, 51047, "Churn", 14711, "loss", []),
        (TIC, 5822, "CARAVAN", 348, "gain", []),
        ("tic/ticdata2000.txt", 5822, "CARAVAN", 348, "gain", []),
        ("tic/caravan-insurance-challenge.csv", 9822, "CARAVAN", 586, "gain", ["ORIGIN"]),
        ("bigml/bigml_59c28831336c6604c800002a.csv", 3333, "churn", 483, "loss", []),
        (WATSON, 9134, "Response", 1308, "gain", []),
    ],
)
def test_known_answers(name, rows, target, positives, kind, left_out):
    dataset = load(name)
    outcome = dataset.schema.outcome
    assert (dataset.rows, outcome.column, (dataset.labels == 1).sum(), outcome.kind) == (rows, target, positives, kind)
    assert [column.name for column in dataset.schema.with_role(Role.EXCLUDED)] == left_out
    assert dataset.table.notes == ()


def test_telco_total_charges_is_a_number_with_eleven_gaps():
    charges = load(TELCO).features["TotalCharges"]
    assert (charges.dtype, charges.isna().sum()) == (float, 11)


def test_cell2cell_has_no_adults_aged_zero():
    assert load(CELL2CELL).features["AgeHH1"].min() == 18


def test_tic_has_readable_names():
    dataset = load(TIC)
    assert dataset.schema.column("PPERSAUT").label == "Car premium"
    assert dataset.features["MOSHOOFD"][0] == "Families with grown-ups"


def test_watsons_responders_are_218_customers():
    dataset = load(WATSON)
    assert len(np.unique(dataset.customers()[dataset.labels == 1])) == 218
