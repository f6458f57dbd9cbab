"""What is done to a table's values by default, in a first file and in a later one.

Durations become numbers, spellings that are beyond doubt are merged, and implausible numbers are
set aside, unless the rest of their row shows a very large customer.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from churnlab.data.cleaning.implausible import ImplausibleNumbers, find_implausible
from churnlab.data.cleaning.spellings import sure_spellings
from churnlab.data.files.cells import DistinctValues, holds_times, value_key
from churnlab.data.files.durations import choose_time_unit, to_times
from churnlab.data.files.typed_columns import typed_column, uncleaned_column
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.schema import Column, Role
from churnlab.data.table import Table, map_columns
from churnlab.data.value_readings import ValueFindings
from churnlab.record import Array
from churnlab.text import format_number, quote_names

# With more values than this, a category holds names or codes, whose spelling may be all that
# tells two apart.
_MAX_TIDIED_VALUES = 2000
# Another number bears a large customer out if it is this many times anyone else's.
_BEARING_OUT_RATIO = 2
# So does a category, such as a plan, that mainly the large customers have, and at least this many.
_MIN_ROWS_OF_A_CLASS = 2
_MAX_CLASSES = 12
# From this many rows and this share on, huge numbers in a later file are a change of unit. That
# is for the drift check to report, and so they are left as they are.
_MIN_ROWS_IN_ANOTHER_UNIT = 5
_MIN_SHARE_IN_ANOTHER_UNIT = 0.01


def with_value_findings(
    table: Table, columns: Sequence[Column], others: Sequence[Column]
) -> tuple[Column, ...]:
    """Check the values of some of a new table's columns, beside `others` that have been checked."""
    row_count = len(table.cells)
    tidied = map_columns(partial(_with_spellings, table), columns, row_count)
    check_numbers = partial(_with_implausible, table, columns=[*tidied, *others])
    return tuple(map_columns(check_numbers, tidied, row_count))


def with_findings_for_role(table: Table, column: Column, columns: Sequence[Column]) -> Column:
    """Check the values of one column afresh, as the analyst has given it another role."""
    if column.role is Role.CATEGORY:
        return _with_sure_spellings(table, column)
    return _with_implausible(table, column, columns)


def with_later_findings(
    table: Table, column: Column, columns: Sequence[Column], earlier: pd.Series
) -> Column:
    """Add what a later file brings to the findings of a column that a run has learned from.

    Parameters
    ----------
    table, columns
        The later file's cells, and all its columns.
    column
        The column as the run has it. If its values were not checked then, they are not now.
    earlier
        The column's values in the run's own file.
    """
    findings = column.value_findings
    if findings is None:
        return column
    if holds_plain_numbers(column):
        new_numbers = implausible_numbers(table, column, columns, trusted=earlier.to_numpy())
        if not new_numbers:
            return column
        implausible = tuple(sorted({*findings.implausible, *new_numbers}))
        return column.replace(value_findings=findings.replace(implausible=implausible))
    if column.role is not Role.CATEGORY:
        return column
    # The earlier values come first, so that new spellings are read as those that the run knows.
    counts = rows_by_value(earlier)
    for value, rows in rows_by_value(typed_column(table, column)).items():
        counts[value] = counts.get(value, 0) + rows
    if len(counts) > _MAX_TIDIED_VALUES:
        return column
    known_keys = {value_key(value) for value in earlier.cat.categories}
    new_spellings = {
        key: meant for key, meant in sure_spellings(counts).items() if key not in known_keys
    }
    spellings = new_spellings | findings.spellings
    return column.replace(value_findings=findings.replace(spellings=spellings))


def implausible_numbers(
    table: Table, column: Column, columns: Sequence[Column], trusted: Array | None = None
) -> tuple[float, ...]:
    """Return the numbers of a column that cannot be meant, and that no other column bears out.

    Parameters
    ----------
    table, columns
        The cells, and all the table's columns.
    column
        The column to check, with the role of a number.
    trusted
        For a later file, the column's sound numbers in the first one.
    """
    numbers = uncleaned_column(table, column).to_numpy()
    if trusted is not None and _lies_within(numbers, trusted):
        return ()
    found = find_implausible(numbers, trusted=trusted)
    if trusted is not None and _shows_another_unit(numbers, found):
        return tuple(found.placeholders.tolist())
    suspects = found.numbers
    if len(found.could_be_real):
        is_in_doubt = np.isin(numbers, found.could_be_real)
        is_borne_out = np.zeros(len(numbers), dtype=bool)
        for other in columns:
            if other.name != column.name:
                is_borne_out |= _bears_out(table, other, is_in_doubt)
        suspects = np.setdiff1d(suspects, numbers[is_borne_out])
    return tuple(suspects.tolist())


