"""A first-order Takagi-Sugeno network, whose rules start at the centres of fuzzy c-means."""

from dataclasses import dataclass, replace

import numpy as np

from churnlab.models.classifiers.base import TrainingRows, clip_inputs
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.neural.architectures import NETWORK_CLUSTERS
from churnlab.neural.network import Network
from churnlab.segments.clusterers.fuzzy import FuzzyCMeans


@dataclass(eq=False, repr=False, kw_only=True)
class FuzzyNetwork(NetworkClassifier):
    """Its parameters are those of NetworkClassifier."""

    architecture: str = "takagi_sugeno"

    def new_network(self, rows: TrainingRows) -> Network:
        network, sample = super().new_network(rows), rows.sample(4000, self.random_state)
        centres = (
            FuzzyCMeans(NETWORK_CLUSTERS, random_state=self.random_state)
            .fit(clip_inputs(sample.X))
            .cluster_centers_
        )
        return replace(network, weights=[centres.T.astype(np.float32), *network.weights[1:]])
