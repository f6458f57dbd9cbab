"""Read a log's lines into the table `days`, which has a row for each customer and day."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DecimalMark, DistinctValues, id_keys, matches_pattern
from churnlab.data.files.dates import DateOrder, without_time
from churnlab.data.files.file_table import FileTable, clean_cells
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import name_key
from churnlab.data.sources.logs.columns import called
from churnlab.data.sources.logs.database import Batch, Database, load, row
from churnlab.data.sources.logs.dates import check_as_of, load_calendar
from churnlab.errors import InputError
from churnlab.text import format_count, format_date, quote_names

_NOBODY = "guest|anonymous|walk-?in"
_NOT_PAID = r"fail(ed|ure)?|declined|denied|rejected|void(ed)?|cancell?ed|refunded|expired|unpaid"
_ORDER_NUMBER = r"^(order|invoice|receipt|transaction) ?(id|no|nr|number|#)\.?$"
_LARGEST_AMOUNT = 1e13


@dataclass(frozen=True)
class Lines:
    count: int
    anonymous: int
    returns: int
    first_day: date
    last_day: date
    as_of: date
    order: DateOrder
    notes: tuple[str, ...]


def load_lines(db: Database, sources: Sequence[FileTable], reading: ReadOptions) -> Lines:
    totals = _repeats_totals(sources[0], reading)
    used = _insert(db, sources, reading, totals)
    order, strays = load_calendar(db, reading)
    money = "amount * abs(quantity)" if reading.per_item else "amount"
    count, anonymous, taken_back, refunds, unpriced = row(
        db,
        f"""SELECT count(*), count_if(customer IS NULL), count_if(quantity < 0),
            count_if(amount < 0 AND coalesce(quantity, 0) >= 0),
            count_if(customer IS NOT NULL AND ({money}) IS NULL) FROM lines SEMI JOIN calendar USING (spelled)""",
    )
    if taken_back + refunds > count / 2:
        raise InputError(
            f"{quote_names([sources[0].file_info.name])} has a negative amount or quantity in most lines, which would make them "
            "returns. If they are payments, turn the signs round."
        )
    findings = {
        "without a customer: not used": anonymous,
        "with a negative quantity: returns, not purchases": taken_back,
        "with a negative amount: returns, not purchases": refunds,
        "without a readable amount: counted as 0": unpriced * bool(reading.amount),
        **_repair(db, used, len(sources), totals),
    }
    # Decimals add up to the same total in any order.
    db.execute(f"""
        CREATE TABLE days AS
        SELECT customer, day, min(line) AS line, arg_min(typed, line) AS typed,
            bool_or(sale) AS bought, bool_or(back) AS returned, sum(if(sale, quantity, 0)) AS items,
            sum(if(sale, money, 0))::DECIMAL(38, 4) AS spent, sum(if(back, money, 0))::DECIMAL(38, 4) AS refunded
        FROM (
            SELECT customer, typed, day, lines.rowid AS line, quantity,
                coalesce(try_cast(if(again, 0, abs({money})) AS DECIMAL(18, 4)), 0) AS money,
                coalesce(amount < 0 OR quantity < 0, false) AS back, NOT back AND quantity IS DISTINCT FROM 0 AS sale
            FROM lines JOIN calendar USING (spelled) WHERE customer IS NOT NULL
        ) GROUP BY customer, day;
        DROP TABLE lines""")
    first_day, last_day = db.execute("SELECT min(day), max(day) FROM days WHERE bought").fetchall()[
        0
    ]
    if first_day is None:
        raise InputError(
            f"{quote_names([sources[0].file_info.name])} has no line with a customer, a date and a purchase. "
            "Check which columns were chosen for them."
        )
    notes = [
        f"{format_count(lines, 'line')} {finding}." for finding, lines in findings.items() if lines
    ]
    if reading.as_of:
        check_as_of(reading.as_of, first_day, last_day)
        db.execute("DELETE FROM days WHERE day > ?", [reading.as_of])
        if reading.as_of < last_day:
            notes.append(
                f"The lines after {format_date(reading.as_of)}, the as-of day that you chose: not used."
            )
        last_day = min(last_day, reading.as_of)
    about = _columns_used(
        reading, [name for name in sources[0].column_names if name not in used.values()]
    )
    as_of = reading.as_of or last_day
    return Lines(
        count,
        anonymous,
        taken_back + refunds,
        first_day,
        last_day,
        as_of,
        order,
        (about, *notes, *strays),
    )


def _insert(
    db: Database, sources: Sequence[FileTable], reading: ReadOptions, totals: bool
) -> dict[str, str]:
    """Make the table `lines`. Returns the file's columns that were read, under our names."""
    db.execute("""CREATE TABLE lines (
        customer TEXT, typed TEXT, spelled TEXT, amount DOUBLE, quantity DOUBLE,
        unpaid BOOL, again BOOL, invoice TEXT, part INT)""")
    invoice = next(iter(called(sources[0].column_names, _ORDER_NUMBER)), None)
    chosen = {
        "customer": reading.customer,
        "spelled": reading.date_column,
        "amount": reading.amount,
    }
    chosen |= {
        "quantity": reading.quantity,
        "unpaid": _status(sources[0]),
        "invoice": invoice if totals or len(sources) > 1 else None,
    }
    used = {ours: theirs for ours, theirs in chosen.items() if theirs}
    for part, source in enumerate(sources):
        own = {name_key(name): name for name in source.column_names}
        columns = {ours: own[name_key(theirs)] for ours, theirs in used.items()}
        numeric = [columns[ours] for ours in ("amount", "quantity") if ours in columns]
        parse = partial(
            _parse, decimal=source.decimal_mark({name: source.sample[name] for name in numeric})
        )
        insert = f"INSERT INTO lines BY NAME SELECT *, {part} AS part FROM batch WHERE typed != '' OR spelled != ''"
        load(db, source, columns, insert, parse)
    return used


