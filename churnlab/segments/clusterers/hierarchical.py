"""Hierarchical fuzzy clustering (HFC).

It follows section 3.1 of the dbn-hbl-boa-drnn paper. See docs/methods/hfc.md.
"""

import numpy as np
from scipy.cluster.hierarchy import complete, cut_tree

from churnlab.record import Array
from churnlab.segments.assignment import squared_distances
from churnlab.segments.clusterers.base import kmeans_centres
from churnlab.segments.clusterers.fuzzy import FuzzyCMeans, weighted_centres

# Distinct points are looked for in the first `leaves` times this many rows. If there are no more
# than `leaves` of them, they are the tree's leaves. Otherwise k-means centres are.
_ROWS_PER_LEAF = 50
# The most rows that this k-means learns from.
_KMEANS_ROWS = 5000


class HierarchicalFuzzy(FuzzyCMeans):
    """Complete linkage finds the clusters, and fuzzy c-means settles centres and memberships.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    fuzzifier : float, optional
        As in FuzzyCMeans.
    leaves : int
        The most leaves of the tree. Linkage is quadratic, so it joins this many small k-means
        groups, and not the points themselves.
    random_state : int
        Fixes the rows that are learned from, and those groups.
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

    def _initial_centres(self, points: Array) -> Array:
        leaves = np.unique(points[: _ROWS_PER_LEAF * self.leaves], axis=0)
        if len(leaves) <= self.n_clusters:
            # There is nothing to join, so each distinct point is a centre, some more than once.
            return leaves[np.arange(self.n_clusters) % len(leaves)]
        max_leaves = max(self.leaves, self.n_clusters)
        if len(leaves) > max_leaves:
            sample = points[:: 1 + len(points) // _KMEANS_ROWS]
            leaves = kmeans_centres(sample, max_leaves, n_starts=1, seed=self.random_state)
        return self._centres_by_linkage(points, leaves)

    def _centres_by_linkage(self, points: Array, leaves: Array) -> Array:
        """Join the leaves by complete linkage, and return the centres of the best cut."""
        nearest_leaf = squared_distances(points, leaves).argmin(axis=1)
        leaf_sizes = np.bincount(nearest_leaf, minlength=len(leaves))

        def scatter(centres: Array) -> float:
            return float(leaf_sizes @ squared_distances(leaves, centres).min(axis=1))

        # Complete linkage splits off outliers first, so the cut into exactly k branches is often
        # poor. Every cut into k branches or more is tried, each with its k largest branches.
        cuts_from_one_branch_up = cut_tree(complete(leaves)).T[::-1]
        candidates = [
            self._centres_of_largest_branches(leaves, leaf_sizes, branch_of_leaf)
            for branch_of_leaf in cuts_from_one_branch_up[self.n_clusters - 1 :]
        ]
        return min(candidates, key=scatter)

    def _centres_of_largest_branches(
        self, leaves: Array, leaf_sizes: Array, branch_of_leaf: Array
    ) -> Array:
        branch_sizes = np.bincount(branch_of_leaf, leaf_sizes)
        largest = np.argsort(-branch_sizes, kind="stable")[: self.n_clusters]
        is_in_branch = branch_of_leaf[:, None] == largest
        return weighted_centres(leaves, np.where(is_in_branch, leaf_sizes[:, None], 0))
