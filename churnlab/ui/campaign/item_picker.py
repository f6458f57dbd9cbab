"""The toolbar's choice among stored campaigns or tests, with a way to rename or delete one."""

from collections.abc import Sequence
from typing import TypeVar

from churnlab.text import unique_labels
from churnlab.ui.widgets.address import choice_box
from churnlab.ui.widgets.controls import rename_or_delete
from churnlab.ui.widgets.layout import Container
from churnlab.workspace.records.base import DatasetItem
from churnlab.workspace.repository import Repository

ItemT = TypeVar("ItemT", bound=DatasetItem)


def pick_item(
    oldest_first: Sequence[ItemT],
    repository: Repository[ItemT],
    toolbar: Container,
    *,
    noun: str,
    icon: str,
    delete_warning: str,
) -> ItemT:
    """Show a select box of some items, newest first, and return the one that is picked."""
    by_id = {item.id: item for item in reversed(oldest_first)}
    labels = unique_labels({item.id: item.name for item in by_id.values()})
    # The choice is kept under the newest item's ID, so that a new one shows at once.
    choice_key = f"{noun}-{oldest_first[-1].id}"
    picked = by_id[choice_box(toolbar, noun, choice_key, labels, icon=icon, width=280)]
    with toolbar:
        rename_or_delete(
            noun,
            picked.id,
            picked.name,
            rename=lambda name: repository.update(picked, name=name),
            delete=lambda: repository.delete(picked),
            warning=delete_warning,
            taken_names=[other.name for other in oldest_first],
        )
    return picked
