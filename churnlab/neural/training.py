"""The one training loop. One compiled call runs a whole epoch, which avoids Python's cost on every batch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import tensorflow as tf

from churnlab.neural.graphs import Moving, Rates, epoch_graph, scoring_graph
from churnlab.neural.network import Network, with_zeros
from churnlab.record import Array

# The first five of the Rates, and where v starts. The constants are Keras' defaults.
_METHODS = {
    "adam": ((0.9, 0.1, 0.999, 0.001, 0.0), 0.0),
    "rmsprop": ((0.0, 1.0, 0.9, 0.1, 1e-7), 0.0),
    "adagrad": ((0.0, 1.0, 1.0, 1.0, 1e-7), 0.1),
    "momentum": ((0.9, 1.0, 1.0, 0.0, 0.0), 1.0),
    "sgd": ((0.0, 1.0, 1.0, 0.0, 0.0), 1.0),
}


@dataclass(frozen=True)
class TrainingConfig:
    """How a network is trained. Penalties and weight decay spare the biases.

    The learning rate is multiplied by `rate_decay` after each epoch. Gradients longer than `clip` are shortened. With
    `averaging`, the result is a moving average of the weights over about the last epoch.
    """

    method: str
    learning_rate: float
    batch_size: int
    rate_decay: float = 1.0
    l1: float = 0.0
    l2: float = 0.0
    weight_decay: float = 0.0
    dropout: float = 0.0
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
    """Train for as long as the caller iterates. Yields the network and its mean loss over the epoch's batches.

    The loss is log loss, in which each row `counts` so much or, without `y`, the squared error of reconstruction.
    """
    graph, rng = epoch_graph(network, y is None), np.random.default_rng(seed)
    constants, first_v = _METHODS[config.method]
    is_kernel = _flat([np.full(weight.size, weight.ndim > 1) for weight in network.weights])
    truth = [
        _floats(values) for values in (sample_weight if y is None else y, sample_weight, is_kernel)
    ]
    shrink = config.learning_rate * config.weight_decay
    rates = Rates(
        *map(_floats, (*constants, config.l1, config.l2, shrink, config.clip, config.dropout))
    )
    weights, given = _flat(network.weights), _described(network, x)
    moving = Moving(*map(_floats, (weights, 0 * weights, 0 * weights + first_v, weights)))
    batches = max(len(x) // config.batch_size, 1)
    for epoch in count():
        rows = rng.permutation(len(x))[: len(x) // batches * batches].reshape(batches, -1)
        step = epoch * batches + np.arange(1, batches + 1)
        sizes = config.learning_rate * config.rate_decay**epoch * np.ones(batches)
        if config.method == "adam":
            sizes *= np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        blends = np.maximum(3 / (step + 2), 1 / batches)
        plan = [
            _wholes(rows),
            _wholes(rng.integers(2**31, size=batches)),
            _floats(sizes),
            _floats(blends),
        ]
        moving, loss = graph(given, truth, plan, rates, moving)
        yield (
            _with_weights(
                network, (moving.average if config.averaging else moving.weights).numpy()
            ),
            float(loss),
        )


def fast_log_odds(network: Network, x: Array) -> Array:
    """In single precision, for a check after each epoch."""
    graph, weights = scoring_graph(network), _floats(_flat(network.weights))
    return np.concatenate(
        [graph(*_described(network, piece), weights).numpy() for piece in network.pieces(x)]
    )


def _described(network: Network, x: Array) -> list[Any]:
    shapes = [(len(weight), weight.size // len(weight)) for weight in network.weights]
    return [
        _floats(with_zeros(x)),
        *map(_wholes, (network.layout, np.prod(shapes, axis=1), shapes)),
    ]


def _flat(arrays: list[Array]) -> Array:
    return np.concatenate([array.ravel() for array in arrays])


def _with_weights(network: Network, flat: Array) -> Network:
    parts = np.split(flat, np.cumsum([weight.size for weight in network.weights[:-1]]))
    return replace(
        network,
        weights=[part.reshape(old.shape) for part, old in zip(parts, network.weights, strict=True)],
    )


def _floats(values: Any) -> Any:
    return tf.constant(np.asarray(values, np.float32))


def _wholes(values: Any) -> Any:
    return tf.constant(np.asarray(values, np.int32))
