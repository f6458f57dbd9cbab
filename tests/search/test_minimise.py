import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.stages import FUNCTIONS, best_losses
from churnlab.models.catalogue import LEARNERS
from churnlab.search import minimise as module
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS, Optimizer
from churnlab.search.space import (
    FAILED_LOSS,
    CategoricalRange,
    NumericRange,
    SearchDomain,
    default_settings,
    settings_domain,
)

BOX = tuple(NumericRange(f"x{i}", "", -5, 5, -4) for i in range(5))
MIXED = (
    NumericRange("real", "", -1, 1, 0),
    NumericRange("log", "", 1e-4, 1, 0.1, log=True),
    NumericRange("whole", "", 1, 9, 5, integer=True),
    CategoricalRange("kind", "", ("a", "b", "c"), "a"),
)
every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS.values(), ids=OPTIMIZERS)


def shifted_sphere(settings):
    return sum((value - 3) ** 2 for value in settings.values())


def search(optimizer, seed=0, limits=None, space=BOX, loss=shifted_sphere, **options):
    """Everything that was reported."""
    tried = []
    best = minimise(
        settings_domain(space),
        loss,
        optimizer,
        seed,
        limits or SearchLimits(120),
        tried.append,
        **options,
    )
    assert best.loss == min(one.loss for one in tried)
    return tried


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if name != "random"])
def test_each_optimizer_beats_random_search_on_shifted_functions(name, function):
    own, random = (best_losses(OPTIMIZERS[which], function) for which in (name, "random"))
    assert np.median(own) < 0.75 * np.median(random)
    assert (own < random).sum() >= 12


@pytest.mark.parametrize("name", ["teo", "butterfly"])
def test_the_published_forms_are_held_back_by_their_pull_to_the_origin(name):
    repaired, published = OPTIMIZERS[name], OPTIMIZERS[name].with_parameters(published=True)
    assert 5 * np.median(best_losses(repaired, FUNCTIONS["Sphere"])) < np.median(
        best_losses(published, FUNCTIONS["Sphere"])
    )


@every_optimizer
def test_real_log_whole_and_categorical_ranges(optimizer):
    def loss(s):
        return (
            abs(s["real"] - 0.5)
            + abs(np.log10(s["log"]) + 3)
            + abs(s["whole"] - 2)
            + 2 * (s["kind"] != "c")
        )

    best = min(
        search(optimizer, limits=SearchLimits(500), space=MIXED, loss=loss),
        key=lambda tried: tried.loss,
    )
    assert (best.candidate["whole"], best.candidate["kind"]) == (2, "c")
    assert best.loss < 0.7


@every_optimizer
def test_the_seed_fixes_the_sequence_whatever_the_limit_and_the_defaults_come_first(optimizer):
    tried = search(optimizer, limits=SearchLimits(71))
    assert (len(tried), tried[0].candidate) == (71, default_settings(BOX))
    assert tried == search(optimizer)[:71] != search(optimizer, seed=1)[:71]


@every_optimizer
def test_a_small_space_ends_with_no_candidate_paid_for_twice(optimizer):
    space, paid = (
        (CategoricalRange("c", "", ("a", "b"), "a"), NumericRange("n", "", 1, 2, 1, integer=True)),
        [],
    )
    search(
        optimizer,
        limits=SearchLimits(),
        space=space,
        loss=lambda s: paid.append(tuple(s.values())) or 1.0,
    )
    assert 1 < len(paid) == len(set(paid)) <= 4


@every_optimizer
def test_a_grid_that_is_nearly_used_up_does_not_keep_the_search_spinning(optimizer):
    grid, proposed = (
        settings_domain(tuple(NumericRange(name, "", 0, 5, 0, integer=True) for name in "abc")),
        [],
    )
    counting = replace(grid, key=lambda settings: proposed.append(1) or grid.key(settings))
    assert minimise(counting, shifted_sphere, optimizer, 0).loss == 0
    assert len(proposed) < 20_000


def test_a_loss_that_is_not_a_number_is_a_failure():
    tried = search(
        OPTIMIZERS["random"], loss=lambda settings: 1.0 if settings["x0"] < -3.9 else np.nan
    )
    assert (len(tried), {one.loss for one in tried}) == (120, {1.0, FAILED_LOSS})
    with pytest.raises(ArithmeticError, match="not a number"):
        search(OPTIMIZERS["random"], loss=lambda settings: np.nan)


@every_optimizer
def test_the_clock_and_a_stop_request_end_it(optimizer, monkeypatch):
    paid = []

    def loss(settings):
        paid.append(settings)
        return shifted_sphere(settings)

    assert (
        len(
            search(
                optimizer, limits=SearchLimits(stop_requested=lambda: len(paid) >= 13), loss=loss
            )
        )
        == len(paid)
        == 13
    )
    monkeypatch.setattr(module, "time", type("Clock", (), {"monotonic": lambda: len(paid)}))
    assert (
        len(search(optimizer, limits=SearchLimits(seconds=20.5), loss=loss)) == len(paid) - 13 == 21
    )


@every_optimizer
def test_failing_candidates_are_survived(optimizer):
    def loss(settings):
        return 1 / 0 if settings["x0"] < -2 else shifted_sphere(settings)

    tried = search(optimizer, loss=loss)
    assert (len(tried), type(tried[0].error)) == (120, ZeroDivisionError)
    assert min(one.loss for one in tried) < 20


@every_optimizer
def test_a_generation_runs_in_parallel_with_the_same_result(optimizer):
    meeting, first = threading.Barrier(2, timeout=60), iter(range(2))

    def loss(settings):
        if next(first, None) is not None:
            meeting.wait()
        return shifted_sphere(settings)

    with ThreadPoolExecutor(2) as pool:
        assert search(optimizer, loss=loss, mapper=pool.map) == search(optimizer)


@every_optimizer
def test_an_error_on_a_background_thread_is_not_swallowed(optimizer):
    with ThreadPoolExecutor() as pool, pytest.raises(ZeroDivisionError):
        pool.submit(search, optimizer, limits=SearchLimits(), loss=lambda settings: 1 / 0).result()


def test_an_error_of_the_optimizer_itself_is_not_swallowed():
    broken = Optimizer("", "", "", "particle_swarm:ParticleSwarm", {"inertia": ()})
    with ThreadPoolExecutor() as pool, pytest.raises(ValueError, match="same length"):
        pool.submit(search, broken).result()


def test_the_optimizer_goes_on_from_refined_positions():
    seen = []
    domain = SearchDomain(
        np.array([[0.9]]),
        lambda position: position[0],
        float,
        lambda p: seen.append(p[0]) or p * 0 + 0.25,
    )
    best = minimise(domain, lambda x: x, OPTIMIZERS["butterfly"], 0, SearchLimits(rounds=1))
    assert (best.candidate, seen[0], set(seen[10:])) == (0.25, pytest.approx(0.9), {0.25})


def test_ranges_reach_their_bounds_and_defaults():
    rate = NumericRange("r", "", 0.001, 0.1, 0.01, log=True)
    assert [rate.value(position) for position in (0, 0.5, 1)] == [0.001, 0.01, 0.1]
    for learner in LEARNERS.values():
        assert default_settings(learner.space) == {
            axis.name: axis.default for axis in learner.space
        }
