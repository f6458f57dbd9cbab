"""What the catalogue is made of.

A `Learner` is an estimator with its search ranges. A `Candidate` is a learner with one choice of
settings. A `ModelEntry` is what the analyst picks: a learner, and all that happens around it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self

from pydantic import Field

from churnlab.models.features.selection import SelectionRecipe
from churnlab.record import Record
from churnlab.search.optimizers import DEFAULT_OPTIMIZER
from churnlab.search.space import (
    CategoricalRange,
    SearchSpace,
    Settings,
    SettingValue,
    default_settings,
)
from churnlab.segments.catalogue import Preset
from churnlab.text import with_published_name

if TYPE_CHECKING:
    from churnlab.models.classifiers.base import Classifier

# The values of `Learner.step_name`.
EPOCH = "Epoch"
TREE = "Tree"

DEFAULT_BUDGET_SECONDS = 60.0

# The matrix that a candidate reads: that of a `FeaturePipeline`, that of a `TreeEncoder`, or that
# of a `TreeEncoder` with the combinations of columns that a search has found.
MatrixKind = Literal["standard", "trees", "combinations"]


class Candidate(Record):
    """One learner with one choice of settings.

    Attributes
    ----------
    learner
        A key of `catalogue.LEARNERS`.
    settings
        The estimator's parameters, by name.
    matrix
        The kind of matrix that it reads.
    """

    learner: str
    settings: Settings
    matrix: MatrixKind = Field("standard", exclude_if=lambda kind: kind == "standard")


@dataclass(frozen=True)
class Learner:
    """An estimator, with the ranges in which its parameters are tuned.

    Attributes
    ----------
    name
        Its key in the catalogue, on the command line and in stored runs.
    label, summary
        Its name on a page, and a sentence or two about it.
    estimator
        Its class, as "full.module.path:ClassName". The class is imported on first use, so that
        reading the catalogue does not load every library.
    space
        The parameters that are searched, with their ranges and defaults.
    step_name
        EPOCH or TREE if it learns in steps, and otherwise None.
    fixed_settings
        The parameters that are set, and not searched.
    reads_orders
        Whether it reads a customer's real orders as a sequence, if the dataset has them.
    reads_value
        Whether it is given each customer's value as a last column.
    reads_categories
        Whether it can read the matrix for trees, with its categories and missing values.
    relative_cost
        About how long it takes to train, as a multiple of LightGBM's time.
    is_bulky
        Whether its fits are so large that a blend's run stores them only if the blend uses them.
    trains_in_numpy
        Whether it is a network that does without TensorFlow.
    """

    name: str
    label: str
    summary: str
    estimator: str
    space: SearchSpace
    step_name: str | None = None
    fixed_settings: Mapping[str, SettingValue] = field(default_factory=dict)
    reads_orders: bool = False
    reads_value: bool = False
    reads_categories: bool = False
    relative_cost: float = 1.0
    is_bulky: bool = False
    trains_in_numpy: bool = False

    @property
    def learns_in_epochs(self) -> bool:
        """Whether it is a network."""
        return self.step_name == EPOCH

    @property
    def needs_tensorflow(self) -> bool:
        """Whether it is trained by TensorFlow, which takes seconds to load."""
        return self.learns_in_epochs and not self.trains_in_numpy

    def build(self, settings: Settings, seed: int = 0) -> "Classifier":
        """Return an unfitted classifier. `settings` are added to the fixed ones, and override."""
        estimator_class = resolve_name(self.estimator)
        classifier: Classifier = estimator_class(**{**self.fixed_settings, **settings})
        if "random_state" in classifier.get_params():
            classifier.set_params(random_state=seed)
        return classifier

    def candidate(self, **changes: SettingValue) -> Candidate:
        """Return the candidate that has the default settings, but for these changes."""
        settings = {**self.fixed_settings, **default_settings(self.space), **changes}
        return Candidate(learner=self.name, settings=settings)

    def with_fixed_settings(
        self, space: SearchSpace | None = None, **settings: SettingValue
    ) -> Self:
        """Return a copy with these settings fixed. It searches `space`, or the rest of its own."""
        if space is None:
            space = tuple(axis for axis in self.space if axis.name not in settings)
        return replace(self, space=space, fixed_settings={**self.fixed_settings, **settings})


class SwarmSize(NamedTuple):
    """The size of a population search that runs to its end, whether the loss falls or not.

    Attributes
    ----------
    agents, iterations
        The size of the population, and how often it moves.
    """

    agents: int
    iterations: int

    @property
    def evaluations(self) -> int:
        """The number of positions that are evaluated, with the starting ones."""
        return self.agents * (1 + self.iterations)


class DiagramStage(NamedTuple):
    """A box in the diagram of a published system.

    Attributes
    ----------
    title, detail
        The box's heading, and the few words under it.
    """

    title: str
    detail: str


@dataclass(frozen=True)
class ModelEntry:
    """A model that the analyst can pick. Its portfolio is tried first, then its learner is tuned.

    Attributes
    ----------
    name, label, summary
        As for a Learner.
    learner
        The learner whose settings the optimizer searches.
    portfolio
        Candidates of any learner, which are tried in order before the search.
    is_blend
        Whether the result is a blend of the candidates, and not only the best one. Its search also
        looks for combinations of columns.
    uses_target_encoding
        Whether a categorical column with many values is also target encoded, and a learner that
        `reads_categories` gets the matrix for trees.
    optimizer
        A key of `search.optimizers.OPTIMIZERS`.
    swarm
        The search's published size. Without one, the search ends when it stops gaining.
    budget
        The default time limit, in seconds.
    selection
        How columns are selected before training, if they are.
    segment_methods, segment_preset
        The clustering methods whose memberships are added as columns, as keys of
        `segments.catalogue.SEGMENT_METHODS`, and their preset.
    uses_past_value
        Whether a customer's value is the revenue so far: the amount times tenure.
    published_name
        What its paper calls a published system.
    stages, baselines
        For a published system, its diagram and the models that its paper compares it with.
    paper_preset
        The same model with the published settings, if there are any.
    """

    name: str
    label: str
    summary: str
    learner: Learner
    portfolio: tuple[Candidate, ...] = ()
    is_blend: bool = False
    uses_target_encoding: bool = False
    optimizer: str = DEFAULT_OPTIMIZER
    swarm: SwarmSize | None = None
    budget: float = DEFAULT_BUDGET_SECONDS
    selection: SelectionRecipe | None = None
    segment_methods: tuple[str, ...] = ()
    segment_preset: Preset = "quick"
    uses_past_value: bool = False
    published_name: str | None = None
    stages: tuple[DiagramStage, ...] = ()
    baselines: tuple[str, ...] = ()
    paper_preset: "ModelEntry | None" = None

    @classmethod
    def for_learner(cls, learner: Learner, **fields: Any) -> Self:
        """Return an entry that has the learner's name, label and summary, and these `fields`."""
        return cls(learner.name, learner.label, learner.summary, learner, **fields)

    @property
    def full_label(self) -> str:
        """The label with the published name, so that a picker finds it by either."""
        return with_published_name(self.label, self.published_name)

    @property
    def expected_candidates(self) -> int:
        """About how many candidates the published settings try. It is 1 without a swarm."""
        if self.swarm is None:
            return 1
        # The number of possible settings, which is infinite if any range is numeric.
        grid_points = math.prod(
            len(axis.options) if isinstance(axis, CategoricalRange) else math.inf
            for axis in self.learner.space
        )
        # On a grid, a swarm converges before it has visited half of the points.
        return int(min(self.swarm.evaluations, grid_points / 2))

    def for_preset(self, preset: Preset) -> "ModelEntry":
        """Return the entry with the published settings for "paper", if it has them, or itself."""
        if preset == "paper" and self.paper_preset:
            return self.paper_preset
        return self

    def with_paper_preset(self, **changes: Any) -> Self:
        """Return a copy whose paper preset differs in these fields, and has no time limit."""
        paper_preset = replace(self, budget=math.inf, segment_preset="paper", **changes)
        return replace(self, paper_preset=paper_preset)
