"""From typed columns to a matrix. A fitted encoder is plain data, and travels with its model."""

from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.cells import value_key
from churnlab.record import Array, Record

MOST_LEVELS = 40


class NumberCode(Record):
    """One standardised column, with a second that marks the gaps if there were any to learn from."""

    name: str
    fill: float
    centre: float
    scale: float
    marks_missing: bool

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        known = values.dropna().to_numpy() if values.notna().any() else np.zeros(1)
        low, high = known.min(), known.max()
        # A flag stays 0 or 1: standardised, a rare one would outweigh every other column.
        flag = np.isin(known, (low, high)).all()
        centre, scale = (low, high - low) if flag else (known.mean(), known.std())
        return cls(name=name, fill=np.median(known), centre=centre, scale=scale or 1.0, marks_missing=values.hasnans)

    @property
    def width(self) -> int:
        return 1 + self.marks_missing

    def write(self, values: pd.Series, out: Array) -> None:
        out[:, 0] = ((values.fillna(self.fill).to_numpy() - self.centre) / self.scale).clip(-1e6, 1e6)
        if self.marks_missing:
            out[:, 1] = values.isna().to_numpy()


class CategoryCode(Record):
    """One 0/1 column for each common value, where "" is a blank. A rare or unseen value is 0 in all of them."""

    name: str
    levels: tuple[str, ...]

    @classmethod
    def fit(cls, name: str, values: pd.Series) -> Self:
        return cls(name=name, levels=common_levels(values, least=3))

    @property
    def width(self) -> int:
        return len(self.levels)

    def write(self, values: pd.Series, out: Array) -> None:
        keys, positions = category_keys(values)
        level = pd.Index(self.levels).get_indexer(keys)[positions]
        out[level >= 0, level[level >= 0]] = 1


class Encoder(Record):
    codes: tuple[NumberCode | CategoryCode, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame) -> Self:
        kinds = {True: NumberCode.fit, False: CategoryCode.fit}
        return cls(codes=tuple(kinds[pd.api.types.is_float_dtype(v)](name, v) for name, v in frame.items()))

    def spans(self) -> dict[str, slice]:
        """Where each source column lies in the matrix."""
        ends = np.cumsum([code.width for code in self.codes]).tolist()
        return {code.name: slice(end - code.width, end) for code, end in zip(self.codes, ends, strict=True)}

    def transform(self, frame: pd.DataFrame) -> Array:
        matrix = np.zeros((len(frame), sum(code.width for code in self.codes)), dtype=np.float32)
        for code, span in zip(self.codes, self.spans().values(), strict=True):
            code.write(frame[code.name], matrix[:, span])
        return matrix


def common_levels(values: pd.Series, least: int) -> tuple[str, ...]:
    """The keys of the commonest categories, among those in at least so many rows."""
    keys, positions = category_keys(values)
    counts = pd.Series(np.bincount(positions, minlength=len(keys))).groupby(keys).sum()
    return tuple(counts[counts >= least].sort_values(ascending=False, kind="stable").head(MOST_LEVELS).index) or ("",)


def category_keys(values: pd.Series) -> tuple[Array, Array]:
    """The key of each category, after "" for a blank, and each row's position among them."""
    keys = np.array(["", *map(value_key, values.cat.categories.tolist())], dtype=object)
    return keys, values.cat.codes.to_numpy().astype(np.intp) + 1
