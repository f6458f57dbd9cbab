"""Fine-tuning of a deep belief network for clustering.

The stack of Boltzmann machines is unrolled into an autoencoder with tied weights. It learns to
reconstruct each point, and to bring each point's code, the top layer's output, near its clusters'
centres. Equation numbers are those of the dbn-hbl-boa-drnn paper. See docs/methods/dbn-hbl.md.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np

from churnlab.neural.boltzmann import BoltzmannMachine, MachineStack, mean_outer_product
from churnlab.neural.flat_weights import flatten, unflatten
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

    learning_rate: float
    hebbian_rate: float
    reconstruction_share: float


class FineTuner:
    """Fine-tunes a copy of a stack of pretrained machines, one epoch at a time.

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
        parameters = list(chain.from_iterable(stack))
        # The machines' arrays are views of this vector, and change with it.
        self._flat = flatten(parameters)
        views = iter(unflatten(self._flat, parameters))
        self._stack = tuple(BoltzmannMachine(next(views), next(views), next(views)) for _ in stack)
        self._moments = Moments(np.zeros_like(self._flat), np.zeros_like(self._flat))
        self._steps_taken = 0
        self._points = points.astype(np.float32)
        self._config = config

    def codes(self) -> Array:
        """Return each point's code: the top layer's output with the present weights."""
        return activations(self._stack, self._points)[-1]

    def encoder_layers(self) -> list[tuple[Array, Array]]:
        """Return the weights and the bias of each of the encoder's layers."""
        return [(machine.weights, machine.hidden_bias) for machine in self._stack]

    def train_epoch(self, centres: Array, point_weights: Array, batches: Array) -> float:
        """Take a gradient step and a Hebbian step for each batch, and return the summed loss.

        `point_weights` has each point's weight in each cluster: its membership, raised to the
        fuzzifier. `batches` has the row numbers of each batch.
        """
        config = self._config
        centres = centres.astype(np.float32)
        point_weights = np.ascontiguousarray(point_weights, dtype=np.float32)
        total_loss = 0.0
        for rows in batches:
            layers = activations(self._stack, self._points[rows])
            loss, gradients = joint_loss(
                self._stack, layers, centres, point_weights[rows], config.reconstruction_share
            )
            total_loss += loss
            self._take_gradient_step(gradients)
            for machine, inputs, outputs in zip(self._stack, layers, layers[1:], strict=False):
                change = oja_update(machine.weights, inputs, outputs)
                machine.weights[:] += config.hebbian_rate * change
        return total_loss

    def _take_gradient_step(self, gradients: MachineStack) -> None:
        self._steps_taken += 1
        step_size = float(adam_step_size(self._config.learning_rate, self._steps_taken, np.sqrt))
        gradient = flatten(list(chain.from_iterable(gradients)))
        self._flat[:], self._moments = gradient_step(
            ADAM, self._flat, gradient, self._moments, step_size, _ADAM_EPSILON, np.sqrt
        )


def activations(stack: MachineStack, points: Array) -> list[Array]:
    """Return the input, followed by each machine's output."""
    layers = [points]
    for machine in stack:
        layers.append(machine.encode(layers[-1]))
    return layers


def joint_loss(
    stack: MachineStack,
    layers: list[Array],
    centres: Array,
    point_weights: Array,
    reconstruction_share: float,
) -> tuple[float, MachineStack]:
    """Return equation 15 with memberships, and its gradient, given the `activations` of a batch.

    With the reconstruction's share e, it is

        e * reconstruction error + (1 - e) / 2 * sum of weight * squared distance to a centre
    """
    codes = layers[-1]
    # The decoder's output at each depth, from the reconstruction up to the codes.
    decoded = [codes]
    for depth in reversed(range(len(stack))):
        decoded.insert(0, stack[depth].decode(decoded[0], real_valued=depth == 0))
    residuals = decoded[0] - layers[0]

    weight_sums = point_weights.sum(axis=1, keepdims=True)
    weighted_centres = point_weights @ centres
    # Half the gradient of a row's scatter, which also gives the scatter itself.
    pull = weight_sums * codes - weighted_centres
    scatter = np.vdot(codes, pull - weighted_centres) + point_weights.sum(0) @ (centres**2).sum(1)
    clustering_share = (1 - reconstruction_share) / len(codes)
    reconstruction_error = np.vdot(residuals, residuals) / residuals.size
    loss = reconstruction_share * reconstruction_error + clustering_share / 2 * scatter

    # The errors go back up through the decoder, and then down through the encoder. The slope of a
    # sigmoid is its output times one less that output.
    errors = (2 * reconstruction_share / residuals.size) * residuals
    decoder_gradients = []
    for depth, machine in enumerate(stack):
        if depth > 0:
            errors *= decoded[depth] * (1 - decoded[depth])
        decoder_gradients.append((errors.T @ decoded[depth + 1], errors.sum(axis=0)))
        errors = errors @ machine.weights
    errors += clustering_share * pull
    gradients: list[BoltzmannMachine] = []
    for depth in reversed(range(len(stack))):
        errors *= layers[depth + 1] * (1 - layers[depth + 1])
        weights, visible_bias = decoder_gradients[depth]
        weights += layers[depth].T @ errors
        gradients.insert(0, BoltzmannMachine(weights, errors.sum(axis=0), visible_bias))
        if depth > 0:
            errors = errors @ stack[depth].weights.T
    return float(loss), tuple(gradients)


def oja_update(weights: Array, inputs: Array, outputs: Array) -> Array:
    """Return the change of a layer's weights by Oja's rule, before the learning rate.

    That is Hebb's rule with a decay, y * (x - y * w), on the deviations from the batch's means.
    """
    # The deviations y add up to 0, so the inputs need no centring for their product with them.
    deviations = outputs - outputs.mean(axis=0)
    variances = np.einsum("ij,ij->j", deviations, deviations) / len(deviations)
    return np.asarray(mean_outer_product(inputs, deviations) - variances * weights)
