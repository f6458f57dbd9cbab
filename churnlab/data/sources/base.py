"""`DataSource`: what every kind of source says about uploads, rows, later files and readouts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from churnlab.data.files.cells import comparable_ids
from churnlab.data.inference.later_outcomes import later_file_labels
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import Origin
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, Schema
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.exchange import (
    Headline,
    LaterFiles,
    ObservedOutcomes,
    OutcomeCount,
    ReadRequest,
)
from churnlab.data.sources.rfm_inputs import CustomersAtCutoff, RfmColumns
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.key_figure import KeyFigure
from churnlab.record import Array

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset

# How a customer's future beyond the window is projected, which decides how they are valued. The
# values are explained at `value.valuation.ValueBasis`.
ProjectionKind = Literal["own rate", "hazard", "spend", "pause"]


class DataSource(ABC):
    """A kind of file that datasets come from. It holds no data: its methods take the dataset.

    A subclass must define `read_later_table`, `headline` and `key_figures`. To take part in reading
    uploads, it overrides `build_from_files` or `build_from_table`. All else has a default.

    Attributes
    ----------
    is_built
        Whether churnlab works out the rows and the outcome, so that the analyst cannot choose them.
    is_dated
        Whether a file has an as-of day of its own, so that a later one can be told from an earlier.
    outcome_is_final
        Whether a customer who has had the outcome in any file stays off every contact list.
    keeps_file_rows
        Whether today's customers are the file's own rows, in their order.
    has_lapsed_customers
        Whether its inactive customers have only lapsed, and may return.
    projection
        How a customer's future beyond the window is projected, to value them.
    dataset_name
        The name that every dataset of this kind gets, if there is one.
    amount_column
        The built column with each customer's monthly amount, if there is one.
    count_columns
        The built columns with a count a month, which needs a price to become an amount.
    rfm_columns
        The built columns with recency, frequency and monetary value, if customers have those.
    inactive_label
        What a contact list calls inactive customers, if the outcome's own words do not fit.
    later_file_hint
        What a page tells the analyst to upload as a later file.
    """

    is_built = True
    is_dated = False
    outcome_is_final = False
    keeps_file_rows = False
    has_lapsed_customers = False
    projection: ProjectionKind = "own rate"
    dataset_name: str | None = None
    amount_column: str | None = None
    count_columns: tuple[str, ...] = ()
    rfm_columns: RfmColumns | None = None
    inactive_label: str | None = None
    later_file_hint = "The whole log, up to today"

    # Reading an upload

    def build_from_files(self, request: ReadRequest) -> BuiltTable | None:
        """Build the table of customers if the upload's files are of this kind, or return None.

        This is asked before any file is loaded, so a log need not fit into memory.
        """
        return None

    def build_from_table(self, table: Table, request: ReadRequest) -> BuiltTable | None:
        """Build the table of customers if the upload's `table` is of this kind, or return None.

        This is asked only after every kind's `build_from_files` has returned None.
        """
        return None

    # The dataset's rows

    def latest_rows(self, dataset: "Dataset") -> Array:
        """Return one row for each customer: that of their latest period, or else their last one."""
        ids = dataset.ids
        if ids is None:
            return np.arange(dataset.row_count)
        ids = comparable_ids(ids).mask(ids.isna())
        if ids.nunique() + ids.isna().sum() == dataset.row_count:
            # No ID repeats, so each row is a customer.
            return np.arange(dataset.row_count)
        if dataset.period_ranks is not None:
            ids = ids.iloc[np.argsort(dataset.period_ranks, kind="stable")]
        is_latest = ids.isna() | ~ids.duplicated(keep="last")
        return np.sort(ids.index[is_latest].to_numpy())

    def current_rows(self, dataset: "Dataset") -> Array:
        """Return the rows that describe customers now, without those that only tell their past.

        Unlike `latest_rows`, these include every row of a repeated ID in a table without periods.
        """
        return dataset.latest_rows if dataset.schema.period else np.arange(dataset.row_count)

    def customer_numbers(self, dataset: "Dataset") -> Array:
        """Return a number for each row, which all the rows of one customer share."""
        if dataset.ids is None:
            return np.arange(dataset.row_count)
        return np.asarray(pd.factorize(dataset.ids)[0])

    def statuses(self, dataset: "Dataset") -> Array:
        """Return each row's `Status`. A row of the past describes an active customer."""
        return np.full(dataset.row_count, Status.ACTIVE)

    def rated_rows(self, dataset: "Dataset") -> Array:
        """Return the rows over which the outcome's rate is quoted."""
        return np.flatnonzero(dataset.labels != UNLABELLED)

    def as_of(self, dataset: "Dataset") -> date | None:
        """Return the day on which the customers are described, if the file has dates."""
        return dataset.schema.as_of

    def row_days(self, dataset: "Dataset") -> tuple[Array, Array] | None:
        """Return the day that each row describes, and its customer's first day, as day numbers.

        Events up to the first of these may become the row's features. The result is None if the
        rows have no days of their own.
        """
        return None

    def observed_share_of_month(self, dataset: "Dataset") -> Array | float:
        """Return the factor that scales down `count_columns` for those seen for under a month."""
        return 1.0

    def customers_at_cutoff(self, dataset: "Dataset") -> CustomersAtCutoff | None:
        """Return the earlier recency and frequency of today's customers, if the dataset tells."""
        return None

    # A later file, to be scored

    @abstractmethod
    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """Read a later file's customers in the way that the first file's were read.

        Parameters
        ----------
        later
            The later files, with what is known about the first ones.
        for_segments
            Whether the customers are to be put into segments, and not scored by a model.

        Returns
        -------
        Table
            The customers as they are on the later file's as-of day.

        Raises
        ------
        InputError
            If the file would give wrong results, for example for being too short.
        """

    def changes_with_time(self, column: Column) -> bool:
        """Return whether time alone changes a column, so that its drift means nothing."""
        return False

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        """Return the sets of rows on which drift may be measured.

        A later file is always measured on the first set. The first file may be measured on any.
        """
        return [dataset.current_rows]

    def later_labels(self, later: "Dataset", first: "Dataset") -> Array:
        """Return the outcomes that a later file states, or UNLABELLED. The result is cached."""
        # The cache's key has the only parts of the first dataset that the result depends on.
        depends_on = (first.schema.outcome, tuple(first.table.cells), first.outcome_values)
        return later.memo("later labels", lambda: later_file_labels(later, first), depends_on)

    def later_statuses(self, later: "Dataset", first: "Dataset") -> Array:
        """Return each row's `Status` in a later file, as far as that file itself says."""
        return later.statuses

    def states_status(self, later: "Dataset", first: "Dataset") -> Array:
        """Return, for each row of a later file, whether the file says where the customer stands."""
        return np.ones(later.row_count, dtype=bool)

    def left_within_days(self, later: "Dataset", since: date, days: float) -> Array | None:
        """Return, for each row of a later file, whether the customer left in `days` after `since`.

        The result is None if the file cannot tell.
        """
        return None

    # A later file, for a campaign's readout

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """Work out from a later file's dates what happened after a contact list was drawn.

        Parameters
        ----------
        later
            The later files, with what is known about the first ones.
        since
            The as-of day of the contact list, if it has one.

        Returns
        -------
        ObservedOutcomes or None
            None if the files are to be read as a table that states the outcome itself.
        """
        return None

    def outcomes_in_table(
        self, table: Table, listed_from: "Dataset", keys: pd.Series, missing: str | None
    ) -> ObservedOutcomes | None:
        """Work out what happened to a campaign's customers from a later file's plain table.

        Parameters
        ----------
        table
            The later file, read as it is.
        listed_from
            The dataset from which the contact list was drawn.
        keys
            The IDs of the campaign's customers.
        missing
            Whether those who are not in the file had the outcome: "yes", "no" or "unknown". It is
            None until the analyst has been asked.

        Returns
        -------
        ObservedOutcomes or None
            None if the table has to state the outcome itself.
        """
        return None

    def stated_outcome(
        self, first: "Dataset", origin: Origin | None
    ) -> tuple[Outcome, Sequence[str]]:
        """Return the outcome as a later table would state it, and the first file's values of it."""
        return first.schema.required_outcome(), first.outcome_values

    def readout_file_hint(self, outcome: Outcome) -> str:
        """Return the words for what to upload for a readout, to stand inside a sentence."""
        return f"a later file that says who {outcome.words.positive.lower()}"

    # Wording for pages and commands

    @abstractmethod
    def headline(self, dataset: "Dataset") -> Headline:
        """Return the Data page's answer, and the line below it."""

    @abstractmethod
    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        """Return the Data page's figures about customers. The last must be the outcome's rate."""

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        """Count the customers who have the outcome, for `churnlab inspect`."""
        outcome = dataset.schema.required_outcome()
        labels = dataset.labels[dataset.rated_rows]
        return OutcomeCount(outcome.column, outcome.positive, int(labels.sum()), len(labels))

    def test_set_name(self, schema: Schema) -> str:
        """Return the words for what is set aside for the test, as the subject of a sentence."""
        return "A fifth of the customers"


def rows_of_latest_period(dataset: "Dataset", rows: Array) -> Array:
    """Return those of the `rows` that lie in the latest period among them.

    In a dataset without periods, that is all of them.
    """
    if dataset.period_ranks is None:
        return rows
    ranks = dataset.period_ranks[rows]
    return np.asarray(rows[ranks == ranks.max(initial=0)])
