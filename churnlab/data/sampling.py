"""Take a random part of something large: of a table's rows, or of items that come in groups."""

from typing import NamedTuple

import numpy as np

from churnlab.record import Array


def subsample_rows(rows: Array, max_rows: int, seed: int = 0) -> Array:
    """Return at most `max_rows` of some sorted row positions, drawn at random and kept in order."""
    if len(rows) <= max_rows:
        return rows
    return np.sort(np.random.default_rng(seed).permutation(rows)[:max_rows])


class NestedSample(NamedTuple):
    """Some items of many groups, in order. Every array has an entry for each item that was drawn.

    Attributes
    ----------
    group
        The position of the item's group.
    item
        The item's number, counting from 0 through all the groups in turn.
    group_start
        The number of the first item of the same group. So `item - group_start` is the item's
        position within its group.
    """

    group: Array
    item: Array
    group_start: Array


def sample_nested(group_sizes: Array, max_items: int, rng: np.random.Generator) -> NestedSample:
    """Draw items without replacement, each as likely as any other, whatever its group.

    The items, such as each customer's months, are never listed, so there may be very many.

    Parameters
    ----------
    group_sizes
        The number of items in each group.
    max_items
        How many items to draw. If there are no more than this, all are taken.
    rng
        The source of randomness.

    Returns
    -------
    NestedSample
        The items that were drawn.
    """
    total = int(group_sizes.sum())
    item = np.sort(rng.choice(total, min(total, max_items), replace=False))
    group_ends = np.cumsum(group_sizes)
    group = np.searchsorted(group_ends, item, side="right")
    return NestedSample(group, item, group_start=(group_ends - group_sizes)[group])
