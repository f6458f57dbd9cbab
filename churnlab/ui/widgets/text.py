"""Words and figures on a page: headlines, bullet lists and key figures.

Streamlit reads most strings as Markdown. The functions here escape what they are given. Any other
text that comes from a user or a file must go through `escape_markdown` before it is shown.
"""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import streamlit as st

# A key figure as it is shown: its label, its value, and a sentence that explains it.
FigureTexts: TypeAlias = tuple[str, str, str]

# Any white space but the no-break space, which is there to keep words together.
_WHITE_SPACE = re.compile(r"[^\S\xa0]+")
# The start of an emoji or icon (:name:), an e-mail address, a web address, or an arrow or dash.
_SHORTCODE_START = re.compile(r"(:(?=\S)|@|www(?=\.)|[-<>](?=[-=>]))")
_ASCII_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
_WORD_JOINER = "\u2060"


def escape_markdown(text: str) -> str:
    """Return `text` as one line that Streamlit shows as it is, whatever characters it holds."""
    line = _WHITE_SPACE.sub(" ", text).strip()
    # Streamlit looks for emoji, icons, links and arrows after the backslashes are gone. An
    # invisible character breaks those up.
    line = _SHORTCODE_START.sub(rf"\1{_WORD_JOINER}", line)
    return _ASCII_PUNCTUATION.sub(r"\\\1", line)


def headline(answer: str, detail: str | None = None) -> None:
    """Show the one sentence with which a page opens, and below it any detail, in grey."""
    with st.container(gap=None):
        st.header(escape_markdown(answer), anchor=False)
        if detail:
            st.markdown(f":gray[{escape_markdown(detail)}]")


def markdown_bullets(lines: Iterable[str]) -> str:
    """Return the Markdown for a bullet list of these lines."""
    return "\n".join(f"- {escape_markdown(line)}" for line in lines)


def bullet_list(lines: Iterable[str]) -> None:
    """Show each line as a bullet."""
    st.markdown(markdown_bullets(lines))


def key_figure(label: str, value: str, help_text: str | None = None) -> None:
    """Show one figure under its label. The label wraps, which a metric's own does not."""
    tooltip = escape_markdown(help_text) if help_text else None
    st.markdown(f":small[{escape_markdown(label)}]", help=tooltip)
    st.metric(escape_markdown(label), escape_markdown(value), label_visibility="collapsed")


def key_figures(*figures: FigureTexts) -> None:
    """Show a row of figures, each with its explanation as a tooltip."""
    for column, (label, value, help_text) in zip(st.columns(len(figures)), figures, strict=True):
        with column.container(
            border=True, gap=None, height="stretch", vertical_alignment="distribute"
        ):
            key_figure(label, value, help_text)


def key_figures_with_notes(figures: Sequence[FigureTexts], across: bool = True) -> None:
    """Show figures with their explanation as a caption, so that it appears on a screenshot too.

    The figures stand in a row if `across` is true, and otherwise one below the other.
    """
    places = st.columns(len(figures)) if across else [st.container()] * len(figures)
    for place, (label, value, note) in zip(places, figures, strict=True):
        with place.container(border=True, gap=None, height="stretch" if across else "content"):
            key_figure(label, value)
            st.caption(escape_markdown(note))
