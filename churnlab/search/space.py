"""Parameter ranges. Optimizers move in the unit cube, and each range maps its axis to a value."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from churnlab.record import Array

C = TypeVar("C")
Setting = int | float | str
Settings = dict[str, Setting]
# What a candidate costs if it fails, or if its loss is not a number.
FAILED_LOSS = 1e9
_SPELLED = {name.lower(): name for name in ("ReLU", "SELU", "L1", "L2", "Adam", "RMSProp", "Adagrad")}


def worded(value: Setting) -> str:
    return _SPELLED.get(value, value) if isinstance(value, str) else np.format_float_positional(value, trim="-")


@dataclass(frozen=True)
class Range:
    """A real or whole number between two bounds."""

    name: str
    label: str
    low: float
    high: float
    default: float
    log: bool = False
    whole: bool = False

    def _ends(self) -> tuple[float, float]:
        # Half a step beyond each bound gives the outer whole numbers the same share as the inner ones.
        pad = 0.5 if self.whole else 0.0
        return self._warp(self.low - pad), self._warp(self.high + pad)

    def _warp(self, value: float) -> float:
        return math.log(value) if self.log else value

    def value(self, position: float) -> Setting:
        low, high = self._ends()
        warped = low + position * (high - low)
        value = min(max(math.exp(warped) if self.log else warped, self.low), self.high)
        # Three digits: candidates that differ by less are the same candidate, and are not paid for twice.
        return round(value) if self.whole else float(f"{value:.3g}")

    def default_position(self) -> float:
        low, high = self._ends()
        return (self._warp(self.default) - low) / (high - low)

    def describe(self) -> str:
        return f"{worded(self.low)} to {worded(self.high)}" + (", log scale" if self.log else "")


@dataclass(frozen=True)
class Choice:
    """One of a few options."""

    name: str
    label: str
    options: tuple[Setting, ...]
    default: Setting

    def value(self, position: float) -> Setting:
        return self.options[min(int(position * len(self.options)), len(self.options) - 1)]

    def default_position(self) -> float:
        return (self.options.index(self.default) + 0.5) / len(self.options)

    def describe(self) -> str:
        return ", ".join(map(worded, self.options))


Space = tuple[Range | Choice, ...]


def decode(space: Space, position: Sequence[float] | Array) -> Settings:
    return {axis.name: axis.value(float(x)) for axis, x in zip(space, position, strict=True)}


def default_position(space: Space) -> list[float]:
    return [axis.default_position() for axis in space]


def defaults(space: Space) -> Settings:
    return decode(space, default_position(space))


@dataclass(frozen=True)
class Domain(Generic[C]):
    """What is searched. `starts` has a row for each position that is tried first.

    `decode` turns a position into a candidate, and candidates with the same `key` are evaluated once. `refine` may
    improve a position before that, and the optimizer goes on from the improved one.
    """

    starts: Array
    decode: Callable[[Array], C]
    key: Callable[[C], Hashable]
    refine: Callable[[Array], Array] | None = None


def settings_domain(space: Space) -> Domain[Settings]:
    return Domain(np.array([default_position(space)]), partial(decode, space), lambda found: tuple(found.values()))
