"""The report as a PowerPoint deck of 16 by 9."""

from collections.abc import Iterable
from io import BytesIO
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Inches, Pt

from churnlab.charts.style import BLANK, BLUE, INK, MUTED
from churnlab.report.content import Report, Section
from churnlab.report.slide_charts import FONT, add_chart, colour
from churnlab.text import format_date, shorten, xml_safe

_WIDTH, _HEIGHT, _MARGIN = 13.333, 7.5, 0.6
_INNER = _WIDTH - 2 * _MARGIN
_TITLE_ONLY = 5


class _Line(NamedTuple):
    text: str
    size: float = 15
    colour: str = INK
    bold: bool = False
    after: float = 10


def to_pptx(report: Report) -> bytes:
    deck = Presentation()
    deck.slide_width, deck.slide_height = Inches(_WIDTH), Inches(_HEIGHT)
    for page in (deck.slide_master, *deck.slide_layouts):
        # The template is 10 inches wide, and slides that the analyst adds would sit to the left.
        for place in (place for place in page.placeholders if place.element.spPr.xfrm is not None):
            place.left, place.width = (
                int(length * _WIDTH / 10) for length in (place.left, place.width)
            )
    about = deck.core_properties
    about.title, about.author, about.last_modified_by, about.comments = (
        xml_safe(report.title)[:255],
        "",
        "",
        "",
    )
    _summary(deck, report)
    for section in report.sections:
        _section(deck, section)
    if report.assumptions:
        slide = _slide(deck, report.title, "What the amounts assume")
        for place, (topic, lines) in enumerate(report.assumptions.items()):
            box = _box(_MARGIN + place * (_INNER + 0.5) / 2, 1.7, (_INNER - 0.5) / 2, 5.2)
            _write(
                slide.shapes.add_textbox(*box),
                [_Line(topic, 16, bold=True), *(_Line(text, 14) for text in lines)],
            )
    deck.save(content := BytesIO())
    return content.getvalue()


def _summary(deck: Any, report: Report) -> None:
    slide = _slide(deck, f"{report.title} · {format_date(report.day)}", report.headline)
    width = (_INNER + 0.2) / len(report.figures)
    for place, (label, value, line) in enumerate(report.figures):
        card = slide.shapes.add_shape(
            MSO_SHAPE.RECTANGLE, *_box(_MARGIN + place * width, 1.65, width - 0.2, 1.5)
        )
        card.fill.solid()
        card.fill.fore_color.rgb, card.shadow.inherit = colour(BLANK), False
        card.line.fill.background()
        _write(
            card,
            [
                _Line(label, 14, after=0),
                _Line(value, 30, bold=True, after=0),
                _Line(line, 11, MUTED),
            ],
            0.14,
        )
    for place, (topic, text) in enumerate(report.findings.items()):
        top = 3.5 + place * min(0.85, 3.6 / len(report.findings))
        _write(
            slide.shapes.add_textbox(*_box(_MARGIN, top, 1.5, 0.7)),
            [_Line(topic, colour=BLUE, bold=True)],
        )
        _write(
            slide.shapes.add_textbox(*_box(_MARGIN + 1.5, top, _INNER - 1.5, 0.7)), [_Line(text)]
        )


def _section(deck: Any, section: Section) -> None:
    slide = _slide(deck, section.topic, section.chart.title)
    add_chart(slide.shapes, section.plot, _box(_MARGIN, 1.6, 8.3, 5.2)).name = section.topic
    size = 15 if len(section.notes) + sum(map(len, section.notes)) / 36 < 19 else 13
    _write(
        slide.shapes.add_textbox(*_box(9.2, 1.8, 3.55, 5)),
        [_Line(note, size) for note in section.notes],
    )
    source = _Line(shorten(section.source, 170), 10, MUTED)
    _write(slide.shapes.add_textbox(*_box(_MARGIN, 6.95, _INNER, 0.3)), [source])


def _slide(deck: Any, topic: str, title: str) -> Any:
    slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY])
    heading = slide.shapes.title
    heading.left, heading.top, heading.width, heading.height = _box(_MARGIN, 0.68, _INNER, 0.9)
    _write(heading, [_Line(shorten(title, 150), 23, bold=True, after=0)])
    _write(
        slide.shapes.add_textbox(*_box(_MARGIN, 0.38, _INNER, 0.3)),
        [_Line(topic, 13, BLUE, bold=True)],
    )
    return slide


def _box(left: float, top: float, width: float, height: float) -> tuple[int, int, int, int]:
    return Inches(left), Inches(top), Inches(width), Inches(height)


def _write(shape: Any, lines: Iterable[_Line], padding: float = 0) -> None:
    frame = shape.text_frame
    frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.TOP
    frame.margin_left = frame.margin_right = frame.margin_top = Inches(padding)
    for position, line in enumerate(lines):
        paragraph = frame.add_paragraph() if position else frame.paragraphs[0]
        paragraph.alignment, paragraph.space_after = PP_ALIGN.LEFT, Pt(line.after)
        run = paragraph.add_run()
        run.text, font = xml_safe(line.text), run.font
        font.name, font.size, font.bold, font.color.rgb = (
            FONT,
            Pt(line.size),
            line.bold,
            colour(line.colour),
        )
