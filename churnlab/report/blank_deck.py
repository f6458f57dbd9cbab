"""An empty 16:9 deck, without what python-pptx's template says about itself."""

from typing import Any

from pptx import Presentation
from pptx.opc.constants import RELATIONSHIP_TYPE

from churnlab.text import xml_safe
from churnlab.workspace.records.base import utc_now

# PowerPoint's own wide size, which is 13⅓ by 7½ inches, in English Metric Units.
_SLIDE_WIDTH = 12_192_000
_SLIDE_HEIGHT = 6_858_000
# python-pptx refuses a longer document property.
_MAX_PROPERTY_LENGTH = 255
# These parts describe the template: its 4:3 format, its picture and its author's printer.
_TEMPLATE_PARTS = (
    RELATIONSHIP_TYPE.EXTENDED_PROPERTIES,
    RELATIONSHIP_TYPE.THUMBNAIL,
    RELATIONSHIP_TYPE.PRINTER_SETTINGS,
)


def blank_deck(title: str) -> Any:
    """Return a python-pptx presentation with this title and today's date, and no slides."""
    deck = Presentation()
    _widen(deck)
    _remove_traces_of_template(deck)
    properties = deck.core_properties
    properties.title = xml_safe(title)[:_MAX_PROPERTY_LENGTH]
    properties.author = ""
    properties.last_modified_by = ""
    properties.comments = ""
    properties.created = utc_now()
    properties.modified = properties.created
    return deck


def _widen(deck: Any) -> None:
    """Widen the slides with their layouts, or slides that are added would sit to the left."""
    stretch = _SLIDE_WIDTH / deck.slide_width
    deck.slide_width = _SLIDE_WIDTH
    deck.slide_height = _SLIDE_HEIGHT
    # The size is also named, as "screen4x3". PowerPoint's own wide decks give no name.
    del deck.element.sldSz.attrib["type"]
    for layout in (deck.slide_master, *deck.slide_layouts):
        for placeholder in layout.placeholders:
            # A placeholder without a position of its own follows the master's.
            if placeholder.element.spPr.xfrm is not None:
                placeholder.left = int(placeholder.left * stretch)
                placeholder.width = int(placeholder.width * stretch)


def _remove_traces_of_template(deck: Any) -> None:
    for relationships in (deck.part.package._rels, deck.part.rels):
        for key, relationship in list(relationships.items()):
            if relationship.reltype in _TEMPLATE_PARTS:
                relationships.pop(key)
    # A date field holds the day on which it was last shown, until PowerPoint updates it.
    for layout in (deck.slide_master, *deck.slide_layouts):
        for date_text in layout.element.xpath(".//a:fld[starts-with(@type, 'datetime')]/a:t"):
            date_text.text = ""
