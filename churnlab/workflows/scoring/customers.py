"""A stored model opened for use, and the customers of a file that it scores."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.campaigns.history import known_statuses
from churnlab.data.dataset import Dataset
from churnlab.data.matching import NO_MATCH, conform_to_dataset, match_customers, match_rows_among
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.status import Status
from churnlab.data.table import Memo, Table
from churnlab.errors import InputError
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import NO_FOLD, Split
from churnlab.explain.drift import ColumnDrift, find_drift
from churnlab.models.ensemble import Ensemble
from churnlab.models.report import ModelReport
from churnlab.models.survival.hazard import HazardModel
from churnlab.models.valuation.projection import ValueProjector, chance_of_silence
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.value.assumptions import Assumptions
from churnlab.value.base_rate import without_copied_rate
from churnlab.value.outcome_window import window_of
from churnlab.window import Window
from churnlab.workflows.datasets.money_defaults import assumptions_for_another_outcome
from churnlab.workflows.scoring.customer_facts import FactLoader
from churnlab.workspace.identifiers import hash_table, split_key
from churnlab.workspace.leaderboard import build_leaderboard, comparable_runs
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import TrainRun
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class ScoringModel:
    """One model of a stored run. Its parts are loaded when they are first used.

    The `name` and the `assumptions` are read afresh each time, because the analyst may change them
    while the model stays open.

    Attributes
    ----------
    workspace, run
        The run, and where it is stored.
    report
        The model's entry among the run's models, with its test results.
    dataset
        The file that the model was trained on.
    assumptions_override
        Assumptions that stand in for the stored ones, such as those of a command's options.
    """

    workspace: Workspace
    run: TrainRun
    report: ModelReport
    dataset: Dataset
    assumptions_override: Assumptions | None = None

    @property
    def dataset_id(self) -> str:
        """The ID of the stored dataset, which is the hash of the training file's table."""
        return self.run.request.dataset

    @property
    def stored_dataset(self) -> StoredDataset:
        """The dataset's record as it is now, with the analyst's current choices."""
        return self.workspace.dataset(self.dataset_id)

    @property
    def name(self) -> str:
        """The run's current name or, for any but the run's first model, that model's label."""
        if self.report is self.run.models[0]:
            return self.workspace.run(self.run.id).name
        return self.report.label

    @property
    def outcome(self) -> Outcome:
        """The outcome that the model predicts."""
        return self.dataset.schema.required_outcome()

    @property
    def predicts_loss(self) -> bool:
        """Whether the outcome is a loss, such as leaving, and not a gain, such as buying."""
        return self.outcome.kind == "loss"

    @property
    def assumptions(self) -> Assumptions:
        """What the analyst assumes about money, as far as it applies to this model's outcome."""
        stored = self.stored_dataset
        if self.assumptions_override:
            assumptions = self.assumptions_override
        elif stored.roles.outcome == self.outcome:
            assumptions = stored.assumptions
        else:
            assumptions = assumptions_for_another_outcome(stored.assumptions, self.dataset.schema)
        return without_copied_rate(assumptions, self.dataset.outcome_rate)

    @property
    def window(self) -> Window | None:
        """The period that the model's probabilities cover, if that is known."""
        return window_of(self.dataset.schema, self.assumptions)

    @cached_property
    def hazard_model(self) -> HazardModel | None:
        """The survival model for the months after the window. Only a run on snapshots has one."""
        return self.workspace.hazard_model(self.run.id) if self.report.carry_over else None

    def projector(self, assumptions: Assumptions) -> ValueProjector:
        """What turns this model's probabilities into amounts, under these assumptions."""
        return ValueProjector(self.dataset, assumptions, self.hazard_model, self.report.carry_over)

    @cached_property
    def split(self) -> Split:
        """How the training file was divided into folds and test rows."""
        return self.workspace.split(self.dataset_id, self.run.split)

    @cached_property
    def ensemble(self) -> Ensemble:
        """The fitted classifiers of all folds."""
        return self.workspace.ensemble(self.run.id, self.report.key)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each training row's stored `probability`, and its `test_probability` or NaN."""
        return self.workspace.predictions(self.run.id, self.report.key)

    @cached_property
    def test_scores(self) -> ScoredRows:
        """The labels and the probabilities of the test rows."""
        probability = self.predictions["test_probability"].to_numpy()
        is_test_row = ~np.isnan(probability)
        return ScoredRows(self.dataset.labels[is_test_row], probability[is_test_row])

    @cached_property
    def input_columns(self) -> tuple[Column, ...]:
        """The columns that the model reads, and which a later file must therefore have."""
        schema = self.dataset.schema
        names = {column.name for column in schema.model_features}
        if self.ensemble.folds[0].pipeline.orders:
            names.update(column.name for column in schema.order_columns)
        if self.run.request.segments:
            names.update(self.run.request.segments.columns)
        return tuple(column for column in schema.columns if column.name in names)

    @cached_property
    def training_customers(self) -> "ScoredCustomers":
        """The customers of the file that the model was trained on."""
        return ScoredCustomers(
            self.workspace, self, self.dataset, self.dataset_id, self.dataset.table
        )

    def later_customers(
        self, table: Table, name: str = "A later file", table_hash: str | None = None
    ) -> "ScoredCustomers":
        """The customers of a later file. Give its `table_hash` if that is known, to save time."""
        dataset = conform_to_dataset(table, self.dataset, self.input_columns)
        table_hash = table_hash or hash_table(table)
        return ScoredCustomers(self.workspace, self, dataset, table_hash, table, name)


