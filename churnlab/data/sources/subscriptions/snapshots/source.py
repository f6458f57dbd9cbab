"""The base classes of the sources whose rows are snapshots."""

import filecmp
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.data.files.cells import to_numbers
from churnlab.data.files.input_file import InputFile, NotATableError
from churnlab.data.inference.date_features import column_days
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.outcome import ANY_DATE
from churnlab.data.schema import SNAPSHOT_DAY, Column, Schema
from churnlab.data.sources.base import DataSource, rows_of_latest_period
from churnlab.data.sources.exchange import (
    Headline,
    LaterFiles,
    ObservedOutcomes,
    OutcomeCount,
)
from churnlab.data.sources.later_options import (
    LOG_OPTIONS,
    SUBSCRIPTION_OPTIONS,
    ignoring_currencies,
    options_for_later_files,
)
from churnlab.data.sources.subscriptions.snapshots.layout import (
    CUSTOMER,
    DAYS_OBSERVED,
    MAX_TEST_ROWS,
    STATUS,
    TENURE_MONTHS,
    TIME_COLUMNS,
)
from churnlab.data.status import Status
from churnlab.errors import InputError
from churnlab.key_figure import KeyFigure
from churnlab.record import Array
from churnlab.text import format_count, format_date, format_percent
from churnlab.window import MONTH_DAYS

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset

# The options that a later file takes over from the first one.
_KEPT_OPTIONS = LOG_OPTIONS | SUBSCRIPTION_OPTIONS | {"window"}
# A later file counts as covering a window even if it ends up to this many days too soon.
_DAYS_OF_TOLERANCE = 3
# A test with more rows than this was probably sampled. A sample has only about MAX_TEST_ROWS.
_SAMPLED_ABOVE_ROWS = 0.98 * MAX_TEST_ROWS


class SnapshotSource(DataSource):
    """A source whose table is laid out as `layout.py` describes."""

    outcome_is_final = True
    projection = "hazard"

    def latest_rows(self, dataset: "Dataset") -> Array:
        """Return the rows of today, which are the only ones with a status."""
        return np.flatnonzero(dataset.table.cells[STATUS] != "")

    def current_rows(self, dataset: "Dataset") -> Array:
        """Return the rows of today, even if the snapshots have no dates."""
        return dataset.latest_rows

    def customer_numbers(self, dataset: "Dataset") -> Array:
        """Return the numbers that the customers got when the snapshots were taken."""
        return np.asarray(pd.factorize(dataset.table.cells[CUSTOMER])[0])

    def statuses(self, dataset: "Dataset") -> Array:
        """Return each row's `Status`: active, left or not started."""
        cells = dataset.table.cells[STATUS]
        inactive = (Status.LEFT, Status.NOT_STARTED)
        has_status = [(cells == status.label).to_numpy() for status in inactive]
        return np.select(has_status, inactive, default=Status.ACTIVE)

    def changes_with_time(self, column: Column) -> bool:
        """Return whether a column is a tenure, or counts the time since or until a date."""
        return column.name in TIME_COLUMNS or bool(column.dates)

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        """Return today's active customers only."""
        return [dataset.active_rows]

    def headline(self, dataset: "Dataset") -> Headline:
        """Say what share of the active customers leave within a window."""
        return Headline(
            f"{format_percent(dataset.outcome_rate)} of active customers leave within "
            f"{dataset.schema.outcome_days:.0f} days",
            "Models learn from customers as they were in the past, and score those who are active "
            "now.",
        )

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        """Return the numbers of active customers and of leavers, and the churn rate."""
        leaver_count = (dataset.statuses[dataset.latest_rows] == Status.LEFT).sum()
        if dataset.schema.tests_latest:
            period = "in the latest whole window"
        else:
            period = "over all snapshots"
        return [
            KeyFigure(
                "Active customers",
                f"{len(dataset.active_rows):,}",
                "They are the ones who get a risk and a value.",
            ),
            KeyFigure("Have left", f"{leaver_count:,}", "At any time in the file."),
            KeyFigure(
                "Churn rate",
                format_percent(dataset.outcome_rate),
                f"Of those active at a window's start, {period}.",
            ),
        ]

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        """Count the customers who have left at any time, and not the snapshots."""
        outcome = dataset.schema.required_outcome()
        return OutcomeCount(
            outcome.column, outcome.positive, origin.counts["left"], origin.counts["customers"]
        )


