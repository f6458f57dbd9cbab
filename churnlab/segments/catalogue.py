"""The catalogue of segment methods, which forms, the command line and training all choose from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

from churnlab.search.optimizers import OPTIMIZERS
from churnlab.text import with_published_name

if TYPE_CHECKING:
    from churnlab.segments.clusterers.base import Clusterer

# "quick" is our own settings, and "paper" the published ones.
Preset = Literal["quick", "paper"]

DEFAULT_SEGMENT_METHOD = "kmeans"
MAX_SEGMENTS = 12


@dataclass(frozen=True, kw_only=True)
class MethodDescription:
    """What forms and commands say about a way of finding segments.

    Attributes
    ----------
    name : str
        The key that the command line and stored runs use.
    label, summary : str
        The method's name on a page, and a sentence on how it works.
    published_name : str or None
        The abbreviation by which papers know it.
    """

    name: str
    label: str
    summary: str
    published_name: str | None = None

    @property
    def full_label(self) -> str:
        """The label with the published name, so that a picker finds it by either."""
        return with_published_name(self.label, self.published_name)


@dataclass(frozen=True, kw_only=True)
class SegmentMethod(MethodDescription):
    """An entry of the catalogue: a clusterer, and the settings that it is built with.

    Attributes
    ----------
    estimator : str
        The class, as "module:Class" within `segments.clusterers`. It is imported on first use.
    settings : mapping
        Arguments for that class.
    paper_settings : mapping
        The published settings, where they differ. The "paper" preset adds them.
    reads_spelling : bool
        Whether text is compared by its Levenshtein distance, and not only as same or different.
    """

    estimator: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    paper_settings: Mapping[str, Any] = field(default_factory=dict)
    reads_spelling: bool = False

    def build(self, k: int, seed: int, preset: Preset = "quick") -> "Clusterer":
        """Create an unfitted clusterer for `k` segments."""
        settings = dict(self.settings)
        if preset == "paper":
            settings.update(self.paper_settings)
        clusterer_class = resolve_name(f"churnlab.segments.clusterers.{self.estimator}")
        return clusterer_class(k, random_state=seed, **settings)


# The length of the cuckoo search in the paper behind "csvw".
PUBLISHED_GENERATIONS = 100

SEGMENT_METHODS = {
    method.name: method
    for method in (
        SegmentMethod(
            name="kmeans",
            label="k-means",
            summary="Puts each customer with the nearest of k typical customers.",
            estimator="kmeans:KMeansClustering",
        ),
        SegmentMethod(
            name="csvw",
            label="Cuckoo weighting",
            published_name="CSVW",
            summary=(
                "Lets each segment be defined by columns of its own, and finds their weights by "
                "cuckoo search."
            ),
            estimator="subspace:SubspaceClustering",
            paper_settings={
                "optimizer": OPTIMIZERS["cuckoo"].with_parameters(
                    population_size=10, most_cuckoos=80, eggs=(5, 10), radius=5.0
                ),
                # Each generation has 80 cuckoos, with 1 habitat and 7.5 eggs on average.
                "trials": PUBLISHED_GENERATIONS * 680,
            },
        ),
        SegmentMethod(
            name="hfc",
            label="Hierarchical fuzzy",
            published_name="HFC",
            summary=(
                "Joins similar customers step by step, and shares those on a border. Text counts "
                "by its spelling."
            ),
            estimator="hierarchical:HierarchicalFuzzy",
            reads_spelling=True,
        ),
        SegmentMethod(
            name="dbn-hbl",
            label="Deep belief",
            published_name="DBN-HBL",
            summary=(
                "A neural network learns a short description of each customer, and fuzzy segments "
                "are found in that."
            ),
            estimator="deep_belief:DeepBeliefClustering",
            paper_settings={
                "layers": (500, 300, 100),
                "epochs": 200,
                "patience": 20,
                "learning_rate": 5e-4,
                "batch_size": 256,
            },
        ),
        SegmentMethod(
            name="fcm",
            label="Fuzzy c-means",
            published_name="FCM",
            summary="Like k-means, but a customer can belong partly to several.",
            estimator="fuzzy:FuzzyCMeans",
        ),
        SegmentMethod(
            name="pfcm",
            label="Possibilistic c-means",
            published_name="PFCM",
            summary="Fuzzy c-means in which unusual customers count for less.",
            estimator="fuzzy:PossibilisticFuzzyCMeans",
        ),
        SegmentMethod(
            name="gwo-weighted",
            label="Grey wolf weighting",
            published_name="GWO",
            summary="Like cuckoo weighting, with the grey wolf optimizer.",
            estimator="subspace:SubspaceClustering",
            settings={"optimizer": OPTIMIZERS["gwo"]},
        ),
        SegmentMethod(
            name="pso-weighted",
            label="Swarm weighting",
            published_name="PSO",
            summary="Like cuckoo weighting, with a particle swarm.",
            estimator="subspace:SubspaceClustering",
            settings={"optimizer": OPTIMIZERS["pso"]},
        ),
    )
}

# The named groups follow a rule, so they have no clusterer, and no number of segments to choose.
RFM = MethodDescription(
    name="rfm",
    label="RFM groups",
    summary=(
        "Puts a shop's customers into the usual named groups, from Champions to Hibernating, by "
        "how recently and how often they bought."
    ),
)
# Every method that an analyst can ask for by name.
METHOD_DESCRIPTIONS: dict[str, MethodDescription] = {**SEGMENT_METHODS, RFM.name: RFM}
