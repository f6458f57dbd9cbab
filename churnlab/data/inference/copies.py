"""Find rows that are the same customer, so that a model is never tested on someone it learned."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from churnlab.record import Array

# A column with more distinct values than this is many-valued.
_MAX_FEW_VALUES = 12
# Identical rows are default values, not copies of one customer, if their number exceeds both this
# count and this percentage of the table.
_MAX_COPIES = 20
_MAX_COPIES_PERCENT = 1


def value_codes(values: pd.Series) -> Array:
    """Number a column's distinct values, and return each row's number in the smallest type."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(codes, np.min_scalar_type(len(distinct)))


def find_copies(codes: list[Array], row_count: int, ids: pd.Series | None) -> Array:
    """Number the customers: rows are one if they share an ID, or agree more than chance allows.

    Agreement is tried on all columns, and also on the many-valued ones alone, as copies often
    differ in a label or two.

    Parameters
    ----------
    codes
        The `value_codes` of each column that is compared.
    row_count
        The number of rows.
    ids
        Each row's customer ID, with NaN for a missing one, if the table has IDs.

    Returns
    -------
    numpy.ndarray
        A number for each row, which its copies share.
    """
    # Each kind of link leads from every row to the first row that is like it. The customers are
    # the connected components of the graph of all links.
    rows = np.arange(row_count)
    links = [rows]
    many_valued = [column for column in codes if column.max() >= _MAX_FEW_VALUES]
    for columns in (codes, many_valued):
        if columns:
            links.append(_link_agreeing_rows(columns))
    if ids is not None:
        id_codes, _ = pd.factorize(ids)
        links.append(_link_to_first_row(id_codes, where=ids.notna().to_numpy()))

    sources = np.tile(rows, len(links))
    targets = np.concatenate(links)
    graph = coo_array((np.ones(len(sources)), (sources, targets)))
    _, customer_of_row = connected_components(graph, directed=False)
    return np.asarray(customer_of_row)


def _link_agreeing_rows(codes: list[Array]) -> Array:
    """Link the rows that agree in all these columns, on values too rare to agree by chance."""
    row_count = len(codes[0])
    frame = pd.DataFrame(dict(enumerate(codes)), copy=False)
    pattern_of_row, patterns = pd.factorize(pd.util.hash_pandas_object(frame, index=False))
    if len(patterns) == row_count:
        return np.arange(row_count)

    # `bits` is -log2 of the probability of a row's values, if the columns are independent. With n
    # rows there are about n² pairs, so values rarer than 1 / n² should not repeat by chance.
    bits = sum(-np.log2(np.bincount(column) / row_count)[column] for column in codes)
    is_rare = bits > 2 * np.log2(row_count)
    max_copies = max(_MAX_COPIES, row_count * _MAX_COPIES_PERCENT / 100)
    is_default = np.bincount(pattern_of_row)[pattern_of_row] > max_copies
    return _link_to_first_row(pattern_of_row, where=is_rare & ~is_default)


def _link_to_first_row(keys: Array, where: Array) -> Array:
    """Return the first row with each row's key, or the row itself outside `where`."""
    _, first_row_of_key, key_of_row = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(where, first_row_of_key[key_of_row], np.arange(len(keys)))
