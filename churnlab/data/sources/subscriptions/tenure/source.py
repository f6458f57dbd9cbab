"""The source for a table with a tenure, whose flag means "has left at some time"."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from churnlab.data.origin import Origin
from churnlab.data.outcome import Outcome
from churnlab.data.sources.exchange import LaterFiles, OutcomeCount
from churnlab.data.sources.later_options import options_for_later_files
from churnlab.data.sources.subscriptions.snapshots.source import SnapshotSource
from churnlab.data.sources.subscriptions.tenure.today import later_file_table
from churnlab.data.table import Table
from churnlab.record import Array

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


class TenureSource(SnapshotSource):
    """A table without dates, whose snapshots are worked back from each customer's tenure.

    It accepts no uploads itself: a plain table becomes one by the analyst's choice.
    """

    keeps_file_rows = True
    later_file_hint = "The same columns, in any order"

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """Read a later file as a plain table, and make a snapshot of today from each row."""
        file = later.read(
            later.files, options_for_later_files(later).replace(rows="customers")
        ).table
        assert later.first_origin and later.first_origin.tenure
        return later_file_table(file, later.first_origin.tenure)

    def states_status(self, later: "Dataset", first: "Dataset") -> Array:
        """Trust a later table only where it says that a customer has left, as it may lack the flag.

        So a customer who has left in the first file stays so.
        """
        return later.is_inactive

    def stated_outcome(
        self, first: "Dataset", origin: Origin | None
    ) -> tuple[Outcome, Sequence[str]]:
        """Return the file's own flag and its values, and not the outcome built from it."""
        assert origin and origin.tenure
        return origin.tenure.flag, origin.tenure.flag_values

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        """Count the leavers, and name the file's own flag as the outcome."""
        flag, _ = self.stated_outcome(dataset, origin)
        count = super().outcome_count(dataset, origin)
        return count._replace(column=flag.column, value=flag.positive)
