"""Text that is made safe for Plotly, which reads tags in a label and never wraps one."""

import html

from churnlab.data.schema import Column
from churnlab.text import with_unit, wrap_label


def escape_text(text: str, width: int | None = None, lines: int = 2) -> str:
    """Escape a text so that Plotly shows it as written. All users' text must pass through here.

    Parameters
    ----------
    text
        The text, which may hold anything that looks like markup.
    width
        The number of characters at which to wrap the text. By default it stays on one line.
    lines
        The most lines to wrap it into. A text that needs more is shortened in the middle.

    Returns
    -------
    str
        The escaped lines, joined by `<br>`.
    """
    parts = wrap_label(text, width, lines) if width else [text]
    return "<br>".join(html.escape(part, quote=False) for part in parts)


def column_title(column: Column) -> str:
    """A column's label and unit, shortened to fit beside an axis that lists its values."""
    return escape_text(with_unit(column.label, column.unit), width=30, lines=1)
