"""Simulated customers to try the dashboard on: a table with three planted kinds of customer, and one with dates."""

import numpy as np
import pandas as pd
from scipy.special import expit

from churnlab.record import Array

SAMPLE_NAME = "Simulated sample"
DATED_SAMPLE_NAME = "Simulated subscriptions"
DATED_SAMPLE_ID = "Simulated subscriber"
_SAMPLE_DAY = np.datetime64("2026-06-30")


def simulate_customers(rows: int = 5000, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    # Newcomers on light plans, settled families, and heavy users.
    kind = rng.choice(3, rows, p=[0.42, 0.35, 0.23])

    def around(means: list[float], spread: float) -> Array:
        return np.array(means)[kind] * rng.lognormal(0, spread, rows)

    def pick(options: list[str], shares: list[list[float]]) -> Array:
        return np.array(options)[
            (rng.random((rows, 1)) > np.cumsum(shares, axis=1)[kind, :-1]).sum(axis=1)
        ]

    months = np.ceil(around([8, 46, 22], 0.35)).clip(1, 96)
    bill = around([28, 62, 98], 0.2)
    contract = pick(
        ["Monthly", "One year", "Two years"],
        [[0.85, 0.12, 0.03], [0.1, 0.3, 0.6], [0.55, 0.35, 0.1]],
    )
    payment = pick(
        ["Card", "Direct debit", "Invoice"], [[0.6, 0.1, 0.3], [0.15, 0.8, 0.05], [0.7, 0.2, 0.1]]
    )
    calls = rng.poisson(np.array([1.0, 0.7, 1.9])[kind])
    idle = np.round(around([9, 5, 3], 0.7)).clip(0, 90)
    monthly = contract == "Monthly"
    logit = (
        -2.6
        + 1.2 * monthly
        + 1.5 * (calls >= 3)
        + 0.07 * idle
        - 0.02 * months
        + 0.6 * (payment == "Invoice")
        + 1.1 * (monthly & (bill > 85))
    )
    return pd.DataFrame(
        {
            "Simulated customer": [f"SIM-{number:06d}" for number in range(1, rows + 1)],
            "Contract": contract,
            "Months as customer": months.astype(int),
            "Monthly bill": bill.round(2),
            "Data use in GB": around([6, 18, 55], 0.3).round(1),
            "Lines": 1 + rng.binomial(3, np.array([0.03, 0.7, 0.15])[kind]),
            "Support calls": calls,
            "Days since last use": idle.astype(int),
            "Payment": payment,
            "Region": rng.choice(["North", "East", "South", "West"], rows),
            "Churn": np.where(rng.random(rows) < expit(logit), "Yes", "No"),
        }
    )


def simulate_subscriptions(rows: int = 4000, seed: int = 0) -> pd.DataFrame:
    """Three years of a simulated billing export. Risk is highest in the first months, and at a yearly renewal."""
    rng = np.random.default_rng(seed)
    age = rng.integers(0, 1096, rows)
    plan = rng.choice(3, rows, p=[0.55, 0.33, 0.12])
    yearly = rng.random(rows) < 0.3
    channel = rng.choice(4, rows, p=[0.4, 0.25, 0.2, 0.15])
    seats = 1 + rng.poisson(np.array([0.2, 1.5, 5])[plan])
    risk = 0.022 * np.array([1.4, 0.9, 0.5])[plan] * np.array([1.0, 1.2, 0.5, 2.2])[channel]
    month = np.arange(1, 38)
    shape = np.where(yearly[:, None], np.where(month % 12 == 0, 9, 0.1), 1 + 2 * np.exp(-month / 3))
    leaves = rng.random(shape.shape) < risk[:, None] * shape
    days = np.where(leaves.any(axis=1), np.round((leaves.argmax(axis=1) + 1) * 30.4), np.inf)
    start = _SAMPLE_DAY - age.astype("timedelta64[D]")
    end = start + np.where(days <= age, days, np.nan).astype("timedelta64[D]")
    return pd.DataFrame(
        {
            DATED_SAMPLE_ID: [f"SIM-{number:06d}" for number in range(1, rows + 1)],
            "Start date": start,
            "Cancel date": end,
            "Plan": np.array(["Basic", "Plus", "Team"])[plan],
            "Billing": np.where(yearly, "Yearly", "Monthly"),
            "Channel": np.array(["Organic", "Search ads", "Referral", "Social ads"])[channel],
            "Seats": seats,
            "Monthly fee": [
                f"${fee:.2f}"
                for fee in np.array([12, 19, 24])[plan] * seats * np.where(yearly, 0.85, 1)
            ],
        }
    )


SAMPLES = {SAMPLE_NAME: simulate_customers, DATED_SAMPLE_NAME: simulate_subscriptions}
