"""Hierarchical fuzzy clustering, section 3.1 of the dbn-hbl-boa-drnn paper."""

import numpy as np
from scipy.cluster.hierarchy import complete, cut_tree

from churnlab.record import Array
from churnlab.segments.assignment import squared_distances
from churnlab.segments.clusterers.base import k_means_centres
from churnlab.segments.clusterers.fuzzy import FuzzyCMeans, pulled_centres


class HierarchicalFuzzy(FuzzyCMeans):
    """Complete linkage finds the clusters, and fuzzy c-means settles their centres and memberships.

    Parameters
    ----------
    n_clusters, fuzzifier, random_state
        As for FuzzyCMeans.
    leaves : int
        Linkage is quadratic, so it joins at most this many small k-means groups, and not the points themselves.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        fuzzifier: float | None = None,
        leaves: int = 100,
        random_state: int = 0,
    ) -> None:
        super().__init__(n_clusters, fuzzifier, random_state)
        self.leaves = leaves

    def _start(self, points: Array) -> Array:
        k, leaves = self.n_clusters, np.unique(points[: 50 * self.leaves], axis=0)
        if len(leaves) <= k:
            return leaves[np.arange(k) % len(leaves)]
        if len(leaves) > max(self.leaves, k):
            leaves = k_means_centres(
                points[:: 1 + len(points) // 5000], max(self.leaves, k), 1, self.random_state
            )
        counts = np.bincount(
            squared_distances(points, leaves).argmin(axis=1), minlength=len(leaves)
        )

        def centres(branch: Array) -> Array:
            largest = np.argsort(-np.bincount(branch, counts), kind="stable")[:k]
            return pulled_centres(leaves, (branch[:, None] == largest) * counts[:, None])

        # Complete linkage splits off outliers first. So every cut is tried, each with its k largest branches.
        options = map(centres, cut_tree(complete(leaves)).T[::-1][k - 1 :])
        return min(
            options, key=lambda option: counts @ squared_distances(leaves, option).min(axis=1)
        )
