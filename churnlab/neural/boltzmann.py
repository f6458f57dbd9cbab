"""Restricted Boltzmann machines (RBMs), pretrained by contrastive divergence.

Equation numbers are those of the dbn-hbl-boa-drnn paper. See docs/methods/dbn-hbl.md. Weights pass
through the compiled epoch as values, so one trace serves every fit, on any thread.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from churnlab.record import Array

# The types of the compiled functions' arguments.
SCALAR_SPEC = tf.TensorSpec([], tf.float32)
VECTOR_SPEC = tf.TensorSpec([None], tf.float32)
MATRIX_SPEC = tf.TensorSpec([None, None], tf.float32)
BATCHES_SPEC = tf.TensorSpec([None, None], tf.int64)

_EARLY_MOMENTUM = 0.5
_LATER_MOMENTUM = 0.9
_EARLY_EPOCHS = 3
# An epoch has at least this many batches, however few the rows.
_MIN_BATCHES = 16
# An epoch counts as a gain if its loss is below this share of the best loss so far.
_GAIN_RATIO = 0.995
# The machines above the first read values between 0 and 1, and tolerate a higher learning rate.
_UPPER_RATE_FACTOR = 10


class BoltzmannMachine(NamedTuple):
    """The parameters of one restricted Boltzmann machine, or their changes or velocities.

    Attributes
    ----------
    weights : tensor of shape (n_visible, n_hidden)
    hidden_bias : tensor of shape (n_hidden,)
    visible_bias : tensor of shape (n_visible,)
    """

    weights: tf.Tensor
    hidden_bias: tf.Tensor
    visible_bias: tf.Tensor

    def encode(self, visible: tf.Tensor) -> tf.Tensor:
        """Return the chance that each hidden unit is on, given the visible units."""
        return tf.sigmoid(tf.matmul(visible, self.weights) + self.hidden_bias)

    def decode(self, hidden: tf.Tensor, real_valued: bool | tf.Tensor) -> tf.Tensor:
        """Return the visible units' means, which lie between 0 and 1 unless `real_valued`."""
        sums = tf.matmul(hidden, self.weights, transpose_b=True) + self.visible_bias
        return tf.where(real_valued, sums, tf.sigmoid(sums))


MACHINE_SPEC = BoltzmannMachine(MATRIX_SPEC, VECTOR_SPEC, VECTOR_SPEC)
# A deep belief network: its machines from the input upwards.
MachineStack = tuple[BoltzmannMachine, ...]


