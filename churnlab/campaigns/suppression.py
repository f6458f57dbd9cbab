"""Find in a customer file those who are on a do-not-contact list or in a campaign.

Both are stored as keys: the customers' values in one column of the file that they were taken from,
most often the ID. A file without IDs has its row numbers as keys.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import loose_ids
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import quote_names

# Stands for the ID column of a file that has none. Its customers are known by their row number,
# which means something in that file alone.
BY_ROW = ""
# If a file lacks the keys' column, its ID column stands in, provided that it holds more than this
# share of the keys.
_MIN_SHARE_FOUND = 0.5


def customer_keys(dataset: Dataset, column: str | None) -> pd.Series:
    """Each row's text in this column or, without a column, its number from 1."""
    if not column:
        return pd.Series(np.arange(1, dataset.row_count + 1)).astype("str")
    return dataset.table.cells[column].astype("str")


def loose_keys(dataset: Dataset, column: str | None) -> pd.Series:
    """The `customer_keys` in the form that ignores case and leading zeros."""
    return dataset.table.memo(
        ("loose", column or BY_ROW), lambda: loose_ids(customer_keys(dataset, column))
    )


def is_among(keys: pd.Series, others: pd.Series) -> Array:
    """For each key, whether it is one of the others."""
    # Series.isin would first turn each of the others into a Python object.
    return np.asarray(pc.is_in(pa.array(keys), pa.array(others)))


def rows_on_list(
    dataset: Dataset, entries: pd.DataFrame, *, list_name: str, same_file: bool, same_dataset: bool
) -> Array:
    """For each row of a customer file, whether a do-not-contact list names the customer.

    Parameters
    ----------
    dataset
        The customer file.
    entries
        The list's table, with each `key` and the `column` that holds such keys.
    list_name
        The list's name, for an error message.
    same_file
        Whether the list was given for this very file, so that row numbers are valid.
    same_dataset
        Whether it was given for any file of this project. A list of another project counts only
        where the columns agree.

    Raises
    ------
    InputError
        If the list belongs to this project, but the file has none of its columns.
    """
    is_listed = np.zeros(dataset.row_count, dtype=bool)
    lacking_columns = []
    has_any_column = False
    for column, keys in entries.groupby("column")["key"]:
        rows = _rows_with_keys(dataset, str(column), keys, same_file)
        if rows is not None:
            is_listed |= rows
            has_any_column = True
        elif column != BY_ROW:
            lacking_columns.append(str(column))
    if same_dataset and lacking_columns and not has_any_column:
        raise _lacking_columns_error(lacking_columns, list_name)
    return is_listed


def rows_in_arm(
    dataset: Dataset,
    keys: pd.Series,
    *,
    id_column: str | None,
    campaign_name: str,
    same_file: bool,
    must_be_found: bool,
) -> Array:
    """For each row of a customer file, whether it is among a campaign's contacts, or controls.

    Parameters
    ----------
    dataset
        The customer file.
    keys
        The keys of the campaign's contacts, or of its controls.
    id_column
        The ID column of the file that the campaign was drawn from, if it had one.
    campaign_name
        The campaign's name, for an error message.
    same_file
        Whether the campaign was drawn from this very file, so that row numbers are valid.
    must_be_found
        Whether to raise InputError if the file lacks the ID column. Otherwise nobody is found.
    """
    rows = _rows_with_keys(dataset, id_column or BY_ROW, keys, same_file)
    if rows is not None:
        return rows
    if must_be_found and id_column:
        raise _lacking_columns_error([id_column], campaign_name)
    return np.zeros(dataset.row_count, dtype=bool)


def _rows_with_keys(
    dataset: Dataset, column: str, keys: pd.Series, same_file: bool
) -> Array | None:
    """For each row, whether it has one of the keys. None if the file has no way to tell."""
    keys = loose_ids(keys)
    if column == BY_ROW:
        return is_among(loose_keys(dataset, BY_ROW), keys) if same_file else None

    same_column = dataset.schema.find_column(column)
    if same_column:
        return is_among(loose_keys(dataset, same_column.name), keys)

    if dataset.schema.id_column:
        ids = loose_keys(dataset, dataset.schema.id_column)
        if len(keys) and is_among(keys, ids).mean() > _MIN_SHARE_FOUND:
            return is_among(ids, keys)
    return None


def _lacking_columns_error(columns: list[str], list_name: str) -> InputError:
    return InputError(
        f"This file lacks {quote_names(columns)}, so the customers of {quote_names([list_name])} "
        "cannot be kept off the list. Export it again."
    )
