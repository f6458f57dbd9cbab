"""Where to cut the events of a flagged table, which says who left but not when.

Leavers stop logging in, so events up to the export would give them away. Only those count that lie
before a day on which all were still customers: a date in each row, or one that the analyst gives.
"""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.dataset import Dataset
from churnlab.data.files.dates import possible_date_orders, to_days
from churnlab.data.inference.date_features import column_days
from churnlab.data.inference.leaks import check_for_leak
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.origin import NO_COLUMN
from churnlab.data.related.records import CutQuestion
from churnlab.data.schema import Role, find_name
from churnlab.data.sources.subscriptions.date_columns import SIGNUP_WORDS, START_WORDS
from churnlab.data.sources.subscriptions.snapshots.days import (
    OPEN,
    day_number,
    mostly_first_of_month,
    to_date,
)
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_date, quote_names

_CUT_NAME = re.compile(r"\b(snapshot|as ?of|cut ?off|observ|reference|scoring|prediction|stichtag)")
_SUGGESTED_PERIODS = {30: "month", 91: "quarter", 182: "half year", 365: "year"}
# Leavers have stopped already if their last month, against the stayers', has under this share of
# the events that their year has. It takes this many expected events to tell.
_MAX_RATIO_IF_STOPPED = 0.5
_MIN_EXPECTED_EVENTS = 50


class Cut(NamedTuple):
    """The last day whose events count, for each row.

    Attributes
    ----------
    days
        The number of that day, or OPEN if a row has none.
    by
        If those come from a column: its name, and how many days before its dates they lie.
    """

    days: Array
    by: tuple[str, int] | None = None

    def describe(self) -> str:
        """Say where the events are cut."""
        if self.by is None:
            return (
                f"Events count up to {format_date(to_date(self.days[0]))}. If some of the leavers "
                "had gone by then, the test figures are too good."
            )
        column, days_before = self.by
        place = "the start of its period in" if days_before else "its date in"
        return f"For each row, events count up to {place} {quote_names([column])}."


def chosen_cut(table: Table, events_until: str) -> Cut:
    """Return the cut at the analyst's day, or at the dates of the column that she names."""
    if column := find_name(_date_columns(table), events_until):
        return cut_by_column(table, column, days_before=0)
    text = pa.array([events_until.strip()])
    orders = possible_date_orders(text)
    day = to_days(text, orders[0])[0] if len(orders) == 1 else np.datetime64("NaT")
    if np.isnat(day):
        raise InputError(
            f"{quote_names([events_until])} is neither a day such as 2024-12-31 nor a column of "
            "dates in the table of customers."
        )
    return cut_at(table, int(day.astype(int)))


def cut_at(table: Table, day: int) -> Cut:
    """Return the cut at one day for all rows."""
    return Cut(np.full(len(table.cells), day))


def cut_by_column(table: Table, column: str, days_before: int) -> Cut:
    """Return the cut that lies some days before each row's date in a column."""
    days = _days_in(table, column) - days_before
    return Cut(np.nan_to_num(days, nan=OPEN).astype(int), (column, days_before))


def cut_from_dates(dataset: Dataset) -> Cut | None:
    """Return the cut that a table's own dates give: its periods, or the day of its snapshot."""
    table = dataset.table
    dated = _date_columns(table)
    for column in dated:
        if _CUT_NAME.search(plain_words(column)):
            return cut_by_column(table, column, days_before=0)
    period = dataset.schema.period
    if len(period) != 1 or period[0] not in dated:
        return None
    # A period's flag may be about that very period, so none of its events count.
    days = np.unique(_days_in(table, period[0]))
    days = days[~np.isnan(days)].astype(int)
    are_starts = mostly_first_of_month(np.repeat(days, len(table.cells) // len(days)))
    return cut_by_column(table, period[0], 1 if are_starts else int(np.diff(days).max(initial=1)))


def start_days(table: Table) -> Array:
    """Return the day on which each row's customer joined, if a column says so, and else NaN."""
    for column in _date_columns(table):
        if re.search(f"{START_WORDS}|{SIGNUP_WORDS}", plain_words(column)):
            return _days_in(table, column)
    return np.full(len(table.cells), np.nan)


def ask_for_cut(first_day: int, last_day: int, refused_day: date | None = None) -> CutQuestion:
    """Ask for the day to cut at, given the days that the events cover and any that was too late."""
    text = (
        "Those who have left have no recent events, which would give them away. On which day were "
        "all of these customers still with you? Only the events up to then will be used."
    )
    latest = last_day
    if refused_day:
        latest = day_number(refused_day) - 1
        text = (
            f"By {format_date(refused_day)}, the events of those who left had already stopped, "
            "which gives them away. On which earlier day were they all still with you?"
        )
    choices = {
        str(to_date(last_day - days)): (
            f"{format_date(to_date(last_day - days))}: they left in the last {period}"
        )
        for days, period in _SUGGESTED_PERIODS.items()
        if first_day < last_day - days <= latest
    }
    return CutQuestion(text=text, choices=choices | {NO_COLUMN: "Leave the events out"})


def have_stopped(last_month: Array, last_year: Array, recency: Array, labels: Array) -> bool:
    """Return whether the leavers' events had stopped before the cut.

    The first three arguments are each row's count of the last month, its monthly rate over the last
    year, and its days without an event.
    """
    is_labelled = labels != UNLABELLED
    for values in (last_month, last_year, recency):
        known = is_labelled & ~np.isnan(values)
        if 0 < labels[known].sum() < known.sum():
            finding = check_for_leak("", pd.Series(values[known]), labels[known])
            if finding and finding.leak:
                return True
    is_known = ~np.isnan(last_month) & ~np.isnan(last_year)
    leavers = is_known & (labels == 1)
    stayers = is_known & (labels == 0)
    if not last_year[stayers].any():
        return False
    expected = last_year[leavers].sum() * last_month[stayers].sum() / last_year[stayers].sum()
    is_lacking = last_month[leavers].sum() < _MAX_RATIO_IF_STOPPED * expected
    return bool(expected >= _MIN_EXPECTED_EVENTS and is_lacking)


def _date_columns(table: Table) -> list[str]:
    return [column.name for column in suggest_columns(table) if column.role is Role.DATE]


def _days_in(table: Table, name: str) -> Array:
    return column_days(table, next(each for each in suggest_columns(table) if each.name == name))
