"""The months that follow each snapshot, in the form that a hazard model learns from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import sample_nested, subsample_rows
from churnlab.data.sources.subscriptions.snapshots.layout import DAYS_OBSERVED, ENDS_IN_LEAVING
from churnlab.record import Array
from churnlab.window import MONTH_DAYS

_MAX_EXPOSURE_ENTRIES = 80_000
_MAX_EVENT_ENTRIES = 20_000
# Someone who leaves on the day of a snapshot still needs some time at risk.
_MIN_DAYS_OBSERVED = 0.5


class FollowUp(NamedTuple):
    """What became of the customer in each past snapshot.

    Attributes
    ----------
    rows
        The snapshots' positions in the dataset.
    months_observed
        For how many months after the snapshot the customer was seen, as a fraction.
    has_left
        True where those months end with leaving, and False where they are censored.
    """

    rows: Array
    months_observed: Array
    has_left: Array

    def take(self, positions: Array) -> "FollowUp":
        """Return some of the snapshots."""
        return FollowUp(
            self.rows[positions], self.months_observed[positions], self.has_left[positions]
        )


@dataclass(frozen=True)
class CustomerMonths:
    """Person-period data. An entry stands either for time at risk or for leavers, never both.

    Attributes
    ----------
    snapshot
        The position of the entry's snapshot in the FollowUp.
    month
        The month after that snapshot, counted from 1.
    events
        The number of leavers that the entry stands for.
    exposure
        The number of months at risk that the entry stands for.
    """

    snapshot: Array
    month: Array
    events: Array
    exposure: Array


def follow_up_of(dataset: Dataset) -> FollowUp:
    """Return the follow-up of all of a dataset's snapshots but today's, which have none."""
    rows = np.delete(np.arange(dataset.row_count), dataset.latest_rows)
    days_observed = dataset.column_numbers(DAYS_OBSERVED)[rows].clip(_MIN_DAYS_OBSERVED)
    has_left = (dataset.table.cells[ENDS_IN_LEAVING] == "Yes").to_numpy()
    return FollowUp(rows, days_observed / MONTH_DAYS, has_left[rows])


def customer_months(follow_up: FollowUp, first_month: int, last_month: int) -> CustomerMonths:
    """Return the months from `first_month` to `last_month` after each snapshot.

    Everyone counts for as long as they were observed. Of a long history a sample is taken, and
    weights restore its totals.
    """
    final_month = np.ceil(follow_up.months_observed).astype(int)

    # The exposure entries: one for each month at risk. A customer's last month may be a fraction.
    month_counts = (np.minimum(final_month, last_month) - first_month + 1).clip(0)
    at_risk = sample_nested(month_counts, _MAX_EXPOSURE_ENTRIES, np.random.default_rng(0))
    month = first_month + at_risk.item - at_risk.group_start
    share_observed = (follow_up.months_observed[at_risk.group] - (month - 1)).clip(0, 1)
    exposure = share_observed * int(month_counts.sum()) / max(len(month), 1)

    # The event entries: one for each snapshot whose customer left in these months.
    ends_in_range = (final_month >= first_month) & (final_month <= last_month)
    all_leavers = np.flatnonzero(follow_up.has_left & ends_in_range)
    leavers = subsample_rows(all_leavers, _MAX_EVENT_ENTRIES)
    events = np.full(len(leavers), len(all_leavers) / max(len(leavers), 1))

    return CustomerMonths(
        snapshot=np.concatenate([at_risk.group, leavers]),
        month=np.concatenate([month, final_month[leavers]]),
        events=np.concatenate([np.zeros(len(month)), events]),
        exposure=np.concatenate([exposure, np.zeros(len(leavers))]),
    )
