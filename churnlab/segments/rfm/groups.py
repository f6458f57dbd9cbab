"""The ten usual RFM groups. Each is a rectangle in the grid of recency and frequency scores."""

from typing import NamedTuple

import numpy as np

from churnlab.record import Array

TOP_SCORE = 5


class RfmGroup(NamedTuple):
    """A group's name, and the lowest and the highest of its recency and frequency scores."""

    name: str
    recency: tuple[int, int]
    frequency: tuple[int, int]


# A group's position is its segment's number, which is stored, so this order never changes.
RFM_GROUPS = (
    RfmGroup("Champions", recency=(5, 5), frequency=(4, 5)),
    RfmGroup("Loyal", recency=(3, 4), frequency=(4, 5)),
    RfmGroup("Potential loyalists", recency=(4, 5), frequency=(2, 3)),
    RfmGroup("New customers", recency=(5, 5), frequency=(1, 1)),
    RfmGroup("Promising", recency=(4, 4), frequency=(1, 1)),
    RfmGroup("Need attention", recency=(3, 3), frequency=(3, 3)),
    RfmGroup("About to sleep", recency=(3, 3), frequency=(1, 2)),
    RfmGroup("At risk", recency=(1, 2), frequency=(3, 4)),
    RfmGroup("Can't lose them", recency=(1, 2), frequency=(5, 5)),
    RfmGroup("Hibernating", recency=(1, 2), frequency=(1, 2)),
)
GROUP_COUNT = len(RFM_GROUPS)

# The numbers of the groups of frequent buyers who still buy, and of those who have gone quiet.
BEST_GROUPS = (0, 1)
SLIPPED_GROUPS = (7, 8)


def group_of_scores(recency_scores: Array, frequency_scores: Array) -> Array:
    """Return the number of the group that each pair of scores belongs to."""
    grid = np.zeros((TOP_SCORE + 1, TOP_SCORE + 1), dtype=np.int8)
    for number, group in enumerate(RFM_GROUPS):
        recency = slice(group.recency[0], group.recency[1] + 1)
        frequency = slice(group.frequency[0], group.frequency[1] + 1)
        grid[recency, frequency] = number
    return np.asarray(grid[recency_scores, frequency_scores])
