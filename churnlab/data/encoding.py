"""From typed columns to a matrix. A fitted encoder is plain data, and travels with its model."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.files.cells import value_key
from churnlab.record import Array, Record

MAX_LEVELS = 40


class NumberEncoder(Record):
    """One standardised column, with a second that marks the gaps if there were any to learn from."""

    name: str
    fill: float
    centre: float
    scale: float
    marks_missing: bool

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        numbers = values.to_numpy()
        gaps = np.isnan(numbers)
        known = np.zeros(1) if gaps.all() else numbers[~gaps]
        low, high = known.min(), known.max()
        # A flag stays 0 or 1: standardised, a rare one would outweigh every other column.
        flag = ((known == low) | (known == high)).all()
        centre, scale = (low, high - low) if flag else (known.mean(), known.std())
        return cls(
            name=name,
            fill=np.median(known),
            centre=centre,
            scale=scale or 1.0,
            marks_missing=gaps.any(),
        )

    @property
    def width(self) -> int:
        return 1 + self.marks_missing

    def write(self, values: pd.Series, out: Array) -> None:
        numbers = values.to_numpy()
        gaps = np.isnan(numbers)
        out[:, 0] = ((np.where(gaps, self.fill, numbers) - self.centre) / self.scale).clip(
            -1e6, 1e6
        )
        if self.marks_missing:
            out[:, 1] = gaps


class CategoryEncoder(Record):
    """One 0/1 column for each common value, where "" is a blank. A rare or unseen value is 0 in all of them."""

    name: str
    levels: tuple[str, ...]

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        return cls(name=name, levels=common_levels(values, min_count=3))

    @property
    def width(self) -> int:
        return len(self.levels)

    def write(self, values: pd.Series, out: Array) -> None:
        keys, positions = category_keys(values)
        out[:] = level_positions(keys, self.levels)[positions, None] == np.arange(self.width)


class TableEncoder(Record):
    codes: tuple[NumberEncoder | CategoryEncoder, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> Self:
        kinds = {True: NumberEncoder.fit, False: CategoryEncoder.fit}
        return cls(
            codes=tuple(kinds[pd.api.types.is_float_dtype(v)](name, v) for name, v in frame.items())
        )

    @property
    def width(self) -> int:
        return sum(code.width for code in self.codes)

    def column_slices(self) -> dict[str, slice]:
        """Where each source column lies in the matrix."""
        ends = np.cumsum([code.width for code in self.codes]).tolist()
        return {
            code.name: slice(end - code.width, end)
            for code, end in zip(self.codes, ends, strict=True)
        }

    def transform(self, frame: pd.DataFrame) -> Array:
        # Columns are written fastest, and rows read fastest, where they lie in one piece.
        matrix = np.zeros((len(frame), self.width), dtype=np.float32, order="F")
        for code, span in zip(self.codes, self.column_slices().values(), strict=True):
            code.write(frame[code.name], matrix[:, span])
        return np.ascontiguousarray(matrix)


def common_levels(values: pd.Series, min_count: int) -> tuple[str, ...]:
    """The keys of the commonest categories, among those in at least so many rows."""
    levels, level = row_levels(values)
    counts = np.bincount(level)
    commonest = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return tuple(levels[commonest[counts[commonest] >= min_count]]) or ("",)


def row_levels(values: pd.Series) -> tuple[Array, Array]:
    """The distinct keys in order, and each row's position among them."""
    keys, positions = category_keys(values)
    levels, level = np.unique(keys, return_inverse=True)
    return levels, level[positions]


def level_positions(keys: Array, levels: Sequence[str]) -> Array:
    """Each key's position among the levels, or -1."""
    place = {level: position for position, level in enumerate(levels)}
    return np.array([place.get(key, -1) for key in keys])


def category_keys(values: pd.Series) -> tuple[Array, Array]:
    """The key of each category, after "" for a blank, and each row's position among them."""
    keys = np.array(["", *map(value_key, values.array.categories.tolist())], dtype=object)
    return keys, values.array.codes.astype(np.intp) + 1
