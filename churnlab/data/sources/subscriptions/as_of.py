"""Work out the day on which a table of subscriptions was exported, which it does not state."""

from datetime import date

import numpy as np
import scipy

from churnlab.data.sources.logs.dates import late_outliers
from churnlab.data.sources.subscriptions.dates import nearly_all_have_an_end
from churnlab.data.sources.subscriptions.snapshots.days import OPEN, day_number, to_date
from churnlab.errors import AmbiguousInputError
from churnlab.record import Array
from churnlab.text import format_count, format_date

# Days that are no further apart than this count as about the same.
_FEW_DAYS = 14
# Starts in the future are ignored as bookings if more than this share of all starts are past.
_MIN_SHARE_STARTED = 0.8
# If more than this share of the past ends follow the last start, as in a file of one cohort, they
# are taken to have happened.
_MAX_SHARE_LATER_ENDS = 0.8
# The pace of endings after the last start is judged only if there are at least this many of them.
_MIN_LATER_ENDS = 10
# The longest lull between starts is looked for among this many of the last days that had a start.
_RECENT_START_DAYS = 30
# Up to this many of the last starts are taken for bookings or typing errors if, at the pace of the
# days before them, so few would come in so long a time with less than this probability.
_MAX_STRAY_STARTS = 5
_PACE_DAYS = 90
_STRAY_PROBABILITY = 1e-6


def find_export_day(start: Array, end: Array, may_ask: bool) -> int:
    """Find the last day on which someone started or left, which stands in for the export's day.

    End dates after the last start are mostly ends of terms that still lay ahead. They count only if
    people go on leaving at the pace from before, as in a business that takes no more customers.

    Parameters
    ----------
    start, end
        The day numbers of the usable subscriptions.
    may_ask
        Whether to raise AmbiguousInputError if the pace leaves a doubt. Otherwise the later ends
        are then taken to lie ahead.

    Returns
    -------
    int
        The day's number.
    """
    today = day_number(date.today())
    starts = start[start <= today] if np.mean(start <= today) > _MIN_SHARE_STARTED else start
    last_start = _last_before_strays(starts[starts <= _last_ordinary_day(starts)])
    ends = end[(end < OPEN) & (end <= max(today, last_start))]
    later_ends = ends[ends > last_start]
    # If nearly every row has an end, those are the ends of contract terms, which may lie ahead.
    if not len(later_ends) or nearly_all_have_an_end(end):
        return last_start

    last_end = max(_last_ordinary_day(ends), last_start)
    if last_end <= last_start + _FEW_DAYS or len(later_ends) > _MAX_SHARE_LATER_ENDS * len(ends):
        return last_end

    # Ends that run on without a break from the past into the future are scheduled ones.
    ends_soon = (end > today) & (end <= today + 2 * _FEW_DAYS)
    are_scheduled = last_end > today - _FEW_DAYS and ends_soon.any()
    if len(later_ends) >= _MIN_LATER_ENDS and not are_scheduled:
        pace = _relative_pace(ends, last_start)
        is_same_pace = 0.6 <= pace <= 1.5
        is_similar_pace = 0.3 <= pace <= 2.5
        if is_same_pace:
            return last_end
        if is_similar_pace and may_ask:
            raise _export_day_question(to_date(last_start), to_date(last_end), len(later_ends))

    # Where starts are rare, a few days without one mean nothing, so the ends in them still count.
    recent_starts = np.unique(starts[starts <= last_start])[-_RECENT_START_DAYS:]
    longest_lull = np.diff(recent_starts).max(initial=1) - 1
    return int(later_ends[later_ends <= last_start + longest_lull].max(initial=last_start))


def _last_ordinary_day(days: Array) -> int:
    """Return the last of some days, ignoring late outliers such as a mistyped year."""
    distinct, counts = np.unique(days, return_counts=True)
    return int(distinct[~late_outliers(distinct, counts)].max())


def _last_before_strays(starts: Array) -> int:
    """Return the last day of starting, ignoring a few that trail weeks behind a steady flow."""
    starts = np.sort(starts)
    stray_counts = np.arange(min(_MAX_STRAY_STARTS + 1, len(starts)))
    last_days = starts[-1 - stray_counts]
    pace_starts = np.searchsorted(starts, last_days - _PACE_DAYS, side="right")
    starts_a_day = (len(starts) - stray_counts - pace_starts) / _PACE_DAYS
    days_after = starts[-1] - last_days
    probability = scipy.special.pdtr(stray_counts, starts_a_day * days_after)
    probability[days_after <= _FEW_DAYS] = 1
    is_stray = probability.min() < _STRAY_PROBABILITY
    return int(last_days[probability.argmin()] if is_stray else starts[-1])


def _relative_pace(ends: Array, last_start: int) -> float:
    """Return how fast subscriptions end after the last start, as a multiple of the pace before."""
    in_three_months_before = ((ends > last_start - 90) & (ends <= last_start)).sum()
    # Notice periods fill the first month after an export, so the two that follow it are compared.
    in_two_months_after = ((ends > last_start + 30) & (ends <= last_start + 90)).sum()
    # The factor 3 / 2 makes up for comparing two months with three.
    return float(3 / 2 * in_two_months_after / max(in_three_months_before, 1))


def _export_day_question(last_start: date, last_end: date, later_ends: int) -> AmbiguousInputError:
    question = (
        f"Nobody started after {format_date(last_start)}, and "
        f"{format_count(later_ends, 'subscription')} end later. When was the file exported?"
    )
    choices = {
        last_start.isoformat(): f"About {format_date(last_start)}: those ends still lay ahead",
        last_end.isoformat(): f"About {format_date(last_end)}: those customers have left",
    }
    return AmbiguousInputError(question, "as_of", choices)
