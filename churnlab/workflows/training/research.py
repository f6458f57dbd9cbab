"""Rerun a paper's experiment, a cell at a time, and keep each result as it comes."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from churnlab import DASHBOARD
from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.files.formats.base import InputFile
from churnlab.errors import InputError, StoppedError
from churnlab.models.catalogue import MODELS
from churnlab.progress import Progress
from churnlab.research.cells import ExperimentCell, Measurement, PredictionCell
from churnlab.research.design import EXPERIMENT_SIZES
from churnlab.research.drafting import draft_experiment
from churnlab.research.papers import PAPERS
from churnlab.research.runner import ExperimentData, measure_cell
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.training.versions import library_versions
from churnlab.workspace.records.datasets import Replication, ResearchRequest, StoredDataset, utc_now
from churnlab.workspace.store import Workspace

SHIPPED_RESULTS_FOLDER = DASHBOARD / "assets" / "research"
_SEVERAL = TypeAdapter(list[Replication])


def research_request(stored: StoredDataset, paper: str, full: bool) -> ResearchRequest:
    check_has_features(stored.roles)
    PAPERS[paper].check_schema(stored.roles)
    money = {"value": stored.assumptions.source, "tenure": stored.assumptions.tenure_column}
    return ResearchRequest(
        dataset=stored.id,
        roles=stored.roles,
        paper=paper,
        size="full" if full else "quick",
        **money,
    )


def replicate(
    workspace: Workspace,
    request: ResearchRequest,
    progress: Progress,
    dataset: Dataset | None = None,
) -> Replication:
    """The same request goes on where it was stopped, unless a library has changed since."""
    progress.update(stage="Planning the experiment")
    subject = ExperimentData(
        dataset or open_dataset(workspace, request), request.value, request.tenure
    )
    kept = _begun(workspace, request, subject.dataset)
    cells, first, started = kept.experiment.cells, len(kept.experiment.results), progress.elapsed
    while (number := len(kept.experiment.results)) < len(cells) and not progress.stop_requested:
        progress.update(stage=f"Step {number + 1} of {len(cells)}: {_name(cells[number])}")
        if number > first:
            progress.expect_remaining(
                (progress.elapsed - started) * _cost(cells[number:]) / _cost(cells[first:number])
            )
        try:
            kept = _with_result(
                workspace, kept, measure_cell(cells[number], subject, progress.for_subtask())
            )
        except StoppedError:
            break
    return kept


def rerun_cell(
    workspace: Workspace, request: ResearchRequest, number: int, progress: Progress
) -> list[Measurement]:
    """One cell as it was stored and as it comes out now: of the user's own run, or else of the shipped one."""
    stored = [
        *reversed(workspace.replications.undamaged(request.dataset)),
        *shipped_replications(request.paper),
    ]
    same = (request.dataset, request.paper, request.size)
    kept = next(
        (one for one in stored if (one.dataset, one.request.paper, one.request.size) == same), None
    )
    if kept is None:
        raise InputError(
            f"No {request.size} run of {request.paper} on this file is stored or shipped. Run it first."
        )
    if not 0 <= number < len(kept.experiment.results):
        raise InputError(
            f"That run has the cells 0 to {len(kept.experiment.results) - 1}. Choose one of those."
        )
    subject = ExperimentData(
        open_dataset(workspace, kept.request), kept.request.value, kept.request.tenure
    )
    progress.update(stage=_name(cell := kept.experiment.cells[number]))
    return [kept.experiment.results[number], measure_cell(cell, subject, progress.for_subtask())]


def shipped_replications(paper: str) -> list[Replication]:
    return _SEVERAL.validate_json((SHIPPED_RESULTS_FOLDER / f"{paper}.json").read_bytes())


def replications_to_json(replications: Sequence[Replication]) -> bytes:
    """In the form of the shipped results. It holds figures and the columns' roles, and no customer."""
    return _SEVERAL.dump_json(list(replications), exclude_defaults=True) + b"\n"


def _begun(workspace: Workspace, request: ResearchRequest, dataset: Dataset) -> Replication:
    experiment, libraries = (
        draft_experiment(PAPERS[request.paper], dataset, EXPERIMENT_SIZES[request.size]),
        library_versions(),
    )
    basis = request.model_dump_json() + experiment.model_dump_json() + str(libraries)
    key, files = (
        hashlib.sha256(basis.encode()).hexdigest()[:12],
        _hashes(workspace.uploads(request.dataset)),
    )
    about = {
        "id": key,
        "dataset": request.dataset,
        "name": request.title,
        "created": utc_now(),
        "files": files,
    }
    with workspace.lock():
        if key in [folder.name for folder in workspace.replications.folders(request.dataset)]:
            return workspace.replications.get(key, request.dataset)
        return workspace.replications.add(
            Replication(request=request, versions=libraries, experiment=experiment, **about)
        )


def _with_result(workspace: Workspace, kept: Replication, found: Measurement) -> Replication:
    """The command line and the dashboard may both be at it. Whoever is ahead has the same figures."""
    with workspace.lock():
        latest = workspace.replications.get(kept.id, kept.dataset)
        if len(latest.experiment.results) > len(kept.experiment.results):
            return latest
        results = (*kept.experiment.results, found)
        return workspace.replications.update(
            kept, experiment=kept.experiment.replace(results=results)
        )


def _hashes(files: Sequence[InputFile]) -> dict[str, str]:
    def sha256(path: Path) -> str:
        with path.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()

    return {file.name: sha256(file.path) for file in files}


def _name(cell: ExperimentCell) -> str:
    return (
        MODELS[cell.model].label
        if isinstance(cell, PredictionCell)
        else SEGMENT_METHODS[cell.method].label
    )


def _cost(cells: Sequence[ExperimentCell]) -> int:
    return sum(cell.fit_count for cell in cells)
