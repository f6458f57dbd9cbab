"""Build a table's schema, and apply the analyst's changes to it."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from churnlab.data.breakdown import single_column_auc
from churnlab.data.dataset import typed_column, typed_columns
from churnlab.data.files.cells import DistinctValues, is_missing
from churnlab.data.files.dates import holds_dates
from churnlab.data.inference.date_features import as_date_feature, latest_date, leaking_partner
from churnlab.data.inference.leaks import check_for_leak, empty_cell_evidence
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import (
    UNLABELLED,
    check_learnable,
    define_outcome,
    question_about_outcome,
    to_labels,
)
from churnlab.data.inference.roles import (
    choose_id_column,
    feature_role,
    number_share,
    suggest_columns,
)
from churnlab.data.inference.vocabulary import CHANGING_DATE_WORDS, END_DATE_WORDS, plain_words
from churnlab.data.periods import find_period
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Outcome, OutcomeKind, Role, Schema
from churnlab.data.table import Table, map_columns
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names, readable_name

CHOSEN = "Your choice"
_JUDGED_ROWS = 50_000
_TELLING_DATE = 0.6


def infer_schema(
    table: Table,
    target: str | None = None,
    positive: str | None = None,
    kind: OutcomeKind | None = None,
    also: Sequence[str] | None = None,
) -> Schema:
    """Suggest roles, and the outcome unless it is given. Where the outcome is in doubt it is left open."""
    columns = suggest_columns(table)
    schema = _with_period(table, Schema(columns=columns, id_column=choose_id_column(columns)))
    if dates := schema.with_role(Role.DATE):
        schema = schema.replace(as_of=table.as_of or latest_date(table, dates))
    column = schema.column(target).name if target is not None else suggest_target(table)
    if column is None:
        return schema.replace(
            no_outcome="No column is plainly the one that says who left or bought."
        )
    if (
        target is None
        and positive is None
        and (doubt := question_about_outcome(column, table.cells[column]))
    ):
        return schema.replace(no_outcome=doubt)
    return _with_outcome(table, schema, define_outcome(table, column, positive, kind, also))


def change_outcome(table: Table, schema: Schema, outcome: Outcome) -> Schema:
    """Suggest roles afresh for another outcome, and keep those that the analyst chose."""
    return keep_chosen_roles(
        table,
        infer_schema(table, outcome.column, outcome.positive, outcome.kind, outcome.also),
        schema,
    )


def keep_chosen_roles(table: Table, schema: Schema, earlier: Schema) -> Schema:
    """Carry the analyst's own roles over to a new schema, where they still can be."""
    for column in earlier.columns:
        if column.reason == CHOSEN:
            with suppress(InputError):
                schema = change_role(table, schema, column.name, column.role)
    return schema


def change_role(table: Table, schema: Schema, name: str, role: Role) -> Schema:
    column = schema.column(name)
    if Role.TARGET in (role, column.role):
        raise InputError(
            f"The outcome is not set through roles. Choose another outcome to change {quote_names([name])}."
        )
    if column.fixed or column.internal:
        raise InputError(
            f"The snapshots are worked out from {quote_names([column.label])}, so its role cannot be changed."
        )
    if _holds_dates(table, column):
        column = (
            as_date_feature(table, column)
            if role is Role.NUMBER
            else column.replace(label=readable_name(column.name))
        )
    elif (
        role is Role.NUMBER
        and number_share(table, column.name) < 0.5
        and column.role is not Role.NUMBER
    ):
        raise InputError(
            f"{quote_names([column.label])} holds mostly text, so it cannot be a number. Make it a category."
        )
    if schema.built_from and column.name in (schema.id_column, *schema.period):
        raise InputError(
            f"{quote_names([column.label])} holds this table together, so its role cannot be changed."
        )
    changed = schema.with_column(column.replace(role=role, reason=CHOSEN, leak=None))
    if schema.built_from:
        return changed
    # An ID that is left out still tells which rows are one customer.
    if (
        schema.id_column
        and changed.column(schema.id_column).role is Role.EXCLUDED
        and role is not Role.ID
    ):
        return changed
    return changed.replace(id_column=choose_id_column(changed.columns))


