"""A log of invoices at regular intervals, as the subscriptions that they imply."""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.origin import ReadOptions, SubscriptionInfo
from churnlab.data.schema import Column, Role
from churnlab.data.sources.built import BuiltTable, as_text, coded, column
from churnlab.data.sources.logs.database import Database
from churnlab.data.sources.logs.lines import Lines
from churnlab.data.sources.subscriptions.invoices.intervals import (
    INTERVAL_DAYS,
    INTERVAL_MONTHS,
    INTERVAL_NAMES,
    IRREGULAR,
    Invoices,
)
from churnlab.data.sources.subscriptions.snapshots.calendar import (
    Records,
    choose_calendar,
    find_records,
    mostly_first_of_month,
)
from churnlab.data.sources.subscriptions.snapshots.history import take_snapshots
from churnlab.data.sources.subscriptions.snapshots.layout import (
    DAYS_OVERDUE,
    DAYS_TO_INVOICE,
    MONTHLY_AMOUNT,
    Snapshots,
    rename_reserved_columns,
    snapshot_schema,
    snapshot_table,
)
from churnlab.data.sources.subscriptions.snapshots.spells import Spells, day_number
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import format_count, format_date, join_with_and, readable_name

_INTERVAL = "Billing interval"
_LAST_INVOICE = "Last invoice"
_CHANGE = "Change in invoice"
_NOT_YET_KNOWN = len(INTERVAL_NAMES)
_JUDGED_CUSTOMERS = 20_000
_ADVICE = "Export a longer log, or read its rows as purchases."
_IN_ORDER = """
    SELECT (dense_rank() OVER (ORDER BY first_line) - 1)::INT AS customer, day - DATE '1970-01-01' AS day,
        spent::DOUBLE AS amount
    FROM days JOIN (
        SELECT customer, min(line) AS first_line FROM days WHERE bought GROUP BY customer ORDER BY first_line LIMIT ?
    ) USING (customer) WHERE bought ORDER BY 1, 2"""


def are_invoices(db: Database) -> bool:
    """Whether the log's customers pay at regular intervals."""
    return _load(db, _JUDGED_CUSTOMERS).are_regular


def build_invoice_table(
    db: Database,
    lines: Lines,
    reading: ReadOptions,
    id_name: str,
    names: tuple[str, ...],
    learn: bool,
) -> BuiltTable:
    """A customer has left once an invoice is overdue by their own interval. `names` are the log's columns."""
    query = "SELECT arg_min(typed, line) AS id FROM days WHERE bought GROUP BY customer ORDER BY min(line)"
    ids = db.sql(query).to_arrow_table()["id"].to_pandas()
    invoices = _load(db, len(ids))
    as_of = day_number(lines.as_of)
    interval = invoices.intervals(as_of)
    due = invoices.due_days(interval)
    grace = invoices.grace_days(due, as_of)
    records = _records(invoices, interval, due + grace, grace, as_of)
    calendar = choose_calendar(records, reading.window)
    unused_rows = np.zeros(len(ids), dtype=int)
    taken = take_snapshots(calendar, as_of, unused_rows, unused_rows + Status.NOT_STARTED, learn)
    snapshots = taken.snapshots
    # Where months are the unit, today's customers are described at the month's end, as the past ones are.
    days = np.where(np.arange(len(snapshots.day)) < len(ids), records.today, snapshots.day)
    added = _features(
        invoices, interval, due, grace, replace(snapshots, day=days), bool(reading.amount)
    )
    file = rename_reserved_columns(Table(pd.DataFrame({id_name: ids})))
    id_name = str(file.cells.columns[0])
    table = snapshot_table(
        file, replace(snapshots, row=snapshots.customer), taken.statuses, added, dated=True
    )
    columns = [
        column(id_name, Role.ID, "The customer in the log", label=readable_name(id_name)),
        *_described(added),
    ]
    schema = snapshot_schema("invoices", columns, id_name, calendar.window, lines.as_of)
    notes = [_about(lines, interval[taken.today.row], grace), *taken.notes(), *lines.notes]
    used = reading.replace(
        rows="invoices", dates=lines.order, as_of=lines.as_of, window=calendar.window
    )
    facts = taken.facts(as_of)
    facts["counts"]["lines"] = lines.count
    facts["subscriptions"] = SubscriptionInfo(
        used=used, columns=names, monthly_rate=records.monthly_rate
    )
    return BuiltTable(
        replace(table, notes=tuple(notes), as_of=lines.as_of),
        taken.with_outcome(schema, _ADVICE),
        facts,
    )


def _load(db: Database, customers: int) -> Invoices:
    found = db.sql(_IN_ORDER, params=[customers]).to_arrow_table()
    return Invoices(
        *(found[name].to_numpy() for name in ("customer", "day", "amount"))
    ).without_extras()


