"""A column of dates as a feature: the days from each date to the as-of day."""

import re
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from churnlab.data.breakdown import single_column_auc
from churnlab.data.files.cells import DistinctValues
from churnlab.data.files.dates import possible_date_orders, to_days
from churnlab.data.inference.vocabulary import END_DATE_WORDS, plain_words
from churnlab.data.schema import SNAPSHOT_DAY, Column, Role
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import lower_first, readable_name

_AHEAD = rf"{END_DATE_WORDS}|\b(next|renew|due)"


def as_date_feature(table: Table, column: Column) -> Column:
    """The column as a number of days. Where its dates could have the day or the month first, the day is taken."""
    order = next(iter(possible_date_orders(DistinctValues(table.cells[column.name]).text)), "day")
    return column.replace(
        role=Role.NUMBER,
        label=f"Days since {lower_first(readable_name(column.name))}",
        reason="Dates, as the days before the as-of day",
        dates=order,
    )


def column_days(table: Table, column: Column) -> Array:
    """Each row's date in days from 1970, or NaN. A later file may spell its dates in another order."""

    def read() -> Array:
        values = DistinctValues(table.cells[column.name])
        orders = possible_date_orders(values.text) or [column.dates or "day"]
        days = to_days(values.text, column.dates if column.dates in orders else orders[0])
        return np.where(np.isnat(days), np.nan, days.astype(float))[values.codes]

    return table.memo(("days", column.name), read, column.dates)


def days_before(table: Table, column: Column, as_of: date | None) -> pd.Series:
    """The feature's values. A snapshot counts from its own day, and does not know a later date unless it is a term."""
    days = column_days(table, column)
    if SNAPSHOT_DAY not in table.cells:
        today = as_of or latest_date(table, [column]) or date.today()
        return pd.Series(np.datetime64(today, "D").astype(float) - days, table.cells.index)
    elapsed = column_days(table, column.replace(name=SNAPSHOT_DAY, dates="day")) - days
    return pd.Series(
        -elapsed if column.counts_down else np.where(elapsed >= 0, elapsed, np.nan),
        table.cells.index,
    )


def latest_date(table: Table, columns: Sequence[Column]) -> date | None:
    """The last past day in these columns, which stands in for the day of the export. Ends of terms lie after it."""
    past = [column for column in columns if not re.search(_AHEAD, plain_words(column.name))]
    today = np.datetime64("today", "D").astype(float)
    found = [
        days[days <= today].max(initial=-np.inf)
        for days in (column_days(table, column) for column in past)
    ]
    latest = max(found, default=-np.inf)
    return np.datetime64(int(latest), "D").item() if np.isfinite(latest) else None


def leaking_partner(days: Array, numbers: pd.DataFrame, labels: Array) -> str | None:
    """A column that, together with this date, gives the outcome away.

    A tenure or a total stops growing when a customer leaves, while the days since they joined go on.
    """
    alone = single_column_auc(pd.Series(days), labels)
    for name, values in numbers.items():
        stayers = (labels == 0) & values.notna().to_numpy() & ~np.isnan(days)
        own = values.to_numpy()
        if stayers.sum() < 20 or np.ptp(own[stayers]) == 0 or np.ptp(days[stayers]) == 0:
            continue
        if abs(spearmanr(days[stayers], own[stayers]).statistic) < 0.5:
            continue
        expected = np.polyval(np.polyfit(days[stayers], own[stayers], 1), days)
        together = max(
            single_column_auc(pd.Series(gap), labels)
            for gap in (own - expected, own / np.abs(expected).clip(1e-9))
        )
        if together > max(alone, single_column_auc(values, labels)) + 0.04:
            return str(name)
    return None
