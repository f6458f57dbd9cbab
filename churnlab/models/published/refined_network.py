"""A network whose output weights a butterfly search refines, after gradient descent."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from churnlab.models.classifiers.base import OnStep, TrainingRows, Validation, clip_inputs
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.neural.network import Network
from churnlab.record import Array, Record
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import SearchDomain

_SET_ASIDE_ONE_IN = 10
_BLOCK = 8
_SEARCH_ROWS = 4000


class WeightRefinement(Record):
    """Log loss on rows that neither gradient descent nor the search has seen, before and after the search."""

    before: float
    after: float

    @property
    def was_kept(self) -> bool:
        return self.after < self.before


@dataclass(eq=False, repr=False, kw_only=True)
class RefinedNetwork(NetworkClassifier):
    """A tenth of the training rows is set aside, and decides whether the search's result is kept.

    Parameters
    ----------
    flights : int
        How many sets of weights the search tries. It moves the bias and the eight largest weights of the output layer.
    """

    flights: int = 240
    holds_rows_out = True

    def keep_steps(self, steps: int) -> None:
        super().keep_steps(steps)
        self._refine()

    def _fit(self, rows: TrainingRows, validation: Validation, on_step: OnStep) -> None:
        order = np.lexsort((np.random.default_rng(self.random_state).random(len(rows.y)), rows.y))
        aside = order[1::_SET_ASIDE_ONE_IN]
        learn = rows.take(np.setdiff1d(order, aside)).balanced(self._balancing)
        check = rows.take(aside).balanced(
            self._balancing and self._balancing._replace(method="weights")
        )
        self._rows: tuple[TrainingRows, ...] = (
            learn.sample(_SEARCH_ROWS, self.random_state),
            check,
        )
        super()._fit(learn, validation, on_step)
        if validation is None:
            self._refine()

    def _refine(self) -> None:
        (search, check), self._rows = self._rows, ()
        network = self.learned_
        start = np.append(*network.weights[-2:]).astype(float)
        block = np.append(np.argsort(-abs(start[:-1]))[:_BLOCK], -1)
        reach = np.abs(start[:-1]).max()

        def moved(position: Array) -> Array:
            weights = start.copy()
            weights[block] += reach * (2 * position - 1)
            return weights

        searched, checked = _OutputLoss(network, search), _OutputLoss(network, check)
        domain = SearchDomain(np.full((1, len(block)), 0.5), moved, np.ndarray.tobytes)
        limits, butterfly = SearchLimits(self.flights, rounds=1), OPTIMIZERS["butterfly"]
        best = minimise(
            domain, searched, butterfly, self.random_state, limits, first_round_trials=self.flights
        )
        found = (best.candidate if best else start).astype(np.float32)
        self.refinement_ = WeightRefinement(before=checked(start), after=checked(found))
        if self.refinement_.was_kept:
            self.learned_ = replace(
                network, weights=[*network.weights[:-2], found[:-1, None], found[-1:]]
            )


class _OutputLoss:
    """The log loss of some rows, as a function of the output layer's weights and bias."""

    def __init__(self, network: Network, rows: TrainingRows) -> None:
        self._hidden, self._rows = (
            network.last_hidden_layer(clip_inputs(rows.X)).astype(float),
            rows,
        )

    def __call__(self, weights: Array) -> float:
        right = expit((2 * self._rows.y - 1) * (self._hidden @ weights[:-1] + weights[-1]))
        return float(np.average(-np.log(right + 1e-15), weights=self._rows.sample_weight))
