"""The space in which customers are compared, made from columns of numbers and of text."""

from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.encoding import NumberEncoder, TableEncoder
from churnlab.record import Array, Record
from churnlab.segments.levenshtein import SpellingEmbedding

# Numbers are clipped at this many standard deviations. Otherwise a handful of extreme customers
# would take a cluster of their own.
_MAX_DEVIATIONS = 3.0


class Embedding(Record):
    """Turns customers into points: numbers are standardised, and categories one-hot encoded.

    Different categories then add 2 to a squared distance, which is what one standardised number
    adds on average.

    Attributes
    ----------
    encoder : TableEncoder
        Encodes the numbers, and the one-hot categories.
    spellings : tuple of SpellingEmbedding
        Encodes each category that is compared by Levenshtein distance. These axes come last.
    """

    encoder: TableEncoder
    spellings: tuple[SpellingEmbedding, ...] = ()

    @classmethod
    def fit(cls, frame: pd.DataFrame, by_spelling: bool = False) -> Self:
        """Learn an embedding of all of a table's columns.

        Parameters
        ----------
        frame : DataFrame
            The customers, with columns of numbers and of categories.
        by_spelling : bool, optional
            Whether categories are compared by their Levenshtein distance.

        Returns
        -------
        Embedding
        """
        text_columns = list(frame.select_dtypes("category")) if by_spelling else []
        spellings = tuple(SpellingEmbedding.fit(name, frame[name]) for name in text_columns)
        return cls(encoder=TableEncoder.fit(frame.drop(columns=text_columns)), spellings=spellings)

    @property
    def columns(self) -> list[str]:
        """The names of the columns that the embedding reads, in the order of their axes."""
        return [part.name for part in (*self.encoder.codes, *self.spellings)]

    def axis_columns(self) -> Array:
        """Return for each axis the position in `columns` of the column that it comes from."""
        widths = [
            1 if isinstance(encoder, NumberEncoder) else encoder.width
            for encoder in self.encoder.codes
        ]
        widths += [spelling.width for spelling in self.spellings]
        return np.repeat(np.arange(len(self.columns)), widths)

    def embed(self, frame: pd.DataFrame) -> Array:
        """Return each customer's point, as a matrix of shape (n_customers, n_axes)."""
        matrix = self.encoder.transform(frame)
        # A number may have a second column, its missing-value indicator. That is dropped, as
        # customers should not form a segment because the same cells are empty.
        is_kept = np.ones(matrix.shape[1], dtype=bool)
        spans = self.encoder.column_slices()
        for encoder in self.encoder.codes:
            if isinstance(encoder, NumberEncoder):
                span = spans[encoder.name]
                is_kept[span.start + 1 : span.stop] = False
        encoded = matrix if is_kept.all() else matrix.compress(is_kept, axis=1)
        encoded.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS, out=encoded)
        spelled = [spelling.transform(frame[spelling.name]) for spelling in self.spellings]
        return np.hstack([encoded, *spelled]) if spelled else encoded
