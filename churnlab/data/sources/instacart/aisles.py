"""The share of each Instacart customer's items that came from each aisle and each department."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.files.file_table import FileTable
from churnlab.data.schema import Column, Role
from churnlab.data.sources.built import built_column, coded_cells
from churnlab.data.sources.instacart.line_counts import LineCounts
from churnlab.data.sources.instacart.tables import (
    AISLE_COLUMNS,
    DEPARTMENT_COLUMNS,
    PRODUCT_COLUMNS,
    InstacartTables,
    find_columns,
)
from churnlab.data.sources.logs.database import Database, insert_batches
from churnlab.record import Array
from churnlab.text import format_count, unique_name, upper_first

# An empty cell, and then every percentage with one decimal: "0", "0.1", and so on up to "100".
_PERCENT_SPELLINGS = ["", *(f"{per_mille / 10:g}" for per_mille in range(1001))]


class Catalogue(NamedTuple):
    """Where Instacart's products lie. A shelf is a pair of an aisle and a department.

    Attributes
    ----------
    shelves
        A row for each shelf, in the order of their numbers, with its "aisle" and "department".
    shelf_of_product
        The number of each product's shelf, indexed by the product's ID.
    """

    shelves: pd.DataFrame
    shelf_of_product: pd.Series


@dataclass(frozen=True)
class AisleShares:
    """The columns of shares. There are none if the upload cannot give them.

    Attributes
    ----------
    cells
        Each column's percentages, by the column's name.
    columns
        The descriptions of those columns.
    items_by_aisle
        The number of items from each aisle, the most first.
    notes
        Why there are no shares, if there are none.
    """

    cells: dict[str, pd.Series] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    items_by_aisle: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def load_catalogue(db: Database, tables: InstacartTables) -> Catalogue:
    """Read the products, aisles and departments. One without a name is called by its number."""
    _load_lookup_table(db, "products", tables.products, PRODUCT_COLUMNS)
    _load_lookup_table(db, "aisles", tables.aisles, AISLE_COLUMNS)
    _load_lookup_table(db, "departments", tables.departments, DEPARTMENT_COLUMNS)
    db.execute("""
        CREATE TABLE shelved AS
        SELECT
            try_cast(product_id AS BIGINT) AS product_id, aisle, department,
            (dense_rank() OVER (ORDER BY aisle, department) - 1)::INT AS shelf
        FROM (
            SELECT
                product_id,
                coalesce(aisle, 'number ' || aisle_id) AS aisle,
                coalesce(department, 'number ' || department_id) AS department
            FROM products LEFT JOIN aisles USING (aisle_id)
                LEFT JOIN departments USING (department_id)
        )""")
    shelves = db.execute("SELECT DISTINCT shelf, aisle, department FROM shelved ORDER BY 1").df()
    products = db.execute("""
        SELECT DISTINCT ON (product_id) product_id, shelf FROM shelved
        WHERE product_id IS NOT NULL""").df()
    return Catalogue(shelves, products.set_index("product_id")["shelf"])


def aisle_shares(
    tables: InstacartTables, shelves: pd.DataFrame, counts: LineCounts, past_customers: Array
) -> AisleShares:
    """Work out a column of percentages for each department and each aisle.

    Parameters
    ----------
    tables
        The upload's tables.
    shelves
        The catalogue's shelves.
    counts
        The items by shelf and customer.
    past_customers
        The numbers of the customers who have a row of the past, without their latest order.

    Returns
    -------
    AisleShares
        Columns with a cell for each of the `past_customers`, and then for every customer today.
    """
    if not tables.lines or not tables.products:
        lacking = "products.csv" if tables.lines else "the order_products files and products.csv"
        return AisleShares(notes=(f"Add {lacking} for segments by aisle and department.",))

    def items_by_row(chosen_shelves: Array | slice) -> Array:
        earlier = counts.earlier_by_shelf[chosen_shelves].sum(axis=0)
        latest = counts.latest_by_shelf[chosen_shelves].sum(axis=0)
        return np.concatenate([earlier[past_customers], earlier + latest])

    items_by_aisle = _items_by_aisle(shelves, counts)
    all_items = items_by_row(slice(None))
    has_items = all_items > 0
    has_items_today = has_items[len(past_customers) :]
    if has_items_today.sum() < len(has_items_today) / 2:
        note = (
            f"Only {has_items_today.sum():,} of {format_count(len(has_items_today), 'customer')} "
            "have lines, so segments use order history, not aisles."
        )
        return AisleShares(items_by_aisle=items_by_aisle, notes=(note,))

    per_mille_of_one_item = 1000 / np.maximum(all_items, 1)
    cells: dict[str, pd.Series] = {}
    columns = []
    for level in ("department", "aisle"):
        for name, its_shelves in shelves.groupby(level).indices.items():
            items = items_by_row(its_shelves)
            if not items.any():
                continue
            column_name = unique_name(f"{upper_first(level)}: {name}", cells)
            # The code 0 is the empty cell, which a row without any items gets.
            codes = np.where(has_items, np.rint(items * per_mille_of_one_item) + 1, 0)
            cells[column_name] = coded_cells(codes.astype(np.int16), _PERCENT_SPELLINGS)
            column = built_column(
                column_name,
                Role.NUMBER,
                f"The share of items from this {level}",
                label=f"{upper_first(name)} {level}",
                unit="%",
                only_for="segments",
            )
            columns.append(column)
    return AisleShares(cells, columns, items_by_aisle)


def _items_by_aisle(shelves: pd.DataFrame, counts: LineCounts) -> dict[str, int]:
    by_shelf = pd.Series(counts.earlier_by_shelf.sum(axis=1) + counts.latest_by_shelf.sum(axis=1))
    by_aisle = by_shelf.groupby(shelves["aisle"]).sum().sort_values(ascending=False, kind="stable")
    return dict(by_aisle[by_aisle > 0].to_dict())


def _load_lookup_table(
    db: Database, sql_name: str, tables: list[FileTable], columns: tuple[str, ...]
) -> None:
    """Make a DuckDB table of text, with one row for each value of the first of the `columns`."""
    key, *others = columns
    definitions = ", ".join(f"{name} TEXT" for name in others)
    db.execute(f"CREATE TABLE {sql_name} ({key} TEXT PRIMARY KEY, {definitions})")
    trimmed = ", ".join(f"trim({name})" for name in columns)
    statement = f"""
        INSERT OR IGNORE INTO {sql_name}
        SELECT DISTINCT ON ({key}) {trimmed} FROM batch WHERE {key} != ''"""
    for table in tables:
        insert_batches(db, table, find_columns(table, *columns), statement)
