"""A DuckDB file, which is opened so that neither it nor a query can reach any other file."""

from collections.abc import Iterator
from pathlib import Path

import duckdb
import pyarrow as pa

from churnlab.data.databases.base import Catalogue, Database, ForeignKey, TableName

_BATCH_ROWS = 250_000
# These may be, or hold, a type that Parquet lacks.
_TYPES_READ_AS_TEXT = ("interval", "union", "list", "array", "struct", "map")
_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "lock_configuration": True,
}
_CATALOGUE_QUERY = """
    SELECT nullif(table_schema, current_schema()), table_name, table_type = 'VIEW'
    FROM information_schema.tables WHERE table_catalog = current_database()"""
_FOREIGN_KEYS_QUERY = """
    SELECT constraint_column_names[1], referenced_table, referenced_column_names[1]
    FROM duckdb_constraints()
    WHERE constraint_type = 'FOREIGN KEY' AND len(constraint_column_names) = 1
        AND schema_name = coalesce(?, current_schema()) AND table_name = ?"""


class DuckDbFile(Database):
    """A read-only connection to a DuckDB file. No other program can write to it meanwhile."""

    def __init__(self, path: Path) -> None:
        self._connection = duckdb.connect(path, read_only=True, config=_SETTINGS)

    def catalogue(self) -> Catalogue:
        """List the tables and the views."""
        catalogue = Catalogue([], [])
        for schema, name, is_view in self._connection.execute(_CATALOGUE_QUERY).fetchall():
            (catalogue.views if is_view else catalogue.tables).append(TableName(schema, name))
        return catalogue

    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        """List a table's foreign keys, which in DuckDB never leave its schema."""
        rows = self._connection.execute(_FOREIGN_KEYS_QUERY, list(table)).fetchall()
        return [
            ForeignKey(column, TableName(table.schema, parent), parent_column)
            for column, parent, parent_column in rows
        ]

    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Run a query, and yield its rows a batch at a time."""
        rows = self._connection.sql(query)
        replacements = []
        for name, column_type in zip(rows.columns, rows.types, strict=True):
            column = self.quoted(name)
            if column_type.id.startswith(("date", "timestamp")):
                replacements.append(f"if(isfinite({column}), {column}, NULL) AS {column}")
            elif column_type.id in _TYPES_READ_AS_TEXT:
                replacements.append(f"{column}::TEXT AS {column}")
        if replacements:
            rows = rows.project(f"* REPLACE ({', '.join(replacements)})")
        return iter(rows.to_arrow_reader(_BATCH_ROWS))

    def cancel(self) -> None:
        """Interrupt the running query."""
        self._connection.interrupt()

    def close(self) -> None:
        """Close the file."""
        self._connection.close()
