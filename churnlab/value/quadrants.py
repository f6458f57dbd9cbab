"""Customers grouped by lifetime value and risk: four quadrants, or three risk bands where all are worth the same."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.record import Array
from churnlab.value.assumptions import Assumptions
from churnlab.value.lifetime import Retention


@dataclass(frozen=True)
class Group:
    """`rank` is the same for a group in every file, and fixes its colour."""

    rank: int
    name: str
    position: str
    action: str

    @property
    def title(self) -> str:
        return f"{self.name} ({self.position.lower()})"


_LOSS_QUADRANTS = (
    Group(0, "Rescue", "High value, high risk", "Call them first, where an offer pays."),
    Group(1, "Nurture", "High value, low risk", "Thank and serve them well. Few need an offer."),
    Group(2, "Nudge", "Low value, high risk", "Most repay only a cheap contact, such as e-mail."),
    Group(3, "Maintain", "Low value, low risk", "Spend nothing on retention. Look for upgrades."),
)
_GAIN_QUADRANTS = (
    Group(0, "Pursue", "High value, likely to buy", "Call them first, where an offer pays."),
    Group(1, "Nurture", "High value, unlikely to buy", "Keep them close. Few will take this offer."),
    Group(2, "Nudge", "Low value, likely to buy", "Most repay only a cheap contact, such as a letter."),
    Group(3, "Maintain", "Low value, unlikely to buy", "Leave them out of this campaign."),
)
_LOSS_BANDS = (
    Group(0, "Rescue", "Very high risk", _LOSS_QUADRANTS[0].action),
    Group(2, "Nudge", "Raised risk", _LOSS_QUADRANTS[2].action),
    Group(3, "Maintain", "Low risk", _LOSS_QUADRANTS[3].action),
)
_GAIN_BANDS = (
    Group(0, "Pursue", "Most likely to buy", _GAIN_QUADRANTS[0].action),
    Group(2, "Nudge", "Fairly likely to buy", _GAIN_QUADRANTS[2].action),
    Group(3, "Maintain", "Unlikely to buy", _GAIN_QUADRANTS[3].action),
)


@dataclass(frozen=True)
class GroupTotals:
    """`customers`, `value` and `stake` count those who can still be kept or won; `already` counts the others."""

    group: Group
    customers: int
    value: float
    stake: float
    already: int


@dataclass(frozen=True)
class ValueMap:
    """`customers` has a row for each customer, indexed by file row: value, probability, stake, already and group."""

    customers: pd.DataFrame
    totals: tuple[GroupTotals, ...]
    value_cutoff: float | None
    risk_cutoffs: tuple[float, ...]

    @cached_property
    def remaining(self) -> pd.DataFrame:
        return self.customers[~self.customers["already"]]

    @property
    def group_names(self) -> pd.Series:
        names = pd.Series({totals.group.rank: totals.group.name for totals in self.totals}, dtype="str")
        return names.reindex(self.customers["group"]).set_axis(self.customers.index)

    @property
    def stake(self) -> float:
        return float(self.customers["stake"].sum())


@dataclass(frozen=True)
class Valuation:
    """A value map with everything that it assumes. `typical` is the median value in the training file."""

    map: ValueMap
    assumptions: Assumptions
    retention: Retention
    multiple: float
    file_rate: float
    without_amount: int
    repeated_rows: int
    typical: float


def map_value(
    value: pd.Series, probability: Array, already: Array, percentile: int, risk_cutoff: float, loss: bool
) -> ValueMap:
    """High value lies above about the percentile of the remaining customers; high risk starts at its cut-off."""
    values = value[~already].to_numpy()
    high_value = value_cutoff(values, percentile)
    # Many can pay the very price at the cut-off. They go to the side that comes nearer to the percentile.
    if high_value is not None and (lower := values[values < high_value]).size:
        low_with, low_without = 100 * np.mean(values <= high_value), 100 * len(lower) / len(values)
        high_value = float(lower.max()) if percentile - low_without + 1 < low_with - percentile else high_value
    return map_at(value, probability, already, high_value, risk_cutoff, loss)


def map_at(
    value: pd.Series, probability: Array, already: Array, high_value: float | None, risk_cutoff: float, loss: bool
) -> ValueMap:
    customers = pd.DataFrame({"value": value, "probability": probability, "already": already})
    # Nothing is at stake where the outcome has already happened.
    customers["stake"] = np.where(already, 0.0, value * probability)
    groups: tuple[Group, ...]
    cutoffs: tuple[float, ...]
    if high_value is None:
        twice_the_odds = 2 * risk_cutoff / (1 + risk_cutoff)
        groups, cutoffs = _LOSS_BANDS if loss else _GAIN_BANDS, (risk_cutoff, twice_the_odds)
        customers["group"] = np.select([probability < risk_cutoff, probability < twice_the_odds], [3, 2], 0)
    else:
        groups, cutoffs = quadrants(loss), (risk_cutoff,)
        customers["group"] = quadrant(value.to_numpy(), probability, high_value, risk_cutoff)
    return ValueMap(customers, tuple(_totals(customers, group) for group in groups), high_value, cutoffs)


def quadrants(loss: bool) -> tuple[Group, ...]:
    return _LOSS_QUADRANTS if loss else _GAIN_QUADRANTS


def quadrant(value: Array, probability: Array, high_value: float, high_risk: float) -> Array:
    """Each customer's position in `quadrants`."""
    return np.asarray(2 * (value <= high_value) + (probability < high_risk))


def value_cutoff(values: Array, percentile: int) -> float | None:
    """None if all are worth the same."""
    lower = values[values < values.max(initial=-np.inf)]
    # With a few price levels the percentile can be the top one, and nobody would lie above it.
    return min(float(np.percentile(values, percentile)), float(lower.max())) if len(lower) else None


def _totals(customers: pd.DataFrame, group: Group) -> GroupTotals:
    value, stake, already = (customers[name].to_numpy() for name in ("value", "stake", "already"))
    members = customers["group"].to_numpy() == group.rank
    left, gone = np.flatnonzero(members & ~already), int((members & already).sum())
    return GroupTotals(group, len(left), float(value[left].sum()), float(stake[left].sum()), gone)
