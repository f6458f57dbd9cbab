"""Text on a slide, and the room that it takes. Lengths are in inches, and font sizes in points.

A slide's text box neither grows nor pushes its neighbours down, so heights are estimated here.
"""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Inches, Pt

from churnlab.charts.style import INK
from churnlab.report.slide_charts import SLIDE_FONT, Box, rgb_colour
from churnlab.text import xml_safe

_POINTS_PER_INCH = 72
# These are multiples of the font size. Arial's characters are a little narrower on average.
_CHARACTER_WIDTH = 0.49
_BOLD_CHARACTER_WIDTH = 0.54
_LINE_HEIGHT = 1.2
_SMALLEST_SIZE = 9


class Paragraph(NamedTuple):
    """A paragraph of text, with its look. `space_after` is a multiple of its `size`."""

    text: str
    size: float = 15
    colour: str = INK
    bold: bool = False
    space_after: float = 0.6

    def height(self, width: float) -> float:
        """Estimate its height in a box of this width, with the space after it."""
        character_width = _BOLD_CHARACTER_WIDTH if self.bold else _CHARACTER_WIDTH
        line_length = int(width * _POINTS_PER_INCH / (character_width * self.size))
        line_count = len(textwrap.wrap(self.text, line_length))
        return (line_count * _LINE_HEIGHT + self.space_after) * self.size / _POINTS_PER_INCH


def shrunk_to_fit(paragraphs: Sequence[Paragraph], width: float, height: float) -> list[Paragraph]:
    """Make all paragraphs smaller, a point at a time, until they fit a box or are tiny."""
    fitted = list(paragraphs)
    while sum(paragraph.height(width) for paragraph in fitted) > height:
        if min(paragraph.size for paragraph in fitted) <= _SMALLEST_SIZE:
            break
        fitted = [paragraph._replace(size=paragraph.size - 1) for paragraph in fitted]
    return fitted


def box_at(left: float, top: float, width: float, height: float) -> Box:
    """Convert a position and a size from inches to EMU, which python-pptx takes."""
    return Inches(left), Inches(top), Inches(width), Inches(height)


def add_text_box(slide: Any, box: Box, paragraphs: Iterable[Paragraph], padding: float = 0) -> Any:
    """Add a box with these paragraphs to a slide, and return it."""
    shape = slide.shapes.add_textbox(*box)
    write_text(shape, paragraphs, padding)
    return shape


def write_text(shape: Any, paragraphs: Iterable[Paragraph], padding: float = 0) -> None:
    """Write paragraphs into an empty shape, from its top left corner."""
    frame = shape.text_frame
    frame.word_wrap = True
    frame.auto_size = MSO_AUTO_SIZE.NONE
    frame.vertical_anchor = MSO_ANCHOR.TOP
    frame.margin_left = Inches(padding)
    frame.margin_right = Inches(padding)
    frame.margin_top = Inches(padding)
    for position, content in enumerate(paragraphs):
        # An empty text frame already has one paragraph.
        paragraph = frame.paragraphs[0] if position == 0 else frame.add_paragraph()
        paragraph.alignment = PP_ALIGN.LEFT
        paragraph.space_after = Pt(content.space_after * content.size)
        run = paragraph.add_run()
        run.text = xml_safe(content.text)
        run.font.name = SLIDE_FONT
        run.font.size = Pt(content.size)
        run.font.bold = content.bold
        run.font.color.rgb = rgb_colour(content.colour)
