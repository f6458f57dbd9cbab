"""Build the table of snapshots from a log of invoices, through the subscriptions that they imply.

Each invoice becomes a spell, which runs until the customer's next invoice is overdue.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.schema import Role
from churnlab.data.sources.built import BuiltTable, built_column
from churnlab.data.sources.logs.database import Database
from churnlab.data.sources.logs.lines import LogSummary
from churnlab.data.sources.subscriptions.invoices.features import feature_columns, invoice_features
from churnlab.data.sources.subscriptions.invoices.intervals import (
    INTERVAL_DAYS,
    INTERVALS,
    BillingSchedule,
    Invoices,
)
from churnlab.data.sources.subscriptions.invoices.ledger import invoice_ledger
from churnlab.data.sources.subscriptions.snapshots.calendar import choose_calendar
from churnlab.data.sources.subscriptions.snapshots.days import (
    LONGEST_MONTH_DAYS,
    day_number,
    first_day_of,
    month_of,
    mostly_first_of_month,
)
from churnlab.data.sources.subscriptions.snapshots.history import take_snapshots
from churnlab.data.sources.subscriptions.snapshots.layout import (
    rename_reserved_columns,
    snapshot_schema,
    snapshot_table,
)
from churnlab.data.sources.subscriptions.snapshots.observation import Observation, find_observation
from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import format_count, format_date, join_with_and, readable_name

# This many customers are enough to tell invoices from purchases.
_MAX_CHECKED_CUSTOMERS = 20_000
# The as-of day's invoices count as complete if at least this many had their last chance on that
# day, and more than this share of them have come.
_MIN_DUE_ON_LAST_DAY = 30
_MIN_SHARE_PAID_ON_LAST_DAY = 0.8
_ADVICE_IF_TOO_FEW = "Export a longer log, or read its rows as purchases."

# Both queries number the customers in the order in which the log first has them.
_IDS_QUERY = """
    SELECT arg_min(id_text, first_line) AS id FROM days WHERE bought
    GROUP BY customer ORDER BY min(first_line)"""
_INVOICES_QUERY = """
    SELECT
        (dense_rank() OVER (ORDER BY first_seen) - 1)::INT AS customer_number,
        day - DATE '1970-01-01' AS day_number,
        spent::DOUBLE AS amount
    FROM days JOIN (
        SELECT customer, min(first_line) AS first_seen FROM days WHERE bought
        GROUP BY customer ORDER BY first_seen LIMIT ?
    ) USING (customer)
    WHERE bought
    ORDER BY customer_number, day_number"""


def are_invoices(db: Database) -> bool:
    """Return whether the customers of a log that `load_lines` has read pay at regular intervals."""
    return _load_invoices(db, _MAX_CHECKED_CUSTOMERS).are_regular


def build_invoice_table(
    db: Database,
    log: LogSummary,
    id_name: str,
    log_columns: tuple[str, ...],
    for_training: bool,
) -> BuiltTable:
    """Build the table of snapshots from a log that `load_lines` has read.

    Parameters
    ----------
    db
        The database with the log's table `days`.
    log
        What was found while the log was loaded.
    id_name
        The name for the column of IDs. It gets a number if that name is reserved.
    log_columns
        The names of the log's own columns.
    for_training
        Whether to take snapshots of the past. Otherwise each customer has only a row of today.

    Returns
    -------
    BuiltTable
        The table of snapshots. It has no outcome if too few customers can be seen to leave.
    """
    options = log.used
    ids = db.sql(_IDS_QUERY).to_arrow_table()["id"].to_pandas()
    as_of = day_number(log.as_of)
    schedule = BillingSchedule.infer(_load_invoices(db, len(ids)), as_of)
    observation = _observe(schedule, as_of)
    calendar = choose_calendar(observation, options.window, options.history)
    # Every customer has an invoice, and so a spell. Only the length of the fallbacks matters.
    fallback_rows = np.zeros(len(ids), dtype=int)
    fallback_statuses = np.full(len(ids), Status.NOT_STARTED)
    history = take_snapshots(calendar, as_of, fallback_rows, fallback_statuses, for_training)

    # So far, a snapshot's row is the position of an invoice.
    snapshots = history.snapshots
    days = snapshots.day.copy()
    # Where months are the unit, today's customers are described at the month's end, like the past.
    days[: len(ids)] = observation.today
    features = invoice_features(schedule, snapshots.row, days, has_amounts=bool(options.amount))

    # The "file" behind the table has only the IDs, with a row for each customer.
    id_table = rename_reserved_columns(Table(pd.DataFrame({id_name: ids})), list(features))
    (id_name,) = id_table.cells.columns
    by_customer = replace(snapshots, row=snapshots.customer)
    table = snapshot_table(id_table, by_customer, history.statuses, features, is_dated=True)
    notes = (
        _describe_invoices(log, schedule.interval[history.today.row], schedule.grace_days),
        *history.notes(),
        *log.notes,
    )

    id_column = built_column(id_name, Role.ID, "The customer in the log", readable_name(id_name))
    columns = [id_column, *feature_columns(features)]
    schema = snapshot_schema("invoices", columns, id_name, calendar.window, log.as_of)

    used = options.replace(rows="invoices")
    origin_fields = history.origin_fields(used, log_columns) | log.origin_fields
    origin_fields["counts"]["lines"] = log.line_count
    return BuiltTable(
        replace(table, notes=notes, as_of=log.as_of),
        history.complete_schema(schema, _ADVICE_IF_TOO_FEW),
        origin_fields,
        invoice_ledger(schedule, observation, bool(options.amount)) if for_training else None,
    )


def _load_invoices(db: Database, max_customers: int) -> Invoices:
    """Load the invoices of the log's first customers, without their extra charges."""
    rows = db.sql(_INVOICES_QUERY, params=[max_customers]).to_arrow_table()
    invoices = Invoices(
        customer=rows["customer_number"].to_numpy(),
        day=rows["day_number"].to_numpy(),
        amount=rows["amount"].to_numpy(),
    )
    return invoices.without_extra_charges()


