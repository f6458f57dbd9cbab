"""Train on a project's newest export with all earlier choices."""

from collections.abc import Sequence

from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import Upload
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.workflows.datasets.exports import newest_export
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.datasets.storing import has_work
from churnlab.workflows.projects.history import update_history
from churnlab.workflows.projects.sources import set_source
from churnlab.workflows.projects.succession import check_flag_moves_on, check_not_before
from churnlab.workflows.scoring.customers import open_recommended_model
from churnlab.workflows.training.requests import analysis_requests
from churnlab.workspace.records.base import with_tidy_name
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import Request, SegmentRequest, TrainRequest
from churnlab.workspace.segment_runs import open_current_segment_run, renewed_request
from churnlab.workspace.store import Workspace


def add_newest_export(workspace: Workspace, earlier: StoredDataset) -> StoredDataset:
    """Make a dataset's newest later file the current dataset of its project.

    Raises
    ------
    InputError
        If there is no such file, or it has no outcome to learn from.
    """
    newest = newest_export(workspace, earlier)
    if newest.later_file is None or not newest.files:
        raise InputError("The newest export's files are not kept. Upload them here once more.")
    options = newest.options.replace(as_of=newest.options.as_of or newest.later_file.as_of)
    stored = _add_export(workspace, earlier, newest.files, options)
    # The new dataset has its own copy of the files.
    workspace.later_files.drop_uploads(newest.later_file)
    return stored


def move_into_project(workspace: Workspace, dataset_id: str, earlier_id: str) -> StoredDataset:
    """Read a dataset's files again as the newest export of another's project, and return that.

    If they then give another table, the dataset is deleted, unless work has been done on it.
    """
    loose = workspace.dataset(dataset_id)
    assert loose.origin
    files = workspace.uploads(dataset_id)
    stored = _add_export(workspace, workspace.dataset(earlier_id), files, loose.origin.reading)
    if stored.id != dataset_id and not has_work(workspace, dataset_id):
        workspace.delete_dataset(dataset_id)
    return stored


def _add_export(
    workspace: Workspace, earlier: StoredDataset, files: Sequence[InputFile], options: ReadOptions
) -> StoredDataset:
    """Read a newer export as a project's files were read, and make it the current dataset."""
    spec = DatasetSpec(list(files), options).continuing(earlier)
    upload, dataset = spec.read()
    dataset.schema.required_outcome()
    check_flag_moves_on(workspace, spec, dataset)
    keep_forecasts(workspace, earlier)
    return spec.store(workspace, upload, dataset, may_ask=False)


def store_in_project(
    workspace: Workspace, name: str, spec: DatasetSpec, upload: Upload, dataset: Dataset
) -> StoredDataset:
    """Store what a command or a script has read as the current dataset of the project `name`.

    The places that it was read from become the project's source.
    """
    name = with_tidy_name({"name": name})["name"]
    if spec.earlier:
        check_not_before(dataset.known_day, newest_export(workspace, spec.earlier))
        check_flag_moves_on(workspace, spec, dataset)
        keep_forecasts(workspace, spec.earlier)
    stored = spec.store(workspace, upload, dataset, project_name=name)
    if spec.places:
        set_source(workspace, stored, spec.places, spec.read_options)
    return stored


def keep_forecasts(workspace: Workspace, earlier: StoredDataset) -> None:
    """Bring the history up to date with a dataset's model, before another takes its place."""
    if model := open_recommended_model(workspace, earlier):
        update_history(model)


def requests_as_before(
    workspace: Workspace, stored: StoredDataset, earlier: StoredDataset
) -> list[Request]:
    """Build the requests that give a new dataset the segments and the model of an earlier one."""
    requests = []
    for request in analysis_requests(workspace, stored.id):
        if isinstance(request, SegmentRequest):
            request = segment_request_as_before(workspace, stored, earlier) or request
        elif model := open_recommended_model(workspace, earlier):
            request = train_request_as_before(stored, model.run.request)
        requests.append(request)
    return requests


def segment_request_as_before(
    workspace: Workspace, stored: StoredDataset, earlier: StoredDataset
) -> SegmentRequest | None:
    """Build the request for an earlier dataset's kind of segments, if it has any."""
    run = open_current_segment_run(workspace, earlier.id)
    if run is None:
        return None
    request = renewed_request(run, stored.roles) or run.request
    return request.replace(dataset=stored.id, roles=stored.roles, for_comparison=False)


def train_request_as_before(stored: StoredDataset, request: TrainRequest) -> TrainRequest:
    """Return a request for the same model and search on another dataset, as far as they fit it."""
    features = {column.name for column in stored.roles.features}
    segments = request.segments
    if segments and not set(segments.columns) <= features:
        segments = None
    request = request.replace(dataset=stored.id, roles=stored.roles, segments=segments)
    if request.catalogue_entry.learner.reads_value:
        assumptions = stored.assumptions
        return request.replace(value=assumptions.source, tenure=assumptions.tenure_column)
    return request
