"""Has churn really changed, or only the mix of new and old customers?

The latest 3, 6 and 12 periods are each compared with up to 24 before them. Behaviour is measured by
the Mantel-Haenszel rate ratio, which compares customers of the same tenure only. Its variance is
that of Greenland and Robins, plus that of the swings from one period to the next.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from churnlab.record import Array
from churnlab.trends.monthly import ChurnHistory

_RECENT_SPANS = (3, 6, 12)
_MAX_EARLIER_PERIODS = 24
_MONTHS_PER_YEAR = 12
_MIN_LEAVERS = 20
_NEW_PERIODS = 6
# The chance of calling a steady business changed, which is shared among the spans that are tried.
_FALSE_ALARM_RATE = 0.06
# A smaller change than this, as a logarithm, is not worth a headline however sure it is.
_MIN_LOG_CHANGE = np.log(1.05)
# Churn is called steady if its interval rules out a change of this size.
_STEADY_LOG_CHANGE = np.log(1.25)


class Verdict(StrEnum):
    """What has happened to churn. The values are part of the command line's JSON.

    Attributes
    ----------
    RISING, FALLING
        Customers of the same tenure leave more often, or less often, than before.
    MIX
        The rate has changed only because there are more new customers, or fewer.
    SEASON
        The rate has changed, but is much as it was in the same months a year earlier.
    UNEXPLAINED
        The rate has changed, and the file cannot tell behaviour from the mix.
    STEADY
        Any change is small.
    UNCLEAR
        No change shows, but there are too few leavers to rule one out.
    TOO_SHORT
        There are too few periods, or too few leavers, to compare.
    """

    RISING = "rising"
    FALLING = "falling"
    MIX = "mix"
    SEASON = "season"
    UNEXPLAINED = "unexplained"
    STEADY = "steady"
    UNCLEAR = "unclear"
    TOO_SHORT = "too short"


class RateRatio(NamedTuple):
    """The logarithm of a ratio of rates, with its standard error and its degrees of freedom."""

    log: float
    error: float
    degrees: int

    @property
    def value(self) -> float:
        """The ratio itself."""
        return float(np.exp(self.log))

    @property
    def interval(self) -> tuple[float, float]:
        """The ratio's 95% interval."""
        margin = stdtrit(self.degrees, 0.975) * self.error
        return float(np.exp(self.log - margin)), float(np.exp(self.log + margin))

    @property
    def p_value(self) -> float:
        """The two-sided chance of a ratio this far from 1, if nothing had changed."""
        return float(2 * stdtr(self.degrees, -abs(self.log) / self.error))


@dataclass(frozen=True)
class Comparison:
    """The latest periods against those before them.

    Attributes
    ----------
    earlier, recent
        The positions of the two spans among the periods.
    earlier_rate, recent_rate
        The share of the customers who left in a period of each.
    overall
        The ratio of those two rates.
    behaviour
        That ratio among customers of the same tenure. None if the two spans share no tenure.
    expected
        For each period of both spans, the rate that its mix of tenures would have had with the
        behaviour of the earlier span.
    new_share_change
        How much larger the share of customers in their first six periods is in the recent span.
    """

    earlier: range
    recent: range
    earlier_rate: float
    recent_rate: float
    overall: RateRatio
    behaviour: RateRatio | None
    expected: Array
    new_share_change: float


@dataclass(frozen=True)
class Trend:
    """The `verdict` on a history, with the `comparison` behind it unless it is too short."""

    verdict: Verdict
    comparison: Comparison | None = None

    def spans(self, history: ChurnHistory) -> dict[str, range]:
        """Return the "recent" and the "earlier" periods. Without a comparison, all are recent."""
        if self.comparison is None:
            return {"recent": range(history.finished_count)}
        return {"recent": self.comparison.recent, "earlier": self.comparison.earlier}


