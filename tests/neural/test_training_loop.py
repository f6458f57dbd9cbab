"""The training graphs against Keras' optimizers, NumPy's scores and numerical gradients."""

from dataclasses import replace
from itertools import islice

import keras
import numpy as np
import pytest

from churnlab.models.classifiers.network import NetworkClassifier
from churnlab.neural.architectures import ARCHITECTURES
from churnlab.neural.graphs import epoch_graph
from churnlab.neural.network import ArchitectureSpec, Network, equal_steps_layout
from churnlab.neural.tensorflow_operations import DropoutRates, TensorFlowOperations
from churnlab.neural.training import TrainingConfig, fast_log_odds, train_epochs

RNG = np.random.default_rng(0)
X = RNG.normal(size=(64, 20)).astype(np.float32)
Y = (X[:, 0] + RNG.normal(size=64) > 0).astype(int)
EQUAL_WEIGHTS = np.ones(64)


def new_network(architecture, steps, units, x=X):
    spec = ArchitectureSpec(architecture, depth=1, activation="relu")
    layout = equal_steps_layout(x.shape[1], steps)
    return Network.initialise(spec, layout, units, x, base_log_odds=0.0, seed=0)


def keras_optimizer(method):
    config = {"learning_rate": 0.01, "global_clipnorm": 0.5, "weight_decay": 0.3}
    if method == "momentum":
        optimizer = keras.optimizers.SGD(momentum=0.9, **config)
    else:
        optimizer = keras.optimizers.get({"class_name": method, "config": config})
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    return optimizer


@pytest.mark.parametrize("method", ["adam", "rmsprop", "adagrad", "momentum", "sgd"])
def test_each_gradient_method_moves_as_keras_does(method):
    network = new_network("feedforward", steps=1, units=8)
    sample_weight = np.random.default_rng(1).uniform(0.5, 1.5, 64)

    penalty = keras.regularizers.L1L2(0.01, 0.02)
    keras_model = keras.Sequential(
        [
            keras.Input((20,)),
            keras.layers.Dense(8, "relu", kernel_regularizer=penalty),
            keras.layers.Dense(1, kernel_regularizer=penalty),
        ]
    )
    keras_model.set_weights(network.weights)
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    keras_model.compile(keras_optimizer(method), loss, run_eagerly=True)
    for _ in range(4):
        keras_model.train_on_batch(X, Y[:, None], sample_weight)

    config = TrainingConfig(
        method, learning_rate=0.01, batch_size=64, l1=0.01, l2=0.02, weight_decay=0.3, clip=0.5
    )
    epochs = list(islice(train_epochs(network, X, Y, sample_weight, config, seed=0), 4))
    trained, _ = epochs[-1]
    for ours, expected, start in zip(
        trained.weights, keras_model.get_weights(), network.weights, strict=True
    ):
        assert abs(ours - expected).max() < 0.02 * abs(expected - start).max()


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_numpy_scores_as_tensorflow_does(architecture):
    # Ten steps of four columns each are too many to unroll, so the graph has to loop.
    layout = equal_steps_layout(40, 10).clip(max=19)
    spec = ArchitectureSpec(architecture, depth=2, activation="selu")
    network = Network.initialise(spec, layout, units=6, x=X, base_log_odds=-1.0, seed=0)
    rng = np.random.default_rng(2)
    noisy_weights = [
        (weight + rng.normal(size=weight.shape) / 5).astype(np.float32)
        for weight in network.weights
    ]
    network = replace(network, weights=noisy_weights)
    scores = network.log_odds(X)
    assert scores.std() > 1e-3
    assert scores == pytest.approx(fast_log_odds(network, X), abs=1e-4)


@pytest.mark.parametrize("steps", [3, 10])
def test_a_step_follows_the_true_gradient(steps):
    network = new_network("lstm_gru", steps, units=5)
    config = TrainingConfig("sgd", learning_rate=1.0, batch_size=64)
    stepped, _ = next(train_epochs(network, X, Y, EQUAL_WEIGHTS, config, seed=0))

    def loss_after_moving(index, move):
        weights = list(network.weights)
        weights[index] = weights[index] + move
        log_odds = replace(network, weights=weights).log_odds(X)
        return np.mean(np.logaddexp(0, log_odds) - Y * log_odds)

    for index, (before, after) in enumerate(zip(network.weights, stepped.weights, strict=True)):
        # At a learning rate of 1, the step is the gradient itself.
        gradient = before - after
        move = 1e-5 * np.sign(gradient).astype(float)
        slope = (loss_after_moving(index, move) - loss_after_moving(index, -move)) / 2e-5
        assert slope == pytest.approx(abs(gradient).sum(), rel=0.01)


@pytest.mark.slow
def test_one_graph_serves_every_width_rate_and_method():
    def graph_that_trains(units, method, columns, steps):
        x = X[:, :columns]
        network = new_network("rnn", steps, units, x)
        config = TrainingConfig(method, 0.3 / units, batch_size=16, dropout=0.1, averaging=True)
        epochs = islice(train_epochs(network, x, Y, EQUAL_WEIGHTS, config, seed=0), 20)
        losses = [loss for _, loss in epochs]
        assert losses[-1] < losses[0]
        return epoch_graph(network, reconstructs=False)

    unrolled = graph_that_trains(units=8, method="adam", columns=20, steps=2)
    assert graph_that_trains(units=13, method="rmsprop", columns=7, steps=2) is unrolled
    looping = graph_that_trains(units=8, method="adam", columns=12, steps=12)
    assert graph_that_trains(units=9, method="adam", columns=10, steps=10) is looping
    assert looping is not unrolled


def test_the_first_dropout_layer_may_have_a_rate_of_its_own():
    ops = TensorFlowOperations(DropoutRates(first=0.3, others=0.2), seed=0)
    ones = np.ones((200, 200), np.float32)
    dropped_shares = [(ops.dropout(ones).numpy() == 0).mean() for _ in range(3)]
    assert dropped_shares == pytest.approx([0.3, 0.2, 0.2], abs=0.01)


@pytest.mark.parametrize("min_gain", [0, 0.004])
def test_training_stops_where_keras_would(min_gain):
    classifier = NetworkClassifier(units=8, steps=300, patience=3, min_gain=min_gain)
    losses = classifier.fit(X[:40], Y[:40], (X[40:], Y[40:])).losses_
    stopping = keras.callbacks.EarlyStopping(min_delta=min_gain, patience=3, mode="min")
    stopping.set_model(keras.Sequential())
    stopping.on_train_begin()
    for epoch, loss in enumerate(losses):
        assert stopping.stopped_epoch == 0
        stopping.on_epoch_end(epoch, {"val_loss": loss})
    assert stopping.stopped_epoch == len(losses) - 1