def _observe(schedule: BillingSchedule, as_of: int) -> Observation:
    """Turn each invoice into a spell that ends when the last day for the next one has passed."""
    invoices = schedule.invoices
    last_chance = schedule.next_due + schedule.grace_days
    # Nobody can be seen to leave before their first interval in the log is over.
    usual_interval = np.median(INTERVAL_DAYS[schedule.interval]).clip(max=LONGEST_MONTH_DAYS)
    since = int(invoices.day.min() + usual_interval) + schedule.grace_days

    def spells_ending_on(ends: Array) -> Spells:
        positions = np.arange(len(ends))
        return Spells(invoices.customer, invoices.day, ends, row=positions).known_on(as_of)

    if mostly_first_of_month(invoices.day):
        # The dates only name a month, and so the ends must do the same.
        spells = spells_ending_on(first_day_of(month_of(last_chance)))
        observation = find_observation(spells, as_of)
        return replace(observation, since=max(observation.since, since - 1))

    # The export may have been made before the last day's invoices were all out. Unless over 80% of
    # them are there, a customer has left only on the day after their last chance.
    is_due_today = last_chance == as_of
    is_day_complete = (
        is_due_today.sum() >= _MIN_DUE_ON_LAST_DAY
        and np.mean(invoices.gap[is_due_today] > 0) > _MIN_SHARE_PAID_ON_LAST_DAY
    )
    return Observation(
        spells=spells_ending_on(last_chance if is_day_complete else last_chance + 1),
        since=since,
        until=as_of,
        today=as_of,
        by_month=False,
        early_leavers_missing=False,
    )


def _describe_invoices(log: LogSummary, customer_intervals: Array, grace_days: int) -> str:
    """Say how many customers pay at each interval, and when a customer counts as having left."""
    counts = np.bincount(customer_intervals, minlength=len(INTERVALS))
    payers = [
        f"{count:,} {interval.name.lower()}"
        for interval, count in zip(INTERVALS, counts, strict=True)
        if count
    ]
    return (
        f"{format_count(log.line_count, 'invoice')} at regular intervals, from "
        f"{format_date(log.first_day)} to {format_date(log.last_day)}, are read as subscriptions: "
        f"{join_with_and(payers)}. A customer has left once their next invoice is "
        f"{format_count(grace_days + 1, 'day')} late."
    )
