"""Make the `Ledger` of a log of invoices, with one spell for each run of equal invoices."""

from dataclasses import replace

import numpy as np
import pandas as pd

from churnlab.data.ledger import Ledger
from churnlab.data.sources.built import coded_cells, number_cells
from churnlab.data.sources.subscriptions.invoices.features import BILLING_INTERVAL, MONTHLY_AMOUNT
from churnlab.data.sources.subscriptions.invoices.intervals import (
    INTERVAL_DAYS,
    INTERVAL_MONTHS,
    INTERVALS,
    BillingSchedule,
)
from churnlab.data.sources.subscriptions.snapshots.days import LONGEST_MONTH_DAYS
from churnlab.data.sources.subscriptions.snapshots.ledger import ledger_of
from churnlab.data.sources.subscriptions.snapshots.observation import Observation
from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.record import Array

# A log is taken to be cut from an older business if its first month brings this many times as many
# customers as an average one of the three months after it.
_MIN_FIRST_MONTH_EXCESS = 2


def invoice_ledger(
    schedule: BillingSchedule, observation: Observation, has_amounts: bool
) -> Ledger:
    """Return the ledger of the invoices in an `observation`, which has a spell for each."""
    invoices = observation.spells
    interval = schedule.interval[invoices.row]
    amount = (schedule.invoices.amount[invoices.row] / INTERVAL_MONTHS[interval]).round(2)

    membership = invoices.membership_positions
    starts_run = np.diff(membership, prepend=-1) != 0
    starts_run |= np.diff(amount, prepend=0) != 0
    starts_run |= np.diff(interval, prepend=0) != 0
    runs = invoices.take(starts_run)
    # An invoice's spell reaches past the next invoice by the days of grace. A run must end where
    # the next begins, or both amounts would count at once.
    run_membership = membership[starts_run]
    is_followed = np.diff(run_membership, append=-1) == 0
    ends = np.where(is_followed, np.roll(runs.start, -1), invoices.memberships.end[run_membership])

    names = [billing.name for billing in INTERVALS]
    cells = {BILLING_INTERVAL: coded_cells(interval[starts_run], names)}
    if has_amounts:
        cells[MONTHLY_AMOUNT] = number_cells(amount[starts_run])
    starts_known_from = _starts_known_from(invoices, interval, observation.until)
    if starts_known_from:
        # Until everyone has been billed once, those who fail to renew never appear in the log.
        since = max(observation.since, starts_known_from + schedule.grace_days)
        observation = replace(observation, since=since)
    return ledger_of(observation, replace(runs, end=ends), pd.DataFrame(cells), starts_known_from)


def _starts_known_from(invoices: Spells, interval: Array, until: int) -> int | None:
    """If the log is cut from an older business, return the day by which all of it has been billed.

    That takes the longest common interval, or a month if the log hardly outlasts that interval.
    """
    is_first = np.diff(invoices.customer, prepend=-1) != 0
    first_days = invoices.start[is_first]
    log_start = int(first_days.min())
    arrivals = np.bincount((first_days - log_start) // LONGEST_MONTH_DAYS, minlength=4)
    if arrivals[0] < _MIN_FIRST_MONTH_EXCESS * arrivals[1:4].mean():
        return None
    longest = int(np.quantile(INTERVAL_DAYS[interval[is_first]], 0.95, method="lower"))
    if log_start + longest + 3 * LONGEST_MONTH_DAYS > until:
        longest = 0
    return log_start + max(longest, LONGEST_MONTH_DAYS)
