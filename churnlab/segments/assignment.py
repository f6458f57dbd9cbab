"""What any clusterer learns, as plain data.

That is enough to assign a new point to a cluster, without the clusterer.
"""

import base64
from typing import Self

import numpy as np

from churnlab.neural.operations import Operations
from churnlab.record import Array, Record

# A matrix as a record stores it, row by row.
StoredMatrix = tuple[tuple[float, ...], ...]

# A segment with a smaller share of the customers is too small to act on.
TINY_SHARE = 0.01

_LITTLE_ENDIAN_FLOAT32 = "<f4"
# These keep logarithms finite, and keep tiny numbers, which slow a processor down, out of sums.
_MIN_SQUARED_DISTANCE = 1e-30
_MIN_LOG_SHARE = -40.0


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
        return np.asarray(
            Operations().sigmoid(points @ weights + np.array(self.bias, points.dtype))
        )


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
        scales = np.array(self.scales)
        distances = codes**2 @ scales.T - codes @ (2 * scales * centres).T
        return np.asarray(distances + (scales * centres**2).sum(axis=1) + self.offsets)

    def assign(self, points: Array) -> Array:
        """Return the number of each point's cluster."""
        if self.scales:
            return np.asarray(self.costs(points).argmin(axis=1))
        # A point's own squared length is the same for every centre, so it is left out.
        centres = np.array(self.centres)
        products = self.encode(np.asarray(points, dtype=float)) @ centres.T
        return np.asarray(((centres**2).sum(axis=1) / 2 - products).argmin(axis=1))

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


def squared_lengths(points: Array) -> Array:
    """Return each point's squared distance from the origin."""
    return np.asarray(np.einsum("ij,ij->i", points, points))


def squared_distances(points: Array, centres: Array, lengths: Array | None = None) -> Array:
    """Return the squared Euclidean distance from each point to each centre, in the points' type.

    A loop can pass the points' `squared_lengths`. The result is in Fortran order, in which sums
    and minima over a few centres are several times as quick.
    """
    centres = centres.astype(points.dtype)
    # Expanding the square leaves one matrix product, which is fast but can round to below 0.
    distances = -2 * centres @ points.T
    distances += squared_lengths(points) if lengths is None else lengths
    distances += squared_lengths(centres)[:, None]
    return np.asarray(np.maximum(distances, 0, out=distances).T)


def log_memberships(distances_squared: Array, fuzzifier: float) -> Array:
    """Return the logarithms of `fuzzy_memberships`, which cannot overflow near a fuzzifier of 1."""
    log_distances = np.log(distances_squared + _MIN_SQUARED_DISTANCE)
    log_shares = (log_distances.min(axis=1, keepdims=True) - log_distances) / (fuzzifier - 1)
    np.maximum(log_shares, _MIN_LOG_SHARE, out=log_shares)
    return np.asarray(log_shares - np.log(np.exp(log_shares).sum(axis=1, keepdims=True)))


def fuzzy_memberships(distances_squared: Array, fuzzifier: float) -> Array:
    """Return the memberships of fuzzy c-means, given each point's squared distance to each centre.

    They are in proportion to squared distance ** (-1 / (fuzzifier - 1)), so a centre at no
    distance takes all.
    """
    return np.asarray(np.exp(log_memberships(distances_squared, fuzzifier)))
