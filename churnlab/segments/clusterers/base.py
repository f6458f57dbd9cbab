"""What every clusterer shares: it learns a Rule, and leaves no cluster too small to act on."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted, validate_data

from churnlab.record import Array
from churnlab.segments.assignment import AssignmentRule

TINY_SHARE = 0.01
_RESTARTS = 3
# A start needs neither distinct centres nor convergence, as the method goes on from it.
warnings.filterwarnings(
    "ignore", category=ConvergenceWarning, message="Number of distinct|Best performing init"
)


@dataclass(frozen=True)
class Fitting:
    """One fit. `columns` numbers the source column of each axis. `on_step` is called often, and may raise."""

    points: Array
    columns: Array
    rng: np.random.Generator
    on_step: Callable[[], None]

    def sample(self, rows: int) -> Array:
        return (
            self.points
            if len(self.points) <= rows
            else self.rng.choice(self.points, rows, replace=False)
        )


class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """After `fit`, `rule_` places points and `labels_` has the clusters of the fitted ones."""

    n_clusters: int
    random_state: int

    def fit(
        self,
        X: Any,
        y: Any = None,
        columns: Array | None = None,
        on_step: Callable[[], None] = lambda: None,
    ) -> Self:
        X = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=self.n_clusters)
        columns = np.arange(X.shape[1]) if columns is None else columns
        fitting = Fitting(X, columns, np.random.default_rng(self.random_state), on_step)
        self.rule_ = self._without_tiny(self._fit(fitting), fitting)
        self.cluster_centers_, self.labels_ = np.array(self.rule_.centres), self.rule_.assign(X)
        return self

    def predict(self, X: Any) -> Array:
        points = self._checked(X)
        return self.rule_.assign(points)

    def memberships(self, X: Any) -> Array:
        """How much each point belongs to each cluster."""
        points = self._checked(X)
        return self.rule_.memberships(points)

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    @abstractmethod
    def _fit(self, fitting: Fitting) -> AssignmentRule: ...

    @abstractmethod
    def _resume(self, rule: AssignmentRule, fitting: Fitting) -> AssignmentRule:
        """Converge again after a centre was moved."""

    def _without_tiny(self, rule: AssignmentRule, fitting: Fitting) -> AssignmentRule:
        """Give a tiny cluster's centre to half of a large one. If the method keeps undoing that, the split stays."""
        least, tried = least_size(len(fitting.points), self.n_clusters), []
        for attempt in range(_RESTARTS + 2 * self.n_clusters):
            fitting.on_step()
            labels = rule.assign(fitting.points)
            sizes = np.bincount(labels, minlength=self.n_clusters)
            tried.append((sizes.min(), rule))
            if sizes.min() >= least or not (
                split := _split(rule, fitting.points, labels, int(sizes.argmin()))
            ):
                break
            rule = self._resume(split, fitting) if attempt < _RESTARTS else split
        return max(tried, key=lambda one: one[0])[1]


def least_size(rows: int, k: int) -> int:
    """A hundredth of the rows, with a margin in case they are a sample, and in a small file a handful."""
    return max(math.ceil(1.1 * TINY_SHARE * rows), min(5, rows // (3 * k)))


def k_means_centres(points: Array, k: int, starts: int, seed: int) -> Array:
    return np.asarray(
        KMeans(k, n_init=starts, random_state=seed).fit(points.astype(np.float32)).cluster_centers_,
        float,
    )


def _split(rule: AssignmentRule, points: Array, labels: Array, freed: int) -> AssignmentRule | None:
    codes = rule.codes(points)
    halves = {
        int(label): _halves(codes[labels == label]) for label in np.unique(labels[labels != freed])
    }
    parent = max(halves, key=lambda label: min(map(len, halves[label])), default=None)
    if parent is None or not min(map(len, halves[parent])):
        return None
    order = np.arange(len(rule.centres))
    twinned = rule.take(np.where(order == freed, parent, order))
    centres = np.array(twinned.centres)
    centres[[parent, freed]] = [half.mean(axis=0) for half in halves[parent]]
    return twinned.replace(centres=centres.tolist())


def _halves(codes: Array) -> tuple[Array, Array]:
    """Cut across the direction in which the points differ most."""
    centred = codes - codes.mean(axis=0)
    side = (
        centred @ randomized_svd(centred[:: 1 + len(centred) // 2000], 1, random_state=0)[2][0]
        > 1e-12
    )
    return codes[side], codes[~side]
