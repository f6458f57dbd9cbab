"""What every kind of source must say about its rows, its outcome, a later file and a readout."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.schema import Column, Outcome, Schema
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.record import Array

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset
    from churnlab.data.intake import Upload

# What says how a customer goes on after the window.
ProjectionKind = Literal["own rate", "hazard", "spend", "pause"]
# A label, a value, and a line of help.
KeyFigure = tuple[str, str, str]


@dataclass(frozen=True)
class LaterFiles:
    """Files that came after a dataset's own, with what is known about those first ones.

    `read` reads any files as they are today, without rows to learn from.
    """

    files: Sequence[InputFile]
    options: ReadOptions
    read: Callable[[Sequence[InputFile], ReadOptions], "Upload"]
    first_files: Sequence[InputFile]
    first_origin: Origin | None
    first_schema: Schema


@dataclass(frozen=True)
class ObservedOutcomes:
    """The IDs in a later file, with their outcomes unless being in the file is all that it says.

    In a `sparse` file, only those who did something have a row. `refused` has, by column, the IDs that have opted
    out. It is filled in from the `table`, which has a row for each ID, if there is one.
    """

    ids: pd.Series
    labels: Array | None
    notes: tuple[str, ...] = ()
    is_unfinished: bool = False
    is_sparse: bool = False
    table: Table | None = None
    opted_out: dict[str, list[str]] = field(default_factory=dict)


class OutcomeCount(NamedTuple):
    """What `inspect` reports: the outcome's column and value, and how many of so many customers have it."""

    column: str
    value: str
    positives: int
    customers: int


class DataSource(ABC):
    """A kind of file. It holds no data itself: its methods take the dataset.

    Attributes
    ----------
    built
        Whether the rows and the outcome are worked out by churnlab, and so are not the analyst's to choose.
    dated
        Whether the file has a day of its own, so that a later one can be told from an earlier one.
    outcome_is_final
        Whether a customer who has had the outcome in any file stays off every list.
    keeps_rows
        Whether today's customers are the file's own rows, in their order.
    name
        The name of a dataset that is always of one kind.
    amount_column
        A built column with each customer's monthly amount.
    priced_columns
        Built columns with a count a month, which needs a price to be an amount.
    inactive
        What a list's reasons call those who are not active, if the outcome's own words do not fit.
    """

    is_built = True
    is_dated = False
    outcome_is_final = False
    keeps_file_rows = False
    projection: ProjectionKind = "own rate"
    dataset_name: str | None = None
    amount_column: str | None = None
    count_columns: tuple[str, ...] = ()
    inactive_label: str | None = None
    later_file_hint = "The whole log, up to today"

    # Rows

    def latest_rows(self, dataset: "Dataset") -> Array:
        """One row for each ID: that of its latest period, or else its last."""
        ids = dataset.ids
        if ids is None or ids.nunique() + ids.isna().sum() == dataset.row_count:
            return np.arange(dataset.row_count)
        if dataset.period_ranks is not None:
            ids = ids.iloc[np.argsort(dataset.period_ranks, kind="stable")]
        return np.sort(ids.index[ids.isna() | ~ids.duplicated(keep="last")].to_numpy())

    def current_rows(self, dataset: "Dataset") -> Array:
        """The customers as they are now, without the rows that only tell their past."""
        return dataset.latest_rows if dataset.schema.period else np.arange(dataset.row_count)

    def customer_numbers(self, dataset: "Dataset") -> Array:
        """A number for each row, which all rows of one customer share."""
        return (
            np.arange(dataset.row_count)
            if dataset.ids is None
            else np.asarray(pd.factorize(dataset.ids)[0])
        )

    def statuses(self, dataset: "Dataset") -> Array:
        """Each row's Status. A row of the past is of an active customer."""
        return np.full(dataset.row_count, Status.ACTIVE)

    def rated_rows(self, dataset: "Dataset") -> Array:
        """The rows over which the outcome's rate is quoted."""
        return np.flatnonzero(dataset.labels != UNLABELLED)

    def as_of(self, dataset: "Dataset") -> date | None:
        return dataset.schema.as_of

    def observed_share_of_month(self, dataset: "Dataset") -> Array | float:
        """How much of a month's count in `priced_columns` each customer has really ordered."""
        return 1.0

    # A later file

    @abstractmethod
    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """The table of a later file's customers. Raises InputError if it could not give right results."""

    def changes_with_time(self, column: Column) -> bool:
        """Whether a column changes with the passing of time alone, so that its drift means nothing."""
        return False

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        """The sets of rows that drift may be measured on. A later file is taken whole by the first of them."""
        return [dataset.current_rows]

    def later_statuses(self, later: "Dataset", first: "Dataset") -> Array:
        """Each row's Status in a later file, as far as that file itself says."""
        return later.statuses

    def states_status(self, later: "Dataset", first: "Dataset") -> Array:
        """For each row of a later file, whether the file says where the customer stands."""
        return np.ones(later.row_count, dtype=bool)

    def left_within_days(self, later: "Dataset", since: date, days: float) -> Array | None:
        """For each row of a later file, whether the customer left within so many days. None if it cannot say."""
        return None

    # A readout

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """What happened after a list's day, if that is worked out from dates. None for a file that says it outright."""
        return None

    def outcomes_in_table(
        self, table: Table, listed_from: "Dataset", keys: pd.Series, missing: str | None
    ) -> ObservedOutcomes | None:
        """The same from a table that is already read, for the customers with these `keys`."""
        return None

    def stated_outcome(
        self, first: "Dataset", origin: Origin | None
    ) -> tuple[Outcome, Sequence[str]]:
        """The outcome as a later table would state it, and the values that the first file has for it."""
        return first.schema.required_outcome(), first.outcome_values

    def readout_file_hint(self, outcome: Outcome) -> str:
        """What to upload for a readout."""
        return f"a later file that says who {outcome.words.positive.lower()}"

    # Words

    @abstractmethod
    def headline(self, dataset: "Dataset") -> tuple[str, str]:
        """The Data page's answer, and the line below it."""

    @abstractmethod
    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        """The Data page's figures about customers. The last is the outcome's rate."""

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        outcome = dataset.schema.required_outcome()
        labels = dataset.labels[dataset.rated_rows]
        return OutcomeCount(outcome.column, outcome.positive, int(labels.sum()), len(labels))

    def test_set_name(self, schema: Schema) -> str:
        """What is set aside for the test, as the subject of a sentence."""
        return "A fifth of the customers"
