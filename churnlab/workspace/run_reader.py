"""Read the records of runs, and verify a run's files once, when it is first opened."""

from pathlib import Path

from pydantic import TypeAdapter

from churnlab.errors import WorkspaceError
from churnlab.workspace import run_files
from churnlab.workspace.checksums import verify_checksums
from churnlab.workspace.files import read_record
from churnlab.workspace.records.runs import Run

_RUN_ADAPTER: TypeAdapter[Run] = TypeAdapter(Run)


class RunReader:
    """Reads runs from their folders, for one process. It may be used from several threads."""

    def __init__(self) -> None:
        self._verified: set[Path] = set()
        self._damaged: set[Path] = set()

    def listed(self, folder: Path) -> Run:
        """Return a run's record, and verify its other files only if they were found damaged before.

        A listing of many runs would otherwise read every model that was ever stored.
        """
        return self.verified(folder) if folder in self._damaged else _read_run(folder)

    def verified(self, folder: Path, anew: bool = False) -> Run:
        """Return a run's record, once its files are known to be whole, or checked `anew`."""
        if anew or folder not in self._verified:
            try:
                verify_checksums(folder)
            except WorkspaceError:
                self._verified.discard(folder)
                self._damaged.add(folder)
                raise
            self._damaged.discard(folder)
            self._verified.add(folder)
        return _read_run(folder)


def _read_run(folder: Path) -> Run:
    return read_record(folder / run_files.RECORD, _RUN_ADAPTER.validate_json)
