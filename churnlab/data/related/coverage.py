"""What a table of events covers, so that what it leaves out is not taken for inactivity."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.related.events import Events
from churnlab.data.sources.logs.dates import late_outliers
from churnlab.data.sources.subscriptions.snapshots.days import month_of
from churnlab.record import Array

# A table's usual pause is the longest of this many of its last gaps between days with events.
_RECENT_GAPS = 50
# A table that ends this many days early, and this many usual pauses, says too little about today.
_MAX_DAYS_BEHIND = 30
_MAX_PAUSES_BEHIND = 2
# It takes this many different days to see that all are Mondays, or all a month's first.
_MIN_PERIODS = 4
# Leavers' rows count as deleted if so few of them have any, where at least so many are expected to.
_MAX_RATIO_IF_DELETED = 0.2
_MIN_EXPECTED = 20
# They also do if this share of the leavers have none, which is so many times that of the others.
_MIN_SHARE_LACKING = 0.15
_MIN_RATIO_LACKING = 8
# Rows count as capped if this share of the customers have the most, which is at least so many, and
# their first comes so many days after their start.
_MIN_SHARE_CAPPED = 0.2
_MIN_CAP = 5
_MIN_DAYS_CUT_OFF = 90
_LAST_DAY_OF_MONTH = "(last_day(DATE '1970-01-01' + day) - DATE '1970-01-01')::INT"


@dataclass(frozen=True)
class Coverage:
    """The days that a table of events covers.

    Attributes
    ----------
    first_day, last_day
        The numbers of the first and the last day with an event.
    usual_pause
        The days without events that are nothing unusual at the table's end.
    first_events, row_counts
        The day of each customer's first event, or OPEN, and the number of their events.
    """

    first_day: int
    last_day: int
    usual_pause: int
    first_events: Array
    row_counts: Array

    @classmethod
    def of(cls, events: Events, day_counts: pd.Series, customer_count: int) -> Self:
        """Measure a table that has events, given their counts by day."""
        days = day_counts.index.to_numpy()
        days = days[~late_outliers(days, day_counts.to_numpy())]
        usual_pause = np.diff(days)[-_RECENT_GAPS:].max(initial=1)
        first_events, row_counts = events.by_customer(customer_count)
        return cls(int(days[0]), int(days[-1]), int(usual_pause), first_events, row_counts)

    def is_capped(self, starts: Array) -> bool:
        """Return whether many customers have the most rows, and those begin long after `starts`."""
        most_rows = self.row_counts.max()
        has_most = self.row_counts == most_rows
        is_common = has_most.sum() >= max(
            _MIN_SHARE_CAPPED * np.count_nonzero(self.row_counts), _MIN_EXPECTED
        )
        delay = np.median((self.first_events - starts)[has_most])
        return bool(most_rows >= _MIN_CAP and is_common and delay > _MIN_DAYS_CUT_OFF)

    def days_behind(self, day: int) -> int:
        """Return how many days before `day` the table ends, or 0 if that is a usual pause."""
        lag = day - self.last_day
        return lag if lag > self.usual_pause else 0

    def is_too_old_for(self, day: int) -> bool:
        """Return whether the table ends too early to describe customers on a day."""
        return self.days_behind(day) > max(_MAX_DAYS_BEHIND, _MAX_PAUSES_BEHIND * self.usual_pause)

    def last_known_days(self, days: Array) -> Array:
        """Return some days, with the table's last in place of any that lies far beyond it."""
        return np.where(days - self.last_day > self.usual_pause, self.last_day, days)


def count_periods_from_their_end(events: Events) -> str | None:
    """If the dates name months or weeks, let each row count from its period's last day.

    A row of March is often dated 1 March, and holds what happened until the 31st.

    Returns
    -------
    str or None
        "month" or "week", if the dates name those.
    """
    days = events.day_counts().index.to_numpy()
    if len(days) < _MIN_PERIODS:
        return None
    if (month_of(days) != month_of(days - 1)).all():
        events.count_from(_LAST_DAY_OF_MONTH)
        return "month"
    if (np.diff(days) % 7 == 0).all():
        events.count_from("day + 6")
        return "week"
    return None


def tells_who_left(has_no_rows: Array, has_left: Array) -> bool:
    """Return whether a table lacks many of the leavers altogether, and hardly any of the others."""
    if has_left.all() or np.sum(has_no_rows & has_left) < _MIN_EXPECTED:
        return False
    of_leavers = has_no_rows[has_left].mean()
    of_stayers = has_no_rows[~has_left].mean()
    return bool(of_leavers >= max(_MIN_SHARE_LACKING, _MIN_RATIO_LACKING * of_stayers))


def lacks_rows_of_leavers(has_events: Array, labels: Array, days: Array) -> bool:
    """Return whether those who left have no events even from before, as when theirs were deleted.

    Each argument has an entry for each snapshot. The oldest are looked at by themselves too, as the
    rows of recent leavers may not have been deleted yet.
    """
    rows = pd.DataFrame({"has_events": has_events, "label": labels, "day": days})
    rows = rows[labels != UNLABELLED]
    leavers = rows[rows["label"] == 1].groupby("day")["has_events"]
    share_of_stayers = rows[rows["label"] == 0].groupby("day")["has_events"].mean()
    observed = leavers.sum().cumsum()
    expected = (leavers.size() * share_of_stayers).reindex(observed.index).fillna(0).cumsum()
    return bool(((expected >= _MIN_EXPECTED) & (observed < _MAX_RATIO_IF_DELETED * expected)).any())
