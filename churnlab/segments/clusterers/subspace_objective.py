"""The cost that subspace clustering minimises, and the local steps that lower it.

Equation numbers are those of the csvw-deep-inferrer paper. See docs/methods/csvw.md.

A column is one of the file's, and an axis is one of the embedding's. A category has several axes,
but only one weight.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from churnlab.record import Array
from churnlab.segments.assignment import AssignmentRule, weighted_squared_distances
from churnlab.segments.clusterers.base import min_cluster_size

# Keeps a divisor away from 0.
_EPSILON = 1e-12


class WeightedClusters(NamedTuple):
    """One candidate of the search, which the paper calls a habitat.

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
        self._points = points
        self._squared_points = points**2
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

    def cost(self, clusters: WeightedClusters) -> float:
        """Return equation 5's F, divided by the number of points and of columns.

        A candidate with a tiny cluster costs more than any candidate without one.
        """
        costs = self._point_costs(clusters)
        mean_cost = costs.min(axis=1).mean() / self._n_columns

        n_points, n_clusters = costs.shape
        sizes = np.bincount(costs.argmin(axis=1), minlength=n_clusters)
        min_size = min_cluster_size(n_points, n_clusters)
        # Each tiny cluster adds the share of the minimum size that it lacks.
        shortfall = (1 - sizes / min_size).clip(0).sum()
        if shortfall > 0:
            # 1 + floor is the cost of one cluster for all points, with equal weights.
            penalty = 1 + self._floor + shortfall
            return float(mean_cost + penalty)
        return float(mean_cost)

    def improve(self, clusters: WeightedClusters, steps: int) -> WeightedClusters:
        """Assign the points (equation 2) and fit the clusters to them, `steps` times."""
        n_clusters = len(clusters.centres)
        for _ in range(steps):
            labels = self._point_costs(clusters).argmin(axis=1)
            clusters = self.fit_to_members(clusters, np.eye(n_clusters)[labels].T)
        return clusters

    def fit_to_members(self, clusters: WeightedClusters, memberships: Array) -> WeightedClusters:
        """Move each centre to its members' mean (equation 3), and update its weights (equation 4).

        `memberships` has a row for each cluster, and a column for each point. A cluster without
        members stays as it is.
        """
        sizes = memberships.sum(axis=1, keepdims=True)
        means = memberships @ self._points / sizes.clip(1)
        mean_squares = memberships @ self._squared_points / sizes.clip(1)
        variances = (mean_squares - means**2) @ self._sum_by_column
        dispersions = variances / self._column_scales + self._column_padding
        weights = self._best_weights(clusters.weights, dispersions)
        has_members = sizes >= 1
        return WeightedClusters(
            weights=np.where(has_members, weights, clusters.weights),
            centres=np.where(has_members, means, clusters.centres),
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
        weights = clusters.weights / (clusters.weights.max(axis=1, keepdims=True) + _EPSILON)
        centres = (clusters.centres - self._axis_minima) / self._axis_ranges
        return np.hstack([weights, centres]).ravel()

    def from_position(self, position: Array) -> WeightedClusters:
        """Read a candidate from a position in the unit cube."""
        by_cluster = position.reshape(-1, self._n_columns + self._n_axes)
        weights, centres = np.hsplit(by_cluster, [self._n_columns])
        return WeightedClusters(weights, self._axis_minima + centres * self._axis_ranges)

    def _best_weights(self, current_weights: Array, dispersions: Array) -> Array:
        """Give each cluster the cheapest of its current weights and equation 4's at each h."""
        proposals = [
            softmax(-dispersions / temperature, axis=1) for temperature in self._temperatures
        ]
        # This array has the axes option, cluster and column.
        options = np.array([current_weights, *proposals])
        best_option = (self._powered(options) * dispersions).sum(axis=2).argmin(axis=0)
        return np.asarray(options[best_option, np.arange(len(best_option))])

    def _powered(self, weights: Array) -> Array:
        """Scale each cluster's weights to a mean of 1, and raise them to beta.

        Without the scaling, the powers would be vanishingly small.
        """
        weights = weights + _EPSILON
        return np.asarray((weights / weights.mean(axis=-1, keepdims=True)) ** self._exponent)

    def _scales_and_offsets(self, weights: Array) -> tuple[Array, Array]:
        """Return each cluster's factor on each axis, and the padding that it adds to a cost."""
        powered = self._powered(weights)
        scales = (powered / self._column_scales)[:, self._axis_columns]
        return scales, powered @ self._column_padding

    def _point_costs(self, clusters: WeightedClusters) -> Array:
        scales, offsets = self._scales_and_offsets(clusters.weights)
        distances = weighted_squared_distances(
            self._points, self._squared_points, clusters.centres, scales
        )
        return np.asarray(distances + offsets)
