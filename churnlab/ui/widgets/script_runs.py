"""Keeping a session's clicks in order, although Streamlit handles them on several threads.

Each click or change starts a run of the page's script on a new thread, and tells the run before it
to stop at its next call to Streamlit. A download is made on yet another thread. Left alone, a quick
second click would therefore cut the work of the first one short, or read what it has yet to store.

Streamlit has no public way to let a run finish a step, to ask whether one is under way, or to keep
a download. The private names that are used here may change in any release, so `pyproject.toml`
allows only the minor version that was tested. tests/browser/test_quick_clicks.py checks them.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

_LOCK_KEY = "turn-lock"
_REPLACED_DOWNLOADS_KEY = "replaced-downloads"
# Storing a setting takes far less. Reading a large file takes more, and must not freeze the page.
_MAX_SECONDS_FOR_A_TURN = 5
_MAX_SECONDS_FOR_A_PAGE = 60
_POLL_SECONDS = 0.02
# For this long, the browser may still ask for a download of a page that has been drawn again.
_MAX_SECONDS_FOR_A_CLICK = 60


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Run the block to its end whatever is clicked meanwhile, and after any earlier such block.

    `st.stop`, `st.rerun` and `st.switch_page` are interruptions too, so they belong after it.
    """
    context: Any = get_script_run_ctx()
    runner = context.yield_check.__self__
    was_interruptible = runner._execing
    runner._execing = False
    try:
        with _turn():
            yield
    finally:
        runner._execing = was_interruptible


def wait_for_earlier_clicks() -> None:
    """Wait until the session's `uninterrupted` blocks have ended, so as to read what they store."""
    with _turn():
        pass


def page_waiter() -> Callable[[], None]:
    """Return a function with which another thread waits until this session's page is drawn."""
    context: Any = get_script_run_ctx()
    session_id = context.session_id

    def wait() -> None:
        deadline = time.monotonic() + _MAX_SECONDS_FOR_A_PAGE
        while _is_running(session_id) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)

    return wait


def keep_earlier_downloads() -> None:
    """Let the download buttons of the page as it was drawn before go on working for a while.

    Streamlit gives each button a new address in every run, and forgets the old one when the run
    ends. A quick page would thereby lose a click that is still on its way. Call this before a page
    is drawn.
    """
    if not Runtime.exists():
        return
    context: Any = get_script_run_ctx()
    manager = Runtime.instance().media_file_mgr
    now = time.monotonic()
    known = st.session_state.get(_REPLACED_DOWNLOADS_KEY, {})
    with manager._lock:
        file_ids = manager._deferred_ids_by_session.get(context.session_id, ())
        replaced_at = {file_id: known.get(file_id, now) for file_id in file_ids}
        for file_id, moment in replaced_at.items():
            if now - moment < _MAX_SECONDS_FOR_A_CLICK:
                manager._files_by_session_and_coord[context.session_id][file_id] = file_id
    st.session_state[_REPLACED_DOWNLOADS_KEY] = replaced_at


@contextmanager
def _turn() -> Iterator[None]:
    """Hold the session's lock, or go on without it if it stays taken for long."""
    lock = st.session_state.setdefault(_LOCK_KEY, threading.RLock())
    is_held = lock.acquire(timeout=_MAX_SECONDS_FOR_A_TURN)
    try:
        yield
    finally:
        if is_held:
            lock.release()


def _is_running(session_id: str) -> bool:
    """Return whether a run has been asked for and has not ended."""
    if not Runtime.exists():
        return False
    info = Runtime.instance()._session_mgr.get_active_session_info(session_id)
    return info is not None and info.session._scriptrunner is not None
