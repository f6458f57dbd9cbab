"""The days on which snapshots are taken, the window after each, and which of them is the test."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import xlogy

from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.data.origin import Timeline
from churnlab.data.sources.subscriptions.snapshots.spells import OPEN, Spells, to_date
from churnlab.record import Array
from churnlab.window import MONTH_DAYS

USUAL_WINDOW = 90
_SHORT_WINDOW = 30
_LONGER_WINDOWS = (180, 365)
_STEP = 30
# Behaviour from longer ago says little about today.
_MOST_SNAPSHOTS = 36
# With fewer leavers in the test window, a longer window is tried.
_ENOUGH_LEAVERS = 20
_HALF_A_MONTH = 14


@dataclass(frozen=True)
class Records:
    """The part of a history in which leaving can be seen: after the day `since`, up to and including `until`.

    With `by_month`, endings are recorded by their month only. `today` is the day to which tenure is counted.
    """

    spells: Spells
    since: int
    until: int
    today: int
    by_month: bool
    early_leavers_missing: bool

    @cached_property
    def monthly_rate(self) -> float | None:
        """The share of active customers who leave in a month, over the last twelve months."""
        months = Calendar.of(self, _SHORT_WINDOW)
        members = self.spells.memberships
        latest = list(zip(months.days, months.window_ends, strict=True))[-12:]
        active = sum(int(members.running_on(day).sum()) for day, _ in latest)
        return sum(members.endings(day, end) for day, end in latest) / active if active else None


@dataclass(frozen=True)
class Calendar:
    """Snapshot `days`, the oldest first, each with the last day of its window.

    With `tests_latest`, the latest whole window is the test. Otherwise customers are set aside.
    """

    records: Records
    window: int
    days: Array
    window_ends: Array
    tests_latest: bool = True

    @classmethod
    def of(cls, records: Records, window: int) -> "Calendar":
        """Monthly snapshots, placed so that one window ends on the last day of the records."""
        if records.by_month:
            length = max(round(window / MONTH_DAYS), 1)
            months = _month_of(records.until) - length + np.arange(-_MOST_SNAPSHOTS, length)
            days = _last_day(months)
            window_ends = _last_day(months + length)
        else:
            days = (
                records.until
                - window
                + _STEP * np.arange(-_MOST_SNAPSHOTS, math.ceil(window / _STEP))
            )
            window_ends = days + window
        recorded = days >= records.since
        return cls(records, window, days[recorded], window_ends[recorded])

    @property
    def finished(self) -> Array:
        """For each snapshot, whether its window is over."""
        return np.asarray(self.window_ends <= self.records.until)

    @property
    def test_day(self) -> int | None:
        return (
            int(self.days[self.finished][-1]) if self.tests_latest and self.finished.any() else None
        )

    @property
    def development(self) -> Array:
        """For each snapshot, whether a search may learn from it: its window must end before the test window starts."""
        return (
            self.finished
            if self.test_day is None
            else np.asarray(self.window_ends <= self.test_day)
        )

    @property
    def embargo(self) -> int:
        """How many snapshots just before the test have a window that reaches into the test window."""
        return 0 if self.test_day is None else int((self.finished & ~self.development).sum()) - 1

    def can_test(self, fewest_leavers: int) -> bool:
        """Whether the test window has so many leavers, and the time before it enough to learn from."""
        if self.test_day is None:
            return False
        members = self.records.spells.memberships
        earlier = np.zeros(len(members), dtype=bool)
        for day, end in zip(
            self.days[self.development], self.window_ends[self.development], strict=True
        ):
            earlier |= members.running_on(day) & (members.end <= end)
        tested = members.endings(self.test_day, self.records.until)
        return bool(tested >= fewest_leavers and earlier.sum() >= 2 * MIN_ROWS_PER_CLASS)

    def timeline(self, as_of: int) -> Timeline | None:
        if not self.development.any():
            return None
        learned = (to_date(self.days[0] + 1), to_date(self.window_ends[self.development][-1]))
        tested = (
            None
            if self.test_day is None
            else (to_date(self.test_day + 1), to_date(self.records.until))
        )
        first_day = to_date(self.records.spells.start.min())
        return Timeline(
            first_day=first_day,
            learned=learned,
            tested=tested,
            as_of=to_date(as_of),
            window=self.window,
        )


def find_records(spells: Spells, as_of: int) -> Records:
    """`spells` are as they were known on the as-of day.

    Where dates only name a month, they are moved to its middle, and the records end with the month of the last ending.
    """
    ended = spells.end < OPEN
    until = as_of
    today = as_of
    by_month = mostly_first_of_month(spells.end[ended]) or mostly_first_of_month(
        spells.end[ended] + 1
    )
    if by_month:
        until = int(_last_day(_month_of(spells.end[ended].max())))
        middle = _last_day(_month_of(spells.end) - 1) + 1 + _HALF_A_MONTH
        # A plan that is followed by another must still reach it.
        followed = spells.end < spells.memberships.end[spells.membership]
        spells = replace(
            spells, end=np.where(ended & ~followed, np.maximum(middle, spells.start), spells.end)
        )
    if mostly_first_of_month(spells.start):
        first = spells.start == spells.memberships.start[spells.membership]
        spells = replace(spells, start=np.minimum(spells.start + _HALF_A_MONTH * first, spells.end))
        if abs(as_of - until) <= 31:
            today = until
    first_ending = _first_recorded_ending(spells.memberships, until)
    if first_ending is None:
        return Records(spells, int(spells.start.min(initial=as_of)), until, today, by_month, False)
    since = int(_last_day(_month_of(first_ending) - 1)) if by_month else first_ending - 1
    return Records(spells, since, until, today, by_month, True)


def choose_calendar(records: Records, window: int | None) -> Calendar:
    """Unless it is given, the window is 90 days: longer if leavers are too few, and 30 if the history is too short."""
    windows = (window,) if window else (USUAL_WINDOW, *_LONGER_WINDOWS, _SHORT_WINDOW)
    calendars = [Calendar.of(records, days) for days in windows]
    for fewest_leavers in (_ENOUGH_LEAVERS, MIN_ROWS_PER_CLASS):
        for calendar in calendars:
            if calendar.can_test(fewest_leavers):
                return calendar
    long_enough = records.until - records.since >= 2 * USUAL_WINDOW
    return replace(calendars[0] if long_enough else calendars[-1], tests_latest=False)


def _first_recorded_ending(members: Spells, until: int) -> int | None:
    """Where earlier leavers were deleted, the first ending after that. The rate of leaving rises tenfold there."""
    ends = members.end[members.end < OPEN]
    if len(ends) < 2 * MIN_ROWS_PER_CLASS:
        return None
    # Nobody leaves during a minimum term, so a young business has no early leavers to miss.
    shortest_stay = int(np.quantile(ends - members.start[members.end < OPEN], 0.02))
    members = replace(
        members, start=np.minimum(members.start + shortest_stay, np.minimum(members.end, until))
    )
    first_month = _month_of(members.start.min())
    months = _month_of(max(until, members.start.max())) - first_month + 1
    left = np.bincount(_month_of(ends) - first_month, minlength=months)
    joined = np.bincount(_month_of(members.start) - first_month, minlength=months)
    at_risk = np.cumsum(joined - left) + left - joined / 2
    left_before = np.cumsum(left)[:-1]
    at_risk_before = np.cumsum(at_risk)[:-1].clip(1)
    left_after = left.sum() - left_before
    rate_before = left_before / at_risk_before
    rate_after = left_after / (at_risk.sum() - at_risk_before).clip(1)
    abrupt = (rate_before < rate_after / 10) & (
        rate_after * at_risk_before >= 2 * MIN_ROWS_PER_CLASS
    )
    if not abrupt.any():
        return None
    likelihood = xlogy(left_before, rate_before) + xlogy(left_after, rate_after)
    month = first_month + 1 + int(np.argmax(np.where(abrupt, likelihood, -np.inf)))
    return int(ends[_month_of(ends) >= month].min())


def mostly_first_of_month(days: Array) -> bool:
    return len(days) >= MIN_ROWS_PER_CLASS and bool(
        np.mean(_month_of(days) != _month_of(days - 1)) >= 0.9
    )


def _month_of(days: Array | int) -> Array:
    """Months from January 1970."""
    return np.asarray(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def _last_day(months: Array | int) -> Array:
    return np.asarray(
        np.asarray(months + 1).astype("datetime64[M]").astype("datetime64[D]").astype(np.int64) - 1
    )
