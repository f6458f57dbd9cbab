"""Tables with a row for each customer and period: finding the period, and the one that models are tested on."""

import re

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

_PREFIX = r"((?!.*\b(tenure|age|per|a|last|next|this|first|birth|of|in)\b)\w+ ?)?"
# Ways to write a month that are no date elsewhere, and the same month with its year first.
_MONTH_SPELLINGS = (
    (r"^(0?[1-9]|1[0-2])[-/.](\d\d)$", r"20\2-\1"),
    (r"^(\d\d)[- ]([A-Za-z]{3,})$", r"20\1 \2"),
    (r"^(0[1-9]|1[0-2])(20\d\d)$", r"\2-\1"),
    (r"^(20\d\d)[Mm.]?(0[1-9]|1[0-2])$", r"\1-\2"),
    (r"^(20\d\d)[Mm](\d\d?)$", r"\1-\2"),
    (r"^([A-Za-z]{3,}) ?['’](\d\d)$", r"20\2 \1"),
)
_UNITS = {
    "month|monat|mes|mois|period|yyyymm|snapshot": MONTH_DAYS,
    "week": 7.0,
    "quarter": 3 * MONTH_DAYS,
    "year": 365.25,
}
_FEWEST_TESTED = 5


def find_period(table: Table, schema: Schema) -> tuple[tuple[str, ...], float] | None:
    """The columns that tell one customer's rows apart in time, and the days that a period lasts."""
    if schema.id_column is None:
        return None
    ids = DistinctValues(table.cells[schema.id_column])
    customer = np.unique(
        np.where(ids.missing[ids.codes], -1 - np.arange(len(ids.codes)), ids.codes),
        return_inverse=True,
    )[1]
    if customer.max() + 1 > len(customer) / 1.3:
        return None
    units = {column.name: days for column in schema.columns if (days := _unit(column.name))}
    years = [name for name, days in units.items() if days > 300]
    dated = [column.name for column in schema.with_role(Role.DATE)]
    candidates = [(year, name) for year in years for name in units if name not in (year, *dated)]
    for names in [*candidates, *((name,) for name in dict.fromkeys([*units, *dated]))]:
        rank = period_ranks(table, names)
        pairs = len(np.unique(customer.astype(np.int64) * (rank.max() + 2) + rank))
        if (
            np.mean(rank < 0) < 0.02
            and 1 <= rank.max() < len(rank) / 20
            and pairs >= 0.97 * len(rank)
            and _follows_a_calendar(customer, rank)
        ):
            steps = np.diff(np.unique(_times(DistinctValues(table.cells[names[-1]]))))
            return names, float(np.nanmedian(steps)) if names[-1] in dated else units[names[-1]]
    return None


def period_ranks(table: Table, names: tuple[str, ...]) -> Array:
    """Each row's period, numbered from 0 in order of time, or -1."""
    ranks = np.zeros(len(table.cells), dtype=np.int64)
    for name in names:
        values = DistinctValues(table.cells[name])
        own = pd.factorize(_times(values), sort=True)[0][values.codes]
        ranks = np.where((own < 0) | (ranks < 0), -1, ranks * len(values.text) + own)
    return np.asarray(pd.factorize(np.where(ranks < 0, np.nan, ranks), sort=True)[0])


def latest_testable_period(labels: Array, ranks: Array) -> int:
    """The last period that has both outcomes. In an open month, nobody has left yet."""
    known = (labels != UNLABELLED) & (ranks >= 0)
    rows, positives = np.bincount(ranks[known]), np.bincount(ranks[known], labels[known])
    usable = np.flatnonzero(np.minimum(positives, rows - positives) >= _FEWEST_TESTED)
    return int(usable[-1] if len(usable) else len(rows) - 1)


def _follows_a_calendar(customer: Array, rank: Array) -> bool:
    """Whether a customer's rows are mostly in periods that follow one another, unlike a few duplicates' dates."""
    order = np.lexsort((rank, customer))
    return bool((np.diff(rank[order])[np.diff(customer[order]) == 0] == 1).mean() > 0.5)


def _unit(name: str) -> float | None:
    words = readable_name(name).lower()
    found = (
        days
        for unit, days in _UNITS.items()
        if re.fullmatch(rf"{_PREFIX}({unit})( (id|no|number|key))?", words)
    )
    return next(found, None)


def _times(values: DistinctValues) -> Array:
    """A number for each value that grows with time: days for dates, else the number or the month that it names."""
    text = values.text
    for pattern, year_first in _MONTH_SPELLINGS:
        if values.row_share(matches_pattern(text, pattern)) == 1:
            text = pc.replace_substring_regex(text, pattern, year_first)
    readings = [to_days(text, order) for order in possible_date_orders(text) or ["day"]]
    days = [np.where(np.isnat(found), np.nan, found.astype(float)) for found in readings]
    if values.row_share(~np.isnan(days[0])) > 0.9:
        # 01/02 and 01/03 are two months rather than two days.
        widest = max(days, key=lambda found: np.nanmax(found) - np.nanmin(found))
        steps = np.diff(np.unique(widest[~np.isnan(widest)]))
        if len(steps) < 60 or np.median(steps) >= 7:
            return widest
        # Billing days differ from one customer to the next.
        months = widest.astype("datetime64[D]").astype("datetime64[M]").astype("datetime64[D]")
        return np.where(np.isnan(widest), np.nan, months.astype(float))
    months = to_days(pc.replace_substring_regex(values.text, r"^(\pL+)\.?$", r"\1 2000"), "day")
    if not np.isnat(months).all():
        return np.where(np.isnat(months), np.nan, months.astype(float))
    year_first = pc.replace_substring_regex(values.text, r"^\D*(\d\d?)\D+(\d{4})$", r"\2 \1")
    padded = pc.replace_substring_regex(year_first, r"^(\d{4})\D+(\d)$", r"\1 0\2")
    digits = DistinctValues(pc.replace_substring_regex(padded, r"^[^\d-]+|\b[^\d.]+", ""))
    return np.asarray(digits.numbers(".")[digits.codes])
