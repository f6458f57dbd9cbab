"""Build the table of snapshots from a table of subscriptions with start and end dates."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from churnlab.data.files.cells import comparable_ids, is_missing, to_numbers
from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.data.inference.roles import CUSTOMER_ID_NAME, choose_id_column, suggest_columns
from churnlab.data.inference.vocabulary import MONEY_WORDS, plain_words
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Column, Role, required_name
from churnlab.data.sources.built import BuiltTable, built_column, number_cells
from churnlab.data.sources.logs.dates import check_as_of
from churnlab.data.sources.subscriptions.as_of import find_export_day
from churnlab.data.sources.subscriptions.date_columns import DateColumns
from churnlab.data.sources.subscriptions.dates import SubscriptionDates, read_dates
from churnlab.data.sources.subscriptions.shared_ids import without_shared_ids
from churnlab.data.sources.subscriptions.snapshots.calendar import choose_calendar
from churnlab.data.sources.subscriptions.snapshots.days import OPEN, day_number, to_date
from churnlab.data.sources.subscriptions.snapshots.hindsight import Lifetimes, exclude_hindsight
from churnlab.data.sources.subscriptions.snapshots.history import (
    AFTER_ALL_DATES,
    SnapshotHistory,
    take_snapshots,
)
from churnlab.data.sources.subscriptions.snapshots.layout import snapshot_schema, snapshot_table
from churnlab.data.sources.subscriptions.snapshots.ledger import cells_of_spells, ledger_of
from churnlab.data.sources.subscriptions.snapshots.observation import find_observation
from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, format_date, quote_names, readable_name
from churnlab.window import MONTH_DAYS

RUNNING_COUNT = "Subscriptions running"
# The columns that are added up over the subscriptions that one customer has at the same time.
_ADDITIVE_WORDS = re.compile(rf"\b({MONEY_WORDS}|mrr|arr|seats|licen[cs]es|quantity)\b")
# An ID that averages more rows than this for each of its values is not taken for the customer's.
_MAX_SUBSCRIPTIONS_PER_CUSTOMER = 5
# Nor is one that is filled in for no more than this share of the rows.
_MIN_SHARE_WITH_ID = 0.9
_ADVICE_IF_TOO_FEW = (
    "Export the customers who have left too, each with the day of leaving, or a longer history."
)


def build_subscription_table(
    file: Table,
    date_columns: DateColumns,
    options: ReadOptions,
    for_training: bool,
    earliest_as_of: date | None,
) -> BuiltTable:
    """Build monthly snapshots of the customers who were active, from their subscriptions' dates.

    Parameters
    ----------
    file
        The table with a row for each subscription. A customer may have several.
    date_columns
        Its columns of starts and ends.
    options
        The analyst's settings.
    for_training
        Whether to take snapshots of the past. Otherwise each customer has only a row of today.
    earliest_as_of
        The day that the export cannot be older than. A few customers alone do not show its day.

    Returns
    -------
    BuiltTable
        The table of snapshots. It has no outcome if too few customers can be seen to leave.
    """
    dates = read_dates(file, date_columns, options)
    if not dates.is_usable.any():
        raise InputError(
            f"No row has a start date in {quote_names([date_columns.start])}. Check which column "
            "was chosen for it."
        )
    file_columns = suggest_columns(file)
    if options.customer:
        id_column: str | None = required_name(file.cells, options.customer)
    else:
        id_column = _find_id_column(file, file_columns, date_columns)
    guests: tuple[str, ...] = ()
    if id_column:
        file, guests = without_shared_ids(file, id_column, options.guests)
    customer = _customer_numbers(file, id_column)
    rows = np.flatnonzero(dates.is_usable & ~_is_repeated_row(file, customer))
    spells = Spells.from_unsorted(customer[rows], dates.start[rows], dates.end[rows], rows)

    export_day = find_export_day(spells.start, spells.end, may_ask=options.as_of is None)
    if earliest_as_of:
        export_day = max(export_day, day_number(earliest_as_of))
    as_of = export_day
    if options.as_of:
        _check_chosen_as_of(options.as_of, spells, export_day, for_training)
        as_of = day_number(options.as_of)

    calendar = choose_calendar(
        find_observation(spells.known_on(as_of), as_of), options.window, options.history
    )
    first_rows = np.unique(customer, return_index=True)[1]
    fallback_statuses = _statuses_without_spells(customer, dates)
    history = take_snapshots(calendar, as_of, first_rows, fallback_statuses, for_training)

    totals = _totals_of_running_subscriptions(file, file_columns, history)
    table = snapshot_table(file, history.snapshots, history.statuses, totals, is_dated=True)
    notes = (
        *file.notes,
        *_describe_subscriptions(date_columns, spells, as_of, is_chosen=bool(options.as_of)),
        *dates.notes,
        *history.notes(),
    )

    columns = _assign_roles(file_columns, date_columns, id_column)
    if for_training:
        checked = exclude_hindsight(file, columns, _lifetimes(spells, max(export_day, as_of)))
        columns = [
            column if column.name in date_columns.dated else checked_column
            for column, checked_column in zip(columns, checked, strict=True)
        ]
    columns.append(_running_count_column(totals[RUNNING_COUNT]))
    schema = snapshot_schema("subscriptions", columns, id_column, calendar.window, to_date(as_of))

    used = options.replace(
        rows="subscriptions",
        start_column=date_columns.start,
        end_column=date_columns.end,
        customer=id_column,
        guests=guests or options.guests,
        dates=dates.date_order,
    )
    ledger = None
    if for_training:
        known = calendar.observation.spells
        ledger = ledger_of(calendar.observation, known, cells_of_spells(file, columns, known))
    return BuiltTable(
        replace(table, notes=notes, as_of=to_date(as_of)),
        history.complete_schema(schema, _advice_if_too_few(history)),
        history.origin_fields(used, tuple(file.cells)),
        ledger,
    )


def _find_id_column(
    file: Table, columns: Sequence[Column], date_columns: DateColumns
) -> str | None:
    """Find the column that says which subscriptions are one customer's.

    It is the one that is named as the customer's ID. Failing that, it is an ID that repeats more
    than the subscription's own does, such as an e-mail address.
    """
    id_columns = tuple(
        column
        for column in columns
        if column.role is Role.ID and column.name not in (date_columns.start, date_columns.end)
    )
    likeliest = choose_id_column(id_columns)
    if likeliest is None or CUSTOMER_ID_NAME.fullmatch(readable_name(likeliest).lower()):
        return likeliest
    distinct_counts = {
        column.name: file.cells[column.name].nunique()
        for column in id_columns
        if (file.cells[column.name] != "").mean() > _MIN_SHARE_WITH_ID
    }
    min_count = len(file.cells) / _MAX_SUBSCRIPTIONS_PER_CUSTOMER
    repeating = [
        name
        for name, count in distinct_counts.items()
        if min_count <= count < distinct_counts.get(likeliest, 0)
    ]
    return min(repeating, key=lambda name: distinct_counts[name], default=likeliest)


def _customer_numbers(file: Table, id_column: str | None) -> Array:
    """Number each row's customer in order of appearance. A row without an ID is one of its own."""
    if id_column is None:
        return np.arange(len(file.cells))
    ids = file.cells[id_column]
    id_codes = pd.factorize(comparable_ids(ids))[0]
    # These are negative, so they differ from each other and from the code of any ID.
    lone_codes = -1 - np.arange(len(ids))
    return np.asarray(pd.factorize(np.where(is_missing(ids), lone_codes, id_codes))[0])


