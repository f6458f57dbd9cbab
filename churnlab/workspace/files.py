"""Write aside, then rename: a reader meets the old state or the new one, never a half-written one."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import pandas as pd
import pyarrow.parquet as pq

from churnlab.data.table import compacted
from churnlab.errors import WorkspaceError

K = TypeVar("K")
T = TypeVar("T")
_ABANDONED_AFTER = 24 * 3600


class Scratch:
    """A folder on the same disk as the workspace, so that a rename out of it is atomic."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write_text(self, target: Path, text: str) -> None:
        with self.aside(target) as draft:
            draft.write_text(text, encoding="utf-8")

    @contextmanager
    def aside(self, target: Path) -> Iterator[Path]:
        """Yield a path at which to build a file or a folder. It becomes `target` if the block succeeds."""
        with self.place() as folder:
            yield (draft := folder / "draft")
            for path in [draft] if draft.is_file() else filter(Path.is_file, draft.rglob("*")):
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            draft.replace(target)

    def new_place(self) -> Path:
        """An empty folder, which is removed after a day at the latest."""
        place = self._folder / f"{int(time.time())}-{uuid.uuid4().hex}"
        place.mkdir(parents=True)
        return place

    def remove(self, target: Path) -> None:
        with self.place() as folder:
            target.replace(folder / "removed")

    @contextmanager
    def place(self) -> Iterator[Path]:
        """An empty folder for as long as the block lasts."""
        place = self.new_place()
        try:
            yield place
        finally:
            # A killed process leaves its drafts behind, and they may hold customer data.
            cutoff = str(int(time.time()) - _ABANDONED_AFTER)
            for stale in [place, *(other for other in self._folder.iterdir() if other.name < cutoff)]:
                shutil.rmtree(stale, ignore_errors=True)


@contextmanager
def opening(path: Path) -> Iterator[Path]:
    try:
        yield path
    except FileNotFoundError:
        raise WorkspaceError(f"{path} is missing. It may have been deleted: add the file or train again.") from None
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise WorkspaceError(f"{path} is damaged. Restore it from a backup, or delete it and start again.") from error


def read_parquet(path: Path) -> pd.DataFrame:
    with opening(path):
        return pd.read_parquet(path)


def read_cells(path: Path) -> pd.DataFrame:
    """A table of text, compacted."""
    with opening(path), pq.ParquetFile(path, read_dictionary=pq.read_schema(path).names) as file:
        # One at a time, which leaves far less memory behind.
        columns = {name: compacted(file.read([name], use_threads=False).column(0)) for name in file.schema.names}
    return pd.DataFrame(columns, copy=False)


def readable(read: Callable[[K], T], keys: Iterable[K]) -> list[T]:
    """One damaged or vanishing record must not hide the others."""
    found = []
    for key in keys:
        with suppress(WorkspaceError):
            found.append(read(key))
    return found
