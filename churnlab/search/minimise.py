"""The one search interface: minimise a loss over a space with any optimizer."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from niapy.problems import Problem
from niapy.task import Task

from churnlab.record import Array
from churnlab.search.optimizers import Optimizer
from churnlab.search.space import Setting, Settings, Space, decode, default_position

# Returns the candidate's loss, or None to end the search.
Objective = Callable[[Settings], float | None]

FAILED_LOSS = 1e9
MOST_REPEATS = 300


class _Ended(Exception):
    """Leaves NiaPy's loops from inside an evaluation."""


class _Memoised(Problem):
    def __init__(self, space: Space, objective: Objective) -> None:
        super().__init__(dimension=len(space), lower=0.0, upper=1.0)
        self.space = space
        self.objective = objective
        self.losses: dict[tuple[Setting, ...], float] = {}
        self.repeats = 0

    def _evaluate(self, x: Array) -> float:
        settings = decode(self.space, x)
        key = tuple(settings.values())
        self.repeats = self.repeats + 1 if key in self.losses else 0
        if self.repeats > MOST_REPEATS:
            raise _Ended
        if key not in self.losses:
            loss = self.objective(settings)
            if loss is None:
                raise _Ended
            self.losses[key] = loss if math.isfinite(loss) else FAILED_LOSS
        return self.losses[key]


def minimise(space: Space, objective: Objective, optimizer: Optimizer, seed: int) -> None:
    """Try candidates, the defaults first, until the objective returns None or nothing new is proposed."""

    def populate(task: Any, population_size: int, rng: np.random.Generator, **_: Any) -> tuple[Array, Array]:
        population = rng.random((population_size, len(space)))
        population[0] = default_position(space)
        return population, np.array([task.eval(point) for point in population])

    algorithm = optimizer.build(seed=seed, initialization_function=populate)
    task = Task(_Memoised(space, objective))
    # Not `algorithm.run`, which swallows every exception outside the main thread.
    with suppress(_Ended):
        population, losses, state = algorithm.init_population(task)
        best, best_loss = algorithm.get_best(population, losses)
        while True:
            population, losses, best, best_loss, state = algorithm.run_iteration(
                task, population, losses, best, best_loss, **state
            )
            task.next_iter()
