"""The training loop of every classifier's network.

One compiled call runs a whole epoch, which avoids Python's overhead on every batch. This module
prepares that call's arguments in NumPy, and `graphs` holds the call itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from churnlab.neural.flat_weights import flatten, unflatten
from churnlab.neural.gradient_methods import (
    GRADIENT_METHODS,
    Moments,
    UpdateRule,
    adam_step_size,
)
from churnlab.neural.graphs import (
    EpochPlan,
    Hyperparameters,
    NetworkInputs,
    Targets,
    TrainingState,
    epoch_graph,
    scoring_graph,
)
from churnlab.neural.network import Network, with_zero_column
from churnlab.neural.tensorflow_operations import DropoutRates
from churnlab.record import Array


@dataclass(frozen=True)
class TrainingConfig:
    """How a network is trained. The penalties and the weight decay spare the biases.

    Attributes
    ----------
    method : {"adam", "rmsprop", "adagrad", "momentum", "sgd"}
        The gradient method.
    learning_rate : float
        The learning rate in the first epoch.
    batch_size : int
        The rows in a batch. It is raised until fewer rows are left over than there are batches.
        Those rows sit the epoch out.
    rate_decay : float
        The learning rate is multiplied by this after each epoch.
    l1, l2 : float
        The strengths of the penalties on absolute and on squared weights.
    weight_decay : float
        Decoupled weight decay, as in AdamW: each step removes learning_rate * weight_decay of a
        weight.
    dropout : float
        The share of units that each dropout layer drops.
    first_dropout : float
        That share for the first dropout layer alone. With 0, it is `dropout`.
    clip : float
        The gradient's norm is clipped to this. The default in effect turns clipping off.
    averaging : bool
        Whether the result is a moving average of the weights over about the last epoch.
    """

    method: str
    learning_rate: float
    batch_size: int
    rate_decay: float = 1.0
    l1: float = 0.0
    l2: float = 0.0
    weight_decay: float = 0.0
    dropout: float = 0.0
    first_dropout: float = 0.0
    clip: float = 1e9
    averaging: bool = False


def train_epochs(
    network: Network,
    x: Array,
    y: Array | None,
    sample_weight: Array,
    config: TrainingConfig,
    seed: int,
) -> Iterator[tuple[Network, float]]:
    """Train a network one epoch at a time, for as long as the caller iterates.

    Parameters
    ----------
    network : Network
        The network to start from, which is not changed.
    x : ndarray of shape (n_rows, n_columns)
        The inputs.
    y : ndarray of shape (n_rows,) or None
        The labels, for the log loss. Without them, an autoencoder learns to reconstruct `x`, and
        the loss is the squared error.
    sample_weight : ndarray of shape (n_rows,)
        Each row's weight in the log loss.
    config : TrainingConfig
        The gradient method and its settings.
    seed : int
        Fixes the batches and the dropout.

    Yields
    ------
    network : Network
        The network after one more epoch.
    loss : float
        The mean loss over that epoch's batches, without the penalties.
    """
    graph = epoch_graph(network, reconstructs=y is None)
    inputs = _network_inputs(network, x)
    labels = np.zeros(len(x)) if y is None else y
    targets = Targets(_float32(labels), _float32(sample_weight))
    hyperparameters = _hyperparameters(network, config)
    state = _initial_state(network, config)
    rng = np.random.default_rng(seed)
    for epoch in count():
        plan = _plan_epoch(epoch, len(x), config, rng)
        state, loss = graph(inputs, targets, plan, hyperparameters, state)
        flat_weights = state.averaged_weights if config.averaging else state.weights
        yield (
            replace(network, weights=unflatten(flat_weights.numpy(), network.weights)),
            float(loss),
        )


def fast_log_odds(network: Network, x: Array) -> Array:
    """Score rows with TensorFlow in single precision, for the validation after each epoch."""
    graph = scoring_graph(network)
    flat_weights = _float32(flatten(network.weights))
    return np.concatenate(
        [
            graph(_network_inputs(network, chunk), flat_weights).numpy()
            for chunk in network.chunks(x)
        ]
    )


def _plan_epoch(
    epoch: int, n_rows: int, config: TrainingConfig, rng: np.random.Generator
) -> EpochPlan:
    """Shuffle the rows into batches of equal size, and work out each batch's step."""
    n_batches = max(n_rows // config.batch_size, 1)
    used_rows = n_rows // n_batches * n_batches
    batches = rng.permutation(n_rows)[:used_rows].reshape(n_batches, -1)
    dropout_seeds = rng.integers(2**31, size=n_batches)

    step_numbers = epoch * n_batches + np.arange(1, n_batches + 1)
    step_sizes = np.full(n_batches, config.learning_rate * config.rate_decay**epoch, dtype=float)
    if config.method == "adam":
        step_sizes *= adam_step_size(1.0, step_numbers, np.sqrt)
    # A rate of 1 / n_batches averages over about one epoch. The rate starts at 1 and falls to
    # that, so that the average does not hold on to the random starting weights.
    averaging_rates = np.maximum(3 / (step_numbers + 2), 1 / n_batches)
    return EpochPlan(
        _int32(batches), _int32(dropout_seeds), _float32(step_sizes), _float32(averaging_rates)
    )


def _hyperparameters(network: Network, config: TrainingConfig) -> Hyperparameters:
    coefficients = GRADIENT_METHODS[config.method].rule
    is_kernel = flatten([np.full(weight.size, weight.ndim > 1) for weight in network.weights])
    return Hyperparameters(
        rule=UpdateRule(*map(_float32, coefficients)),
        is_kernel=_float32(is_kernel),
        l1=_float32(config.l1),
        l2=_float32(config.l2),
        decay_per_step=_float32(config.learning_rate * config.weight_decay),
        max_gradient_norm=_float32(config.clip),
        dropout=DropoutRates(
            first=_float32(config.first_dropout or config.dropout), others=_float32(config.dropout)
        ),
    )


def _initial_state(network: Network, config: TrainingConfig) -> TrainingState:
    weights = flatten(network.weights)
    second_moment = GRADIENT_METHODS[config.method].initial_second_moment
    moments = Moments(
        first=_float32(np.zeros_like(weights)),
        second=_float32(np.full_like(weights, second_moment)),
    )
    return TrainingState(_float32(weights), moments, averaged_weights=_float32(weights))


def _network_inputs(network: Network, x: Array) -> NetworkInputs:
    # A bias is given the shape of a matrix with one column.
    shapes = [(len(weight), weight.size // len(weight)) for weight in network.weights]
    return NetworkInputs(
        x=_float32(with_zero_column(x)),
        layout=_int32(network.layout),
        weight_sizes=_int32([weight.size for weight in network.weights]),
        weight_shapes=_int32(shapes),
    )


def _float32(values: ArrayLike) -> tf.Tensor:
    return tf.constant(np.asarray(values, np.float32))


def _int32(values: ArrayLike) -> tf.Tensor:
    return tf.constant(np.asarray(values, np.int32))
