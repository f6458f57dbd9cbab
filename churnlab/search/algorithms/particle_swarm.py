"""Particle swarm. NiaPy's own has a constant inertia, and evaluates one particle at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm, improvements


class ParticleSwarm(PopulationAlgorithm):
    """Particles are pulled towards their own best point and the swarm's, with an inertia that falls.

    Parameters
    ----------
    population_size : int
    inertia : (float, float)
        At the start and at the end.
    own_pull, swarm_pull : float
        The paper's c1 and c2.
    top_speed : float
        The longest step along an axis, as a share of its range.
    """

    def __init__(
        self,
        population_size: int = 50,
        inertia: tuple[float, float] = (0.9, 0.4),
        own_pull: float = 2.0,
        swarm_pull: float = 2.0,
        top_speed: float = 0.2,
        **common: Any,
    ) -> None:
        super().__init__(population_size, **common)
        self.inertia, self.own_pull, self.swarm_pull, self.top_speed = (
            inertia,
            own_pull,
            swarm_pull,
            top_speed,
        )

    def begin(self, now: Generation) -> None:
        self.velocity, self.own_best, self.own_losses = (
            np.zeros_like(now.points),
            now.points,
            now.losses,
        )

    def move(self, now: Generation) -> Array:
        own = self.own_pull * self.random(now.points.shape) * (self.own_best - now.points)
        social = self.swarm_pull * self.random(now.points.shape) * (now.best - now.points)
        limit = self.top_speed * (now.upper - now.lower)
        self.velocity = (
            np.interp(now.t, (0, 1), self.inertia) * self.velocity + own + social
        ).clip(-limit, limit)
        moved = now.points + self.velocity
        # A particle bounces off a bound. One that kept pressing on it could hold the whole swarm there.
        self.velocity = np.where((moved < now.lower) | (moved > now.upper), -0.5, 1) * self.velocity
        return np.asarray(moved)

    def settle(self, now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
        remembered = replace(now, points=self.own_best, losses=self.own_losses)
        self.own_best, self.own_losses = improvements(remembered, points, losses)
        return points, losses