@dataclass(frozen=True)
class ScoredCustomers:
    """The customers of one file, as one model sees them. Arrays have an entry for each file row.

    Attributes
    ----------
    workspace, model
        The model, and where it is stored.
    dataset
        The file, with its columns named and typed as in the training file.
    table_hash, raw_table
        The hash of the file's table, and that table as it was read.
    file_name
        The name of a later file. It is None for the training file.
    memo
        Caches what other workflows have worked out about these customers, such as their value.
    """

    workspace: Workspace
    model: ScoringModel
    dataset: Dataset
    table_hash: str
    raw_table: Table
    file_name: str | None = None
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @property
    def is_later(self) -> bool:
        """Whether this is a later file, and not the training file."""
        return self.file_name is not None

    @property
    def name(self) -> str:
        """The name of the later file, or else the dataset's current name."""
        return self.file_name or self.model.stored_dataset.name

    @cached_property
    def training_rows(self) -> Array:
        """For each row, that customer's latest row in the training file, or `NO_MATCH`."""
        return match_customers(self.dataset, self.model.dataset)

    def carry_over_flags(self, training_flags: Array) -> Array:
        """Map booleans for the training file's rows onto this file's. A new customer gets False."""
        is_known = self.training_rows != NO_MATCH
        return np.asarray(is_known & training_flags[self.training_rows])

    @cached_property
    def fold(self) -> Array:
        """Each row's fold, so that a known customer is scored by the fit that never saw them.

        A new customer has `NO_FOLD`, and gets the mean of all fits.
        """
        split = self.model.split
        if not self.is_later:
            return split.fold
        training = self.model.dataset
        if training.source.is_built:
            candidates = np.isin(np.arange(training.row_count), training.latest_rows)
        else:
            candidates = split.labelled
        rows = match_rows_among(self.dataset, training, among=candidates)
        return np.where(rows == NO_MATCH, NO_FOLD, split.fold[rows])

    @cached_property
    def classifier_probability(self) -> Array:
        """Each row's `probability` by the classifier, which holds for all but lapsed customers."""
        if self.is_later:
            return self.model.ensemble.predict(self.dataset.features, self.fold)
        return np.asarray(self.model.predictions["probability"])

    @cached_property
    def probability(self) -> Array:
        """Each row's probability of the outcome, before any shift to a true rate."""
        model = self.model
        probability = self.classifier_probability.copy()
        lapsed_rows = np.flatnonzero(self.dataset.statuses == Status.LAPSED)
        # The classifiers never learn from lapsed customers, so the spend model scores those. Runs
        # from before workspace format 9, whose schema has no as-of day, did learn from them, and
        # keep their probabilities.
        if len(lapsed_rows) and model.dataset.schema.as_of:
            probability[lapsed_rows] = chance_of_silence(model.dataset, self.dataset, lapsed_rows)
        return np.asarray(probability)

    @cached_property
    def drifts(self) -> list[ColumnDrift]:
        """How the columns behind scores and amounts differ from the training file, worst first."""
        model = self.model
        columns = list(model.input_columns)
        input_names = {column.name for column in columns}
        amount_source = model.assumptions.source
        for name in amount_source.columns if amount_source else ():
            if name in self.dataset.table.cells and name not in input_names:
                columns.append(model.dataset.schema.column(name).replace(role=Role.NUMBER))
        drifts = find_drift(self.dataset, model.dataset, columns) if self.is_later else []
        return sorted(drifts, key=lambda drift: drift.severity, reverse=True)

    @cached_property
    def labels(self) -> Array:
        """Each row's outcome as 1 or 0, or UNLABELLED where the file does not say."""
        training = self.model.dataset
        if self.is_later:
            return training.source.later_labels(self.dataset, training)
        return training.labels

    def check_outcomes(self) -> None:
        """Raise InputError if the values in the file's outcome column cannot be read as labels."""
        _ = self.labels

    @cached_property
    def file_statuses(self) -> Array:
        """Each row's `Status` in this file or, where that does not say, in the training file."""
        training = self.model.dataset
        if not self.is_later:
            return training.statuses
        later_statuses = training.source.later_statuses(self.dataset, training)
        is_stated = training.source.states_status(self.dataset, training)
        is_new = self.training_rows == NO_MATCH
        return np.where(is_stated | is_new, later_statuses, training.statuses[self.training_rows])

    @property
    def absent_have_left(self) -> bool:
        """Whether the analyst has said that those who are no longer in this file have left."""
        files = self.workspace.later_files.undamaged(self.model.dataset_id)
        return any(file.absent_have_left for file in files if file.id == self.table_hash)

    @property
    def fact_loader(self) -> FactLoader:
        """What looks these customers up in everything that is stored now."""
        model = self.model
        return FactLoader(
            self.workspace, model.dataset_id, model.dataset, self.dataset, self.table_hash
        )

    @property
    def statuses(self) -> Array:
        """Each row's `Status` by all that is known now, which every count and amount reads.

        A customer has left if any of their rows, any stored file or any readout says so.
        """
        return self.fact_loader.known_statuses(self.file_statuses)

    @property
    def is_inactive(self) -> Array:
        """For each row, whether the customer is not active."""
        return np.asarray(self.statuses != Status.ACTIVE)

    @cached_property
    def was_inactive(self) -> Array:
        """For each row, whether the customer was not active by this file, whatever came later."""
        kind = self.model.outcome.kind
        return np.asarray(
            known_statuses(self.dataset, self.file_statuses, (), kind) != Status.ACTIVE
        )

    @property
    def rows_active_as_exported(self) -> Array:
        """The latest row of each customer who was active by this file, whatever came later."""
        rows = self.dataset.latest_rows
        return np.asarray(rows[~self.was_inactive[rows]])

    @property
    def is_unscored(self) -> Array:
        """For each row, whether a model of snapshots has no risk for it, as it is not active."""
        learned_from_snapshots = self.dataset.source.projection == "hazard"
        return np.asarray((self.file_statuses != Status.ACTIVE) & learned_from_snapshots)

    def contact_marks(self) -> Array:
        """For each row, the `ContactStatus` that says whether the customer may be contacted now."""
        return self.fact_loader.contact_marks(self.file_statuses)


