"""Find rows that are the same customer, so that a model is never tested on someone it has learned."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from churnlab.record import Array

_MANY_VALUES = 12


def find_copies(features: pd.DataFrame, ids: pd.Series | None) -> Array:
    """Number the customers. Rows share a number if they share an ID, or agree on more than chance allows.

    Agreement is tried on all columns, and on the many-valued ones alone, as copies often differ in a label or two.
    """
    codes = pd.DataFrame({name: pd.factorize(values, use_na_sentinel=False)[0] for name, values in features.items()})
    many_valued = codes.loc[:, codes.max() >= _MANY_VALUES]
    leaders = [np.arange(len(features))] + [_agreeing(part) for part in (codes, many_valued) if part.shape[1]]
    if ids is not None:
        leaders.append(_first_row(pd.factorize(ids)[0], where=ids.notna().to_numpy()))
    rows, linked = np.tile(leaders[0], len(leaders)), np.concatenate(leaders)
    return np.asarray(connected_components(coo_array((np.ones(len(rows)), (rows, linked))), directed=False)[1])


def _agreeing(codes: pd.DataFrame) -> Array:
    rows = len(codes)
    pattern = pd.factorize(pd.util.hash_pandas_object(codes, index=False))[0]
    bits = sum(-np.log2(np.bincount(column)[column] / rows) for column in codes.to_numpy().T)
    # Among rows² pairs, a pattern this rare is not expected twice. One that a crowd shares is a default, not a person.
    telling = (bits > 2 * np.log2(rows)) & (np.bincount(pattern)[pattern] <= max(20, rows / 100))
    return _first_row(pattern, where=telling)


def _first_row(keys: Array, where: Array) -> Array:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return np.where(where, first[inverse], np.arange(len(keys)))
