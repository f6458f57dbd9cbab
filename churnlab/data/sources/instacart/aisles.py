"""The share of each Instacart customer's items that came from each aisle and department."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from churnlab.data.files.file_table import FileTable
from churnlab.data.schema import Column, Role
from churnlab.data.sources.built import coded, column
from churnlab.data.sources.instacart.tables import InstacartTables, own_names
from churnlab.data.sources.logs.database import Database, load
from churnlab.record import Array
from churnlab.text import format_count, unique_name, upper_first

_SPELLINGS = ["", *(f"{tenths / 10:g}" for tenths in range(1001))]


@dataclass(frozen=True)
class Shares:
    """`popular` counts the items of each aisle, the most first."""

    cells: dict[str, pd.Series] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    popular: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def shares(tables: InstacartTables, shelves: pd.DataFrame, counts: Array, past: Array) -> Shares:
    """Rows for the people in `past`, without their latest order, and then for all. `counts` is a Tally's."""
    if not tables.lines or not tables.products:
        lacking = "products.csv" if tables.lines else "the order_products files and products.csv"
        return Shares(notes=(f"Add {lacking} for segments by aisle and department.",))
    (earlier, latest), people = counts, counts.shape[2]
    before = earlier.sum(axis=0)
    totals = [before[past], before + latest.sum(axis=0)]
    by_shelf = pd.Series(earlier.sum(axis=1) + latest.sum(axis=1))
    popular = by_shelf.groupby(shelves["aisle"]).sum().sort_values(ascending=False, kind="stable")
    known = int((totals[1] > 0).sum())
    if known < people / 2:
        note = f"Only {known:,} of {format_count(people, 'customer')} have lines, so segments use order history, not aisles."
        return Shares(popular=popular[popular > 0].to_dict(), notes=(note,))
    cells: dict[str, pd.Series] = {}
    columns, total = [], np.concatenate(totals)
    per_mille = 1000 / np.maximum(total, 1)
    for kind in ("department", "aisle"):
        for name, rows in shelves.groupby(kind).indices.items():
            before = earlier[rows].sum(axis=0)
            items = np.concatenate([before[past], before + latest[rows].sum(axis=0)])
            if items.any():
                key = unique_name(f"{upper_first(kind)}: {name}", cells)
                cells[key] = coded(
                    (np.rint(items * per_mille) + (total > 0)).astype(np.int16), _SPELLINGS
                )
                about = {
                    "label": f"{upper_first(name)} {kind}",
                    "unit": "%",
                    "only_for": "segments",
                }
                columns.append(
                    column(key, Role.NUMBER, f"The share of items from this {kind}", **about)
                )
    return Shares(cells, columns, popular[popular > 0].to_dict())


def load_shelves(db: Database, tables: InstacartTables) -> tuple[pd.DataFrame, pd.Series]:
    """A shelf is a pair of aisle and department. Returns the shelves by number, and each product's number."""
    _load(db, "products", tables.products, ("product_id", "aisle_id", "department_id"))
    _load(db, "aisles", tables.aisles, ("aisle_id", "aisle"))
    _load(db, "departments", tables.departments, ("department_id", "department"))
    db.execute("""CREATE TABLE shelved AS
        SELECT try_cast(product_id AS BIGINT) AS product_id, aisle, department,
            (dense_rank() OVER (ORDER BY aisle, department) - 1)::INT AS shelf
        FROM (
            SELECT product_id, coalesce(aisle, 'number ' || aisle_id) AS aisle,
                coalesce(department, 'number ' || department_id) AS department
            FROM products LEFT JOIN aisles USING (aisle_id) LEFT JOIN departments USING (department_id)
        )""")
    shelves = db.execute(
        "SELECT DISTINCT shelf, aisle, department FROM shelved ORDER BY shelf"
    ).df()
    products = db.execute(
        "SELECT DISTINCT ON (product_id) product_id, shelf FROM shelved WHERE product_id IS NOT NULL"
    ).df()
    return shelves, products.set_index("product_id")["shelf"]


def _load(db: Database, table: str, sources: list[FileTable], names: tuple[str, ...]) -> None:
    db.execute(
        f"CREATE TABLE {table} ({names[0]} TEXT PRIMARY KEY, {', '.join(f'{name} TEXT' for name in names[1:])})"
    )
    trimmed = ", ".join(f"trim({name})" for name in names)
    for source in sources:
        insert = f"INSERT OR IGNORE INTO {table} SELECT DISTINCT ON ({names[0]}) {trimmed} FROM batch WHERE {names[0]} != ''"
        load(db, source, own_names(source, *names), insert)
