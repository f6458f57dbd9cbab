"""TensorFlow graphs that train and run a network. Each is traced once, and serves every width, rate and penalty."""

import logging
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import tensorflow as tf

from churnlab.neural.architectures import ARCHITECTURES
from churnlab.neural.layers import Layers
from churnlab.neural.network import ArchitectureSpec, Network
from churnlab.neural.operations import Cell, Operations, State, Tensor

# TensorFlow mistakes a trace for each architecture for needless retracing.
tf.get_logger().setLevel(logging.ERROR)

# Up to so many steps are written out, which runs faster than a loop and takes longer to trace.
_UNROLLED = 8
_TRACING = threading.Lock()


class Rates(NamedTuple):
    """One update rule that covers every gradient method. With g the gradient, and s the step size:

    m = keep_m * m + add_m * g;  v = keep_v * v + add_v * g ** 2;  w -= s * m / (sqrt(v + floor) + 1e-7)
    """

    keep_m: Any
    add_m: Any
    keep_v: Any
    add_v: Any
    floor: Any
    l1: Any
    l2: Any
    shrink: Any
    clip: Any
    dropout: Any


class Moving(NamedTuple):
    """What an update changes, each as one vector over all weights."""

    weights: Any
    m: Any
    v: Any
    average: Any


_SAME_SHAPE_GRADIENTS = {
    "AddV2": lambda op, gradient: (gradient, gradient if op.inputs[1].shape.rank else None),
    "Sub": lambda op, gradient: (gradient, -gradient),
    "Mul": lambda op, gradient: (gradient * op.inputs[1], gradient * op.inputs[0]),
}
for _name, _gradient in _SAME_SHAPE_GRADIENTS.items():
    tf.RegisterGradient(f"SameShape{_name}")(_gradient)


def _same_shapes(cell: Callable[..., State]) -> Callable[..., State]:
    """A recurrent cell broadcasts only the forget gate's 1. Unless told so, each gradient takes seven more steps."""

    def marked(*arguments: Tensor) -> State:
        overrides = {name: f"SameShape{name}" for name in _SAME_SHAPE_GRADIENTS}
        with tf.compat.v1.get_default_graph().gradient_override_map(overrides):
            return cell(*arguments)

    return marked


class _TensorFlow(Operations):
    tanh, sigmoid, relu, selu, softmax = map(
        staticmethod, (tf.tanh, tf.sigmoid, tf.nn.relu, tf.nn.selu, tf.nn.softmax)
    )
    maximum, concat, stack, unstack, split = map(
        staticmethod, (tf.maximum, tf.concat, tf.stack, tf.unstack, tf.split)
    )
    reshape, transpose, pad, shape = map(staticmethod, (tf.reshape, tf.transpose, tf.pad, tf.shape))
    sum = staticmethod(tf.reduce_sum)

    def __init__(self, rate: Tensor = None, seed: Tensor = None) -> None:
        self._rate, self._seed, self._drawn = rate, seed, 0

    def dropout(self, x: Tensor) -> Tensor:
        if self._rate is None:
            return x
        self._drawn += 1
        chance = tf.random.stateless_uniform(
            tf.shape(x), tf.stack([self._seed, self._drawn]), alg="philox"
        )
        return x * tf.where(chance >= self._rate, 1 / (1 - self._rate), 0.0)

    def scan(self, cell: Cell, first: Callable[[Tensor], State], sequence: Tensor) -> Tensor:
        cell, first = _same_shapes(cell), _same_shapes(first)
        if sequence.shape[0] is not None:
            return super().scan(cell, first, sequence)
        blank = tf.nest.map_structure(lambda part: tf.zeros(tf.shape(part)), first(sequence[0]))
        return tf.scan(cell, sequence, blank, parallel_iterations=1)[0]


def epoch_graph(network: Network, rebuilding: bool) -> Any:
    """Runs all batches of an epoch, and returns the new Moving and the mean loss."""
    with _TRACING:
        return _epoch_graph(*_key(network), rebuilding)


def scoring_graph(network: Network) -> Any:
    with _TRACING:
        return _scoring_graph(*_key(network))


def _key(network: Network) -> tuple[ArchitectureSpec, tuple[int, ...], int | None]:
    steps = len(network.layout)
    return (
        network.blueprint,
        tuple(w.ndim for w in network.weights),
        steps if steps <= _UNROLLED else None,
    )


def _forward(
    blueprint: ArchitectureSpec, layers: Layers, x: Tensor, layout: Tensor
) -> tuple[Tensor, Tensor]:
    sequence = tf.transpose(tf.gather(x, layout, axis=1), [1, 0, 2])
    return ARCHITECTURES[blueprint.architecture](layers, sequence), sequence


