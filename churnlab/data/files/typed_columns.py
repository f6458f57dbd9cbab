"""Read a table's text cells as numbers or categories, as each column's role says."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import pandas as pd

from churnlab.data.files.cells import to_categories, to_numbers, value_keys
from churnlab.data.inference.date_features import days_before
from churnlab.data.schema import Column, Role
from churnlab.data.table import Table, map_columns


def typed_columns(
    table: Table, columns: Sequence[Column], as_of: date | None = None
) -> pd.DataFrame:
    """Read several columns with `typed_column`, as one frame with the table's index."""
    values = map_columns(partial(typed_column, table, as_of=as_of), columns, len(table.cells))
    names = [column.name for column in columns]
    return pd.DataFrame(dict(zip(names, values, strict=True)), table.cells.index, copy=False)


def typed_column(table: Table, column: Column, as_of: date | None = None) -> pd.Series:
    """Read one column as its role says. The table remembers the result.

    Parameters
    ----------
    table
        The table that holds the cells.
    column
        The column's role and codes.
    as_of
        The day from which a date feature is counted back.

    Returns
    -------
    pandas.Series
        Floats if the role is a number, and otherwise categories. Missing values are NaN.
    """
    is_number = column.role is Role.NUMBER
    if is_number and column.dates:
        return days_before(table, column, as_of)

    values = table.memo(
        ("typed", column.name),
        partial(_read_cells, table, column),
        depends_on=(is_number, column.codes),
    )
    # The copy shares its data. It keeps a caller from changing what the next one gets.
    return values.copy(deep=False)


def _read_cells(table: Table, column: Column) -> pd.Series:
    cells = table.cells[column.name]
    if column.role is not Role.NUMBER:
        return to_categories(cells, column.codes)
    if column.codes:
        cells = value_keys(cells).replace(column.codes)
    return to_numbers(cells, table.decimal)
