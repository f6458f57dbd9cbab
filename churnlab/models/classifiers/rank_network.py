"""A small network on the ranks of the columns, trained in NumPy in about the time of boosted trees.

Loading TensorFlow alone would take longer than all its epochs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from churnlab.models.classifiers.base import (
    ClassifierState,
    StepCallback,
    TrainingRows,
    clip_inputs,
)
from churnlab.models.classifiers.epochs import EpochClassifier, EpochResult, default_batch_size
from churnlab.models.classifiers.ranks import quantile_edges, to_ranks
from churnlab.neural.flat_weights import flatten, unflatten
from churnlab.neural.gradient_methods import ADAM, Moments, adam_step_size, gradient_step
from churnlab.record import Array

# A column with fewer distinct quantiles is a flag or a code, and is only centred.
_MIN_RANKED_VALUES = 9
_WEIGHT_DECAY = 0.05
_EPSILON = 1e-7
# The result is a moving average of the weights, over about this many steps.
_AVERAGED_STEPS = 40
# Dropout masks are drawn once for this many rows, and each batch takes some from a random start.
_MASK_ROWS = 4096


class _Weights(NamedTuple):
    """Two hidden layers, the output, and a direct weight from each input to the output."""

    first_kernel: Array
    first_bias: Array
    second_kernel: Array
    second_bias: Array
    output_kernel: Array
    direct_kernel: Array
    output_bias: Array

    def log_odds(self, inputs: Array) -> Array:
        """Return the log-odds of the outcome for each row."""
        first = np.maximum(inputs @ self.first_kernel + self.first_bias, 0)
        second = np.maximum(first @ self.second_kernel + self.second_bias, 0)
        return self._output(inputs, second)

    def loss_and_gradient(self, batch: TrainingRows, masks: Array) -> tuple[float, Array]:
        """Return a batch's log loss and its flat gradient, with a dropout mask for each layer."""
        # A gate is the mask where a unit is above 0. So it applies ReLU and dropout at once.
        first = batch.X @ self.first_kernel + self.first_bias
        first_gate = (first > 0) * masks[0]
        first *= first_gate
        second = first @ self.second_kernel + self.second_bias
        second_gate = (second > 0) * masks[1]
        second *= second_gate
        log_odds = self._output(batch.X, second)

        shares = batch.sample_weight / len(batch.y)
        loss = shares @ (np.logaddexp(0, log_odds) - batch.y * log_odds)
        errors = shares * (expit(log_odds) - batch.y)
        second_errors = errors[:, None] * self.output_kernel * second_gate
        first_errors = second_errors @ self.second_kernel.T * first_gate
        gradient = _Weights(
            first_kernel=batch.X.T @ first_errors,
            first_bias=first_errors.sum(axis=0),
            second_kernel=first.T @ second_errors,
            second_bias=second_errors.sum(axis=0),
            output_kernel=errors @ second,
            direct_kernel=errors @ batch.X,
            output_bias=errors.sum(keepdims=True),
        )
        return float(loss), flatten(gradient)

    def _output(self, inputs: Array, second: Array) -> Array:
        return np.asarray(
            second @ self.output_kernel + inputs @ self.direct_kernel + self.output_bias
        )


