"""Take part of a large table, the same part every time."""

import numpy as np

from churnlab.record import Array


def some_of(rows: Array, most: int, seed: int = 0) -> Array:
    """A random sample of rising positions, in order."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(seed).permutation(rows)[:most])
