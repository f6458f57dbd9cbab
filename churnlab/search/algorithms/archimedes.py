"""The Archimedes optimization algorithm (AOA).

Equation numbers are those of the aoafs-hdlcp paper. See docs/methods/archimedes.md.
"""

import math
from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import (
    Generation,
    Population,
    PopulationAlgorithm,
    keep_improvements,
)

_COLLISION_STEP = 2.0  # C1
_CIRCLING_STEP = 6.0  # C2
_TARGET_GROWTH = 2.0  # C3
_DIRECTION_OFFSET = 0.5  # C4
# Objects collide until the transfer operator passes this value.
_LAST_COLLISION = 0.5
# A mass below 1 multiplies the acceleration in every iteration, which would overflow in a long
# search.
_MAX_ACCELERATION = 1e150


class Archimedes(PopulationAlgorithm):
    """Objects in a fluid, which first collide with each other and later circle the best one.

    Parameters
    ----------
    population_size : int
        The number of objects.
    published : bool
        Whether to follow the paper as printed: equations 5 and 6 then divide by density plus
        volume, and the factor T on the best point has no upper limit.
    **kwargs
        Passed to PopulationAlgorithm.
    """

    def __init__(self, population_size: int = 30, published: bool = False, **kwargs: Any) -> None:
        super().__init__(population_size, **kwargs)
        self.published = published

    def initialise_state(self, generation: Generation) -> None:
        """Give each object a random density, volume and acceleration along each axis."""
        shape = generation.points.shape
        self.density = self.random(shape)
        self.volume = self.random(shape)
        self.acceleration = self.uniform(generation.lower, generation.upper, shape)

    def move(self, generation: Generation) -> Array:
        """Move each object towards a random other one early on, and around the best one later."""
        points = generation.points
        n_objects = len(points)
        transfer_operator = math.exp(generation.progress - 1)  # TF
        density_factor = math.exp(1 - generation.progress) - generation.progress  # d
        is_colliding = transfer_operator <= _LAST_COLLISION

        leader = int(generation.losses.argmin())
        if is_colliding:
            pushed_by = self.integers(n_objects, size=n_objects)
        else:
            pushed_by = np.full(n_objects, leader)
        self._drift_towards(leader)
        self._accelerate(pushed_by)
        step = self.random(points.shape) * self._normalised_acceleration() * density_factor

        if is_colliding:
            partners = points[self.integers(n_objects, size=n_objects)]
            return np.asarray(points + _COLLISION_STEP * step * (partners - points))

        # With C4 at 0.5, both directions are equally likely.
        direction_draw = 2 * self.random((n_objects, 1)) - _DIRECTION_OFFSET  # P
        direction = np.where(direction_draw <= 0.5, 1, -1)  # F
        target_factor = _TARGET_GROWTH * transfer_operator  # T
        if not self.published:
            target_factor = min(1.0, target_factor)
        to_target = target_factor * generation.best_point - points
        return np.asarray(generation.best_point + direction * _CIRCLING_STEP * step * to_target)

    def select_survivors(self, generation: Generation, moved: Population) -> Population:
        """Let an object keep its move only if that helps."""
        return keep_improvements(generation.population, moved)

    def _drift_towards(self, leader: int) -> None:
        """Equation 2: densities and volumes go a random part of the way to the leader's."""
        shape = self.density.shape
        self.density = self.density + self.random(shape) * (self.density[leader] - self.density)
        self.volume = self.volume + self.random(shape) * (self.volume[leader] - self.volume)

    def _accelerate(self, pushed_by: Array) -> None:
        """Equations 5 and 6: another object's force, divided by an object's own mass."""
        force = self.density[pushed_by] + self.volume[pushed_by] * self.acceleration[pushed_by]
        mass = self.density + self.volume if self.published else self.density * self.volume
        self.acceleration = (force / mass).clip(-_MAX_ACCELERATION, _MAX_ACCELERATION)

    def _normalised_acceleration(self) -> Array:
        """Equation 7: the accelerations, scaled to lie between 0.1 and 1."""
        above_lowest = self.acceleration - self.acceleration.min()
        span = np.ptp(self.acceleration) or 1
        return np.asarray(0.9 * above_lowest / span + 0.1)
