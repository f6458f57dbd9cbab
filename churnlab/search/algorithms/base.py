"""What the optimizers share: a whole generation is proposed first and evaluated second, so it can run in parallel."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from niapy.algorithms import Algorithm
from niapy.problems import Problem
from niapy.task import Task

from churnlab.record import Array
from churnlab.search.space import FAILED_LOSS


@dataclass(frozen=True)
class Generation:
    """The agents before a move. `t` rises from 0 to 1 over the search's `iterations`."""

    points: Array
    losses: Array
    best: Array
    lower: Array
    upper: Array
    t: float
    iterations: float


class _Box(Problem):
    def _evaluate(self, x: Array) -> float:
        raise TypeError("A GenerationTask evaluates whole generations.")


class GenerationTask(Task):
    """A box from -1 to 1. `evaluate` takes a generation, and returns its points, perhaps improved, and their losses."""

    def __init__(
        self, dimension: int, evaluate: Callable[[Array], tuple[Array, Array]], max_evals: int
    ) -> None:
        # Some rules pull towards the origin. In this box, that is the middle of each range and not one of its ends.
        super().__init__(_Box(dimension, -1.0, 1.0), max_evals=max_evals)
        self._evaluate = evaluate

    def eval_generation(self, points: Array) -> tuple[Array, Array]:
        self.evals += len(points)
        return self._evaluate(points)


class PopulationAlgorithm(Algorithm, ABC):
    """Runs on any NiaPy task. `starts` has the first agents' positions; the others are drawn at random."""

    def __init__(self, population_size: int, starts: Array | None = None, **common: Any) -> None:
        super().__init__(population_size, **common)
        self.starts = starts

    @abstractmethod
    def move(self, now: Generation) -> Array:
        """The points to evaluate next."""

    def begin(self, now: Generation) -> None:
        """Set up what the agents remember."""

    def settle(self, now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
        """The agents that go on, given the evaluated moves."""
        return points, losses

    def converged(self, points: Array) -> bool:
        return False

    def init_population(self, task: Any) -> tuple[Array, Array, dict[str, Any]]:
        points = self.uniform(task.lower, task.upper, (self.population_size, task.dimension))
        if self.starts is not None:
            points[: len(self.starts)] = self.starts[: len(points)]
        points, losses = _evaluated(task, points)
        self.begin(self._generation(task, points, losses, points[losses.argmin()]))
        return points, losses, {}

    def run_iteration(
        self, task: Any, points: Array, losses: Array, best: Array, best_loss: float, **state: Any
    ) -> tuple[Array, Array, Array, float, dict[str, Any]]:
        now = self._generation(task, points, losses, best)
        moved, new_losses = _evaluated(task, self.move(now).clip(task.lower, task.upper))
        best, best_loss = self.get_best(moved, new_losses, best, best_loss)
        return *self.settle(now, moved, new_losses), best, best_loss, state

    def _generation(self, task: Any, points: Array, losses: Array, best: Array) -> Generation:
        t = min(1.0, max((task.iters + 1) / task.max_iters, task.evals / task.max_evals))
        iterations = min(task.max_iters, task.max_evals / self.population_size)
        return Generation(points, losses, best, task.lower, task.upper, t, iterations)


def improvements(now: Generation, points: Array, losses: Array) -> tuple[Array, Array]:
    """Each agent makes its move only if that lowers its loss."""
    better = losses < now.losses
    return np.where(better[:, None], points, now.points), np.where(better, losses, now.losses)


def best_few(count: int, *groups: tuple[Array, Array]) -> tuple[Array, Array]:
    """The best points of all the groups, the best first, with their losses."""
    points, losses = (np.concatenate(parts) for parts in zip(*groups, strict=True))
    order = np.argsort(losses, kind="stable")[:count]
    return points[order], losses[order]


def _evaluated(task: Any, points: Array) -> tuple[Array, Array]:
    if isinstance(task, GenerationTask):
        return task.eval_generation(points)
    losses = np.array([task.eval(point) for point in points])
    return points, np.where(np.isfinite(losses), losses, FAILED_LOSS)
