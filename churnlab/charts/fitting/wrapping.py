"""Breaking plain text into lines of a given width, between its words."""

import re
from collections.abc import Iterable, Iterator

from churnlab.charts.fitting.text_size import Font, is_full_width

# A word ends at any white space but a no-break space.
_WORD = re.compile(r"[\S\N{NO-BREAK SPACE}]+")
# Where the parts of a joined word end: in "pay_by_card", "month-to-month" and "PaperlessBilling".
_JOINT = re.compile(r"(?<=[-_/.,;:|@+&])(?=\w)|(?<=[a-z])(?=[A-Z])")
_ELLIPSIS = "… "
_SHORTER_LINE_SHARE = 0.85
# A cell may hold pages of text. No label shows more than this of its start and of its end.
_MAX_CHARACTERS = 600


def wrap_text(text: str, width: float, max_lines: int, font: Font) -> list[str]:
    """Break a text into lines between its words.

    Parameters
    ----------
    text
        Plain text. Its own line breaks count as spaces.
    width
        The most pixels that a line may take. A single word that is wider continues on the next
        line, if possible after a hyphen, an underscore or the like.
    max_lines
        The most lines. A text that needs more loses whole words before its end, because it is
        often the end that tells two names apart. An ellipsis stands for them.
    font
        The font in which the text will be drawn.

    Returns
    -------
    list of str
        The lines, which are not escaped. An empty text has none.
    """
    if len(text) > 2 * _MAX_CHARACTERS:
        text = f"{text[:_MAX_CHARACTERS]} {text[-_MAX_CHARACTERS:]}"
    pieces = list(_pieces(text, width, font))
    lines: list[str] = []
    while pieces:
        count = max(1, _count_fitting(pieces, width, font))
        if count < len(pieces) and len(lines) == max_lines - 1:
            return [*lines, _without_middle(pieces, width, font)]
        lines.append("".join(pieces[:count]).rstrip())
        pieces = pieces[count:]
    return lines


def wrap_evenly(text: str, width: float, max_lines: int, font: Font) -> list[str]:
    """Like `wrap_text`, with shorter lines if that keeps a word from being alone on the last."""
    lines = wrap_text(text, width, max_lines, font)
    if len(lines) > 1 and " " not in lines[-1]:
        shorter = wrap_text(text, width * _SHORTER_LINE_SHARE, max_lines + 1, font)
        if len(shorter) == len(lines) and " ".join(shorter) == " ".join(lines):
            return shorter
    return lines


def widest_word(text: str, font: Font) -> float:
    """The least width at which a text can be wrapped without adding a hyphen."""
    words = _pieces(text, float("inf"), font)
    return font.widest([part for word in words for part in _JOINT.split(word.rstrip())])


def _pieces(text: str, width: float, font: Font) -> Iterator[str]:
    """The pieces between which a line may end. Each includes the space that follows it."""
    for word in _WORD.findall(text):
        if any(map(is_full_width, word)):
            # These scripts have no spaces, and a line may end after any of their characters.
            parts = "".join(f"{c}\n" if is_full_width(c) else c for c in word).splitlines()
        else:
            parts = [word]
        *others, last = [piece for part in parts for piece in _split_word(part, width, font)]
        yield from others
        yield f"{last} "


def _split_word(word: str, width: float, font: Font) -> Iterator[str]:
    """A word in one piece if it fits a line, or else in its parts, or else with hyphens."""
    if font.width(word) <= width:
        yield word
        return
    for part in _JOINT.split(word):
        while len(part) > 1 and font.width(part) > width:
            count = max(1, _count_fitting(part, width - font.width("-"), font))
            yield f"{part[:count]}-"
            part = part[count:]
        yield part


def _count_fitting(pieces: Iterable[str], width: float, font: Font) -> int:
    """How many of the first pieces fit into a width. The last one's space needs no room."""
    used = 0.0
    count = 0
    for piece in pieces:
        if used + font.width(piece.rstrip()) > width:
            break
        used += font.width(piece)
        count += 1
    return count


def _without_middle(pieces: list[str], width: float, font: Font) -> str:
    """One line of the first pieces, an ellipsis and the last pieces."""
    room = width - font.width(f" {_ELLIPSIS} ")
    end_count = _count_fitting(reversed(pieces), room / 2, font)
    end = "".join(pieces[len(pieces) - end_count :])
    start = "".join(pieces[: _count_fitting(pieces, room - font.width(end), font)])
    return f"{start}{_ELLIPSIS}{end}".rstrip()
