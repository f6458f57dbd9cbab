"""The Dataset: a table with its schema, from which segments, models and money are computed."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import numpy as np
import pandas as pd

from churnlab.data.files.cells import is_missing, to_numbers
from churnlab.data.files.typed_columns import typed_column, typed_columns
from churnlab.data.inference.copies import find_copies, value_codes
from churnlab.data.inference.outcome_values import outcome_values, to_labels
from churnlab.data.inference.roles import as_first_suggested
from churnlab.data.periods import period_ranks
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.sources.base import DataSource
from churnlab.data.sources.registry import data_source
from churnlab.data.status import Status
from churnlab.data.table import Memo, Table, map_columns
from churnlab.errors import InputError
from churnlab.record import Array


@dataclass(frozen=True)
class Dataset:
    """A table of text cells, read through its schema.

    Everything is worked out on first use and then kept. A customer may have several rows, such as
    one for each month. Properties that end in ``_rows`` hold row positions. Whatever depends on
    the kind of file is passed on to `source`.

    Attributes
    ----------
    table
        The cells.
    schema
        The role of each column, and the outcome.
    """

    table: Table
    schema: Schema

    @cached_property
    def memo(self) -> Memo:
        """The cache in which other modules keep what they work out about this dataset."""
        return Memo()

    @property
    def source(self) -> DataSource:
        """The rules for this kind of file: a table, subscriptions, purchases and so on."""
        return data_source(self.schema)

    @property
    def as_of(self) -> date | None:
        """The day on which the customers are described, if the file has dates."""
        return self.source.as_of(self)

    @property
    def known_day(self) -> date | None:
        """The day of the export, where it is stated, or follows from a history or from periods."""
        has_own_day = self.source.is_dated or bool(self.schema.period)
        return self.table.as_of or (self.as_of if has_own_day else None)

    @property
    def row_count(self) -> int:
        """The number of rows, which can exceed `customer_count`."""
        return len(self.table.cells)

    def take(self, rows: Array) -> "Dataset":
        """Return the dataset as it would be if the file had only these rows."""
        cells = self.table.cells.iloc[rows].reset_index(drop=True)
        return Dataset(replace(self.table, cells=cells), self.schema)

    # Columns

    @cached_property
    def features(self) -> pd.DataFrame:
        """The typed columns that models and segments may use. The outcome is never among them."""
        return typed_columns(self.table, self.schema.columns_in_use, self.schema.as_of)

    def column_values(self, column: Column) -> pd.Series:
        """Return the typed values of any column, including one that is not in use."""
        if column.name in self.features:
            return self.features[column.name]
        return typed_column(self.table, column, self.schema.as_of)

    def column_numbers(self, name: str) -> Array:
        """Return a column's cells as numbers, whatever its role. Any other cell is NaN."""

        def read_numbers() -> Array:
            return np.asarray(to_numbers(self.table.cells[name], self.table.decimal))

        return self.table.memo(("numbers", name), read_numbers)

    # The outcome. These raise an InputError if the schema has none.

    @cached_property
    def labels(self) -> Array:
        """Each row's outcome: 1, 0, or ``UNLABELLED`` where it is not known."""
        outcome = self.schema.required_outcome()
        return to_labels(self.table.cells[outcome.column], outcome)

    @cached_property
    def outcome_values(self) -> list[str]:
        """The distinct values of the outcome column, commonest first."""
        return outcome_values(self.table.cells[self.schema.required_outcome().column])

    @cached_property
    def rated_rows(self) -> Array:
        """The labelled rows over which rates are computed. With dates, usually the latest ones."""
        return self.source.rated_rows(self)

    @cached_property
    def outcome_rate(self) -> float:
        """The share of `rated_rows` that have the outcome, such as the churn rate."""
        return float(self.labels[self.rated_rows].mean())

    # Customers and their rows

    @cached_property
    def ids(self) -> pd.Series | None:
        """Each row's customer ID as text, with NaN for a missing one. None without an ID column."""
        if self.schema.id_column is None:
            return None
        cells = self.table.cells[self.schema.id_column].astype("str")
        return cells.mask(is_missing(cells))

    @cached_property
    def customer_count(self) -> int:
        """The number of customers. A row without an ID counts as a customer of its own."""
        return len(self.latest_rows)

    @cached_property
    def period_ranks(self) -> Array | None:
        """Each row's period, counted from 0 for the earliest. None if the rows have no periods."""
        if not self.schema.period:
            return None
        return period_ranks(self.table, self.schema.period)

    @cached_property
    def latest_rows(self) -> Array:
        """One row for each customer: the one that describes them today."""
        return self.source.latest_rows(self)

    @property
    def current_rows(self) -> Array:
        """The rows that describe customers as they are now, without any of an earlier period."""
        return self.source.current_rows(self)

    @property
    def active_rows(self) -> Array:
        """The latest row of each customer who is still active."""
        return np.asarray(self.latest_rows[~self.is_inactive[self.latest_rows]])

    @cached_property
    def statuses(self) -> Array:
        """Each row's `Status`."""
        return self.source.statuses(self)

    @property
    def is_inactive(self) -> Array:
        """For each row, whether the customer has left, lapsed or bought, so nothing is at stake."""
        return np.asarray(self.statuses != Status.ACTIVE)

    @cached_property
    def customer_numbers(self) -> Array:
        """A number for each row, shared by the rows of one customer, which splits keep together.

        Leaving a column out of the models does not change these numbers.
        """
        return self.source.customer_numbers(self)

    @property
    def copy_groups(self) -> Array:
        """A number for each row, shared by its duplicates: rows with its ID or its rare values."""
        schema = self.schema
        outcome_column = schema.outcome.column if schema.outcome else None
        not_compared = {schema.id_column, outcome_column, *schema.period}
        # Features of events were chosen on the split, so they must not change it.
        not_compared |= {column.name for column in schema.columns if column.from_events}
        return self.table.memo(
            "copy groups",
            partial(self._find_copy_groups, not_compared),
            depends_on=(not_compared, schema.id_column),
        )

    def _find_copy_groups(self, not_compared: set[str | None]) -> Array:
        # The suggested roles are used rather than the schema's, so that the analyst's choices
        # cannot change the groups, and with them the split.
        columns = [column for column in self.schema.columns if column.name != self.schema.id_column]
        compared = [
            column
            for column in as_first_suggested(self.table, columns)
            if column.role in (Role.NUMBER, Role.CATEGORY) and column.name not in not_compared
        ]
        codes = map_columns(
            lambda column: value_codes(typed_column(self.table, column)), compared, self.row_count
        )
        return find_copies(codes, self.row_count, self.ids)


def check_has_features(schema: Schema) -> None:
    """Raise an InputError if no column is left for models and segments to read."""
    if not schema.features:
        raise InputError(
            "No column describes the customers: there are only IDs, dates, constants, free text, "
            "the outcome or columns that give it away. Add columns such as tenure, spend or "
            "contract, or change a column's role."
        )
