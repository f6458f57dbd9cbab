"""Tell whether a table holds subscriptions, and find the columns with their start and their end."""

import re
from dataclasses import dataclass, replace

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

_START = r"\b(start|begin|activat|subscribed|from|since|inception|effective|d[ée]but|in[ií]cio|alta|eintritt)|beginn\b"
_SIGNUP = r"\b(sign|join|creat|regist|open|enrol|acqui)"
_LEAVING = r"cancel|churn|left|terminat|kündig|résil"
_NEITHER = r"birth|\bdob\b|geburt|trial"
_JUDGED_ROWS = 20_000
_LEAST_AGREEMENT = 0.9


@dataclass(frozen=True)
class DateColumns:
    """`flag` is a column that also says who has left, and agrees with the dates."""

    start: str
    end: str
    flag: str | None = None


def find_date_columns(
    table: Table, reading: ReadOptions, target: str | None, learn: bool
) -> DateColumns | None:
    """None for a table of customers: one without such dates, or whose flag says something else than they do.

    Without `learn`, the file is a later one, and is no error for lacking the first one's dates.
    """
    insisted = bool(reading.rows == "subscriptions" or reading.start_column or reading.end_column)
    if reading.rows == "customers" or reading.end_column == NO_COLUMN:
        return None
    sample = Table(table.cells.iloc[:: 1 + len(table.cells) // _JUDGED_ROWS], table.decimal)
    if reading.start_column and reading.end_column:
        if not learn and not (
            find_name(table.cells, reading.start_column)
            and find_name(table.cells, reading.end_column)
        ):
            return None
        return _given(table, sample, reading.start_column, reading.end_column)
    days = _date_columns(table, sample)
    if target is not None and find_name(days, target) is None and not insisted:
        return None
    if len(days) < 2:
        if insisted:
            raise InputError(
                "Subscriptions need a column with each customer's start date, and one with the day on which they left. "
                "Export both, or read the rows as customers."
            )
        return None
    flag, left = _flag(sample, days)
    end = _end(days, left, reading.end_column or target, insisted)
    start = end and _start(days, end, reading.start_column, insisted)
    if not start or not end or (not insisted and _has_periods(table, start, end)):
        return None
    return DateColumns(
        start, end, flag if left is not None and _agreement(days[end], left) else None
    )


def _given(table: Table, sample: Table, start: str, end: str) -> DateColumns:
    found = DateColumns(required_name(table.cells, start), required_name(table.cells, end))
    if found.start == found.end:
        raise InputError(
            f"{quote_names([found.start])} cannot be both the start and the end. Choose another column."
        )
    days = _date_columns(table, sample)
    flag, left = _flag(sample, days)
    agrees = left is not None and found.end in days and _agreement(days[found.end], left)
    return replace(found, flag=flag) if agrees else found


def _date_columns(table: Table, sample: Table) -> dict[str, Array]:
    """The sample's days in each column of dates. A word such as “No” may stand where there is no date."""
    found = {}
    for column in suggest_columns(table):
        if column.role not in (Role.DATE, Role.CATEGORY, Role.EXCLUDED):
            continue
        values = DistinctValues(sample.cells[column.name])
        spelled = matches_pattern(values.text, r".*\d\d.*[-/. ].*\d.*|\d{8}(\.0)?|.*\pL{3}.*\d\d.*")
        if column.role is not Role.DATE and (
            not spelled.any() or (~spelled & ~values.missing).sum() > 4
        ):
            continue
        days = to_days(values.text, next(iter(possible_date_orders(values.text)), "day"))
        dated = ~np.isnat(days)
        if dated.any() and (column.role is Role.DATE or dated[spelled].mean() > 0.8):
            found[column.name] = days[values.codes]
    return found


def _flag(sample: Table, days: dict[str, Array]) -> tuple[str | None, Array | None]:
    """The column other than a date that holds an outcome, with its labels."""
    others = Table(sample.cells.drop(columns=list(days)), sample.decimal)
    name = suggest_target(others)
    if name is None or question_about_outcome(name, others.cells[name]):
        return None, None
    return name, to_labels(others.cells[name], define_outcome(others, name))


def _agreement(ends: Array, left: Array) -> float:
    """The share of rows in which a flag says the same as an end date, or 0 if that is too low.

    An end date may lie ahead, so the best day to cut them at counts.
    """
    known = left != UNLABELLED
    dated = ~np.isnat(ends) & known
    flagged = left[dated][np.argsort(ends[dated], kind="stable")] == 1
    agreeing = (left[known] == 0).sum() + np.cumsum(np.where(flagged, 1, -1)).max(initial=0)
    # Measured against the leavers, as a rare flag agrees with any empty column in most rows.
    share = 1 - (known.sum() - agreeing) / max((left == 1).sum(), 1)
    return float(share) if share >= _LEAST_AGREEMENT else 0.0


def _end(
    days: dict[str, Array], left: Array | None, given: str | None, insisted: bool
) -> str | None:
    if given:
        return required_name(days, given)
    possible = [
        name
        for name in days
        if not _called(name, f"{_NEITHER}|{_START}") and _starts_before(days, name)
    ]
    named = [name for name in possible if _called(name, END_DATE_WORDS)]
    unnamed = [name for name in possible if not _called(name, rf"{CHANGING_DATE_WORDS}|\bfirst\b")]
    partly_filled = [name for name in unnamed if np.isnat(days[name]).mean() > 0.05]
    if left is not None:
        agreement = {
            name: _agreement(days[name], left) for name in dict.fromkeys(named + partly_filled)
        }
        if any(agreement.values()):
            return max(agreement, key=agreement.__getitem__)
        if not insisted:
            return None
    open_ended = [name for name in named if np.isnat(days[name]).any()] or named
    likeliest = [name for name in open_ended if _called(name, _LEAVING)] or open_ended
    if len(likeliest) == 1:
        return likeliest[0]
    choices = likeliest or (list(days) if insisted else partly_filled)
    if not choices:
        return None
    answers = {name: name for name in choices} | {NO_COLUMN: "None of them"}
    raise AmbiguousInputError(
        "Which column holds the day on which a customer left?", "end_column", answers
    )


def _start(days: dict[str, Array], end: str, given: str | None, insisted: bool) -> str | None:
    if given:
        return required_name(days, given)
    possible = _starts_before(days, end)
    for pattern in (_START, _SIGNUP):
        if named := [name for name in possible if _called(name, pattern)]:
            return named[0]
    if len(possible) == 1:
        return possible[0]
    choices = possible or [name for name in days if insisted and name != end]
    if not choices:
        return None
    raise AmbiguousInputError(
        "Which column holds the day on which a customer started?",
        "start_column",
        {n: n for n in choices},
    )


def _starts_before(days: dict[str, Array], end: str) -> list[str]:
    """The columns that are mostly filled in, and mostly no later than this one."""
    ended = ~np.isnat(days[end])
    return [
        name
        for name, start in days.items()
        if name != end
        and not _called(name, f"{_NEITHER}|{CHANGING_DATE_WORDS}|{END_DATE_WORDS}")
        and np.isnat(start).mean() < 0.3
        and np.mean(start[ended] <= days[end][ended]) > 0.6
    ]


def _has_periods(table: Table, start: str, end: str) -> bool:
    """Whether each customer has a row for each period, which only repeats their dates."""
    columns = tuple(column for column in suggest_columns(table) if column.name not in (start, end))
    id_column = choose_id_column(columns)
    if (
        id_column is None
        or find_period(table, Schema(columns=columns, id_column=id_column)) is None
    ):
        return False
    return bool(
        pd.DataFrame({"id": table.cells[id_column], "start": table.cells[start]})
        .duplicated()
        .mean()
        > 0.3
    )


def _called(name: str, pattern: str) -> bool:
    return bool(re.search(pattern, plain_words(name)))
