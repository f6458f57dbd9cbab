"""The grey wolf optimizer (GWO). See docs/methods/grey-wolf.md.

NiaPy's own version evaluates one wolf at a time, and forgets a leader that is overtaken.
"""

from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import (
    Generation,
    Population,
    PopulationAlgorithm,
    select_best,
)

_LEADERS = 3  # The alpha, beta and delta wolves.


class GreyWolf(PopulationAlgorithm):
    """Wolves circle the three best points so far, and the circle narrows as the search goes on.

    Parameters
    ----------
    population_size : int
        The number of wolves.
    **kwargs
        Passed to PopulationAlgorithm.
    """

    def __init__(self, population_size: int = 12, **kwargs: Any) -> None:
        super().__init__(population_size, **kwargs)

    def initialise_state(self, generation: Generation) -> None:
        """Make the best three wolves the leaders."""
        self.leaders = select_best(_LEADERS, generation.population)

    def move(self, generation: Generation) -> Array:
        """Move each wolf to the mean of one random point near each leader."""
        # These arrays have the axes leader, wolf and coordinate.
        leaders = self.leaders.points[:, None]
        shape = (len(leaders), *generation.points.shape)
        max_stride = 2 * (1 - generation.progress)  # a
        stride = max_stride * (2 * self.random(shape) - 1)  # A
        leader_weight = 2 * self.random(shape)  # C
        distance = np.abs(leader_weight * leaders - generation.points)  # D
        return np.asarray((leaders - stride * distance).mean(axis=0))

    def select_survivors(self, generation: Generation, moved: Population) -> Population:
        """Keep every move, and let a wolf that beats a leader take its rank."""
        self.leaders = select_best(_LEADERS, self.leaders, moved)
        return moved
