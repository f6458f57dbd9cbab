"""The sizes of an experiment, and the parts that the papers' designs share."""

from dataclasses import dataclass, field
from typing import Any

from churnlab.models.catalogue import AUTO, MODELS
from churnlab.models.entry import EPOCH
from churnlab.models.features.selection import DEFAULT_SUBSETS
from churnlab.research.cells import (
    FLAWS,
    ClusteringCell,
    ExperimentCell,
    Flaw,
    Holdout,
    PredictionCell,
)
from churnlab.research.experiment import Contrast, Exhibit, ExhibitLine, Topic
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import SEGMENT_METHODS, Preset
from churnlab.text import lower_first

FOR_SCALE = ("logistic", "xgboost", AUTO.name)
_WIDE, _WIDE_CUSTOMERS = 30, 2000
# Trees that can learn single customers by heart, as a random forest can.
_DEEP_TREES: dict[str, Any] = {
    "depth": 8,
    "learning_rate": 0.2,
    "column_share": 0.5,
    "leaf_weight": 0.3,
    "penalty": 0.3,
}


@dataclass(frozen=True)
class ExperimentSize:
    """The most `customers` overall, for a contrast, and for a clusterer to learn from; candidates for a paper's system,
    a baseline and Auto; and the most `epochs`, if not a network's own.

    A contrast has so many `seeds`, and a rank test so many `repeats`. `published` adds runs with the papers' settings.
    """

    customers: int
    contrast_customers: int
    cluster_rows: int
    trials: int
    baseline_trials: int
    auto_trials: int
    epochs: int | None
    subsets: int
    folds: int
    seeds: int
    repeats: int
    ks: tuple[int, ...]
    shares: tuple[float, ...]
    published: bool


EXPERIMENT_SIZES = {
    "quick": ExperimentSize(
        10_000, 2000, 1500, 12, 1, 5, 10, 40, 3, 3, 8, (2, 3, 4, 6), (0.25, 1), False
    ),
    "full": ExperimentSize(
        100_000,
        5000,
        4000,
        24,
        4,
        10,
        None,
        DEFAULT_SUBSETS,
        10,
        5,
        25,
        tuple(range(2, 10)),
        (0.1, 0.25, 0.5, 1),
        True,
    ),
}