def holds_plain_numbers(column: Column) -> bool:
    """Return whether a column is read as numbers, and not as the days since some dates."""
    return column.role is Role.NUMBER and not column.dates


def rows_by_value(values: pd.Series) -> dict[str, int]:
    """Count the rows of each category that occurs, commonest first."""
    counts = values.value_counts()
    return dict(zip(counts.index[counts > 0], counts[counts > 0].tolist(), strict=True))


def _with_spellings(table: Table, column: Column) -> Column:
    """Make a column of times a number, and merge the sure spellings of a category."""
    if column.role is Role.NUMBER or column.codes:
        return column
    return _as_times(table, column) or _with_sure_spellings(table, column)


def _with_sure_spellings(table: Table, column: Column) -> Column:
    if column.role is not Role.CATEGORY or column.codes:
        return column
    values = uncleaned_column(table, column)
    is_tidied = len(values.cat.categories) <= _MAX_TIDIED_VALUES
    spellings = sure_spellings(rows_by_value(values)) if is_tidied else {}
    return column.replace(value_findings=ValueFindings(spellings=spellings))


def _with_implausible(table: Table, column: Column, columns: Sequence[Column]) -> Column:
    if not holds_plain_numbers(column):
        return column
    implausible = implausible_numbers(table, column, columns)
    return column.replace(value_findings=ValueFindings(implausible=implausible))


def _as_times(table: Table, column: Column) -> Column | None:
    """Return the column as a number with a unit, or None unless it holds times that differ."""
    cells = table.cells[column.name]
    is_named_id = "id" in plain_words(column.name).split()
    if is_named_id or not holds_times(cells):
        return None
    values = DistinctValues(cells)
    unit = choose_time_unit(column.name, values.text)
    times = to_times(values.text, unit)
    first = int(np.argmax(~np.isnan(times)))
    if np.nanmin(times) == np.nanmax(times):
        return None
    example = quote_names([values.text[first].as_py()])
    reason = f"Times in {unit}: {example} is read as {format_number(times[first])}"
    return column.reassigned(Role.NUMBER, reason, unit=unit, time_unit=unit)


def _lies_within(numbers: Array, trusted: Array) -> bool:
    """Return whether no number is outside the range of the trusted ones. This is the quick way."""
    is_too_high = numbers > np.nanmax(trusted, initial=-np.inf)
    is_too_low = numbers < np.nanmin(trusted, initial=np.inf)
    return not (is_too_high | is_too_low).any()


def _shows_another_unit(numbers: Array, found: ImplausibleNumbers) -> bool:
    rows = np.isin(numbers, np.setdiff1d(found.numbers, found.placeholders)).sum()
    return bool(rows >= max(_MIN_ROWS_IN_ANOTHER_UNIT, _MIN_SHARE_IN_ANOTHER_UNIT * len(numbers)))


def _bears_out(table: Table, other: Column, is_in_doubt: Array) -> Array:
    """Mark those of the rows in doubt that another column also sets apart as large customers."""
    if holds_plain_numbers(other):
        numbers = uncleaned_column(table, other).to_numpy()
        sizes = np.nan_to_num(np.abs(numbers))
        is_large = is_in_doubt & (sizes > _BEARING_OUT_RATIO * sizes[~is_in_doubt].max(initial=0))
        if not is_large.any() or not sizes[~is_in_doubt].any():
            return np.zeros(len(numbers), dtype=bool)
        # A row may have been mistyped, or filled with placeholders, in several columns at once.
        found = find_implausible(numbers)
        is_mistyped = np.isin(numbers, [*found.placeholders, *found.without_decimal_mark])
        return np.asarray(is_large & ~is_mistyped)

    is_of_class = np.zeros(len(is_in_doubt), dtype=bool)
    if other.role is Role.CATEGORY:
        values = typed_column(table, other)
        if len(values.cat.categories) <= _MAX_CLASSES:
            all_rows = rows_by_value(values)
            for value, rows in rows_by_value(values[is_in_doubt]).items():
                if rows >= max(_MIN_ROWS_OF_A_CLASS, all_rows[value] / 2):
                    is_of_class |= (values == value).to_numpy()
    return np.asarray(is_of_class & is_in_doubt)
