"""From a customer's columns to their segment: in the file itself, a later file, or a model."""

from collections.abc import Callable, Iterator
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field

from churnlab.data.sources.rfm_inputs import RfmColumns
from churnlab.record import Array, Record
from churnlab.segments.assignment import AssignmentRule
from churnlab.segments.catalogue import RFM, SEGMENT_METHODS, Preset
from churnlab.segments.embedding import Embedding
from churnlab.segments.rfm.scoring import RfmSegmenter

# A clusterer learns from at most this many rows.
_MAX_FIT_ROWS = 20_000
# Customers are embedded and assigned this many at a time, to bound the memory.
_CHUNK_ROWS = 20_000


class SegmentRecipe(Record):
    """How a segmentation was made.

    Where segments are a model's input, training makes them again from each fold's own rows by
    this recipe, so that no test row shapes them.

    Attributes
    ----------
    method : str
        A key of METHOD_DESCRIPTIONS.
    k : int
        The number of segments.
    columns : tuple of str
        The names of the columns to segment on. For RFM groups, they are in the order R, F, M.
    preset : {"quick", "paper"}
        Our settings, or the published ones.
    window_days : float or None
        For RFM groups, the days without a purchase after which a customer has lapsed.
    """

    method: str
    k: int
    columns: tuple[str, ...]
    preset: Preset = "quick"
    window_days: float | None = Field(default=None, exclude_if=lambda days: days is None)


class Segmenter(AssignmentRule, Embedding):
    """A fitted segmentation: an embedding, and the assignment rule that was learned in it."""

    @classmethod
    def combine(cls, embedding: Embedding, rule: AssignmentRule) -> Self:
        """Join the fields of an embedding and of a rule in one record."""
        return cls(**dict(embedding), **dict(rule))

    @property
    def segment_count(self) -> int:
        """The number of segments."""
        return len(self.centres)

    def customer_memberships(self, frame: pd.DataFrame) -> Array:
        """Return how much each customer belongs to each segment. Each row adds up to 1."""
        return np.vstack(
            [self.memberships(self.embed(chunk)).astype(np.float32) for chunk in row_chunks(frame)]
        )


# Whatever places a customer in a segment: a clusterer's result, or the cut points of RFM groups.
AnySegmenter = Segmenter | RfmSegmenter


def fit_any_segmenter(
    frame: pd.DataFrame, recipe: SegmentRecipe, seed: int, on_step: Callable[[], None]
) -> AnySegmenter:
    """Do as `fit_segmenter` does, for a recipe that may also be of RFM groups."""
    if recipe.method != RFM.name:
        return fit_segmenter(frame, recipe, seed, on_step)
    assert recipe.window_days
    return RfmSegmenter.fit(frame, RfmColumns(*recipe.columns), recipe.window_days)


def fit_segmenter(
    frame: pd.DataFrame,
    recipe: SegmentRecipe,
    seed: int,
    on_step: Callable[[], None],
    **clusterer_parameters: object,
) -> Segmenter:
    """Find one clusterer's segments by a recipe, without measuring or describing them.

    Parameters
    ----------
    frame : DataFrame
        The customers to learn from, with at least the recipe's columns.
    recipe : SegmentRecipe
        The method, the number of segments and the columns.
    seed : int
        Fixes the rows that are learned from, and the clusterer's random numbers.
    on_step : callable
        Called often during the fit. It may raise an error to stop it.
    **clusterer_parameters
        Override the method's own settings.

    Returns
    -------
    Segmenter
    """
    method = SEGMENT_METHODS[recipe.method]
    frame = frame[list(recipe.columns)]
    embedding = Embedding.fit(frame, by_spelling=method.reads_spelling)
    points = embedding.embed(rows_to_learn_from(frame, seed))
    clusterer = method.build(recipe.k, seed, recipe.preset).set_params(**clusterer_parameters)
    clusterer.fit(points, columns=embedding.axis_columns(), on_step=on_step)
    return Segmenter.combine(embedding, clusterer.rule_)


def rows_to_learn_from(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Shuffle the rows, and keep as many as a clusterer learns from."""
    return frame.iloc[np.random.default_rng(seed).permutation(len(frame))[:_MAX_FIT_ROWS]]


def row_chunks(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the rows in order, in chunks that are small enough to embed at once."""
    for start in range(0, len(frame), _CHUNK_ROWS):
        yield frame.iloc[start : start + _CHUNK_ROWS]
