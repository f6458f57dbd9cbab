"""The source for a table of customers with a flag, used as it is."""

from typing import TYPE_CHECKING

import numpy as np

from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import Origin
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Schema
from churnlab.data.sources.base import DataSource
from churnlab.data.sources.exchange import Headline, LaterFiles, OutcomeCount
from churnlab.data.sources.later_options import options_for_later_files
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.key_figure import KeyFigure
from churnlab.record import Array
from churnlab.text import format_percent, quote_names, upper_first

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


class TableSource(DataSource):
    """A table with a row for each customer, or for each customer and period.

    An upload is of this kind when no other kind accepts it.
    """

    is_built = False
    outcome_is_final = True
    keeps_file_rows = True
    later_file_hint = "The same columns, in any order"

    def customer_numbers(self, dataset: "Dataset") -> Array:
        """Number the customers so that copies of a row count as one customer, whatever their ID."""
        return dataset.copy_groups

    def statuses(self, dataset: "Dataset") -> Array:
        """Return each row's `Status`. Those who have the outcome are no longer active."""
        if dataset.schema.outcome is None:
            return super().statuses(dataset)
        return _statuses_from_labels(dataset.labels, dataset.schema.outcome)

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """Read the later files as a plain table, even if they look like another kind."""
        return later.read(
            later.files, options_for_later_files(later).replace(rows="customers")
        ).table

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        """Return all customers, and the active ones, as a later export may hold either."""
        everyone = dataset.current_rows
        if dataset.schema.outcome is None:
            return [everyone]
        active = everyone[~dataset.is_inactive[everyone]]
        return [everyone, active]

    def later_statuses(self, later: "Dataset", first: "Dataset") -> Array:
        """Return each row's `Status` by the later file's flag. Without a flag, all are active."""
        outcome = first.schema.required_outcome()
        return _statuses_from_labels(self.later_labels(later, first), outcome)

    def states_status(self, later: "Dataset", first: "Dataset") -> Array:
        """Return, for each row of a later file, whether it has a value for the flag."""
        return np.asarray(self.later_labels(later, first) != UNLABELLED)

    def headline(self, dataset: "Dataset") -> Headline:
        """Say how many customers have the outcome, and which cells mark it."""
        outcome = dataset.schema.required_outcome()
        labels = dataset.labels[dataset.rated_rows]
        counts = f"{labels.sum():,} of {len(labels):,}"
        column_label = dataset.schema.column(outcome.column).label
        detail = f"The outcome is {outcome.quoted_values} in {quote_names([column_label])}."
        if outcome.empty_is_no:
            detail += " An empty cell there means no."
        if dataset.customer_count < dataset.row_count:
            return Headline(
                f"{counts} rows have the outcome",
                f"The rows belong to {dataset.customer_count:,} customers; rates and test figures "
                f"count rows. {detail}",
            )
        return Headline(f"{counts} customers have {outcome.words.positive.lower()}", detail)

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        """Return the number of customers, the number with the outcome, and the outcome's rate."""
        words = dataset.schema.required_outcome().words
        return [
            KeyFigure(
                "Customers",
                f"{dataset.customer_count:,}",
                "The rows of the file. Rows that share an ID count once.",
            ),
            KeyFigure(
                upper_first(words.people),
                f"{(dataset.labels == 1).sum():,}",
                "The rows that have the outcome.",
            ),
            KeyFigure(
                upper_first(words.rate),
                format_percent(dataset.outcome_rate),
                "Among the rows with a known outcome.",
            ),
        ]

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        """Count the outcomes among all the file's rows, including those with an unknown outcome."""
        return super().outcome_count(dataset, origin)._replace(customers=dataset.row_count)

    def test_set_name(self, schema: Schema) -> str:
        """Name the test set, which is the latest period if the table has periods."""
        return "The latest period" if schema.period else super().test_set_name(schema)


def _statuses_from_labels(labels: Array, outcome: Outcome) -> Array:
    status_with_outcome = Status.LEFT if outcome.kind == "loss" else Status.BOUGHT
    return np.where(labels == 1, status_with_outcome, Status.ACTIVE)
