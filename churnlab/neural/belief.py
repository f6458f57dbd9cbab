"""Fine-tuning of a deep belief network for clustering.

The stack of Boltzmann machines is unrolled into an autoencoder with tied weights. It learns to
reconstruct each point, and to bring each point's code, the top layer's output, near its clusters'
centres. Equation numbers are those of the dbn-hbl-boa-drnn paper. See docs/methods/dbn-hbl.md.
"""

from functools import cache
from typing import Any, NamedTuple

import tensorflow as tf

from churnlab.neural.boltzmann import (
    BATCHES_SPEC,
    MACHINE_SPEC,
    MATRIX_SPEC,
    SCALAR_SPEC,
    MachineStack,
    mean_outer_product,
)
from churnlab.neural.gradient_methods import ADAM, Moments, adam_step_size, gradient_step
from churnlab.record import Array

_ADAM_EPSILON = 1e-8


class FineTuningConfig(NamedTuple):
    """How a deep belief network is fine-tuned.

    Attributes
    ----------
    learning_rate : float
        Adam's learning rate.
    hebbian_rate : float
        The learning rate of Oja's rule, which follows each gradient step.
    reconstruction_share : float
        The share of the loss that is reconstruction, the paper's e. The rest is clustering.
    """

    learning_rate: float | tf.Tensor
    hebbian_rate: float | tf.Tensor
    reconstruction_share: float | tf.Tensor


class _FineTuningState(NamedTuple):
    """The machines, Adam's state, and the sum of the losses so far in this epoch.

    `moments` has an entry for each tensor of the flattened stack.
    """

    stack: MachineStack
    moments: tuple[Moments, ...]
    steps_taken: tf.Tensor
    total_loss: tf.Tensor


class FineTuner:
    """Fine-tunes a stack of pretrained machines, one epoch at a time.

    Parameters
    ----------
    stack : tuple of BoltzmannMachine
        The pretrained machines, from the input upwards.
    points : ndarray of shape (n_points, n_columns)
        The inputs to learn from.
    config : FineTuningConfig
        The learning rates, and the balance of the loss.
    """

    def __init__(self, stack: MachineStack, points: Array, config: FineTuningConfig) -> None:
        moments = tuple(
            Moments(tf.zeros_like(parameter), tf.zeros_like(parameter))
            for parameter in tf.nest.flatten(stack)
        )
        self._state = _FineTuningState(stack, moments, tf.constant(0.0), tf.constant(0.0))
        self._points = tf.constant(points, tf.float32)
        self._config = config

    def codes(self) -> Array:
        """Return each point's code: the top layer's output with the present weights."""
        return activations(self._state.stack, self._points)[-1].numpy().astype(float)

    def encoder_layers(self) -> list[tuple[Array, Array]]:
        """Return the weights and the bias of each of the encoder's layers."""
        return [
            (machine.weights.numpy(), machine.hidden_bias.numpy()) for machine in self._state.stack
        ]

    def train_epoch(self, centres: Array, point_weights: Array, batches: Array) -> float:
        """Take a gradient step and a Hebbian step for each batch, and return the summed loss.

        `point_weights` has each point's weight in each cluster: its membership, raised to the
        fuzzifier. `batches` has the row numbers of each batch.
        """
        run_epoch = _compiled_epoch(len(self._state.stack))
        self._state = run_epoch(
            self._state._replace(total_loss=tf.constant(0.0)),
            self._points,
            tf.constant(centres, tf.float32),
            tf.constant(point_weights, tf.float32),
            batches,
            self._config,
        )
        return float(self._state.total_loss)


def activations(stack: MachineStack, points: tf.Tensor) -> list[tf.Tensor]:
    """Return the input, followed by each machine's output."""
    layers = [points]
    for machine in stack:
        layers.append(machine.encode(layers[-1]))
    return layers


