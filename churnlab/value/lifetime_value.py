"""From each customer's survival curve to what they are worth.

A curve is given as a cumulative hazard, with a row for each customer and a column for the end of each month. The chance
of still being there is exp(-hazard).
"""

import math
from typing import NamedTuple

import numpy as np

from churnlab.record import Array
from churnlab.value.assumptions import Assumptions
from churnlab.window import Window

_YEAR = 12


class UnitValues(NamedTuple):
    """For a monthly amount of 1.

    Attributes
    ----------
    value
        The lifetime value.
    worth
        What it is worth to keep one who would leave within the months for which an offer holds.
    offer_risk
        The chance of leaving within those months.
    year_risk
        The chance of leaving within a year.
    """

    value: Array
    worth: Array
    offer_risk: Array
    year_risk: Array


def curve_months(assumptions: Assumptions, window: Window) -> int:
    """How long a curve must be."""
    return max(assumptions.horizon_months, assumptions.kept_months, _YEAR, math.ceil(window.months))


def constant_hazard_curves(probability: Array, window: Window, months: int) -> Array:
    """The curves of customers whose risk in the window goes on unchanged."""
    return np.outer(-np.log1p(-probability) / window.months, np.arange(1, months + 1))


def cumulative_hazard_at(cumulative: Array, months: float) -> Array:
    """The cumulative hazard at a time that may lie within a month."""
    month = math.ceil(months)
    before = cumulative[:, month - 2] if month > 1 else 0.0
    return np.asarray(before + (cumulative[:, month - 1] - before) * (months - month + 1))


def discount_factors(assumptions: Assumptions) -> Array:
    """What 1 is worth today if it is paid in each month up to the horizon. Their sum is the value of one who stays."""
    return np.asarray(
        (1 + assumptions.monthly_discount) ** -np.arange(1.0, assumptions.horizon_months + 1)
    )


def unit_lifetime_values(cumulative: Array, assumptions: Assumptions) -> UnitValues:
    """A customer who is kept stays for certain while the offer holds, and then goes on along their own curve."""
    discount = discount_factors(assumptions)
    paying = cumulative[:, : len(discount)]
    held = cumulative[:, assumptions.kept_months - 1]
    value = np.exp(-paying) @ discount
    if_kept = np.exp(-(paying - held[:, None]).clip(0)) @ discount
    offer_risk = -np.expm1(-held)
    worth = np.divide(if_kept - value, offer_risk, out=if_kept.copy(), where=offer_risk > 1e-12)
    return UnitValues(value, worth, offer_risk, -np.expm1(-cumulative[:, _YEAR - 1]))
