"""A network's weights as one flat vector, so that a gradient step is a few operations on it."""

from collections.abc import Sequence

import numpy as np

from churnlab.record import Array


def flatten(arrays: Sequence[Array]) -> Array:
    """Return the values of all the arrays as one float32 vector."""
    return np.concatenate(arrays, axis=None, dtype=np.float32)


def unflatten(flat: Array, like: Sequence[Array]) -> list[Array]:
    """Cut a flat vector into views of it that have the shapes of some arrays."""
    parts = np.split(flat, np.cumsum([array.size for array in like[:-1]]))
    return [part.reshape(array.shape) for part, array in zip(parts, like, strict=True)]
