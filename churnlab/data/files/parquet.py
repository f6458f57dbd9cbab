"""Parquet files, read by Arrow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from churnlab.data.files import limits
from churnlab.data.files.grid import File, Grid, OnOddRow
from churnlab.data.origin import FileRead
from churnlab.errors import InputError
from churnlab.text import listed

_BATCH_CELLS = 2_000_000


class ParquetGrid(Grid):
    """The head is the row of names alone: there are no titles to look for."""

    def __init__(self, file: File) -> None:
        self._path, self.about = file.path, FileRead(name=file.name, format="parquet")
        with self._open() as opened:
            self._rows, fields = opened.metadata.num_rows, opened.schema_arrow
            groups = map(opened.metadata.row_group, range(opened.num_row_groups))
            limits.check_bytes(sum(group.total_byte_size for group in groups))
        self._names = [field.name for field in fields if _is_plain(field.type)]
        if others := [name for name in fields.names if name not in self._names]:
            self.notes = (f"Lists or raw bytes cannot be read, so {listed(others)} went unread.",)
        self.head = [[name.strip() for name in self._names]]

    def most_rows(self) -> int:
        return int(self._rows)

    def batches(self, start: int, width: int, columns: Sequence[int], on_odd: OnOddRow) -> Iterator[list[pa.Array]]:
        names = [self._names[position] for position in columns]
        with self._open() as opened:
            for batch in opened.iter_batches(1 + _BATCH_CELLS // width, columns=names):
                yield [_text(batch.column(name)) for name in names]

    @contextmanager
    def _open(self) -> Iterator[parquet.ParquetFile]:
        try:
            with parquet.ParquetFile(self._path) as opened:
                yield opened
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError, KeyError):
            raise InputError("is a Parquet file that is damaged or cut short. Export it again.") from None


def _is_plain(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType))


def _text(values: pa.Array) -> pa.Array:
    if not pa.types.is_floating(values.type):
        return values.cast(pa.string()).fill_null("")
    # An ID column with gaps is saved as floats, and a long one must not get an exponent.
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 1e18))
    digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
    return pc.coalesce(digits, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()), "")
