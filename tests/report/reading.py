"""Read a report's two files as their reader would."""

from io import BytesIO

import lxml.html
from pptx import Presentation

from churnlab.report.deck import to_pptx
from churnlab.report.html import to_html


def deck_of(report):
    return Presentation(BytesIO(to_pptx(report)))


def slide_texts(report):
    """The text of each slide, outside its chart."""
    return [
        "\n".join(shape.text_frame.text for shape in slide.shapes if shape.has_text_frame)
        for slide in deck_of(report).slides
    ]


def page_texts(report):
    """The text of each page of the HTML file, outside its chart."""
    document = lxml.html.fromstring(to_html(report))
    return [" ".join(" ".join(section.itertext()).split()) for section in document.iter("section")]


def summaries(report):
    """The text of the first slide, and that of the HTML file's first page."""
    return slide_texts(report)[0], page_texts(report)[0]
