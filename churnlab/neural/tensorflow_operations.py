"""The operations that layers are made of, in TensorFlow, for graphs that are being traced."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from churnlab.neural.operations import (
    FirstStep,
    Operations,
    RecurrentCell,
    RecurrentState,
    Tensor,
)


class DropoutRates(NamedTuple):
    """The share of units that a network's first dropout layer drops, and that each other drops."""

    first: Tensor
    others: Tensor


class TensorFlowOperations(Operations):
    """TensorFlow's operations, for one forward pass.

    Parameters
    ----------
    dropout_rates : DropoutRates, optional
        The shares of units that `dropout` drops. Without them, nothing is dropped.
    seed : scalar tensor, optional
        Fixes which units are dropped.
    """

    tanh = staticmethod(tf.tanh)
    sigmoid = staticmethod(tf.sigmoid)
    relu = staticmethod(tf.nn.relu)
    selu = staticmethod(tf.nn.selu)
    softmax = staticmethod(tf.nn.softmax)
    maximum = staticmethod(tf.maximum)
    concat = staticmethod(tf.concat)
    stack = staticmethod(tf.stack)
    unstack = staticmethod(tf.unstack)
    split = staticmethod(tf.split)
    reshape = staticmethod(tf.reshape)
    transpose = staticmethod(tf.transpose)
    pad = staticmethod(tf.pad)
    shape = staticmethod(tf.shape)
    sum = staticmethod(tf.reduce_sum)

    def __init__(self, dropout_rates: DropoutRates | None = None, seed: Tensor = None) -> None:
        self._dropout_rates = dropout_rates
        self._seed = seed
        self._dropout_layers = 0

    def dropout(self, x: Tensor) -> Tensor:
        """Set random units to 0, and scale the others up to keep the mean."""
        rates = self._dropout_rates
        if rates is None:
            return x
        rate = rates.others if self._dropout_layers else rates.first
        # Each dropout layer adds its number to the seed, so that each drops other units.
        self._dropout_layers += 1
        draws = tf.random.stateless_uniform(
            tf.shape(x), tf.stack([self._seed, self._dropout_layers]), alg="philox"
        )
        return x * tf.where(draws >= rate, 1 / (1 - rate), 0.0)

    def scan(self, cell: RecurrentCell, first_step: FirstStep, sequence: Tensor) -> Tensor:
        """Unroll the steps if their number is known while tracing, and otherwise loop over them."""
        cell = _with_same_shape_gradients(cell)
        first_step = _with_same_shape_gradients(first_step)
        if sequence.shape[0] is not None:
            return super().scan(cell, first_step, sequence)
        # Here `first_step` only supplies the state's shapes, and `cell` runs every step.
        zero_state = tf.nest.map_structure(
            lambda part: tf.zeros(tf.shape(part)), first_step(sequence[0])
        )
        states = tf.scan(cell, sequence, zero_state, parallel_iterations=1)
        return states[0]


# Where shapes are unknown while tracing, TensorFlow's gradient of a sum or a product allows for
# broadcasting, which takes seven more operations each time. A recurrent cell broadcasts only the
# constant 1 of the forget gate, so it can use these simple gradients.


@tf.RegisterGradient("SameShapeAddV2")
def _add_gradient(operation: tf.Operation, gradient: Tensor) -> tuple[Tensor, Tensor]:
    adds_a_constant = not operation.inputs[1].shape.rank
    return gradient, None if adds_a_constant else gradient


@tf.RegisterGradient("SameShapeSub")
def _subtract_gradient(operation: tf.Operation, gradient: Tensor) -> tuple[Tensor, Tensor]:
    return gradient, -gradient


@tf.RegisterGradient("SameShapeMul")
def _multiply_gradient(operation: tf.Operation, gradient: Tensor) -> tuple[Tensor, Tensor]:
    return gradient * operation.inputs[1], gradient * operation.inputs[0]


_GRADIENT_OVERRIDES = {"AddV2": "SameShapeAddV2", "Sub": "SameShapeSub", "Mul": "SameShapeMul"}


def _with_same_shape_gradients(
    function: Callable[..., RecurrentState],
) -> Callable[..., RecurrentState]:
    """Wrap a recurrent cell, so that its operations are differentiated by the simple gradients."""

    def wrapped(*arguments: Tensor) -> RecurrentState:
        with tf.compat.v1.get_default_graph().gradient_override_map(_GRADIENT_OVERRIDES):
            return function(*arguments)

    return wrapped
