"""Which part of a history is learned from, which is tested on, and which is forecast."""

from datetime import date, timedelta
from typing import NamedTuple

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.chart import Chart, build_chart, row_axis
from churnlab.charts.style import BLUE, GUIDE_LINE, ORANGE, PALE, RED
from churnlab.data.origin import Timeline
from churnlab.text import format_date


class _Stretch(NamedTuple):
    name: str
    first: date
    last: date
    colour: str


def plot_timeline(found: Timeline, source: str) -> Chart:
    stretches = [
        _Stretch("In the file", found.first_day, found.as_of, PALE),
        _Stretch("Learned from", *found.learned, BLUE),
    ]
    title = f"Models are tested on customers set aside, and forecast the next {found.window} days"
    if found.tested:
        stretches.append(_Stretch("Tested on", *found.tested, ORANGE))
        title = f"Models are tested on the latest {found.window} days, and forecast the next {found.window}"
    stretches.append(
        _Stretch("Forecast", found.as_of + timedelta(1), found.as_of + timedelta(found.window), RED)
    )
    traces = [
        go.Scatter(
            x=[stretch.first, stretch.last],
            y=[place, place],
            mode="lines",
            line={"color": stretch.colour, "width": 22},
            hoverinfo="skip",
        )
        for place, stretch in enumerate(stretches)
    ]
    labels = [
        f"<b>{one.name}</b><br>{_short(one.first)} to {_short(one.last)}" for one in stretches
    ]
    today = {
        "type": "line",
        "x0": found.as_of,
        "x1": found.as_of,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": GUIDE_LINE,
    }
    return build_chart(
        "timeline",
        title,
        f"{source} · as of {format_date(found.as_of)} (dotted) · the forecast also learns from the test",
        traces,
        pd.DataFrame(
            [(one.name, str(one.first), str(one.last)) for one in stretches],
            columns=["Part", "From", "To"],
        ),
        height=340,
        shapes=[today],
        xaxis={"title": "Date", "type": "date"},
        yaxis=row_axis(labels) | {"ticktext": labels, "ticklabelstandoff": 12},
    )


def _short(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
