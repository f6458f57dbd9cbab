"""The size in pixels of text in the charts' font, worked out without a browser."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

# Plotly sets lines this many font sizes apart.
_LINE_SPACING = 1.3

# The widths of Arial's characters, as shares of the font size. Helvetica and Liberation Sans,
# which stand in for it, have the same.
_REGULAR_WIDTHS = {
    0.23: "'ijl",
    0.28: " !,./:;I[\\]ft|·",
    0.34: '()-`r{}"“”',
    0.50: "*^Jcksvxyz",
    0.56: "#$0123456789?L_abdeghnopqu€£–±",
    0.61: "+<=>~−×FTZßø",
    0.67: "&ABEKPSVXY",
    0.73: "CDHNRUw",
    0.78: "GOQ",
    0.89: "Mm%æмфжшщыю",
    1.02: "Wœ@…—ЖШЩЫЮ",
}
_BOLD_WIDTHS = {
    0.28: " ',./I\\ijl|·",
    0.34: "!()-:;[]`ft",
    0.39: "*r{}",
    0.50: 'z"“”',
    0.56: "#$0123456789J_aceksvxy€£–±",
    0.61: "+<=>^~−×?FLTZbdghnopqußø",
    0.67: "EPSVXY",
    0.73: "&ABCDHKNRU",
    0.78: "GOQw",
    0.89: "Mm%æмфжшщыю",
    1.02: "Wœ@…—ЖШЩЫЮ",
}
# Generous widths for the letters of other scripts, which may come from another font.
_OTHER_LETTER_WIDTH = 0.64
_OTHER_CAPITAL_WIDTH = 0.8
_FULL_WIDTH = 1.05


@dataclass(frozen=True)
class Font:
    """The charts' font at one size, in pixels."""

    size: float
    is_bold: bool = False

    @property
    def line_height(self) -> float:
        """The distance from one line to the next."""
        return self.size * _LINE_SPACING

    def width(self, text: str) -> float:
        """The width of one line of plain text."""
        return self.size * sum(_character_width(character, self.is_bold) for character in text)

    def widest(self, lines: Sequence[str]) -> float:
        """The width of the longest of several lines, which is zero if there are none."""
        return max(map(self.width, lines), default=0.0)


def is_full_width(character: str) -> bool:
    """Whether a character is square, as those of Chinese, Japanese and Korean are."""
    return unicodedata.east_asian_width(character) in ("W", "F")


@cache
def _character_width(character: str, is_bold: bool) -> float:
    if is_full_width(character):
        return _FULL_WIDTH
    if unicodedata.combining(character):
        return 0.0
    # An accent adds nothing to a letter's width, and a no-break space is as wide as a space.
    parts = unicodedata.normalize("NFD", character.replace("\N{NO-BREAK SPACE}", " "))
    widths = _BOLD_WIDTHS if is_bold else _REGULAR_WIDTHS
    for width, characters in widths.items():
        if parts[0] in characters:
            return width
    return _OTHER_CAPITAL_WIDTH if character.isupper() else _OTHER_LETTER_WIDTH
