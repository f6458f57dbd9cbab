"""Kaplan-Meier curves, with their bands and the numbers at risk below them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import SHARE_AXIS
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import GUIDE_LINE, LEGEND_BELOW, MUTED, SEGMENT_COLOURS, TICK_FONT
from churnlab.charts.trends.parts import band
from churnlab.record import Array
from churnlab.text import lower_first
from churnlab.trends.survival import SurvivalCurve, describe_days
from churnlab.window import MONTH_DAYS

MONTHS_HEADING = "Months since joining"
SHARE_HEADING = "Still customers"

_SPAN = 2.0
_MAX_POINTS = 400
_MAX_TICKS = 8
_DAYS_PER_YEAR = 365
# In pixels: the curves with all that surrounds them, and one row of the numbers at risk.
_BASE_HEIGHT = 440
_ROW_HEIGHT = 19
_CURVES_HEIGHT = 280


def plot_survival(
    curves: Sequence[SurvivalCurve], title: str, colours: Sequence[str], caption: str
) -> Chart:
    """Plot each curve in one of the `colours`, as far as enough of its customers are at risk."""
    last_month = max(max(curve.last_day for curve in curves) / MONTH_DAYS, 1)
    step = next(step for step in (1, 2, 3, 6, 12, 24, 60, 240) if last_month / step <= _MAX_TICKS)
    ticks = np.arange(0, last_month + 1e-9, step)
    traces = []
    tables = []
    for row, (curve, colour) in enumerate(zip(curves, colours, strict=False)):
        points = curve.at(_drawn_days(curve))
        months = points["days"] / MONTH_DAYS
        # Each value holds until the next point, so the band is drawn in steps too.
        corners = np.repeat(months.to_numpy(), 2)[1:]
        low, high = (np.repeat(points[edge].to_numpy(), 2)[:-1] for edge in ("low", "high"))
        median = f"median {describe_days(curve.median)}" if curve.median is not None else None
        line = go.Scatter(
            x=months,
            y=points["share"],
            name=f"{curve.name}: {median}" if median else curve.name,
            mode="lines",
            line={"color": colour, "width": 2.5, "shape": "hv"},
            hovertemplate="%{y:.1%} after %{x:.1f} months<extra></extra>",
        )
        at_risk = go.Scatter(
            x=ticks,
            y=[row + 1] * len(ticks),
            yaxis="y2",
            mode="text",
            text=[f"{count:,}" for count in curve.at(ticks * MONTH_DAYS)["at_risk"]],
            textfont={"color": colour, "size": TICK_FONT.size},
            hoverinfo="skip",
            showlegend=False,
        )
        traces += [band(corners, low, high, colour), line, at_risk]
        tables.append(points.assign(group=curve.name, months=months.round(2)))

    headings = {
        "group": "Group",
        "days": "Days since joining",
        "months": MONTHS_HEADING,
        "share": SHARE_HEADING,
        "low": "95% low",
        "high": "95% high",
        "at_risk": "At risk",
    }
    rows_height = _ROW_HEIGHT * (len(curves) + 1.5)
    rows_share = rows_height / (rows_height + _CURVES_HEIGHT)
    return build_chart(
        "survival",
        title,
        f"{caption} · Kaplan-Meier, with 95% bands",
        traces,
        pd.concat(tables)[list(headings)].rename(columns=headings),
        height=round(_BASE_HEIGHT + rows_height),
        span=_SPAN,
        showlegend=True,
        legend=LEGEND_BELOW,
        shapes=[
            {"type": "line", "x0": 0, "x1": last_month, "y0": 0.5, "y1": 0.5, "line": GUIDE_LINE}
        ],
        annotations=[
            {
                "text": "Customers at risk, who are still there and still seen",
                "x": 0,
                "xanchor": "left",
                "y": 0,
                "yref": "y2",
                "showarrow": False,
                "font": {"size": TICK_FONT.size, "color": MUTED},
            }
        ],
        xaxis={
            "title": MONTHS_HEADING,
            "range": [-0.035 * last_month, 1.035 * last_month],
            "tickvals": ticks,
            "anchor": "y2",
            "showgrid": False,
            "showline": True,
        },
        yaxis={**SHARE_AXIS, "title": SHARE_HEADING, "domain": [rows_share + 0.03, 1]},
        yaxis2={"domain": [0, rows_share], "range": [len(curves) + 0.7, -0.6], "visible": False},
    )


def group_colours(curves: Sequence[SurvivalCurve], groups: Sequence[str]) -> list[str]:
    """Return each curve's colour by its position among all `groups`, as segments have theirs."""
    return [
        SEGMENT_COLOURS[list(groups).index(curve.name) % len(SEGMENT_COLOURS)] for curve in curves
    ]


def describe_difference(curves: Sequence[SurvivalCurve], label: str) -> str:
    """Compare the best group with the worst after a year, or as late as most groups were seen."""
    days = min(_DAYS_PER_YEAR, float(np.median([curve.last_day for curve in curves])))
    seen = [curve for curve in curves if curve.last_day >= days]
    points = pd.concat([curve.at(np.array([days])) for curve in seen], ignore_index=True)
    best = points["low"].idxmax()
    worst = points["high"].idxmin()
    after = f"After {describe_days(days)}"
    if points["low"][best] <= points["high"][worst]:
        return f"{after}, survival does not clearly differ by {lower_first(label)}"
    return (
        f"{after}, by {lower_first(label)}: {points['share'][best]:.0%} of “{seen[best].name}” are "
        f"still there, and {points['share'][worst]:.0%} of “{seen[worst].name}”"
    )


def _drawn_days(curve: SurvivalCurve) -> Array:
    """Return the days of a curve's steps or, if those are very many, evenly spaced ones."""
    days = curve.steps["days"][curve.steps["days"].between(0, curve.last_day)].to_numpy()
    if len(days) > _MAX_POINTS:
        days = np.linspace(0, curve.last_day, _MAX_POINTS).round()
    return np.unique([0, *days, curve.last_day])
