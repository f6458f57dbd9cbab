"""The cost that subspace clustering minimises, and the local steps that lower it.

Equation numbers are those of the csvw-deep-inferrer paper. See docs/methods/csvw.md.

A column is one of the file's, and an axis is one of the embedding's. A category has several axes,
but only one weight.
"""

from typing import NamedTuple

import numpy as np

from churnlab.record import Array
from churnlab.segments.assignment import AssignmentRule
from churnlab.segments.clusterers.base import min_cluster_size

# Keeps a divisor away from 0.
_EPSILON = 1e-12


class WeightedClusters(NamedTuple):
    """One candidate of the search, which the paper calls a habitat.

    With one more axis in front of both arrays, it is a batch of candidates. Every method of the
    objective but `to_rule` takes either, and a batch is several times as fast.

    Attributes
    ----------
    weights : ndarray of shape (n_clusters, n_columns)
        Each cluster's weight for each column, the paper's W. Only their ratios count.
    centres : ndarray of shape (n_clusters, n_axes)
        Each cluster's centre, the paper's Z.
    """

    weights: Array
    centres: Array


class SubspaceObjective:
    """The paper's cost F and its inner loop, on one sample of points.

    Each column's squared distances are divided by a scale, and a constant (the padding) is added,
    so that their mean around the overall mean is 1 + floor in every column. Otherwise the weights
    would go to columns that hardly vary anywhere, and a cluster in which one column is constant
    would cost nothing.

    Parameters
    ----------
    points : ndarray of shape (n_points, n_axes)
        The sample.
    axis_columns : ndarray of shape (n_axes,)
        The number of the column that each axis comes from.
    exponent : float
        The power to which the weights are raised, the paper's beta.
    temperatures : tuple of float
        The values of equation 4's h, each of which is tried.
    floor : float
        Added to a cluster's variance in each column, as a share of the overall variance.
    """

    def __init__(
        self,
        points: Array,
        axis_columns: Array,
        exponent: float,
        temperatures: tuple[float, ...],
        floor: float,
    ) -> None:
        # Each point's axes, their squares and a 1. So a cost is one product, and so are the sums
        # that a cluster needs of its members. Single precision is twice as fast, and around the
        # mean it loses little.
        self._origin = points.mean(axis=0)
        centred = (points - self._origin).astype(np.float32)
        self._terms = np.hstack([centred, centred**2, np.ones((len(points), 1), np.float32)])
        self._axis_columns = axis_columns
        self._exponent = exponent
        self._temperatures = temperatures
        self._floor = floor

        self._n_axes = points.shape[1]
        self._n_columns = int(axis_columns.max()) + 1
        # A product with this matrix adds up the axes of each column.
        self._sum_by_column = np.eye(self._n_columns)[axis_columns]
        variances = points.var(axis=0) @ self._sum_by_column
        # A column's scale is its variance, but at least half of the largest variance. A column
        # that varies less than that gets more padding instead.
        min_scale = variances.max() / 2 or 1
        self._column_scales = np.maximum(variances, min_scale)
        self._column_padding = 1 + floor - variances / self._column_scales

        self._axis_minima = points.min(axis=0)
        self._axis_ranges = np.ptp(points, axis=0) + _EPSILON

    def cost(self, clusters: WeightedClusters) -> Array:
        """Return equation 5's F, divided by the number of points and of columns.

        A candidate with a tiny cluster costs more than any candidate without one.
        """
        lowest_costs, memberships = self._assign(clusters)
        mean_cost = lowest_costs.mean(axis=-1, dtype=float) / self._n_columns
        n_clusters, n_points = memberships.shape[-2:]
        sizes = np.count_nonzero(memberships, axis=-1)
        # Each tiny cluster adds the share of the minimum size that it lacks.
        shortfall = (1 - sizes / min_cluster_size(n_points, n_clusters)).clip(0).sum(axis=-1)
        # 1 + floor is the cost of one cluster for all points, with equal weights.
        return np.asarray(mean_cost + np.where(shortfall > 0, 1 + self._floor + shortfall, 0))

    def improve(self, clusters: WeightedClusters, steps: int) -> WeightedClusters:
        """Assign the points (equation 2) and fit the clusters to them, up to `steps` times."""
        previous = None
        for _ in range(steps):
            _, memberships = self._assign(clusters)
            if previous is not None and np.array_equal(memberships, previous):
                break
            clusters = self.fit_to_members(clusters, memberships)
            previous = memberships
        return clusters

    def fit_to_members(self, clusters: WeightedClusters, memberships: Array) -> WeightedClusters:
        """Move each centre to its members' mean (equation 3), and update its weights (equation 4).

        `memberships` has a row for each cluster, and a column for each point. A cluster without
        members stays as it is.
        """
        flat_memberships = memberships.reshape(-1, len(self._terms)).astype(np.float32)
        sums = (flat_memberships @ self._terms).reshape(*memberships.shape[:-1], -1).astype(float)
        sizes = sums[..., -1:]
        means = sums[..., : self._n_axes] / sizes.clip(1)
        mean_squares = sums[..., self._n_axes : -1] / sizes.clip(1)
        variances = (mean_squares - means**2) @ self._sum_by_column
        dispersions = variances / self._column_scales + self._column_padding
        weights = self._best_weights(clusters.weights, dispersions)
        has_members = sizes >= 1
        return WeightedClusters(
            weights=np.where(has_members, weights, clusters.weights),
            centres=np.where(has_members, self._origin + means, clusters.centres),
        )

    def to_rule(self, clusters: WeightedClusters) -> AssignmentRule:
        """Return the rule that assigns any point as this objective would."""
        scales, offsets = self._scales_and_offsets(clusters.weights)
        powered = self._powered(clusters.weights)
        shares = powered / powered.sum(axis=1, keepdims=True)
        return AssignmentRule(
            centres=clusters.centres, scales=scales, offsets=offsets, weights=shares
        )

    def to_position(self, clusters: WeightedClusters) -> Array:
        """Write a candidate as a position in the unit cube, in which the optimizer moves."""
        weights = clusters.weights / (clusters.weights.max(axis=-1, keepdims=True) + _EPSILON)
        centres = (clusters.centres - self._axis_minima) / self._axis_ranges
        return np.concatenate([weights, centres], axis=-1).reshape(*weights.shape[:-2], -1)

    def from_position(self, position: Array) -> WeightedClusters:
        """Read a candidate from a position in the unit cube."""
        by_cluster = position.reshape(*position.shape[:-1], -1, self._n_columns + self._n_axes)
        centres = self._axis_minima + by_cluster[..., self._n_columns :] * self._axis_ranges
        return WeightedClusters(by_cluster[..., : self._n_columns], centres)

    def _best_weights(self, current_weights: Array, dispersions: Array) -> Array:
        """Give each cluster the cheapest of its current weights and equation 4's at each h."""
        best_weights = current_weights
        best_cost = (self._powered(best_weights) * dispersions).sum(axis=-1, keepdims=True)
        excess = dispersions - dispersions.min(axis=-1, keepdims=True)
        for temperature in self._temperatures:
            weights = np.exp(-excess / temperature)
            weights /= weights.sum(axis=-1, keepdims=True)
            cost = (self._powered(weights) * dispersions).sum(axis=-1, keepdims=True)
            best_weights = np.where(cost < best_cost, weights, best_weights)
            best_cost = np.minimum(cost, best_cost)
        return best_weights

    def _powered(self, weights: Array) -> Array:
        """Scale each cluster's weights to a mean of 1, and raise them to beta.

        Without the scaling, the powers would be vanishingly small.
        """
        weights = weights + _EPSILON
        return np.asarray((weights / weights.mean(axis=-1, keepdims=True)) ** self._exponent)

    def _scales_and_offsets(self, weights: Array) -> tuple[Array, Array]:
        """Return each cluster's factor on each axis, and the padding that it adds to a cost."""
        powered = self._powered(weights)
        scales = (powered / self._column_scales)[..., self._axis_columns]
        return scales, powered @ self._column_padding

    def _assign(self, clusters: WeightedClusters) -> tuple[Array, Array]:
        """Return each point's lowest cost and, by cluster and point, where it has that cost."""
        scales, offsets = self._scales_and_offsets(clusters.weights)
        centres = clusters.centres - self._origin
        constants = offsets + (scales * centres**2).sum(axis=-1)
        factors = np.concatenate([-2 * scales * centres, scales, constants[..., None]], axis=-1)
        # Tiny numbers would slow the product down many times over.
        factors = np.where(np.abs(factors) < _EPSILON, 0, factors).astype(np.float32)
        costs = factors.reshape(-1, factors.shape[-1]) @ self._terms.T
        costs = costs.reshape(*offsets.shape, -1)
        lowest_costs = costs.min(axis=-2)
        memberships = costs == lowest_costs[..., None, :]
        # Of clusters that tie for a point, the first takes it.
        is_taken = np.zeros(lowest_costs.shape, dtype=bool)
        for is_member in np.moveaxis(memberships, -2, 0):
            is_member &= ~is_taken
            is_taken |= is_member
        return lowest_costs, memberships