def _status(source: FileTable) -> str | None:
    """The column that marks payments which did not go through."""
    named = called(
        source.column_names, r"^((order|payment|financial|transaction|invoice) )?(status|state)$"
    )
    return next(
        (
            name
            for name in named
            if 0
            < source.sample[name].row_share(matches_pattern(source.sample[name].text, _NOT_PAID))
            < 1
        ),
        None,
    )


def _repeats_totals(source: FileTable, reading: ReadOptions) -> bool:
    """Whether each of an order's lines repeats the total of the whole order."""
    numbers = called(source.column_names, _ORDER_NUMBER)
    if (
        not numbers
        or not reading.amount
        or reading.per_item
        or not called([reading.amount], "total")
    ):
        return False
    amounts = pd.Series(source.sample[reading.amount].codes).groupby(
        source.sample[numbers[0]].codes
    )
    several = amounts.nunique()[amounts.size() > 1]
    return bool(len(several) >= 20 and (several == 1).mean() > 0.95)


def _repair(db: Database, used: dict[str, str], parts: int, totals: bool) -> dict[str, int]:
    """Take out what would be counted twice, or was never paid. Returns each repair with its number of lines."""
    repairs = {}
    if "unpaid" in used:
        repairs[f"failed, cancelled or refunded, by {quote_names([used['unpaid']])}: not used"] = (
            "DELETE FROM lines WHERE unpaid"
        )
    if parts > 1:
        repairs["that an earlier file or sheet also has: not used again"] = """
            DELETE FROM lines WHERE rowid IN (
                SELECT rowid FROM lines WHERE customer IS NOT NULL
                QUALIFY part > min(part) OVER (PARTITION BY customer, spelled, amount, quantity, invoice))"""
    if totals:
        repairs["repeating the total of their order: counted once"] = """
            UPDATE lines SET again = true WHERE rowid IN (
                SELECT rowid FROM lines WHERE invoice != ''
                QUALIFY rowid > min(rowid) OVER (PARTITION BY invoice, customer, spelled, amount))"""
    return {repair: row(db, statement)[0] for repair, statement in repairs.items()}


def _parse(batch: Batch, decimal: DecimalMark) -> Batch:
    parsed = {}
    for name, cells in batch.items():
        values = DistinctValues(clean_cells(cells))
        text = values.text
        if name == "customer":
            parsed["typed"] = text.take(values.codes)
            text = pc.if_else(values.missing | matches_pattern(text, _NOBODY), None, id_keys(text))
        elif name == "spelled":
            text = without_time(text)
        elif name == "unpaid":
            text = pa.array(matches_pattern(text, _NOT_PAID))
        elif name != "invoice":
            numbers = values.numbers(decimal)
            text = pa.array(numbers, mask=~(np.abs(numbers) < _LARGEST_AMOUNT))
        parsed[name] = text.take(values.codes)
    return parsed


def _columns_used(reading: ReadOptions, others: list[str]) -> str:
    parts = [
        f"The customer is {quote_names([str(reading.customer)])}",
        f"the date {quote_names([str(reading.date_column)])}",
    ]
    if reading.amount:
        parts.append(
            f"the amount {quote_names([reading.amount])}"
            + f" times {quote_names([str(reading.quantity)])}" * bool(reading.per_item)
        )
    return ", ".join(parts) + "." + f" Not used: {quote_names(others)}." * bool(others)
