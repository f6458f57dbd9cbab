"""A cell is one measurement. Its request holds seeds and counts, and no clock, so it always gives the same figures."""

from dataclasses import replace
from typing import Literal

from churnlab.evaluation.intervals import Interval
from churnlab.evaluation.metrics import MetricValues
from churnlab.evaluation.splits import TEST_ONE_IN, TEST_PART
from churnlab.models.catalogue import MODELS
from churnlab.models.entry import ModelEntry
from churnlab.models.features.selection import SelectionRecipe
from churnlab.progress import LearningCurve
from churnlab.record import Record
from churnlab.search.space import Settings
from churnlab.segments.catalogue import Preset

Flaw = Literal["oversampled", "copies", "doubled"]
FLAWS: dict[Flaw, str] = {
    "oversampled": "Oversampled before the split",
    "copies": "The file's copies on both sides",
    "doubled": "Each customer entered twice",
}


class Holdout(Record):
    """At most so many `customers` are dealt into `parts`, of which the `held` ones test, or else each one `in_turn`.

    With `development`, the dataset's own test rows are left out altogether. A model learns from a `share` of the other
    parts. With a `flaw`, rows are dealt and not customers, which is unsound.
    """

    customers: int | None = None
    development: bool = False
    parts: int = TEST_ONE_IN
    held: tuple[int, ...] = (TEST_PART,)
    in_turn: bool = False
    share: float = 1.0
    flaw: Flaw | None = None

    @property
    def tests(self) -> list[tuple[int, ...]]:
        return [(part,) for part in range(self.parts)] if self.in_turn else [self.held]

    @property
    def test_share(self) -> float:
        return len(self.held) / self.parts

    @property
    def label(self) -> str:
        return (
            f"{self.parts} folds"
            if self.in_turn
            else f"{100 - 100 * self.test_share:.0f}:{100 * self.test_share:.0f}"
        )


class PredictionCell(Record):
    """A model of the catalogue, with these `clusters` and this `selection`, and some `settings` fixed.

    With `printed`, its optimizer takes the form that the paper prints. Without `trials`, its swarm runs to the end.
    """

    model: str
    holdout: Holdout = Holdout()
    seed: int = 0
    trials: int | None = 1
    preset: Preset = "quick"
    settings: Settings = {}  # noqa: RUF012 (pydantic copies defaults)
    clusters: tuple[str, ...] = ()
    selection: SelectionRecipe | None = None
    optimizer: str | None = None
    printed: bool = False
    curves: bool = False

    @property
    def entry(self) -> ModelEntry:
        entry = MODELS[self.model].for_preset(self.preset)
        stages = {
            "segment_methods": self.clusters,
            "segment_preset": "quick",
            "selection": self.selection,
        }
        tuned, optimizer = (
            entry.learner.with_fixed_settings(None, **self.settings),
            self.optimizer or entry.optimizer,
        )
        return replace(entry, learner=tuned, optimizer=optimizer, **stages)  # type: ignore[arg-type]

    @property
    def fit_count(self) -> int:
        """A guide to its cost."""
        return (self.trials or self.entry.expected_candidates) * len(self.holdout.tests)


class ClusteringCell(Record):
    """A segment method that learns from so many `rows`, which the seed draws. If no part is held, all rows measure."""

    method: str
    k: int
    rows: int
    holdout: Holdout = Holdout()
    seed: int = 0
    settings: Settings = {}  # noqa: RUF012
    optimizer: str | None = None

    @property
    def fit_count(self) -> int:
        return 1


ExperimentCell = PredictionCell | ClusteringCell


class Curve(Record):
    x: tuple[float, ...]
    y: tuple[float, ...]


class Measurement(Record):
    """`scores` are of the `tested` rows, at a threshold of 50%. `settings` are the best candidate's.

    A cell that could not be measured has only its `failure`.
    """

    scores: MetricValues = {}  # noqa: RUF012
    intervals: dict[str, Interval] = {}  # noqa: RUF012
    validation: MetricValues = {}  # noqa: RUF012
    learned: int = 0
    tested: int = 0
    candidates: int = 0
    settings: Settings = {}  # noqa: RUF012
    learning: LearningCurve | None = None
    roc: Curve | None = None
    precision_recall: Curve | None = None
    seconds: float = 0.0
    failure: str | None = None
