"""The source for a log of invoices at regular intervals."""

from dataclasses import replace
from datetime import date

from churnlab.data.files.cells import to_numbers
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column
from churnlab.data.sources.exchange import LaterFiles, ObservedOutcomes
from churnlab.data.sources.subscriptions.invoices.features import (
    DAYS_OVERDUE,
    DAYS_TO_INVOICE,
    MONTHLY_AMOUNT,
)
from churnlab.data.sources.subscriptions.snapshots.days import LONGEST_MONTH_DAYS
from churnlab.data.sources.subscriptions.snapshots.layout import TENURE_MONTHS
from churnlab.data.sources.subscriptions.snapshots.source import DatedSnapshotSource
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import format_count

# A later log must cover this share of the first one's history.
_MIN_SHARE_OF_HISTORY = 0.75


class InvoiceSource(DatedSnapshotSource):
    """A log of payments at regular intervals.

    It accepts no uploads itself: `PurchaseSource` loads every log, and builds it as invoices if its
    gaps are regular.
    """

    amount_column = MONTHLY_AMOUNT

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """Read a later log, and refuse one that starts late, as its customers would look new."""
        table = later.read(later.files, self.later_options(later)).table
        first_timeline = later.first_origin.timeline if later.first_origin else None
        if first_timeline is None:
            return table
        first_days = (first_timeline.as_of - first_timeline.first_day).days
        months_covered = to_numbers(table.cells[TENURE_MONTHS], ".").max()
        if months_covered * LONGEST_MONTH_DAYS < _MIN_SHARE_OF_HISTORY * first_days:
            raise InputError(
                f"This log covers about {format_count(round(months_covered), 'month')}, so its "
                "customers would look newer than they are. Give the earlier log too, or export all "
                "invoices."
            )
        return table

    def changes_with_time(self, column: Column) -> bool:
        """Return whether a column is a tenure, or counts the days until or since an invoice."""
        return column.name in (DAYS_TO_INVOICE, DAYS_OVERDUE) or super().changes_with_time(column)

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """Read the later log together with the first, as a yearly payer may have no new invoice."""
        if later.options.rows == "customers":
            return None
        both_logs = replace(later, files=[*later.first_files, *later.files])
        return super().read_outcomes_since(both_logs, since)

    def readout_file_hint(self, outcome: Outcome) -> str:
        """Ask for the invoices."""
        return "the invoices, up to today"
