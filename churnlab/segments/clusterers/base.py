"""What every clusterer shares: it learns an AssignmentRule, and avoids tiny clusters."""

import math
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar, cast

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd
from sklearn.utils.validation import check_is_fitted, validate_data

from churnlab.record import Array
from churnlab.segments.assignment import TINY_SHARE, AssignmentRule

Result = TypeVar("Result")

# The rows that are learned from may be a sample, so a cluster needs a little more than TINY_SHARE.
_SAMPLING_MARGIN = 1.1
# In a small file, a cluster should still have this many points.
_MIN_POINTS = 5
# The method converges again after each of the first splits, which may undo them. After this many,
# a split is kept as it is.
_MAX_RESUMES = 3
# The direction of a split is found on at most this many points.
_SPLIT_SAMPLE_ROWS = 2000

# k-means warns of duplicate centres, and a Gaussian mixture that it has not converged. Neither
# matters, as they only give starting points, and tiny clusters are repaired afterwards.
warnings.filterwarnings(
    "ignore", category=ConvergenceWarning, message="Number of distinct|Best performing init"
)


@dataclass
class SharedWork:
    """What fits of the same points and seed have in common, whatever their number of clusters.

    Attributes
    ----------
    seconds : float
        The time that this work has taken.
    """

    seconds: float = 0.0
    _results: dict[str, Any] = field(default_factory=dict)

    def __call__(self, name: str, compute: Callable[[], Result]) -> Result:
        """Return the result of this name, which only the first fit has to `compute`."""
        if name not in self._results:
            started = time.perf_counter()
            result = compute()
            # Another thread may have done the same work meanwhile.
            if self._results.setdefault(name, result) is result:
                self.seconds += time.perf_counter() - started
        return cast("Result", self._results[name])


@dataclass(frozen=True)
class FitContext:
    """What the steps of one fit share.

    Attributes
    ----------
    points : ndarray of shape (n_points, n_axes)
        The points to cluster.
    axis_columns : ndarray of shape (n_axes,)
        The number of the source column that each axis comes from.
    rng : Generator
        The fit's random numbers.
    on_step : callable
        To be called often. It may raise an error to stop the fit.
    shared : SharedWork
        Keeps the work that does not depend on the number of clusters. That work must not draw from
        `rng`, or a fit would depend on whether another had come first.
    """

    points: Array
    axis_columns: Array
    rng: np.random.Generator
    on_step: Callable[[], None]
    shared: SharedWork

    def sample(self, max_rows: int) -> Array:
        """Return all the points, or a new random sample of them if there are too many."""
        if len(self.points) <= max_rows:
            return self.points
        return self.rng.choice(self.points, max_rows, replace=False)


