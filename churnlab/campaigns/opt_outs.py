"""Find the columns that record consent or its refusal, and the customers who have opted out."""

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.inference.consent import is_named_for_consent, refusals_among
from churnlab.data.schema import Column, Role
from churnlab.record import Array


def find_opt_outs(dataset: Dataset) -> dict[str, Array]:
    """Find the rows that must not be contacted, by the names and values of the file's columns.

    Parameters
    ----------
    dataset
        Any customer file. Its IDs and its outcome are not searched.

    Returns
    -------
    dict
        For each column that records consent or its refusal, whether each row has opted out.
    """
    opt_outs = {}
    for column in dataset.schema.columns:
        if column.role in (Role.ID, Role.TARGET):
            continue
        has_opted_out = _opt_outs_in_column(column, dataset.table.cells[column.name])
        if has_opted_out is not None:
            opt_outs[column.name] = has_opted_out
    return opt_outs


def _opt_outs_in_column(column: Column, cells: pd.Series) -> Array | None:
    """For each row, whether it has opted out. None if the column is not about consent."""
    is_named = is_named_for_consent(column.name)
    if column.role is Role.NUMBER and not is_named:
        return None
    refusals = refusals_among(column.name, cells.unique())
    return np.asarray(cells.isin(refusals)) if refusals or is_named else None
