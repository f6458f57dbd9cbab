"""Take the snapshots: of every customer today, and of the active ones on each day of a calendar."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import ReadOptions, SubscriptionInfo
from churnlab.data.schema import Schema
from churnlab.data.sources.subscriptions.snapshots.calendar import (
    SnapshotCalendar,
    monthly_churn_rate,
)
from churnlab.data.sources.subscriptions.snapshots.days import OPEN, to_date
from churnlab.data.sources.subscriptions.snapshots.layout import (
    MAX_PAST_ROWS,
    MAX_TEST_ROWS,
    Snapshots,
    with_leaving_as_outcome,
    with_renewal_features,
)
from churnlab.data.sources.subscriptions.snapshots.observation import Observation
from churnlab.data.status import Status
from churnlab.record import Array
from churnlab.text import format_count, format_date, format_percent
from churnlab.window import MONTH_DAYS

# A day after every start and every ending, on which only the open spells run.
AFTER_ALL_DATES = OPEN - 1
# A note gives the monthly churn rate only for a window longer than this many days. A shorter
# window's own rate is about the same.
_MAX_MONTH_LIKE_WINDOW = 45


@dataclass(frozen=True)
class SnapshotHistory:
    """All the snapshots of a file with dates.

    Attributes
    ----------
    calendar
        The days of the snapshots, with the history that they were taken from.
    as_of
        The number of the as-of day.
    today
        One snapshot of each customer, on that day.
    statuses
        Each customer's `Status` on that day.
    past
        The snapshots of each day of the calendar on which anyone was active, by the day's number.
    """

    calendar: SnapshotCalendar
    as_of: int
    today: Snapshots
    statuses: Array
    past: dict[int, Snapshots]

    @cached_property
    def snapshots(self) -> Snapshots:
        """The snapshots in the order of the table's rows: today, then the past from its start."""
        return Snapshots.concatenate([self.today, *self.past.values()])

    @cached_property
    def monthly_rate(self) -> float | None:
        """The share of active customers who left in an average month of the last year."""
        return monthly_churn_rate(self.calendar.observation)

    def complete_schema(self, schema: Schema, advice: str) -> Schema:
        """Add the way of testing, any features of renewals, and the outcome to a schema.

        `advice` says what to do if too few customers leave.
        """
        calendar = self.calendar
        schema = schema.replace(tests_latest=calendar.tests_latest, embargo=calendar.embargo)
        development_days = calendar.days[calendar.is_development]
        development = [part for day, part in self.past.items() if day in development_days]
        if development:
            schema = with_renewal_features(schema, Snapshots.concatenate(development))
        return with_leaving_as_outcome(schema, self.snapshots, advice)

    def origin_fields(self, used: ReadOptions, file_columns: tuple[str, ...]) -> dict[str, Any]:
        """Return fields of the upload's `Origin`. `used` gets the as-of day and the window."""
        status_counts = np.bincount(self.statuses, minlength=len(Status))
        used = used.replace(as_of=to_date(self.as_of), window=self.calendar.window)
        return {
            "counts": {
                "customers": len(self.statuses),
                "active": status_counts[Status.ACTIVE],
                "left": status_counts[Status.LEFT],
                "not_started": status_counts[Status.NOT_STARTED],
            },
            "timeline": self.calendar.timeline(self.as_of),
            "subscriptions": SubscriptionInfo(
                used=used, columns=file_columns, monthly_rate=self.monthly_rate
            ),
        }

    def notes(self) -> list[str]:
        """Say how the history is used, for the Data page."""
        calendar = self.calendar
        notes = []
        if calendar.observation.by_month:
            notes.append(
                "Endings are recorded by their month, so windows are whole calendar months."
            )
        if calendar.observation.early_leavers_missing:
            first_recorded = format_date(to_date(calendar.observation.since + 1))
            notes.append(
                f"Hardly anyone is recorded as leaving before {first_recorded}, as when earlier "
                "leavers were deleted. Rates and models use only the time since."
            )
        if self.monthly_rate and calendar.window > _MAX_MONTH_LIKE_WINDOW:
            rate = format_percent(self.monthly_rate)
            notes.append(f"In an average month of the last year, {rate} of customers left.")
        if calendar.is_finished.any() and self.snapshots.can_be_learned_from:
            notes.append(_describe_training(calendar))
        return notes


