"""The butterfly optimization algorithm, equations 19 to 21 of the dbn-hbl-boa-drnn paper."""

from typing import Any

import numpy as np

from churnlab.record import Array
from churnlab.search.algorithms.base import Generation, PopulationAlgorithm, improvements


class Butterfly(PopulationAlgorithm):
    """Butterflies fly towards the best one, or along the line between two others, as far as their fragrance says.

    Parameters
    ----------
    population_size : int
    modality : float, optional
        The starting c in fragrance = c * loss ** exponent. By default 1, or 0.01 in the published form.
    exponent : float
    switch : float
        The chance of flying towards the best.
    published : bool
        As printed, where the random factor scales one position and not the step, and so pulls towards the origin.
    """

    def __init__(
        self,
        population_size: int = 12,
        modality: float | None = None,
        exponent: float = 0.1,
        switch: float = 0.8,
        published: bool = False,
        **common: Any,
    ) -> None:
        super().__init__(population_size, **common)
        self.modality, self.exponent, self.switch, self.published = (
            modality,
            exponent,
            switch,
            published,
        )

    def begin(self, now: Generation) -> None:
        self.c = self.modality or (0.01 if self.published else 1.0)

    def move(self, now: Generation) -> Array:
        count = len(now.points)
        fragrance = self.c * np.abs(now.losses[:, None]) ** self.exponent
        self.c += 0.025 / (self.c * now.iterations)
        first, second = (now.points[self.integers(count, size=count)] for _ in range(2))
        to_best = self.random((count, 1)) < self.switch
        head, tail = np.where(to_best, now.best, first), np.where(to_best, now.points, second)
        if self.published:
            return np.asarray(now.points + (self.random((count, 1)) ** 2 * head - tail) * fragrance)
        return np.asarray(
            now.points + self.random(now.points.shape) ** 2 * (head - tail) * fragrance
        )

    def settle(self, now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
        return improvements(now, points, losses)
