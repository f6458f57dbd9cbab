"""Bring a pandas DataFrame in as Arrow columns, so that no text has to be split or guessed at.

A dataset keeps the files that it was read from, so the columns are saved as a Parquet file, and
are read as any other is.

A dataset's ID is a hash of its cells, and a frame must be the same dataset as the CSV file that
pandas would save it as. Arrow spells integers and strings as pandas does. Other types, such as the
floats 1.0 and 1e-05, True, and a date without a time, are spelled by pandas before they are saved.
"""

import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from churnlab.data.files.formats.grid import HEAD_ROWS
from churnlab.data.files.formats.parquet import SKIPPED_ROWS_KEY
from churnlab.data.files.input_file import InputFile, errors_prefixed_with
from churnlab.data.files.layout import starts_with_units
from churnlab.errors import InputError


def write_dataframe(frame: pd.DataFrame, folder: Path, table_name: str = "Customers") -> InputFile:
    """Save a frame in `folder` as a file that can be uploaded.

    An index that has a name becomes the first column, or columns. Any other index is left out.
    """
    file_name = f"{table_name}.parquet"
    names = _column_names(frame.columns)
    columns = [values for _, values in frame.items()]
    if any(frame.index.names):
        names = _spell_names(pd.Index(frame.index.names, dtype=object)) + names
        levels = range(frame.index.nlevels)
        columns = [pd.Series(frame.index.get_level_values(level)) for level in levels] + columns
    if not columns:
        with errors_prefixed_with(file_name):
            raise InputError("is empty: the DataFrame has no columns.")

    table = pa.Table.from_arrays([_to_arrow(values) for values in columns], names)
    if _has_row_of_units(table):
        table = table.slice(1).replace_schema_metadata({SKIPPED_ROWS_KEY: "1"})
    path = folder / uuid.uuid4().hex
    parquet.write_table(table, path)
    return InputFile(file_name, path)


def _column_names(columns: pd.Index) -> list[str]:
    """Return the names as text. Of several levels, take the first unless it only names groups."""
    top_level = columns.get_level_values(0)
    bottom_level = columns.get_level_values(columns.nlevels - 1)
    names_groups = not top_level.is_unique and bottom_level.is_unique
    return _spell_names(bottom_level if names_groups else top_level)


def _spell_names(names: pd.Index) -> list[str]:
    return _cells(_to_arrow(pd.Series(names)))


def _to_arrow(values: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Convert a column to Arrow integers or strings, with nulls for what is missing."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        # Each category is converted only once.
        used = values.cat.remove_unused_categories()
        codes = used.cat.codes.to_numpy()
        return _to_arrow(pd.Series(used.cat.categories)).take(pa.array(codes, mask=codes < 0))
    if isinstance(dtype, pd.SparseDtype):
        return _to_arrow(values.sparse.to_dense())
    if pd.api.types.is_integer_dtype(dtype) or isinstance(dtype, pd.StringDtype):
        return pa.array(values)
    if pd.api.types.is_object_dtype(dtype):
        # Such a column may mix any types, and each value keeps its own spelling.
        is_missing = values.isna().to_numpy()
        return pa.array([str(value) for value in values], pa.large_string(), mask=is_missing)
    return pa.array(values.astype("str"))


def _has_row_of_units(table: pa.Table) -> bool:
    """Return whether the first row holds units, as it does when pandas has read such an export."""
    head = [_cells(column) for column in table.slice(0, HEAD_ROWS - 1).columns]
    rows = [list(row) for row in zip(*head, strict=True)]
    if not rows or not any(rows[0]) or table.num_columns == 1:
        return False
    return starts_with_units([row for row in rows if any(row)], table.num_columns)


def _cells(values: pa.Array | pa.ChunkedArray) -> list[str]:
    """Return Arrow integers or strings as trimmed cells, with "" for a null."""
    return ["" if value is None else str(value).strip() for value in values.to_pylist()]
