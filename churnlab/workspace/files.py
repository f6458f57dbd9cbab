"""Safe writing and reading of the workspace's files.

Everything is written in a scratch folder and then renamed into place. A reader therefore meets the
old state or the new one, and never a half-written one.
"""

import os
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from churnlab.data.table import compact_column, is_short_and_wide
from churnlab.errors import READ_ONLY, WorkspaceError
from churnlab.workspace.pending_changes import PENDING, apply_pending_changes

Key = TypeVar("Key")
Loaded = TypeVar("Loaded")

# The workspace holds customer data, so other accounts on this computer stay out of its folders.
OWNER_ONLY = 0o700

_LOCK_TIMEOUT_SECONDS = 60
_REMEMBERED_RECORDS = 1000
_ABANDONED_AFTER_SECONDS = 24 * 3600
_RENAME_RETRY_SECONDS = (0.05, 0.2, 0.5, 1.5)


class ScratchFolder:
    """The folder through which every change to the workspace goes, and the workspace's write lock.

    It lies inside the workspace, on the same disk, so that a rename out of it is atomic.

    Parameters
    ----------
    workspace : Path
        The workspace's folder.
    """

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._folder = workspace / "scratch"
        self._lock = FileLock(workspace / "write.lock", timeout=_LOCK_TIMEOUT_SECONDS)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the write lock, from reading a record until its changed form is written.

        The lock holds across processes. A thread that has it may take it again.
        """
        with self._writing():
            try:
                self._lock.acquire()
            except Timeout:
                raise WorkspaceError(
                    "Another tab or command is still saving. Try again in a moment."
                ) from None
        try:
            apply_pending_changes(self._workspace, self._rename)
            yield
        finally:
            self._lock.release()

    @contextmanager
    def atomic_write(self, target: Path) -> Iterator[Path]:
        """Yield a path at which to build a file or folder, which becomes `target` on success."""
        with self.temporary_folder() as folder:
            draft = folder / "draft"
            yield draft
            _flush_to_disk(draft)
            self._rename(draft, target)

    def write_text(self, target: Path, text: str) -> None:
        """Write or replace a text file atomically."""
        with self.atomic_write(target) as draft:
            draft.write_text(text, encoding="utf-8")

    def apply_together(self, changes: Path) -> None:
        """Apply the changes that `gather_changes` has put into a folder, all or none."""
        with self.lock():
            _flush_to_disk(changes)
            self._rename(changes, self._workspace / PENDING)
            apply_pending_changes(self._workspace, self._rename)

    def finish_pending_changes(self) -> None:
        """Finish applying changes, if a crash has cut that short."""
        if (self._workspace / PENDING).exists():
            # Taking the lock does that. A read-only workspace is left as it is.
            with suppress(WorkspaceError), self.lock():
                pass

    def remove(self, target: Path) -> None:
        """Delete a file or a folder atomically, by moving it away first."""
        with self.temporary_folder() as folder:
            self._rename(target, folder / "removed")

    @contextmanager
    def temporary_folder(self, mark: str = "") -> Iterator[Path]:
        """Yield an empty folder that is deleted when the block ends. Its name ends in `mark`."""
        folder = self.new_folder(mark)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            self.remove_abandoned()

    @contextmanager
    def reading_folder(self) -> Iterator[Path]:
        """Yield a temporary folder for reading a file, which a read-only workspace needs too.

        Where it can, it lies in the workspace, which clears away what a killed process leaves.
        """
        if os.access(self._folder if self._folder.exists() else self._workspace, os.W_OK):
            with self.temporary_folder() as folder:
                yield folder
        else:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
                yield Path(name)

    def new_folder(self, mark: str = "") -> Path:
        """Return a new, empty folder, which `remove_abandoned` deletes once it is a day old."""
        folder = self._folder / f"{int(time.time())}-{uuid.uuid4().hex}{mark}"
        with self._writing():
            self._folder.mkdir(OWNER_ONLY, exist_ok=True)
            folder.mkdir()
        return folder

    def remove_abandoned(self) -> None:
        """Delete the day-old drafts that killed processes left, as they may hold customer data."""
        # A folder's name starts with the time at which it was made.
        cutoff = str(int(time.time()) - _ABANDONED_AFTER_SECONDS)
        abandoned = [folder for folder in self._folder.glob("*") if folder.name < cutoff]
        for folder in abandoned:
            shutil.rmtree(folder, ignore_errors=True)

    def remove_marked(self, mark: str) -> None:
        """Delete the folders with this `mark`, for a caller who knows that none is in use."""
        for folder in self._folder.glob(f"*{mark}"):
            shutil.rmtree(folder, ignore_errors=True)

    def _rename(self, path: Path, target: Path) -> None:
        # Windows refuses while anyone reads the file, be it another tab or a virus scanner.
        for seconds in _RENAME_RETRY_SECONDS:
            with suppress(PermissionError):
                path.replace(target)
                return
            time.sleep(seconds)
        with self._writing():
            path.replace(target)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Turn a refusal to write into a `WorkspaceError` for the analyst."""
        try:
            yield
        except PermissionError:
            raise WorkspaceError(
                f"Nothing was saved: the workspace in {self._workspace} {READ_ONLY}"
            ) from None


