"""A temporary DuckDB database with limited memory, and the streaming of files into it."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import duckdb
import pyarrow as pa

from churnlab.data.files.file_table import FileTable

BatchT = TypeVar("BatchT")
Database = duckdb.DuckDBPyConnection
# Some consecutive rows of a file, by column.
Batch = dict[str, pa.Array]
# A function that turns a batch of text into one of typed columns.
BatchParser = Callable[[Batch], Batch]

MEMORY_LIMIT = "700MB"
# Each thread needs buffers of its own out of that memory.
_THREADS = 2


@contextmanager
def open_database(scratch: Path) -> Iterator[Database]:
    """Open an empty database, which spills to the `scratch` folder when its memory is full.

    If DuckDB runs out of memory all the same, Python's own MemoryError is raised.
    """
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": MEMORY_LIMIT,
        "threads": _THREADS,
        "temp_directory": str(scratch / "spill"),
        # DuckDB would fetch extensions from the internet.
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    with duckdb.connect(config=settings) as db:
        db.execute("SET enable_progress_bar = false")
        try:
            yield db
        except duckdb.OutOfMemoryException:
            raise MemoryError from None


def stream_batches(
    file_table: FileTable, columns: Mapping[str, str], parse: BatchParser = dict
) -> Iterator[pa.Table]:
    """Read some columns of a file in batches. The next batch is parsed while one is in use.

    Parameters
    ----------
    file_table
        The file's table.
    columns
        For each name that a batch is to have, the name of the file's column.
    parse
        What to do with each batch. By default, it stays text.

    Returns
    -------
    iterator of pyarrow.Table
        The parsed batches, in the file's order.
    """
    file_columns = list(dict.fromkeys(columns.values()))

    def parsed_batches() -> Iterator[pa.Table]:
        for arrays in file_table.batches(file_columns):
            cells = dict(zip(file_columns, arrays, strict=True))
            yield pa.table(parse({name: cells[file_name] for name, file_name in columns.items()}))

    return read_ahead(parsed_batches())


def read_ahead(batches: Iterator[BatchT]) -> Iterator[BatchT]:
    """Yield some batches, and have another thread read the next while each is in use."""
    with ThreadPoolExecutor(1) as reader:
        next_batch = reader.submit(next, batches, None)
        while (batch := next_batch.result()) is not None:
            next_batch = reader.submit(next, batches, None)
            yield batch


def insert_batches(
    db: Database,
    file_table: FileTable,
    columns: Mapping[str, str],
    statement: str,
    parse: BatchParser = dict,
) -> None:
    """Run an INSERT `statement` for each batch of a file, which it reads as the table `batch`.

    The other arguments are those of `stream_batches`. As the columns are renamed first, the file's
    own names never enter SQL.
    """
    for batch in stream_batches(file_table, columns, parse):
        db.register("batch", batch).execute(statement).unregister("batch")


def fetch_counts(db: Database, query: str, parameters: object = None) -> tuple[int, ...]:
    """Run a query that gives one row of whole numbers, and return them, with 0 for NULL.

    For a DELETE or an UPDATE, the one number is that of the rows that it changed.
    """
    return tuple(int(value or 0) for value in db.execute(query, parameters).fetchall()[0])
