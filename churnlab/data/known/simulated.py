"""Simulated customers to try the dashboard on: a plain table, and subscriptions with dates.

The order of the random draws decides the data, on which tests and documented figures rest.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from churnlab.record import Array

SAMPLE_NAME = "Simulated sample"
DATED_SAMPLE_NAME = "Simulated subscriptions"
# The name of the ID column, by which the subscriptions are recognised as simulated.
DATED_SAMPLE_ID = "Simulated subscriber"

_EXPORT_DAY = np.datetime64("2026-06-30")
# The history is three years long. Its days reach into a 37th month of 30.4 days.
_HISTORY_DAYS = 1096
_HISTORY_MONTHS = 37
_DAYS_PER_MONTH = 30.4


def simulate_customers(rows: int = 5000, seed: int = 0) -> pd.DataFrame:
    """Simulate a table of customers with three planted segments and a churn flag.

    The segments are newcomers on light plans, settled families, and heavy users. Each list of
    three below has their values in that order. Region has no effect on churn.
    """
    rng = np.random.default_rng(seed)
    segment = rng.choice(3, rows, p=[0.42, 0.35, 0.23])

    def by_segment(values: list[float]) -> Array:
        return np.array(values)[segment]

    def draw_number(medians: list[float], spread: float) -> Array:
        return by_segment(medians) * rng.lognormal(0, spread, rows)

    def draw_category(options: list[str], shares: list[list[float]]) -> Array:
        # Inverse transform sampling: count the cumulative shares that a uniform draw exceeds.
        thresholds = np.cumsum(shares, axis=1)[segment, :-1]
        return np.array(options)[(rng.random((rows, 1)) > thresholds).sum(axis=1)]

    months = np.ceil(draw_number([8, 46, 22], 0.35)).clip(1, 96)
    bill = draw_number([28, 62, 98], 0.2)
    contract = draw_category(
        ["Monthly", "One year", "Two years"],
        shares=[[0.85, 0.12, 0.03], [0.1, 0.3, 0.6], [0.55, 0.35, 0.1]],
    )
    payment = draw_category(
        ["Card", "Direct debit", "Invoice"],
        shares=[[0.6, 0.1, 0.3], [0.15, 0.8, 0.05], [0.7, 0.2, 0.1]],
    )
    support_calls = rng.poisson(by_segment([1.0, 0.7, 1.9]))
    idle_days = np.round(draw_number([9, 5, 3], 0.7)).clip(0, 90)
    data_use = draw_number([6, 18, 55], 0.3)
    lines = 1 + rng.binomial(3, by_segment([0.03, 0.7, 0.15]))
    region = rng.choice(["North", "East", "South", "West"], rows)

    is_monthly = contract == "Monthly"
    log_odds = (
        -2.6
        + 1.2 * is_monthly
        + 1.5 * (support_calls >= 3)
        + 0.07 * idle_days
        - 0.02 * months
        + 0.6 * (payment == "Invoice")
        + 1.1 * (is_monthly & (bill > 85))
    )
    has_left = rng.random(rows) < expit(log_odds)
    return pd.DataFrame(
        {
            "Simulated customer": _simulated_ids(rows),
            "Contract": contract,
            "Months as customer": months.astype(int),
            "Monthly bill": bill.round(2),
            "Data use in GB": data_use.round(1),
            "Lines": lines,
            "Support calls": support_calls,
            "Days since last use": idle_days.astype(int),
            "Payment": payment,
            "Region": region,
            "Churn": np.where(has_left, "Yes", "No"),
        }
    )


def simulate_subscriptions(rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Simulate three years of a billing export, with each subscription's start and cancel date.

    The risk depends on the plan and the channel. It is highest in a monthly payer's first months,
    and at a yearly payer's renewals.
    """
    rng = np.random.default_rng(seed)
    age_days = rng.integers(0, _HISTORY_DAYS, rows)
    plan = rng.choice(3, rows, p=[0.55, 0.33, 0.12])
    is_yearly = rng.random(rows) < 0.3
    channel = rng.choice(4, rows, p=[0.4, 0.25, 0.2, 0.15])
    seats = 1 + rng.poisson(np.array([0.2, 1.5, 5])[plan])

    # The hazard has a row for each customer, and a column for each month of their tenure.
    base_risk = 0.022 * np.array([1.4, 0.9, 0.5])[plan] * np.array([1.0, 1.2, 0.5, 2.2])[channel]
    month = np.arange(1, _HISTORY_MONTHS + 1)
    # The curves multiply the base risk. A yearly payer mostly leaves in a month of renewal.
    yearly_curve = np.where(month % 12 == 0, 9, 0.1)
    monthly_curve = 1 + 2 * np.exp(-month / 3)
    hazard = base_risk[:, None] * np.where(is_yearly[:, None], yearly_curve, monthly_curve)
    would_leave = rng.random(hazard.shape) < hazard

    month_of_leaving = would_leave.argmax(axis=1) + 1
    days_to_leaving = np.round(month_of_leaving * _DAYS_PER_MONTH)
    has_left = would_leave.any(axis=1) & (days_to_leaving <= age_days)
    start = _EXPORT_DAY - age_days.astype("timedelta64[D]")
    end = start + np.where(has_left, days_to_leaving, np.nan).astype("timedelta64[D]")
    fees = np.array([12, 19, 24])[plan] * seats * np.where(is_yearly, 0.85, 1)
    return pd.DataFrame(
        {
            DATED_SAMPLE_ID: _simulated_ids(rows),
            "Start date": start,
            "Cancel date": end,
            "Plan": np.array(["Basic", "Plus", "Team"])[plan],
            "Billing": np.where(is_yearly, "Yearly", "Monthly"),
            "Channel": np.array(["Organic", "Search ads", "Referral", "Social ads"])[channel],
            "Seats": seats,
            "Monthly fee": [f"${fee:.2f}" for fee in fees],
        }
    )


def _simulated_ids(rows: int) -> list[str]:
    return [f"SIM-{number:06d}" for number in range(1, rows + 1)]


# The samples that the Data page offers, by name.
SAMPLES = {SAMPLE_NAME: simulate_customers, DATED_SAMPLE_NAME: simulate_subscriptions}
