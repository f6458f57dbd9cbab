"""scikit-learn's k-means."""

import numpy as np
from sklearn.cluster import KMeans

from churnlab.segments.assignment import AssignmentRule
from churnlab.segments.clusterers.base import Clusterer, Fitting, k_means_centres


class HardMeans(Clusterer):
    """The best of four runs of k-means.

    Parameters
    ----------
    n_clusters, random_state : int
    """

    def __init__(self, n_clusters: int = 3, random_state: int = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def _fit(self, fitting: Fitting) -> AssignmentRule:
        return AssignmentRule(
            centres=k_means_centres(fitting.points, self.n_clusters, 4, self.random_state).tolist()
        )

    def _resume(self, rule: AssignmentRule, fitting: Fitting) -> AssignmentRule:
        return AssignmentRule(
            centres=KMeans(self.n_clusters, init=np.array(rule.centres))
            .fit(fitting.points)
            .cluster_centers_
        )
