"""What any clusterer learns, as plain data: enough to place a new point, without the clusterer or TensorFlow."""

import base64
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from churnlab.record import Array, Record

Rows = tuple[tuple[float, ...], ...]


class Layer(Record):
    """A sigmoid layer. `weights` is its matrix as little-endian 32-bit floats, row by row, in Base64."""

    weights: str
    bias: tuple[float, ...]

    @classmethod
    def of(cls, weights: Array, bias: Array) -> Self:
        return cls(
            weights=base64.b64encode(weights.astype("<f4").tobytes()).decode(), bias=bias.tolist()
        )

    def apply(self, points: Array) -> Array:
        weights = np.frombuffer(base64.b64decode(self.weights), "<f4").reshape(-1, len(self.bias))
        return np.asarray(expit(points @ weights + self.bias))


class AssignmentRule(Record):
    """A point passes through the `layers`, and belongs to the centre that costs least.

    The cost is the squared distance. With `scales`, each centre weighs each axis, and adds its entry of `offsets`;
    both come from its `weights`, which has each source column's share.
    With a `fuzzifier`, a point belongs partly to every centre.
    """

    centres: Rows
    layers: tuple[Layer, ...] = ()
    scales: Rows = ()
    offsets: tuple[float, ...] = ()
    weights: Rows = ()
    fuzzifier: float | None = None

    def codes(self, points: Array) -> Array:
        """The points in the space of the centres."""
        for layer in self.layers:
            points = layer.apply(points)
        return points

    def costs(self, points: Array) -> Array:
        codes, centres = self.codes(np.asarray(points, dtype=float)), np.array(self.centres)
        if not self.scales:
            return squared_distances(codes, centres)
        return np.asarray(
            weighted_distances(codes, codes**2, centres, np.array(self.scales)) + self.offsets
        )

    def assign(self, points: Array) -> Array:
        return np.asarray(self.costs(points).argmin(axis=1))

    def memberships(self, points: Array) -> Array:
        """Each row adds up to 1. Without a fuzzifier it is all in one place."""
        if self.fuzzifier is None:
            return np.asarray(np.eye(len(self.centres))[self.assign(points)])
        return fuzzy_memberships(self.costs(points), self.fuzzifier)

    def take(self, order: Array) -> Self:
        """The rule whose centres are these of the present ones."""
        parts = {
            "centres": self.centres,
            "scales": self.scales,
            "offsets": self.offsets,
            "weights": self.weights,
        }
        return self.replace(
            **{name: [part[index] for index in order] for name, part in parts.items() if part}
        )


def squared_distances(points: Array, centres: Array) -> Array:
    lengths = np.einsum("ij,ij->i", points, points)[:, None]
    return np.asarray((lengths - 2 * points @ centres.T + (centres**2).sum(axis=1)).clip(0))


def weighted_distances(points: Array, squares: Array, centres: Array, scales: Array) -> Array:
    return np.asarray(
        squares @ scales.T - 2 * points @ (scales * centres).T + (scales * centres**2).sum(axis=1)
    )


def fuzzy_memberships(squared: Array, fuzzifier: float) -> Array:
    """In proportion to squared distance ** (-1 / (fuzzifier - 1)). A centre at no distance takes all."""
    return np.asarray(softmax(-np.log(squared + 1e-300) / (fuzzifier - 1), axis=1))