def find_trend(history: ChurnHistory) -> Trend:
    """Say whether churn has changed in the latest finished periods, and why."""
    comparisons = [
        _compare(history.at_risk, history.lost, earlier, recent)
        for earlier, recent in _spans(history)
    ]
    if not comparisons:
        return Trend(Verdict.TOO_SHORT)
    level = _FALSE_ALARM_RATE / len(comparisons)

    changed = [each for each in comparisons if _is_change(each.behaviour, level)]
    changed.sort(key=lambda each: each.behaviour.p_value if each.behaviour else 1)
    for comparison in changed:
        if not _is_seasonal(history, comparison):
            is_rise = comparison.behaviour is not None and comparison.behaviour.log > 0
            return Trend(Verdict.RISING if is_rise else Verdict.FALLING, comparison)
    if changed:
        return Trend(Verdict.SEASON, changed[0])

    clearest = min(comparisons, key=lambda each: each.overall.p_value)
    if _is_change(clearest.overall, level):
        behaviour = clearest.behaviour
        if behaviour and _is_explained_by_mix(clearest.overall, behaviour):
            return Trend(Verdict.MIX, clearest)
        if behaviour is None or behaviour.error > 2 * clearest.overall.error:
            return Trend(Verdict.UNEXPLAINED, clearest)
        return Trend(Verdict.UNCLEAR, clearest)

    # Without a change, the half-year is shown if there is one.
    usual = comparisons[min(1, len(comparisons) - 1)]
    widest = np.abs(np.log(usual.behaviour.interval)).max() if usual.behaviour else np.inf
    return Trend(Verdict.STEADY if widest < _STEADY_LOG_CHANGE else Verdict.UNCLEAR, usual)


