"""The records that a workspace keeps. Their field names, and those of the records in them, are the stored format."""

import math
from dataclasses import replace
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from churnlab.campaigns.backtest import Backtest
from churnlab.campaigns.plan import CampaignForecast, CampaignSettings
from churnlab.campaigns.readouts.effect import TreatmentEffect
from churnlab.data.files.cells import DecimalMark
from churnlab.data.origin import Origin
from churnlab.data.schema import Column, Schema
from churnlab.errors import InputError
from churnlab.models.catalogue import AUTO, find_model
from churnlab.models.classifiers.balancing import BalancingMethod
from churnlab.models.entry import EPOCH, ModelEntry
from churnlab.models.features.selection import ColumnSelection, SelectionRecipe
from churnlab.models.report import ModelReport
from churnlab.models.training.tuning.trials import FailedTrial, Trial
from churnlab.progress import ProgressStatus
from churnlab.record import Record
from churnlab.research.experiment import Experiment
from churnlab.research.papers import PAPERS
from churnlab.segments.catalogue import (
    DEFAULT_SEGMENT_METHOD,
    MAX_SEGMENTS,
    SEGMENT_METHODS,
    Preset,
)
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.segments.solutions import SweepSummary
from churnlab.value.assumptions import AmountSource, Assumptions
from churnlab.value.profit import OfferTerms
from churnlab.window import Window

MAX_SEED = 10**8


def utc_now() -> datetime:
    return datetime.now(UTC)


def checked(changes: dict[str, Any]) -> dict[str, Any]:
    """Changes to a record, with a new name tidied."""
    if "name" not in changes:
        return changes
    if not (name := " ".join(changes["name"].split())):
        raise InputError("A name cannot be empty. Type at least one character.")
    return changes | {"name": name}


class StoredDataset(Record):
    """`id` is the hash of the table. `roles`, `assumptions` and `brief` are the analyst's current choices.

    With an `origin`, the uploaded files are stored too.
    """

    id: str
    name: str
    created: datetime
    rows: int
    decimal: DecimalMark
    notes: tuple[str, ...]
    recognised_as: str | None
    roles: Schema
    assumptions: Assumptions
    origin: Origin | None = None
    campaign_settings: CampaignSettings = Field(default=CampaignSettings(), alias="brief")


class _Request(Record):
    """A request carries its own roles, so that later changes to the dataset's do not alter a run."""

    dataset: str
    roles: Schema
    seed: int = Field(0, ge=0, le=MAX_SEED)


class SegmentRequest(_Request):
    """Without `columns`, it is all those that suit segments. A run `for_comparison` was not asked for by name."""

    kind: Literal["segment"] = "segment"
    method: str = DEFAULT_SEGMENT_METHOD
    smallest_k: int = Field(2, ge=2, le=MAX_SEGMENTS)
    largest_k: int = Field(9, ge=2, le=MAX_SEGMENTS)
    columns: tuple[str, ...] | None = Field(None, min_length=1)
    preset: Preset = "quick"
    for_comparison: bool = False

    @property
    def method_label(self) -> str:
        method = SEGMENT_METHODS[self.method]
        return method.label + " (as published)" * bool(self.preset == "paper" and method.paper)

    @property
    def used_columns(self) -> tuple[Column, ...]:
        return (
            tuple(map(self.roles.column, self.columns))
            if self.columns
            else self.roles.segment_features
        )


class TrainRequest(_Request):
    """With neither `budget` nor `trials`, the budget is the model's own. With `trials` alone there is no clock.

    `epochs` and `time_steps` replace a network's own. `value` and `tenure` are for a model that routes by value.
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
        return self.budget or (math.inf if self.trials else self.catalogue_entry.budget)

    @property
    def added_selection(self) -> SelectionRecipe | None:
        """A system that chooses its own columns keeps its way, and takes only the number of subsets."""
        return None if self.catalogue_entry.selection else self.selection

    @property
    def catalogue_entry(self) -> ModelEntry:
        """The catalogue's entry, with this request's changes."""
        entry = find_model(self.model).for_preset(self.preset)
        changes = {"steps": self.epochs} if self.epochs and entry.learner.step_name == EPOCH else {}
        if self.time_steps is not None and "time_steps" in entry.learner.fixed_settings:
            changes["time_steps"] = self.time_steps
        if self.selection and entry.selection:
            entry = replace(
                entry, selection=entry.selection.replace(subsets=self.selection.subsets)
            )
        return replace(
            entry,
            learner=entry.learner.with_fixed_settings(None, **changes),
            optimizer=self.optimizer or entry.optimizer,
        )


class ResearchRequest(_Request):
    """A paper's experiment, whose cells have seeds of their own."""

    kind: Literal["research"] = "research"
    paper: str
    size: Literal["quick", "full"] = "quick"
    value: AmountSource | None = None
    tenure: str | None = None

    @property
    def title(self) -> str:
        return f"{self.size.capitalize()} experiment: {find_model(PAPERS[self.paper].system).label}"


