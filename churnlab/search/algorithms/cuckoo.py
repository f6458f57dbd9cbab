"""Rajabioun's cuckoo optimization algorithm. NiaPy's CuckooSearch, with its Lévy flights, is another method."""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm, best_few

_GROUPS = 3
_SETTLED_VARIANCE = 1e-15


class Cuckoo(PopulationAlgorithm):
    """Cuckoos migrate towards the best group's best habitat, and lay eggs around where they land.

    Parameters
    ----------
    population_size : int
        At the start.
    most_cuckoos : int
        How many habitats survive a generation.
    eggs : (int, int)
        The fewest and the most that one cuckoo lays.
    radius : float
        Alpha: a cuckoo's laying radius is alpha * its share of all eggs * the range.
    destroyed : float
        The share of eggs, the worst, that never hatch.
    flight : float
        The farthest migration, as a multiple of the way to the goal.
    """

    def __init__(
        self,
        population_size: int = 10,
        most_cuckoos: int = 80,
        eggs: tuple[int, int] = (5, 10),
        radius: float = 5.0,
        destroyed: float = 0.1,
        flight: float = 2.0,
        **common: Any,
    ) -> None:
        super().__init__(population_size, **common)
        self.most_cuckoos, self.eggs, self.radius = most_cuckoos, eggs, radius
        self.destroyed, self.flight = destroyed, flight

    def move(self, now: Generation) -> Array:
        """The cuckoos' new habitats, and then all the eggs."""
        habitats = now.points + self.flight * self.random(now.points.shape) * (
            _goal(now) - now.points
        )
        habitats = habitats.clip(now.lower, now.upper)
        laid = self.integers(self.eggs[0], self.eggs[1] + 1, len(habitats))
        mother = np.repeat(np.arange(len(habitats)), laid)
        radius = self.radius * (laid / laid.sum())[mother, None] * (now.upper - now.lower)
        offsets = self.random((len(mother), 1)) * self.uniform(-1, 1, radius.shape) * radius
        return np.vstack([habitats, habitats[mother] + offsets])

    def settle(self, now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
        adults, eggs = len(now.points), len(points) - len(now.points)
        hatched = best_few(eggs - int(self.destroyed * eggs), (points[adults:], losses[adults:]))
        elite = best_few(1, (now.points, now.losses))
        return best_few(self.most_cuckoos, elite, (points[:adults], losses[:adults]), hatched)

    def converged(self, points: Array) -> bool:
        """Nearly all live in one habitat."""
        return bool(
            (np.square(points - np.median(points, axis=0)).mean(axis=1) < _SETTLED_VARIANCE).mean()
            >= 0.95
        )


def _goal(now: Generation) -> Array:
    """The best habitat of the group with the lowest mean loss."""
    group = fcluster(ward(now.points), _GROUPS, "maxclust") - 1
    best_group = np.argmin(np.bincount(group, now.losses) / np.bincount(group))
    return np.asarray(now.points[np.where(group == best_group, now.losses, np.inf).argmin()])