def open_recommended_model(workspace: Workspace, stored: StoredDataset) -> ScoringModel | None:
    """Open the model that leads a dataset's leaderboard, if it has any."""
    runs = comparable_runs(stored, workspace.runs(stored.id))
    if not runs:
        return None
    best = build_leaderboard(stored, runs)[0]
    return open_model(workspace, best.run.id, best.report.key)


def open_model(
    workspace: Workspace,
    run_id: str,
    model_key: str | None = None,
    open_dataset: Callable[[str, Schema], Dataset] | None = None,
) -> ScoringModel:
    """Open a model of a stored run.

    Parameters
    ----------
    workspace, run_id
        The run, and where it is stored.
    model_key
        Which of the run's models to open. By default it is the first, which the request names.
    open_dataset
        Gives the training file from its dataset's ID and its schema, such as from a cache.
    """
    run = workspace.run(run_id)
    if not isinstance(run, TrainRun):
        raise InputError(
            f"{quote_names([run.name])} holds segments, not a model. "
            "Give the run of a trained model."
        )
    reports = {report.key: report for report in run.models}
    if model_key is not None and model_key not in reports:
        raise InputError(
            f"This run has no model {quote_names([model_key])}. "
            f"Choose one of {quote_names(reports)}."
        )
    report = reports[model_key] if model_key else run.models[0]

    dataset_id = run.request.dataset
    roles = run.request.roles
    current_roles = workspace.dataset(dataset_id).roles
    if current_roles.outcome and split_key(current_roles) == run.split:
        # Whether the outcome is a loss or a gain can be changed without training again.
        roles = roles.replace(outcome=current_roles.outcome)
    if open_dataset:
        dataset = open_dataset(dataset_id, roles)
    else:
        dataset = Dataset(workspace.table(dataset_id), roles)
    return ScoringModel(workspace, run, report, dataset)
