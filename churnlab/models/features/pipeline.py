"""The fitted encoders that turn a table's rows into the matrix of one fold's classifiers."""

import numpy as np
import pandas as pd

from churnlab.data.encoding import TableEncoder
from churnlab.models.features.order_encoder import OrderEncoder
from churnlab.models.features.target_encoder import TargetEncoder
from churnlab.models.features.value_encoder import ValueEncoder
from churnlab.record import Array, Record
from churnlab.segments.segmenter import AnySegmenter, Segmenter

_CELLS_PER_BATCH = 2_000_000


class FeaturePipeline(Record):
    """One fold's encoders. Their columns stand in the matrix in the order of the attributes.

    Attributes
    ----------
    encoder
        The standardised numbers, and the 0/1 columns of categories.
    rates
        One target-encoded column for each category that has many values.
    segmenter
        The memberships of the segments that the analyst asked to add.
    clusters
        The memberships of the segments that a published system finds for itself.
    orders
        The customer's last orders, for a recurrent network.
    value
        The customer's value, for the system that routes by it.
    """

    encoder: TableEncoder
    rates: tuple[TargetEncoder, ...] = ()
    segmenter: AnySegmenter | None = None
    clusters: tuple[Segmenter, ...] = ()
    orders: OrderEncoder | None = None
    value: ValueEncoder | None = None

    @property
    def rows_per_batch(self) -> int:
        """The number of rows to encode at a time, which bounds the memory that is needed."""
        return 1 + _CELLS_PER_BATCH // self.encoder.width

    def spans(self) -> dict[str | None, list[int]]:
        """Return the positions in the matrix that each of the table's columns feeds.

        Segments have no name in the file, so their key is None.
        """
        spans: dict[str | None, list[int]] = {
            name: list(range(span.start, span.stop))
            for name, span in self.encoder.column_slices().items()
        }
        for position, target_encoder in enumerate(self.rates, start=self.encoder.width):
            spans[target_encoder.name].append(position)

        segments_start = self.encoder.width + len(self.rates)
        segment_count = sum(segmenter.segment_count for segmenter in self._segmenters)
        orders_start = segments_start + segment_count
        if segment_count:
            spans[None] = list(range(segments_start, orders_start))

        if self.orders:
            for order, names in enumerate(self.orders.columns):
                order_start = orders_start + order * self.orders.width
                for position, name in enumerate(names, start=order_start):
                    spans[name] = [position]

        # The customer's value is the last position, -1. If it is made of several of the table's
        # columns, it belongs to none of them.
        if self.value and self.value.source and len(self.value.source.columns) == 1:
            spans.setdefault(self.value.source.columns[0], []).append(-1)
        return spans

    def sources(self) -> list[tuple[str | None, ...]]:
        """Return for each column of the matrix the key of `spans` that it comes from, or None."""
        width = self.encoder.width + len(self.rates)
        width += sum(segmenter.segment_count for segmenter in self._segmenters)
        if self.orders:
            width += len(self.orders.columns) * self.orders.width
        if self.value:
            width += 1
        sources: list[tuple[str | None, ...]] = [(None,)] * width
        for name, positions in self.spans().items():
            for position in positions:
                sources[position] = (name,)
        return sources

    def update_derived(self, matrix: Array) -> None:
        """Do nothing: each of this matrix's columns is in a span, and changes with it."""

    def transform(self, frame: pd.DataFrame) -> Array:
        """Return the rows' matrix. It is filled in batches, so that it is never in memory twice."""
        size = self.rows_per_batch
        matrix = self._transform_batch(frame.iloc[:size])
        if len(frame) > size:
            # The first batch has given the width. Add empty rows for the other batches.
            matrix = np.pad(matrix, ((0, len(frame) - size), (0, 0)))
            for start in range(size, len(frame), size):
                batch = slice(start, start + size)
                matrix[batch] = self._transform_batch(frame.iloc[batch])
        return matrix

    def transform_for_training(self, frame: pd.DataFrame, labels: Array, fold: Array) -> Array:
        """Return the matrix of the rows that are learned from.

        A row's target encoding comes from the other folds' rows, as it would otherwise give away
        the row's own outcome.
        """
        matrix = self.transform(frame)
        for position, target_encoder in enumerate(self.rates, start=self.encoder.width):
            values = frame[target_encoder.name]
            for fold_number in np.unique(fold):
                in_fold = fold == fold_number
                from_other_folds = TargetEncoder.fit(
                    target_encoder.name, values[~in_fold], labels[~in_fold]
                )
                matrix[in_fold, position] = from_other_folds.transform(values[in_fold])
        return matrix

    def _transform_batch(self, frame: pd.DataFrame) -> Array:
        extras = [encoder.transform(frame[encoder.name])[:, None] for encoder in self.rates]
        extras += [segmenter.customer_memberships(frame) for segmenter in self._segmenters]
        if self.orders:
            extras.append(self.orders.transform(frame))
        if self.value:
            extras.append(self.value.transform(frame))
        matrix = self.encoder.transform(frame)
        return np.hstack([matrix, *extras], dtype=np.float32) if extras else matrix

    @property
    def _segmenters(self) -> tuple[AnySegmenter, ...]:
        return (self.segmenter, *self.clusters) if self.segmenter else self.clusters
