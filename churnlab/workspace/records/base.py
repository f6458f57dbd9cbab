"""What the stored records have in common: a time of creation, a name, and often a dataset."""

from datetime import UTC, datetime
from typing import Any

from churnlab.errors import InputError
from churnlab.record import Record


class DatasetItem(Record):
    """Something that is kept beside a dataset in a `Repository`, most often with a table.

    Attributes
    ----------
    id : str
        Its ID, which is also the name of its folder.
    dataset : str
        The ID of the dataset that it belongs to.
    name : str
        What pages call it.
    created : datetime
        When it was stored.
    """

    id: str
    dataset: str
    name: str
    created: datetime


def utc_now() -> datetime:
    """Return the time for a new record's `created`. It is in UTC, so that records sort rightly."""
    return datetime.now(UTC)


def with_tidy_name(changes: dict[str, Any]) -> dict[str, Any]:
    """Return the changes to a record with stray spaces taken out of a new name, if there is one.

    Raises
    ------
    InputError
        If the new name is empty.
    """
    if "name" not in changes:
        return changes
    name = " ".join(changes["name"].split())
    if not name:
        raise InputError("A name cannot be empty. Type at least one character.")
    return changes | {"name": name}
