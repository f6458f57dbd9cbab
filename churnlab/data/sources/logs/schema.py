"""The schema of a table of customers that was built from purchases or orders."""

from collections.abc import Sequence

import numpy as np

from churnlab.data.inference.outcome_values import UNLABELLED, check_learnable, to_labels
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, Schema, SourceKind
from churnlab.data.table import Table
from churnlab.errors import InputError

# The column that tells a customer's rows apart: the point in time that each describes.
AS_OF = "As of"


def log_schema(
    kind: SourceKind, id_column: Column, other_columns: Sequence[Column], window_days: float | None
) -> Schema:
    """Return the schema of a table from a log, still without its outcome.

    If it has the column AS_OF, that is its period.
    """
    has_period = any(column.name == AS_OF for column in other_columns)
    return Schema(
        columns=(id_column, *other_columns),
        id_column=id_column.name,
        period=(AS_OF,) if has_period else (),
        outcome_days=window_days,
        built_from=kind,
    )


def with_outcome_if_learnable(
    table: Table, schema: Schema, outcome: Outcome, advice: str
) -> Schema:
    """Return the schema with its outcome or, if too few rows have either class, with the reason.

    That is no error, as the table can still be segmented. `advice` ends the reason.
    """
    labels = to_labels(table.cells[outcome.column], outcome)
    try:
        check_learnable(labels, outcome)
    except InputError:
        reason = (
            f"{np.sum(labels == 1):,} of {np.sum(labels != UNLABELLED):,} customers have the "
            f"outcome, which is too few of one kind to test a model. {advice}"
        )
        return schema.replace(no_outcome=reason)
    return schema.replace(outcome=outcome)