def _spans(history: ChurnHistory) -> list[tuple[range, range]]:
    """List the pairs of an earlier and a recent span that the history is long enough for."""
    end = history.finished_count
    lost = history.lost[:end].sum(axis=1)
    # If the first periods have no leavers, those may have been deleted, however small the file.
    # The period with the first leaver may then be incomplete too.
    first_with_leavers = int(np.argmax(lost > 0)) if lost.any() else end
    first = first_with_leavers + 1 if first_with_leavers else 0
    spans = []
    for length in _RECENT_SPANS:
        recent = range(end - length, end)
        earlier = range(max(recent.start - _MAX_EARLIER_PERIODS, first), recent.start)
        if len(earlier) < max(_RECENT_SPANS[0], length // 2):
            continue
        has_customers = history.at_risk[recent].any() and history.at_risk[earlier].any()
        if has_customers and lost[earlier.start : end].sum() >= _MIN_LEAVERS:
            spans.append((earlier, recent))
    return spans


def _compare(at_risk: Array, lost: Array, earlier: range, recent: range) -> Comparison:
    """Compare two spans of periods, both overall and among customers of the same tenure."""
    periods = [*earlier, *recent]
    is_recent = np.arange(len(periods)) >= len(earlier)
    at_risk = at_risk[periods]
    lost = lost[periods]
    customers = at_risk.sum(axis=1, keepdims=True)
    leavers = lost.sum(axis=1, keepdims=True)
    overall, _ = _rate_ratio(customers, leavers, is_recent)
    assert overall is not None
    behaviour, expected_leavers = _rate_ratio(at_risk, lost, is_recent)
    # The rate of those whose start is not known falls by itself as they age. So they can fake a
    # fall, but not a rise, and a fall must show among the others.
    is_fall = behaviour and behaviour.log < 0 and _is_change(behaviour, _FALSE_ALARM_RATE)
    if is_fall and lost[~is_recent, 0].any():
        behaviour, expected_leavers = _rate_ratio(at_risk[:, 1:], lost[:, 1:], is_recent)
        expected_leavers = expected_leavers + lost[:, 0]
        known_leavers = lost[~is_recent, 1:].sum(axis=1)
        if known_leavers.sum() < _MIN_LEAVERS or (known_leavers > 0).sum() < _RECENT_SPANS[0]:
            behaviour = None

    def new_share(span: Array) -> float:
        return float(at_risk[span, 1 : _NEW_PERIODS + 1].sum() / at_risk[span].sum())

    return Comparison(
        earlier=earlier,
        recent=recent,
        earlier_rate=leavers[~is_recent].sum() / customers[~is_recent].sum(),
        recent_rate=leavers[is_recent].sum() / customers[is_recent].sum(),
        overall=overall,
        behaviour=behaviour,
        expected=expected_leavers / np.where(customers > 0, customers, np.nan).ravel(),
        new_share_change=new_share(is_recent) - new_share(~is_recent),
    )


def _rate_ratio(at_risk: Array, lost: Array, is_recent: Array) -> tuple[RateRatio | None, Array]:
    """Return the ratio of the recent rate to the earlier one within the same columns.

    Also returns the leavers that each period would have had at the earlier span's rates.
    """
    recent_risk = at_risk[is_recent].sum(axis=0).astype(float)
    earlier_risk = at_risk[~is_recent].sum(axis=0).astype(float)
    total_risk = (recent_risk + earlier_risk).clip(1)
    leavers = lost.sum(axis=0)
    information = (leavers * recent_risk * earlier_risk / total_risk**2).sum()
    if not information:
        return None, at_risk @ (leavers / total_risk)

    # A quarter of a leaver on each side keeps the ratio finite where one span has none.
    recent_weight = (lost[is_recent].sum(axis=0) * earlier_risk / total_risk).sum() + 0.25
    earlier_weight = (lost[~is_recent].sum(axis=0) * recent_risk / total_risk).sum() + 0.25
    ratio = recent_weight / earlier_weight
    variance = max(information, 0.25) / (recent_weight * earlier_weight)

    earlier_rates = leavers / (earlier_risk + ratio * recent_risk).clip(1e-9)
    expected = at_risk @ earlier_rates
    fitted = expected * np.where(is_recent, ratio, 1)
    swing = _swing_variance(lost.sum(axis=1), fitted)
    for span in (fitted[is_recent], fitted[~is_recent]):
        variance += swing * (span**2).sum() / max(span.sum() ** 2, 1e-9)
    return RateRatio(float(np.log(ratio)), float(np.sqrt(variance)), len(fitted) - 2), expected


def _swing_variance(observed: Array, fitted: Array) -> float:
    """Estimate how far a period's true rate strays from its span's, as a relative variance.

    This is what Pearson's chi-squared holds beyond chance, as DerSimonian and Laird estimate it.
    """
    observed = observed[fitted > 0]
    fitted = fitted[fitted > 0]
    degrees = max(len(fitted) - 2, 1)
    excess = ((observed - fitted) ** 2 / fitted).sum() - degrees
    return float(max(excess, 0) / (degrees * fitted.mean()))


def _is_change(ratio: RateRatio | None, level: float) -> bool:
    return ratio is not None and ratio.p_value < level and abs(ratio.log) > _MIN_LOG_CHANGE


def _is_explained_by_mix(overall: RateRatio, behaviour: RateRatio) -> bool:
    """Return whether behaviour cannot account for the change, and most probably not for half."""
    low, high = behaviour.interval
    return not low <= overall.value <= high and behaviour.log / overall.log < 0.5


def _is_seasonal(history: ChurnHistory, comparison: Comparison) -> bool:
    """Return whether the same months, a year earlier, stood out at least half as far."""
    recent = comparison.recent
    year_before = range(recent.start - _MONTHS_PER_YEAR, recent.stop - _MONTHS_PER_YEAR)
    if history.unit != "month" or len(recent) >= _MONTHS_PER_YEAR:
        return False
    if year_before.start < comparison.earlier.start or not history.at_risk[year_before].any():
        return False
    on_the_year = _compare(history.at_risk, history.lost, year_before, recent).behaviour
    if on_the_year is None or comparison.behaviour is None:
        return False
    return on_the_year.log / comparison.behaviour.log < 0.5
