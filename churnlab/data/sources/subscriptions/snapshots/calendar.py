"""The days on which snapshots are taken, the window after each, and which of them is the test."""

import math
from dataclasses import dataclass, replace

import numpy as np

from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.data.origin import Timeline
from churnlab.data.sources.subscriptions.snapshots.days import last_day_of, month_of, to_date
from churnlab.data.sources.subscriptions.snapshots.observation import Observation
from churnlab.record import Array
from churnlab.window import MONTH_DAYS

# Windows are in days.
DEFAULT_WINDOW = 90
_LONGER_WINDOWS = (180, 365)
_ONE_MONTH_WINDOW = 30
_DAYS_BETWEEN_SNAPSHOTS = 30
# Behaviour from longer ago says little about today.
_DEFAULT_SNAPSHOTS_BEFORE_TEST = 36
# With fewer leavers than this in the test window, another window is tried.
_PREFERRED_TEST_LEAVERS = 20


@dataclass(frozen=True)
class SnapshotCalendar:
    """The days of a history's monthly snapshots.

    Attributes
    ----------
    observation
        The history.
    window
        The length of the window in days.
    days
        The number of each snapshot's day, the oldest first.
    window_ends
        The number of the last day of each snapshot's window.
    tests_latest
        Whether the latest whole window is the test. Otherwise customers are set aside for it.
    """

    observation: Observation
    window: int
    days: Array
    window_ends: Array
    tests_latest: bool = True

    @classmethod
    def for_window(
        cls, observation: Observation, window: int, history: int | None = None
    ) -> "SnapshotCalendar":
        """Place monthly snapshots so that one window ends on the last day that is observed.

        The snapshots go on after that one, although their windows are not finished. Before it,
        there are those of `history` months, or by default of three years.
        """
        before_test = history or _DEFAULT_SNAPSHOTS_BEFORE_TEST
        if observation.by_month:
            window_months = max(round(window / MONTH_DAYS), 1)
            offsets = np.arange(-before_test, window_months)
            months = month_of(observation.until) - window_months + offsets
            days = last_day_of(months)
            window_ends = last_day_of(months + window_months)
        else:
            snapshots_in_window = math.ceil(window / _DAYS_BETWEEN_SNAPSHOTS)
            offsets = np.arange(-before_test, snapshots_in_window)
            days = observation.until - window + _DAYS_BETWEEN_SNAPSHOTS * offsets
            window_ends = days + window
        is_observed = days >= observation.since
        return cls(observation, window, days[is_observed], window_ends[is_observed])

    @property
    def is_finished(self) -> Array:
        """For each snapshot, whether its window is over."""
        return np.asarray(self.window_ends <= self.observation.until)

    @property
    def test_day(self) -> int | None:
        """The day of the snapshot that is the test, or None if there is no such snapshot."""
        if self.tests_latest and self.is_finished.any():
            return int(self.days[self.is_finished][-1])
        return None

    @property
    def is_development(self) -> Array:
        """For each snapshot, whether tuning may use it: its window ends before the test begins."""
        if self.test_day is None:
            return self.is_finished
        return np.asarray(self.window_ends <= self.test_day)

    @property
    def embargo(self) -> int:
        """The number of snapshots just before the test whose windows reach into the test's."""
        if self.test_day is None:
            return 0
        embargoed_and_test = self.is_finished & ~self.is_development
        return int(embargoed_and_test.sum()) - 1

    def can_test(self, min_test_leavers: int) -> bool:
        """Return whether the test has `min_test_leavers`, and the time before it enough leavers."""
        if self.test_day is None:
            return False
        memberships = self.observation.spells.memberships
        days = self.days[self.is_development]
        window_ends = self.window_ends[self.is_development]
        ends_in_development = np.zeros(len(memberships), dtype=bool)
        for day, window_end in zip(days, window_ends, strict=True):
            ends_in_development |= memberships.running_on(day) & (memberships.end <= window_end)
        test_leavers = memberships.count_endings(self.test_day, self.observation.until)
        has_enough_to_learn = ends_in_development.sum() >= 2 * MIN_ROWS_PER_CLASS
        return bool(test_leavers >= min_test_leavers and has_enough_to_learn)

    def timeline(self, as_of: int) -> Timeline | None:
        """Return the periods that are learned from and tested on, or None if nothing is learned."""
        if not self.is_development.any():
            return None
        tested = None
        if self.test_day is not None:
            tested = (to_date(self.test_day + 1), to_date(self.observation.until))
        return Timeline(
            first_day=to_date(self.observation.spells.start.min()),
            learned=(to_date(self.days[0] + 1), to_date(self.window_ends[self.is_development][-1])),
            tested=tested,
            as_of=to_date(as_of),
            window=self.window,
        )


def choose_calendar(
    observation: Observation, window: int | None, history: int | None = None
) -> SnapshotCalendar:
    """Choose the window, unless the analyst gave one, and return its calendar.

    The window is 90 days. It is longer if leavers are too few, and 30 days if the history is too
    short. If no window allows a test on the latest one, customers are set aside instead.
    """
    windows = (window,) if window else (DEFAULT_WINDOW, *_LONGER_WINDOWS, _ONE_MONTH_WINDOW)
    calendars = {days: SnapshotCalendar.for_window(observation, days, history) for days in windows}
    for min_test_leavers in (_PREFERRED_TEST_LEAVERS, MIN_ROWS_PER_CLASS):
        for days in windows:
            if calendars[days].can_test(min_test_leavers):
                return calendars[days]
    if not window:
        is_long_enough = observation.until - observation.since >= 2 * DEFAULT_WINDOW
        window = DEFAULT_WINDOW if is_long_enough else _ONE_MONTH_WINDOW
    return replace(calendars[window], tests_latest=False)


def monthly_churn_rate(observation: Observation) -> float | None:
    """Return the share of active customers who left in a month, over the last twelve months.

    The result is None if nobody was active in them.
    """
    months = SnapshotCalendar.for_window(observation, _ONE_MONTH_WINDOW)
    memberships = observation.spells.memberships
    active = 0
    leavers = 0
    for day, window_end in zip(months.days[-12:], months.window_ends[-12:], strict=True):
        active += int(memberships.running_on(day).sum())
        leavers += memberships.count_endings(day, window_end)
    return leavers / active if active else None
