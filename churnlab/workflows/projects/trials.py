"""Try a model on a project's newest export, and compare it with the current one."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from churnlab.data.dataset import Dataset
from churnlab.data.intake import Upload, read_upload
from churnlab.data.sources.base import rows_of_latest_period
from churnlab.errors import InputError
from churnlab.models.training.cluster.connection import (
    configured_cluster_address,
    connect_to_cluster,
)
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.window import MONTH_DAYS
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.projects.retraining import train_request_as_before
from churnlab.workflows.projects.succession import check_flag_moves_on
from churnlab.workflows.scoring.customers import ScoringModel, open_model
from churnlab.workflows.training.campaign_weights import campaign_weights
from churnlab.workflows.training.runs import run_training
from churnlab.workspace.store import Workspace

# The leavers of the latest window are a sign of a shift if they are this many standard deviations
# from what was expected.
_SHIFT_DEVIATIONS = 3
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


class Trial(NamedTuple):
    """A new `model`, whose dataset is stored outside the project, and how that was read."""

    model: ScoringModel
    spec: DatasetSpec
    upload: Upload


def best_trial(
    spec: DatasetSpec, current: ScoringModel, progress: Progress
) -> tuple[Trial, ModelComparison]:
    """Train the current kind of model on a newer export, and compare the two.

    After a shift, years of earlier history would drown out the months that count. So where there
    are signs of one, a model of recent months is tried too. A project that has such a model tries
    the whole history in turn. Only the better trial stays stored.

    Raises
    ------
    InputError
        If the export cannot be trained on. Nothing is then stored.
    """
    workspace = current.workspace
    trials = [train_on_trial(workspace, spec, current, progress)]
    project = workspace.projects.of(current.dataset_id)
    # Months that the analyst has set herself are left alone.
    may_vary = trials[0].spec.read_options.history in (None, project.history_after_shift)
    if may_vary and (other_spec := _with_other_history(trials[0])):
        with suppress(InputError):
            trials.append(train_on_trial(workspace, other_spec, current, progress))
    kept = None
    try:
        compared = [(trial, compare_models(current, trial)) for trial in trials]
        kept, comparison = min(compared, key=lambda pair: pair[1].new - pair[1].current)
        return kept, comparison
    finally:
        for trial in trials:
            if trial is not kept:
                workspace.delete_dataset(trial.model.dataset_id)


def train_on_trial(
    workspace: Workspace, spec: DatasetSpec, current: ScoringModel, progress: Progress
) -> Trial:
    """Store a newer export outside its project, and train the current kind of model on it."""
    upload, dataset = spec.read()
    dataset.schema.required_outcome()
    check_flag_moves_on(workspace, spec, dataset)
    stored = spec.store_on_trial(workspace, upload, dataset)
    request = train_request_as_before(stored, current.run.request)
    try:
        with connect_to_cluster(configured_cluster_address()) as cluster:
            # The model's time budget has a clock of its own.
            run = run_training(
                workspace,
                request,
                progress.for_subtask(),
                cluster,
                dataset,
                project_of=current.dataset_id,
            )
    except InputError:
        workspace.delete_dataset(stored.id)
        raise
    progress.raise_if_stopped()
    return Trial(open_model(workspace, run.id, open_dataset=lambda *_: dataset), spec, upload)


def _with_other_history(trial: Trial) -> DatasetSpec | None:
    """Return the spec for the whole history or for recent months, if the other is worth trying."""
    schema = trial.model.dataset.schema
    options = trial.spec.read_options
    if not (trial.upload.origin.subscriptions and schema.tests_latest and schema.outcome_days):
        return None
    if options.history:
        return replace(trial.spec, read_options=options.replace(history=None))
    if not _shows_shift(trial.model):
        return None
    # This leaves two snapshots whose windows end before the test's begins.
    months = math.ceil(schema.outcome_days / MONTH_DAYS) + 1
    return replace(trial.spec, read_options=options.replace(history=months))


def _shows_shift(model: ScoringModel) -> bool:
    """Whether a model ranks or counts the latest window's leavers clearly worse than before."""
    assessment = model.report.assessment
    _, highest_auc = assessment.intervals["roc_auc"]
    labels = model.test_scores.labels
    probability = model.test_scores.probability
    deviation = math.sqrt(probability @ (1 - probability))
    is_miscounted = abs(labels.sum() - probability.sum()) > _SHIFT_DEVIATIONS * deviation
    return bool(is_miscounted or highest_auc < assessment.validation["roc_auc"])


def compare_models(current: ScoringModel, trial: Trial) -> ModelComparison:
    """Score the latest window of a new model's dataset with it and with the current model.

    Each customer is scored, in either model, by the fit that never saw them. A campaign's members
    are weighted as in training, or the model that expects the campaign's success would win.
    """
    new = trial.model
    dataset = new.dataset
    rows = rows_of_latest_period(dataset, dataset.rated_rows)
    table = _with_features_of(current, trial).take(rows).table
    labels = dataset.labels[rows]
    current_losses = _log_losses(labels, current.later_customers(table).classifier_probability)
    new_losses = _log_losses(labels, new.predictions["probability"].to_numpy()[rows])
    weights = campaign_weights(new.workspace, new.stored_dataset, dataset, current.dataset_id)
    shares = np.ones(len(rows)) if weights is None else weights[rows]
    shares = shares / shares.sum()
    # A customer's rows are not independent of each other, so their differences are added up.
    current_loss = shares @ current_losses
    new_loss = shares @ new_losses
    deviations = shares * (current_losses - new_losses - (current_loss - new_loss))
    by_customer = np.bincount(new.split.customer[rows], deviations)
    return ModelComparison(current_loss, new_loss, np.sqrt((by_customer**2).sum()))


def _with_features_of(model: ScoringModel, trial: Trial) -> Dataset:
    """Return a new dataset's rows with the features of related tables that an older model reads."""
    dataset = trial.model.dataset
    spec = trial.spec
    needed = [column.name for column in model.input_columns]
    related = model.stored_dataset.related
    if related is None or all(name in dataset.table.cells for name in needed):
        return dataset
    again = read_upload(
        spec.files,
        trial.upload.origin.reading.replace(tenure=None),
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
