"""Replace each value by its rank in its column, so that skew and wild values do no harm."""

from collections.abc import Callable

import numpy as np

from churnlab.record import Array

_EDGES = 128
_ROWS_FOR_QUANTILES = 5000


def quantile_edges(X: Array) -> Array:
    """Return evenly spaced quantiles of each column's known values, with a row for each column."""
    ordered = np.sort(X[:: 1 + len(X) // _ROWS_FOR_QUANTILES].T, axis=1)
    last_known = (~np.isnan(ordered)).sum(axis=1, keepdims=True).clip(1) - 1
    positions = np.rint(np.linspace(0, 1, _EDGES) * last_known).astype(int)
    return np.nan_to_num(np.take_along_axis(ordered, positions, axis=1))


def to_ranks(X: Array, edges: Array, then: Callable[[Array], Array]) -> Array:
    """Return `then` of each value's rank among its column's `edges`, which is between 0 and 1.

    Equal values share their mean rank, and a value between two edges gets a result between theirs.
    NaN stays NaN.
    """
    results = np.empty(X.shape[::-1], np.float32)
    for column, (values, column_edges) in enumerate(zip(X.T.copy(), edges, strict=True)):
        distinct, first, counts = np.unique(column_edges, return_index=True, return_counts=True)
        results[column] = np.interp(values, distinct, then((first + counts / 2) / _EDGES))
    # With a single distinct edge, `interp` gives its result to every value, even a missing one.
    return np.where(np.isnan(X), np.nan, results.T)
