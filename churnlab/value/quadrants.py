"""Customers grouped by lifetime value and risk: four quadrants, or three risk bands where all are worth the same."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.record import Array


@dataclass(frozen=True)
class ValueGroup:
    """`rank` is the same for a group in every file, and fixes its colour."""

    rank: int
    name: str
    position: str
    action: str

    @property
    def title(self) -> str:
        return f"{self.name} ({self.position.lower()})"


_LOSS_QUADRANTS = (
    ValueGroup(0, "Rescue", "High value, high risk", "Call them first, where an offer pays."),
    ValueGroup(
        1, "Nurture", "High value, low risk", "Thank and serve them well. Few need an offer."
    ),
    ValueGroup(
        2, "Nudge", "Low value, high risk", "Most repay only a cheap contact, such as e-mail."
    ),
    ValueGroup(
        3, "Maintain", "Low value, low risk", "Spend nothing on retention. Look for upgrades."
    ),
)
_GAIN_QUADRANTS = (
    ValueGroup(0, "Pursue", "High value, likely to buy", "Call them first, where an offer pays."),
    ValueGroup(
        1, "Nurture", "High value, unlikely to buy", "Keep them close. Few will take this offer."
    ),
    ValueGroup(
        2, "Nudge", "Low value, likely to buy", "Most repay only a cheap contact, such as a letter."
    ),
    ValueGroup(3, "Maintain", "Low value, unlikely to buy", "Leave them out of this campaign."),
)
_LOSS_BANDS = (
    ValueGroup(0, "Rescue", "Very high risk", _LOSS_QUADRANTS[0].action),
    ValueGroup(2, "Nudge", "Raised risk", _LOSS_QUADRANTS[2].action),
    ValueGroup(3, "Maintain", "Low risk", _LOSS_QUADRANTS[3].action),
)
_GAIN_BANDS = (
    ValueGroup(0, "Pursue", "Most likely to buy", _GAIN_QUADRANTS[0].action),
    ValueGroup(2, "Nudge", "Fairly likely to buy", _GAIN_QUADRANTS[2].action),
    ValueGroup(3, "Maintain", "Unlikely to buy", _GAIN_QUADRANTS[3].action),
)


@dataclass(frozen=True)
class GroupTotals:
    """`customers`, `value` and `stake` count those who can still be kept or won; `already` counts the others."""

    group: ValueGroup
    customers: int
    value: float
    value_at_risk: float
    inactive: int


@dataclass(frozen=True)
class ValueMap:
    """`customers` has a row for each customer, indexed by file row: their Outlook, status, already and group.

    The cut-off for value is one of `potential`, as a lifetime value falls with risk and would empty the top right.
    """

    customers: pd.DataFrame
    totals: tuple[GroupTotals, ...]
    value_cutoff: float | None
    risk_cutoffs: tuple[float, ...]

    @cached_property
    def active(self) -> pd.DataFrame:
        return self.customers[~self.customers["already"]]

    @property
    def group_names(self) -> pd.Series:
        names = pd.Series(
            {totals.group.rank: totals.group.name for totals in self.totals}, dtype="str"
        )
        return names.reindex(self.customers["group"]).set_axis(self.customers.index)

    @property
    def value_at_risk(self) -> float:
        return float(self.customers["value_at_risk"].sum())

    @property
    def expected_outcomes(self) -> float:
        """How many of the remaining customers are expected to have the outcome within the window."""
        return float(self.active["probability"].sum())


def value_map_by_percentile(
    customers: pd.DataFrame, percentile: int, risk_cutoff: float, is_loss: bool
) -> ValueMap:
    """High value lies above about the percentile of the remaining customers; high risk starts at its cut-off."""
    values = customers["potential"].to_numpy()[~customers["already"].to_numpy()]
    high_value = high_value_cutoff(values, percentile)
    # Many can pay the very price at the cut-off. They go to the side that comes nearer to the percentile.
    if high_value is not None and (lower := values[values < high_value]).size:
        low_with = 100 * np.mean(values <= high_value)
        low_without = 100 * len(lower) / len(values)
        high_value = (
            float(lower.max())
            if percentile - low_without + 1 < low_with - percentile
            else high_value
        )
    return value_map_at_cutoffs(customers, high_value, risk_cutoff, is_loss)


def value_map_at_cutoffs(
    customers: pd.DataFrame, value_cutoff: float | None, risk_cutoff: float, is_loss: bool
) -> ValueMap:
    """`customers` has each one's `probability`, `potential`, `value`, `stake`, and whether they are `already` gone."""
    probability = customers["probability"].to_numpy()
    groups: tuple[ValueGroup, ...]
    cutoffs: tuple[float, ...]
    if value_cutoff is None:
        twice_the_odds = 2 * risk_cutoff / (1 + risk_cutoff)
        groups = _LOSS_BANDS if is_loss else _GAIN_BANDS
        cutoffs = (risk_cutoff, twice_the_odds)
        group = np.select([probability < risk_cutoff, probability < twice_the_odds], [3, 2], 0)
    else:
        groups = quadrant_groups(is_loss)
        cutoffs = (risk_cutoff,)
        group = assign_quadrants(
            customers["potential"].to_numpy(), probability, value_cutoff, risk_cutoff
        )
    # Nothing is at stake where the outcome has already happened.
    customers = customers.assign(
        group=group, value_at_risk=customers["value_at_risk"].mask(customers["already"], 0.0)
    )
    return ValueMap(
        customers, tuple(_totals(customers, one) for one in groups), value_cutoff, cutoffs
    )


def quadrant_groups(is_loss: bool) -> tuple[ValueGroup, ...]:
    return _LOSS_QUADRANTS if is_loss else _GAIN_QUADRANTS


def assign_quadrants(
    value: Array, probability: Array, high_value: float, high_risk: float
) -> Array:
    """Each customer's position in `quadrants`."""
    return np.asarray(2 * (value <= high_value) + (probability < high_risk))


def high_value_cutoff(values: Array, percentile: int) -> float | None:
    """None if all are worth the same."""
    lower = values[values < values.max(initial=-np.inf)]
    # With a few price levels the percentile can be the top one, and nobody would lie above it.
    return min(float(np.percentile(values, percentile)), float(lower.max())) if len(lower) else None


def _totals(customers: pd.DataFrame, group: ValueGroup) -> GroupTotals:
    value, stake, already = (customers[name].to_numpy() for name in ("value", "value_at_risk", "already"))
    members = customers["group"].to_numpy() == group.rank
    left, gone = np.flatnonzero(members & ~already), int((members & already).sum())
    return GroupTotals(group, len(left), float(value[left].sum()), float(stake[left].sum()), gone)
