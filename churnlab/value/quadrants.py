"""Group customers by value and risk: in four quadrants, or in three bands of risk alone.

The bands are for files in which every customer is worth the same.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.record import Array

# The groups' ranks. "Risk" stands for the chance of the outcome, which may also be a purchase.
_HIGH_VALUE_HIGH_RISK = 0
_HIGH_VALUE_LOW_RISK = 1
_LOW_VALUE_HIGH_RISK = 2
_LOW_VALUE_LOW_RISK = 3
# Each band has the rank, and so the colour, of the quadrant that calls for the same action.
_TOP_BAND = _HIGH_VALUE_HIGH_RISK
_MIDDLE_BAND = _LOW_VALUE_HIGH_RISK
_BOTTOM_BAND = _LOW_VALUE_LOW_RISK


@dataclass(frozen=True)
class ValueGroup:
    """A quadrant or a band of risk.

    Attributes
    ----------
    rank
        The group's number. It is the same in every file, and fixes the group's colour.
    name
        One word for what to do, such as "Rescue".
    position
        Where the group lies, such as "High value, high risk".
    action
        The advice for its customers.
    """

    rank: int
    name: str
    position: str
    action: str

    @property
    def title(self) -> str:
        """The name with the position, such as "Rescue (high value, high risk)"."""
        return f"{self.name} ({self.position.lower()})"


# Whom to contact depends on the costs and the budget, so the advice leaves that to the plan.
_LOOK_FIRST = "Each has the most at stake. Look here first."
_SERVE_WELL = "Thank and serve them well."
_WEIGH_COST = "Less is at stake for each, so weigh an offer's cost."
_LOOK_FOR_UPGRADES = "The least is at stake for each. Look for upgrades."
_KEEP_CLOSE = "Keep them close."
_LEAST_TO_WIN = "The least is to be won from each."

_LOSS_QUADRANTS = (
    ValueGroup(_HIGH_VALUE_HIGH_RISK, "Rescue", "High value, high risk", _LOOK_FIRST),
    ValueGroup(_HIGH_VALUE_LOW_RISK, "Nurture", "High value, low risk", _SERVE_WELL),
    ValueGroup(_LOW_VALUE_HIGH_RISK, "Nudge", "Low value, high risk", _WEIGH_COST),
    ValueGroup(_LOW_VALUE_LOW_RISK, "Maintain", "Low value, low risk", _LOOK_FOR_UPGRADES),
)
_GAIN_QUADRANTS = (
    ValueGroup(_HIGH_VALUE_HIGH_RISK, "Pursue", "High value, likely to buy", _LOOK_FIRST),
    ValueGroup(_HIGH_VALUE_LOW_RISK, "Nurture", "High value, unlikely to buy", _KEEP_CLOSE),
    ValueGroup(_LOW_VALUE_HIGH_RISK, "Nudge", "Low value, likely to buy", _WEIGH_COST),
    ValueGroup(_LOW_VALUE_LOW_RISK, "Maintain", "Low value, unlikely to buy", _LEAST_TO_WIN),
)
_LOSS_BANDS = (
    ValueGroup(_TOP_BAND, "Rescue", "Very high risk", _LOOK_FIRST),
    ValueGroup(_MIDDLE_BAND, "Nudge", "Raised risk", _WEIGH_COST),
    ValueGroup(_BOTTOM_BAND, "Maintain", "Low risk", _LOOK_FOR_UPGRADES),
)
_GAIN_BANDS = (
    ValueGroup(_TOP_BAND, "Pursue", "Most likely to buy", _LOOK_FIRST),
    ValueGroup(_MIDDLE_BAND, "Nudge", "Fairly likely to buy", _WEIGH_COST),
    ValueGroup(_BOTTOM_BAND, "Maintain", "Unlikely to buy", _LEAST_TO_WIN),
)


@dataclass(frozen=True)
class GroupTotals:
    """The totals of one group's customers.

    Attributes
    ----------
    group
        The quadrant or band.
    customers
        The number of its active customers, who can still be kept or won.
    value, value_at_risk
        The sums over those active customers.
    inactive
        The number of its other customers, such as those who have already left.
    """

    group: ValueGroup
    customers: int
    value: float
    value_at_risk: float
    inactive: int


@dataclass(frozen=True)
class ValueMap:
    """Customers with their amounts and groups, and the cut-offs between the groups.

    Attributes
    ----------
    customers
        A row for each customer, indexed by their row in the dataset. Its columns are the fields of
        an `Outlook`, "status", "already" (whether the customer is inactive) and "group" (the rank
        of their group).
    totals
        The totals of each group, in order of rank.
    value_cutoff
        The "value_if_staying" above which a customer is of high value, or None where there are
        bands. The lifetime value is not used for this, because it falls with risk and so would
        leave the quadrant of high value and high risk empty.
    risk_cutoffs
        For quadrants, the probability at which high risk starts. For bands, the probabilities at
        which the middle band and the top band start.
    """

    customers: pd.DataFrame
    totals: tuple[GroupTotals, ...]
    value_cutoff: float | None
    risk_cutoffs: tuple[float, ...]

    @cached_property
    def active(self) -> pd.DataFrame:
        """The rows of the customers who can still be kept or won."""
        return self.customers[~self.customers["already"]]

    @property
    def group_names(self) -> pd.Series:
        """The name of each customer's group."""
        name_of_rank = {totals.group.rank: totals.group.name for totals in self.totals}
        names = pd.Series(name_of_rank, dtype="str").reindex(self.customers["group"])
        return names.set_axis(self.customers.index)

    @property
    def value_at_risk(self) -> float:
        """The value at risk of all customers together."""
        return float(self.customers["value_at_risk"].sum())

    @property
    def expected_outcomes(self) -> float:
        """The number of active customers who are expected to have the outcome within the window."""
        return float(self.active["probability"].sum())


