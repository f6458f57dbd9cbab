"""The sentences about trends that the Trends page, the report and the commands share."""

import numpy as np
import pandas as pd

from churnlab.data.outcome import LEAVING_WORDS, OutcomeWords
from churnlab.key_figure import KeyFigure
from churnlab.text import format_count, format_date, format_money, format_percent, upper_first
from churnlab.trends.change import Comparison, Trend, Verdict
from churnlab.trends.cohorts import CohortUnit
from churnlab.trends.monthly import ChurnHistory, span_label
from churnlab.trends.revenue import RevenueHistory
from churnlab.trends.shop import repeat_rate
from churnlab.trends.survival import SurvivalCurve, describe_days
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap

_GAP_SENTENCES = {
    Gap.DATES: (
        "For churn by month, cohorts and revenue over time, export each customer's start date and "
        "day of leaving, or a log of their invoices or purchases."
    ),
    Gap.UPLOADS: "This dataset was stored without its history. Upload its files again.",
    Gap.TIME: "The history is too short for this. Export a longer one.",
    Gap.AMOUNTS: "For revenue, say which column holds what a customer pays a month or a year.",
    Gap.LEAVERS_AMOUNTS: (
        "Most leavers have no amount, so their leaving would seem to cost nothing. For revenue, "
        "export what each of them last paid."
    ),
    Gap.WINDOW: "For a survival curve, say when the file's leavers left.",
    Gap.TRUE_SAMPLE: (
        "The file has more than its share of leavers, so a survival curve would be too low. For "
        "one, export all customers."
    ),
}
_DAYS_PER_YEAR = 365


def describe_gap(gap: Gap) -> str:
    """Say in a sentence what to do or to export for a trend that a dataset cannot support."""
    return _GAP_SENTENCES[gap]


def outcome_words(trends: DatasetTrends) -> OutcomeWords:
    """Return the phrases for the dataset's outcome. A history without one still shows leaving."""
    outcome = trends.dataset.schema.outcome
    return outcome.words if outcome else LEAVING_WORDS


def caption(trends: DatasetTrends) -> str:
    """Return the small line of a chart: the dataset, its customers and its day."""
    dataset = trends.dataset
    pieces = [trends.stored.name, f"all {format_count(dataset.customer_count, 'customer')}"]
    if dataset.source.is_dated and dataset.as_of:
        pieces.append(f"as of {format_date(dataset.as_of)}")
    return " · ".join(pieces)


# Churn over time


def trend_headline(history: ChurnHistory, trend: Trend, words: OutcomeWords) -> str:
    """Say whether churn is really rising. Only a change in behaviour is called a rise or a fall."""
    subject = "Churn" if words == LEAVING_WORDS else f"The {words.rate}"
    each = f"a {history.unit}"
    comparison = trend.comparison
    if comparison is None:
        finished = slice(history.finished_count or 1)
        rate = history.lost[finished].sum() / max(history.at_risk[finished].sum(), 1)
        return f"{subject} is {format_percent(rate)} {each}, with too little history for a trend"

    now = format_percent(comparison.recent_rate)
    before = format_percent(comparison.earlier_rate)
    is_higher = comparison.recent_rate > comparison.earlier_rate
    moved = f"{subject} is {'higher' if is_higher else 'lower'}, at {now} {each}"
    if trend.verdict in (Verdict.RISING, Verdict.FALLING):
        if is_higher == (trend.verdict is Verdict.RISING) and now != before:
            return f"{subject} is {trend.verdict}: {now} {each}, from {before}"
        return (
            f"{subject} is {trend.verdict} among customers of the same tenure, though not overall"
        )
    if trend.verdict is Verdict.MIX:
        return f"{moved}, but only because {_mix_cause(comparison)}"
    if trend.verdict is Verdict.SEASON:
        return f"{subject} is {now} {each}, much as at this time last year"
    if trend.verdict is Verdict.UNEXPLAINED:
        return f"{moved}, which may be only the customers' changing tenure"
    if trend.verdict is Verdict.STEADY:
        return f"{subject} is steady, at {now} {each}"
    return f"{subject} shows no clear change, at {now} {each}"


def _mix_cause(comparison: Comparison) -> str:
    if abs(comparison.new_share_change) < 0.01:
        return "customers' tenures have changed"
    return f"{'more' if comparison.new_share_change > 0 else 'fewer'} customers are new"


