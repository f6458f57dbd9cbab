"""Know Instacart's tables by their columns, whatever the files are called, and load the orders."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from churnlab.data.files.cells import DistinctValues, id_keys
from churnlab.data.files.file_table import FileTable, clean_cells
from churnlab.data.schema import name_key
from churnlab.data.sources.logs.database import Batch, Database, load, row
from churnlab.errors import InputError
from churnlab.text import quote_names

_SIGNATURES = {
    "orders": ("order_id", "user_id", "order_number", "days_since_prior"),
    "lines": ("order_id", "product_id"),
    "products": ("product_id", "aisle_id", "department_id"),
    "aisles": ("aisle_id", "aisle"),
    "departments": ("department_id", "department"),
}
_SHORTER = {
    "user_id": "customer",
    "order_number": "number",
    "days_since_prior": "gap",
    "order_dow": "weekday",
    "order_hour_of_day": "hour",
}
_TYPES = {
    "number": pa.int32(),
    "gap": pa.float32(),
    **dict.fromkeys(("weekday", "hour", "reordered"), pa.int8()),
}


@dataclass(frozen=True)
class InstacartTables:
    """A file in which several tables were merged is listed under each. `others` go unused."""

    orders: list[FileTable]
    lines: list[FileTable]
    products: list[FileTable]
    aisles: list[FileTable]
    departments: list[FileTable]
    others: list[FileTable]

    @property
    def customer(self) -> str:
        return own_names(self.orders[0], "user_id")["user_id"]


def own_names(source: FileTable, *names: str) -> dict[str, str]:
    """The file's spelling of those of these columns that it has."""
    keys = {name_key(name).replace("priororder", "prior"): name for name in source.column_names}
    return {name: keys[name_key(name)] for name in names if name_key(name) in keys}


def _has(source: FileTable, names: Sequence[str]) -> bool:
    return len(own_names(source, *names)) == len(names)


def is_instacart_table(source: FileTable) -> bool:
    return any(_has(source, names) for names in _SIGNATURES.values())


def without_basket_tables(sources: list[FileTable]) -> list[FileTable]:
    """Beside the orders, the lines and the catalogue name no further customer."""
    orders = [source for source in sources if _has(source, _SIGNATURES["orders"])]
    return [
        source
        for source in sources
        if not orders or source in orders or not is_instacart_table(source)
    ]


def find_instacart_tables(sources: Sequence[FileTable]) -> InstacartTables | None:
    found = {
        kind: [source for source in sources if _has(source, names)]
        for kind, names in _SIGNATURES.items()
    }
    # Any shop's order lines have an order and a product.
    lines = [
        s
        for s in found["lines"]
        if own_names(s, "add_to_cart_order", "reordered") or found["orders"]
    ]
    found["lines"] = _each_once(lines)
    if not any(found.values()):
        return None
    if not found["orders"] and not found["lines"]:
        raise InputError(
            f"{quote_names(source.file_info.name for source in sources)}: Instacart's catalogue has no customers. "
            "Upload it together with orders.csv, the order_products files, or both."
        )
    return InstacartTables(
        **found,
        others=[source for source in sources if not any(source in kind for kind in found.values())],
    )


def load_orders(db: Database, tables: InstacartTables) -> tuple[int, int]:
    """Make the table `orders`, with each order once. Returns their number, and that of the unreadable rows."""
    db.execute("""CREATE TABLE orders (
        order_id BIGINT, customer TEXT, number INT, gap FLOAT, weekday TINYINT, hour TINYINT)""")
    for source in tables.orders:
        columns = {
            _SHORTER.get(ours, ours): name
            for ours, name in own_names(source, "order_id", *_SHORTER).items()
        }
        load(
            db, source, columns, "INSERT INTO orders BY NAME FROM batch WHERE customer != ''", parse
        )
    (unread,) = row(db, "DELETE FROM orders WHERE order_id IS NULL OR number IS NULL")
    rows, orders = row(db, "SELECT count(*), count(DISTINCT order_id) FROM orders")
    if orders < rows:
        db.execute(
            "DELETE FROM orders WHERE rowid NOT IN (SELECT min(rowid) FROM orders GROUP BY order_id)"
        )
    return orders, unread


def parse(batch: Batch) -> Batch:
    return {
        name: id_keys(clean_cells(cells))
        if name == "customer"
        else _numbers(cells, _TYPES.get(name, pa.int64()))
        for name, cells in batch.items()
    }


def _numbers(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    """Millions of plain whole numbers are cast at once. Any other spelling is parsed, and the unreadable is empty."""
    if pa.types.is_integer(kind):
        with suppress(pa.ArrowInvalid):
            return cells.cast(kind)
    values = DistinctValues(cells)
    numbers = values.numbers(".")
    return (
        pa.array(numbers, mask=~(np.abs(numbers) < 2.0 ** (kind.bit_width - 1)))
        .cast(kind, safe=False)
        .take(values.codes)
    )


def _each_once(sources: list[FileTable]) -> list[FileTable]:
    """The same lines, as in a file beside its own zip, would double every basket. The longest file stays."""
    first: dict[tuple[str, ...], FileTable] = {}
    for source in sources:
        positions = [
            source.column_names.index(name)
            for name in own_names(source, *_SIGNATURES["lines"]).values()
        ]
        start = [
            row[position]
            for row in source.head
            if len(row) > max(positions)
            for position in positions
        ]
        earlier = first.setdefault(key := tuple(filter(None, start))[:60], source)
        if earlier is not source and source.max_rows() > earlier.max_rows():
            first[key] = source
    return list(first.values())