class DatedSnapshotSource(SnapshotSource):
    """A source whose snapshots are taken on the days of a calendar: subscriptions or invoices."""

    is_dated = True

    def rated_rows(self, dataset: "Dataset") -> Array:
        """Return the latest whole window's rows if it is the test, and else all labelled rows."""
        labelled = super().rated_rows(dataset)
        return rows_of_latest_period(dataset, labelled) if dataset.schema.tests_latest else labelled

    def row_days(self, dataset: "Dataset") -> tuple[Array, Array]:
        """Return each snapshot's day and start. Today's leavers are shown as they were before.

        As of today they would have no events, and segments would be made of who has left.
        """
        days = column_days(dataset.table, dataset.schema.column(SNAPSHOT_DAY))
        days_since_leaving = np.nan_to_num(-dataset.column_numbers(DAYS_OBSERVED))
        has_left = dataset.statuses == Status.LEFT
        ends = np.where(has_left, days - days_since_leaving, days)
        starts = np.round(ends - dataset.column_numbers(TENURE_MONTHS) * MONTH_DAYS)
        return np.where(has_left, ends - 1, days).astype(int), starts

    def left_within_days(self, later: "Dataset", since: date, days: float) -> Array | None:
        """Tell who left in `days` after `since` from the day of leaving, if those days are over."""
        if later.as_of is None:
            return None
        days_covered = (later.as_of - since).days
        if days_covered < days - _DAYS_OF_TOLERANCE:
            return None
        # The column counts from the as-of day, and is empty for those who have not left.
        days_from_as_of = to_numbers(later.table.cells[DAYS_OBSERVED], ".").to_numpy()
        days_until_leaving = days_from_as_of + days_covered
        return np.asarray((days_until_leaving > 0) & (days_until_leaving <= days))

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """Count as churned each customer who has left by the later file's as-of day."""
        # The first file may be given again, to see what came after an as-of day that was chosen for
        # it. Clearing `first_files` keeps `later_options` from cutting it off at that day again.
        options = ignoring_currencies(self.later_options(replace(later, first_files=())))
        if since is None or options.customer is None or later.options.rows == "customers":
            return None
        try:
            upload = later.read(later.files, options)
        except NotATableError:
            # The file may be a bare list of those who left.
            return None
        table = upload.table
        if upload.schema is None or table.as_of is None:
            return None
        if table.as_of <= since:
            raise InputError(
                f"Give an export that goes on after {format_date(since)}, the day that the list is "
                "of. It must hold those who are still customers too, or else come with its own day "
                "in --as-of."
            )

        days_observed = (table.as_of - since).days
        window = options.window or 0
        is_unfinished = days_observed < window - _DAYS_OF_TOLERANCE
        notes = [
            f"A customer counts as left who did so in the {format_count(days_observed, 'day')} "
            f"after {format_date(since)}."
        ]
        if is_unfinished:
            notes.append(f"The outcome takes {window} days to show.")

        has_left = table.cells[STATUS] == Status.LEFT.label
        is_active = table.cells[STATUS] == Status.ACTIVE.label
        return ObservedOutcomes(
            ids=table.cells[str(upload.schema.id_column)].astype("str"),
            labels=np.select([has_left, is_active], [1, 0], default=UNLABELLED),
            notes=tuple(notes),
            is_unfinished=is_unfinished,
            table=table,
        )

    def headline(self, dataset: "Dataset") -> Headline:
        """Say how many active customers left in the latest window, if that is the test."""
        title, detail = super().headline(dataset)
        if dataset.schema.tests_latest:
            labels = dataset.labels[dataset.rated_rows]
            # A larger business was sampled, so its counts would not be the whole of it.
            if len(labels) > _SAMPLED_ABOVE_ROWS:
                how_many = f"{format_percent(dataset.outcome_rate)} of"
            else:
                how_many = f"{labels.sum():,} of {len(labels):,}"
            window = f"{dataset.schema.outcome_days:.0f} days"
            title = f"{how_many} active customers left in the latest {window}"
        return Headline(title, f"As of {format_date(dataset.as_of or date.today())}. {detail}")

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        """Count the leavers. If the file has a column of end dates, name that as the outcome."""
        count = super().outcome_count(dataset, origin)
        if origin.subscriptions and origin.subscriptions.used.end_column:
            return count._replace(column=origin.subscriptions.used.end_column, value=ANY_DATE)
        return count

    def test_set_name(self, schema: Schema) -> str:
        """Name the test set, which is the latest window if the history allows it."""
        return "The latest window" if schema.tests_latest else super().test_set_name(schema)

    def later_options(self, later: LaterFiles) -> ReadOptions:
        """Return the options for a later file: the first one's, unless the analyst gave others.

        The window cannot be changed. The very same files also keep their as-of day.
        """
        assert later.first_origin and later.first_origin.subscriptions
        first_options = later.first_origin.subscriptions.used
        if later.options.window not in (None, first_options.window):
            raise InputError(
                f"This run's window is {first_options.window} days. For another one, train again "
                "with --window."
            )
        kept = _KEPT_OPTIONS
        if _are_same_files(later.files, later.first_files):
            kept |= {"as_of", "dates"}
        return options_for_later_files(later, first_options, kept)


def _are_same_files(files: Sequence[InputFile], others: Sequence[InputFile]) -> bool:
    """Return whether two uploads have the same bytes, file by file."""
    if len(files) != len(others):
        return False
    pairs = zip(files, others, strict=True)
    return all(filecmp.cmp(file.path, other.path, shallow=False) for file, other in pairs)
