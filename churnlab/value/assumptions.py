"""What the analyst tells us about money. Nothing here is learned from the file."""

from typing import Annotated, Any, Final, Literal

from pydantic import Field, model_validator

from churnlab.record import Record

AmountPeriod = Literal["monthly", "yearly", "lifetime"]
EVER: Final = "ever"
# The months in which a table's leavers left, or EVER for at any time.
LeftWithin = Annotated[float, Field(gt=0, le=600)] | Literal["ever"]


class AmountSource(Record):
    """Where a customer's amount comes from: the sum of some columns, or a constant.

    With `band_amounts`, the columns hold band numbers from 0, and each band stands for that amount. With `price`,
    they hold a count, such as items a month.
    """

    columns: tuple[str, ...] = ()
    band_amounts: tuple[float, ...] = ()
    constant: float | None = Field(None, gt=0)
    price: float | None = Field(None, gt=0)
    period: AmountPeriod = "monthly"


class Assumptions(Record):
    """`kept_months` is how long an accepted offer keeps a customer. A shop's value is the spend in `spend_days`."""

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

    @model_validator(mode="before")
    @classmethod
    def _from_format_8(cls, stored: Any) -> Any:
        """Up to format 8 the window was `window_months`, and its default of 12 was nobody's answer."""
        if not isinstance(stored, dict) or "window_months" not in stored:
            return stored
        fields = dict(stored)
        months = fields.pop("window_months")
        return fields | {"left_within": None if months == 12 else months}

    @property
    def measure_name(self) -> str:
        return "revenue" if self.margin is None else "profit"

    @property
    def earnings_name(self) -> str:
        """What a campaign's value kept, less its costs, is called. Without a margin it is no profit."""
        return "net revenue" if self.margin is None else "profit"
