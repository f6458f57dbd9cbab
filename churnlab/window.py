"""The prediction window: the period of time that a probability covers."""

from dataclasses import dataclass
from typing import Self

# The length of an average month.
MONTH_DAYS = 365.25 / 12


@dataclass(frozen=True)
class Window:
    """A prediction window.

    A probability is the chance that a customer who is active now has the outcome within the window.

    Attributes
    ----------
    days : float
        The window's length. It has a fraction if the window was given in months.
    """

    days: float

    @classmethod
    def of_months(cls, months: float) -> Self:
        """Return a window of this many average months."""
        return cls(months * MONTH_DAYS)

    @property
    def months(self) -> float:
        """The length in average months."""
        return self.days / MONTH_DAYS

    @property
    def whole_days(self) -> int:
        """The length rounded to days, and at least one."""
        return max(round(self.days), 1)

    @property
    def length_text(self) -> str:
        """The length in words, such as "90 days", "3 months" or "1 month"."""
        whole_months = round(self.months)
        if whole_months and abs(self.months - whole_months) < 1e-9:
            return "1 month" if whole_months == 1 else f"{whole_months} months"
        return "1 day" if self.whole_days == 1 else f"{self.whole_days} days"

    @property
    def next_period_text(self) -> str:
        """The window as it lies ahead: "the next 90 days", or "the next month"."""
        return f"the next {self.length_text.removeprefix('1 ')}"

    @property
    def ahead_text(self) -> str:
        """The window as the end of a sentence, such as "in the next 90 days"."""
        return f"in {self.next_period_text}"
