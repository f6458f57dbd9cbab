"""A file's cells, exactly as typed."""

import os
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

from churnlab.data.files.cells import DecimalMark

C = TypeVar("C")
T = TypeVar("T")
# On shorter columns, threads would mostly wait for each other.
_ROWS_FOR_THREADS = 20_000


class Memo:
    """Keeps what has been worked out about something that never changes."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[object, Any]] = {}

    def __call__(self, key: Hashable, compute: Callable[[], T], depends_on: object = None) -> T:
        """A key keeps one answer, that for what was last `given`."""
        known = self._known.get(key)
        if known is None or known[0] != depends_on:
            known = self._known[key] = (depends_on, compute())
        return known[1]


@dataclass(frozen=True)
class Table:
    """Every cell is text, and an empty cell is "". `notes` say what was skipped, joined or repaired.

    A column may be categorical, to keep each spelling once. `as_of` is the day of the export, where it is known.
    """

    cells: pd.DataFrame
    decimal: DecimalMark = "."
    notes: tuple[str, ...] = ()
    is_built: bool = False
    as_of: date | None = None
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)


def compact_column(cells: pa.Array | pa.ChunkedArray) -> pd.Series:
    """Categorical if values repeat, which takes a fraction of the memory and of the time to read."""
    encoded = (
        cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    ).dictionary_encode()
    return (
        encoded if len(encoded.dictionary) <= len(encoded) / 2 else cells.cast(pa.large_string())
    ).to_pandas()


def map_columns(work: Callable[[C], T], columns: Iterable[C], rows: int) -> list[T]:
    """In order. Long columns are worked on side by side."""
    if rows < _ROWS_FOR_THREADS:
        return list(map(work, columns))
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, columns))
