"""The Table, which holds a file's cells as text, and the tools that keep work on it quick."""

import os
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple, TypeVar

import pandas as pd
import pyarrow as pa

from churnlab.data.files.cells import DecimalMark
from churnlab.data.schema import Column

ColumnT = TypeVar("ColumnT")
ResultT = TypeVar("ResultT")

# On shorter columns, threads would mostly wait for each other.
_MIN_ROWS_FOR_THREADS = 20_000
_MAX_THREADS = 4
# A table with more columns and fewer rows than these is short and wide.
_MAX_NARROW_COLUMNS = 100
_MIN_LONG_ROWS = 10_000


class _MemoEntry(NamedTuple):
    depends_on: object
    result: Any


class Memo:
    """A cache of what has been worked out about something that never changes, such as a table."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _MemoEntry] = {}

    def __reduce__(self) -> tuple[type["Memo"], tuple[()]]:
        """Send it to another process empty, as a result may point into this one's memory."""
        return Memo, ()

    def __call__(
        self, key: Hashable, compute: Callable[[], ResultT], depends_on: object = None
    ) -> ResultT:
        """Return the result that is kept under `key`, and call `compute` only if there is none.

        A key keeps a single result. It is computed anew when `depends_on` differs from last time,
        so that changing a setting again and again does not fill the memory.
        """
        entry = self._entries.get(key)
        if entry is None or entry.depends_on != depends_on:
            entry = _MemoEntry(depends_on, compute())
            self._entries[key] = entry
        return entry.result


@dataclass(frozen=True)
class Table:
    """The cells of a file as text, before any is read as a number or a date.

    Attributes
    ----------
    cells
        Every cell is text, and an empty one is "". A column may be categorical, so that each
        spelling is kept once.
    decimal
        The file's decimal mark.
    notes
        Sentences for the analyst about what was skipped, joined or repaired.
    is_built
        Whether churnlab has just built the table from a log or from dates, rather than read it.
    as_of
        The day of the export, where it is known.
    set_aside_lines
        For a table that was built from a log, the amount of each line that looked mistyped, and
        was counted as zero.
    built_columns
        The descriptions of the columns that were worked out from related tables.
    memo
        What has been worked out about these cells. A changed copy starts with an empty one.
    """

    cells: pd.DataFrame
    decimal: DecimalMark = "."
    notes: tuple[str, ...] = ()
    is_built: bool = False
    as_of: date | None = None
    set_aside_lines: tuple[float, ...] = ()
    built_columns: tuple[Column, ...] = ()
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)


def is_short_and_wide(row_count: int, column_count: int) -> bool:
    """Return whether a table's time goes on the number of its columns, and not on their length.

    Its cells are left as plain text, because `compact_column` would cost more than it saves.
    """
    return column_count > _MAX_NARROW_COLUMNS and row_count < _MIN_LONG_ROWS


def compact_column(cells: pa.Array | pa.ChunkedArray) -> pd.Series:
    """Return text cells as a pandas column, which is categorical if at most half are distinct.

    A categorical column takes a fraction of the memory, and of the time to read.
    """
    in_one_piece = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    encoded = in_one_piece.dictionary_encode()
    if len(encoded.dictionary) <= len(encoded) / 2:
        return encoded.to_pandas()
    return cells.cast(pa.large_string()).to_pandas()


def map_columns(
    function: Callable[[ColumnT], ResultT], columns: Iterable[ColumnT], row_count: int
) -> list[ResultT]:
    """Apply a function to each column, in threads if they are long. The results are in order."""
    if row_count < _MIN_ROWS_FOR_THREADS:
        return [function(column) for column in columns]
    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(function, columns))