def _unpack(flat: Tensor, ranks: tuple[int, ...], sizes: Tensor, shapes: list[Tensor]) -> Any:
    parts = zip(tf.split(flat, sizes, num=len(ranks)), ranks, shapes, strict=True)
    return iter([part if rank == 1 else tf.reshape(part, shape) for part, rank, shape in parts])


def _spec(*shape: int | None, kind: Any = tf.float32) -> Any:
    return tf.TensorSpec(shape, kind)


def _network_specs(ranks: tuple[int, ...], steps: int | None) -> list[Any]:
    """The rows, the layout, and the size and shape of each weight."""
    whole = tf.int32
    return [
        _spec(None, None),
        _spec(steps, None, kind=whole),
        _spec(None, kind=whole),
        _spec(len(ranks), 2, kind=whole),
    ]


@cache
def _scoring_graph(blueprint: ArchitectureSpec, ranks: tuple[int, ...], steps: int | None) -> Any:
    def score(x: Tensor, layout: Tensor, sizes: Tensor, shapes: Tensor, flat: Tensor) -> Tensor:
        weights = _unpack(flat, ranks, sizes, tf.unstack(shapes))
        return _forward(blueprint, Layers(_TensorFlow(), weights, *blueprint[1:]), x, layout)[0]

    return tf.function(score, autograph=False).get_concrete_function(
        *_network_specs(ranks, steps), _spec(None)
    )


@cache
def _epoch_graph(
    blueprint: ArchitectureSpec, ranks: tuple[int, ...], steps: int | None, rebuilding: bool
) -> Any:
    def run(
        network: list[Tensor], truth: list[Tensor], plan: list[Tensor], rates: Rates, start: Moving
    ) -> Any:
        x, layout, sizes, shapes = network
        (labels, counts, is_kernel), (batches, seeds, step_sizes, blends), shapes = (
            truth,
            plan,
            tf.unstack(shapes),
        )

        def loss_of(flat: Tensor, rows: Tensor, seed: Tensor) -> Tensor:
            weights = _unpack(flat, ranks, sizes, shapes)
            layers = Layers(_TensorFlow(rates.dropout, seed), weights, *blueprint[1:], rebuilding)
            log_odds, sequence = _forward(blueprint, layers, tf.gather(x, rows), layout)
            if rebuilding:
                return tf.reduce_mean(tf.square(layers.rebuilt - sequence))
            losses = tf.nn.softplus(log_odds) - tf.gather(labels, rows) * log_odds
            return tf.reduce_mean(tf.gather(counts, rows) * losses)

        def step(index: Tensor, now: Moving, total: Tensor) -> tuple[Tensor, Moving, Tensor]:
            loss = loss_of(now.weights, batches[index], seeds[index])
            (gradient,) = tf.gradients(loss, now.weights)
            return (
                index + 1,
                _update(now, gradient, is_kernel, rates, step_sizes[index], blends[index]),
                total + loss,
            )

        count = tf.shape(batches)[0]
        _, end, total = tf.while_loop(
            lambda index, *_: index < count, step, (0, start, 0.0), parallel_iterations=1
        )
        return end, total / tf.cast(count, tf.float32)

    vector = _spec(None)
    plan = [_spec(None, None, kind=tf.int32), _spec(None, kind=tf.int32), vector, vector]
    specs = (
        _network_specs(ranks, steps),
        [vector] * 3,
        plan,
        Rates(*[_spec()] * 10),
        Moving(*[vector] * 4),
    )
    return tf.function(run, autograph=False).get_concrete_function(*specs)


def _update(
    now: Moving, gradient: Tensor, is_kernel: Tensor, rates: Rates, size: Tensor, blend: Tensor
) -> Moving:
    kernels = is_kernel * now.weights
    gradient = tf.reshape(gradient, [-1]) + rates.l1 * tf.sign(kernels) + 2 * rates.l2 * kernels
    squares = tf.square(gradient)
    scale = tf.minimum(1.0, rates.clip * tf.math.rsqrt(tf.reduce_sum(squares) + 1e-20))
    m = rates.keep_m * now.m + (rates.add_m * scale) * gradient
    v = rates.keep_v * now.v + (rates.add_v * scale * scale) * squares
    weights = now.weights - rates.shrink * kernels - size * m / (tf.sqrt(v + rates.floor) + 1e-7)
    return Moving(weights, m, v, now.average + blend * (weights - now.average))
