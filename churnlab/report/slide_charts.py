"""A Plot as a chart of PowerPoint's own, whose numbers open in Excel."""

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

FONT = "Arial"


def colour(code: str) -> RGBColor:
    return RGBColor.from_string(code.removeprefix("#"))


def add_chart(shapes: Any, plot: SlideChart, box: tuple[int, int, int, int]) -> Any:
    frame = (
        _bars(shapes, plot, box) if plot.kind in ("bars", "columns") else _points(shapes, plot, box)
    )
    chart = frame.chart
    chart.has_title, chart.font.size, chart.font.color.rgb = False, Pt(13), colour(INK)
    chart.font.name = FONT
    for axis, title in ((chart.category_axis, plot.x_title), (chart.value_axis, plot.y_title)):
        axis.format.line.color.rgb, axis.major_tick_mark = colour(PALE), XL_TICK_MARK.NONE
        axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        if title:
            axis.axis_title.text_frame.text = title
            font = axis.axis_title.text_frame.paragraphs[0].runs[0].font
            font.name, font.size, font.bold, font.color.rgb = FONT, Pt(12), False, colour(MUTED)
    chart.value_axis.tick_labels.number_format = plot.value_format
    chart.value_axis.major_gridlines.format.line.color.rgb = colour(GRID)
    if plot.kind == "bars":
        # Each bar has its number, and long amounts on the axis would be tilted.
        chart.value_axis.has_major_gridlines, chart.value_axis.tick_label_position = (
            False,
            XL_TICK_LABEL_POSITION.NONE,
        )
    return frame


def _bars(shapes: Any, plot: SlideChart, box: tuple[int, int, int, int]) -> Any:
    (series,), lying = plot.series, plot.kind == "bars"
    # PowerPoint stacks lying bars from the bottom.
    step = -1 if lying else 1
    labels, values = (series.table.iloc[::step, position] for position in (0, 1))
    labels = [shorten(xml_safe(str(label)), 110) for label in labels]
    data = CategoryChartData()
    data.categories = labels
    data.add_series(series.name, [None if pd.isna(value) else float(value) for value in values])
    frame = shapes.add_chart(
        XL_CHART_TYPE.BAR_CLUSTERED if lying else XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data
    )
    chart, drawn = frame.chart, frame.chart.series[0]
    # python-pptx's own workbook would hold a label that starts with = as a formula.
    chart.part.chart_workbook.update_from_xlsx_blob(
        to_excel(pd.DataFrame({"": labels, series.name: list(values)}))
    )
    chart.has_legend, chart.plots[0].gap_width, chart.plots[0].vary_by_categories = False, 60, False
    drawn.invert_if_negative = False
    _fill(drawn, series.colours[0])
    for point, code in zip(drawn.points, series.colours[::step], strict=False):
        if code != series.colours[0]:
            _fill(point, code)
            # Each point has its own setting, without which a negative bar is drawn white.
            element = drawn._element.dPt_lst[-1]
            element.insert(1, deepcopy(drawn._element.invertIfNegative))
    marks = drawn.data_labels
    marks.show_value, marks.number_format, marks.position = (
        True,
        plot.value_format,
        XL_LABEL_POSITION.OUTSIDE_END,
    )
    if not (values < 0).any():
        chart.value_axis.minimum_scale = 0
    return frame


def _points(shapes: Any, plot: SlideChart, box: tuple[int, int, int, int]) -> Any:
    # LibreOffice loses a series that comes before a longer one.
    filled = sorted(
        (series for series in plot.series if len(series.table)),
        key=lambda series: -len(series.table),
    )
    data = XyChartData()
    for series in filled:
        added = data.add_series(series.name)
        for x, y in series.table.to_numpy(float).tolist():
            added.add_data_point(x, y)
    frame = shapes.add_chart(
        XL_CHART_TYPE.XY_SCATTER_LINES if plot.kind == "line" else XL_CHART_TYPE.XY_SCATTER,
        *box,
        data,
    )
    chart = frame.chart
    for drawn, series in zip(chart.series, filled, strict=True):
        if plot.kind == "line" and len(series.table) > 1:
            drawn.marker.style, drawn.format.line.width = XL_MARKER_STYLE.NONE, Pt(2.5)
            drawn.format.line.color.rgb = colour(series.colours[0])
        else:
            drawn.marker.style, drawn.marker.size = (
                XL_MARKER_STYLE.CIRCLE,
                12 if plot.kind == "line" else 4,
            )
            _fill(drawn.marker, series.colours[0])
            for shape in (drawn, drawn.marker):
                shape.format.line.fill.background()
    chart.has_legend = True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    chart.category_axis.tick_labels.number_format, chart.category_axis.minimum_scale = (
        plot.x_format,
        0,
    )
    return frame


def _fill(shape: Any, code: str) -> None:
    shape.format.fill.solid()
    shape.format.fill.fore_color.rgb = colour(code)
