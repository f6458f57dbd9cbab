"""Look keys up: the IDs by which one table refers to the rows of another."""

from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from churnlab.data.files.cells import DistinctValues, id_keys, loose_ids
from churnlab.record import Array

# The position of a key that is not found.
NOT_FOUND = -1


class KeyIndex:
    """The distinct keys of a column, ready for many look-ups.

    Attributes
    ----------
    rows
        For each distinct key, the first row that has it.
    repeated_rows
        The number of further rows, whose key an earlier one has.
    """

    def __init__(self, cells: pa.Array | pd.Series) -> None:
        values = DistinctValues(cells)
        key_of_value, keys = pd.factorize(_keys_of(values))
        key_of_row = key_of_value[values.codes]
        filled_rows = np.flatnonzero(key_of_row != NOT_FOUND)
        self._keys = pd.Index(keys, dtype=object)
        self.rows: Array = filled_rows[np.unique(key_of_row[filled_rows], return_index=True)[1]]
        self.repeated_rows = len(filled_rows) - len(self.rows)

    def __len__(self) -> int:
        return len(self._keys)

    def positions(self, cells: pa.Array | pd.Series) -> Array:
        """Return each cell's position among the distinct keys, or NOT_FOUND."""
        values = DistinctValues(cells)
        return np.asarray(self.positions_of_distinct(values)[values.codes])

    def positions_of_distinct(self, values: DistinctValues) -> Array:
        """Return the position of each distinct value among the keys, or NOT_FOUND.

        Case and leading zeros are ignored, unless that would confuse two of the keys.
        """
        keys = _keys_of(values)
        positions = self._keys.get_indexer(pd.Index(keys, dtype=object))
        is_unmatched = (positions == NOT_FOUND) & ~values.missing
        if is_unmatched.any() and self._loose_keys.is_unique:
            positions[is_unmatched] = self._loose_keys.get_indexer(_loosened(keys[is_unmatched]))
        return np.asarray(positions)

    def first_rows(self, cells: pa.Array | pd.Series) -> Array:
        """Return, for each cell, the first row that has its key, or NOT_FOUND."""
        return take_or(self.rows, self.positions(cells), NOT_FOUND)

    @cached_property
    def _loose_keys(self) -> pd.Index:
        return _loosened(self._keys.to_numpy())


def take_or(values: Array, positions: Array, otherwise: float) -> Array:
    """Return the values at some positions, and `otherwise` for NOT_FOUND."""
    return np.asarray(np.append(values, np.array(otherwise, values.dtype))[positions])


def _keys_of(values: DistinctValues) -> Array:
    """Return each distinct value in the form in which IDs are compared, or None if it is blank."""
    keys = id_keys(values.text).to_numpy(zero_copy_only=False)
    keys[values.missing] = None
    return np.asarray(keys)


def _loosened(keys: Array) -> pd.Index:
    return pd.Index(loose_ids(pd.Series(keys, dtype="str")).to_numpy(object), dtype=object)
