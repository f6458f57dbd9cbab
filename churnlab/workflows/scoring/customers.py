"""A stored model opened for use, and the customers that it has scored: its own, or those of a later file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.campaigns.history import History
from churnlab.data.dataset import Dataset
from churnlab.data.inference.later_outcomes import later_file_labels
from churnlab.data.matching import (
    NEW_CUSTOMER,
    conform_to_dataset,
    match_customers,
    match_rows_among,
)
from churnlab.data.schema import Column, Outcome, Role, Schema
from churnlab.data.status import Status
from churnlab.data.table import Memo, Table
from churnlab.errors import InputError
from churnlab.evaluation.assessment import ScoredRows
from churnlab.evaluation.splits import NO_FOLD, Split
from churnlab.explain.drift import ColumnDrift, find_drift, raise_if_broken
from churnlab.models.ensemble import Ensemble
from churnlab.models.report import ModelReport
from churnlab.models.survival.hazard import HazardModel
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.value.assumptions import Assumptions
from churnlab.value.outcome_window import window_of
from churnlab.window import Window
from churnlab.workflows.datasets.money_defaults import assumptions_for_another_outcome
from churnlab.workflows.scoring.projection import ValueProjector, chance_of_silence
from churnlab.workspace.records.datasets import StoredDataset, TrainRun
from churnlab.workspace.store import Workspace, hash_table, split_key


@dataclass(frozen=True)
class ScoringModel:
    """`name` and `assumptions` are read afresh, as the analyst may change them while the model stays open.

    `given` assumptions stand in for the dataset's.
    """

    workspace: Workspace
    run: TrainRun
    report: ModelReport
    dataset: Dataset
    assumptions_override: Assumptions | None = None

    @property
    def dataset_id(self) -> str:
        return self.run.request.dataset

    @property
    def stored_dataset(self) -> StoredDataset:
        return self.workspace.dataset(self.dataset_id)

    @property
    def name(self) -> str:
        return (
            self.workspace.run(self.run.id).name
            if self.report is self.run.models[0]
            else self.report.label
        )

    @property
    def outcome(self) -> Outcome:
        return self.dataset.schema.required_outcome()

    @property
    def predicts_loss(self) -> bool:
        return self.outcome.kind == "loss"

    @property
    def assumptions(self) -> Assumptions:
        """A window, a true rate and a risk cut-off belong to the dataset's current outcome, which may be another."""
        stored = self.stored_dataset
        if self.assumptions_override or stored.roles.outcome == self.outcome:
            return self.assumptions_override or stored.assumptions
        return assumptions_for_another_outcome(stored.assumptions, self.dataset.schema)

    @property
    def window(self) -> Window | None:
        """The period that its probabilities cover, if that is known."""
        return window_of(self.dataset.schema, self.assumptions)

    @cached_property
    def hazard_model(self) -> HazardModel | None:
        return self.workspace.hazard_model(self.run.id) if self.report.carry_over else None

    def projector(self, assumptions: Assumptions) -> ValueProjector:
        return ValueProjector(self.dataset, assumptions, self.hazard_model, self.report.carry_over)

    @cached_property
    def split(self) -> Split:
        return self.workspace.split(self.dataset_id, self.run.split)

    @cached_property
    def ensemble(self) -> Ensemble:
        return self.workspace.ensemble(self.run.id, self.report.key)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.workspace.predictions(self.run.id, self.report.key)

    @cached_property
    def test_scores(self) -> ScoredRows:
        probability = self.predictions["test_probability"].to_numpy()
        tested = ~np.isnan(probability)
        return ScoredRows(self.dataset.labels[tested], probability[tested])

    @cached_property
    def input_columns(self) -> tuple[Column, ...]:
        """Those that it reads."""
        roles, recipe = self.dataset.schema, self.run.request.segments
        orders = roles.order_columns if self.ensemble.folds[0].pipeline.orders else ()
        names = {column.name for column in (*roles.model_features, *orders)} | set(
            recipe.columns if recipe else ()
        )
        return tuple(column for column in roles.columns if column.name in names)

    @cached_property
    def training_customers(self) -> "ScoredCustomers":
        return ScoredCustomers(self, self.dataset, self.dataset_id, self.dataset.table)

    def later_customers(
        self, table: Table, name: str = "A later file", stored_as: str | None = None
    ) -> "ScoredCustomers":
        return ScoredCustomers(
            self,
            conform_to_dataset(table, self.dataset, self.input_columns),
            stored_as or hash_table(table),
            table,
            name,
        )


