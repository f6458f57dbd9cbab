"""A deep recurrent neural network whose output layer is refined after training.

The search is the butterfly optimization algorithm, which gives the system its name, BOA-DRNN.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from churnlab.models.classifiers.base import (
    StepCallback,
    TrainingRows,
    ValidationSet,
    clip_inputs,
)
from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.models.published.findings import WeightRefinement
from churnlab.neural.network import Network
from churnlab.record import Array
from churnlab.search.minimise import SearchLimits, minimise
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.search.space import SearchDomain

_HOLD_OUT_ONE_IN = 10
_SEARCHED_WEIGHTS = 8
_MAX_SEARCH_ROWS = 4000
# This keeps the logarithm of a probability of 0 finite.
_EPSILON = 1e-15


@dataclass(eq=False, repr=False, kw_only=True)
class RefinedNetwork(NetworkClassifier):
    """A network whose output bias and eight largest output weights are refined by a search.

    A tenth of the training rows is held out, and decides whether the search's result is kept. With
    validation rows, the search waits for `keep_steps`, which fixes the epoch that is refined. The
    other parameters are NetworkClassifier's.

    Parameters
    ----------
    flights : int
        How many sets of weights the search tries.

    Attributes
    ----------
    refinement_ : WeightRefinement
        The held-out loss before and after the search.
    """

    flights: int = 240
    balances_itself = True

    def keep_steps(self, steps: int) -> None:
        """Go back to the network after this many epochs, and refine it."""
        super().keep_steps(steps)
        self._refine()

    def _fit(
        self, rows: TrainingRows, validation: ValidationSet | None, on_step: StepCallback
    ) -> None:
        order = rows.stratified_order(self.random_state)
        # The order is sorted by class, so both classes keep their share of the held-out rows.
        held_out = order[1::_HOLD_OUT_ONE_IN]
        training_rows = rows.take(np.setdiff1d(order, held_out)).balanced(self._balancing)
        # If the training rows are balanced, so are the held-out ones, but by weights alone.
        weighting = self._balancing._replace(method="weights") if self._balancing else None
        self._held_out_rows = rows.take(held_out).balanced(weighting)
        self._search_rows = training_rows.sample(_MAX_SEARCH_ROWS, self.random_state)
        super()._fit(training_rows, validation, on_step)
        if validation is None:
            self._refine()

    def _refine(self) -> None:
        """Search for a better output layer, and adopt it if the held-out rows gain."""
        network = self.learned_
        search_loss = _OutputLayerLoss(network, self._search_rows)
        held_out_loss = _OutputLayerLoss(network, self._held_out_rows)
        # A fitted classifier is kept for the whole run, and must not hold on to rows.
        del self._search_rows, self._held_out_rows

        *hidden_weights, output_weights, output_bias = network.weights
        start = np.append(output_weights, output_bias).astype(float)
        refined = self._search_output_layer(start, search_loss)
        self.refinement_ = WeightRefinement(
            before=held_out_loss(start), after=held_out_loss(refined)
        )
        if self.refinement_.was_kept:
            weights = [*hidden_weights, refined[:-1, None], refined[-1:]]
            self.learned_ = replace(network, weights=weights)

    def _search_output_layer(self, start: Array, loss: "_OutputLayerLoss") -> Array:
        """Return the best weights near `start`. In both, the bias comes last."""
        sizes = np.abs(start[:-1])
        bias_position = -1
        searched = np.append(np.argsort(-sizes)[:_SEARCHED_WEIGHTS], bias_position)
        max_change = sizes.max()

        def weights_at(position: Array) -> Array:
            # The search moves in the unit cube, whose centre stands for no change.
            weights = start.copy()
            weights[searched] += max_change * (2 * position - 1)
            return weights

        centre = np.full((1, len(searched)), 0.5)
        best = minimise(
            SearchDomain(centre, decode=weights_at, key=np.ndarray.tobytes),
            loss,
            OPTIMIZERS["butterfly"],
            self.random_state,
            SearchLimits(self.flights, rounds=1),
            first_round_trials=self.flights,
        )
        return (best.candidate if best else start).astype(np.float32)


class _OutputLayerLoss:
    """The log loss of some rows, as a function of the output layer's weights and bias."""

    def __init__(self, network: Network, rows: TrainingRows) -> None:
        self._hidden = network.last_hidden_layer(clip_inputs(rows.X)).astype(float)
        self._sign = 2 * rows.y - 1  # 1 with the outcome, and -1 without.
        self._sample_weight = rows.sample_weight

    def __call__(self, weights: Array) -> float:
        log_odds = self._hidden @ weights[:-1] + weights[-1]
        true_class_probability = expit(self._sign * log_odds)
        losses = -np.log(true_class_probability + _EPSILON)
        return float(np.average(losses, weights=self._sample_weight))
