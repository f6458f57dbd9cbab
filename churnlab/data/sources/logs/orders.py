"""Orders with several lines, whose own cells stand on the first line only or on every line.

Either way, an order's customer, date, status and currency hold for all its lines, and its total
and its refund count once.
"""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from churnlab.data.files.file_table import FileTable
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.data.sources.logs.names import (
    ORDER_ID_NAME,
    PRICE_WORDS,
    name_matches,
    names_matching,
)
from churnlab.data.sources.logs.sample import (
    day_codes,
    has_decimals,
    row_codes,
    row_numbers,
    share_determined,
)
from churnlab.errors import AmbiguousInputError
from churnlab.text import quote_names

AmountPer = Literal["line", "order"]

# A habit of the file shows once it has this many orders with several lines, in this share of them.
_MIN_ORDERS_COMPARED = 10
_MIN_SHARE_OF_ORDERS = 0.95
# An order's lines may lie on different days, as when one is its refund, but this share do not.
_MIN_SHARE_ON_ONE_DAY = 0.5
# Totals are this much larger for orders with several lines, which the price of an item is not.
_MIN_GROWTH_OF_TOTAL = 1.4
# Where two lines have the same amount this often by chance, equal amounts say nothing.
_MAX_CHANCE_OF_SAME_AMOUNT = 0.5
# Lines without a customer and a date continue an order if they are this share of the log.
_MIN_SHARE_CONTINUING = 0.05


def find_order_column(log: FileTable, customer: str, date_column: str) -> str | None:
    """Return the column with the number of each line's order, by its name or by its values.

    By their values, orders are groups of lines that each have one customer, and mostly one day.
    """
    if named := names_matching(log.column_names, ORDER_ID_NAME):
        return named[0]
    customers = row_codes(log, customer)
    days = day_codes(log, date_column)
    visit_count = days.groupby(customers).nunique().sum()
    for name, values in log.sample.items():
        has_enough_values = len(values.text) >= _MIN_SHARE_OF_ORDERS * visit_count
        has_repeats = len(values.text) <= values.count_rows(~values.missing) - _MIN_ORDERS_COMPARED
        if name in (customer, date_column) or not (has_enough_values and has_repeats):
            continue
        orders = row_codes(log, name)
        if (
            not has_decimals(values)
            and share_determined(orders, customers) > _MIN_SHARE_OF_ORDERS
            and share_determined(orders, days) > _MIN_SHARE_ON_ONE_DAY
        ):
            return name
    return None


def has_continuing_lines(log: FileTable, customer: str, date_column: str, amount: str) -> bool:
    """Return whether many lines have an amount and neither a customer nor a date."""
    is_bare = row_codes(log, customer).isna() & day_codes(log, date_column).isna()
    return bool((is_bare & row_numbers(log, amount).notna()).mean() > _MIN_SHARE_CONTINUING)


def is_on_first_line_only(log: FileTable, order_column: str, column: str) -> bool:
    """Return whether a column is filled in, if at all, on the first line of an order."""
    orders = row_codes(log, order_column)
    is_filled = row_codes(log, column).notna()
    is_later_line = orders.notna() & orders.duplicated()
    follows_filled = is_later_line & is_filled.groupby(orders).transform("first").eq(True)
    return bool((~is_filled[follows_filled]).mean() > _MIN_SHARE_OF_ORDERS)


