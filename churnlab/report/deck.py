"""The report as a 16:9 PowerPoint deck. Lengths are in inches, and font sizes in points."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Inches, Pt

from churnlab.charts.style import BLANK, BLUE, INK, MUTED
from churnlab.key_figure import KeyFigure
from churnlab.report.content import Report, Section
from churnlab.report.slide_charts import SLIDE_FONT, Box, add_chart, fill_shape, rgb_colour
from churnlab.text import format_date, shorten, xml_safe

_SLIDE_WIDTH = 13.333
_SLIDE_HEIGHT = 7.5
_MARGIN = 0.6
_CONTENT_WIDTH = _SLIDE_WIDTH - 2 * _MARGIN

# The width of python-pptx's built-in template, and the position of its "Title Only" layout.
_TEMPLATE_WIDTH = 10
_TITLE_ONLY_LAYOUT = 5
# python-pptx refuses a longer document property.
_MAX_PROPERTY_LENGTH = 255
# At full size, a section's notes have about this many characters to a line, and this many lines.
_NOTE_LINE_LENGTH = 36
_NOTE_LINES = 19


class _Paragraph(NamedTuple):
    """A paragraph of text, with its look."""

    text: str
    size: float = 15
    colour: str = INK
    bold: bool = False
    space_after: float = 10


def to_pptx(report: Report) -> bytes:
    """Write a report as slides: the summary, one for each section, and the assumptions.

    Parameters
    ----------
    report
        The content. Each section's `slide_chart` becomes a chart that PowerPoint can edit.

    Returns
    -------
    bytes
        The .pptx file.
    """
    deck = _new_deck(report.title)
    _add_summary_slide(deck, report)
    for section in report.sections:
        _add_section_slide(deck, section)
    if report.assumptions:
        _add_assumptions_slide(deck, report)
    content = BytesIO()
    deck.save(content)
    return content.getvalue()


def _new_deck(title: str) -> Any:
    """An empty, wide deck, without the author and the comment that the template comes with."""
    deck = Presentation()
    deck.slide_width = Inches(_SLIDE_WIDTH)
    deck.slide_height = Inches(_SLIDE_HEIGHT)
    # The template's layouts are narrower, so slides that the analyst adds would sit to the left.
    for layout in (deck.slide_master, *deck.slide_layouts):
        for placeholder in layout.placeholders:
            # A placeholder without a position of its own follows the master's.
            if placeholder.element.spPr.xfrm is not None:
                placeholder.left = int(placeholder.left * _SLIDE_WIDTH / _TEMPLATE_WIDTH)
                placeholder.width = int(placeholder.width * _SLIDE_WIDTH / _TEMPLATE_WIDTH)
    properties = deck.core_properties
    properties.title = xml_safe(title)[:_MAX_PROPERTY_LENGTH]
    properties.author = ""
    properties.last_modified_by = ""
    properties.comments = ""
    return deck


def _add_summary_slide(deck: Any, report: Report) -> None:
    slide = _add_slide(deck, f"{report.title} · {format_date(report.day)}", report.headline)
    _add_key_figures(slide, report.figures)
    _add_findings(slide, report.findings)


def _add_key_figures(slide: Any, figures: Sequence[KeyFigure]) -> None:
    """Add a row of cards across the slide, one for each figure."""
    gap = 0.2
    step = (_CONTENT_WIDTH + gap) / len(figures)
    for position, figure in enumerate(figures):
        box = _box(left=_MARGIN + position * step, top=1.65, width=step - gap, height=1.5)
        card = slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *box)
        fill_shape(card, BLANK)
        card.shadow.inherit = False
        card.line.fill.background()
        paragraphs = [
            _Paragraph(figure.label, size=14, space_after=0),
            _Paragraph(figure.value, size=30, bold=True, space_after=0),
            _Paragraph(figure.help, size=11, colour=MUTED),
        ]
        _write_text(card, paragraphs, padding=0.14)


def _add_findings(slide: Any, findings: dict[str, str]) -> None:
    """Add a row for each finding, with its heading on the left. Many rows move closer together."""
    heading_width = 1.5
    for position, (heading, text) in enumerate(findings.items()):
        row_height = min(0.85, 3.6 / len(findings))
        top = 3.5 + position * row_height
        heading_box = _box(_MARGIN, top, width=heading_width, height=0.7)
        text_box = _box(_MARGIN + heading_width, top, _CONTENT_WIDTH - heading_width, height=0.7)
        _add_text_box(slide, heading_box, [_Paragraph(heading, colour=BLUE, bold=True)])
        _add_text_box(slide, text_box, [_Paragraph(text)])


def _add_section_slide(deck: Any, section: Section) -> None:
    """Add a slide with the chart on the left, the notes on the right, and the caption below."""
    slide = _add_slide(deck, section.topic, section.chart.title)
    chart_box = _box(left=_MARGIN, top=1.6, width=8.3, height=5.2)
    chart_shape = add_chart(slide.shapes, section.slide_chart, chart_box)
    chart_shape.name = section.topic

    # Each note takes about one more line, for its ragged end and the space after it.
    line_count = len(section.notes) + sum(map(len, section.notes)) / _NOTE_LINE_LENGTH
    note_size = 15 if line_count < _NOTE_LINES else 13
    notes = [_Paragraph(note, size=note_size) for note in section.notes]
    _add_text_box(slide, _box(left=9.2, top=1.8, width=3.55, height=5), notes)

    caption = _Paragraph(shorten(section.source, 170), size=10, colour=MUTED)
    _add_text_box(slide, _box(left=_MARGIN, top=6.95, width=_CONTENT_WIDTH, height=0.3), [caption])


def _add_assumptions_slide(deck: Any, report: Report) -> None:
    """Add a slide of two columns, one for each heading of the assumptions."""
    slide = _add_slide(deck, report.title, "What the amounts assume")
    gap = 0.5
    for position, (heading, lines) in enumerate(report.assumptions.items()):
        left = _MARGIN + position * (_CONTENT_WIDTH + gap) / 2
        box = _box(left, top=1.7, width=(_CONTENT_WIDTH - gap) / 2, height=5.2)
        paragraphs = [_Paragraph(heading, size=16, bold=True)]
        paragraphs += [_Paragraph(line, size=14) for line in lines]
        _add_text_box(slide, box, paragraphs)


def _add_slide(deck: Any, topic: str, title: str) -> Any:
    """Add a slide with a small `topic` above its `title`, and return it."""
    slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY_LAYOUT])
    heading = slide.shapes.title
    title_box = _box(left=_MARGIN, top=0.68, width=_CONTENT_WIDTH, height=0.9)
    heading.left, heading.top, heading.width, heading.height = title_box
    _write_text(heading, [_Paragraph(shorten(title, 150), size=23, bold=True, space_after=0)])
    topic_box = _box(left=_MARGIN, top=0.38, width=_CONTENT_WIDTH, height=0.3)
    _add_text_box(slide, topic_box, [_Paragraph(topic, size=13, colour=BLUE, bold=True)])
    return slide


def _box(left: float, top: float, width: float, height: float) -> Box:
    """Convert a position and a size from inches to EMU, which python-pptx takes."""
    return Inches(left), Inches(top), Inches(width), Inches(height)


def _add_text_box(slide: Any, box: Box, paragraphs: Iterable[_Paragraph]) -> None:
    _write_text(slide.shapes.add_textbox(*box), paragraphs)


def _write_text(shape: Any, paragraphs: Iterable[_Paragraph], padding: float = 0) -> None:
    """Write paragraphs into an empty shape, from its top left corner."""
    frame = shape.text_frame
    frame.word_wrap = True
    frame.vertical_anchor = MSO_ANCHOR.TOP
    frame.margin_left = Inches(padding)
    frame.margin_right = Inches(padding)
    frame.margin_top = Inches(padding)
    for position, content in enumerate(paragraphs):
        # An empty text frame already has one paragraph.
        paragraph = frame.paragraphs[0] if position == 0 else frame.add_paragraph()
        paragraph.alignment = PP_ALIGN.LEFT
        paragraph.space_after = Pt(content.space_after)
        run = paragraph.add_run()
        run.text = xml_safe(content.text)
        run.font.name = SLIDE_FONT
        run.font.size = Pt(content.size)
        run.font.bold = content.bold
        run.font.color.rgb = rgb_colour(content.colour)
