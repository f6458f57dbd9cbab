"""Write aside, then rename: a reader meets the old state or the new one, never a half-written one."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import pandas as pd
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from churnlab.data.table import compact_column
from churnlab.errors import READ_ONLY, WorkspaceError

K = TypeVar("K")
T = TypeVar("T")
# The workspace holds customer data, so other accounts on this computer stay out.
PRIVATE = 0o700
_ABANDONED_AFTER = 24 * 3600
_RENAME_WAITS = (0.05, 0.2, 0.5, 1.5)


class ScratchFolder:
    """Every change to the workspace goes through its scratch folder, out of which a rename is atomic."""

    def __init__(self, workspace: Path) -> None:
        self._workspace, self._folder = workspace, workspace / "scratch"
        self._lock = FileLock(workspace / "write.lock", timeout=60)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold it from reading a record until it is written. A thread that has it may take it again."""
        with self._writable():
            try:
                self._lock.acquire()
            except Timeout:
                raise WorkspaceError(
                    "Another tab or command is still saving. Try again in a moment."
                ) from None
        try:
            yield
        finally:
            self._lock.release()

    def write_text(self, target: Path, text: str) -> None:
        with self.atomic_write(target) as draft:
            draft.write_text(text, encoding="utf-8")

    @contextmanager
    def atomic_write(self, target: Path) -> Iterator[Path]:
        """Yield a path at which to build a file or a folder. It becomes `target` if the block succeeds."""
        with self.temporary_folder() as folder:
            yield (draft := folder / "draft")
            for path in [draft] if draft.is_file() else filter(Path.is_file, draft.rglob("*")):
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            self._rename(draft, target)

    def new_folder(self) -> Path:
        """An empty folder, which `sweep` removes once it is a day old."""
        place = self._folder / f"{int(time.time())}-{uuid.uuid4().hex}"
        with self._writable():
            self._folder.mkdir(PRIVATE, exist_ok=True)
            place.mkdir()
        return place

    def remove(self, target: Path) -> None:
        with self.temporary_folder() as folder:
            self._rename(target, folder / "removed")

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        """An empty folder for as long as the block lasts."""
        place = self.new_folder()
        try:
            yield place
        finally:
            shutil.rmtree(place, ignore_errors=True)
            self.remove_abandoned()

    def remove_abandoned(self) -> None:
        """A killed process leaves its drafts behind, and they may hold customer data."""
        cutoff = str(int(time.time()) - _ABANDONED_AFTER)
        for stale in [place for place in self._folder.glob("*") if place.name < cutoff]:
            shutil.rmtree(stale, ignore_errors=True)

    def _rename(self, path: Path, target: Path) -> None:
        # Windows refuses while anyone reads the file, be it another tab or a virus scanner.
        for seconds in _RENAME_WAITS:
            with suppress(PermissionError):
                path.replace(target)
                return
            time.sleep(seconds)
        with self._writable():
            path.replace(target)

    @contextmanager
    def _writable(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise WorkspaceError(
                f"Nothing was saved: the workspace in {self._workspace} {READ_ONLY}"
            ) from None


@contextmanager
def opening(path: Path) -> Iterator[Path]:
    try:
        yield path
    except FileNotFoundError:
        raise WorkspaceError(
            f"{path} is missing. It may have been deleted: add the file or train again."
        ) from None
    except PermissionError:
        raise WorkspaceError(
            f"{path} may not be read. Ask for access, or close the program that holds it."
        ) from None
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        # Each library has its own kinds of error for a file that it cannot read.
        raise WorkspaceError(
            f"{path} is damaged. Restore it from a backup, or delete it and start again."
        ) from error


def write_parquet(path: Path, table: pd.DataFrame) -> None:
    table.to_parquet(path, index=False, write_statistics=False, write_page_checksum=True)


def read_parquet(path: Path) -> pd.DataFrame:
    with opening(path):
        return pd.read_parquet(path, page_checksum_verification=True)


def read_cells(path: Path) -> pd.DataFrame:
    """A table of text, compacted."""
    with (
        opening(path),
        pq.ParquetFile(
            path, read_dictionary=pq.read_schema(path).names, page_checksum_verification=True
        ) as file,
    ):
        # One at a time, which leaves far less memory behind.
        columns = {
            name: compact_column(file.read([name], use_threads=False).column(0))
            for name in file.schema.names
        }
    return pd.DataFrame(columns, copy=False)


def undamaged(read: Callable[[K], T], keys: Iterable[K]) -> list[T]:
    """One damaged or vanishing record must not hide the others."""
    found = []
    for key in keys:
        with suppress(WorkspaceError):
            found.append(read(key))
    return found
