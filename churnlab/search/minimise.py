"""The one search interface: minimise a loss over a domain with any optimizer.

An optimizer's schedule, such as a falling inertia, needs a known length, but a search may be cut
short at any time. So a search runs in rounds. Each round starts from the best candidate so far,
and is twice as long as the last one that ran to its end. The seed then fixes the sequence of
candidates, and the limits only decide where that sequence is cut.

An algorithm proposes points, in a box from -1 to 1. Each is mapped to a position in the unit cube,
which the domain decodes into a candidate. A trial is the evaluation of a new candidate: a proposal
that repeats an earlier candidate gets the remembered loss.
"""

import math
import time
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

import numpy as np

from churnlab.record import Array
from churnlab.search.optimizers import Optimizer
from churnlab.search.space import FAILED_LOSS, CandidateT, SearchDomain

Objective = Callable[[CandidateT], float | None]
# The built-in `map`, or an executor's.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

# The length of the first round, in proposals, repeated ones included.
FIRST_ROUND_TRIALS = 48
# A search is given up if this many candidates fail before one works.
_MAX_FAILURES = 20
# A round is given up if this many proposals in a row have all been evaluated before.
_MAX_REPEATS = 200


@dataclass(frozen=True)
class SearchLimits:
    """When a search has to end. The first limit that is reached ends it.

    Attributes
    ----------
    trials : int, optional
        The most distinct candidates to evaluate.
    seconds : float
        The most time. The clock is read between candidates, so the first is always finished.
    stop_requested : callable
        Asked between candidates whether the user wants to stop.
    rounds : float
        The most rounds.
    """

    trials: int | None = None
    seconds: float = math.inf
    stop_requested: Callable[[], bool] = lambda: False
    rounds: float = math.inf


@dataclass(frozen=True)
class EvaluatedCandidate(Generic[CandidateT]):
    """A candidate with its loss.

    Attributes
    ----------
    candidate : object
        What the domain decoded from a position.
    loss : float
        The objective's value, or FAILED_LOSS if there is an error.
    error : Exception, optional
        Why the candidate could not be evaluated.
    """

    candidate: CandidateT
    loss: float
    error: Exception | None = None


class _SearchEnded(Exception):
    """Raised to leave the optimizer in the middle of a generation."""


def evaluate_candidate(
    objective: Objective[CandidateT], candidate: CandidateT
) -> EvaluatedCandidate[CandidateT] | None:
    """Call the objective on one candidate. Return None if the objective ends the search.

    A candidate that raises an error, or whose loss is not a finite number, gets FAILED_LOSS and
    keeps its error.
    """
    try:
        loss = objective(candidate)
        if loss is not None and not math.isfinite(loss):
            raise ArithmeticError("its loss is not a number")
    except Exception as error:
        return EvaluatedCandidate(candidate, FAILED_LOSS, error)
    return None if loss is None else EvaluatedCandidate(candidate, loss)


def minimise(
    domain: SearchDomain[CandidateT],
    objective: Objective[CandidateT],
    optimizer: Optimizer,
    seed: int,
    limits: SearchLimits | None = None,
    on_candidate: Callable[[EvaluatedCandidate[CandidateT]], None] = lambda evaluated: None,
    mapper: Mapper = map,
    first_round_trials: int = FIRST_ROUND_TRIALS,
) -> EvaluatedCandidate[CandidateT] | None:
    """Search a domain for the candidate with the lowest loss.

    The search ends at a limit, or when a whole round proposes nothing new.

    Parameters
    ----------
    domain : SearchDomain
        What is searched.
    objective : callable
        Takes a candidate. Returns its loss, which must not be negative, or None to end the search.
    optimizer : Optimizer
        The catalogue's entry for the algorithm that proposes the candidates.
    seed : int
        Fixes the sequence of candidates.
    limits : SearchLimits, optional
        By default there are none.
    on_candidate : callable, optional
        Called with each new candidate once it is evaluated, in the order of the sequence.
    mapper : callable, optional
        The built-in `map`, or an executor's, which evaluates a generation in parallel.
    first_round_trials : int, optional
        The number of proposals in the first round.

    Returns
    -------
    EvaluatedCandidate or None
        The best candidate, or None if the search ended before the first was evaluated.

    Raises
    ------
    Exception
        The first candidate's error, if every candidate failed.
    """
    # Importing NiaPy takes a second, which those who only read results should not pay.
    from churnlab.search.algorithms.base import GenerationTask

    limits = limits or SearchLimits()
    history = _SearchHistory(domain, objective, limits, on_candidate, mapper)
    rng = np.random.default_rng(seed)
    starts = domain.starts
    round_trials = first_round_trials
    finished_rounds = 0
    with suppress(_SearchEnded):
        while finished_rounds < limits.rounds:
            evaluated_before = len(history.losses)
            task = GenerationTask(starts.shape[1], history.evaluate_generation, round_trials)
            algorithm = optimizer.build(seed=rng, starts=_to_box(starts))
            # A round that repeats itself is only worth leaving if another may follow.
            is_last_round = finished_rounds + 1 >= limits.rounds
            max_repeats = math.inf if is_last_round else _MAX_REPEATS
            best_point = _run_round(algorithm, task, history, max_repeats)
            if len(history.losses) == evaluated_before:
                break
            finished_rounds += 1
            starts = _to_unit_cube(best_point[None])
            ran_to_its_end = task.stopping_condition()
            if ran_to_its_end:
                round_trials *= 2
    if history.best and history.best.error:
        raise history.best.error
    return history.best


