"""The catalogue of optimizers. Each is a NiaPy algorithm, imported on use because NiaPy loads pyplot."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Optimizer:
    name: str
    label: str
    summary: str
    build: Callable[..., Any]


def _swarm(**common: Any) -> Any:
    from niapy.algorithms.basic import ParticleSwarmAlgorithm
    from niapy.util.repair import limit

    # A small swarm with little inertia, as a budget buys tens of candidates, not thousands. NiaPy's own velocity
    # limits are too wide for the unit cube, and its default repair mishandles negative ones.
    return ParticleSwarmAlgorithm(
        population_size=8, w=0.5, c1=1.5, c2=1.5, min_velocity=-0.4, max_velocity=0.4, repair=limit, **common
    )


def _random(**common: Any) -> Any:
    from churnlab.search.random_search import RandomSearch

    return RandomSearch(population_size=1, **common)


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer("pso", "Particle swarm", "Eight candidates move towards the best settings found so far.", _swarm),
        Optimizer("random", "Random search", "Each candidate is drawn at random.", _random),
    )
}
DEFAULT_OPTIMIZER = "pso"
