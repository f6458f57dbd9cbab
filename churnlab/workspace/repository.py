"""Load and save the things of one kind that are kept beside datasets, such as campaigns."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from churnlab.errors import WorkspaceError
from churnlab.text import quote_names
from churnlab.workspace.files import (
    ScratchFolder,
    read_parquet,
    read_record,
    read_undamaged,
    write_parquet,
)
from churnlab.workspace.records.base import DatasetItem, with_tidy_name

Item = TypeVar("Item", bound=DatasetItem)

# In place of a dataset's ID, this stands for all datasets, because the ID goes into a glob pattern.
ALL_DATASETS = "*"
# The ID of one dataset, or those of several, such as a project's.
Datasets = str | Sequence[str]

_RECORD_FILE = "record.json"
_TABLE_FILE = "table.parquet"


class Repository(Generic[Item]):
    """The stored items of one kind. Each is a folder with a record and perhaps a table.

    Parameters
    ----------
    workspace : Path
        The workspace's folder.
    name : str
        The folder, inside each dataset's, that holds the items.
    record_type : type
        The class of the items' records.
    scratch : ScratchFolder
        The workspace's scratch folder, through which every change goes.
    """

    def __init__(
        self, workspace: Path, name: str, record_type: type[Item], scratch: ScratchFolder
    ) -> None:
        self._datasets_folder = workspace / "datasets"
        self._name = name
        self._record_type = record_type
        self._scratch = scratch

    def all(self, dataset_id: Datasets = ALL_DATASETS) -> list[Item]:
        """Return a dataset's items, oldest first.

        A damaged item raises `WorkspaceError`, because passing over it could put customers on a
        list who must stay off it.
        """
        items = [self._read(folder) for folder in self.folders(dataset_id)]
        return sorted(items, key=lambda item: item.created)

    def undamaged(self, dataset_id: Datasets = ALL_DATASETS) -> list[Item]:
        """Return the items that can be read, oldest first. This is for listings only."""
        items = read_undamaged(self._read, self.folders(dataset_id))
        return sorted(items, key=lambda item: item.created)

    def folders(self, dataset_id: Datasets = ALL_DATASETS) -> list[Path]:
        """Return the folder of each item, damaged or not. A folder's name is its item's ID."""
        ids = [dataset_id] if isinstance(dataset_id, str) else dataset_id
        patterns = [f"{each}/{self._name}/*/" for each in ids]
        return [folder for pattern in patterns for folder in self._datasets_folder.glob(pattern)]

    def get(self, item_id: str, dataset_id: str = ALL_DATASETS) -> Item:
        """Return the item with this ID, or raise `WorkspaceError`."""
        # The ID may have been typed, and must not act as a path or a pattern.
        if item_id.isalnum():
            for folder in self._datasets_folder.glob(f"{dataset_id}/{self._name}/{item_id}"):
                return self._read(folder)
        raise WorkspaceError(
            f"There is no {quote_names([item_id])} among the stored {self._name}. "
            "It may have been deleted."
        )

    def table(
        self, item: Item, read: Callable[[Path], pd.DataFrame] = read_parquet, name: str = "table"
    ) -> pd.DataFrame:
        """Return an item's table, or another of them by its `name`. `read` opens its file."""
        return read(self._folder(item) / f"{name}.parquet")

    def add(
        self,
        item: Item,
        table: pd.DataFrame | None = None,
        other_tables: Mapping[str, pd.DataFrame] | None = None,
    ) -> Item:
        """Store a new item, with its table and any others by their names, and return the item."""
        folder = self._folder(item)
        folder.parent.mkdir(exist_ok=True)
        with self._scratch.atomic_write(folder) as draft:
            draft.mkdir()
            if table is not None:
                write_parquet(draft / _TABLE_FILE, table)
            for name, other in (other_tables or {}).items():
                write_parquet(draft / f"{name}.parquet", other)
            (draft / _RECORD_FILE).write_text(item.model_dump_json(), encoding="utf-8")
        return item

    def update(self, item: Item, **changes: object) -> Item:
        """Set some fields of an item's stored record, and return the changed record."""
        return self.change(item, lambda latest: latest.replace(**with_tidy_name(changes)))

    def update_with_table(self, item: Item, table: pd.DataFrame, **changes: object) -> Item:
        """Replace an item's table, set some fields of its record, and return the changed record.

        The table goes first, so that after a crash in between the record shows the work as undone.
        """
        with self._scratch.lock():
            self._check_exists(item)
            with self._scratch.atomic_write(self._folder(item) / _TABLE_FILE) as draft:
                write_parquet(draft, table)
            return self.update(item, **changes)

    def change(self, item: Item, edit: Callable[[Item], Item]) -> Item:
        """Replace an item's record with the result of `edit`, and return that.

        `edit` gets the record as it is stored now, which another tab or a command may have changed.
        """
        with self._scratch.lock():
            self._check_exists(item)
            changed = edit(self.get(item.id, item.dataset))
            self._scratch.write_text(self._folder(item) / _RECORD_FILE, changed.model_dump_json())
        return changed

    def delete(self, item: Item) -> None:
        """Delete an item with its table, unless it is already gone."""
        folder = self._folder(item)
        with self._scratch.lock():
            if folder.exists():
                self._scratch.remove(folder)

    def _check_exists(self, item: Item) -> None:
        if not self._folder(item).exists():
            raise WorkspaceError("This has been deleted, so it cannot be changed.")

    def _folder(self, item: Item) -> Path:
        return self._datasets_folder / item.dataset / self._name / item.id

    def _read(self, folder: Path) -> Item:
        return read_record(folder / _RECORD_FILE, self._record_type.model_validate_json)
