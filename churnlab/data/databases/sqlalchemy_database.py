"""SQLite files, and every server but PostgreSQL, read through SQLAlchemy."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import sqlalchemy
from sqlalchemy.exc import DBAPIError, NoSuchModuleError
from sqlalchemy.pool import NullPool

from churnlab.data.databases.address import ServerAddress
from churnlab.data.databases.base import (
    CONNECT_SECONDS,
    Catalogue,
    Database,
    ForeignKey,
    TableName,
    missing_driver,
)
from churnlab.data.files.formats.parquet import as_text
from churnlab.errors import InputError
from churnlab.text import quote_names

_BATCH_CELLS = 500_000
# Raw bytes up to this length may be an ID or a flag. Longer ones, such as pictures, are left out.
_MAX_BYTES_SHOWN = 32
_MYSQL_KINDS = ("mysql", "mariadb")
# What starts a transaction that only reads. Elsewhere, it is at least never committed.
_READ_ONLY_START = {
    "sqlite": "BEGIN",
    "oracle": "SET TRANSACTION READ ONLY",
    **dict.fromkeys(_MYSQL_KINDS, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"),
}


class SqlAlchemyDatabase(Database):
    """A connection through SQLAlchemy. Its rows come as text, as a column may mix types."""

    def __init__(self, engine: sqlalchemy.Engine) -> None:
        self._connection = engine.connect()
        self._driver_connection = self._connection.connection.driver_connection
        if start := _READ_ONLY_START.get(engine.name):
            self._connection.exec_driver_sql(start)
        self._inspector = sqlalchemy.inspect(self._connection)

    @classmethod
    def sqlite_file(cls, path: Path, is_live: bool) -> "SqlAlchemyDatabase":
        """Open an SQLite file. One that `is_live` may have its latest changes in a log."""
        uri = f"{path.resolve().as_uri()}?{'mode=ro' if is_live else 'immutable=1'}"

        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(uri, CONNECT_SECONDS, uri=True, isolation_level=None)
            connection.execute("PRAGMA trusted_schema = OFF")
            return connection

        return cls(sqlalchemy.create_engine("sqlite://", creator=connect, poolclass=NullPool))

    @classmethod
    def server(cls, address: ServerAddress) -> "SqlAlchemyDatabase":
        """Connect to a server, or raise an InputError if there is no driver for it."""
        url = address.url
        if url.drivername in _MYSQL_KINDS:
            url = url.set(drivername="mysql+pymysql")
        try:
            return cls(sqlalchemy.create_engine(url, poolclass=NullPool))
        except NoSuchModuleError:
            raise InputError(
                f"There is no kind of database called {quote_names([url.drivername])}. Check the "
                "URL, or install that database's package for SQLAlchemy."
            ) from None
        except ImportError as error:
            raise missing_driver(address.kind, str(error.name)) from None

    def catalogue(self) -> Catalogue:
        """List the tables and the views of the default schema."""
        return Catalogue(
            [TableName(None, name) for name in self._inspector.get_table_names()],
            [TableName(None, name) for name in self._inspector.get_view_names()],
        )

    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        """List a table's foreign keys that consist of one column."""
        return [
            ForeignKey(
                key["constrained_columns"][0],
                TableName(key["referred_schema"], key["referred_table"]),
                key["referred_columns"][0],
            )
            for key in self._inspector.get_foreign_keys(table.name, table.schema)
            if len(key["constrained_columns"]) == len(key["referred_columns"]) == 1
        ]

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Run a query, and yield its rows as text."""
        options = {"stream_results": True, "no_parameters": True}
        with self._connection.exec_driver_sql(query, execution_options=options) as result:
            names = list(result.keys())
            for rows in result.partitions(1 + _BATCH_CELLS // len(names)):
                columns = [_as_cells(values) for values in zip(*rows, strict=True)]
                yield pa.RecordBatch.from_arrays(columns, names)

    def cancel(self) -> None:
        """Interrupt SQLite. A server gives a query up when it finds the connection closed."""
        if isinstance(self._driver_connection, sqlite3.Connection):
            self._driver_connection.interrupt()

    def close(self) -> None:
        """End the connection, and with it the transaction."""
        with suppress(DBAPIError):
            self._connection.close()

    def quoted(self, name: str) -> str:
        """Write a name for a query, in the way of this kind of database."""
        quoted = self._connection.dialect.identifier_preparer.quote(name)
        # The query is sent without parameters, so a doubled % would stay doubled.
        return quoted if quoted.count("%") == name.count("%") else quoted.replace("%%", "%")


def _as_cells(values: Sequence[object]) -> pa.Array:
    """Spell a column's values as they would be spelled from a Parquet file."""
    with suppress(pa.ArrowException, OverflowError):
        typed = pa.array(values)
        if not (pa.types.is_binary(typed.type) or pa.types.is_nested(typed.type)):
            return as_text(typed)
    return pa.array([_as_cell(value) for value in values], pa.string())


def _as_cell(value: object) -> str:
    if isinstance(value, bytes):
        return value.hex() if len(value) <= _MAX_BYTES_SHOWN else ""
    return "" if value is None else str(value)
