"""What any clusterer learns, as plain data.

That is enough to assign a new point to a cluster, without the clusterer and without TensorFlow.
"""

import base64
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from churnlab.record import Array, Record

# A matrix as a record stores it, row by row.
StoredMatrix = tuple[tuple[float, ...], ...]

_LITTLE_ENDIAN_FLOAT32 = "<f4"


class SigmoidLayer(Record):
    """One layer of a deep belief network's encoder.

    Attributes
    ----------
    weights : str
        Its matrix as little-endian 32-bit floats, row by row, in Base64.
    bias : tuple of float
        One entry for each of its units.
    """

    weights: str
    bias: tuple[float, ...]

    @classmethod
    def from_arrays(cls, weights: Array, bias: Array) -> Self:
        """Create a layer from a matrix of shape (n_inputs, n_units), and its bias."""
        packed = weights.astype(_LITTLE_ENDIAN_FLOAT32).tobytes()
        return cls(weights=base64.b64encode(packed).decode(), bias=bias.tolist())

    def apply(self, points: Array) -> Array:
        """Return the layer's output for each point."""
        packed = base64.b64decode(self.weights)
        weights = np.frombuffer(packed, _LITTLE_ENDIAN_FLOAT32).reshape(-1, len(self.bias))
        return np.asarray(expit(points @ weights + self.bias))


class AssignmentRule(Record):
    """Assigns points to clusters: a point belongs to the centre that costs least.

    The cost is the squared distance, unless the optional parts say otherwise.

    Attributes
    ----------
    centres : matrix of shape (n_clusters, n_axes)
        The clusters' centres, in the space that the `layers` lead to.
    layers : tuple of SigmoidLayer
        An encoder that a point passes through first. Only deep belief clustering has one.
    scales : matrix of shape (n_clusters, n_axes)
        Each cluster's factor on the squared distance along each axis. Only subspace clustering
        has these, and the next two.
    offsets : tuple of float
        What each cluster adds to its cost.
    weights : matrix of shape (n_clusters, n_columns)
        Each source column's share in each cluster, from which `scales` and `offsets` come.
    fuzzifier : float or None
        If it is given, a point belongs partly to every cluster.
    """

    centres: StoredMatrix
    layers: tuple[SigmoidLayer, ...] = ()
    scales: StoredMatrix = ()
    offsets: tuple[float, ...] = ()
    weights: StoredMatrix = ()
    fuzzifier: float | None = None

    def encode(self, points: Array) -> Array:
        """Return the points' codes: their coordinates in the space of the centres."""
        for layer in self.layers:
            points = layer.apply(points)
        return points

    def costs(self, points: Array) -> Array:
        """Return each point's cost in each cluster."""
        codes = self.encode(np.asarray(points, dtype=float))
        centres = np.array(self.centres)
        if not self.scales:
            return squared_distances(codes, centres)
        distances = weighted_squared_distances(codes, codes**2, centres, np.array(self.scales))
        return np.asarray(distances + self.offsets)

    def assign(self, points: Array) -> Array:
        """Return the number of each point's cluster."""
        return np.asarray(self.costs(points).argmin(axis=1))

    def memberships(self, points: Array) -> Array:
        """Return how much each point belongs to each cluster. Each row adds up to 1.

        Without a fuzzifier, a point belongs wholly to one cluster.
        """
        if self.fuzzifier is None:
            return np.asarray(np.eye(len(self.centres))[self.assign(points)])
        return fuzzy_memberships(self.costs(points), self.fuzzifier)

    def take_clusters(self, numbers: Array) -> Self:
        """Return a rule with the clusters of these numbers, in this order. A number may repeat."""
        by_cluster = {
            "centres": self.centres,
            "scales": self.scales,
            "offsets": self.offsets,
            "weights": self.weights,
        }
        changes = {
            name: [entries[number] for number in numbers]
            for name, entries in by_cluster.items()
            if entries
        }
        return self.replace(**changes)


def squared_distances(points: Array, centres: Array) -> Array:
    """Return the squared Euclidean distance from each point to each centre."""
    # Expanding the square leaves one matrix product, which is fast but can round to below 0.
    point_norms = np.einsum("ij,ij->i", points, points)[:, None]
    centre_norms = (centres**2).sum(axis=1)
    return np.asarray((point_norms - 2 * points @ centres.T + centre_norms).clip(0))


def weighted_squared_distances(
    points: Array, squared_points: Array, centres: Array, scales: Array
) -> Array:
    """Return the squared distance from each point to each centre, with that centre's `scales`.

    `squared_points` is `points ** 2`, which a search works out once for all its candidates.
    """
    point_norms = squared_points @ scales.T
    centre_norms = (scales * centres**2).sum(axis=1)
    return np.asarray(point_norms - 2 * points @ (scales * centres).T + centre_norms)


def fuzzy_memberships(distances_squared: Array, fuzzifier: float) -> Array:
    """Return the memberships of fuzzy c-means, given each point's squared distance to each centre.

    They are in proportion to squared distance ** (-1 / (fuzzifier - 1)), so a centre at no
    distance takes all.
    """
    # Working with logarithms avoids an overflow where the fuzzifier is near 1.
    return np.asarray(softmax(-np.log(distances_squared + 1e-300) / (fuzzifier - 1), axis=1))
