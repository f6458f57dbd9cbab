"""Restricted Boltzmann machines (RBMs), pretrained by contrastive divergence.

Equation numbers are those of the dbn-hbl-boa-drnn paper. See docs/methods/dbn-hbl.md. Layers this
small train as fast in NumPy as in TensorFlow, which would take seconds to load.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from churnlab.record import Array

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
    weights : ndarray of shape (n_visible, n_hidden)
    hidden_bias : ndarray of shape (n_hidden,)
    visible_bias : ndarray of shape (n_visible,)
    """

    weights: Array
    hidden_bias: Array
    visible_bias: Array

    def encode(self, visible: Array) -> Array:
        """Return the chance that each hidden unit is on, given the visible units."""
        return _sigmoid(visible @ self.weights, self.hidden_bias)

    def decode(self, hidden: Array, real_valued: bool) -> Array:
        """Return the visible units' means, which lie between 0 and 1 unless `real_valued`."""
        sums = hidden @ self.weights.T
        if real_valued:
            return np.asarray(sums + self.visible_bias)
        return _sigmoid(sums, self.visible_bias)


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
    visible = points.astype(np.float32)
    for depth, width in enumerate(widths):
        is_first = depth == 0
        rate = learning_rate if is_first else _UPPER_RATE_FACTOR * learning_rate
        machine = _train_machine(visible, width, rate, schedule, real_valued=is_first)
        stack.append(machine)
        visible = machine.encode(visible)
    return tuple(stack)


def contrastive_divergence(
    machine: BoltzmannMachine,
    visible: Array,
    uniform_draws: Array,
    real_valued: bool,
) -> tuple[BoltzmannMachine, float]:
    """Estimate equation 11 by one Gibbs step on a batch.

    `uniform_draws` has a number between 0 and 1 for each row and hidden unit, which decides
    whether that unit is on. Returns the change of each parameter, before the learning rate, and
    the mean squared error of the step's reconstruction.
    """
    hidden = machine.encode(visible)
    sampled_hidden = (uniform_draws < hidden).astype(hidden.dtype)
    reconstruction = machine.decode(sampled_hidden, real_valued)
    reconstructed_hidden = machine.encode(reconstruction)
    positive_phase = mean_outer_product(visible, hidden)
    negative_phase = mean_outer_product(reconstruction, reconstructed_hidden)
    change = BoltzmannMachine(
        weights=positive_phase - negative_phase,
        hidden_bias=(hidden - reconstructed_hidden).mean(axis=0),
        visible_bias=(visible - reconstruction).mean(axis=0),
    )
    return change, float(np.square(visible - reconstruction).mean())


def mean_outer_product(left: Array, right: Array) -> Array:
    """Return the mean over the rows of each column of `left` times each column of `right`."""
    return np.asarray(left.T @ (right / len(left)))


def _sigmoid(sums: Array, bias: Array) -> Array:
    """Return the logistic function of `sums + bias`. It overwrites `sums`, which is far quicker."""
    # As (1 + tanh(x / 2)) / 2 it cannot overflow, and takes half the time of an exponential.
    sums += bias
    sums *= 0.5
    np.tanh(sums, out=sums)
    sums *= 0.5
    sums += 0.5
    return sums


def _train_machine(
    visible: Array,
    width: int,
    learning_rate: float,
    schedule: EpochSchedule,
    real_valued: bool,
) -> BoltzmannMachine:
    n_rows, n_visible = visible.shape
    weights = schedule.rng.normal(0, 1 / np.sqrt(max(n_visible, width)), (n_visible, width))
    machine = BoltzmannMachine(
        weights.astype(np.float32), np.zeros(width, np.float32), np.zeros(n_visible, np.float32)
    )
    velocities = [np.zeros_like(parameter) for parameter in machine]

    def train_epoch(epoch: int) -> float:
        """Take a step of contrastive divergence, with momentum, for each batch."""
        momentum = _EARLY_MOMENTUM if epoch < _EARLY_EPOCHS else _LATER_MOMENTUM
        total_error = 0.0
        for rows in schedule.draw_batches(n_rows):
            draws = schedule.rng.random((len(rows), width), np.float32)
            changes, error = contrastive_divergence(machine, visible[rows], draws, real_valued)
            total_error += error
            for parameter, velocity, change in zip(machine, velocities, changes, strict=True):
                velocity *= momentum
                velocity += learning_rate * change
                parameter += velocity
        return total_error

    schedule.run(train_epoch)
    return machine
