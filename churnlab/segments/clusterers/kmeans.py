"""scikit-learn's k-means, the default segment method."""

import numpy as np
from sklearn.cluster import KMeans

from churnlab.segments.assignment import AssignmentRule
from churnlab.segments.clusterers.base import Clusterer, FitContext
from churnlab.segments.clusterers.starting_centres import best_kmeans_centres

_STARTS = 8


class KMeansClustering(Clusterer):
    """The best of eight runs of k-means.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    random_state : int
        Fixes the starting centres.
    """

    def __init__(self, n_clusters: int = 3, random_state: int = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def _fit(self, context: FitContext) -> AssignmentRule:
        centres = best_kmeans_centres(
            context.points, self.n_clusters, _STARTS, self.random_state, context.shared
        )
        return AssignmentRule(centres=centres.tolist())

    def _resume(self, rule: AssignmentRule, context: FitContext) -> AssignmentRule:
        """Converge again from the given centres, after a tiny cluster has been replaced."""
        kmeans = KMeans(self.n_clusters, init=np.array(rule.centres)).fit(context.points)
        return AssignmentRule(centres=kmeans.cluster_centers_)
