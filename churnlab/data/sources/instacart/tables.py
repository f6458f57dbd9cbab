"""Recognise Instacart's tables by their columns, whatever their files are called, and load them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from churnlab.data.files.cells import DistinctValues, id_keys
from churnlab.data.files.file_table import FileTable, clean_cells
from churnlab.data.schema import name_key
from churnlab.data.sources.logs.database import Batch, Database, fetch_counts, insert_batches
from churnlab.errors import InputError
from churnlab.text import quote_names

# The columns by which each table is recognised.
_ORDER_COLUMNS = ("order_id", "user_id", "order_number", "days_since_prior")
_LINE_COLUMNS = ("order_id", "product_id")
PRODUCT_COLUMNS = ("product_id", "aisle_id", "department_id")
AISLE_COLUMNS = ("aisle_id", "aisle")
DEPARTMENT_COLUMNS = ("department_id", "department")
_SIGNATURES = (_ORDER_COLUMNS, _LINE_COLUMNS, PRODUCT_COLUMNS, AISLE_COLUMNS, DEPARTMENT_COLUMNS)

# The name in the DuckDB table `orders` of each of Instacart's columns.
_ORDER_SQL_NAMES = {
    "order_id": "order_id",
    "user_id": "customer",
    "order_number": "number",
    "days_since_prior": "gap",
    "order_dow": "weekday",
    "order_hour_of_day": "hour",
}
# Any other column of numbers is read as int64.
_NUMBER_TYPES = {
    "number": pa.int32(),
    "gap": pa.float32(),
    "weekday": pa.int8(),
    "hour": pa.int8(),
    "reordered": pa.int8(),
}
# Two files of lines are taken for copies if they start with the same IDs. This many are compared.
_COMPARED_IDS = 60


@dataclass(frozen=True)
class InstacartTables:
    """An upload's tables, sorted by which of Instacart's they are.

    A file in which several tables were merged is listed under each of them.

    Attributes
    ----------
    orders
        The tables with a row for each order (orders.csv).
    lines
        The tables with a row for each product in an order (order_products__*.csv).
    products, aisles, departments
        The catalogue.
    unused
        The tables that are not Instacart's, or that are copies of others.
    """

    orders: list[FileTable]
    lines: list[FileTable]
    products: list[FileTable]
    aisles: list[FileTable]
    departments: list[FileTable]
    unused: list[FileTable]

    @property
    def id_column(self) -> str:
        """The name of the customers' IDs, as the first table of orders spells it."""
        return find_columns(self.orders[0], "user_id")["user_id"]


class OrderCounts(NamedTuple):
    """How many distinct orders were `loaded`, and how many rows were `unreadable`."""

    loaded: int
    unreadable: int


def find_columns(table: FileTable, *names: str) -> dict[str, str]:
    """Return the table's own spelling of each of these columns that it has.

    "days_since_prior" also finds "days_since_prior_order", as copies of the data set have either.
    """
    spelling_by_key = {
        name_key(name).replace("priororder", "prior"): name for name in table.column_names
    }
    return {
        name: spelling_by_key[name_key(name)] for name in names if name_key(name) in spelling_by_key
    }


def is_instacart_table(table: FileTable) -> bool:
    """Return whether a table has the columns of any of Instacart's."""
    return any(_has_columns(table, signature) for signature in _SIGNATURES)


def without_basket_tables(tables: list[FileTable]) -> list[FileTable]:
    """Drop Instacart's lines and catalogue if its orders are there, as they add no customer."""
    orders = _tables_with(tables, _ORDER_COLUMNS)
    if not orders:
        return tables
    return [table for table in tables if table in orders or not is_instacart_table(table)]