def put_column_back(table: Table, schema: Schema, name: str) -> Schema:
    column = schema.column(name)
    role = Role.NUMBER if _holds_dates(table, column) else feature_role(table, column.name)
    return change_role(table, schema, name, role)


def _holds_dates(table: Table, column: Column) -> bool:
    return holds_dates(column.name, DistinctValues(table.cells[column.name]))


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
    reason = (
        f"{outcome.quoted_values} is the outcome" + "; an empty cell means no" * outcome.empty_is_no
    )

    def judged(column: Column) -> Column:
        is_target = column.name == outcome.column
        return (
            column.replace(role=Role.TARGET, reason=reason)
            if is_target
            else _checked(table, column, labels)
        )

    schema = schema.replace(
        columns=map_columns(judged, schema.columns, len(labels)), outcome=outcome
    )
    if not schema.period:
        for column in schema.with_role(Role.DATE):
            schema = schema.with_column(_date_feature(table, schema, column, labels))
    return (
        schema.replace(outcome_days=None)
        if schema.period and _marks_every_period(table, schema, labels)
        else schema
    )


def _date_feature(table: Table, schema: Schema, column: Column, labels: Array) -> Column:
    """The dates as days before the as-of day, unless they give the outcome away, alone or with another column."""
    feature = as_date_feature(table, column).replace(only_for="models")
    rows = subsample_rows(np.flatnonzero(labels != UNLABELLED), _JUDGED_ROWS)
    days = typed_column(table, feature, schema.as_of).iloc[rows]
    known = labels[rows]
    if days.nunique() < 2:
        return column
    left_out = column.replace(role=Role.EXCLUDED, only_for="models")
    finding = check_for_leak(column.name, days, known)
    if finding and finding.leak:
        return left_out.replace(reason=finding.reason, leak=finding.leak)
    auc = single_column_auc(days, known)
    if (
        re.search(f"{CHANGING_DATE_WORDS}|{END_DATE_WORDS}", plain_words(column.name))
        and auc > _TELLING_DATE
    ):
        reason = f"May have been recorded after the outcome: such a date stops when one leaves (AUC {auc:.2f} alone)"
        return left_out.replace(reason=reason, leak="doubtful")
    numbers = typed_columns(table, schema.with_role(Role.NUMBER), schema.as_of).iloc[rows]
    if partner := leaking_partner(days.to_numpy(), numbers, known):
        evidence = f"beside {quote_names([schema.column(partner).label])}, it shows who has stopped"
        return left_out.replace(reason=f"Gives the outcome away: {evidence}", leak="sure")
    return feature


def _marks_every_period(table: Table, schema: Schema, labels: Array) -> bool:
    """Whether leavers have the outcome in many of their rows, so that its rate is not that of one period."""
    leavers = table.cells[str(schema.id_column)][labels == 1]
    return bool(len(leavers) > 2 * leavers.nunique())


def _checked(table: Table, column: Column, labels: Array) -> Column:
    known = labels != UNLABELLED
    if column.role is Role.DATE:
        evidence = empty_cell_evidence(
            is_missing(table.cells[column.name]).to_numpy()[known], labels[known]
        )
        return (
            column.replace(
                role=Role.EXCLUDED, reason=f"Gives the outcome away: {evidence}", leak="sure"
            )
            if evidence
            else column
        )
    if column.role not in (Role.NUMBER, Role.CATEGORY):
        return column
    finding = check_for_leak(column.name, typed_column(table, column)[known], labels[known])
    if finding is None:
        return column
    if finding.leak is None:
        return column.replace(reason=f"{column.reason}; {finding.reason}")
    return column.replace(role=Role.EXCLUDED, reason=finding.reason, leak=finding.leak)
