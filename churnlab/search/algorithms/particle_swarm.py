"""Particle swarm optimization (PSO). See docs/methods/particle-swarm.md.

NiaPy's own version has a constant inertia, and evaluates one particle at a time.
"""

from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import (
    Generation,
    Population,
    PopulationAlgorithm,
    keep_improvements,
)

# A particle bounces off a bound at this share of its speed. One that kept pressing on the bound
# could hold the whole swarm there.
_BOUNCE = 0.5


class ParticleSwarm(PopulationAlgorithm):
    """Particles are pulled towards their own best point and the swarm's, and slow down over time.

    Parameters
    ----------
    population_size : int
        The number of particles.
    inertia : (float, float)
        The share of its velocity that a particle keeps, at the start and at the end of a round.
    own_pull : float
        The strength of the pull to a particle's own best point, the paper's c1.
    swarm_pull : float
        The strength of the pull to the swarm's best point, the paper's c2.
    top_speed : float
        The longest step along an axis, as a share of its range.
    **kwargs
        Passed to PopulationAlgorithm.
    """

    def __init__(
        self,
        population_size: int = 50,
        inertia: tuple[float, float] = (0.9, 0.4),
        own_pull: float = 2.0,
        swarm_pull: float = 2.0,
        top_speed: float = 0.2,
        **kwargs: Any,
    ) -> None:
        super().__init__(population_size, **kwargs)
        self.inertia = inertia
        self.own_pull = own_pull
        self.swarm_pull = swarm_pull
        self.top_speed = top_speed

    def initialise_state(self, generation: Generation) -> None:
        """Start each particle at rest, with its first point as its best."""
        self.velocity = np.zeros_like(generation.points)
        self.personal_best = generation.population

    def move(self, generation: Generation) -> Array:
        """Update each particle's velocity, and move the particle by it."""
        points = generation.points
        inertia = np.interp(generation.progress, (0, 1), self.inertia)  # w
        cognitive = self.own_pull * self.random(points.shape) * (self.personal_best.points - points)
        social = self.swarm_pull * self.random(points.shape) * (generation.best_point - points)
        speed_limit = self.top_speed * (generation.upper - generation.lower)
        velocity = (inertia * self.velocity + cognitive + social).clip(-speed_limit, speed_limit)

        moved = points + velocity
        is_out_of_bounds = (moved < generation.lower) | (moved > generation.upper)
        self.velocity = np.where(is_out_of_bounds, -_BOUNCE * velocity, velocity)
        return np.asarray(moved)

    def select_survivors(self, generation: Generation, moved: Population) -> Population:
        """Keep every move, and let each particle remember its best point."""
        self.personal_best = keep_improvements(self.personal_best, moved)
        return moved
