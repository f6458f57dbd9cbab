"""Know Instacart's tables by their columns, whatever the files are called, and load the orders and their lines."""

from collections.abc import Sequence
from dataclasses import dataclass

from churnlab.data.files.source import Source
from churnlab.data.logs.engine import Database, load, row
from churnlab.data.schema import name_key
from churnlab.errors import InputError
from churnlab.text import counted, listed

_SIGNATURES = {
    "orders": ("order_id", "user_id", "order_number", "days_since_prior"),
    "lines": ("order_id", "product_id"),
    "products": ("product_id", "aisle_id", "department_id"),
    "aisles": ("aisle_id", "aisle"),
    "departments": ("department_id", "department"),
}


@dataclass(frozen=True)
class Tables:
    """A file in which several tables were merged is listed under each."""

    orders: list[Source]
    lines: list[Source]
    products: list[Source]
    aisles: list[Source]
    departments: list[Source]
    others: list[Source]

    @property
    def customer(self) -> str:
        return own_names(self.orders[0], "user_id")["user_id"]


def own_names(source: Source, *names: str) -> dict[str, str]:
    """The file's spelling of those of these columns that it has."""
    keys = {name_key(name).replace("priororder", "prior"): name for name in source.names}
    return {name: keys[name_key(name)] for name in names if name_key(name) in keys}


def find_tables(sources: Sequence[Source]) -> Tables | None:
    found = {
        kind: [source for source in sources if len(own_names(source, *names)) == len(names)]
        for kind, names in _SIGNATURES.items()
    }
    # Any shop's order lines have an order and a product.
    found["lines"] = [s for s in found["lines"] if own_names(s, "add_to_cart_order", "reordered") or found["orders"]]
    if not any(found.values()):
        return None
    if not found["orders"] and not found["lines"]:
        raise InputError(
            f"{listed(source.about.name for source in sources)}: Instacart's catalogue has no customers. "
            "Upload it together with orders.csv, the order_products files, or both."
        )
    return Tables(**found, others=[source for source in sources if not any(source in kind for kind in found.values())])


def load_tables(db: Database, tables: Tables) -> tuple[dict[str, int], list[str]]:
    """Make `orders`, `lines` and `baskets`. Returns what was counted, and notes."""
    notes = [f"Not Instacart's, and not used: {listed(s.about.name for s in tables.others)}."] * bool(tables.others)
    db.execute(
        "CREATE TABLE orders (order_id BIGINT, customer TEXT, number INT, gap FLOAT, weekday TINYINT, hour TINYINT)"
    )
    db.execute("CREATE TABLE lines (order_id BIGINT, product_id INT, reordered TINYINT)")
    for source in tables.orders:
        columns = own_names(source, *_SIGNATURES["orders"], "order_dow", "order_hour_of_day")
        weekday, hour = (
            _whole(name, "TINYINT") if name in columns else "NULL" for name in ("order_dow", "order_hour_of_day")
        )
        gap = "try_cast(replace(days_since_prior, ',', '.') AS FLOAT)"
        figures = (
            f"{_whole('order_id', 'BIGINT')}, trim(user_id), {_whole('order_number', 'INT')}, nullif({gap}, 'nan')"
        )
        load(
            db,
            source,
            columns,
            f"INSERT INTO orders SELECT {figures}, {weekday}, {hour} FROM batch WHERE user_id != ''",
        )
    for source in _each_once(tables.lines, notes):
        columns = own_names(source, *_SIGNATURES["lines"], "reordered")
        reordered = _whole("reordered", "TINYINT") if "reordered" in columns else "NULL"
        figures = f"{_whole('order_id', 'BIGINT')}, {_whole('product_id', 'INT')}, {reordered}"
        load(db, source, columns, f"INSERT INTO lines SELECT {figures} FROM batch WHERE order_id != ''")
    db.execute("""CREATE TABLE baskets AS
        SELECT order_id, count(*)::INT AS items, sum(reordered)::INT AS reordered FROM lines GROUP BY order_id""")
    unread = row(db, "DELETE FROM orders WHERE order_id IS NULL OR number IS NULL")[0]
    unread += row(db, "SELECT sum(items) FROM baskets WHERE order_id IS NULL")[0]
    db.execute("DELETE FROM baskets WHERE order_id IS NULL")
    notes += [f"{counted(unread, 'row')} without a readable order ID or number: not used."] * bool(unread)
    orders, lines = _distinct_orders(db), row(db, "SELECT sum(items) FROM baskets")[0]
    if not (orders if tables.orders else lines):
        raise InputError("These files have Instacart's column names, but no order that can be read. Export them again.")
    if tables.orders and (stray := row(db, "SELECT sum(items) FROM baskets ANTI JOIN orders USING (order_id)")[0]):
        notes.append(f"{counted(stray, 'line')} of orders that are not among the orders: not used.")
    return {"orders": orders, "lines": lines}, notes


def _whole(name: str, kind: str) -> str:
    return f"try_cast({name} AS {kind})"


def _each_once(sources: list[Source], notes: list[str]) -> list[Source]:
    """The same lines, as in a file beside its own zip, would double every basket."""
    first: dict[tuple[object, ...], Source] = {}
    for source in sources:
        columns = [source.sample[name] for name in own_names(source, *_SIGNATURES["lines"]).values()]
        start = tuple(tuple(values.listing(~values.missing, 50)) for values in columns)
        if first.setdefault(start, source) is not source:
            notes.append(
                f"{listed([source.about.name])} starts as {listed([first[start].about.name])} does, so it was not used."
            )
    return list(first.values())


def _distinct_orders(db: Database) -> int:
    rows, orders = row(db, "SELECT count(*), count(DISTINCT order_id) FROM orders")
    if orders < rows:
        db.execute("DELETE FROM orders WHERE rowid NOT IN (SELECT min(rowid) FROM orders GROUP BY order_id)")
    return orders
