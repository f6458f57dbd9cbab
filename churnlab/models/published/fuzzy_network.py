"""A first-order Takagi-Sugeno network, whose rules start at the centres of fuzzy c-means."""

from dataclasses import dataclass, replace

import numpy as np

from churnlab.models.classifiers.base import (
    TrainingRows,
    clip_inputs,
)
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.neural.architectures import NETWORK_CLUSTERS
from churnlab.neural.network import Network
from churnlab.segments.clusterers.fuzzy import FuzzyCMeans

_MAX_CLUSTERED_ROWS = 4000


@dataclass(eq=False, repr=False, kw_only=True)
class FuzzyNetwork(NetworkClassifier):
    """A few fuzzy rules, each with a linear model. Its other parameters are NetworkClassifier's.

    Parameters
    ----------
    architecture : str
        An architecture whose first weights are the centres of its rules.
    """

    architecture: str = "takagi_sugeno"

    def new_network(self, rows: TrainingRows) -> Network:
        """Return an untrained network whose rules lie at the centres of the rows' clusters."""
        network = super().new_network(rows)
        sample = rows.sample(_MAX_CLUSTERED_ROWS, self.random_state)
        clusterer = FuzzyCMeans(NETWORK_CLUSTERS, random_state=self.random_state)
        centres = clusterer.fit(clip_inputs(sample.X)).cluster_centers_
        return replace(network, weights=[centres.T.astype(np.float32), *network.weights[1:]])
