"""The source for a shop's log of purchases."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from churnlab.data.files.cells import to_numbers
from churnlab.data.files.file_table import FileTable
from churnlab.data.files.opening import read_as_one_table
from churnlab.data.inference.date_features import column_days
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.origin import PurchaseLogInfo, ReadOptions
from churnlab.data.outcome import Outcome
from churnlab.data.schema import Column, Schema
from churnlab.data.sources.base import DataSource, rows_of_latest_period
from churnlab.data.sources.built import BuiltTable
from churnlab.data.sources.exchange import (
    Headline,
    LaterFiles,
    ObservedOutcomes,
    ReadRequest,
)
from churnlab.data.sources.later_options import (
    LOG_OPTIONS,
    ignoring_currencies,
    options_for_later_files,
)
from churnlab.data.sources.logs.columns import find_log_columns
from churnlab.data.sources.logs.database import open_database
from churnlab.data.sources.logs.detection import (
    could_be_log,
    has_log_among,
    is_purchase_log,
    options_suggest_log,
)
from churnlab.data.sources.logs.lines import load_lines
from churnlab.data.sources.logs.opt_outs import with_opt_outs
from churnlab.data.sources.logs.parts import as_log, have_same_columns
from churnlab.data.sources.logs.schema import AS_OF
from churnlab.data.sources.purchases.at_cutoff import trace_back_to_cutoff
from churnlab.data.sources.purchases.build import build_purchase_table
from churnlab.data.sources.purchases.cutoffs import LAPSED
from churnlab.data.sources.purchases.features import (
    COMPARABLE_COLUMNS,
    DAYS_SINCE_FIRST_PURCHASE,
    DAYS_SINCE_LAST_PURCHASE,
    PURCHASES,
    SPEND_A_MONTH,
    TOTAL_SPEND,
)
from churnlab.data.sources.rfm_inputs import CustomersAtCutoff, RfmColumns
from churnlab.data.sources.subscriptions.invoices.build import are_invoices, build_invoice_table
from churnlab.data.status import Status
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.key_figure import KeyFigure
from churnlab.record import Array
from churnlab.text import format_count, format_date, format_percent, lower_first, quote_names

if TYPE_CHECKING:
    from churnlab.data.dataset import Dataset

# The options that a later log takes over from the first one.
_KEPT_OPTIONS = LOG_OPTIONS | {"window"}
# A later log must cover this share of the history that the run learned from.
_MIN_SHARE_OF_HISTORY = 0.75
# A readout's log may start this many days after the list, or a tenth of the window if that is more.
_MAX_DAYS_UNCOVERED = 4


class PurchaseSource(DataSource):
    """A log of purchases. Nobody is seen to leave it: customers lapse, and may return."""

    is_dated = True
    has_lapsed_customers = True
    projection = "spend"
    amount_column = SPEND_A_MONTH
    rfm_columns = RfmColumns(DAYS_SINCE_LAST_PURCHASE, PURCHASES, TOTAL_SPEND)
    inactive_label = "lapsed"

    def build_from_files(self, request: ReadRequest) -> BuiltTable | None:
        """Accept files that look like a log, or that the options declare to be one."""
        file_tables = request.file_tables
        if not is_purchase_log(file_tables, request.options, request.target):
            return None
        if have_same_columns(file_tables):
            return _build_from_log(request, file_tables, request.file_notes)
        if has_log_among(file_tables):
            file_names = quote_names(table.file_info.name for table in file_tables)
            raise InputError(
                f"{file_names} include a log of purchases, but their columns differ, and no column "
                "of one holds the IDs of another. Check the IDs, or upload the log by itself."
            )
        return self.build_from_table(read_as_one_table(file_tables, target=None), request)

    def build_from_table(self, table: Table, request: ReadRequest) -> BuiltTable | None:
        """Read the files as a log after all, now that `SubscriptionSource` has declined them.

        The analyst may have given a customer column or a window, which only these two kinds take.
        Or the files are a log only together, as when one says who placed the other's orders.
        """
        options = request.options
        if have_same_columns(request.file_tables):
            if options_suggest_log(options):
                return _build_from_log(request, request.file_tables, request.file_notes)
            return None
        if not options_suggest_log(options) and not could_be_log(table, options, request.target):
            return None
        widest = max(request.file_tables, key=lambda file_table: len(file_table.column_names))
        joined = [as_log(table, widest.file_info.name, request.scratch)]
        if options_suggest_log(options) or is_purchase_log(joined, options, request.target):
            return _build_from_log(request, joined, table.notes)
        return None

    def statuses(self, dataset: "Dataset") -> Array:
        """Return each row's `Status`, which is either active or lapsed."""
        return np.where(dataset.table.cells[LAPSED] == "Yes", Status.LAPSED, Status.ACTIVE)

    def rated_rows(self, dataset: "Dataset") -> Array:
        """Return the rows of the customers who were active at the latest cut-off."""
        rows = np.flatnonzero((dataset.labels != UNLABELLED) & ~dataset.is_inactive)
        return rows_of_latest_period(dataset, rows)

    def as_of(self, dataset: "Dataset") -> date | None:
        """Return the as-of day. Before workspace format 9, only the table's cells held it."""
        return dataset.schema.as_of or date.fromisoformat(dataset.table.cells[AS_OF].iloc[-1])

    def row_days(self, dataset: "Dataset") -> tuple[Array, Array]:
        """Return the last day that each row's figures cover, and that of the first purchase."""
        days = column_days(dataset.table, dataset.schema.column(AS_OF))
        return days.astype(int), days + 1 - dataset.column_numbers(DAYS_SINCE_FIRST_PURCHASE)

    def customers_at_cutoff(self, dataset: "Dataset") -> CustomersAtCutoff | None:
        """Trace every customer back to the latest cut-off, whether or not they were active then."""
        return trace_back_to_cutoff(dataset)

    def read_later_table(self, later: LaterFiles, for_segments: bool) -> Table:
        """Read a later log with the first one's columns and window, and check its span."""
        first_log = _first_log(later)
        upload = later.read(later.files, _later_options(later))
        if later_log := upload.origin.purchases:
            _check_long_enough(later_log, first_log)
            if for_segments:
                _check_not_older(later_log, first_log)
        return upload.table

    def changes_with_time(self, column: Column) -> bool:
        """Return whether a column changes with the log's length, as most of them do."""
        return column.name not in COMPARABLE_COLUMNS and not column.from_events

    def drift_row_sets(self, dataset: "Dataset") -> list[Array]:
        """Return the active customers only, as lapsed ones pile up while a log grows."""
        return [dataset.active_rows]

    def read_outcomes_since(self, later: LaterFiles, since: date | None) -> ObservedOutcomes | None:
        """Count as churned each customer who has bought nothing since the list was drawn."""
        if since is None or later.options.rows == "customers":
            return None
        first_log = _first_log(later)
        upload = later.read(later.files, ignoring_currencies(_later_options(later)))
        later_log = upload.origin.purchases
        if later_log is None or later_log.last_day <= since:
            raise InputError(
                f"Give a purchase log that goes on after {format_date(since)}, the day that the "
                "list is of."
            )
        window = first_log.used.window or 0
        if (later_log.first_day - since).days > max(_MAX_DAYS_UNCOVERED, window / 10):
            raise InputError(
                f"This log starts on {format_date(later_log.first_day)}. It must have every day "
                f"after {format_date(since)}."
            )

        days_observed = (later_log.last_day - since).days
        is_unfinished = days_observed < window
        notes = [
            "A customer counts as left who bought nothing in the "
            f"{format_count(days_observed, 'day')} after {format_date(since)}."
        ]
        if is_unfinished:
            notes.append(f"The outcome takes {window} days to show.")

        assert upload.schema is not None
        cells = upload.table.cells
        bought_nothing = to_numbers(cells[DAYS_SINCE_LAST_PURCHASE], ".") > days_observed
        return ObservedOutcomes(
            ids=cells[upload.schema.id_column].astype("str"),
            labels=bought_nothing.to_numpy(int),
            notes=tuple(notes),
            is_unfinished=is_unfinished,
            is_sparse=True,
        )

    def readout_file_hint(self, outcome: Outcome) -> str:
        """Ask for the whole log."""
        return "the purchase log, up to today"

    def headline(self, dataset: "Dataset") -> Headline:
        """Say how many of the customers who were active at the latest cut-off have churned."""
        schema = dataset.schema
        labels = dataset.labels[dataset.rated_rows]
        meaning = lower_first(schema.column(schema.required_outcome().column).reason)
        return Headline(
            f"{labels.sum():,} of {len(labels):,} active customers bought nothing for "
            f"{schema.outcome_days:.0f} days",
            f"The outcome: {meaning}. An active customer is one who bought in the window before.",
        )

    def key_figures(self, dataset: "Dataset") -> list[KeyFigure]:
        """Return the numbers of active and of lapsed customers, and the churn rate."""
        active_count = len(dataset.active_rows)
        return [
            KeyFigure(
                "Active customers",
                f"{active_count:,}",
                f"They bought in the log's last {dataset.schema.outcome_days:.0f} days.",
            ),
            KeyFigure(
                "Lapsed customers",
                f"{dataset.customer_count - active_count:,}",
                "They did not, and some of them will return.",
            ),
            KeyFigure(
                "Churn rate",
                format_percent(dataset.outcome_rate),
                "Of those who were active at the latest cut-off.",
            ),
        ]

    def test_set_name(self, schema: Schema) -> str:
        """Name the test set, which is the latest window if the log is long enough."""
        return "The latest window" if schema.tests_latest else super().test_set_name(schema)