def take_snapshots(
    calendar: SnapshotCalendar,
    as_of: int,
    fallback_rows: Array,
    fallback_statuses: Array,
    for_training: bool,
) -> SnapshotHistory:
    """Take the snapshots of today and, for training, those of the past.

    Parameters
    ----------
    calendar
        The days of the past snapshots, and the spells to take them from.
    as_of
        The number of the as-of day.
    fallback_rows, fallback_statuses
        For every customer, the file's row and the `Status` that hold if they have no spell.
    for_training
        Whether snapshots of the past are wanted.

    Returns
    -------
    SnapshotHistory
        The snapshots. Those of a large business's past are a sample.
    """
    today, statuses = _take_today(calendar.observation, as_of, fallback_rows, fallback_statuses)
    past = _take_past(calendar) if for_training else {}
    return SnapshotHistory(calendar, as_of, today, statuses, past)


def _take_today(
    observation: Observation, as_of: int, fallback_rows: Array, fallback_statuses: Array
) -> tuple[Snapshots, Array]:
    """Return each customer's snapshot and `Status` today, from their latest membership."""
    memberships = observation.spells.memberships
    last_of_each_customer = np.flatnonzero(np.diff(memberships.customer, append=-1))
    latest = memberships.take(last_of_each_customer)
    has_left = latest.end < OPEN

    rows = fallback_rows.copy()
    if len(latest):
        rows[latest.customer] = observation.spells.rows_on(latest.customer, AFTER_ALL_DATES)
    tenure = np.full(len(rows), np.nan)
    tenure_days = (np.minimum(latest.end, observation.today) - latest.start).clip(0)
    tenure[latest.customer] = tenure_days / MONTH_DAYS
    days_observed = np.full(len(rows), np.nan)
    days_observed[latest.customer[has_left]] = latest.end[has_left] - as_of

    statuses = fallback_statuses.copy()
    statuses[latest.customer] = np.where(has_left, Status.LEFT, Status.ACTIVE)
    return Snapshots.of_today(rows, as_of, tenure, days_observed), statuses


def _take_past(calendar: SnapshotCalendar) -> dict[int, Snapshots]:
    """Take each day's snapshots. The test may have MAX_TEST_ROWS, and the rest MAX_PAST_ROWS."""
    memberships = calendar.observation.spells.memberships
    active_counts = [int(memberships.running_on(day).sum()) for day in calendar.days]
    past = {}
    for day, window_end, active_count in zip(
        calendar.days.tolist(), calendar.window_ends.tolist(), active_counts, strict=True
    ):
        if not active_count:
            continue
        if day == calendar.test_day:
            share = MAX_TEST_ROWS / active_count
        else:
            share = MAX_PAST_ROWS / sum(active_counts)
        past[day] = _take_day(calendar.observation, day, window_end, share)
    return past


def _take_day(observation: Observation, day: int, window_end: int, share: float) -> Snapshots:
    """Take a `share` of those who were active on a day, without regard to what became of them."""
    memberships = observation.spells.memberships
    active = memberships.take(memberships.running_on(day))
    if share < 1:
        active = active.take(np.random.default_rng(abs(day)).random(len(active)) < share)
    if window_end <= observation.until:
        label = (active.end <= window_end).astype(int)
    else:
        label = np.full(len(active), UNLABELLED)
    return Snapshots(
        row=observation.spells.rows_on(active.customer, day),
        customer=active.customer,
        day=np.full(len(active), day),
        tenure=(day - active.start) / MONTH_DAYS,
        days_observed=(np.minimum(active.end, observation.until) - day).astype(float),
        ends_in_leaving=active.end <= observation.until,
        label=label,
    )


def _describe_training(calendar: SnapshotCalendar) -> str:
    snapshots = format_count(int(calendar.is_finished.sum()), "monthly snapshot")
    if calendar.tests_latest:
        test = f"The latest {calendar.window} days are the test."
    else:
        test = (
            "The history is too short, or leavers too few, to test on the latest, so customers are "
            "set aside."
        )
    return f"Models learn who leaves within {calendar.window} days from {snapshots}. {test}"
