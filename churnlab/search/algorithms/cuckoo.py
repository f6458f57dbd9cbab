"""Rajabioun's cuckoo optimization algorithm (COA). See docs/methods/cuckoo.md.

NiaPy's CuckooSearch, with its Lévy flights, is another method.
"""

from typing import Any

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward

from churnlab.record import Array
from churnlab.search.algorithms.base import (
    Generation,
    Population,
    PopulationAlgorithm,
    select_best,
)

_HABITAT_GROUPS = 3
# A round has converged when this share of the cuckoos has a mean squared deviation from their
# median point below this variance.
_CONVERGED_SHARE = 0.95
_CONVERGED_VARIANCE = 1e-15


class Cuckoo(PopulationAlgorithm):
    """Cuckoos migrate towards the best group's best habitat, and lay eggs around where they land.

    A habitat is the paper's word for a point of the search.

    Parameters
    ----------
    population_size : int
        The number of cuckoos at the start.
    most_cuckoos : int
        How many habitats survive a generation.
    eggs : (int, int)
        The fewest and the most eggs that one cuckoo lays.
    radius : float
        The paper's alpha. A cuckoo's laying radius is alpha * its share of all eggs * the range.
    destroyed : float
        The share of the eggs, the worst ones, that never hatch.
    flight : float
        The farthest migration, as a multiple of the way to the goal.
    **kwargs
        Passed to PopulationAlgorithm.
    """

    def __init__(
        self,
        population_size: int = 10,
        most_cuckoos: int = 80,
        eggs: tuple[int, int] = (5, 10),
        radius: float = 5.0,
        destroyed: float = 0.1,
        flight: float = 2.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(population_size, **kwargs)
        self.most_cuckoos = most_cuckoos
        self.eggs = eggs
        self.radius = radius
        self.destroyed = destroyed
        self.flight = flight

    def move(self, generation: Generation) -> Array:
        """Return the cuckoos' new habitats, followed by all their eggs."""
        habitats = self._migrate(generation)
        return np.vstack([habitats, self._lay_eggs(habitats, generation)])

    def select_survivors(self, generation: Generation, moved: Population) -> Population:
        """Destroy the worst eggs, and keep the best habitats, always with the best so far."""
        n_adults = len(generation.points)
        adults = Population(moved.points[:n_adults], moved.losses[:n_adults])
        eggs = Population(moved.points[n_adults:], moved.losses[n_adults:])
        n_eggs = len(eggs.points)
        hatched = select_best(n_eggs - int(self.destroyed * n_eggs), eggs)
        elite = select_best(1, generation.population)
        return select_best(self.most_cuckoos, elite, adults, hatched)

    def has_converged(self, points: Array) -> bool:
        """Say whether at least 95% of the cuckoos live at practically the same point."""
        variances = np.square(points - np.median(points, axis=0)).mean(axis=1)
        return bool((variances < _CONVERGED_VARIANCE).mean() >= _CONVERGED_SHARE)

    def _migrate(self, generation: Generation) -> Array:
        points = generation.points
        to_goal = _migration_goal(generation) - points
        habitats = points + self.flight * self.random(points.shape) * to_goal
        return np.asarray(habitats.clip(generation.lower, generation.upper))

    def _lay_eggs(self, habitats: Array, generation: Generation) -> Array:
        fewest, most = self.eggs
        egg_counts = self.integers(fewest, most + 1, len(habitats))
        mothers = np.repeat(np.arange(len(habitats)), egg_counts)
        share_of_eggs = (egg_counts / egg_counts.sum())[mothers, None]
        laying_radius = self.radius * share_of_eggs * (generation.upper - generation.lower)  # ELR
        distance = self.random((len(mothers), 1))
        direction = self.uniform(-1, 1, laying_radius.shape)
        return np.asarray(habitats[mothers] + distance * direction * laying_radius)


def _migration_goal(generation: Generation) -> Array:
    """Return the best habitat of the group with the lowest mean loss."""
    # Ward's linkage makes up to three groups, which SciPy numbers from 1.
    groups = fcluster(ward(generation.points), _HABITAT_GROUPS, "maxclust") - 1
    mean_losses = np.bincount(groups, generation.losses) / np.bincount(groups)
    best_group = np.argmin(mean_losses)
    losses_in_group = np.where(groups == best_group, generation.losses, np.inf)
    return np.asarray(generation.points[losses_in_group.argmin()])
