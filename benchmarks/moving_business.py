"""A simulated subscription business that is exported month after month.

Nothing here uses churnlab, so that its history can be held against an independent truth.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

# The day of the first export. Each later one is made on the last day of a month.
FIRST_EXPORT = pd.Timestamp("2023-06-30")
_DAYS_BEFORE = 3 * 365
_DAYS_AFTER = 2 * 365 + 2
_MONTHLY_HAZARD = 0.022
_MONTH_DAYS = 365.25 / 12
# After the shift, the customers who came by referral leave this many times as fast.
_SHIFT_FACTOR = 8
# The logarithms of the factors by which a plan and a channel change the risk.
_PLAN_RISKS = {"Basic": 0.4, "Plus": 0, "Team": -0.6}
_CHANNEL_RISKS = {"Organic": 0, "Ads": 0.4, "Referral": -0.8}


@dataclass(frozen=True)
class MovingBusiness:
    """Every customer who will ever join, with the days on which they leave and opt out.

    Attributes
    ----------
    truth : DataFrame
        The columns of an export, with every `cancel_date`, and each `opt_out_date` if there is one.
    """

    truth: pd.DataFrame

    @staticmethod
    def day(month: int) -> pd.Timestamp:
        """Return the day of the export that is made this many months after the first."""
        return FIRST_EXPORT + pd.offsets.MonthEnd(month)

    def export(self, month: int) -> pd.DataFrame:
        """Return the subscriptions as they are known on one export's day.

        An opt-out shows only in the export of its own month, so that it has to be remembered.
        """
        day = self.day(month)
        known = self.truth[self.truth["start_date"] <= day]
        is_new_opt_out = known["opt_out_date"].between(self.day(month - 1), day, "right")
        return known.drop(columns="opt_out_date").assign(
            cancel_date=known["cancel_date"].where(known["cancel_date"] <= day),
            opt_out=np.where(is_new_opt_out, "yes", "no"),
        )

    def opted_out(self, month: int) -> set[str]:
        """Return the IDs of those who have opted out by one export's day."""
        return set(self.truth["customer_id"][self.truth["opt_out_date"] <= self.day(month)])

    def active(self, day: pd.Timestamp) -> pd.DataFrame:
        """Return the customers of one day."""
        return self.truth[(self.truth["start_date"] <= day) & (self.truth["cancel_date"] > day)]

    def leavers(self, day: pd.Timestamp, days: int) -> pd.DataFrame:
        """Return those of a day's customers who leave within some days."""
        active = self.active(day)
        return active[active["cancel_date"] <= day + pd.Timedelta(days=days)]

    @staticmethod
    def daily_hazard(customers: pd.DataFrame) -> np.ndarray:
        """Return some customers' true rate of leaving a day, before any shift."""
        log_ratio = customers["plan"].map(_PLAN_RISKS) + customers["channel"].map(_CHANNEL_RISKS)
        log_ratio = log_ratio.astype(float) - 0.6 * customers["fit_score"]
        return np.asarray(_MONTHLY_HAZARD / _MONTH_DAYS * np.exp(log_ratio))

    def logins(self, month: int, per_customer: int = 12) -> pd.DataFrame:
        """Return the logins up to an export's day. They stop weeks before a customer leaves."""
        rng = np.random.default_rng(len(self.truth))
        rows = self.truth.loc[self.truth.index.repeat(per_customer)]
        last_day = self.day(0) + pd.Timedelta(days=_DAYS_AFTER)
        span = rows["cancel_date"].clip(upper=last_day) - rows["start_date"]
        days = (rows["start_date"] + span * rng.random(len(rows))).dt.floor("D")
        is_kept = (days <= self.day(month)) & (rows["cancel_date"] - days > pd.Timedelta(days=45))
        logins = pd.DataFrame({"account": rows["customer_id"], "login_date": days})
        logins["minutes"] = rng.integers(1, 60, len(rows))
        return logins[is_kept].sort_values("login_date", kind="stable", ignore_index=True)


def simulate_moving_business(
    customers: int = 5000, shift_month: int | None = None, seed: int = 0
) -> MovingBusiness:
    """Simulate five years of a business, whose risks change from one month on if that is given."""
    rng = np.random.default_rng(seed)
    start = np.sort(rng.integers(-_DAYS_BEFORE, _DAYS_AFTER, customers))
    plan = rng.choice(3, customers, p=[0.5, 0.35, 0.15])
    channel = rng.choice(3, customers)
    fit_score = rng.normal(size=customers).round(2)
    traits = {
        "plan": np.array(list(_PLAN_RISKS))[plan],
        "channel": np.array(list(_CHANNEL_RISKS))[channel],
        "fit_score": fit_score,
    }
    end = start + rng.exponential(1 / MovingBusiness.daily_hazard(pd.DataFrame(traits)))
    if shift_month is not None:
        shift = np.maximum((MovingBusiness.day(shift_month) - FIRST_EXPORT).days, start)
        is_hit = (channel == 2) & (end > shift)
        end = np.where(is_hit, shift + (end - shift) / _SHIFT_FACTOR, end)
    opt_out = np.maximum(start, 0) + rng.exponential(1500, customers)

    def as_dates(days: np.ndarray) -> pd.DatetimeIndex:
        return FIRST_EXPORT + pd.to_timedelta(np.ceil(days.clip(max=20_000)), "D")

    truth = pd.DataFrame(
        {
            "customer_id": np.char.add("C", np.arange(customers).astype(str)),
            "start_date": as_dates(start),
            "cancel_date": as_dates(end),
            **traits,
            "mrr": np.array([15.5, 25.25, 40.0])[plan] * (1 + rng.poisson(plan)),
            "opt_out_date": as_dates(opt_out),
        }
    )
    return MovingBusiness(truth)
