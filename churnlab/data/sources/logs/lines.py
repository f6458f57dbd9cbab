"""Sum up a log's lines in the DuckDB table `days`, which has a row for each customer and day.

Purchases and invoices are both built from that table. It has these columns:

- `customer`, `day`: whose row it is, and of which day.
- `first_line`: the position in the log of the day's first line.
- `id_text`: the customer's ID as that line spells it.
- `bought`, `returned`: whether the day has a purchase, and whether it has a return.
- `items`, `spent`: the quantity and the money of its purchases.
- `refunded`: the money of its returns and refunds, as a positive number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from churnlab.data.files.file_table import FileTable
from churnlab.data.origin import CurrencyInfo, ReadOptions
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.data.sources.logs.dates import check_as_of, load_calendar
from churnlab.data.sources.logs.guests import guests_for_later_files, remove_guests
from churnlab.data.sources.logs.mistyped import (
    describe_mistyped_amounts,
    set_aside_mistyped_amounts,
)
from churnlab.data.sources.logs.money import convert_currencies
from churnlab.data.sources.logs.orders import (
    count_once_per_order,
    is_repeated_in_orders,
    settle_lines_without_total,
)
from churnlab.data.sources.logs.raw_lines import columns_by_field, insert_lines
from churnlab.data.sources.logs.statuses import apply_statuses
from churnlab.errors import InputError
from churnlab.text import format_count, format_date, quote_names

# This deletes the lines that an earlier file or sheet also has. Repeats within one part stay.
_DELETE_OVERLAP = """
    DELETE FROM lines WHERE rowid IN (
        SELECT rowid FROM lines WHERE customer IS NOT NULL
        QUALIFY part > min(part) OVER (
            PARTITION BY customer, date_text, amount, quantity, is_return, order_id))"""
_DATED_LINES = "lines SEMI JOIN calendar USING (date_text)"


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
    used
        The options that the log was read with, including those that were found from its lines.
    statuses
        The number of lines with each status.
    currencies
        The currencies of its amounts, if it names any.
    set_aside_amounts
        The amount of each line that looks mistyped.
    notes
        Sentences for the analyst: which columns were used, and which lines were not.
    """

    line_count: int
    anonymous_count: int
    return_count: int
    first_day: date
    last_day: date
    as_of: date
    used: ReadOptions
    statuses: dict[str, int]
    currencies: CurrencyInfo | None
    set_aside_amounts: tuple[float, ...]
    notes: tuple[str, ...]

    @property
    def origin_fields(self) -> dict[str, Any]:
        """The fields of the upload's `Origin` that purchases and invoices both have."""
        return {
            "statuses": self.statuses,
            "currencies": self.currencies,
            "set_aside_amounts": self.set_aside_amounts,
        }


class _LineCounts(NamedTuple):
    """How many lines have a usable date, and how many of those are unusual in each way."""

    total: int
    anonymous: int
    negative_quantity: int
    negative_amount: int

    @property
    def returns(self) -> int:
        """The number of lines that are returns by their sign."""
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
    log = file_tables[0]
    has_filled_lines = insert_lines(db, file_tables, options)
    date_order, date_notes = load_calendar(db, options)
    file_name = quote_names([log.file_info.name])
    money_sql = "amount * abs(quantity)" if options.per_item else "amount"

    counts = _count_lines(db)
    if counts.returns > counts.total / 2:
        raise InputError(
            f"{file_name} has a negative amount or quantity in most lines, which would make them "
            "returns. If they are payments, turn the signs round."
        )
    notes = [_describe_columns(log, options), *_describe_counts(counts)]
    if has_filled_lines:
        notes.append("What stands only on the first line of an order holds for all its lines.")

    guests = remove_guests(db, options)
    for guest, count in guests.items():
        notes += _count_note(count, f"of {quote_names([guest])}, which stands for guests: not used")
    statuses = apply_statuses(db, options)
    notes += statuses.notes
    used = options.replace(dates=date_order)
    if options.guests is None:
        used = used.replace(guests=guests_for_later_files(db, list(guests)))
    if statuses.line_counts:
        used = used.replace(unpaid=statuses.unpaid, refund_rows=statuses.refund_rows)
    notes += _remove_repeats(db, file_tables, options)
    set_aside = () if options.keep_large_amounts else set_aside_mistyped_amounts(db)
    notes += describe_mistyped_amounts(set_aside)
    currencies, currency_notes = convert_currencies(db, options)
    notes += currency_notes
    notes += _describe_money(db, options, money_sql)

    _sum_up_days(db, money_sql)
    span_query = "SELECT min(day), max(day) FROM days WHERE bought"
    first_day, last_day = db.execute(span_query).fetchall()[0]
    if first_day is None:
        raise InputError(
            f"{file_name} has no line with a customer, a date and a purchase. Check which columns "
            "were chosen for them."
        )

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
        anonymous_count=counts.anonymous + sum(guests.values()),
        return_count=counts.returns,
        first_day=first_day,
        last_day=last_day,
        as_of=options.as_of or last_day,
        used=used,
        statuses=statuses.line_counts,
        currencies=currencies,
        set_aside_amounts=set_aside,
        notes=(*notes, *date_notes),
    )


