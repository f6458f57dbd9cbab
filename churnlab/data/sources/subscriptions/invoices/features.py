"""The features that a snapshot has from the customer's invoices up to its day."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from churnlab.data.schema import Column, Role
from churnlab.data.sources.built import built_column, coded_cells, exclude_if_constant, number_cells
from churnlab.data.sources.subscriptions.invoices.intervals import (
    INTERVAL_DAYS,
    INTERVAL_MONTHS,
    INTERVALS,
    IRREGULAR,
    BillingSchedule,
    Invoices,
)
from churnlab.data.sources.subscriptions.snapshots.days import LONGEST_MONTH_DAYS
from churnlab.record import Array

# The names of the built columns. They are stored, so they must not change.
MONTHLY_AMOUNT = "Monthly amount"
DAYS_TO_INVOICE = "Days to next invoice"
DAYS_OVERDUE = "Days overdue"
BILLING_INTERVAL = "Billing interval"
_LAST_INVOICE = "Last invoice"
_CHANGE_IN_INVOICE = "Change in invoice"

_COLUMNS = (
    built_column(BILLING_INTERVAL, Role.CATEGORY, "From the gap between the last two invoices"),
    built_column(
        DAYS_TO_INVOICE, Role.NUMBER, "For those who pay less often than monthly", only_for="models"
    ),
    built_column(DAYS_OVERDUE, Role.NUMBER, "At the time of each snapshot", only_for="models"),
    built_column(_LAST_INVOICE, Role.NUMBER, "The amount of the latest invoice"),
    built_column(_CHANGE_IN_INVOICE, Role.NUMBER, "The latest invoice less the one before"),
    built_column(
        MONTHLY_AMOUNT,
        Role.EXCLUDED,
        "The latest invoice over the months that it pays for: a customer's value",
    ),
)


def invoice_features(
    schedule: BillingSchedule, latest: Array, days: Array, has_amounts: bool
) -> dict[str, pd.Series]:
    """Work out the features of some snapshots.

    Parameters
    ----------
    schedule
        The log's invoices, with their intervals.
    latest
        For each snapshot, the position of the customer's latest invoice by then.
    days
        The number of each snapshot's day.
    has_amounts
        Whether the log has amounts, without which there are no features of money.

    Returns
    -------
    dict
        The cells of each feature, by its name.
    """
    invoices = schedule.invoices
    has_earlier = (latest > 0) & (invoices.customer[latest - 1] == invoices.customer[latest])
    interval = _interval_known_then(schedule, latest, days, has_earlier)
    is_known = interval != IRREGULAR
    is_longer_than_month = is_known & (INTERVAL_DAYS[interval] > LONGEST_MONTH_DAYS)
    days_to_due = schedule.next_due[latest] - days

    interval_names = [*(billing.name for billing in INTERVALS), "Not yet known"]
    features = {
        BILLING_INTERVAL: coded_cells(np.where(is_known, interval, len(INTERVALS)), interval_names),
        # For monthly payers who are all billed on the same day, this would only tell one snapshot
        # from another.
        DAYS_TO_INVOICE: number_cells(np.where(is_longer_than_month, days_to_due, np.nan)),
        DAYS_OVERDUE: number_cells(np.where(is_known, -days_to_due, 0).clip(0).astype(float)),
    }
    if has_amounts:
        amount = invoices.amount[latest]
        change = np.where(has_earlier, amount - invoices.amount[latest - 1], 0)
        features[_LAST_INVOICE] = number_cells(amount)
        features[_CHANGE_IN_INVOICE] = number_cells(change)
        # Models never read this column, so it may use the interval that later invoices revealed.
        features[MONTHLY_AMOUNT] = number_cells(amount / INTERVAL_MONTHS[schedule.interval[latest]])
    return features


def feature_columns(features: Mapping[str, pd.Series]) -> list[Column]:
    """Describe the columns that `invoice_features` gave."""
    return [
        exclude_if_constant(column, features[column.name])
        for column in _COLUMNS
        if column.name in features
    ]


def _interval_known_then(
    schedule: BillingSchedule, latest: Array, days: Array, has_earlier: Array
) -> Array:
    """Return each snapshot's billing interval as far as it was known on its day, or IRREGULAR.

    The schedule's own intervals draw on later invoices, and so would give the outcome away. So the
    interval is that of the last regular gap so far. The exception is a customer who is still there
    over a month and the grace days after an invoice: they get the schedule's longer interval.
    """
    invoices = schedule.invoices
    from_gaps = np.where(has_earlier, _last_regular_interval(invoices)[latest - 1], IRREGULAR)
    interval = schedule.interval[latest]
    days_since_invoice = days - invoices.day[latest]
    outlasted_a_month = days_since_invoice > LONGEST_MONTH_DAYS + 1 + schedule.grace_days
    is_longer_than_month = INTERVAL_DAYS[interval] > LONGEST_MONTH_DAYS
    return np.where(outlasted_a_month & is_longer_than_month, interval, from_gaps)


def _last_regular_interval(invoices: Invoices) -> Array:
    """Return the interval of each invoice's gap, or else of the customer's last regular gap."""
    regular = pd.Series(invoices.gap_interval).mask(invoices.gap_interval == IRREGULAR)
    return np.asarray(regular.groupby(invoices.customer).ffill().fillna(IRREGULAR).to_numpy(int))