def trend_detail(history: ChurnHistory, trend: Trend, words: OutcomeWords) -> str:
    """Give the two spans' rates, and how much of the difference is behaviour and how much mix."""
    comparison = trend.comparison
    if comparison is None:
        return f"A trend needs at least six whole {history.unit}s, with 20 {words.people} in them."
    sentence = (
        f"{format_percent(comparison.recent_rate)} in {span_label(history, comparison.recent)}, "
        f"against {format_percent(comparison.earlier_rate)} in the "
        f"{format_count(len(comparison.earlier), history.unit)} before."
    )
    behaviour = comparison.behaviour
    if behaviour is None or trend.verdict is Verdict.UNEXPLAINED:
        return f"{sentence} Too few customers of known and equal tenure are in both, to say why."
    low, high = behaviour.interval
    mix = comparison.overall.value / behaviour.value
    return (
        f"{sentence} Among customers of the same tenure, the change is {_signed(behaviour.value)} "
        f"(95% interval: {_signed(low)} to {_signed(high)}). The mix of new and old customers "
        f"accounts for {_signed(mix)}."
    )


def _signed(ratio: float) -> str:
    """Write a ratio as a change, such as "+12%"."""
    percent = round((ratio - 1) * 100)
    return f"{percent:+,}%".replace("-", "−") if percent else "0%"


def history_figures(trends: DatasetTrends) -> list[KeyFigure]:
    """Return the last month's churn, then the figures on revenue or on a shop's repeat buyers."""
    history = trends.churn
    if isinstance(history, Gap):
        return []
    figures = [_last_month_figure(history, outcome_words(trends))]
    revenue = trends.revenue
    if not isinstance(revenue, Gap):
        figures += revenue_figures(revenue, trends.stored.assumptions.currency)
    if trends.is_shop and trends.window:
        days = trends.window.whole_days
        figures.append(_repeat_figure(repeat_rate(trends.shop_months, days), days))
    return figures


def _last_month_figure(history: ChurnHistory, words: OutcomeWords) -> KeyFigure:
    """Return the rate of the last finished period, with the counts behind it."""
    position = max(history.finished_count - 1, 0)
    last = history.to_frame().iloc[position]
    name = span_label(history, range(position, position + 1))
    return KeyFigure(
        f"{upper_first(words.rate)}, {name}" + (" so far" if last["unfinished"] else ""),
        format_percent(last["rate"]) if last["customers"] else "None",
        f"{last['lost']:,} of the {last['customers']:,} customers at its start.",
    )


def revenue_figures(revenue: RevenueHistory, currency: str) -> list[KeyFigure]:
    """Return today's recurring revenue, and gross and net retention."""
    figures = [
        KeyFigure(
            "Monthly recurring revenue (MRR)",
            format_money(revenue.months["end"].iloc[-1], currency),
            "What all running subscriptions pay a month.",
        )
    ]
    if retention := revenue.retention:
        months = format_count(retention.months, "month")
        figures += [
            KeyFigure(
                f"Gross retention, {months}",
                format_percent(retention.gross),
                "Of the revenue then, what is still paid, without upgrades.",
            ),
            KeyFigure(
                f"Net retention, {months}",
                format_percent(retention.net),
                "What the same customers pay now, upgrades included.",
            ),
        ]
    return figures


def _repeat_figure(repeat: pd.Series, days: int) -> KeyFigure:
    """Return a shop's `repeat_rate` within so many `days`."""
    return KeyFigure(
        f"Buy again within {days} days",
        format_percent(repeat["rate"]),
        f"Of the {repeat['customers']:,.0f} whose first purchase is at least that long ago.",
    )


def churn_definitions(trends: DatasetTrends, history: ChurnHistory) -> list[str]:
    """State how churn over time is counted."""
    ledger = trends.ledger
    if ledger is None:
        lines = [f"A {history.unit}'s rate is the share of its rows that have the outcome."]
    else:
        lines = [
            "Customer churn is the share of the customers at a month's start who left during it. "
            "Someone who joins and leaves within one month counts in none."
        ]
    if trends.is_shop and trends.window:
        lines.append(
            "A shop's customer is active after a purchase, and leaves on the day on which they "
            f"have bought nothing for {trends.window.length_text}. They may come back."
        )
    if ledger is not None and ledger.period.early_leavers_missing:
        lines.append(
            "Earlier leavers seem to have been deleted from the file, so the months start with the "
            "first in which endings are recorded."
        )
    if ledger is not None and ledger.period.starts_known_from:
        lines.append(
            "The log seems to begin after the business did, so the months start once all of its "
            "customers can have appeared in it."
        )
    lines.append(
        f"Behaviour has changed if customers of the same tenure, in {history.unit}s, leave at "
        "another rate than before, by more than chance and the usual swings. The rest of a change "
        "is the mix."
    )
    if history.is_last_unfinished:
        lines.append(f"The last {history.unit} is unfinished, and counts in no comparison.")
    return lines


