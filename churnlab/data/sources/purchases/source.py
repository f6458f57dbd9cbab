"""A shop's log of purchases, in which nobody is seen to leave."""

import re
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from churnlab.data.files.cells import to_numbers
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import PurchaseLogInfo, ReadOptions
from churnlab.data.schema import Column, Outcome, Schema
from churnlab.data.sources.base import DataSource, KeyFigure, LaterFiles, ObservedOutcomes
from churnlab.data.sources.built import AS_OF, DAYS_SINCE_LAST_PURCHASE, LAPSED
from churnlab.data.sources.purchases.build import SPEND_A_MONTH
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, format_date, format_percent, lower_first

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset

_KEPT_SETTINGS = {"rows", "customer", "date_column", "amount", "quantity", "per_item", "window"}


class PurchaseSource(DataSource):
    is_dated = True
    projection = "spend"
    amount_column = SPEND_A_MONTH
    inactive_label = "lapsed"

    def statuses(self, dataset: "Dataset") -> Array:
        return np.where(dataset.table.cells[LAPSED] == "Yes", Status.LAPSED, Status.ACTIVE)

    def rated_rows(self, dataset: "Dataset") -> Array:
        """The customers who were active at the latest cut-off."""
        rows = np.flatnonzero((dataset.labels != UNLABELLED) & ~dataset.is_inactive)
        if dataset.period_ranks is None:
            return rows
        return np.asarray(
            rows[dataset.period_ranks[rows] == dataset.period_ranks[rows].max(initial=0)]
        )

    def as_of(self, dataset: "Dataset") -> date | None:
        """Before workspace format 9, only a cell held it."""
        return dataset.schema.as_of or date.fromisoformat(dataset.table.cells[AS_OF].iloc[-1])

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        first = _first_log(later)
        upload = later.read(later.files, _reading(first, later.options))
        if upload.origin.purchases:
            _check_history(upload.origin.purchases, first)
            if for_segments:
                _check_end(upload.origin.purchases, first)
        return upload.table

    def changes_with_time(self, column: Column) -> bool:
        """All but the figures of a fixed period or of one purchase change with a log's length."""
        return not re.search(r" in [39]0 days|(Average|Last|per) purchase$", column.name)

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        """The lapsed pile up as a log grows."""
        return [dataset.active_rows]

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """The outcome is that a customer has bought nothing since the list was drawn."""
        if since is None or later.options.rows == "customers":
            return None
        first = _first_log(later)
        upload = later.read(later.files, _reading(first, later.options))
        cells = upload.table.cells
        log = upload.origin.purchases
        if log is None or log.last_day <= since:
            raise InputError(
                f"Give a purchase log that goes on after {format_date(since)}, the day that the list is of."
            )
        days = (log.last_day - since).days
        window = first.used.window or 0
        if (log.first_day - since).days > max(4, window / 10):
            raise InputError(
                f"This log starts on {format_date(log.first_day)}. It must have every day after {format_date(since)}."
            )
        silent = to_numbers(cells[DAYS_SINCE_LAST_PURCHASE], ".") > days
        notes = [
            f"A customer counts as left who bought nothing in the {format_count(days, 'day')} after {format_date(since)}."
        ]
        if days < window:
            notes.append(f"The outcome takes {window} days to show.")
        ids = cells.iloc[:, 0].astype("str")
        return ObservedOutcomes(
            ids, silent.to_numpy(int), tuple(notes), is_unfinished=days < window, is_sparse=True
        )

    def readout_file_hint(self, outcome: Outcome) -> str:
        return "the purchase log, up to today"

    def headline(self, dataset: "Dataset") -> tuple[str, str]:
        schema = dataset.schema
        labels = dataset.labels[dataset.rated_rows]
        days = f"{schema.outcome_days:.0f} days"
        title = f"{labels.sum():,} of {len(labels):,} active customers bought nothing for {days}"
        meaning = lower_first(schema.column(schema.required_outcome().column).reason)
        return (
            title,
            f"The outcome: {meaning}. An active customer is one who bought in the window before.",
        )

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        days = f"{dataset.schema.outcome_days:.0f} days"
        active = len(dataset.active_rows)
        return [
            ("Active customers", f"{active:,}", f"They bought in the log's last {days}."),
            (
                "Lapsed customers",
                f"{dataset.customer_count - active:,}",
                "They did not, and some of them will return.",
            ),
            (
                "Churn rate",
                format_percent(dataset.outcome_rate),
                "Of those who were active at the latest cut-off.",
            ),
        ]

    def test_set_name(self, schema: Schema) -> str:
        return "The latest window" if schema.tests_latest else super().test_set_name(schema)


def _first_log(later: LaterFiles) -> PurchaseLogInfo:
    assert later.first_origin and later.first_origin.purchases
    return later.first_origin.purchases


def _reading(first: PurchaseLogInfo, reading: ReadOptions) -> ReadOptions:
    """The first log's columns and window, unless `reading` has others."""
    return reading.replace(
        **first.used.model_dump(include=_KEPT_SETTINGS) | reading.model_dump(exclude_none=True)
    )


def _check_history(new: PurchaseLogInfo, old: PurchaseLogInfo) -> None:
    """In a log that starts late, every customer looks new."""
    days = (new.last_day - new.first_day).days + 1
    learned = ((old.used.cutoff or old.last_day) - old.first_day).days
    if days < 0.75 * learned:
        raise InputError(
            f"This log covers {format_count(days, 'day')}, and the run learned from {learned:,} days of each customer's "
            "history, so its results would be wrong. Give the earlier log too, or export at least as many days."
        )


def _check_end(new: PurchaseLogInfo, old: PurchaseLogInfo) -> None:
    """A log's last day is taken as today, so an extract of lapsed customers would make them look active."""
    if new.last_day < old.last_day:
        raise InputError(
            f"This log ends on {format_date(new.last_day)}, before the one that the segments come from "
            f"({format_date(old.last_day)}), so customers would look more recent than they are. Give the whole log."
        )