class Clusterer(ClusterMixin, BaseEstimator, ABC):
    """The base class of the segment methods.

    A subclass has the parameters `n_clusters` and `random_state`, and writes `_fit` and `_resume`.

    Attributes
    ----------
    rule_ : AssignmentRule
        All that was learned, as plain data that can be stored.
    cluster_centers_ : ndarray of shape (n_clusters, n_code_axes)
        The rule's centres.
    labels_ : ndarray of shape (n_points,)
        The cluster of each point that was fitted.
    """

    n_clusters: int
    random_state: int

    def fit(
        self,
        X: Any,
        y: Any = None,
        columns: Array | None = None,
        on_step: Callable[[], None] = lambda: None,
        shared: SharedWork | None = None,
    ) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : array-like of shape (n_points, n_axes)
            The points, without missing values.
        y : ignored
            Present for scikit-learn's interface.
        columns : ndarray of shape (n_axes,), optional
            The number of the source column that each axis comes from, so that a category's axes
            share one weight. By default, each axis is a column of its own.
        on_step : callable, optional
            Called often. It may raise an error to stop the fit.
        shared : SharedWork, optional
            What earlier fits with the same points and settings, but for `n_clusters`, have done.

        Returns
        -------
        self
        """
        X = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=self.n_clusters)
        context = FitContext(
            points=X,
            axis_columns=np.arange(X.shape[1]) if columns is None else columns,
            rng=np.random.default_rng(self.random_state),
            on_step=on_step,
            shared=shared or SharedWork(),
        )
        self.rule_, self.labels_ = self._replace_tiny_clusters(self._fit(context), context)
        self.cluster_centers_ = np.array(self.rule_.centres)
        return self

    def predict(self, X: Any) -> Array:
        """Return the number of each point's cluster."""
        points = self._validated(X)
        return self.rule_.assign(points)

    def memberships(self, X: Any) -> Array:
        """Return how much each point belongs to each cluster. Each row adds up to 1."""
        points = self._validated(X)
        return self.rule_.memberships(points)

    @abstractmethod
    def _fit(self, context: FitContext) -> AssignmentRule:
        """Learn a rule from the start. It may still have tiny clusters."""

    @abstractmethod
    def _resume(self, rule: AssignmentRule, context: FitContext) -> AssignmentRule:
        """Converge again from a rule whose centres were moved."""

    def _validated(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _replace_tiny_clusters(
        self, rule: AssignmentRule, context: FitContext
    ) -> tuple[AssignmentRule, Array]:
        """Replace each cluster under `min_cluster_size` with one half of a large cluster.

        If that never gets rid of them, return the rule whose smallest cluster was the largest.
        It comes with each point's cluster.
        """
        min_size = min_cluster_size(len(context.points), self.n_clusters)
        best_smallest_size = -1
        for attempt in range(_MAX_RESUMES + 2 * self.n_clusters):
            context.on_step()
            labels = rule.assign(context.points)
            sizes = np.bincount(labels, minlength=self.n_clusters)
            if sizes.min() > best_smallest_size:
                best = (rule, labels)
                best_smallest_size = sizes.min()
            if sizes.min() >= min_size:
                break
            split_rule = _split_a_cluster(rule, context.points, labels, tiny=int(sizes.argmin()))
            if split_rule is None:
                break
            rule = self._resume(split_rule, context) if attempt < _MAX_RESUMES else split_rule
        return best


def min_cluster_size(n_points: int, n_clusters: int) -> int:
    """Return the fewest points that a cluster should have: 1.1% of them, and at least 5.

    In a very small file, a third of the mean cluster size takes the place of the 5.
    """
    by_share = math.ceil(_SAMPLING_MARGIN * TINY_SHARE * n_points)
    third_of_mean_size = n_points // (3 * n_clusters)
    return max(by_share, min(_MIN_POINTS, third_of_mean_size))


def _split_a_cluster(
    rule: AssignmentRule, points: Array, labels: Array, tiny: int
) -> AssignmentRule | None:
    """Split the cluster whose smaller half is the largest, and give one half to cluster `tiny`.

    Returns None if no other cluster can be split.
    """
    codes = rule.encode(points)
    sizes = np.bincount(labels, minlength=len(rule.centres))
    sizes[tiny] = 0
    parent = None
    smaller_half = 0
    for cluster in np.argsort(-sizes, kind="stable"):
        # Neither this cluster nor any smaller one could do better.
        if sizes[cluster] // 2 <= smaller_half:
            break
        halves = _bisect(codes[labels == cluster])
        if min(map(len, halves)) > smaller_half:
            parent = cluster
            first_half, second_half = halves
            smaller_half = min(map(len, halves))
    if parent is None:
        return None

    # The tiny cluster first becomes a copy of the parent, so that it inherits any column weights.
    sources = np.arange(len(rule.centres))
    sources[tiny] = parent
    new_rule = rule.take_clusters(sources)
    centres = np.array(new_rule.centres)
    centres[parent] = first_half.mean(axis=0)
    centres[tiny] = second_half.mean(axis=0)
    return new_rule.replace(centres=centres.tolist())


def _bisect(codes: Array) -> tuple[Array, Array]:
    """Cut the points in two at their mean, along their first principal component."""
    centred = codes - codes.mean(axis=0)
    sample = centred[:: 1 + len(centred) // _SPLIT_SAMPLE_ROWS]
    _, _, directions = randomized_svd(sample, 1, random_state=0)
    # The margin keeps rounding errors from splitting points that are all the same.
    is_in_first_half = centred @ directions[0] > 1e-12
    return codes[is_in_first_half], codes[~is_in_first_half]
