"""Build a table of customers from Instacart's files or, without orders.csv, one of baskets.

The table of customers has each of them twice. The first time is before their last order, whose gap
gives the outcome. The second time is with all their orders and no outcome, to be scored.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, Role
from churnlab.data.sources.built import BuiltTable, built_column, coded_cells, number_cells
from churnlab.data.sources.instacart.aisles import (
    AisleShares,
    Catalogue,
    aisle_shares,
    load_catalogue,
)
from churnlab.data.sources.instacart.features import BASKET_FEATURES, PAUSE_DAYS, customer_features
from churnlab.data.sources.instacart.line_counts import LineCounts, count_lines
from churnlab.data.sources.instacart.tables import (
    InstacartTables,
    find_columns,
    load_orders,
    parse_batch,
)
from churnlab.data.sources.logs.database import (
    Database,
    fetch_counts,
    insert_batches,
    open_database,
)
from churnlab.data.sources.logs.features import SqlFeature, select_list
from churnlab.data.sources.logs.schema import AS_OF, log_schema, with_outcome_if_learnable
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import format_count, format_percent, quote_names

# If more than this share of the customers have orders missing, the file is a sample of orders and
# not of customers. A history that looks whole may then have lost its end, so no outcome is sound.
MAX_SHARE_BROKEN = 0.1

_PAUSED = "Paused"
_OUTCOME = Outcome(column=_PAUSED, positive="Yes", kind="loss", pause=True)


@dataclass(frozen=True)
class _CustomerCounts:
    """How many customers there are in `total`, with a `broken` history, and with a single order."""

    total: int
    broken: int
    single_order: int


def build_instacart_table(tables: InstacartTables, scratch: Path, for_training: bool) -> BuiltTable:
    """Build the table of customers or, if the upload has no orders, the table of baskets.

    Parameters
    ----------
    tables
        The upload's tables.
    scratch
        A folder for DuckDB's temporary files.
    for_training
        Whether to include each customer as they were before their last order.

    Returns
    -------
    BuiltTable
        The table. It has no outcome if it is one of baskets, or if over 10% of the customers have
        orders missing.
    """
    with open_database(scratch) as db:
        if tables.orders:
            return _build_customers(db, tables, for_training)
        return _build_baskets(db, tables)


def _build_customers(db: Database, tables: InstacartTables, for_training: bool) -> BuiltTable:
    order_counts = load_orders(db, tables)
    customers = _summarise_customers(db)
    catalogue, line_counts = _add_lines(db, tables, _take_orders(db))

    has_outcome = for_training and customers.broken <= MAX_SHARE_BROKEN * customers.total
    features = customer_features(has_lines=bool(tables.lines))
    past = _before_last_order(db, features, has_outcome)
    today = _with_all_orders(db, features)
    # This frees the database's memory before the columns of shares are made.
    db.close()
    past_customers = past["customer_number"].to_numpy()
    shares = aisle_shares(tables, catalogue.shelves, line_counts, past_customers)

    rows = pa.concat_tables([past, today])
    is_today = np.arange(len(rows)) >= len(past)
    points_in_time = ["1. Before the last order", "2. After the last order"]
    cells = {
        tables.id_column: rows["customer"].to_pandas(),
        AS_OF: coded_cells(is_today.astype(np.int8), points_in_time),
        _PAUSED: rows["outcome"].to_pandas(),
        **_feature_cells(rows, features),
        **shares.cells,
    }
    notes = [_describe_orders(tables, order_counts.loaded, customers.total, line_counts.total)]
    if has_outcome:
        notes += _describe_outcome(len(past), customers)
    notes += _describe_unused(tables, order_counts.unreadable, line_counts.without_order)
    table = Table(pd.DataFrame(cells, copy=False), notes=(*notes, *shares.notes))

    id_column = built_column(tables.id_column, Role.ID, "The customer in the orders", "Customer")
    columns = _customer_columns(features, shares, has_outcome)
    schema = log_schema("instacart", id_column, columns, PAUSE_DAYS)
    if has_outcome:
        advice = "Upload the orders of more customers."
        schema = with_outcome_if_learnable(table, schema, _OUTCOME, advice)
    else:
        schema = schema.replace(no_outcome=_describe_broken_histories(customers))

    counts = {
        "orders": order_counts.loaded,
        "lines": line_counts.total,
        "customers": customers.total,
        "broken_histories": customers.broken,
    }
    return BuiltTable(table, schema, {"counts": counts, "aisles": shares.items_by_aisle})


def _build_baskets(db: Database, tables: InstacartTables) -> BuiltTable:
    """Build a table in which each order of the lines stands in for a customer."""
    db.execute("CREATE TABLE order_ids (order_id BIGINT)")
    statement = "INSERT INTO order_ids SELECT DISTINCT order_id FROM batch"
    for line_table in tables.lines:
        insert_batches(db, line_table, find_columns(line_table, "order_id"), statement, parse_batch)
    orders = db.sql("""
        SELECT
            order_id,
            row_number() OVER (ORDER BY order_id) - 1 AS customer_number,
            false AS is_latest
        FROM (SELECT DISTINCT order_id FROM order_ids WHERE order_id IS NOT NULL)
        ORDER BY order_id""").to_arrow_table()
    catalogue, line_counts = _add_lines(db, tables, orders)
    rows = db.sql(f"""
        SELECT order_id::TEXT AS id, {select_list(BASKET_FEATURES)}
        FROM baskets ORDER BY customer_number""").to_arrow_table()
    shares = aisle_shares(tables, catalogue.shelves, line_counts, np.empty(0, int))

    cells = {
        "order_id": rows["id"].to_pandas(),
        **_feature_cells(rows, BASKET_FEATURES),
        **shares.cells,
    }
    notes = (
        f"Instacart: {format_count(line_counts.total, 'line')} in "
        f"{format_count(len(rows), 'basket')}. Each basket is a row.",
        *_describe_unused(tables, 0, line_counts.without_order),
        *shares.notes,
    )
    table = Table(pd.DataFrame(cells, copy=False), notes=notes)

    id_column = built_column("order_id", Role.ID, "The basket", label="Order")
    columns = [*_feature_columns(BASKET_FEATURES, only_for=None), *shares.columns]
    no_outcome = (
        "Without orders.csv, nothing says whose basket is whose, or when they ordered next."
    )
    schema = log_schema("instacart", id_column, columns, None).replace(no_outcome=no_outcome)
    counts = {"lines": line_counts.total, "baskets": len(rows)}
    return BuiltTable(table, schema, {"counts": counts, "aisles": shares.items_by_aisle})


def _summarise_customers(db: Database) -> _CustomerCounts:
    """Make the DuckDB table `customers` from `orders`, and count them.

    A history `is_whole` if its orders are numbered 1, 2, 3 and so on, and all but the first have a
    gap. The numbering is checked by its sum, which must be n(n + 1) / 2. A customer has `paused` if
    the gap before their last order is PAUSE_DAYS or more.
    """
    db.execute(f"""
        CREATE TABLE customers AS
        SELECT
            customer,
            (row_number() OVER (ORDER BY min(rowid)) - 1)::INT AS customer_number,
            max(number) AS last_number,
            count(*) = max(number)
                AND min(number) = 1
                AND sum(number) = max(number) * (max(number) + 1) / 2
                AND count_if(gap IS NULL AND number > 1) = 0 AS is_whole,
            arg_max(gap, number) >= {PAUSE_DAYS} AS paused
        FROM orders GROUP BY customer""")
    query = """
        SELECT count(*), count_if(NOT is_whole), count_if(is_whole AND last_number = 1)
        FROM customers"""
    return _CustomerCounts(*fetch_counts(db, query))


def _take_orders(db: Database) -> pa.Table:
    """Move the table `orders` out of the database, with each order's place in its history."""
    orders = db.sql("""
        SELECT
            order_id, customer_number, gap, weekday, hour,
            number = last_number AS is_latest,
            last_number - number + 1 AS back
        FROM orders JOIN customers USING (customer)""").to_arrow_table()
    db.execute("DROP TABLE orders")
    return orders


