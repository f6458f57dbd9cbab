"""Tell whether a table holds subscriptions, and find the columns with their starts and ends."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.data.files.dates import possible_date_orders, to_days
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import (
    UNLABELLED,
    define_outcome,
    question_about_outcome,
    to_labels,
)
from churnlab.data.inference.roles import choose_id_column, suggest_columns
from churnlab.data.inference.vocabulary import CHANGING_DATE_WORDS, END_DATE_WORDS, plain_words
from churnlab.data.origin import NO_COLUMN, ReadOptions
from churnlab.data.periods import find_period
from churnlab.data.schema import Role, Schema, find_name, required_name
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import quote_names

# Patterns for the words in a column's name.
START_WORDS = (
    r"\b(start|begin|activat|subscribed|from|since|inception|effective|d[ée]but|in[ií]cio|alta"
    r"|eintritt)|beginn\b"
)
SIGNUP_WORDS = r"\b(sign|join|creat|regist|open|enrol|acqui)"
_LEAVING_WORDS = r"cancel|churn|left|terminat|kündig|résil"
_NEITHER_START_NOR_END_WORDS = r"birth|\bdob\b|geburt|trial"
# A cell that is probably meant as a date: digits with separators, eight digits, or a month's name.
_DATE_LIKE = r".*\d\d.*[-/. ].*\d.*|\d{8}(\.0)?|.*\pL{3}.*\d\d.*"

_MAX_SAMPLED_ROWS = 20_000
# A column of dates may have up to this many different words, such as "No", in place of a date.
_MAX_PLACEHOLDER_WORDS = 4
_MIN_SHARE_READABLE = 0.8
_MIN_FLAG_AGREEMENT = 0.9
# A column of ends is empty for the active customers, who make up at least this share.
_MIN_SHARE_WITHOUT_END = 0.05
_MAX_SHARE_WITHOUT_START = 0.3
_MIN_SHARE_STARTING_BEFORE_END = 0.6
# In a table with a row for each period, more than this share of the rows repeat an earlier row's ID
# and start.
_MIN_SHARE_REPEATING_START = 0.3

# The sampled rows' dates in each column of dates, by the column's name.
_DatesByColumn = dict[str, Array]


@dataclass(frozen=True)
class DateColumns:
    """The columns that make a table one of subscriptions.

    Attributes
    ----------
    start, end
        The columns with the day of starting and with the day of leaving.
    flag
        A column that also says who has left, and agrees with the dates, if there is one.
    dated
        The columns whose cells were already known on each row's start, as a new plan's name is.
    """

    start: str
    end: str
    flag: str | None = None
    dated: frozenset[str] = frozenset()


class _Flag(NamedTuple):
    """A `column` other than a date that holds an outcome, with the sampled rows' `labels`."""

    column: str
    labels: Array


def find_date_columns(
    table: Table, options: ReadOptions, target: str | None, for_training: bool
) -> DateColumns | None:
    """Find the start and the end of a table's subscriptions.

    Parameters
    ----------
    table
        The uploaded table.
    options
        The analyst's settings, which may name either column.
    target
        The column that the analyst named as the outcome. If it holds dates, it is the end.
    for_training
        False for a later file, which may lack the first one's dates without that being an error.

    Returns
    -------
    DateColumns or None
        None for a table of customers: one without such dates, or whose flag disagrees with them.

    Raises
    ------
    AmbiguousInputError
        If several columns could be the start or the end.
    """
    if options.rows == "customers" or options.end_column == NO_COLUMN:
        return None
    step = 1 + len(table.cells) // _MAX_SAMPLED_ROWS
    sample = Table(table.cells.iloc[::step], table.decimal)
    if options.start_column and options.end_column:
        given = (options.start_column, options.end_column)
        if not for_training and not all(find_name(table.cells, name) for name in given):
            return None
        return _given_columns(table, sample, *given)

    is_required = bool(
        options.rows == "subscriptions" or options.start_column or options.end_column
    )
    dates = _read_date_columns(table, sample)
    if target is not None and find_name(dates, target) is None and not is_required:
        return None
    if len(dates) < 2:
        if is_required:
            raise InputError(
                "Subscriptions need a column with each customer's start date, and one with the day "
                "on which they left. Export both, or read the rows as customers."
            )
        return None

    flag = _find_flag(sample, dates)
    given_end = options.end_column or target
    end = required_name(dates, given_end) if given_end else _find_end(dates, flag, is_required)
    if not end:
        return None
    given_start = options.start_column
    start = (
        required_name(dates, given_start) if given_start else _find_start(dates, end, is_required)
    )
    if not start or (not is_required and _has_row_per_period(table, start, end)):
        return None
    return DateColumns(start, end, _agreeing_flag(flag, dates, end))


def _given_columns(table: Table, sample: Table, given_start: str, given_end: str) -> DateColumns:
    """Check the two columns that the analyst named, and look for a flag that agrees with them."""
    start = required_name(table.cells, given_start)
    end = required_name(table.cells, given_end)
    if start == end:
        raise InputError(
            f"{quote_names([start])} cannot be both the start and the end. Choose another column."
        )
    dates = _read_date_columns(table, sample)
    return DateColumns(start, end, _agreeing_flag(_find_flag(sample, dates), dates, end))


