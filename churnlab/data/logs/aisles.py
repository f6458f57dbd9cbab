"""The share of each Instacart customer's items that came from each aisle and department."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from churnlab.data.files import limits
from churnlab.data.files.grid import naming
from churnlab.data.files.source import Source
from churnlab.data.logs.built import coded, column
from churnlab.data.logs.engine import Database, load
from churnlab.data.logs.instacart_tables import Tables, own_names
from churnlab.data.schema import Column, Role
from churnlab.record import Array
from churnlab.text import counted, unused, upper_first

_SPELLINGS = ["", *(f"{tenths / 10:g}" for tenths in range(1001))]


@dataclass(frozen=True)
class Shares:
    """`popular` counts the items of each aisle, the most first."""

    cells: dict[str, pd.Series] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    popular: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def shares(db: Database, tables: Tables, people: int, past: Array) -> Shares:
    """Rows for the people in `past`, without their latest order, and then for all. Needs the table `places`."""
    if not tables.lines or not tables.products:
        lacking = "products.csv" if tables.lines else "the order_products files and products.csv"
        return Shares(notes=(f"Add {lacking} for segments by aisle and department.",))
    shelves = _load_shelves(db, tables)
    with naming(tables.products[0].about.name):
        limits.check_table(people, len(shelves))
    earlier, latest = _count(db, len(shelves), people)
    totals = [earlier.sum(axis=0)[past], earlier.sum(axis=0) + latest.sum(axis=0)]
    by_shelf = pd.Series(earlier.sum(axis=1) + latest.sum(axis=1))
    popular = by_shelf.groupby(shelves["aisle"]).sum().sort_values(ascending=False, kind="stable")
    known = int((totals[1] > 0).sum())
    if known < people / 2:
        note = f"Only {known:,} of {counted(people, 'customer')} have lines, so segments use order history, not aisles."
        return Shares(popular=popular[popular > 0].to_dict(), notes=(note,))
    cells: dict[str, pd.Series] = {}
    columns, total = [], np.concatenate(totals)
    per_mille = 1000 / np.maximum(total, 1)
    for kind in ("department", "aisle"):
        for name, rows in shelves.groupby(kind).indices.items():
            before = earlier[rows].sum(axis=0)
            items = np.concatenate([before[past], before + latest[rows].sum(axis=0)])
            if items.any():
                key = unused(f"{upper_first(kind)}: {name}", cells)
                cells[key] = coded((np.rint(items * per_mille) + (total > 0)).astype(np.int16), _SPELLINGS)
                about = {"label": f"{upper_first(name)} {kind}", "unit": "%", "only_for": "segments"}
                columns.append(column(key, Role.NUMBER, f"The share of items from this {kind}", **about))
    return Shares(cells, columns, popular[popular > 0].to_dict())


def _load_shelves(db: Database, tables: Tables) -> pd.DataFrame:
    """Number the pairs of aisle and department, and make the table `shelved`, which gives each product's pair."""
    _load(db, "products", tables.products, ("product_id", "aisle_id", "department_id"))
    _load(db, "aisles", tables.aisles, ("aisle_id", "aisle"))
    _load(db, "departments", tables.departments, ("department_id", "department"))
    db.execute("""CREATE TABLE shelved AS
        SELECT try_cast(product_id AS INT) AS product_id, aisle, department,
            (dense_rank() OVER (ORDER BY aisle, department) - 1)::INT AS shelf
        FROM (
            SELECT product_id, coalesce(aisle, 'number ' || aisle_id) AS aisle,
                coalesce(department, 'number ' || department_id) AS department
            FROM products LEFT JOIN aisles USING (aisle_id) LEFT JOIN departments USING (department_id)
        )""")
    return db.execute("SELECT DISTINCT shelf, aisle, department FROM shelved ORDER BY shelf").df()


def _load(db: Database, table: str, sources: list[Source], names: tuple[str, ...]) -> None:
    db.execute(f"CREATE TABLE {table} ({names[0]} TEXT PRIMARY KEY, {', '.join(f'{name} TEXT' for name in names[1:])})")
    trimmed = ", ".join(f"trim({name})" for name in names)
    for source in sources:
        insert = (
            f"INSERT OR IGNORE INTO {table} SELECT DISTINCT ON ({names[0]}) {trimmed} FROM batch WHERE {names[0]} != ''"
        )
        load(db, source, own_names(source, *names), insert)


def _count(db: Database, shelves: int, people: int) -> Array:
    """Items by shelf and person, for earlier orders and for the latest. A dense count is smaller than a GROUP BY."""
    counts = np.zeros(2 * shelves * people, dtype=np.int32)
    query = """SELECT (person::BIGINT * 2 + latest::INT) * $shelves + shelf
        FROM lines JOIN places USING (order_id) JOIN shelved USING (product_id)"""
    for batch in db.sql(query, params={"shelves": shelves}).to_arrow_reader(2**20):
        np.add.at(counts, batch.column(0).to_numpy(), np.int32(1))
    return np.ascontiguousarray(counts.reshape(people, 2, shelves).transpose(1, 2, 0))
