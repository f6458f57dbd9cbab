"""Fuzzy c-means, and its possibilistic form by Pal, Pal, Keller and Bezdek (2005).

See docs/methods/fuzzy-c-means.md and docs/methods/possibilistic-c-means.md.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.spatial.distance import pdist

from churnlab.record import Array
from churnlab.segments.assignment import (
    AssignmentRule,
    log_memberships,
    squared_distances,
    squared_lengths,
)
from churnlab.segments.clusterers.base import Clusterer, FitContext
from churnlab.segments.clusterers.starting_centres import best_kmeans_centres

# Takes each point's squared distance to each centre, and the fuzzifier. Returns the weight that
# each point has in each centre.
PointWeighting = Callable[[Array, float], Array]

USUAL_FUZZIFIER = 2.0
# A fuzzifier of 2 can pull a small cluster's centre into a large cluster and, with many columns,
# collapse all centres into one. So these are tried in turn, from the softest to the hardest.
_FUZZIFIERS = (USUAL_FUZZIFIER, 1.5, 1.3, 1.2, 1.12, 1.07, 1.04, 1.02)
# A fuzzifier is rejected if it raises the within-cluster sum of squares by more than this factor.
_MAX_SCATTER_GROWTH = 1.02

# The most rows that fuzzy c-means learns from, and the most for the k-means that starts it.
_MAX_ROWS = 20_000
_KMEANS_ROWS = 5000
_KMEANS_STARTS = 10
# Iterations run in rounds, and convergence is checked after each round.
_MAX_ROUNDS = 40
_ITERATIONS_PER_ROUND = 5
# The fit has converged when no centre's squared move exceeds this share of the total variance.
_TOLERANCE = 1e-7
# Keeps a cluster without any weight from being divided by 0.
_TINY_WEIGHT = 1e-20
# Beyond this, a logarithm's exponential is as good as 0 or infinite.
_MAX_LOGARITHM = 20.0


def membership_weights(distances_squared: Array, fuzzifier: float) -> Array:
    """Return each point's weight in each centre under fuzzy c-means: membership ** fuzzifier."""
    return np.asarray(np.exp(fuzzifier * log_memberships(distances_squared, fuzzifier)))


def weighted_centres(points: Array, point_weights: Array) -> Array:
    """Return each cluster's weighted mean, given each point's weight in each cluster."""
    point_weights = point_weights + _TINY_WEIGHT
    return np.asarray(point_weights.T @ points / point_weights.sum(axis=0)[:, None])


def fit_fuzzy_centres(
    points: Array,
    initial_centres: Array,
    fuzzifier: float | None,
    on_step: Callable[[], None],
    weighting: PointWeighting = membership_weights,
) -> AssignmentRule:
    """Run fuzzy c-means from the given centres.

    Without a `fuzzifier`, use the largest of `_FUZZIFIERS` that never spoils the clusters (see
    `_are_spoilt`), or else the smallest.
    """
    # Single precision is twice as fast. Far from the origin, it would lose the distances.
    origin = points.mean(axis=0)
    centred_points = (points - origin).astype(np.float32)
    fuzzifiers = (fuzzifier,) if fuzzifier else _FUZZIFIERS
    centres, fuzzifier = _first_sound_fit(
        centred_points, initial_centres - origin, fuzzifiers, weighting, on_step
    )
    return AssignmentRule(centres=(centres + origin).tolist(), fuzzifier=fuzzifier)


def _first_sound_fit(
    points: Array,
    initial_centres: Array,
    fuzzifiers: Sequence[float],
    weighting: PointWeighting,
    on_step: Callable[[], None],
) -> tuple[Array, float]:
    """Return the centres under the first fuzzifier that never spoils them, and that fuzzifier."""
    lengths = squared_lengths(points)
    *preferred, last_resort = fuzzifiers
    _, initial_scatter = _hard_clusters(points, lengths, initial_centres)
    max_scatter = _MAX_SCATTER_GROWTH * initial_scatter
    for candidate in preferred:
        for centres in _iterate(points, lengths, initial_centres, candidate, weighting, on_step):
            if _are_spoilt(points, lengths, centres, max_scatter):
                break
        else:
            return centres, candidate
    # The last resort is not checked: it runs to the end, and its final centres are kept.
    *_, centres = _iterate(points, lengths, initial_centres, last_resort, weighting, on_step)
    return centres, last_resort


def _iterate(
    points: Array,
    lengths: Array,
    centres: Array,
    fuzzifier: float,
    weighting: PointWeighting,
    on_step: Callable[[], None],
) -> Iterator[Array]:
    """Alternate weights and centres, and yield the centres after each round until they converge."""
    tolerance = _TOLERANCE * lengths.mean()
    for _ in range(_MAX_ROUNDS):
        on_step()
        for _ in range(_ITERATIONS_PER_ROUND):
            previous = centres
            point_weights = weighting(squared_distances(points, centres, lengths), fuzzifier)
            centres = weighted_centres(points, point_weights)
        yield centres
        if np.square(centres - previous).sum(axis=1).max() <= tolerance:
            return


