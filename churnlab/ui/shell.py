"""What surrounds every page: the navigation, the toolbar and the line about background jobs."""

from typing import Any, Literal

import streamlit as st

from churnlab import DASHBOARD
from churnlab.text import readable_name
from churnlab.ui.sharing import local_only
from churnlab.ui.sharing.account import show_account
from churnlab.ui.sharing.lookups import turn_off_address_lookups
from churnlab.ui.widgets.click_guard import guard_clicks
from churnlab.ui.widgets.dataset_picker import pick_dataset, required_dataset
from churnlab.ui.widgets.errors import error_boundary, show_pending_error
from churnlab.ui.widgets.jobs.status import show_status_line, show_status_link
from churnlab.ui.widgets.latest_download import forget_buttons
from churnlab.ui.widgets.layout import Container, page_path
from churnlab.ui.widgets.script_runs import keep_earlier_downloads, wait_for_earlier_clicks
from churnlab.workspace.records.datasets import StoredDataset

# The scripts in pages/, in the order of the navigation bar. A page's title is made from its name.
PAGES = (
    "data",
    "trends",
    "segments",
    "train",
    "results",
    "value",
    "campaign",
    "new_data",
    "report",
    "research",
)

# The session key that tells a page that it is being run through app.py.
_ROUTED_KEY = "routed"


def run() -> None:
    """Draw the navigation and run the page that the browser asked for. `app.py` calls this."""
    turn_off_address_lookups()
    refusal = local_only.refusal_reason()
    page = _navigation("hidden" if refusal else "top")
    assets = DASHBOARD / "assets"
    st.set_page_config(f"{page.title} · churnlab", assets / "icon.svg", layout="wide")
    st.logo(assets / "logo.svg", size="large")
    if refusal:
        local_only.show_refusal(refusal)
        return
    st.session_state[_ROUTED_KEY] = True
    keep_earlier_downloads()
    wait_for_earlier_clicks()
    forget_buttons()
    with error_boundary():
        page.run()


def enter(live_status: bool = True) -> tuple[StoredDataset | None, Container]:
    """Begin a page that has a dataset picker, but also works while the workspace is empty.

    Parameters
    ----------
    live_status : bool, default True
        See `enter_without_dataset`.

    Returns
    -------
    stored : StoredDataset or None
        The dataset that is picked, or None if the workspace has none.
    toolbar : Container
        The row at the top of the page, to which the page adds its own controls.
    """
    toolbar = enter_without_dataset(live_status)
    return pick_dataset(toolbar), toolbar


def enter_with_dataset() -> tuple[StoredDataset, Container]:
    """Begin a page that needs a dataset. Without one, the page ends with a link to Data.

    Returns
    -------
    stored : StoredDataset
        The dataset that is picked.
    toolbar : Container
        The row at the top of the page, to which the page adds its own controls.
    """
    stored, toolbar = enter()
    return required_dataset(stored), toolbar


def enter_without_dataset(live_status: bool = True) -> Container:
    """Begin a page that has no dataset picker.

    Parameters
    ----------
    live_status : bool, default True
        Whether the line about background jobs refreshes itself every second. A page that calls
        `st.switch_page` must pass False. A refresh that is in flight during the switch still
        names the old page, which makes Streamlit's front end clear the new one and crash.

    Returns
    -------
    Container
        The empty toolbar: the row at the top of the page, for the page's own controls.
    """
    if not st.session_state.pop(_ROUTED_KEY, False):
        # If a server's first visit goes straight to a page's address, Streamlit runs that page
        # without app.py. Once the navigation is declared, the rerun goes through app.py,
        # which decides whether this visitor may see a page at all.
        _navigation()
        st.rerun()
    left, right = st.columns([2.6, 1], vertical_alignment="center")
    toolbar = left.container(horizontal=True, vertical_alignment="center")
    with right.container(gap=None):
        guard_clicks()
        show_account()
        if live_status:
            show_status_line()
        else:
            show_status_link()
    show_pending_error()
    return toolbar


def _navigation(position: Literal["top", "hidden"] = "top") -> Any:
    """Declare the pages to Streamlit, and return the one that the browser asked for."""
    # No icons: the browser would fetch a page's Material icon from Google, to show it in the tab.
    pages = [st.Page(page_path(name), title=readable_name(name)) for name in PAGES]
    return st.navigation(pages, position=position)
