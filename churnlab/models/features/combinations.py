"""Columns that are made of others: a formula of two numbers, or the outcome rate of some values.

A tree cuts one column at a time, so it needs many cuts to see a ratio, or a pair of rare values.
`training/tuning/combination_search.py` finds the combinations that are worth a column.
"""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import ConfigDict

from churnlab.record import Array, Record

Operation = Literal["difference", "sum", "ratio", "product", "values"]

FORMULAS: dict[Operation, np.ufunc] = {
    "difference": np.subtract,
    "sum": np.add,
    "ratio": np.divide,
    "product": np.multiply,
}

# A ratio to zero is infinite. It becomes this, which still lies beyond all others.
_MAX_RESULT = 1e30
# A rate is smoothed with this many rows at the base rate, so that a rare value says little.
_PRIOR_ROWS = 15
_MAX_STORED_KEYS = 20_000
# A training row's rate comes from the customers in the other parts, of this many.
_PARTS = 10
_KEY_TYPE = "<u8"
_NUMBER_TYPE = "<f4"


class Combination(Record):
    """A new column, by the names of the file's columns that it is made of.

    Attributes
    ----------
    operation
        A formula of two numbers, or "values" for target encoding the values of one column, or the
        pairs of values of two.
    columns
        The names of those columns.
    """

    operation: Operation
    columns: tuple[str, ...]


class LabelledRows(NamedTuple):
    """What target encoding must know about the rows that it learns from.

    Attributes
    ----------
    labels, customer
        Each row's outcome, as 0 or 1, and the number of its customer.
    """

    labels: Array
    customer: Array


class RateTable(Record):
    """The outcome rate and the number of rows of each key, as `value_keys` makes them.

    Attributes
    ----------
    keys
        The commonest keys in rising order, as little-endian 64-bit whole numbers.
    effects, counts
        How far each key's smoothed rate lies above the overall rate, and its number of rows. Both
        are little-endian 32-bit floats.
    """

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    keys: bytes
    effects: bytes
    counts: bytes

    @classmethod
    def fit_transform(cls, keys: Array, rows: LabelledRows) -> tuple[Self, Array]:
        """Learn the table, and return it with the effect and the count of each of these rows.

        A row's own figures leave its customer out, as they would otherwise give its outcome away.
        """
        distinct, key_of_row = np.unique(keys, return_inverse=True)
        cell = key_of_row * _PARTS + rows.customer % _PARTS
        cell_count = len(distinct) * _PARTS
        rows_by_cell = np.bincount(cell, minlength=cell_count)
        excess_by_cell = np.bincount(cell, rows.labels - rows.labels.mean(), cell_count)
        counts = rows_by_cell.reshape(-1, _PARTS).sum(axis=1)
        excess = excess_by_cell.reshape(-1, _PARTS).sum(axis=1)

        kept = np.sort(np.argsort(-counts, kind="stable")[:_MAX_STORED_KEYS])
        table = cls(
            keys=distinct[kept].astype(_KEY_TYPE).tobytes(),
            effects=(excess / (counts + _PRIOR_ROWS))[kept].astype(_NUMBER_TYPE).tobytes(),
            counts=counts[kept].astype(_NUMBER_TYPE).tobytes(),
        )
        other_rows = counts[key_of_row] - rows_by_cell[cell]
        other_excess = excess[key_of_row] - excess_by_cell[cell]
        figures = np.column_stack([other_excess / (other_rows + _PRIOR_ROWS), other_rows])
        # The table has forgotten the rarest keys, so no training row may know them either.
        return table, figures * np.isin(key_of_row, kept)[:, None]

    def transform(self, keys: Array) -> Array:
        """Return the effect and the count of each key. Both are 0 for one that was never seen."""
        known = np.frombuffer(self.keys, _KEY_TYPE)
        position = np.searchsorted(known, keys).clip(max=len(known) - 1)
        effects = np.frombuffer(self.effects, _NUMBER_TYPE)[position]
        counts = np.frombuffer(self.counts, _NUMBER_TYPE)[position]
        return np.column_stack([effects, counts]) * (known[position] == keys)[:, None]


def apply_formula(operation: Operation, first: Array, second: Array) -> Array:
    """Return a formula's result for each row. It is NaN if a number is missing, and for 0 / 0."""
    with np.errstate(all="ignore"):
        return np.asarray(FORMULAS[operation](first, second).clip(-_MAX_RESULT, _MAX_RESULT))


def value_keys(columns: Array) -> Array:
    """Return a whole number for each row of one or two float32 columns, equal where the row is."""
    # Every NaN gets the same bits, and adding 0 gives -0 those of 0.
    bits = (np.nan_to_num(columns, nan=np.inf) + np.float32(0)).view(np.uint32).astype(np.uint64)
    return np.asarray(bits[:, 0] << np.uint64(32) | bits[:, -1])