@dataclass
class ExperimentBuilder:
    """Collects an experiment's cells. One that several exhibits need is measured once."""

    size: ExperimentSize
    file: str | None
    has_outcome: bool
    has_copies: bool
    columns: int
    cells: list[ExperimentCell] = field(default_factory=list)
    lines: list[ExhibitLine] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)

    def holdout(self, **changes: Any) -> Holdout:
        return Holdout(**{"customers": self.size.customers, **changes})

    def model(
        self, name: str, trials: int | None = 1, preset: Preset = "quick", **settings: Any
    ) -> PredictionCell:
        """With the catalogue's own stages, on the dataset's own split."""
        entry, most = MODELS[name].for_preset(preset), self.size.epochs
        if most and entry.learner.step_name == EPOCH:
            settings = {
                "steps": min(most, int(entry.learner.fixed_settings.get("steps", most))),
                **settings,
            }
        return PredictionCell(
            model=name,
            holdout=self.holdout(),
            trials=self.size.auto_trials if entry is AUTO else trials,
            preset=preset,
            settings=settings,
            clusters=entry.segment_methods,
            selection=entry.selection and entry.selection.replace(subsets=self.size.subsets),
        )

    def tuned(self, name: str) -> PredictionCell:
        return self.model(name, self.size.trials)

    def clustering(self, method: str, k: int, **changes: Any) -> ClusteringCell:
        # Every measured customer must be placed, so a large table gives only a sample.
        everyone = self.holdout(customers=min(self.size.customers, 20_000), held=())
        return ClusteringCell(
            method=method, k=k, rows=self.size.cluster_rows, holdout=everyone, **changes
        )

    def show(self, exhibit: Exhibit, cell: ExperimentCell, label: str | None = None) -> None:
        self.lines.append(
            ExhibitLine(exhibit=exhibit, label=label or _label(cell), cell=self._number(cell))
        )

    def scores(
        self, system: PredictionCell, published: PredictionCell, trials: int | None = None
    ) -> None:
        """The system, its baselines and the models for scale, all on the system's split."""
        self.show("scores", system)
        if self.size.published:
            self.show("scores", published)
        for name in dict.fromkeys([*MODELS[system.model].baselines, *FOR_SCALE]):
            other = self.model(name, trials or self.size.baseline_trials)
            self.show(
                "scores",
                other.replace(
                    holdout=system.holdout, curves=system.curves and name not in FOR_SCALE
                ),
            )

    def by_k(self, *methods: str) -> None:
        for method in methods:
            for k in self.size.ks:
                self.show("clusters", self.clustering(method, k))

    def misleading(self, system: str) -> None:
        flaws: tuple[Flaw, ...] = ("oversampled", "copies" if self.has_copies else "doubled")
        few = min(self.size.customers, 10_000)
        for cell in (self.model(system), self.model("xgboost", **_DEEP_TREES)):
            name = MODELS[system].label if cell.model == system else "Deep XGBoost"
            for flaw in (None, *flaws):
                how = lower_first(FLAWS[flaw]) if flaw else "sound split"
                self.show(
                    "misleading",
                    cell.replace(holdout=self.holdout(customers=few, flaw=flaw)),
                    f"{name}: {how}",
                )

    def contrast(
        self,
        topic: Topic,
        label: str,
        noun: str,
        first: ExperimentCell,
        second: ExperimentCell,
        metric: str | None = None,
        customers: int | None = None,
    ) -> None:
        """Each seed is judged on another part of the development rows, which neither cell has learned from."""
        rows = Holdout(
            customers=customers or self.size.contrast_customers,
            development=True,
            parts=self.size.seeds,
        )
        seeded = (
            {"seed": seed, "holdout": rows.replace(held=(seed,))} for seed in range(self.size.seeds)
        )
        pairs = [
            (self._number(first.replace(**own)), self._number(second.replace(**own)))
            for own in seeded
        ]
        metric = metric or ("silhouette" if isinstance(first, ClusteringCell) else "roc_auc")
        self.contrasts.append(
            Contrast(topic=topic, label=label, noun=noun, metric=metric, pairs=pairs)
        )

    def by_column(self, system: PredictionCell) -> None:
        """The printed way to read a row. Its time grows with the columns, so a wide table gives fewer customers."""
        most = min(self.size.contrast_customers, _WIDE_CUSTOMERS) if self.columns > _WIDE else None
        label = "Two steps, against one for each column"
        stepwise = self.model(system.model, time_steps=0)
        self.contrast("repair", label, "reading in two steps", system, stepwise, customers=most)

    def tuning(self, system: str, printed: bool = False) -> None:
        """What the system's optimizer adds, and whether the tuned system beats Auto."""
        tuned, name = self.tuned(system), OPTIMIZERS[MODELS[system].optimizer].label
        self.contrast(
            "stage", "Tuning, against default settings", "tuning", tuned, self.model(system)
        )
        randomly = tuned.replace(optimizer="random")
        self.contrast(
            "stage", f"{name} tuning, against random search", "its optimizer", tuned, randomly
        )
        if printed:
            label = f"{name} repaired, against its printed form"
            self.contrast(
                "repair", label, "the repaired optimizer", tuned, tuned.replace(printed=True)
            )
        self.contrast(
            "against auto",
            "The tuned system, against Auto",
            "the system",
            tuned,
            self.model(AUTO.name),
        )

    def for_auto(self, label: str, noun: str, **stage: Any) -> None:
        auto = self.model(AUTO.name)
        self.contrast("for auto", label, noun, auto.replace(**stage), auto)

    def _number(self, cell: ExperimentCell) -> int:
        self.cells += [cell] * (cell not in self.cells)
        return self.cells.index(cell)


def _label(cell: ExperimentCell) -> str:
    if isinstance(cell, ClusteringCell):
        return SEGMENT_METHODS[cell.method].label
    return MODELS[cell.model].label + ", published settings" * (cell.preset == "paper")
