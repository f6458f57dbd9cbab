"""What changed since last month?"""

import streamlit as st

from churnlab.ui import cache, parts, shell
from churnlab.ui.new_data import later_performance_tab
from churnlab.ui.widgets import file_picker
from churnlab.ui.widgets.model_picker import pick_model, warn_if_nothing_found
from churnlab.workflows.scoring.later_files import delete_later_file
from churnlab.workflows.scoring.scores import ranked_scores

TABS = {
    "What changed": file_picker.changes,
    "Who moved": file_picker.moves,
    "How the model held up": later_performance_tab.show,
}

current, toolbar = shell.enter_with_dataset()
board = pick_model(current, toolbar)
model, workspace = cache.model(board.chosen), cache.workspace()
table = file_picker.pick_file(model, toolbar, with_first=False)

if table is None:
    what = model.dataset.source.later_file_hint
    parts.headline(
        "Score next month's file",
        f"{what}. You get each customer's score, and see what has changed.",
    )
    file_picker.uploader(
        "It is stored with this dataset, and campaigns can be drawn from it.", model
    )
    st.stop()

file = workspace.later_files.get(table, current.id)
left, right = st.columns([2.1, 1], gap="large")
with right:
    file_picker.uploader("Score another file", model)
with left:
    top, buttons = st.container(), st.container(horizontal=True, vertical_alignment="center")
    actions = buttons.container(horizontal=True, vertical_alignment="center", width="content")
    with buttons:
        parts.rename_or_delete(
            "file",
            file.id,
            file.name,
            rename=lambda name: workspace.later_files.update(file, name=name),
            delete=lambda: delete_later_file(workspace, file),
            warning="It goes for good",
        )
customers = cache.customers(model, table)
with top:
    if not warn_if_nothing_found(board.chosen):
        file_picker.answer(customers, file.accepted)
    usable = file_picker.confirm_drift(customers)
if not usable:
    file_picker.changes(customers)
    st.stop()

with actions:
    parts.table_button(
        "Download the scores",
        lambda: ranked_scores(customers),
        f"{file.name} scores",
        type="primary",
    )
    st.page_link("pages/campaign.py", label="Plan a campaign", icon=":material/arrow_forward:")
file_picker.figures(customers)
parts.lazy_tabs(TABS, "later-view", customers)
