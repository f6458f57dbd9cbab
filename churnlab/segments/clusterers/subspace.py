"""Clustering with a weight for each cluster and column. Equation numbers are those of the csvw-deep-inferrer paper."""

import hashlib
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.mixture import GaussianMixture

from churnlab.record import Array
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS, Optimizer
from churnlab.search.space import SearchDomain
from churnlab.segments.assignment import AssignmentRule, weighted_distances
from churnlab.segments.clusterers.base import Clusterer, Fitting, k_means_centres, least_size

_SEARCH_ROWS, _SETTLING_ROWS = 2000, 20_000
_STARTS, _MIXTURES = 10, 3
_SEARCH_STEPS, _SETTLING_STEPS = 2, 30


class Habitat(NamedTuple):
    """W and Z: for each cluster, a weight for each source column and a centre."""

    weights: Array
    centres: Array


class Landscape:
    """The paper's F and its inner loop, on one sample.

    A column's distance is scaled and padded so that it is 1 + floor over all points. Otherwise the weights would go to
    columns that hardly vary anywhere, and a column that is constant in a cluster would make that cluster free.
    """

    def __init__(
        self, points: Array, columns: Array, beta: float, h: tuple[float, ...], floor: float
    ) -> None:
        self._points, self._squares, self._beta, self._h, self._floor = (
            points,
            points**2,
            beta,
            h,
            floor,
        )
        self._columns, self._to_columns = columns, np.eye(columns.max() + 1)[columns]
        variance = points.var(axis=0) @ self._to_columns
        self._scale = np.maximum(variance, variance.max() / 2 or 1)
        self._padding = 1 + floor - variance / self._scale
        self._low, self._range = points.min(axis=0), np.ptp(points, axis=0) + 1e-12

    def powered(self, weights: Array) -> Array:
        """Equal weights give 1, so that the power does not shrink them to nothing."""
        weights = weights + 1e-12
        return np.asarray((weights / weights.mean(axis=-1, keepdims=True)) ** self._beta)

    def rule(self, habitat: Habitat) -> AssignmentRule:
        (scales, offsets), powered = self._scales(habitat.weights), self.powered(habitat.weights)
        shares = powered / powered.sum(axis=1, keepdims=True)
        return AssignmentRule(
            centres=habitat.centres, scales=scales, offsets=offsets, weights=shares
        )

    def cost(self, habitat: Habitat) -> float:
        """Equation 5, for each point and column. A habitat with a tiny cluster costs more than any sound one."""
        costs, (rows, k) = self._costs(habitat), (len(self._points), len(habitat.centres))
        missing = (
            (1 - np.bincount(costs.argmin(axis=1), minlength=k) / least_size(rows, k)).clip(0).sum()
        )
        return float(
            costs.min(axis=1).mean() / len(self._scale)
            + (1 + self._floor + missing) * (missing > 0)
        )

    def improved(self, habitat: Habitat, steps: int) -> Habitat:
        """Equations 2, 3 and 4, in turn."""
        for _ in range(steps):
            habitat = self.fitted_to(
                np.eye(len(habitat.centres))[self._costs(habitat).argmin(axis=1)].T, habitat
            )
        return habitat

    def fitted_to(self, members: Array, habitat: Habitat) -> Habitat:
        """Equations 3 and 4. A cluster takes the weights of equation 4 only if they lower its cost."""
        counts = members.sum(axis=1, keepdims=True)
        means, squares = (members @ part / counts.clip(1) for part in (self._points, self._squares))
        spread = (squares - means**2) @ self._to_columns / self._scale + self._padding
        options = np.array([habitat.weights, *(softmax(-spread / h, axis=1) for h in self._h)])
        best = (self.powered(options) * spread).sum(axis=2).argmin(axis=0)
        weights = np.where(counts >= 1, options[best, np.arange(len(best))], habitat.weights)
        return Habitat(weights, np.where(counts >= 1, means, habitat.centres))

    def position(self, habitat: Habitat) -> Array:
        weights = habitat.weights / (habitat.weights.max(axis=1, keepdims=True) + 1e-12)
        return np.hstack([weights, (habitat.centres - self._low) / self._range]).ravel()

    def habitat(self, position: Array) -> Habitat:
        weights, centres = np.hsplit(
            position.reshape(-1, len(self._scale) + len(self._low)), [len(self._scale)]
        )
        return Habitat(weights, self._low + centres * self._range)

    def _scales(self, weights: Array) -> tuple[Array, Array]:
        powered = self.powered(weights)
        return (powered / self._scale)[:, self._columns], powered @ self._padding

    def _costs(self, habitat: Habitat) -> Array:
        scales, offsets = self._scales(habitat.weights)
        return np.asarray(
            weighted_distances(self._points, self._squares, habitat.centres, scales) + offsets
        )


