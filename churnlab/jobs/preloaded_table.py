"""A table that an idle worker reads while the analyst is still looking at the Data page."""

from contextlib import suppress

from churnlab.data.files.typed_columns import typed_columns
from churnlab.data.table import Table
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.store import Workspace


class PreloadedTable:
    """Holds at most one table, with its columns typed, for the worker's next job."""

    def __init__(self) -> None:
        self._table: Table | None = None
        self._source: object = None

    def load(self, workspace: Workspace, dataset_id: str) -> None:
        """Read a dataset's table in place of any other."""
        self._table = None
        # A job that needs the table meets the same error, and can report it.
        with suppress(Exception):
            stored = workspace.dataset(dataset_id)
            table = workspace.table(dataset_id)
            typed_columns(table, stored.roles.columns_in_use, stored.roles.as_of)
            self._table = table
            self._source = _source_of(stored)

    def take(self, workspace: Workspace, dataset_id: str) -> Table | None:
        """Return the table if it is this dataset's, as that is stored now. Forget it either way."""
        table = self._table
        self._table = None
        if table is None or _source_of(workspace.dataset(dataset_id)) != self._source:
            return None
        return table


def _source_of(stored: StoredDataset) -> object:
    """Return the parts of a dataset's record that its table is made from."""
    return stored.id, stored.origin, stored.notes, stored.roles.as_of
