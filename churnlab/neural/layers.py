"""The layers that all networks share. They compute what Keras' layers of the same names do.

A layer here holds no weights: it is a function of weights that are passed in. So one compiled
graph trains a network of any width, in several threads at once, and the same code scores in NumPy.

A sequence has the axes step, row and channel. Sizes such as `units` only count while a network is
initialised. After that, the shapes of its weights decide.
"""

from collections.abc import Callable, Iterator

import numpy as np

from churnlab.neural.operations import Operations, RecurrentState, Tensor
from churnlab.record import Array

# Draws a weight's starting values. It is only called while a network is initialised.
Initialiser = Callable[[np.random.Generator], Array]

# In a new network, each hidden layer's pre-activations have this standard deviation between rows.
_INITIAL_SPREAD = 0.3
# A layer whose pre-activations vary less than this is left unscaled.
_MIN_SPREAD = 1e-4
# An output layer's kernel starts at Glorot's values times this.
_OUTPUT_WEIGHT_SCALE = 0.3


class Layers:
    """One forward pass through a network. Each layer that is called takes the next weights.

    Parameters
    ----------
    ops : Operations
        NumPy's operations, or TensorFlow's.
    weights : iterator of tensors
        The network's weights, in the order in which its layers are called.
    depth : int
        The number of layers, for the architectures that let it vary.
    activation : {"relu", "selu"}
        The activation of dense and convolutional layers.
    reconstructs : bool
        Whether an autoencoder runs its decoder too.

    Attributes
    ----------
    units : int
        The network's width while it is initialised, and otherwise 0.
    base_log_odds : float
        The starting value of the output's bias while a network is initialised.
    reconstruction : tensor or None
        The decoder's output, after a pass that `reconstructs`.
    last_hidden : tensor or None
        The input of the last call to `logit` or `logits`.
    """

    units = 0
    base_log_odds = 0.0

    def __init__(
        self,
        ops: Operations,
        weights: Iterator[Tensor],
        depth: int,
        activation: str,
        reconstructs: bool = False,
    ) -> None:
        self.ops = ops
        self._weights = weights
        self.depth = depth
        self.reconstructs = reconstructs
        self.activate = getattr(ops, activation)
        self.dropout = ops.dropout
        self.reconstruction: Tensor = None
        self.last_hidden: Tensor = None

    def weight(self, initialiser: Initialiser) -> Tensor:
        """Return the network's next weight. Only a new network calls `initialiser` for it."""
        return next(self._weights)

    def linear(self, x: Tensor, units: int) -> Tensor:
        """Apply a kernel and a bias to the last axis, without an activation."""
        kernel = self.weight(lambda rng: _glorot_uniform(rng, x.shape[-1], units))
        bias = self.weight(lambda rng: np.zeros(units))
        return self._matmul(x, kernel) + bias

    def dense(self, x: Tensor, units: int) -> Tensor:
        """Apply a fully connected layer, with the network's activation."""
        return self.activate(self.linear(x, units))

    def conv(self, x: Tensor, filters: int) -> Tensor:
        """Convolve a sequence with a kernel of three steps, and keep its length."""
        return self.dense(self.windows(x), filters)

    def windows(self, x: Tensor) -> Tensor:
        """Join each step's channels with its two neighbours', with zeros beyond the ends."""
        padded = self.ops.pad(x, [[1, 1], [0, 0], [0, 0]])
        return self.ops.concat([padded[:-2], x, padded[2:]], 2)

    def pool(self, x: Tensor) -> Tensor:
        """Max-pool each pair of steps. A last step without a partner stays as it is."""
        even_steps = x[::2]
        odd_steps = self.ops.concat([x, x[-1:]], 0)[1::2]
        return self.ops.maximum(even_steps, odd_steps)

    def flatten(self, x: Tensor) -> Tensor:
        """Turn a sequence into a matrix, with all of a row's steps side by side."""
        by_row = self.ops.transpose(x, [1, 0, 2])
        return self.ops.reshape(by_row, [self.ops.shape(x)[1], -1])

    def unflatten(self, x: Tensor, like: Tensor) -> Tensor:
        """Turn a matrix into a sequence with as many steps and rows as `like` has."""
        steps = self.ops.shape(like)[0]
        rows = self.ops.shape(like)[1]
        return self.ops.transpose(self.ops.reshape(x, [rows, steps, -1]), [1, 0, 2])

    def rnn(self, x: Tensor, units: int) -> Tensor:
        """Apply a simple recurrent layer, and return its output at every step."""
        ops = self.ops
        inputs = self.linear(x, units)
        recurrent_kernel = self._recurrent_kernel(units, gates=1)

        def first_step(step: Tensor) -> RecurrentState:
            return (ops.tanh(step),)

        def cell(state: RecurrentState, step: Tensor) -> RecurrentState:
            (hidden,) = state
            return (ops.tanh(step + hidden @ recurrent_kernel),)

        return ops.scan(cell, first_step, inputs)

    def gru(self, x: Tensor, units: int) -> Tensor:
        """Apply a gated recurrent unit, and return its output at every step."""
        ops = self.ops
        inputs = self.linear(x, 3 * units)
        recurrent_kernel = self._recurrent_kernel(units, gates=3)

        def first_step(step: Tensor) -> RecurrentState:
            input_update, _, input_candidate = ops.split(step, 3, 1)
            # This is `cell` with a state of zeros, as 1 - sigmoid(x) is sigmoid(-x).
            return (ops.sigmoid(-input_update) * ops.tanh(input_candidate),)

        def cell(state: RecurrentState, step: Tensor) -> RecurrentState:
            (hidden,) = state
            input_update, input_reset, input_candidate = ops.split(step, 3, 1)
            state_update, state_reset, state_candidate = ops.split(hidden @ recurrent_kernel, 3, 1)
            reset_gate = ops.sigmoid(input_reset + state_reset)
            candidate = ops.tanh(input_candidate + reset_gate * state_candidate)
            update_gate = ops.sigmoid(input_update + state_update)
            return (candidate + update_gate * (hidden - candidate),)

        return ops.scan(cell, first_step, inputs)

    def lstm(self, x: Tensor, units: int) -> Tensor:
        """Apply a long short-term memory layer, and return its output at every step.

        The forget gate has 1 added to its bias, so that a new network remembers.
        """
        ops = self.ops
        inputs = self.linear(x, 4 * units)
        recurrent_kernel = self._recurrent_kernel(units, gates=4)

        def apply_gates(sums: Tensor, old_memory: Tensor = None) -> RecurrentState:
            input_gate, forget_gate, candidate, output_gate = ops.split(sums, 4, 1)
            memory = ops.sigmoid(input_gate) * ops.tanh(candidate)
            if old_memory is not None:
                memory = memory + ops.sigmoid(forget_gate + 1) * old_memory
            return ops.sigmoid(output_gate) * ops.tanh(memory), memory

        def cell(state: RecurrentState, step: Tensor) -> RecurrentState:
            hidden, memory = state
            return apply_gates(step + hidden @ recurrent_kernel, memory)

        return ops.scan(cell, apply_gates, inputs)

    def bilstm(self, x: Tensor, units: int) -> Tensor:
        """Apply an LSTM in each direction, and return both outputs at every step."""
        forwards = self.lstm(x, units)
        backwards = self.lstm(x[::-1], units)[::-1]
        return self.ops.concat([forwards, backwards], 2)

    def bilstm_ends(self, x: Tensor, units: int) -> Tensor:
        """Apply an LSTM in each direction, and return each one's output after all steps."""
        forwards = self.lstm(x, units)[-1]
        backwards = self.lstm(x[::-1], units)[-1]
        return self.ops.concat([forwards, backwards], 1)

    def logit(self, x: Tensor) -> Tensor:
        """Apply an output layer with one unit, which gives each row's log-odds."""
        return self.logits(x, 1)[:, 0]

    def logits(self, x: Tensor, count: int) -> Tensor:
        """Apply an output layer with `count` units, each of which gives log-odds of its own."""
        self.last_hidden = x
        kernel, bias = self._output_weights(x, is_outcome=[True] * count)
        return x @ kernel + bias

    def softmax(self, x: Tensor) -> Tensor:
        """Apply a soft-max output over two classes, and return the log-odds of the second."""
        kernel, bias = self._output_weights(x, is_outcome=[False, True])
        scores = x @ kernel + bias
        return scores[:, 1] - scores[:, 0]

    def fuzzy_softmax(self, x: Tensor) -> Tensor:
        """Apply a fuzzy soft-max over two classes, and return the log-odds of the second.

        It follows equations 9 to 14 of the csvw-deep-inferrer paper. See
        docs/methods/deep-inferrer.md.
        """
        kernel, bias = self._output_weights(x, is_outcome=[False, True])  # The kernel is v.
        membership = self.ops.softmax(kernel, 1)  # mu, of each signal in each class
        # The non-membership, nu, is the membership in the other class.
        significance = (1 + membership - membership[:, ::-1]) / 2

        def class_score(index: int) -> Tensor:
            signals = significance[:, index] * self.ops.tanh(x * kernel[:, index])
            return self.ops.sum(signals, 1) + bias[index]

        negative_score = class_score(0)
        positive_score = class_score(1)
        return positive_score - negative_score

    def _output_weights(self, x: Tensor, is_outcome: list[bool]) -> tuple[Tensor, Tensor]:
        """Return an output layer's kernel and bias, with a unit for each entry of `is_outcome`.

        The kernel starts small, and the outcome's units start at the base rate's log-odds, so a
        new network predicts about the base rate for everyone.
        """
        kernel = self.weight(
            lambda rng: _OUTPUT_WEIGHT_SCALE * _glorot_uniform(rng, x.shape[-1], len(is_outcome))
        )
        bias = self.weight(lambda rng: np.where(is_outcome, self.base_log_odds, 0.0))
        return kernel, bias

    def _recurrent_kernel(self, units: int, gates: int) -> Tensor:
        return self.weight(lambda rng: _glorot_uniform(rng, units, gates * units))

    def _matmul(self, x: Tensor, kernel: Tensor) -> Tensor:
        """Multiply a matrix, or each step of a sequence, by a kernel."""
        if len(x.shape) == 2:
            return x @ kernel
        # One large product is faster than one for each step.
        shape = self.ops.shape(x)
        product = self.ops.reshape(x, [-1, shape[2]]) @ kernel
        # A number of steps that is known while tracing has to stay known, for `scan` to unroll.
        steps = shape[0] if x.shape[0] is None else x.shape[0]
        return self.ops.reshape(product, [steps, shape[1], -1])


