"""Draw a `SlideChart` as a native PowerPoint chart, whose numbers open in Excel."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import pandas as pd
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.util import Pt

from churnlab.charts.style import GRID, INK, MUTED, PALE
from churnlab.data.files.export import to_excel
from churnlab.report.content import SlideChart
from churnlab.text import shorten, xml_safe

SLIDE_FONT = "Arial"
# A shape's left, top, width and height, in English Metric Units (EMU), of 914,400 to the inch.
Box = tuple[int, int, int, int]

_MAX_LABEL_LENGTH = 110
# Above this share, PowerPoint would choose an axis that goes on beyond 100%.
_NEARLY_ALL = 0.9


def rgb_colour(colour: str) -> RGBColor:
    """Convert a "#RRGGBB" colour to python-pptx's type."""
    return RGBColor.from_string(colour.removeprefix("#"))


def fill_shape(shape: Any, colour: str) -> None:
    """Give a solid colour to anything that has a `fill`, such as a shape or a series' format."""
    shape.fill.solid()
    shape.fill.fore_color.rgb = rgb_colour(colour)


def add_chart(shapes: Any, slide_chart: SlideChart, box: Box) -> Any:
    """Add a chart to a slide's `shapes`, and return the new shape that holds it."""
    if slide_chart.kind in ("bars", "columns"):
        shape = _add_bar_chart(shapes, slide_chart, box)
    elif slide_chart.kind in ("lines", "stacked"):
        shape = _add_series_by_label(shapes, slide_chart, box)
    else:
        shape = _add_scatter_chart(shapes, slide_chart, box)
    chart = shape.chart
    chart.has_title = False
    chart.font.size = Pt(13)
    chart.font.color.rgb = rgb_colour(INK)
    chart.font.name = SLIDE_FONT
    _style_axis(chart.category_axis, slide_chart.x_title)
    _style_axis(chart.value_axis, slide_chart.y_title)
    chart.value_axis.tick_labels.number_format = slide_chart.y_format
    chart.value_axis.major_gridlines.format.line.color.rgb = rgb_colour(GRID)
    if slide_chart.kind == "bars":
        # Each bar has its number, and long amounts on the axis would be tilted.
        chart.value_axis.has_major_gridlines = False
        chart.value_axis.tick_label_position = XL_TICK_LABEL_POSITION.NONE
    return shape


def _style_axis(axis: Any, title: str) -> None:
    axis.format.line.color.rgb = rgb_colour(PALE)
    axis.major_tick_mark = XL_TICK_MARK.NONE
    # At the chart's edge, the labels stay clear of negative values.
    axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    if title:
        axis.axis_title.text_frame.text = title
        font = axis.axis_title.text_frame.paragraphs[0].runs[0].font
        font.name = SLIDE_FONT
        font.size = Pt(12)
        font.bold = False
        font.color.rgb = rgb_colour(MUTED)


def _add_bar_chart(shapes: Any, slide_chart: SlideChart, box: Box) -> Any:
    """Add horizontal bars or vertical columns, each with its number at its end."""
    (series,) = slide_chart.series
    labels = [shorten(xml_safe(str(label)), _MAX_LABEL_LENGTH) for label in series.x]
    values = list(series.y)
    colours = list(series.colours)
    chart_type = XL_CHART_TYPE.COLUMN_CLUSTERED
    if slide_chart.kind == "bars":
        chart_type = XL_CHART_TYPE.BAR_CLUSTERED
        # PowerPoint stacks horizontal bars from the bottom up.
        labels.reverse()
        values.reverse()
        colours.reverse()

    data = CategoryChartData()
    data.categories = labels
    data.add_series(series.name, [None if pd.isna(value) else float(value) for value in values])
    shape = shapes.add_chart(chart_type, *box, data)
    chart = shape.chart
    # python-pptx's own workbook would hold a label that starts with = as a formula.
    workbook = to_excel(pd.DataFrame({"": labels, series.name: values}))
    chart.part.chart_workbook.update_from_xlsx_blob(workbook)
    chart.has_legend = False
    chart.plots[0].gap_width = 60
    chart.plots[0].vary_by_categories = False

    bars = chart.series[0]
    _colour_bars(bars, colours, series_colour=series.colours[0])
    bars.data_labels.show_value = True
    bars.data_labels.number_format = slide_chart.y_format
    bars.data_labels.position = XL_LABEL_POSITION.OUTSIDE_END
    if not any(value < 0 for value in values):
        chart.value_axis.minimum_scale = 0
    return shape


