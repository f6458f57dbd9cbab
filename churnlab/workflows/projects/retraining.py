"""Train on a project's newest export with all earlier choices, and compare the two models."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import Upload, read_upload
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.base import rows_of_latest_period
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.workflows.datasets.exports import newest_export
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.datasets.storing import has_work
from churnlab.workflows.projects.history import update_history
from churnlab.workflows.projects.sources import set_source
from churnlab.workflows.scoring.customers import ScoringModel, open_recommended_model
from churnlab.workflows.training.requests import analysis_requests
from churnlab.workspace.records.base import with_tidy_name
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.requests import Request, SegmentRequest, TrainRequest
from churnlab.workspace.segment_runs import open_current_segment_run, renewed_request
from churnlab.workspace.store import Workspace

# A probability is kept this far from 0 and 1, so that one sure mistake cannot decide a comparison.
_MIN_PROBABILITY = 1e-4


class ModelComparison(NamedTuple):
    """The log losses of the `current` and the `new` model on the latest window's customers.

    `standard_error` is that of their difference.
    """

    current: float
    new: float
    standard_error: float

    @property
    def is_new_better(self) -> bool:
        """Whether the new model leads by more than one standard error. A tie changes nothing."""
        return self.current - self.new > self.standard_error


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


def compare_models(
    current: ScoringModel, new: ScoringModel, spec: DatasetSpec, upload: Upload
) -> ModelComparison:
    """Score the latest window of a new model's dataset with it and with the current model.

    Each customer is scored, in either model, by the fit that never saw them. `spec` and `upload`
    are what the new dataset was read from.
    """
    dataset = new.dataset
    rows = rows_of_latest_period(dataset, dataset.rated_rows)
    table = _with_features_of(current, dataset, spec, upload).take(rows).table
    labels = dataset.labels[rows]
    current_losses = _log_losses(labels, current.later_customers(table).classifier_probability)
    new_losses = _log_losses(labels, new.predictions["probability"].to_numpy()[rows])
    # A customer's rows are not independent of each other, so their differences are added up.
    differences = current_losses - new_losses
    by_customer = np.bincount(new.split.customer[rows], differences - differences.mean())
    standard_error = np.sqrt((by_customer**2).sum()) / len(rows)
    return ModelComparison(current_losses.mean(), new_losses.mean(), standard_error)


def _with_features_of(
    model: ScoringModel, dataset: Dataset, spec: DatasetSpec, upload: Upload
) -> Dataset:
    """Return a new dataset's rows with the features of related tables that an older model reads."""
    needed = [column.name for column in model.input_columns]
    related = model.stored_dataset.related
    if related is None or all(name in dataset.table.cells for name in needed):
        return dataset
    again = read_upload(
        spec.files,
        upload.origin.reading.replace(tenure=None),
        spec.target,
        first_tables=related.limited_to(needed),
    )
    with suppress(InputError):
        again, _ = spec.with_roles(again)
    if len(again.table.cells) != dataset.row_count:
        raise InputError("The current model cannot be tried on the rows of the newest export.")
    return Dataset(again.table, dataset.schema)


def _log_losses(labels: Array, probability: Array) -> Array:
    probability = probability.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    return np.asarray(-xlogy(labels, probability) - xlogy(1 - labels, 1 - probability))
