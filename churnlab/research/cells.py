"""The cells of an experiment, and what measuring one gives.

A cell is one measurement, of a model or of a segment method. It holds seeds and counts and no time
limit, so it always gives the same figures.
"""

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

# The ways in which a careless split leaks customers from the training rows into the test rows.
Flaw = Literal["oversampled", "copies", "doubled"]
FLAW_LABELS: dict[Flaw, str] = {
    "oversampled": "Oversampled before the split",
    "copies": "The file's copies on both sides",
    "doubled": "Each customer entered twice",
}


class Holdout(Record):
    """Which customers a cell uses, and how they are split. By default it is training's own split.

    Attributes
    ----------
    customers : int or None
        The most customers to use.
    development : bool
        Whether to use only the dataset's development rows, as contrasts do. A clustering cell
        ignores this if the dataset has periods or no outcome.
    parts : int
        The customers are dealt into this many equal parts.
    held : tuple of int
        The numbers of the parts that are held out for testing.
    in_turn : bool
        Whether each part is the test in turn, as in cross-validation. `held` is then ignored.
    share : float
        The share of the other parts' customers that a model learns from.
    flaw : {"oversampled", "copies", "doubled"} or None
        A deliberate leak. Rows are then split instead of customers, so that copies of one customer
        land among both the training and the test rows.
    """

    customers: int | None = None
    development: bool = False
    parts: int = TEST_ONE_IN
    held: tuple[int, ...] = (TEST_PART,)
    in_turn: bool = False
    share: float = 1.0
    flaw: Flaw | None = None

    @property
    def test_parts(self) -> list[tuple[int, ...]]:
        """The parts that are held out, for each of the splits that a model is tested on."""
        if self.in_turn:
            return [(part,) for part in range(self.parts)]
        return [self.held]

    @property
    def test_share(self) -> float:
        """The share of the customers who are held out."""
        return len(self.held) / self.parts

    @property
    def label(self) -> str:
        """The split for people, as in "80:20" or "10 folds"."""
        if self.in_turn:
            return f"{self.parts} folds"
        test_percent = 100 * self.test_share
        return f"{100 - test_percent:.0f}:{test_percent:.0f}"


class PredictionCell(Record):
    """A cell that trains and tests a model of the catalogue.

    Attributes
    ----------
    model : str
        A key of MODELS.
    holdout : Holdout
        The customers and their split.
    seed : int
        Fixes the training.
    trials : int or None
        The number of candidates to tune with. With None, the paper's swarm runs to its end.
    preset : {"quick", "paper"}
        Our settings, or the published ones.
    settings : dict
        Settings that are fixed, and so not tuned.
    clusters : tuple of str
        The segment methods whose segments are added as columns, in place of the model's own.
    segment_preset : {"quick", "paper"}
        Whether those methods have our settings, or the published ones.
    selection : SelectionRecipe or None
        How columns are selected, in place of the model's own way. With None, all are used.
    optimizer : str or None
        A key of OPTIMIZERS, or None for the model's own optimizer.
    printed : bool
        Whether the optimizer takes the form that the paper prints, without our repairs.
    class_weights : bool
        Whether both outcomes count the same in training. The papers' threshold of 50% then applies
        to the weighted model's own output.
    curves : bool
        Whether to keep the learning, ROC and precision-recall curves.
    """

    model: str
    holdout: Holdout = Holdout()
    seed: int = 0
    trials: int | None = 1
    preset: Preset = "quick"
    settings: Settings = {}  # noqa: RUF012 (pydantic copies defaults)
    clusters: tuple[str, ...] = ()
    segment_preset: Preset = "quick"
    selection: SelectionRecipe | None = None
    optimizer: str | None = None
    printed: bool = False
    class_weights: bool = False
    curves: bool = False

    @property
    def entry(self) -> ModelEntry:
        """The catalogue's entry for the model, with this cell's changes."""
        entry = MODELS[self.model].for_preset(self.preset)
        return replace(
            entry,
            learner=entry.learner.with_fixed_settings(None, **self.settings),
            optimizer=self.optimizer or entry.optimizer,
            segment_methods=self.clusters,
            segment_preset=self.segment_preset,
            selection=self.selection,
        )

    @property
    def catalogue_names(self) -> set[str]:
        """The names of the model and of the segment methods that the cell runs."""
        return {self.model, *self.clusters}

    @property
    def fit_count(self) -> int:
        """The candidates in all of the cell's splits, as a guide to the time that it takes."""
        candidates = self.trials or self.entry.expected_candidates
        return candidates * len(self.holdout.test_parts)


class ClusteringCell(Record):
    """A cell that fits a segment method, and measures its segments.

    Attributes
    ----------
    method : str
        A key of SEGMENT_METHODS.
    k : int
        The number of segments.
    rows : int
        The most rows to learn from.
    holdout : Holdout
        The customers and their split. If no part is held out, all of them are measured.
    seed : int
        Fixes the rows that are learned from, and the fit.
    preset : {"quick", "paper"}
        Our settings, or the published ones.
    settings : dict
        Parameters of the clusterer, in place of the method's own.
    optimizer : str or None
        A key of OPTIMIZERS, in place of the method's own optimizer.
    """

    method: str
    k: int
    rows: int
    holdout: Holdout = Holdout()
    seed: int = 0
    preset: Preset = "quick"
    settings: Settings = {}  # noqa: RUF012
    optimizer: str | None = None

    @property
    def catalogue_names(self) -> set[str]:
        """The name of the segment method that the cell runs."""
        return {self.method}

    @property
    def fit_count(self) -> int:
        """The number of fits, as a guide to the time that the cell takes."""
        return 1


ExperimentCell = PredictionCell | ClusteringCell


class Curve(Record):
    """The points of a ROC or precision-recall curve."""

    x: tuple[float, ...]
    y: tuple[float, ...]


class Measurement(Record):
    """The result of one cell.

    Where a cell tests each part in turn, the scores pool all its test rows. The other figures are
    then those of its first split. A model in a contrast keeps only the scores by which stages are
    judged, the counts and the time.

    Attributes
    ----------
    scores : dict
        Each metric on the test rows, or each index of a clustering. The threshold is 50%, unless
        the metric's name says that it is the validation threshold.
    intervals : dict
        The 95% bootstrap interval of each metric.
    validation : dict
        The AUC, accuracy and log loss on the validation rows.
    threshold : float or None
        The validation threshold: the one with the highest F1 on the validation rows.
    learned, tested : int
        The number of rows that were learned from, and that were measured.
    candidates : int
        The number of candidates that tuning tried.
    settings : dict
        The best candidate's tuned settings.
    learning, roc, precision_recall
        The curves, if the cell asked for them.
    seconds : float
        The time that the cell took.
    failure : str or None
        Why the cell could not be measured. It then has no other figure but its time.
    release : str or None
        The version of churnlab that measured it, if it was taken over from another version's run.
    """

    scores: MetricValues = {}  # noqa: RUF012
    intervals: dict[str, Interval] = {}  # noqa: RUF012
    validation: MetricValues = {}  # noqa: RUF012
    threshold: float | None = None
    learned: int = 0
    tested: int = 0
    candidates: int = 0
    settings: Settings = {}  # noqa: RUF012
    learning: LearningCurve | None = None
    roc: Curve | None = None
    precision_recall: Curve | None = None
    seconds: float = 0.0
    failure: str | None = None
    release: str | None = None
