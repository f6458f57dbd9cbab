"""Tables with a row for each customer and period (panel data): find the period, and order it."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.data.files.dates import possible_date_orders, to_days
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.schema import Role, Schema
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import readable_name
from churnlab.window import MONTH_DAYS

_YEAR_DAYS = 365.25
# The words that name a period in a column's name, and the days that such a period lasts.
_DAYS_BY_PERIOD_WORDS = {
    "month|monat|mes|mois|period|yyyymm|snapshot": MONTH_DAYS,
    "week": 7.0,
    "quarter": 3 * MONTH_DAYS,
    "year": _YEAR_DAYS,
}
# One word may come first, as in "Billing month", but none that makes it a measure, as "Age" does.
_NAME_PREFIX = r"((?!.*\b(tenure|age|per|a|last|next|this|first|birth|of|in)\b)\w+ ?)?"
_NAME_SUFFIX = r"( (id|no|number|key))?"

# Ways to write a month that count as no date elsewhere, each with its rewriting to year first.
_MONTH_SPELLINGS = (
    (r"^(0?[1-9]|1[0-2])[-/.](\d\d)$", r"20\2-\1"),  # 03/24
    (r"^(\d\d)[- ]([A-Za-z]{3,})$", r"20\1 \2"),  # 24-Mar
    (r"^(0[1-9]|1[0-2])(20\d\d)$", r"\2-\1"),  # 032024
    (r"^(20\d\d)[Mm.]?(0[1-9]|1[0-2])$", r"\1-\2"),  # 202403
    (r"^(20\d\d)[Mm](\d\d?)$", r"\1-\2"),  # 2024M3
    (r"^([A-Za-z]{3,}) ?['’](\d\d)$", r"20\2 \1"),  # Mar '24
)

# A panel has at least this many rows for each customer, and for each period, on average.
_MIN_ROWS_PER_CUSTOMER = 1.3
_MIN_ROWS_PER_PERIOD = 20
_MAX_SHARE_WITHOUT_PERIOD = 0.02
# The number of distinct pairs of a customer and a period must be at least this share of the rows.
_MIN_SHARE_DISTINCT = 0.97
_MIN_TEST_ROWS_PER_CLASS = 5
# If the distinct dates have at least this many gaps, and the median gap is under a week, they are
# taken for billing days and grouped by month.
_MANY_DATE_STEPS = 60


class PeriodColumns(NamedTuple):
    """The columns that give each row's period.

    Attributes
    ----------
    names
        The columns' names, the coarsest first, such as a year and a month.
    days
        The days that one period lasts.
    """

    names: tuple[str, ...]
    days: float


def find_period(table: Table, schema: Schema) -> PeriodColumns | None:
    """Find the columns that tell one customer's rows apart in time.

    Parameters
    ----------
    table
        The file's cells.
    schema
        The columns' roles, and the ID column.

    Returns
    -------
    PeriodColumns or None
        None unless the table has a row for each customer and period.
    """
    if schema.id_column is None:
        return None
    customer = _customer_numbers(table.cells[schema.id_column])
    if customer.max() + 1 > len(customer) / _MIN_ROWS_PER_CUSTOMER:
        return None

    days_by_column = {}
    for column in schema.columns:
        if days := _days_of_named_period(column.name):
            days_by_column[column.name] = days
    date_columns = [column.name for column in schema.with_role(Role.DATE)]

    for names in _candidates(days_by_column, date_columns):
        if not _is_panel(customer, period_ranks(table, names)):
            continue
        finest = names[-1]
        if finest not in date_columns:
            return PeriodColumns(names, days_by_column[finest])
        steps = np.diff(np.unique(_times(DistinctValues(table.cells[finest]))))
        return PeriodColumns(names, float(np.nanmedian(steps)))
    return None


def period_ranks(table: Table, names: tuple[str, ...]) -> Array:
    """Number each row's period from 0, in order of time. A row without a period gets -1.

    `names` are the columns that give the period, the coarsest first.
    """
    ranks = np.zeros(len(table.cells), dtype=np.int64)
    for name in names:
        values = DistinctValues(table.cells[name])
        column_ranks = pd.factorize(_times(values), sort=True)[0][values.codes]
        is_unknown = (column_ranks < 0) | (ranks < 0)
        # Each column adds a less significant digit, so the year sorts before the month.
        ranks = np.where(is_unknown, -1, ranks * len(values.text) + column_ranks)
    return np.asarray(pd.factorize(np.where(ranks < 0, np.nan, ranks), sort=True)[0])


def period_names(table: Table, names: tuple[str, ...], as_months: bool) -> list[str]:
    """Name each period, in the order of `period_ranks`, as its first row does.

    With `as_months`, dates are written like "2026-05", and so are a year and a month's number.
    """
    ranks, first_rows = np.unique(period_ranks(table, names), return_index=True)
    cells = table.cells[list(names)].iloc[first_rows[ranks >= 0]].astype("str")
    as_typed = cells.agg(" ".join, axis=1)
    if as_months:
        values = DistinctValues(as_typed.str.replace(r"^(\d{4}) (\d\d?)$", r"\1-\2", regex=True))
        days = _times_of_dates(values)
        if days is not None and not np.isnan(days).any():
            months = days[values.codes].astype("datetime64[D]").astype("datetime64[M]")
            if len(np.unique(months)) == len(months):
                return list(months.astype(str).tolist())
    return list(as_typed)


def latest_testable_period(labels: Array, ranks: Array) -> int:
    """Return the rank of the last period with enough rows of both outcomes, or else of the last.

    The very last period is often unfit for a test: in a month that is still open, nobody has left.
    """
    is_known = (labels != UNLABELLED) & (ranks >= 0)
    rows = np.bincount(ranks[is_known])
    positives = np.bincount(ranks[is_known], labels[is_known])
    rarer_class = np.minimum(positives, rows - positives)
    testable = np.flatnonzero(rarer_class >= _MIN_TEST_ROWS_PER_CLASS)
    return int(testable[-1] if len(testable) else len(rows) - 1)


def _customer_numbers(id_cells: pd.Series) -> Array:
    """Number the customers from 0. A row without an ID is a customer of its own."""
    ids = DistinctValues(id_cells)
    lone_codes = -1 - np.arange(len(ids.codes))
    codes = np.where(ids.missing[ids.codes], lone_codes, ids.codes)
    return np.unique(codes, return_inverse=True)[1]


def _days_of_named_period(column_name: str) -> float | None:
    """Return the length of the period that a column is named after, if it is named after one."""
    words = readable_name(column_name).lower()
    for period_words, days in _DAYS_BY_PERIOD_WORDS.items():
        if re.fullmatch(f"{_NAME_PREFIX}({period_words}){_NAME_SUFFIX}", words):
            return days
    return None


def _candidates(days_by_column: dict[str, float], date_columns: list[str]) -> list[tuple[str, ...]]:
    """List the columns to try as the period: first a year with another one, then each by itself."""
    years = [name for name, days in days_by_column.items() if days == _YEAR_DAYS]
    undated = [name for name in days_by_column if name not in date_columns]
    pairs = [(year, name) for year in years for name in undated if name != year]
    singles = [(name,) for name in dict.fromkeys([*days_by_column, *date_columns])]
    return [*pairs, *singles]


def _is_panel(customer: Array, ranks: Array) -> bool:
    """Return whether these periods make a panel, with one row for each customer and period."""
    last_rank = ranks.max()
    # Each pair is coded as one integer. With -1 for no period, there are last_rank + 2 ranks.
    distinct_pairs = len(np.unique(customer.astype(np.int64) * (last_rank + 2) + ranks))
    return bool(
        np.mean(ranks < 0) < _MAX_SHARE_WITHOUT_PERIOD
        and 1 <= last_rank < len(ranks) / _MIN_ROWS_PER_PERIOD
        and distinct_pairs >= _MIN_SHARE_DISTINCT * len(ranks)
        and _periods_are_consecutive(customer, ranks)
    )


def _periods_are_consecutive(customer: Array, ranks: Array) -> bool:
    """Return whether over half the steps between a customer's rows lead to the very next period.

    That tells a panel from a table in which duplicates of a customer carry unrelated dates.
    """
    order = np.lexsort((ranks, customer))
    is_same_customer = np.diff(customer[order]) == 0
    steps = np.diff(ranks[order])[is_same_customer]
    return bool((steps == 1).mean() > 0.5)


def _times(values: DistinctValues) -> Array:
    """Return a number that grows with time for each distinct value, or NaN.

    It counts days for dates and for the names of months. Otherwise it is the value's own digits.
    """
    days = _times_of_dates(values)
    if days is not None:
        return days
    months_with_a_year = pc.replace_substring_regex(values.text, r"^(\pL+)\.?$", r"\1 2000")
    months = to_days(months_with_a_year, "day")
    if not np.isnat(months).all():
        return _as_floats(months)
    # "Q3 2024" becomes "2024 3", then "2024 03", and then the number 202403.
    year_first = pc.replace_substring_regex(values.text, r"^\D*(\d\d?)\D+(\d{4})$", r"\2 \1")
    padded = pc.replace_substring_regex(year_first, r"^(\d{4})\D+(\d)$", r"\1 0\2")
    digits = DistinctValues(pc.replace_substring_regex(padded, r"^[^\d-]+|\b[^\d.]+", ""))
    return np.asarray(digits.numbers(".")[digits.codes])


def _times_of_dates(values: DistinctValues) -> Array | None:
    """Return each distinct value's day since 1970, or None unless over 90% of rows are dates."""
    text = values.text
    for pattern, year_first in _MONTH_SPELLINGS:
        if values.row_share(matches_pattern(text, pattern)) == 1:
            text = pc.replace_substring_regex(text, pattern, year_first)
    readings = [_as_floats(to_days(text, order)) for order in possible_date_orders(text) or ["day"]]
    if values.row_share(~np.isnan(readings[0])) <= 0.9:
        return None

    # The reading with the widest span wins, as 01/02 and 01/03 are two months and not two days.
    days = max(readings, key=lambda reading: np.nanmax(reading) - np.nanmin(reading))
    steps = np.diff(np.unique(days[~np.isnan(days)]))
    if len(steps) < _MANY_DATE_STEPS or np.median(steps) >= 7:
        return days
    # Billing days differ from one customer to the next, so only their month counts.
    month_starts = days.astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]")
    return np.where(np.isnan(days), np.nan, month_starts.astype(float))


def _as_floats(dates: Array) -> Array:
    """Turn dates into days since 1970, with NaN for a missing date."""
    return np.where(np.isnat(dates), np.nan, dates.astype(float))
