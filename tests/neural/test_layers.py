"""Our layers and update rule against Keras' own, and NumPy's scores against TensorFlow's."""

from dataclasses import replace
from itertools import islice

import keras
import numpy as np
import pytest

from churnlab.neural import graphs, training
from churnlab.neural.architectures import ARCHITECTURES
from churnlab.neural.layers import Layers
from churnlab.neural.network import (
    ArchitectureSpec,
    Network,
    equal_steps_layout,
    order_history_layout,
)
from churnlab.neural.operations import Operations

RNG = np.random.default_rng(0)
X = RNG.normal(size=(64, 20)).astype(np.float32)
Y = (X[:, 0] + RNG.normal(size=64) > 0).astype(int)


def random_weights(layer):
    layer.set_weights([RNG.normal(size=weight.shape) / 2 for weight in layer.get_weights()])
    return layer.get_weights()


def lstm_weights(kernel, loop, bias):
    return [kernel, bias - np.repeat([0, 1, 0, 0], len(loop)), loop]


def test_layers_compute_what_keras_does():
    x, layers = X.reshape(64, 5, 4), keras.layers

    def check(theirs, name, ordered, activation="relu"):
        theirs.build(x.shape)
        ours = Layers(Operations(), iter(ordered(theirs)), 1, activation)
        sizes = () if name == "pool" else (0,)
        assert getattr(ours, name)(x.swapaxes(0, 1), *sizes).swapaxes(0, 1) == pytest.approx(
            theirs(x).numpy(), abs=1e-5
        )

    def gru_weights(layer):
        kernel, loop, bias = random_weights(layer)
        layer.set_weights([kernel, loop, bias * [[1], [0]]])
        return [kernel, bias[0], loop]

    def both_ways(layer):
        weights = random_weights(layer)
        return lstm_weights(*weights[:3]) + lstm_weights(*weights[3:])

    def conv_weights(layer):
        kernel, bias = random_weights(layer)
        return [kernel.reshape(12, 6), bias]

    check(layers.GRU(3, return_sequences=True), "gru", gru_weights)
    check(
        layers.LSTM(3, return_sequences=True),
        "lstm",
        lambda layer: lstm_weights(*random_weights(layer)),
    )
    check(layers.Bidirectional(layers.LSTM(3, return_sequences=True)), "bilstm", both_ways)
    check(
        layers.SimpleRNN(3, return_sequences=True),
        "rnn",
        lambda layer: map(random_weights(layer).__getitem__, (0, 2, 1)),
    )
    check(layers.Conv1D(6, 3, padding="same", activation="selu"), "conv", conv_weights, "selu")
    check(layers.MaxPooling1D(2, padding="same"), "pool", lambda layer: [])


def test_the_fuzzy_soft_max_by_hand():
    # Memberships are 1/4 and 3/4 for the first signal, and 1/2 for the second. With two classes, so are the scores s.
    kernel, bias = np.array([[0, np.log(3)], [1, 1]]), np.array([0.1, 0.3])
    log_odds = Layers(Operations(), iter([kernel, bias]), 1, "relu").fuzzy_softmax(
        np.array([[1.0, 2.0]])
    )
    assert log_odds == pytest.approx([0.75 * 0.8 + 0.2])


@pytest.mark.parametrize("method", ["adam", "rmsprop", "adagrad", "momentum", "sgd"])
def test_each_gradient_method_moves_as_keras_does(method):
    network = Network.initialise(
        ArchitectureSpec("feedforward", 1, "relu"), equal_steps_layout(20, 1), 8, X, 0.0, 0
    )
    penalty = {"kernel_regularizer": keras.regularizers.L1L2(0.01, 0.02)}
    theirs = keras.Sequential(
        [keras.Input((20,)), *(keras.layers.Dense(*d, **penalty) for d in ((8, "relu"), (1,)))]
    )
    theirs.set_weights(network.weights)
    name, extra = ("sgd", {"momentum": 0.9}) if method == "momentum" else (method, {})
    config = {"learning_rate": 0.01, "global_clipnorm": 0.5, "weight_decay": 0.3, **extra}
    optimizer = keras.optimizers.get({"class_name": name, "config": config})
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    theirs.compile(optimizer, keras.losses.BinaryCrossentropy(from_logits=True), run_eagerly=True)
    counts = RNG.uniform(0.5, 1.5, 64)
    for _ in range(4):
        theirs.train_on_batch(X, Y[:, None], counts)
    how = training.TrainingConfig(method, 0.01, 64, l1=0.01, l2=0.02, weight_decay=0.3, clip=0.5)
    *_, (trained, _) = islice(training.train_epochs(network, X, Y, counts, how, 0), 4)
    for ours, expected, start in zip(
        trained.weights, theirs.get_weights(), network.weights, strict=True
    ):
        assert abs(ours - expected).max() < 0.02 * abs(expected - start).max()


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_numpy_scores_as_tensorflow_does(name):
    network = Network.initialise(
        ArchitectureSpec(name, 2, "selu"), equal_steps_layout(40, 10).clip(max=19), 6, X, -1.0, 0
    )
    network = replace(
        network,
        weights=[(w + RNG.normal(size=w.shape) / 5).astype(np.float32) for w in network.weights],
    )
    scores = network.log_odds(X)
    assert scores.std() > 1e-3
    assert scores == pytest.approx(training.fast_log_odds(network, X), abs=1e-4)


@pytest.mark.parametrize("steps", [3, 10])
def test_a_step_follows_the_true_gradient(steps):
    network = Network.initialise(
        ArchitectureSpec("lstm_gru", 1, "relu"), equal_steps_layout(20, steps), 5, X, 0.0, 0
    )
    stepped, _ = next(
        training.train_epochs(
            network, X, Y, np.ones(64), training.TrainingConfig("sgd", 1.0, 64), 0
        )
    )

    def loss(index, move):
        weights = [
            weight + move if n == index else weight for n, weight in enumerate(network.weights)
        ]
        log_odds = replace(network, weights=weights).log_odds(X)
        return np.mean(np.logaddexp(0, log_odds) - Y * log_odds)

    for index, (before, after) in enumerate(zip(network.weights, stepped.weights, strict=True)):
        move = 1e-5 * np.sign(before - after).astype(float)
        assert (loss(index, move) - loss(index, -move)) / 2e-5 == pytest.approx(
            abs(before - after).sum(), rel=0.01
        )


def test_one_graph_serves_every_width_rate_and_method():
    def train(units, method, width, steps=2):
        network = Network.initialise(
            ArchitectureSpec("rnn", 1, "relu"),
            equal_steps_layout(width, steps),
            units,
            X[:, :width],
            0.0,
            0,
        )
        how = training.TrainingConfig(method, 0.3 / units, 16, dropout=0.1, averaging=True)
        losses = [
            loss
            for _, loss in islice(
                training.train_epochs(network, X[:, :width], Y, np.ones(64), how, 0), 20
            )
        ]
        assert losses[-1] < losses[0]
        return graphs.epoch_graph(network, False)

    assert (
        train(8, "adam", 20)
        is train(13, "rmsprop", 7)
        is not train(8, "adam", 12, 0)
        is train(9, "adam", 10, 0)
    )


def test_layouts():
    assert equal_steps_layout(5, 2).tolist() == [[0, 1, 2], [3, 4, 5]]
    assert equal_steps_layout(2, 0).tolist() == equal_steps_layout(2, 4).tolist() == [[0], [1]]
    assert order_history_layout(6, 2, 2).tolist() == [[0, 1, 2, 3], [0, 1, 4, 5]]
