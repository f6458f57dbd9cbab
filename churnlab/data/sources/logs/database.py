"""A DuckDB database with a fixed share of memory, which spills to a scratch folder."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import duckdb
import pyarrow as pa

from churnlab.data.files.file_table import FileTable

Database = duckdb.DuckDBPyConnection
Batch = dict[str, pa.Array]
Parse = Callable[[Batch], Batch]
MEMORY = "700MB"
# Each thread needs its own buffers out of that memory.
_THREADS = 2


@contextmanager
def open_database(scratch: Path) -> Iterator[Database]:
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY,
        "threads": _THREADS,
        "temp_directory": str(scratch / "spill"),
        # It would fetch them from the internet.
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    with duckdb.connect(config=settings) as opened:
        opened.execute("SET enable_progress_bar = false")
        try:
            yield opened
        except duckdb.OutOfMemoryException:
            raise MemoryError from None


def stream(
    source: FileTable, columns: Mapping[str, str], parse: Parse = dict
) -> Iterator[pa.Table]:
    """Batches under our names for the file's columns. The next one is parsed while this one is in use."""
    wanted = list(dict.fromkeys(columns.values()))
    batches = (
        pa.table(parse({ours: arrays[wanted.index(theirs)] for ours, theirs in columns.items()}))
        for arrays in source.batches(wanted)
    )
    with ThreadPoolExecutor(1) as ahead:
        coming = ahead.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = ahead.submit(next, batches, None)
            yield batch


def load(
    db: Database, source: FileTable, columns: Mapping[str, str], insert: str, parse: Parse = dict
) -> None:
    """Run `insert` on each `batch`. The file's own names never enter SQL."""
    for batch in stream(source, columns, parse):
        db.register("batch", batch).execute(insert).unregister("batch")


def row(db: Database, query: str, *parameters: object) -> tuple[int, ...]:
    return tuple(int(value or 0) for value in db.execute(query, parameters).fetchall()[0])