def _read_date_columns(table: Table, sample: Table) -> _DatesByColumn:
    """Read the sample's dates, also from columns that have a word wherever there is no date."""
    dates = {}
    for column in suggest_columns(table):
        if column.role not in (Role.DATE, Role.CATEGORY, Role.EXCLUDED):
            continue
        values = DistinctValues(sample.cells[column.name])
        is_date_column = column.role is Role.DATE
        is_date_like = matches_pattern(values.text, _DATE_LIKE)
        word_count = (~is_date_like & ~values.missing).sum()
        if not is_date_column and (not is_date_like.any() or word_count > _MAX_PLACEHOLDER_WORDS):
            continue
        orders = possible_date_orders(values.text)
        days = to_days(values.text, orders[0] if orders else "day")
        is_read = ~np.isnat(days)
        if is_read.any() and (is_date_column or is_read[is_date_like].mean() > _MIN_SHARE_READABLE):
            dates[column.name] = days[values.codes]
    return dates


def _find_flag(sample: Table, dates: _DatesByColumn) -> _Flag | None:
    """Find a column other than a date that plainly holds an outcome."""
    others = Table(sample.cells.drop(columns=list(dates)), sample.decimal)
    name = suggest_target(others)
    if name is None or question_about_outcome(name, others.cells[name]):
        return None
    return _Flag(name, to_labels(others.cells[name], define_outcome(others, name)))


def _agreeing_flag(flag: _Flag | None, dates: _DatesByColumn, end: str) -> str | None:
    """Return the flag's column if it says the same as the end dates."""
    if flag and end in dates and _agreement(dates[end], flag.labels) >= _MIN_FLAG_AGREEMENT:
        return flag.column
    return None


def _agreement(ends: Array, labels: Array) -> float:
    """Compare a flag with some end dates, as 1 - (rows that disagree) / (flagged leavers).

    An end date may still lie ahead, so the ends count as leaving only up to the day that fits best.
    """
    is_known = labels != UNLABELLED
    has_end = ~np.isnat(ends) & is_known
    is_flagged = labels[has_end][np.argsort(ends[has_end], kind="stable")] == 1
    # If no end counted as leaving, just the stayers would agree. Taking the ends in order of date,
    # each adds an agreeing row if it is flagged, and removes one if it is not.
    best_gain = np.cumsum(np.where(is_flagged, 1, -1)).max(initial=0)
    disagreeing = is_known.sum() - ((labels == 0).sum() + best_gain)
    # Dividing by all rows would let a rare flag agree with any column that is mostly empty.
    return float(1 - disagreeing / max((labels == 1).sum(), 1))


def _find_end(dates: _DatesByColumn, flag: _Flag | None, is_required: bool) -> str | None:
    """Find the column of ends: the one that agrees with the flag, or else by its name, or ask."""
    possible = [
        name
        for name in dates
        if not _name_matches(name, f"{_NEITHER_START_NOR_END_WORDS}|{START_WORDS}")
        and _possible_starts(dates, end=name)
    ]
    named_as_end = [name for name in possible if _name_matches(name, END_DATE_WORDS)]
    partly_filled = [
        name
        for name in possible
        if not _name_matches(name, rf"{CHANGING_DATE_WORDS}|\bfirst\b")
        and np.isnat(dates[name]).mean() > _MIN_SHARE_WITHOUT_END
    ]
    if flag:
        candidates = dict.fromkeys(named_as_end + partly_filled)
        agreements = {name: _agreement(dates[name], flag.labels) for name in candidates}
        if max(agreements.values(), default=0) >= _MIN_FLAG_AGREEMENT:
            return max(agreements, key=lambda name: agreements[name])
        if not is_required:
            return None

    with_blanks = [name for name in named_as_end if np.isnat(dates[name]).any()] or named_as_end
    likeliest = [name for name in with_blanks if _name_matches(name, _LEAVING_WORDS)] or with_blanks
    if len(likeliest) == 1:
        return likeliest[0]
    names = likeliest or (list(dates) if is_required else partly_filled)
    if not names:
        return None
    choices = {name: name for name in names} | {NO_COLUMN: "None of them"}
    question = "Which column holds the day on which a customer left?"
    raise AmbiguousInputError(question, "end_column", choices)


def _find_start(dates: _DatesByColumn, end: str, is_required: bool) -> str | None:
    """Find the column of starts: by its name, or as the only one that fits the ends, or ask."""
    possible = _possible_starts(dates, end)
    for pattern in (START_WORDS, SIGNUP_WORDS):
        for name in possible:
            if _name_matches(name, pattern):
                return name
    if len(possible) == 1:
        return possible[0]
    if not possible and is_required:
        possible = [name for name in dates if name != end]
    if not possible:
        return None
    question = "Which column holds the day on which a customer started?"
    raise AmbiguousInputError(question, "start_column", {name: name for name in possible})


def _possible_starts(dates: _DatesByColumn, end: str) -> list[str]:
    """Return the columns that are mostly filled in, and mostly no later than the column `end`."""
    other_words = f"{_NEITHER_START_NOR_END_WORDS}|{CHANGING_DATE_WORDS}|{END_DATE_WORDS}"
    has_end = ~np.isnat(dates[end])
    return [
        name
        for name, starts in dates.items()
        if name != end
        and not _name_matches(name, other_words)
        and np.isnat(starts).mean() < _MAX_SHARE_WITHOUT_START
        and np.mean(starts[has_end] <= dates[end][has_end]) > _MIN_SHARE_STARTING_BEFORE_END
    ]


def _has_row_per_period(table: Table, start: str, end: str) -> bool:
    """Return whether each customer has a row for each period, which only repeats their dates."""
    columns = tuple(column for column in suggest_columns(table) if column.name not in (start, end))
    id_column = choose_id_column(columns)
    if id_column is None or not find_period(table, Schema(columns=columns, id_column=id_column)):
        return False
    starts = pd.DataFrame({"id": table.cells[id_column], "start": table.cells[start]})
    return bool(starts.duplicated().mean() > _MIN_SHARE_REPEATING_START)


def _name_matches(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, plain_words(name)))
