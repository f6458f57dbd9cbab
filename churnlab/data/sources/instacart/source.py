"""Instacart's orders, whose outcome is a pause and no leaving."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.data.files.cells import loose_ids, to_numbers
from churnlab.data.schema import Column, Outcome, find_name, required_name
from churnlab.data.sources.base import DataSource, KeyFigure, LaterFiles, ObservedOutcomes
from churnlab.data.sources.instacart.build import (
    DAYS,
    ITEMS_A_MONTH,
    MOST_BROKEN,
    ORDERS,
    ORDERS_A_MONTH,
    PAUSE_DAYS,
)
from churnlab.data.table import Table
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.record import Array
from churnlab.text import format_percent

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset


class InstacartSource(DataSource):
    projection = "pause"
    dataset_name = "Instacart"
    count_columns = (ITEMS_A_MONTH, ORDERS_A_MONTH)

    def observed_share_of_month(self, dataset: "Dataset") -> Array | float:
        """Two orders in three days are not ten a month. A first month counts only for its days so far."""
        return np.asarray(
            to_numbers(dataset.table.cells[DAYS], ".").clip(1, PAUSE_DAYS) / PAUSE_DAYS
        )

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """A month's orders alone would make every customer look new, so they are read with the first file's."""
        upload = later.read(later.files, later.options)
        counts = upload.origin.counts
        cut = counts.get("broken_histories", 0) > MOST_BROKEN * counts.get("customers", 0)
        if not (cut and later.first_origin and later.first_schema.outcome):
            return upload.table
        both = later.read([*later.first_files, *later.files], later.options)
        still_broken = (
            both.origin.counts["broken_histories"] - later.first_origin.counts["broken_histories"]
        )
        if still_broken > MOST_BROKEN * counts["customers"]:
            raise InputError(
                "Many of these customers have orders missing, also beside the first file's, so their scores would be "
                "wrong. Give all their orders, or all since the first file."
            )
        return both.table

    def changes_with_time(self, column: Column) -> bool:
        return column.name in (ORDERS, DAYS)

    def outcomes_in_table(
        self, table: Table, listed_from: "Dataset", keys: pd.Series, missing: str | None
    ) -> ObservedOutcomes | None:
        """The outcome is the gap before each customer's first order since the list."""
        cells = table.cells
        number_column = find_name(cells, "order_number")
        if number_column is None:
            return None
        gap_column = find_name(cells, "days_since_prior_order") or required_name(
            cells, "days_since_prior"
        )
        ids = loose_ids(cells[required_name(cells, "user_id")].astype("str"))
        listed_rows = listed_from.table.cells.iloc[listed_from.latest_rows]
        orders_before = to_numbers(listed_rows[ORDERS], ".").set_axis(
            loose_ids(listed_rows.iloc[:, 0].astype("str"))
        )
        since = to_numbers(cells[number_column], table.decimal) - ids.map(
            orders_before.groupby(level=0).max()
        )
        members = loose_ids(keys)
        next_gap = members.map(
            to_numbers(cells[gap_column], table.decimal)[since == 1].groupby(ids).max()
        )
        silent = next_gap.isna()
        if not (since > 0).any() or (silent & members.isin(ids[since > 0])).any():
            raise InputError(
                "Give a file that has every order since the list was made, each with its days since the last."
            )
        if silent.any() and missing in ("no", "unknown"):
            raise InputError(
                f"It is too early to tell. Read out again from a file that covers {PAUSE_DAYS} days or more."
            )
        if silent.any() and missing is None:
            question = f"{silent.sum():,} of the campaign's customers have not ordered since. Have they paused?"
            long_enough = f"Yes: the file ends {PAUSE_DAYS} days or more after the list"
            raise AmbiguousInputError(
                question,
                "missing",
                {"yes": long_enough, "unknown": "Not known yet: it ends sooner"},
            )
        note = f"A customer counts as paused whose next order took {PAUSE_DAYS} days or more, or has not come."
        return ObservedOutcomes(keys, (~(next_gap < PAUSE_DAYS)).to_numpy(int), (note,))

    def readout_file_hint(self, outcome: Outcome) -> str:
        return "the orders since the list was made"

    def headline(self, dataset: "Dataset") -> tuple[str, str]:
        labels = dataset.labels[dataset.rated_rows]
        title = f"{labels.sum():,} of {len(labels):,} customers waited {PAUSE_DAYS} days or more before their last order"
        return title, f"The outcome: the next order took {PAUSE_DAYS} days or more."

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        labels = dataset.labels[dataset.rated_rows]
        return [
            (
                "Customers to score",
                f"{dataset.customer_count:,}",
                "Everyone, as they are at the end of the files.",
            ),
            (
                "Customers to learn from",
                f"{len(labels):,}",
                "Those with an earlier state whose outcome is known.",
            ),
            ("Pausing customers", f"{labels.sum():,}", "The rows that have the outcome."),
            (
                "Pause rate",
                format_percent(dataset.outcome_rate),
                "Among the rows with a known outcome.",
            ),
        ]
