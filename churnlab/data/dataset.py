"""A table with its schema: what segments, models and money are computed from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import numpy as np
import pandas as pd

from churnlab.data.files.cells import is_missing, to_categories, to_numbers, value_keys
from churnlab.data.inference.copies import find_copies, value_codes
from churnlab.data.inference.date_features import days_before
from churnlab.data.inference.outcome_values import outcome_values, to_labels
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.periods import period_ranks
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.sources import data_source
from churnlab.data.sources.base import DataSource
from churnlab.data.status import Status
from churnlab.data.table import Memo, Table, map_columns
from churnlab.errors import InputError
from churnlab.record import Array


@dataclass(frozen=True)
class Dataset:
    table: Table
    schema: Schema

    @cached_property
    def memo(self) -> Memo:
        return Memo()

    @property
    def source(self) -> DataSource:
        return data_source(self.schema)

    @property
    def as_of(self) -> date | None:
        """The day that the customers are described on, if the file has dates."""
        return self.source.as_of(self)

    @property
    def row_count(self) -> int:
        return len(self.table.cells)

    @cached_property
    def features(self) -> pd.DataFrame:
        """The columns that models and segments may use. Never the outcome."""
        return typed_columns(self.table, self.schema.columns_in_use, self.schema.as_of)

    def take(self, rows: Array) -> "Dataset":
        """As if the file had only these rows."""
        return Dataset(
            replace(self.table, cells=self.table.cells.iloc[rows].reset_index(drop=True)),
            self.schema,
        )

    def column_values(self, column: Column) -> pd.Series:
        """Also of a column that is not in use."""
        if column.name in self.features:
            return self.features[column.name]
        return typed_column(self.table, column, self.schema.as_of)

    def column_numbers(self, name: str) -> Array:
        """A column as numbers, whatever its role."""
        return np.asarray(self.table.memo(("numbers", name), lambda: self._read_numbers(name)))

    @cached_property
    def labels(self) -> Array:
        outcome = self.schema.required_outcome()
        return to_labels(self.table.cells[outcome.column], outcome)

    @cached_property
    def outcome_values(self) -> list[str]:
        return outcome_values(self.table.cells[self.schema.required_outcome().column])

    @cached_property
    def rated_rows(self) -> Array:
        """The rows behind every rate that is quoted. With dates, they are those of the latest whole window."""
        return self.source.rated_rows(self)

    @cached_property
    def outcome_rate(self) -> float:
        return float(self.labels[self.rated_rows].mean())

    @cached_property
    def ids(self) -> pd.Series | None:
        if self.schema.id_column is None:
            return None
        cells = self.table.cells[self.schema.id_column].astype("str")
        return cells.mask(is_missing(cells))

    @cached_property
    def customer_count(self) -> int:
        """A row without an ID counts as a customer of its own."""
        return len(self.latest_rows)

    @cached_property
    def period_ranks(self) -> Array | None:
        return period_ranks(self.table, self.schema.period) if self.schema.period else None

    @cached_property
    def latest_rows(self) -> Array:
        """One row for each customer: the one that describes them today."""
        return self.source.latest_rows(self)

    @property
    def current_rows(self) -> Array:
        """The customers as they are now, without the rows that only tell their past."""
        return self.source.current_rows(self)

    @property
    def active_rows(self) -> Array:
        return np.asarray(self.latest_rows[~self.is_inactive[self.latest_rows]])

    @cached_property
    def statuses(self) -> Array:
        """Each row's Status."""
        return self.source.statuses(self)

    @property
    def is_inactive(self) -> Array:
        """For each row, whether the customer is not active, so that nothing is at stake in the window."""
        return np.asarray(self.statuses != Status.ACTIVE)

    @cached_property
    def customer_codes(self) -> Array:
        """One number for each customer. Leaving a column out of the models does not change it."""
        return self.source.customer_numbers(self)

    @property
    def copy_groups(self) -> Array:
        """A number for each row, which rows with one ID, or with the same values, share."""
        own = {
            self.schema.id_column,
            self.schema.outcome.column if self.schema.outcome else None,
            *self.schema.period,
        }
        return self.table.memo(
            "customers", partial(self._find_customers, own), (own, self.schema.id_column)
        )

    def _read_numbers(self, name: str) -> Array:
        return np.asarray(to_numbers(self.table.cells[name], self.table.decimal).to_numpy())

    def _find_customers(self, own: set[str | None]) -> Array:
        columns = [c for c in suggest_columns(self.table) if c.role in (Role.NUMBER, Role.CATEGORY)]
        compared = [column for column in columns if column.name not in own]
        codes = map_columns(
            lambda column: value_codes(typed_column(self.table, column)), compared, self.row_count
        )
        return find_copies(codes, self.row_count, self.ids)


def typed_columns(
    table: Table, columns: Sequence[Column], as_of: date | None = None
) -> pd.DataFrame:
    """Numbers as floats and the rest as categories, with NaN for what is missing."""
    values = map_columns(partial(typed_column, table, as_of=as_of), columns, len(table.cells))
    return pd.DataFrame(
        {c.name: v for c, v in zip(columns, values, strict=True)}, table.cells.index, copy=False
    )


def typed_column(table: Table, column: Column, as_of: date | None = None) -> pd.Series:
    if column.dates and column.role is Role.NUMBER:
        return days_before(table, column, as_of)

    def read() -> pd.Series:
        cells = table.cells[column.name]
        if column.role is not Role.NUMBER:
            return to_categories(cells, column.codes)
        return to_numbers(
            value_keys(cells).replace(column.codes) if column.codes else cells, table.decimal
        )

    # A copy that shares its data, so that no caller can change what the next one gets.
    return table.memo(
        ("typed", column.name), read, (column.role is Role.NUMBER, column.codes)
    ).copy(deep=False)


def check_has_features(schema: Schema) -> None:
    if not schema.features:
        raise InputError(
            "No column describes the customers: there are only IDs, dates, constants, free text, the outcome or "
            "columns that give it away. Add columns such as tenure, spend or contract, or change a column's role."
        )
