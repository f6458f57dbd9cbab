"""The Data page's offer to let a dataset join the project of which it looks like a newer export."""

from functools import partial

import streamlit as st

from churnlab.data.dataset import Dataset
from churnlab.text import quote_names
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.dataset_picker import select_dataset
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.datasets.projects import project_continued_by
from churnlab.workflows.projects.retraining import move_into_project
from churnlab.workspace.records.datasets import StoredDataset


def offer_to_join(stored: StoredDataset, dataset: Dataset) -> None:
    """Ask whether a dataset is a newer export of another, if it looks like one."""
    workspace = cache.workspace()
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    depends_on = (workspace.datasets(), workspace.projects.of(stored.id))
    find = partial(project_continued_by, workspace, stored, dataset)
    earlier = dataset.memo("continues", find, depends_on)
    if earlier is None:
        return

    def join() -> None:
        with st.spinner("Reading", show_time=True):
            select_dataset(move_into_project(workspace, stored.id, earlier.id).id)

    with slot.container(border=True):
        question = f"Is this a newer export of {quote_names([earlier.name])}?"
        st.markdown(
            f"**{escape_markdown(question)}** It then keeps your roles, assumptions, campaigns "
            "and opt-outs."
        )
        with st.container(horizontal=True):
            action_button("Yes, go on with that project", join, key=f"join-{stored.id}")
            action_button(
                "No, keep it apart",
                partial(workspace.projects.update, stored.id),
                key=f"apart-{stored.id}",
                type="tertiary",
            )
