"""What a report says, whatever its format. It names no customer."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

import pandas as pd

from churnlab.charts.chart import Chart
from churnlab.report.wording.campaign_words import KeyFigure


@dataclass(frozen=True)
class SlideSeries:
    """`table` has two columns: the labels or x, and the values."""

    name: str
    table: pd.DataFrame
    colours: Sequence[str]


@dataclass(frozen=True)
class SlideChart:
    """A chart as a slide can hold it. Formats are Excel's. Bars take one series, with a colour for each or for all."""

    kind: Literal["bars", "columns", "line", "points"]
    series: Sequence[SlideSeries]
    x_title: str
    y_title: str
    value_format: str
    x_format: str = "#,##0"


@dataclass(frozen=True)
class Section:
    topic: str
    chart: Chart
    plot: SlideChart
    notes: Sequence[str]
    source: str


@dataclass(frozen=True)
class Report:
    """The summary is the `headline`, the `figures`, the `findings` by topic, and the first section's chart."""

    title: str
    day: date
    headline: str
    figures: Sequence[KeyFigure]
    findings: dict[str, str]
    sections: Sequence[Section]
    assumptions: dict[str, Sequence[str]]
