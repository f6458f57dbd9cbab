"""The training loop. One compiled call runs a whole epoch, which avoids Python's cost on every batch."""

import logging
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from churnlab.record import Array

# Every new network is traced once, which TensorFlow mistakes for needless retracing.
tf.get_logger().setLevel(logging.ERROR)


def epochs(
    network: keras.Model, x: Array, y: Array, learning_rate: float, weight_decay: float, batch_size: int, seed: int
) -> Iterator[list[Array]]:
    """Train on log loss for as long as the caller iterates, and yield the weights after each epoch."""
    optimizer = keras.optimizers.AdamW(learning_rate, weight_decay=weight_decay)
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    optimizer.build(network.trainable_variables)
    inputs, labels = tf.constant(x, tf.float32), tf.constant(y[:, None], tf.float32)

    @tf.function(autograph=False)
    def run_epoch(features: tf.Tensor, targets: tf.Tensor, batches: tf.Tensor) -> None:
        def step(index: tf.Tensor) -> list[tf.Tensor]:
            rows = batches[index]
            with tf.GradientTape() as tape:
                logits = network(tf.gather(features, rows), training=True)
                loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(tf.gather(targets, rows), logits))
            optimizer.apply(tape.gradient(loss, network.trainable_variables), network.trainable_variables)
            return [index + 1]

        tf.while_loop(lambda index: index < batches.shape[0], step, [0], parallel_iterations=1)

    rng = np.random.default_rng(seed)
    size = min(batch_size, len(y))
    while True:
        run_epoch(inputs, labels, tf.constant(rng.permutation(len(y))[: len(y) // size * size].reshape(-1, size)))
        yield network.get_weights()
