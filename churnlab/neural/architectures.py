"""Every network, as a function from a sequence to each row's log-odds.

A stored model holds its architecture's key in ARCHITECTURES, and its weights in the order in which
the layers are called. So neither a key nor that order may change.

In each function, `layers` is the forward pass, and `x` has the axes step, row and channel.
"""

from collections.abc import Callable

import numpy as np

from churnlab.neural.layers import Layers
from churnlab.neural.operations import Tensor

Architecture = Callable[[Layers, Tensor], Tensor]

# The number of clusters whose memberships are a network's last inputs, and of fuzzy rules.
NETWORK_CLUSTERS = 4

# Halving a layer's width never takes it below this.
_MIN_UNITS = 4
_AUTOENCODER_FILTERS = 8


def feedforward(layers: Layers, x: Tensor) -> Tensor:
    """A multilayer perceptron, each layer half as wide as the one before.

    It reads only the first step. Without hidden layers, it is a linear classifier.
    """
    x = x[0]
    for index in range(layers.depth):
        x = layers.dense(x, _halved(layers.units, times=index))
        x = layers.dropout(x)
    return layers.logit(x)


def composite(layers: Layers, x: Tensor) -> Tensor:
    """The pso-composite paper's stack of a GRU, two LSTMs and convolutions between them."""
    x = layers.gru(x, layers.units)
    x = layers.conv(x, filters=32)
    x = layers.lstm(x, layers.units)
    x = layers.conv(x, filters=16)
    x = layers.lstm(x, layers.units)
    return layers.logit(layers.dropout(x[-1]))