@dataclass(eq=False, repr=False, kw_only=True)
class RankNetworkClassifier(EpochClassifier[_Weights]):
    """A network with two hidden layers, whose numbers are first given a normal distribution.

    Parameters
    ----------
    units : int
        The width of each hidden layer.
    dropout : float
        The share of a layer's outputs that are dropped in training.
    learning_rate : float
        Adam's learning rate.
    steps : int
        The number of epochs, or the most epochs when there are validation rows.
    patience : int
        How many epochs in a row may gain nothing on the validation rows.
    random_state : int
        The seed for the starting weights, the batches and the dropout.

    Attributes
    ----------
    ranked_, edges_ : ndarray
        The positions of the columns that are replaced by their ranks, and their quantiles.
    centre_ : ndarray
        What is then subtracted from each column.
    """

    units: int = 64
    dropout: float = 0.15
    learning_rate: float = 0.003
    steps: int = 60
    patience: int = 3
    random_state: int = 0

    def contributions(self, X: Array, typical: Array) -> tuple[Array, Array]:
        """Return each input's distance from the typical row, times its mean effect on the way.

        This is DeepLIFT's rescale rule (Shrikumar and others, 2017), which adds up to the score.
        """
        weights = self.learned_
        inputs = self._inputs(X).astype(float)
        centre = self._inputs(typical).mean(axis=0, keepdims=True, dtype=float)
        first = np.vstack([centre, inputs]) @ weights.first_kernel + weights.first_bias
        second = np.maximum(first, 0) @ weights.second_kernel + weights.second_bias
        second_effects = weights.output_kernel * _relu_slopes(second)
        first_effects = second_effects @ weights.second_kernel.T * _relu_slopes(first)
        effects = first_effects @ weights.first_kernel.T + weights.direct_kernel
        return weights.log_odds(centre) + self.shift, (inputs - centre) * effects

    def train_epochs(
        self, rows: TrainingRows, validation_X: Array | None, on_step: StepCallback
    ) -> Iterator[EpochResult[_Weights]]:
        """Yield the averaged weights after each epoch."""
        inputs = self._fit_inputs(rows.X)
        rows = TrainingRows(
            inputs, rows.y.astype(np.float32), rows.sample_weight.astype(np.float32)
        )
        validation_inputs = inputs[:0] if validation_X is None else self._inputs(validation_X)
        rng = np.random.default_rng(self.random_state)
        initial = self._initial_weights(rows, rng)
        flat = flatten(initial)
        weights = _Weights(*unflatten(flat, initial))
        averaged = flat.copy()
        moments = Moments(np.zeros_like(flat), np.zeros_like(flat))
        is_kept = rng.random((2, _MASK_ROWS, self.units)) >= self.dropout
        masks = (is_kept / (1 - self.dropout)).astype(np.float32)

        size = min(default_batch_size(len(inputs)), len(inputs))
        step = 0
        while True:
            losses = []
            order = rng.permutation(len(inputs))
            for batch in order[: len(order) // size * size].reshape(-1, size):
                step += 1
                start = rng.integers(_MASK_ROWS - size)
                loss, gradient = weights.loss_and_gradient(
                    rows.take(batch), masks[:, start : start + size]
                )
                losses.append(loss)
                decayed = flat * (1 - self.learning_rate * _WEIGHT_DECAY)
                step_size = float(adam_step_size(self.learning_rate, step, np.sqrt))
                flat[:], moments = gradient_step(
                    ADAM, decayed, gradient, moments, step_size, _EPSILON, np.sqrt
                )
                # The rate starts at 1, so that the average forgets the random starting weights.
                averaged += max(3 / (step + 2), 1 / _AVERAGED_STEPS) * (flat - averaged)
            learned = _Weights(*unflatten(averaged.copy(), initial))
            yield EpochResult(learned, float(np.mean(losses)), learned.log_odds(validation_inputs))

    def _initial_weights(self, rows: TrainingRows, rng: np.random.Generator) -> _Weights:
        """Return small random weights, with which every row gets about the base rate."""
        width = rows.X.shape[1]
        return _Weights(
            first_kernel=rng.normal(0, 0.7 / np.sqrt(width), (width, self.units)),
            first_bias=np.zeros(self.units),
            second_kernel=rng.normal(0, 1 / np.sqrt(self.units), (self.units, self.units)),
            second_bias=np.zeros(self.units),
            output_kernel=rng.normal(0, 0.02, self.units),
            direct_kernel=np.zeros(width),
            output_bias=np.full(1, rows.log_odds),
        )

    def _fit_inputs(self, X: Array) -> Array:
        edges = quantile_edges(X)
        distinct_counts = 1 + np.count_nonzero(np.diff(edges), axis=1)
        self.ranked_ = np.flatnonzero(distinct_counts >= _MIN_RANKED_VALUES)
        self.edges_ = edges[self.ranked_]
        self.centre_ = np.zeros(X.shape[1], np.float32)
        inputs = self._inputs(X)
        self.centre_ = inputs.mean(axis=0)
        return np.asarray(inputs - self.centre_)

    def _inputs(self, X: Array) -> Array:
        inputs = clip_inputs(X)
        inputs[:, self.ranked_] = to_ranks(X[:, self.ranked_], self.edges_, then=ndtri)
        inputs -= self.centre_
        return inputs

    def _log_odds(self, X: Array) -> Array:
        # In single precision, a row's score would depend on the rows that are scored beside it.
        return self.learned_.log_odds(self._inputs(X).astype(float))

    def _state(self) -> ClassifierState:
        inputs = {"ranked": self.ranked_, "edges": self.edges_, "centre": self.centre_}
        return {**inputs, **self.learned_._asdict()}

    def _restore(self, state: Any) -> None:
        self.ranked_ = state["ranked"]
        self.edges_ = state["edges"]
        self.centre_ = state["centre"]
        self.learned_ = _Weights(*(state[name] for name in _Weights._fields))


def _relu_slopes(sums: Array) -> Array:
    """Return ReLU's mean slope on the way from the first row's values to each other row's."""
    change = sums[1:] - sums[0]
    output_change = np.maximum(sums[1:], 0) - np.maximum(sums[0], 0)
    return np.asarray(output_change / np.where(change == 0, 1, change))
