"""Look at the values in a log's first rows, from which the meaning of its columns is found."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues, id_keys
from churnlab.data.files.dates import possible_date_orders, to_days, without_time
from churnlab.data.files.file_table import FileTable
from churnlab.data.schema import find_name
from churnlab.data.sources.currencies.marks import amount_marks, amounts_without_marks
from churnlab.record import Array

# The share of a column's cells that must be dates, or numbers, for it to count as such.
MIN_SHARE_READABLE = 0.8
# A customer who is known by two columns, such as a first and a last name, has this between them.
COLUMN_JOINER = " + "


def column_parts(log: FileTable, name: str) -> list[str]:
    """Return the file's column of this name, or the two that it joins, or else nothing."""
    if column := find_name(log.column_names, name):
        return [column]
    parts = [find_name(log.column_names, part) for part in name.split(COLUMN_JOINER, maxsplit=1)]
    return [str(part) for part in parts] if all(parts) else []


def joined_cells(first: pa.Array, second: pa.Array) -> pa.Array:
    """Join two columns' cells with a space."""
    space = pa.scalar(" ", first.type)
    return pc.utf8_trim_whitespace(pc.binary_join_element_wise(first, second, space))


def sampled_values(log: FileTable, name: str) -> DistinctValues:
    """Return the sample of a column, or of two that are joined."""
    parts = [log.sample[part] for part in column_parts(log, name)]
    if len(parts) == 1:
        return parts[0]
    return DistinctValues(joined_cells(*(values.text.take(values.codes) for values in parts)))


def row_codes(log: FileTable, name: str) -> pd.Series:
    """Return a number for each sampled row that equal values share, or NaN for an empty cell."""
    values = sampled_values(log, name)
    codes = DistinctValues(id_keys(values.text)).codes
    return pd.Series(np.where(values.missing, np.nan, codes)[values.codes])


def day_codes(log: FileTable, date_column: str) -> pd.Series:
    """Return a number for each sampled row that the rows of one day share, or NaN for none."""
    dates = log.sample[date_column]
    codes = DistinctValues(without_time(dates.text)).codes
    return pd.Series(np.where(dates.missing, np.nan, codes)[dates.codes])


def row_days(log: FileTable, date_column: str) -> pd.Series:
    """Return each sampled row's day. Where the day or the month could come first, one is taken."""
    dates = log.sample[date_column]
    orders = possible_date_orders(dates.text)
    return pd.Series(to_days(dates.text, orders[0] if orders else "day")[dates.codes])


def row_numbers(log: FileTable, name: str) -> pd.Series:
    """Return each sampled row's number, or NaN."""
    values = log.sample[name]
    return pd.Series(_numbers(values)[values.codes])


def number_columns(log: FileTable) -> list[str]:
    """Return the columns that hold mostly numbers."""
    return [
        name
        for name, values in log.sample.items()
        if values.row_share(~np.isnan(_numbers(values))) > MIN_SHARE_READABLE
    ]


def has_decimals(values: DistinctValues) -> bool:
    """Return whether any value is a number that is not whole."""
    return bool((np.nan_to_num(_numbers(values)) % 1 != 0).any())


def share_determined(groups: pd.Series, values: pd.Series) -> float:
    """Return the share of the groups of several rows that have a single value, or 1 without any."""
    by_group = values.groupby(groups)
    distinct_counts = by_group.nunique()[by_group.count() > 1]
    return float((distinct_counts == 1).mean()) if len(distinct_counts) else 1.0


def _numbers(values: DistinctValues) -> Array:
    return amounts_without_marks(values, amount_marks(values), ".")
