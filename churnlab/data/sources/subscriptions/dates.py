"""Read each subscription's start and end, set aside those that cannot be right, and find the day of the export."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.data.files.dates import DateOrder, to_days
from churnlab.data.inference.outcome_values import define_outcome, to_labels
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role
from churnlab.data.sources.logs.dates import date_order, far_too_late
from churnlab.data.sources.subscriptions.date_columns import DateColumns
from churnlab.data.sources.subscriptions.snapshots.spells import OPEN, day_number, to_date
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_count, format_date, quote_names

# Dates that systems write where there is none.
_STAND_IN = r".*(9999|2999|2099|2100|3000|4712|1900|1899|1753|0000|0001).*|1970-01-01.*|0(\.0)?"
_NEVER_STARTED = r"incomplete([ _-]expired)?|(never|not)[ _-](started|activated)|abandoned|draft"
_MOST_UNUSABLE = 0.2
_FEW_DAYS = 14


@dataclass(frozen=True)
class Dates:
    """For each row: its `start` and `end`, whether they are `usable`, and whether it `says_left` all the same."""

    start: Array
    end: Array
    usable: Array
    says_left: Array
    order: DateOrder
    notes: tuple[str, ...]


def read_dates(table: Table, columns: DateColumns, reading: ReadOptions) -> Dates:
    starts = DistinctValues(table.cells[columns.start])
    ends = DistinctValues(table.cells[columns.end])
    names = quote_names([columns.start, columns.end])
    order = reading.dates or date_order(
        pa.concat_arrays([starts.text, ends.text]), f"The pair {names}"
    )
    start, unread_start = _days(starts, order)
    end, unread_end = _days(ends, order)
    end = _without_export_day(end)
    flagged = np.zeros(len(end), dtype=bool)
    if columns.flag:
        flagged = to_labels(table.cells[columns.flag], define_outcome(table, columns.flag)) == 1
    never_started = _never_started(table) | (
        (start == OPEN) & (end == OPEN) & ~unread_start & ~unread_end
    )
    faults = {
        f"with a date in {quote_names([columns.start])} that cannot be read": unread_start,
        f"with a date in {quote_names([columns.end])} that cannot be read": unread_end,
        "with an end and no start": (start == OPEN) & (end < OPEN) & ~unread_start,
        "with an end before the start": (start < OPEN) & (end < start),
        "marked as left, with no end date": flagged & (end == OPEN) & ~unread_end,
    }
    notes = []
    faulty = np.zeros(len(start), dtype=bool)
    for fault, rows in faults.items():
        rows = rows & ~never_started
        if not rows.any():
            continue
        first = int(rows.argmax())
        example = quote_names(
            [table.cells[columns.start].iloc[first], table.cells[columns.end].iloc[first]]
        )
        found = f"{format_count(int(rows.sum()), 'row')} {fault}, such as {example}"
        if rows.mean() > _MOST_UNUSABLE:
            raise InputError(
                f"The file has {found}. Check the start and end columns, and save dates like 2024-12-31."
            )
        notes.append(f"{found}: not learned from, and given no risk.")
        faulty |= rows
    if never_started.any():
        notes.append(
            f"{format_count(int(never_started.sum()), 'subscription')} never started: neither stayers nor leavers."
        )
    says_left = ((end < OPEN) | unread_end | flagged) & ~never_started
    return Dates(start, end, ~faulty & ~never_started, says_left, order, tuple(notes))


def find_as_of(start: Array, end: Array, may_ask: bool) -> int:
    """The last day on which someone started or left, which stands in for the day of the export.

    End dates beyond the last start are mostly ends of terms that lay ahead. They count only while people go on leaving
    at the pace from before, as in a business that no longer takes customers. Raises a Question where that is in doubt.
    """
    today = day_number(date.today())
    begun = start[start <= today] if np.mean(start <= today) > 0.8 else start
    last_start = _last_day(begun)
    ends = end[(end < OPEN) & (end <= max(today, last_start))]
    later = ends[ends > last_start]
    if not len(later):
        return last_start
    # Where every row has an end, they are ends of terms.
    if np.mean(end == OPEN) <= 0.02:
        return last_start
    last_end = max(_last_day(ends), last_start)
    pace = _pace_after(ends, last_start)
    runs_past_today = (
        last_end > today - _FEW_DAYS and ((end > today) & (end <= today + 2 * _FEW_DAYS)).any()
    )
    if last_end <= last_start + _FEW_DAYS or len(later) > 0.8 * len(ends):
        return last_end
    if len(later) >= 10 and not runs_past_today:
        if 0.6 <= pace <= 1.5:
            return last_end
        if 0.3 <= pace <= 2.5 and may_ask:
            raise _which_day(to_date(last_start), to_date(last_end), len(later))
    # Where starts are rare, a few days without one mean nothing.
    recent_starts = np.unique(begun[begun <= last_start])[-30:]
    quiet_days = np.diff(recent_starts).max(initial=1) - 1
    return int(later[later <= last_start + quiet_days].max(initial=last_start))


def _pace_after(ends: Array, last_start: int) -> float:
    """How fast subscriptions end after the last start, as a multiple of how fast they did in the quarter before."""
    quarter_before = ((ends > last_start - 90) & (ends <= last_start)).sum()
    # Notice periods fill the first month after an export, so the two that follow it are compared.
    months_after = ((ends > last_start + 30) & (ends <= last_start + 90)).sum()
    return float(1.5 * months_after / max(quarter_before, 1))


def _which_day(last_start: date, last_end: date, between: int) -> AmbiguousInputError:
    choices = {
        last_start.isoformat(): f"About {format_date(last_start)}: those ends still lay ahead",
        last_end.isoformat(): f"About {format_date(last_end)}: those customers have left",
    }
    seen = f"Nobody started after {format_date(last_start)}, and {format_count(between, 'subscription')} end later."
    return AmbiguousInputError(f"{seen} When was the file exported?", "as_of", choices)


def _last_day(days: Array) -> int:
    """The last of these days, but for a few that lie long after all others, as a mistyped year does."""
    distinct, counts = np.unique(days, return_counts=True)
    return int(distinct[~far_too_late(distinct, counts)].max())


def _days(values: DistinctValues, order: DateOrder) -> tuple[Array, Array]:
    """Each row's day or OPEN, and whether it holds something like a date that cannot be read."""
    days = to_days(values.text, order)
    stand_in = matches_pattern(values.text, _STAND_IN) & (
        np.isnat(days) | (days == np.datetime64(0, "D"))
    )
    unread = np.isnat(days) & matches_pattern(values.text, r".*\d.*") & ~stand_in
    numbers = np.where(np.isnat(days) | stand_in, OPEN, days.astype(np.int64))
    return numbers[values.codes], unread[values.codes]


def _without_export_day(end: Array) -> Array:
    """Some systems write the day of the export as the end of every subscription that still runs."""
    last = end == end[end < OPEN].max(initial=0)
    return np.where(last, OPEN, end) if np.mean(end == OPEN) <= 0.02 and last.mean() > 0.2 else end


def _never_started(table: Table) -> Array:
    """The rows whose status says that the first payment never came."""
    found = np.zeros(len(table.cells), dtype=bool)
    for column in suggest_columns(table):
        if column.role is Role.CATEGORY and plain_words(column.name).endswith(("status", "state")):
            values = DistinctValues(table.cells[column.name])
            found |= matches_pattern(values.text, _NEVER_STARTED)[values.codes]
    return found
