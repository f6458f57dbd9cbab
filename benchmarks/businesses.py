"""Simulated subscription businesses whose futures are known exactly. Nothing here uses churnlab."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
AS_OF = pd.Timestamp("2025-06-30")
MONTH = 365.25 / 12
HISTORY_DAYS = 4 * 365
DISCOUNT = 1.008 ** -np.arange(1.0, 37)
_MONTH_ENDS = np.linspace(MONTH, 36 * MONTH, 36, dtype=np.float64)
_DAYS = np.arange(1, HISTORY_DAYS + 37 * 31)

# A day's hazard by the days as a customer, as a multiple of the usual one: for monthly payers, and for yearly payers.
_AT_RENEWAL = np.where((_DAYS % 365 == 0), 300.0, 0.15)
SHAPES: dict[str, tuple[Numbers, Numbers]] = {
    "steady": (np.ones(len(_DAYS)), np.full(len(_DAYS), 0.5)),
    "falling": (0.6 + 3 * np.exp(-_DAYS / 120), 0.3 + 1.5 * np.exp(-_DAYS / 120)),
    "rising": (0.3 + _DAYS / 500, 0.15 + _DAYS / 1000),
    "renewals": (np.ones(len(_DAYS)), _AT_RENEWAL),
}
# From an even draw between 0 and 1 to how long ago a customer joined, as a share of the history.
GROWTH: dict[str, Callable[[Numbers], Numbers]] = {
    "level": lambda draw: draw,
    "growing": lambda draw: -np.log1p(-draw * (1 - np.exp(-3))) / 3,
    "shrinking": lambda draw: 1 + np.log1p(-draw * (1 - np.exp(-3))) / 3,
}


@dataclass(frozen=True)
class Business:
    """The `export` as of AS_OF, and each customer's true curve: `daily` times the row of `shapes` that they are on."""

    export: pd.DataFrame
    age: NDArray[np.int64]
    lifetime: NDArray[np.int64]
    daily: Numbers
    yearly: NDArray[np.int64]
    shapes: Numbers

    @property
    def active(self) -> NDArray[np.bool_]:
        return self.lifetime > self.age

    def survival(self, days: Numbers) -> Numbers:
        """Each customer's chance of still being there so many days after AS_OF, had they been active then."""
        cumulative = np.column_stack([np.zeros(2), self.shapes.cumsum(axis=1)])
        later = cumulative[self.yearly[:, None], self.age[:, None] + np.round(days).astype(int)]
        return np.asarray(
            np.exp(-self.daily[:, None] * (later - cumulative[self.yearly, self.age][:, None]))
        )

    def leavers(self, days: float) -> float:
        return float((1 - self.survival(np.array([days]))[self.active]).sum())

    def values(self) -> Numbers:
        return np.asarray(self.export["mrr"].to_numpy() * (self.survival(_MONTH_ENDS) @ DISCOUNT))

    def profits(self, acceptance: float, offer: float, contact: float, months: int = 3) -> Numbers:
        """What contacting each customer is truly expected to earn."""
        survival = self.survival(_MONTH_ENDS)
        held = survival[:, months - 1 : months]
        if_kept = self.export["mrr"].to_numpy() * (np.minimum(survival / held, 1) @ DISCOUNT)
        risk = 1 - held[:, 0]
        return np.asarray(
            acceptance * (if_kept - self.values())
            - offer * (1 - risk + acceptance * risk)
            - contact
        )

    def tenure_table(self) -> pd.DataFrame:
        """The same customers without dates: the whole months that each has stayed, and a flag."""
        months = (np.minimum(self.lifetime, self.age) / MONTH).astype(int)
        flag = np.where(self.active, "No", "Yes")
        return self.export.drop(columns=["start_date", "cancel_date"]).assign(
            tenure_months=months, churn=flag
        )

    def invoices(self) -> pd.DataFrame:
        """An invoice at the start of each month or year, for as long as a customer stays."""
        months = np.where(self.yearly, 12, 1)
        counts = (np.minimum(self.lifetime - 1, self.age) // (MONTH * months)).astype(int) + 1
        who = np.repeat(np.arange(len(counts)), counts)
        number = np.arange(len(who)) - np.repeat(counts.cumsum() - counts, counts)
        days = np.floor(number * months[who] * MONTH) - self.age[who]
        return pd.DataFrame(
            {
                "customer_id": self.export["customer_id"].to_numpy()[who],
                "invoice_date": AS_OF + pd.to_timedelta(days, "D"),
                "amount": (self.export["mrr"].to_numpy() * months)[who],
            }
        )


def simulate_business(
    customers: int = 8000, shape: str = "falling", growth: str = "level", seed: int = 0
) -> Business:
    """Risk depends on the plan, the channel and a score, and more than doubles where two of those meet."""
    rng = np.random.default_rng(seed)
    age = (
        (GROWTH[growth](rng.random(customers)) * HISTORY_DAYS)
        .astype(np.int64)
        .clip(0, HISTORY_DAYS - 1)
    )
    plan = rng.choice(3, customers, p=[0.5, 0.35, 0.15])
    channel = rng.choice(3, customers)
    yearly = (rng.random(customers) < 0.35).astype(np.int64)
    fit = rng.normal(size=customers).round(2)
    seats = 1 + rng.poisson(plan)
    effect = np.array([0.3, 0, -0.5])[plan] + np.array([0, 0.3, -0.4])[channel] - 0.45 * fit
    daily = 0.022 / MONTH * np.exp(effect + 0.8 * ((plan == 1) & (channel == 1)))
    shapes = np.array(SHAPES[shape])
    threshold = rng.exponential(size=customers) / daily
    by_billing = [np.searchsorted(row, threshold) + 1 for row in shapes.cumsum(axis=1)]
    lifetime = np.choose(yearly, by_billing)
    start = AS_OF - pd.to_timedelta(age, "D")
    export = pd.DataFrame(
        {
            "customer_id": np.char.add("C", np.arange(customers).astype(str)),
            "start_date": start,
            "cancel_date": (start + pd.to_timedelta(lifetime, "D")).where(lifetime <= age),
            "plan": np.array(["Basic", "Plus", "Team"])[plan],
            "billing": np.array(["Monthly", "Yearly"])[yearly],
            "channel": np.array(["Organic", "Ads", "Referral"])[channel],
            "fit_score": fit,
            "seats": seats,
            "mrr": np.array([15, 25, 40])[plan] * seats,
        }
    )
    return Business(export, age, lifetime, daily, yearly, shapes)
