"""Kaplan-Meier curves: the share of customers who are still there, by the time since they joined.

SciPy estimates them, with log-log bands. It has no delayed entry, which a file needs if its earlier
leavers are missing, so statsmodels estimates those curves.
"""

import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from churnlab.campaigns.readouts.effect import Z_95
from churnlab.data.ledger import Ledger
from churnlab.record import Array
from churnlab.text import format_count
from churnlab.trends.episodes import Episodes
from churnlab.window import MONTH_DAYS

# A curve is shown only as far as this many customers are at risk.
MIN_AT_RISK = 10
# Where entry is delayed, a curve needs MIN_AT_RISK customers who were seen within this many days
# of their start. Otherwise nothing is known of the time that all the later shares build on.
_FIRST_DAYS = 31
# The `entry` of those who were seen from their start, so that leaving on the first day counts.
FROM_THE_START = -1.0
_MIN_DAYS_AS_MONTHS = 60
_MIN_MONTHS_AS_YEARS = 36


class Lifetimes(NamedTuple):
    """How long customers were seen. Each array has an entry for each, in days since their start.

    Attributes
    ----------
    position
        Its position among the episodes or, without a ledger, among the dataset's latest rows.
    entry
        The day after which their leaving would have been recorded, or FROM_THE_START.
    exit
        The day on which they left or changed their group, or on which the file ends.
    has_left
        Whether they left on that day.
    """

    position: Array
    entry: Array
    exit: Array
    has_left: Array

    def take(self, chosen: Array) -> "Lifetimes":
        """Return the lifetimes that positions or a mask choose."""
        return Lifetimes(*(values[chosen] for values in self))


@dataclass(frozen=True)
class SurvivalCurve:
    """One group's Kaplan-Meier estimate.

    Attributes
    ----------
    name
        The group's name.
    steps
        From each of some `days` on, the `share` who are still there, from `low` to `high`.
    entries, exits
        The group's days of entry and of exit, each sorted.
    leavers
        How many of the group have left.
    """

    name: str
    steps: pd.DataFrame
    entries: Array
    exits: Array
    leavers: int

    @property
    def is_from_recent_rates(self) -> bool:
        """Whether most customers were not seen from their start, so that few lived this curve."""
        return bool(np.median(self.entries) > _FIRST_DAYS)

    @property
    def last_day(self) -> float:
        """The last day on which at least MIN_AT_RISK customers were seen, or anyone if fewer."""
        return float(self.exits[-MIN_AT_RISK if len(self.exits) > 2 * MIN_AT_RISK else -1])

    @property
    def median(self) -> float | None:
        """The days after which half have left, or None if the curve does not fall that far."""
        return self._first_day_at_half("share")

    @property
    def median_interval(self) -> tuple[float | None, float | None]:
        """The days on which the band's two edges fall to a half."""
        return self._first_day_at_half("low"), self._first_day_at_half("high")

    def at(self, days: Array) -> pd.DataFrame:
        """Return the curve on some days, with the number `at_risk`. It is NaN beyond its end."""
        positions = np.searchsorted(self.steps["days"], days, side="right") - 1
        table = self.steps.iloc[positions].reset_index(drop=True).assign(days=days)
        table.loc[days > self.exits[-1], ["share", "low", "high"]] = np.nan
        at_risk = np.searchsorted(self.entries, days) - np.searchsorted(self.exits, days)
        # Until someone leaves, the usual band has no width, however few the customers are. The
        # exact binomial limit for no leavers takes its place.
        if_none_left = 0.025 ** (1 / at_risk.clip(1))
        return table.assign(
            low=table["low"].mask(table["share"] == 1, if_none_left), at_risk=at_risk
        )

    def _first_day_at_half(self, column: str) -> float | None:
        # A share of exactly one half may be off by a rounding error.
        days = self.steps["days"][self.steps[column] <= 0.5 + 1e-12]
        return float(days.iloc[0]) if len(days) and days.iloc[0] <= self.last_day else None


