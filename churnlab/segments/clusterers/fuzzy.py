"""Fuzzy c-means, and its possibilistic form by Pal, Pal, Keller and Bezdek (2005)."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import expit

from churnlab.record import Array
from churnlab.segments.assignment import AssignmentRule, fuzzy_memberships, squared_distances
from churnlab.segments.clusterers.base import Clusterer, Fitting, k_means_centres

# From squared distances and a fuzzifier to each point's pull on each centre.
Pull = Callable[[Array, float], Array]

_ROWS = 20_000
# The usual fuzzifier, 2, draws a small cluster's centre into a large one and, with many columns, all centres together.
_FUZZIFIERS = (2.0, 1.5, 1.3, 1.2, 1.12, 1.07, 1.04, 1.02)
_LOOSER = 1.02
_ROUNDS, _STEPS = 20, 10
_TOLERANCE = 1e-8


def membership_pull(squared: Array, fuzzifier: float) -> Array:
    return np.asarray(fuzzy_memberships(squared, fuzzifier) ** fuzzifier)


def pulled_centres(points: Array, pull: Array) -> Array:
    pull = pull + 1e-100
    return np.asarray(pull.T @ points / pull.sum(axis=0)[:, None])


def fit_fuzzy(
    points: Array,
    start: Array,
    fuzzifier: float | None,
    on_step: Callable[[], None],
    pull: Pull = membership_pull,
) -> AssignmentRule:
    """Alternate memberships and centres. Without a fuzzifier, take the largest that does not spoil the start."""
    options, tolerance = (
        (fuzzifier,) if fuzzifier else _FUZZIFIERS,
        _TOLERANCE * points.var(axis=0).sum(),
    )
    most_scatter = _LOOSER * _hard_clusters(points, start)[1]
    for option in options:
        centres = start
        for _ in range(_ROUNDS):
            on_step()
            for _ in range(_STEPS):
                before, centres = (
                    centres,
                    pulled_centres(points, pull(squared_distances(points, centres), option)),
                )
            means, scatter = _hard_clusters(points, centres)
            spoilt = option != options[-1] and (
                scatter > most_scatter or (pdist(centres) < pdist(means) / 2).any()
            )
            if spoilt or np.square(centres - before).sum(axis=1).max() <= tolerance:
                break
        if not spoilt:
            break
    return AssignmentRule(centres=centres.tolist(), fuzzifier=option)


def _hard_clusters(points: Array, centres: Array) -> tuple[Array, float]:
    """The mean of the points that are nearest to each centre, and their squared distances from it."""
    nearest = np.eye(len(centres))[squared_distances(points, centres).argmin(axis=1)]
    means = pulled_centres(points, nearest)
    return means, float((nearest * squared_distances(points, means)).sum())


class FuzzyCMeans(Clusterer):
    """Every point belongs partly to every cluster. Started from k-means.

    Parameters
    ----------
    n_clusters, random_state : int
    fuzzifier : float, optional
        Above 1; the larger, the more evenly a point is shared. By default 2, or less where 2 spoils the clusters.
    """

    def __init__(
        self, n_clusters: int = 3, fuzzifier: float | None = None, random_state: int = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.fuzzifier = fuzzifier
        self.random_state = random_state

    def _fit(self, fitting: Fitting) -> AssignmentRule:
        points = fitting.sample(_ROWS)
        return self._converge(points, self._start(points), self.fuzzifier, fitting)

    def _resume(self, rule: AssignmentRule, fitting: Fitting) -> AssignmentRule:
        return self._converge(
            fitting.sample(_ROWS), np.array(rule.centres), self.fuzzifier, fitting
        )

    def _start(self, points: Array) -> Array:
        return k_means_centres(points[:5000], self.n_clusters, 10, self.random_state)

    def _converge(
        self, points: Array, start: Array, fuzzifier: float | None, fitting: Fitting
    ) -> AssignmentRule:
        return fit_fuzzy(points, start, fuzzifier, fitting.on_step)


class PossibilisticFuzzyCMeans(FuzzyCMeans):
    """Fuzzy c-means in which typical points pull harder on a centre than outliers.

    Parameters
    ----------
    n_clusters, fuzzifier, random_state
        As for FuzzyCMeans. The fuzzifier is both m and eta.
    membership_weight, typicality_weight : float
        The a and b of a point's pull, a * membership ** m + b * typicality ** eta.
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

    def _converge(
        self, points: Array, start: Array, fuzzifier: float | None, fitting: Fitting
    ) -> AssignmentRule:
        plain = fit_fuzzy(points, start, fuzzifier, fitting.on_step)
        centres, a, b = np.array(plain.centres), self.membership_weight, self.typicality_weight
        distances = squared_distances(points, centres)
        # Gamma: each cluster's mean squared distance under plain fuzzy c-means.
        reach = (
            np.average(distances, 0, membership_pull(distances, plain.fuzzifier or 2) + 1e-100)
            + 1e-100
        )

        def pull(squared: Array, m: float) -> Array:
            # Pal's K is 1 at m = 2, and falls with m: with many columns, points near the mean are typical of all.
            typicality = expit(-np.log(b * squared / (reach * m / 2) + 1e-300) / (m - 1))
            return np.asarray(a * membership_pull(squared, m) + b * typicality**m)

        return fit_fuzzy(points, centres, fuzzifier, fitting.on_step, pull)
