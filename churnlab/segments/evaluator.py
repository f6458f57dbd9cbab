"""Measure and describe the segmentations of one dataset.

A method's own weighted or learned space would flatter it, so every method is measured in one
common space: the plain embedding of the columns.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.metrics import davies_bouldin_score

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Column
from churnlab.record import Array, rounded_floats
from churnlab.segments.aisles import aisle_shares, top_aisles
from churnlab.segments.embedding import Embedding
from churnlab.segments.indices import (
    IndexValues,
    dunn_index,
    outcome_agreement,
    pairwise_distances,
    silhouettes,
)
from churnlab.segments.profiles import SegmentProfile, SegmentProfiler
from churnlab.segments.segmenter import Segmenter, row_chunks
from churnlab.segments.solutions import SAMPLE_ROWS, SegmentSolution


class SegmentationEvaluator:
    """Prepares a dataset once, and then measures any number of its segmentations.

    Wherever a method takes `segments`, that array has the segment of every row of the dataset.

    Parameters
    ----------
    dataset : Dataset
        The customers.
    columns : sequence of Column
        The columns that are segmented on.

    Attributes
    ----------
    frame : DataFrame
        Those columns, for every row.
    current_frame : DataFrame
        The rows of `frame` that show the customers as they are now, and not in an earlier period.
    embedding : Embedding
        The common space.
    sample_rows : ndarray
        The positions in `frame` of the sample on which distances are measured. It does not depend
        on a run's seed, so all runs are measured on the same customers.
    sample_points : ndarray
        The sample in the common space.
    """

    def __init__(self, dataset: Dataset, columns: Sequence[Column]) -> None:
        self._current_rows = dataset.current_rows
        self.frame = dataset.features[[column.name for column in columns]]
        all_are_current = len(self._current_rows) == len(self.frame)
        self.current_frame = self.frame if all_are_current else self.frame.iloc[self._current_rows]
        self.embedding = Embedding.fit(self.current_frame)
        self.sample_rows = subsample_rows(self._current_rows, SAMPLE_ROWS)
        self.sample_points = self.embedding.embed(self.frame.iloc[self.sample_rows])
        self._sample_distances = pairwise_distances(self.sample_points)
        # The outcome only describes the finished segments. It takes no part in finding them.
        self._labels = dataset.labels if dataset.schema.outcome else None
        self._columns = columns
        self._aisle_shares = aisle_shares(dataset)

    def project_sample(self) -> tuple[pd.DataFrame, tuple[float, ...]]:
        """Return the map of the segments: the sample on its first two principal components.

        The result is a table with the columns `row`, `x` and `y`, and each component's share of
        the variance.
        """
        pca = PCA(2, random_state=0)
        # PCA needs two axes, and there may be only one, so an axis of zeros is added.
        padded_points = np.pad(self.sample_points, ((0, 0), (0, 1)))
        x, y = pca.fit_transform(padded_points).T
        table = pd.DataFrame({"row": self.sample_rows, "x": x, "y": y})
        return table, rounded_floats(pca.explained_variance_ratio_)

    def profiles(self, segments_by_k: Mapping[int, Array]) -> dict[int, tuple[SegmentProfile, ...]]:
        """Describe and name the segments at each k."""
        current = [segments[self._current_rows] for segments in segments_by_k.values()]
        profiler = SegmentProfiler(self.current_frame, self._columns, self._labels, current)
        return {
            k: profiler.describe(segments, self._current_rows)
            for k, segments in segments_by_k.items()
        }

    def spreads(self, segments_by_k: Mapping[int, Array]) -> dict[int, float]:
        """Return for each k the sum of squares within the segments, as a share of the total.

        This uses all current rows, which are embedded once for all values of k.
        """
        n_axes = self.sample_points.shape[1]
        ks = list(segments_by_k)
        sums = np.zeros((sum(ks), n_axes))
        sum_of_squares = 0.0
        for chunk in row_chunks(self.current_frame):
            points = self.embedding.embed(chunk).astype(float)
            sum_of_squares += np.einsum("ij,ij", points, points)
            # A chunk's index holds its rows' positions in the dataset.
            is_member = [np.arange(k)[:, None] == segments_by_k[k][chunk.index] for k in ks]
            sums += np.vstack(is_member, dtype=float) @ points
        segment_sums = dict(zip(ks, np.split(sums, np.cumsum(ks)[:-1]), strict=True))

        def squares_around_means(sums: Array, sizes: Array | int) -> float:
            # In each group, the sum of (x - mean)^2 is the sum of x^2, less (sum of x)^2 / size.
            return float(sum_of_squares - (np.square(sums).sum(axis=-1) / sizes).sum())

        spreads = {}
        for k, segments in segments_by_k.items():
            sizes = np.bincount(segments[self._current_rows])
            within = squares_around_means(segment_sums[k], sizes)
            total = squares_around_means(segment_sums[k].sum(axis=0), len(self.current_frame))
            spreads[k] = max(0.0, within) / total
        return spreads

    def evaluate(
        self,
        segmenter: Segmenter,
        segments: Array,
        profiles: tuple[SegmentProfile, ...],
        spread: float,
        stability: float,
        seconds: float,
    ) -> tuple[SegmentSolution, dict[str, Array]]:
        """Measure and describe one segmentation, given the figures that the caller has measured.

        Returns the solution, and the columns that it adds to `SweepTables.sample`.
        """
        k = len(segmenter.centres)
        sample_silhouettes = self.silhouettes(segments)
        sample_columns = {f"silhouette_{k}": sample_silhouettes}
        mean_memberships = []
        if segmenter.fuzzifier is not None:
            memberships = segmenter.customer_memberships(self.frame.iloc[self.sample_rows])
            sample_columns[f"membership_{k}"] = memberships.max(axis=1)
            means = pd.DataFrame(memberships).groupby(segments[self.sample_rows]).mean()
            # The sample may miss a tiny segment altogether.
            means = means.reindex(range(k), fill_value=0)
            mean_memberships = [rounded_floats(row) for row in means.to_numpy()]
        solution = SegmentSolution(
            k=k,
            spread=spread,
            silhouette=sample_silhouettes.mean(),
            profiles=profiles,
            indices=IndexValues(**self.indices(segments), stability=stability, seconds=seconds),
            weights=[rounded_floats(row) for row in segmenter.weights],
            memberships=mean_memberships,
            fuzzifier=segmenter.fuzzifier,
            aisles=top_aisles(self._aisle_shares, segments[self._current_rows]),
        )
        return solution, sample_columns

    def silhouettes(self, segments: Array) -> Array:
        """Return the silhouette of each customer in the sample."""
        return silhouettes(self._sample_distances, segments[self.sample_rows])

    def indices(self, segments: Array) -> dict[str, float | None]:
        """Return Davies-Bouldin and Dunn and, if outcomes are known, Rand, Dice and F."""
        sample_segments = segments[self.sample_rows]
        indices = {
            "davies_bouldin": davies_bouldin_score(self.sample_points, sample_segments),
            "dunn": dunn_index(self._sample_distances, sample_segments),
        }
        if self._labels is not None:
            is_labelled = self._labels >= 0
            if is_labelled.sum() > 1:
                indices |= outcome_agreement(self._labels[is_labelled], segments[is_labelled])
        return indices
