"""Things of one kind that are kept beside datasets, each as a record and perhaps a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd

from churnlab.errors import WorkspaceError
from churnlab.text import quote_names
from churnlab.workspace.files import ScratchFolder, opening, read_parquet, undamaged, write_parquet
from churnlab.workspace.records.datasets import DatasetItem, checked

T = TypeVar("T", bound=DatasetItem)


class Repository(Generic[T]):
    def __init__(self, workspace: Path, name: str, kind: type[T], scratch: ScratchFolder) -> None:
        self._datasets, self._name, self._kind, self._scratch = (
            workspace / "datasets",
            name,
            kind,
            scratch,
        )

    def all(self, dataset_id: str = "*") -> list[T]:
        """Oldest first. A damaged one is an error, as passing over it could put its customers on a list."""
        return sorted(map(self._read, self.folders(dataset_id)), key=lambda item: item.created)

    def undamaged(self, dataset_id: str = "*") -> list[T]:
        """For listings, where a damaged one must not hide the others."""
        return sorted(
            undamaged(self._read, self.folders(dataset_id)), key=lambda item: item.created
        )

    def folders(self, dataset_id: str = "*") -> list[Path]:
        return list(self._datasets.glob(f"{dataset_id}/{self._name}/*/"))

    def get(self, item_id: str, dataset_id: str = "*") -> T:
        folders = (
            self._datasets.glob(f"{dataset_id}/{self._name}/{item_id}")
            if item_id.isalnum()
            else iter(())
        )
        if folder := next(folders, None):
            return self._read(folder)
        raise WorkspaceError(
            f"There is no {quote_names([item_id])} among the stored {self._name}. It may have been deleted."
        )

    def table(self, item: T, read: Callable[[Path], pd.DataFrame] = read_parquet) -> pd.DataFrame:
        return read(self._folder(item) / "table.parquet")

    def add(self, item: T, table: pd.DataFrame | None = None) -> T:
        self._folder(item).parent.mkdir(exist_ok=True)
        with self._scratch.atomic_write(self._folder(item)) as draft:
            draft.mkdir()
            if table is not None:
                write_parquet(draft / "table.parquet", table)
            (draft / "record.json").write_text(item.model_dump_json(), encoding="utf-8")
        return item

    def update(self, item: T, **changes: object) -> T:
        return self.change(item, lambda latest: latest.replace(**checked(changes)))

    def change(self, item: T, how: Callable[[T], T]) -> T:
        """`how` gets the item as it is stored now, which another tab or a command may have changed."""
        with self._scratch.lock():
            changed = how(self.get(item.id, item.dataset))
            self._scratch.write_text(self._folder(item) / "record.json", changed.model_dump_json())
        return changed

    def delete(self, item: T) -> None:
        with self._scratch.lock():
            if self._folder(item).exists():
                self._scratch.remove(self._folder(item))

    def _folder(self, item: T) -> Path:
        return self._datasets / item.dataset / self._name / item.id

    def _read(self, folder: Path) -> T:
        with opening(folder / "record.json") as path:
            return self._kind.model_validate_json(path.read_bytes())
