"""Centres from k-means, with which most segment methods start."""

import math

import numpy as np
from sklearn.cluster import KMeans, kmeans_plusplus

from churnlab.record import Array
from churnlab.segments.catalogue import MAX_SEGMENTS
from churnlab.segments.clusterers.base import SharedWork

# The starts learn from at most this many points. The best of them then settles on all points.
_ROWS_FOR_STARTS = 2500
# A run ends once its centres move by less than this share of the mean variance. Starts that are
# only compared with each other may end sooner.
_TOLERANCE = 1e-3
_TOLERANCE_FOR_COMPARING = 1e-2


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
    sample = _sample_for_starts(points)
    length = min(len(sample), max(n_clusters, MAX_SEGMENTS))
    draws = shared(f"draws of {length} rows", lambda: _draw_rows(sample, length, n_starts, seed))
    unused_draws = iter(draws)

    def next_start(centred_sample: Array, count: int, random_state: object) -> Array:
        return np.asarray(centred_sample[next(unused_draws)[:count]])

    kmeans = KMeans(n_clusters, init=next_start, n_init=n_starts, tol=_TOLERANCE_FOR_COMPARING)
    return _settled(kmeans.fit(sample).cluster_centers_, points)


def _sample_for_starts(points: Array) -> Array:
    return points[:: math.ceil(len(points) / _ROWS_FOR_STARTS)]


def _draw_rows(sample: Array, length: int, n_starts: int, seed: int) -> list[Array]:
    """Return for each start the positions of the rows that k-means++ draws, in their order."""
    rng = np.random.RandomState(seed)
    # scikit-learn would otherwise convert the sample to double precision for each row it draws.
    exact = sample.astype(float)
    return [kmeans_plusplus(exact, length, random_state=rng)[1] for _ in range(n_starts)]


def _settled(centres: Array, points: Array) -> Array:
    kmeans = KMeans(len(centres), init=centres, tol=_TOLERANCE).fit(points)
    return np.asarray(kmeans.cluster_centers_, float)
