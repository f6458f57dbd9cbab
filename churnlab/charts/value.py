"""Charts of customers by value and risk, and of the money at risk in each group.

The groups are four quadrants, or three bands of risk where all customers are worth the same.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import logit

from churnlab.charts.axes import bar_axis, money_ticks, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.labels import escape_text
from churnlab.charts.style import GROUP_COLOURS, GUIDE_LINE, tint
from churnlab.charts.traces import background_rectangle, bars_with_notes, sample_for_scatter
from churnlab.data.outcome import Outcome
from churnlab.record import Array
from churnlab.text import format_count, format_money, format_percent, upper_first
from churnlab.value.quadrants import GroupTotals, ValueMap
from churnlab.value.valuation import Valuation

# The probabilities that may get a tick on the risk axis, and the most ticks that fit along it.
_RISK_TICKS = (0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99)
_MAX_RISK_TICKS = 14

# The narrowest place of these charts, in half pages, is beside the summary on the Report page.
_SPAN = 1.08

# The quadrants on the right and those at the top, by the ranks that `value/quadrants.py` gives.
_HIGH_RISK_RANKS = (0, 2)
_HIGH_VALUE_RANKS = (0, 1)


class _SplitAxis(NamedTuple):
    """One axis of the quadrants: where it starts, where its cut-off lies, and where it ends."""

    start: float
    cutoff: float
    end: float


def value_at_risk_label(valuation: Valuation, outcome: Outcome) -> str:
    """What the value at risk is called, such as "Monthly revenue at risk"."""
    return upper_first(f"{valuation.value_at_risk_name} {outcome.words.at_risk}")


def probability_label(valuation: Valuation, outcome: Outcome) -> str:
    """What the probability is called, such as "Risk of leaving in the next 90 days"."""
    label = upper_first(outcome.words.chance)
    if valuation.basis == "spend":
        label = "Risk of no purchase"
    return f"{label} {valuation.window.ahead_text}" if valuation.window else label


def describe_amount_at_risk(amount: float, valuation: Valuation, outcome: Outcome) -> str:
    """An amount of value at risk in words, such as "$8,400 a month at risk"."""
    money = format_money(amount, valuation.assumptions.currency)
    period = " a month" if valuation.is_monthly else ""
    return f"{money}{period} {outcome.words.at_risk}"


def group_most_at_risk(value_map: ValueMap) -> GroupTotals:
    """The totals of the group that holds the most value at risk."""
    return max(value_map.totals, key=lambda totals: totals.value_at_risk)


def group_colours(value_map: ValueMap) -> list[str]:
    """The colour of each group, in the order of the map's totals."""
    return [GROUP_COLOURS[totals.group.rank] for totals in value_map.totals]


def value_ceiling(points: pd.DataFrame, value_map: ValueMap) -> float:
    """The highest value that a scatter plot of these customers shows. Higher ones sit at its edge.

    It is the 99th percentile of the values, and at least 1.25 times the cut-off. It is zero if both
    of those are.
    """
    return max(points["value_if_staying"].quantile(0.99), 1.25 * (value_map.value_cutoff or 0.0))


def plot_value_at_risk(valuation: Valuation, outcome: Outcome, caption: str) -> Chart:
    """Plot a bar for each group of customers, as long as its value at risk."""
    value_map = valuation.value_map
    currency = valuation.assumptions.currency
    amounts = [totals.value_at_risk for totals in value_map.totals]
    texts = [
        f"{format_money(totals.value_at_risk, currency)}\n"
        f"{format_count(totals.customers, 'customer')}"
        for totals in value_map.totals
    ]
    axis_title = value_at_risk_label(valuation, outcome)
    if valuation.window:
        axis_title += f" {valuation.window.ahead_text}"

    top = group_most_at_risk(value_map)
    title = (
        f"Of {describe_amount_at_risk(value_map.value_at_risk, valuation, outcome)}, "
        f"{format_money(top.value_at_risk, currency)} is in “{top.group.name}”, "
        f"with {top.customers:,} customers"
    )
    return build_chart(
        "money-by-group",
        title,
        caption,
        bars_with_notes(amounts, texts, group_colours(value_map)),
        _totals_table(valuation, outcome),
        height=380,
        span=_SPAN,
        bargap=0.4,
        xaxis=bar_axis(axis_title, max(amounts), **money_ticks(max(amounts), currency)),
        yaxis=row_axis(totals.group.title for totals in value_map.totals),
    )


