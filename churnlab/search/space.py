"""Search spaces: the ranges of a model's settings, and the domain that a search explores.

A search works with positions in the unit cube. Each range is one axis of that cube, and turns a
position between 0 and 1 into the value of a setting.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from churnlab.record import Array

CandidateT = TypeVar("CandidateT")
SettingValue = int | float | str
Settings = dict[str, SettingValue]

# The loss of a candidate that fails, or whose own loss is not a finite number.
FAILED_LOSS = 1e9

# Candidates that differ only in later digits count as the same one, and are evaluated once.
_SIGNIFICANT_DIGITS = 3
_USUAL_SPELLINGS = {
    name.lower(): name for name in ("ReLU", "SELU", "L1", "L2", "Adam", "RMSProp", "Adagrad")
}


def format_setting(value: SettingValue) -> str:
    """Write a setting's value for people: "relu" as "ReLU", and 1e-4 as "0.0001"."""
    if isinstance(value, str):
        return _USUAL_SPELLINGS.get(value, value)
    return np.format_float_positional(value, trim="-")


@dataclass(frozen=True)
class NumericRange:
    """A setting that is a number between two bounds.

    Attributes
    ----------
    name : str
        The estimator's parameter that this range sets.
    label : str
        The setting's name on a page.
    low, high : float
        The bounds, both of which can be reached.
    default : float
        The value that a search tries first.
    log : bool
        Whether the values are spread evenly on a logarithmic scale.
    integer : bool
        Whether the values are whole numbers.
    """

    name: str
    label: str
    low: float
    high: float
    default: float
    log: bool = False
    integer: bool = False

    def value(self, position: float) -> SettingValue:
        """Return the value at a position between 0 and 1."""
        low, high = self._scaled_bounds()
        scaled = low + position * (high - low)
        value = math.exp(scaled) if self.log else scaled
        value = min(max(value, self.low), self.high)
        if self.integer:
            return round(value)
        return float(f"{value:.{_SIGNIFICANT_DIGITS}g}")

    def default_position(self) -> float:
        """Return the position between 0 and 1 at which the default value lies."""
        low, high = self._scaled_bounds()
        return (self._to_scale(self.default) - low) / (high - low)

    def describe(self) -> str:
        """Write the range for people, as in "0.001 to 0.1, log scale"."""
        bounds = f"{format_setting(self.low)} to {format_setting(self.high)}"
        return f"{bounds}, log scale" if self.log else bounds

    def _scaled_bounds(self) -> tuple[float, float]:
        # Half a step beyond each bound gives the outer whole numbers the same share of the axis
        # as the inner ones.
        padding = 0.5 if self.integer else 0.0
        return self._to_scale(self.low - padding), self._to_scale(self.high + padding)

    def _to_scale(self, value: float) -> float:
        return math.log(value) if self.log else value


@dataclass(frozen=True)
class CategoricalRange:
    """A setting that takes one of a few options, each of which has an equal share of the axis.

    Attributes
    ----------
    name : str
        The estimator's parameter that this range sets.
    label : str
        The setting's name on a page.
    options : tuple
        The values that the setting can take.
    default : int, float or str
        The option that a search tries first.
    """

    name: str
    label: str
    options: tuple[SettingValue, ...]
    default: SettingValue

    def value(self, position: float) -> SettingValue:
        """Return the option at a position between 0 and 1."""
        index = int(position * len(self.options))
        return self.options[min(index, len(self.options) - 1)]

    def default_position(self) -> float:
        """Return the middle of the default option's share of the axis."""
        return (self.options.index(self.default) + 0.5) / len(self.options)

    def describe(self) -> str:
        """List the options for people, as in "ReLU, SELU"."""
        return ", ".join(format_setting(option) for option in self.options)


SearchSpace = tuple[NumericRange | CategoricalRange, ...]


def decode_settings(space: SearchSpace, position: Sequence[float] | Array) -> Settings:
    """Return the settings at a position in the unit cube, which has one axis for each range."""
    return {
        axis.name: axis.value(float(coordinate))
        for axis, coordinate in zip(space, position, strict=True)
    }


def default_position(space: SearchSpace) -> list[float]:
    """Return the position in the unit cube at which every setting has its default."""
    return [axis.default_position() for axis in space]


def default_settings(space: SearchSpace) -> Settings:
    """Return the settings that a search tries first, rounded as any other candidate's are."""
    return decode_settings(space, default_position(space))


@dataclass(frozen=True)
class SearchDomain(Generic[CandidateT]):
    """What a search explores: how positions in the unit cube become candidates of any kind.

    Attributes
    ----------
    starts : ndarray of shape (n_starts, n_axes)
        The positions that are tried first. It may have no rows, but its width is always the
        number of axes.
    decode : callable
        Turns a position into a candidate.
    key : callable
        Identifies a candidate. Candidates with the same key are evaluated once.
    refine : callable, optional
        Improves a generation's positions, one in each row, before they are decoded. The optimizer
        goes on from the improved ones.
    """

    starts: Array
    decode: Callable[[Array], CandidateT]
    key: Callable[[CandidateT], Hashable]
    refine: Callable[[Array], Array] | None = None


def settings_domain(space: SearchSpace) -> SearchDomain[Settings]:
    """Return the domain in which a model's settings are tuned, starting from its defaults."""
    return SearchDomain(
        starts=np.array([default_position(space)]),
        decode=partial(decode_settings, space),
        key=lambda settings: tuple(settings.values()),
    )
