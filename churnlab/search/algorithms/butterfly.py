"""The butterfly optimization algorithm (BOA).

It follows equations 19 to 21 of the dbn-hbl-boa-drnn paper. See docs/methods/butterfly.md.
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

# The paper gives no values for this, nor for the modality, the exponent and the switch.
_MODALITY_GROWTH = 0.025


class Butterfly(PopulationAlgorithm):
    """Butterflies fly towards the best one, or along the line between two others.

    The length of a flight follows the butterfly's fragrance, modality * loss ** exponent.

    Parameters
    ----------
    population_size : int
        The number of butterflies.
    modality : float
        The sensory modality at the start, the paper's c.
    exponent : float
        The power of the loss in the fragrance, the paper's a.
    switch : float
        The chance of flying towards the best butterfly.
    published : bool
        Whether to follow the paper as printed. The random factor then scales one position and
        not the whole step, which pulls towards the origin.
    **kwargs
        Passed to PopulationAlgorithm.
    """

    def __init__(
        self,
        population_size: int = 12,
        modality: float = 1.0,
        exponent: float = 0.1,
        switch: float = 0.8,
        published: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(population_size, **kwargs)
        self.modality = modality
        self.exponent = exponent
        self.switch = switch
        self.published = published

    def initialise_state(self, generation: Generation) -> None:
        """Set the modality to its starting value, from which it grows in every iteration."""
        self.current_modality = self.modality

    def move(self, generation: Generation) -> Array:
        """Fly each butterfly in its direction, as far as its fragrance and chance decide."""
        points = generation.points
        n_butterflies = len(points)
        modality = self.current_modality  # c
        fragrance = modality * np.abs(generation.losses[:, None]) ** self.exponent  # f
        self.current_modality += _MODALITY_GROWTH / (modality * generation.total_iterations)

        first_other = points[self.integers(n_butterflies, size=n_butterflies)]
        second_other = points[self.integers(n_butterflies, size=n_butterflies)]
        flies_to_best = self.random((n_butterflies, 1)) < self.switch
        # A flight is parallel to the arrow from `tail` to `head`.
        head = np.where(flies_to_best, generation.best_point, first_other)
        tail = np.where(flies_to_best, points, second_other)
        if self.published:
            step = self.random((n_butterflies, 1)) ** 2 * head - tail
        else:
            step = self.random(points.shape) ** 2 * (head - tail)
        return np.asarray(points + step * fragrance)

    def select_survivors(self, generation: Generation, moved: Population) -> Population:
        """Let a butterfly keep its move only if that helps."""
        return keep_improvements(generation.population, moved)
