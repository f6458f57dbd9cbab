"""Restricted Boltzmann machines, trained by contrastive divergence. Equations are the dbn-hbl-boa-drnn paper's.

Weights pass through the compiled epoch as values, so one trace serves every fit, on any thread.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from churnlab.record import Array

MATRIX, VECTOR, SCALAR = (tf.TensorSpec([None] * rank, tf.float32) for rank in (2, 1, 0))
BATCHES = tf.TensorSpec([None, None], tf.int64)
_FIRST_MOMENTUM, _MOMENTUM, _MOMENTUM_DELAY = 0.5, 0.9, 3
_LEAST_BATCHES = 16
each = tf.nest.map_structure


class Machine(NamedTuple):
    weights: tf.Tensor
    hidden_bias: tf.Tensor
    visible_bias: tf.Tensor

    def up(self, visible: tf.Tensor) -> tf.Tensor:
        return tf.sigmoid(tf.matmul(visible, self.weights) + self.hidden_bias)

    def down(self, hidden: tf.Tensor, real_valued: bool | tf.Tensor) -> tf.Tensor:
        total = tf.matmul(hidden, self.weights, transpose_b=True) + self.visible_bias
        return tf.where(real_valued, total, tf.sigmoid(total))


MACHINE = Machine(MATRIX, VECTOR, VECTOR)


class Schedule(NamedTuple):
    """Training ends after `epochs`, or after `patience` epochs in a row that gain less than half a percent."""

    epochs: int
    patience: int
    batch_size: int
    rng: np.random.Generator
    on_step: Callable[[], None]

    def batches(self, rows: int) -> Array:
        """A small table is gone through several times, so that an epoch has enough steps to learn from."""
        size = min(self.batch_size, rows)
        count = max(rows // size, _LEAST_BATCHES)
        order = np.concatenate(
            [self.rng.permutation(rows) for _ in range(1 + count * size // rows)]
        )
        return order[: count * size].reshape(count, size)

    def run(self, epoch: Callable[[int], float]) -> None:
        """`epoch` takes its number, and returns its loss."""
        best, gained = np.inf, 0
        for number in range(self.epochs):
            self.on_step()
            if (loss := epoch(number)) < 0.995 * best:
                best, gained = loss, number
            if number - gained >= self.patience:
                break


def mean_products(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    return tf.matmul(left, right, transpose_a=True) / tf.cast(tf.shape(left)[0], tf.float32)


def divergence(
    machine: Machine, visible: tf.Tensor, noise: tf.Tensor, real_valued: bool | tf.Tensor
) -> tuple[Machine, tf.Tensor]:
    """Equation 11 by one Gibbs step, before the learning rate, and the error of that step's reconstruction."""
    hidden = machine.up(visible)
    dreamt = machine.down(tf.cast(noise < hidden, tf.float32), real_valued)
    echo = machine.up(dreamt)
    weights = mean_products(visible, hidden) - mean_products(dreamt, echo)
    change = Machine(weights, tf.reduce_mean(hidden - echo, 0), tf.reduce_mean(visible - dreamt, 0))
    return change, tf.reduce_mean(tf.square(visible - dreamt))


def pretrain(
    points: Array, widths: tuple[int, ...], rate: float, schedule: Schedule
) -> tuple[Machine, ...]:
    """One machine after the other, each on the output of the one below. The first has real-valued visible units."""
    stack, visible = [], tf.constant(points, tf.float32)
    for depth, width in enumerate(widths):
        stack.append(_train(visible, width, depth == 0, rate, schedule))
        visible = stack[-1].up(visible)
    return tuple(stack)


def _train(
    visible: tf.Tensor, width: int, real_valued: bool, rate: float, schedule: Schedule
) -> Machine:
    rows, inputs = visible.shape
    weights = schedule.rng.normal(0, 1 / np.sqrt(max(inputs, width)), (inputs, width))
    machine = Machine(tf.constant(weights, tf.float32), tf.zeros(width), tf.zeros(inputs))
    velocity = each(tf.zeros_like, machine)

    def epoch(number: int) -> float:
        nonlocal machine, velocity
        momentum = _MOMENTUM if number >= _MOMENTUM_DELAY else _FIRST_MOMENTUM
        batches, seed = schedule.batches(rows), schedule.rng.integers(2**31)
        # Bounded visible units bear longer steps than real-valued ones.
        step = rate if real_valued else 10 * rate
        machine, velocity, error = _epoch(
            machine, velocity, visible, batches, real_valued, step, momentum, seed
        )
        return float(error)

    schedule.run(epoch)
    return machine


_State = tuple[Machine, Machine, tf.Tensor]
_FLAG, _SEED = tf.TensorSpec([], tf.bool), tf.TensorSpec([], tf.int64)


@tf.function(
    autograph=False,
    input_signature=[MACHINE, MACHINE, MATRIX, BATCHES, _FLAG, SCALAR, SCALAR, _SEED],
)
def _epoch(
    machine: Machine,
    velocity: Machine,
    visible: tf.Tensor,
    batches: tf.Tensor,
    real_valued: tf.Tensor,
    rate: tf.Tensor,
    momentum: tf.Tensor,
    seed: tf.Tensor,
) -> _State:
    def step(state: _State, index: tf.Tensor) -> _State:
        (now, speed, total), rows = state, batches[index]
        noise = tf.random.stateless_uniform(
            [tf.size(rows), tf.size(now.hidden_bias)], tf.stack([seed, index])
        )
        change, error = divergence(now, tf.gather(visible, rows), noise, real_valued)
        speed = each(lambda old, push: momentum * old + rate * push, speed, change)
        return each(tf.add, now, speed), speed, total + error

    indices = tf.range(tf.shape(batches, tf.int64)[0])
    return tuple(
        tf.foldl(step, indices, (machine, velocity, tf.constant(0.0)), parallel_iterations=1)
    )
