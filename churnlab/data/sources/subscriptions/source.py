"""The source for a table of subscriptions with start and end dates."""

from churnlab.data.outcome import Outcome
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.exchange import LaterFiles, ReadRequest
from churnlab.data.sources.subscriptions.build import RUNNING_COUNT, build_subscription_table
from churnlab.data.sources.subscriptions.date_columns import DateColumns, find_date_columns
from churnlab.data.sources.subscriptions.plan_changes import (
    as_subscriptions,
    check_someone_leaves,
    find_plan_history,
)
from churnlab.data.sources.subscriptions.snapshots.layout import rename_reserved_columns
from churnlab.data.sources.subscriptions.snapshots.source import DatedSnapshotSource
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import quote_names


class SubscriptionSource(DatedSnapshotSource):
    """A table with the day on which each subscription started and, if it has, ended."""

    keeps_file_rows = True
    later_file_hint = "A newer export with the same columns"

    def build_from_table(self, table: Table, request: ReadRequest) -> BuiltTable | None:
        """Accept a table with a column of starts and a column of ends, or a history of plans."""
        file = rename_reserved_columns(table, [RUNNING_COUNT])
        options = request.options
        date_columns: DateColumns | None
        if history := find_plan_history(file, options, request.target):
            if request.for_training:
                check_someone_leaves(file, history)
            file, date_columns = as_subscriptions(file, history, options)
            options = options.replace(
                customer=history.customer, plan_column=history.plan, leaving=history.leaving
            )
        else:
            date_columns = find_date_columns(file, options, request.target, request.for_training)
        if date_columns is None:
            return None
        return build_subscription_table(
            file, date_columns, options, request.for_training, request.earliest_as_of
        )

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """Read a later export, which must have the first one's two columns of dates."""
        options = self.later_options(later)
        upload = later.read(later.files, options)
        if upload.schema is None:
            date_columns = quote_names([str(options.start_column), str(options.end_column)])
            raise InputError(
                f"This run needs {date_columns}, even if nobody in the file has left. Export it "
                "again."
            )
        return upload.table

    def readout_file_hint(self, outcome: Outcome) -> str:
        """Ask for the same export, made later."""
        return "a newer export of the subscriptions"