def find_amount_per(log: FileTable, order_column: str, amount: str) -> AmountPer | None:
    """Return whether an amount is the line's or the order's, or None if the log does not show it.

    Raises
    ------
    AmbiguousInputError
        If all lines of an order have one amount, which could be a price as well as a total.
    """
    is_repeated = is_repeated_in_orders(log, order_column, amount)
    if is_repeated is None and is_on_first_line_only(log, order_column, amount):
        return "order"
    if not is_repeated:
        return None if is_repeated is None else "line"
    if name_matches(amount, "total|gesamt"):
        return "order"

    amounts = row_numbers(log, amount)
    by_order = amounts.groupby(row_codes(log, order_column))
    has_several_lines = by_order.size() > 1
    first_amounts = by_order.first()
    single_mean = first_amounts[~has_several_lines].mean()
    if first_amounts[has_several_lines].mean() > _MIN_GROWTH_OF_TOTAL * single_mean:
        return "order"
    chance_of_same = (amounts.value_counts(normalize=True) ** 2).sum()
    if name_matches(amount, PRICE_WORDS) or chance_of_same > _MAX_CHANCE_OF_SAME_AMOUNT:
        return "line"
    raise AmbiguousInputError(
        f"All lines of one {quote_names([order_column])} have the same {quote_names([amount])}. "
        "Whose amount is that?",
        "amount_per",
        {"order": "The whole order's: count it once", "line": "Each line's: add them up"},
    )


def is_repeated_in_orders(log: FileTable, order_column: str, column: str) -> bool | None:
    """Return whether an order's lines all have the same amount, or None for too few such orders."""
    amounts = row_numbers(log, column)
    # A negative line with the order's number is its refund, and no further line of it.
    is_compared = (amounts >= 0) | (amounts.max() <= 0)
    by_order = amounts[is_compared].groupby(row_codes(log, order_column))
    has_money = by_order.max().ne(0) | by_order.min().ne(0)
    distinct_counts: pd.Series = by_order.nunique()[(by_order.count() > 1) & has_money]
    if len(distinct_counts) < _MIN_ORDERS_COMPARED:
        return None
    return bool((distinct_counts == 1).mean() > _MIN_SHARE_OF_ORDERS)


def fill_continuing_lines(db: Database, columns: Sequence[str]) -> None:
    """Copy columns of `lines` to the lines without a customer and a date, from the line above."""
    db.execute(f"""
        UPDATE lines SET {_assignments(columns)}
        FROM (
            SELECT rowid AS line, max(if(id_text != '' OR date_text != '', rowid, NULL))
                OVER (ORDER BY rowid) AS first_line
            FROM lines
        ) AS place JOIN lines AS head ON head.rowid = place.first_line
        WHERE lines.rowid = place.line AND place.line > place.first_line""")


def fill_from_first_lines(db: Database, columns: Sequence[str]) -> None:
    """Copy columns of `lines` from each order's first line to the empty cells of its others."""
    db.execute(f"""
        UPDATE lines SET {_assignments(columns)}
        FROM lines AS head
        WHERE head.rowid IN (
                SELECT min(rowid) FROM lines WHERE order_id != '' GROUP BY part, order_id)
            AND lines.part = head.part AND lines.order_id = head.order_id
            AND lines.rowid > head.rowid""")


def settle_lines_without_total(db: Database) -> None:
    """Give 0 to the lines whose order has its total on another line, and that line's sign."""
    db.execute("""
        UPDATE lines SET amount = 0, is_return = lines.is_return OR totals.is_return
        FROM (
            SELECT order_id, date_text, bool_and(is_return) AS is_return FROM lines
            WHERE order_id != '' AND amount IS NOT NULL GROUP BY ALL
        ) AS totals
        WHERE amount IS NULL
            AND lines.order_id = totals.order_id AND lines.date_text = totals.date_text""")


def count_once_per_order(db: Database, column: str) -> int:
    """Set an amount to 0 where an earlier line of its order has it too, and count those lines."""
    (count,) = fetch_counts(
        db,
        f"""
        UPDATE lines SET {column} = 0 WHERE rowid IN (
            SELECT rowid FROM lines WHERE order_id != '' AND {column} != 0
            QUALIFY rowid > min(rowid) OVER (
                PARTITION BY order_id, customer, date_text, is_return, {column}))""",
    )
    return count


def _assignments(columns: Sequence[str]) -> str:
    return ", ".join(
        f"{column} = coalesce(nullif(lines.{column}, ''), head.{column})" for column in columns
    )
