"""Data drift: how each column of a new file differs from the file that a run learned from.

A column has shifted if the customers have changed, which is worth a warning. It is broken if it no
longer means what it did, and scores from it would be wrong. `broken_columns` looks for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from churnlab.data.dataset import Dataset
from churnlab.data.encoding import category_keys
from churnlab.data.matching import NO_MATCH, match_customers
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column, Role
from churnlab.errors import InputError
from churnlab.explain.broken_columns import (
    describe_breakage,
    describe_same_customers_change,
    has_become_empty,
    scale_factor,
)
from churnlab.record import Array
from churnlab.text import format_number, format_percent, quote_names

DriftState = Literal["steady", "shifted", "broken"]
_SEVERITY: dict[DriftState, int] = {"steady": 0, "shifted": 1, "broken": 2}

# A column has shifted if its population stability index (PSI) is at least this large, and a
# chi-squared test is significant too.
NOTABLE_PSI = 0.05
# The tests' significance level, for all of a file's columns together, is one in this many.
_FILES_PER_FALSE_ALARM = 1000
# A larger file is sampled down to this many rows. More would show no other change that matters.
_MAX_ROWS = 100_000
# The chi-squared test needs this many expected customers in each group, so rarer groups are pooled.
_MIN_EXPECTED = 5
# The pool is left out if it expects fewer than this many.
_MIN_EXPECTED_IN_POOL = 2
# Numbers with more distinct values than this are grouped by deciles.
_MAX_BINS = 10

# These only choose how a shift is described: as a change this large in the share of blanks, as a
# change of scale by this factor, or as a change of the mean by this many standard deviations.
_NOTABLE_BLANK_CHANGE = 0.05
_NOTABLE_FACTOR = 1.4
_NOTABLE_MEAN_CHANGE = 0.05


@dataclass(frozen=True)
class ColumnDrift:
    """How one column of a new file differs from the training file's.

    Attributes
    ----------
    column : Column
        The column.
    psi : float
        The population stability index, which is 0 for equal distributions.
    state : {"steady", "shifted", "broken"}
        The finding. A broken column no longer means what it did.
    description : str
        The finding in words, as the rest of a sentence that starts with the column's name.
    compared_rows : tuple of ndarray
        The rows that were compared: those of the old file, and those of the new one.
    """

    column: Column
    psi: float
    state: DriftState
    description: str
    compared_rows: tuple[Array, Array] = field(compare=False)

    @property
    def severity(self) -> tuple[int, float]:
        """A key that sorts drifts from the mildest to the worst."""
        return _SEVERITY[self.state], self.psi

    @property
    def sentence(self) -> str:
        """The finding as a whole sentence."""
        return f"{quote_names([self.column.label])} {self.description}."


def find_drift(new: Dataset, old: Dataset, columns: Sequence[Column]) -> list[ColumnDrift]:
    """Compare some columns of a new file with the same columns of the training file.

    Parameters
    ----------
    new : Dataset
        The new file, after `conform_to_dataset`.
    old : Dataset
        The training file. Its source may offer several sets of rows to compare with, such as all
        customers and only the remaining ones. For each column, the most similar set counts.
    columns : sequence of Column
        The columns to compare.

    Returns
    -------
    list of ColumnDrift
        A finding for each of `columns`, in their order.
    """
    comparison = _FileComparison(new, old, len(columns))
    return [comparison.drift_of(column) for column in columns]


def raise_if_broken(drifts: Sequence[ColumnDrift], otherwise: str = "") -> None:
    """Raise an `InputError` that names every broken column, if there is any.

    `otherwise` ends the message's last sentence with a second way out, such as ", or accept them".
    """
    problems = [
        f"{quote_names([drift.column.name])} {drift.description}"
        for drift in drifts
        if drift.state == "broken"
    ]
    if problems:
        repair = f"Export the file like the first one{otherwise}."
        raise InputError(f"The result would be wrong: {'; '.join(problems)}. {repair}")


class _FileComparison:
    """Two files, with the samples of their rows on which every column is compared."""

    def __init__(self, new: Dataset, old: Dataset, column_count: int) -> None:
        source = old.source
        self._new = new
        self._old = old
        self._column_count = column_count
        self._new_rows = subsample_rows(source.drift_row_sets(new)[0], _MAX_ROWS)
        self._old_row_sets = [
            subsample_rows(rows, _MAX_ROWS) for rows in source.drift_row_sets(old)
        ]
        self._all_old_rows = subsample_rows(np.arange(old.row_count), _MAX_ROWS)
        # For each of the new rows, the same customer's row in the old file.
        if new.ids is not None and old.ids is not None and not source.is_built:
            self._matched_old_rows = match_customers(new, old)[self._new_rows]
        else:
            self._matched_old_rows = np.full(len(self._new_rows), NO_MATCH)

    def drift_of(self, column: Column) -> ColumnDrift:
        """Return the finding for one column."""
        new = _take(self._new.column_values(column), self._new_rows)
        old = self._old.column_values(column)
        if column.dates or self._old.source.changes_with_time(column):
            rows = (self._old_row_sets[0], self._new_rows)
            if column.dates and has_become_empty(new, old):
                return ColumnDrift(column, 0.0, "broken", "is empty, or holds no dates", rows)
            return ColumnDrift(
                column, 0.0, "steady", "changes with time, and is not compared", rows
            )
        shifts = [self._shift(column, new, old, old_rows) for old_rows in self._old_row_sets]
        mildest = min(shifts, key=lambda drift: drift.severity)
        breakage = describe_breakage(column, new, _take(old, self._all_old_rows))
        if breakage is None:
            breakage = describe_same_customers_change(new, old, self._matched_old_rows)
        if breakage is None:
            return mildest
        return replace(mildest, state="broken", description=breakage)

    def _shift(
        self, column: Column, new: pd.Series, old: pd.Series, old_rows: Array
    ) -> ColumnDrift:
        """Test whether the new values are distributed like those in one set of the old rows."""
        reference = _take(old, old_rows)
        rows = (old_rows, self._new_rows)
        psi, p_value = _psi_and_p_value(new, reference)
        # The Bonferroni correction, for testing many columns.
        max_p_value = 1 / (_FILES_PER_FALSE_ALARM * self._column_count)
        if psi < NOTABLE_PSI or p_value > max_p_value:
            return ColumnDrift(column, psi, "steady", "has not clearly changed", rows)
        return ColumnDrift(column, psi, "shifted", _describe_shift(column, new, reference), rows)


def _take(values: pd.Series, rows: Array) -> pd.Series:
    """Return the values in some distinct rows. Over thousands of columns, `iloc` would be slow."""
    if len(rows) == len(values) and np.array_equal(rows, np.arange(len(rows))):
        return values
    return pd.Series(values.array[rows], copy=False)


def _psi_and_p_value(new: pd.Series, old: pd.Series) -> tuple[float, float]:
    """Return the population stability index, and the p-value of a chi-squared test."""
    no_difference = (0.0, 1.0)
    if not (len(new) and len(old)):
        return no_difference

    def expected_in_smaller_file(counts: Array) -> Array:
        return np.asarray(counts.sum(axis=0) * min(len(new), len(old)) / counts.sum())

    # The contingency table has a row for each file, and a column for each group of values.
    _, counts = _count_by_group(new, old)
    is_rare = expected_in_smaller_file(counts) < _MIN_EXPECTED
    counts = np.column_stack([counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)])
    counts = counts[:, expected_in_smaller_file(counts) >= _MIN_EXPECTED_IN_POOL]
    if counts.shape[1] < 2 or not counts.sum(axis=1).all():
        return no_difference
    # Half a customer more in each group keeps the logarithm finite.
    smoothed = counts + 0.5
    new_shares, old_shares = smoothed / smoothed.sum(axis=1, keepdims=True)
    psi = ((new_shares - old_shares) * np.log(new_shares / old_shares)).sum()
    return float(psi), _chi_squared_p_value(counts)


def _chi_squared_p_value(counts: Array) -> float:
    """Return the p-value of SciPy's `chi2_contingency`, whose checks take many times as long."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    degrees_of_freedom = counts.shape[1] - 1
    differences = np.abs(counts - expected)
    if degrees_of_freedom == 1:
        # This is Yates' correction for continuity.
        differences = (differences - 0.5).clip(0)
    return float(chdtrc(degrees_of_freedom, (differences**2 / expected).sum()))


