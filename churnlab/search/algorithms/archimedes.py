"""The Archimedes optimization algorithm. Equation numbers are those of the aoafs-hdlcp paper."""

import math
from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm, improvements

_C1, _C2, _C3, _C4 = 2.0, 6.0, 2.0, 0.5


class Archimedes(PopulationAlgorithm):
    """Objects first collide with each other, and later circle the best one.

    Parameters
    ----------
    population_size : int
    published : bool
        As printed: equations 5 and 6 divide by density plus volume, and T has no limit.
    """

    def __init__(self, population_size: int = 30, published: bool = False, **common: Any) -> None:
        super().__init__(population_size, **common)
        self.published = published

    def begin(self, now: Generation) -> None:
        self.density, self.volume = self.random(now.points.shape), self.random(now.points.shape)
        self.acceleration = self.uniform(now.lower, now.upper, now.points.shape)

    def move(self, now: Generation) -> Array:
        count, shape = len(now.points), now.points.shape
        transfer, decline = math.exp(now.t - 1), math.exp(1 - now.t) - now.t
        colliding, leader = transfer <= 0.5, int(now.losses.argmin())
        self._accelerate(
            leader, self.integers(count, size=count) if colliding else np.full(count, leader)
        )
        step = self.random(shape) * self._normalised_acceleration() * decline
        if colliding:
            return np.asarray(
                now.points
                + _C1 * step * (now.points[self.integers(count, size=count)] - now.points)
            )
        direction = np.where(2 * self.random((count, 1)) - _C4 <= 0.5, 1, -1)
        reach = _C3 * transfer if self.published else min(1.0, _C3 * transfer)
        return np.asarray(now.best + direction * _C2 * step * (reach * now.best - now.points))

    def settle(self, now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
        return improvements(now, points, losses)

    def _accelerate(self, leader: int, others: Array) -> None:
        """Equations 2, 5 and 6."""
        self.density = self.density + self.random(self.density.shape) * (
            self.density[leader] - self.density
        )
        self.volume = self.volume + self.random(self.volume.shape) * (
            self.volume[leader] - self.volume
        )
        force = self.density[others] + self.volume[others] * self.acceleration[others]
        mass = self.density + self.volume if self.published else self.density * self.volume
        # A mass below 1 multiplies the acceleration in every iteration, which would overflow in a long search.
        self.acceleration = (force / mass).clip(-1e150, 1e150)

    def _normalised_acceleration(self) -> Array:
        """Equation 7."""
        return np.asarray(
            0.9 * (self.acceleration - self.acceleration.min()) / (np.ptp(self.acceleration) or 1)
            + 0.1
        )
