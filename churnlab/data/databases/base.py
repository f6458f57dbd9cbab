"""`Database`: what every kind of database offers to `export`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from churnlab.errors import InputError

# How long a server has to answer a new connection.
CONNECT_SECONDS = 15


class TableName(NamedTuple):
    """A table's or a view's `name`, and its `schema`, which is None for the default one."""

    schema: str | None
    name: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


class ForeignKey(NamedTuple):
    """A `column` of a table that holds the keys in the `parent_column` of a `parent` table."""

    column: str
    parent: TableName
    parent_column: str


class Catalogue(NamedTuple):
    """The `tables` and the `views` that may be read."""

    tables: list[TableName]
    views: list[TableName]


class Database(ABC):
    """A read-only connection, which sees all tables as they were at one moment.

    Its methods raise their driver's own errors, which `export` puts into words.
    """

    @abstractmethod
    def catalogue(self) -> Catalogue:
        """List the tables and the views."""

    @abstractmethod
    def foreign_keys(self, table: TableName) -> list[ForeignKey]:
        """List a table's foreign keys that consist of one column."""

    @abstractmethod
    def batches(self, query: str) -> Iterator[pa.RecordBatch]:
        """Run a query, and yield its rows a batch at a time. All batches have the same types."""

    @abstractmethod
    def cancel(self) -> None:
        """Ask the database to give the running query up. This is called from another thread."""

    @abstractmethod
    def close(self) -> None:
        """End the connection."""

    def quoted(self, name: str) -> str:
        """Write a table's or a column's name for a query."""
        return '"' + name.replace('"', '""') + '"'

    def quoted_table(self, table: TableName) -> str:
        """Write a table's name for a query, after its schema's if it has one."""
        return ".".join(self.quoted(part) for part in table if part)

    def select_all(self, table: TableName) -> str:
        """Return the query for a whole table."""
        return f"SELECT * FROM {self.quoted_table(table)}"


def missing_driver(kind: str, package: str) -> InputError:
    """Return the error that says how to install the driver for a kind of database."""
    return InputError(f"The driver for {kind} is not installed. Run: pip install {package}")