def joint_loss(
    stack: MachineStack,
    layers: list[tf.Tensor],
    centres: tf.Tensor,
    point_weights: tf.Tensor,
    reconstruction_share: float | tf.Tensor,
) -> tf.Tensor:
    """Return equation 15 with memberships, given the `activations` of a batch.

    With the reconstruction's share e, it is

        e * reconstruction error + (1 - e) / 2 * sum of weight * squared distance to a centre
    """
    inputs = layers[0]
    codes = layers[-1]
    reconstruction = codes
    for depth in reversed(range(len(stack))):
        reconstruction = stack[depth].decode(reconstruction, real_valued=depth == 0)
    squared_distances = tf.reduce_sum(tf.square(codes[:, None] - centres), 2)
    scatter = tf.reduce_sum(point_weights * squared_distances, 1)
    reconstruction_loss = reconstruction_share * tf.reduce_mean(tf.square(inputs - reconstruction))
    clustering_loss = (1 - reconstruction_share) / 2 * tf.reduce_mean(scatter)
    return reconstruction_loss + clustering_loss


def oja_update(weights: tf.Tensor, inputs: tf.Tensor, outputs: tf.Tensor) -> tf.Tensor:
    """Return the change of a layer's weights by Oja's rule, before the learning rate.

    That is Hebb's rule with a decay, y * (x - y * w), on the deviations from the batch's means.
    """
    centred_inputs = inputs - tf.reduce_mean(inputs, 0)  # x
    centred_outputs = outputs - tf.reduce_mean(outputs, 0)  # y
    hebbian_term = mean_outer_product(centred_inputs, centred_outputs)
    decay = tf.reduce_mean(tf.square(centred_outputs), 0) * weights
    return hebbian_term - decay


@cache
def _compiled_epoch(depth: int) -> Any:
    """Compile `_fine_tuning_epoch` for stacks of this many machines, of any widths."""
    stack = (MACHINE_SPEC,) * depth
    moments = tuple(Moments(spec, spec) for spec in tf.nest.flatten(stack))
    state = _FineTuningState(stack, moments, SCALAR_SPEC, SCALAR_SPEC)
    config = FineTuningConfig(SCALAR_SPEC, SCALAR_SPEC, SCALAR_SPEC)
    signature = [state, MATRIX_SPEC, MATRIX_SPEC, MATRIX_SPEC, BATCHES_SPEC, config]
    return tf.function(_fine_tuning_epoch, signature, autograph=False)


def _fine_tuning_epoch(
    initial_state: _FineTuningState,
    points: tf.Tensor,
    centres: tf.Tensor,
    point_weights: tf.Tensor,
    batches: tf.Tensor,
    config: FineTuningConfig,
) -> _FineTuningState:
    def train_on_batch(state: _FineTuningState, rows: tf.Tensor) -> _FineTuningState:
        with tf.GradientTape() as tape:
            tape.watch(state.stack)
            layers = activations(state.stack, tf.gather(points, rows))
            batch_weights = tf.gather(point_weights, rows)
            loss = joint_loss(
                state.stack, layers, centres, batch_weights, config.reconstruction_share
            )
        state = _gradient_step(state, tape.gradient(loss, state.stack), config.learning_rate)
        stack = _hebbian_step(state.stack, layers, config.hebbian_rate)
        return state._replace(stack=stack, total_loss=state.total_loss + loss)

    final_state = tf.foldl(train_on_batch, batches, initial_state, parallel_iterations=1)
    return _FineTuningState(*final_state)


def _gradient_step(
    state: _FineTuningState, gradients: MachineStack, learning_rate: tf.Tensor
) -> _FineTuningState:
    """Move every weight and bias of the stack by one step of Adam."""
    step_number = state.steps_taken + 1
    step_size = adam_step_size(learning_rate, step_number, tf.sqrt)
    new_parameters = []
    new_moments = []
    for parameter, gradient, moments in zip(
        tf.nest.flatten(state.stack), tf.nest.flatten(gradients), state.moments, strict=True
    ):
        parameter, moments = gradient_step(
            ADAM, parameter, gradient, moments, step_size, _ADAM_EPSILON
        )
        new_parameters.append(parameter)
        new_moments.append(moments)
    stack = tf.nest.pack_sequence_as(state.stack, new_parameters)
    return _FineTuningState(stack, tuple(new_moments), step_number, state.total_loss)


def _hebbian_step(
    stack: MachineStack, layers: list[tf.Tensor], hebbian_rate: tf.Tensor
) -> MachineStack:
    """Move each machine's weights by Oja's rule, given the `activations` of a batch."""
    machines = []
    for depth, machine in enumerate(stack):
        change = oja_update(machine.weights, inputs=layers[depth], outputs=layers[depth + 1])
        machines.append(machine._replace(weights=machine.weights + hebbian_rate * change))
    return tuple(machines)
