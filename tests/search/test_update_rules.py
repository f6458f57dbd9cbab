"""Each update rule against a calculation by hand, with every random number fixed."""

from math import exp

import numpy as np
import pytest
from niapy.problems import Problem
from niapy.task import Task

from churnlab.search.algorithms.archimedes import Archimedes
from churnlab.search.algorithms.base import Generation
from churnlab.search.algorithms.butterfly import Butterfly
from churnlab.search.algorithms.cuckoo import Cuckoo
from churnlab.search.algorithms.grey_wolf import GreyWolf
from churnlab.search.algorithms.particle_swarm import ParticleSwarm
from churnlab.search.algorithms.random_search import RandomSearch
from churnlab.search.algorithms.thermal_exchange import ThermalExchange


class Dice:
    """Every uniform draw is `r`. Whole numbers come from `picks`, a list for each call, and after those are lowest."""

    def __init__(self, r, picks):
        self.r, self.picks = r, iter(picks)

    def random(self, size):
        return np.full(size, self.r)

    def uniform(self, low, high, size):
        return low + (high - low) * self.random(size)

    def integers(self, low, high, size):
        return np.resize(next(self.picks, 0 if high is None else low), size)


def agents(points, losses, t=0.5):
    """On one axis from -10 to 10, in a search of ten iterations."""
    points, losses = np.array(points, float)[:, None], np.array(losses, float)
    return Generation(
        points, losses, points[losses.argmin()], np.array([-10.0]), np.array([10.0]), t, 10
    )


def begun(algorithm, now, r=0.5, picks=()):
    algorithm.rng = Dice(r, picks)
    algorithm.begin(now)
    return algorithm


def moved(algorithm, now):
    return pytest.approx(algorithm.move(now).ravel().tolist())


def settled(algorithm, now, points, losses):
    after = agents(points, losses)
    return algorithm.settle(now, after.points, after.losses)[0].ravel().tolist()


@pytest.mark.parametrize(("t", "inertia"), [(0, 0.9), (0.5, 0.65), (1, 0.4)])
def test_particle_swarm(t, inertia):
    now = agents([1, 2, 9], [1, 2, 3], t)
    swarm = begun(ParticleSwarm(3), now, r=0.25)
    swarm.velocity, swarm.own_best = (
        np.array([[1.0], [-1.0], [-1.0]]),
        np.array([[1.0], [4.0], [9.0]]),
    )
    # The second: 2 + w * -1 + 2 * 0.25 * (4 - 2) + 2 * 0.25 * (1 - 2). The third is held to a fifth of the range.
    assert moved(swarm, now) == [1 + inertia, 2.5 - inertia, 9 - 4]
    settled(swarm, now, [5, 6, 7], [9, 0, 9])
    assert swarm.own_best.ravel().tolist() == [1, 6, 9]


def test_a_particle_bounces_off_a_bound():
    now = agents([9.5], [1], t=1)
    swarm = begun(ParticleSwarm(1), now)
    swarm.velocity = np.array([[2.0]])
    assert (moved(swarm, now), swarm.velocity.item()) == ([10.3], pytest.approx(-0.4))


def archimedes(now, r=0.5, picks=(), **options):
    objects = begun(Archimedes(2, **options), now, r, picks)
    objects.density, objects.volume = np.array([[0.2], [0.6]]), np.array([[0.5], [0.1]])
    objects.acceleration = np.array([[2.0], [4.0]])
    return objects


def test_archimedes_collides_early():
    now = agents([1, 3], [1, 2], t=0.25)
    objects, d = archimedes(now, picks=[[1, 0], [1, 0]]), exp(0.75) - 0.25
    # The second object's density becomes 0.4 and its volume 0.3. The normalised accelerations are 1 and 0.1.
    assert moved(objects, now) == [1 + 2 * 0.5 * 1.0 * d * (3 - 1), 3 + 2 * 0.5 * 0.1 * d * (1 - 3)]
    assert objects.acceleration.ravel().tolist() == pytest.approx(
        [(0.4 + 0.3 * 4) / 0.1, (0.2 + 0.5 * 2) / 0.12]
    )


@pytest.mark.parametrize(("r", "direction"), [(0.5, 1), (0.75, -1)])
def test_archimedes_circles_the_best_late(r, direction):
    now, d = agents([1, 3], [1, 2]), exp(0.5) - 0.5
    # Both get the leader's force, 1.2. At r = 0.5 the second is the heavier, at 0.75 too: 0.3 * 0.4 against 0.1.
    assert moved(archimedes(now, r), now) == [1, 1 + direction * 6 * r * 0.1 * d * (1 - 3)]


def test_archimedes_as_published():
    now, d, reach = agents([1, 3], [1, 2]), exp(0.5) - 0.5, 2 * exp(-0.5)
    objects = archimedes(now, published=True)
    objects.volume[1] = 0.3
    assert moved(objects, now) == [1 + 3 * 1.0 * d * (reach - 1), 1 + 3 * 0.1 * d * (reach - 3)]
    assert objects.acceleration.ravel().tolist() == pytest.approx(
        [1.2 / (0.2 + 0.5), 1.2 / (0.4 + 0.4)]
    )


@pytest.mark.parametrize("algorithm", [Archimedes, Butterfly])
def test_only_moves_that_help_are_kept(algorithm):
    assert settled(algorithm(2), agents([1, 3], [1, 2]), [5, 6], [1.5, 1.5]) == [1, 6]