@dataclass(frozen=True)
class ScoredCustomers:
    """`table` is the hash of `source`."""

    model: ScoringModel
    dataset: Dataset
    table_hash: str
    raw_table: Table
    file_name: str | None = None
    memo: Memo = field(default_factory=Memo, init=False, repr=False, compare=False)

    @cached_property
    def fold(self) -> Array:
        """A customer from training is scored by the fit that never saw them."""
        split = self.model.split
        if not self.is_later:
            return split.fold
        first = self.model.dataset
        known = split.labelled
        if first.source.is_built:
            known = np.isin(np.arange(first.row_count), first.latest_rows)
        earlier = match_rows_among(self.dataset, first, among=known)
        return np.where(earlier == NEW_CUSTOMER, NO_FOLD, split.fold[earlier])

    @cached_property
    def probability(self) -> Array:
        """At the training file's rate."""
        if self.is_later:
            probability = self.model.ensemble.predict(self.dataset.features, self.fold)
        else:
            probability = self.model.predictions["probability"].to_numpy(copy=True)
        lapsed = np.flatnonzero(self.dataset.statuses == Status.LAPSED)
        # Runs from before format 9 learned from lapsed customers too, and keep their probabilities.
        if len(lapsed) and self.model.dataset.schema.as_of:
            probability[lapsed] = chance_of_silence(self.model.dataset, self.dataset, lapsed)
        return np.asarray(probability)

    @property
    def is_later(self) -> bool:
        return self.file_name is not None

    @property
    def name(self) -> str:
        return self.file_name or self.model.stored_dataset.name

    @cached_property
    def drifts(self) -> list[ColumnDrift]:
        """Of the columns behind scores and amounts, the worst first."""
        model, source = self.model, self.model.assumptions.source
        read = {column.name for column in model.input_columns}
        worth = [
            name
            for name in (source.columns if source else ())
            if name in self.dataset.table.cells and name not in read
        ]
        columns = [
            *model.input_columns,
            *(model.dataset.schema.column(name).replace(role=Role.NUMBER) for name in worth),
        ]
        found = find_drift(self.dataset, model.dataset, columns) if self.is_later else []
        return sorted(found, key=lambda drift: drift.severity, reverse=True)

    @property
    def history(self) -> History:
        return History(
            self.model.workspace,
            self.model.dataset_id,
            self.model.dataset.schema,
            self.dataset,
            self.table_hash,
        )

    def check_outcomes(self) -> None:
        """Raise if the file words them in a way that cannot be read."""
        self.labels  # noqa: B018

    def refuse_broken(self) -> None:
        raise_if_broken(self.drifts, ", or accept the changes if they are real")

    @cached_property
    def training_rows(self) -> Array:
        """For each row, that customer's latest row in the training file, or NEW_CUSTOMER."""
        return match_customers(self.dataset, self.model.dataset)

    def carry_over_flags(self, earlier: Array) -> Array:
        """A yes or no for each row of the training file, as it applies to these rows."""
        return np.asarray((self.training_rows != NEW_CUSTOMER) & earlier[self.training_rows])

    @cached_property
    def labels(self) -> Array:
        return (
            later_file_labels(self.dataset, self.model.dataset)
            if self.is_later
            else self.model.dataset.labels
        )

    @cached_property
    def statuses(self) -> Array:
        """Each row's Status. Where a later table does not say where a customer stands, the first one does."""
        first = self.model.dataset
        if not self.is_later:
            return first.statuses
        own = first.source.later_statuses(self.dataset, first)
        silent = ~first.source.states_status(self.dataset, first) & (
            self.training_rows != NEW_CUSTOMER
        )
        return np.where(silent, first.statuses[self.training_rows], own)

    @property
    def is_inactive(self) -> Array:
        """For each row, whether the customer is not active."""
        return np.asarray(self.statuses != Status.ACTIVE)

    @property
    def is_unscored(self) -> Array:
        """For each row, whether a probability would mean nothing: with snapshots, only active customers have one."""
        return np.asarray(self.is_inactive & (self.dataset.source.projection == "hazard"))


def open_model(
    workspace: Workspace,
    run_id: str,
    model_key: str | None = None,
    open_dataset: Callable[[str, Schema], Dataset] | None = None,
) -> ScoringModel:
    """The run's own model, unless `key` names another. `opened` can supply the dataset from a cache."""
    run = workspace.run(run_id)
    if not isinstance(run, TrainRun):
        raise InputError(
            f"{quote_names([run.name])} holds segments, not a model. Give the run of a trained model."
        )
    reports = {report.key: report for report in run.models}
    if model_key not in (None, *reports):
        raise InputError(
            f"This run has no model {quote_names([str(model_key)])}. Choose one of {quote_names(reports)}."
        )
    roles, current = run.request.roles, workspace.dataset(run.request.dataset).roles
    if current.outcome and split_key(current) == run.split:
        # Whether the outcome is a loss or a gain can be changed without training again.
        roles = roles.replace(outcome=current.outcome)
    dataset = (
        open_dataset(run.request.dataset, roles)
        if open_dataset
        else Dataset(workspace.table(run.request.dataset), roles)
    )
    return ScoringModel(workspace, run, reports[model_key] if model_key else run.models[0], dataset)
