"""A network as plain data: its architecture, how a row becomes a sequence, and its weights.

It scores in NumPy, so applying a stored model never loads TensorFlow.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from churnlab.neural.architectures import ARCHITECTURES
from churnlab.neural.layers import InitialisingLayers, Layers
from churnlab.neural.operations import Operations, Tensor
from churnlab.record import Array

# Rows are scored in chunks, to bound the memory: about this many steps times rows in each.
_CHUNK_SIZE = 4096
_MIN_CHUNK_ROWS = 64


class ArchitectureSpec(NamedTuple):
    """The structure of a network. With its number of steps, it decides which graph trains it.

    Attributes
    ----------
    architecture : str
        A key of ARCHITECTURES.
    depth : int
        The number of layers, for the architectures that let it vary.
    activation : {"relu", "selu"}
        The activation of dense and convolutional layers.
    """

    architecture: str
    depth: int
    activation: str


@dataclass(frozen=True)
class Network:
    """A network with its weights, trained or not.

    Attributes
    ----------
    spec : ArchitectureSpec
        Its structure.
    layout : ndarray of shape (n_steps, n_channels)
        The columns that each step reads. The index n_columns, one past the last, stands for a
        column of zeros, which pads the last steps.
    weights : list of ndarray
        In the order in which the architecture calls its layers.
    """

    spec: ArchitectureSpec
    layout: Array
    weights: list[Array]

    @classmethod
    def initialise(
        cls,
        spec: ArchitectureSpec,
        layout: Array,
        units: int,
        x: Array,
        base_log_odds: float,
        seed: int,
    ) -> Self:
        """Create a network with random weights.

        Parameters
        ----------
        spec, layout
            As the attributes.
        units : int
            The width, as the architecture reads it.
        x : ndarray of shape (n_rows, n_columns)
            A sample of the inputs. The weights are scaled to suit it.
        base_log_odds : float
            The log-odds of the outcome's base rate, near which every score starts.
        seed : int
            Fixes the weights.

        Returns
        -------
        Network
        """
        layers = InitialisingLayers(spec.depth, spec.activation, units, base_log_odds, seed)
        ARCHITECTURES[spec.architecture](layers, _to_sequence(x, layout))
        return cls(spec, layout, layers.weights)

    def log_odds(self, x: Array) -> Array:
        """Return the log-odds of the outcome for each row, in double precision."""
        weights = [weight.astype(float) for weight in self.weights]
        return np.concatenate(
            [self._forward(self._layers(weights), chunk, float) for chunk in self.chunks(x)]
        )

    def last_hidden_layer(self, x: Array) -> Array:
        """Return the values that the output layer reads, for each row."""
        hidden = []
        for chunk in self.chunks(x):
            layers = self._layers(self.weights)
            self._forward(layers, chunk, self.weights[0].dtype)
            hidden.append(layers.last_hidden)
        return np.vstack(hidden)

    def chunks(self, x: Array) -> list[Array]:
        """Split the rows into chunks that are small enough for one pass."""
        rows = max(_CHUNK_SIZE // len(self.layout), _MIN_CHUNK_ROWS)
        return [x[start : start + rows] for start in range(0, len(x), rows)]

    def _layers(self, weights: list[Array]) -> Layers:
        return Layers(Operations(), iter(weights), self.spec.depth, self.spec.activation)

    def _forward(self, layers: Layers, x: Array, dtype: DTypeLike) -> Tensor:
        sequence = _to_sequence(x, self.layout).astype(dtype)
        return ARCHITECTURES[self.spec.architecture](layers, sequence)


def with_zero_column(x: Array) -> Array:
    """Append the column of zeros with which a layout pads its steps."""
    return np.pad(x, ((0, 0), (0, 1)))


def equal_steps_layout(width: int, steps: int) -> Array:
    """Return the layout that cuts a row's `width` columns into steps of equal length.

    With `steps` 0, or more steps than columns, each column is a step of its own.
    """
    steps = min(steps or width, width)
    channels = math.ceil(width / steps)
    return np.arange(steps * channels).clip(max=width).reshape(steps, channels)


def order_history_layout(width: int, orders: int, order_width: int) -> Array:
    """Return the layout with a step for each order, which reads that order and the other columns.

    Of a row's `width` columns, the last `orders * order_width` describe the customer's orders, the
    oldest first. The columns before those are repeated in every step.
    """
    other_columns = width - orders * order_width
    in_every_step = np.tile(np.arange(other_columns), (orders, 1))
    order_columns = np.arange(other_columns, width).reshape(orders, -1)
    return np.hstack([in_every_step, order_columns])


def _to_sequence(x: Array, layout: Array) -> Array:
    """Arrange a matrix's columns as a sequence, with the axes step, row and channel."""
    return np.asarray(with_zero_column(x)[:, layout].transpose(1, 0, 2))
