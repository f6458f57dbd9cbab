"""Storing the value of a widget in a dataset's `Assumptions`."""

import math
from typing import Any

from churnlab.ui import cache
from churnlab.ui.widgets.controls import autosave
from churnlab.workspace.records.datasets import StoredDataset


def save_assumptions(stored: StoredDataset, **changes: Any) -> None:
    """Change some of a dataset's assumptions.

    They are loaded afresh, as another browser tab may have changed others since this was drawn.
    """
    workspace = cache.workspace()
    latest = workspace.dataset(stored.id).assumptions
    workspace.update_dataset(stored.id, assumptions=latest.replace(**changes))


def autosave_assumption(stored: StoredDataset, field: str) -> dict[str, Any]:
    """Return the arguments that tie a widget to one field of a dataset's assumptions."""

    def save(value: Any) -> None:
        save_assumptions(stored, **{field: value})

    return autosave(field, getattr(stored.assumptions, field), save)


def autosave_percentage(
    stored: StoredDataset, field: str, default: float | None = None, key_suffix: str = ""
) -> dict[str, Any]:
    """Return the arguments that tie a widget in per cent to a field that is stored as a share.

    Parameters
    ----------
    stored : StoredDataset
        The dataset whose assumptions hold the field.
    field : str
        The name of the field.
    default : float, optional
        The share to show while the field is None. Choosing it sets the field back to None.
    key_suffix : str, optional
        What follows the field's name in the widget's key.
    """
    share = getattr(stored.assumptions, field)
    if share is None:
        share = default

    def save(percentage: float | None) -> None:
        # A redrawn slider can report its own default, which must not be stored as a choice.
        if percentage is None or (default is not None and math.isclose(percentage / 100, default)):
            save_assumptions(stored, **{field: None})
        else:
            save_assumptions(stored, **{field: percentage / 100})

    return autosave(field + key_suffix, None if share is None else share * 100, save)
