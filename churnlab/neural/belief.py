"""A stack of Boltzmann machines, unrolled into an autoencoder with tied weights and tuned for clustering."""

from functools import cache
from typing import Any, NamedTuple

import tensorflow as tf

from churnlab.neural.boltzmann import BATCHES, MACHINE, MATRIX, SCALAR, Machine, each, mean_products
from churnlab.record import Array

Stack = tuple[Machine, ...]


class Rates(NamedTuple):
    """`balance` is the paper's e: the share of the loss that is reconstruction."""

    learning: float | tf.Tensor
    hebbian: float | tf.Tensor
    balance: float | tf.Tensor


class _State(NamedTuple):
    """The weights, with Adam's running means of their gradients and squared gradients, and the epoch's loss."""

    stack: Stack
    mean: Stack
    square: Stack
    steps: tf.Tensor
    loss: tf.Tensor


def activations(stack: Stack, points: tf.Tensor) -> list[tf.Tensor]:
    """The input, and then each layer's output."""
    layers = [points]
    for machine in stack:
        layers.append(machine.up(layers[-1]))
    return layers


def joint_loss(
    stack: Stack, layers: list[tf.Tensor], centres: tf.Tensor, pull: tf.Tensor, e: Any
) -> tf.Tensor:
    """The paper's equation 15 with memberships: e * reconstruction + (1 - e) / 2 * sum of pull * squared distance."""
    rebuilt = layers[-1]
    for depth in reversed(range(len(stack))):
        rebuilt = stack[depth].down(rebuilt, depth == 0)
    scatter = tf.reduce_sum(pull * tf.reduce_sum(tf.square(layers[-1][:, None] - centres), 2), 1)
    return e * tf.reduce_mean(tf.square(layers[0] - rebuilt)) + (1 - e) / 2 * tf.reduce_mean(
        scatter
    )


def oja(weights: tf.Tensor, inputs: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """Hebb's rule with Oja's decay, y (x - y w), on the batch's deviations from its means."""
    x, y = inputs - tf.reduce_mean(inputs, 0), outputs - tf.reduce_mean(outputs, 0)
    return mean_products(x, y) - tf.reduce_mean(tf.square(y), 0) * weights


class FineTuner:
    def __init__(self, stack: Stack, points: Array, rates: Rates) -> None:
        zeros = each(tf.zeros_like, stack)
        self._state = _State(stack, zeros, zeros, tf.constant(0.0), tf.constant(0.0))
        self._points, self._rates = tf.constant(points, tf.float32), rates

    def codes(self) -> Array:
        return activations(self._state.stack, self._points)[-1].numpy().astype(float)

    def layers(self) -> list[tuple[Array, Array]]:
        """The encoder's weights and biases."""
        return [
            (machine.weights.numpy(), machine.hidden_bias.numpy()) for machine in self._state.stack
        ]

    def epoch(self, centres: Array, pull: Array, batches: Array) -> float:
        """A gradient step and a Hebbian step for each batch. `pull` has each point's membership ** m."""
        targets = (tf.constant(part, tf.float32) for part in (centres, pull))
        start = self._state._replace(loss=tf.constant(0.0))
        self._state = _compiled(len(start.stack))(
            start, self._points, *targets, batches, self._rates
        )
        return float(self._state.loss)


@cache
def _compiled(depth: int) -> Any:
    stack = (MACHINE,) * depth
    state = _State(stack, stack, stack, SCALAR, SCALAR)
    signature = [state, MATRIX, MATRIX, MATRIX, BATCHES, Rates(SCALAR, SCALAR, SCALAR)]
    return tf.function(_epoch, signature, autograph=False)


def _epoch(
    start: _State,
    points: tf.Tensor,
    centres: tf.Tensor,
    pull: tf.Tensor,
    batches: tf.Tensor,
    rates: Rates,
) -> _State:
    def step(state: _State, rows: tf.Tensor) -> _State:
        with tf.GradientTape() as tape:
            tape.watch(state.stack)
            layers = activations(state.stack, tf.gather(points, rows))
            loss = joint_loss(state.stack, layers, centres, tf.gather(pull, rows), rates.balance)
        state = _adam(state, tape.gradient(loss, state.stack), rates.learning)
        stack = tuple(
            machine._replace(
                weights=machine.weights + rates.hebbian * oja(machine.weights, below, above)
            )
            for machine, below, above in zip(state.stack, layers, layers[1:], strict=False)
        )
        return state._replace(stack=stack, loss=state.loss + loss)

    return _State(*tf.foldl(step, batches, start, parallel_iterations=1))


def _adam(state: _State, gradient: Stack, rate: tf.Tensor) -> _State:
    """Keras's optimizers keep their state in variables, which would tie a trace to one fit."""
    steps = state.steps + 1
    mean = each(lambda old, new: 0.9 * old + 0.1 * new, state.mean, gradient)
    square = each(lambda old, new: 0.999 * old + 0.001 * tf.square(new), state.square, gradient)
    size = rate * tf.sqrt(1 - 0.999**steps) / (1 - 0.9**steps)
    stack = each(
        lambda weight, m, v: weight - size * m / (tf.sqrt(v) + 1e-8), state.stack, mean, square
    )
    return _State(stack, mean, square, steps, state.loss)
