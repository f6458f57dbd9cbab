"""What a report says, whatever its format. It names no customer.

The template `page.html` reads these classes' attributes by name.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal, Self

import pandas as pd

from churnlab.charts.chart import Chart
from churnlab.key_figure import KeyFigure
from churnlab.report.wording.warning_words import WarningText


@dataclass(frozen=True)
class SlideSeries:
    """One series of a chart on a slide.

    Attributes
    ----------
    name
        The series' name, in the legend and in the chart's workbook.
    x
        The labels of the bars, or the horizontal positions of the points.
    y
        The values, one for each of `x`. In a grid, they are the cells' texts.
    colours
        One colour for the whole series or, for bars and a grid, one for each.
    """

    name: str
    x: pd.Series
    y: pd.Series
    colours: Sequence[str]


@dataclass(frozen=True)
class SlideChart:
    """A chart in the plain form that PowerPoint can draw itself, so that it can be edited there.

    Attributes
    ----------
    kind
        "bars" are horizontal and "columns" vertical, and both take exactly one series. In a "line"
        chart, a series of a single point is drawn as a large dot. "lines" and "stacked" columns
        take several series with the same labels. A "grid" is a table, with a series for each row.
    series
        The data.
    x_title, y_title
        The titles of the axis of labels or positions, and of the axis of values. Either may be
        empty. For "bars", the axis of values is the horizontal one.
    y_format, x_format
        Number formats in Excel's notation. Bars and columns do not use `x_format`.
    """

    kind: Literal["bars", "columns", "line", "points", "lines", "stacked", "grid"]
    series: Sequence[SlideSeries]
    x_title: str
    y_title: str
    y_format: str
    x_format: str = "#,##0"


@dataclass(frozen=True)
class Section:
    """One page or slide of a report: a chart, with a few notes beside it.

    Attributes
    ----------
    topic
        The small heading, such as "Where the money is".
    chart
        The Plotly chart, which the HTML file shows. Its title also heads the slide.
    slide_chart
        The same numbers, as the deck draws them.
    notes
        Short paragraphs that explain the chart.
    source
        The caption at the foot of the slide, which names the dataset, model and rows.
    warnings
        The headlines of the warnings that belong to its figures, as a page may be shown alone.
    """

    topic: str
    chart: Chart
    slide_chart: SlideChart
    notes: Sequence[str]
    source: str
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class ReportTopic:
    """What one topic adds to a report. Any part may be empty.

    Attributes
    ----------
    headline
        The topic's answer. The report takes the first that any topic offers.
    figures
        Key figures, the most important first. The report takes the first few of all topics.
    findings
        Paragraphs for the summary, by their headings.
    sections
        Pages for after the summary.
    assumptions
        Paragraphs for the last page, by their heading.
    warnings
        What a reader of its figures must know.
    """

    headline: str = ""
    figures: Sequence[KeyFigure] = ()
    findings: dict[str, str] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    assumptions: dict[str, Sequence[str]] = field(default_factory=dict)
    warnings: Sequence[WarningText] = ()

    def with_warnings(self, warnings: Sequence[WarningText]) -> Self:
        """Return a copy with these further warnings, which each of its sections names too."""
        warnings = [*self.warnings, *warnings]
        headlines = [warning.headline for warning in warnings]
        sections = [replace(section, warnings=headlines) for section in self.sections]
        return replace(self, warnings=warnings, sections=sections)


@dataclass(frozen=True)
class Report:
    """A whole report: a summary, its sections, and what its amounts assume.

    Attributes
    ----------
    title
        The dataset's name.
    day
        The day on which the report was made, in local time.
    headline
        The summary's answer, in one sentence without a full stop.
    figures
        The summary's key figures. There is at least one.
    warnings
        What a reader of those figures must know. They stand right below them.
    findings
        The summary's paragraphs, by their headings.
    sections
        The pages after the summary. The HTML file shows the first one in the summary, and gives it
        no page of its own.
    assumptions
        Paragraphs under at most two headings, for the last page. They are empty if the report has
        neither a valuation nor a plan.
    """

    title: str
    day: date
    headline: str
    figures: Sequence[KeyFigure]
    warnings: Sequence[WarningText]
    findings: dict[str, str]
    sections: Sequence[Section]
    assumptions: dict[str, Sequence[str]]

    @property
    def summary_notes(self) -> list[str]:
        """The first section's notes, without those that the rest of the summary already says."""
        warnings = [warning.paragraph for warning in self.warnings]
        summary = " ".join([*warnings, *self.findings.values()])
        return [note for note in self.sections[0].notes if note not in summary]
