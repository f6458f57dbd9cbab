"""Infer the schema of an uploaded table: its roles, periods and outcome, and then its leaks."""

import re
from collections.abc import Sequence

import numpy as np

from churnlab.data.breakdown import single_column_auc
from churnlab.data.files.cells import is_missing
from churnlab.data.files.typed_columns import typed_column, typed_columns
from churnlab.data.inference import role_changes
from churnlab.data.inference.arms import ARM_REASON, find_arm_columns
from churnlab.data.inference.date_features import (
    as_date_feature,
    find_leaking_partner,
    latest_date,
    stops_for_leavers,
)
from churnlab.data.inference.joint_leaks import exclude_joint_leaks
from churnlab.data.inference.leaks import (
    LeakFinding,
    check_for_leak,
    empty_cell_evidence,
    exclude_as_leak,
    keep_as_suspect,
)
from churnlab.data.inference.outcome_candidates import outcome_candidates, plain_candidate_column
from churnlab.data.inference.outcome_column import is_neutral_name, suggest_target
from churnlab.data.inference.outcome_values import (
    UNLABELLED,
    check_learnable,
    define_outcome,
    question_about_outcome,
    to_labels,
)
from churnlab.data.inference.roles import choose_id_column, suggest_columns
from churnlab.data.inference.shared_id import with_id_of_outcomes, with_id_of_periods
from churnlab.data.inference.unnamed_id import with_unnamed_id
from churnlab.data.inference.vocabulary import CHANGING_DATE_WORDS, END_DATE_WORDS, plain_words
from churnlab.data.outcome import Outcome, OutcomeKind
from churnlab.data.periods import find_period
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.table import Table, map_columns
from churnlab.record import Array
from churnlab.text import quote_names, upper_first

# A date is checked for leaks on at most this many rows.
_MAX_CHECKED_ROWS = 50_000
# A date that leaving could have changed, such as "Last login", is a doubtful leak if its AUC alone
# is above this.
_SUSPECT_DATE_AUC = 0.6
_NO_PLAIN_COLUMN = "No column is plainly the one that says who left or bought."


def infer_schema(
    table: Table,
    target: str | None = None,
    positive: str | None = None,
    kind: OutcomeKind | None = None,
    also: Sequence[str] | None = None,
) -> Schema:
    """Suggest every column's role, find the outcome, and leave out the columns that leak it.

    Parameters
    ----------
    table
        An uploaded table of customers.
    target
        The name of the outcome column. By default it is looked for.
    positive, kind, also
        The fields of the `Outcome`. By default they follow from the column's name and values.

    Returns
    -------
    Schema
        If nothing was given and the outcome is in doubt, the schema has none, and its
        ``no_outcome`` says what the analyst must decide.

    Raises
    ------
    InputError
        If what was given does not fit the table, or the outcome has too few rows to learn from.
    """
    columns = suggest_columns(table)
    schema = Schema(columns=columns, id_column=choose_id_column(columns))
    schema = _with_period(table, with_id_of_periods(table, schema))
    for name in find_arm_columns(table, columns):
        schema = schema.with_column(schema.column(name).reassigned(Role.EXCLUDED, ARM_REASON))
    if date_columns := schema.with_role(Role.DATE):
        schema = schema.replace(as_of=table.as_of or latest_date(table, date_columns))

    outcome_column = _find_outcome_column(table) if target is None else schema.column(target).name
    if outcome_column is None:
        return _without_outcome(table, schema, _NO_PLAIN_COLUMN)
    if target is None and positive is None:
        question = question_about_outcome(outcome_column, table.cells[outcome_column])
        if question:
            return _without_outcome(table, schema, question)
    outcome = define_outcome(table, outcome_column, positive, kind, also)
    return _with_outcome(table, schema, outcome)


def change_outcome(table: Table, schema: Schema, outcome: Outcome) -> Schema:
    """Infer the schema afresh for another outcome, and keep the roles that the analyst chose."""
    kind = outcome.stated_kind
    inferred = infer_schema(table, outcome.column, outcome.positive, kind, outcome.also)
    return role_changes.keep_chosen_roles(table, inferred, earlier=schema)


def _find_outcome_column(table: Table) -> str | None:
    """Return the column that its name, or else its name and its values, mark as the outcome."""
    named = suggest_target(table)
    if named is None:
        return plain_candidate_column(table)
    if is_neutral_name(named) and question_about_outcome(named, table.cells[named]):
        # A column such as "Class" with unclear values gives way to a likelier one.
        candidates = outcome_candidates(table)
        if candidates and candidates[0].column != named:
            return plain_candidate_column(table)
    return named


def _without_outcome(table: Table, schema: Schema, question: str) -> Schema:
    """Return the schema with the question that is open about the outcome, and likely answers."""
    if candidates := outcome_candidates(table):
        answers = "; ".join(candidate.description for candidate in candidates)
        question += f" Likely outcomes, the likeliest first: {answers}."
    return with_unnamed_id(table, schema, labels=None).replace(no_outcome=question)


