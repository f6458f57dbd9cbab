"""Simulated subscription businesses whose behaviour may change with the calendar.

Nothing here uses churnlab. Each business is simulated a little past its export, so that a forecast
can be held against what then happens.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.businesses import (
    AS_OF,
    GROWTH_PATTERNS,
    HAZARD_SHAPES,
    HISTORY_DAYS,
    MONTH_DAYS,
    Numbers,
)

_FUTURE_DAYS = 365
# The days from the export, of which the history's are negative.
_DAYS = np.arange(-HISTORY_DAYS + 1, _FUTURE_DAYS + 1)
# A late surge of new customers, as after a campaign, changes the mix more than steady growth does.
GROWTHS = {
    **GROWTH_PATTERNS,
    "surging": lambda draw: np.where(draw < 0.4, draw / 0.4 * 0.1, (draw - 0.4) / 0.6),
}


@dataclass(frozen=True)
class History:
    """A simulated business.

    Attributes
    ----------
    export : DataFrame
        A row for each subscription as of `AS_OF`.
    leaving_day : ndarray
        The days from `AS_OF` until each customer leaves, or infinity if not within a year of it.
    """

    export: pd.DataFrame
    leaving_day: Numbers

    def leaves_within(self, days: int) -> Numbers:
        """Return 1 for each customer who is active at the export and leaves in the days after."""
        return ((self.leaving_day > 0) & (self.leaving_day <= days)).astype(float)


def calendar_effect(
    rng: np.random.Generator,
    swings: float = 0,
    season: float = 0,
    drift: float = 0,
    rise: float = 0,
    rise_months: int = 6,
) -> Numbers:
    """Return what each day multiplies everyone's hazard by.

    Parameters
    ----------
    rng : Generator
        The source of randomness.
    swings : float
        The standard deviation of each month's own luck, as a share.
    season : float
        The amplitude of a yearly wave, as a share.
    drift : float
        The standard deviation of each month's step in a random walk.
    rise : float
        The share by which the hazard is higher from `rise_months` before the export.
    """
    month = ((_DAYS - _DAYS[0]) // MONTH_DAYS).astype(int)
    count = month[-1] + 1
    walk = rng.normal(0, drift, count).cumsum()
    monthly = rng.normal(0, swings, count) + walk - walk.mean()
    wave = season * np.sin(2 * np.pi * (_DAYS / 365.25 + rng.random()))
    return np.exp(monthly[month] + wave) * np.where(-rise_months * MONTH_DAYS < _DAYS, 1 + rise, 1)


def simulate_history(
    customers: int, shape: str, growth: str, rng: np.random.Generator, effect: Numbers | None = None
) -> History:
    """Simulate a business with one of `HAZARD_SHAPES`, one of `GROWTHS` and a `calendar_effect`."""
    age = (GROWTHS[growth](rng.random(customers)) * HISTORY_DAYS).astype(int)
    age = age.clip(0, HISTORY_DAYS - 1)
    plan = rng.choice(3, customers, p=[0.5, 0.35, 0.15])
    yearly = (rng.random(customers) < 0.35).astype(int)
    seats = 1 + rng.poisson(plan)
    # Part of each risk shows in no column.
    hidden = rng.normal(0, 0.4, customers)
    base_hazard = 0.022 / MONTH_DAYS * np.exp(np.array([0.3, 0, -0.5])[plan] + hidden)

    # A customer leaves on the day on which their cumulative hazard reaches an exponential draw.
    threshold = rng.exponential(size=customers) / base_hazard
    daily_effect = np.ones(len(_DAYS)) if effect is None else effect
    shapes = HAZARD_SHAPES[shape]
    leaving_day = np.full(customers, np.inf)
    for (days_ago, is_yearly), members in pd.Series(age).groupby([age, yearly]).indices.items():
        days_ahead = days_ago + _FUTURE_DAYS
        cumulative = (shapes[is_yearly][:days_ahead] * daily_effect[-days_ahead:]).cumsum()
        lifetime = np.searchsorted(cumulative, threshold[members]) + 1
        leaving_day[members] = np.where(lifetime <= days_ahead, lifetime - days_ago, np.inf)

    has_left = leaving_day <= 0
    export = pd.DataFrame(
        {
            "customer_id": np.char.add("C", np.arange(customers).astype(str)),
            "start_date": AS_OF - pd.to_timedelta(age, "D"),
            "cancel_date": AS_OF + pd.to_timedelta(np.where(has_left, leaving_day, np.nan), "D"),
            "plan": np.array(["Basic", "Plus", "Team"])[plan],
            "billing": np.array(["Monthly", "Yearly"])[yearly],
            "seats": seats,
            "mrr": np.array([15, 25, 40])[plan] * seats,
        }
    )
    return History(export, leaving_day)


def varied_history(seed: int, customers: int | None = None, **effects: float) -> History:
    """Simulate one of many businesses, whose shape, growth and size follow from the seed.

    `effects` go to `calendar_effect`.
    """
    rng = np.random.default_rng(seed)
    shape = list(HAZARD_SHAPES)[seed % len(HAZARD_SHAPES)]
    growth = list(GROWTHS)[seed // len(HAZARD_SHAPES) % len(GROWTHS)]
    size = customers or int(np.exp(rng.uniform(np.log(1000), np.log(50_000))))
    rise_months = int(effects.pop("rise_months", 6))
    effect = calendar_effect(rng, rise_months=rise_months, **effects)
    return simulate_history(size, shape, growth, rng, effect)
