"""Requests: all that is needed to find segments, train a model or rerun a paper's experiment."""

import math
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from churnlab.data.schema import Column
from churnlab.models.catalogue import AUTO, find_model
from churnlab.models.classifiers.balancing import BalancingMethod
from churnlab.models.entry import EPOCH, ModelEntry
from churnlab.models.features.selection import SelectionRecipe
from churnlab.record import Record
from churnlab.research.papers import PAPERS
from churnlab.segments.catalogue import (
    DEFAULT_SEGMENT_METHOD,
    MAX_SEGMENTS,
    RFM,
    SEGMENT_METHODS,
    Preset,
)
from churnlab.segments.rfm.columns import required_rfm_columns
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.value.assumptions import AmountSource
from churnlab.workspace.upgrade import StoredSchema

MAX_SEED = 10**8


class _BaseRequest(Record):
    """What every kind of request has.

    Attributes
    ----------
    dataset : str
        The ID of the dataset to work on.
    roles : Schema
        The outcome and the columns' roles. The request carries its own copy, so that a later change
        to the dataset's roles does not alter a run.
    seed : int
        The seed of the random draws.
    """

    dataset: str
    roles: StoredSchema
    seed: int = Field(0, ge=0, le=MAX_SEED)


class SegmentRequest(_BaseRequest):
    """A request to find segments, for each number of segments in a range.

    Attributes
    ----------
    method : str
        A key of `METHOD_DESCRIPTIONS`. RFM groups use none of the next four settings.
    smallest_k, largest_k : int
        The fewest and the most segments to try.
    columns : tuple of str or None
        The columns to segment on. None stands for all the columns that suit segments.
    preset : {"quick", "paper"}
        Whether the method has churnlab's quick settings or the published ones.
    for_comparison : bool
        Whether the run only serves to compare methods. The analyst did not ask for such a run by
        name, so it does not replace the dataset's current segments.
    """

    kind: Literal["segment"] = "segment"
    method: str = DEFAULT_SEGMENT_METHOD
    smallest_k: int = Field(2, ge=2, le=MAX_SEGMENTS)
    largest_k: int = Field(9, ge=2, le=MAX_SEGMENTS)
    columns: tuple[str, ...] | None = Field(None, min_length=1)
    preset: Preset = "quick"
    for_comparison: bool = False

    @property
    def is_rfm(self) -> bool:
        """Whether the named RFM groups are asked for, and not a clusterer's segments."""
        return self.method == RFM.name

    @property
    def method_label(self) -> str:
        """The method's label, which says so if the published settings are used."""
        if self.is_rfm:
            return RFM.label
        method = SEGMENT_METHODS[self.method]
        if self.preset == "paper" and method.paper_settings:
            return f"{method.label} (as published)"
        return method.label

    @property
    def used_columns(self) -> tuple[Column, ...]:
        """The columns that the segments are found on."""
        if self.is_rfm:
            return tuple(self.roles.column(name) for name in required_rfm_columns(self.roles).names)
        if self.columns:
            return tuple(self.roles.column(name) for name in self.columns)
        return self.roles.segment_features


class TrainRequest(_BaseRequest):
    """A request to tune and test a model.

    Attributes
    ----------
    model : str
        The model's name in the catalogue.
    optimizer : str or None
        A key of `OPTIMIZERS`, to search with in place of the model's own. Without one, Auto tunes
        only where that is likely to pay.
    budget : float or None
        The time limit in seconds. With neither `budget` nor `trials`, the model's default applies.
    trials : int or None
        The most candidates to try. With `trials` and no `budget`, there is no time limit.
    segments : SegmentRecipe or None
        The segments to give the model as further columns.
    selection : SelectionRecipe or None
        How to choose a subset of the columns before tuning.
    preset : {"quick", "paper"}
        Whether a published system has churnlab's quick settings or the published ones.
    balance : BalancingMethod or None
        How to balance the classes among the training rows.
    epochs, time_steps : int or None
        Values that replace a network's own.
    read_orders : bool
        Whether a recurrent network reads each customer's latest orders, if the dataset has them.
    value : AmountSource or None
        Where each customer's amount comes from, for a model that routes customers by their value.
    tenure : str or None
        The tenure column, for such a model.
    """

    kind: Literal["train"] = "train"
    model: str = AUTO.name
    optimizer: str | None = None
    budget: float | None = Field(None, gt=0)
    trials: int | None = Field(None, ge=1)
    segments: SegmentRecipe | None = None
    selection: SelectionRecipe | None = None
    preset: Preset = "quick"
    balance: BalancingMethod | None = None
    epochs: int | None = Field(None, ge=1)
    time_steps: int | None = Field(None, ge=0)
    read_orders: bool = True
    value: AmountSource | None = None
    tenure: str | None = None

    @property
    def seconds_allowed(self) -> float:
        """The time limit that applies, which is infinite if there is none."""
        if self.budget:
            return self.budget
        return math.inf if self.trials else self.catalogue_entry.budget

    @property
    def added_selection(self) -> SelectionRecipe | None:
        """The column selection that this request adds to its model.

        A system that chooses its own columns keeps its way of doing so. It takes only the number of
        subsets from the request, through `catalogue_entry`.
        """
        return None if self.catalogue_entry.selection else self.selection

    @property
    def catalogue_entry(self) -> ModelEntry:
        """The model's entry in the catalogue, with this request's changes."""
        entry = find_model(self.model).for_preset(self.preset)
        fixed_settings = {}
        if self.epochs and entry.learner.step_name == EPOCH:
            fixed_settings["steps"] = self.epochs
        if self.time_steps is not None and "time_steps" in entry.learner.fixed_settings:
            fixed_settings["time_steps"] = self.time_steps
        selection = entry.selection
        if selection and self.selection:
            selection = selection.replace(subsets=self.selection.subsets)
        return replace(
            entry,
            learner=entry.learner.with_fixed_settings(None, **fixed_settings),
            optimizer=self.optimizer or entry.optimizer,
            selection=selection,
        )


class ResearchRequest(_BaseRequest):
    """A request to rerun a paper's experiment. The experiment's cells have seeds of their own.

    Attributes
    ----------
    paper : str
        A key of `PAPERS`.
    size : {"quick", "full"}
        A key of `EXPERIMENT_SIZES`.
    value : AmountSource or None
        Where each customer's amount comes from, for a model that routes customers by their value.
    tenure : str or None
        The tenure column, for such a model.
    """

    kind: Literal["research"] = "research"
    paper: str
    size: Literal["quick", "full"] = "quick"
    value: AmountSource | None = None
    tenure: str | None = None

    @property
    def title(self) -> str:
        """What the experiment's job and result are called."""
        system = find_model(PAPERS[self.paper].system)
        return f"{self.size.capitalize()} experiment: {system.label}"


class RefreshRequest(_BaseRequest):
    """A request to refresh the dataset's project."""

    kind: Literal["refresh"] = "refresh"


Request = Annotated[
    SegmentRequest | TrainRequest | ResearchRequest | RefreshRequest, Field(discriminator="kind")
]
