"""Take the analyst's answer to when a table's customers left. “At any time” makes a dataset of snapshots from it."""

from dataclasses import replace

from churnlab.data.intake import Upload, as_tenure_snapshots
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.schema import Schema
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.text import unique_name
from churnlab.value.assumptions import EVER, LeftWithin
from churnlab.value.outcome_window import find_tenure_column, needs_left_within
from churnlab.workflows.datasets.storing import add_upload
from churnlab.workflows.scoring.customers import ScoringModel, open_model
from churnlab.workflows.training import runs
from churnlab.workspace.records.datasets import StoredDataset, TrainRequest, TrainRun
from churnlab.workspace.store import Workspace


def check_left_within_applies(schema: Schema) -> None:
    if not needs_left_within(schema):
        raise InputError(
            "Only a table with a flag for who has left can be told when they left. This file's window follows from its "
            "dates, or its outcome is a gain. Leave --left-within out."
        )


def store_left_within(
    workspace: Workspace, dataset_id: str, left_within: LeftWithin
) -> StoredDataset:
    """A risk cut-off and a monthly rate that were typed for “at any time” do not hold for a period, or the reverse."""
    with workspace.lock():
        assumptions = workspace.dataset(dataset_id).assumptions
        if assumptions.left_within and (assumptions.left_within == EVER) != (left_within == EVER):
            assumptions = assumptions.replace(true_rate=None, risk_cutoff=None)
        return workspace.update_dataset(
            dataset_id, assumptions=assumptions.replace(left_within=left_within)
        )


def add_tenure_snapshots(
    workspace: Workspace, stored: StoredDataset, roles: Schema, reading: ReadOptions
) -> StoredDataset:
    """The dataset of a stored table's snapshots, with the table's roles and money. `reading` names the tenure."""
    origin = stored.origin or Origin(uploads=(), reading=ReadOptions(), files=())
    settings = origin.reading.replace(
        **reading.model_dump(exclude_none=True) | {"rows": "customers"}
    )
    upload = as_tenure_snapshots(Upload(workspace.table(stored.id), origin), roles, settings)
    assert upload.schema
    upload.schema.required_outcome()
    with workspace.lock():
        known = {dataset.id: dataset.name for dataset in workspace.datasets()}
        added = add_upload(
            workspace, upload, upload.schema, workspace.uploads(stored.id), stored.name
        )
        if added.id not in known:
            money = stored.assumptions.replace(
                left_within=None, true_rate=None, risk_cutoff=None, tenure_column=None
            )
            name = unique_name(f"{stored.name} by tenure", known.values())
            added = workspace.update_dataset(
                added.id, name=name, assumptions=money, campaign_settings=stored.campaign_settings
            )
    return added.replace(roles=upload.schema)


def request_on_snapshots(request: TrainRequest, stored: StoredDataset) -> TrainRequest:
    """The same model and search, on the snapshots."""
    return request.replace(dataset=stored.id, roles=stored.roles, segments=None, tenure=None)


def model_for_left_within(
    model: ScoringModel, left_within: LeftWithin | None, reading: ReadOptions, progress: Progress
) -> ScoringModel:
    """The model to take amounts from. For “at any time” with a tenure, that is a run on snapshots, trained if need be.

    The first answer is stored with the dataset. A different one holds only for the model that is returned.
    """
    workspace = model.workspace
    schema = model.dataset.schema
    if left_within is not None and not (left_within == EVER and model.hazard_model):
        check_left_within_applies(schema)
        if (
            model.stored_dataset.assumptions.left_within is None
            and model.stored_dataset.roles.outcome == model.outcome
        ):
            store_left_within(workspace, model.dataset_id, left_within)
        model = replace(
            model, assumptions_override=model.assumptions.replace(left_within=left_within)
        )
    tenure = reading.tenure or find_tenure_column(schema, model.assumptions)
    if model.assumptions.left_within != EVER or not needs_left_within(schema) or tenure is None:
        return model
    settings = ReadOptions(tenure=tenure, tenure_unit=reading.tenure_unit, window=reading.window)
    request = request_on_snapshots(
        model.run.request, add_tenure_snapshots(workspace, model.stored_dataset, schema, settings)
    )
    trained = (
        run
        for run in workspace.runs(request.dataset)
        if isinstance(run, TrainRun) and run.request == request
    )
    run = next(trained, None) or runs.run_training(workspace, request, progress)
    same_model = (
        model.report.key if model.report.key in [report.key for report in run.models] else None
    )
    return open_model(workspace, run.id, same_model)
