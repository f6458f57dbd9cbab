"""Turn typed columns into a matrix: standardised numbers and one-hot categories.

A fitted encoder is plain data, which is stored with its model. Categories are compared by their
`value_key`, called a key here, so that a later file may spell them differently. A level is a key
that has a column of its own.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.files.cells import value_key
from churnlab.record import Array, Record

# At most this many categories of a column are one-hot encoded.
MAX_LEVELS = 40
# A category with fewer rows than this gets no column.
_MIN_LEVEL_ROWS = 3
# This keeps a wild value in a later file from overflowing a model's arithmetic.
_MAX_STANDARDISED = 1e6
_CELLS_PER_BLOCK = 200_000


class NumberEncoder(Record):
    """Standardises one column of numbers, and fills its gaps.

    Attributes
    ----------
    name
        The column's name.
    fill
        The median, which stands in for a missing value.
    centre, scale
        What is subtracted from each value, and what it is then divided by.
    marks_missing
        Whether a second column marks the gaps. It does if the training rows had any.
    """

    name: str
    fill: float
    centre: float
    scale: float
    marks_missing: bool

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        """Learn the median, the mean and the standard deviation of a column."""
        numbers = values.to_numpy()
        is_missing = np.isnan(numbers)
        known = np.zeros(1) if is_missing.all() else numbers[~is_missing]
        low = known.min()
        high = known.max()
        if ((known == low) | (known == high)).all():
            # Two values become 0 and 1. Standardised, a rare flag would outweigh other columns.
            centre = low
            scale = high - low
        else:
            centre = known.mean()
            scale = known.std()
        return cls(
            name=name,
            fill=_median(known),
            centre=centre,
            scale=scale or 1.0,
            marks_missing=is_missing.any(),
        )

    @property
    def width(self) -> int:
        """The number of columns that this encoder takes in the matrix."""
        return 2 if self.marks_missing else 1


class CategoryEncoder(Record):
    """One-hot encodes the common values of a category. A rare or unseen value is 0 in all columns.

    Attributes
    ----------
    name
        The column's name.
    levels
        The keys that get a column each, commonest first. A blank has the key "".
    """

    name: str
    levels: tuple[str, ...]

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        """Learn which values of a column are common."""
        return cls(name=name, levels=common_levels(values, min_count=_MIN_LEVEL_ROWS))

    @property
    def width(self) -> int:
        """The number of columns that this encoder takes in the matrix."""
        return len(self.levels)

    def write(self, values: pd.Series, out: Array) -> None:
        """Encode a column into `out`, which is its part of a matrix of zeros."""
        keys, key_of_row = category_keys(values)
        level_of_row = level_positions(keys, self.levels)[key_of_row]
        rows = np.flatnonzero(level_of_row >= 0)
        out[rows, level_of_row[rows]] = 1


class TableEncoder(Record):
    """Encodes a frame of typed columns as one matrix.

    Attributes
    ----------
    codes
        The encoder of each column, in the matrix's order.
    """

    codes: tuple[NumberEncoder | CategoryEncoder, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> Self:
        """Fit an encoder to each column. Floats are numbers, and all others must be categorical."""
        encoders: list[NumberEncoder | CategoryEncoder] = []
        for name, values in frame.items():
            if pd.api.types.is_float_dtype(values):
                encoders.append(NumberEncoder.fit(name, values))
            else:
                encoders.append(CategoryEncoder.fit(name, values))
        return cls(codes=tuple(encoders))

    @property
    def width(self) -> int:
        """The number of columns in the matrix."""
        return sum(encoder.width for encoder in self.codes)

    def column_slices(self) -> dict[str, slice]:
        """Return where each of the frame's columns lies in the matrix, by its name."""
        slices = {}
        start = 0
        for encoder in self.codes:
            slices[encoder.name] = slice(start, start + encoder.width)
            start += encoder.width
        return slices

    def transform(self, frame: pd.DataFrame) -> Array:
        """Encode a frame that has the fitted columns, in any order, as a float32 matrix."""
        # Writing by column is quickest in Fortran order, and the models read rows in C order.
        matrix = np.zeros((len(frame), self.width), dtype=np.float32, order="F")
        slices = self.column_slices()
        numbers = [encoder for encoder in self.codes if isinstance(encoder, NumberEncoder)]
        per_block = 1 + _CELLS_PER_BLOCK // max(len(frame), 1)
        for start in range(0, len(numbers), per_block):
            block = numbers[start : start + per_block]
            positions = np.array([slices[encoder.name].start for encoder in block])
            _write_numbers(block, frame, matrix, positions)
        for encoder in self.codes:
            if isinstance(encoder, CategoryEncoder):
                encoder.write(frame[encoder.name], matrix[:, slices[encoder.name]])
        return np.ascontiguousarray(matrix)


def _write_numbers(
    encoders: Sequence[NumberEncoder], frame: pd.DataFrame, matrix: Array, positions: Array
) -> None:
    """Encode several columns of numbers at once, into the matrix's columns at these positions."""
    numbers = frame[[encoder.name for encoder in encoders]].to_numpy(float, copy=True)
    is_missing = np.isnan(numbers)
    np.copyto(numbers, [encoder.fill for encoder in encoders], where=is_missing)
    numbers -= [encoder.centre for encoder in encoders]
    numbers /= [encoder.scale for encoder in encoders]
    matrix[:, positions] = numbers.clip(-_MAX_STANDARDISED, _MAX_STANDARDISED, out=numbers)
    is_marked = np.array([encoder.marks_missing for encoder in encoders])
    matrix[:, positions[is_marked] + 1] = is_missing[:, is_marked]


def _median(numbers: Array) -> float:
    """Return NumPy's `median`, by sorting, which modern processors do faster than partitioning."""
    ordered = np.sort(numbers)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def common_levels(values: pd.Series, min_count: int) -> tuple[str, ...]:
    """Return the keys of the commonest categories that are in at least `min_count` rows.

    If there is none, the result is the blank's key, so that a column always has a level.
    """
    levels, level_of_row = row_levels(values)
    counts = np.bincount(level_of_row)
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    frequent = commonest[counts[commonest] >= min_count]
    return tuple(levels[frequent]) or ("",)


def row_levels(values: pd.Series) -> tuple[Array, Array]:
    """Return a category's distinct keys in sorted order, and each row's position among them."""
    keys, key_of_row = category_keys(values)
    levels, level_of_key = np.unique(keys, return_inverse=True)
    return levels, level_of_key[key_of_row]


def level_positions(keys: Array, levels: Sequence[str]) -> Array:
    """Return each key's position among the levels, or -1 if it is not one of them."""
    positions = {level: position for position, level in enumerate(levels)}
    return np.array([positions.get(key, -1) for key in keys])


def category_keys(values: pd.Series) -> tuple[Array, Array]:
    """Return the keys of a categorical column, and each row's position among them.

    The first key is "", for the blanks. One follows for each category, so keys may repeat.
    """
    keys = np.array(["", *map(value_key, values.array.categories.tolist())], dtype=object)
    return keys, values.array.codes.astype(np.intp) + 1
