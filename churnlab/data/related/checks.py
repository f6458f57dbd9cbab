"""Check tables of events against the snapshots, and take those out of use that would mislead."""

from datetime import date

import numpy as np

from churnlab.data.related import notes
from churnlab.data.related.aggregation import Moments
from churnlab.data.related.coverage import lacks_rows_of_leavers, tells_who_left
from churnlab.data.related.cuts import have_stopped
from churnlab.data.related.event_tables import EventTables
from churnlab.data.related.features import basic_features
from churnlab.data.related.keys import NOT_FOUND, take_or
from churnlab.data.related.records import RelatedTables
from churnlab.data.sources.logs.names import name_matches
from churnlab.data.sources.subscriptions.snapshots.days import OPEN, to_date
from churnlab.errors import InputError
from churnlab.record import Array

_LAST_ROWS_NAME = r"\b(last|latest|recent)\b"
_MIN_DAYS_TO_HAVE_ROWS = 60
# A table starts late if it starts after this share of the snapshots.
_SHARE_BEFORE_LATE_START = 0.1
# A later table must cover the longest window that is read, or this share of the first one's days.
_MIN_SHARE_OF_HISTORY = 0.75


def check_spans(events: EventTables, moments: Moments, first: RelatedTables | None) -> None:
    """Deal with the tables that start late or end early.

    Raises
    ------
    InputError
        If such a table is too short, and is part of a later upload. `first` is the first one's.
    """
    days = moments.day[moments.day != OPEN]
    for name in events.other_names if len(days) else ():
        _check_end(events, name, int(days.max()), is_later=first is not None)
        if first:
            _check_long_enough(events, name, int(days.max()), first)
        elif events.coverage[name].first_day > np.quantile(days, _SHARE_BEFORE_LATE_START):
            start = notes.describe_start(name, events.coverage[name])
            events.notes.append(f"{start} Before then, its figures count as not known.")


def leave_out_purged_tables(
    events: EventTables, moments: Moments, labels: Array, has_left: Array
) -> None:
    """Take the tables out of use from which the rows of leavers seem to have been deleted.

    `labels` has an entry for each moment, and `has_left` one for each customer.
    """
    is_known = (moments.customer != NOT_FOUND) & (moments.day != OPEN)
    for name in events.other_names:
        # Whoever was a customer only briefly since the table began may well have no rows.
        days_seen = moments.day - np.fmax(moments.start, events.coverage[name].first_day)
        settled = np.unique(moments.customer[is_known & (days_seen >= _MIN_DAYS_TO_HAVE_ROWS)])
        first_events = take_or(events.coverage[name].first_events, moments.customer, OPEN)
        has_events = (first_events <= moments.day) & (first_events != OPEN)
        has_no_rows = events.coverage[name].first_events == OPEN
        only_leavers_lack_rows = tells_who_left(has_no_rows[settled], has_left[settled])
        if only_leavers_lack_rows or lacks_rows_of_leavers(has_events, labels, moments.day):
            sentence = (
                "has no rows for many of those who left, even from before they did, as if theirs "
                "were deleted. That would give them away, so it is not used."
            )
            events.leave_out(name, notes.about(name, sentence))


def leave_out_trimmed_tables(events: EventTables, moments: Moments) -> None:
    """Take the tables out of use that keep only each customer's last rows.

    A past snapshot would find rows there only if the customer was about to stop.
    """
    is_known = moments.customer != NOT_FOUND
    for name in events.other_names:
        coverage = events.coverage[name]
        starts = np.full(len(coverage.row_counts), float(coverage.first_day))
        starts[moments.customer[is_known]] = np.fmax(moments.start[is_known], coverage.first_day)
        if name_matches(name, _LAST_ROWS_NAME) and coverage.row_counts.max() == 1:
            is_trimmed = True
        else:
            is_trimmed = coverage.is_capped(starts)
        if is_trimmed:
            sentence = (
                "seems to keep only each customer's last rows, which would tell a past snapshot "
                "who is about to stop, so it is not used. Export all its rows."
            )
            events.leave_out(name, notes.about(name, sentence))


def find_late_cut(events: EventTables, moments: Moments, labels: Array) -> date | None:
    """Return the day of a flagged table's cut, if the leavers' events had stopped before it."""
    for name in events.other_names:
        last_month, last_year, recency = events.compute(basic_features(name), moments).values()
        if have_stopped(last_month, last_year, recency, labels):
            return to_date(np.median(moments.day[moments.day != OPEN]))
    return None


def _check_end(events: EventTables, name: str, day: int, is_later: bool) -> None:
    coverage = events.coverage[name]
    if not coverage.days_behind(day):
        return
    early_end = notes.describe_early_end(name, coverage, day)
    if not coverage.is_too_old_for(day):
        events.notes.append(f"{early_end} Its figures are as of its own last day.")
    elif is_later:
        raise InputError(f"{early_end} Customers would look inactive. Export it again.")
    else:
        advice = "It is not used, as customers would look inactive. Export it again."
        events.leave_out(name, f"{early_end} {advice}")


def _check_long_enough(events: EventTables, name: str, day: int, first: RelatedTables) -> None:
    coverage = events.coverage[name]
    (span,) = [table.span for table in first.tables if table.name == name and table.span]
    longest = max(each.days_read for each in first.features.values() if each.table == name)
    needed = min(longest, _MIN_SHARE_OF_HISTORY * (span[1] - span[0]).days)
    if day - coverage.first_day + coverage.usual_pause < needed:
        raise InputError(
            f"{notes.describe_start(name, coverage)} This run reads {longest} days of it. Give the "
            "earlier rows too, in the same file or beside it."
        )
