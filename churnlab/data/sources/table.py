"""A table of customers with a flag, once for each customer or for each customer and period."""

from typing import TYPE_CHECKING

import numpy as np

from churnlab.data.later_outcomes import labels_in
from churnlab.data.origin import Origin
from churnlab.data.outcome import UNLABELLED
from churnlab.data.schema import Outcome, Schema
from churnlab.data.sources.base import DataSource, KeyFigure, LaterFiles, OutcomeCount
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.record import Array
from churnlab.text import listed, percent, upper_first

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


class TableSource(DataSource):
    built = False
    outcome_is_final = True
    keeps_rows = True
    later_file = "The same columns, in any order"

    def customers(self, dataset: "Dataset") -> Array:
        """Copies of a customer share their number too."""
        return dataset.copies

    def statuses(self, dataset: "Dataset") -> Array:
        if dataset.schema.outcome is None:
            return super().statuses(dataset)
        return _statuses(dataset.labels, dataset.schema.outcome)

    def read_later(self, later: LaterFiles, for_segments: bool) -> Table:
        return later.read(later.files, later.reading.replace(rows="customers")).table

    def compared_rows(self, dataset: "Dataset") -> list[Array]:
        """A later export may hold everyone, or only those who remain."""
        everyone = dataset.current_rows
        if dataset.schema.outcome is None:
            return [everyone]
        return [everyone, everyone[~dataset.already[everyone]]]

    def statuses_in(self, later: "Dataset", first: "Dataset") -> Array:
        return _statuses(labels_in(later, first), first.schema.required_outcome())

    def states_outcome(self, later: "Dataset", first: "Dataset") -> Array:
        return np.asarray(labels_in(later, first) != UNLABELLED)

    def headline(self, dataset: "Dataset") -> tuple[str, str]:
        outcome = dataset.schema.required_outcome()
        labels = dataset.labels[dataset.rated_rows]
        target = dataset.schema.column(outcome.column)
        title = f"{labels.sum():,} of {len(labels):,} customers have {outcome.words.positive.lower()}"
        detail = f"The outcome is {outcome.quoted} in {listed([target.label])}."
        if outcome.empty_is_no:
            detail += " An empty cell there means no."
        if dataset.distinct_ids < dataset.rows:
            title = f"{labels.sum():,} of {len(labels):,} rows have the outcome"
            detail = (
                f"The rows belong to {dataset.distinct_ids:,} customers; rates and test figures count rows. {detail}"
            )
        return title, detail

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        words = dataset.schema.required_outcome().words
        return [
            ("Customers", f"{dataset.distinct_ids:,}", "The rows of the file. Rows that share an ID count once."),
            (upper_first(words.people), f"{(dataset.labels == 1).sum():,}", "The rows that have the outcome."),
            (upper_first(words.rate), percent(dataset.rate), "Among the rows with a known outcome."),
        ]

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        return super().outcome_count(dataset, origin)._replace(customers=dataset.rows)

    def tested_on(self, schema: Schema) -> str:
        return "The latest period" if schema.period else super().tested_on(schema)


def _statuses(labels: Array, outcome: Outcome) -> Array:
    return np.where(labels == 1, Status.LEFT if outcome.kind == "loss" else Status.BOUGHT, Status.ACTIVE)
