"""Read each subscription's start and end, and set aside the rows whose dates cannot be right."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.data.files.dates import DateOrder, to_days
from churnlab.data.inference.outcome_values import define_outcome, to_labels
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.data.sources.logs.dates import find_date_order
from churnlab.data.sources.subscriptions.date_columns import DateColumns
from churnlab.data.sources.subscriptions.snapshots.days import OPEN
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names

# What systems write where there is no date.
_PLACEHOLDER_DATES = (
    r".*(9999|2999|2099|2100|3000|4712|1900|1899|1753|0000|0001).*|1970-01-01.*|0(\.0)?"
)
_NEVER_STARTED_STATUSES = (
    r"incomplete([ _-]expired)?|(never|not)[ _-](started|activated)|abandoned|draft"
)
# A file is refused if more than this share of its rows have any one fault.
_MAX_SHARE_FAULTY = 0.2
# If nearly all rows have an end, and more than this share end on the very last day, that day is
# taken to be the export's.
_MAX_SHARE_ON_LAST_DAY = 0.2
# "Nearly all rows have an end" means that no more than this share lack one.
_MAX_SHARE_OPEN = 0.02


@dataclass(frozen=True)
class SubscriptionDates:
    """The dates of a table of subscriptions. Each array has an entry for each row.

    Attributes
    ----------
    start, end
        The numbers of the days, or OPEN where there is no date.
    is_usable
        Whether the subscription has started, and its dates can be right.
    says_left
        Whether the row says that the subscription has ended, even if its dates are not usable.
    date_order
        What comes first in the file's dates.
    notes
        Sentences about the rows that are not usable.
    """

    start: Array
    end: Array
    is_usable: Array
    says_left: Array
    date_order: DateOrder
    notes: tuple[str, ...]


class _Fault(NamedTuple):
    """Something that is wrong with the `rows` of a mask, with the `wording` after their count."""

    rows: Array
    wording: str


def read_dates(table: Table, columns: DateColumns, options: ReadOptions) -> SubscriptionDates:
    """Read the starts and the ends of a table's subscriptions.

    Raises
    ------
    InputError
        If many rows have the same fault, which suggests that the wrong columns were chosen.
    """
    start_values = DistinctValues(table.cells[columns.start])
    end_values = DistinctValues(table.cells[columns.end])
    date_order = options.dates or find_date_order(
        pa.concat_arrays([start_values.text, end_values.text]),
        subject=f"The pair {quote_names([columns.start, columns.end])}",
    )
    start, start_is_unreadable = _read_days(start_values, date_order)
    end, end_is_unreadable = _read_days(end_values, date_order)
    end = _without_export_day(end)

    has_start = start < OPEN
    has_end = end < OPEN
    start_is_empty = ~has_start & ~start_is_unreadable
    end_is_empty = ~has_end & ~end_is_unreadable
    is_flagged = _flagged_as_left(table, columns.flag)
    never_started = _has_never_started_status(table) | (start_is_empty & end_is_empty)

    start_name = quote_names([columns.start])
    end_name = quote_names([columns.end])
    faults = [
        _Fault(start_is_unreadable, f"with a date in {start_name} that cannot be read"),
        _Fault(end_is_unreadable, f"with a date in {end_name} that cannot be read"),
        _Fault(start_is_empty & has_end, "with an end and no start"),
        _Fault(has_start & (end < start), "with an end before the start"),
        _Fault(is_flagged & end_is_empty, "marked as left, with no end date"),
    ]
    notes = []
    is_usable = ~never_started
    for fault in faults:
        rows = fault.rows & ~never_started
        if rows.any():
            notes.append(_report_fault(table, columns, rows, fault.wording))
            is_usable &= ~rows
    if never_started.any():
        count = format_count(int(never_started.sum()), "subscription")
        notes.append(f"{count} never started: neither stayers nor leavers.")

    says_left = (~end_is_empty | is_flagged) & ~never_started
    return SubscriptionDates(start, end, is_usable, says_left, date_order, tuple(notes))


def nearly_all_have_an_end(end: Array) -> bool:
    """Return whether at most 2% of the rows are open, so that the ends cannot all mean leaving."""
    return bool(np.mean(end == OPEN) <= _MAX_SHARE_OPEN)


def _read_days(values: DistinctValues, order: DateOrder) -> tuple[Array, Array]:
    """Return each row's day number or OPEN, and whether it has digits that are no readable date."""
    days = to_days(values.text, order)
    is_no_date = np.isnat(days)
    is_epoch = days == np.datetime64(0, "D")
    is_placeholder = matches_pattern(values.text, _PLACEHOLDER_DATES) & (is_no_date | is_epoch)
    is_unreadable = is_no_date & matches_pattern(values.text, r".*\d.*") & ~is_placeholder
    numbers = np.where(is_no_date | is_placeholder, OPEN, days.astype(np.int64))
    return numbers[values.codes], is_unreadable[values.codes]


def _without_export_day(end: Array) -> Array:
    """Reopen running subscriptions to which the system gave the day of the export as their end."""
    is_on_last_day = end == end[end < OPEN].max(initial=0)
    if nearly_all_have_an_end(end) and is_on_last_day.mean() > _MAX_SHARE_ON_LAST_DAY:
        return np.where(is_on_last_day, OPEN, end)
    return end


def _flagged_as_left(table: Table, flag_column: str | None) -> Array:
    if not flag_column:
        return np.zeros(len(table.cells), dtype=bool)
    labels = to_labels(table.cells[flag_column], define_outcome(table, flag_column))
    return np.asarray(labels == 1)


def _has_never_started_status(table: Table) -> Array:
    """Return, for each row, whether a status says that the first payment never came."""
    never_started = np.zeros(len(table.cells), dtype=bool)
    for column in suggest_columns(table):
        if column.role is Role.CATEGORY and plain_words(column.name).endswith(("status", "state")):
            values = DistinctValues(table.cells[column.name])
            never_started |= matches_pattern(values.text, _NEVER_STARTED_STATUSES)[values.codes]
    return never_started


def _report_fault(table: Table, columns: DateColumns, rows: Array, wording: str) -> str:
    """Return a note on some faulty rows, with an example, or raise InputError if they are many."""
    first_row = int(rows.argmax())
    example = quote_names(
        table.cells[name].iloc[first_row] for name in (columns.start, columns.end)
    )
    finding = f"{format_count(int(rows.sum()), 'row')} {wording}, such as {example}"
    if rows.mean() > _MAX_SHARE_FAULTY:
        raise InputError(
            f"The file has {finding}. Check the start and end columns, and save dates like "
            "2024-12-31."
        )
    return f"{finding}: not learned from, and given no risk."