def _records(
    invoices: Invoices, interval: Array, last_chance: Array, grace: int, as_of: int
) -> Records:
    """Each invoice as a spell that ends when the `last_chance` for the next one has passed."""
    rows = np.arange(len(interval))
    # Nobody can be seen to leave before their first interval in the log is over.
    since = int(invoices.day.min() + np.median(INTERVAL_DAYS[interval]).clip(max=31)) + grace
    if mostly_first_of_month(invoices.day):
        ends = (
            last_chance.astype("datetime64[D]")
            .astype("datetime64[M]")
            .astype("datetime64[D]")
            .astype(int)
        )
        records = find_records(
            Spells(invoices.customer, invoices.day, ends, rows).known_on(as_of), as_of
        )
        return replace(records, since=max(records.since, since - 1))
    # The export may have been made before the last day's invoices were all out, unless nearly all of them are there.
    due_today = last_chance == as_of
    day_is_over = due_today.sum() >= 30 and np.mean(invoices.gap[due_today] > 0) > 0.8
    ends = last_chance if day_is_over else last_chance + 1
    spells = Spells(invoices.customer, invoices.day, ends, rows).known_on(as_of)
    return Records(spells, since, as_of, as_of, by_month=False, early_leavers_missing=False)


def _features(
    invoices: Invoices,
    interval: Array,
    due: Array,
    grace: int,
    snapshots: Snapshots,
    has_amounts: bool,
) -> dict[str, pd.Series]:
    """What each snapshot knows from the invoices up to its day. Its `row` is the latest of them that still runs."""
    latest = snapshots.row
    has_earlier = (latest > 0) & (invoices.customer[latest - 1] == invoices.customer[latest])
    silence = snapshots.day - invoices.day[latest]
    # Only a second invoice, or its staying away, shows a first one's interval.
    shown = np.where(has_earlier, _last_regular(invoices)[latest - 1], IRREGULAR)
    outlasted = (silence > 32 + grace) & (INTERVAL_DAYS[interval[latest]] > 31)
    shown = np.where(outlasted, interval[latest], shown)
    days_to_due = due[latest] - snapshots.day
    long_interval = (shown >= 0) & (INTERVAL_DAYS[shown] > 31)
    added = {
        _INTERVAL: coded(
            np.where(shown < 0, _NOT_YET_KNOWN, shown), [*INTERVAL_NAMES, "Not yet known"]
        ),
        # The day within a month would only tell one snapshot from another, where all are billed on the same day.
        DAYS_TO_INVOICE: as_text(np.where(long_interval, days_to_due, np.nan)),
        DAYS_OVERDUE: as_text(np.where(shown >= 0, -days_to_due, 0).clip(0).astype(float)),
    }
    if has_amounts:
        amount = invoices.amount[latest]
        added[_LAST_INVOICE] = as_text(amount)
        added[_CHANGE] = as_text(np.where(has_earlier, amount - invoices.amount[latest - 1], 0))
        added[MONTHLY_AMOUNT] = as_text(amount / INTERVAL_MONTHS[interval[latest]])
    return added


def _last_regular(invoices: Invoices) -> Array:
    """The interval of each invoice's gap or, after a skipped or late one, of the customer's last regular gap."""
    regular = pd.Series(invoices.gap_interval).mask(invoices.gap_interval == IRREGULAR)
    return np.asarray(regular.groupby(invoices.customer).ffill().fillna(IRREGULAR).to_numpy(int))


def _described(added: dict[str, pd.Series]) -> list[Column]:
    meanings = {
        _INTERVAL: (Role.CATEGORY, "From the gap between the last two invoices"),
        DAYS_TO_INVOICE: (Role.NUMBER, "For those who pay less often than monthly"),
        DAYS_OVERDUE: (Role.NUMBER, "At the time of each snapshot"),
        _LAST_INVOICE: (Role.NUMBER, "The amount of the latest invoice"),
        _CHANGE: (Role.NUMBER, "The latest invoice less the one before"),
        MONTHLY_AMOUNT: (
            Role.EXCLUDED,
            "The latest invoice over the months that it pays for: a customer's value",
        ),
    }
    columns = []
    for name, cells in added.items():
        role, reason = meanings[name]
        if cells.nunique() == 1 and role is not Role.EXCLUDED:
            role = Role.EXCLUDED
            reason = "The same value in every row"
        columns.append(
            column(
                name,
                role,
                reason,
                only_for="models" if name in (DAYS_TO_INVOICE, DAYS_OVERDUE) else None,
            )
        )
    return columns


def _about(lines: Lines, interval: Array, grace: int) -> str:
    payers = np.bincount(interval, minlength=len(INTERVAL_NAMES))
    kinds = [
        f"{count:,} {name.lower()}"
        for name, count in zip(INTERVAL_NAMES, payers, strict=True)
        if count
    ]
    return (
        f"{format_count(lines.count, 'invoice')} at regular intervals, from {format_date(lines.first_day)} to "
        f"{format_date(lines.last_day)}, are read as subscriptions: {join_with_and(kinds)}. A customer has left once their next "
        f"invoice is {format_count(grace + 1, 'day')} late."
    )
