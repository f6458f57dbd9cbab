"""Read a table's text cells as numbers or categories, as each column's role says."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import pandas as pd

from churnlab.data.files.cells import to_categories, to_numbers, value_keys
from churnlab.data.inference.date_features import days_before
from churnlab.data.schema import Column, Role
from churnlab.data.table import Table, is_short_and_wide, map_columns


def typed_columns(
    table: Table, columns: Sequence[Column], as_of: date | None = None
) -> pd.DataFrame:
    """Read several columns with `typed_column`, as one frame with the table's index."""
    values = map_columns(partial(typed_column, table, as_of=as_of), columns, len(table.cells))
    names = [column.name for column in columns]
    # A copy joins the numbers in one block, from which rows are taken far quicker.
    is_copied = is_short_and_wide(*table.cells.shape)
    return pd.DataFrame(dict(zip(names, values, strict=True)), table.cells.index, copy=is_copied)


def typed_column(table: Table, column: Column, as_of: date | None = None) -> pd.Series:
    """Read one column as its role says. The table remembers the result.

    Parameters
    ----------
    table
        The table that holds the cells.
    column
        The column's role, its codes, and what was found and chosen about its values.
    as_of
        The day from which a date feature is counted back.

    Returns
    -------
    pandas.Series
        Floats if the role is a number, and otherwise categories. Missing values are NaN.
    """
    if column.role is Role.NUMBER:
        numbers = uncleaned_column(table, column, as_of)
        missing = column.missing_numbers
        return numbers.mask(numbers.isin(missing)) if missing else numbers
    return _categories(table, column.name, column.value_names)


def uncleaned_column(table: Table, column: Column, as_of: date | None = None) -> pd.Series:
    """Read one column like `typed_column`, but with no value merged or set aside."""
    if column.role is not Role.NUMBER:
        return _categories(table, column.name, column.codes)
    if column.dates:
        return days_before(table, column, as_of)
    numbers = table.memo(
        ("typed numbers", column.name),
        partial(_read_numbers, table, column),
        depends_on=(column.codes, column.time_unit),
    )
    # The copy shares its data. It keeps a caller from changing what the next one gets.
    return numbers.copy(deep=False)


def _categories(table: Table, name: str, value_names: dict[str, str]) -> pd.Series:
    # The column is kept with and without its names, as the Data page compares the two.
    categories = table.memo(
        ("categories", name, bool(value_names)),
        partial(to_categories, table.cells[name], value_names),
        depends_on=value_names,
    )
    return categories.copy(deep=False)


def _read_numbers(table: Table, column: Column) -> pd.Series:
    cells = table.cells[column.name]
    if column.codes:
        cells = value_keys(cells).replace(column.codes)
    return to_numbers(cells, table.decimal, column.time_unit)