def value_map_by_percentile(
    customers: pd.DataFrame, percentile: int, risk_cutoff: float, is_loss: bool
) -> ValueMap:
    """Group customers, with high value starting at about a percentile of the active ones.

    Parameters
    ----------
    customers, risk_cutoff, is_loss
        As for `value_map_at_cutoffs`.
    percentile
        The percentage of the active customers who are to count as of low value.

    Returns
    -------
    ValueMap
        The customers in quadrants or, if all are worth the same, in bands.
    """
    is_active = ~customers["already"].to_numpy()
    values_if_staying = customers["value_if_staying"].to_numpy()[is_active]
    value_cutoff = high_value_cutoff(values_if_staying, percentile)
    if value_cutoff is not None:
        value_cutoff = _settle_ties(values_if_staying, value_cutoff, percentile)
    return value_map_at_cutoffs(customers, value_cutoff, risk_cutoff, is_loss)


def value_map_at_cutoffs(
    customers: pd.DataFrame, value_cutoff: float | None, risk_cutoff: float, is_loss: bool
) -> ValueMap:
    """Group customers by given cut-offs.

    Parameters
    ----------
    customers
        A row for each customer, with at least the columns "probability", "value_if_staying",
        "value", "value_at_risk" and "already" (whether the customer is inactive).
    value_cutoff
        The "value_if_staying" above which a customer is of high value. With None, there are bands.
    risk_cutoff
        The probability from which a risk is high.
    is_loss
        Whether the outcome is a loss. This only chooses the groups' wording.

    Returns
    -------
    ValueMap
        The customers with their groups, and each group's totals.
    """
    probability = customers["probability"].to_numpy()
    groups: tuple[ValueGroup, ...]
    risk_cutoffs: tuple[float, ...]
    if value_cutoff is None:
        groups = _LOSS_BANDS if is_loss else _GAIN_BANDS
        # The top band starts at twice the odds of the cut-off.
        top_cutoff = 2 * risk_cutoff / (1 + risk_cutoff)
        risk_cutoffs = (risk_cutoff, top_cutoff)
        ranks = np.select(
            [probability < risk_cutoff, probability < top_cutoff],
            [_BOTTOM_BAND, _MIDDLE_BAND],
            default=_TOP_BAND,
        )
    else:
        groups = quadrant_groups(is_loss)
        risk_cutoffs = (risk_cutoff,)
        values_if_staying = customers["value_if_staying"].to_numpy()
        ranks = assign_quadrants(values_if_staying, probability, value_cutoff, risk_cutoff)

    # Nothing is at risk where the outcome has already happened.
    value_at_risk = customers["value_at_risk"].mask(customers["already"], 0.0)
    customers = customers.assign(group=ranks, value_at_risk=value_at_risk)
    totals = tuple(_group_totals(customers, group) for group in groups)
    return ValueMap(customers, totals, value_cutoff, risk_cutoffs)


def quadrant_groups(is_loss: bool) -> tuple[ValueGroup, ...]:
    """Return the four quadrants in order of rank, worded for a loss or for a gain."""
    return _LOSS_QUADRANTS if is_loss else _GAIN_QUADRANTS


def assign_quadrants(
    value: Array, probability: Array, value_cutoff: float, risk_cutoff: float
) -> Array:
    """Return the rank of each customer's quadrant, which is its position in `quadrant_groups`."""
    is_low_value = value <= value_cutoff
    is_low_risk = probability < risk_cutoff
    high_value_rank = np.where(is_low_risk, _HIGH_VALUE_LOW_RISK, _HIGH_VALUE_HIGH_RISK)
    low_value_rank = np.where(is_low_risk, _LOW_VALUE_LOW_RISK, _LOW_VALUE_HIGH_RISK)
    return np.where(is_low_value, low_value_rank, high_value_rank)


def high_value_cutoff(values: Array, percentile: int) -> float | None:
    """Return the value above which a customer is of high value, or None if all values are equal."""
    below_top = values[values < values.max(initial=-np.inf)]
    if not len(below_top):
        return None
    # With a few price levels the percentile can be the top one, and nobody would lie above it.
    return min(float(np.percentile(values, percentile)), float(below_top.max()))


def _settle_ties(values: Array, cutoff: float, percentile: int) -> float:
    """Return the cut-off, lowered to the next value if that comes nearer to the percentile.

    Many customers can have exactly the cut-off's value, and they all go to one side. They stay on
    the low side unless the high side is nearer by more than a percentage point.
    """
    below_cutoff = values[values < cutoff]
    if not len(below_cutoff):
        return cutoff
    percent_low_with_ties = 100 * np.mean(values <= cutoff)
    percent_low_without_ties = 100 * len(below_cutoff) / len(values)
    overshoot = percent_low_with_ties - percentile
    undershoot = percentile - percent_low_without_ties
    return float(below_cutoff.max()) if undershoot + 1 < overshoot else cutoff


def _group_totals(customers: pd.DataFrame, group: ValueGroup) -> GroupTotals:
    is_member = customers["group"].to_numpy() == group.rank
    is_inactive = customers["already"].to_numpy()
    active_rows = np.flatnonzero(is_member & ~is_inactive)
    return GroupTotals(
        group=group,
        customers=len(active_rows),
        value=float(customers["value"].to_numpy()[active_rows].sum()),
        value_at_risk=float(customers["value_at_risk"].to_numpy()[active_rows].sum()),
        inactive=int((is_member & is_inactive).sum()),
    )