def _add_lines(
    db: Database, tables: InstacartTables, orders: pa.Table
) -> tuple[Catalogue, LineCounts]:
    """Count the lines, and make the table `baskets`: the orders with `items` and `reordered`."""
    if not len(orders):
        raise InputError(
            "These files have Instacart's column names, but no order that can be read. Export them "
            "again."
        )
    catalogue = load_catalogue(db, tables)
    counts = count_lines(tables.lines, orders, catalogue.shelf_of_product, len(catalogue.shelves))
    has_no_lines = counts.items == 0
    baskets = orders.append_column("items", pa.array(counts.items, mask=has_no_lines))
    baskets = baskets.append_column("reordered", pa.array(counts.reordered, mask=has_no_lines))
    db.register("baskets", baskets)
    return catalogue, counts


def _before_last_order(db: Database, features: Sequence[SqlFeature], has_outcome: bool) -> pa.Table:
    """Describe those with a whole history before their last order, which gives only the outcome.

    Without `has_outcome`, the result has the same columns and no rows.
    """
    return _query_customers(
        db,
        features,
        orders_sql="(SELECT * REPLACE (back - 1 AS back) FROM baskets WHERE NOT is_latest)",
        outcome_sql="if(paused, 'Yes', 'No')",
        condition_sql="is_whole" if has_outcome else "false",
    )


