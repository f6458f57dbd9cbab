"""What the catalogue is made of."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import NamedTuple, Self

from churnlab.models.classifiers.base import Classifier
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

DEFAULT_BUDGET = 60.0
EPOCH = "Epoch"


class Candidate(Record):
    """One learner with one choice of settings."""

    learner: str
    settings: Settings


@dataclass(frozen=True)
class Learner:
    """`estimator` is imported on first use. `step` names what it learns in, if it learns in steps.

    The `space` is searched, and the `fixed` settings are not. A learner may read a customer's real orders, if the
    dataset has them, and may be given each customer's value.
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

    def build(self, settings: Settings, seed: int = 0) -> Classifier:
        estimator: Classifier = resolve_name(f"churnlab.models.{self.estimator}")(
            **{**self.fixed_settings, **settings}
        )
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=seed)
        return estimator

    def candidate(self, **changes: SettingValue) -> Candidate:
        return Candidate(
            learner=self.name,
            settings={**self.fixed_settings, **default_settings(self.space), **changes},
        )

    def with_fixed_settings(
        self, space: SearchSpace | None = None, **settings: SettingValue
    ) -> Self:
        """With these settings fixed, and this space or else the rest of its own."""
        rest = tuple(axis for axis in self.space if axis.name not in settings)
        return replace(
            self,
            space=rest if space is None else space,
            fixed_settings={**self.fixed_settings, **settings},
        )


class SwarmSize(NamedTuple):
    """A search of a given size, which runs to its end whether it gains or not."""

    agents: int
    iterations: int


class DiagramStage(NamedTuple):
    """A box in a system's diagram."""

    title: str
    detail: str


@dataclass(frozen=True)
class ModelEntry:
    """What the analyst picks: the `portfolio` is tried in order, then the optimizer searches over `tuned`.

    Before that, columns may be chosen by a `selection`, and the segment methods in `clusters` add their memberships.
    With `rates`, a category with many values is also given as its outcome rate. With `past_value`, a customer's value
    is the revenue so far. A published system has `stages` and `baselines`, and `paper` is the entry with the published
    settings.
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
    budget: float = DEFAULT_BUDGET
    selection: SelectionRecipe | None = None
    segment_methods: tuple[str, ...] = ()
    segment_preset: Preset = "quick"
    uses_past_value: bool = False
    stages: tuple[DiagramStage, ...] = ()
    baselines: tuple[str, ...] = ()
    paper_preset: "ModelEntry | None" = None

    @property
    def expected_candidates(self) -> int:
        """With published settings. On a grid, a swarm closes in before it has been to half of the points."""
        if self.swarm is None:
            return 1
        points = math.prod(
            len(axis.options) if isinstance(axis, CategoricalRange) else math.inf
            for axis in self.learner.space
        )
        return int(min(self.swarm.agents * (1 + self.swarm.iterations), points / 2))

    def for_preset(self, preset: Preset) -> "ModelEntry":
        return self.paper_preset if preset == "paper" and self.paper_preset else self

    @classmethod
    def of(cls, learner: Learner, **more: object) -> Self:
        return cls(learner.name, learner.label, learner.summary, learner, **more)  # type: ignore[arg-type]

    def published(self, **changes: object) -> Self:
        """With a `paper` preset that differs in these fields, and that no clock cuts short."""
        return replace(
            self, paper_preset=replace(self, budget=math.inf, segment_preset="paper", **changes)
        )  # type: ignore[arg-type]
