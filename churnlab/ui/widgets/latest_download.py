"""Making a download from the page as it is after the analyst's last input.

The click on a download button also sends whatever she has just typed. The page is then drawn again
while the browser is already asking for the file of the button that it has. So that request waits
for the page, and takes the file of the same button there.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import streamlit as st

from churnlab.errors import ChurnlabError
from churnlab.ui.widgets.script_runs import page_waiter

_SESSION_KEY = "download-buttons"
_WITHHELD_NOTE = "Nothing was downloaded, as that file is out of date after your last change."


class DownloadButton(NamedTuple):
    """What tells a download button from the others on its page."""

    key: str | None
    file_name: str
    label: str


class OutdatedDownloadError(ChurnlabError):
    """The page no longer offers the file that the browser has asked for."""


@dataclass
class _Downloads:
    """A session's download buttons, in an object that a download's thread can use too.

    Attributes
    ----------
    contents : dict
        For each button on the page, the function that makes its file.
    was_withheld : bool
        Whether a click has given no file, and the analyst has yet to be told.
    """

    contents: dict[DownloadButton, Callable[[], bytes]] = field(default_factory=dict)
    was_withheld: bool = False

    def content_of(self, clicked: DownloadButton) -> Callable[[], bytes]:
        """Find a button again. Its label may have changed, as many labels hold a count."""
        contents = dict(self.contents)
        if clicked in contents:
            return contents[clicked]
        relabelled = [
            content
            for button, content in contents.items()
            if button.key == clicked.key and button.file_name == clicked.file_name
        ]
        if len(relabelled) == 1:
            return relabelled[0]
        self.was_withheld = True
        raise OutdatedDownloadError(_WITHHELD_NOTE)


def latest_content(button: DownloadButton, content: Callable[[], bytes]) -> Callable[[], bytes]:
    """Note what a button downloads now, and return the function that Streamlit calls at a click."""
    downloads = _downloads()
    downloads.contents[button] = content
    wait_for_page = page_waiter()

    def make_file() -> bytes:
        wait_for_page()
        return downloads.content_of(button)()

    return make_file


def forget_buttons() -> None:
    """Forget the buttons of the page as it was drawn last. Call it before a page is drawn."""
    _downloads().contents.clear()


def explain_withheld_download() -> None:
    """Tell the analyst, once, if a click on a download button has given no file."""
    downloads = _downloads()
    if downloads.was_withheld:
        st.toast(_WITHHELD_NOTE, icon=":material/file_download_off:", duration="long")
        downloads.was_withheld = False


def _downloads() -> _Downloads:
    downloads: _Downloads = st.session_state.setdefault(_SESSION_KEY, _Downloads())
    return downloads


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Streamlit logs a traceback for every download that fails, but a withheld one is no fault."""
    error = record.exc_info[1] if record.exc_info else None
    return error is None or not isinstance(error.__cause__, OutdatedDownloadError)


logging.getLogger("streamlit.runtime.backend_operation_handler").addFilter(_is_worth_logging)
