"""Hierarchical fuzzy clustering (HFC).

It follows section 3.1 of the dbn-hbl-boa-drnn paper. See docs/methods/hfc.md.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import complete, cut_tree

from churnlab.record import Array
from churnlab.segments.assignment import squared_distances
from churnlab.segments.clusterers.base import FitContext
from churnlab.segments.clusterers.fuzzy import FuzzyCMeans, weighted_centres
from churnlab.segments.clusterers.starting_centres import kmeans_centres

# Distinct points are looked for in the first `leaves` times this many rows. If there are no more
# than `leaves` of them, they are the tree's leaves. Otherwise k-means centres are.
_ROWS_PER_LEAF = 50
# The most rows that this k-means learns from.
_KMEANS_ROWS = 5000


class _Tree(NamedTuple):
    """The result of complete linkage.

    Attributes
    ----------
    leaves, sizes
        Each leaf's centre, and its number of points.
    cuts
        For the cuts into 1, 2, 3 and more branches, the branches' centres, the largest first.
    """

    leaves: Array
    sizes: Array
    cuts: list[Array]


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
        groups, and not the points themselves. It must be above `n_clusters`.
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

    def _initial_centres(self, points: Array, context: FitContext) -> Array:
        tree = context.shared("linkage", lambda: self._link(points))
        if len(tree.leaves) <= self.n_clusters:
            # There is nothing to join, so each distinct point is a centre, some more than once.
            return np.asarray(tree.leaves[np.arange(self.n_clusters) % len(tree.leaves)])

        def scatter(centres: Array) -> float:
            return float(tree.sizes @ squared_distances(tree.leaves, centres).min(axis=1))

        # Complete linkage splits off outliers first, so the cut into exactly k branches is often
        # poor. Every cut into k branches or more is tried, each with its k largest branches.
        candidates = [branches[: self.n_clusters] for branches in tree.cuts[self.n_clusters - 1 :]]
        return min(candidates, key=scatter)

    def _link(self, points: Array) -> _Tree:
        """Join the points, or small k-means groups of them, by complete linkage."""
        first_points = pd.DataFrame(points[: _ROWS_PER_LEAF * self.leaves])
        is_repeat = pd.util.hash_pandas_object(first_points, index=False).duplicated()
        leaves = first_points[~is_repeat].to_numpy()
        if len(leaves) > self.leaves:
            sample = points[:: 1 + len(points) // _KMEANS_ROWS]
            leaves = kmeans_centres(sample, self.leaves, self.random_state)
        nearest_leaf = squared_distances(points, leaves).argmin(axis=1)
        sizes = np.bincount(nearest_leaf, minlength=len(leaves))
        cuts = cut_tree(complete(leaves)).T[::-1] if len(leaves) > 1 else []
        return _Tree(leaves, sizes, [_branch_centres(leaves, sizes, cut) for cut in cuts])


def _branch_centres(leaves: Array, leaf_sizes: Array, branch_of_leaf: Array) -> Array:
    """Return the centre of each branch of a cut, the largest branch first."""
    largest_first = np.argsort(-np.bincount(branch_of_leaf, leaf_sizes), kind="stable")
    is_in_branch = branch_of_leaf[:, None] == largest_first
    return weighted_centres(leaves, np.where(is_in_branch, leaf_sizes[:, None], 0))
