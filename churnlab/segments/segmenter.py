"""From a customer's columns to their segment: for the file itself, a later file, or a model's features."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import pandas as pd

from churnlab.record import Array, Record
from churnlab.segments.assignment import AssignmentRule
from churnlab.segments.catalogue import SEGMENT_METHODS, Preset
from churnlab.segments.embedding import Embedding

# Clusterers learn from at most this many rows. Customers are placed a piece at a time.
FIT_ROWS, _PIECE = 100_000, 20_000


class SegmentRecipe(Record):
    """How a segmentation was made. Training makes it again from each fold's own rows, so no test row shapes it."""

    method: str
    k: int
    columns: tuple[str, ...]
    preset: Preset = "quick"


class Segmenter(AssignmentRule, Embedding):
    """An embedding, and the rule that was learned in it."""

    @classmethod
    def of(cls, embedding: Embedding, rule: AssignmentRule) -> Self:
        return cls(**dict(embedding), **dict(rule))

    def customer_memberships(self, frame: pd.DataFrame) -> Array:
        """How much each customer belongs to each segment."""
        return np.vstack(
            [self.memberships(self.embed(piece)).astype(np.float32) for piece in pieces(frame)]
        )


def fit_segmenter(
    frame: pd.DataFrame,
    recipe: SegmentRecipe,
    seed: int,
    on_step: Callable[[], None],
    **changes: object,
) -> Segmenter:
    """`changes` are to the clusterer's parameters."""
    method, frame = SEGMENT_METHODS[recipe.method], frame[list(recipe.columns)]
    embedding = Embedding.fit(frame, method.reads_spelling)
    points = embedding.embed(
        frame.iloc[np.random.default_rng(seed).permutation(len(frame))[:FIT_ROWS]]
    )
    clusterer = method.build(recipe.k, seed, recipe.preset).set_params(**changes)
    return Segmenter.of(
        embedding, clusterer.fit(points, columns=embedding.axis_columns(), on_step=on_step).rule_
    )


def pieces(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (frame.iloc[start : start + _PIECE] for start in range(0, len(frame), _PIECE))
