"""The catalogue of optimizers, which forms, the command line and every search choose from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, Self

from churnlab.text import with_published_name


@dataclass(frozen=True)
class Optimizer:
    """An entry of the catalogue: a NiaPy algorithm, and the parameters that it is built with.

    Attributes
    ----------
    name : str
        The key that the command line and stored runs use.
    label, summary : str
        The optimizer's name on a page, and a sentence on how it works.
    algorithm : str
        The class, as "module:Class" within `search.algorithms`. It is imported on first use,
        because NiaPy loads pyplot, which is slow.
    parameters : mapping
        Arguments for that class, which suit a budget of tens or hundreds of candidates. The
        classes' own defaults are the papers', where those give any.
    published_name : str or None
        The abbreviation by which papers know it.
    """

    name: str
    label: str
    summary: str
    algorithm: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    published_name: str | None = None

    @property
    def full_label(self) -> str:
        """The label with the published name, so that a picker finds it by either."""
        return with_published_name(self.label, self.published_name)

    def build(self, **kwargs: Any) -> Any:
        """Create the algorithm, with further arguments such as `seed` and `starts`."""
        algorithm_class = resolve_name(f"churnlab.search.algorithms.{self.algorithm}")
        return algorithm_class(**self.parameters, **kwargs)

    def with_parameters(self, **parameters: Any) -> Self:
        """Return a copy in which these parameters are added or replaced."""
        return replace(self, parameters={**self.parameters, **parameters})


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer(
            name="pso",
            label="Particle swarm",
            published_name="PSO",
            summary="Candidates fly towards the best settings found so far, and slow down.",
            algorithm="particle_swarm:ParticleSwarm",
            parameters={"population_size": 8},
        ),
        Optimizer(
            name="archimedes",
            label="Archimedes",
            published_name="AOA",
            summary="Candidates first jostle each other, and then circle the best one.",
            algorithm="archimedes:Archimedes",
            parameters={"population_size": 10},
        ),
        Optimizer(
            name="teo",
            label="Thermal exchange",
            published_name="TEO",
            summary="Good and poor candidates pair up, and cool towards each other.",
            algorithm="thermal_exchange:ThermalExchange",
            parameters={"population_size": 8},
        ),
        Optimizer(
            name="butterfly",
            label="Butterfly",
            published_name="BOA",
            summary="Candidates take uneven steps towards the best one, and keep those that help.",
            algorithm="butterfly:Butterfly",
            parameters={"population_size": 10},
        ),
        Optimizer(
            name="cuckoo",
            label="Cuckoo",
            published_name="COA",
            summary="Good candidates lay eggs nearby, and all migrate towards the best group.",
            algorithm="cuckoo:Cuckoo",
            parameters={"population_size": 6, "most_cuckoos": 4, "eggs": (1, 3), "radius": 1.0},
        ),
        Optimizer(
            name="gwo",
            label="Grey wolf",
            published_name="GWO",
            summary="Candidates close in on the three best found so far.",
            algorithm="grey_wolf:GreyWolf",
            parameters={"population_size": 8},
        ),
        Optimizer(
            name="random",
            label="Random search",
            summary="Each candidate is drawn at random.",
            algorithm="random_search:RandomSearch",
        ),
    )
}
DEFAULT_OPTIMIZER = "pso"
