"""The matrix that one fold's classifiers see."""

from typing import Self

import numpy as np
import pandas as pd

from churnlab.data.encoding import TableEncoder
from churnlab.models.features.target_encoder import TargetEncoder
from churnlab.record import Array, Record
from churnlab.segments.segmenter import Segmenter
from churnlab.value.assumptions import AmountSource
from churnlab.value.base_rate import customer_amounts

_CELLS_AT_ONCE = 2_000_000


class OrderEncoder(Record):
    """A customer's last orders, the oldest first: each one's measures on a common scale, and whether there was one."""

    columns: tuple[tuple[str, ...], ...]
    centres: tuple[float, ...]
    scales: tuple[float, ...]

    @classmethod
    def fit(cls, frame: pd.DataFrame, columns: tuple[tuple[str, ...], ...]) -> Self:
        measures = pd.DataFrame(_logarithms(frame, columns).reshape(-1, len(columns[0])))
        return cls(
            columns=columns,
            centres=measures.mean().fillna(0),
            scales=measures.std().fillna(0).replace(0, 1),
        )

    @property
    def width(self) -> int:
        return len(self.centres) + 1

    def transform(self, frame: pd.DataFrame) -> Array:
        scaled = (_logarithms(frame, self.columns) - self.centres) / self.scales
        return np.dstack([np.nan_to_num(scaled), ~np.isnan(scaled).all(axis=2)]).reshape(
            len(frame), -1
        )


def _logarithms(frame: pd.DataFrame, columns: tuple[tuple[str, ...], ...]) -> Array:
    """By row, order and measure. A column that the analyst has left out is empty."""
    values = frame.reindex(columns=[name for order in columns for name in order]).to_numpy(float)
    return np.asarray(np.log1p(values.clip(0)).reshape(len(frame), len(columns), -1))


class ValueEncoder(Record):
    """What ranks customers by value: the `source`'s amount, times `tenure` if that names a column.

    Without a source, it is the cvlv paper's stand-in: the mean of a row's `numbers`, times their standard deviation.
    """

    source: AmountSource | None = None
    tenure: str | None = None
    numbers: tuple[str, ...] = ()

    def transform(self, frame: pd.DataFrame) -> Array:
        if self.source is None:
            numbers = frame[list(self.numbers)].astype(float)
            value = numbers.mean(axis=1) * numbers.std(axis=1, ddof=0)
        else:
            value = customer_amounts(self.source, frame[list(self.source.columns)].to_numpy(float))
        return np.nan_to_num(np.asarray(value * (frame[self.tenure] if self.tenure else 1))).clip(
            -1e30, 1e30
        )[:, None]


class FeaturePipeline(Record):
    """In this order: encoded columns, `rates`, the analyst's segments, a system's `clusters`, `orders`, `value`."""

    encoder: TableEncoder
    rates: tuple[TargetEncoder, ...] = ()
    segmenter: Segmenter | None = None
    clusters: tuple[Segmenter, ...] = ()
    orders: OrderEncoder | None = None
    value: ValueEncoder | None = None

    def spans(self) -> dict[str | None, list[int]]:
        """Where each source column lies in the matrix. Segments have no name in the file, so their key is None."""
        spans: dict[str | None, list[int]] = {
            name: list(range(span.start, span.stop))
            for name, span in self.encoder.column_slices().items()
        }
        for place, code in enumerate(self.rates, start=self.encoder.width):
            spans[code.name].append(place)
        start = self.encoder.width + len(self.rates)
        end = start + sum(len(segmenter.centres) for segmenter in self._segmenters)
        if end > start:
            spans[None] = list(range(start, end))
        if self.orders:
            for position, order in enumerate(self.orders.columns):
                spans |= {
                    name: [place]
                    for place, name in enumerate(order, start=end + position * self.orders.width)
                }
        if self.value and self.value.source and len(self.value.source.columns) == 1:
            spans.setdefault(self.value.source.columns[0], []).append(-1)
        return spans

    @property
    def rows_at_once(self) -> int:
        return 1 + _CELLS_AT_ONCE // self.encoder.width

    def transform(self, frame: pd.DataFrame) -> Array:
        """A piece at a time, so that a long table is never in memory twice."""
        size = self.rows_at_once
        matrix = self._transform(frame.iloc[:size])
        if len(frame) > size:
            matrix = np.pad(matrix, ((0, len(frame) - size), (0, 0)))
            for first in range(size, len(frame), size):
                matrix[first : first + size] = self._transform(frame.iloc[first : first + size])
        return matrix

    def _transform(self, frame: pd.DataFrame) -> Array:
        parts = [code.transform(frame[code.name])[:, None] for code in self.rates]
        parts += [segmenter.customer_memberships(frame) for segmenter in self._segmenters]
        parts += [code.transform(frame) for code in (self.orders, self.value) if code]
        matrix = self.encoder.transform(frame)
        return np.hstack([matrix, *parts], dtype=np.float32) if parts else matrix

    def for_learning(self, frame: pd.DataFrame, labels: Array, fold: Array) -> Array:
        """A row's rates come from the other folds' rows, as they would otherwise give away its own outcome."""
        matrix = self.transform(frame)
        for place, code in enumerate(self.rates, start=self.encoder.width):
            for k in np.unique(fold):
                values, own = frame[code.name], fold == k
                matrix[own, place] = TargetEncoder.fit(
                    code.name, values[~own], labels[~own]
                ).transform(values[own])
        return matrix

    @property
    def _segmenters(self) -> tuple[Segmenter, ...]:
        return (self.segmenter, *self.clusters) if self.segmenter else self.clusters
