"""The charts of a project's history: each export's forecast beside what then happened."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import money_ticks
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, LEGEND_BELOW, RED
from churnlab.charts.trends.forecast import ACTUAL_HEADING, FORECAST_HEADING, short_day
from churnlab.charts.trends.parts import band, period_axis
from churnlab.text import format_money
from churnlab.trends.forecast import Estimate
from churnlab.workspace.records.projects import PastForecast

_DAY_HEADING = "Forecast made on"


def plot_leavers_history(
    forecasts: Sequence[PastForecast], kept: Mapping[date, float], caption: str, span: float = 1
) -> Chart:
    """Plot each export's forecast of leavers, and how many left or were `kept` by a campaign."""
    table = _history_table(
        forecasts,
        [each.leavers for each in forecasts],
        [
            each.actual.leavers + round(kept.get(each.day, 0)) if each.actual else None
            for each in forecasts
        ],
    )
    title = f"The latest forecast is {table[FORECAST_HEADING].iloc[-1]:,.0f} leavers"
    if table[ACTUAL_HEADING].sum():
        title = f"Forecasts of leavers were {_describe_miss(table)}"
    if kept:
        caption += " · with those whom campaigns kept"
    axis = {"title": f"Leavers in {_window_text(forecasts)}", "tickformat": ",d"}
    return _plot("leavers-history", table, title, caption, axis, span)


def plot_revenue_history(forecasts: Sequence[PastForecast], currency: str, caption: str) -> Chart:
    """Plot the monthly revenue that each export's forecast expected to lose, and what was lost."""
    table = _history_table(
        forecasts,
        [each.revenue for each in forecasts if each.revenue],
        [each.actual.revenue if each.actual else None for each in forecasts],
    )
    latest = format_money(table[FORECAST_HEADING].iloc[-1], currency)
    title = f"The latest forecast is {latest} of monthly revenue lost"
    if table[ACTUAL_HEADING].sum():
        title = f"Forecasts of lost revenue were {_describe_miss(table)}"
    axis = {
        "title": f"Monthly revenue lost in {_window_text(forecasts)}",
        **money_ticks(_highest(table), currency),
    }
    return _plot("revenue-history", table, title, caption, axis, span=1)


def _history_table(
    forecasts: Sequence[PastForecast], expected: list[Estimate], actual: Sequence[float | None]
) -> pd.DataFrame:
    table = pd.DataFrame(expected, columns=[FORECAST_HEADING, "95% low", "95% high"])
    table.insert(0, _DAY_HEADING, [forecast.day.isoformat() for forecast in forecasts])
    table[ACTUAL_HEADING] = pd.Series(actual, dtype=float)
    return table.round(2)


def _describe_miss(table: pd.DataFrame) -> str:
    """Say how far the settled forecasts were off. Misses on opposite sides do not cancel out."""
    settled = table.dropna()
    misses = (settled[FORECAST_HEADING] - settled[ACTUAL_HEADING]).abs()
    return f"off by {misses.sum() / settled[ACTUAL_HEADING].sum():.0%} on average"


def _highest(table: pd.DataFrame) -> float:
    """Return the highest value to show. A very wide band runs off the top."""
    highest_line = table[[FORECAST_HEADING, ACTUAL_HEADING]].max(axis=None)
    return float(np.clip(table["95% high"].max(), highest_line, 2 * highest_line))


def _window_text(forecasts: Sequence[PastForecast]) -> str:
    lengths = {forecast.window_days for forecast in forecasts}
    return f"{lengths.pop()} days" if len(lengths) == 1 else "the window"


def _plot(
    name: str, table: pd.DataFrame, title: str, caption: str, axis: dict[str, Any], span: float
) -> Chart:
    x = list(table.index)
    style = {"x": x, "mode": "lines+markers", "yhoverformat": ",.0f", "hoverinfo": "y"}
    traces = [
        band(x, list(table["95% low"]), list(table["95% high"]), BLUE),
        go.Scatter(y=table[FORECAST_HEADING], name=FORECAST_HEADING, line_color=BLUE, **style),
        go.Scatter(y=table[ACTUAL_HEADING], name=ACTUAL_HEADING, line_color=RED, **style),
    ]
    return build_chart(
        name,
        title,
        f"{caption} · band: 95% interval",
        traces,
        table,
        span=span,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis=period_axis([short_day(day) for day in table[_DAY_HEADING]], _DAY_HEADING),
        yaxis={**axis, "range": [0, _highest(table) * 1.05 or 1]},
    )
