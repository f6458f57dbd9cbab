"""Find rows that are the same customer, so that a model is never tested on someone it has learned."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from churnlab.record import Array

_MANY_VALUES = 12


def value_codes(values: pd.Series) -> Array:
    """A number for each row, which is the same for the same value."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(codes, np.min_scalar_type(len(distinct)))


def find_copies(codes: list[Array], count: int, ids: pd.Series | None) -> Array:
    """Number the customers. Rows share a number if they share an ID, or agree on more than chance allows.

    Agreement is tried on all columns, and on the many-valued ones alone, as copies often differ in a label or two.
    """
    many_valued = [column for column in codes if column.max() >= _MANY_VALUES]
    leaders = [np.arange(count)] + [_agreeing(part) for part in (codes, many_valued) if part]
    if ids is not None:
        leaders.append(_first_row(pd.factorize(ids)[0], where=ids.notna().to_numpy()))
    rows, linked = np.tile(leaders[0], len(leaders)), np.concatenate(leaders)
    return np.asarray(
        connected_components(coo_array((np.ones(len(rows)), (rows, linked))), directed=False)[1]
    )


def _agreeing(codes: list[Array]) -> Array:
    rows = len(codes[0])
    pattern = pd.factorize(
        pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(codes)), copy=False), index=False)
    )[0]
    if pattern.max() + 1 == rows:
        return np.arange(rows)
    bits = sum(-np.log2(np.bincount(column) / rows)[column] for column in codes)
    # Among rows² pairs, a pattern this rare is not expected twice. One that a crowd shares is a default, not a person.
    telling = (bits > 2 * np.log2(rows)) & (np.bincount(pattern)[pattern] <= max(20, rows / 100))
    return _first_row(pattern, where=telling)


def _first_row(keys: Array, where: Array) -> Array:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(where, first[inverse], np.arange(len(keys)))
