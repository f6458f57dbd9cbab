"""Storing a change that the analyst makes to the columns' roles."""

from collections.abc import Callable

from churnlab.data.schema import Schema
from churnlab.ui import cache
from churnlab.workflows.datasets.storing import set_roles


def edit_roles(dataset_id: str, change: Callable[[Schema], Schema]) -> None:
    """Apply `change` to a dataset's schema, and store the result.

    The schema is loaded afresh, as another browser tab may have changed it since this was drawn.
    """
    workspace = cache.workspace()
    latest = workspace.dataset(dataset_id)
    set_roles(workspace, latest, change(latest.roles))