def _are_spoilt(points: Array, lengths: Array, centres: Array, max_scatter: float) -> bool:
    """Say whether the within-cluster sum of squares exceeds `max_scatter`, or centres collapse.

    Two centres have collapsed if they are under half as far apart as the means of their points.
    """
    means, scatter = _hard_clusters(points, lengths, centres)
    return bool(scatter > max_scatter or (pdist(centres) < pdist(means) / 2).any())


def _hard_clusters(points: Array, lengths: Array, centres: Array) -> tuple[Array, float]:
    """Return the mean of the points nearest to each centre, and the sum of squares around those."""
    nearest = squared_distances(points, centres, lengths).argmin(axis=1)
    means = weighted_centres(points, np.eye(len(centres), dtype=points.dtype)[nearest])
    # In each cluster, the sum of (x - mean)^2 is the sum of x^2, less the size times mean^2.
    sizes = np.bincount(nearest, minlength=len(centres))
    return means, float(lengths.sum(dtype=float) - sizes @ squared_lengths(means))


class FuzzyCMeans(Clusterer):
    """Fuzzy c-means, in which every point belongs partly to every cluster. It starts from k-means.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    fuzzifier : float, optional
        The usual m, which is above 1. The larger it is, the more evenly a point is shared. By
        default it is 2, or less where 2 loosens the clusters or collapses their centres.
    random_state : int
        Fixes the rows that are learned from, and the starting centres.
    """

    def __init__(
        self, n_clusters: int = 3, fuzzifier: float | None = None, random_state: int = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.random_state = random_state

    def _fit(self, context: FitContext) -> AssignmentRule:
        points = context.sample(_MAX_ROWS)
        return self._converge(points, self._initial_centres(points, context), context)

    def _resume(self, rule: AssignmentRule, context: FitContext) -> AssignmentRule:
        return self._converge(context.sample(_MAX_ROWS), np.array(rule.centres), context)

    def _initial_centres(self, points: Array, context: FitContext) -> Array:
        return best_kmeans_centres(
            points[:_KMEANS_ROWS],
            self.n_clusters,
            _KMEANS_STARTS,
            self.random_state,
            context.shared,
        )

    def _converge(self, points: Array, centres: Array, context: FitContext) -> AssignmentRule:
        return fit_fuzzy_centres(points, centres, self.fuzzifier, context.on_step)


class PossibilisticFuzzyCMeans(FuzzyCMeans):
    """Fuzzy c-means in which typical points count for more in a centre than outliers do.

    A point's weight in a centre is a * membership ** m + b * typicality ** eta.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    fuzzifier : float, optional
        Both m and eta. By default it is chosen as in FuzzyCMeans.
    membership_weight : float
        How much the membership counts, the paper's a.
    typicality_weight : float
        How much the typicality counts, the paper's b.
    random_state : int
        Fixes the rows that are learned from, and the starting centres.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        fuzzifier: float | None = None,
        membership_weight: float = 1.0,
        typicality_weight: float = 1.0,
        random_state: int = 0,
    ) -> None:
        super().__init__(n_clusters, fuzzifier, random_state)
        self.membership_weight = membership_weight
        self.typicality_weight = typicality_weight

    def _converge(self, points: Array, centres: Array, context: FitContext) -> AssignmentRule:
        # Plain fuzzy c-means comes first. It gives the starting centres, and each cluster's width.
        plain_rule = super()._converge(points, centres, context)
        plain_centres = np.array(plain_rule.centres)
        widths = _mean_squared_distances(
            points, plain_centres, plain_rule.fuzzifier or USUAL_FUZZIFIER
        )

        def weighting(distances_squared: Array, fuzzifier: float) -> Array:
            # The paper's gamma is K times the width. Here K is m / 2, so it is the usual 1 at
            # m = 2 and falls with m. Otherwise, with many columns, the points near the overall
            # mean would be typical of every cluster.
            bandwidths = widths * fuzzifier / 2  # gamma
            scales = (self.typicality_weight / bandwidths).astype(distances_squared.dtype)
            # The typicality is 1 / (1 + ratio ** (1 / (eta - 1))). Logarithms avoid an overflow.
            log_powers = np.log(distances_squared * scales + _TINY_WEIGHT) / (fuzzifier - 1)
            powers = np.exp(log_powers.clip(-_MAX_LOGARITHM, _MAX_LOGARITHM))
            log_typicality = -np.log(1 + powers)
            return np.asarray(
                self.membership_weight * membership_weights(distances_squared, fuzzifier)
                + self.typicality_weight * np.exp(fuzzifier * log_typicality)
            )

        return fit_fuzzy_centres(points, plain_centres, self.fuzzifier, context.on_step, weighting)


def _mean_squared_distances(points: Array, centres: Array, fuzzifier: float) -> Array:
    """Return each cluster's mean squared distance, with the weights of fuzzy c-means."""
    distances_squared = squared_distances(points, centres)
    point_weights = membership_weights(distances_squared, fuzzifier) + _TINY_WEIGHT
    return np.asarray(np.average(distances_squared, axis=0, weights=point_weights) + _TINY_WEIGHT)
