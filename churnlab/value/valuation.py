"""The result of valuing customers: their amounts, all that those assume, and their labels."""

from dataclasses import dataclass
from typing import Literal

from churnlab.value.assumptions import Assumptions
from churnlab.value.expected_spend import SpendModel
from churnlab.value.quadrants import ValueMap
from churnlab.value.set_aside import SetAsideAmounts
from churnlab.window import Window

# How a customer's value is worked out:
#   "own rate"  along a survival curve on which their risk in the window goes on unchanged
#   "hazard"    along a survival curve from the hazard model
#   "spend"     as a shop's expected spend
#   "pause"     as that of a customer who always comes back after a pause
#   "given"     as a lifetime amount that the analyst gave
#   "gain"      as that of a customer who stays, where the outcome is a gain
ValueBasis = Literal["own rate", "hazard", "spend", "pause", "given", "gain"]


@dataclass(frozen=True)
class Valuation:
    """A value map together with everything that it assumes.

    Attributes
    ----------
    value_map
        The customers with their amounts, grouped by value and risk.
    assumptions
        The analyst's settings that the amounts rest on.
    basis
        How a customer's value was worked out.
    window
        The period that the probabilities cover, if there is one and it is known.
    file_rate
        The outcome's rate in the training file, before any shift to a true rate.
    without_amount
        The number of active customers who have no amount.
    repeated_rows
        The number of rows that are left out for being a customer's earlier ones.
    default_costs
        Starting guesses for the cost of a contact and for the cost of the offer.
    spend_model
        For a shop, the model behind the expected spend.
    set_aside
        For each column of amounts that has any, the active customers' implausible amounts. Those
        customers count with no amount, and are not among `without_amount`.
    set_aside_lines
        For a log, the amount of each line that looked mistyped, and was counted as zero.
    """

    value_map: ValueMap
    assumptions: Assumptions
    basis: ValueBasis
    window: Window | None
    file_rate: float
    without_amount: int
    repeated_rows: int
    default_costs: tuple[float, float]
    spend_model: SpendModel | None = None
    set_aside: tuple[SetAsideAmounts, ...] = ()
    set_aside_lines: tuple[float, ...] = ()

    @property
    def is_monthly(self) -> bool:
        """Whether the value at risk is an amount a month, and not a whole value."""
        return self.basis not in ("given", "gain")

    @property
    def has_survival_curves(self) -> bool:
        """Whether the values are lifetime values along survival curves."""
        return self.basis in ("own rate", "hazard")

    @property
    def spend_days(self) -> int | None:
        """The days that a shop's expected spend covers, or None for any other basis."""
        return self.assumptions.spend_days if self.basis == "spend" else None

    @property
    def value_at_risk_name(self) -> str:
        """The words for what is at risk, such as "monthly revenue"."""
        measure = self.assumptions.measure_name
        return f"monthly {measure}" if self.is_monthly else measure

    @property
    def value_label(self) -> str:
        """The heading of a customer's value in tables and downloads."""
        return value_label(self.assumptions, self.spend_days)

    @property
    def value_axis_label(self) -> str:
        """The title of the quadrants' value axis."""
        measure = self.assumptions.measure_name.capitalize()
        if self.basis == "spend":
            return f"{measure} in {self.spend_days} days if they buy"
        if self.has_survival_curves:
            return f"{measure} in {self.assumptions.horizon_months} months if they stay"
        return self.value_label


def value_label(assumptions: Assumptions, spend_days: int | None) -> str:
    """Return the heading of a customer's value. `spend_days` is None except for a shop."""
    if spend_days is None:
        return f"Lifetime {assumptions.measure_name}"
    return f"Expected {assumptions.measure_name} in {spend_days} days"
