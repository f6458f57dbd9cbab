"""The search interface, with every optimizer: its limits, seeds, failures and parallel runs."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.stages import FUNCTIONS, best_losses
from churnlab.models.catalogue import LEARNERS
from churnlab.search import minimise as minimise_module
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import (
    FAILED_LOSS,
    CategoricalRange,
    NumericRange,
    SearchDomain,
    default_settings,
    settings_domain,
)

BOX = tuple(NumericRange(f"x{axis}", "", low=-5, high=5, default=-4) for axis in range(5))
MIXED = (
    NumericRange("real", "", low=-1, high=1, default=0),
    NumericRange("log", "", low=1e-4, high=1, default=0.1, log=True),
    NumericRange("whole", "", low=1, high=9, default=5, integer=True),
    CategoricalRange("kind", "", options=("a", "b", "c"), default="a"),
)
every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS.values(), ids=OPTIMIZERS)


def shifted_sphere(settings):
    return sum((value - 3) ** 2 for value in settings.values())


def search(optimizer, seed=0, limits=None, space=BOX, loss=shifted_sphere, **options):
    """Run a search, check that it returns its best candidate, and return all its trials."""
    trials = []
    limits = limits or SearchLimits(trials=120)
    best = minimise(settings_domain(space), loss, optimizer, seed, limits, trials.append, **options)
    assert best.loss == min(trial.loss for trial in trials)
    return trials


@pytest.mark.slow
@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if name != "random"])
def test_each_optimizer_beats_random_search_on_shifted_functions(name, function):
    losses = best_losses(OPTIMIZERS[name], function)
    random_losses = best_losses(OPTIMIZERS["random"], function)
    assert np.median(losses) < 0.75 * np.median(random_losses)
    assert (losses < random_losses).sum() >= 12


@pytest.mark.parametrize("name", ["teo", "butterfly"])
def test_the_published_forms_are_held_back_by_their_pull_to_the_origin(name):
    repaired = best_losses(OPTIMIZERS[name], FUNCTIONS["Sphere"])
    published = best_losses(OPTIMIZERS[name].with_parameters(published=True), FUNCTIONS["Sphere"])
    assert 5 * np.median(repaired) < np.median(published)


@every_optimizer
def test_real_log_integer_and_categorical_ranges(optimizer):
    def loss(settings):
        wrong_kind = 0 if settings["kind"] == "c" else 2
        return (
            abs(settings["real"] - 0.5)
            + abs(np.log10(settings["log"]) + 3)
            + abs(settings["whole"] - 2)
            + wrong_kind
        )

    trials = search(optimizer, limits=SearchLimits(trials=500), space=MIXED, loss=loss)
    best = min(trials, key=lambda trial: trial.loss)
    assert best.candidate["whole"] == 2
    assert best.candidate["kind"] == "c"
    assert best.loss < 0.7


@every_optimizer
def test_the_seed_fixes_the_sequence_whatever_the_limit_and_the_defaults_come_first(optimizer):
    trials = search(optimizer, limits=SearchLimits(trials=71))
    assert len(trials) == 71
    assert trials[0].candidate == default_settings(BOX)
    assert trials == search(optimizer)[:71]
    assert trials != search(optimizer, seed=1)[:71]


@every_optimizer
def test_a_small_space_ends_with_no_candidate_evaluated_twice(optimizer):
    space = (
        CategoricalRange("letter", "", options=("a", "b"), default="a"),
        NumericRange("number", "", low=1, high=2, default=1, integer=True),
    )
    evaluated = []

    def loss(settings):
        evaluated.append(tuple(settings.values()))
        return 1.0

    search(optimizer, limits=SearchLimits(), space=space, loss=loss)
    assert 1 < len(evaluated) <= 4
    assert len(set(evaluated)) == len(evaluated)


@every_optimizer
def test_a_grid_that_is_nearly_used_up_does_not_keep_the_search_spinning(optimizer):
    space = tuple(NumericRange(name, "", low=0, high=5, default=0, integer=True) for name in "abc")
    grid = settings_domain(space)
    proposals = []

    def recording_key(settings):
        proposals.append(settings)
        return grid.key(settings)

    assert minimise(replace(grid, key=recording_key), shifted_sphere, optimizer, 0).loss == 0
    assert len(proposals) < 20_000


def test_a_loss_that_is_not_a_number_is_a_failure():
    def mostly_nan(settings):
        return 1.0 if settings["x0"] < -3.9 else np.nan

    trials = search(OPTIMIZERS["random"], loss=mostly_nan)
    assert len(trials) == 120
    assert {trial.loss for trial in trials} == {1.0, FAILED_LOSS}
    with pytest.raises(ArithmeticError, match="not a number"):
        search(OPTIMIZERS["random"], loss=lambda settings: np.nan)


@every_optimizer
def test_the_clock_and_a_stop_request_end_a_search(optimizer, monkeypatch):
    evaluated = []

    def loss(settings):
        evaluated.append(settings)
        return shifted_sphere(settings)

    stop_at_13 = SearchLimits(stop_requested=lambda: len(evaluated) >= 13)
    assert len(search(optimizer, limits=stop_at_13, loss=loss)) == len(evaluated) == 13

    # On this clock, each candidate takes a second.
    evaluated.clear()
    monkeypatch.setattr(minimise_module, "time", SimpleNamespace(monotonic=lambda: len(evaluated)))
    trials = search(optimizer, limits=SearchLimits(seconds=20.5), loss=loss)
    assert len(trials) == len(evaluated) == 21


@every_optimizer
def test_failing_candidates_are_survived(optimizer):
    def loss(settings):
        return 1 / 0 if settings["x0"] < -2 else shifted_sphere(settings)

    trials = search(optimizer, loss=loss)
    assert len(trials) == 120
    assert type(trials[0].error) is ZeroDivisionError
    assert min(trial.loss for trial in trials) < 20


@every_optimizer
def test_a_generation_runs_in_parallel_with_the_same_result(optimizer):
    # The first two candidates wait for each other, which only works if they run side by side.
    barrier = threading.Barrier(2, timeout=60)
    first_two = iter(range(2))

    def loss(settings):
        if next(first_two, None) is not None:
            barrier.wait()
        return shifted_sphere(settings)

    with ThreadPoolExecutor(2) as pool:
        assert search(optimizer, loss=loss, mapper=pool.map) == search(optimizer)


@every_optimizer
def test_an_error_on_a_background_thread_is_not_swallowed(optimizer):
    with ThreadPoolExecutor() as pool, pytest.raises(ZeroDivisionError):
        pool.submit(search, optimizer, limits=SearchLimits(), loss=lambda settings: 1 / 0).result()


def test_an_error_of_the_optimizer_itself_is_not_swallowed():
    broken = OPTIMIZERS["pso"].with_parameters(inertia=())
    with ThreadPoolExecutor() as pool, pytest.raises(ValueError, match="same length"):
        pool.submit(search, broken).result()


def test_the_optimizer_goes_on_from_refined_positions():
    proposals = []

    def refine(positions):
        proposals.extend(positions[:, 0])
        return np.full_like(positions, 0.25)

    domain = SearchDomain(
        starts=np.array([[0.9]]), decode=lambda position: position[0], key=float, refine=refine
    )
    best = minimise(domain, lambda x: x, OPTIMIZERS["butterfly"], 0, SearchLimits(rounds=1))
    assert best.candidate == 0.25
    assert proposals[0] == pytest.approx(0.9)
    # After the first generation of ten, every butterfly is at the refined position.
    assert set(proposals[10:]) == {0.25}


def test_ranges_reach_their_bounds_and_defaults():
    rate = NumericRange("rate", "", low=0.001, high=0.1, default=0.01, log=True)
    assert [rate.value(position) for position in (0, 0.5, 1)] == [0.001, 0.01, 0.1]
    for learner in LEARNERS.values():
        declared = {axis.name: axis.default for axis in learner.space}
        assert default_settings(learner.space) == declared
