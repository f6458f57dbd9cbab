"""Customers with their amounts, everything that those assume, and what they are called."""

from dataclasses import dataclass
from typing import Literal

from churnlab.value.assumptions import Assumptions
from churnlab.value.expected_spend import SpendModel
from churnlab.value.quadrants import ValueMap
from churnlab.window import Window

# What the amounts follow from. "Given" is a lifetime amount of the analyst's, and "gain" a customer who stays.
ValueBasis = Literal["own rate", "hazard", "spend", "pause", "given", "gain"]


@dataclass(frozen=True)
class Valuation:
    """A value map with everything that it assumes.

    Attributes
    ----------
    file_rate
        The outcome's rate in the training file, before any shift to a true rate.
    without_amount, repeated_rows
        How many customers have no amount, and how many rows are a customer's earlier ones.
    usual_costs
        Starting guesses for the cost of a contact and of the offer.
    spend_model
        For a shop, the model behind the expected spend.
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

    @property
    def is_monthly(self) -> bool:
        """Whether the stakes are amounts a month."""
        return self.basis not in ("given", "gain")

    @property
    def spend_days(self) -> int | None:
        return self.assumptions.spend_days if self.basis == "spend" else None

    @property
    def value_at_risk_name(self) -> str:
        """What a stake is an amount of, such as "monthly revenue"."""
        return (
            f"monthly {self.assumptions.measure_name}"
            if self.is_monthly
            else self.assumptions.measure_name
        )

    @property
    def value_label(self) -> str:
        return value_label(self.assumptions, self.spend_days)

    @property
    def potential_label(self) -> str:
        """The name of the quadrants' value axis."""
        measure = self.assumptions.measure_name.capitalize()
        if self.basis == "spend":
            return f"{measure} in {self.spend_days} days if they buy"
        if self.basis in ("own rate", "hazard"):
            return f"{measure} in {self.assumptions.horizon_months} months if they stay"
        return self.value_label


def value_label(assumptions: Assumptions, spend_days: int | None) -> str:
    """The name of a customer's value in tables and downloads."""
    if spend_days is None:
        return f"Lifetime {assumptions.measure_name}"
    return f"Expected {assumptions.measure_name} in {spend_days} days"
