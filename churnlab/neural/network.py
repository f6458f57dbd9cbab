"""A network as plain data: which layers, how a row becomes a sequence, and the weights. It scores in NumPy."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from churnlab.neural.architectures import ARCHITECTURES
from churnlab.neural.layers import Layers, NewLayers
from churnlab.neural.operations import Operations, Tensor
from churnlab.record import Array

# Steps times rows in one pass, which bounds its memory.
_PIECE = 4096


class ArchitectureSpec(NamedTuple):
    """All that a compiled graph depends on, besides the number of steps."""

    architecture: str
    depth: int
    activation: str


@dataclass(frozen=True)
class Network:
    """`layout` has a row for each step, with the columns that it reads. The column after the last is all zeros."""

    blueprint: ArchitectureSpec
    layout: Array
    weights: list[Array]

    @classmethod
    def initialise(
        cls,
        blueprint: ArchitectureSpec,
        layout: Array,
        units: int,
        x: Array,
        base_log_odds: float,
        seed: int,
    ) -> Self:
        """Its weights are scaled to suit the rows `x`. Its scores start near `start_odds`, the base rate's."""
        layers = NewLayers(blueprint.depth, blueprint.activation, units, base_log_odds, seed)
        ARCHITECTURES[blueprint.architecture](layers, _sequence(x, layout))
        return cls(blueprint, layout, layers.weights)

    def log_odds(self, x: Array) -> Array:
        weights = [weight.astype(float) for weight in self.weights]
        return np.concatenate([self._pass(piece, weights)[0] for piece in self.pieces(x)])

    def last_hidden_layer(self, x: Array) -> Array:
        """What the output layer reads."""
        return np.vstack([self._pass(piece, self.weights)[1].hidden for piece in self.pieces(x)])

    def pieces(self, x: Array) -> list[Array]:
        rows = max(_PIECE // len(self.layout), 64)
        return [x[start : start + rows] for start in range(0, len(x), rows)]

    def _pass(self, x: Array, weights: list[Array]) -> tuple[Tensor, Layers]:
        architecture, depth, activation = self.blueprint
        layers = Layers(Operations(), iter(weights), depth, activation)
        return ARCHITECTURES[architecture](
            layers, _sequence(x, self.layout).astype(weights[0].dtype)
        ), layers


def _sequence(x: Array, layout: Array) -> Array:
    return np.asarray(with_zeros(x)[:, layout].transpose(1, 0, 2))


def with_zeros(x: Array) -> Array:
    return np.pad(x, ((0, 0), (0, 1)))


def equal_steps_layout(width: int, steps: int) -> Array:
    """A row's columns in so many steps of equal length or, with 0, one in each step."""
    steps = min(steps or width, width)
    return np.arange(steps * -(-width // steps)).clip(max=width).reshape(steps, -1)


def order_history_layout(width: int, orders: int, order_width: int) -> Array:
    """The last columns describe orders, the oldest first. Each step reads one order, and all the other columns."""
    others = width - orders * order_width
    return np.hstack(
        [np.tile(np.arange(others), (orders, 1)), np.arange(others, width).reshape(orders, -1)]
    )