class EpochSchedule(NamedTuple):
    """The batches of an epoch, and when training ends.

    Attributes
    ----------
    epochs : int
        The most epochs.
    patience : int
        Training ends after this many epochs in a row that do not lower the best loss by 0.5%.
    batch_size : int
        The rows in a batch.
    rng : Generator
        The source of the batches, and of every other random number in training.
    on_step : callable
        Called before each epoch. It may raise an error to stop the training.
    """

    epochs: int
    patience: int
    batch_size: int
    rng: np.random.Generator
    on_step: Callable[[], None]

    def draw_batches(self, n_rows: int) -> Array:
        """Return the row numbers of one epoch, as a matrix of shape (n_batches, batch_size).

        A small table is gone through several times, so that an epoch has enough steps to learn.
        """
        batch_size = min(self.batch_size, n_rows)
        n_batches = max(n_rows // batch_size, _MIN_BATCHES)
        rows_needed = n_batches * batch_size
        passes = [self.rng.permutation(n_rows) for _ in range(1 + rows_needed // n_rows)]
        return np.concatenate(passes)[:rows_needed].reshape(n_batches, batch_size)

    def run(self, train_epoch: Callable[[int], float]) -> None:
        """Call `train_epoch`, which takes an epoch's number and returns its loss, until the end."""
        best_loss = np.inf
        best_epoch = 0
        for epoch in range(self.epochs):
            self.on_step()
            loss = train_epoch(epoch)
            if loss < _GAIN_RATIO * best_loss:
                best_loss = loss
                best_epoch = epoch
            if epoch - best_epoch >= self.patience:
                break


def pretrain(
    points: Array, widths: tuple[int, ...], learning_rate: float, schedule: EpochSchedule
) -> MachineStack:
    """Train a stack of machines one after the other, each on the output of the one below.

    Parameters
    ----------
    points : ndarray of shape (n_rows, n_columns)
        The inputs. Only the first machine, which reads these, has real-valued visible units.
    widths : tuple of int
        The number of hidden units in each machine.
    learning_rate : float
        The first machine's learning rate. The others take ten times as much.
    schedule : EpochSchedule
        Applies to each machine anew.

    Returns
    -------
    tuple of BoltzmannMachine
    """
    stack = []
    visible = tf.constant(points, tf.float32)
    for depth, width in enumerate(widths):
        is_first = depth == 0
        rate = learning_rate if is_first else _UPPER_RATE_FACTOR * learning_rate
        machine = _train_machine(visible, width, rate, schedule, real_valued=is_first)
        stack.append(machine)
        visible = machine.encode(visible)
    return tuple(stack)


def contrastive_divergence(
    machine: BoltzmannMachine,
    visible: tf.Tensor,
    uniform_draws: tf.Tensor,
    real_valued: bool | tf.Tensor,
) -> tuple[BoltzmannMachine, tf.Tensor]:
    """Estimate equation 11 by one Gibbs step on a batch.

    `uniform_draws` has a number between 0 and 1 for each row and hidden unit, which decides
    whether that unit is on. Returns the change of each parameter, before the learning rate, and
    the mean squared error of the step's reconstruction.
    """
    hidden = machine.encode(visible)
    sampled_hidden = tf.cast(uniform_draws < hidden, tf.float32)
    reconstruction = machine.decode(sampled_hidden, real_valued)
    reconstructed_hidden = machine.encode(reconstruction)
    positive_phase = mean_outer_product(visible, hidden)
    negative_phase = mean_outer_product(reconstruction, reconstructed_hidden)
    change = BoltzmannMachine(
        weights=positive_phase - negative_phase,
        hidden_bias=tf.reduce_mean(hidden - reconstructed_hidden, 0),
        visible_bias=tf.reduce_mean(visible - reconstruction, 0),
    )
    return change, tf.reduce_mean(tf.square(visible - reconstruction))


def mean_outer_product(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Return the mean over the rows of each column of `left` times each column of `right`."""
    return tf.matmul(left, right, transpose_a=True) / tf.cast(tf.shape(left)[0], tf.float32)


def _train_machine(
    visible: tf.Tensor,
    width: int,
    learning_rate: float,
    schedule: EpochSchedule,
    real_valued: bool,
) -> BoltzmannMachine:
    n_rows, n_visible = visible.shape
    weights = schedule.rng.normal(0, 1 / np.sqrt(max(n_visible, width)), (n_visible, width))
    machine = BoltzmannMachine(
        tf.constant(weights, tf.float32), tf.zeros(width), tf.zeros(n_visible)
    )
    velocity = tf.nest.map_structure(tf.zeros_like, machine)

    def train_epoch(epoch: int) -> float:
        nonlocal machine, velocity
        momentum = _EARLY_MOMENTUM if epoch < _EARLY_EPOCHS else _LATER_MOMENTUM
        batches = schedule.draw_batches(n_rows)
        seed = schedule.rng.integers(2**31)
        machine, velocity, total_error = _pretraining_epoch(
            machine, velocity, visible, batches, real_valued, learning_rate, momentum, seed
        )
        return float(total_error)

    schedule.run(train_epoch)
    return machine


# A machine, the velocity of its parameters, and the sum of the batches' errors so far.
_PretrainingState = tuple[BoltzmannMachine, BoltzmannMachine, tf.Tensor]


@tf.function(
    autograph=False,
    input_signature=[
        MACHINE_SPEC,
        MACHINE_SPEC,
        MATRIX_SPEC,
        BATCHES_SPEC,
        tf.TensorSpec([], tf.bool),
        SCALAR_SPEC,
        SCALAR_SPEC,
        tf.TensorSpec([], tf.int64),
    ],
)
def _pretraining_epoch(
    initial_machine: BoltzmannMachine,
    initial_velocity: BoltzmannMachine,
    visible: tf.Tensor,
    batches: tf.Tensor,
    real_valued: tf.Tensor,
    learning_rate: tf.Tensor,
    momentum: tf.Tensor,
    seed: tf.Tensor,
) -> _PretrainingState:
    """Take a step of contrastive divergence, with momentum, for each batch."""

    def train_on_batch(state: _PretrainingState, batch: tf.Tensor) -> _PretrainingState:
        machine, velocity, total_error = state
        rows = batches[batch]
        uniform_draws = tf.random.stateless_uniform(
            [tf.size(rows), tf.size(machine.hidden_bias)], tf.stack([seed, batch])
        )
        change, error = contrastive_divergence(
            machine, tf.gather(visible, rows), uniform_draws, real_valued
        )
        velocity = tf.nest.map_structure(
            lambda old, new: momentum * old + learning_rate * new, velocity, change
        )
        return tf.nest.map_structure(tf.add, machine, velocity), velocity, total_error + error

    batch_numbers = tf.range(tf.shape(batches, tf.int64)[0])
    initial_state = (initial_machine, initial_velocity, tf.constant(0.0))
    return tuple(tf.foldl(train_on_batch, batch_numbers, initial_state, parallel_iterations=1))
