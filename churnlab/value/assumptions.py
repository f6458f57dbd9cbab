"""What the analyst says about money. Nothing here is learned from the file.

These records are stored with a dataset, so their field names are part of the workspace format.
"""

from typing import Annotated, Final, Literal

from pydantic import Field

from churnlab.data.value_readings import ValueChoices
from churnlab.record import Record

# The time that a customer's amount pays for.
AmountPeriod = Literal["monthly", "yearly", "lifetime"]

EVER: Final = "ever"
# The number of months within which a table's leavers left, or EVER if they left at any time.
LeftWithin = Annotated[float, Field(gt=0, le=600)] | Literal["ever"]


class AmountSource(Record):
    """Where each customer's amount comes from: the sum of some columns, or one constant.

    Attributes
    ----------
    columns
        The columns that are added up.
    band_amounts
        If given, the columns hold band numbers from 0, and these are the amounts that the bands
        stand for.
    constant
        One amount for every customer, in place of columns.
    price
        If given, the columns hold a count, such as items a month, and this is the price of one.
    period
        The time that the amount pays for.
    """

    columns: tuple[str, ...] = ()
    band_amounts: tuple[float, ...] = ()
    constant: float | None = Field(None, gt=0)
    price: float | None = Field(None, gt=0)
    period: AmountPeriod = "monthly"


class Assumptions(Record):
    """The analyst's settings that turn probabilities into money.

    Attributes
    ----------
    source
        Where each customer's amount comes from, or None if that is not known yet.
    currency
        The sign or code that is written before amounts.
    margin
        The share of an amount that is profit. With None, all figures are revenue.
    horizon_months
        The number of months that a lifetime value covers.
    monthly_discount
        The discount rate for each month that a payment lies ahead.
    tenure_column
        The column that says how long each has been a customer, if the analyst chose one.
    left_within
        The months within which a table's leavers left, EVER, or None if nobody has said.
    kept_months
        The number of months for which an accepted offer keeps a customer.
    spend_days
        For a shop, the number of days of future spend that make up a customer's value.
    true_rate
        The outcome's rate in the real population, if the file is oversampled. Where `left_within`
        is EVER, it is the churn rate for one month.
    value_percentile
        The percentile above which a customer counts as of high value.
    risk_cutoff
        The probability from which a risk counts as high. With None, it is `true_rate` or, failing
        that, the file's base rate.
    number_choices
        By column, the numbers that she says are missing or right. They repeat those of the
        dataset's current roles, so that amounts follow them without training again.
    """

    source: AmountSource | None = None
    currency: str = ""
    margin: float | None = Field(None, gt=0, le=1)
    horizon_months: int = Field(36, ge=1, le=600)
    monthly_discount: float = Field(0.008, ge=0, le=1)
    tenure_column: str | None = None
    left_within: LeftWithin | None = None
    kept_months: int = Field(3, ge=1, le=120)
    spend_days: int = Field(365, ge=1, le=3650)
    true_rate: float | None = Field(None, gt=0, lt=1)
    value_percentile: int = Field(70, ge=1, le=99)
    risk_cutoff: float | None = Field(None, gt=0, lt=1)
    number_choices: dict[str, ValueChoices] = Field({}, exclude_if=lambda choices: not choices)

    @property
    def measure_name(self) -> str:
        """The word for what customers' amounts measure: "profit" with a margin, else "revenue"."""
        return "revenue" if self.margin is None else "profit"

    @property
    def earnings_name(self) -> str:
        """The word for a campaign's net gain: "profit" with a margin, else "net revenue"."""
        return "net revenue" if self.margin is None else "profit"
