"""The choice of dataset, and what a page says if it has no dataset or no outcome to work with."""

import streamlit as st

from churnlab.data.outcome import Outcome
from churnlab.data.sources.registry import data_source
from churnlab.text import unique_labels
from churnlab.ui import cache
from churnlab.ui.widgets.controls import autosave
from churnlab.ui.widgets.layout import Container, page_path, stop_with_next_step
from churnlab.workflows.datasets.projects import current_datasets
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.projects import Project

# The ID of the picked dataset has this key both in the session and in the page's address.
_DATASET_KEY = "dataset"
# The session key of a project's earlier dataset that the analyst has opened on purpose.
_EARLIER_KEY = "earlier-dataset"
# The sizes of the picker, in pixels.
_MIN_PICKER_WIDTH = 230
_MAX_PICKER_WIDTH = 380
_PICKER_MARGINS = 80
_LETTER_WIDTH = 7


def select_dataset(dataset_id: str) -> None:
    """Make a dataset the one that every page shows in this session."""
    st.session_state[_DATASET_KEY] = dataset_id


def open_earlier_dataset(dataset_id: str) -> None:
    """Do as `select_dataset` does, even if the dataset's project has a newer one."""
    select_dataset(dataset_id)
    is_current = cache.workspace().projects.of(dataset_id).current == dataset_id
    st.session_state[_EARLIER_KEY] = None if is_current else dataset_id


def selected_dataset_id() -> str | None:
    """Return the ID of the dataset that this session shows, if it has one."""
    return st.session_state.get(_DATASET_KEY)


def pick_dataset(toolbar: Container) -> StoredDataset | None:
    """Show the dataset picker and return its dataset, or return None if the workspace has none.

    It offers each project's current dataset, and follows a project to its next one. The choice is
    also kept in the page's address, so that it survives a reload.
    """
    workspace = cache.workspace()
    datasets = {stored.id: stored for stored in current_datasets(workspace)}
    if not datasets:
        return None
    # A remembered dataset may have been deleted, so the first of these that exists is taken.
    preferred_ids = [st.session_state.get(_DATASET_KEY), st.query_params.get(_DATASET_KEY)]
    earlier_id = st.session_state.get(_EARLIER_KEY)
    if earlier_id and earlier_id == preferred_ids[0] and workspace.has_dataset(earlier_id):
        datasets[earlier_id] = workspace.dataset(earlier_id)
    else:
        preferred_ids = [workspace.projects.of(each).current for each in preferred_ids if each]
    picked_id = next(
        dataset_id for dataset_id in (*preferred_ids, *datasets) if dataset_id in datasets
    )
    select_dataset(picked_id)
    if st.query_params.get(_DATASET_KEY) != picked_id:
        st.query_params[_DATASET_KEY] = picked_id
    labels = unique_labels({stored.id: stored.name for stored in datasets.values()})
    toolbar.selectbox(
        "Dataset",
        labels,
        format_func=labels.get,
        label_visibility="collapsed",
        icon=":material/database:",
        width=_picker_width(labels[picked_id]),
        **autosave("dataset-box", picked_id, select_dataset),
    )
    _link_to_stopped_refresh(workspace.projects.of(picked_id), toolbar)
    return datasets[picked_id]


def _link_to_stopped_refresh(project: Project, toolbar: Container) -> None:
    """Say on every page that its figures may be old, if the project's last refresh has stopped."""
    # The New data page, whose views have this key, says so itself.
    if project.stop and st.session_state.get("month") != "Refresh":
        toolbar.page_link(
            page_path("new_data"),
            label="Refresh: a question" if project.stop.choices else "Refresh failed",
            icon=":material/warning:",
            query_params={"month": "Refresh"},
        )


def _picker_width(name: str) -> int:
    """Return a width in pixels that shows a dataset's name, whose end may be all that differs."""
    return min(
        max(_MIN_PICKER_WIDTH, _PICKER_MARGINS + _LETTER_WIDTH * len(name)), _MAX_PICKER_WIDTH
    )


def required_dataset(stored: StoredDataset | None) -> StoredDataset:
    """Return the dataset. If there is none, end the page with a link to Data."""
    if stored is None:
        stop_with_next_step(
            "Start with a customer file",
            "Upload yours, or try the simulated sample.",
            page="data",
            label="Go to Data",
        )
    return stored


def required_outcome(stored: StoredDataset) -> Outcome:
    """Return the dataset's outcome. If it has none, end the page with what can be done instead."""
    schema = stored.roles
    if schema.outcome is None and data_source(schema).is_built:
        stop_with_next_step(
            "These files give no outcome to learn",
            str(schema.no_outcome),
            page="segments",
            label="Go to Segments",
        )
    if schema.outcome is None:
        stop_with_next_step(
            "Choose the outcome first",
            "Say which column tells who left or bought.",
            page="data",
            label="Go to Data",
        )
    return schema.outcome