def _with_period(table: Table, schema: Schema) -> Schema:
    """Mark the period's columns, if each customer has a row for each period."""
    period = find_period(table, schema)
    if not period:
        return schema
    names, days = period
    reason = "The period of each row: models are tested on the latest"
    for name in names:
        schema = schema.with_column(schema.column(name).reassigned(Role.DATE, reason))
    return schema.replace(period=names, outcome_days=days)


def _with_outcome(table: Table, schema: Schema, outcome: Outcome) -> Schema:
    """Set the outcome, check the other columns against it, and make features of the safe dates."""
    labels = to_labels(table.cells[outcome.column], outcome)
    check_learnable(labels, outcome)
    schema = with_id_of_outcomes(table, schema, labels)
    schema = with_unnamed_id(table, schema, labels)
    target_reason = f"{upper_first(outcome.quoted_values)} is the outcome"
    if outcome.empty_is_no:
        target_reason += "; an empty cell means no"

    def review(column: Column) -> Column:
        if column.name == outcome.column:
            return column.reassigned(Role.TARGET, target_reason)
        return _check_column(table, column, labels)

    columns = map_columns(review, schema.columns, len(labels))
    schema = schema.replace(columns=columns, outcome=outcome)

    if not schema.period:
        for column in schema.with_role(Role.DATE):
            schema = schema.with_column(_try_date_feature(table, schema, column, labels))
    elif _marks_every_period(table, schema, labels):
        schema = schema.replace(outcome_days=None)
    schema = exclude_joint_leaks(table, schema, labels)
    return _exclude_partnered_dates(table, schema, labels)


def _check_column(table: Table, column: Column, labels: Array) -> Column:
    """Return the column left out if it leaks the outcome, or with a warning if it might."""
    is_labelled = labels != UNLABELLED
    if column.role is Role.DATE:
        is_empty = is_missing(table.cells[column.name]).to_numpy()
        evidence = empty_cell_evidence(is_empty[is_labelled], labels[is_labelled])
        return exclude_as_leak(column, LeakFinding("sure", evidence)) if evidence else column
    if column.role not in (Role.NUMBER, Role.CATEGORY):
        return column

    values = typed_column(table, column)
    finding = check_for_leak(column.name, values[is_labelled], labels[is_labelled])
    if finding is None:
        return column
    if finding.leak is None:
        return keep_as_suspect(column, finding)
    return exclude_as_leak(column, finding)


def _try_date_feature(table: Table, schema: Schema, column: Column, labels: Array) -> Column:
    """Make a column of dates a feature for models, unless it is constant or leaks the outcome."""
    feature = as_date_feature(table, column).replace(only_for="models")
    rows = _checked_rows(labels)
    days = typed_column(table, feature, schema.as_of).iloc[rows]
    if days.nunique() < 2:
        return column

    def leave_out(finding: LeakFinding) -> Column:
        return exclude_as_leak(column, finding).replace(only_for="models")

    finding = check_for_leak(column.name, days, labels[rows])
    if finding and finding.leak:
        return leave_out(finding)

    auc = single_column_auc(days, labels[rows])
    is_named_so = re.search(f"{CHANGING_DATE_WORDS}|{END_DATE_WORDS}", plain_words(column.name))
    changes_later = is_named_so or stops_for_leavers(days.to_numpy(), labels[rows])
    if changes_later and auc > _SUSPECT_DATE_AUC:
        evidence = f"such a date stops when one leaves (AUC {auc:.2f} alone)"
        return leave_out(LeakFinding("doubtful", evidence))
    return feature


def _exclude_partnered_dates(table: Table, schema: Schema, labels: Array) -> Schema:
    """Leave out each date feature that shows who has stopped beside a loosely related number."""
    dates = [column for column in schema.with_role(Role.NUMBER) if column.dates]
    partners = [column for column in schema.with_role(Role.NUMBER) if not column.dates]
    for column in dates:
        rows = _checked_rows(labels)
        days = typed_column(table, column, schema.as_of).to_numpy()[rows]
        numbers = typed_columns(table, partners, schema.as_of).iloc[rows]
        partner = find_leaking_partner(days, numbers, labels[rows])
        if partner is None:
            partners.append(column)
            continue
        evidence = f"beside {quote_names([schema.column(partner).label])}, it shows who has stopped"
        schema = schema.with_column(exclude_as_leak(column, LeakFinding("sure", evidence)))
    return schema


def _checked_rows(labels: Array) -> Array:
    return subsample_rows(np.flatnonzero(labels != UNLABELLED), _MAX_CHECKED_ROWS)


def _marks_every_period(table: Table, schema: Schema, labels: Array) -> bool:
    """Return whether the average leaver has the outcome in over two rows, not only in the last.

    The outcome's rate is then not the rate of one period.
    """
    leaver_ids = table.cells[str(schema.id_column)][labels == 1]
    return bool(len(leaver_ids) > 2 * leaver_ids.nunique())
