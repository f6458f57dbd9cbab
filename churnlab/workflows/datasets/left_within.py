"""Store the analyst's answer to the question of what period a table's churn flag covers.

The flagged customers left either within some number of months or "at any time". In the second case,
a table that has a tenure is turned into a dataset of snapshots. `value.outcome_window` explains
the question.
"""

from churnlab.data.intake import Upload, as_tenure_snapshots
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.schema import Schema
from churnlab.text import unique_name
from churnlab.value.assumptions import LeftWithin
from churnlab.value.outcome_window import with_left_within
from churnlab.workflows.datasets.projects import join_project
from churnlab.workflows.datasets.storing import add_upload
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.store import Workspace


def store_left_within(
    workspace: Workspace, dataset_id: str, left_within: LeftWithin
) -> StoredDataset:
    """Store the answer among a dataset's assumptions, and return the changed dataset."""
    with workspace.lock():
        assumptions = with_left_within(workspace.dataset(dataset_id).assumptions, left_within)
        return workspace.update_dataset(dataset_id, assumptions=assumptions)


def add_tenure_snapshots(
    workspace: Workspace, stored: StoredDataset, roles: Schema, read_options: ReadOptions
) -> StoredDataset:
    """Make snapshots from a stored table's tenure and churn flag, and store them as a dataset.

    Parameters
    ----------
    workspace : Workspace
        The table's workspace.
    stored : StoredDataset
        The table. A new dataset inherits its campaign settings and its assumptions, except those
        about the churn flag and the tenure.
    roles : Schema
        The table's roles, whose outcome is the churn flag.
    read_options : ReadOptions
        They name the tenure column, and may give its unit and the window.

    Returns
    -------
    StoredDataset
        The dataset of snapshots, with the roles that follow from `roles`. If it was stored before,
        its stored roles may differ from these, and are left as they are.
    """
    # A dataset from workspace format 1 has no origin.
    origin = stored.origin or Origin(uploads=(), reading=ReadOptions(), files=())
    changes = read_options.model_dump(exclude_none=True) | {"rows": "customers"}
    table_upload = Upload(workspace.table(stored.id), origin)
    upload = as_tenure_snapshots(table_upload, roles, origin.reading.replace(**changes))
    assert upload.schema
    upload.schema.required_outcome()  # This raises InputError if there is none.
    with workspace.lock():
        names_by_id = {dataset.id: dataset.name for dataset in workspace.datasets()}
        files = workspace.uploads(stored.id)
        snapshots = add_upload(workspace, upload, upload.schema, files, stored.name)
        if snapshots.id not in names_by_id:
            snapshots = workspace.update_dataset(
                snapshots.id,
                name=unique_name(f"{stored.name} by tenure", names_by_id.values()),
                assumptions=stored.assumptions.replace(
                    left_within=None, true_rate=None, risk_cutoff=None, tenure_column=None
                ),
                campaign_settings=stored.campaign_settings,
                reason_choices=stored.reason_choices,
            )
            if workspace.projects.of(stored.id).id:
                snapshots = join_project(workspace, snapshots.id, stored.id)
    return snapshots.replace(roles=upload.schema)