class InitialisingLayers(Layers):
    """A pass in NumPy that creates each weight as it is asked for, and lists it in `weights`."""

    def __init__(
        self, depth: int, activation: str, units: int, base_log_odds: float, seed: int
    ) -> None:
        super().__init__(Operations(), iter(()), depth, activation, reconstructs=True)
        self.units = units
        self.base_log_odds = base_log_odds
        self._rng = np.random.default_rng(seed)
        self.weights: list[Array] = []

    def weight(self, initialiser: Initialiser) -> Tensor:
        """Draw a new weight, and add it to the list."""
        weight = initialiser(self._rng).astype(np.float32)
        self.weights.append(weight)
        return weight

    def linear(self, x: Tensor, units: int) -> Tensor:
        """Create a linear layer, with its kernel scaled so that its outputs have _INITIAL_SPREAD.

        Gates and padding shrink a signal. Unless each layer restores it, a deep stack learns
        nothing.
        """
        output = super().linear(x, units)
        spread = float(output.std(axis=-2).mean())
        scale = _INITIAL_SPREAD / spread if spread > _MIN_SPREAD else 1.0
        kernel = self.weights[-2]  # The last weight is the bias, which is all zeros.
        kernel *= scale
        return output * scale


def _glorot_uniform(rng: np.random.Generator, inputs: int, outputs: int) -> Array:
    return np.asarray(rng.uniform(-1, 1, (inputs, outputs)) * np.sqrt(6 / (inputs + outputs)))
