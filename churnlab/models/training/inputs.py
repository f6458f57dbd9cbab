"""What each fold's classifiers are given. Columns are chosen, and segments found, without that fold's rows."""

from dataclasses import dataclass
from functools import partial

import pandas as pd

from churnlab.data.encoding import TableEncoder
from churnlab.data.schema import Role, Schema
from churnlab.errors import StoppedError
from churnlab.evaluation.splits import FOLDS
from churnlab.models.features.pipeline import FeaturePipeline, OrderEncoder, ValueEncoder
from churnlab.models.features.selection import ColumnSelection, SelectionRecipe, select_columns
from churnlab.models.features.target_encoder import fit_rates
from churnlab.models.training.folds import each_fold
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.search.minimise import SearchLimits
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.segmenter import Segmenter, SegmentRecipe, fit_segmenter
from churnlab.value.assumptions import AmountSource

_SELECTION_SHARE = 0.5


@dataclass(frozen=True)
class FoldInputs:
    """`selections`, `segmenters` and each of `clusters` are empty, or have an entry for each fold."""

    columns: tuple[str, ...]
    selections: tuple[ColumnSelection, ...] = ()
    segmenters: tuple[Segmenter, ...] = ()
    clusters: tuple[tuple[Segmenter, ...], ...] = ()
    orders: tuple[tuple[str, ...], ...] = ()
    value: ValueEncoder | None = None
    uses_target_encoding: bool = False

    def fit_pipeline(self, k: int, frame: pd.DataFrame, labels: Array) -> FeaturePipeline:
        kept = frame[list(self.selections[k].kept if self.selections else self.columns)]
        return FeaturePipeline(
            encoder=TableEncoder.fit(kept),
            rates=fit_rates(kept, labels) if self.uses_target_encoding else (),
            segmenter=self.segmenters[k] if self.segmenters else None,
            clusters=[folds[k] for folds in self.clusters],
            orders=OrderEncoder.fit(frame, self.orders) if self.orders else None,
            value=self.value,
        )


def make_value_encoder(
    schema: Schema, source: AmountSource | None, tenure: str | None
) -> ValueEncoder:
    """Routing may only read columns that models may: a left-out one could give the outcome away."""
    numbers = [column.name for column in schema.model_features if column.role is Role.NUMBER]
    if source and source.columns and set(source.columns) <= set(numbers):
        return ValueEncoder(
            source=source,
            tenure=tenure if tenure in numbers and source.period != "lifetime" else None,
        )
    return ValueEncoder(numbers=numbers)


def fold_segmenters(
    frame: pd.DataFrame, fold: Array, recipe: SegmentRecipe, seed: int, progress: Progress
) -> tuple[Segmenter, ...]:
    progress.update(
        stage=f"Finding segments in the training rows: {SEGMENT_METHODS[recipe.method].label}"
    )
    return each_fold(
        lambda k: fit_segmenter(frame[fold != k], recipe, seed, progress.raise_if_stopped)
    )


def fold_selections(
    frame: pd.DataFrame,
    labels: Array,
    fold: Array,
    recipe: SelectionRecipe,
    seed: int,
    budget: float,
    progress: Progress,
) -> tuple[ColumnSelection, ...]:
    """The clock may cut the first fold's search. The others try as many subsets, so that the run can be repeated."""

    def report(k: int, count: int) -> None:
        progress.update(
            stage=f"Choosing columns for fit {k + 1} of {FOLDS}: subset {count - count % 25 + 1}"
        )

    limits = SearchLimits(
        recipe.subsets, budget * _SELECTION_SHARE / FOLDS, lambda: progress.stop_requested
    )
    selections = []
    for k in range(FOLDS):
        learn = fold != k
        found = select_columns(
            frame[learn], labels[learn], fold[learn], recipe, seed, limits, partial(report, k)
        )
        if found is None or progress.stop_requested:
            raise StoppedError
        selections.append(found)
        limits = SearchLimits(len(found.tried), stop_requested=limits.stop_requested)
    return tuple(selections)
