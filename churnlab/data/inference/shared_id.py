"""Recognise a table whose customers are themselves stores, dealers, partners or the like.

`roles` makes a repeated "Store ID" a category, as a store usually serves many customers. If the
store is the customer, its rows must instead stay on one side of every split.
"""

from collections.abc import Iterator

import pandas as pd

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.inference.roles import choose_id_column, is_shared_id
from churnlab.data.periods import find_period
from churnlab.data.schema import Role, Schema
from churnlab.data.table import Table
from churnlab.record import Array


def with_id_of_periods(table: Table, schema: Schema) -> Schema:
    """Make a shared ID the customer's, if each of its values has a row for each period."""
    candidates = _with_each_as_customer(schema, "Names the customer, who has a row for each period")
    return next((changed for _, changed in candidates if find_period(table, changed)), schema)


def with_id_of_outcomes(table: Table, schema: Schema, labels: Array) -> Schema:
    """Make a shared ID the customer's, if all the rows of each value have the same outcome."""
    is_labelled = labels != UNLABELLED
    reason = "Names the customer, whose rows all have the same outcome"
    for name, changed in _with_each_as_customer(schema, reason):
        value_of_row, _ = pd.factorize(table.cells[name][is_labelled])
        if pd.Series(labels[is_labelled]).groupby(value_of_row).nunique().max() == 1:
            return changed
    return schema


def _with_each_as_customer(schema: Schema, reason: str) -> Iterator[tuple[str, Schema]]:
    """Yield each shared ID that no other ID outranks, with the schema in which it is the ID."""
    for column in filter(is_shared_id, schema.columns):
        changed = schema.with_column(column.reassigned(Role.ID, reason, only_for=None))
        if choose_id_column(changed.columns) == column.name:
            yield column.name, changed.replace(id_column=column.name)