@pytest.mark.parametrize(
    ("published", "environments"), [(False, [1.25, 2, 1, 1]), (True, [0.5, 1.25, 0.25, 0.25])]
)
def test_thermal_exchange(published, environments):
    now = agents([5, 1, 9, 2], [4, 1, 8, 2])
    agents_ = begun(ThermalExchange(4, memory=1, published=published), now)
    # The remembered 1 replaces the 9, which gives 1, 1, 2, 5 with partners 2, 5, 1, 1. The shrink is 1 - 1.5 * 0.5.
    ranked, betas = [1, 1, 2, 5], [0.25, 0.25, 0.5, 1]
    expected = [
        e + (x - e) * exp(-beta * 0.5)
        for x, e, beta in zip(ranked, environments, betas, strict=True)
    ]
    assert moved(agents_, now) == expected
    settled(agents_, now, [7, 8], [3, 0.5])
    assert agents_.remembered[0].tolist() == [[8]]


def test_thermal_exchange_redraws_one_axis():
    now = Generation(
        np.ones((2, 3)), np.ones(2), np.ones(3), np.full(3, -10), np.full(3, 10), 0.5, 10
    )
    agents_ = begun(ThermalExchange(2, memory=1), now, r=0.25, picks=[[2, 0]])
    assert agents_.move(now).tolist() == [[1, 1, -5], [-5, 1, 1]]


@pytest.mark.parametrize(
    ("published", "r", "expected"),
    [
        (False, 0.5, [1, 3 + 0.25 * (1 - 3) * 2]),
        (False, 0.9, [1 + 0.81 * (3 - 1), 3 + 0.81 * (1 - 3) * 2]),
        (True, 0.5, [1 + (0.25 - 1) * 0.01, 3 + (0.25 - 3) * 0.02]),
        (True, 0.9, [1 + (0.81 * 3 - 1) * 0.01, 3 + (0.81 - 3) * 0.02]),
    ],
)
def test_butterfly(published, r, expected):
    # The fragrances are c and 2c, as 1024 ** 0.1 is 2. Above 0.8, a butterfly follows the line between two others.
    now = agents([1, 3], [1, 1024])
    butterflies = begun(Butterfly(2, published=published), now, r, picks=[[1, 0], [0, 1]])
    assert moved(butterflies, now) == expected
    assert butterflies.c == pytest.approx(0.01 + 0.25 if published else 1 + 0.0025)


def test_cuckoo():
    # The groups are (-8, -7), (0, 1) and (8,). The second has the best mean, so the goal is 1, and not the best, -8.
    now = agents([-8, -7, 0, 1, 8], [1, 9, 4, 3, 6])
    cuckoos = begun(Cuckoo(5, radius=0.5, flight=1), now, r=0.75, picks=[[1, 1, 1, 2, 5]])
    habitats = [-1.25, -1, 0.75, 1, 2.75]
    # The radius is 0.5 * eggs / 10 * 20, and an egg lies at 0.75 * 0.5 of it.
    eggs = [-0.875, -0.625, 1.125, 1.75, 1.75, *[4.625] * 5]
    assert moved(cuckoos, now) == habitats + eggs


def test_cuckoos_lose_their_worst_eggs_and_keep_the_best_habitats():
    now, points, losses = agents([-8, 8], [1.5, 6]), range(12), [20, 21, *range(1, 11)]
    assert settled(Cuckoo(2), now, points, losses) == [2, -8, 3, 4, 5, 6, 7, 8, 9, 10, 0, 1]
    assert settled(Cuckoo(2, most_cuckoos=3), now, points, losses) == [2, -8, 3]
    assert Cuckoo().converged(agents([1] * 19 + [5], [0] * 20).points)
    assert not Cuckoo().converged(agents([1] * 18 + [5, 5], [0] * 20).points)


def test_grey_wolf():
    now = agents([2, 4, -2, 8], [1, 2, 3, 4])
    wolves = begun(GreyWolf(4), now, r=0.75)
    # a = 1, A = 0.5 and C = 1.5. The wolf at 8 goes to the mean of 2 - 2.5, 4 - 1 and -2 - 5.5.
    assert moved(wolves, now) == [
        (4 - 0.5 * 10) / 3,
        (4 - 0.5 * 10) / 3,
        (4 - 0.5 * 14) / 3,
        -5 / 3,
    ]
    settled(wolves, now, [7], [0.5])
    assert wolves.leaders[0].ravel().tolist() == [7, 2, 4]


def test_random_search_ignores_what_came_before():
    now = agents([2, 4], [1, 2])
    assert moved(begun(RandomSearch(2), now, r=0.75), now) == [5, 5]


class ShiftedSphere(Problem):
    def _evaluate(self, x):
        return np.square(x - 3).sum() if x[0] > -4 else np.nan


@pytest.mark.parametrize(
    "algorithm", [ParticleSwarm, Archimedes, ThermalExchange, Butterfly, Cuckoo, GreyWolf]
)
def test_with_their_own_defaults_on_a_niapy_task_they_beat_random_search(algorithm):
    def median_best(kind):
        tasks = [Task(ShiftedSphere(10, -5, 5), max_evals=2000) for _ in range(9)]
        return np.median([kind(seed=seed).run(task)[1] for seed, task in enumerate(tasks)])

    assert median_best(algorithm) < 0.75 * median_best(RandomSearch)
