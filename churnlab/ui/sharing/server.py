"""The ASGI application of a shared dashboard, which `churnlab app` has Streamlit run."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware

from churnlab import DASHBOARD
from churnlab.errors import first_line_of
from churnlab.ui.sharing.guard import SignInGuard
from churnlab.ui.sharing.lookups import turn_off_address_lookups
from churnlab.ui.sharing.loopback import is_loopback_url
from churnlab.ui.sharing.mode import mark_as_shared
from churnlab.ui.sharing.settings import current_settings

_SIGN_IN_LOGGER = "streamlit.web.server.starlette.starlette_auth_routes"


@asynccontextmanager
async def _lifespan(_: st.App) -> AsyncIterator[None]:
    """Mark the process as shared, and say where the dashboard is."""
    mark_as_shared()
    turn_off_address_lookups()
    logging.getLogger(_SIGN_IN_LOGGER).addFilter(_without_traceback)
    url = current_settings().url()
    print(f"The dashboard is shared at {url} with the people on its list.", flush=True)
    if not url.startswith("https://") and not is_loopback_url(url):
        print("Warning: without HTTPS, others on the network can read its traffic.", flush=True)
    yield


def _without_traceback(record: logging.LogRecord) -> bool:
    """Shorten Streamlit's report of a failed sign-in to one line. Anyone can cause one."""
    if record.exc_info and record.exc_info[1]:
        record.msg = f"{record.getMessage()} ({first_line_of(record.exc_info[1])})"
        record.args = None
        record.exc_info = None
    return True


# Incomplete settings raise an error here, so that the command ends before it serves anything.
current_settings()
app = st.App(DASHBOARD / "app.py", middleware=[Middleware(SignInGuard)], lifespan=_lifespan)
