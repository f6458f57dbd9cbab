"""Apply the analyst's changes of role to a schema, and refuse those that cannot work."""

from contextlib import suppress

from churnlab.data.cleaning.choices import keep_value_choices
from churnlab.data.cleaning.defaults import with_findings_for_role
from churnlab.data.files.cells import DistinctValues
from churnlab.data.files.dates import holds_dates
from churnlab.data.inference.date_features import as_date_feature
from churnlab.data.inference.roles import choose_id_column, feature_role, number_share
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import column_label, quote_names


def change_role(table: Table, schema: Schema, name: str, role: Role) -> Schema:
    """Give one column the role that the analyst chose.

    Parameters
    ----------
    table, schema
        The cells, and their roles so far.
    name
        The column's name, in any case.
    role
        The new role. A column of dates that is made a number becomes the days since each date.

    Returns
    -------
    Schema
        The changed schema, in which the column is marked as ``chosen_by_user``. The customer ID
        is chosen afresh, as the change may have added or removed an ID column.

    Raises
    ------
    InputError
        If the column is the outcome, holds a built table together, or cannot have that role.
    """
    column = schema.column(name)
    if Role.TARGET in (role, column.role):
        raise InputError(
            "The outcome is not set through roles. "
            f"Choose another outcome to change {quote_names([name])}."
        )
    if column.fixed or column.internal:
        raise InputError(
            f"The snapshots are worked out from {quote_names([column.label])}, "
            "so its role cannot be changed."
        )
    column = _prepare_for_role(table, column, role)
    if schema.built_from and column.name in (schema.id_column, *schema.period):
        raise InputError(
            f"{quote_names([column.label])} holds this table together, "
            "so its role cannot be changed."
        )

    chosen = column.reassigned(role, "Your choice", chosen_by_user=True)
    if schema.built_from:
        return schema.with_column(chosen)
    changed = schema.with_column(with_findings_for_role(table, chosen, schema.columns))
    # An ID that is left out still tells which rows are one customer.
    id_is_left_out = schema.id_column and changed.column(schema.id_column).role is Role.EXCLUDED
    if id_is_left_out and role is not Role.ID:
        return changed
    return changed.replace(id_column=choose_id_column(changed.columns))


def put_column_back(table: Table, schema: Schema, name: str) -> Schema:
    """Make a left-out column a feature again: a number or a category, as its cells suggest."""
    column = schema.column(name)
    role = Role.NUMBER if _holds_dates(table, column) else feature_role(table, column.name)
    return change_role(table, schema, name, role)


def keep_chosen_roles(table: Table, schema: Schema, earlier: Schema) -> Schema:
    """Carry the roles and values that the analyst chose in `earlier` over, where they fit."""
    schema = keep_value_choices(schema, earlier)
    for column in earlier.columns:
        if column.chosen_by_user:
            with suppress(InputError):
                schema = change_role(table, schema, column.name, column.role)
    return schema


def _prepare_for_role(table: Table, column: Column, role: Role) -> Column:
    """Turn dates into a feature or back, and refuse to make a number of text."""
    if _holds_dates(table, column):
        if role is Role.NUMBER:
            return as_date_feature(table, column)
        return column.replace(label=column_label(column.name))

    becomes_number = role is Role.NUMBER and column.role is not Role.NUMBER
    if becomes_number and number_share(table, column.name) < 0.5:
        raise InputError(
            f"{quote_names([column.label])} holds mostly text, so it cannot be a number. "
            "Make it a category."
        )
    return column


def _holds_dates(table: Table, column: Column) -> bool:
    return holds_dates(column.name, DistinctValues(table.cells[column.name]))