Request = Annotated[SegmentRequest | TrainRequest | ResearchRequest, Field(discriminator="kind")]


class _Run(Record):
    id: str
    name: str
    created: datetime
    seconds: float
    stopped: bool
    versions: dict[str, str]


class SegmentRun(_Run):
    """`k` is the analyst's choice among the solutions, and starts as the suggestion."""

    kind: Literal["segment"] = "segment"
    request: SegmentRequest
    sweep: SweepSummary
    k: int


class TrainRun(_Run):
    """The first of `models` is the one that was asked for. `selections` is empty, or has one for each fold."""

    kind: Literal["train"] = "train"
    request: TrainRequest
    split: str
    models: tuple[ModelReport, ...]
    trials: tuple[Trial, ...]
    failures: tuple[FailedTrial, ...] = ()
    selections: tuple[ColumnSelection, ...] = ()


Run = Annotated[SegmentRun | TrainRun, Field(discriminator="kind")]


class DatasetItem(Record):
    """Something that is kept beside a dataset, most often with a table."""

    id: str
    dataset: str
    name: str
    created: datetime


class Replication(DatasetItem):
    """It holds figures only: no model, and no customer's score. `files` has the SHA-256 of each uploaded file."""

    request: ResearchRequest
    files: dict[str, str]
    versions: dict[str, str]
    experiment: Experiment

    @property
    def stopped(self) -> bool:
        return not self.experiment.finished

    @property
    def seconds(self) -> float:
        return sum(result.seconds for result in self.experiment.results)


class LaterFile(DatasetItem):
    """Such as next month's export. `id` is the hash of the table.

    With `accepted`, the analyst has said that columns which look broken have really changed. `as_of` is its day.
    """

    decimal: DecimalMark
    notes: tuple[str, ...]
    accepted: bool = False
    as_of: date | None = None


class DoNotContactList(DatasetItem):
    """Its table has each `key` with the `column` of the customer file that holds such keys, or "" for row numbers.

    It was checked against the customer file with the hash `table`, of which its `rows` `matched` so many.
    """

    table_hash: str = Field(alias="table")
    rows: int
    matched: int

    @property
    def summary(self) -> str:
        return (
            f"{self.name} names {self.matched:,} of these customers"
            + f", in its {self.rows:,} rows" * (self.rows > self.matched)
        )


AbsentOutcome = Literal["yes", "no", "unknown"]


class Readout(Record):
    """`absent` customers were not in the `file`, and `missing` is the analyst's word on their having the outcome.

    `had_outcome` and, by column, `refused` have the IDs of anyone in it who must stay off later lists.
    """

    file: str
    created: datetime
    effect: TreatmentEffect
    absent: int = 0
    missing: AbsentOutcome | None = None
    notes: tuple[str, ...] = ()
    had_outcome: tuple[str, ...] = ()
    refused: dict[str, tuple[str, ...]] = {}  # noqa: RUF012 (pydantic copies defaults)


class Proposal(Record):
    """A plan's figures, and all that they rest on. `table` is the hash of the dataset, or of a later file.

    `left_off` counts the customers who are not eligible, by reason. `overlap` counts the contacts who are on an
    earlier list. `as_of` is the day of a file with dates. Probabilities cover `window_days`, a shop's values
    `spend_days`, and an accepted offer holds for `kept_months` where amounts follow from survival curves.
    """

    run: str
    model: str
    model_name: str
    table_hash: str = Field(alias="table")
    file_name: str
    roles: Schema
    assumptions: Assumptions
    settings: CampaignSettings = Field(alias="brief")
    terms: OfferTerms
    forecast: CampaignForecast
    backtest: Backtest | None
    left_off: dict[str, int]
    overlap: int
    as_of: date | None
    window_days: float | None = None
    spend_days: int | None = None
    kept_months: int | None = None

    @property
    def window(self) -> Window | None:
        return Window(self.window_days) if self.window_days else None

    def measured_acceptance(self, effect: TreatmentEffect) -> float | None:
        """The acceptance at which the plan would have expected this effect. None unless it clearly worked."""
        if effect.verdict != "it worked" or not self.forecast.effect:
            return None
        return round(
            min(1.0, self.terms.acceptance * abs(effect.difference.value) / self.forecast.effect), 2
        )


class Campaign(DatasetItem):
    """Its table has a row for each contact and control. They stay off other lists until they are `released`."""

    proposal: Proposal
    readouts: tuple[Readout, ...] = ()
    released: bool = False

    @property
    def is_open(self) -> bool:
        """Whether its effect is still being measured."""
        return bool(self.proposal.forecast.controls) and not self.released

    @property
    def latest_readout(self) -> Readout | None:
        return self.readouts[-1] if self.readouts else None


JobState = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]


class Job(Record):
    id: int
    request: Request
    created: datetime
    state: JobState
    stop_requested: bool
    status: ProgressStatus
    run: str | None
    message: str | None

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")
