"""A schema that was stored before format 10 gets the findings that its reasons state."""

import json

import numpy as np
import pytest
from pydantic import TypeAdapter, ValidationError

from churnlab.data.inference.role_changes import change_role
from churnlab.data.schema import COLUMN_FINDING_FIELDS, Role
from churnlab.workspace.upgrade import StoredSchema
from tests.support import dataset_of

STORED_SCHEMA = TypeAdapter(StoredSchema)


def read_column(**fields):
    column = {"name": "x", "label": "X", "role": "number", **fields}
    return STORED_SCHEMA.validate_json(json.dumps({"columns": [column]})).columns[0]


@pytest.mark.parametrize(
    ("reason", "findings"),
    [
        ("Numbers; 3 cells empty or unknown", {}),
        ("Your choice", {"chosen_by_user": True}),
        ("Gives the outcome away: it is named after it", {"leak_evidence": "it is named after it"}),
        ("You say that it came later. May have been recorded after the outcome: all 35 rows", {}),
        (
            "Numbers; 1 cell such as “12*” read as empty",
            {"unreadable_cells": 1, "unreadable_example": "12*"},
        ),
        (
            "Numbers in “GB”; 2 cells empty or unknown; 1,204 cells such as “a; “b”\nc” read as "
            "empty; 0 means not known",
            {"unreadable_cells": 1204, "unreadable_example": "a; “b”\nc"},
        ),
    ],
)
def test_an_old_reason_becomes_findings(reason, findings):
    column = read_column(reason=reason)
    assert column.reason == reason
    assert column.model_dump(include=COLUMN_FINDING_FIELDS, exclude_defaults=True) == findings


def test_an_upgraded_schema_equals_the_one_that_is_inferred_today(customers):
    bills = customers["Monthly bill"].astype(str).mask(customers.index < 3, "ask the shop " * 9)
    reasons = np.where(customers["Churn"] == "Yes", "Price", "")
    dataset = dataset_of(customers.assign(**{"Monthly bill": bills, "Why": reasons}))
    schema = change_role(dataset.table, dataset.schema, "Region", Role.EXCLUDED)
    assert schema.column("Monthly bill").unreadable_cells == 3
    assert schema.column("Why").leak_evidence
    assert schema.column("Region").chosen_by_user

    old_json = schema.model_dump_json(exclude={"columns": {"__all__": COLUMN_FINDING_FIELDS}})
    assert STORED_SCHEMA.validate_json(old_json) == schema
    assert STORED_SCHEMA.validate_json(schema.model_dump_json()) == schema


def test_the_reason_of_a_current_column_is_not_read():
    assert not read_column(reason="Your choice", chosen_by_user=False).chosen_by_user


@pytest.mark.parametrize(
    "damaged", ["[]", '{"columns": 3}', '{"columns": [3]}', '{"columns": [{}]}']
)
def test_a_damaged_schema_is_still_refused(damaged):
    with pytest.raises(ValidationError):
        STORED_SCHEMA.validate_json(damaged)