def describe_days(days: float) -> str:
    """Write a lifetime in the unit that suits it, such as "45 days", "14 months" or "3.5 years"."""
    if days < _MIN_DAYS_AS_MONTHS and days != MONTH_DAYS:
        return format_count(round(days), "day")
    months = round(days / MONTH_DAYS)
    if months % 12 == 0:
        return format_count(months // 12, "year")
    return (
        format_count(months, "month")
        if months < _MIN_MONTHS_AS_YEARS
        else f"{months / 12:.1f} years"
    )


def first_lifetimes(ledger: Ledger, episodes: Episodes) -> Lifetimes:
    """Return the episodes of each customer's time until they first left.

    Where earlier leavers were deleted, a customer counts only from the day on which endings began
    to be recorded. Customers whose start is not known are left out.
    """
    period = ledger.period
    memberships = ledger.memberships
    is_first = np.diff(memberships.customer, prepend=-1) != 0
    is_counted = (is_first & ledger.has_known_start)[episodes.membership]
    joined = memberships.start[episodes.membership]
    # A change of group comes half a day before any leaving on that day.
    entry = np.where(episodes.start > joined, episodes.start - joined - 0.5, FROM_THE_START)
    if period.early_leavers_missing:
        entry = np.maximum(entry, period.since - joined)
    exit_day = np.minimum(episodes.end, period.until) - joined - 0.5 * ~episodes.is_last
    has_left = episodes.is_last & (episodes.end <= period.until)
    lifetimes = Lifetimes(np.arange(len(entry)), entry, exit_day, has_left)
    return lifetimes.take(is_counted & (exit_day >= 0) & (entry < exit_day))


def lifetimes_from_tenure(tenure_days: Array, has_left: Array, window_days: float) -> Lifetimes:
    """Return the lifetimes in a table whose leavers all left within the last `window_days`.

    Such a table shows each customer for that window only, and a leaver for half of it on average.
    The window is infinite if the table has everyone who ever left.
    """
    days_seen = np.where(has_left, window_days / 2, window_days)
    entry = np.maximum(tenure_days - days_seen, FROM_THE_START)
    lifetimes = Lifetimes(np.arange(len(entry)), entry, tenure_days, has_left)
    return lifetimes.take(tenure_days >= 0)


def kaplan_meier(name: str, lifetimes: Lifetimes) -> SurvivalCurve | None:
    """Estimate a group's curve. Return None if too few of it were seen in their first month."""
    is_delayed = bool((lifetimes.entry > FROM_THE_START).any())
    seen_early = (lifetimes.entry < _FIRST_DAYS).sum()
    if seen_early < (MIN_AT_RISK if is_delayed else 1):
        return None
    steps = _with_delayed_entry(lifetimes) if is_delayed else _from_the_start(lifetimes)
    # A band has no width before the first leaver, and is not defined once everyone has left.
    steps = steps.fillna({"low": steps["share"], "high": steps["share"]})
    start = pd.DataFrame({"days": [FROM_THE_START], "share": 1.0, "low": 1.0, "high": 1.0})
    return SurvivalCurve(
        name=name,
        steps=pd.concat([start, steps], ignore_index=True),
        entries=np.sort(lifetimes.entry),
        exits=np.sort(lifetimes.exit),
        leavers=int(lifetimes.has_left.sum()),
    )


def _from_the_start(lifetimes: Lifetimes) -> pd.DataFrame:
    days = lifetimes.exit
    sample = scipy.stats.CensoredData(days[lifetimes.has_left], right=days[~lifetimes.has_left])
    curve = scipy.stats.ecdf(sample).sf
    with warnings.catch_warnings():
        # SciPy warns of the points at which the band is not defined.
        warnings.simplefilter("ignore", RuntimeWarning)
        band = curve.confidence_interval(method="log-log")
    steps = pd.DataFrame(
        {
            "days": curve.quantiles,
            "share": curve.probabilities,
            "low": band.low.probabilities,
            "high": band.high.probabilities,
        }
    )
    # Days on which customers were only censored are no steps.
    return steps[steps["share"].diff().fillna(steps["share"] - 1) != 0]


def _with_delayed_entry(lifetimes: Lifetimes) -> pd.DataFrame:
    from statsmodels.duration.survfunc import SurvfuncRight

    curve = SurvfuncRight(lifetimes.exit, lifetimes.has_left, entry=lifetimes.entry)
    share = curve.surv_prob
    # This is the same log-log band as SciPy's, from statsmodels' standard errors.
    with np.errstate(all="ignore"):
        spread = np.exp(Z_95 * curve.surv_prob_se / (share * -np.log(share)))
        band = {"low": share**spread, "high": share ** (1 / spread)}
    return pd.DataFrame({"days": curve.surv_times, "share": share, **band})
