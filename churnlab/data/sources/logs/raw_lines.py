"""Load a log's lines into the DuckDB table `lines`.

The table has these columns:

- `customer`: the customer's ID in a form that can be compared, or NULL for an anonymous line.
- `id_text`, `date_text`: the ID and the date as the file spells them, without a time of day.
- `amount`, `quantity`, `refund`: the line's numbers, or NULL.
- `is_return`: whether the line pays money back, by its sign or by its status.
- `currency`: the mark of its currency, and `is_left_out`: whether that currency does not count.
- `order_id`: the number of its order, where that is needed.
- `part`: the position of its file or sheet in the upload.
- `status_0`, `status_1` and so on: its label in each column of statuses.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DecimalMark, DistinctValues, id_keys, matches_pattern
from churnlab.data.files.dates import without_time
from churnlab.data.files.file_table import FileTable, clean_cells
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import required_name
from churnlab.data.sources.currencies.marks import amount_marks, amounts_without_marks, column_marks
from churnlab.data.sources.logs.database import Batch, Database, insert_batches
from churnlab.data.sources.logs.orders import (
    fill_continuing_lines,
    fill_from_first_lines,
    has_continuing_lines,
    is_on_first_line_only,
)
from churnlab.data.sources.logs.sample import column_parts, joined_cells
from churnlab.data.sources.logs.status_columns import status_labels
from churnlab.data.sources.logs.statuses import status_field

_ANONYMOUS_IDS = "guest|anonymous|walk-?in"
_NUMBER_FIELDS = ("amount", "quantity", "refund")
# The second column of a customer who is known by two. It is joined to the first on reading.
_REST_OF_CUSTOMER = "rest_of_customer"
# A number this large or larger is no real amount or quantity, and is read as empty.
_MAX_AMOUNT = 1e13


def columns_by_field(log: FileTable, options: ReadOptions) -> dict[str, str]:
    """Return the log's column for each column of `lines` that it has."""
    customer_parts = column_parts(log, str(options.customer))
    columns = {
        **dict(zip(("customer", _REST_OF_CUSTOMER), customer_parts, strict=False)),
        "date_text": options.date_column,
        "amount": options.amount,
        "quantity": options.quantity,
        "refund": options.refund_column,
        "currency": options.currency_column,
        "order_id": options.order_column,
        **{status_field(position): name for position, name in enumerate(options.status or ())},
    }
    return {field: name for field, name in columns.items() if name}


def insert_lines(db: Database, file_tables: Sequence[FileTable], options: ReadOptions) -> bool:
    """Make the table `lines` from the columns that the options name.

    Returns
    -------
    bool
        Whether lines took over cells that only the first line of their order has.
    """
    log = file_tables[0]
    columns = columns_by_field(log, options)
    status_fields = [status_field(position) for position in range(len(options.status or ()))]
    order_fields = ["customer", "date_text", "currency", *status_fields]
    on_first_line = [
        field
        for field in order_fields
        if options.order_column
        and field in columns
        and is_on_first_line_only(log, options.order_column, columns[field])
    ]
    is_continued = bool(options.amount) and has_continuing_lines(
        log, columns["customer"], columns["date_text"], columns["amount"]
    )
    uses_orders = options.amount_per == "order" or options.refund_column or options.status
    if not (uses_orders or on_first_line or len(file_tables) > 1):
        # The numbers of millions of orders take time and memory.
        columns.pop("order_id", None)

    db.execute(f"""
        CREATE TABLE lines (
            customer TEXT, id_text TEXT, date_text TEXT, amount DOUBLE, quantity DOUBLE,
            refund DOUBLE, is_return BOOL, currency TEXT, is_left_out BOOL DEFAULT false,
            order_id TEXT, part INT, {", ".join(f"{field} TEXT" for field in status_fields)})""")
    for part, file_table in enumerate(file_tables):
        _insert_part(db, file_table, part, columns)

    if is_continued:
        fill_continuing_lines(db, [*order_fields, "id_text", "order_id"])
    if on_first_line:
        spelled_id = ["id_text"] if "customer" in on_first_line else []
        fill_from_first_lines(db, [*on_first_line, *spelled_id])
    db.execute("DELETE FROM lines WHERE id_text = '' AND date_text = ''")
    return is_continued or bool(on_first_line)


def _insert_part(db: Database, file_table: FileTable, part: int, columns: dict[str, str]) -> None:
    # Each file may spell the columns' names, and its numbers, in its own way.
    own = {field: required_name(file_table.column_names, name) for field, name in columns.items()}
    numeric = [own[field] for field in _NUMBER_FIELDS if field in own]
    decimal = file_table.decimal_mark({name: file_table.sample[name] for name in numeric})
    negative = [f"{field} < 0" for field in ("amount", "quantity") if field in own]
    statement = f"""
        INSERT INTO lines BY NAME
        SELECT *, coalesce({" OR ".join([*negative, "false"])}, false) AS is_return, {part} AS part
        FROM batch"""
    parse = partial(_parse_batch, columns=columns, decimal=decimal)
    insert_batches(db, file_table, own, statement, parse)


def _parse_batch(batch: Batch, columns: dict[str, str], decimal: DecimalMark) -> Batch:
    """Turn a batch of text into columns of `lines`. Each distinct value is parsed only once."""
    cleaned = {field: clean_cells(cells) for field, cells in batch.items()}
    if _REST_OF_CUSTOMER in cleaned:
        cleaned["customer"] = joined_cells(cleaned["customer"], cleaned.pop(_REST_OF_CUSTOMER))
    parsed = {"id_text": cleaned["customer"]}
    for field, cells in cleaned.items():
        values = DistinctValues(cells)
        if field not in _NUMBER_FIELDS:
            parsed[field] = _parse_text(field, columns[field], values).take(values.codes)
            continue
        marks = amount_marks(values)
        numbers = amounts_without_marks(values, marks, decimal)
        is_usable = np.abs(numbers) < _MAX_AMOUNT
        parsed[field] = pa.array(numbers, mask=~is_usable).take(values.codes)
        if field == "amount" and "currency" not in batch and marks.any():
            parsed["currency"] = pa.array(marks, pa.string()).take(values.codes)
    return parsed


def _parse_text(field: str, column: str, values: DistinctValues) -> pa.Array:
    """Parse the distinct values of the log's `column` that go into a `field` of `lines`."""
    if field == "customer":
        is_anonymous = values.missing | matches_pattern(values.text, _ANONYMOUS_IDS)
        return pc.if_else(is_anonymous, None, id_keys(values.text))
    if field == "date_text":
        return without_time(values.text)
    if field == "currency":
        return pa.array(column_marks(values), pa.string())
    if field == "order_id":
        return pc.if_else(values.missing, "", id_keys(values.text))
    return status_labels(column, values)