def _is_repeated_row(file: Table, customer: Array) -> Array:
    """Mark exact copies of an earlier row, as overlapping exports have. They would double a fee."""
    is_repeated = np.zeros(len(customer), dtype=bool)
    has_several_rows = np.bincount(customer)[customer] > 1
    is_repeated[has_several_rows] = file.cells[has_several_rows].duplicated().to_numpy()
    return is_repeated


def _check_chosen_as_of(as_of: date, spells: Spells, export_day: int, for_training: bool) -> None:
    """Raise InputError unless the file covers the analyst's as-of day.

    A file that is only scored may be read as of any day up to about today.
    """
    past_ends = spells.end[spells.end <= max(export_day, day_number(date.today()))]
    last_day = to_date(past_ends.max(initial=export_day))
    if for_training:
        check_as_of(as_of, to_date(spells.start.min()), last_day)
    else:
        check_as_of(as_of, date.min, max(last_day, date.today()))


def _statuses_without_spells(customer: Array, dates: SubscriptionDates) -> Array:
    """Return the `Status` that each customer has if no usable subscription of theirs has begun."""
    has_left = np.bincount(customer, weights=dates.says_left & ~dates.is_usable) > 0
    return np.where(has_left, Status.LEFT, Status.NOT_STARTED)


def _totals_of_running_subscriptions(
    file: Table, columns: Sequence[Column], history: SnapshotHistory
) -> dict[str, pd.Series]:
    """Return each snapshot's number of running subscriptions, and their summed amounts and seats.

    The sums are given only if some customer had several subscriptions at once.
    """
    spells = history.calendar.observation.spells
    if len(spells) == len(np.unique(spells.customer)):
        return {RUNNING_COUNT: number_cells(np.ones(len(history.snapshots)))}

    running_count = _sum_over_running_spells(history, np.ones(len(spells)))
    totals = {RUNNING_COUNT: number_cells(running_count.clip(1))}
    has_several = running_count > 1
    if not has_several.any():
        return totals
    for column in columns:
        if column.role is Role.NUMBER and _ADDITIVE_WORDS.search(plain_words(column.name)):
            numbers = to_numbers(file.cells[column.name], file.decimal).to_numpy()
            sums = _sum_over_running_spells(history, np.nan_to_num(numbers[spells.row]))
            if implausible := column.set_aside_numbers:
                # A sum would hide a mistyped number, so the cell keeps it, and is set aside.
                mistyped = np.where(np.isin(numbers, implausible), numbers, 0)
                mistyped_sums = _sum_over_running_spells(history, mistyped[spells.row])
                sums = np.where(mistyped_sums != 0, mistyped_sums, sums)
            single_values = numbers[history.snapshots.row]
            totals[column.name] = number_cells(np.where(has_several, sums, single_values))
    return totals


