"""Load and save later files. The newest also keeps its uploads, so that it can be trained on."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from churnlab.data.files.input_file import InputFile
from churnlab.data.ledger import Ledger
from churnlab.data.origin import ReadOptions
from churnlab.data.table import Table
from churnlab.workspace.files import read_cells
from churnlab.workspace.ledger_files import read_ledger, write_ledger
from churnlab.workspace.records.datasets import LaterFile
from churnlab.workspace.repository import Repository

UPLOADS = "uploads"
LEDGER = "ledger"


class LaterFileStore(Repository[LaterFile]):
    """The later files of all datasets."""

    def in_order(self, dataset_id: str) -> list[LaterFile]:
        """Return a dataset's undamaged files by their as-of days, or else as they were stored."""
        files = self.undamaged(dataset_id)
        if all(file.as_of for file in files):
            return sorted(files, key=lambda file: file.day)
        return files

    def cells(self, file: LaterFile) -> Table:
        """Return a file's table of text cells."""
        return Table(
            self.table(file, read_cells),
            file.decimal,
            file.notes,
            as_of=file.as_of,
            set_aside_lines=file.set_aside_lines,
        )

    def uploads(self, file: LaterFile) -> list[InputFile]:
        """Return a later file's uploads as they came, if they are kept."""
        return stored_uploads(file.uploads, self._folder(file) / UPLOADS)

    def keep_uploads(
        self, file: LaterFile, uploads: Sequence[InputFile], reading: ReadOptions
    ) -> None:
        """Keep a file's uploads if it is its dataset's newest, and drop those of all others."""
        with self._scratch.lock():
            *older, newest = self.in_order(file.dataset)
            if newest.id != file.id or newest.uploads:
                return
            folder = self._folder(file) / UPLOADS
            with self._scratch.atomic_write(folder) as draft:
                copy_uploads(uploads, draft)
                if folder.exists():
                    self._scratch.remove(folder)
            self.update(file, uploads=[upload.name for upload in uploads], reading=reading)
            for other in older:
                self.drop_uploads(other)

    def drop_uploads(self, file: LaterFile) -> None:
        """Delete a file's uploads and its ledger. Its table stays."""
        with self._scratch.lock():
            if file.uploads:
                self.update(file, uploads=())
            for name in (UPLOADS, LEDGER):
                if (self._folder(file) / name).exists():
                    self._scratch.remove(self._folder(file) / name)

    def ledger(self, file: LaterFile) -> Ledger | None:
        """Return a file's ledger, if one has been stored."""
        folder = self._folder(file) / LEDGER
        return read_ledger(folder) if folder.exists() else None

    def add_ledger(self, file: LaterFile, ledger: Ledger) -> None:
        """Store a file's ledger, unless it has one."""
        folder = self._folder(file) / LEDGER
        with self._scratch.lock():
            self._check_exists(file)
            if not folder.exists():
                with self._scratch.atomic_write(folder) as draft:
                    write_ledger(draft, ledger)


def copy_uploads(files: Sequence[InputFile], folder: Path) -> None:
    """Copy files into a new folder under their numbers. A record has their names."""
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file.path, folder / str(number))


def stored_uploads(names: Sequence[str], folder: Path) -> list[InputFile]:
    """Return the files that `copy_uploads` has put into a folder, under these names."""
    return [InputFile(name, folder / str(number)) for number, name in enumerate(names)]
