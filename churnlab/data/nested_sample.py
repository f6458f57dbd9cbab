"""Sample from items that come in groups, such as each customer's months, without listing them."""

from typing import NamedTuple

import numpy as np

from churnlab.record import Array


class NestedSample(NamedTuple):
    """Some items of many groups, in order. Every array has an entry for each item that was drawn.

    Attributes
    ----------
    group
        The position of the item's group.
    item
        The item's number, where the items of all groups are numbered on from 0.
    group_start
        The number of the first item of the same group. So `item - group_start` is the item's
        position within its group.
    """

    group: Array
    item: Array
    group_start: Array


def sample_nested(group_sizes: Array, max_items: int, rng: np.random.Generator) -> NestedSample:
    """Draw items without replacement, each as likely as any other, whatever its group.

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
