"""The layers that all networks share. They compute what Keras' layers of the same names do.

They are functions of weights that are passed in, and hold none. So one compiled graph trains a network of any width,
in several threads at once, and the same code scores in NumPy. A sequence has the axes step, row and channel.
"""

from collections.abc import Callable, Iterator

import numpy as np

from churnlab.neural.operations import Operations, State, Tensor
from churnlab.record import Array

# Makes a weight's starting values. It is only called for a new network, so only there do sizes count.
Start = Callable[[np.random.Generator], Array]
# How much each layer's sums vary between rows, in a new network.
_SPREAD = 0.3


class Layers:
    """One pass through a network, which takes its weights in the order in which the layers are called.

    With `rebuilding`, an autoencoder runs its decoder too, and leaves the result in `rebuilt`. `hidden` is what the
    last `logit` read.
    """

    units, start_odds = 0, 0.0

    def __init__(
        self,
        ops: Operations,
        weights: Iterator[Tensor],
        depth: int,
        activation: str,
        rebuilding: bool = False,
    ) -> None:
        self.ops, self._weights, self.depth, self.rebuilding = ops, weights, depth, rebuilding
        self.activate, self.dropout = getattr(ops, activation), ops.dropout
        self.rebuilt: Tensor = None
        self.hidden: Tensor = None

    def weight(self, start: Start) -> Tensor:
        return next(self._weights)

    def linear(self, x: Tensor, units: int) -> Tensor:
        kernel = self.weight(lambda rng: _glorot(rng, x.shape[-1], units))
        return self._product(x, kernel) + self.weight(lambda rng: np.zeros(units))

    def dense(self, x: Tensor, units: int) -> Tensor:
        return self.activate(self.linear(x, units))

    def conv(self, x: Tensor, filters: int) -> Tensor:
        return self.dense(self.windows(x), filters)

    def windows(self, x: Tensor) -> Tensor:
        """Each step beside its two neighbours, with zeros beyond the ends."""
        padded = self.ops.pad(x, [[1, 1], [0, 0], [0, 0]])
        return self.ops.concat([padded[:-2], x, padded[2:]], 2)

    def pool(self, x: Tensor) -> Tensor:
        """The larger of each two steps. An odd last step stays as it is."""
        return self.ops.maximum(x[::2], self.ops.concat([x, x[-1:]], 0)[1::2])

    def flatten(self, x: Tensor) -> Tensor:
        return self.ops.reshape(self.ops.transpose(x, [1, 0, 2]), [self.ops.shape(x)[1], -1])

    def unflatten(self, x: Tensor, like: Tensor) -> Tensor:
        steps, rows = self.ops.shape(like)[0], self.ops.shape(like)[1]
        return self.ops.transpose(self.ops.reshape(x, [rows, steps, -1]), [1, 0, 2])

    def rnn(self, x: Tensor, units: int) -> Tensor:
        inputs, loop, tanh = self.linear(x, units), self._loop(units, 1), self.ops.tanh
        return self.ops.scan(
            lambda state, step: (tanh(step + state[0] @ loop),), lambda step: (tanh(step),), inputs
        )

    def gru(self, x: Tensor, units: int) -> Tensor:
        inputs, loop, ops = self.linear(x, 3 * units), self._loop(units, 3), self.ops

        def first(step: Tensor) -> State:
            keep, _, new = ops.split(step, 3, 1)
            return (ops.sigmoid(-keep) * ops.tanh(new),)

        def cell(state: State, step: Tensor) -> State:
            (keep, reset, new), earlier = ops.split(step, 3, 1), ops.split(state[0] @ loop, 3, 1)
            new = ops.tanh(new + ops.sigmoid(reset + earlier[1]) * earlier[2])
            return (new + ops.sigmoid(keep + earlier[0]) * (state[0] - new),)

        return ops.scan(cell, first, inputs)

    def lstm(self, x: Tensor, units: int) -> Tensor:
        """The forget gate has 1 added, so that a new network remembers."""
        inputs, loop, ops = self.linear(x, 4 * units), self._loop(units, 4), self.ops

        def gates(step: Tensor, memory: Tensor = None) -> State:
            enter, keep, new, leave = ops.split(step, 4, 1)
            new = ops.sigmoid(enter) * ops.tanh(new)
            memory = new if memory is None else new + ops.sigmoid(keep + 1) * memory
            return ops.sigmoid(leave) * ops.tanh(memory), memory

        return ops.scan(lambda state, step: gates(step + state[0] @ loop, state[1]), gates, inputs)

    def bilstm(self, x: Tensor, units: int) -> Tensor:
        return self.ops.concat([self.lstm(x, units), self.lstm(x[::-1], units)[::-1]], 2)

    def bilstm_ends(self, x: Tensor, units: int) -> Tensor:
        """Each direction's state once it has read all steps."""
        return self.ops.concat([self.lstm(x, units)[-1], self.lstm(x[::-1], units)[-1]], 1)

    def logit(self, x: Tensor) -> Tensor:
        return self.logits(x, 1)[:, 0]

    def logits(self, x: Tensor, count: int) -> Tensor:
        self.hidden, (kernel, bias) = x, self._output(x, [1] * count)
        return x @ kernel + bias

    def softmax(self, x: Tensor) -> Tensor:
        """Over two classes, as the log-odds of the second."""
        kernel, bias = self._output(x, [0, 1])
        scores = x @ kernel + bias
        return scores[:, 1] - scores[:, 0]

    def fuzzy_softmax(self, x: Tensor) -> Tensor:
        """Equations 9 to 14 of the csvw-deep-inferrer paper, over two classes, as the log-odds of the second."""
        kernel, bias = self._output(x, [0, 1])
        member = self.ops.softmax(kernel, 1)
        significance = (1 + member - member[:, ::-1]) / 2
        no, yes = (
            self.ops.sum(significance[:, j] * self.ops.tanh(x * kernel[:, j]), 1) + bias[j]
            for j in (0, 1)
        )
        return yes - no

    def _output(self, x: Tensor, for_outcome: list[int]) -> tuple[Tensor, Tensor]:
        """Small weights, so that a new network says about the base rate for everyone."""
        kernel = self.weight(lambda rng: 0.3 * _glorot(rng, x.shape[-1], len(for_outcome)))
        return kernel, self.weight(lambda rng: self.start_odds * np.array(for_outcome))

    def _loop(self, units: int, gates: int) -> Tensor:
        return self.weight(lambda rng: _glorot(rng, units, gates * units))

    def _product(self, x: Tensor, kernel: Tensor) -> Tensor:
        if len(x.shape) == 2:
            return x @ kernel
        # One large product is faster than one for each step.
        shape, steps = self.ops.shape(x), x.shape[0]
        product = self.ops.reshape(x, [-1, shape[2]]) @ kernel
        return self.ops.reshape(product, [shape[0] if steps is None else steps, shape[1], -1])


class NewLayers(Layers):
    """A pass that makes each weight as it is asked for, and lists them in `weights`."""

    def __init__(
        self, depth: int, activation: str, units: int, start_odds: float, seed: int
    ) -> None:
        super().__init__(Operations(), iter(()), depth, activation, rebuilding=True)
        self.units, self.start_odds, self._rng = units, start_odds, np.random.default_rng(seed)
        self.weights: list[Array] = []

    def weight(self, start: Start) -> Tensor:
        self.weights.append(start(self._rng).astype(np.float32))
        return self.weights[-1]

    def linear(self, x: Tensor, units: int) -> Tensor:
        """Gates and padding shrink a signal. Unless each layer restores it, a deep stack learns nothing."""
        output = super().linear(x, units)
        spread = float(output.std(axis=-2).mean())
        scale = _SPREAD / spread if spread > 1e-4 else 1.0
        self.weights[-2] *= scale
        return output * scale


def _glorot(rng: np.random.Generator, inputs: int, outputs: int) -> Array:
    return np.asarray(rng.uniform(-1, 1, (inputs, outputs)) * np.sqrt(6 / (inputs + outputs)))