def _count_lines(db: Database) -> _LineCounts:
    query = f"""
        SELECT
            count(*) AS total,
            count_if(customer IS NULL) AS anonymous,
            count_if(quantity < 0) AS negative_quantity,
            count_if(amount < 0 AND coalesce(quantity, 0) >= 0) AS negative_amount
        FROM {_DATED_LINES}"""
    return _LineCounts(*fetch_counts(db, query))


def _count_note(line_count: int, wording: str) -> list[str]:
    """Return a sentence on some lines, with the `wording` after their count, if there are any."""
    return [f"{format_count(line_count, 'line')} {wording}."] if line_count else []


def _describe_counts(counts: _LineCounts) -> list[str]:
    return [
        *_count_note(counts.anonymous, "without a customer: not used"),
        *_count_note(counts.negative_quantity, "with a negative quantity: returns, not purchases"),
        *_count_note(counts.negative_amount, "with a negative amount: returns, not purchases"),
    ]


def _remove_repeats(
    db: Database, file_tables: Sequence[FileTable], options: ReadOptions
) -> list[str]:
    """Make overlapping files, and the totals and refunds of orders, count once."""
    notes = []
    if len(file_tables) > 1:
        (count,) = fetch_counts(db, _DELETE_OVERLAP)
        notes += _count_note(count, "that an earlier file or sheet also has: not used again")
    has_totals = options.amount_per == "order"
    if has_totals:
        count = count_once_per_order(db, "amount")
        notes += _count_note(count, "repeating the total of their order: counted once")
        settle_lines_without_total(db)
    if options.refund_column and options.order_column:
        log = file_tables[0]
        is_repeated = is_repeated_in_orders(log, options.order_column, options.refund_column)
        if is_repeated or (is_repeated is None and has_totals):
            count = count_once_per_order(db, "refund")
            notes += _count_note(count, "repeating the refund of their order: counted once")
    return notes


def _describe_money(db: Database, options: ReadOptions, money_sql: str) -> list[str]:
    if not options.amount:
        return []
    query = f"""
        SELECT count_if(({money_sql}) IS NULL AND coalesce(refund, 0) = 0), count_if(refund != 0)
        FROM {_DATED_LINES} WHERE customer IS NOT NULL"""
    without_amount, refunded = fetch_counts(db, query)
    refund_column = quote_names([str(options.refund_column)])
    return [
        *_count_note(without_amount, "without a readable amount: counted as 0"),
        *_count_note(refunded, f"with a refund in {refund_column}: taken off the spend"),
    ]


def _sum_up_days(db: Database, money_sql: str) -> None:
    """Replace the table `lines` with the table `days`."""
    # Money is added as decimals, which give the same total in any order. A return may state its
    # money as its amount, as its refund, or as both.
    db.execute(f"""
        CREATE TABLE days AS
        SELECT
            customer,
            day,
            min(line) AS first_line,
            arg_min(id_text, line) AS id_text,
            bool_or(is_sale) AS bought,
            bool_or(is_return OR refund_money > 0) AS returned,
            sum(if(is_sale, quantity, 0)) AS items,
            sum(if(is_sale, money, 0))::DECIMAL(38, 4) AS spent,
            sum(if(is_return AND money > 0, money, refund_money))::DECIMAL(38, 4) AS refunded
        FROM (
            SELECT
                customer, id_text, day, quantity, is_return,
                lines.rowid AS line,
                coalesce(try_cast(abs({money_sql}) AS DECIMAL(18, 4)), 0) AS money,
                coalesce(try_cast(abs(refund) AS DECIMAL(18, 4)), 0) AS refund_money,
                NOT is_return AND quantity IS DISTINCT FROM 0 AND (money > 0 OR refund_money = 0)
                    AS is_sale
            FROM lines JOIN calendar USING (date_text)
            WHERE customer IS NOT NULL
        )
        GROUP BY customer, day;
        DROP TABLE lines""")


def _describe_columns(log: FileTable, options: ReadOptions) -> str:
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
    used_columns = columns_by_field(log, options).values()
    unused_columns = [name for name in log.column_names if name not in used_columns]
    if unused_columns:
        text += f" Its other columns are {quote_names(unused_columns)}."
    return text
