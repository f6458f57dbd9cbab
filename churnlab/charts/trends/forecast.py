"""The charts of a forecast: the coming months, and past forecasts beside what then happened."""

from datetime import date
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import money_ticks
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, INK, LEGEND_BELOW, RED
from churnlab.charts.trends.parts import band, error_bars, period_axis, rate_axis
from churnlab.data.outcome import OutcomeWords
from churnlab.text import format_count, format_money, upper_first
from churnlab.trends.forecast import Forecast

MONTHS_HEADING = "Months from now"
FORECAST_HEADING = "Forecast"
ACTUAL_HEADING = "What happened"
# Forecasts mostly erred one way if their net error is over this share of all their errors.
_MOSTLY = 0.6


def plot_leavers_ahead(forecast: Forecast, words: OutcomeWords, caption: str) -> Chart:
    """Plot how many of today's customers will have left by the end of each coming month."""
    assert forecast.monthly_leavers is not None
    last = forecast.monthly_leavers.iloc[-1]
    title = (
        f"In {format_count(int(last['month']), 'month')}, expect {last['value']:,.0f} of today's "
        f"{forecast.customers:,} customers to {words.verb}"
    )
    axis = {"title": f"{upper_first(words.people)} so far", "tickformat": ",d"}
    return _plot_ahead("leavers-ahead", forecast.monthly_leavers, title, caption, axis)


def plot_revenue_ahead(forecast: Forecast, currency: str, caption: str) -> Chart:
    """Plot the monthly revenue that will have been lost by the end of each coming month."""
    assert forecast.monthly_revenue is not None
    last = forecast.monthly_revenue.iloc[-1]
    title = (
        f"In {format_count(int(last['month']), 'month')}, expect today's customers to pay "
        f"{format_money(last['value'], currency)} a month less through leaving"
    )
    axis = {"title": "Monthly revenue lost so far", **money_ticks(last["high"], currency)}
    return _plot_ahead("revenue-ahead", forecast.monthly_revenue, title, caption, axis)


def plot_past_forecasts(
    forecast: Forecast, words: OutcomeWords, caption: str, span: float
) -> Chart:
    """Plot each past forecast beside what then happened, and the next one with its interval."""
    past = forecast.past
    table = pd.DataFrame(
        {
            "Made on": [*past["period"], str(forecast.as_of or "Now")],
            "Customers": [*past["customers"], forecast.customers],
            f"{upper_first(words.people)} forecast": [*past["forecast"], forecast.leavers.value],
            words.positive: [*past["actual"], None],
        }
    ).round(1)
    table[FORECAST_HEADING] = table.iloc[:, 2] / table["Customers"]
    table[ACTUAL_HEADING] = table[words.positive].astype(float) / table["Customers"]

    value, low, high = ([count / max(forecast.customers, 1)] for count in forecast.leavers)
    positions = table.index[:-1]
    style = {"mode": "lines+markers", "yhoverformat": ".2%", "hoverinfo": "y"}
    traces = [
        go.Scatter(
            x=positions, y=table[ACTUAL_HEADING][:-1], name=ACTUAL_HEADING, line_color=RED, **style
        ),
        go.Scatter(
            x=positions,
            y=table[FORECAST_HEADING][:-1],
            name="Forecast then",
            line_color=BLUE,
            **style,
        ),
        go.Scatter(
            x=[len(past)],
            y=value,
            name="Forecast now",
            marker={"color": INK, "size": 10, "symbol": "diamond"},
            error_y=error_bars(value, low, high, INK),
            **{**style, "mode": "markers"},
        ),
    ]
    length = forecast.window.length_text
    highest = pd.concat([table[FORECAST_HEADING], table[ACTUAL_HEADING], pd.Series(high)])
    return build_chart(
        "past-forecasts",
        _describe_misses(past, length),
        f"{caption} · {format_count(len(past), 'past forecast')} · line: 95% interval",
        traces,
        table,
        span=span,
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis=period_axis([short_day(name) for name in table["Made on"]], "Forecast made on"),
        yaxis=rate_axis(f"{upper_first(words.rate)} in {length}", highest, highest),
    )


def _describe_misses(past: pd.DataFrame, length: str) -> str:
    """Say how far past forecasts were off and, if they mostly erred one way, which."""
    misses = (past["forecast"] - past["actual"]) / max(past["actual"].sum(), 1)
    if len(past) == 1:
        direction = "high" if misses.sum() > 0 else "low"
        return f"The one past forecast for {length} was {abs(misses.sum()):.0%} too {direction}"
    sentence = f"Past forecasts for {length} were off by {misses.abs().sum():.0%} on average"
    if abs(misses.sum()) > _MOSTLY * misses.abs().sum():
        sentence += f", and mostly too {'high' if misses.sum() > 0 else 'low'}"
    return sentence


def short_day(name: str) -> str:
    """Write a day like "3 Mar 2025" with one break only, and leave any other name as it is."""
    try:
        day = date.fromisoformat(name)
    except ValueError:
        return name
    return f"{day.day}\N{NO-BREAK SPACE}{day:%b %Y}"


def _plot_ahead(
    name: str, months: pd.DataFrame, title: str, caption: str, axis: dict[str, Any]
) -> Chart:
    x, value, low, high = ([0, *months[column]] for column in ("month", "value", "low", "high"))
    line = go.Scatter(
        x=x,
        y=value,
        mode="lines+markers",
        line={"color": RED, "width": 2.5},
        hovertemplate="%{y:,.0f} by month %{x}<extra></extra>",
    )
    headings = {
        "month": MONTHS_HEADING,
        "value": axis["title"],
        "low": "95% low",
        "high": "95% high",
    }
    return build_chart(
        name,
        title,
        f"{caption} · band: 95% interval",
        [band(x, low, high, RED), line],
        months[list(headings)].rename(columns=headings).round(2),
        xaxis={"title": MONTHS_HEADING, "range": [0, x[-1] * 1.02], "dtick": 3, "showgrid": False},
        yaxis={**axis, "range": [0, high[-1] * 1.05 or 1]},
    )
