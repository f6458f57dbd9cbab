"""Work on a private copy of the workspace, and then keep all that was done there or none of it.

No stored file is ever changed in place, so the copy consists of hard links, and takes no room.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from churnlab.errors import WorkspaceError
from churnlab.workspace.pending_changes import gather_changes
from churnlab.workspace.store import Workspace

# Projects come last, so that none ever names a dataset that has yet to arrive.
_COPIED_FOLDERS = ("datasets", "projects")
# The records that say who must stay off a list, which count whatever dataset they belong to.
_BARRING_RECORDS = ("datasets/*/campaigns/*/record.json", "datasets/*/do-not-contact/*/record.json")
_OWN_RECORDS = ("datasets/{}/dataset.json", "datasets/{}/later/*/record.json")

# What changes when a file is replaced: its number on the disk, and the time of its writing.
Signatures = dict[PurePosixPath, tuple[int, int]]


class StagedWorkspace:
    """A copy of a workspace, for work on one project.

    Parameters
    ----------
    live : Workspace
        The workspace itself.
    dataset_id : str
        Any dataset of the project.
    folder : Path
        An empty folder inside the workspace, which the caller deletes afterwards.

    Attributes
    ----------
    workspace : Workspace
        The copy.
    """

    def __init__(self, live: Workspace, dataset_id: str, folder: Path) -> None:
        self._live = live
        self._folder = folder
        copy = folder / "workspace"
        with live.lock():
            self._project = live.projects.of(dataset_id)
            self._live_records = self._read_live_records()
            for name in _COPIED_FOLDERS:
                _link_tree(live.folder / name, copy / name)
        self._as_copied = _signatures(copy)
        self.workspace = Workspace(copy)

    def commit(self) -> None:
        """Make every change to the copy in the workspace too, all at once.

        Raises
        ------
        WorkspaceError
            If the project, a campaign or a do-not-contact list has changed since the copy was made.
        """
        with self._live.lock():
            if self._read_live_records() != self._live_records:
                raise WorkspaceError(
                    "Someone changed the project or a list in the meantime, so nothing was kept. "
                    "Refresh again."
                )
            changes: dict[PurePosixPath, Path | None] = {}
            now = _signatures(self.workspace.folder)
            for name in _COPIED_FOLDERS:
                changes.update(self._changes_in(PurePosixPath(name), now))
            # Only the topmost of what has been deleted needs to be moved away.
            for place in self._as_copied.keys() - now.keys():
                if place.parent in now:
                    changes[place] = None
            gathered = self._folder / "changes"
            gather_changes(changes, gathered)
            self._live.scratch.apply_together(gathered)

    def _changes_in(
        self, place: PurePosixPath, now: Signatures
    ) -> Iterator[tuple[PurePosixPath, Path]]:
        """Yield what is new or replaced at a place in the copy, or below it."""
        staged = self.workspace.folder / place
        if not (self._live.folder / place).exists():
            # What was copied and is now missing has been deleted, and stays so.
            if place not in self._as_copied:
                yield place, staged
        elif staged.is_dir():
            for name in sorted(path.name for path in staged.iterdir()):
                yield from self._changes_in(place / name, now)
        elif now[place] != self._as_copied.get(place):
            yield place, staged

    def _read_live_records(self) -> dict[Path, bytes]:
        own = [each.format(dataset) for each in _OWN_RECORDS for dataset in self._project.datasets]
        patterns = [*_BARRING_RECORDS, *own, f"projects/{self._project.id}/project.json"]
        paths = [path for pattern in patterns for path in self._live.folder.glob(pattern)]
        return {path: path.read_bytes() for path in paths}


def _link_tree(source: Path, target: Path) -> None:
    shutil.copytree(source, target, copy_function=_link_or_copy)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        # Some disks, such as those with FAT, have no hard links.
        shutil.copyfile(source, target)


def _signatures(workspace: Path) -> Signatures:
    signatures = {}
    for name in _COPIED_FOLDERS:
        for path in (workspace / name, *(workspace / name).rglob("*")):
            status = path.stat()
            place = PurePosixPath(path.relative_to(workspace).as_posix())
            signatures[place] = (status.st_ino, status.st_mtime_ns)
    return signatures
