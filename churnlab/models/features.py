"""The matrix that one fold's classifiers see: encoded columns and, if asked, the customer's segment."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin

from churnlab.data.encoding import Encoder
from churnlab.record import Array, Record
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.space import embed


class SegmentRecipe(Record):
    """How a segmentation was made. Training makes it again from each fold's own rows, so no test row shapes it."""

    method: str
    k: int
    columns: tuple[str, ...]


class Segmenter(Record):
    encoder: Encoder
    centres: tuple[tuple[float, ...], ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame, recipe: SegmentRecipe, seed: int) -> Self:
        encoder = Encoder.fit(frame[list(recipe.columns)])
        clusterer = SEGMENT_METHODS[recipe.method].build(recipe.k, seed).fit(embed(encoder, frame))
        return cls(encoder=encoder, centres=clusterer.cluster_centers_.tolist())

    def transform(self, frame: pd.DataFrame) -> Array:
        nearest = pairwise_distances_argmin(embed(self.encoder, frame), np.array(self.centres, dtype=np.float32))
        return np.asarray(np.eye(len(self.centres), dtype=np.float32)[nearest])


class Features(Record):
    encoder: Encoder
    segmenter: Segmenter | None = None

    @classmethod
    def fit(cls, frame: pd.DataFrame, columns: list[str], segments: SegmentRecipe | None, seed: int) -> Self:
        return cls(
            encoder=Encoder.fit(frame[columns]), segmenter=Segmenter.fit(frame, segments, seed) if segments else None
        )

    def spans(self) -> dict[str | None, slice]:
        """Where each source column lies in the matrix. The segment has no name in the file, so its key is None."""
        spans: dict[str | None, slice] = dict(self.encoder.spans().items())
        if self.segmenter is not None:
            spans[None] = slice(-len(self.segmenter.centres), None)
        return spans

    def transform(self, frame: pd.DataFrame) -> Array:
        matrix = self.encoder.transform(frame)
        return matrix if self.segmenter is None else np.hstack([matrix, self.segmenter.transform(frame)])
