"""Measure and describe segmentations of one dataset. Whatever space a method works in, all are judged in one."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import davies_bouldin_score, pairwise_distances, silhouette_samples

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column
from churnlab.record import Array, rounded_floats
from churnlab.segments.aisles import aisle_shares, top_aisles
from churnlab.segments.embedding import Embedding
from churnlab.segments.indices import IndexValues, against_outcome, dunn
from churnlab.segments.profiles import SegmentProfiler
from churnlab.segments.segmenter import Segmenter, pieces
from churnlab.segments.solutions import SAMPLE_ROWS, SegmentSolution


class SegmentationEvaluator:
    """`frame` has the columns segmented on, `now` its current rows, and `shown` the rows of the sample.

    The sample does not depend on a run's seed, so that all runs are measured on the same customers.
    """

    def __init__(self, dataset: Dataset, columns: Sequence[Column]) -> None:
        self._current, self.frame = (
            dataset.current_rows,
            dataset.features[[column.name for column in columns]],
        )
        self.now = (
            self.frame if len(self._current) == len(self.frame) else self.frame.iloc[self._current]
        )
        self.common = Embedding.fit(self.now)
        self.shown = subsample_rows(self._current, SAMPLE_ROWS)
        self.points = self.common.embed(self.frame.iloc[self.shown])
        self._distances = pairwise_distances(self.points)
        # The outcome only describes the finished segments. It takes no part in finding them.
        self._labels = dataset.labels if dataset.schema.outcome else None
        self._profiler, self._aisles = (
            SegmentProfiler(self.now, columns, self._labels),
            aisle_shares(dataset),
        )

    def map(self) -> tuple[pd.DataFrame, tuple[float, ...]]:
        """The sample's first two principal components, and the share of the variance in each."""
        pca = PCA(2, random_state=0)
        # A column of zeros gives a file with one number its second axis.
        x, y = pca.fit_transform(np.pad(self.points, ((0, 0), (0, 1)))).T
        return pd.DataFrame({"row": self.shown, "x": x, "y": y}), rounded_floats(
            pca.explained_variance_ratio_
        )

    def spreads(self, members: Mapping[int, Array]) -> dict[int, float]:
        """For each k, the sum of squares within the segments as a share of the total, over all current rows."""
        sums = {k: np.zeros((k, self.points.shape[1])) for k in members}
        squares = 0.0
        for piece in pieces(self.now):
            points = self.common.embed(piece).astype(float)
            squares += np.einsum("ij,ij", points, points)
            for k, segment in members.items():
                sums[k] += np.eye(k)[segment[piece.index]].T @ points

        def within(totals: Array, sizes: Array) -> float:
            return float(squares - (np.square(totals).sum(axis=-1) / sizes).sum())

        return {
            k: max(0.0, within(sums[k], np.bincount(segment[self._current])))
            / within(sums[k].sum(axis=0), np.array(len(self.now)))
            for k, segment in members.items()
        }

    def measure(
        self, segmenter: Segmenter, segment: Array, spread: float, stability: float, seconds: float
    ) -> tuple[SegmentSolution, dict[str, Array]]:
        """`segment` has an entry for every row. Returns the solution, and its columns of the sample's table."""
        k, sampled = len(segmenter.centres), segment[self.shown]
        silhouettes = self.silhouettes(segment)
        solution = SegmentSolution(
            k=k,
            spread=spread,
            silhouette=silhouettes.mean(),
            profiles=self._profiler.describe(segment, self._current),
            indices=IndexValues(**self.indices(segment), stability=stability, seconds=seconds),
            weights=[rounded_floats(row) for row in segmenter.weights],
            fuzzifier=segmenter.fuzzifier,
            aisles=top_aisles(self._aisles, segment[self._current]),
        )
        if segmenter.fuzzifier is None:
            return solution, {f"silhouette_{k}": silhouettes}
        shares = segmenter.customer_memberships(self.frame.iloc[self.shown])
        means = (
            pd.DataFrame(shares).groupby(sampled).mean().reindex(range(k), fill_value=0).to_numpy()
        )
        solution = solution.replace(memberships=[rounded_floats(row) for row in means])
        return solution, {f"silhouette_{k}": silhouettes, f"membership_{k}": shares.max(axis=1)}

    def silhouettes(self, segment: Array) -> Array:
        return np.asarray(
            silhouette_samples(self._distances, segment[self.shown], metric="precomputed")
        )

    def indices(self, segment: Array) -> dict[str, float | None]:
        sampled = segment[self.shown]
        found = {
            "davies_bouldin": davies_bouldin_score(self.points, sampled),
            "dunn": dunn(self._distances, sampled),
        }
        if self._labels is not None and (known := self._labels >= 0).sum() > 1:
            found |= against_outcome(self._labels[known], segment[known])
        return found
