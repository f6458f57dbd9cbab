"""The report as a 16:9 PowerPoint deck. Lengths are in inches, and font sizes in points."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

from churnlab.charts.style import BLANK, BLUE, MUTED, RED
from churnlab.key_figure import KeyFigure
from churnlab.report.blank_deck import blank_deck
from churnlab.report.content import Report, Section
from churnlab.report.slide_charts import add_chart, fill_shape
from churnlab.report.slide_grid import add_grid
from churnlab.report.slide_text import Paragraph, add_text_box, box_at, shrunk_to_fit, write_text
from churnlab.text import format_date, shorten

_MARGIN = 0.6
_CONTENT_WIDTH = 12.13
# A slide's content lies between these heights, below its title.
_CONTENT_TOP = 1.6
_CONTENT_BOTTOM = 7.2
_CARD_HEIGHT = 1.3
_HEADING_WIDTH = 1.55
_FINDING_WIDTH = _CONTENT_WIDTH - _HEADING_WIDTH
# The summary takes the first size at which it fits one slide, or else runs over at the last.
_FINDING_SIZES = (15, 14, 13, 12)

# The position of the "Title Only" layout in python-pptx's built-in template.
_TITLE_ONLY_LAYOUT = 5


class _SummaryRow(NamedTuple):
    """A warning or a finding of the summary, with the heading to its left."""

    heading: Paragraph
    text: Paragraph

    @property
    def height(self) -> float:
        """The estimated height of the row, with the space after it."""
        return self.text.height(_FINDING_WIDTH)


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
    deck = blank_deck(report.title)
    _add_summary(deck, report)
    for section in report.sections:
        _add_section_slide(deck, section)
    if report.assumptions:
        _add_assumptions_slide(deck, report)
    content = BytesIO()
    deck.save(content)
    return content.getvalue()


def _add_summary(deck: Any, report: Report) -> None:
    """Add the key figures, the warnings and the findings. The last may run on to another slide."""
    topic = f"{report.title} · {format_date(report.day)}"
    slide = _add_slide(deck, topic, report.headline)
    _add_key_figures(slide, report.figures)

    top = _CONTENT_TOP + _CARD_HEIGHT + 0.25
    for size in _FINDING_SIZES:
        rows = _summary_rows(report, size)
        if top + sum(row.height for row in rows) <= _CONTENT_BOTTOM:
            break
    for row in rows:
        if top + row.height > _CONTENT_BOTTOM:
            slide = _add_slide(deck, topic, "The summary, continued")
            top = _CONTENT_TOP
        add_text_box(slide, box_at(_MARGIN, top, _HEADING_WIDTH, row.height), [row.heading])
        text_box = box_at(_MARGIN + _HEADING_WIDTH, top, _FINDING_WIDTH, row.height)
        add_text_box(slide, text_box, [row.text])
        top += row.height


def _summary_rows(report: Report, size: float) -> list[_SummaryRow]:
    def row(heading: str, colour: str, text: str) -> _SummaryRow:
        return _SummaryRow(
            Paragraph(heading, size, colour, bold=True), Paragraph(text, size, space_after=0.8)
        )

    rows = [row("Warning", RED, warning.paragraph) for warning in report.warnings]
    return rows + [row(heading, BLUE, text) for heading, text in report.findings.items()]


def _add_key_figures(slide: Any, figures: Sequence[KeyFigure]) -> None:
    """Add a row of cards across the slide, one for each figure."""
    gap = 0.2
    padding = 0.1
    step = (_CONTENT_WIDTH + gap) / len(figures)
    for position, figure in enumerate(figures):
        box = box_at(_MARGIN + position * step, _CONTENT_TOP, step - gap, _CARD_HEIGHT)
        paragraphs = [
            Paragraph(figure.label, size=13, space_after=0),
            Paragraph(figure.value, size=28, bold=True, space_after=0),
            Paragraph(figure.help, size=11, colour=MUTED, space_after=0),
        ]
        paragraphs = shrunk_to_fit(paragraphs, step - gap - 2 * padding, _CARD_HEIGHT - padding)
        fill_shape(add_text_box(slide, box, paragraphs, padding), BLANK)


def _add_section_slide(deck: Any, section: Section) -> None:
    """Add a slide with the chart on the left, the notes on the right, and the caption below."""
    slide = _add_slide(deck, section.topic, section.chart.title)
    height = 5.2
    chart_box = box_at(_MARGIN, _CONTENT_TOP, width=8.3, height=height)
    draw = add_grid if section.slide_chart.kind == "grid" else add_chart
    chart_shape = draw(slide.shapes, section.slide_chart, chart_box)
    chart_shape.name = section.topic

    notes_width = 3.55
    notes = [Paragraph(f"{warning}.", colour=RED, bold=True) for warning in section.warnings]
    notes += [Paragraph(note) for note in section.notes]
    notes_box = box_at(left=9.2, top=_CONTENT_TOP + 0.1, width=notes_width, height=height)
    add_text_box(slide, notes_box, shrunk_to_fit(notes, notes_width, height))

    caption = Paragraph(shorten(section.source, 170), size=10, colour=MUTED)
    add_text_box(slide, box_at(_MARGIN, top=6.95, width=_CONTENT_WIDTH, height=0.3), [caption])


def _add_assumptions_slide(deck: Any, report: Report) -> None:
    """Add a slide of two columns, one for each heading of the assumptions."""
    slide = _add_slide(deck, report.title, "What the amounts assume")
    gap = 0.5
    width = (_CONTENT_WIDTH - gap) / 2
    height = _CONTENT_BOTTOM - _CONTENT_TOP
    for position, (heading, lines) in enumerate(report.assumptions.items()):
        box = box_at(_MARGIN + position * (width + gap), _CONTENT_TOP, width, height)
        paragraphs = [Paragraph(heading, size=16, bold=True)]
        paragraphs += [Paragraph(line, size=14) for line in lines]
        add_text_box(slide, box, shrunk_to_fit(paragraphs, width, height))


def _add_slide(deck: Any, topic: str, title: str) -> Any:
    """Add a slide with a small `topic` above its `title`, and return it."""
    slide = deck.slides.add_slide(deck.slide_layouts[_TITLE_ONLY_LAYOUT])
    heading = slide.shapes.title
    title_height = 0.85
    title_box = box_at(_MARGIN, top=0.68, width=_CONTENT_WIDTH, height=title_height)
    heading.left, heading.top, heading.width, heading.height = title_box
    title_text = Paragraph(title, size=23, bold=True, space_after=0)
    write_text(heading, shrunk_to_fit([title_text], _CONTENT_WIDTH, title_height))
    topic_box = box_at(_MARGIN, top=0.38, width=_CONTENT_WIDTH, height=0.3)
    add_text_box(slide, topic_box, [Paragraph(topic, size=13, colour=BLUE, bold=True)])
    return slide
