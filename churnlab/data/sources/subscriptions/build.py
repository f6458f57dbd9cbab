"""A table with start and end dates, as monthly snapshots of the customers who were active then."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from churnlab.data.files.cells import comparable_ids, is_missing, to_numbers
from churnlab.data.inference.roles import CUSTOMER_ID_NAME, choose_id_column, suggest_columns
from churnlab.data.inference.vocabulary import MONEY_WORDS, plain_words
from churnlab.data.origin import ReadOptions, SubscriptionInfo
from churnlab.data.schema import Column, Role, required_name
from churnlab.data.sources.built import BuiltTable, as_text, column
from churnlab.data.sources.logs.dates import check_as_of
from churnlab.data.sources.subscriptions.date_columns import DateColumns
from churnlab.data.sources.subscriptions.dates import Dates, find_as_of, read_dates
from churnlab.data.sources.subscriptions.snapshots.calendar import choose_calendar, find_records
from churnlab.data.sources.subscriptions.snapshots.hindsight import Lifetimes, without_hindsight
from churnlab.data.sources.subscriptions.snapshots.history import AFTER_ALL, Taken, take_snapshots
from churnlab.data.sources.subscriptions.snapshots.layout import snapshot_schema, snapshot_table
from churnlab.data.sources.subscriptions.snapshots.spells import OPEN, Spells, day_number, to_date
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, format_date, quote_names, readable_name
from churnlab.window import MONTH_DAYS

RUNNING = "Subscriptions running"
_ADDS_UP = re.compile(rf"\b({MONEY_WORDS}|mrr|arr|seats|licen[cs]es|quantity)\b")
_ADVICE = (
    "Export the customers who have left too, each with the day of leaving, or a longer history."
)


def build_subscription_table(
    file: Table, found: DateColumns, reading: ReadOptions, learn: bool, earliest_as_of: date | None
) -> BuiltTable:
    """Without `learn`, there is only a row for each customer as of today.

    A few customers do not show the day of their export, so it is taken to be no earlier than `earliest_as_of`.
    """
    dates = read_dates(file, found, reading)
    if not dates.usable.any():
        raise InputError(
            f"No row has a start date in {quote_names([found.start])}. Check which column was chosen for it."
        )
    columns = suggest_columns(file)
    id_column = (
        required_name(file.cells, reading.customer)
        if reading.customer
        else _id_column(file, columns, found)
    )
    customer = _customer_numbers(file, id_column)
    rows = np.flatnonzero(dates.usable & ~_repeated_rows(file, customer))
    everything = Spells.in_order(customer[rows], dates.start[rows], dates.end[rows], rows)
    exported = find_as_of(everything.start, everything.end, may_ask=reading.as_of is None)
    if earliest_as_of:
        exported = max(exported, day_number(earliest_as_of))
    as_of = exported
    if reading.as_of:
        last_end = everything.end[everything.end <= max(exported, _today())].max(initial=exported)
        first_day = to_date(everything.start.min()) if learn else date.min
        check_as_of(
            reading.as_of,
            first_day,
            to_date(last_end) if learn else max(to_date(last_end), date.today()),
        )
        as_of = day_number(reading.as_of)
    calendar = choose_calendar(find_records(everything.known_on(as_of), as_of), reading.window)
    taken = take_snapshots(calendar, as_of, *_without_spells(customer, dates), learn)
    added = _totals(file, columns, taken)
    table = snapshot_table(file, taken.snapshots, taken.statuses, added, dated=True)
    described = _roles(columns, found, id_column)
    if learn:
        described = without_hindsight(file, described, _lifetimes(everything, max(exported, as_of)))
    schema = snapshot_schema(
        "subscriptions",
        [*described, _running(added[RUNNING])],
        id_column,
        calendar.window,
        to_date(as_of),
    )
    notes = [*file.notes, *_about(found, everything, as_of, reading), *dates.notes, *taken.notes()]
    used = reading.replace(
        rows="subscriptions",
        start_column=found.start,
        end_column=found.end,
        customer=id_column,
        dates=dates.order,
        as_of=to_date(as_of),
        window=calendar.window,
    )
    subscriptions = SubscriptionInfo(
        used=used, columns=tuple(file.cells), monthly_rate=calendar.records.monthly_rate
    )
    return BuiltTable(
        replace(table, notes=tuple(notes), as_of=to_date(as_of)),
        taken.with_outcome(schema, _ADVICE),
        {**taken.facts(as_of), "subscriptions": subscriptions},
    )


def _today() -> int:
    return day_number(date.today())


def _id_column(file: Table, columns: Sequence[Column], found: DateColumns) -> str | None:
    """The column that is named as the customer's. Otherwise, one such as an e-mail address that joins subscriptions."""
    ids = tuple(
        own for own in columns if own.role is Role.ID and own.name not in (found.start, found.end)
    )
    named = choose_id_column(ids)
    if named is None or CUSTOMER_ID_NAME.fullmatch(readable_name(named).lower()):
        return named
    distinct = {
        own.name: file.cells[own.name].nunique()
        for own in ids
        if (file.cells[own.name] != "").mean() > 0.9
    }
    repeating = [
        name
        for name, count in distinct.items()
        if len(file.cells) / 5 <= count < distinct.get(named, 0)
    ]
    return min(repeating, key=distinct.__getitem__, default=named)


