"""Choose the model that values the customers, given the period that their churn flag covers.

A churn flag that means "left at any time" has no window, so its model cannot value customers. If
the table has a tenure, the same model is trained on snapshots made from it, and that one is used.
"""

from dataclasses import replace

from churnlab.data.origin import ReadOptions
from churnlab.progress import Progress
from churnlab.value.assumptions import EVER, LeftWithin
from churnlab.value.outcome_window import (
    check_left_within_applies,
    find_tenure_column,
    needs_left_within,
)
from churnlab.workflows.datasets.left_within import add_tenure_snapshots, store_left_within
from churnlab.workflows.scoring.customers import ScoringModel, open_model
from churnlab.workflows.scoring.outcome_kind import model_with_kind
from churnlab.workflows.training.requests import request_on_snapshots
from churnlab.workflows.training.runs import run_training
from churnlab.workspace.records.requests import TrainRequest
from churnlab.workspace.records.runs import TrainRun
from churnlab.workspace.store import Workspace


def model_for_left_within(
    model: ScoringModel,
    left_within: LeftWithin | None,
    read_options: ReadOptions,
    progress: Progress,
) -> ScoringModel:
    """Return the model with which to value the customers.

    Parameters
    ----------
    model : ScoringModel
        The model that the analyst named.
    left_within : LeftWithin or None
        The analyst's answer, or None for the stored one. A dataset's first answer is stored with
        it. A different one holds only for the model that is returned.
    read_options : ReadOptions
        They may name the tenure column, its unit and the window of the snapshots.
    progress : Progress
        It takes the status, if a model has to be trained.

    Returns
    -------
    ScoringModel
        For "at any time" with a tenure, the same kind of model on the table's snapshots, which is
        trained unless it is stored already. Otherwise `model`, with the answer.
    """
    if left_within is not None:
        model = _with_answer(model, left_within)
    schema = model.dataset.schema
    tenure = read_options.tenure or find_tenure_column(schema, model.assumptions)
    if model.assumptions.left_within != EVER or not needs_left_within(schema) or tenure is None:
        return model

    workspace = model.workspace
    tenure_options = ReadOptions(
        tenure=tenure, tenure_unit=read_options.tenure_unit, window=read_options.window
    )
    snapshots = add_tenure_snapshots(workspace, model.stored_dataset, schema, tenure_options)
    request = request_on_snapshots(model.run.request, snapshots)
    run = _stored_run(workspace, request) or run_training(workspace, request, progress)
    has_same_model = any(report.key == model.report.key for report in run.models)
    return open_model(workspace, run.id, model.report.key if has_same_model else None)


def _with_answer(model: ScoringModel, left_within: LeftWithin) -> ScoringModel:
    """Return the model with the answer in its assumptions, and store a dataset's first answer."""
    # A model on snapshots already allows for customers who left at any time.
    if left_within == EVER and model.hazard_model:
        return model
    if model.outcome.kind_is_assumed:
        # Only leavers have left within some time, so this answers that question too.
        model = model_with_kind(model, "loss")
    check_left_within_applies(model.dataset.schema)
    stored = model.stored_dataset
    if stored.assumptions.left_within is None and stored.roles.outcome == model.outcome:
        store_left_within(model.workspace, model.dataset_id, left_within)
    return replace(model, assumptions_override=model.assumptions.replace(left_within=left_within))


def _stored_run(workspace: Workspace, request: TrainRequest) -> TrainRun | None:
    """Return the oldest run that was trained for this very request, if there is one."""
    for run in workspace.runs(request.dataset):
        if isinstance(run, TrainRun) and run.request == request:
            return run
    return None
