"""Draw a `SlideChart` of the kind "grid" as a native PowerPoint table with coloured cells."""

from typing import Any

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Inches, Pt

from churnlab.charts.style import INK, MUTED
from churnlab.report.content import SlideChart
from churnlab.report.slide_charts import SLIDE_FONT, Box, fill_shape, rgb_colour
from churnlab.text import xml_safe

_WHITE = "#FFFFFF"
_LABEL_WIDTH = Inches(1.75)
_MAX_ROW_HEIGHT = Inches(0.45)
_MAX_CELL_WIDTH = Inches(1.1)
_FONT_SIZE = Pt(10)


def add_grid(shapes: Any, slide_chart: SlideChart, box: Box) -> Any:
    """Add a table with a row of texts for each series, and return the new shape that holds it."""
    left, top, width, height = box
    headings = list(slide_chart.series[0].x)
    row_count = len(slide_chart.series) + 1
    height = min(height, row_count * _MAX_ROW_HEIGHT)
    shape = shapes.add_table(row_count, len(headings) + 1, left, top, width, height)
    table = shape.table
    table.first_row = False
    table.horz_banding = False
    cell_width = min((width - _LABEL_WIDTH) // len(headings), _MAX_CELL_WIDTH)
    for position, column in enumerate(table.columns):
        column.width = cell_width if position else _LABEL_WIDTH

    for position, heading in enumerate([slide_chart.x_title, *headings]):
        _write_cell(table.cell(0, position), str(heading), _WHITE, is_label=True)
    for row, series in enumerate(slide_chart.series, start=1):
        _write_cell(table.cell(row, 0), series.name, _WHITE, is_label=True)
        for position, (text, colour) in enumerate(zip(series.y, series.colours, strict=True)):
            _write_cell(table.cell(row, position + 1), text, colour, is_label=False)
    return shape


def _write_cell(cell: Any, text: str, colour: str, is_label: bool) -> None:
    fill_shape(cell, colour)
    cell.vertical_anchor = MSO_ANCHOR.MIDDLE
    cell.margin_left = 0
    cell.margin_right = 0
    paragraph = cell.text_frame.paragraphs[0]
    paragraph.alignment = PP_ALIGN.CENTER
    run = paragraph.add_run()
    # An empty cell would take the table's large default font, and make its row taller.
    run.text = xml_safe(text) or " "
    run.font.name = SLIDE_FONT
    run.font.size = _FONT_SIZE
    run.font.color.rgb = rgb_colour(MUTED if is_label else INK)
