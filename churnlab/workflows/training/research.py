"""Rerun a paper's experiment one cell at a time, and store each result as it comes.

A cell is one measurement of one model or segment method. A `Replication` is the stored experiment,
with the results of the cells that are done.
"""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from churnlab import DASHBOARD
from churnlab.data.dataset import Dataset, check_has_features
from churnlab.errors import InputError, StoppedError
from churnlab.models.catalogue import MODELS
from churnlab.progress import Progress
from churnlab.research.cells import ExperimentCell, Measurement, PredictionCell
from churnlab.research.drafting import draft_experiment
from churnlab.research.experiment import Experiment
from churnlab.research.papers import PAPERS
from churnlab.research.reuse import reusable_results
from churnlab.research.runner import ExperimentData, measure_cell
from churnlab.research.sizes import EXPERIMENT_SIZES
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workflows.datasets.storing import open_dataset
from churnlab.workflows.training.versions import library_versions
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import ResearchRequest
from churnlab.workspace.records.runs import Replication
from churnlab.workspace.store import Workspace

# It has a JSON file for each paper, with the results on the public files.
SHIPPED_RESULTS_FOLDER = DASHBOARD / "assets" / "research"
_REPLICATION_LIST = TypeAdapter(list[Replication])


class EarlierResults(NamedTuple):
    """Earlier experiments, whose results a new one takes over where its cells are the same.

    Attributes
    ----------
    replications : sequence of Replication
        The experiments, on any datasets.
    changed_names : collection of str
        The models and segment methods whose cells are measured again all the same.
    """

    replications: Sequence[Replication]
    changed_names: Collection[str] = ()


def research_request(stored: StoredDataset, paper: str, full: bool) -> ResearchRequest:
    """Build the request to rerun a paper's experiment, at its quick or `full` size, on a dataset.

    Raises
    ------
    InputError
        If the dataset does not suit the paper.
    """
    check_has_features(stored.roles)
    PAPERS[paper].check_schema(stored.roles)
    return ResearchRequest(
        dataset=stored.id,
        roles=stored.roles,
        paper=paper,
        size="full" if full else "quick",
        value=stored.assumptions.source,
        tenure=stored.assumptions.tenure_column,
    )


def replicate(
    workspace: Workspace,
    request: ResearchRequest,
    progress: Progress,
    dataset: Dataset | None = None,
    earlier: EarlierResults | None = None,
) -> Replication:
    """Measure the cells of a paper's experiment in turn, and store each result.

    The same request resumes where it was stopped, unless the version of churnlab or of a numeric
    library has changed since.

    Parameters
    ----------
    workspace : Workspace
        It holds the request's dataset, and takes the results.
    request : ResearchRequest
        What to do.
    progress : Progress
        It takes the status, and may ask for an early stop.
    dataset : Dataset, optional
        The request's dataset, if the caller has it at hand. Otherwise it is loaded.
    earlier : EarlierResults, optional
        Results to take over, so that only new and changed cells are measured.

    Returns
    -------
    Replication
        The stored experiment. After an early stop, it has the results so far.
    """
    progress.update(stage="Planning the experiment")
    dataset = dataset or open_dataset(workspace, request)
    data = ExperimentData(dataset, request.value, request.tenure)
    replication = _start_or_resume(workspace, request, data.dataset)
    cells = replication.experiment.cells
    reused = _reused_results(replication, earlier) if earlier else {}
    fits_by_cell = [0 if number in reused else cell.fit_count for number, cell in enumerate(cells)]
    resumed_at = len(replication.experiment.results)
    start_seconds = progress.elapsed

    while len(replication.experiment.results) < len(cells) and not progress.stop_requested:
        number = len(replication.experiment.results)
        progress.update(stage=f"Step {number + 1} of {len(cells)}: {_cell_label(cells[number])}")
        if fits_done := sum(fits_by_cell[resumed_at:number]):
            seconds_used = progress.elapsed - start_seconds
            progress.expect_remaining(seconds_used * sum(fits_by_cell[number:]) / fits_done)
        try:
            result = reused.get(number) or measure_cell(cells[number], data, progress.for_subtask())
        except StoppedError:
            break
        replication = _store_result(workspace, replication, result)
    return replication


def rerun_cell(
    workspace: Workspace, request: ResearchRequest, number: int, progress: Progress
) -> list[Measurement]:
    """Measure one cell of an earlier experiment again, to see whether its result repeats.

    The experiment is the user's own latest one for this dataset, paper and size, or else the
    shipped one. `number` counts its cells from 0. Nothing is stored.

    Returns
    -------
    list of Measurement
        The result as it was stored, and the result as it comes out now.
    """
    replication = _find_replication(workspace, request)
    experiment = replication.experiment
    if not 0 <= number < len(experiment.results):
        raise InputError(
            f"That run has the cells 0 to {len(experiment.results) - 1}. Choose one of those."
        )
    original = replication.request
    data = ExperimentData(open_dataset(workspace, original), original.value, original.tenure)
    cell = experiment.cells[number]
    progress.update(stage=_cell_label(cell))
    return [experiment.results[number], measure_cell(cell, data, progress.for_subtask())]


