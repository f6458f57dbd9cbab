"""Later files, such as next month's export: read them, store them, reopen them and delete them."""

from collections.abc import Sequence

from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.explain.drift import raise_if_broken
from churnlab.text import quote_names, unique_name
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.scores import read_for_scoring
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.datasets import LaterFile
from churnlab.workspace.store import Workspace


def read_later_customers(
    model: ScoringModel, files: Sequence[InputFile], read_options: ReadOptions
) -> ScoredCustomers:
    """Read uploaded files for a model to score. Nothing is stored.

    Parameters
    ----------
    model
        The model, whose training file says how the new ones are understood.
    files, read_options
        The files, and how to read them.

    Returns
    -------
    ScoredCustomers
        Their customers. The training file itself, given again, gives the training customers.
    """
    table = read_for_scoring(model.workspace, model.run.id, files, read_options)
    customers = model.later_customers(table, files[0].name)
    if customers.table_hash == model.dataset_id:
        return model.training_customers
    return customers


def open_customers(model: ScoringModel, table_hash: str | None) -> ScoredCustomers:
    """Open the customers of a stored file.

    Parameters
    ----------
    model
        The model that scores them.
    table_hash
        The hash of the file's table, or None for the newest later file.

    Returns
    -------
    ScoredCustomers
        Those of that later file or, if there is no such file, the training customers.
    """
    workspace = model.workspace
    # A damaged file may be the newest, so it must not be passed over.
    workspace.later_files.all(model.dataset_id)
    files = workspace.later_files.in_order(model.dataset_id)
    if table_hash is not None:
        files = [file for file in files if file.id == table_hash]
    if not files:
        return model.training_customers
    newest = files[-1]
    table = workspace.later_table(model.dataset_id, newest.id)
    return model.later_customers(table, newest.name, newest.id)


def check_drift_accepted(customers: ScoredCustomers) -> None:
    """Raise InputError for columns that look broken, unless the analyst has accepted this file."""
    stored = _find_stored_file(customers)
    if stored is None or not stored.accepted:
        raise_if_broken(customers.drifts, ", or accept the changes if they are real")


def store_later_file(customers: ScoredCustomers, accepted: bool = False) -> None:
    """Store a later file beside its dataset, unless it is stored already.

    Parameters
    ----------
    customers
        The file's customers. For the training customers, nothing is stored.
    accepted
        Whether the analyst says that the columns which look broken have really changed. That is
        recorded only if some do look broken now, so that it cannot excuse a break found later.
    """
    workspace = customers.workspace
    dataset_id = customers.model.dataset_id
    table = customers.raw_table
    accepted = accepted and any(drift.state == "broken" for drift in customers.drifts)
    with workspace.lock():
        stored = _find_stored_file(customers)
        if stored is not None:
            if accepted:
                workspace.later_files.update(stored, accepted=True)
        elif customers.is_later:
            taken_names = [file.name for file in workspace.later_files.all(dataset_id)]
            new_file = LaterFile(
                id=customers.table_hash,
                dataset=dataset_id,
                name=unique_name(customers.name, taken_names),
                created=utc_now(),
                decimal=table.decimal,
                notes=table.notes,
                accepted=accepted,
                as_of=customers.dataset.known_day,
                set_aside_lines=table.set_aside_lines,
            )
            workspace.later_files.add(new_file, table.cells)


def store_later_upload(
    customers: ScoredCustomers,
    files: Sequence[InputFile],
    read_options: ReadOptions,
    accepted: bool = False,
) -> LaterFile:
    """Do as `store_later_file` does. If it is the newest, keep the `files` too, for training."""
    later_files = customers.workspace.later_files
    with customers.workspace.lock():
        store_later_file(customers, accepted)
        file = later_files.get(customers.table_hash, customers.model.dataset_id)
        later_files.keep_uploads(file, files, read_options)
        return later_files.get(file.id, file.dataset)


def delete_later_file(workspace: Workspace, file: LaterFile) -> None:
    """Delete a stored later file. Raises InputError while a campaign needs it for its list."""
    with workspace.lock():
        campaign_names = [
            campaign.name
            for campaign in workspace.campaigns.all(file.dataset)
            if campaign.proposal.table_hash == file.id
        ]
        if campaign_names:
            raise InputError(
                f"{quote_names(campaign_names)} was drawn from this file. "
                "Delete that on the Campaign page first."
            )
        for forecast in workspace.forecasts.undamaged(workspace.projects.of(file.dataset).datasets):
            if (forecast.dataset, forecast.id) == (file.dataset, file.id):
                workspace.forecasts.delete(forecast)
            elif forecast.shown_by and forecast.shown_by[0] == file.id:
                workspace.forecasts.update(forecast, actual=None, shown_by=None)
        workspace.reported_ids.clear(file.dataset)
        workspace.later_files.delete(file)


def _find_stored_file(customers: ScoredCustomers) -> LaterFile | None:
    files = customers.workspace.later_files.undamaged(customers.model.dataset_id)
    return next((file for file in files if file.id == customers.table_hash), None)
