"""Parquet files, read by Arrow."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from churnlab.data.files import limits
from churnlab.data.files.formats.grid import Grid, RaggedRowHandler
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import FileInfo
from churnlab.errors import InputError
from churnlab.text import quote_names

PARQUET_SIGNATURE = b"PAR1"
# Under this key, the metadata of a file made from a DataFrame counts the rows that were left out.
SKIPPED_ROWS_KEY = b"churnlab.skipped_rows"
# Under these keys, that of a file made from a database has the table's name and its foreign keys.
TABLE_NAME_KEY = b"churnlab.table"
FOREIGN_KEYS_KEY = b"churnlab.foreign_keys"

_BATCH_CELLS = 2_000_000
# Whole floats below this size fit in a 64-bit integer.
_MAX_WHOLE_NUMBER = 1e18


class ParquetGrid(Grid):
    """A Parquet file. Its `head` is the row of names alone, as there are no titles to look for.

    Its columns are the file's readable ones, followed by any named range index that pandas saved.

    Attributes
    ----------
    skipped_rows
        The rows that `dataframe.write_dataframe` left out. It is 0 for any other file.
    """

    def __init__(self, file: InputFile) -> None:
        self._path = file.path
        with self._open() as reader:
            row_groups = map(reader.metadata.row_group, range(reader.num_row_groups))
            limits.check_bytes(sum(group.total_byte_size for group in row_groups))
            self._row_count = int(reader.metadata.num_rows)
            schema = reader.schema_arrow
            pandas_indexes = (schema.pandas_metadata or {}).get("index_columns", [])
            metadata = schema.metadata or {}
            self.skipped_rows = int(metadata.get(SKIPPED_ROWS_KEY, 0))
            self.foreign_keys = json.loads(metadata.get(FOREIGN_KEYS_KEY, "[]"))
            table_name = metadata.get(TABLE_NAME_KEY, b"").decode() or None
        self.file_info = FileInfo(name=file.name, format="parquet", table=table_name)

        self._field_names: list[str] = schema.names
        self._readable_fields = [
            position for position, field in enumerate(schema) if _is_readable(field.type)
        ]
        if unread := [field.name for field in schema if not _is_readable(field.type)]:
            self.notes = (
                f"Lists or raw bytes cannot be read, so {quote_names(unread)} went unread.",
            )
        # pandas saves an index of consecutive IDs as a start and a step, not as a column.
        self._range_indexes: list[dict[str, Any]] = [
            index for index in pandas_indexes if isinstance(index, dict) and index["name"]
        ]

        names = [self._field_names[position] for position in self._readable_fields]
        names += [str(index["name"]) for index in self._range_indexes]
        self.head = [[name.strip() for name in names]]

    def max_rows(self) -> int:
        """Return the number of rows, which the file states."""
        return self._row_count

    def batches(
        self, start: int, width: int, columns: Sequence[int], on_ragged_row: RaggedRowHandler
    ) -> Iterator[list[pa.Array]]:
        """Read some columns as text. All rows are values, and none can be ragged."""
        field_count = len(self._readable_fields)
        # Arrow picks columns by name, so where names repeat, all are read and picked by position.
        has_unique_names = len(set(self._field_names)) == len(self._field_names)
        keys: dict[int, str | int] = {}
        for column in columns:
            if column < field_count:
                field = self._readable_fields[column]
                keys[column] = self._field_names[field] if has_unique_names else field
        names_to_read = list(keys.values()) if has_unique_names else None

        rows_read = 0
        with self._open() as reader:
            for batch in reader.iter_batches(1 + _BATCH_CELLS // width, columns=names_to_read):
                batch.validate(full=True)
                arrays = {column: batch.column(key) for column, key in keys.items()}
                row_numbers = np.arange(rows_read, rows_read + len(batch))
                for column, index in enumerate(self._range_indexes, start=field_count):
                    arrays[column] = pa.array(index["start"] + index["step"] * row_numbers)
                rows_read += len(batch)
                yield [as_text(arrays[column]) for column in columns]

    @contextmanager
    def _open(self) -> Iterator[parquet.ParquetFile]:
        """Open the file, and report whatever goes wrong while it is read as damage."""
        try:
            # Arrow takes a path that is not UTF-8 only as bytes.
            with (
                pa.OSFile(os.fsencode(self._path)) as file,
                parquet.ParquetFile(file, page_checksum_verification=True) as reader,
            ):
                yield reader
        except (ValueError, pa.ArrowNotImplementedError, OSError, KeyError):
            raise InputError(
                "is a Parquet file that is damaged or cut short. Export it again."
            ) from None


def _is_readable(data_type: pa.DataType) -> bool:
    """Return whether values of this type fit in a cell, as lists and raw bytes do not."""
    return not (pa.types.is_nested(data_type) or "binary" in str(data_type))


def as_text(values: pa.Array) -> pa.Array:
    """Spell typed values as cells, with "" for a missing one."""
    data_type = values.type
    if isinstance(data_type, pa.BaseExtensionType):
        # UUIDs know their own spelling, and pandas knows that of its periods.
        objects = values.to_pylist() if data_type == pa.uuid() else values.to_pandas()
        return pa.array(["" if pd.isna(value) else str(value) for value in objects], pa.string())

    if pa.types.is_duration(data_type):
        return _durations_as_text(values)
    if pa.types.is_decimal(data_type) and data_type.scale:
        # Going by way of text gives the nearest float.
        values = values.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_float16(data_type):
        values = values.cast(pa.float32())

    if pa.types.is_floating(values.type):
        return _floats_as_text(values)
    return values.cast(pa.string()).fill_null("")


def _durations_as_text(values: pa.Array) -> pa.Array:
    """Spell durations as pandas does, such as "0 days 01:23:45". Each is spelled only once."""
    encoded = values.dictionary_encode()
    spellings = pa.array([str(value) for value in encoded.dictionary.to_pandas()], pa.string())
    return spellings.take(encoded.indices).fill_null("")


def _floats_as_text(values: pa.Array) -> pa.Array:
    # An ID column with gaps is saved as floats, and a long ID must not get an exponent.
    is_whole = pc.and_(
        pc.equal(pc.floor(values), values), pc.less(pc.abs(values), _MAX_WHOLE_NUMBER)
    )
    as_integers = pc.if_else(is_whole, values, None).cast(pa.int64()).cast(pa.string())
    as_floats = pc.if_else(pc.is_nan(values), None, values).cast(pa.string())
    return pc.coalesce(as_integers, as_floats, "")
