"""What the optimizers share: a population of agents that moves one generation at a time.

A whole generation is proposed first and evaluated second, so it can be evaluated in parallel.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from niapy.algorithms import Algorithm
from niapy.problems import Problem
from niapy.task import Task

from churnlab.record import Array
from churnlab.search.space import FAILED_LOSS


class Population(NamedTuple):
    """A group of agents.

    Attributes
    ----------
    points : ndarray of shape (n_agents, n_axes)
        Where each agent is.
    losses : ndarray of shape (n_agents,)
        The loss at each of those points.
    """

    points: Array
    losses: Array


@dataclass(frozen=True)
class Generation:
    """The state of a search before a move.

    Attributes
    ----------
    points, losses : ndarray
        The agents, as in a Population.
    best_point : ndarray of shape (n_axes,)
        The best point so far. All agents may since have moved away from it.
    lower, upper : ndarray of shape (n_axes,)
        The bounds of each axis.
    progress : float
        The share of the round that has passed, from 0 to 1. The papers write it as t / t_max.
    total_iterations : float
        The number of generations in the whole round.
    """

    points: Array
    losses: Array
    best_point: Array
    lower: Array
    upper: Array
    progress: float
    total_iterations: float

    @property
    def population(self) -> Population:
        """The agents' points and losses, as a pair."""
        return Population(self.points, self.losses)


class _BoundsOnlyProblem(Problem):
    """NiaPy reads a task's bounds from a Problem. This one is never asked for a loss."""

    def _evaluate(self, x: Array) -> float:
        raise TypeError("A GenerationTask evaluates whole generations.")


class GenerationTask(Task):
    """A NiaPy task that evaluates a whole generation at once, in a box from -1 to 1.

    Some update rules pull towards the origin. In this box, that is the middle of each range and
    not one of its ends.

    Parameters
    ----------
    dimension : int
        The number of axes.
    evaluate : callable
        Takes a generation's points. Returns those points, perhaps improved, and their losses.
    max_evals : int
        The number of proposals after which the task is finished.
    """

    def __init__(
        self, dimension: int, evaluate: Callable[[Array], tuple[Array, Array]], max_evals: int
    ) -> None:
        super().__init__(_BoundsOnlyProblem(dimension, -1.0, 1.0), max_evals=max_evals)
        self._evaluate = evaluate

    def eval_generation(self, points: Array) -> Population:
        """Evaluate these points, and count them towards `max_evals`."""
        self.evals += len(points)
        return Population(*self._evaluate(points))


class PopulationAlgorithm(Algorithm, ABC):
    """The base class of the optimizers. It runs on a GenerationTask, or on any other NiaPy task.

    A subclass writes `move`, and overrides `initialise_state`, `select_survivors` and
    `has_converged` if it needs to.

    Parameters
    ----------
    population_size : int
        The number of agents.
    starts : ndarray of shape (n_starts, n_axes), optional
        Where the first agents start. The others start at random.
    **kwargs
        Passed to NiaPy's Algorithm, such as `seed`.
    """

    def __init__(self, population_size: int, starts: Array | None = None, **kwargs: Any) -> None:
        super().__init__(population_size, **kwargs)
        self.starts = starts

    def initialise_state(self, generation: Generation) -> None:
        """Set up what the agents remember, once the first generation has been evaluated."""

    @abstractmethod
    def move(self, generation: Generation) -> Array:
        """Return the points to evaluate next. The caller clips them to the bounds."""

    def select_survivors(self, generation: Generation, moved: Population) -> Population:
        """Return the agents that go on, given the evaluated moves. By default all moves stand."""
        return moved

    def has_converged(self, points: Array) -> bool:
        """Say whether the round should end early. By default it never does."""
        return False

    def init_population(self, task: Any) -> tuple[Array, Array, dict[str, Any]]:
        """Draw and evaluate the first generation, as NiaPy's interface asks."""
        points = self.uniform(task.lower, task.upper, (self.population_size, task.dimension))
        if self.starts is not None:
            points[: len(self.starts)] = self.starts[: len(points)]
        points, losses = _evaluate_points(task, points)
        self.initialise_state(self._generation(task, points, losses, points[losses.argmin()]))
        return points, losses, {}

    def run_iteration(
        self,
        task: Any,
        points: Array,
        losses: Array,
        best_point: Array,
        best_loss: float,
        **state: Any,
    ) -> tuple[Array, Array, Array, float, dict[str, Any]]:
        """Move, evaluate and select one generation, as NiaPy's interface asks."""
        generation = self._generation(task, points, losses, best_point)
        moved = _evaluate_points(task, self.move(generation).clip(task.lower, task.upper))
        best_point, best_loss = self.get_best(moved.points, moved.losses, best_point, best_loss)
        survivors = self.select_survivors(generation, moved)
        return survivors.points, survivors.losses, best_point, best_loss, state

    def _generation(self, task: Any, points: Array, losses: Array, best_point: Array) -> Generation:
        # A task may limit its iterations, its evaluations or both. The nearer limit counts.
        progress = max((task.iters + 1) / task.max_iters, task.evals / task.max_evals)
        return Generation(
            points=points,
            losses=losses,
            best_point=best_point,
            lower=task.lower,
            upper=task.upper,
            progress=min(1.0, progress),
            total_iterations=min(task.max_iters, task.max_evals / self.population_size),
        )


def keep_improvements(current: Population, moved: Population) -> Population:
    """Select greedily: each agent keeps its move only if that lowers its loss."""
    improved = moved.losses < current.losses
    return Population(
        points=np.where(improved[:, None], moved.points, current.points),
        losses=np.where(improved, moved.losses, current.losses),
    )


def select_best(count: int, *populations: Population) -> Population:
    """Return the `count` best agents of all these populations, the best first."""
    points = np.concatenate([population.points for population in populations])
    losses = np.concatenate([population.losses for population in populations])
    best = np.argsort(losses, kind="stable")[:count]
    return Population(points[best], losses[best])


def _evaluate_points(task: Any, points: Array) -> Population:
    if isinstance(task, GenerationTask):
        return task.eval_generation(points)
    losses = np.array([task.eval(point) for point in points])
    return Population(points, np.where(np.isfinite(losses), losses, FAILED_LOSS))
