"""The notice that reading a dataset's files in another way has made a second dataset."""

from functools import partial

import streamlit as st

from churnlab.text import quote_names
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.dataset_picker import select_dataset
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset


def show_notice(stored: StoredDataset) -> None:
    """Until this dataset is analysed, say which one it was read from and why that is kept."""
    # The slot is always there, so that the elements below keep their place and their state.
    slot = st.empty()
    if stored.read_from is None:
        return
    workspace = cache.workspace()
    earlier = next((other for other in workspace.datasets() if other.id == stored.read_from), None)
    if earlier is None or workspace.runs(stored.id):
        return
    if workspace.runs(earlier.id):
        kept = "keeps its segments, models and campaigns, as they hold only for that reading"
    else:
        kept = "keeps all that you chose for it"
    notice = (
        f"This is a new dataset, {quote_names([stored.name], width=80)}. Press Analyse to work "
        f"with it. {quote_names([earlier.name], width=80)} {kept}."
    )
    with slot.container():
        st.info(escape_markdown(notice), icon=":material/info:")
        action_button(
            escape_markdown(f"Go back to {quote_names([earlier.name], width=80)}"),
            partial(select_dataset, earlier.id),
            key=f"back-from-{stored.id}",
        )
