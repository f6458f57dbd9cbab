"""Keeping a dashboard that has no sign-in to this computer.

`streamlit run app.py` has no guard before its routes. But a download exists only once a page has
made it, so a server that draws no page for other computers has no data to give them.
"""

import streamlit as st
from streamlit import config

from churnlab.errors import InputError
from churnlab.ui.sharing.loopback import is_loopback, is_loopback_url
from churnlab.ui.sharing.mode import is_shared
from churnlab.ui.sharing.settings import read_secrets

_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")


def refusal_reason() -> str | None:
    """Return why this session may see no page without a sign-in, or None if it may."""
    # AppTest runs pages without a server. It sets this option where `st.get_option` cannot see it.
    if is_shared() or config.get_option("global.appTest"):
        return None
    if _listens_beyond_loopback():
        return "It listens on an address that other computers can reach, and has no sign-in."
    if not _is_direct_local_visit():
        return "This visit comes from another computer or through a proxy, and there is no sign-in."
    try:
        secrets = read_secrets()
    except InputError:
        return "Its secrets file is not valid TOML or cannot be read, and may require a sign-in."
    if "sharing" in secrets:
        return "Its secrets file has a list of who may enter, but it was started without sign-in."
    return None


def show_refusal(reason: str) -> None:
    """Show, in place of a page, why there is no data and how to mend that."""
    if _listens_beyond_loopback():
        # Streamlit takes uploads from any session, even one that was shown no uploader.
        config.set_option("server.maxUploadSize", 0)
    st.header("This dashboard shows no data", anchor=False)
    st.markdown(reason)
    st.markdown(
        "- **To share it**, set up the sign-in as `docs/sharing.md` describes. "
        "Then start it with `churnlab app`.\n"
        "- **To use it alone**, start it with no address and no `[sharing]` section in "
        "`secrets.toml`. Then open it at `localhost`, on the computer that runs it."
    )


def _listens_beyond_loopback() -> bool:
    return not is_loopback(st.get_option("server.address"))


def _is_direct_local_visit() -> bool:
    """Return whether the browser is on this computer, with no sign of a proxy in between."""
    headers = st.context.headers
    if any(name.lower().startswith(_PROXY_HEADERS) for name in headers):
        return False
    # The address in the settings is not enough: Streamlit reloads it without listening anew.
    # This is None for 127.0.0.1 and ::1.
    client = st.context.ip_address
    if client is not None and not is_loopback(client):
        return False
    if "origin" in headers and not is_loopback_url(headers["origin"]):
        return False
    return is_loopback_url(f"//{headers.get('host', '')}")
