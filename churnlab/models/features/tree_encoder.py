"""The matrix for trees: numbers as they are, with their gaps, and one column for each category."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.encoding import category_keys, level_positions, row_levels
from churnlab.models.features.combinations import (
    Combination,
    LabelledRows,
    RateTable,
    apply_formula,
    value_keys,
)
from churnlab.record import Array, Record
from churnlab.segments.segmenter import AnySegmenter

# Trees cut a category with up to this many values by its values. A larger one is target encoded.
MAX_CUT_LEVELS = 32
_MAX_LEVELS = 20_000
# The rates that put a category's values in order are smoothed with this many average rows.
_PRIOR_ROWS = 20


class TreeColumn(Record):
    """One of the file's columns, as one column of the matrix.

    Attributes
    ----------
    name
        The column's name.
    levels
        None for a number. For a category, the keys of its values, each of which becomes its
        position here. A few values stand in the order of their outcome rates, so that a cut
        between two numbers makes sense, and many stand with the commonest first.
    """

    name: str
    levels: tuple[str, ...] | None = None

    @classmethod
    def fit(cls, name: str, values: pd.Series, labels: Array) -> Self:
        """Learn a category's values and their order. There is nothing to learn about a number."""
        if pd.api.types.is_float_dtype(values):
            return cls(name=name)
        levels, level_of_row = row_levels(values)
        counts = np.bincount(level_of_row)
        kept = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MAX_LEVELS)]
        if len(kept) <= MAX_CUT_LEVELS:
            effects = np.bincount(level_of_row, labels - labels.mean()) / (counts + _PRIOR_ROWS)
            kept = kept[np.argsort(effects[kept], kind="stable")]
        return cls(name=name, levels=tuple(levels[kept]))

    @property
    def level_count(self) -> int:
        """The number of a category's values, or 0 for a number."""
        return len(self.levels or ())

    def transform(self, values: pd.Series) -> Array:
        """Return each row's number. A value of a category that was never seen is NaN."""
        if self.levels is None:
            return np.asarray(values.to_numpy())
        keys, key_of_row = category_keys(values)
        positions = level_positions(keys, self.levels)
        return np.asarray(np.where(positions < 0, np.nan, positions)[key_of_row])


class DerivedColumn(Record):
    """A combination, as it was fitted for one fold.

    Attributes
    ----------
    combination
        What it is made of.
    rates
        For target encoding, each key's figures. They fill two columns: an effect and a count.
    """

    combination: Combination
    rates: RateTable | None = None

    @property
    def width(self) -> int:
        """The number of columns that it takes in the matrix."""
        return 2 if self.rates else 1

    def transform(self, sources: Array) -> Array:
        """Return its columns, given those that it is made of."""
        if self.rates:
            return self.rates.transform(value_keys(sources))
        return apply_formula(self.combination.operation, sources[:, :1], sources[:, 1:])


class TreeEncoder(Record):
    """One fold's encoder for trees. Its columns stand in the matrix in the order of the attributes.

    Attributes
    ----------
    columns
        The file's columns.
    segmenter
        The memberships of the segments that the analyst asked to add.
    derived
        The target encoding of each category with many values, and then any other combinations.
    """

    columns: tuple[TreeColumn, ...]
    segmenter: AnySegmenter | None = None
    derived: tuple[DerivedColumn, ...] = ()

    @classmethod
    def fit_transform(
        cls,
        frame: pd.DataFrame,
        names: Sequence[str],
        rows: LabelledRows,
        segmenter: AnySegmenter | None = None,
        combinations: Sequence[Combination] = (),
    ) -> tuple[Self, Array]:
        """Learn an encoder of the named columns, and return it with the matrix of these rows.

        In that matrix, no row's target encoding depends on its own customer's outcomes.
        """
        columns = [TreeColumn.fit(name, frame[name], rows.labels) for name in names]
        encoder = cls(columns=columns, segmenter=segmenter)
        plain = encoder.transform(frame)
        many_valued = [
            Combination(operation="values", columns=(column.name,))
            for column in columns
            if column.level_count > MAX_CUT_LEVELS
        ]

        derived = []
        blocks = [plain]
        for combination in (*many_valued, *combinations):
            sources = plain[:, [names.index(name) for name in combination.columns]]
            if combination.operation == "values":
                rates, block = RateTable.fit_transform(value_keys(sources), rows)
                derived.append(DerivedColumn(combination=combination, rates=rates))
            else:
                derived.append(DerivedColumn(combination=combination))
                block = derived[-1].transform(sources)
            blocks.append(block)
        return encoder.replace(derived=derived), np.hstack(blocks, dtype=np.float32)

    @property
    def width(self) -> int:
        """The number of columns in the matrix."""
        return self._plain_width + sum(column.width for column in self.derived)

    @property
    def categories(self) -> tuple[int, ...]:
        """The positions of the categories that trees cut by their values. Two need no such cut."""
        return tuple(
            position
            for position, column in enumerate(self.columns)
            if 2 < column.level_count <= MAX_CUT_LEVELS
        )

    def spans(self) -> dict[str | None, list[int]]:
        """Return the position of each of the file's columns, and under None those of segments."""
        spans: dict[str | None, list[int]] = {
            column.name: [position] for position, column in enumerate(self.columns)
        }
        if self.segmenter:
            spans[None] = list(range(len(self.columns), self._plain_width))
        return spans

    def sources(self) -> list[tuple[str | None, ...]]:
        """Return for each column of the matrix the keys of `spans` that it is made of."""
        sources: list[tuple[str | None, ...]] = [(column.name,) for column in self.columns]
        sources += [(None,)] * (self._plain_width - len(self.columns))
        for column in self.derived:
            sources += [column.combination.columns] * column.width
        return sources

    def transform(self, frame: pd.DataFrame) -> Array:
        """Return the rows' float32 matrix, in which a missing value is NaN."""
        # Writing by column is quickest in Fortran order, and the models read rows in C order.
        matrix = np.empty((len(frame), self.width), np.float32, order="F")
        numbers = {}
        for position, column in enumerate(self.columns):
            if column.levels is None:
                numbers[column.name] = position
            else:
                matrix[:, position] = column.transform(frame[column.name])
        matrix[:, list(numbers.values())] = frame[list(numbers)].to_numpy(np.float32)
        if self.segmenter:
            matrix[:, self.spans()[None]] = self.segmenter.customer_memberships(frame)
        self.update_derived(matrix)
        return np.ascontiguousarray(matrix)

    def update_derived(self, matrix: Array) -> None:
        """Work out a matrix's derived columns anew, in place, from the file's columns in it."""
        positions = {column.name: position for position, column in enumerate(self.columns)}
        start = self._plain_width
        for column in self.derived:
            sources = matrix[:, [positions[name] for name in column.combination.columns]]
            matrix[:, start : start + column.width] = column.transform(sources)
            start += column.width

    @property
    def _plain_width(self) -> int:
        return len(self.columns) + (self.segmenter.segment_count if self.segmenter else 0)
