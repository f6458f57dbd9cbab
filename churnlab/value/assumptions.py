"""What the analyst tells us about money. Nothing here is learned from the file."""

from typing import Literal

from pydantic import Field

from churnlab.record import Record

Period = Literal["monthly", "yearly", "lifetime"]


class ValueSource(Record):
    """Where a customer's amount comes from: the sum of some columns, or a constant.

    With `band_amounts`, the columns hold band numbers from 0, and each band stands for that amount. With `price`,
    they hold a count, such as items a month.
    """

    columns: tuple[str, ...] = ()
    band_amounts: tuple[float, ...] = ()
    constant: float | None = Field(None, gt=0)
    price: float | None = Field(None, gt=0)
    period: Period = "monthly"


class Assumptions(Record):
    source: ValueSource | None = None
    currency: str = ""
    margin: float | None = Field(None, gt=0, le=1)
    horizon_months: int = Field(36, ge=1, le=600)
    monthly_discount: float = Field(0.008, ge=0, le=1)
    tenure_column: str | None = None
    window_months: float = Field(12.0, gt=0)
    true_rate: float | None = Field(None, gt=0, lt=1)
    value_percentile: int = Field(70, ge=1, le=99)
    risk_cutoff: float | None = Field(None, gt=0, lt=1)

    @property
    def measure(self) -> str:
        return "revenue" if self.margin is None else "profit"
