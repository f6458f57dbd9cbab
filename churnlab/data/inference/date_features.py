"""Use a column of dates as a feature: the days from each date to the as-of day."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd
import scipy

from churnlab.data.breakdown import single_column_auc
from churnlab.data.files.cells import DistinctValues
from churnlab.data.files.dates import possible_date_orders, to_days
from churnlab.data.inference.vocabulary import END_DATE_WORDS, plain_words
from churnlab.data.schema import SNAPSHOT_DAY, Column, Role
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import lower_first, readable_name

# In a column with such a name, like "Contract end", dates can lie after the day of the export.
_FUTURE_DATE_WORDS = rf"{END_DATE_WORDS}|\b(next|renew|due)"

# A number is tried as a date's partner in a leak only if at least this many stayers have both, and
# the absolute Spearman correlation among them is at least this.
_MIN_STAYERS = 20
_MIN_CORRELATION = 0.5
# The two leak together if they beat the AUC of the better one alone by this much.
MIN_AUC_GAIN = 0.04
# A date stops on leaving if this share of the leavers have an older one than this of the stayers.
_MIN_SHARE_STOPPED = 0.2
_NEARLY_ALL_STAYERS = 0.99


def as_date_feature(table: Table, column: Column) -> Column:
    """Return a column of dates as a feature that counts the days since each.

    Where the cells leave open whether the day or the month comes first, the day is taken.
    """
    orders = possible_date_orders(DistinctValues(table.cells[column.name]).text)
    return column.reassigned(
        Role.NUMBER,
        "Dates, as the days before the as-of day",
        label=f"Days since {lower_first(readable_name(column.name))}",
        dates=orders[0] if orders else "day",
    )


def column_days(table: Table, column: Column) -> Array:
    """Return each row's date as days since 1970, or NaN. The table remembers the result."""

    def read_days() -> Array:
        values = DistinctValues(table.cells[column.name])
        # A later file may spell its dates in another order than the one that was stored.
        orders = possible_date_orders(values.text) or [column.dates or "day"]
        order = column.dates if column.dates in orders else orders[0]
        days = to_days(values.text, order)
        return np.where(np.isnat(days), np.nan, days.astype(float))[values.codes]

    return table.memo(("days", column.name), read_days, depends_on=column.dates)


def days_before(table: Table, column: Column, as_of: date | None) -> pd.Series:
    """Return the values of a date feature: the days from each row's date to the as-of day.

    In a table of snapshots, each row counts from its own day instead. A date after that day was
    not known yet, and is NaN, unless the column counts down to the end of a term.
    """
    days = column_days(table, column)
    if SNAPSHOT_DAY not in table.cells:
        today = as_of or latest_date(table, [column]) or date.today()
        return pd.Series(np.datetime64(today, "D").astype(float) - days, table.cells.index)

    snapshot_days = column_days(table, column.replace(name=SNAPSHOT_DAY, dates="day"))
    elapsed = snapshot_days - days
    if column.counts_down:
        return pd.Series(-elapsed, table.cells.index)
    return pd.Series(np.where(elapsed >= 0, elapsed, np.nan), table.cells.index)


def latest_date(table: Table, columns: Sequence[Column]) -> date | None:
    """Return the last past day in these columns, which stands in for the day of the export."""
    today = np.datetime64("today", "D").astype(float)
    latest = -np.inf
    for column in columns:
        if not re.search(_FUTURE_DATE_WORDS, plain_words(column.name)):
            days = column_days(table, column)
            latest = days[days <= today].max(initial=latest)
    if not np.isfinite(latest):
        return None
    return np.datetime64(int(latest), "D").item()


def stops_for_leavers(days: Array, labels: Array) -> bool:
    """Return whether many leavers' dates lie further back than hardly any stayer's does.

    The day of the last login does so. The day of joining does not, as some early customers stay.
    """
    stayers = days[(labels == 0) & ~np.isnan(days)]
    leavers = days[(labels == 1) & ~np.isnan(days)]
    if len(stayers) < _MIN_STAYERS or not len(leavers):
        return False
    return bool(np.mean(leavers > np.quantile(stayers, _NEARLY_ALL_STAYERS)) >= _MIN_SHARE_STOPPED)


def find_leaking_partner(days: Array, numbers: pd.DataFrame, labels: Array) -> str | None:
    """Return the name of a number that, together with a date feature, gives the outcome away.

    A tenure or a total stops growing when a customer leaves, while the days since they joined go
    on. So leavers fall below the regression line of the number on the days, fitted to stayers. The
    pair's AUC is that of the residual, as a difference or as a ratio.
    """
    date_auc = single_column_auc(pd.Series(days), labels)
    for name, values in numbers.items():
        actual = values.to_numpy()
        is_stayer = (labels == 0) & ~np.isnan(actual) & ~np.isnan(days)
        if not _are_correlated(days[is_stayer], actual[is_stayer]):
            continue

        expected = np.polyval(np.polyfit(days[is_stayer], actual[is_stayer], 1), days)
        difference = actual - expected
        ratio = actual / np.abs(expected).clip(1e-9)
        joint_auc = max(single_column_auc(pd.Series(gap), labels) for gap in (difference, ratio))
        if joint_auc > max(date_auc, single_column_auc(values, labels)) + MIN_AUC_GAIN:
            return str(name)
    return None


def _are_correlated(days: Array, numbers: Array) -> bool:
    """Return whether a number clearly rises or falls with the days."""
    if len(days) < _MIN_STAYERS or np.ptp(numbers) == 0 or np.ptp(days) == 0:
        return False
    return bool(abs(scipy.stats.spearmanr(days, numbers).statistic) >= _MIN_CORRELATION)
