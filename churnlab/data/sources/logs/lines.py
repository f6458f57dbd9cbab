"""Sum up a log's lines in the DuckDB table `days`, which has a row for each customer and day.

Purchases and invoices are both built from that table. It has these columns:

- `customer`, `day`: whose row it is, and of which day.
- `first_line`: the position in the log of the day's first line.
- `id_text`: the customer's ID as that line spells it.
- `bought`, `returned`: whether the day has a purchase, and whether it has a return.
- `items`, `spent`: the quantity and the money of its purchases.
- `refunded`: the money of its returns, as a positive number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from churnlab.data.files.dates import DateOrder
from churnlab.data.files.file_table import FileTable
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.data.sources.logs.dates import check_as_of, load_calendar
from churnlab.data.sources.logs.raw_lines import LineFinding, insert_lines, repair_lines
from churnlab.errors import InputError
from churnlab.text import format_count, format_date, quote_names


@dataclass(frozen=True)
class LogSummary:
    """What was found while a log was loaded.

    Attributes
    ----------
    line_count
        The number of lines with a usable date.
    anonymous_count
        How many of those have no customer.
    return_count
        How many of those are returns.
    first_day, last_day
        The days of the first and of the last purchase. If the analyst chose an as-of day before the
        last purchase, `last_day` is that day.
    as_of
        The day that the analyst chose, or else `last_day`.
    date_order
        What comes first in the log's dates.
    notes
        Sentences for the analyst: which columns were used, and which lines were not.
    """

    line_count: int
    anonymous_count: int
    return_count: int
    first_day: date
    last_day: date
    as_of: date
    date_order: DateOrder
    notes: tuple[str, ...]


class _LineCounts(NamedTuple):
    """How many lines have a usable date, and how many of those are unusual in each way."""

    total: int
    anonymous: int
    negative_quantity: int
    negative_amount: int
    without_amount: int

    @property
    def returns(self) -> int:
        """The number of lines that are returns."""
        return self.negative_quantity + self.negative_amount


def load_lines(db: Database, file_tables: Sequence[FileTable], options: ReadOptions) -> LogSummary:
    """Read a log into the table `days`.

    Parameters
    ----------
    db
        An empty database.
    file_tables
        The parts of the log.
    options
        The analyst's settings, with the log's columns filled in by `find_log_columns`.

    Returns
    -------
    LogSummary
        The log's counts, its span, and notes on it.
    """
    layout = insert_lines(db, file_tables, options)
    date_order, date_notes = load_calendar(db, options)
    file_name = quote_names([file_tables[0].file_info.name])
    money_sql = "amount * abs(quantity)" if options.per_item else "amount"

    counts = _count_lines(db, money_sql)
    if counts.returns > counts.total / 2:
        raise InputError(
            f"{file_name} has a negative amount or quantity in most lines, which would make them "
            "returns. If they are payments, turn the signs round."
        )
    findings = [*_findings(counts, options), *repair_lines(db, layout)]

    _sum_up_days(db, money_sql)
    span_query = "SELECT min(day), max(day) FROM days WHERE bought"
    first_day, last_day = db.execute(span_query).fetchall()[0]
    if first_day is None:
        raise InputError(
            f"{file_name} has no line with a customer, a date and a purchase. Check which columns "
            "were chosen for them."
        )

    unused = [name for name in file_tables[0].column_names if name not in layout.columns.values()]
    notes = [_describe_columns(options, unused)]
    for finding in findings:
        if finding.line_count:
            notes.append(f"{format_count(finding.line_count, 'line')} {finding.wording}.")

    if options.as_of:
        check_as_of(options.as_of, first_day, last_day)
        db.execute("DELETE FROM days WHERE day > ?", [options.as_of])
        if options.as_of < last_day:
            last_day = options.as_of
            notes.append(
                f"The lines after {format_date(last_day)}, the as-of day that you chose: not used."
            )
    return LogSummary(
        line_count=counts.total,
        anonymous_count=counts.anonymous,
        return_count=counts.returns,
        first_day=first_day,
        last_day=last_day,
        as_of=options.as_of or last_day,
        date_order=date_order,
        notes=(*notes, *date_notes),
    )


def _count_lines(db: Database, money_sql: str) -> _LineCounts:
    query = f"""
        SELECT
            count(*) AS total,
            count_if(customer IS NULL) AS anonymous,
            count_if(quantity < 0) AS negative_quantity,
            count_if(amount < 0 AND coalesce(quantity, 0) >= 0) AS negative_amount,
            count_if(customer IS NOT NULL AND ({money_sql}) IS NULL) AS without_amount
        FROM lines SEMI JOIN calendar USING (date_text)"""
    return _LineCounts(*fetch_counts(db, query))


def _findings(counts: _LineCounts, options: ReadOptions) -> list[LineFinding]:
    findings = [
        LineFinding(counts.anonymous, "without a customer: not used"),
        LineFinding(counts.negative_quantity, "with a negative quantity: returns, not purchases"),
        LineFinding(counts.negative_amount, "with a negative amount: returns, not purchases"),
    ]
    if options.amount:
        wording = "without a readable amount: counted as 0"
        findings.append(LineFinding(counts.without_amount, wording))
    return findings


def _sum_up_days(db: Database, money_sql: str) -> None:
    """Replace the table `lines` with the table `days`."""
    # Money is added as decimals, which give the same total in any order.
    db.execute(f"""
        CREATE TABLE days AS
        SELECT
            customer,
            day,
            min(line) AS first_line,
            arg_min(id_text, line) AS id_text,
            bool_or(is_sale) AS bought,
            bool_or(is_return) AS returned,
            sum(if(is_sale, quantity, 0)) AS items,
            sum(if(is_sale, money, 0))::DECIMAL(38, 4) AS spent,
            sum(if(is_return, money, 0))::DECIMAL(38, 4) AS refunded
        FROM (
            SELECT
                customer, id_text, day, quantity,
                lines.rowid AS line,
                coalesce(
                    try_cast(if(is_repeated_total, 0, abs({money_sql})) AS DECIMAL(18, 4)), 0
                ) AS money,
                coalesce(amount < 0 OR quantity < 0, false) AS is_return,
                NOT is_return AND quantity IS DISTINCT FROM 0 AS is_sale
            FROM lines JOIN calendar USING (date_text)
            WHERE customer IS NOT NULL
        )
        GROUP BY customer, day;
        DROP TABLE lines""")


def _describe_columns(options: ReadOptions, unused_columns: list[str]) -> str:
    """Say which of the log's columns were used for what."""
    text = (
        f"The customer is {quote_names([str(options.customer)])}, "
        f"the date {quote_names([str(options.date_column)])}"
    )
    if options.amount:
        text += f", the amount {quote_names([options.amount])}"
        if options.per_item:
            text += f" times {quote_names([str(options.quantity)])}"
    text += "."
    if unused_columns:
        text += f" Not used: {quote_names(unused_columns)}."
    return text
