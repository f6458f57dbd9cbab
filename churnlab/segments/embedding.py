"""The space in which customers are compared, made from mixed columns."""

from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.encoding import NumberEncoder, TableEncoder
from churnlab.record import Array, Record
from churnlab.segments.levenshtein import Spelling

# In standard deviations. Without a limit, a handful of extreme customers takes a cluster of its own.
_LIMIT = 3.0


class Embedding(Record):
    """Two customers in different categories are as far apart as two typical customers are on one number."""

    encoder: TableEncoder
    spellings: tuple[Spelling, ...] = ()

    @classmethod
    def fit(cls, frame: pd.DataFrame, by_spelling: bool = False) -> Self:
        text = list(frame.select_dtypes("category")) if by_spelling else []
        spellings = tuple(Spelling.fit(name, frame[name]) for name in text)
        return cls(encoder=TableEncoder.fit(frame.drop(columns=text)), spellings=spellings)

    @property
    def columns(self) -> list[str]:
        return [part.name for part in (*self.encoder.codes, *self.spellings)]

    def axis_columns(self) -> Array:
        """For each axis, the position in `columns` of the column that it comes from."""
        widths = [
            1 if isinstance(code, NumberEncoder) else code.width for code in self.encoder.codes
        ]
        return np.repeat(
            np.arange(len(self.columns)), widths + [len(text.places[0]) for text in self.spellings]
        )

    def embed(self, frame: pd.DataFrame) -> Array:
        matrix = self.encoder.transform(frame)
        # Gaps are filled, not marked: customers should not form a segment because the same cells are empty.
        keep = np.ones(matrix.shape[1], dtype=bool)
        for code, span in zip(
            self.encoder.codes, self.encoder.column_slices().values(), strict=True
        ):
            keep[span.start + 1 : span.stop] = not isinstance(code, NumberEncoder)
        spelled = [text.transform(frame[text.name]) for text in self.spellings]
        return np.hstack([matrix[:, keep].clip(-_LIMIT, _LIMIT), *spelled])
