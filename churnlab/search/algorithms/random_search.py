"""Random search. NiaPy's own ignores the starting population, and draws all its candidates in advance."""

from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm


class RandomSearch(PopulationAlgorithm):
    """Draws every generation anew."""

    def __init__(self, population_size: int = 8, **common: Any) -> None:
        super().__init__(population_size, **common)

    def move(self, now: Generation) -> Array:
        return np.asarray(self.uniform(now.lower, now.upper, now.points.shape))
