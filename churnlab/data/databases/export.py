"""Save a database's tables, or the result of a query, as Parquet files, a batch at a time."""

import json
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import chain
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from churnlab.data.databases.base import Catalogue, Database, TableName
from churnlab.data.databases.connection import (
    DatabaseFile,
    Location,
    is_database_file,
    with_database,
)
from churnlab.data.databases.queries import checked_query
from churnlab.data.files import limits
from churnlab.data.files.formats.parquet import FOREIGN_KEYS_KEY, TABLE_NAME_KEY
from churnlab.data.files.input_file import InputFile, errors_prefixed_with
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import find_name
from churnlab.errors import DatabaseError, InputError
from churnlab.text import quote_names

_QUERY_NAME = "Query"


def list_tables(location: Location) -> list[str]:
    """Return the names of a database's tables and views, as `ReadOptions.tables` takes them."""
    catalogue = with_database(location, lambda database: database.catalogue())
    return [str(table) for table in (*catalogue.tables, *catalogue.views)]


def export_tables(location: Location, options: ReadOptions, folder: Path) -> list[InputFile]:
    """Save what is to be read from a database.

    Parameters
    ----------
    location
        The database.
    options
        Their `tables`, `query` and `time_limit` count. With neither tables nor a query, every table
        that has rows is saved.
    folder
        Where the files go.

    Returns
    -------
    list of InputFile
        A file for the query, and one for each table, which also holds its foreign keys.

    Raises
    ------
    InputError
        If the database cannot be read, or a table that was asked for is missing or empty.
    """
    query = checked_query(options.query) if options.query else None

    def export(database: Database) -> list[InputFile]:
        files = []
        if query:
            file = _save(database.batches(query), _QUERY_NAME, {}, folder)
            files.append(file or _refuse_empty("The query gives no rows."))
        if options.tables or not query:
            files += _save_tables(database, options.tables, folder)
        return files

    return with_database(location, export, options.time_limit)


def with_databases_exported(
    files: Sequence[InputFile], options: ReadOptions, folder: Path
) -> list[InputFile]:
    """Return uploaded files with each SQLite or DuckDB file replaced by its tables."""
    exported = []
    for file in files:
        if is_database_file(file.path):
            location = DatabaseFile(file.name, file.path, is_live=False)
            exported += export_tables(location, options, folder)
        else:
            exported.append(file)
    return exported


def _save_tables(database: Database, names: Sequence[str] | None, folder: Path) -> list[InputFile]:
    catalogue = database.catalogue()
    tables = _named_tables(catalogue, names) if names else _default_tables(catalogue)
    files = []
    for table in tables:
        keys = [
            [key.column, str(key.parent), key.parent_column] for key in database.foreign_keys(table)
        ]
        metadata = {TABLE_NAME_KEY: str(table), FOREIGN_KEYS_KEY: json.dumps(keys)}
        file = _save(database.batches(database.select_all(table)), str(table), metadata, folder)
        if file:
            files.append(file)
        elif names:
            _refuse_empty(f"The table {quote_names([str(table)])} has no rows.")
    return files or [_refuse_empty("The database has no table with rows that this user may read.")]


def _named_tables(catalogue: Catalogue, names: Sequence[str]) -> list[TableName]:
    tables = {str(table): table for table in (*catalogue.tables, *catalogue.views)}
    found = []
    for name in names:
        # A table of the default schema may be named with that schema too.
        own_name = find_name(tables, name) or find_name(tables, name.removeprefix("public."))
        if own_name is None:
            raise InputError(
                f"The database has no table {quote_names([name])} that this user may read. "
                f"It has {quote_names(tables, max_names=30) or 'none'}."
            )
        found.append(tables[own_name])
    return list(dict.fromkeys(found))


def _default_tables(catalogue: Catalogue) -> list[TableName]:
    """Return the tables of the default schema or, if it has none, whatever else there is."""
    own_tables = [table for table in catalogue.tables if table.schema is None]
    tables = own_tables or catalogue.tables or catalogue.views
    if len(tables) > limits.MAX_TABLES:
        raise InputError(
            f"The database has {len(tables):,} tables, and at most {limits.MAX_TABLES} can be "
            f"linked. Choose some of {quote_names(map(str, tables), max_names=30)} as the tables "
            "to read (--tables), or write a query (--query)."
        )
    return tables


def _save(
    batches: Iterator[pa.RecordBatch], name: str, metadata: dict[bytes, str], folder: Path
) -> InputFile | None:
    """Write some batches as one file, or return None if they have no rows."""
    filled = (batch for batch in batches if batch.num_rows)
    first = next(filled, None)
    if first is None:
        return None
    path = folder / uuid.uuid4().hex
    schema = first.schema.with_metadata(metadata)
    writer = parquet.ParquetWriter(path, schema, write_statistics=False, write_page_checksum=True)
    # One batch is written while the next is fetched, so at most two are in memory.
    with closing(writer), ThreadPoolExecutor(1) as pool:
        writing: Future[None] | None = None
        for batch in chain([first], filled):
            if writing:
                writing.result()
            with errors_prefixed_with(name):
                limits.check_bytes(path.stat().st_size)
            writing = pool.submit(writer.write_batch, batch)
        assert writing
        writing.result()
    # A dot would pass for the start of the file's ending, and a slash for the end of its folder.
    return InputFile(f"{name.replace('.', '_').replace('/', '_')}.parquet", path)


def _refuse_empty(finding: str) -> InputFile:
    raise DatabaseError(f"{finding} Check that the data has been loaded, and try again.")
