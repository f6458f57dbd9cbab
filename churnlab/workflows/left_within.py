"""Take the analyst's answer to when a table's customers left. “At any time” makes a dataset of snapshots from it."""

from dataclasses import replace

from churnlab.data.intake import Upload, by_tenure
from churnlab.data.origin import Origin, Reading
from churnlab.data.schema import Schema
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.text import unused
from churnlab.value.assumptions import EVER, LeftWithin
from churnlab.workflows import runs
from churnlab.workflows.customers import Model, open_model
from churnlab.workflows.datasets import add_upload
from churnlab.workflows.windows import takes_answer, tenure_column
from churnlab.workspace.records import StoredDataset, TrainRequest, TrainRun
from churnlab.workspace.store import Workspace


def check_answerable(schema: Schema) -> None:
    if not takes_answer(schema):
        raise InputError(
            "Only a table with a flag for who has left can be told when they left. This file's window follows from its "
            "dates, or its outcome is a gain. Leave --left-within out."
        )


def store_answer(workspace: Workspace, dataset_id: str, left_within: LeftWithin) -> StoredDataset:
    """A risk cut-off and a monthly rate that were typed for “at any time” do not hold for a period, or the reverse."""
    with workspace.lock():
        assumptions = workspace.dataset(dataset_id).assumptions
        if assumptions.left_within and (assumptions.left_within == EVER) != (left_within == EVER):
            assumptions = assumptions.replace(true_rate=None, risk_cutoff=None)
        return workspace.update_dataset(dataset_id, assumptions=assumptions.replace(left_within=left_within))


def add_by_tenure(workspace: Workspace, stored: StoredDataset, roles: Schema, reading: Reading) -> StoredDataset:
    """The dataset of a stored table's snapshots, with the table's roles and money. `reading` names the tenure."""
    origin = stored.origin or Origin(uploads=(), reading=Reading(), files=())
    settings = origin.reading.replace(**reading.model_dump(exclude_none=True) | {"rows": "customers"})
    upload = by_tenure(Upload(workspace.table(stored.id), origin), roles, settings)
    assert upload.schema
    upload.schema.required_outcome()
    with workspace.lock():
        known = {dataset.id: dataset.name for dataset in workspace.datasets()}
        added = add_upload(workspace, upload, upload.schema, workspace.uploads(stored.id), stored.name)
        if added.id not in known:
            money = stored.assumptions.replace(left_within=None, true_rate=None, risk_cutoff=None, tenure_column=None)
            name = unused(f"{stored.name} by tenure", known.values())
            added = workspace.update_dataset(added.id, name=name, assumptions=money, brief=stored.brief)
    return added.replace(roles=upload.schema)


def request_like(request: TrainRequest, stored: StoredDataset) -> TrainRequest:
    """The same model and search, on the snapshots."""
    return request.replace(dataset=stored.id, roles=stored.roles, segments=None, tenure=None)


def answered(model: Model, left_within: LeftWithin | None, reading: Reading, progress: Progress) -> Model:
    """The model to take amounts from. For “at any time” with a tenure, that is a run on snapshots, trained if need be.

    The first answer is stored with the dataset. A different one holds only for the model that is returned.
    """
    workspace = model.workspace
    schema = model.dataset.schema
    if left_within is not None and not (left_within == EVER and model.hazard):
        check_answerable(schema)
        if model.stored.assumptions.left_within is None and model.stored.roles.outcome == model.outcome:
            store_answer(workspace, model.dataset_id, left_within)
        model = replace(model, given=model.assumptions.replace(left_within=left_within))
    tenure = reading.tenure or tenure_column(schema, model.assumptions)
    if model.assumptions.left_within != EVER or not takes_answer(schema) or tenure is None:
        return model
    settings = Reading(tenure=tenure, tenure_unit=reading.tenure_unit, window=reading.window)
    request = request_like(model.run.request, add_by_tenure(workspace, model.stored, schema, settings))
    trained = (run for run in workspace.runs(request.dataset) if isinstance(run, TrainRun) and run.request == request)
    run = next(trained, None) or runs.train(workspace, request, progress)
    same_model = model.report.key if model.report.key in [report.key for report in run.models] else None
    return open_model(workspace, run.id, same_model)