def _sum_over_running_spells(history: SnapshotHistory, spell_values: Array) -> Array:
    """For each snapshot, add up a value of each of its customer's spells that ran on its day."""
    spells = history.calendar.observation.spells
    sums = []
    # The order is that of `history.snapshots`. Today, the spells that run are those without an end.
    for day, snapshots in [(AFTER_ALL_DATES, history.today), *history.past.items()]:
        running_values = np.where(spells.running_on(day), spell_values, 0)
        by_customer = np.bincount(spells.customer, running_values, minlength=len(history.today))
        sums.append(by_customer[snapshots.customer])
    return np.concatenate(sums)


def _running_count_column(cells: pd.Series) -> Column:
    if cells.nunique() == 1:
        return built_column(RUNNING_COUNT, Role.EXCLUDED, "One in every row", internal=True)
    return built_column(RUNNING_COUNT, Role.NUMBER, "At the time of each snapshot")


def _assign_roles(
    columns: Sequence[Column], date_columns: DateColumns, id_column: str | None
) -> list[Column]:
    """Exclude for good the columns that the snapshots are worked out from, and mark the ID."""
    reasons = {
        date_columns.start: "The start, from which each snapshot's tenure is worked out",
        date_columns.end: "The day of leaving, from which each snapshot's outcome is worked out",
    }
    if date_columns.flag:
        reasons[date_columns.flag] = "Says who has left, as the end dates do"
    assigned = []
    for column in columns:
        if column.name in reasons:
            column = column.reassigned(Role.EXCLUDED, reasons[column.name], fixed=True)
        elif column.name == id_column and column.role is not Role.ID:
            column = column.reassigned(Role.ID, "The customer")
        assigned.append(column)
    return assigned


def _lifetimes(spells: Spells, export_day: int) -> Lifetimes:
    """Return how long each subscription had run when the file's other columns were measured."""
    known = spells.known_on(export_day)
    months = (np.minimum(known.end, export_day) - known.start) / MONTH_DAYS
    return Lifetimes(rows=known.row, months=months, has_left=known.end < OPEN, start=known.start)


def _advice_if_too_few(history: SnapshotHistory) -> str:
    """Say what to do if too few customers leave, which may be so although subscriptions end."""
    spells = history.calendar.observation.spells
    has_ended = spells.end < OPEN
    is_of_active_customer = history.statuses[spells.customer] == Status.ACTIVE
    ended_count = int((has_ended & is_of_active_customer).sum())
    if ended_count < MIN_ROWS_PER_CLASS:
        return _ADVICE_IF_TOO_FEW
    return (
        f"{ended_count:,} subscriptions have ended, but each of their customers has another that "
        "is running, and so has not left. To learn which subscriptions end, choose the "
        "subscription's own ID as the customer."
    )


def _describe_subscriptions(
    date_columns: DateColumns, spells: Spells, as_of: int, is_chosen: bool
) -> list[str]:
    """Say how the subscriptions were read. `is_chosen` is whether the analyst gave the day."""
    basis = "as you chose" if is_chosen else "the last day on which someone started or left"
    notes = [
        f"Subscriptions that run from {quote_names([date_columns.start])} to "
        f"{quote_names([date_columns.end])}, as of {format_date(to_date(as_of))}, {basis}."
    ]
    customer_count = len(np.unique(spells.customer))
    if customer_count < len(spells):
        notes.append(
            f"{format_count(len(spells), 'subscription')} belong to "
            f"{format_count(customer_count, 'customer')}. A customer has left when none of theirs "
            "is running."
        )
    ending_later = int((spells.running_on(as_of) & (spells.end < OPEN)).sum())
    if ending_later:
        count = format_count(ending_later, "subscription")
        notes.append(f"{count} with an end date after that day: still running.")
    starting_later = int((spells.start > as_of).sum())
    if starting_later:
        count = format_count(starting_later, "subscription")
        notes.append(f"{count} with a start after that day: not started.")
    return notes
