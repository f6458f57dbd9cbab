"""Build a table's schema, and apply the analyst's changes to it."""

from churnlab.data.dataset import typed_column
from churnlab.data.leaks import leak_reason
from churnlab.data.outcome import (
    UNLABELLED,
    check_learnable,
    define_outcome,
    outcome_values,
    suggest_positive,
    suggest_target,
    to_labels,
)
from churnlab.data.reading import Table
from churnlab.data.roles import customer_id, number_share, suggest_columns
from churnlab.data.schema import Outcome, OutcomeKind, Role, Schema
from churnlab.errors import InputError
from churnlab.text import listed

CHOSEN = "Your choice"


def understand(
    table: Table, target: str | None = None, positive: str | None = None, kind: OutcomeKind | None = None
) -> Schema:
    """Suggest roles, and the outcome unless it is given. Where the outcome is in doubt it is left open."""
    columns = suggest_columns(table)
    schema = Schema(columns=columns, id_column=customer_id(columns))
    column = schema.column(target).name if target is not None else suggest_target(table)
    if column is None:
        return schema
    if target is None and positive is None:
        values = outcome_values(table.cells[column])
        if len(values) != 1 and suggest_positive(column, values) is None:
            return schema
    return _with_outcome(table, schema, define_outcome(table, column, positive, kind))


def change_outcome(table: Table, schema: Schema, outcome: Outcome) -> Schema:
    """Suggest roles afresh for another outcome, and keep those that the analyst chose."""
    changed = understand(table, outcome.column, outcome.positive, outcome.kind)
    for column in schema.columns:
        if column.reason == CHOSEN and column.name != outcome.column:
            changed = change_role(table, changed, column.name, column.role)
    return changed


def change_role(table: Table, schema: Schema, name: str, role: Role) -> Schema:
    column = schema.column(name)
    if Role.TARGET in (role, column.role):
        raise InputError(f"The outcome is not set through roles. Choose another outcome to change {listed([name])}.")
    if role is Role.NUMBER and number_share(table, column.name) < 0.5:
        raise InputError(f"{listed([column.label])} holds mostly text, so it cannot be a number. Make it a category.")
    changed = schema.with_column(column.replace(role=role, reason=CHOSEN))
    # An ID that is left out still tells which rows are one customer.
    if schema.id_column and changed.column(schema.id_column).role is Role.EXCLUDED and role is not Role.ID:
        return changed
    return changed.replace(id_column=customer_id(changed.columns))


def _with_outcome(table: Table, schema: Schema, outcome: Outcome) -> Schema:
    labels = to_labels(table.cells[outcome.column], outcome.positive)
    check_learnable(labels, outcome)
    target = schema.column(outcome.column)
    schema = schema.with_column(target.replace(role=Role.TARGET, reason=f"{listed([outcome.positive])} is the outcome"))
    labelled = labels != UNLABELLED
    for column in schema.features:
        if reason := leak_reason(column.name, typed_column(table, column)[labelled], labels[labelled]):
            schema = schema.with_column(column.replace(role=Role.EXCLUDED, reason=reason))
    return schema.replace(outcome=outcome)
