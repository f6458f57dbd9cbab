from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from churnlab.models.catalogue import LEARNERS
from churnlab.search.minimise import minimise
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import Choice, Range, defaults

BOX = tuple(Range(f"x{i}", "", -5, 5, -4) for i in range(5))
every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS.values(), ids=OPTIMIZERS)


def shifted_sphere(settings):
    return sum((value - 3) ** 2 for value in settings.values())


def search(optimizer, seed=0, trials=120, space=BOX, loss=shifted_sphere):
    tried = []

    def objective(settings):
        if len(tried) == trials:
            return None
        tried.append(settings)
        return loss(settings)

    minimise(space, objective, optimizer, seed)
    return tried


def test_the_swarm_beats_random_search_on_a_shifted_function():
    def median_best(name):
        return np.median([min(map(shifted_sphere, search(OPTIMIZERS[name], seed))) for seed in range(15)])

    assert median_best("pso") < median_best("random") / 3


@every_optimizer
def test_the_seed_fixes_the_sequence_and_the_defaults_come_first(optimizer):
    tried = search(optimizer, trials=30)
    assert tried[0] == defaults(BOX)
    assert tried == search(optimizer, trials=50)[:30] != search(optimizer, seed=1, trials=30)


@every_optimizer
def test_a_small_space_ends_with_no_candidate_paid_for_twice(optimizer):
    space = (Choice("c", "", ("a", "b"), "a"), Range("n", "", 1, 2, 1, whole=True))
    tried = search(optimizer, space=space, loss=lambda settings: float("nan"))
    assert 1 < len(tried) == len({tuple(settings.values()) for settings in tried}) <= 4


@every_optimizer
def test_an_error_on_a_background_thread_is_not_swallowed(optimizer):
    with ThreadPoolExecutor() as pool, pytest.raises(ZeroDivisionError):
        pool.submit(search, optimizer, loss=lambda settings: 1 / 0).result()


def test_ranges_reach_their_bounds_and_defaults():
    rate = Range("r", "", 0.001, 0.1, 0.01, log=True)
    assert [rate.value(position) for position in (0, 0.5, 1)] == [0.001, 0.01, 0.1]
    for learner in LEARNERS.values():
        assert defaults(learner.space) == {axis.name: axis.default for axis in learner.space}
