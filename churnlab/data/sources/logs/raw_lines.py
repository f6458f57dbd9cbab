"""Load a log's lines into the DuckDB table `lines`, and remove those that must not count.

The table has these columns:

- `customer`: the customer's ID in a form that can be compared, or NULL for an anonymous line.
- `id_text`, `date_text`: the ID and the date as the file spells them, without a time of day.
- `amount`, `quantity`: the line's numbers, or NULL.
- `unpaid`: whether the line's status says that the payment did not go through.
- `is_repeated_total`: whether its amount only repeats an order's total from an earlier line.
- `order_id`: the number of its order, where that is needed to find repeats.
- `part`: the position of its file or sheet in the upload.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DecimalMark, DistinctValues, id_keys, matches_pattern
from churnlab.data.files.dates import without_time
from churnlab.data.files.file_table import FileTable, clean_cells
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import name_key
from churnlab.data.sources.logs.columns import name_matches, names_matching
from churnlab.data.sources.logs.database import Batch, Database, fetch_counts, insert_batches
from churnlab.text import quote_names

_ANONYMOUS_IDS = "guest|anonymous|walk-?in"
_UNPAID_STATUSES = (
    r"fail(ed|ure)?|declined|denied|rejected|void(ed)?|cancell?ed|refunded|expired|unpaid"
)
_STATUS_NAME = r"^((order|payment|financial|transaction|invoice) )?(status|state)$"
_ORDER_ID_NAME = r"^(order|invoice|receipt|transaction) ?(id|no|nr|number|#)\.?$"
_NUMBER_COLUMNS = ("amount", "quantity")
# A number this large or larger is no real amount or quantity, and is read as empty.
_MAX_AMOUNT = 1e13
# Lines are taken to repeat their order's total if the sample has at least this many orders with
# several lines, and more than this share of them have the same amount on every line.
_MIN_ORDERS_COMPARED = 20
_MIN_SHARE_WITH_ONE_AMOUNT = 0.95

_CREATE_LINES = """
    CREATE TABLE lines (
        customer TEXT, id_text TEXT, date_text TEXT, amount DOUBLE, quantity DOUBLE,
        unpaid BOOL, is_repeated_total BOOL, order_id TEXT, part INT)"""
# This deletes the lines that an earlier file or sheet also has. Repeats within one part stay.
_DELETE_OVERLAP = """
    DELETE FROM lines WHERE rowid IN (
        SELECT rowid FROM lines WHERE customer IS NOT NULL
        QUALIFY part > min(part) OVER (
            PARTITION BY customer, date_text, amount, quantity, order_id))"""
_MARK_REPEATED_TOTALS = """
    UPDATE lines SET is_repeated_total = true WHERE rowid IN (
        SELECT rowid FROM lines WHERE order_id != ''
        QUALIFY rowid > min(rowid) OVER (PARTITION BY order_id, customer, date_text, amount))"""


class LineFinding(NamedTuple):
    """Something that holds for `line_count` lines, with the `wording` that follows their count."""

    line_count: int
    wording: str


@dataclass(frozen=True)
class LogLayout:
    """How a log's files map onto the table `lines`.

    Attributes
    ----------
    columns
        For each column of `lines` that is read, the name of the first file's column.
    part_count
        The number of files or sheets.
    amount_is_order_total
        Whether each line of an order repeats the total of the whole order.
    """

    columns: dict[str, str]
    part_count: int
    amount_is_order_total: bool


def insert_lines(db: Database, file_tables: Sequence[FileTable], options: ReadOptions) -> LogLayout:
    """Make the table `lines` from the columns that the options name, and return how it was read."""
    layout = _find_layout(file_tables, options)
    db.execute(_CREATE_LINES)
    for part, file_table in enumerate(file_tables):
        # Each file may spell the columns' names, and its numbers, in its own way.
        name_by_key = {name_key(name): name for name in file_table.column_names}
        columns = {target: name_by_key[name_key(name)] for target, name in layout.columns.items()}
        numeric = [columns[target] for target in _NUMBER_COLUMNS if target in columns]
        decimal = file_table.decimal_mark({name: file_table.sample[name] for name in numeric})
        statement = f"""
            INSERT INTO lines BY NAME
            SELECT *, {part} AS part FROM batch WHERE id_text != '' OR date_text != ''"""
        insert_batches(db, file_table, columns, statement, partial(_parse_batch, decimal=decimal))
    return layout


def repair_lines(db: Database, layout: LogLayout) -> list[LineFinding]:
    """Delete unpaid and duplicate lines, flag repeated order totals, and return what was done."""
    repairs = []
    if "unpaid" in layout.columns:
        (count,) = fetch_counts(db, "DELETE FROM lines WHERE unpaid")
        status_column = quote_names([layout.columns["unpaid"]])
        wording = f"failed, cancelled or refunded, by {status_column}: not used"
        repairs.append(LineFinding(count, wording))
    if layout.part_count > 1:
        (count,) = fetch_counts(db, _DELETE_OVERLAP)
        repairs.append(LineFinding(count, "that an earlier file or sheet also has: not used again"))
    if layout.amount_is_order_total:
        (count,) = fetch_counts(db, _MARK_REPEATED_TOTALS)
        repairs.append(LineFinding(count, "repeating the total of their order: counted once"))
    return repairs


def _find_layout(file_tables: Sequence[FileTable], options: ReadOptions) -> LogLayout:
    log = file_tables[0]
    order_column = next(iter(names_matching(log.column_names, _ORDER_ID_NAME)), None)
    amount_is_order_total = order_column is not None and _amount_is_order_total(
        log, order_column, options
    )
    needs_order_id = amount_is_order_total or len(file_tables) > 1
    columns = {
        "customer": options.customer,
        "date_text": options.date_column,
        "amount": options.amount,
        "quantity": options.quantity,
        "unpaid": _find_status_column(log),
        "order_id": order_column if needs_order_id else None,
    }
    present = {target: name for target, name in columns.items() if name}
    return LogLayout(present, len(file_tables), amount_is_order_total)


def _find_status_column(log: FileTable) -> str | None:
    """Return the column that marks some payments, but not all, as not having gone through."""
    for name in names_matching(log.column_names, _STATUS_NAME):
        values = log.sample[name]
        if 0 < values.row_share(matches_pattern(values.text, _UNPAID_STATUSES)) < 1:
            return name
    return None


def _amount_is_order_total(log: FileTable, order_column: str, options: ReadOptions) -> bool:
    """Return whether each line of an order repeats the total of the whole order."""
    if not options.amount or options.per_item or not name_matches(options.amount, "total"):
        return False
    by_order = pd.Series(log.sample[options.amount].codes).groupby(log.sample[order_column].codes)
    distinct_amounts = by_order.nunique()[by_order.size() > 1]
    return bool(
        len(distinct_amounts) >= _MIN_ORDERS_COMPARED
        and (distinct_amounts == 1).mean() > _MIN_SHARE_WITH_ONE_AMOUNT
    )


def _parse_batch(batch: Batch, decimal: DecimalMark) -> Batch:
    """Turn a batch of text into columns of `lines`. Each distinct value is parsed only once."""
    parsed = {}
    for name, cells in batch.items():
        values = DistinctValues(clean_cells(cells))
        if name == "customer":
            parsed["id_text"] = values.text.take(values.codes)
        parsed[name] = _parse_values(name, values, decimal).take(values.codes)
    return parsed


def _parse_values(column: str, values: DistinctValues, decimal: DecimalMark) -> pa.Array:
    """Parse the distinct values that go into one column of `lines`."""
    if column == "customer":
        is_anonymous = values.missing | matches_pattern(values.text, _ANONYMOUS_IDS)
        return pc.if_else(is_anonymous, None, id_keys(values.text))
    if column == "date_text":
        return without_time(values.text)
    if column == "unpaid":
        return pa.array(matches_pattern(values.text, _UNPAID_STATUSES))
    if column in _NUMBER_COLUMNS:
        numbers = values.numbers(decimal)
        is_usable = np.abs(numbers) < _MAX_AMOUNT
        return pa.array(numbers, mask=~is_usable)
    return values.text
