"""The simulated files on which `benchmarks.features` times every feature."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.million import wide_customers
from benchmarks.moving_business import simulate_moving_business
from churnlab.data.known.simulated import simulate_customers

_WIDE_COLUMNS = 1500
_DAYS_BETWEEN_EXPORTS = 122


class Exports(NamedTuple):
    """One business's `first` and `later` export, each a few tables by name, and how to read them.

    `options` are the arguments that `churnlab train` needs for these files.
    """

    first: dict[str, pd.DataFrame]
    later: dict[str, pd.DataFrame]
    options: tuple[object, ...] = ()


def flagged_table(rows: int, columns: int = 11) -> Exports:
    """Simulate a table with a flag. In the later one, the same active customers have a new flag."""
    if columns == 50:
        first = wide_customers(rows, seed=20)
    else:
        first = simulate_customers(rows, 20).rename(columns={"Simulated customer": "Customer ID"})
        shape = (rows, columns - first.shape[1])
        amounts = np.random.default_rng(0).lognormal(size=shape).round(2)
        first = first.join(pd.DataFrame(amounts).add_prefix("Amount "))
    stayers = first[first["Churn"] == "No"]
    # New customers take the leavers' places, so that the model still fits the later file.
    later = first.assign(**{"Customer ID": first["Customer ID"] + "N"})
    later.loc[later.index[: len(stayers)], "Customer ID"] = stayers["Customer ID"].to_numpy()
    return Exports({"customers": first}, {"customers": later}, ("--left-within", 3))


def subscriptions(customers: int) -> Exports:
    """Simulate subscriptions with their logins, and the same four months later."""
    business = simulate_moving_business(customers, seed=20)
    first, later = (
        {"subscriptions": business.export(month), "logins": business.logins(month)}
        for month in (12, 16)
    )
    return Exports(first, later)


def simulate_shop(customers: int) -> pd.DataFrame:
    """Simulate two years of purchases. Each customer has a pace, and may stop for good."""
    rng = np.random.default_rng(0)
    first_day = rng.integers(0, 730, customers)
    last_day = np.minimum(first_day + rng.exponential(300, customers), 730)
    counts = 1 + rng.poisson((last_day - first_day) / rng.uniform(15, 120, customers))
    buyer = np.repeat(np.arange(customers), counts)
    days = pd.to_timedelta(rng.uniform(first_day[buyer], last_day[buyer]).astype(int), "D")
    amounts = rng.gamma(2, 20, len(buyer)).round(2)
    return pd.DataFrame(
        {"customer_id": buyer + 1, "date": pd.Timestamp("2024-01-01") + days, "amount": amounts}
    )


def shop(customers: int) -> Exports:
    """Simulate a log of purchases, and the same four months later."""
    log = simulate_shop(customers)
    cutoff = log["date"].max() - pd.Timedelta(days=_DAYS_BETWEEN_EXPORTS)
    return Exports({"orders": log[log["date"] <= cutoff]}, {"orders": log}, ("--window", 90))


def randomised_test(rows: int) -> pd.DataFrame:
    """Simulate a test of an offer that keeps every third leaver who has had it."""
    test = simulate_customers(rows, seed=22)
    rng = np.random.default_rng(0)
    test["Group"] = rng.choice(["Offer", "Control"], rows)
    is_kept = (test["Group"] == "Offer") & (rng.random(rows) < 1 / 3)
    return test.assign(Churn=test["Churn"].mask(is_kept, "No"))


# The columns of the benchmark's table.
INPUTS: dict[str, Callable[[], Exports]] = {
    "Small": partial(flagged_table, 5000),
    "Tall": partial(flagged_table, 100_000, columns=50),
    "Wide": partial(flagged_table, 2000, columns=_WIDE_COLUMNS),
    "Club": partial(subscriptions, 5000),
    "Large club": partial(subscriptions, 200_000),
    "Shop": partial(shop, 5000),
    "Large shop": partial(shop, 200_000),
}