def _count_by_group(new: pd.Series, old: pd.Series) -> tuple[Array, Array]:
    """Count the customers by category, or by decile of the old numbers. Blanks are a group too.

    The result is each group's key or upper edge, and a row of counts for each file, the new first.
    """
    if pd.api.types.is_float_dtype(old):
        sorted_numbers = [np.sort(values.to_numpy()) for values in (new, old)]
        # Sorting and searching put NaN last.
        edges = np.append(_bin_edges(sorted_numbers[1]), [np.inf, np.nan])
        up_to_edges = [np.searchsorted(numbers, edges, side="right") for numbers in sorted_numbers]
        return edges, np.diff(up_to_edges, prepend=0)
    new_keys, new_positions = category_keys(new)
    old_keys, old_positions = category_keys(old)
    group_of_key, groups = pd.factorize(np.concatenate([new_keys, old_keys]))
    groups_of_rows = (group_of_key[new_positions], group_of_key[len(new_keys) + old_positions])
    return groups, np.array([np.bincount(group, minlength=len(groups)) for group in groups_of_rows])


def _bin_edges(sorted_numbers: Array) -> Array:
    known = sorted_numbers[: np.searchsorted(sorted_numbers, np.nan)]
    if np.count_nonzero(np.diff(known)) >= _MAX_BINS:
        known = known[np.rint(np.arange(1, _MAX_BINS) / _MAX_BINS * (len(known) - 1)).astype(int)]
    return np.unique(known)


