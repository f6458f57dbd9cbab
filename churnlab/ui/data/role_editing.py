"""Storing a change that the analyst makes to the columns' roles."""

from collections.abc import Callable

from churnlab.data.schema import Column, Schema
from churnlab.ui import cache
from churnlab.workflows.datasets.storing import set_roles


def edit_roles(dataset_id: str, change: Callable[[Schema], Schema]) -> None:
    """Apply `change` to a dataset's schema, and store the result.

    The schema is loaded afresh, as another browser tab may have changed it since this was drawn.
    """
    workspace = cache.workspace()
    latest = workspace.dataset(dataset_id)
    set_roles(workspace, latest, change(latest.roles))


def edit_column(dataset_id: str, name: str, change: Callable[[Column], Column]) -> None:
    """Apply `change` to one of a dataset's columns, and store the result."""
    edit_roles(dataset_id, lambda schema: schema.with_column(change(schema.column(name))))