def _customer_numbers(file: Table, id_column: str | None) -> Array:
    """Each row's customer, numbered in order of appearance. A row without an ID is a customer of its own."""
    if id_column is None:
        return np.arange(len(file.cells))
    cells = file.cells[id_column]
    known = pd.factorize(comparable_ids(cells))[0]
    return np.asarray(
        pd.factorize(np.where(is_missing(cells), -1 - np.arange(len(cells)), known))[0]
    )


def _repeated_rows(file: Table, customer: Array) -> Array:
    """Exact copies of an earlier row, as two exports that overlap have. They would double what a customer pays."""
    repeated = np.zeros(len(customer), dtype=bool)
    several = np.bincount(customer)[customer] > 1
    repeated[several] = file.cells[several].duplicated().to_numpy()
    return repeated


def _without_spells(customer: Array, dates: Dates) -> tuple[Array, Array]:
    """Each customer's first row, and their status should none of their subscriptions have run by the as-of day."""
    first_rows = np.unique(customer, return_index=True)[1]
    left = np.bincount(customer, dates.says_left & ~dates.usable) > 0
    return first_rows, np.where(left, Status.LEFT, Status.NOT_STARTED)


def _totals(file: Table, columns: Sequence[Column], taken: Taken) -> dict[str, pd.Series]:
    """For each snapshot, how many subscriptions run. Where several do, their amounts and seats are added up."""
    spells = taken.calendar.records.spells
    snapshots = taken.snapshots
    customers = len(taken.statuses)
    if len(spells) == len(np.unique(spells.customer)):
        return {RUNNING: as_text(np.ones(len(snapshots.row)))}
    days = [AFTER_ALL, *(int(part.day.max(initial=0)) for part in taken.past)]
    parts = list(zip(days, [taken.today, *taken.past], strict=True))

    def total(values: Array) -> Array:
        sums = (
            np.bincount(spells.customer, values * spells.running_on(day), customers)
            for day, _ in parts
        )
        return np.concatenate(
            [own[part.customer] for own, (_, part) in zip(sums, parts, strict=True)]
        )

    running = total(np.ones(len(spells)))
    added = {RUNNING: as_text(running.clip(1))}
    for own in columns:
        if (
            own.role is Role.NUMBER
            and _ADDS_UP.search(plain_words(own.name))
            and (running > 1).any()
        ):
            numbers = to_numbers(file.cells[own.name], file.decimal).to_numpy()
            summed = total(np.nan_to_num(numbers[spells.row]))
            added[own.name] = as_text(np.where(running > 1, summed, numbers[snapshots.row]))
    return added


def _running(cells: pd.Series) -> Column:
    if cells.nunique() == 1:
        return column(RUNNING, Role.EXCLUDED, "One in every row", internal=True)
    return column(RUNNING, Role.NUMBER, "At the time of each snapshot")


def _roles(columns: Sequence[Column], found: DateColumns, id_column: str | None) -> list[Column]:
    reasons = {
        found.start: "The start, from which each snapshot's tenure is worked out",
        found.end: "The day of leaving, from which each snapshot's outcome is worked out",
        found.flag: "Says who has left, as the end dates do",
    }
    described = []
    for own in columns:
        if own.name in reasons:
            own = own.replace(role=Role.EXCLUDED, reason=reasons[own.name], fixed=True)
        elif own.name == id_column and own.role is not Role.ID:
            own = own.replace(role=Role.ID, reason="The customer")
        described.append(own)
    return described


def _lifetimes(spells: Spells, exported: int) -> Lifetimes:
    """As on the day of the export, when the file's other columns were measured."""
    known = spells.known_on(exported)
    months = (np.minimum(known.end, exported) - known.start) / MONTH_DAYS
    return Lifetimes(known.row, months, known.end < OPEN, known.start)


def _about(found: DateColumns, spells: Spells, as_of: int, reading: ReadOptions) -> list[str]:
    basis = "as you chose" if reading.as_of else "the last day on which someone started or left"
    notes = [
        f"Subscriptions that run from {quote_names([found.start])} to {quote_names([found.end])}, as of "
        f"{format_date(to_date(as_of))}, {basis}."
    ]
    customers = len(np.unique(spells.customer))
    if customers < len(spells):
        notes.append(
            f"{format_count(len(spells), 'subscription')} belong to {format_count(customers, 'customer')}. A customer has left "
            "when none of theirs is running."
        )
    if ahead := int((spells.running_on(as_of) & (spells.end < OPEN)).sum()):
        notes.append(
            f"{format_count(ahead, 'subscription')} with an end date after that day: still running."
        )
    if waiting := int((spells.start > as_of).sum()):
        notes.append(
            f"{format_count(waiting, 'subscription')} with a start after that day: not started."
        )
    return notes
