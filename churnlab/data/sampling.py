"""Take part of a large table, the same part every time."""

import numpy as np

from churnlab.record import Array


def subsample_rows(rows: Array, max_rows: int, seed: int = 0) -> Array:
    """A random sample of rising positions, in order."""
    return (
        rows
        if len(rows) <= max_rows
        else np.sort(np.random.default_rng(seed).permutation(rows)[:max_rows])
    )