def autoencoder(layers: Layers, x: Tensor) -> Tensor:
    """The aoafs-hdlcp paper's convolutional autoencoder, with a classifier on its code.

    The decoder's weights come last, so a pass that only classifies never asks for them.
    """
    features = layers.conv(x, _AUTOENCODER_FILTERS)
    features = layers.conv(features, 2 * _AUTOENCODER_FILTERS)
    features = layers.flatten(layers.pool(features))
    code = layers.dense(features, layers.units)

    hidden = layers.dense(layers.dropout(code), layers.units // 2)
    log_odds = layers.logit(layers.dropout(hidden))
    if layers.reconstructs:
        layers.reconstruction = _decode(layers, code, like=x)
    return log_odds


def _decode(layers: Layers, code: Tensor, like: Tensor) -> Tensor:
    """Rebuild a sequence of the same shape as `like` from the autoencoder's code."""
    # Sizes only count while a network is initialised, and only then are they sure to be known.
    is_initialising = layers.units > 0
    steps = like.shape[0] if is_initialising else 0
    channels = like.shape[2] if is_initialising else 0
    features = layers.dense(code, _AUTOENCODER_FILTERS * steps)
    features = layers.unflatten(features, like)
    return layers.linear(layers.windows(features), channels)


def deep_recurrent(layers: Layers, x: Tensor) -> Tensor:
    """The dbn-hbl-boa-drnn paper's network: a linear layer, and a stack of recurrent ones."""
    x = layers.linear(x, layers.units * 3 // 2)
    for _ in range(layers.depth):
        x = layers.rnn(x, layers.units)
        x = layers.dropout(x)
    return layers.logit(x[-1])


def inferrer(layers: Layers, x: Tensor) -> Tensor:
    """The csvw-deep-inferrer paper's network, which ends in a fuzzy soft-max."""
    return layers.fuzzy_softmax(_inferrer_features(layers, x))


def plain_inferrer(layers: Layers, x: Tensor) -> Tensor:
    """The same network as `inferrer`, with an ordinary soft-max."""
    return layers.softmax(_inferrer_features(layers, x))


def _inferrer_features(layers: Layers, x: Tensor) -> Tensor:
    """Apply two convolutions with pooling, and then two bidirectional LSTMs."""
    filters = 2 * layers.units
    x = layers.pool(layers.conv(x, filters))
    x = layers.dropout(x)
    x = layers.pool(layers.conv(x, filters))
    x = layers.bilstm(x, layers.units)
    x = layers.bilstm_ends(x, layers.units)
    return layers.dropout(x)


def rnn(layers: Layers, x: Tensor) -> Tensor:
    """One simple recurrent layer."""
    x = layers.rnn(x, layers.units)
    return layers.logit(layers.dropout(x[-1]))


def lstm(layers: Layers, x: Tensor) -> Tensor:
    """A stack of LSTM layers, each half as wide as the one before."""
    for index in range(layers.depth):
        x = layers.lstm(x, _halved(layers.units, times=index))
        x = layers.dropout(x)
    return layers.logit(x[-1])


def gru(layers: Layers, x: Tensor) -> Tensor:
    """One layer of gated recurrent units."""
    x = layers.gru(x, layers.units)
    return layers.logit(layers.dropout(x[-1]))


def lstm_gru(layers: Layers, x: Tensor) -> Tensor:
    """An LSTM layer in front of the `gru` network."""
    return gru(layers, layers.lstm(x, layers.units))


def cnn(layers: Layers, x: Tensor) -> Tensor:
    """Two convolutions, pooling and a dense layer."""
    x = layers.conv(x, filters=32)
    x = layers.conv(x, filters=16)
    x = layers.flatten(layers.pool(x))
    x = layers.dense(x, layers.units)
    return layers.logit(layers.dropout(x))


def cnn_lstm(layers: Layers, x: Tensor) -> Tensor:
    """A convolution in front of the `lstm` network."""
    return lstm(layers, layers.conv(x, filters=32))


def bilstm_cnn(layers: Layers, x: Tensor) -> Tensor:
    """A bidirectional LSTM, a convolution and pooling."""
    x = layers.bilstm(x, layers.units)
    x = layers.conv(x, filters=32)
    x = layers.flatten(layers.pool(x))
    return layers.logit(layers.dropout(x))


def network_per_cluster(layers: Layers, x: Tensor) -> Tensor:
    """A `feedforward` network for each cluster, mixed by the memberships in the last inputs."""
    ops = layers.ops
    # The reshape tells a traced graph how many clusters there are to unstack.
    memberships = ops.reshape(x[0][:, -NETWORK_CLUSTERS:], [-1, NETWORK_CLUSTERS])
    by_cluster = ops.unstack(ops.transpose(memberships))
    return sum(membership * feedforward(layers, x) for membership in by_cluster)


def takagi_sugeno(layers: Layers, x: Tensor) -> Tensor:
    """A Takagi-Sugeno fuzzy system, in which each rule has a centre and a linear model.

    A rule fires by a Gaussian of a row's distance to its centre. The centres are the network's
    first weight, which the classifier sets before training.
    """
    ops = layers.ops
    x = x[0]
    centres = layers.weight(lambda rng: np.zeros((x.shape[1], NETWORK_CLUSTERS)))
    sharpness = layers.weight(lambda rng: np.full(1, 0.5))
    precision = sharpness**2
    # Minus the squared distance, without the row's own squared length, which the soft-max cancels.
    closeness = 2 * x @ centres - ops.sum(centres**2, 0)
    firing_strength = ops.softmax(precision * closeness, 1)
    return ops.sum(firing_strength * layers.logits(x, NETWORK_CLUSTERS), 1)


def _halved(units: int, times: int) -> int:
    return max(units // 2**times, _MIN_UNITS)


ARCHITECTURES: dict[str, Architecture] = {
    "feedforward": feedforward,
    "composite": composite,
    "autoencoder": autoencoder,
    "deep_recurrent": deep_recurrent,
    "inferrer": inferrer,
    "plain_inferrer": plain_inferrer,
    "rnn": rnn,
    "lstm": lstm,
    "gru": gru,
    "lstm_gru": lstm_gru,
    "cnn": cnn,
    "cnn_lstm": cnn_lstm,
    "bilstm_cnn": bilstm_cnn,
    "network_per_cluster": network_per_cluster,
    "takagi_sugeno": takagi_sugeno,
}
