"""Take part of a large table, the same part every time."""

import numpy as np

from churnlab.record import Array


def subsample_rows(rows: Array, max_rows: int, seed: int = 0) -> Array:
    """Return at most `max_rows` of some rising row positions, drawn at random and kept in order."""
    if len(rows) <= max_rows:
        return rows
    return np.sort(np.random.default_rng(seed).permutation(rows)[:max_rows])
