"""What lies ahead of each customer, in money."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from churnlab.record import Array
from churnlab.value.assumptions import Assumptions
from churnlab.value.expected_spend import ExpectedSpend
from churnlab.value.lifetime_value import UnitValues, discount_factors


@dataclass(frozen=True)
class Outlook:
    """Every array has an entry for each customer. Amounts are after margin.

    Attributes
    ----------
    probability
        The chance of the outcome within the window, at the true rate.
    stake
        That chance times what the customer pays a month or, where no month is known, times their value.
    value
        The lifetime value, or a shop's expected spend.
    potential
        The value if they stay, which places them in the quadrants.
    worth
        What is won if an offer changes the outcome.
    offer_risk
        The chance of the outcome within the months for which an offer holds.
    year_risk
        The chance of leaving within a year, or NaN where there is no curve.
    """

    probability: Array
    value_at_risk: Array
    value: Array
    potential: Array
    worth: Array
    offer_risk: Array
    year_risk: Array

    def to_frame(self, rows: Array) -> pd.DataFrame:
        return pd.DataFrame(
            {field.name: getattr(self, field.name) for field in fields(self)}, index=rows
        )


def survival_outlook(
    probability: Array, monthly: Array, multiples: UnitValues, assumptions: Assumptions
) -> Outlook:
    """For customers who pay until they leave."""
    return Outlook(
        probability=probability,
        value_at_risk=probability * monthly,
        value=monthly * multiples.value,
        potential=monthly * discount_factors(assumptions).sum(),
        worth=monthly * multiples.worth,
        offer_risk=multiples.offer_risk,
        year_risk=multiples.year_risk,
    )


def fixed_value_outlook(probability: Array, value: Array) -> Outlook:
    """For a value that is won or lost whole: that of a gain, or a lifetime amount that the analyst gave."""
    return Outlook(
        probability, probability * value, value, value, value, probability, _unknown(probability)
    )


def pause_outlook(probability: Array, monthly: Array, assumptions: Assumptions) -> Outlook:
    """For customers who come back, so that a pause costs one month."""
    value = monthly * discount_factors(assumptions).sum()
    return Outlook(
        probability,
        probability * monthly,
        value,
        value,
        monthly,
        probability,
        _unknown(probability),
    )


def spend_outlook(
    probability: Array, monthly: Array, spend: ExpectedSpend, margin: float
) -> Outlook:
    """For a shop's customers, who are worth less, but not nothing, after a window without a purchase."""
    return Outlook(
        probability=probability,
        value_at_risk=probability * monthly,
        value=margin * spend.total,
        potential=margin * spend.if_buying,
        worth=margin * (spend.if_buying - spend.if_silent),
        offer_risk=probability,
        year_risk=_unknown(probability),
    )


def _unknown(like: Array) -> Array:
    return np.full(len(like), np.nan)
