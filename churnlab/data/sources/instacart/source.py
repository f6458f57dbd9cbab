"""The source for Instacart's orders."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.data.files.cells import loose_ids, to_numbers
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, find_name, required_name
from churnlab.data.sources.base import DataSource
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.exchange import (
    Headline,
    LaterFiles,
    ObservedOutcomes,
    ReadRequest,
)
from churnlab.data.sources.instacart.build import MAX_SHARE_BROKEN, build_instacart_table
from churnlab.data.sources.instacart.features import (
    DAYS_AS_CUSTOMER,
    ITEMS_A_MONTH,
    ORDERS,
    ORDERS_A_MONTH,
    PAUSE_DAYS,
)
from churnlab.data.sources.instacart.tables import find_instacart_tables
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.key_figure import KeyFigure
from churnlab.record import Array
from churnlab.text import format_percent

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


class InstacartSource(DataSource):
    """Instacart's tables. The outcome is a pause before the next order, so everyone is active."""

    projection = "pause"
    dataset_name = "Instacart"
    count_columns = (ITEMS_A_MONTH, ORDERS_A_MONTH)

    def build_from_files(self, request: ReadRequest) -> BuiltTable | None:
        """Accept files with Instacart's columns, unless the analyst wants their rows unchanged."""
        if request.options.rows in ("customers", "subscriptions"):
            return None
        tables = find_instacart_tables(request.file_tables)
        if tables is None:
            return None
        built = build_instacart_table(tables, request.scratch, request.for_training)
        return built.with_notes(request.file_notes)

    def observed_share_of_month(self, dataset: "Dataset") -> Array | float:
        """Return the share of 30 days for which each row has been a customer, up to 1.

        Two orders three days apart would otherwise be valued as ten orders a month.
        """
        days = to_numbers(dataset.table.cells[DAYS_AS_CUSTOMER], ".")
        return np.asarray(days.clip(1, PAUSE_DAYS) / PAUSE_DAYS)

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """Read later orders, together with the first file's if they only continue those.

        A month's orders alone would make every customer look new.
        """
        alone = later.read(later.files, later.options)
        counts = alone.origin.counts
        max_broken = MAX_SHARE_BROKEN * counts.get("customers", 0)
        has_whole_histories = counts.get("broken_histories", 0) <= max_broken
        if has_whole_histories or not later.first_origin or not later.first_schema.outcome:
            return alone.table

        together = later.read([*later.first_files, *later.files], later.options)
        broken_before = later.first_origin.counts["broken_histories"]
        if together.origin.counts["broken_histories"] - broken_before > max_broken:
            raise InputError(
                "Many of these customers have orders missing, also beside the first file's, so "
                "their scores would be wrong. Give all their orders, or all since the first file."
            )
        return together.table

    def changes_with_time(self, column: Column) -> bool:
        """Return whether a column is the count of orders or of days, both of which only grow."""
        return column.name in (ORDERS, DAYS_AS_CUSTOMER)

    def outcomes_in_table(
        self, table: Table, listed_from: "Dataset", keys: pd.Series, missing: str | None
    ) -> ObservedOutcomes | None:
        """Take the outcome from the gap before each customer's first order since the list."""
        cells = table.cells
        number_column = find_name(cells, "order_number")
        if number_column is None:
            return None
        gap_column = find_name(cells, "days_since_prior_order")
        gap_column = gap_column or required_name(cells, "days_since_prior")
        customer_of_order = loose_ids(cells[required_name(cells, "user_id")].astype("str"))

        orders_before = customer_of_order.map(_orders_by_customer(listed_from))
        # This is 1 for a customer's first order since the list, and 0 or less for those before it.
        number_since_list = to_numbers(cells[number_column], table.decimal) - orders_before
        first_gaps = to_numbers(cells[gap_column], table.decimal)[number_since_list == 1]
        members = loose_ids(keys)
        next_gap = members.map(first_gaps.groupby(customer_of_order).max())

        is_new_order = number_since_list > 0
        lacks_next_order = next_gap.isna()
        has_ordered_since = members.isin(customer_of_order[is_new_order])
        if not is_new_order.any() or (lacks_next_order & has_ordered_since).any():
            raise InputError(
                "Give a file that has every order since the list was made, each with its days "
                "since the last."
            )
        if lacks_next_order.any():
            _check_silence_means_pause(lacks_next_order.sum(), missing)

        has_paused = lacks_next_order | (next_gap >= PAUSE_DAYS)
        note = (
            f"A customer counts as paused whose next order took {PAUSE_DAYS} days or more, or has "
            "not come."
        )
        return ObservedOutcomes(keys, has_paused.to_numpy(int), (note,))

    def readout_file_hint(self, outcome: Outcome) -> str:
        """Ask for the new orders only."""
        return "the orders since the list was made"

    def headline(self, dataset: "Dataset") -> Headline:
        """Say how many customers paused before their last order."""
        labels = dataset.labels[dataset.rated_rows]
        return Headline(
            f"{labels.sum():,} of {len(labels):,} customers waited {PAUSE_DAYS} days or more "
            "before their last order",
            f"The outcome: the next order took {PAUSE_DAYS} days or more.",
        )

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        """Return how many customers are scored, are learned from and have paused, and the rate."""
        labels = dataset.labels[dataset.rated_rows]
        return [
            KeyFigure(
                "Customers to score",
                f"{dataset.customer_count:,}",
                "Everyone, as they are at the end of the files.",
            ),
            KeyFigure(
                "Customers to learn from",
                f"{len(labels):,}",
                "Those with an earlier state whose outcome is known.",
            ),
            KeyFigure("Pausing customers", f"{labels.sum():,}", "The rows that have the outcome."),
            KeyFigure(
                "Pause rate",
                format_percent(dataset.outcome_rate),
                "Among the rows with a known outcome.",
            ),
        ]


def _orders_by_customer(dataset: "Dataset") -> pd.Series:
    """Return how many orders each customer of a dataset has placed, indexed by `loose_ids`."""
    today = dataset.table.cells.iloc[dataset.latest_rows]
    # The IDs are the first column of every table that is built from Instacart's.
    ids = loose_ids(today.iloc[:, 0].astype("str"))
    return to_numbers(today[ORDERS], ".").set_axis(ids).groupby(level=0).max()


def _check_silence_means_pause(silent_count: int, missing: str | None) -> None:
    """Make sure that the file is long enough for those without an order to have paused.

    The files have no dates, so only the analyst knows. `missing` is their answer, if they gave one.
    """
    if missing is None:
        question = (
            f"{silent_count:,} of the campaign's customers have not ordered since. Have they "
            "paused?"
        )
        choices = {
            "yes": f"Yes: the file ends {PAUSE_DAYS} days or more after the list",
            "unknown": "Not known yet: it ends sooner",
        }
        raise AmbiguousInputError(question, "missing", choices)
    if missing in ("no", "unknown"):
        raise InputError(
            f"It is too early to tell. Read out again from a file that covers {PAUSE_DAYS} days or "
            "more."
        )
