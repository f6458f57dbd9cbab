"""The catalogue of optimizers. Each is a NiaPy algorithm, imported on use because NiaPy loads pyplot."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, Self


@dataclass(frozen=True)
class Optimizer:
    """`parameters` suit a budget of tens or hundreds of candidates. The algorithms' own defaults are the papers'."""

    name: str
    label: str
    summary: str
    algorithm: str
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def build(self, **common: Any) -> Any:
        return resolve_name(f"churnlab.search.algorithms.{self.algorithm}")(
            **self.parameters, **common
        )

    def with_parameters(self, **parameters: Any) -> Self:
        return replace(self, parameters={**self.parameters, **parameters})


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer(
            "pso",
            "Particle swarm",
            "Candidates fly towards the best settings found so far, and slow down.",
            "particle_swarm:ParticleSwarm",
            {"population_size": 8},
        ),
        Optimizer(
            "archimedes",
            "Archimedes",
            "Candidates first jostle each other, and then circle the best one.",
            "archimedes:Archimedes",
            {"population_size": 10},
        ),
        Optimizer(
            "teo",
            "Thermal exchange",
            "Good and poor candidates pair up, and cool towards each other.",
            "thermal_exchange:ThermalExchange",
            {"population_size": 8},
        ),
        Optimizer(
            "butterfly",
            "Butterfly",
            "Candidates take uneven steps towards the best one, and keep those that help.",
            "butterfly:Butterfly",
            {"population_size": 10},
        ),
        Optimizer(
            "cuckoo",
            "Cuckoo",
            "Good candidates lay eggs nearby, and all migrate towards the best group.",
            "cuckoo:Cuckoo",
            {"population_size": 6, "most_cuckoos": 4, "eggs": (1, 3), "radius": 1.0},
        ),
        Optimizer(
            "gwo",
            "Grey wolf",
            "Candidates close in on the three best found so far.",
            "grey_wolf:GreyWolf",
            {"population_size": 8},
        ),
        Optimizer(
            "random",
            "Random search",
            "Each candidate is drawn at random.",
            "random_search:RandomSearch",
        ),
    )
}
DEFAULT_OPTIMIZER = "pso"
