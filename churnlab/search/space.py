"""Parameter ranges. Optimizers move in the unit cube, and each range maps its axis to a value."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from churnlab.record import Array

C = TypeVar("C")
SettingValue = int | float | str
Settings = dict[str, SettingValue]
# What a candidate costs if it fails, or if its loss is not a number.
FAILED_LOSS = 1e9
_SPELLED = {
    name.lower(): name for name in ("ReLU", "SELU", "L1", "L2", "Adam", "RMSProp", "Adagrad")
}


def format_setting(value: SettingValue) -> str:
    return (
        _SPELLED.get(value, value)
        if isinstance(value, str)
        else np.format_float_positional(value, trim="-")
    )


@dataclass(frozen=True)
class NumericRange:
    """A real or whole number between two bounds."""

    name: str
    label: str
    low: float
    high: float
    default: float
    log: bool = False
    integer: bool = False

    def _ends(self) -> tuple[float, float]:
        # Half a step beyond each bound gives the outer whole numbers the same share as the inner ones.
        pad = 0.5 if self.integer else 0.0
        return self._warp(self.low - pad), self._warp(self.high + pad)

    def _warp(self, value: float) -> float:
        return math.log(value) if self.log else value

    def value(self, position: float) -> SettingValue:
        low, high = self._ends()
        warped = low + position * (high - low)
        value = min(max(math.exp(warped) if self.log else warped, self.low), self.high)
        # Three digits: candidates that differ by less are the same candidate, and are not paid for twice.
        return round(value) if self.integer else float(f"{value:.3g}")

    def default_position(self) -> float:
        low, high = self._ends()
        return (self._warp(self.default) - low) / (high - low)

    def describe(self) -> str:
        return f"{format_setting(self.low)} to {format_setting(self.high)}" + (
            ", log scale" if self.log else ""
        )


@dataclass(frozen=True)
class CategoricalRange:
    """One of a few options."""

    name: str
    label: str
    options: tuple[SettingValue, ...]
    default: SettingValue

    def value(self, position: float) -> SettingValue:
        return self.options[min(int(position * len(self.options)), len(self.options) - 1)]

    def default_position(self) -> float:
        return (self.options.index(self.default) + 0.5) / len(self.options)

    def describe(self) -> str:
        return ", ".join(map(format_setting, self.options))


SearchSpace = tuple[NumericRange | CategoricalRange, ...]


def decode(space: SearchSpace, position: Sequence[float] | Array) -> Settings:
    return {axis.name: axis.value(float(x)) for axis, x in zip(space, position, strict=True)}


def default_position(space: SearchSpace) -> list[float]:
    return [axis.default_position() for axis in space]


def default_settings(space: SearchSpace) -> Settings:
    return decode(space, default_position(space))


@dataclass(frozen=True)
class SearchDomain(Generic[C]):
    """What is searched. `starts` has a row for each position that is tried first.

    `decode` turns a position into a candidate, and candidates with the same `key` are evaluated once. `refine` may
    improve a position before that, and the optimizer goes on from the improved one.
    """

    starts: Array
    decode: Callable[[Array], C]
    key: Callable[[C], Hashable]
    refine: Callable[[Array], Array] | None = None


def settings_domain(space: SearchSpace) -> SearchDomain[Settings]:
    return SearchDomain(
        np.array([default_position(space)]),
        partial(decode, space),
        lambda found: tuple(found.values()),
    )
