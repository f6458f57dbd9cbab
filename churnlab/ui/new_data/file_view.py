"""The New data page's view of one later file: its scores, its drift and who has moved."""

import streamlit as st

from churnlab.ui import cache
from churnlab.ui.new_data import drift_tab, later_performance_tab, moves_tab, overview
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.figure_warnings import headline_if_unusable, show_figure_warnings
from churnlab.ui.widgets.file_picker import confirm_drift, pick_file
from churnlab.ui.widgets.layout import Container, lazy_tabs, link_to_page
from churnlab.ui.widgets.model_picker import pick_model
from churnlab.workflows.scoring.customer_lists import ranked_scores
from churnlab.workspace.records.datasets import StoredDataset

_TABS = {
    "What changed": drift_tab.show,
    "Who moved": moves_tab.show,
    "How the model held up": later_performance_tab.show,
}


def show(stored: StoredDataset, toolbar: Container) -> None:
    """Show the later file that is picked or, if there is none, ask for one."""
    overview.follow_training()
    model = cache.model(pick_model(stored, toolbar).chosen)
    table_hash = pick_file(model, toolbar, with_first=False)
    if table_hash is None:
        overview.ask_for_file(model)
        return

    # The uploader and Delete come before the file is scored, so that they are there if that fails.
    file = cache.workspace().later_files.get(table_hash, stored.id)
    left, right = st.columns([2.1, 1], gap="large")
    with right:
        overview.uploader("Score another file", model)
    headline_place = left.container()
    with left.container(horizontal=True, vertical_alignment="center"):
        actions_place = st.container(horizontal=True, vertical_alignment="center", width="content")
        overview.train_on_newest_button(stored, file, refusal_place=left)
        overview.rename_or_delete_file(file)

    customers = cache.customers(model, table_hash)
    with headline_place:
        awaits_answer = overview.headline_if_not_comparable(customers, file.accepted)
        is_model_usable = not (awaits_answer or headline_if_unusable(customers))
        if is_model_usable:
            overview.show_headline(customers)
            show_figure_warnings(customers, with_amounts=False)
        are_scores_usable = confirm_drift(customers)
    if not are_scores_usable:
        drift_tab.show(customers)
        return

    with actions_place:
        table_button(
            "Download the scores",
            lambda: ranked_scores(customers),
            f"{file.name} scores",
            type="primary",
            help="Those who must not be contacted are marked, and come last.",
        )
        if is_model_usable:
            link_to_page("campaign", "Plan a campaign")
    overview.show_key_figures(customers)
    overview.ask_about_absent(customers, file)
    lazy_tabs(_TABS, "later-view", customers)
