"""What surrounds every page: navigation, the choice of dataset, and the line about background work."""

from typing import Any

import streamlit as st

from churnlab import DASHBOARD
from churnlab.data.schema import Outcome
from churnlab.data.sources import data_source
from churnlab.text import readable_name, unique_labels
from churnlab.ui import parts
from churnlab.ui.cache import workspace
from churnlab.ui.widgets import jobs
from churnlab.workspace.records.datasets import StoredDataset

_PAGES = (
    "data",
    "segments",
    "train",
    "results",
    "value",
    "campaign",
    "new_data",
    "report",
    "research",
)
_ROUTED, _DATASET = "routed", "dataset"


def _navigation() -> Any:
    # No icons: the browser would fetch a page's Material icon from Google, to show it in the tab.
    pages = [st.Page(f"pages/{name}.py", title=readable_name(name)) for name in _PAGES]
    return st.navigation(pages, position="top")


def run() -> None:
    page, assets = _navigation(), DASHBOARD / "assets"
    st.session_state[_ROUTED] = True
    st.set_page_config(f"{page.title} · churnlab", assets / "icon.svg", layout="wide")
    st.logo(assets / "logo.svg", size="large")
    with parts.error_boundary():
        page.run()


def enter(timer: bool = True) -> tuple[StoredDataset | None, Any]:
    """A page's first call. Returns the current dataset, and the toolbar for the page's own controls."""
    toolbar = enter_without_dataset(timer)
    return pick_dataset(toolbar), toolbar


def enter_without_dataset(timer: bool = True) -> Any:
    """Returns the empty toolbar.

    A page that calls `st.switch_page` must do without the `timer`. A tick that is on its way during the switch still
    names the old page, at which Streamlit's front end clears the new one and crashes.
    """
    if not st.session_state.pop(_ROUTED, False):
        # On a server's first visit, Streamlit runs a file in pages/ without app.py if its address is asked for.
        _navigation()
        st.rerun()
    left, right = st.columns([2.6, 1], vertical_alignment="center")
    toolbar = left.container(horizontal=True, vertical_alignment="center")
    with right:
        (jobs.status_line if timer else jobs.status_link)()
    parts.show_pending_error()
    return toolbar


def enter_with_dataset() -> tuple[StoredDataset, Any]:
    stored, toolbar = enter()
    return required_dataset(stored), toolbar


def required_dataset(stored: StoredDataset | None) -> StoredDataset:
    if stored is None:
        parts.stop_with_next_step(
            "Start with a customer file",
            "Upload yours, or try the simulated sample.",
            "data",
            "Go to Data",
        )
    return stored


def required_outcome(stored: StoredDataset) -> Outcome:
    if stored.roles.outcome is None and data_source(stored.roles).is_built:
        parts.stop_with_next_step(
            "These files give no outcome to learn",
            str(stored.roles.no_outcome),
            "segments",
            "Go to Segments",
        )
    if stored.roles.outcome is None:
        parts.stop_with_next_step(
            "Choose the outcome first",
            "Say which column tells who left or bought.",
            "data",
            "Go to Data",
        )
    return stored.roles.outcome


def select_dataset(dataset_id: str) -> None:
    st.session_state[_DATASET] = dataset_id


def pick_dataset(toolbar: Any) -> StoredDataset | None:
    """The choice is kept in the address, so that it survives a reload."""
    datasets = {dataset.id: dataset for dataset in workspace().datasets()}
    if not datasets:
        return None
    wanted = (st.session_state.get(_DATASET), st.query_params.get(_DATASET), *datasets)
    current = next(dataset_id for dataset_id in wanted if dataset_id in datasets)
    select_dataset(current)
    if st.query_params.get(_DATASET) != current:
        st.query_params[_DATASET] = current
    names = unique_labels({key: dataset.name for key, dataset in datasets.items()})
    look = {"label_visibility": "collapsed", "icon": ":material/database:", "width": 230}
    toolbar.selectbox(
        "Dataset",
        names,
        format_func=names.get,
        **look,
        **parts.autosave("dataset-box", current, select_dataset),
    )
    return datasets[current]
