"""Our layers against Keras' own and a calculation by hand, and the layouts of their inputs."""

import keras
import numpy as np
import pytest

from churnlab.neural.layers import Layers
from churnlab.neural.network import equal_steps_layout, order_history_layout
from churnlab.neural.operations import Operations

RNG = np.random.default_rng(0)
# Keras has the axes row, step and channel, where we have step, row and channel.
KERAS_INPUT = RNG.normal(size=(64, 5, 4)).astype(np.float32)
SEQUENCE = KERAS_INPUT.swapaxes(0, 1)
# The weights decide the width of a layer that is not new.
ANY_WIDTH = 0


def with_random_weights(keras_layer):
    keras_layer.build(KERAS_INPUT.shape)
    shapes = [weight.shape for weight in keras_layer.get_weights()]
    keras_layer.set_weights([RNG.normal(size=shape) / 2 for shape in shapes])
    return keras_layer


def layers_with(weights, activation="relu"):
    return Layers(Operations(), iter(weights), depth=1, activation=activation)


def our_lstm_weights(kernel, recurrent_kernel, bias):
    """Reorder Keras' weights, and take off the 1 that our forget gate adds by itself."""
    units = len(recurrent_kernel)
    return [kernel, bias - np.repeat([0, 1, 0, 0], units), recurrent_kernel]


def assert_same_output(output, keras_layer):
    assert output.swapaxes(0, 1) == pytest.approx(keras_layer(KERAS_INPUT).numpy(), abs=1e-5)


def test_the_gru_computes_what_keras_does():
    gru = with_random_weights(keras.layers.GRU(3, return_sequences=True))
    kernel, recurrent_kernel, biases = gru.get_weights()
    # Keras has a second bias, for the recurrent kernel, which ours lacks.
    biases[1] = 0
    gru.set_weights([kernel, recurrent_kernel, biases])
    layers = layers_with([kernel, biases[0], recurrent_kernel])
    assert_same_output(layers.gru(SEQUENCE, ANY_WIDTH), gru)


def test_the_lstm_computes_what_keras_does():
    lstm = with_random_weights(keras.layers.LSTM(3, return_sequences=True))
    layers = layers_with(our_lstm_weights(*lstm.get_weights()))
    assert_same_output(layers.lstm(SEQUENCE, ANY_WIDTH), lstm)


def test_the_bidirectional_lstm_computes_what_keras_does():
    bilstm = keras.layers.Bidirectional(keras.layers.LSTM(3, return_sequences=True))
    weights = with_random_weights(bilstm).get_weights()
    layers = layers_with(our_lstm_weights(*weights[:3]) + our_lstm_weights(*weights[3:]))
    assert_same_output(layers.bilstm(SEQUENCE, ANY_WIDTH), bilstm)


def test_the_simple_rnn_computes_what_keras_does():
    rnn = with_random_weights(keras.layers.SimpleRNN(3, return_sequences=True))
    kernel, recurrent_kernel, bias = rnn.get_weights()
    layers = layers_with([kernel, bias, recurrent_kernel])
    assert_same_output(layers.rnn(SEQUENCE, ANY_WIDTH), rnn)


def test_the_convolution_computes_what_keras_does():
    conv = with_random_weights(keras.layers.Conv1D(6, 3, padding="same", activation="selu"))
    kernel, bias = conv.get_weights()
    layers = layers_with([kernel.reshape(12, 6), bias], activation="selu")
    assert_same_output(layers.conv(SEQUENCE, ANY_WIDTH), conv)


def test_pooling_computes_what_keras_does():
    pooling = keras.layers.MaxPooling1D(2, padding="same")
    assert_same_output(layers_with([]).pool(SEQUENCE), pooling)


def test_the_fuzzy_softmax_by_hand():
    # The memberships are 1/4 and 3/4 for the first signal, and 1/2 for the second. With two
    # classes, the significances are the same numbers.
    kernel = np.array([[0, np.log(3)], [1, 1]])
    bias = np.array([0.1, 0.3])
    log_odds = layers_with([kernel, bias]).fuzzy_softmax(np.array([[1.0, 2.0]]))
    assert log_odds == pytest.approx([0.75 * 0.8 + 0.2])


def test_layouts():
    assert equal_steps_layout(width=5, steps=2).tolist() == [[0, 1, 2], [3, 4, 5]]
    assert equal_steps_layout(width=2, steps=0).tolist() == [[0], [1]]
    assert equal_steps_layout(width=2, steps=4).tolist() == [[0], [1]]
    by_order = order_history_layout(width=6, orders=2, order_width=2)
    assert by_order.tolist() == [[0, 1, 2, 3], [0, 1, 4, 5]]
