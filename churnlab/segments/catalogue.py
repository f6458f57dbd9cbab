"""The segment methods. Forms, command line and training all read them from here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal

from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.clusterers.base import Clusterer

Preset = Literal["quick", "paper"]


@dataclass(frozen=True)
class SegmentMethod:
    """`estimator` is imported on first use. `paper` has the published settings, where they are not the defaults.

    A method that `reads_spelling` compares text by Levenshtein distance, and not only as same or different.
    """

    name: str
    label: str
    summary: str
    estimator: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    paper: Mapping[str, Any] = field(default_factory=dict)
    reads_spelling: bool = False

    def build(self, k: int, seed: int, preset: Preset = "quick") -> Clusterer:
        settings = {**self.settings, **(self.paper if preset == "paper" else {})}
        return resolve_name(f"churnlab.segments.clusterers.{self.estimator}")(
            k, random_state=seed, **settings
        )


_PAPER_CUCKOO = OPTIMIZERS["cuckoo"].with_parameters(
    population_size=10, most_cuckoos=80, eggs=(5, 10), radius=5.0
)

SEGMENT_METHODS = {
    method.name: method
    for method in (
        SegmentMethod(
            "kmeans",
            "k-means",
            "Puts each customer with the nearest of k typical customers.",
            "kmeans:HardMeans",
        ),
        SegmentMethod(
            "csvw",
            "Cuckoo weighting",
            "Lets each segment be defined by columns of its own, and finds their weights by cuckoo search.",
            "subspace:SubspaceClustering",
            # 100 generations of 80 cuckoos, each with 7.5 eggs.
            paper={"optimizer": _PAPER_CUCKOO, "trials": 68_000},
        ),
        SegmentMethod(
            "hfc",
            "Hierarchical fuzzy",
            "Joins similar customers step by step, and shares those on a border. Text counts by its spelling.",
            "hierarchical:HierarchicalFuzzy",
            reads_spelling=True,
        ),
        SegmentMethod(
            "dbn-hbl",
            "Deep belief",
            "A neural network learns a short description of each customer, and fuzzy segments are found in that.",
            "deep_belief:DeepBeliefClustering",
            paper={
                "layers": (500, 300, 100),
                "epochs": 200,
                "patience": 20,
                "learning_rate": 5e-4,
                "batch_size": 256,
            },
        ),
        SegmentMethod(
            "fcm",
            "Fuzzy c-means",
            "Like k-means, but a customer can belong partly to several.",
            "fuzzy:FuzzyCMeans",
        ),
        SegmentMethod(
            "pfcm",
            "Possibilistic c-means",
            "Fuzzy c-means in which unusual customers count for less.",
            "fuzzy:PossibilisticFuzzyCMeans",
        ),
        SegmentMethod(
            "gwo-weighted",
            "Grey wolf weighting",
            "Like cuckoo weighting, with the grey wolf optimizer.",
            "subspace:SubspaceClustering",
            {"optimizer": OPTIMIZERS["gwo"]},
        ),
        SegmentMethod(
            "pso-weighted",
            "Swarm weighting",
            "Like cuckoo weighting, with a particle swarm.",
            "subspace:SubspaceClustering",
            {"optimizer": OPTIMIZERS["pso"]},
        ),
    )
}
DEFAULT_SEGMENT_METHOD = "kmeans"
MAX_SEGMENTS = 12
