"""Every network, as a function from a sequence to log-odds. Names and the order of layers are part of stored models."""

from collections.abc import Callable

import numpy as np

from churnlab.neural.layers import Layers
from churnlab.neural.operations import Tensor

Architecture = Callable[[Layers, Tensor], Tensor]

# The number of clusters that a network's last inputs are memberships of, and of fuzzy rules.
NETWORK_CLUSTERS = 4


def feedforward(net: Layers, x: Tensor) -> Tensor:
    """Each hidden layer is half as wide as the one before. Without any, it is a linear classifier."""
    x = x[0]
    for layer in range(net.depth):
        x = net.dropout(net.dense(x, max(net.units >> layer, 4)))
    return net.logit(x)


def composite(net: Layers, x: Tensor) -> Tensor:
    x = net.conv(net.gru(x, net.units), 32)
    x = net.conv(net.lstm(x, net.units), 16)
    return net.logit(net.dropout(net.lstm(x, net.units)[-1]))


def autoencoder(net: Layers, x: Tensor) -> Tensor:
    maps = net.conv(x, 8)
    code = net.dense(net.flatten(net.pool(net.conv(maps, 16))), net.units)
    log_odds = net.logit(net.dropout(net.dense(net.dropout(code), net.units // 2)))
    if net.rebuilding:
        # Sizes only count in a new network, and only there are they known.
        steps, channels = (x.shape[0], x.shape[2]) if net.units else (0, 0)
        net.rebuilt = net.linear(
            net.windows(net.unflatten(net.dense(code, 8 * steps), x)), channels
        )
    return log_odds


def deep_recurrent(net: Layers, x: Tensor) -> Tensor:
    x = net.linear(x, net.units * 3 // 2)
    for _ in range(net.depth):
        x = net.dropout(net.rnn(x, net.units))
    return net.logit(x[-1])


def inferrer(net: Layers, x: Tensor) -> Tensor:
    return net.fuzzy_softmax(_inferred(net, x))


def plain_inferrer(net: Layers, x: Tensor) -> Tensor:
    return net.softmax(_inferred(net, x))


def _inferred(net: Layers, x: Tensor) -> Tensor:
    x = net.pool(net.conv(net.dropout(net.pool(net.conv(x, 2 * net.units))), 2 * net.units))
    return net.dropout(net.bilstm_ends(net.bilstm(x, net.units), net.units))


def rnn(net: Layers, x: Tensor) -> Tensor:
    return net.logit(net.dropout(net.rnn(x, net.units)[-1]))


def lstm(net: Layers, x: Tensor) -> Tensor:
    """Each layer is half as wide as the one before."""
    for layer in range(net.depth):
        x = net.dropout(net.lstm(x, max(net.units >> layer, 4)))
    return net.logit(x[-1])


def gru(net: Layers, x: Tensor) -> Tensor:
    return net.logit(net.dropout(net.gru(x, net.units)[-1]))


def lstm_gru(net: Layers, x: Tensor) -> Tensor:
    return gru(net, net.lstm(x, net.units))


def cnn(net: Layers, x: Tensor) -> Tensor:
    x = net.flatten(net.pool(net.conv(net.conv(x, 32), 16)))
    return net.logit(net.dropout(net.dense(x, net.units)))


def cnn_lstm(net: Layers, x: Tensor) -> Tensor:
    return lstm(net, net.conv(x, 32))


def bilstm_cnn(net: Layers, x: Tensor) -> Tensor:
    return net.logit(net.dropout(net.flatten(net.pool(net.conv(net.bilstm(x, net.units), 32)))))


def network_per_cluster(net: Layers, x: Tensor) -> Tensor:
    memberships = net.ops.unstack(
        net.ops.transpose(net.ops.reshape(x[0][:, -NETWORK_CLUSTERS:], [-1, NETWORK_CLUSTERS]))
    )
    return sum(membership * feedforward(net, x) for membership in memberships)


def takagi_sugeno(net: Layers, x: Tensor) -> Tensor:
    """Each rule has a centre, which is the first weight, and a linear model. Rules fire by a Gaussian of distance."""
    x, ops = x[0], net.ops
    centres = net.weight(lambda rng: np.zeros((x.shape[1], NETWORK_CLUSTERS)))
    sharpness = net.weight(lambda rng: np.full(1, 0.5))
    firing = ops.softmax(sharpness**2 * (2 * x @ centres - ops.sum(centres**2, 0)), 1)
    return ops.sum(firing * net.logits(x, NETWORK_CLUSTERS), 1)


ARCHITECTURES: dict[str, Architecture] = {
    architecture.__name__: architecture
    for architecture in (
        *(
            feedforward,
            composite,
            autoencoder,
            deep_recurrent,
            inferrer,
            plain_inferrer,
            rnn,
            lstm,
            gru,
            lstm_gru,
        ),
        *(cnn, cnn_lstm, bilstm_cnn, network_per_cluster, takagi_sugeno),
    )
}
