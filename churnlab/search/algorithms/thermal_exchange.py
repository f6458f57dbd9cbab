"""Thermal exchange optimization (TEO).

It follows equations 14 to 18 of the aoafs-hdlcp paper. See docs/methods/thermal-exchange.md.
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
from churnlab.search.space import FAILED_LOSS


class ThermalExchange(PopulationAlgorithm):
    """Each agent cools towards its environment: a partner from the other half of the ranking.

    Parameters
    ----------
    population_size : int
        The number of agents.
    memory : int
        How many of the best points so far replace the worst agents.
    c1, c2 : float
        How much an environment is disturbed: `c1` throughout, and `c2` early in the search.
    redraw : float
        The chance that an agent draws one axis anew.
    published : bool
        Whether to follow the paper as printed, and shrink environments towards the origin instead
        of towards the best point.
    **kwargs
        Passed to PopulationAlgorithm.
    """

    def __init__(
        self,
        population_size: int = 12,
        memory: int = 2,
        c1: float = 1.0,
        c2: float = 1.0,
        redraw: float = 0.3,
        published: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(population_size, **kwargs)
        self.memory = memory
        self.c1 = c1
        self.c2 = c2
        self.redraw = redraw
        self.published = published

    def initialise_state(self, generation: Generation) -> None:
        """Fill the thermal memory with the best agents."""
        self.remembered = select_best(self.memory, generation.population)

    def move(self, generation: Generation) -> Array:
        """Rank the agents, and cool each towards its environment. Poor agents cool fastest."""
        n_agents = len(generation.points)
        kept = select_best(n_agents - self.memory, generation.population)
        points, losses = select_best(n_agents, kept, self.remembered)
        environments = self._environments(points, generation)

        # Measured against a failed agent, all others would look perfect and stand still.
        worst_loss = losses[losses < FAILED_LOSS].max(initial=0) or 1
        cooling_rate = (losses / worst_loss).clip(0, 1)  # beta
        heat_left = np.exp(-cooling_rate * generation.progress)[:, None]
        cooled = environments + (points - environments) * heat_left
        return self._redraw_some_axes(cooled, generation)

    def select_survivors(self, generation: Generation, moved: Population) -> Population:
        """Keep every move, and update the memory of the best points."""
        self.remembered = select_best(self.memory, self.remembered, moved)
        return moved

    def _environments(self, ranked_points: Array, generation: Generation) -> Array:
        """Equation 14: each agent's partner, with its offset from an anchor scaled at random.

        The partner is half the population further along the ranking, wrapping round at its end.
        """
        partners = np.roll(ranked_points, len(ranked_points) // 2, axis=0)
        anchor = 0.0 if self.published else generation.best_point
        disturbance = self.c1 + self.c2 * (1 - generation.progress)
        shrink = 1 - disturbance * self.random(ranked_points.shape)
        return np.asarray(anchor + shrink * (partners - anchor))

    def _redraw_some_axes(self, points: Array, generation: Generation) -> Array:
        """Give some agents a random value on one random axis, to escape a local minimum."""
        n_agents, n_axes = points.shape
        is_chosen_agent = self.random((n_agents, 1)) < self.redraw
        is_chosen_axis = self.integers(n_axes, size=(n_agents, 1)) == np.arange(n_axes)
        random_points = self.uniform(generation.lower, generation.upper, points.shape)
        return np.where(is_chosen_agent & is_chosen_axis, random_points, points)
