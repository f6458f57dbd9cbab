"""Each optimizer's update rule against a calculation by hand, with every random number fixed."""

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


class FixedRandom:
    """A stand-in for NumPy's generator, in which every uniform draw is `draw`.

    Whole numbers come from `picks`, which has a list for each call. After those, they are the
    lowest that are allowed.
    """

    def __init__(self, draw, picks):
        self.draw = draw
        self.picks = iter(picks)

    def random(self, size):
        return np.full(size, self.draw)

    def uniform(self, low, high, size):
        return low + (high - low) * self.random(size)

    def integers(self, low, high, size):
        lowest = 0 if high is None else low
        return np.resize(next(self.picks, lowest), size)


def generation_of(points, losses, progress=0.5):
    """Return agents on one axis from -10 to 10, in a search of ten iterations."""
    points = np.array(points, float)[:, None]
    losses = np.array(losses, float)
    return Generation(
        points=points,
        losses=losses,
        best_point=points[losses.argmin()],
        lower=np.array([-10.0]),
        upper=np.array([10.0]),
        progress=progress,
        total_iterations=10,
    )


def initialised(algorithm, generation, draw=0.5, picks=()):
    algorithm.rng = FixedRandom(draw, picks)
    algorithm.initialise_state(generation)
    return algorithm


def next_points(algorithm, generation):
    return pytest.approx(algorithm.move(generation).ravel().tolist())


def survivors(algorithm, generation, points, losses):
    moved = generation_of(points, losses).population
    return algorithm.select_survivors(generation, moved).points.ravel().tolist()


@pytest.mark.parametrize(("progress", "inertia"), [(0, 0.9), (0.5, 0.65), (1, 0.4)])
def test_particle_swarm(progress, inertia):
    generation = generation_of([1, 2, 9], [1, 2, 3], progress)
    swarm = initialised(ParticleSwarm(3), generation, draw=0.25)
    swarm.velocity = np.array([[1.0], [-1.0], [-1.0]])
    swarm.personal_best = generation_of([1, 4, 9], [1, 2, 3]).population
    # The second goes to 2 + inertia * -1 + 2 * 0.25 * (4 - 2) + 2 * 0.25 * (1 - 2). The third's
    # step is held to a fifth of the range.
    assert next_points(swarm, generation) == [1 + inertia, 2.5 - inertia, 9 - 4]
    survivors(swarm, generation, [5, 6, 7], [9, 0, 9])
    assert swarm.personal_best.points.ravel().tolist() == [1, 6, 9]


def test_a_particle_bounces_off_a_bound():
    generation = generation_of([9.5], [1], progress=1)
    swarm = initialised(ParticleSwarm(1), generation)
    swarm.velocity = np.array([[2.0]])
    assert next_points(swarm, generation) == [10.3]
    assert swarm.velocity.item() == pytest.approx(-0.4)


def two_objects(generation, draw=0.5, picks=(), **parameters):
    objects = initialised(Archimedes(2, **parameters), generation, draw, picks)
    objects.density = np.array([[0.2], [0.6]])
    objects.volume = np.array([[0.5], [0.1]])
    objects.acceleration = np.array([[2.0], [4.0]])
    return objects


def test_archimedes_collides_early():
    generation = generation_of([1, 3], [1, 2], progress=0.25)
    objects = two_objects(generation, picks=[[1, 0], [1, 0]])
    density_factor = exp(0.75) - 0.25
    # The second object's density becomes 0.4 and its volume 0.3. The normalised accelerations are
    # 1 and 0.1.
    assert next_points(objects, generation) == [
        1 + 2 * 0.5 * 1.0 * density_factor * (3 - 1),
        3 + 2 * 0.5 * 0.1 * density_factor * (1 - 3),
    ]
    accelerations = [(0.4 + 0.3 * 4) / 0.1, (0.2 + 0.5 * 2) / 0.12]
    assert objects.acceleration.ravel().tolist() == pytest.approx(accelerations)


@pytest.mark.parametrize(("draw", "direction"), [(0.5, 1), (0.75, -1)])
def test_archimedes_circles_the_best_late(draw, direction):
    generation = generation_of([1, 3], [1, 2])
    density_factor = exp(0.5) - 0.5
    # Both get the leader's force, 1.2. With either draw the second is the heavier: 0.3 * 0.4
    # against 0.1.
    second = 1 + direction * 6 * draw * 0.1 * density_factor * (1 - 3)
    assert next_points(two_objects(generation, draw), generation) == [1, second]


def test_archimedes_as_published():
    generation = generation_of([1, 3], [1, 2])
    density_factor = exp(0.5) - 0.5
    target_factor = 2 * exp(-0.5)
    objects = two_objects(generation, published=True)
    objects.volume[1] = 0.3
    assert next_points(objects, generation) == [
        1 + 3 * 1.0 * density_factor * (target_factor - 1),
        1 + 3 * 0.1 * density_factor * (target_factor - 3),
    ]
    accelerations = [1.2 / (0.2 + 0.5), 1.2 / (0.4 + 0.4)]
    assert objects.acceleration.ravel().tolist() == pytest.approx(accelerations)


@pytest.mark.parametrize("algorithm", [Archimedes, Butterfly])
def test_only_moves_that_help_are_kept(algorithm):
    assert survivors(algorithm(2), generation_of([1, 3], [1, 2]), [5, 6], [1.5, 1.5]) == [1, 6]


