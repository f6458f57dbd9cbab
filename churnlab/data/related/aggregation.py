"""Work out features of events for many snapshots at once, in DuckDB.

One pass joins the events to their customers' snapshots, and adds them up by snapshot and by band of
age: the last 30 days, the 30 before, and so on. Every window is then a sum of bands. Only the
snapshots are held in memory, while the events stream from disk.

An event counts in a window of w days if it lies on the snapshot's day, or on one of the w - 1 days
before it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from churnlab.data.related.attributes import NO_VALUE
from churnlab.data.related.coverage import Coverage
from churnlab.data.related.events import Events
from churnlab.data.related.features import LONGEST_WINDOW, MONTH
from churnlab.data.related.keys import NOT_FOUND, take_or
from churnlab.data.related.records import HistoryFeature
from churnlab.data.sources.subscriptions.snapshots.days import OPEN
from churnlab.record import Array
from churnlab.window import MONTH_DAYS

# Six bands of a month each, and one for the rest of the longest window.
_BANDS = 7
# A rate is over at least this many days, so that a login on the first day is not 30 a month.
_MIN_DAYS_FOR_RATE = 14
# One query adds up at most this many totals for all snapshots and bands, which bounds its memory.
_MAX_TOTALS = 16_000_000
_ROWS = "count(*)"
_NEWEST = "min(ago)"


class Moments(NamedTuple):
    """Customers at points in time. Each array has an entry for each.

    Attributes
    ----------
    customer
        The customer's number, or NOT_FOUND.
    day
        The number of the last day whose events count, or OPEN if it is not known.
    start
        The number of the day on which they became a customer, or NaN.
    """

    customer: Array
    day: Array
    start: Array

    def take(self, rows: Array) -> "Moments":
        """Return some of the moments."""
        return Moments(self.customer[rows], self.day[rows], self.start[rows])


def compute_features(
    events: Events, coverage: Coverage, moments: Moments, features: Sequence[HistoryFeature]
) -> dict[HistoryFeature, Array]:
    """Work out some features of one table of events.

    Parameters
    ----------
    events, coverage
        The table, and the days that it covers.
    moments
        The customers and the days to describe.
    features
        What to work out.

    Returns
    -------
    dict
        Each feature's value at each moment. It is NaN where the table does not cover the window,
        and for an average or a share of no events.
    """
    is_known = (moments.customer != NOT_FOUND) & (moments.day != OPEN)
    moments = moments._replace(day=coverage.last_known_days(moments.day))
    rows = np.flatnonzero(is_known).astype(np.int32)
    snapshots = {"row": rows, "customer": moments.customer[rows], "until": moments.day[rows]}
    narrow = {name: values.astype(np.int32) for name, values in snapshots.items()}
    events.db.register("moments", pa.table(narrow))

    exposure = _Exposure(coverage, moments)
    values = {}
    for date in dict.fromkeys(feature.counted_from for feature in features):
        alike = [feature for feature in features if feature.counted_from == date]
        totals = _BandTotals(events, date, len(is_known), alike)
        for feature in alike:
            values[feature] = np.where(is_known, totals.feature(feature, exposure), np.nan)
    return {feature: values[feature] for feature in features}


class _Exposure:
    """For how long each moment's customer has been seen in a table."""

    def __init__(self, coverage: Coverage, moments: Moments) -> None:
        self._days_covered = moments.day - coverage.first_day + 1
        self._is_seen_from_start = moments.start >= coverage.first_day
        # Where the start is not known, a customer's first event stands for it.
        first_event = take_or(coverage.first_events, moments.customer, OPEN)
        first_seen = np.where(first_event <= moments.day, first_event, coverage.first_day)
        start = np.where(np.isnan(moments.start), first_seen, moments.start)
        self.days_seen = moments.day - np.maximum(start, coverage.first_day) + 1

    def covers(self, days: int) -> Array:
        """Return whether the table has all of each customer's events in a window."""
        return np.asarray((self._days_covered >= days) | self._is_seen_from_start)


