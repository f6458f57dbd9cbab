"""The builder with which each paper designs its experiment, and the parts that designs share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from churnlab.models.catalogue import AUTO, MODELS
from churnlab.models.entry import EPOCH
from churnlab.research.cells import (
    FLAW_LABELS,
    ClusteringCell,
    ExperimentCell,
    Flaw,
    Holdout,
    PredictionCell,
)
from churnlab.research.experiment import Contrast, Exhibit, ExhibitLine, Topic
from churnlab.research.sizes import ExperimentSize
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import SEGMENT_METHODS, Preset
from churnlab.text import lower_first

# These are measured beside every paper's own models, as a common yardstick.
_REFERENCE_MODELS = ("logistic", "xgboost", AUTO.name)
# Assigning customers to segments takes time, so a clustering cell samples at most this many.
_MAX_CLUSTERING_CUSTOMERS = 20_000
# The most customers in the exhibit of misleading splits.
_MAX_MISLEADING_CUSTOMERS = 10_000
# A recurrent network with a time step for each column is slow. So on a table with more columns
# than this, the contrast of time steps uses fewer customers.
_WIDE_TABLE_COLUMNS = 30
_MAX_WIDE_TABLE_CUSTOMERS = 2000
# XGBoost's settings for trees that can learn single customers by heart, as a random forest can.
_DEEP_TREES: dict[str, Any] = {
    "depth": 8,
    "learning_rate": 0.2,
    "column_share": 0.5,
    "leaf_weight": 0.3,
    "penalty": 0.3,
}


@dataclass
class ExperimentBuilder:
    """Collects an experiment's cells, and the exhibits and contrasts that show them.

    The methods that end in `_cell` only describe a cell. Those that start with `add_` put cells
    into the experiment, where one that is needed several times is listed, and measured, once.

    Attributes
    ----------
    size : ExperimentSize
        How much work the experiment does.
    file : str or None
        The name of the paper's dataset that the experiment runs on, if it is one of them.
    has_outcome : bool
        Whether the dataset has an outcome to predict.
    has_copies : bool
        Whether over 20% of its rows with the outcome repeat a customer.
    has_rare_outcome : bool
        Whether under 10% of its rows have the outcome.
    column_count : int
        The number of columns that a model reads.
    cells, lines, contrasts : list
        What has been added so far.
    """

    size: ExperimentSize
    file: str | None
    has_outcome: bool
    has_copies: bool
    has_rare_outcome: bool
    column_count: int
    cells: list[ExperimentCell] = field(default_factory=list)
    lines: list[ExhibitLine] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)

    def holdout(self, **changes: Any) -> Holdout:
        """Return the dataset's own split, on as many customers as the size allows, with changes."""
        return Holdout(customers=self.size.customers).replace(**changes)

    def model_cell(
        self, name: str, trials: int | None = 1, preset: Preset = "quick", **settings: Any
    ) -> PredictionCell:
        """Describe a model with its catalogue entry's own stages, on the dataset's own split.

        With the default of one trial, the model is not tuned. Auto always has the size's number
        of trials. `settings` are fixed, and so left out of any tuning.
        """
        entry = MODELS[name].for_preset(preset)
        max_epochs = self.size.epochs
        if max_epochs and entry.learner.step_name == EPOCH:
            # A network's setting "steps" is its most epochs.
            own_epochs = int(entry.learner.fixed_settings.get("steps", max_epochs))
            settings = {"steps": min(max_epochs, own_epochs), **settings}
        selection = entry.selection
        if selection is not None:
            selection = selection.replace(subsets=self.size.subsets)
        return PredictionCell(
            model=name,
            holdout=self.holdout(),
            trials=self.size.auto_trials if entry is AUTO else trials,
            preset=preset,
            settings=settings,
            clusters=entry.segment_methods,
            segment_preset=entry.segment_preset,
            selection=selection,
        )

    def tuned_cell(self, name: str) -> PredictionCell:
        """Describe a model that is tuned with as many trials as the size gives a system."""
        return self.model_cell(name, trials=self.size.trials)

    def clustering_cell(self, method: str, k: int, seed: int = 0) -> ClusteringCell:
        """Describe a segmentation that is measured on all the customers that it uses."""
        customers = min(self.size.customers, _MAX_CLUSTERING_CUSTOMERS)
        holdout = self.holdout(customers=customers, held=())
        return ClusteringCell(
            method=method, k=k, rows=self.size.cluster_rows, holdout=holdout, seed=seed
        )

    def add_line(self, exhibit: Exhibit, cell: ExperimentCell, label: str | None = None) -> None:
        """Show a cell in an exhibit. By default it is labelled with its model or method."""
        label = label or _default_label(cell)
        self.lines.append(ExhibitLine(exhibit=exhibit, label=label, cell=self._register(cell)))

    def add_scores(
        self,
        system: PredictionCell,
        as_published: PredictionCell,
        baselines: Sequence[PredictionCell] | None = None,
    ) -> None:
        """Add the main exhibit: a system, and then other models on the system's split.

        Those are the paper's `baselines` and the reference models. By default, each baseline is
        tuned with the size's number of trials. `as_published` is the system with the paper's own
        settings, which only a full-sized experiment runs. Where the outcome is rare, few customers
        reach 50%, so every model is also shown with class weights.
        """
        trials = self.size.baseline_trials
        if baselines is None:
            baselines = [self.model_cell(name, trials) for name in MODELS[system.model].baselines]
        others = {cell.model: cell.replace(curves=system.curves) for cell in baselines}
        for name in _REFERENCE_MODELS:
            others[name] = others.get(name, self.model_cell(name, trials)).replace(curves=False)
        other_cells = [cell.replace(holdout=system.holdout) for cell in others.values()]

        system_cells = [system, as_published] if self.size.published else [system]
        labelled_cells = [(cell, _default_label(cell)) for cell in system_cells]
        labelled_cells += [(cell, MODELS[cell.model].label) for cell in other_cells]
        for cell, label in labelled_cells:
            self.add_line("scores", cell, label)
        if self.has_rare_outcome:
            for cell, label in labelled_cells:
                self.add_line("weighted", cell.replace(class_weights=True, curves=False), label)

    def add_cluster_indices(self, methods: Sequence[str], papers_k: int) -> None:
        """Add the exhibit that measures these segment methods at each of the size's values of k.

        The first method is the paper's. Its published settings are slow, so only a full-sized
        experiment runs them, and only for `papers_k` segments.
        """
        for method in methods:
            for k in self.size.ks:
                self.add_line("clusters", self.clustering_cell(method, k))
        if self.size.published:
            cells = [self.clustering_cell(method, papers_k) for method in methods]
            for cell in [cells[0].replace(preset="paper"), *cells]:
                self.add_line("published clusters", cell)

    def add_misleading_splits(self, system: str) -> None:
        """Add the exhibit that tests a system and deep trees on a sound and two unsound splits."""
        flaws: list[Flaw | None] = [None, "oversampled", "copies" if self.has_copies else "doubled"]
        customers = min(self.size.customers, _MAX_MISLEADING_CUSTOMERS)
        cells = {
            MODELS[system].label: self.model_cell(system),
            "Deep XGBoost": self.model_cell("xgboost", **_DEEP_TREES),
        }
        for model_label, cell in cells.items():
            for flaw in flaws:
                split_label = lower_first(FLAW_LABELS[flaw]) if flaw else "sound split"
                holdout = self.holdout(customers=customers, flaw=flaw)
                label = f"{model_label}: {split_label}"
                self.add_line("misleading", cell.replace(holdout=holdout), label)

    def add_contrast(
        self,
        topic: Topic,
        *,
        label: str,
        noun: str,
        first: ExperimentCell,
        second: ExperimentCell,
        metric: str | None = None,
        customers: int | None = None,
    ) -> None:
        """Add a contrast: whether the `first` cell beats the `second`, over several seeds.

        The development rows are dealt into one part for each seed, and both cells are tested on
        that seed's part. By default the metric is the AUC or, for segments, the silhouette.
        `topic`, `label` and `noun` are as in Contrast.
        """
        development = Holdout(
            customers=customers or self.size.contrast_customers,
            development=True,
            parts=self.size.seeds,
        )
        pairs = []
        for seed in range(self.size.seeds):
            holdout = development.replace(held=(seed,))
            first_number = self._register(first.replace(seed=seed, holdout=holdout))
            second_number = self._register(second.replace(seed=seed, holdout=holdout))
            pairs.append((first_number, second_number))
        metric = metric or _usual_metric(first)
        self.contrasts.append(
            Contrast(topic=topic, label=label, noun=noun, metric=metric, pairs=pairs)
        )

    def add_stage_contrast(
        self, *, label: str, noun: str, first: ExperimentCell, second: ExperimentCell, claim: str
    ) -> None:
        """Judge one of a paper's stages by `claim`, the metric that the paper says it improves.

        If that is not the AUC or the silhouette, the same cells are compared by that too.
        """
        add = partial(self.add_contrast, label=label, noun=noun, first=first, second=second)
        add("stage", metric=claim)
        if claim != _usual_metric(first):
            add("check")

    def add_time_steps_contrast(self, system: PredictionCell) -> None:
        """Contrast cutting a row into a few time steps, as we do, with a step for each column."""
        customers = self.size.contrast_customers
        if self.column_count > _WIDE_TABLE_COLUMNS:
            customers = min(customers, _MAX_WIDE_TABLE_CUSTOMERS)
        steps = system.entry.learner.fixed_settings["time_steps"]
        self.add_contrast(
            "repair",
            label=f"{steps} steps, against one for each column",
            noun=f"reading in {steps} steps",
            first=system,
            second=self.model_cell(system.model, time_steps=0),
            customers=customers,
        )

    def add_tuning_contrasts(
        self,
        system: str,
        claim: str | None,
        claims_optimizer: bool = False,
        optimizer_was_repaired: bool = False,
    ) -> None:
        """Add the contrasts that say what a system's tuning adds, and whether it beats Auto.

        `claim` is the metric that the paper says tuning improves, or None if it does not say so.
        `claims_optimizer` is whether it also says that its optimizer beats random search.
        """
        tuned = self.tuned_cell(system)
        optimizer_label = OPTIMIZERS[MODELS[system].optimizer].label
        add_unclaimed: Callable[..., None] = partial(self.add_contrast, "addition")
        add_claimed = partial(self.add_stage_contrast, claim=claim) if claim else add_unclaimed
        add_for_optimizer = add_claimed if claims_optimizer else add_unclaimed
        add_claimed(
            label="Tuning, against default settings",
            noun="tuning",
            first=tuned,
            second=self.model_cell(system),
        )
        add_for_optimizer(
            label=f"{optimizer_label} tuning, against random search",
            noun="its optimizer",
            first=tuned,
            second=tuned.replace(optimizer="random"),
        )
        if optimizer_was_repaired:
            self.add_contrast(
                "repair",
                label=f"{optimizer_label} repaired, against its printed form",
                noun="the repaired optimizer",
                first=tuned,
                second=tuned.replace(printed=True),
            )
        self.add_contrast(
            "against auto",
            label="The tuned system, against Auto",
            noun="the system",
            first=tuned,
            second=self.model_cell(AUTO.name),
        )

    def add_auto_contrast(self, *, label: str, noun: str, **stage: Any) -> None:
        """Contrast Auto with and without one of a paper's stages, given as a field of its cell."""
        auto = self.model_cell(AUTO.name)
        self.add_contrast(
            "for auto", label=label, noun=noun, first=auto.replace(**stage), second=auto
        )

    def _register(self, cell: ExperimentCell) -> int:
        """Return a cell's number in the experiment, and add the cell if it is new."""
        if cell not in self.cells:
            self.cells.append(cell)
        return self.cells.index(cell)


def _usual_metric(cell: ExperimentCell) -> str:
    return "silhouette" if isinstance(cell, ClusteringCell) else "roc_auc"


def _default_label(cell: ExperimentCell) -> str:
    if isinstance(cell, ClusteringCell):
        label = SEGMENT_METHODS[cell.method].label
    else:
        label = MODELS[cell.model].label
    return f"{label}, published settings" if cell.preset == "paper" else label