def shipped_replications(paper: str) -> list[Replication]:
    """Return the results on the public files that come with churnlab, for a key of `PAPERS`."""
    return read_replications(SHIPPED_RESULTS_FOLDER / f"{paper}.json")


def replications_to_json(replications: Sequence[Replication]) -> bytes:
    """Return results as JSON in the shipped files' format, which holds no customer's data."""
    return _REPLICATION_LIST.dump_json(list(replications), exclude_defaults=True) + b"\n"


def read_replications(path: Path) -> list[Replication]:
    """Read a file that `replications_to_json` wrote, or raise an InputError if it is none."""
    try:
        return _REPLICATION_LIST.validate_json(path.read_bytes())
    except ValidationError:
        raise InputError(
            f"{path.name} does not hold results of `churnlab replicate`. Give a file that its "
            "--out has written."
        ) from None


def _reused_results(replication: Replication, earlier: EarlierResults) -> dict[int, Measurement]:
    """Return the results to take over by their cell's number, each marked with its release."""
    results = {}
    for other in earlier.replications:
        if _inputs_of(other.request) != _inputs_of(replication.request):
            continue
        reusable = reusable_results(replication.experiment, other.experiment, earlier.changed_names)
        for number, result in reusable.items():
            release = result.release or other.versions["churnlab"]
            is_same_release = release == replication.versions["churnlab"]
            results[number] = result.replace(release=None if is_same_release else release)
    return results


def _inputs_of(request: ResearchRequest) -> tuple[object, ...]:
    """Return what a cell's result depends on besides the cell: the table, and how it is read."""
    roles = [(column.name, column.role) for column in request.roles.columns]
    outcome = request.roles.outcome
    positive = outcome.positive if outcome else None
    return request.dataset, roles, positive, request.value, request.tenure


def _find_replication(workspace: Workspace, request: ResearchRequest) -> Replication:
    """Return the newest stored experiment like the request's, or else the shipped one."""
    newest_first = reversed(workspace.replications.undamaged(request.dataset))
    for replication in [*newest_first, *shipped_replications(request.paper)]:
        if (
            replication.dataset == request.dataset
            and replication.request.paper == request.paper
            and replication.request.size == request.size
        ):
            return replication
    raise InputError(
        f"No {request.size} run of {request.paper} on this file is stored or shipped. Run it first."
    )


def _start_or_resume(
    workspace: Workspace, request: ResearchRequest, dataset: Dataset
) -> Replication:
    """Return the request's stored experiment. If there is none, store it without any result."""
    experiment = draft_experiment(PAPERS[request.paper], dataset, EXPERIMENT_SIZES[request.size])
    versions = library_versions()
    uploads = workspace.uploads(request.dataset)
    fresh = Replication(
        id=_experiment_id(request, experiment, versions),
        dataset=request.dataset,
        name=request.title,
        created=utc_now(),
        request=request,
        files={file.name: _sha256(file.path) for file in uploads},
        versions=versions,
        experiment=experiment,
    )
    replications = workspace.replications
    with workspace.lock():
        if any(folder.name == fresh.id for folder in replications.folders(request.dataset)):
            return replications.get(fresh.id, request.dataset)
        return replications.add(fresh)


def _experiment_id(
    request: ResearchRequest, experiment: Experiment, versions: dict[str, str]
) -> str:
    """Hash all that the results depend on, so that the same experiment gets the same ID again."""
    basis = request.model_dump_json() + experiment.model_dump_json() + str(versions)
    return hashlib.sha256(basis.encode()).hexdigest()[:12]


def _store_result(
    workspace: Workspace, replication: Replication, result: Measurement
) -> Replication:
    """Add the next cell's result to the stored experiment, and return that.

    A command and the dashboard may both be running it. If the other has already stored this cell,
    its record is returned instead, as a cell always gives the same figures.
    """
    experiment = replication.experiment
    with workspace.lock():
        latest = workspace.replications.get(replication.id, replication.dataset)
        if len(latest.experiment.results) > len(experiment.results):
            return latest
        extended = experiment.replace(results=(*experiment.results, result))
        return workspace.replications.update(replication, experiment=extended)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cell_label(cell: ExperimentCell) -> str:
    if isinstance(cell, PredictionCell):
        return MODELS[cell.model].label
    return SEGMENT_METHODS[cell.method].label
