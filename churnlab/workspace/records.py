"""The records that a workspace keeps. Their field names, and those of the records in them, are the stored format."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import Field

from churnlab.data.cells import DecimalMark
from churnlab.data.origin import Origin
from churnlab.data.schema import Column, Schema
from churnlab.models.balance import Balance
from churnlab.models.catalogue import AUTO, find_model
from churnlab.models.entry import EPOCH, ModelEntry
from churnlab.models.protocol import ModelReport
from churnlab.models.selection import Selection, SelectionRecipe
from churnlab.models.tuning import Failure, Trial
from churnlab.progress import Status
from churnlab.record import Record
from churnlab.segments.catalogue import DEFAULT_METHOD, LARGEST_K, SEGMENT_METHODS, Preset
from churnlab.segments.segmenter import SegmentRecipe
from churnlab.segments.solutions import Sweep
from churnlab.value.assumptions import Assumptions, ValueSource

LARGEST_SEED = 10**8


def now() -> datetime:
    return datetime.now(UTC)


class StoredDataset(Record):
    """`id` is the hash of the table. `roles` and `assumptions` are the analyst's current choices.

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


class _Request(Record):
    """A request carries its own roles, so that later changes to the dataset's do not alter a run."""

    dataset: str
    roles: Schema
    seed: int = Field(0, ge=0, le=LARGEST_SEED)


class SegmentRequest(_Request):
    """Without `columns`, it is all those that suit segments. A run `for_comparison` was not asked for by name."""

    kind: Literal["segment"] = "segment"
    method: str = DEFAULT_METHOD
    smallest_k: int = Field(2, ge=2, le=LARGEST_K)
    largest_k: int = Field(9, ge=2, le=LARGEST_K)
    columns: tuple[str, ...] | None = Field(None, min_length=1)
    preset: Preset = "quick"
    for_comparison: bool = False

    @property
    def method_label(self) -> str:
        method = SEGMENT_METHODS[self.method]
        return method.label + " (as published)" * bool(self.preset == "paper" and method.paper)

    @property
    def used_columns(self) -> tuple[Column, ...]:
        return tuple(map(self.roles.column, self.columns)) if self.columns else self.roles.for_segments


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
    balance: Balance | None = None
    epochs: int | None = Field(None, ge=1)
    time_steps: int | None = Field(None, ge=0)
    read_orders: bool = True
    value: ValueSource | None = None
    tenure: str | None = None

    @property
    def added_selection(self) -> SelectionRecipe | None:
        """A system that chooses its own columns keeps its way, and takes only the number of subsets."""
        return None if self.entry.selection else self.selection

    @property
    def entry(self) -> ModelEntry:
        """The catalogue's entry, with this request's changes."""
        entry = find_model(self.model)
        entry = entry.paper if self.preset == "paper" and entry.paper else entry
        changes = {"steps": self.epochs} if self.epochs and entry.tuned.step == EPOCH else {}
        if self.time_steps is not None and "time_steps" in entry.tuned.fixed:
            changes["time_steps"] = self.time_steps
        if self.selection and entry.selection:
            entry = replace(entry, selection=entry.selection.replace(subsets=self.selection.subsets))
        return replace(entry, tuned=entry.tuned.fixing(None, **changes), optimizer=self.optimizer or entry.optimizer)


Request = Annotated[SegmentRequest | TrainRequest, Field(discriminator="kind")]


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
    sweep: Sweep
    k: int


class TrainRun(_Run):
    """The first of `models` is the one that was asked for. `selections` is empty, or has one for each fold."""

    kind: Literal["train"] = "train"
    request: TrainRequest
    split: str
    models: tuple[ModelReport, ...]
    trials: tuple[Trial, ...]
    failures: tuple[Failure, ...] = ()
    selections: tuple[Selection, ...] = ()


Run = Annotated[SegmentRun | TrainRun, Field(discriminator="kind")]

JobState = Literal["queued", "running", "finished", "stopped", "failed", "interrupted"]


class Job(Record):
    id: int
    request: Request
    created: datetime
    state: JobState
    stop_requested: bool
    status: Status
    run: str | None
    message: str | None

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")
