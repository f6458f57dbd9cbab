"""The period that a probability covers."""

from dataclasses import dataclass
from typing import Self

MONTH_DAYS = 365.25 / 12


@dataclass(frozen=True)
class Window:
    """A probability is the chance that a customer who is active now has the outcome within so many `days`."""

    days: float

    @classmethod
    def of_months(cls, months: float) -> Self:
        return cls(months * MONTH_DAYS)

    @property
    def months(self) -> float:
        return self.days / MONTH_DAYS

    @property
    def whole_days(self) -> int:
        return max(round(self.days), 1)

    @property
    def length_text(self) -> str:
        """The window in words, such as "90 days", "3 months" or "1 month"."""
        months = round(self.months)
        if months and abs(self.months - months) < 1e-9:
            return "1 month" if months == 1 else f"{months} months"
        return "1 day" if self.whole_days == 1 else f"{self.whole_days} days"

    @property
    def ahead_text(self) -> str:
        """The window as the end of a sentence, such as "in the next 90 days"."""
        return f"in the next {self.length_text.removeprefix('1 ')}"
