"""Take the snapshots: every customer as they are today, and the active ones on each day of a calendar."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.schema import Schema
from churnlab.data.sources.subscriptions.snapshots.calendar import Calendar, Records
from churnlab.data.sources.subscriptions.snapshots.layout import (
    MOST_PAST_ROWS,
    MOST_TEST_ROWS,
    Snapshots,
    with_leaving,
    with_renewals,
)
from churnlab.data.sources.subscriptions.snapshots.spells import OPEN, to_date
from churnlab.data.status import Status
from churnlab.record import Array
from churnlab.text import format_count, format_date, format_percent
from churnlab.window import MONTH_DAYS

# A day after every start and every ending, on which only the open spells run.
AFTER_ALL = OPEN - 1


@dataclass(frozen=True)
class Taken:
    """The snapshots of `today`, one for each customer, and those of the `past`, one entry for each day."""

    calendar: Calendar
    today: Snapshots
    statuses: Array
    past: list[Snapshots]

    @cached_property
    def snapshots(self) -> Snapshots:
        return Snapshots.stacked([self.today, *self.past])

    def with_outcome(self, schema: Schema, advice: str) -> Schema:
        """The schema with its outcome, and with the way in which it is tested."""
        tested = schema.replace(
            tests_latest=self.calendar.tests_latest, embargo=self.calendar.embargo
        )
        learned_days = self.calendar.days[self.calendar.development]
        if learned := [part for part in self.past if np.isin(part.day[:1], learned_days).any()]:
            tested = with_renewals(tested, Snapshots.stacked(learned))
        return with_leaving(tested, self.snapshots, advice)

    def facts(self, as_of: int) -> dict[str, Any]:
        """Fields of the upload's Origin."""
        totals = np.bincount(self.statuses, minlength=len(Status))
        counts = {
            "customers": len(self.statuses),
            "active": totals[Status.ACTIVE],
            "left": totals[Status.LEFT],
            "not_started": totals[Status.NOT_STARTED],
        }
        return {"counts": counts, "timeline": self.calendar.timeline(as_of)}

    def notes(self) -> list[str]:
        """How the history is used, for the Data page."""
        calendar = self.calendar
        records = calendar.records
        notes = []
        if records.by_month:
            notes.append(
                "Endings are recorded by their month, so windows are whole calendar months."
            )
        if records.early_leavers_missing:
            notes.append(
                f"Hardly anyone is recorded as leaving before {format_date(to_date(records.since + 1))}, as when earlier "
                "leavers were deleted. Rates and models use only the time since."
            )
        if records.monthly_rate and calendar.window > 45:
            notes.append(
                f"In an average month of the last year, {format_percent(records.monthly_rate)} of customers left."
            )
        if not calendar.finished.any():
            return notes
        taken = format_count(int(calendar.finished.sum()), "monthly snapshot")
        if calendar.tests_latest:
            test = f"The latest {calendar.window} days are the test."
        else:
            test = "The history is too short, or leavers too few, to test on the latest, so customers are set aside."
        return [
            *notes,
            f"Models learn who leaves within {calendar.window} days from {taken}. {test}",
        ]


def take_snapshots(
    calendar: Calendar, as_of: int, rows: Array, statuses: Array, learn: bool
) -> Taken:
    """`rows` and `statuses` have an entry for each customer. They hold for those who have no spell."""
    records = calendar.records
    today, statuses = _today(records, as_of, rows, statuses)
    if not learn:
        return Taken(calendar, today, statuses, [])
    members = records.spells.memberships
    active = [int(members.running_on(day).sum()) for day in calendar.days]
    past = []
    for day, window_end, count in zip(calendar.days, calendar.window_ends, active, strict=True):
        if not count:
            continue
        share = MOST_TEST_ROWS / count if day == calendar.test_day else MOST_PAST_ROWS / sum(active)
        past.append(_on_day(records, int(day), int(window_end), share))
    return Taken(calendar, today, statuses, past)


def _today(records: Records, as_of: int, rows: Array, statuses: Array) -> tuple[Snapshots, Array]:
    members = records.spells.memberships
    latest = members.take(np.flatnonzero(np.diff(members.customer, append=-1)))
    left = latest.end < OPEN
    count = len(rows)
    today = Snapshots(
        row=rows.copy(),
        customer=np.arange(count),
        day=np.full(count, as_of),
        tenure=np.full(count, np.nan),
        days_seen=np.full(count, np.nan),
        leaves=np.zeros(count, dtype=bool),
        label=np.full(count, UNLABELLED),
    )
    statuses = statuses.copy()
    if len(latest):
        today.row[latest.customer] = records.spells.row[
            records.spells.describing(latest.customer, AFTER_ALL)
        ]
    today.tenure[latest.customer] = (np.minimum(latest.end, records.today) - latest.start).clip(
        0
    ) / MONTH_DAYS
    today.days_seen[latest.customer[left]] = latest.end[left] - as_of
    statuses[latest.customer] = np.where(left, Status.LEFT, Status.ACTIVE)
    return today, statuses


def _on_day(records: Records, day: int, window_end: int, share: float) -> Snapshots:
    """A `share` of those who were active on the day, drawn without regard to what became of them."""
    members = records.spells.memberships
    active = members.take(members.running_on(day))
    if share < 1:
        active = active.take(np.random.default_rng(abs(day)).random(len(active)) < share)
    finished = window_end <= records.until
    return Snapshots(
        row=records.spells.row[records.spells.describing(active.customer, day)],
        customer=active.customer,
        day=np.full(len(active), day),
        tenure=(day - active.start) / MONTH_DAYS,
        days_seen=(np.minimum(active.end, records.until) - day).astype(float),
        leaves=active.end <= records.until,
        label=(active.end <= window_end).astype(int)
        if finished
        else np.full(len(active), UNLABELLED),
    )
