"""The workspace folder. docs/workspace.md describes its format."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import TypeAdapter

from churnlab.data.files.formats.base import InputFile
from churnlab.data.origin import Origin
from churnlab.data.schema import Schema
from churnlab.data.table import Table
from churnlab.errors import WorkspaceError
from churnlab.evaluation.splits import Split
from churnlab.models.ensemble import Ensemble
from churnlab.models.report import TrainedModel
from churnlab.models.survival.hazard import HazardModel
from churnlab.segments.segmenter import Segmenter
from churnlab.segments.solutions import SweepResult, SweepTables
from churnlab.text import quote_names
from churnlab.workspace.checksums import verify, write_checksums
from churnlab.workspace.files import (
    PRIVATE,
    ScratchFolder,
    opening,
    read_cells,
    read_parquet,
    undamaged,
    write_parquet,
)
from churnlab.workspace.job_queue import JobQueue
from churnlab.workspace.model_files import read_ensemble, write_ensemble
from churnlab.workspace.records.datasets import (
    Campaign,
    DoNotContactList,
    LaterFile,
    Replication,
    Run,
    SegmentRun,
    StoredDataset,
    TrainRun,
    checked,
)
from churnlab.workspace.repository import Repository

FORMAT_VERSION = 9

_RUN: TypeAdapter[Run] = TypeAdapter(Run)


def hash_table(table: Table) -> str:
    """Of a table that was just read: a hash of names and cells, the same however it was encoded or separated."""
    digest = hashlib.sha256(table.decimal.encode())
    for name, cells in table.cells.items():
        if table.is_built and isinstance(cells.dtype, pd.CategoricalDtype):
            digest.update(cells.cat.codes.to_numpy().tobytes())
            cells = cells.cat.categories
        text = pa.chunked_array(pa.array(cells)).cast(pa.large_string()).combine_chunks()
        joined = pc.binary_join(
            pa.LargeListArray.from_arrays([0, len(text)], text), pa.scalar("\0", text.type)
        )
        for part in (f"{name}\0".encode(), joined[0].as_buffer(), b"\0\0"):
            digest.update(part)
    return digest.hexdigest()[:16]


def split_key(schema: Schema) -> str:
    """Runs share a split, and can be compared, when they have the same outcome, customer ID and period."""
    outcome = schema.required_outcome()
    basis = [outcome.column, outcome.positive, schema.id_column, *schema.period, *outcome.also]
    return hashlib.sha256(json.dumps(basis).encode()).hexdigest()[:12]


def new_id() -> str:
    return secrets.token_hex(4)


class Workspace:
    def __init__(self, folder: Path | None = None) -> None:
        """Open `folder`, else CHURNLAB_HOME, else the user's data folder, and create it if need be."""
        chosen = (
            folder
            or os.environ.get("CHURNLAB_HOME")
            or platformdirs.user_data_dir("churnlab", appauthor=False)
        )
        self.folder = Path(chosen).expanduser().resolve()
        self.jobs = JobQueue(self.folder)
        self.scratch = ScratchFolder(self.folder)
        self.lock = self.scratch.lock
        self.later_files = Repository(self.folder, "later", LaterFile, self.scratch)
        self.do_not_contact = Repository(
            self.folder, "do-not-contact", DoNotContactList, self.scratch
        )
        self.campaigns = Repository(self.folder, "campaigns", Campaign, self.scratch)
        self.replications = Repository(self.folder, "experiments", Replication, self.scratch)
        self._verified: set[str] = set()
        self._check_format()
        self.scratch.remove_abandoned()

    # Datasets

    def datasets(self) -> list[StoredDataset]:
        """Newest first."""
        found = undamaged(self.dataset, (folder.name for folder in self.folder.glob("datasets/*/")))
        return sorted(found, key=lambda dataset: dataset.created, reverse=True)

    def has_dataset(self, dataset_id: str) -> bool:
        return self._dataset_folder(dataset_id).is_dir()

    def dataset(self, dataset_id: str) -> StoredDataset:
        if not self.has_dataset(dataset_id):
            raise WorkspaceError(
                "This dataset has been deleted. Upload its file again to go on with it."
            )
        with opening(self._dataset_folder(dataset_id) / "dataset.json") as path:
            return StoredDataset.model_validate_json(path.read_bytes())

    def table(self, dataset_id: str) -> Table:
        stored = self.dataset(dataset_id)
        cells = read_cells(self._dataset_folder(dataset_id) / "table.parquet")
        return Table(cells, stored.decimal, stored.notes, as_of=stored.roles.as_of)

    def later_table(self, dataset_id: str, table_hash: str) -> Table:
        later = self.later_files.get(table_hash, dataset_id)
        return Table(
            self.later_files.table(later, read_cells), later.decimal, later.notes, as_of=later.as_of
        )

    def add_dataset(
        self, stored: StoredDataset, table: Table, files: Sequence[InputFile]
    ) -> StoredDataset:
        """A table that is already stored stays as it is, and gets its files if it has none."""
        folder = self._dataset_folder(stored.id)
        with self.lock():
            if not self.has_dataset(stored.id):
                with self.scratch.atomic_write(folder) as draft:
                    draft.mkdir()
                    with ThreadPoolExecutor(1) as meanwhile:
                        copying = meanwhile.submit(_copy, files, draft / "uploads")
                        write_parquet(draft / "table.parquet", table.cells)
                        copying.result()
                    (draft / "dataset.json").write_text(
                        stored.model_dump_json(indent=1), encoding="utf-8"
                    )
        kept = self.dataset(stored.id)
        return (
            kept if kept.origin else self.set_uploads(stored.id, files, stored.origin, kept.notes)
        )

    def set_uploads(
        self,
        dataset_id: str,
        files: Sequence[InputFile],
        origin: Origin | None,
        notes: tuple[str, ...],
    ) -> StoredDataset:
        """Other files, or another reading of them, that give the same table."""
        folder = self._dataset_folder(dataset_id) / "uploads"
        with self.lock(), self.scratch.atomic_write(folder) as draft:
            _copy(files, draft)
            if folder.exists():
                self.scratch.remove(folder)
        return self.update_dataset(dataset_id, origin=origin, notes=notes)

    def uploads(self, dataset_id: str) -> list[InputFile]:
        """The files as they were uploaded."""
        origin, folder = (
            self.dataset(dataset_id).origin,
            self._dataset_folder(dataset_id) / "uploads",
        )
        return [
            InputFile(name, folder / str(number))
            for number, name in enumerate(origin.uploads if origin else ())
        ]

    def update_dataset(self, dataset_id: str, **changes: Any) -> StoredDataset:
        with self.lock():
            changed = self.dataset(dataset_id).replace(**checked(changes))
            self.scratch.write_text(
                self._dataset_folder(dataset_id) / "dataset.json", changed.model_dump_json(indent=1)
            )
        return changed

    def delete_dataset(self, dataset_id: str) -> None:
        """Its runs, jobs, campaigns, experiments and later files go with it."""
        with self.lock():
            self.scratch.remove(self._dataset_folder(self.dataset(dataset_id).id))
            self.jobs.delete_for_dataset(dataset_id)

    # Splits

    def split(self, dataset_id: str, key: str) -> Split:
        table = read_parquet(self._split_path(dataset_id, key))
        return Split(**{name: values.to_numpy() for name, values in table.items()})

    def get_or_create_split(self, dataset_id: str, key: str, make: Callable[[], Split]) -> Split:
        """The stored split. The first run to ask makes it."""
        if not (path := self._split_path(dataset_id, key)).exists():
            table = pd.DataFrame(vars(make()))
            with self._adding_to(dataset_id), self.scratch.atomic_write(path) as draft:
                write_parquet(draft, table)
        return self.split(dataset_id, key)

    # Runs

    def runs(self, dataset_id: str = "*") -> list[Run]:
        """Oldest first."""
        found = undamaged(
            self.run, (folder.name for folder in self.folder.glob(f"datasets/{dataset_id}/runs/*/"))
        )
        return sorted(found, key=lambda run: run.created)

    def run(self, run_id: str) -> Run:
        folder = self._run_folder(run_id)
        if run_id not in self._verified:
            verify(folder)
            self._verified.add(run_id)
        with opening(folder / "run.json") as path:
            return _RUN.validate_json(path.read_bytes())

    def damaged_folders(self, dataset_id: str = "*") -> list[Path]:
        """Folders that do not open. The lists above leave these out."""
        # The folders come first, or one that a job adds meanwhile would pass for damaged.
        folders = [
            *self.folder.glob(f"datasets/{dataset_id}/"),
            *self.folder.glob(f"datasets/{dataset_id}/runs/*/"),
        ]
        opened = {dataset.id for dataset in self.datasets()} | {
            run.id for run in self.runs(dataset_id)
        }
        for shelf in (self.later_files, self.do_not_contact, self.campaigns, self.replications):
            folders += shelf.folders(dataset_id)
            opened |= {item.id for item in shelf.undamaged(dataset_id)}
        return [folder for folder in folders if folder.name not in opened and folder.exists()]

    def add_segment_run(self, run: SegmentRun, found: SweepResult) -> None:
        with self._new_run(run) as draft:
            write_parquet(draft / "members.parquet", found.tables.members)
            write_parquet(draft / "sample.parquet", found.tables.sample)
            for k, segmenter in found.segmenters.items():
                (draft / f"segmenter-{k}.json").write_text(
                    segmenter.model_dump_json(), encoding="utf-8"
                )

    def add_train_run(
        self, run: TrainRun, models: Sequence[TrainedModel], hazard: HazardModel | None
    ) -> None:
        with self._new_run(run) as draft:
            if hazard:
                (draft / "hazard.json").write_text(hazard.model_dump_json(), encoding="utf-8")
            for model in models:
                (folder := draft / model.report.key).mkdir()
                write_parquet(folder / "predictions.parquet", model.predictions)
                write_ensemble(folder, model.ensemble)

    def update_run(self, run_id: str, **changes: Any) -> None:
        self._change_run(run_id, lambda run: run.replace(**checked(changes)))

    def rename_segment(self, run_id: str, k: int, index: int, name: str) -> None:
        self._change_run(
            run_id, lambda run: run.replace(sweep=run.sweep.with_segment_name(k, index, name))
        )

    def delete_run(self, run_id: str) -> None:
        with self.lock():
            self.scratch.remove(self._run_folder(run_id))

    def sweep_tables(self, run_id: str) -> SweepTables:
        folder = self._run_folder(run_id)
        return SweepTables(
            read_parquet(folder / "members.parquet"), read_parquet(folder / "sample.parquet")
        )

    def segmenter(self, run_id: str, k: int) -> Segmenter:
        with opening(self._run_folder(run_id) / f"segmenter-{k}.json") as path:
            return Segmenter.model_validate_json(path.read_bytes())

    def predictions(self, run_id: str, model_key: str) -> pd.DataFrame:
        return read_parquet(self._run_folder(run_id) / model_key / "predictions.parquet")

    def hazard_model(self, run_id: str) -> HazardModel:
        """Only a run on snapshots has one."""
        with opening(self._run_folder(run_id) / "hazard.json") as path:
            return HazardModel.model_validate_json(path.read_bytes())

    def ensemble(self, run_id: str, model_key: str) -> Ensemble:
        # Anew, as a server may have been running for weeks.
        self._verified.discard(run_id)
        with opening(self._run_folder(self.run(run_id).id) / model_key) as folder:
            return read_ensemble(folder)

    def _change_run(self, run_id: str, change: Callable[[Any], Run]) -> None:
        with self.lock():
            self.scratch.write_text(
                self._run_folder(run_id) / "run.json", change(self.run(run_id)).model_dump_json()
            )

    @contextmanager
    def _new_run(self, run: Run) -> Iterator[Path]:
        runs = self._dataset_folder(run.request.dataset) / "runs"
        with (
            self._adding_to(run.request.dataset),
            self.scratch.atomic_write(runs / run.id) as draft,
        ):
            runs.mkdir(exist_ok=True)
            draft.mkdir()
            yield draft
            write_checksums(draft)
            # It has no checksum, as renaming changes it.
            (draft / "run.json").write_text(run.model_dump_json(), encoding="utf-8")

    @contextmanager
    def _adding_to(self, dataset_id: str) -> Iterator[None]:
        """It may be deleted while a command works on it. Waiting for the lock instead could cost a finished run."""
        try:
            yield
        except FileNotFoundError:
            self.dataset(dataset_id)
            raise

    def _dataset_folder(self, dataset_id: str) -> Path:
        return self.folder / "datasets" / dataset_id

    def _split_path(self, dataset_id: str, key: str) -> Path:
        return self._dataset_folder(dataset_id) / f"split-{key}.parquet"

    def _run_folder(self, run_id: str) -> Path:
        if run_id.isalnum() and (
            found := next(self.folder.glob(f"datasets/*/runs/{run_id}"), None)
        ):
            return found
        raise WorkspaceError(
            f"There is no run {quote_names([run_id])}. It may have been deleted; churnlab runs lists them."
        )

    def _check_format(self) -> None:
        marker = self.folder / "workspace.json"
        if not marker.exists():
            self.folder.mkdir(PRIVATE, parents=True, exist_ok=True)
            (self.folder / "datasets").mkdir(PRIVATE, exist_ok=True)
            self.scratch.write_text(marker, json.dumps({"format": FORMAT_VERSION}))
        with opening(marker):
            version = int(json.loads(marker.read_bytes())["format"])
        if version > FORMAT_VERSION:
            raise WorkspaceError(
                f"The workspace in {self.folder} was written by a newer churnlab (format {version}). "
                "Upgrade churnlab, or set CHURNLAB_HOME to another folder."
            )
        if version < FORMAT_VERSION:
            # Records are brought up to date as they are read. The mark keeps older releases from taking newer ones
            # for damage. Where it cannot be written, nothing else can be.
            with suppress(OSError, WorkspaceError):
                self.scratch.write_text(marker, json.dumps({"format": FORMAT_VERSION}))


def _copy(files: Sequence[InputFile], folder: Path) -> None:
    folder.mkdir()
    for number, file in enumerate(files):
        shutil.copyfile(file.path, folder / str(number))
