"""Find the customer ID in a later export that gives it another heading."""

import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import DecimalMark, comparable_ids, is_missing, to_numbers
from churnlab.data.schema import Role
from churnlab.data.table import Table

# A few IDs may be empty, or repeated by mistake.
_MIN_DISTINCT_SHARE = 0.9


def with_renamed_id(new: Dataset, old: Dataset) -> Dataset:
    """Return a new file in which the column that stands in for a missing ID has the role of an ID.

    It keeps its heading and leads the customer's row in a download. It is not used to match
    customers, because it may be another kind of ID, such as an e-mail address.

    Parameters
    ----------
    new
        The result of `conform_to_dataset`.
    old
        The dataset that a run learned from.
    """
    if old.ids is None or new.ids is not None:
        return new
    name = _likely_id_column(new.take(new.current_rows).table, old.table, old.ids)
    columns = [
        column.replace(role=Role.ID) if column.name == name else column
        for column in new.schema.columns
    ]
    return Dataset(new.table, new.schema.replace(columns=columns))


def _likely_id_column(table: Table, old_table: Table, old_ids: pd.Series) -> str | None:
    """Choose among the new columns whose values tell the rows apart, and are no fractions.

    The one with the most known IDs is taken and, if all the customers are new, the leftmost.
    """
    candidates = [
        name
        for name in table.cells
        if name not in old_table.cells and _tells_rows_apart(table.cells[name], table.decimal)
    ]
    if not candidates:
        return None
    known_ids = comparable_ids(old_ids.dropna())
    known_counts = {
        name: comparable_ids(table.cells[name]).isin(known_ids).sum() for name in candidates
    }
    return str(max(known_counts, key=known_counts.__getitem__))


def _tells_rows_apart(cells: pd.Series, decimal: DecimalMark) -> bool:
    filled = cells[~is_missing(cells)]
    if filled.nunique() < _MIN_DISTINCT_SHARE * len(cells):
        return False
    return not (to_numbers(filled, decimal) % 1 > 0).any()