def _describe_shift(column: Column, new: pd.Series, old: pd.Series) -> str:
    """Describe the most telling change in a column that has shifted."""
    new_blank_share = new.isna().mean()
    old_blank_share = old.isna().mean()
    if abs(new_blank_share - old_blank_share) > _NOTABLE_BLANK_CHANGE:
        return (
            f"is empty for {format_percent(new_blank_share)} of customers, "
            f"and was for {format_percent(old_blank_share)}"
        )
    if column.role is Role.NUMBER:
        return _describe_number_shift(new, old)
    return _describe_category_shift(new, old)


def _describe_number_shift(new: pd.Series, old: pd.Series) -> str:
    factor = scale_factor(new.to_numpy(), old.to_numpy())
    if factor and not 1 / _NOTABLE_FACTOR < factor < _NOTABLE_FACTOR:
        return f"is {format_number(factor)} times what it was, which may be another unit"
    if abs(new.mean() - old.mean()) < _NOTABLE_MEAN_CHANGE * old.std():
        return "is spread differently"
    return f"averages {format_number(new.mean())}, and averaged {format_number(old.mean())}"


def _describe_category_shift(new: pd.Series, old: pd.Series) -> str:
    """Name the category whose share has grown most."""
    groups, counts = _count_by_group(new, old)
    shares = counts / counts.sum(axis=1, keepdims=True)
    position = np.argmax(shares[0] - shares[1])
    key = groups[position]
    new_share = shares[0, position]
    old_share = shares[1, position]
    if key:
        keys, _ = category_keys(new)
        # The first key stands for blanks, and the categories follow it.
        category = new.cat.categories[list(keys).index(key) - 1]
        value = quote_names([str(category)])
    else:
        value = "empty"
    before = f"and was for {format_percent(old_share)}" if old_share else "a new value"
    return f"is {value} for {format_percent(new_share)} of customers, {before}"
