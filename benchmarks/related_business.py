"""A simulated subscription business with logins, tickets and invoices, whose true risks are known.

Nothing here uses churnlab. A customer's risk depends on their plan and on two hidden traits. The
first shows in how often they log in, and the second in how often that is from a phone. Tickets and
invoices say nothing that the plan does not.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

AS_OF = pd.Timestamp("2025-06-30")
HISTORY_DAYS = 3 * 365
_MONTHLY_HAZARD = 0.025
_TICKETS_A_YEAR = 2


@dataclass(frozen=True)
class RelatedBusiness:
    """The `tables` that a business would export, and each customer's true daily `hazard`."""

    tables: dict[str, pd.DataFrame]
    hazard: NDArray[np.float64]


def simulate_related_business(customers: int, logins: int, seed: int = 0) -> RelatedBusiness:
    """Simulate some customers, with about so many logins in all."""
    rng = np.random.default_rng(seed)
    age = rng.integers(0, HISTORY_DAYS, customers)
    plan = rng.choice(3, customers, p=[0.5, 0.35, 0.15])
    engagement = rng.normal(size=customers)
    mobility = rng.normal(size=customers)
    log_ratio = np.array([0.3, 0, -0.5])[plan] - 0.7 * engagement + 0.4 * mobility
    hazard = _MONTHLY_HAZARD / 30 * np.exp(log_ratio)
    lifetime = np.ceil(rng.exponential(1 / hazard)).astype(int)
    days_active = np.minimum(lifetime, age + 1)
    ids = pd.Categorical(np.char.add("C", np.arange(customers).astype(str)))
    start = AS_OF - pd.to_timedelta(age, "D")
    fee = np.array([15, 25, 40])[plan]

    def events(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], pd.DatetimeIndex]:
        """Spread each customer's events over their time, and sort all of them by their moments."""
        owner = np.repeat(np.arange(customers), counts)
        seconds = (rng.random(len(owner)) * days_active[owner] * 86_400).astype("timedelta64[s]")
        moments = start.to_numpy("datetime64[s]")[owner] + seconds
        order = np.argsort(moments)
        return owner[order], pd.DatetimeIndex(moments[order])

    def pick(values: list[str], codes: NDArray[np.int64]) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, values)

    subscriptions = {
        "customer_id": ids,
        "start_date": start,
        "cancel_date": (start + pd.to_timedelta(lifetime, "D")).where(lifetime <= age),
        "plan": pick(["Basic", "Plus", "Team"], plan),
        "region": pick(["North", "South", "East"], rng.choice(3, customers)),
        "mrr": fee,
    }
    activity = days_active * np.exp(0.6 * engagement)
    owner, moments = events(rng.poisson(logins * activity / activity.sum()))
    is_phone = rng.random(len(owner)) < 1 / (1 + np.exp(1 - mobility[owner]))
    login_rows = {
        "customer_id": ids[owner],
        "login_time": moments,
        "device": pick(["Desktop", "Tablet", "Phone"], np.where(is_phone, 2, owner % 5 == 0)),
        "minutes": rng.integers(1, 60, len(owner)),
    }
    owner, moments = events(rng.poisson(_TICKETS_A_YEAR * days_active / 365))
    tickets = {
        "ticket_id": np.arange(len(owner)),
        "customer_id": ids[owner],
        "opened_date": moments.normalize(),
        "priority": pick(["Low", "Normal", "High"], rng.choice(3, len(owner))),
    }
    owner, moments = events(rng.poisson(days_active / 91))
    invoices = {
        "invoice_id": np.arange(len(owner)),
        "customer_id": ids[owner],
        "invoice_date": moments.normalize(),
        "amount": 3 * fee[owner],
    }
    columns = {
        "subscriptions": subscriptions,
        "logins": login_rows,
        "tickets": tickets,
        "invoices": invoices,
    }
    return RelatedBusiness({name: pd.DataFrame(own) for name, own in columns.items()}, hazard)
