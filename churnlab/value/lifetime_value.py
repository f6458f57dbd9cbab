"""Compute customer lifetime value (CLV) from each customer's survival curve.

The lifetime value is the sum, over the months up to the horizon, of::

    monthly amount * chance of still being a customer * discount factor

`unit_lifetime_values` computes that sum for a monthly amount of 1, and `outlook.survival_outlook`
multiplies it by what each customer pays.

Survival curves are given as a matrix of cumulative hazards, with a row for each customer and a
column for the end of each month. The chance of still being a customer is exp(-hazard).
"""

import math
from typing import NamedTuple

import numpy as np

from churnlab.record import Array
from churnlab.value.assumptions import Assumptions
from churnlab.window import Window

_MONTHS_IN_YEAR = 12
# A risk below this is treated as none, so that nothing is divided by it.
_NEGLIGIBLE_RISK = 1e-12


class UnitValues(NamedTuple):
    """Each customer's lifetime value and related figures, for a monthly amount of 1.

    Attributes
    ----------
    value
        The lifetime value.
    worth
        What is gained by keeping a customer who would otherwise leave while an offer holds, which
        is for the next `Assumptions.kept_months` months.
    offer_risk
        The chance of leaving within those months.
    year_risk
        The chance of leaving within a year.
    """

    value: Array
    worth: Array
    offer_risk: Array
    year_risk: Array


def unit_lifetime_values(cumulative_hazard: Array, assumptions: Assumptions) -> UnitValues:
    """Compute each customer's lifetime value for a monthly amount of 1, and the gain from an offer.

    A customer who accepts an offer stays for certain while it holds, and then goes on along their
    own curve.

    Parameters
    ----------
    cumulative_hazard
        The survival curves, with at least `curve_months` columns.
    assumptions
        The horizon, the discount rate, and the months for which an offer holds.

    Returns
    -------
    UnitValues
        The figures, each with an entry for each customer.
    """
    discounts = discount_factors(assumptions)
    hazard_to_horizon = cumulative_hazard[:, : len(discounts)]
    lifetime_value = np.exp(-hazard_to_horizon) @ discounts

    hazard_during_offer = cumulative_hazard[:, assumptions.kept_months - 1]
    hazard_if_kept = (hazard_to_horizon - hazard_during_offer[:, None]).clip(0)
    value_if_kept = np.exp(-hazard_if_kept) @ discounts
    offer_risk = -np.expm1(-hazard_during_offer)
    # The whole gain comes from those who would have left, so it is divided by the chance of that.
    worth = np.divide(
        value_if_kept - lifetime_value,
        offer_risk,
        out=value_if_kept.copy(),
        where=offer_risk > _NEGLIGIBLE_RISK,
    )

    year_risk = -np.expm1(-cumulative_hazard[:, _MONTHS_IN_YEAR - 1])
    return UnitValues(value=lifetime_value, worth=worth, offer_risk=offer_risk, year_risk=year_risk)


def discount_factors(assumptions: Assumptions) -> Array:
    """Return what a payment of 1 is worth today, for each month up to the horizon.

    The sum of the factors is the lifetime value of a customer who pays 1 a month and never leaves.
    """
    months_ahead = np.arange(1.0, assumptions.horizon_months + 1)
    return np.asarray((1 + assumptions.monthly_discount) ** -months_ahead)


def curve_months(assumptions: Assumptions, window: Window) -> int:
    """Return the number of months that a survival curve must cover for every figure here."""
    return max(
        assumptions.horizon_months,
        assumptions.kept_months,
        _MONTHS_IN_YEAR,
        math.ceil(window.months),
    )


def constant_hazard_curves(probability: Array, window: Window, months: int) -> Array:
    """Return the survival curves of customers whose risk in the window goes on unchanged.

    Parameters
    ----------
    probability
        Each customer's chance of leaving within the window.
    window
        The period that the probabilities cover.
    months
        The length of the curves.

    Returns
    -------
    Array
        The cumulative hazards, by customer and month.
    """
    monthly_hazard = -np.log1p(-probability) / window.months
    return np.outer(monthly_hazard, np.arange(1, months + 1))


def cumulative_hazard_at(cumulative_hazard: Array, months: float) -> Array:
    """Return each customer's cumulative hazard after some months, interpolated within a month."""
    # Months count from 1, so the end of a month is in column `month - 1`.
    month = math.ceil(months)
    at_month_start = cumulative_hazard[:, month - 2] if month > 1 else 0.0
    at_month_end = cumulative_hazard[:, month - 1]
    share_of_month = months - month + 1
    return np.asarray(at_month_start + (at_month_end - at_month_start) * share_of_month)
