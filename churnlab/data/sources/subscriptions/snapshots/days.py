"""Days and months as whole numbers, counted from 1 January 1970, so that NumPy can add them."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.record import Array

# The day number that stands for no date, such as the end of a subscription that is still running.
# It lies after every real day.
OPEN = 1_000_000
LONGEST_MONTH_DAYS = 31

_MIN_DAYS_TO_LOOK_UP = 10_000
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    """Return the number of a day."""
    return (day - _EPOCH).days


def to_date(number: int) -> date:
    """Return the day that has this number."""
    return _EPOCH + timedelta(int(number))


def month_of(days: Array | int) -> Array:
    """Return the number of the month in which each day lies."""
    days = np.asarray(days)
    if days.size < _MIN_DAYS_TO_LOOK_UP:
        return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    # Working a month out is slow, so it is done once for each distinct day.
    positions, distinct = pd.factorize(days)
    months = distinct.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return np.asarray(months[positions])


def first_day_of(months: Array | int) -> Array:
    """Return the number of each month's first day."""
    return np.asarray(months).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def last_day_of(months: Array | int) -> Array:
    """Return the number of each month's last day."""
    return np.asarray(first_day_of(months + 1) - 1)


def mostly_first_of_month(days: Array) -> bool:
    """Return whether 90% or more of the days are a 1st, as when only months are recorded."""
    if len(days) < MIN_ROWS_PER_CLASS:
        return False
    return bool(np.mean(month_of(days) != month_of(days - 1)) >= 0.9)
