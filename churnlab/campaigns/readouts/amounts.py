"""Outcomes that are amounts, such as spend, and not a yes or a no."""

import numpy as np

from churnlab.data.files.cells import is_missing, to_numbers
from churnlab.data.schema import required_name
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names

_MIN_SHARE_OF_NUMBERS = 0.95


def holds_amounts(table: Table, column: str) -> bool:
    """Return whether a column holds numbers, and more than two different ones."""
    numbers = to_numbers(table.cells[column], table.decimal)
    filled = ~np.asarray(is_missing(table.cells[column]))
    return bool(numbers.nunique() > 2 and numbers[filled].notna().mean() >= _MIN_SHARE_OF_NUMBERS)


def amounts_in(table: Table, column: str) -> Array:
    """Return each row's amount, or NaN where it is not known.

    In a column that never says zero, an empty cell means that nothing was spent.
    """
    amounts = to_numbers(table.cells[column], table.decimal).to_numpy()
    if (amounts == 0).any():
        return np.asarray(amounts)
    return np.where(is_missing(table.cells[column]), 0, amounts)


def compared_amounts(table: Table, column: str | None) -> Array | None:
    """Return the amounts in a column that the analyst has named, or None if she has named none."""
    if not column:
        return None
    column = required_name(table.cells, column)
    if not holds_amounts(table, column):
        raise InputError(f"{quote_names([column])} holds no amounts. Choose a column of numbers.")
    return amounts_in(table, column)
