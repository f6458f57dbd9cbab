"""The TensorFlow graphs that train and score a network.

Tracing a graph is slow, so a graph takes the weights, their shapes and all hyperparameters as
arguments. It is traced once for an architecture, and then serves every width, learning rate,
penalty and gradient method. All weights travel as one flat vector.
"""

import logging
import threading
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import tensorflow as tf

from churnlab.neural.architectures import ARCHITECTURES
from churnlab.neural.gradient_methods import Moments, UpdateRule, gradient_step
from churnlab.neural.layers import Layers
from churnlab.neural.network import ArchitectureSpec, Network
from churnlab.neural.operations import Tensor
from churnlab.neural.tensorflow_operations import DropoutRates, TensorFlowOperations

# TensorFlow mistakes a trace for each architecture for needless retracing, and warns of it.
tf.get_logger().setLevel(logging.ERROR)

# Up to this many steps are unrolled, which runs faster than a loop and takes longer to trace.
_MAX_UNROLLED_STEPS = 8
# Keras' default for the epsilon in an optimizer's divisor.
_EPSILON = 1e-7
_TRACING_LOCK = threading.Lock()


class NetworkInputs(NamedTuple):
    """The rows that a network reads, and how it arranges them and its weights.

    Attributes
    ----------
    x : matrix
        The rows, with the layout's column of zeros appended.
    layout : matrix of int
        The columns that each step reads.
    weight_sizes, weight_shapes : tensors of int
        Each weight's number of values, and its shape as a matrix.
    """

    x: Tensor
    layout: Tensor
    weight_sizes: Tensor
    weight_shapes: Tensor


class Targets(NamedTuple):
    """Each row's label, and its weight in the loss. Reconstruction reads neither."""

    labels: Tensor
    sample_weight: Tensor


class EpochPlan(NamedTuple):
    """What differs from batch to batch. Each field has an entry for every batch of an epoch.

    Attributes
    ----------
    batches : matrix of int
        The numbers of the batch's rows.
    dropout_seeds : vector of int
        Fixes which units the batch drops.
    step_sizes : vector
        The learning rate, after its decay and Adam's bias correction.
    averaging_rates : vector
        How far the moving average of the weights goes towards the new weights.
    """

    batches: Tensor
    dropout_seeds: Tensor
    step_sizes: Tensor
    averaging_rates: Tensor


class Hyperparameters(NamedTuple):
    """What stays the same throughout a fit.

    Attributes
    ----------
    rule : UpdateRule
        The gradient method's coefficients.
    is_kernel : vector
        1 for each value of a kernel, and 0 for each of a bias, which no penalty touches.
    l1, l2 : scalar
        The strengths of the penalties on absolute and on squared weights.
    decay_per_step : scalar
        The share of each kernel's values that weight decay removes in one step.
    max_gradient_norm : scalar
        The gradient's norm is clipped to this.
    dropout : DropoutRates
        The share of units that each dropout layer drops.
    """

    rule: UpdateRule
    is_kernel: Tensor
    l1: Tensor
    l2: Tensor
    decay_per_step: Tensor
    max_gradient_norm: Tensor
    dropout: DropoutRates


class TrainingState(NamedTuple):
    """What a step changes: the flat weights, their gradient's moments, and their moving average."""

    weights: Tensor
    moments: Moments
    averaged_weights: Tensor


class _GraphKey(NamedTuple):
    """All that a graph depends on. `steps` is None where the graph loops over any number."""

    spec: ArchitectureSpec
    weight_ranks: tuple[int, ...]
    steps: int | None


def epoch_graph(network: Network, reconstructs: bool) -> Any:
    """Return the graph that trains this network on all the batches of one epoch.

    The graph takes NetworkInputs, Targets, an EpochPlan, Hyperparameters and a TrainingState. It
    returns the new TrainingState and the batches' mean loss. That loss is the log loss or, if the
    graph `reconstructs`, the squared error of the autoencoder's reconstruction.
    """
    with _TRACING_LOCK:
        return _trace_epoch_graph(_graph_key(network), reconstructs)


def scoring_graph(network: Network) -> Any:
    """Return the graph that takes NetworkInputs and flat weights, and returns the log-odds."""
    with _TRACING_LOCK:
        return _trace_scoring_graph(_graph_key(network))


def _graph_key(network: Network) -> _GraphKey:
    steps = len(network.layout)
    return _GraphKey(
        spec=network.spec,
        weight_ranks=tuple(weight.ndim for weight in network.weights),
        steps=steps if steps <= _MAX_UNROLLED_STEPS else None,
    )


@cache
def _trace_scoring_graph(key: _GraphKey) -> Any:
    def score(inputs: NetworkInputs, flat_weights: Tensor) -> Tensor:
        shapes = tf.unstack(inputs.weight_shapes)
        weights = _unflatten(flat_weights, key.weight_ranks, inputs.weight_sizes, shapes)
        layers = Layers(TensorFlowOperations(), weights, key.spec.depth, key.spec.activation)
        return ARCHITECTURES[key.spec.architecture](layers, _to_sequence(inputs.x, inputs.layout))

    vector = tf.TensorSpec([None], tf.float32)
    return tf.function(score, autograph=False).get_concrete_function(_inputs_signature(key), vector)


