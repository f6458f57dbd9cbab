"""Build a table's schema, and apply the analyst's changes to it."""

from collections.abc import Sequence
from contextlib import suppress

from churnlab.data.cells import is_missing
from churnlab.data.dataset import typed_column
from churnlab.data.leaks import examine, through_empty_cells
from churnlab.data.outcome import UNLABELLED, check_learnable, define_outcome, doubt_about, to_labels
from churnlab.data.periods import find_period
from churnlab.data.roles import customer_id, number_share, suggest_columns, usable_role
from churnlab.data.schema import Column, Outcome, OutcomeKind, Role, Schema
from churnlab.data.table import Table, each_column
from churnlab.data.targets import suggest_target
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import listed

CHOSEN = "Your choice"


def understand(
    table: Table,
    target: str | None = None,
    positive: str | None = None,
    kind: OutcomeKind | None = None,
    also: Sequence[str] | None = None,
) -> Schema:
    """Suggest roles, and the outcome unless it is given. Where the outcome is in doubt it is left open."""
    columns = suggest_columns(table)
    schema = _with_period(table, Schema(columns=columns, id_column=customer_id(columns)))
    column = schema.column(target).name if target is not None else suggest_target(table)
    if column is None:
        return schema.replace(no_outcome="No column is plainly the one that says who left or bought.")
    if target is None and positive is None and (doubt := doubt_about(column, table.cells[column])):
        return schema.replace(no_outcome=doubt)
    return _with_outcome(table, schema, define_outcome(table, column, positive, kind, also))


def change_outcome(table: Table, schema: Schema, outcome: Outcome) -> Schema:
    """Suggest roles afresh for another outcome, and keep those that the analyst chose."""
    return with_choices(table, understand(table, outcome.column, outcome.positive, outcome.kind, outcome.also), schema)


def with_choices(table: Table, schema: Schema, earlier: Schema) -> Schema:
    """Carry the analyst's own roles over to a new schema, where they still can be."""
    for column in earlier.columns:
        if column.reason == CHOSEN:
            with suppress(InputError):
                schema = change_role(table, schema, column.name, column.role)
    return schema


def change_role(table: Table, schema: Schema, name: str, role: Role) -> Schema:
    column = schema.column(name)
    if Role.TARGET in (role, column.role):
        raise InputError(f"The outcome is not set through roles. Choose another outcome to change {listed([name])}.")
    if role is Role.NUMBER and number_share(table, column.name) < 0.5 and column.role is not Role.NUMBER:
        raise InputError(f"{listed([column.label])} holds mostly text, so it cannot be a number. Make it a category.")
    if schema.built_from and column.name in (schema.id_column, *schema.period):
        raise InputError(f"{listed([column.label])} holds this table together, so its role cannot be changed.")
    changed = schema.with_column(column.replace(role=role, reason=CHOSEN, leak=None))
    if schema.built_from:
        return changed
    # An ID that is left out still tells which rows are one customer.
    if schema.id_column and changed.column(schema.id_column).role is Role.EXCLUDED and role is not Role.ID:
        return changed
    return changed.replace(id_column=customer_id(changed.columns))


def put_back(table: Table, schema: Schema, name: str) -> Schema:
    return change_role(table, schema, name, usable_role(table, schema.column(name).name))


def _with_period(table: Table, schema: Schema) -> Schema:
    if not (found := find_period(table, schema)):
        return schema
    for name in found[0]:
        reason = "The period of each row: models are tested on the latest"
        schema = schema.with_column(schema.column(name).replace(role=Role.DATE, reason=reason))
    return schema.replace(period=found[0], outcome_days=found[1])


def _with_outcome(table: Table, schema: Schema, outcome: Outcome) -> Schema:
    labels = to_labels(table.cells[outcome.column], outcome)
    check_learnable(labels, outcome)
    reason = f"{outcome.quoted} is the outcome" + "; an empty cell means no" * outcome.empty_is_no

    def judged(column: Column) -> Column:
        is_target = column.name == outcome.column
        return column.replace(role=Role.TARGET, reason=reason) if is_target else _checked(table, column, labels)

    schema = schema.replace(columns=each_column(judged, schema.columns, len(labels)), outcome=outcome)
    return schema.replace(outcome_days=None) if schema.period and _marks_every_period(table, schema, labels) else schema


def _marks_every_period(table: Table, schema: Schema, labels: Array) -> bool:
    """Whether leavers have the outcome in many of their rows, so that its rate is not that of one period."""
    leavers = table.cells[str(schema.id_column)][labels == 1]
    return bool(len(leavers) > 2 * leavers.nunique())


def _checked(table: Table, column: Column, labels: Array) -> Column:
    known = labels != UNLABELLED
    if column.role is Role.DATE:
        evidence = through_empty_cells(is_missing(table.cells[column.name]).to_numpy()[known], labels[known])
        return (
            column.replace(role=Role.EXCLUDED, reason=f"Gives the outcome away: {evidence}", leak="sure")
            if evidence
            else column
        )
    if column.role not in (Role.NUMBER, Role.CATEGORY):
        return column
    finding = examine(column.name, typed_column(table, column)[known], labels[known])
    if finding is None:
        return column
    if finding.leak is None:
        return column.replace(reason=f"{column.reason}; {finding.reason}")
    return column.replace(role=Role.EXCLUDED, reason=finding.reason, leak=finding.leak)
