"""Simulated subscription businesses whose futures are known exactly.

Nothing here uses churnlab, so that its forecasts can be held against an independent truth.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

# The day of every export. The first customers joined HISTORY_DAYS before it.
AS_OF = pd.Timestamp("2025-06-30")
HISTORY_DAYS = 4 * 365
MONTH_DAYS = 365.25 / 12

# A customer's value covers 36 months, discounted by 0.8% a month.
_VALUE_MONTHS = 36
_DISCOUNT_FACTORS = 1.008 ** -np.arange(1.0, _VALUE_MONTHS + 1)
_MONTH_ENDS = np.linspace(MONTH_DAYS, _VALUE_MONTHS * MONTH_DAYS, _VALUE_MONTHS, dtype=np.float64)

# Every tenure in days that a customer can reach within those months.
_TENURES = np.arange(1, HISTORY_DAYS + (_VALUE_MONTHS + 1) * 31)
# How a day's hazard depends on the tenure, as a multiple of the customer's base hazard. Each shape
# has a curve for those who pay monthly, and one for those who pay yearly.
HAZARD_SHAPES: dict[str, tuple[Numbers, Numbers]] = {
    "steady": (np.ones(len(_TENURES)), np.full(len(_TENURES), 0.5)),
    "falling": (0.6 + 3 * np.exp(-_TENURES / 120), 0.3 + 1.5 * np.exp(-_TENURES / 120)),
    "rising": (0.3 + _TENURES / 500, 0.15 + _TENURES / 1000),
    "renewals": (np.ones(len(_TENURES)), np.where(_TENURES % 365 == 0, 300.0, 0.15)),
}
# Each turns a uniform draw into how long ago a customer joined, as a share of the history.
GROWTH_PATTERNS: dict[str, Callable[[Numbers], Numbers]] = {
    "level": lambda draw: draw,
    "growing": lambda draw: -np.log1p(-draw * (1 - np.exp(-3))) / 3,
    "shrinking": lambda draw: 1 + np.log1p(-draw * (1 - np.exp(-3))) / 3,
}


@dataclass(frozen=True)
class Business:
    """A simulated business: what it would export, and the truth about each customer.

    Attributes
    ----------
    export : DataFrame
        A row for each subscription as of `AS_OF`, with its start date and any cancellation date.
    age : ndarray
        The days from each customer's start to `AS_OF`.
    lifetime : ndarray
        The days from each customer's start until they leave, which may be after `AS_OF`.
    base_hazard : ndarray
        Each customer's hazard per day, before it is multiplied by their row of `hazard_shapes`.
    yearly : ndarray
        1 for a customer who pays yearly, and 0 for one who pays monthly.
    hazard_shapes : ndarray
        One of `HAZARD_SHAPES`, with a row for each value of `yearly`.
    """

    export: pd.DataFrame
    age: NDArray[np.int64]
    lifetime: NDArray[np.int64]
    base_hazard: Numbers
    yearly: NDArray[np.int64]
    hazard_shapes: Numbers

    @property
    def active(self) -> NDArray[np.bool_]:
        """Whether each customer is still there on `AS_OF`."""
        return self.lifetime > self.age

    def survival(self, days: Numbers) -> Numbers:
        """Return each customer's chance of staying for so many `days`, if active on `AS_OF`."""
        cumulative = np.column_stack([np.zeros(2), self.hazard_shapes.cumsum(axis=1)])
        until_now = cumulative[self.yearly, self.age]
        later_ages = self.age[:, None] + np.round(days).astype(int)
        until_then = cumulative[self.yearly[:, None], later_ages]
        return np.asarray(np.exp(-self.base_hazard[:, None] * (until_then - until_now[:, None])))

    def leavers(self, days: float) -> float:
        """Return how many of the active customers are expected to leave within so many days."""
        survival = self.survival(np.array([days]))[self.active]
        return float((1 - survival).sum())

    def values(self) -> Numbers:
        """Return each customer's true lifetime value."""
        return self._discounted_revenue(self.survival(_MONTH_ENDS))

    def profits(self, acceptance: float, offer: float, contact: float, months: int = 3) -> Numbers:
        """Return what contacting each customer is truly expected to earn.

        A share `acceptance` of those who would leave take the offer, which keeps them for `months`.
        Those who would stay take it anyway. `offer` and `contact` are the costs.
        """
        survival = self.survival(_MONTH_ENDS)
        stays_anyway = survival[:, months - 1]
        survival_if_kept = np.minimum(survival / stays_anyway[:, None], 1)
        gain = acceptance * (self._discounted_revenue(survival_if_kept) - self.values())
        risk = 1 - stays_anyway
        takes_offer = 1 - risk + acceptance * risk
        return np.asarray(gain - offer * takes_offer - contact)

    def tenure_table(self) -> pd.DataFrame:
        """Return the same customers without dates, but with whole months of tenure and a flag."""
        months = (np.minimum(self.lifetime, self.age) / MONTH_DAYS).astype(int)
        flag = np.where(self.active, "No", "Yes")
        without_dates = self.export.drop(columns=["start_date", "cancel_date"])
        return without_dates.assign(tenure_months=months, churn=flag)

    def invoices(self) -> pd.DataFrame:
        """Return an invoice at the start of each month or year, for as long as a customer stays."""
        billing_months = np.where(self.yearly, 12, 1)
        last_billed_day = np.minimum(self.lifetime - 1, self.age)
        counts = (last_billed_day // (MONTH_DAYS * billing_months)).astype(int) + 1
        customer = np.repeat(np.arange(len(counts)), counts)
        # Each customer's invoices are numbered from 0.
        number = np.arange(len(customer)) - np.repeat(counts.cumsum() - counts, counts)
        days_from_start = np.floor(number * billing_months[customer] * MONTH_DAYS)
        return pd.DataFrame(
            {
                "customer_id": self.export["customer_id"].to_numpy()[customer],
                "invoice_date": AS_OF + pd.to_timedelta(days_from_start - self.age[customer], "D"),
                "amount": (self.export["mrr"].to_numpy() * billing_months)[customer],
            }
        )

    def _discounted_revenue(self, monthly_survival: Numbers) -> Numbers:
        return np.asarray(self.export["mrr"].to_numpy() * (monthly_survival @ _DISCOUNT_FACTORS))


def simulate_business(
    customers: int = 8000, shape: str = "falling", growth: str = "level", seed: int = 0
) -> Business:
    """Simulate a business with one of `HAZARD_SHAPES` and one of `GROWTH_PATTERNS`.

    A customer's risk depends on the plan, the channel and a score. It more than doubles for the
    Plus plan sold through ads, so a model has an interaction to find.
    """
    rng = np.random.default_rng(seed)
    share_of_history = GROWTH_PATTERNS[growth](rng.random(customers))
    age = (share_of_history * HISTORY_DAYS).astype(np.int64).clip(0, HISTORY_DAYS - 1)
    plan = rng.choice(3, customers, p=[0.5, 0.35, 0.15])
    channel = rng.choice(3, customers)
    yearly = (rng.random(customers) < 0.35).astype(np.int64)
    fit_score = rng.normal(size=customers).round(2)
    seats = 1 + rng.poisson(plan)

    plan_effect = np.array([0.3, 0, -0.5])[plan]
    channel_effect = np.array([0, 0.3, -0.4])[channel]
    interaction = 0.8 * ((plan == 1) & (channel == 1))
    log_hazard_ratio = plan_effect + channel_effect - 0.45 * fit_score + interaction
    base_hazard = 0.022 / MONTH_DAYS * np.exp(log_hazard_ratio)

    # A customer leaves on the day on which their cumulative hazard reaches an exponential draw.
    hazard_shapes = np.array(HAZARD_SHAPES[shape])
    threshold = rng.exponential(size=customers) / base_hazard
    lifetime_by_billing = [
        np.searchsorted(cumulative, threshold) + 1 for cumulative in hazard_shapes.cumsum(axis=1)
    ]
    lifetime = np.choose(yearly, lifetime_by_billing)

    start = AS_OF - pd.to_timedelta(age, "D")
    export = pd.DataFrame(
        {
            "customer_id": np.char.add("C", np.arange(customers).astype(str)),
            "start_date": start,
            "cancel_date": (start + pd.to_timedelta(lifetime, "D")).where(lifetime <= age),
            "plan": np.array(["Basic", "Plus", "Team"])[plan],
            "billing": np.array(["Monthly", "Yearly"])[yearly],
            "channel": np.array(["Organic", "Ads", "Referral"])[channel],
            "fit_score": fit_score,
            "seats": seats,
            "mrr": np.array([15, 25, 40])[plan] * seats,
        }
    )
    return Business(export, age, lifetime, base_hazard, yearly, hazard_shapes)
