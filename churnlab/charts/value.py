"""Customers by lifetime value and risk, and the money in each group."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from scipy.special import logit

from churnlab.charts.chart import (
    MAX_SCATTER_POINTS,
    Chart,
    bar_axis,
    build_chart,
    escape_text,
    horizontal_bars,
    money_ticks,
    row_axis,
)
from churnlab.charts.style import GROUP_COLOURS, GUIDE_LINE, tint
from churnlab.data.schema import Outcome
from churnlab.text import format_count, format_money, format_percent, upper_first
from churnlab.value.quadrants import GroupTotals
from churnlab.value.valuation import Valuation

_RISK_TICKS = np.array(
    [0.0001, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.99]
)


def totals_table(valuation: Valuation, outcome: Outcome) -> pd.DataFrame:
    words = outcome.words
    rows = [
        (t.group.name, t.group.position, t.customers, t.value, t.value_at_risk, t.inactive)
        for t in valuation.value_map.totals
    ]
    amounts = [valuation.value_label, value_at_risk_label(valuation, outcome)]
    return pd.DataFrame(
        rows,
        columns=[
            "Group",
            "Position",
            upper_first(words.remaining),
            *amounts,
            upper_first(words.already),
        ],
    ).round(2)


def value_at_risk_label(valuation: Valuation, outcome: Outcome) -> str:
    return upper_first(f"{valuation.value_at_risk_name} {outcome.words.stake}")


def probability_label(valuation: Valuation, outcome: Outcome) -> str:
    """The probability with its window, such as "Risk of leaving in the next 90 days"."""
    chance = (
        "Risk of no purchase" if valuation.basis == "spend" else upper_first(outcome.words.chance)
    )
    return f"{chance} {valuation.window.ahead_text}" if valuation.window else chance


def plot_quadrants(valuation: Valuation, outcome: Outcome, source: str) -> Chart:
    """Needs a value cut-off. Risk is on a log-odds axis, which keeps the cut-off near the middle at any base rate."""
    value_map = valuation.value_map
    assumptions = valuation.assumptions
    everyone = value_map.active
    shown = everyone.sample(min(MAX_SCATTER_POINTS, len(everyone)), random_state=0)
    x_cut, y_cut = float(logit(value_map.risk_cutoffs[0])), value_map.value_cutoff or 0.0
    odds = logit(shown["probability"])
    reach = max(x_cut - odds.quantile(0.001), odds.quantile(0.999) - x_cut, 0.1) * 1.03
    left, right = (
        min(odds.quantile(0.001), x_cut - 0.6 * reach),
        max(odds.quantile(0.999), x_cut + 0.6 * reach),
    )
    ceiling = max(shown["potential"].quantile(0.99), y_cut * 1.25) or shown["potential"].max()
    # Bands above and below the points hold the labels.
    x_range, y_range = (
        (left - 0.03 * reach, right + 0.03 * reach),
        (-0.32 * ceiling, 1.32 * ceiling),
    )
    points = shown.assign(
        x=odds.clip(left, right).round(3), y=shown["potential"].clip(upper=ceiling).round(2)
    )
    traces = [
        go.Scatter(
            x=part["x"],
            y=part["y"],
            mode="markers",
            marker={"color": GROUP_COLOURS[rank], "size": 4.5, "opacity": 0.55},
            hoverinfo="skip",
        )
        for rank, part in points.groupby("group")
    ]
    ticks = _spaced(_RISK_TICKS, (right - left) / 14)
    sampled = f", {len(shown):,} drawn" if len(shown) < len(everyone) else ""
    chart = build_chart(
        "quadrants",
        _finding(valuation, outcome),
        f"{source}{sampled} · extremes at the edge",
        traces,
        totals_table(valuation, outcome),
        height=490,
        span=1.15,
        shapes=[_field(totals, (x_cut, y_cut), x_range, y_range) for totals in value_map.totals],
        annotations=[_corner(totals, valuation, outcome) for totals in value_map.totals],
        xaxis={
            "title": f"{probability_label(valuation, outcome)} (odds scale, cut-off {format_percent(value_map.risk_cutoffs[0])})",
            "range": x_range,
            "tickvals": logit(ticks),
            "ticktext": [f"{tick * 100:g}%" for tick in ticks],
            "showgrid": False,
        },
        yaxis={
            "title": escape_text(
                f"{valuation.potential_label} (cut-off {format_money(y_cut, assumptions.currency)})"
            ),
            "range": y_range,
            **money_ticks(ceiling, assumptions.currency),
            "showgrid": False,
        },
    )
    chart.figure.add_vline(x_cut, line=GUIDE_LINE).add_hline(y_cut, line=GUIDE_LINE)
    return chart


def plot_value_at_risk(valuation: Valuation, outcome: Outcome, source: str) -> Chart:
    totals, assumptions = valuation.value_map.totals, valuation.assumptions
    amounts = [group.value_at_risk for group in totals]
    texts = [
        f"{format_money(t.value_at_risk, assumptions.currency)} · {format_count(t.customers, 'customer')}"
        for t in totals
    ]
    axis = value_at_risk_label(valuation, outcome)
    if valuation.window:
        axis += f" {valuation.window.ahead_text}"
    top = max(totals, key=lambda group: group.value_at_risk)
    part, whole = (
        format_money(amount, assumptions.currency)
        for amount in (top.value_at_risk, valuation.value_map.value_at_risk)
    )
    at_stake = f"{whole}{_a_month(valuation)} {outcome.words.stake}"
    return build_chart(
        "money-by-group",
        f"Of {at_stake}, {part} is in “{top.group.name}”, with {top.customers:,} customers",
        source,
        [horizontal_bars(amounts, texts, [GROUP_COLOURS[t.group.rank] for t in totals])],
        totals_table(valuation, outcome),
        height=380,
        span=1.15,
        bargap=0.4,
        xaxis=bar_axis(axis, max(amounts) * 1.9, **money_ticks(max(amounts), assumptions.currency)),
        yaxis=row_axis((t.group.title for t in totals), 22),
    )


def _finding(valuation: Valuation, outcome: Outcome) -> str:
    top, value_map = (
        max(valuation.value_map.totals, key=lambda totals: totals.value_at_risk),
        valuation.value_map,
    )
    customers, stake = (
        top.customers / len(value_map.active),
        top.value_at_risk / (value_map.value_at_risk or 1),
    )
    amount = f"{valuation.assumptions.measure_name} {outcome.words.stake}"
    return f"“{top.group.name}” holds {customers:.0%} of customers and {stake:.0%} of the {amount}"


def _a_month(valuation: Valuation) -> str:
    return " a month" if valuation.is_monthly else ""


def _sides(totals: GroupTotals) -> tuple[bool, bool]:
    """Whether a quadrant is on the right, and at the top."""
    return totals.group.rank % 2 == 0, totals.group.rank < 2


def _field(
    totals: GroupTotals, cut: tuple[float, float], x: tuple[float, float], y: tuple[float, float]
) -> dict[str, Any]:
    right, top = _sides(totals)
    corners = {"x0": cut[0], "x1": x[right], "y0": cut[1], "y1": y[top]}
    fill = tint(GROUP_COLOURS[totals.group.rank], 0.09)
    return {"type": "rect", "fillcolor": fill, "line": {"width": 0}, "layer": "below", **corners}


def _corner(totals: GroupTotals, valuation: Valuation, outcome: Outcome) -> dict[str, Any]:
    right, top = _sides(totals)
    amount, side = (
        escape_text(format_money(totals.value_at_risk, valuation.assumptions.currency)),
        "right" if right else "left",
    )
    amount += f"{_a_month(valuation)} {outcome.words.stake}"
    text = f"<b>{totals.group.name}</b><br>{format_count(totals.customers, 'customer')}<br>{amount}"
    place = {
        "x": int(right),
        "y": int(top),
        "xref": "paper",
        "yref": "paper",
        "yanchor": "top" if top else "bottom",
    }
    return {
        **place,
        "text": text,
        "xanchor": side,
        "align": side,
        "showarrow": False,
        "borderpad": 7,
    }


def _spaced(ticks: Any, gap: float) -> Any:
    kept = [ticks[0]]
    for tick in ticks[1:]:
        if logit(tick) - logit(kept[-1]) >= gap:
            kept.append(tick)
    return np.array(kept)
