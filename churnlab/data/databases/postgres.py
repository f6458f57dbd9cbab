"""PostgreSQL, read through Arrow's driver (ADBC), which streams rows without making objects."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urlencode

import pyarrow as pa

from churnlab.data.databases.address import ServerAddress
from churnlab.data.databases.base import (
    CONNECT_SECONDS,
    Catalogue,
    Database,
    ForeignKey,
    TableName,
    missing_driver,
)

# A schema is left unnamed where the search path finds the table. Partitions count as their table.
_CATALOGUE_QUERY = """
    SELECT
        CASE WHEN NOT pg_table_is_visible(c.oid) THEN n.nspname::text END,
        c.relname::text,
        c.relkind IN ('v', 'm')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition
        AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
    ORDER BY c.oid"""
_FOREIGN_KEYS_QUERY = """
    SELECT
        own.attname::text,
        CASE WHEN NOT pg_table_is_visible(parent.oid) THEN n.nspname::text END,
        parent.relname::text,
        other.attname::text
    FROM pg_constraint k
    JOIN pg_attribute own ON own.attrelid = k.conrelid AND own.attnum = k.conkey[1]
    JOIN pg_attribute other ON other.attrelid = k.confrelid AND other.attnum = k.confkey[1]
    JOIN pg_class parent ON parent.oid = k.confrelid
    JOIN pg_namespace n ON n.oid = parent.relnamespace
    WHERE k.contype = 'f' AND cardinality(k.conkey) = 1 AND k.conrelid = $1::text::regclass
    ORDER BY k.oid"""
# The last two settings keep a table's rows in the same order from one reading to the next.
_SETTINGS = (
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
    "SET LOCAL DateStyle = ISO",
    "SET LOCAL synchronize_seqscans = off",
    "SET LOCAL max_parallel_workers_per_gather = 0",
)
_PLAIN_TYPES = ("smallint", "integer", "bigint", "real", "double precision", "boolean", "bytea")


class PostgresDatabase(Database):
    """A connection to PostgreSQL, on which the server itself ends a query after `seconds`."""

    def __init__(self, address: ServerAddress, seconds: float) -> None:
        try:
            from adbc_driver_postgresql import dbapi
        except ImportError:
            raise missing_driver("PostgreSQL", "adbc-driver-postgresql") from None
        self._connection = dbapi.connect(_libpq_url(address))
        self._cursor = self._connection.cursor()
        for setting in (*_SETTINGS, f"SET LOCAL statement_timeout = {round(seconds * 1000)}"):
            self._cursor.execute(setting)

    def catalogue(self) -> Catalogue:
        """List the tables and the views that this user may read."""
        catalogue = Catalogue([], [])
        for schema, name, is_view in self._rows(_CATALOGUE_QUERY):
            (catalogue.views if is_view else catalogue.tables).append(TableName(schema, name))
        return catalogue

    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        """List a table's foreign keys that consist of one column."""
        name = self.quoted_table(table)
        return [
            ForeignKey(column, TableName(schema, parent), parent_column)
            for column, schema, parent, parent_column in self._rows(_FOREIGN_KEYS_QUERY, name)
        ]

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Run a query, with each column in a type that a cell can hold."""
        # The line break ends any comment with which the query closes.
        subquery = f"({query}\n) AS result"
        names = self._cursor.adbc_execute_schema(f"SELECT * FROM {subquery}").names
        # The columns are numbered, as a query may give two of them one name.
        columns = [f"c{position}" for position in range(len(names))]
        subquery += f" ({', '.join(columns)})"
        expressions = map(_readable_expression, columns, self._type_names(columns, subquery))
        self._cursor.execute(f"SELECT {', '.join(expressions)} FROM {subquery}")
        for batch in self._cursor.fetch_record_batch():
            yield batch.rename_columns(names)

    def cancel(self) -> None:
        """Ask the server to give the running query up."""
        self._cursor.adbc_cancel()

    def close(self) -> None:
        """End the connection."""
        self._cursor.close()
        self._connection.close()

    def _type_names(self, columns: list[str], subquery: str) -> tuple[str, ...]:
        """Ask for the types of a subquery's columns, in one row of nulls, without running it."""
        types = ", ".join(f"pg_typeof({column})::text" for column in columns)
        no_rows = f"(SELECT * FROM {subquery} LIMIT 0) AS no_rows"
        return self._rows(f"SELECT {types} FROM (SELECT) AS one LEFT JOIN {no_rows} ON true")[0]

    def _rows(self, query: str, *parameters: str) -> list[tuple[Any, ...]]:
        self._cursor.execute(query, parameters or None)
        return self._cursor.fetchall()


def _libpq_url(address: ServerAddress) -> str:
    """Write the address as PostgreSQL's client library takes it, with every part as an option."""
    url = address.url
    options = {
        "host": url.host,
        "port": url.port,
        "dbname": url.database,
        "user": url.username,
        "password": url.password,
        "connect_timeout": CONNECT_SECONDS,
        "application_name": "churnlab",
        "client_encoding": "UTF8",
        **url.query,
    }
    given = {name: value for name, value in options.items() if value}
    return f"postgresql://?{urlencode(given, doseq=True, quote_via=quote)}"


def _readable_expression(column: str, type_name: str) -> str:
    """Select a column in a type that the driver hands over as it is meant."""
    if type_name in _PLAIN_TYPES:
        return column
    if type_name == "money":
        # The driver would give it in cents.
        return f"{column}::numeric::text"
    if type_name == "date":
        # A subscription that ends at "infinity" has not ended.
        return f"CASE WHEN isfinite({column}) THEN {column} END"
    if type_name in ("timestamp with time zone", "timestamp without time zone"):
        # A time counts on the server's clock, as it does in an export.
        return f"CASE WHEN isfinite({column}) THEN {column}::timestamp END"
    if type_name.endswith("[]") or type_name in ("json", "jsonb"):
        # Like raw bytes, lists are not read, and the analyst is told so.
        return "NULL::bytea"
    # The driver gives UUIDs, enumerations and the like as raw bytes.
    return f"{column}::text"
