"""Instacart's tables: order histories for models, and aisle and department shares for segments."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.schema import Column, Outcome, Role
from churnlab.data.sources.built import (
    AS_OF,
    BuiltTable,
    Feature,
    as_text,
    built_schema,
    coded,
    column,
    last_orders,
    select,
    with_outcome,
)
from churnlab.data.sources.instacart import aisles
from churnlab.data.sources.instacart.line_counts import Tally, count_lines
from churnlab.data.sources.instacart.tables import InstacartTables, load_orders, own_names, parse
from churnlab.data.sources.logs.database import Database, load, open_database, row
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import format_count, format_percent, quote_names

# The files give no gap above this, so it is the longest silence that they can show.
PAUSE_DAYS = 30
PAUSED = "Paused"
ORDERS, DAYS, ORDERS_A_MONTH, ITEMS_A_MONTH = (
    "Orders",
    "Days as a customer",
    "Orders a month",
    "Items a month",
)
# In a file that was cut by order, a history that looks whole may just have lost its end.
MOST_BROKEN = 0.1

_PACE = "30 / if(avg(gap) < 1, 1, avg(gap))"
# `back` is 1 for the latest order that counts.
_HISTORY = (
    Feature(ORDERS, "count(*)", "So far"),
    Feature(DAYS, "coalesce(sum(gap), 0)", f"A gap counts for {PAUSE_DAYS} days at most"),
    Feature(ORDERS_A_MONTH, _PACE, "From the average gap"),
    Feature("Days between orders", "avg(gap)", "On average"),
    Feature("Last gap in days", "max(if(back = 1, gap, NULL))", "Before the latest order"),
    Feature(
        "Recent gaps in days", "avg(if(back <= 3, gap, NULL))", "The average of the last three"
    ),
    Feature(
        "Change in gaps",
        "avg(if(back <= 3, gap, NULL)) - avg(gap)",
        "Trend: recent gaps less the average",
    ),
    Feature("Spread of gaps", "stddev_samp(gap)", "Regularity: their standard deviation, in days"),
    Feature(
        "Percent long gaps",
        f"100 * avg((gap >= {PAUSE_DAYS})::INT)",
        f"Gaps of {PAUSE_DAYS} days or more",
    ),
    Feature("Usual hour", "avg(hour)", "The average hour of ordering"),
    Feature(
        "Percent on days 0 and 1",
        "100 * avg((weekday <= 1)::INT)",
        "The two busiest days of the week",
    ),
)
_BASKETS = (
    Feature("Items per order", "avg(items)", "On average"),
    Feature(ITEMS_A_MONTH, f"avg(items) * {_PACE}", "From the average gap"),
    Feature(
        "Items in last order", "arg_min(items, back)", "The latest order whose lines are known"
    ),
    Feature(
        "Percent reordered",
        "100 * sum(reordered) / sum(items)",
        "Items that the customer had bought before",
    ),
)
_ONE_BASKET = (
    Feature("Items", "items", "In the basket"),
    Feature(
        "Percent reordered", "100 * reordered / items", "Items that the customer had bought before"
    ),
)


def build_instacart_table(tables: InstacartTables, scratch: Path, learn: bool) -> BuiltTable:
    with open_database(scratch) as db:
        return _customers(db, tables, learn) if tables.orders else _baskets(db, tables)


def _baskets(db: Database, tables: InstacartTables) -> BuiltTable:
    db.execute("CREATE TABLE seen (order_id BIGINT)")
    for source in tables.lines:
        load(
            db,
            source,
            own_names(source, "order_id"),
            "INSERT INTO seen SELECT DISTINCT order_id FROM batch",
            parse,
        )
    orders = db.sql("""SELECT order_id, row_number() OVER (ORDER BY order_id) - 1 AS person, false AS latest
        FROM (SELECT DISTINCT order_id FROM seen WHERE order_id IS NOT NULL) ORDER BY order_id""").to_arrow_table()
    shelves, tally = _with_lines(db, tables, orders)
    found = db.sql(
        f"SELECT order_id::TEXT, {select(_ONE_BASKET)} FROM places ORDER BY person"
    ).to_arrow_table()
    shares = aisles.shares(tables, shelves, tally.counts, np.empty(0, int))
    cells = {
        "order_id": found.column(0).to_pandas(),
        **_numbers(found, _ONE_BASKET),
        **shares.cells,
    }
    columns = [
        column("order_id", Role.ID, "The basket", label="Order"),
        *_columns(_ONE_BASKET, None),
        *shares.columns,
    ]
    about = f"Instacart: {format_count(tally.lines, 'line')} in {format_count(len(found), 'basket')}. Each basket is a row."
    schema = built_schema(columns, "instacart", None).replace(
        no_outcome="Without orders.csv, nothing says whose basket is whose, or when they ordered next."
    )
    table = Table(
        pd.DataFrame(cells, copy=False), notes=(about, *_unused(tables, tally, 0), *shares.notes)
    )
    return BuiltTable(
        table,
        schema,
        {"counts": {"lines": tally.lines, "baskets": len(found)}, "aisles": shares.popular},
    )


def _with_lines(
    db: Database, tables: InstacartTables, orders: pa.Table
) -> tuple[pd.DataFrame, Tally]:
    """Count the lines, and make the table `places`: the orders with their `items` and those `reordered`."""
    if not len(orders):
        raise InputError(
            "These files have Instacart's column names, but no order that can be read. Export them again."
        )
    shelves, shelf_of = aisles.load_shelves(db, tables)
    tally = count_lines(tables.lines, orders, shelf_of, len(shelves))
    for name, counts in (("items", tally.items), ("reordered", tally.reordered)):
        orders = orders.append_column(name, pa.array(counts, mask=tally.items == 0))
    db.register("places", orders)
    return shelves, tally


def _customers(db: Database, tables: InstacartTables, learn: bool) -> BuiltTable:
    order_count, unread = load_orders(db, tables)
    db.execute(f"""CREATE TABLE people AS
        SELECT customer, (row_number() OVER (ORDER BY min(rowid)) - 1)::INT AS person, max(number) AS orders,
            count(*) = max(number) AND min(number) = 1 AND sum(number) = max(number) * (max(number) + 1) / 2
                AND count_if(gap IS NULL AND number > 1) = 0 AS whole,
            arg_max(gap, number) >= {PAUSE_DAYS} AS paused
        FROM orders GROUP BY customer""")
    orders = db.sql("""SELECT order_id, person, number = orders AS latest, orders - number + 1 AS back,
        gap, weekday, hour FROM orders JOIN people USING (customer)""").to_arrow_table()
    db.execute("DROP TABLE orders")
    shelves, tally = _with_lines(db, tables, orders)
    counts = {"orders": order_count, "lines": tally.lines}
    customers, broken, single = row(
        db, "SELECT count(*), count_if(NOT whole), count_if(whole AND orders = 1) FROM people"
    )
    sound = learn and broken <= MOST_BROKEN * customers
    features = _HISTORY + _BASKETS * bool(tables.lines)
    features += last_orders("order", gap="gap", **({"items": "items"} if tables.lines else {}))
    past, now = _histories(db, features, sound)
    db.close()
    found = pa.concat_tables([past, now])
    shares = aisles.shares(tables, shelves, tally.counts, past["person"].to_numpy())
    key, is_now = tables.customer, np.arange(len(found)) >= len(past)
    cells = {
        key: found["customer"].to_pandas(),
        AS_OF: coded(
            is_now.astype(np.int8), ["1. Before the last order", "2. After the last order"]
        ),
        PAUSED: found["outcome"].to_pandas(),
    }
    columns = [
        column(key, Role.ID, "The customer in the orders", label="Customer"),
        column(AS_OF, Role.DATE, "Whether the row's figures include the customer's last order"),
        column(
            PAUSED,
            Role.TARGET if sound else Role.EXCLUDED,
            f"The next order took {PAUSE_DAYS} days or more",
        ),
        *_columns(features, "models" if shares.columns else None),
        *shares.columns,
    ]
    about = [
        _about(counts, customers, tables),
        *_about_histories(len(past), customers, broken, single, sound),
    ]
    frame = pd.DataFrame(cells | _numbers(found, features) | shares.cells, copy=False)
    table = Table(frame, notes=(*about, *_unused(tables, tally, unread), *shares.notes))
    schema = built_schema(columns, "instacart", PAUSE_DAYS)
    if sound:
        outcome = Outcome(column=PAUSED, positive="Yes", kind="loss", pause=True)
        schema = with_outcome(table, schema, outcome, "Upload the orders of more customers.")
    else:
        schema = schema.replace(no_outcome=_broken(broken, customers))
    facts = counts | {"customers": customers, "broken_histories": broken}
    return BuiltTable(table, schema, {"counts": facts, "aisles": shares.popular})


def _histories(db: Database, features: Sequence[Feature], sound: bool) -> list[pa.Table]:
    """Customers before their last order, which gives the outcome and nothing else, and then with all their orders."""
    before = "(SELECT * REPLACE (back - 1 AS back) FROM places WHERE NOT latest)"
    parts = [(before, "if(paused, 'Yes', 'No')", f"whole AND {sound}"), ("places", "''", "true")]
    return [
        db.sql(f"""
            SELECT customer, {outcome} AS outcome, figures.*
            FROM people JOIN (SELECT person, {select(features)} FROM {orders} GROUP BY person) figures USING (person)
            WHERE {condition} ORDER BY person""").to_arrow_table()
        for orders, outcome, condition in parts
    ]


def _numbers(found: pa.Table, features: Sequence[Feature]) -> dict[str, pd.Series]:
    return {feature.name: as_text(found[feature.name]) for feature in features}


def _columns(features: Sequence[Feature], only_for: str | None) -> list[Column]:
    return [
        column(f.name, Role.NUMBER, f.meaning, only_for=only_for, back=f.back) for f in features
    ]


def _unused(tables: InstacartTables, tally: Tally, unread: int) -> list[str]:
    notes = [
        f"Not used, as a copy or not Instacart's: {quote_names(s.file_info.name for s in tables.others)}."
    ] * bool(tables.others)
    notes += [f"{format_count(unread, 'order')} without a readable ID or number: not used."] * bool(
        unread
    )
    return notes + [f"{format_count(tally.strays, 'line')} of no known order: not used."] * bool(
        tally.strays
    )


def _about(counts: dict[str, int], customers: int, tables: InstacartTables) -> str:
    lines = f", with {format_count(counts['lines'], 'line')}" if tables.lines else ""
    return f"Instacart: {format_count(counts['orders'], 'order')} of {format_count(customers, 'customer')}{lines}."


def _about_histories(
    labelled: int, customers: int, broken: int, single: int, sound: bool
) -> list[str]:
    if not sound:
        return []
    notes = [
        f"The outcome is that the next order takes {PAUSE_DAYS} days or more. Models learn it from the last order of "
        f"{format_count(labelled, 'customer')}, of which nothing else is used. Nobody has left, so all {customers:,} are "
        "then scored with all their orders."
    ]
    notes += [
        f"{format_count(single, 'customer')} with a single order: scored, but never trained on."
    ] * bool(single)
    return notes + [
        f"{format_count(broken, 'customer')} with orders missing: scored, but never trained on."
    ] * bool(broken)


def _broken(broken: int, customers: int) -> str:
    return (
        f"The order histories are incomplete: {broken:,} of {format_count(customers, 'customer')} "
        f"({format_percent(broken / customers)}) have orders missing, as when a file is cut by order. Nobody's last order is "
        "then known, so no outcome would be sound. Upload all the orders of each customer."
    )
