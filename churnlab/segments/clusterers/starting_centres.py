"""Centres from k-means, with which most segment methods start."""

import math
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus
from sklearn.utils.extmath import randomized_svd

from churnlab.record import Array
from churnlab.segments.catalogue import MAX_SEGMENTS
from churnlab.segments.clusterers.base import SharedWork

# The starts learn from at most this many points. The best of them then settles on all points.
_ROWS_FOR_STARTS = 2500
# Several starts are compared on this many principal components. The centres lie almost wholly among
# them, and the other directions would only cost time.
_COMPONENTS = 32
# A run ends once its centres move by less than this share of the mean variance. Starts that are
# only compared with each other may end sooner.
_TOLERANCE = 1e-3
_TOLERANCE_FOR_COMPARING = 1e-2


class _Starts(NamedTuple):
    """What the starts of k-means share, whatever the number of clusters.

    Attributes
    ----------
    sample : ndarray of shape (n_rows, n_components)
        Some of the points, on their principal components.
    components, mean : ndarray
        What leads from there back to the points' own axes.
    draws : list of ndarray
        For each start, the positions in `sample` of the rows that k-means++ drew, in their order.
    """

    sample: Array
    components: Array
    mean: Array
    draws: list[Array]


def kmeans_centres(points: Array, n_clusters: int, seed: int) -> Array:
    """Return the centres of one k-means run, fitted in float32 for speed."""
    points = points.astype(np.float32, copy=False)
    sample = _sample_for_starts(points)
    centres = KMeans(n_clusters, n_init=1, random_state=seed).fit(sample).cluster_centers_
    return _settled(centres, points) if len(sample) < len(points) else centres.astype(float)


def best_kmeans_centres(
    points: Array, n_clusters: int, n_starts: int, seed: int, shared: SharedWork
) -> Array:
    """Return the centres of the best of `n_starts` k-means runs, fitted in float32 for speed.

    k-means++ draws its first centres one after another. So one long draw for each start serves
    every number of clusters, and is kept in `shared`.
    """
    points = points.astype(np.float32, copy=False)
    length = max(n_clusters, MAX_SEGMENTS)
    starts = shared(f"starts of {length}", lambda: _draw_starts(points, length, n_starts, seed))
    unused_draws = iter(starts.draws)

    def next_start(centred_sample: Array, count: int, random_state: object) -> Array:
        return np.asarray(centred_sample[next(unused_draws)[:count]])

    kmeans = KMeans(n_clusters, init=next_start, n_init=n_starts, tol=_TOLERANCE_FOR_COMPARING)
    centres = kmeans.fit(starts.sample).cluster_centers_ @ starts.components + starts.mean
    return _settled(centres, points)


def _sample_for_starts(points: Array) -> Array:
    return points[:: math.ceil(len(points) / _ROWS_FOR_STARTS)]


def _draw_starts(points: Array, length: int, n_starts: int, seed: int) -> _Starts:
    """Project a sample on its principal components, and draw up to `length` rows for each start."""
    rng = np.random.RandomState(seed)
    sample = _sample_for_starts(points)
    mean = sample.mean(axis=0)
    centred = sample - mean
    _, _, components = randomized_svd(centred, _COMPONENTS, n_iter=2, random_state=rng)
    projected = centred @ components.T
    # scikit-learn would otherwise convert the sample to double precision for each row it draws.
    exact = projected.astype(float)
    length = min(length, len(sample))
    draws = [kmeans_plusplus(exact, length, random_state=rng)[1] for _ in range(n_starts)]
    return _Starts(projected, components, mean, draws)


def _settled(centres: Array, points: Array) -> Array:
    kmeans = KMeans(len(centres), init=centres, tol=_TOLERANCE).fit(points)
    return np.asarray(kmeans.cluster_centers_, float)
