"""The analyst's own conditions on who may be chosen, such as "Contract is Monthly"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import value_key, value_keys
from churnlab.data.files.typed_columns import typed_column
from churnlab.data.inference.roles import feature_role
from churnlab.data.schema import Role, name_key
from churnlab.errors import InputError
from churnlab.record import Array, Record
from churnlab.text import quote_names
from churnlab.value.quadrants import ValueMap

# A filter may also name these two, unless the file has a column of that name itself.
GROUP_COLUMN = "Group"
SEGMENT_COLUMN = "Segment"


class CustomerFilter(Record):
    """A condition on one column that a customer must meet to be eligible.

    Attributes
    ----------
    column
        The name of a column of the file, `GROUP_COLUMN` or `SEGMENT_COLUMN`.
    values
        If there are any, the customer must have one of them. Upper and lower case count alike.
    low, high
        The least and the most that a number may be. None is no limit.
    """

    column: str
    values: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None

    @property
    def has_limits(self) -> bool:
        """Whether the filter limits a number at either end."""
        return self.low is not None or self.high is not None

    @property
    def has_condition(self) -> bool:
        """Whether the filter can leave anyone out. On the page, the column is chosen first."""
        return bool(self.values) or self.has_limits

    def check(self, cells: pd.Series) -> None:
        """Raise InputError unless the filter fits the column: a typo would leave customers out."""
        name = quote_names([self.column])
        present = cells.dropna().drop_duplicates().astype("str")
        if self.values:
            present_keys = set(map(value_key, present))
            absent = [value for value in self.values if value_key(value) not in present_keys]
            if absent:
                raise InputError(
                    f"{name} never holds {quote_names(absent)}. "
                    f"Filter by one of {quote_names(present)}."
                )
        if self.has_limits and not pd.api.types.is_float_dtype(cells):
            raise InputError(f"{name} does not hold numbers. Filter it by its values.")

    def matches(self, cells: pd.Series) -> Array:
        """For each cell of the column, whether it meets the condition."""
        matches = np.ones(len(cells), dtype=bool)
        if self.values:
            wanted_keys = [value_key(value) for value in self.values]
            # Each distinct value is looked at once, as a column may have millions of cells.
            codes, values = pd.factorize(cells, use_na_sentinel=False)
            keys = value_keys(pd.Series(values).astype("str").fillna(""))
            matches &= keys.isin(wanted_keys).to_numpy()[codes]
        if self.has_limits:
            low = -np.inf if self.low is None else self.low
            high = np.inf if self.high is None else self.high
            matches &= cells.between(low, high).to_numpy()
        return matches

    def describe(self, label: str) -> str:
        """The condition in words, such as "Tenure is at least 12", given the column's label."""
        conditions = []
        if self.values:
            conditions.append(" or ".join(quote_names([value]) for value in self.values))
        if self.low is not None:
            conditions.append(f"at least {self.low:,.10g}")
        if self.high is not None:
            conditions.append(f"at most {self.high:,.10g}")
        return f"{label} is {' and '.join(conditions)}"


@dataclass(frozen=True)
class FilterColumns:
    """Everything that a filter can look at, for the customers of a value map.

    Attributes
    ----------
    dataset
        The file that the customers are in.
    value_map
        The customers, by file row, with their quadrant.
    segments
        The title of each file row's segment, which starts with the segment's letter.
    """

    dataset: Dataset
    value_map: ValueMap
    segments: pd.Series

    def cells(self, name: str) -> pd.Series:
        """Each customer's value in the named column, as a number or as a category."""
        schema = self.dataset.schema
        rows = self.value_map.customers.index
        if schema.find_column(name) is None:
            if name_key(name) == name_key(GROUP_COLUMN):
                return self.value_map.group_names
            if name_key(name) == name_key(SEGMENT_COLUMN):
                # The letter stays the same when the analyst renames the segment.
                return self.segments.loc[rows].str[:1]
        try:
            column = schema.column(name)
        except InputError as error:
            raise InputError(f"A filter on who is eligible does not fit. {error}") from None
        if column.role not in (Role.NUMBER, Role.CATEGORY):
            column = column.replace(role=feature_role(self.dataset.table, column.name))
        return typed_column(self.dataset.table, column, schema.as_of).loc[rows]


def apply_filters(
    filters: Sequence[CustomerFilter], columns: FilterColumns, check: bool = True
) -> Array:
    """Find the customers who pass all filters.

    Parameters
    ----------
    filters
        The analyst's conditions.
    columns
        The customers' values.
    check
        Whether to raise InputError for a filter that does not fit its column, such as one that
        names a value which no customer has.

    Returns
    -------
    Array
        A yes or no for each customer, in the order of the value map.
    """
    cells = {condition.column: columns.cells(condition.column) for condition in filters}
    passes = np.ones(len(columns.value_map.customers), dtype=bool)
    for condition in filters:
        if check:
            condition.check(cells[condition.column])
        passes &= condition.matches(cells[condition.column])
    return passes