def _flush_to_disk(draft: Path) -> None:
    """Wait until a file, or every file in a folder, has reached the disk."""
    paths = [draft] if draft.is_file() else [path for path in draft.rglob("*") if path.is_file()]
    for path in paths:
        with path.open("r+b") as file:
            os.fsync(file.fileno())


@contextmanager
def reading(path: Path) -> Iterator[Path]:
    """Yield `path`, and turn any failure to read or parse it into a `WorkspaceError`."""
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
        # These are not the file's fault.
        raise
    except Exception as error:
        # Each library has its own kinds of error for a file that it cannot read.
        raise WorkspaceError(
            f"{path} is damaged. Restore it from a backup, or delete it and start again."
        ) from error


def read_record(path: Path, parse: Callable[[bytes], Loaded]) -> Loaded:
    """Read a file of JSON, or raise `WorkspaceError`. The same text is parsed only once.

    A page asks for the same records many times. They are immutable, and so can be shared.
    """
    with reading(path):
        return cast("Loaded", _parse_once(parse, path.read_bytes()))


@lru_cache(maxsize=_REMEMBERED_RECORDS)
def _parse_once(parse: Callable[[bytes], object], text: bytes) -> object:
    return parse(text)


def read_undamaged(read: Callable[[Key], Loaded], keys: Iterable[Key]) -> list[Loaded]:
    """Call `read` for each key, and leave out what is damaged or has just been deleted.

    This is for listings, where one bad record must not hide the others.
    """
    loaded = []
    for key in keys:
        with suppress(WorkspaceError):
            loaded.append(read(key))
    return loaded


def write_parquet(path: Path, table: pd.DataFrame) -> None:
    """Write a table without its index, and with checksums that `read_parquet` verifies."""
    table.to_parquet(path, index=False, write_statistics=False, write_page_checksum=True)


def read_parquet(path: Path) -> pd.DataFrame:
    """Read a table that `write_parquet` wrote, or raise `WorkspaceError` if it is damaged."""
    with reading(path):
        return pd.read_parquet(path, page_checksum_verification=True)


def read_cells(path: Path) -> pd.DataFrame:
    """Read a table of text cells, with each column in the form that takes the least memory."""
    with reading(path):
        metadata = pq.read_metadata(path)
        if is_short_and_wide(metadata.num_rows, metadata.num_columns):
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                cells = file.read()
            text = pa.schema(dict.fromkeys(cells.column_names, pa.large_string()))
            return pd.DataFrame(cells.cast(text).to_pandas())
        names = metadata.schema.names
        with pq.ParquetFile(path, read_dictionary=names, page_checksum_verification=True) as file:
            # Reading one column at a time leaves far less memory behind.
            columns = {
                name: compact_column(file.read([name], use_threads=False).column(0))
                for name in file.schema.names
            }
    return pd.DataFrame(columns, copy=False)
