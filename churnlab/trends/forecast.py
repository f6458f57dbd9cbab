"""The interval around a model's expected leavers.

The interval has three parts. *Chance* is who happens to leave, even if every probability is right.
The *model's error* comes from its having learned from a limited number of leavers, and shows in
how far a model of another form disagrees with it. The *swings* are whatever past forecasts missed
by beyond chance and too few leavers, such as seasons, price changes and drift. A short
history cannot show them, so some are then assumed.
"""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaincinv, stdtrit

from churnlab.campaigns.readouts.effect import Z_95
from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.evaluation.splits import Split
from churnlab.record import Array
from churnlab.trends.past_forecasts import TrackRecord
from churnlab.window import Window

# Each past window counts this much of the one after it, as a drift shows most in the latest.
_RECENCY = 0.7
# Real businesses swing from one window to the next, whether or not their file shows it. Without any
# past window, the swings are taken to have this relative standard deviation. One window halves it.
_ASSUMED_SWINGS = 0.15


class Estimate(NamedTuple):
    """An expected `value`, with its 95% interval from `low` to `high`."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class ForecastError:
    """How far a forecast's level may be off for one window, as variances relative to that level.

    Attributes
    ----------
    model
        The model's own error.
    swings
        The swings of past windows. It is 0 if there are none to learn from.
    windows
        The effective number of windows from which the swings were estimated.
    """

    model: float
    swings: float
    windows: float

    @property
    def unseen_swings(self) -> float:
        """The swings that are assumed besides, as a short history may be calm by luck."""
        return (_ASSUMED_SWINGS / (1 + self.windows)) ** 2


@dataclass(frozen=True)
class Forecast:
    """What is expected of the customers who are active now. Those who join later are not in it.

    Attributes
    ----------
    window, as_of
        The period that `leavers` and `revenue` cover, and the day after which it starts.
    customers
        The number of active customers.
    leavers
        How many of them are expected to leave in the window.
    revenue
        What those pay a month, before any margin. None if monthly amounts are not known.
    revenue_missed
        What they would have paid from the day of leaving until the window ends, where customers
        pay until they leave.
    monthly_leavers, monthly_revenue
        The totals up to the end of each `month` ahead: their `value`, from `low` to `high`. They
        are None where nothing can be said beyond the window, as for a shop.
    past
        The past of the model's `TrackRecord`, each with the name of its `period`.
    error
        The parts of the intervals besides chance.
    """

    window: Window
    as_of: date | None
    customers: int
    leavers: Estimate
    revenue: Estimate | None
    revenue_missed: Estimate | None
    monthly_leavers: pd.DataFrame | None
    monthly_revenue: pd.DataFrame | None
    past: pd.DataFrame
    error: ForecastError


def forecast_error(dataset: Dataset, split: Split, record: TrackRecord) -> ForecastError:
    """Estimate how far the level of a model's next forecast may be off."""
    labels = np.where(split.labelled, dataset.labels, UNLABELLED)
    leaver_count = len(np.unique(split.customer[labels == 1]))
    model = (1 - labels[labels != UNLABELLED].mean()) / max(leaver_count, 1)
    model += record.disagreement**2
    past = record.past
    if past.empty:
        return ForecastError(model, swings=0, windows=0)

    errors = np.log(past["actual"].clip(0.5) / past["forecast"]).to_numpy(float)
    variances = past["variance"].to_numpy(float)
    # This is the moment estimator of random effects, whose weights settle in a few rounds.
    recency = _RECENCY ** np.arange(len(past))[::-1]
    swings = 0.0
    for _ in range(10):
        weights = recency / (variances + swings)
        swings = max(float(np.average(errors**2 - variances, weights=weights)), 0)
    return ForecastError(model, swings, windows=recency.sum() ** 2 / (recency**2).sum())


def estimate_total(
    probability: Array,
    amounts: Array,
    error: ForecastError,
    share_of_window: float = 1,
    scale: float = 1,
) -> Estimate:
    """Return the expected sum of the `amounts` of those who leave, with its 95% interval.

    Parameters
    ----------
    probability
        Each customer's chance of leaving in the period.
    amounts
        What each customer counts for, which is 1 to count customers.
    error
        How far the level may be off in one window.
    share_of_window
        The period's length, in windows. The swings of a shorter one average out less.
    scale
        For a sample, the number of customers that each one stands for.
    """
    value = scale * float(probability @ amounts)
    if value <= 0:
        return Estimate(0, 0, 0)
    chance = scale * float((probability * (1 - probability)) @ amounts**2) / value**2
    swings = error.swings / min(share_of_window, 1)
    variance = chance + error.model + error.unseen_swings + swings
    if swings:
        # The swings are known from a few windows only. Satterthwaite's degrees of freedom say how
        # much wider that makes the interval.
        degrees = max(error.windows, 2) * (variance / swings) ** 2
        variance *= (stdtrit(degrees, 0.975) / Z_95) ** 2
    # A gamma distribution with this mean and variance is skewed as a small count is.
    low, high = value * variance * gammaincinv(1 / variance, [0.025, 0.975])
    return Estimate(value, float(low), float(min(high, scale * amounts.sum())))