class SubspaceClustering(Clusterer):
    """Each cluster weighs the columns in its own way, and an optimizer searches for the weights and centres.

    Parameters
    ----------
    n_clusters, random_state : int
    optimizer : Optimizer, optional
        By default Cuckoo.
    trials : int
        The most candidates.
    beta : float
        The power to which the weights are raised.
    h : tuple of float
        Equation 4's temperatures, each of which is tried. The lower, the more it favours the tightest columns.
    floor : float
        Added to a cluster's variance in each column, as a share of everyone's.

    Attributes
    ----------
    rule_ : Rule
        Its `weights` are those that count in a distance: raised to beta, and scaled to add up to 1 in each cluster.
    cost_ : float
        The lowest F that the search found, for each point and column.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        optimizer: Optimizer | None = None,
        trials: int = 300,
        beta: float = 8.0,
        h: tuple[float, ...] = (2.5, 4.0, 7.0),
        floor: float = 0.1,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.optimizer = optimizer
        self.trials = trials
        self.beta = beta
        self.h = h
        self.floor = floor
        self.random_state = random_state

    def _fit(self, fitting: Fitting) -> AssignmentRule:
        points = fitting.sample(_SEARCH_ROWS)
        land = self._landscape(points, fitting)
        domain = SearchDomain(
            starts=np.array(
                [land.position(start) for start in self._starts(points, land, fitting)]
            ),
            decode=land.habitat,
            key=lambda habitat: hashlib.sha1(np.hstack(habitat).round(9).tobytes()).digest(),
            refine=lambda position: land.position(
                land.improved(land.habitat(position), _SEARCH_STEPS)
            ),
        )
        optimizer, limits = (
            self.optimizer or OPTIMIZERS["cuckoo"],
            SearchLimits(self.trials, rounds=1),
        )
        best = minimise(
            domain,
            land.cost,
            optimizer,
            self.random_state,
            limits,
            lambda _: fitting.on_step(),
            first_round_trials=self.trials,
        )
        assert best is not None
        self.cost_ = best.loss
        return self._settled(land.rule(best.candidate), fitting)

    def _starts(self, points: Array, land: Landscape, fitting: Fitting) -> list[Habitat]:
        """From k-means, from mixtures, and as in the paper from points drawn at random.

        With equal weights, noise columns decide who joins whom. A mixture's soft memberships get past that.
        """
        k, equal = self.n_clusters, np.ones((self.n_clusters, fitting.columns.max() + 1))
        starts = [Habitat(equal, k_means_centres(points, k, 1, self.random_state))]
        for seed in fitting.rng.integers(2**31, size=_MIXTURES):
            fitting.on_step()
            floor = self.floor * points.var(axis=0).max() + 1e-9
            mixture = GaussianMixture(
                k,
                covariance_type="diag",
                reg_covar=floor,
                init_params="random_from_data",
                random_state=seed,
            )
            starts.append(
                land.fitted_to(
                    mixture.fit(points).predict_proba(points).T, Habitat(equal, mixture.means_)
                )
            )
        drawn = (fitting.rng.choice(points, k, replace=False) for _ in range(_STARTS - len(starts)))
        return [*starts, *(Habitat(equal, centres) for centres in drawn)]

    def _resume(self, rule: AssignmentRule, fitting: Fitting) -> AssignmentRule:
        return self._settled(rule, fitting)

    def _settled(self, rule: AssignmentRule, fitting: Fitting) -> AssignmentRule:
        land = self._landscape(fitting.sample(_SETTLING_ROWS), fitting)
        found = Habitat(np.array(rule.weights) ** (1 / self.beta), np.array(rule.centres))
        return land.rule(min(found, land.improved(found, _SETTLING_STEPS), key=land.cost))

    def _landscape(self, points: Array, fitting: Fitting) -> Landscape:
        return Landscape(points, fitting.columns, self.beta, self.h, self.floor)