def revenue_definitions(revenue: RevenueHistory) -> list[str]:
    """State how the movements of revenue and its retention are counted."""
    lines = [
        "Each customer's monthly recurring revenue (MRR) at a month's end is compared with that a "
        "month before. It is new if they never paid before, and returning if they once did. More "
        "is an upgrade, less a downgrade, and nothing is churn.",
        "Revenue churn is the MRR lost to churn in a month, as a share of the MRR at its start.",
        "Net retention is what the customers of a past month's end pay now, as a share of what "
        "they paid then. Gross retention counts none of them for more than they paid then.",
    ]
    if not revenue.months[["upgrades", "downgrades"]].to_numpy().any():
        lines.append(
            "The file has one amount for each customer, so it shows no upgrades or downgrades, and "
            "past months use the latest amounts."
        )
    return lines


# Cohorts and survival


def cohort_definitions(trends: DatasetTrends, unit: CohortUnit) -> list[str]:
    """State what a cohort is, and what its cells hold."""
    if trends.is_shop:
        return [
            f"A cohort is the customers whose first purchase in the log is in one {unit}. The "
            "earliest cohorts may hold customers from before the log begins.",
            f"A cell is the share of them who bought in a later calendar {unit}, once it ends.",
        ]
    lines = [
        f"A cohort is the customers who first joined in one {unit}. A cell is the share of them "
        f"who had not left so many {unit}s after their own start, once all have come that far.",
        "Read a row for how a cohort wears off, and a column for whether newer ones stay longer.",
    ]
    if trends.ledger and trends.ledger.period.early_leavers_missing:
        lines.append("Earlier cohorts are left out, as their leavers seem to have been deleted.")
    return lines


def survival_headline(curve: SurvivalCurve) -> str:
    """Give the median lifetime or, if half have not left yet, the share who stay for some time."""
    years = curve.last_day // _DAYS_PER_YEAR
    days = min(years, 2) * _DAYS_PER_YEAR or curve.last_day
    share = curve.at(np.array([days]))["share"].iloc[0]
    if curve.is_from_recent_rates:
        if curve.median is not None:
            return (
                f"At recent rates, half of new customers leave within {describe_days(curve.median)}"
            )
        return f"At recent rates, {share:.0%} of new customers stay for {describe_days(days)}"
    if curve.median is not None:
        return f"Half of those who join leave within {describe_days(curve.median)}"
    return f"{share:.0%} of those who join are still there after {describe_days(days)}"


def survival_figures(curve: SurvivalCurve) -> list[KeyFigure]:
    """Return the median lifetime, and the shares who are still there after one and two years."""
    figures = [KeyFigure("Median lifetime", *describe_median(curve))]
    for days in (90, _DAYS_PER_YEAR, 2 * _DAYS_PER_YEAR):
        if days <= curve.last_day:
            point = curve.at(np.array([days])).iloc[0]
            interval = f"{format_percent(point['low'])} to {format_percent(point['high'])}"
            label = f"Still there after {describe_days(days)}"
            figures.append(
                KeyFigure(label, format_percent(point["share"]), f"95% interval: {interval}.")
            )
    return figures


def describe_median(curve: SurvivalCurve) -> tuple[str, str]:
    """Return a curve's median lifetime in words, and a line on how sure it is."""
    if curve.median is None:
        return f"Over {describe_days(curve.last_day)}", "More than half are still there by then."
    low, high = curve.median_interval
    start = describe_days(low or 0)
    interval = f"{start} or more" if high is None else f"{start} to {describe_days(high)}"
    if high is not None and describe_days(high) == start:
        interval = f"about {start}"
    return describe_days(curve.median), f"95% interval: {interval}."


def survival_definitions(trends: DatasetTrends) -> list[str]:
    """State how the survival curves are estimated."""
    lines = [
        "A Kaplan-Meier curve is the share of customers who have not yet left, by the time since "
        "they first joined. Each counts for as long as they were seen, and the band is its 95% "
        "interval."
    ]
    ledger = trends.ledger
    if ledger is None and not trends.dataset.source.is_built and trends.window:
        lines.append(
            f"The file shows only who left in {trends.window.length_text}. The curve is what would "
            "become of new customers if each tenure went on losing them at that rate."
        )
    if ledger is not None and ledger.period.early_leavers_missing:
        lines.append(
            "Earlier leavers seem to have been deleted, so each customer counts only from the day "
            "on which endings began to be recorded."
        )
    if ledger is not None and len(ledger.cells.columns):
        lines.append("Split by a column that changes, time counts for the group of that time.")
    if ledger is not None and not ledger.has_known_start.all():
        lines.append("Those who may have joined before the log begins are left out.")
    return lines