class _SearchHistory(Generic[CandidateT]):
    """Evaluates the optimizer's proposals, remembers their losses, and enforces the limits.

    Attributes
    ----------
    losses : dict
        The loss of every candidate so far, by its key.
    best : EvaluatedCandidate or None
        The best candidate so far. It has an error only while all have failed.
    repeats : int
        How many proposals have been made since the last generation that held a new candidate.
    """

    def __init__(
        self,
        domain: SearchDomain[CandidateT],
        objective: Objective[CandidateT],
        limits: SearchLimits,
        on_candidate: Callable[[EvaluatedCandidate[CandidateT]], None],
        mapper: Mapper,
    ) -> None:
        self._domain = domain
        self._evaluate = partial(evaluate_candidate, objective)
        self._limits = limits
        self._on_candidate = on_candidate
        self._map = mapper
        self._deadline = time.monotonic() + limits.seconds
        self.losses: dict[Hashable, float] = {}
        self.best: EvaluatedCandidate[CandidateT] | None = None
        self.repeats = 0

    def evaluate_generation(self, points: Array) -> tuple[Array, Array]:
        """Return a generation's points, refined if the domain does that, and their losses."""
        self._check_limits()
        positions = _to_unit_cube(points)
        if self._domain.refine:
            positions = self._domain.refine(positions)
        candidates = [self._domain.decode(position) for position in positions]
        keys = [self._domain.key(candidate) for candidate in candidates]
        new_candidates = {
            key: candidate
            for key, candidate in zip(keys, candidates, strict=True)
            if key not in self.losses
        }
        self.repeats = 0 if new_candidates else self.repeats + len(keys)

        to_evaluate = list(new_candidates.values())
        if self._limits.trials is not None:
            to_evaluate = to_evaluate[: self._limits.trials - len(self.losses)]
        results = self._map(self._evaluate, to_evaluate)
        # If the trial limit cut the list short, `_check_limits` raises after its last result.
        for key, evaluated in zip(new_candidates, results, strict=False):
            self._record(key, evaluated)
            self._check_limits()
        return _to_box(positions), np.array([self.losses[key] for key in keys])

    def _record(self, key: Hashable, evaluated: EvaluatedCandidate[CandidateT] | None) -> None:
        if evaluated is None:
            raise _SearchEnded
        self.losses[key] = evaluated.loss
        if self.best is None or _rank(evaluated) < _rank(self.best):
            self.best = evaluated
        self._on_candidate(evaluated)

    def _check_limits(self) -> None:
        trials = len(self.losses)
        out_of_trials = trials == self._limits.trials
        out_of_time = trials > 0 and time.monotonic() > self._deadline
        all_failed = self.best is not None and self.best.error is not None
        gives_up = all_failed and trials >= _MAX_FAILURES
        if out_of_trials or out_of_time or gives_up or self._limits.stop_requested():
            raise _SearchEnded


def _run_round(
    algorithm: Any, task: Any, history: _SearchHistory[Any], max_repeats: float
) -> Array:
    """Run a NiaPy algorithm on a task, and return the best point that it found."""
    # NiaPy's own `algorithm.run` would swallow every exception outside the main thread.
    history.repeats = 0
    points, losses, _ = algorithm.init_population(task)
    best_point, best_loss = algorithm.get_best(points, losses)
    while not (
        task.stopping_condition()
        or algorithm.has_converged(points)
        or history.repeats >= max_repeats
    ):
        points, losses, best_point, best_loss, _ = algorithm.run_iteration(
            task, points, losses, best_point, best_loss
        )
        task.next_iter()
    return np.asarray(best_point)


def _rank(evaluated: EvaluatedCandidate[Any]) -> tuple[bool, float]:
    """Order candidates by their loss, with every failure after every success."""
    return evaluated.error is not None, evaluated.loss


def _to_box(positions: Array) -> Array:
    """Map the domain's unit cube to the box from -1 to 1, in which the algorithms move."""
    return 2 * positions - 1


def _to_unit_cube(points: Array) -> Array:
    return (points + 1) / 2
