"""Store the analyst's answer to whether a dataset's outcome is a loss or a gain."""

from churnlab.data.outcome import Outcome
from churnlab.workflows.datasets.storing import set_roles
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.store import Workspace


def store_outcome_kind(workspace: Workspace, dataset_id: str, answered: Outcome) -> StoredDataset:
    """Give a dataset's outcome the kind of `answered`, and return the dataset.

    The answer is about one event. If the dataset now has another outcome, nothing changes.
    """
    with workspace.lock():
        stored = workspace.dataset(dataset_id)
        if not answered.is_same_event(stored.roles.outcome):
            return stored
        return set_roles(workspace, stored, stored.roles.replace(outcome=answered))
