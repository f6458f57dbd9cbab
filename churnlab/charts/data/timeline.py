"""The chart of which dates are learned from, which are tested on, and which are forecast."""

from datetime import date, timedelta
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, ORANGE, PALE, RED
from churnlab.charts.traces import vertical_guide
from churnlab.data.origin import Timeline
from churnlab.text import format_date


class _DateBar(NamedTuple):
    """One bar of the timeline, from its first day to its last."""

    name: str
    first_day: date
    last_day: date
    colour: str


def plot_timeline(timeline: Timeline, caption: str) -> Chart:
    """Plot a bar for each of the periods: in the file, learned from, tested on and forecast."""
    days = timeline.window
    if timeline.tested:
        title = f"Models are tested on the latest {days} days, and forecast the next {days}"
    else:
        title = f"Models are tested on customers set aside, and forecast the next {days} days"
    bars = _date_bars(timeline)
    traces = [
        go.Scatter(
            x=[bar.first_day, bar.last_day],
            y=[position, position],
            mode="lines",
            line={"color": bar.colour, "width": 22},
            hoverinfo="skip",
        )
        for position, bar in enumerate(bars)
    ]
    labels = [f"{bar.name}: {_date_range(bar)}" for bar in bars]
    rows = [(bar.name, str(bar.first_day), str(bar.last_day)) for bar in bars]
    as_of = format_date(timeline.as_of)
    return build_chart(
        "timeline",
        title,
        f"{caption} · as of {as_of} (dotted) · the forecast also learns from the test",
        traces,
        pd.DataFrame(rows, columns=["Part", "From", "To"]),
        height=340,
        shapes=[vertical_guide(timeline.as_of)],
        # With the year on a line of its own, the ticks' labels are narrow enough to stay apart.
        xaxis={"title": "Date", "type": "date", "tickformat": "%-d %b\n%Y"},
        yaxis=row_axis(labels),
    )


def _date_bars(timeline: Timeline) -> list[_DateBar]:
    """The bars from top to bottom. A history that is not split by time has no bar for the test."""
    bars = [
        _DateBar("In the file", timeline.first_day, timeline.as_of, PALE),
        _DateBar("Learned from", *timeline.learned, BLUE),
    ]
    if timeline.tested:
        bars.append(_DateBar("Tested on", *timeline.tested, ORANGE))
    forecast_start = timeline.as_of + timedelta(days=1)
    forecast_end = timeline.as_of + timedelta(days=timeline.window)
    bars.append(_DateBar("Forecast", forecast_start, forecast_end, RED))
    return bars


def _date_range(bar: _DateBar) -> str:
    """A bar's first and last day, in a text that is not broken across lines."""
    days = [f"{day.day} {day:%b %Y}" for day in (bar.first_day, bar.last_day)]
    return " to ".join(days).replace(" ", "\N{NO-BREAK SPACE}")
