"""Errors on a page, which are shown as messages and never as tracebacks."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from churnlab.errors import describe_error, is_expected_error
from churnlab.ui import cache
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.repository import ALL_DATASETS

_LOG = logging.getLogger(__name__)
_PENDING_ERROR_KEY = "pending_error"


def show_error(message: str, place: Container = st) -> None:
    """Show a message in a red box, by default at the current position on the page."""
    place.error(escape_markdown(message), icon=":material/error:")


@contextmanager
def error_boundary() -> Iterator[None]:
    """Show any error of the block as a message, and go on after the block.

    `shell.run` puts one around every page. A fragment or a dialog needs its own, as Streamlit
    reruns those without the page. `st.stop` and `st.rerun` pass through.
    """
    try:
        yield
    except Exception as error:
        show_error(_log_and_describe(error))


def safe_callback(action: Callable[[], object]) -> Callable[[], None]:
    """Wrap a widget's callback, so that its error is shown on the page that is drawn next.

    Streamlit runs callbacks before the page's script, where no `error_boundary` covers them.
    """

    def callback() -> None:
        try:
            action()
        except Exception as error:
            st.session_state[_PENDING_ERROR_KEY] = _log_and_describe(error)

    return callback


def show_pending_error() -> None:
    """Show, once, the error that a `safe_callback` has caught."""
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    if message := st.session_state.pop(_PENDING_ERROR_KEY, None):
        show_error(message, slot)


def warn_of_damage(dataset_id: str = ALL_DATASETS) -> None:
    """Name the stored folders that cannot be read: those of one dataset, or by default of all."""
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    folders = ", ".join(str(folder) for folder in cache.workspace().damaged_folders(dataset_id))
    if folders:
        advice = (
            "Some stored work is damaged and is not listed. Restore it from a backup, or delete "
            f"it: {folders}"
        )
        slot.warning(escape_markdown(advice), icon=":material/warning:")


def _log_and_describe(error: Exception) -> str:
    """Return the message for an error. An unexpected one is also logged, with its traceback."""
    if not is_expected_error(error):
        _LOG.error("Unexpected error", exc_info=error)
    return describe_error(error)
