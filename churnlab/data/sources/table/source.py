"""A table of customers with a flag, once for each customer or for each customer and period."""

from typing import TYPE_CHECKING

import numpy as np

from churnlab.data.inference.later_outcomes import later_file_labels
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import Origin
from churnlab.data.schema import Outcome, Schema
from churnlab.data.sources.base import DataSource, KeyFigure, LaterFiles, OutcomeCount
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import format_percent, quote_names, upper_first

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


class TableSource(DataSource):
    is_built = False
    outcome_is_final = True
    keeps_file_rows = True
    later_file_hint = "The same columns, in any order"

    def customer_numbers(self, dataset: "Dataset") -> Array:
        """Copies of a customer share their number too."""
        return dataset.copy_groups

    def statuses(self, dataset: "Dataset") -> Array:
        if dataset.schema.outcome is None:
            return super().statuses(dataset)
        return _statuses(dataset.labels, dataset.schema.outcome)

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        return later.read(later.files, later.options.replace(rows="customers")).table

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        """A later export may hold everyone, or only those who remain."""
        everyone = dataset.current_rows
        if dataset.schema.outcome is None:
            return [everyone]
        return [everyone, everyone[~dataset.is_inactive[everyone]]]

    def later_statuses(self, later: "Dataset", first: "Dataset") -> Array:
        return _statuses(later_file_labels(later, first), first.schema.required_outcome())

    def states_status(self, later: "Dataset", first: "Dataset") -> Array:
        return np.asarray(later_file_labels(later, first) != UNLABELLED)

    def headline(self, dataset: "Dataset") -> tuple[str, str]:
        outcome = dataset.schema.required_outcome()
        labels = dataset.labels[dataset.rated_rows]
        target = dataset.schema.column(outcome.column)
        title = (
            f"{labels.sum():,} of {len(labels):,} customers have {outcome.words.positive.lower()}"
        )
        detail = f"The outcome is {outcome.quoted_values} in {quote_names([target.label])}."
        if outcome.empty_is_no:
            detail += " An empty cell there means no."
        if dataset.customer_count < dataset.row_count:
            title = f"{labels.sum():,} of {len(labels):,} rows have the outcome"
            detail = f"The rows belong to {dataset.customer_count:,} customers; rates and test figures count rows. {detail}"
        return title, detail

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        words = dataset.schema.required_outcome().words
        return [
            (
                "Customers",
                f"{dataset.customer_count:,}",
                "The rows of the file. Rows that share an ID count once.",
            ),
            (
                upper_first(words.people),
                f"{(dataset.labels == 1).sum():,}",
                "The rows that have the outcome.",
            ),
            (
                upper_first(words.rate),
                format_percent(dataset.outcome_rate),
                "Among the rows with a known outcome.",
            ),
        ]

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        return super().outcome_count(dataset, origin)._replace(customers=dataset.row_count)

    def test_set_name(self, schema: Schema) -> str:
        return "The latest period" if schema.period else super().test_set_name(schema)


def _statuses(labels: Array, outcome: Outcome) -> Array:
    return np.where(
        labels == 1, Status.LEFT if outcome.kind == "loss" else Status.BOUGHT, Status.ACTIVE
    )
