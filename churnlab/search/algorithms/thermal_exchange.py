"""Thermal exchange optimization. Equation numbers are those of the aoafs-hdlcp paper."""

from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm, best_few
from churnlab.search.space import FAILED_LOSS


class ThermalExchange(PopulationAlgorithm):
    """Each agent cools towards a partner from the other half of the ranking.

    Parameters
    ----------
    population_size : int
    memory : int
        How many of the best points so far replace the worst agents.
    c1, c2 : float
        How much an environment is disturbed: always, and early in the search.
    redraw : float
        The chance that an agent draws one axis anew; the paper's Pro.
    published : bool
        Shrink environments towards the origin, and not towards the best agent.
    """

    def __init__(
        self,
        population_size: int = 12,
        memory: int = 2,
        c1: float = 1.0,
        c2: float = 1.0,
        redraw: float = 0.3,
        published: bool = False,
        **common: Any,
    ) -> None:
        super().__init__(population_size, **common)
        self.memory, self.c1, self.c2, self.redraw, self.published = (
            memory,
            c1,
            c2,
            redraw,
            published,
        )

    def begin(self, now: Generation) -> None:
        self.remembered = best_few(self.memory, (now.points, now.losses))

    def move(self, now: Generation) -> Array:
        count, axes = now.points.shape
        points, losses = best_few(
            count, best_few(count - self.memory, (now.points, now.losses)), self.remembered
        )
        anchor = 0.0 if self.published else now.best
        shrink = 1 - (self.c1 + self.c2 * (1 - now.t)) * self.random(points.shape)
        environment = anchor + shrink * (np.roll(points, count // 2, axis=0) - anchor)
        # Measured against a failed agent, all others would look perfect and stand still.
        beta = (losses / (losses[losses < FAILED_LOSS].max(initial=0) or 1)).clip(0, 1)
        cooled = environment + (points - environment) * np.exp(-beta * now.t)[:, None]
        chosen = (self.random((count, 1)) < self.redraw) & (
            self.integers(axes, size=(count, 1)) == np.arange(axes)
        )
        return np.where(chosen, self.uniform(now.lower, now.upper, points.shape), cooled)

    def settle(self, now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
        self.remembered = best_few(self.memory, self.remembered, (points, losses))
        return points, losses