def _add_series_by_label(shapes: Any, slide_chart: SlideChart, box: Box) -> Any:
    """Add lines or stacked columns for series that share their labels, with a legend."""
    labels = [shorten(xml_safe(str(label)), _MAX_LABEL_LENGTH) for label in slide_chart.series[0].x]
    data = CategoryChartData()
    data.categories = labels
    for series in slide_chart.series:
        data.add_series(
            series.name, [None if pd.isna(value) else float(value) for value in series.y]
        )
    is_stacked = slide_chart.kind == "stacked"
    chart_type = XL_CHART_TYPE.COLUMN_STACKED if is_stacked else XL_CHART_TYPE.LINE
    shape = shapes.add_chart(chart_type, *box, data)
    chart = shape.chart
    columns = {series.name: list(series.y) for series in slide_chart.series}
    chart.part.chart_workbook.update_from_xlsx_blob(to_excel(pd.DataFrame({"": labels, **columns})))
    _add_legend(chart)
    for drawn, series in zip(chart.series, slide_chart.series, strict=True):
        colour = series.colours[0]
        if is_stacked:
            _colour_bars(drawn, (), series_colour=colour)
        else:
            _style_as_line(drawn, colour)
            drawn.smooth = False
            # Pale lines are the edges of an interval.
            if colour == PALE:
                drawn.format.line.width = Pt(1)
    if is_stacked:
        chart.plots[0].gap_width = 30
    else:
        chart.value_axis.minimum_scale = 0
    return shape


def _add_legend(chart: Any) -> None:
    chart.has_legend = True
    chart.legend.position = XL_LEGEND_POSITION.TOP
    chart.legend.include_in_layout = False


def _colour_bars(bars: Any, colours: Sequence[str], series_colour: str) -> None:
    """Colour the whole series, and then each bar whose own colour is another."""
    bars.invert_if_negative = False
    fill_shape(bars.format, series_colour)
    for bar, colour in zip(bars.points, colours, strict=False):
        if colour != series_colour:
            fill_shape(bar.format, colour)
            # A bar with its own colour also needs its own `invertIfNegative`, or it is drawn white
            # when negative. python-pptx has no setter for that, so the series' XML is copied.
            bar_element = bars._element.dPt_lst[-1]
            bar_element.insert(1, deepcopy(bars._element.invertIfNegative))


def _add_scatter_chart(shapes: Any, slide_chart: SlideChart, box: Box) -> Any:
    """Add lines or points, with a legend. A series without points is left out."""
    is_line_chart = slide_chart.kind == "line"
    all_series = [series for series in slide_chart.series if len(series.x)]
    # The longest series goes first, as LibreOffice drops one that comes before a longer one.
    all_series.sort(key=lambda series: len(series.x), reverse=True)
    data = XyChartData()
    for series in all_series:
        series_data = data.add_series(xml_safe(series.name))
        for x, y in zip(series.x, series.y, strict=True):
            series_data.add_data_point(float(x), float(y))

    chart_type = XL_CHART_TYPE.XY_SCATTER_LINES if is_line_chart else XL_CHART_TYPE.XY_SCATTER
    shape = shapes.add_chart(chart_type, *box, data)
    chart = shape.chart
    for drawn, series in zip(chart.series, all_series, strict=True):
        if is_line_chart and len(series.x) > 1:
            _style_as_line(drawn, series.colours[0])
        else:
            _style_as_dots(drawn, series.colours[0], size=12 if is_line_chart else 4)
    _add_legend(chart)
    chart.category_axis.tick_labels.number_format = slide_chart.x_format
    chart.category_axis.minimum_scale = 0
    highest = max((series.x.max() for series in all_series), default=0)
    if slide_chart.x_format.endswith("%") and highest > _NEARLY_ALL:
        chart.category_axis.maximum_scale = 1
    top = max((series.y.max() for series in all_series), default=0)
    if slide_chart.y_format.endswith("%") and _NEARLY_ALL < top <= 1:
        chart.value_axis.maximum_scale = 1
    return shape


def _style_as_line(series: Any, colour: str) -> None:
    series.marker.style = XL_MARKER_STYLE.NONE
    series.format.line.width = Pt(2.5)
    series.format.line.color.rgb = rgb_colour(colour)


def _style_as_dots(series: Any, colour: str, size: int) -> None:
    series.marker.style = XL_MARKER_STYLE.CIRCLE
    series.marker.size = size
    fill_shape(series.marker.format, colour)
    # No line joins the dots, and none goes around them.
    series.format.line.fill.background()
    series.marker.format.line.fill.background()