def find_instacart_tables(tables: Sequence[FileTable]) -> InstacartTables | None:
    """Sort an upload's tables by which of Instacart's they are, or return None if none is.

    Raises
    ------
    InputError
        If the upload has only the catalogue.
    """
    orders = _tables_with(tables, _ORDER_COLUMNS)
    lines = _tables_with(tables, _LINE_COLUMNS)
    if not orders:
        # Any shop's order lines have an order and a product, so it takes more to be Instacart's.
        lines = [table for table in lines if find_columns(table, "add_to_cart_order", "reordered")]
    lines = _without_copies(lines)
    products = _tables_with(tables, PRODUCT_COLUMNS)
    aisles = _tables_with(tables, AISLE_COLUMNS)
    departments = _tables_with(tables, DEPARTMENT_COLUMNS)

    used = [*orders, *lines, *products, *aisles, *departments]
    if not used:
        return None
    if not orders and not lines:
        file_names = quote_names(table.file_info.name for table in tables)
        raise InputError(
            f"{file_names}: Instacart's catalogue has no customers. Upload it together with "
            "orders.csv, the order_products files, or both."
        )
    unused = [table for table in tables if table not in used]
    return InstacartTables(orders, lines, products, aisles, departments, unused)


def load_orders(db: Database, tables: InstacartTables) -> OrderCounts:
    """Make the DuckDB table `orders`, which has each readable order once.

    Its `number` counts a customer's orders from 1, and its `gap` is the days since the one before.
    """
    db.execute("""
        CREATE TABLE orders (
            order_id BIGINT, customer TEXT, number INT, gap FLOAT, weekday TINYINT, hour TINYINT
        )""")
    statement = "INSERT INTO orders BY NAME FROM batch WHERE customer != ''"
    for table in tables.orders:
        spellings = find_columns(table, *_ORDER_SQL_NAMES)
        columns = {_ORDER_SQL_NAMES[name]: spelling for name, spelling in spellings.items()}
        insert_batches(db, table, columns, statement, parse_batch)

    (unreadable,) = fetch_counts(db, "DELETE FROM orders WHERE order_id IS NULL OR number IS NULL")
    rows, distinct = fetch_counts(db, "SELECT count(*), count(DISTINCT order_id) FROM orders")
    if distinct < rows:
        db.execute("""
            DELETE FROM orders
            WHERE rowid NOT IN (SELECT min(rowid) FROM orders GROUP BY order_id)""")
    return OrderCounts(loaded=distinct, unreadable=unreadable)


def parse_batch(batch: Batch) -> Batch:
    """Parse a batch of orders or lines. The customer stays text, and all else becomes numbers."""
    parsed = {}
    for name, cells in batch.items():
        if name == "customer":
            parsed[name] = id_keys(clean_cells(cells))
        else:
            parsed[name] = _parse_numbers(cells, _NUMBER_TYPES.get(name, pa.int64()))
    return parsed


def _parse_numbers(cells: pa.Array, number_type: pa.DataType) -> pa.Array:
    """Parse cells as numbers of a type. What is unreadable, or too large for it, becomes null."""
    if pa.types.is_integer(number_type):
        # Millions of plain whole numbers are cast at once. Only other spellings need parsing.
        with suppress(pa.ArrowInvalid):
            return cells.cast(number_type)
    values = DistinctValues(cells)
    numbers = values.numbers(".")
    fits = np.abs(numbers) < 2.0 ** (number_type.bit_width - 1)
    return pa.array(numbers, mask=~fits).cast(number_type, safe=False).take(values.codes)


def _has_columns(table: FileTable, names: Sequence[str]) -> bool:
    return len(find_columns(table, *names)) == len(names)


def _tables_with(tables: Sequence[FileTable], names: Sequence[str]) -> list[FileTable]:
    return [table for table in tables if _has_columns(table, names)]


def _without_copies(line_tables: list[FileTable]) -> list[FileTable]:
    """Of the tables that start with the same lines, keep the longest.

    A copy, such as a file beside its own zip, would double every basket.
    """
    table_by_start: dict[tuple[str, ...], FileTable] = {}
    for table in line_tables:
        start = _first_ids(table)
        kept = table_by_start.get(start)
        if kept is None or table.max_rows() > kept.max_rows():
            table_by_start[start] = table
    return list(table_by_start.values())


def _first_ids(line_table: FileTable) -> tuple[str, ...]:
    """Return the IDs of the orders and products in a table's first lines."""
    names = find_columns(line_table, *_LINE_COLUMNS).values()
    positions = [line_table.column_names.index(name) for name in names]
    ids: list[str] = []
    for row in line_table.head:
        if len(row) > max(positions):
            ids.extend(row[position] for position in positions if row[position])
    return tuple(ids[:_COMPARED_IDS])
