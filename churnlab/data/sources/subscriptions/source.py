"""Sources whose rows are snapshots: subscriptions with dates, invoices, and tables with a tenure."""

import filecmp
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.data.files.cells import to_numbers
from churnlab.data.files.formats.base import NotATableError
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.schema import ANY_DATE, Column, Outcome, Schema
from churnlab.data.sources.base import (
    DataSource,
    KeyFigure,
    LaterFiles,
    ObservedOutcomes,
    OutcomeCount,
)
from churnlab.data.sources.subscriptions.snapshots.layout import (
    CUSTOMER,
    DAYS_OBSERVED,
    DAYS_OVERDUE,
    DAYS_TO_INVOICE,
    MONTHLY_AMOUNT,
    MOST_TEST_ROWS,
    RENEWALS,
    STATUS,
    TENURE_MONTHS,
    YEARS,
)
from churnlab.data.sources.subscriptions.tenure.today import todays_table
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, format_date, format_percent, quote_names

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset

_KEPT_SETTINGS = {
    "rows",
    "customer",
    "start_column",
    "end_column",
    "date_column",
    "amount",
    "quantity",
    "per_item",
}


class _SnapshotSource(DataSource):
    outcome_is_final = True
    projection = "hazard"

    def latest_rows(self, dataset: "Dataset") -> Array:
        return np.flatnonzero(dataset.table.cells[STATUS] != "")

    def current_rows(self, dataset: "Dataset") -> Array:
        return dataset.latest_rows

    def customer_numbers(self, dataset: "Dataset") -> Array:
        return np.asarray(pd.factorize(dataset.table.cells[CUSTOMER])[0])

    def statuses(self, dataset: "Dataset") -> Array:
        cells = dataset.table.cells[STATUS]
        inactive = (Status.LEFT, Status.NOT_STARTED)
        return np.select(
            [(cells == status.label).to_numpy() for status in inactive], inactive, Status.ACTIVE
        )

    def changes_with_time(self, column: Column) -> bool:
        return column.name in (
            TENURE_MONTHS,
            YEARS,
            *RENEWALS.values(),
            DAYS_TO_INVOICE,
            DAYS_OVERDUE,
        ) or bool(column.dates)

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        return [dataset.active_rows]

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        statuses = dataset.statuses[dataset.latest_rows]
        over = "in the latest whole window" if dataset.schema.tests_latest else "over all snapshots"
        return [
            (
                "Active customers",
                f"{len(dataset.active_rows):,}",
                "They are the ones who get a risk and a value.",
            ),
            ("Have left", f"{(statuses == Status.LEFT).sum():,}", "At any time in the file."),
            (
                "Churn rate",
                format_percent(dataset.outcome_rate),
                f"Of those active at a window's start, {over}.",
            ),
        ]

    def headline(self, dataset: "Dataset") -> tuple[str, str]:
        title = f"{format_percent(dataset.outcome_rate)} of active customers leave within {dataset.schema.outcome_days:.0f} days"
        return (
            title,
            "Models learn from customers as they were in the past, and score those who are active now.",
        )

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        outcome = dataset.schema.required_outcome()
        return OutcomeCount(
            outcome.column, outcome.positive, origin.counts["left"], origin.counts["customers"]
        )


class TenureSource(_SnapshotSource):
    """A table whose flag means that a customer has left at some time."""

    keeps_file_rows = True
    later_file_hint = "The same columns, in any order"

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        file = later.read(later.files, later.options.replace(rows="customers")).table
        assert later.first_origin and later.first_origin.tenure
        return todays_table(file, later.first_origin.tenure)

    def states_status(self, later: "Dataset", first: "Dataset") -> Array:
        """A later table may lack the flag, so one who has left in the first stays so."""
        return later.is_inactive

    def stated_outcome(
        self, first: "Dataset", origin: Origin | None
    ) -> tuple[Outcome, Sequence[str]]:
        assert origin and origin.tenure
        return origin.tenure.flag, origin.tenure.flag_values

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        flag, _ = self.stated_outcome(dataset, origin)
        return (
            super().outcome_count(dataset, origin)._replace(column=flag.column, value=flag.positive)
        )


