"""Find the cells of events that were filled in afterwards, such as a ticket's rating or a refund.

An export shows each row as it is today. A snapshot that read such a cell from the row's own date
would know its future. So the cell counts from a later date of its row, or is left out.
"""

import re
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy

from churnlab.data.inference.vocabulary import BAD_NEWS_WORDS, plain_words
from churnlab.data.related.attributes import NO_VALUE
from churnlab.data.related.events import Events
from churnlab.data.related.records import Attribute
from churnlab.data.sources.logs.names import REFUND_WORDS
from churnlab.data.sources.subscriptions.snapshots.days import OPEN, month_of
from churnlab.record import Array

# Why a column is left out:
# - "name": it is named like something that changes, and no date says when it did.
# - "newest rows": the newest rows lack a value that earlier ones have, so it comes later.
# - "leavers": only those who have left have some value, so it was written when they did.
# - "standing": a customer has one value in all their rows, so it is theirs as of the export.
LateSign = Literal["name", "newest rows", "leavers", "standing"]

_LATE_NAME = re.compile(
    rf"{REFUND_WORDS}|{BAD_NEWS_WORDS}|\b(status|rating|stars|satisfaction|csat|nps|feedback|review"
    r"|resol|solved|outcome|result|respon|repl[iy]|escalat|reopen|(un)?paid|settled|overdue|dunning"
    r"|disput|chargeback|written off|balance|deliver(ed|y (time|days))|current|active)"
)
_SURVEY_NAME = re.compile(r"survey|review|rating|feedback|\b(nps|csat)\b")
_MAX_CLASSES = 8
# The newest rows are those of this many days, or else this many rows. They are set against the rows
# of the half year before them.
_NEWEST_DAYS = 5
_MIN_NEWEST_ROWS = 100
_EARLIER_DAYS = 180
# A value is lacking if it is this rare, against what is expected, and that is beyond chance.
_MAX_RATIO_AMONG_NEWEST = 0.4
_MAX_RATIO_AMONG_STAYERS = 0.05
_MAX_P_VALUE = 1e-5
_MIN_CUSTOMERS = 15
# It takes this many rows with a later date, and as many without, to compare the two.
_MIN_ROWS_TO_COMPARE = 20
# Cells are tied to a date if the shares of their values differ this much with it and without.
_MIN_DIFFERENCE = 0.15
_MIN_SHARE_LATER = 0.95
# A column never varies if it has one value for this share of the customers with so many rows.
_MIN_SHARE_UNVARYING = 0.99
_MIN_ROWS_TO_VARY = 4


class CellTiming(NamedTuple):
    """When the cells of a table of events came to be known.

    Attributes
    ----------
    later_dates
        The columns with dates that follow each event's own.
    counted_from
        For each attribute that may be used, the later date that it counts from, or None.
    left_out
        The other attributes, each with the sign that it was filled in afterwards.
    """

    later_dates: list[str]
    counted_from: dict[Attribute, str | None]
    left_out: dict[Attribute, LateSign]


def find_cell_timing(
    events: Events, rows: pd.DataFrame, has_left: Array, known_at_once: Collection[tuple[str, str]]
) -> CellTiming:
    """Decide for each attribute from when it counts.

    Parameters
    ----------
    events
        The table.
    rows
        A sample of its rows.
    has_left
        For each customer's number, whether they have left by the day of the export.
    known_at_once
        The tables and columns that the analyst says are filled in with their row, and never change.
    """
    later_days = {
        column: rows[field].to_numpy()
        for column, field in events.date_fields.items()
        if _follows(rows[field].to_numpy(), rows["day"].to_numpy())
    }
    # In a table of answers, the answer is the event.
    is_survey = bool(_SURVEY_NAME.search(plain_words(events.name)))
    counted_from: dict[Attribute, str | None] = {}
    left_out: dict[Attribute, LateSign] = {}
    for attribute, field in events.value_fields.items():
        if (attribute.table, attribute.column) in known_at_once:
            counted_from[attribute] = None
            continue
        classes = _classes(rows[field].to_numpy(), attribute.is_number)
        is_named_late = bool(_LATE_NAME.search(plain_words(attribute.column))) and not is_survey
        is_own = attribute.table == events.name
        date = _tied_date(classes, later_days, is_named_late) if is_own else None
        days = np.maximum(rows["day"], later_days[date]) if date else rows["day"]
        is_dated = np.asarray(days != OPEN)
        dated = pd.DataFrame({"day": days, "customer": rows["customer"], "class": classes})[
            is_dated
        ]
        if is_named_late and date is None:
            left_out[attribute] = "name"
        elif is_own and _newest_rows_lack_a_value(dated):
            left_out[attribute] = "newest rows"
        elif _only_leavers_have_a_value(dated, has_left):
            left_out[attribute] = "leavers"
        elif is_own and _never_varies(rows, field):
            left_out[attribute] = "standing"
        else:
            counted_from[attribute] = date
    return CellTiming(list(later_days), counted_from, left_out)


