"""The one search interface: minimise a loss over a domain with any optimizer.

An optimizer's schedule needs a known length, but a search may be cut at any time. So it runs in rounds, each started
from the best so far, and twice as long as the last that ran to its end. The seed then fixes the sequence, whatever
the limits.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from churnlab.record import Array
from churnlab.search.optimizers import Optimizer
from churnlab.search.space import FAILED_LOSS, SearchDomain

C = TypeVar("C")
# Returns the candidate's loss, which is not negative, or None to end the search.
Objective = Callable[[C], float | None]
# The built-in `map`, or that of an executor, which evaluates a generation in parallel.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

FIRST_ROUND = 48
# A search is given up if this many candidates fail before one works, and a round after this many repeats in a row.
_MOST_FAILURES, _MOST_REPEATS = 20, 200


@dataclass(frozen=True)
class SearchLimits:
    """The clock is read between candidates, so the first one is always finished."""

    trials: int | None = None
    seconds: float = math.inf
    stop_requested: Callable[[], bool] = lambda: False
    rounds: float = math.inf


@dataclass(frozen=True)
class EvaluatedCandidate(Generic[C]):
    candidate: C
    loss: float
    error: Exception | None = None


class _Ended(Exception):
    """Leaves the optimizer from inside a generation."""


def attempt(objective: Objective[C], candidate: C) -> EvaluatedCandidate[C] | None:
    """A candidate that fails, or whose loss is not a number, costs FAILED_LOSS and keeps its error."""
    try:
        loss = objective(candidate)
        if loss is not None and not math.isfinite(loss):
            raise ArithmeticError("its loss is not a number")
    except Exception as error:
        return EvaluatedCandidate(candidate, FAILED_LOSS, error)
    return None if loss is None else EvaluatedCandidate(candidate, loss)


def minimise(
    domain: SearchDomain[C],
    objective: Objective[C],
    optimizer: Optimizer,
    seed: int,
    limits: SearchLimits | None = None,
    on_candidate: Callable[[EvaluatedCandidate[C]], None] = lambda tried: None,
    mapper: Mapper = map,
    first_round_trials: int = FIRST_ROUND,
) -> EvaluatedCandidate[C] | None:
    """Return the best candidate, or None if the search ended before the first.

    It ends at a limit, or when a whole round proposes nothing new. `report` hears of each new candidate, in order. If
    every candidate fails, the first one's error is raised.
    """
    # Importing NiaPy takes a second, which those who only read results should not pay.
    from churnlab.search.algorithms.base import GenerationTask

    limits = limits or SearchLimits()
    ledger = _Ledger(domain, objective, limits, on_candidate, mapper)
    rng, starts = np.random.default_rng(seed), domain.starts
    rounds, length, known = 0, first_round_trials, -1
    with suppress(_Ended):
        while len(ledger.losses) > known and rounds < limits.rounds:
            known, ledger.repeats = len(ledger.losses), 0
            task = GenerationTask(starts.shape[1], ledger.evaluate, length)
            # Only where another round may follow is it worth leaving one that repeats itself.
            patience = _MOST_REPEATS if rounds + 1 < limits.rounds else math.inf
            best = _run_round(
                optimizer.build(seed=rng, starts=_to_box(starts)), task, ledger, patience
            )
            starts, rounds = _to_unit(best[None]), rounds + 1
            length *= 2 if task.stopping_condition() else 1
    if ledger.best and ledger.best.error:
        raise ledger.best.error
    return ledger.best


def _run_round(algorithm: Any, task: Any, ledger: "_Ledger[Any]", patience: float) -> Array:
    # Not `algorithm.run`, which swallows every exception outside the main thread.
    points, losses, _ = algorithm.init_population(task)
    best, best_loss = algorithm.get_best(points, losses)
    while not (
        task.stopping_condition() or algorithm.converged(points) or ledger.repeats >= patience
    ):
        points, losses, best, best_loss, _ = algorithm.run_iteration(
            task, points, losses, best, best_loss
        )
        task.next_iter()
    return np.asarray(best)


def _to_box(positions: Array) -> Array:
    return 2 * positions - 1


def _to_unit(points: Array) -> Array:
    return (points + 1) / 2


class _Ledger(Generic[C]):
    """Remembers what each candidate cost, and ends the search at its limits."""

    def __init__(
        self,
        domain: SearchDomain[C],
        objective: Objective[C],
        limits: SearchLimits,
        report: Callable[[EvaluatedCandidate[C]], None],
        mapper: Mapper,
    ) -> None:
        self._domain, self._limits, self._report, self._map = domain, limits, report, mapper
        self._attempt = partial(attempt, objective)
        self._deadline, self.repeats = time.monotonic() + limits.seconds, 0
        self.losses: dict[Hashable, float] = {}
        self.best: EvaluatedCandidate[C] | None = None

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        self._check_limits()
        positions = _to_unit(points)
        if self._domain.refine:
            positions = np.array(list(self._map(self._domain.refine, positions)))
        candidates = [self._domain.decode(position) for position in positions]
        keys = [self._domain.key(candidate) for candidate in candidates]
        new = {
            key: candidate
            for key, candidate in zip(keys, candidates, strict=True)
            if key not in self.losses
        }
        self.repeats = 0 if new else self.repeats + len(keys)
        room = None if self._limits.trials is None else self._limits.trials - len(self.losses)
        for key, tried in zip(
            new, self._map(self._attempt, list(new.values())[:room]), strict=False
        ):
            self._record(key, tried)
            self._check_limits()
        return _to_box(positions), np.array([self.losses[key] for key in keys])

    def _record(self, key: Hashable, tried: EvaluatedCandidate[C] | None) -> None:
        if tried is None:
            raise _Ended
        self.losses[key] = tried.loss
        self.best = min(
            self.best or tried, tried, key=lambda one: (one.error is not None, one.loss)
        )
        self._report(tried)

    def _check_limits(self) -> None:
        spent = len(self.losses) == self._limits.trials or (
            self.losses and time.monotonic() > self._deadline
        )
        hopeless = self.best and self.best.error and len(self.losses) >= _MOST_FAILURES
        if spent or hopeless or self._limits.stop_requested():
            raise _Ended
