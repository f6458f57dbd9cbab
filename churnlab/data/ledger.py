"""The ledger of a file with dates: who was a customer when, and what they paid.

A dataset's table has only samples of the past, on the days of its snapshots. The ledger has all of
it, so trends are counted from the ledger. Days are numbered from 1 January 1970.
"""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from churnlab.data.sources.subscriptions.snapshots.spells import Spells
from churnlab.record import Array, Record


class RecordedPeriod(Record):
    """The part of a history in which starts and endings can be seen.

    Attributes
    ----------
    since, until
        Endings are recorded after the day `since`, up to and including the day `until`.
    early_leavers_missing
        Whether those who left before `since` seem to have been deleted from the file.
    starts_known_from
        Whoever is first seen before this day may have been a customer before the file begins.
        None if the file states every start.
    """

    since: int
    until: int
    early_leavers_missing: bool = False
    starts_known_from: int | None = None


@dataclass(frozen=True)
class Ledger:
    """Every customer's subscriptions or purchases, as they were known on the as-of day.

    A customer's number is their position among the dataset's `latest_rows`.

    Attributes
    ----------
    period
        When starts and endings can be seen.
    spells
        The spans in which customers had a subscription. In a shop, a customer's spell lasts until
        they have bought nothing for a window.
    cells
        A row of text cells for each spell, in those of the dataset's columns that can differ
        between one customer's spells. For any other column, the customer's row of today holds.
    purchases
        For a shop, a row for each `customer` and `day`, in that order. It says whether they
        `bought` anything, and what they `spent` less any refunds.
    """

    period: RecordedPeriod
    spells: Spells
    cells: pd.DataFrame
    purchases: pd.DataFrame | None = None

    @property
    def memberships(self) -> Spells:
        """Each customer's unbroken spans. A customer leaves when one ends."""
        return self.spells.memberships

    @cached_property
    def has_known_start(self) -> Array:
        """For each of the `memberships`, whether it surely began on its first day in the file."""
        starts = self.memberships.start
        return starts >= (self.period.starts_known_from or starts.min(initial=0))
