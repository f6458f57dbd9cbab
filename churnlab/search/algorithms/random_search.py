"""Random search, the baseline that the other optimizers have to beat.

NiaPy's own version ignores the starting population, and draws all its candidates in advance.
"""

from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm


class RandomSearch(PopulationAlgorithm):
    """Every generation is drawn anew, whatever came before.

    Parameters
    ----------
    population_size : int
        The number of points in a generation.
    **kwargs
        Passed to PopulationAlgorithm.
    """

    def __init__(self, population_size: int = 8, **kwargs: Any) -> None:
        super().__init__(population_size, **kwargs)

    def move(self, generation: Generation) -> Array:
        """Draw each point uniformly between the bounds."""
        return np.asarray(self.uniform(generation.lower, generation.upper, generation.points.shape))
