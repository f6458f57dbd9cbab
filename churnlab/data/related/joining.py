"""Read the main table together with the tables that describe its rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from churnlab.data.files.cells import DistinctValues
from churnlab.data.files.combine import TablePart, combine_tables, join_rows, shared_decimal_mark
from churnlab.data.files.file_table import FileTable
from churnlab.data.files.opening import compact_table, read_parts
from churnlab.data.origin import ReadOptions
from churnlab.data.related.keys import NOT_FOUND, KeyIndex, take_or
from churnlab.data.related.layout import Layout
from churnlab.data.related.records import Link
from churnlab.data.related.tables import UploadedTable
from churnlab.data.schema import required_name
from churnlab.data.sources.built import number_cells
from churnlab.data.sources.currencies.marks import amount_marks, amounts_without_marks
from churnlab.data.sources.logs.columns import amount_candidates, with_amounts
from churnlab.data.sources.logs.detection import has_log_among
from churnlab.data.sources.logs.parts import as_log
from churnlab.data.sources.logs.sample import number_columns
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import quote_names, unique_name

_ORDER_TOTAL = "Order total"


class JoinedTable(NamedTuple):
    """The main `table` with its details, and the `columns` that came from each of those."""

    table: Table
    columns: dict[str, tuple[str, ...]]


def read_whole(table: UploadedTable, target: str | None = None) -> TablePart:
    """Read a table with all its parts, without the rows that hold titles or totals."""
    file = table.widest.file_info
    name = str(file.sheet) if len(file.sheets) > 1 else file.name
    return TablePart(name, combine_tables(read_parts(table.parts), target))


def read_with_details(layout: Layout, joins: Sequence[Link], target: str | None) -> JoinedTable:
    """Read the main table, and add to each row the one row of each table of details that is its.

    Where a key repeats among the details, its first row is taken, so no row is ever multiplied.
    """
    joined = read_whole(layout.main.table, target)
    parts = {layout.main_name: joined}
    # For each table, its row for each row of the main table.
    rows = {layout.main_name: np.arange(len(joined.cells))}
    columns = {}
    for link in joins:
        details = parts[link.parent] = read_whole(layout.tables[link.parent])
        key = required_name(details.cells, link.parent_column)
        referring = parts[link.table].cells
        own_keys = referring[required_name(referring, link.column)]
        found = KeyIndex(details.cells[key]).first_rows(own_keys)
        rows[link.parent] = take_or(found, rows[link.table], NOT_FOUND)
        earlier_columns = joined.cells.columns
        joined = join_rows(joined, details, key, rows[link.parent])
        columns[link.parent] = tuple(name for name in joined.cells if name not in earlier_columns)
    decimal = shared_decimal_mark(list(parts.values()))
    return JoinedTable(compact_table(replace(joined.table, decimal=decimal)), columns)


def log_files(layout: Layout, options: ReadOptions, scratch: Path) -> list[FileTable]:
    """Return the files of the main log, or one that is joined from several tables.

    That is needed where another table says who placed each order, or where only the orders' lines
    have amounts.
    """
    log = layout.main.table
    is_customer_elsewhere = bool(options.customer) and not log.spelling_of(str(options.customer))
    needs_details = bool(layout.joins) and (is_customer_elsewhere or not has_log_among(log.parts))
    lines = _lines_with_amounts(layout, options)
    if not needs_details and lines is None:
        return log.parts
    table = read_with_details(layout, layout.joins if needs_details else (), target=None).table
    if lines is not None:
        table = _with_order_totals(table, lines, layout.tables[lines.table])
    joined = as_log(table, log.widest.file_info.name, scratch)
    joined.notes = table.notes
    return [joined]


def _lines_with_amounts(layout: Layout, options: ReadOptions) -> Link | None:
    """Return the link from the orders' lines, if those have amounts and the orders have none."""
    log = layout.main.table
    if _has_amounts(log) or options.amount not in (None, _ORDER_TOTAL):
        return None
    links = [
        link
        for link in layout.links
        if link.parent == log.name
        and link.parent_column != layout.main.customer
        and layout.dated_by.get(link.table, ("", ""))[0] == log.name
        and _has_amounts(layout.tables[link.table])
    ]
    return max(links, key=lambda link: layout.tables[link.table].max_rows, default=None)


def _has_amounts(table: UploadedTable) -> bool:
    return bool(amount_candidates(table.widest, number_columns(table.widest)))


def _with_order_totals(orders: Table, link: Link, lines: UploadedTable) -> Table:
    """Add a column with the sum of each order's lines."""
    numeric = number_columns(lines.widest)
    amount = amount_candidates(lines.widest, numeric)[0]
    found = with_amounts(lines.widest, ReadOptions(amount=amount), numeric)
    factors = [amount, str(found.quantity)] if found.per_item else [amount]
    decimal = lines.decimal_mark(factors)
    order_keys = orders.cells[required_name(orders.cells, link.parent_column)]
    index = KeyIndex(order_keys)

    totals = np.zeros(len(index))
    for _, cells in lines.batches([link.column, *factors]):
        amounts: Array = np.ones(len(cells[link.column]))
        for name in factors:
            values = DistinctValues(cells[name])
            amounts *= amounts_without_marks(values, amount_marks(values), decimal)[values.codes]
        positions = index.positions(cells[link.column])
        counts = (positions != NOT_FOUND) & ~np.isnan(amounts)
        totals += np.bincount(positions[counts], amounts[counts], minlength=len(index))

    name = unique_name(_ORDER_TOTAL, orders.cells.columns)
    total_cells = number_cells(take_or(totals, index.positions(order_keys), np.nan))
    summed = " times ".join(quote_names([factor]) for factor in factors)
    note = f"An order's amount is the sum of {summed} over its rows in {quote_names([lines.name])}."
    cells_with_totals = orders.cells.assign(**{name: total_cells})
    return replace(orders, cells=cells_with_totals, notes=(*orders.notes, note))
