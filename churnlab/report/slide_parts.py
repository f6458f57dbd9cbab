"""The number formats and the bars that the slides of many sections share."""

from collections.abc import Sequence

from churnlab.charts.chart import Chart
from churnlab.report.content import SlideChart, SlideSeries

# Number formats are in Excel's notation, where a backslash makes the next character literal.
PERCENT_FORMAT = "[<0.02]0.00%;0.0%"


def slide_bars(
    chart: Chart,
    *,
    label_heading: str,
    value_heading: str,
    colours: Sequence[str],
    number_format: str,
    axis_title: str | None = None,
) -> SlideChart:
    """Horizontal bars from two columns of a chart's table. `value_heading` is the default title."""
    labels = chart.table[label_heading]
    values = chart.table[value_heading]
    return SlideChart(
        "bars",
        [SlideSeries(value_heading, labels, values, colours)],
        x_title="",
        y_title=axis_title or value_heading,
        y_format=number_format,
    )


def money_format(currency: str) -> str:
    """Excel's format for whole amounts in a currency. A code such as CHF is followed by a space."""
    sign = f"{currency} " if len(currency) > 1 else currency
    literal_sign = "".join(f"\\{character}" for character in sign)
    # The part after the semicolon is for negative amounts.
    return f"{literal_sign}#,##0;\\−{literal_sign}#,##0"
