"""Parquet files, read by Arrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from churnlab.data.files import limits
from churnlab.data.files.formats.base import Grid, InputFile, OnOddRow
from churnlab.data.origin import FileInfo
from churnlab.errors import InputError
from churnlab.text import quote_names

_BATCH_CELLS = 2_000_000


class ParquetGrid(Grid):
    """The head is the row of names alone: there are no titles to look for."""

    def __init__(self, file: InputFile) -> None:
        self._path, self.about = file.path, FileInfo(name=file.name, format="parquet")
        with self._open() as opened:
            self._rows, fields = opened.metadata.num_rows, opened.schema_arrow
            groups = map(opened.metadata.row_group, range(opened.num_row_groups))
            limits.check_bytes(sum(group.total_byte_size for group in groups))
            stored_index = (fields.pandas_metadata or {}).get("index_columns", [])
        self._plain = [position for position, field in enumerate(fields) if _is_plain(field.type)]
        if others := [field.name for field in fields if not _is_plain(field.type)]:
            self.notes = (
                f"Lists or raw bytes cannot be read, so {quote_names(others)} went unread.",
            )
        self._fields = fields.names
        # pandas saves an index of consecutive IDs as a description, not as a column.
        self._ranges = [
            index for index in stored_index if isinstance(index, dict) and index["name"]
        ]
        names = [
            *(fields.names[position] for position in self._plain),
            *(str(index["name"]) for index in self._ranges),
        ]
        self.head = [[name.strip() for name in names]]

    def most_rows(self) -> int:
        return int(self._rows)

    def batches(
        self, start: int, width: int, columns: Sequence[int], on_odd: OnOddRow
    ) -> Iterator[list[pa.Array]]:
        saved = [self._plain[position] for position in columns if position < len(self._plain)]
        # Arrow picks columns by name, so with repeated names all are read.
        unique, done = len(set(self._fields)) == len(self._fields), 0
        with self._open() as opened:
            wanted = [self._fields[position] for position in saved] if unique else None
            for batch in opened.iter_batches(1 + _BATCH_CELLS // width, columns=wanted):
                batch.validate(full=True)
                found = iter(
                    batch.column(self._fields[position] if unique else position)
                    for position in saved
                )
                rows, done = np.arange(done, done + len(batch)), done + len(batch)
                ranges = [pa.array(index["start"] + index["step"] * rows) for index in self._ranges]
                yield [
                    _text(next(found) if at < len(self._plain) else ranges[at - len(self._plain)])
                    for at in columns
                ]

    @contextmanager
    def _open(self) -> Iterator[parquet.ParquetFile]:
        try:
            with parquet.ParquetFile(self._path, page_checksum_verification=True) as opened:
                yield opened
        except (ValueError, pa.ArrowNotImplementedError, OSError, KeyError):
            raise InputError(
                "is a Parquet file that is damaged or cut short. Export it again."
            ) from None


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind))


def _text(values: pa.Array) -> pa.Array:
    kind = values.type
    if isinstance(kind, pa.BaseExtensionType):
        # UUIDs know their own spelling, and pandas knows that of its periods.
        objects = values.to_pylist() if kind == pa.uuid() else values.to_pandas()
        return pa.array(["" if pd.isna(value) else str(value) for value in objects], pa.string())
    if pa.types.is_duration(kind):
        values = pa.array(values.to_pandas() / pd.Timedelta(days=1))
    elif pa.types.is_decimal(kind) and kind.scale:
        # By way of text, which gives the nearest float.
        values = values.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_float16(kind):
        values = values.cast(pa.float32())
    if not pa.types.is_floating(values.type):
        return values.cast(pa.string()).fill_null("")
    # An ID column with gaps is saved as floats, and a long one must not get an exponent.
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 1e18))
    digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
    return pc.coalesce(digits, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()), "")