@pytest.mark.parametrize(
    ("published", "environments"), [(False, [1.25, 2, 1, 1]), (True, [0.5, 1.25, 0.25, 0.25])]
)
def test_thermal_exchange(published, environments):
    generation = generation_of([5, 1, 9, 2], [4, 1, 8, 2])
    agents = initialised(ThermalExchange(4, memory=1, published=published), generation)
    # The remembered 1 replaces the 9, which gives 1, 1, 2, 5 with the partners 2, 5, 1, 1. The
    # shrink is 1 - 1.5 * 0.5.
    ranked = [1, 1, 2, 5]
    cooling_rates = [0.25, 0.25, 0.5, 1]
    expected = [
        environment + (point - environment) * exp(-rate * 0.5)
        for point, environment, rate in zip(ranked, environments, cooling_rates, strict=True)
    ]
    assert next_points(agents, generation) == expected
    survivors(agents, generation, [7, 8], [3, 0.5])
    assert agents.remembered.points.tolist() == [[8]]


def test_thermal_exchange_redraws_one_axis():
    generation = Generation(
        points=np.ones((2, 3)),
        losses=np.ones(2),
        best_point=np.ones(3),
        lower=np.full(3, -10),
        upper=np.full(3, 10),
        progress=0.5,
        total_iterations=10,
    )
    agents = initialised(ThermalExchange(2, memory=1), generation, draw=0.25, picks=[[2, 0]])
    assert agents.move(generation).tolist() == [[1, 1, -5], [-5, 1, 1]]


@pytest.mark.parametrize(
    ("published", "draw", "expected"),
    [
        (False, 0.5, [1, 3 + 0.25 * (1 - 3) * 2]),
        (False, 0.9, [1 + 0.81 * (3 - 1), 3 + 0.81 * (1 - 3) * 2]),
        (True, 0.5, [1 + (0.25 - 1), 3 + (0.25 - 3) * 2]),
        (True, 0.9, [1 + (0.81 * 3 - 1), 3 + (0.81 - 3) * 2]),
    ],
)
def test_butterfly(published, draw, expected):
    # The fragrances are once and twice the modality, as 1024 ** 0.1 is 2. With a draw above 0.8,
    # a butterfly follows the line between two others.
    generation = generation_of([1, 3], [1, 1024])
    butterflies = initialised(
        Butterfly(2, published=published), generation, draw, picks=[[1, 0], [0, 1]]
    )
    assert next_points(butterflies, generation) == expected
    assert butterflies.current_modality == pytest.approx(1 + 0.0025)


def test_cuckoo():
    # The groups are (-8, -7), (0, 1) and (8,). The second has the best mean, so the goal is 1, and
    # not the best point, -8.
    generation = generation_of([-8, -7, 0, 1, 8], [1, 9, 4, 3, 6])
    cuckoos = initialised(
        Cuckoo(5, radius=0.5, flight=1), generation, draw=0.75, picks=[[1, 1, 1, 2, 5]]
    )
    habitats = [-1.25, -1, 0.75, 1, 2.75]
    # The radius is 0.5 * eggs / 10 * 20, and an egg lies at 0.75 * 0.5 of it.
    eggs = [-0.875, -0.625, 1.125, 1.75, 1.75, 4.625, 4.625, 4.625, 4.625, 4.625]
    assert next_points(cuckoos, generation) == habitats + eggs


def test_cuckoos_lose_their_worst_eggs_and_keep_the_best_habitats():
    generation = generation_of([-8, 8], [1.5, 6])
    points = range(12)
    losses = [20, 21, *range(1, 11)]
    all_survivors = [2, -8, 3, 4, 5, 6, 7, 8, 9, 10, 0, 1]
    assert survivors(Cuckoo(2), generation, points, losses) == all_survivors
    assert survivors(Cuckoo(2, most_cuckoos=3), generation, points, losses) == [2, -8, 3]


def test_cuckoos_have_converged_when_95_percent_share_a_habitat():
    assert Cuckoo().has_converged(generation_of([1] * 19 + [5], [0] * 20).points)
    assert not Cuckoo().has_converged(generation_of([1] * 18 + [5, 5], [0] * 20).points)


def test_grey_wolf():
    generation = generation_of([2, 4, -2, 8], [1, 2, 3, 4])
    wolves = initialised(GreyWolf(4), generation, draw=0.75)
    # a = 1, A = 0.5 and C = 1.5. The wolf at 8 goes to the mean of 2 - 2.5, 4 - 1 and -2 - 5.5.
    expected = [(4 - 0.5 * 10) / 3, (4 - 0.5 * 10) / 3, (4 - 0.5 * 14) / 3, -5 / 3]
    assert next_points(wolves, generation) == expected
    survivors(wolves, generation, [7], [0.5])
    assert wolves.leaders.points.ravel().tolist() == [7, 2, 4]


def test_random_search_ignores_what_came_before():
    generation = generation_of([2, 4], [1, 2])
    assert next_points(initialised(RandomSearch(2), generation, draw=0.75), generation) == [5, 5]


class ShiftedSphere(Problem):
    """A bowl around 3, with a strip in which the loss is not a number."""

    def _evaluate(self, x):
        return np.square(x - 3).sum() if x[0] > -4 else np.nan


def median_best_loss(algorithm):
    best_losses = []
    for seed in range(9):
        _, best_loss = algorithm(seed=seed).run(Task(ShiftedSphere(10, -5, 5), max_evals=2000))
        best_losses.append(best_loss)
    return np.median(best_losses)


@pytest.mark.parametrize(
    "algorithm", [ParticleSwarm, Archimedes, ThermalExchange, Butterfly, Cuckoo, GreyWolf]
)
def test_with_their_own_defaults_on_a_niapy_task_they_beat_random_search(algorithm):
    assert median_best_loss(algorithm) < 0.75 * median_best_loss(RandomSearch)