def _follows(other_days: Array, days: Array) -> bool:
    """Return whether another date is hardly ever before the event's own, and sometimes after."""
    delays = (other_days - days)[other_days != OPEN]
    return bool(len(delays) and np.mean(delays >= 0) >= _MIN_SHARE_LATER and (delays > 0).any())


def _classes(values: Array, is_number: bool) -> Array:
    """Sort cells into a few classes, numbered from 0, which is that of the empty ones.

    Numbers are negative, zero or positive. A column with many categories has one class for all,
    since products and campaigns come and go.
    """
    if is_number:
        return np.nan_to_num(np.sign(values) + 2).astype(int)
    codes, classes = np.unique(np.append(values, NO_VALUE), return_inverse=True)
    return np.asarray(classes[:-1] if len(codes) <= _MAX_CLASSES else classes[:-1].clip(max=1))


def _tied_date(classes: Array, later_days: dict[str, Array], is_named_late: bool) -> str | None:
    """Return the later date with which a column's cells are filled in or changed, if any.

    Unless enough rows lack a date to show that a column is there without it, the column is tied.
    """
    differences = {}
    usual_dates = []
    for column, days in later_days.items():
        has_date = days != OPEN
        can_compare = min(has_date.sum(), (~has_date).sum()) >= _MIN_ROWS_TO_COMPARE
        if can_compare:
            with_date = np.bincount(classes[has_date], minlength=_MAX_CLASSES) / has_date.sum()
            without = np.bincount(classes[~has_date], minlength=_MAX_CLASSES) / (~has_date).sum()
            differences[column] = np.abs(with_date - without).sum() / 2
        if has_date.mean() > 0.5 and (is_named_late or not can_compare):
            usual_dates.append(column)
    if max(differences.values(), default=0) >= _MIN_DIFFERENCE:
        return max(differences, key=lambda column: differences[column])

    def mean_day(column: str) -> float:
        return float(later_days[column][later_days[column] != OPEN].mean())

    return max(usual_dates, key=mean_day, default=None)


def _members_of_classes(rows: pd.DataFrame) -> Iterator[Array]:
    """Yield, for each class and then for the filled cells, which rows belong to it."""
    classes = rows["class"].to_numpy()
    for number in np.unique(classes):
        yield classes == number
    yield classes > 0


def _newest_rows_lack_a_value(rows: pd.DataFrame) -> bool:
    days = rows["day"].to_numpy()
    if len(days) < 2 * _MIN_NEWEST_ROWS:
        return False
    # A few mistyped dates may lie far ahead, so the end is that of the bulk of the rows.
    hundredth_newest = np.partition(days, -_MIN_NEWEST_ROWS)[-_MIN_NEWEST_ROWS]
    tenth_newest = np.partition(days, -10)[-10]
    start = min(hundredth_newest, tenth_newest - _NEWEST_DAYS + 1)
    is_newest = days >= start
    is_earlier = ~is_newest & (days >= start - _EARLIER_DAYS)
    if is_earlier.sum() < _MIN_NEWEST_ROWS:
        return False
    for is_member in _members_of_classes(rows):
        expected = is_member[is_earlier].mean() * is_newest.sum()
        if _is_lacking(is_member[is_newest].sum(), expected, _MAX_RATIO_AMONG_NEWEST):
            return True
    return False


def _only_leavers_have_a_value(rows: pd.DataFrame, has_left: Array) -> bool:
    customers = rows["customer"].to_numpy()
    is_of_stayer = pd.Series(~has_left[customers])
    # Old rows are mostly those of leavers, so each row is set against those of its own month.
    stayers_share = is_of_stayer.groupby(month_of(rows["day"].to_numpy())).transform("mean")
    for is_member in _members_of_classes(rows):
        # Each customer counts once, however many such rows they have.
        members = np.flatnonzero(is_member)
        members = members[np.unique(customers[members], return_index=True)[1]]
        observed = is_of_stayer.to_numpy()[members].sum()
        expected = stayers_share.to_numpy()[members].sum()
        is_common = len(members) >= _MIN_CUSTOMERS
        if is_common and _is_lacking(observed, expected, _MAX_RATIO_AMONG_STAYERS):
            return True
    return False


def _never_varies(rows: pd.DataFrame, field: str) -> bool:
    """Return whether a column differs between customers, and not between the days of one."""
    by_customer = rows.groupby("customer")
    has_many_days = by_customer["day"].nunique() >= _MIN_ROWS_TO_VARY
    if has_many_days.sum() < _MIN_CUSTOMERS:
        return False
    is_unvarying = by_customer[field].nunique(dropna=False)[has_many_days] == 1
    commonest_share = rows[field].value_counts(normalize=True, dropna=False).iloc[0]
    return bool(is_unvarying.mean() >= _MIN_SHARE_UNVARYING > commonest_share)


def _is_lacking(observed: float, expected: float, max_ratio: float) -> bool:
    is_rare = observed < max_ratio * expected
    return bool(is_rare and scipy.stats.poisson.cdf(observed, expected) < _MAX_P_VALUE)