def _build_from_log(
    request: ReadRequest, file_tables: Sequence[FileTable], file_notes: Sequence[str]
) -> BuiltTable:
    """Load a log, and build its table as purchases or as invoices.

    Both have the same columns, so only the loaded lines can tell them apart: payments at regular
    intervals are invoices, unless the analyst has said that they are purchases or set a cut-off.
    """
    first_part = file_tables[0]
    options = find_log_columns(first_part, request.options)
    id_name = str(options.customer) if first_part.has_header else "Customer"
    log_columns = tuple(first_part.column_names)
    is_undecided = request.options.rows is None and request.options.cutoff is None
    with open_database(request.scratch) as db:
        log = load_lines(db, file_tables, options)
        if request.options.rows == "invoices" or (is_undecided and are_invoices(db)):
            build = build_invoice_table
        else:
            build = build_purchase_table
        built = build(db, log, id_name, log_columns, request.for_training)
    return with_opt_outs(built, file_tables, options).with_notes(file_notes)


def _first_log(later: LaterFiles) -> PurchaseLogInfo:
    assert later.first_origin and later.first_origin.purchases
    return later.first_origin.purchases


def _later_options(later: LaterFiles) -> ReadOptions:
    return options_for_later_files(later, _first_log(later).used, _KEPT_OPTIONS)


def _check_long_enough(later_log: PurchaseLogInfo, first_log: PurchaseLogInfo) -> None:
    """Refuse a log that starts late, as every customer in it would look new."""
    covered_days = (later_log.last_day - later_log.first_day).days + 1
    learned_until = first_log.used.cutoff or first_log.last_day
    learned_days = (learned_until - first_log.first_day).days
    if covered_days < _MIN_SHARE_OF_HISTORY * learned_days:
        raise InputError(
            f"This log covers {format_count(covered_days, 'day')}, and the run learned from "
            f"{learned_days:,} days of each customer's history, so its results would be wrong. "
            "Give the earlier log too, or export at least as many days."
        )


def _check_not_older(later_log: PurchaseLogInfo, first_log: PurchaseLogInfo) -> None:
    """Refuse a log that ends before the first one.

    A log's last day is taken as today, so an extract of lapsed customers would look active.
    """
    if later_log.last_day < first_log.last_day:
        raise InputError(
            f"This log ends on {format_date(later_log.last_day)}, before the one that the segments "
            f"come from ({format_date(first_log.last_day)}), so customers would look more recent "
            "than they are. Give the whole log."
        )
