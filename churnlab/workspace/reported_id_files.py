"""Keep what each stored file reports about its customers, so that its table need not be read again.

These files only save time. One that is missing or damaged is made again from the table.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

import pandas as pd

from churnlab import __version__
from churnlab.campaigns.history import ReportedIds
from churnlab.errors import WorkspaceError
from churnlab.workspace.files import ScratchFolder, read_parquet, write_parquet

# In place of an opt-out column's name, this marks the customers who have had the outcome.
_OUTCOME = ""


class ReportedIdFiles:
    """The kept `ReportedIds` of all datasets, without the IDs that are merely present.

    Parameters
    ----------
    workspace : Path
        The workspace's folder.
    scratch : ScratchFolder
        The workspace's scratch folder, through which every change goes.
    """

    def __init__(self, workspace: Path, scratch: ScratchFolder) -> None:
        self._datasets_folder = workspace / "datasets"
        self._scratch = scratch

    def get_or_create(
        self, dataset_id: str, basis: object, make: Callable[[], ReportedIds]
    ) -> ReportedIds:
        """Return a kept report, or else `make` it. `basis` is all that the report follows from."""
        # Another release may find other opt-outs in the same table.
        name = hashlib.sha256(repr((__version__, basis)).encode()).hexdigest()[:16]
        path = self._folder(dataset_id) / f"{name}.parquet"
        with suppress(WorkspaceError):
            return _from_table(read_parquet(path))
        reported = make()
        # In a workspace that is read-only or full, the report is still good for this visit.
        with suppress(WorkspaceError, OSError), self._scratch.atomic_write(path) as draft:
            path.parent.mkdir(exist_ok=True)
            write_parquet(draft, _as_table(reported))
        return reported

    def clear(self, dataset_id: str) -> None:
        """Delete a dataset's kept reports, as one of its files is being deleted."""
        if self._folder(dataset_id).exists():
            self._scratch.remove(self._folder(dataset_id))

    def _folder(self, dataset_id: str) -> Path:
        return self._datasets_folder / dataset_id / "reported"


def _as_table(reported: ReportedIds) -> pd.DataFrame:
    ids_by_column = {_OUTCOME: reported.had_outcome, **reported.opted_out}
    ids = pd.concat(ids_by_column.values(), ignore_index=True).astype("str")
    table = pd.DataFrame({"id": ids})
    table.attrs = {
        "counts": [[column, len(ids)] for column, ids in ids_by_column.items()],
        "as_of": reported.as_of.isoformat() if reported.as_of else None,
    }
    return table


def _from_table(table: pd.DataFrame) -> ReportedIds:
    ids_by_column = {}
    start = 0
    for column, count in table.attrs["counts"]:
        ids_by_column[column] = pd.Series(table["id"].array[start : start + count])
        start += count
    as_of = table.attrs["as_of"]
    had_outcome = ids_by_column.pop(_OUTCOME)
    return ReportedIds(had_outcome, ids_by_column, date.fromisoformat(as_of) if as_of else None)
