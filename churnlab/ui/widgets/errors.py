"""Errors on a page, which are shown as messages and never as tracebacks."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st

from churnlab.errors import WorkspaceError, describe_error, is_expected_error
from churnlab.ui import cache
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.script_runs import uninterrupted
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.runs import Run
from churnlab.workspace.repository import ALL_DATASETS

_LOG = logging.getLogger(__name__)
_PENDING_ERROR_KEY = "pending_error"


@dataclass
class _PendingError:
    """The error of a callback, which waits for the page to be drawn.

    Attributes
    ----------
    message : str
        What the analyst is told.
    control_key : str or None
        The key of the control beside which it belongs.
    top_slot : Container or None
        The place at the top of the page, once the message has been shown there.
    """

    message: str
    control_key: str | None
    top_slot: Container | None = None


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


def safe_callback(action: Callable[[], object], key: str | None = None) -> Callable[[], None]:
    """Wrap a widget's callback, so that it runs to its end and its error is shown as a message.

    Streamlit runs callbacks before the page's script, where no `error_boundary` covers them.

    Parameters
    ----------
    action : callable
        What the callback does. It must not call `st.rerun`, `st.stop` or `st.switch_page`.
    key : str, optional
        A name for the control. Its error is then shown wherever `show_refusal` is called with that
        name, and otherwise at the top of the page.
    """

    def callback() -> None:
        with uninterrupted():
            try:
                action()
            except Exception as error:
                st.session_state[_PENDING_ERROR_KEY] = _PendingError(_log_and_describe(error), key)

    return callback


def show_refusal(key: str, place: Container = st) -> str | None:
    """Show and return the error that the control called `key` has just caused, if there is one."""
    pending: _PendingError | None = st.session_state.get(_PENDING_ERROR_KEY)
    if pending is None or pending.control_key != key:
        return None
    show_error(pending.message, place)
    if pending.top_slot is not None:
        pending.top_slot.empty()
    del st.session_state[_PENDING_ERROR_KEY]
    return pending.message


def show_pending_error() -> None:
    """Show, once, the error that a `safe_callback` has caught.

    `show_refusal` moves it to its control. It stays here if that control is no longer on the page.
    """
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    pending: _PendingError | None = st.session_state.get(_PENDING_ERROR_KEY)
    if pending is None:
        return
    if pending.top_slot is None:
        show_error(pending.message, slot)
        pending.top_slot = slot
    else:
        del st.session_state[_PENDING_ERROR_KEY]


def warn_of_damage(dataset_id: str = ALL_DATASETS) -> None:
    """Name the stored folders that cannot be read: those of one dataset, or by default of all."""
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    folders = ", ".join(map(str, cache.workspace().damaged_folders(dataset_id, verify_runs=False)))
    if folders:
        advice = (
            "Some stored work is damaged and is not listed. Restore it from a backup, or delete "
            f"it: {folders}"
        )
        slot.warning(escape_markdown(advice), icon=":material/warning:")


def rerun_if_damaged(run: Run) -> None:
    """Verify the files of a run that a page needs. If they are damaged, start the page anew.

    The run is then no longer listed, and `warn_of_damage` names it.
    """
    workspace = cache.workspace()
    try:
        workspace.run(run.id)
    except WorkspaceError:
        if run in workspace.runs(run.request.dataset):
            raise
        st.rerun()


def _log_and_describe(error: Exception) -> str:
    """Return the message for an error. An unexpected one is also logged, with its traceback."""
    if not is_expected_error(error):
        _LOG.error("Unexpected error", exc_info=error)
    return describe_error(error)
