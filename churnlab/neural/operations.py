"""The few operations that layers are made of, in NumPy. Training swaps in TensorFlow's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

Tensor = Any
State = tuple[Tensor, ...]
Cell = Callable[[State, Tensor], State]

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772


class Operations:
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
        # Several times faster than expit, as NumPy's tanh works on many numbers at once.
        return 0.5 + 0.5 * np.tanh(0.5 * x)

    def relu(self, x: Tensor) -> Tensor:
        return np.maximum(x, 0)

    def selu(self, x: Tensor) -> Tensor:
        return _SELU_SCALE * (np.maximum(x, 0) + _SELU_ALPHA * np.expm1(np.minimum(x, 0)))

    def dropout(self, x: Tensor) -> Tensor:
        """Only training drops anything."""
        return x

    def scan(self, cell: Cell, first: Callable[[Tensor], State], sequence: Tensor) -> Tensor:
        """Start from the first step, pass the state through the others, and stack the first part of each state."""
        steps: Sequence[Tensor] = self.unstack(sequence)
        states = [first(steps[0])]
        for step in steps[1:]:
            states.append(cell(states[-1], step))
        return self.stack([state[0] for state in states])
