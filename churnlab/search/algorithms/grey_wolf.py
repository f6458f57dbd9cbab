"""The grey wolf optimizer. NiaPy's own evaluates one wolf at a time, and forgets a leader that is overtaken."""

from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm, best_few

_LEADERS = 3


class GreyWolf(PopulationAlgorithm):
    """Each wolf moves to the mean of three points around the three best so far, in a circle that narrows."""

    def __init__(self, population_size: int = 12, **common: Any) -> None:
        super().__init__(population_size, **common)

    def begin(self, now: Generation) -> None:
        self.leaders = best_few(_LEADERS, (now.points, now.losses))

    def move(self, now: Generation) -> Array:
        leaders, a = self.leaders[0][:, None], 2 * (1 - now.t)
        shape = (len(leaders), *now.points.shape)
        stride, emphasis = a * (2 * self.random(shape) - 1), 2 * self.random(shape)
        return np.asarray((leaders - stride * np.abs(emphasis * leaders - now.points)).mean(axis=0))

    def settle(self, now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
        self.leaders = best_few(_LEADERS, self.leaders, (points, losses))
        return points, losses
