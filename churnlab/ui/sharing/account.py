"""The line that says who is signed in, with the button to sign out."""

import streamlit as st

from churnlab.ui.sharing.mode import is_shared
from churnlab.ui.widgets.text import escape_markdown


def show_account() -> None:
    """Show the user's address and a button to sign out, if the dashboard is shared."""
    if not is_shared():
        return
    row = st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center")
    row.caption(escape_markdown(str(st.user.get("email", ""))), width="content")
    if row.button("Sign out", key="sign-out", type="tertiary", icon=":material/logout:"):
        st.logout()
        st.stop()