def plot_quadrants(valuation: Valuation, outcome: Outcome, caption: str) -> Chart:
    """Plot the active customers by risk and value, with each quadrant's totals in its corner.

    The valuation must have a cut-off for value. Risk is on a log-odds axis, which keeps its
    cut-off near the middle at any base rate. The points may be a sample, but the totals never are.
    """
    value_map = valuation.value_map
    currency = valuation.assumptions.currency
    risk_cutoff = value_map.risk_cutoffs[0]
    value_cutoff = value_map.value_cutoff or 0.0
    points = sample_for_scatter(value_map.active)
    if len(points) < len(value_map.active):
        caption += f", {len(points):,} drawn"

    log_odds = logit(points["probability"])
    log_odds_cutoff = float(logit(risk_cutoff))
    left, right, margin = _log_odds_limits(log_odds, log_odds_cutoff)
    risk_axis = _SplitAxis(left - margin, log_odds_cutoff, right + margin)
    ticks = _spaced_risk_ticks(min_gap=(right - left) / _MAX_RISK_TICKS)

    ceiling = value_ceiling(points, value_map) or points["value_if_staying"].max()
    # Empty bands above and below the points hold the quadrants' labels.
    value_axis = _SplitAxis(-0.32 * ceiling, value_cutoff, 1.32 * ceiling)

    points = points.assign(
        x=log_odds.clip(left, right).round(3),
        y=points["value_if_staying"].clip(upper=ceiling).round(2),
    )
    traces = [
        go.Scatter(
            x=members["x"],
            y=members["y"],
            mode="markers",
            marker={"color": GROUP_COLOURS[rank], "size": 4.5, "opacity": 0.55},
            hoverinfo="skip",
        )
        for rank, members in points.groupby("group")
    ]
    risk_title = (
        f"{probability_label(valuation, outcome)} "
        f"(odds scale, cut-off {format_percent(risk_cutoff)})"
    )
    value_title = f"{valuation.value_axis_label} (cut-off {format_money(value_cutoff, currency)})"
    chart = build_chart(
        "quadrants",
        _quadrants_title(valuation, outcome),
        f"{caption} · extremes at the edge",
        traces,
        _totals_table(valuation, outcome),
        height=490,
        span=_SPAN,
        shapes=[_quadrant_background(totals, risk_axis, value_axis) for totals in value_map.totals],
        annotations=[_quadrant_label(totals, valuation, outcome) for totals in value_map.totals],
        xaxis={
            "title": risk_title,
            "range": [risk_axis.start, risk_axis.end],
            "tickvals": logit(ticks),
            "ticktext": [f"{tick * 100:g}%" for tick in ticks],
            "showgrid": False,
        },
        yaxis={
            "title": value_title,
            "range": [value_axis.start, value_axis.end],
            "showgrid": False,
            **money_ticks(ceiling, currency),
        },
    )
    chart.figure.add_vline(risk_axis.cutoff, line=GUIDE_LINE)
    chart.figure.add_hline(value_axis.cutoff, line=GUIDE_LINE)
    return chart


def _totals_table(valuation: Valuation, outcome: Outcome) -> pd.DataFrame:
    """A row for each group, with its customers and their amounts."""
    rows = [
        (
            totals.group.name,
            totals.group.position,
            totals.customers,
            totals.value,
            totals.value_at_risk,
            totals.inactive,
        )
        for totals in valuation.value_map.totals
    ]
    headings = [
        "Group",
        "Position",
        upper_first(outcome.words.remaining),
        valuation.value_label,
        value_at_risk_label(valuation, outcome),
        upper_first(outcome.words.already),
    ]
    return pd.DataFrame(rows, columns=headings).round(2)


def _quadrants_title(valuation: Valuation, outcome: Outcome) -> str:
    value_map = valuation.value_map
    top = group_most_at_risk(value_map)
    customer_share = top.customers / len(value_map.active)
    money_share = top.value_at_risk / (value_map.value_at_risk or 1)
    return (
        f"“{top.group.name}” holds {customer_share:.0%} of customers and {money_share:.0%} "
        f"of the {valuation.assumptions.measure_name} {outcome.words.at_risk}"
    )


def _log_odds_limits(log_odds: pd.Series, cutoff: float) -> tuple[float, float, float]:
    """The lowest and the highest log-odds to draw, and the margin to leave beyond each.

    The range runs from the 0.1th to the 99.9th percentile. The narrower side of the cut-off is
    widened to at least 60% of the other, so that its quadrants have room for their labels.
    """
    lowest = log_odds.quantile(0.001)
    highest = log_odds.quantile(0.999)
    wider_side = max(cutoff - lowest, highest - cutoff, 0.1) * 1.03
    left = min(lowest, cutoff - 0.6 * wider_side)
    right = max(highest, cutoff + 0.6 * wider_side)
    return left, right, 0.03 * wider_side


def _spaced_risk_ticks(min_gap: float) -> Array:
    """The probabilities that get a tick: those at least `min_gap` apart in log-odds."""
    ticks = [_RISK_TICKS[0]]
    for tick in _RISK_TICKS[1:]:
        if logit(tick) - logit(ticks[-1]) >= min_gap:
            ticks.append(tick)
    return np.array(ticks)


def _is_high_risk(totals: GroupTotals) -> bool:
    """Whether a quadrant is on the right."""
    return totals.group.rank in _HIGH_RISK_RANKS


def _is_high_value(totals: GroupTotals) -> bool:
    """Whether a quadrant is at the top."""
    return totals.group.rank in _HIGH_VALUE_RANKS


def _quadrant_background(
    totals: GroupTotals, risk_axis: _SplitAxis, value_axis: _SplitAxis
) -> dict[str, Any]:
    """A pale rectangle from where the two cut-offs cross to the quadrant's outer corner."""
    return background_rectangle(
        x0=risk_axis.cutoff,
        x1=risk_axis.end if _is_high_risk(totals) else risk_axis.start,
        y0=value_axis.cutoff,
        y1=value_axis.end if _is_high_value(totals) else value_axis.start,
        colour=tint(GROUP_COLOURS[totals.group.rank], 0.09),
    )


def _quadrant_label(totals: GroupTotals, valuation: Valuation, outcome: Outcome) -> dict[str, Any]:
    """The annotation in a quadrant's outer corner, with its name, customers and value at risk."""
    is_right = _is_high_risk(totals)
    is_top = _is_high_value(totals)
    side = "right" if is_right else "left"
    customers = format_count(totals.customers, "customer")
    amount = escape_text(describe_amount_at_risk(totals.value_at_risk, valuation, outcome))
    return {
        "text": f"<b>{totals.group.name}</b><br>{customers}<br>{amount}",
        "x": 1 if is_right else 0,
        "y": 1 if is_top else 0,
        "xref": "paper",
        "yref": "paper",
        "xanchor": side,
        "yanchor": "top" if is_top else "bottom",
        "align": side,
        "showarrow": False,
        "borderpad": 7,
    }
