"""`Workspace`, through which everything is loaded and saved. docs/workspace.md shows its files."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import platformdirs

from churnlab.data.files.input_file import InputFile
from churnlab.data.ledger import Ledger
from churnlab.data.origin import Origin
from churnlab.data.table import Table
from churnlab.errors import WorkspaceError
from churnlab.evaluation.splits import Split
from churnlab.models.ensemble import Ensemble
from churnlab.models.report import TrainedModel
from churnlab.models.survival.hazard import HazardModel
from churnlab.segments.segmenter import Segmenter
from churnlab.segments.solutions import SweepResult, SweepTables
from churnlab.text import quote_names
from churnlab.workspace import run_files
from churnlab.workspace.checksums import write_checksums
from churnlab.workspace.files import (
    ScratchFolder,
    read_cells,
    read_parquet,
    read_record,
    read_undamaged,
    reading,
    write_parquet,
)
from churnlab.workspace.format_version import prepare_folder
from churnlab.workspace.job_queue import JobQueue
from churnlab.workspace.later_file_store import (
    LEDGER,
    UPLOADS,
    LaterFileStore,
    copy_uploads,
    stored_uploads,
)
from churnlab.workspace.ledger_files import read_ledger, write_ledger
from churnlab.workspace.model_files import read_ensemble
from churnlab.workspace.project_store import ProjectStore
from churnlab.workspace.records.base import with_tidy_name
from churnlab.workspace.records.campaigns import Campaign, DoNotContactList
from churnlab.workspace.records.datasets import LaterFile, StoredDataset
from churnlab.workspace.records.projects import PastForecast
from churnlab.workspace.records.runs import Replication, Run, SegmentRun, TrainRun
from churnlab.workspace.records.uplift import UpliftRun
from churnlab.workspace.reported_id_files import ReportedIdFiles
from churnlab.workspace.repository import ALL_DATASETS, Repository
from churnlab.workspace.run_reader import RunReader

# What a dataset's folder holds, beside its splits, runs and repositories.
_DATASET_RECORD = "dataset.json"
_DATASET_TABLE = "table.parquet"


class Workspace:
    """The folder in which churnlab keeps datasets, runs, campaigns and jobs.

    Several tabs, commands and workers may use one folder at once. Each call reads what is stored
    now. What is missing or damaged raises `WorkspaceError`.

    Parameters
    ----------
    folder : Path, optional
        The folder to open, which is created if need be. The default is the one that CHURNLAB_HOME
        names, or else the user's data folder.

    Attributes
    ----------
    jobs : JobQueue
        The dashboard's background jobs.
    projects : ProjectStore
        Which datasets belong to one business, and how that is refreshed.
    later_files, do_not_contact, campaigns, uplift_runs, replications, forecasts : Repository
        The items of each kind that are kept beside datasets.
    reported_ids : ReportedIdFiles
        Who has left or opted out according to each stored file.
    scratch : ScratchFolder
        The place for temporary files.
    lock : callable
        `with workspace.lock():` keeps other writers out until the block ends.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = Path(folder or _default_folder()).expanduser().resolve()
        self.jobs = JobQueue(self.folder)
        self.scratch = ScratchFolder(self.folder)
        self.lock = self.scratch.lock
        self.projects = ProjectStore(self.folder, self.scratch)
        self.later_files = LaterFileStore(self.folder, "later", LaterFile, self.scratch)
        self.do_not_contact = Repository(
            self.folder, "do-not-contact", DoNotContactList, self.scratch
        )
        self.campaigns = Repository(self.folder, "campaigns", Campaign, self.scratch)
        self.uplift_runs = Repository(self.folder, "uplift", UpliftRun, self.scratch)
        self.replications = Repository(self.folder, "experiments", Replication, self.scratch)
        self.forecasts = Repository(self.folder, "forecasts", PastForecast, self.scratch)
        self.reported_ids = ReportedIdFiles(self.folder, self.scratch)
        self._run_reader = RunReader()
        prepare_folder(self.folder, self.scratch)
        self.scratch.finish_pending_changes()
        self.scratch.remove_abandoned()

    @property
    def repositories(self) -> tuple[Repository[Any], ...]:
        """The repository of every kind of item that is kept beside datasets."""
        return (
            self.later_files,
            self.do_not_contact,
            self.campaigns,
            self.uplift_runs,
            self.replications,
            self.forecasts,
        )

    def damaged_folders(
        self, dataset_id: str = ALL_DATASETS, verify_runs: bool = True
    ) -> list[Path]:
        """Return the folders of the datasets, runs and items that do not open.

        Without `verify_runs`, damage to a run's files counts only once opening it has shown that.
        """
        # The folders are listed first, or one that a job adds meanwhile would pass for damaged.
        folders = [*self.folder.glob(f"datasets/{dataset_id}/"), *self._run_folders(dataset_id)]
        folders += self.projects.folders()
        opened_ids = {dataset.id for dataset in self.datasets()}
        opened_ids |= {project.id for project in self.projects.undamaged()}
        read_run = self._run_reader.verified if verify_runs else self._run_reader.listed
        opened_ids |= {run.id for run in read_undamaged(read_run, self._run_folders(dataset_id))}
        for repository in self.repositories:
            folders += repository.folders(dataset_id)
            opened_ids |= {item.id for item in repository.undamaged(dataset_id)}
        return [folder for folder in folders if folder.name not in opened_ids and folder.exists()]

    # Datasets

    def datasets(self) -> list[StoredDataset]:
        """Return the undamaged datasets, newest first."""
        ids = (folder.name for folder in self.folder.glob("datasets/*/"))
        datasets = read_undamaged(self.dataset, ids)
        return sorted(datasets, key=lambda dataset: dataset.created, reverse=True)

    def has_dataset(self, dataset_id: str) -> bool:
        """Return whether the dataset is stored, be it damaged or not."""
        return self._dataset_folder(dataset_id).is_dir()

    def dataset(self, dataset_id: str) -> StoredDataset:
        """Return a dataset's record, without reading its table."""
        if not self.has_dataset(dataset_id):
            raise WorkspaceError(
                "This dataset has been deleted. Upload its file again to go on with it."
            )
        path = self._dataset_folder(dataset_id) / _DATASET_RECORD
        return read_record(path, StoredDataset.model_validate_json)

    def table(self, dataset_id: str) -> Table:
        """Return a dataset's table of text cells."""
        stored = self.dataset(dataset_id)
        cells = read_cells(self._dataset_folder(dataset_id) / _DATASET_TABLE)
        set_aside = stored.origin.set_aside_amounts if stored.origin else ()
        return Table(
            cells,
            stored.decimal,
            stored.notes,
            as_of=stored.roles.as_of,
            set_aside_lines=set_aside,
            built_columns=stored.related.columns if stored.related else (),
        )

    def later_table(self, dataset_id: str, table_hash: str) -> Table:
        """Return the table of one of a dataset's later files."""
        return self.later_files.cells(self.later_files.get(table_hash, dataset_id))

    def uploads(self, dataset_id: str) -> list[InputFile]:
        """Return a dataset's files as they were uploaded. A dataset from format 1 has none."""
        origin = self.dataset(dataset_id).origin
        names = origin.uploads if origin else ()
        return stored_uploads(names, self._dataset_folder(dataset_id) / UPLOADS)

    def add_dataset(
        self, stored: StoredDataset, table: Table, files: Sequence[InputFile]
    ) -> StoredDataset:
        """Store a dataset with its table and uploaded files, and return its record.

        A dataset that is already stored stays as it is, except that it gets files if it has none.
        """
        with self.lock():
            if not self.has_dataset(stored.id):
                with self.scratch.atomic_write(self._dataset_folder(stored.id)) as draft:
                    _write_dataset(draft, stored, table, files)
        kept = self.dataset(stored.id)
        if kept.origin:
            return kept
        return self.set_uploads(stored.id, files, stored.origin, kept.notes)

    def ledger(self, dataset_id: str) -> Ledger | None:
        """Return the ledger of a dataset with dates. One from before format 15 has none yet."""
        folder = self._dataset_folder(dataset_id) / LEDGER
        return read_ledger(folder) if folder.exists() else None

    def add_ledger(self, dataset_id: str, ledger: Ledger) -> None:
        """Store a dataset's ledger, unless it has one."""
        folder = self._dataset_folder(dataset_id) / LEDGER
        with self.lock(), self._adding_to(dataset_id):
            if not folder.exists():
                with self.scratch.atomic_write(folder) as draft:
                    write_ledger(draft, ledger)

    def set_uploads(
        self,
        dataset_id: str,
        files: Sequence[InputFile],
        origin: Origin | None,
        notes: tuple[str, ...],
    ) -> StoredDataset:
        """Replace a dataset's files, or the way they are read, where the table stays the same."""
        folder = self._dataset_folder(dataset_id) / UPLOADS
        with self.lock(), self.scratch.atomic_write(folder) as draft:
            copy_uploads(files, draft)
            if folder.exists():
                self.scratch.remove(folder)
        return self.update_dataset(dataset_id, origin=origin, notes=notes)

    def update_dataset(self, dataset_id: str, **changes: Any) -> StoredDataset:
        """Set some fields of a dataset's record, and return the changed record."""
        path = self._dataset_folder(dataset_id) / _DATASET_RECORD
        with self.lock():
            changed = self.dataset(dataset_id).replace(**with_tidy_name(changes))
            self.scratch.write_text(path, changed.model_dump_json(indent=1))
        return changed

    def delete_dataset(self, dataset_id: str) -> None:
        """Delete a dataset with its runs, jobs and all the items that are kept beside it.

        Its project goes on with the dataset before, or goes too if there is none.
        """
        with self.lock():
            stored = self.dataset(dataset_id)
            project = self.projects.of(dataset_id)
            others = [other for other in project.datasets if other != dataset_id]
            if not others:
                self.projects.delete(project)
            self.scratch.remove(self._dataset_folder(stored.id))
            self.jobs.delete_for_dataset(dataset_id)
            if others:
                self.projects.update(others[-1], datasets=others)
            if others and project.current == dataset_id:
                self.update_dataset(others[-1], name=stored.name)

    def project_campaigns(self, dataset_id: str) -> list[Campaign]:
        """Return the undamaged campaigns of a dataset's whole project, oldest first."""
        return self.campaigns.undamaged(self.projects.of(dataset_id).datasets)

    # Splits

    def split(self, dataset_id: str, key: str) -> Split:
        """Return the split into folds and test rows that is stored under a `split_key`."""
        table = read_parquet(self._split_path(dataset_id, key))
        return Split(**{name: values.to_numpy() for name, values in table.items()})

    def get_or_create_split(self, dataset_id: str, key: str, make: Callable[[], Split]) -> Split:
        """Return a stored split. The first run to ask for it calls `make` and stores the result."""
        path = self._split_path(dataset_id, key)
        if not path.exists():
            table = pd.DataFrame(vars(make()))
            with self._adding_to(dataset_id), self.scratch.atomic_write(path) as draft:
                write_parquet(draft, table)
        return self.split(dataset_id, key)

    # Runs

    def runs(self, dataset_id: str = ALL_DATASETS) -> list[Run]:
        """Return a dataset's runs, oldest first, without first models that have been replaced.

        A run is left out if its record is damaged, or if `run` has found its files to be.
        """
        runs = read_undamaged(self._run_reader.listed, self._run_folders(dataset_id))
        replaced = {run.replaces for run in runs if isinstance(run, TrainRun)}
        return sorted((run for run in runs if run.id not in replaced), key=lambda run: run.created)

    def has_run(self, run_id: str) -> bool:
        """Return whether the run is stored, be it damaged or not."""
        return any(folder.name == run_id for folder in self._run_folders(ALL_DATASETS))

    def run(self, run_id: str) -> Run:
        """Return a run's record. The first call for a run also verifies its files' checksums."""
        return self._run_reader.verified(self._run_folder(run_id))

    def add_segment_run(self, run: SegmentRun, result: SweepResult) -> None:
        """Store a segment run with its tables and segmenters."""
        with self._new_run(run) as draft:
            run_files.write_segments(draft, result)

    def add_train_run(
        self, run: TrainRun, models: Sequence[TrainedModel], hazard: HazardModel | None
    ) -> None:
        """Store a training run with its fitted models and their predictions."""
        with self._new_run(run) as draft:
            run_files.write_models(draft, models, hazard)

    def update_run(self, run_id: str, **changes: Any) -> None:
        """Set some fields of a run's record, such as its name or its chosen `k`."""
        self._change_run(run_id, lambda run: run.replace(**with_tidy_name(changes)))

    def rename_segment(self, run_id: str, k: int, index: int, name: str) -> None:
        """Rename one of a run's `k` segments. An empty name brings the automatic one back."""
        self._change_run(
            run_id, lambda run: run.replace(sweep=run.sweep.with_segment_name(k, index, name))
        )

    def delete_run(self, run_id: str) -> None:
        """Delete a run with all its files, even if it is damaged. Its first model goes with it."""
        with self.lock():
            folder = self._run_folder(run_id)
            for run in read_undamaged(self._run_reader.listed, [folder]):
                if isinstance(run, TrainRun) and run.replaces and self.has_run(run.replaces):
                    self.scratch.remove(self._run_folder(run.replaces))
            self.scratch.remove(folder)

    def sweep_tables(self, run_id: str) -> SweepTables:
        """Return a segment run's tables: each row's segments, and the sample for the map."""
        folder = self._verified_folder(run_id)
        members = read_parquet(folder / run_files.MEMBERS)
        sample = read_parquet(folder / run_files.SAMPLE)
        return SweepTables(members, sample)

    def segmenter(self, run_id: str, k: int) -> Segmenter:
        """Return the segmenter that places a customer in one of a run's `k` segments."""
        with reading(self._verified_folder(run_id) / run_files.segmenter_file(k)) as path:
            return Segmenter.model_validate_json(path.read_bytes())

    def predictions(self, run_id: str, model_key: str) -> pd.DataFrame:
        """Return each row's out-of-fold `probability`, and each test row's `test_probability`."""
        return read_parquet(self._verified_folder(run_id) / model_key / run_files.PREDICTIONS)

    def hazard_model(self, run_id: str) -> HazardModel:
        """Return a run's hazard model. Only a run on snapshots has one."""
        with reading(self._verified_folder(run_id) / run_files.HAZARD_MODEL) as path:
            return HazardModel.model_validate_json(path.read_bytes())

    def ensemble(self, run_id: str, model_key: str) -> Ensemble:
        """Return one of a run's fitted models."""
        # The checksums are verified anew, as a server may have been running for weeks.
        run_folder = self._run_folder(run_id)
        self._run_reader.verified(run_folder, anew=True)
        with reading(run_folder / model_key) as folder:
            return read_ensemble(folder)

    def _verified_folder(self, run_id: str) -> Path:
        folder = self._run_folder(run_id)
        self._run_reader.verified(folder)
        return folder

    def _change_run(self, run_id: str, edit: Callable[[Any], Run]) -> None:
        with self.lock():
            if not self.has_run(run_id):
                raise WorkspaceError("This run has been deleted, so it cannot be changed.")
            path = self._run_folder(run_id) / run_files.RECORD
            self.scratch.write_text(path, edit(self.run(run_id)).model_dump_json())

    @contextmanager
    def _new_run(self, run: Run) -> Iterator[Path]:
        """Yield a folder for a run's files, which then becomes the stored run."""
        dataset_id = run.request.dataset
        folder = self._dataset_folder(dataset_id) / "runs" / run.id
        with self._adding_to(dataset_id), self.scratch.atomic_write(folder) as draft:
            folder.parent.mkdir(exist_ok=True)
            draft.mkdir()
            yield draft
            write_checksums(draft)
            # The record comes last and has no checksum, because renaming the run changes it.
            (draft / run_files.RECORD).write_text(run.model_dump_json(), encoding="utf-8")

    @contextmanager
    def _adding_to(self, dataset_id: str) -> Iterator[None]:
        """Tell the analyst if a write fails because the dataset was deleted in the meantime.

        Taking the lock instead could time out, and that would cost a finished run.
        """
        try:
            yield
        except FileNotFoundError:
            self.dataset(dataset_id)  # This raises the better error if the dataset is gone.
            raise

    # Paths

    def _dataset_folder(self, dataset_id: str) -> Path:
        return self.folder / "datasets" / dataset_id

    def _split_path(self, dataset_id: str, key: str) -> Path:
        return self._dataset_folder(dataset_id) / f"split-{key}.parquet"

    def _run_folders(self, dataset_id: str) -> Iterator[Path]:
        return self.folder.glob(f"datasets/{dataset_id}/runs/*/")

    def _run_folder(self, run_id: str) -> Path:
        # The ID may have been typed, and must not act as a path or a pattern.
        if run_id.isalnum():
            for folder in self.folder.glob(f"datasets/*/runs/{run_id}"):
                return folder
        raise WorkspaceError(
            f"There is no run {quote_names([run_id])}. "
            "It may have been deleted; churnlab runs lists them."
        )


def _default_folder() -> str:
    configured = os.environ.get("CHURNLAB_HOME")
    return configured or platformdirs.user_data_dir("churnlab", appauthor=False)


def _write_dataset(
    folder: Path, stored: StoredDataset, table: Table, files: Sequence[InputFile]
) -> None:
    """Make a new dataset's folder. To save time, the files are copied as the table is written."""
    folder.mkdir()
    with ThreadPoolExecutor(1) as pool:
        copying = pool.submit(copy_uploads, files, folder / UPLOADS)
        write_parquet(folder / _DATASET_TABLE, table.cells)
        copying.result()
    (folder / _DATASET_RECORD).write_text(stored.model_dump_json(indent=1), encoding="utf-8")
