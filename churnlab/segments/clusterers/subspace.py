"""Soft subspace clustering, in which each cluster has its own weight for each column.

With cuckoo search, this is the variable weighting (CSVW) of the csvw-deep-inferrer paper. See
docs/methods/csvw.md. `subspace_objective` has the paper's equations, and this module the search.
"""

import hashlib
import math

import numpy as np
from sklearn.mixture import GaussianMixture

from churnlab.record import Array
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS, Optimizer
from churnlab.search.space import SearchDomain
from churnlab.segments.assignment import AssignmentRule
from churnlab.segments.clusterers.base import Clusterer, FitContext
from churnlab.segments.clusterers.starting_centres import kmeans_centres
from churnlab.segments.clusterers.subspace_objective import SubspaceObjective, WeightedClusters

# The search takes a few local steps from each candidate, on a small sample.
SEARCH_ROWS = 2000
_SEARCH_STEPS = 2
_BATCH_CANDIDATES = 16
# The best candidate then settles with more steps, on a larger sample.
_SETTLING_ROWS = 20_000
_SETTLING_STEPS = 30
# The numbers of starts from Gaussian mixtures and from random points, besides one from k-means.
_MIXTURE_STARTS = 3
_RANDOM_STARTS = 6
# A mixture is only a start, so it stops once a step gains less log-likelihood than this.
_MIXTURE_TOLERANCE = 0.01
# Candidates that agree to this many decimals are evaluated once.
_KEY_DECIMALS = 9


class SubspaceClustering(Clusterer):
    """Each cluster weights the columns in its own way. An optimizer finds weights and centres.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    optimizer : Optimizer, optional
        An entry of OPTIMIZERS. By default it is cuckoo search.
    trials : int
        The most candidates that the search evaluates.
    beta : float
        The power to which the weights are raised.
    h : tuple of float
        The temperatures of the paper's equation 4, each of which is tried. The lower one is, the
        more it favours a cluster's tightest columns.
    floor : float
        Added to a cluster's variance in each column, as a share of the overall variance.
    random_state : int
        Fixes the rows that are learned from, the starts and the search.

    Attributes
    ----------
    rule_ : AssignmentRule
        Its `weights` are those that count in a distance: raised to beta, and scaled to add up to
        1 in each cluster.
    cost_ : float
        The lowest cost that the search found: the paper's F, divided by the number of points and
        of columns.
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

    def _fit(self, context: FitContext) -> AssignmentRule:
        points = context.sample(SEARCH_ROWS)
        objective = self._objective(points, context)
        starts = self._starts(points, objective, context)

        costs: dict[bytes, float] = {}

        def refine(positions: Array) -> Array:
            """Take local steps from a generation's candidates, and note what they then cost."""
            refined = []
            for batch in np.array_split(positions, math.ceil(len(positions) / _BATCH_CANDIDATES)):
                context.on_step()
                improved = objective.improve(objective.from_position(batch), _SEARCH_STEPS)
                refined.append(objective.to_position(improved))
                keys = map(_fingerprint, refined[-1])
                costs.update(zip(keys, objective.cost(improved).tolist(), strict=True))
            return np.vstack(refined)

        domain = SearchDomain(
            starts=np.array([objective.to_position(start) for start in starts]),
            decode=lambda position: position,
            key=_fingerprint,
            refine=refine,
        )
        best = minimise(
            domain,
            lambda position: costs[_fingerprint(position)],
            self.optimizer or OPTIMIZERS["cuckoo"],
            self.random_state,
            SearchLimits(trials=self.trials, rounds=1),
            first_round_trials=self.trials,
        )
        assert best is not None  # Nothing ends this search before its first candidate.
        self.cost_ = best.loss
        return self._resume(objective.to_rule(objective.from_position(best.candidate)), context)

    def _resume(self, rule: AssignmentRule, context: FitContext) -> AssignmentRule:
        """Let a rule settle on a larger sample, unless that raises its cost."""
        objective = self._objective(context.sample(_SETTLING_ROWS), context)
        # A rule's weights have been raised to beta.
        weights = np.array(rule.weights) ** (1 / self.beta)
        unsettled = WeightedClusters(weights, np.array(rule.centres))
        settled = objective.improve(unsettled, _SETTLING_STEPS)
        return objective.to_rule(
            min(unsettled, settled, key=lambda clusters: float(objective.cost(clusters)))
        )

    def _objective(self, points: Array, context: FitContext) -> SubspaceObjective:
        return SubspaceObjective(
            points, context.axis_columns, exponent=self.beta, temperatures=self.h, floor=self.floor
        )

    def _starts(
        self, points: Array, objective: SubspaceObjective, context: FitContext
    ) -> list[WeightedClusters]:
        """Return the first candidates: from k-means, from mixtures, and from random points.

        The paper uses only the last kind. But with equal weights, noise columns decide who joins
        whom, and a Gaussian mixture's soft memberships get past that.
        """
        equal_weights = np.ones((self.n_clusters, context.axis_columns.max() + 1))
        centres = kmeans_centres(points, self.n_clusters, self.random_state)
        starts = [WeightedClusters(equal_weights, centres)]

        for seed in context.rng.integers(2**31, size=_MIXTURE_STARTS):
            context.on_step()
            mixture = self._fit_mixture(points, seed)
            unweighted = WeightedClusters(equal_weights, mixture.means_)
            starts.append(objective.fit_to_members(unweighted, mixture.predict_proba(points).T))

        for _ in range(_RANDOM_STARTS):
            centres = context.rng.choice(points, self.n_clusters, replace=False)
            starts.append(WeightedClusters(equal_weights, centres))
        return starts

    def _fit_mixture(self, points: Array, seed: int) -> GaussianMixture:
        variance_floor = self.floor * points.var(axis=0).max() + 1e-9
        mixture = GaussianMixture(
            self.n_clusters,
            covariance_type="diag",
            reg_covar=variance_floor,
            init_params="random_from_data",
            tol=_MIXTURE_TOLERANCE,
            random_state=seed,
        )
        return mixture.fit(points.astype(np.float32))


def _fingerprint(position: Array) -> bytes:
    """Return a short key that identifies a candidate, so a long search holds little memory."""
    return hashlib.sha1(position.round(_KEY_DECIMALS).tobytes()).digest()
