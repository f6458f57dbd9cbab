"""Subscriptions that share an ID such as 0, which stands for nobody in particular."""

from dataclasses import replace

from churnlab.data.files.cells import comparable_ids
from churnlab.data.sources.logs.guests import FILLER_ID
from churnlab.data.table import Table
from churnlab.text import format_count, quote_names

# Such an ID has at least this many times the subscriptions of any real customer.
_MIN_FACTOR = 5


def without_shared_ids(
    file: Table, id_column: str, given: tuple[str, ...] | None
) -> tuple[Table, tuple[str, ...]]:
    """Empty the IDs that stand for nobody, so that each of their rows is a customer of its own.

    They are the `given` ones or, for None, are found. They are returned after the table.
    """
    ids = comparable_ids(file.cells[id_column])
    shared = given
    if shared is None:
        counts = ids[ids != ""].value_counts()
        is_far_ahead = len(counts) > 1 and counts.iloc[0] >= _MIN_FACTOR * counts.iloc[1]
        is_shared = is_far_ahead and FILLER_ID.fullmatch(counts.index[0])
        shared = (counts.index[0],) if is_shared else ()
    has_shared_id = ids.isin(shared)
    if not has_shared_id.any():
        return file, shared
    note = (
        f"{format_count(int(has_shared_id.sum()), 'subscription')} with the ID "
        f"{quote_names(shared)}, which stands for nobody in particular: each counts as a customer "
        "without an ID."
    )
    emptied = file.cells[id_column].astype("str").mask(has_shared_id, "")
    cells = file.cells.assign(**{id_column: emptied})
    return replace(file, cells=cells, notes=(*file.notes, note)), shared