class _BandTotals:
    """The totals that some features need, for each moment and each band."""

    def __init__(
        self, events: Events, date: str | None, row_count: int, features: Sequence[HistoryFeature]
    ) -> None:
        self._events = events
        self._row_count = row_count
        self._day = f"greatest(day, {events.date_fields[date]})" if date else "day"
        needed = list(dict.fromkeys(sql for each in features for sql in self._totals_of(each)))
        per_query = max(1, _MAX_TOTALS // (_BANDS * max(row_count, 1)))
        self._totals: dict[str, Array] = {}
        for start in range(0, len(needed), per_query):
            self._add_up(needed[start : start + per_query])

    def feature(self, feature: HistoryFeature, exposure: _Exposure) -> Array:
        """Return one feature's value at each moment."""
        days = feature.days
        totals = [self._totals[sql] for sql in self._totals_of(feature)]
        if feature.kind == "variety":
            return np.where(exposure.covers(days), self._count_distinct(feature), np.nan)
        if feature.kind == "recency":
            newest = totals[0].min(axis=0)
            without_any = np.where(exposure.covers(days), exposure.days_seen.clip(0, days), np.nan)
            return np.where(np.isfinite(newest), newest, without_any)

        total = _in_window(totals[0], days)
        if feature.kind in ("average", "share", "delay"):
            count = _in_window(totals[1], days)
            scale = 100 if feature.kind == "share" else 1
            return np.asarray(scale * total / np.where(count > 0, count, np.nan))
        if feature.kind == "rate":
            rate = MONTH_DAYS * total / exposure.days_seen.clip(_MIN_DAYS_FOR_RATE, days)
            return np.where(exposure.days_seen > 0, rate, np.nan)
        if feature.kind == "trend":
            before = _in_window(totals[0], 2 * days) - total
            return np.where(exposure.days_seen >= 2 * days, total - before, np.nan)
        if feature.kind == "month":
            is_seen = exposure.covers(days) & (exposure.days_seen > days - MONTH)
            return np.where(is_seen, totals[0][days // MONTH - 1], np.nan)
        return np.where(exposure.covers(days), total, np.nan)

    def _totals_of(self, feature: HistoryFeature) -> list[str]:
        """Return the SQL of the totals that make a feature. It holds no text of the file's."""
        if feature.kind == "recency":
            return [_NEWEST]
        if feature.kind == "delay":
            return [f"sum({self._day} - day)", _ROWS]
        if feature.attribute is None:
            return [_ROWS]
        field = self._events.value_fields[feature.attribute]
        if feature.kind == "variety":
            return []
        if feature.value is None:
            return [f"sum({field})", f"count({field})"][: 2 if feature.kind == "average" else 1]
        code = self._events.coders[feature.attribute].code_of(feature.value)
        return [f"count_if({field} = {code})", _ROWS][: 2 if feature.kind == "share" else 1]

    def _pairs(self, days: int) -> str:
        """Return the SQL of each moment's events in a window, with their age as `ago`."""
        return f"""
            SELECT *, until - {self._day} AS ago
            FROM {self._events.view} JOIN moments USING (customer)
            WHERE ago >= 0 AND ago < {days}"""

    def _add_up(self, totals: Sequence[str]) -> None:
        columns = ", ".join(f"({sql})::DOUBLE AS total_{n}" for n, sql in enumerate(totals))
        query = f"""
            SELECT least(ago // {MONTH}, {_BANDS - 1}) * {self._row_count} + row AS cell, {columns}
            FROM ({self._pairs(LONGEST_WINDOW)}) GROUP BY cell"""
        result = self._events.db.sql(query).to_arrow_table()
        cells = result["cell"].to_numpy()
        for number, sql in enumerate(totals):
            by_band = np.full(_BANDS * self._row_count, np.inf if sql == _NEWEST else 0.0)
            by_band[cells] = result[f"total_{number}"].fill_null(0).to_numpy()
            self._totals[sql] = by_band.reshape(_BANDS, self._row_count)

    def _count_distinct(self, feature: HistoryFeature) -> Array:
        assert feature.attribute
        field = self._events.value_fields[feature.attribute]
        query = f"""
            SELECT row, count(DISTINCT {field}) AS variety FROM ({self._pairs(feature.days)})
            WHERE {field} <> {NO_VALUE} GROUP BY row"""
        found = self._events.db.sql(query).fetchnumpy()
        counts = np.zeros(self._row_count)
        counts[found["row"]] = found["variety"]
        return counts


def _in_window(by_band: Array, days: int) -> Array:
    """Add up the bands that make a window: some whole months, or the longest one."""
    bands = _BANDS if days == LONGEST_WINDOW else days // MONTH
    return np.asarray(by_band[:bands].sum(axis=0))
