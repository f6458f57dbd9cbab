"""The few array operations that layers are made of, in NumPy. Training swaps in TensorFlow's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

# A NumPy array when a network scores, and a TensorFlow tensor when it trains.
Tensor = Any
# What a recurrent layer carries from step to step. The first part is also the step's output.
RecurrentState = tuple[Tensor, ...]
# Takes the state and one step's input, and returns the next state.
RecurrentCell = Callable[[RecurrentState, Tensor], RecurrentState]
# Takes the first step's input, and returns the state after it. That saves a product with zeros.
FirstStep = Callable[[Tensor], RecurrentState]

_SELU_SCALE = 1.0507009873554805
_SELU_ALPHA = 1.6732632423543772


class Operations:
    """NumPy's operations, under the names and signatures that TensorFlow's share."""

    tanh: Any = staticmethod(np.tanh)
    maximum: Any = staticmethod(np.maximum)
    concat: Any = staticmethod(np.concatenate)
    stack: Any = staticmethod(np.stack)
    unstack: Any = staticmethod(list)
    split: Any = staticmethod(np.split)
    reshape: Any = staticmethod(np.reshape)
    transpose: Any = staticmethod(np.transpose)
    pad: Any = staticmethod(np.pad)
    shape: Any = staticmethod(np.shape)
    sum: Any = staticmethod(np.sum)
    softmax: Any = staticmethod(softmax)

    def sigmoid(self, x: Tensor) -> Tensor:
        """Return the logistic function of `x`."""
        # Several times faster than SciPy's expit, as NumPy's tanh works on many numbers at once.
        return 0.5 + 0.5 * np.tanh(0.5 * x)

    def relu(self, x: Tensor) -> Tensor:
        """Return `x` with its negative values set to 0."""
        return np.maximum(x, 0)

    def selu(self, x: Tensor) -> Tensor:
        """Return the scaled exponential linear unit of `x`."""
        return _SELU_SCALE * (np.maximum(x, 0) + _SELU_ALPHA * np.expm1(np.minimum(x, 0)))

    def dropout(self, x: Tensor) -> Tensor:
        """Return `x` as it is, because only training drops units."""
        return x

    def scan(self, cell: RecurrentCell, first_step: FirstStep, sequence: Tensor) -> Tensor:
        """Run a recurrent cell along a sequence, and return its output at every step."""
        steps: Sequence[Tensor] = self.unstack(sequence)
        states = [first_step(steps[0])]
        for step in steps[1:]:
            states.append(cell(states[-1], step))
        return self.stack([state[0] for state in states])
