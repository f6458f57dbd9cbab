"""What lies ahead of each customer, in money: their value, and how much of it is at risk.

There is one function for each way of valuing customers (`valuation.ValueBasis`). In all of them,
`probability` is each customer's chance of the outcome within the window, at the true rate, and
`monthly_amount` is what each pays a month, after margin.
"""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from churnlab.record import Array
from churnlab.value.assumptions import Assumptions
from churnlab.value.expected_spend import ExpectedSpend
from churnlab.value.lifetime_value import UnitValues, discount_factors


@dataclass(frozen=True)
class Outlook:
    """Customers' risks and values. Each array has an entry for each customer.

    Amounts are after margin. The field names are also the column names of `to_frame`.

    Attributes
    ----------
    probability
        The chance of the outcome within the window, at the true rate.
    value_at_risk
        That chance times what the customer pays a month or, for a fixed value, times that value.
    value
        The lifetime value, or a shop's expected spend.
    value_if_staying
        The value if the customer stays, which places them in the quadrants.
    worth
        What is gained if an offer changes the outcome.
    offer_risk
        The chance of the outcome within the months for which an offer holds.
    year_risk
        The chance of leaving within a year, or NaN where there is no survival curve.
    """

    probability: Array
    value_at_risk: Array
    value: Array
    value_if_staying: Array
    worth: Array
    offer_risk: Array
    year_risk: Array

    def to_frame(self, rows: Array) -> pd.DataFrame:
        """Return a table with a column for each field, indexed by the customers' dataset `rows`."""
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        return pd.DataFrame(columns, index=rows)


def survival_outlook(
    probability: Array, monthly_amount: Array, unit_values: UnitValues, assumptions: Assumptions
) -> Outlook:
    """Return the outlook of customers who pay until they leave.

    Their lifetime value is their monthly amount times the value that `unit_lifetime_values`
    computed for an amount of 1.
    """
    return Outlook(
        probability=probability,
        value_at_risk=probability * monthly_amount,
        value=monthly_amount * unit_values.value,
        value_if_staying=monthly_amount * discount_factors(assumptions).sum(),
        worth=monthly_amount * unit_values.worth,
        offer_risk=unit_values.offer_risk,
        year_risk=unit_values.year_risk,
    )


def fixed_value_outlook(probability: Array, value: Array) -> Outlook:
    """Return the outlook of customers whose `value` is won or lost as a whole.

    That holds where the outcome is a gain, and for a lifetime amount that the analyst gave.
    """
    return Outlook(
        probability=probability,
        value_at_risk=probability * value,
        value=value,
        value_if_staying=value,
        worth=value,
        offer_risk=probability,
        year_risk=np.full(len(probability), np.nan),
    )


def pause_outlook(probability: Array, monthly_amount: Array, assumptions: Assumptions) -> Outlook:
    """Return the outlook of customers who always come back, so that a pause costs one month."""
    value = monthly_amount * discount_factors(assumptions).sum()
    return Outlook(
        probability=probability,
        value_at_risk=probability * monthly_amount,
        value=value,
        value_if_staying=value,
        worth=monthly_amount,
        offer_risk=probability,
        year_risk=np.full(len(probability), np.nan),
    )


def spend_outlook(
    probability: Array, monthly_amount: Array, spend: ExpectedSpend, margin: float
) -> Outlook:
    """Return the outlook of a shop's customers, from their expected `spend` before `margin`.

    After a window without a purchase, such a customer is worth less, but still something.
    """
    return Outlook(
        probability=probability,
        value_at_risk=probability * monthly_amount,
        value=margin * spend.total,
        value_if_staying=margin * spend.if_buying,
        worth=margin * (spend.if_buying - spend.if_silent),
        offer_risk=probability,
        year_risk=np.full(len(probability), np.nan),
    )
