"""Text that is made safe for Plotly, which reads tags in a label."""

import html
from collections.abc import Iterable

from churnlab.data.schema import Column
from churnlab.text import with_unit

_LINE_BREAK = "<br>"


def escape_text(text: str) -> str:
    """Escape a text so that Plotly shows it as written. All users' text must pass through here."""
    return html.escape(text, quote=False)


def escape_lines(lines: Iterable[str]) -> str:
    """Escape lines of plain text, and join them into one label."""
    return _LINE_BREAK.join(map(escape_text, lines))


def plain_lines(label: str) -> list[str]:
    """The lines that Plotly shows for a label from `escape_lines`."""
    return [html.unescape(line) for line in label.split(_LINE_BREAK)]


def column_title(column: Column) -> str:
    """A column's label and unit, as the title of an axis that lists its values."""
    return with_unit(column.label, column.unit)