@cache
def _trace_epoch_graph(key: _GraphKey, reconstructs: bool) -> Any:
    spec = key.spec

    def run_epoch(
        inputs: NetworkInputs,
        targets: Targets,
        plan: EpochPlan,
        hyperparameters: Hyperparameters,
        initial_state: TrainingState,
    ) -> tuple[TrainingState, Tensor]:
        shapes = tf.unstack(inputs.weight_shapes)

        def batch_loss(flat_weights: Tensor, rows: Tensor, dropout_seed: Tensor) -> Tensor:
            weights = _unflatten(flat_weights, key.weight_ranks, inputs.weight_sizes, shapes)
            ops = TensorFlowOperations(hyperparameters.dropout, dropout_seed)
            layers = Layers(ops, weights, spec.depth, spec.activation, reconstructs)
            sequence = _to_sequence(tf.gather(inputs.x, rows), inputs.layout)
            log_odds = ARCHITECTURES[spec.architecture](layers, sequence)
            if reconstructs:
                return tf.reduce_mean(tf.square(layers.reconstruction - sequence))
            # This is the log loss in terms of the log-odds, which cannot overflow.
            log_losses = tf.nn.softplus(log_odds) - tf.gather(targets.labels, rows) * log_odds
            return tf.reduce_mean(tf.gather(targets.sample_weight, rows) * log_losses)

        def train_on_batch(
            batch: Tensor, state: TrainingState, total_loss: Tensor
        ) -> tuple[Tensor, TrainingState, Tensor]:
            loss = batch_loss(state.weights, plan.batches[batch], plan.dropout_seeds[batch])
            (gradient,) = tf.gradients(loss, state.weights)
            step_size = plan.step_sizes[batch]
            averaging_rate = plan.averaging_rates[batch]
            state = _update(state, gradient, hyperparameters, step_size, averaging_rate)
            return batch + 1, state, total_loss + loss

        n_batches = tf.shape(plan.batches)[0]
        _, final_state, total_loss = tf.while_loop(
            lambda batch, *_: batch < n_batches,
            train_on_batch,
            (0, initial_state, 0.0),
            parallel_iterations=1,
        )
        return final_state, total_loss / tf.cast(n_batches, tf.float32)

    return tf.function(run_epoch, autograph=False).get_concrete_function(*_epoch_signature(key))


def _update(
    state: TrainingState,
    gradient: Tensor,
    hyperparameters: Hyperparameters,
    step_size: Tensor,
    averaging_rate: Tensor,
) -> TrainingState:
    """Take one gradient step, with the penalties, clipping, weight decay and averaging."""
    kernels = hyperparameters.is_kernel * state.weights
    gradient = (
        tf.reshape(gradient, [-1])
        + hyperparameters.l1 * tf.sign(kernels)
        + 2 * hyperparameters.l2 * kernels
    )
    # `gradient_step` squares the gradient too. TensorFlow merges the two into one operation.
    inverse_norm = tf.math.rsqrt(tf.reduce_sum(gradient * gradient) + 1e-20)
    clipping_scale = tf.minimum(1.0, hyperparameters.max_gradient_norm * inverse_norm)
    decayed = state.weights - hyperparameters.decay_per_step * kernels
    weights, moments = gradient_step(
        hyperparameters.rule,
        decayed,
        gradient,
        state.moments,
        step_size,
        _EPSILON,
        tf.sqrt,
        clipping_scale,
    )
    averaged = state.averaged_weights + averaging_rate * (weights - state.averaged_weights)
    return TrainingState(weights, moments, averaged)


def _to_sequence(x: Tensor, layout: Tensor) -> Tensor:
    """Arrange a matrix's columns as a sequence, with the axes step, row and channel."""
    return tf.transpose(tf.gather(x, layout, axis=1), [1, 0, 2])


def _unflatten(
    flat_weights: Tensor, ranks: tuple[int, ...], sizes: Tensor, shapes: list[Tensor]
) -> Iterator[Tensor]:
    """Cut the flat vector into the network's biases and kernels."""
    parts = tf.split(flat_weights, sizes, num=len(ranks))
    weights = [
        part if rank == 1 else tf.reshape(part, shape)
        for part, rank, shape in zip(parts, ranks, shapes, strict=True)
    ]
    return iter(weights)


def _inputs_signature(key: _GraphKey) -> NetworkInputs:
    return NetworkInputs(
        x=tf.TensorSpec([None, None], tf.float32),
        layout=tf.TensorSpec([key.steps, None], tf.int32),
        weight_sizes=tf.TensorSpec([None], tf.int32),
        weight_shapes=tf.TensorSpec([len(key.weight_ranks), 2], tf.int32),
    )


def _epoch_signature(key: _GraphKey) -> tuple[Any, ...]:
    """Return the types of an epoch graph's arguments, with as few fixed sizes as possible."""
    scalar = tf.TensorSpec([], tf.float32)
    vector = tf.TensorSpec([None], tf.float32)
    plan = EpochPlan(
        batches=tf.TensorSpec([None, None], tf.int32),
        dropout_seeds=tf.TensorSpec([None], tf.int32),
        step_sizes=vector,
        averaging_rates=vector,
    )
    hyperparameters = Hyperparameters(
        rule=UpdateRule(scalar, scalar, scalar, scalar, scalar),
        is_kernel=vector,
        l1=scalar,
        l2=scalar,
        decay_per_step=scalar,
        max_gradient_norm=scalar,
        dropout=DropoutRates(scalar, scalar),
    )
    state = TrainingState(vector, Moments(vector, vector), vector)
    return _inputs_signature(key), Targets(vector, vector), plan, hyperparameters, state