class SubscriptionSource(_SnapshotSource):
    """A table with the day on which each subscription started and, if it has, ended."""

    is_dated = True
    keeps_file_rows = True
    later_file_hint = "A newer export with the same columns"

    def rated_rows(self, dataset: "Dataset") -> Array:
        labelled = super().rated_rows(dataset)
        if not dataset.schema.tests_latest or dataset.period_ranks is None:
            return labelled
        return np.asarray(
            labelled[dataset.period_ranks[labelled] == dataset.period_ranks[labelled].max()]
        )

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        reading = self._reading(later)
        upload = later.read(later.files, reading)
        if upload.schema is None:
            dates = quote_names([str(reading.start_column), str(reading.end_column)])
            raise InputError(
                f"This run needs {dates}, even if nobody in the file has left. Export it again."
            )
        return upload.table

    def left_within_days(self, later: "Dataset", since: date, days: float) -> Array | None:
        if later.as_of is None or (later.as_of - since).days < days - 3:
            return None
        after = _days_from(since, later.as_of, later.table)
        return np.asarray((after > 0) & (after <= days))

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """The outcome is that a customer has left by the later file's day."""
        # Even the first file itself shows what came after an as-of day that was chosen for it.
        reading = self._reading(replace(later, first_files=()))
        if since is None or reading.customer is None or later.options.rows == "customers":
            return None
        try:
            upload = later.read(later.files, reading)
        except NotATableError:
            # A bare list of those who left.
            return None
        table = upload.table
        if upload.schema is None or table.as_of is None:
            return None
        if table.as_of <= since:
            raise InputError(
                f"Give an export that goes on after {format_date(since)}, the day that the list is of. It must hold those "
                "who are still customers too, or else come with its own day in --as-of."
            )
        days = (table.as_of - since).days
        window = reading.window or 0
        unfinished = days < window - 3
        notes = [
            f"A customer counts as left who did so in the {format_count(days, 'day')} after {format_date(since)}."
        ]
        if unfinished:
            notes.append(f"The outcome takes {window} days to show.")
        status = table.cells[STATUS]
        labels = np.select(
            [status == Status.LEFT.label, status == Status.ACTIVE.label], [1, 0], UNLABELLED
        )
        ids = table.cells[str(upload.schema.id_column)].astype("str")
        return ObservedOutcomes(ids, labels, tuple(notes), unfinished, table=table)

    def readout_file_hint(self, outcome: Outcome) -> str:
        return "a newer export of the subscriptions"

    def headline(self, dataset: "Dataset") -> tuple[str, str]:
        title, detail = super().headline(dataset)
        if dataset.schema.tests_latest:
            labels = dataset.labels[dataset.rated_rows]
            days = f"{dataset.schema.outcome_days:.0f} days"
            title = (
                f"{labels.sum():,} of {len(labels):,} active customers left in the latest {days}"
            )
            # A larger business was sampled, so its counts would not be the whole of it.
            if len(labels) > 0.98 * MOST_TEST_ROWS:
                title = f"{format_percent(dataset.outcome_rate)} of active customers left in the latest {days}"
        return title, f"As of {format_date(dataset.as_of or date.today())}. {detail}"

    def outcome_count(self, dataset: "Dataset", origin: Origin) -> OutcomeCount:
        counted_as_built = super().outcome_count(dataset, origin)
        end = origin.subscriptions.used.end_column if origin.subscriptions else None
        return counted_as_built._replace(column=end, value=ANY_DATE) if end else counted_as_built

    def test_set_name(self, schema: Schema) -> str:
        return "The latest window" if schema.tests_latest else super().test_set_name(schema)

    def _reading(self, later: LaterFiles) -> ReadOptions:
        """The first file's columns and window. The very same files keep their as-of day too."""
        assert later.first_origin and later.first_origin.subscriptions
        used = later.first_origin.subscriptions.used
        if later.options.window not in (None, used.window):
            raise InputError(
                f"This run's window is {used.window} days. For another one, train again with --window."
            )
        settings = used.model_dump(include=_KEPT_SETTINGS) | later.options.model_dump(
            exclude_none=True
        )
        pairs = zip(later.files, later.first_files, strict=False)
        if len(later.files) == len(later.first_files) and all(
            filecmp.cmp(a.path, b.path, False) for a, b in pairs
        ):
            settings = {"as_of": used.as_of, "dates": used.dates} | settings
        return ReadOptions(**settings | {"window": used.window})


class InvoiceSource(SubscriptionSource):
    """A log of payments at regular intervals."""

    keeps_file_rows = False
    amount_column = MONTHLY_AMOUNT
    later_file_hint = "The whole log, up to today"

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """In a log that starts late, every customer would look new."""
        upload = later.read(later.files, self._reading(later))
        first = later.first_origin.timeline if later.first_origin else None
        tenure = to_numbers(upload.table.cells[TENURE_MONTHS], ".")
        if first and tenure.max() * 31 < 0.75 * (first.as_of - first.first_day).days:
            raise InputError(
                f"This log covers about {format_count(round(tenure.max()), 'month')}, so its customers would look newer "
                "than they are. Give the earlier log too, or export all invoices."
            )
        return upload.table

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """A yearly payer may have no invoice since the list, so the first log is read together with the later one."""
        if later.options.rows == "customers":
            return None
        both = replace(later, files=[*later.first_files, *later.files])
        return super().read_outcomes_since(both, since)

    def readout_file_hint(self, outcome: Outcome) -> str:
        return "the invoices, up to today"


def _days_from(since: date, as_of: date, table: Table) -> Array:
    """How many days after `since` each customer left. NaN for those who have not."""
    return np.asarray(to_numbers(table.cells[DAYS_OBSERVED], ".").to_numpy() + (as_of - since).days)