def _with_all_orders(db: Database, features: Sequence[SqlFeature]) -> pa.Table:
    """Describe every customer as they are at the end of the files, without an outcome."""
    return _query_customers(
        db, features, orders_sql="baskets", outcome_sql="''", condition_sql="true"
    )


def _query_customers(
    db: Database,
    features: Sequence[SqlFeature],
    orders_sql: str,
    outcome_sql: str,
    condition_sql: str,
) -> pa.Table:
    return db.sql(f"""
        SELECT customer, {outcome_sql} AS outcome, figures.*
        FROM customers JOIN (
            SELECT customer_number, {select_list(features)}
            FROM {orders_sql} GROUP BY customer_number
        ) figures USING (customer_number)
        WHERE {condition_sql}
        ORDER BY customer_number""").to_arrow_table()


def _feature_cells(rows: pa.Table, features: Sequence[SqlFeature]) -> dict[str, pd.Series]:
    return {feature.name: number_cells(rows[feature.name]) for feature in features}


def _feature_columns(features: Sequence[SqlFeature], only_for: str | None) -> list[Column]:
    return [
        built_column(
            feature.name,
            Role.NUMBER,
            feature.meaning,
            only_for=only_for,
            order_lag=feature.order_lag,
        )
        for feature in features
    ]


def _customer_columns(
    features: Sequence[SqlFeature], shares: AisleShares, has_outcome: bool
) -> list[Column]:
    """Describe all columns but the ID. Segments use the order history only if shares are absent."""
    outcome_role = Role.TARGET if has_outcome else Role.EXCLUDED
    as_of_meaning = "Whether the row's figures include the customer's last order"
    return [
        built_column(AS_OF, Role.DATE, as_of_meaning),
        built_column(_PAUSED, outcome_role, f"The next order took {PAUSE_DAYS} days or more"),
        *_feature_columns(features, only_for="models" if shares.columns else None),
        *shares.columns,
    ]


def _describe_orders(tables: InstacartTables, orders: int, customers: int, lines: int) -> str:
    text = f"Instacart: {format_count(orders, 'order')} of {format_count(customers, 'customer')}"
    if tables.lines:
        text += f", with {format_count(lines, 'line')}"
    return f"{text}."


def _describe_outcome(labelled_count: int, customers: _CustomerCounts) -> list[str]:
    notes = [
        f"The outcome is that the next order takes {PAUSE_DAYS} days or more. Models learn it from "
        f"the last order of {format_count(labelled_count, 'customer')}, of which nothing else is "
        f"used. Nobody has left, so all {customers.total:,} are then scored with all their orders."
    ]
    if customers.single_order:
        count = format_count(customers.single_order, "customer")
        notes.append(f"{count} with a single order: scored, but never trained on.")
    if customers.broken:
        count = format_count(customers.broken, "customer")
        notes.append(f"{count} with orders missing: scored, but never trained on.")
    return notes


def _describe_unused(
    tables: InstacartTables, unreadable_orders: int, lines_without_order: int
) -> list[str]:
    notes = []
    if tables.unused:
        file_names = quote_names(table.file_info.name for table in tables.unused)
        notes.append(f"Not used, as a copy or not Instacart's: {file_names}.")
    if unreadable_orders:
        count = format_count(unreadable_orders, "order")
        notes.append(f"{count} without a readable ID or number: not used.")
    if lines_without_order:
        notes.append(f"{format_count(lines_without_order, 'line')} of no known order: not used.")
    return notes


def _describe_broken_histories(customers: _CustomerCounts) -> str:
    return (
        f"The order histories are incomplete: {customers.broken:,} of "
        f"{format_count(customers.total, 'customer')} "
        f"({format_percent(customers.broken / customers.total)}) have orders missing, as when a "
        "file is cut by order. Nobody's last order is then known, so no outcome would be sound. "
        "Upload all the orders of each customer."
    )
