"""What changed since last month?"""

import streamlit as st

from churnlab.ui import held_up, later, parts, shell, stored
from churnlab.ui.board import open_board, warn_if_nothing_found
from churnlab.workflows.later import forget
from churnlab.workflows.scoring import ranked_scores

TABS = {"What changed": later.changes, "Who moved": later.moves, "How the model held up": held_up.show}

current, toolbar = shell.enter_with_dataset()
board = open_board(current, toolbar)
model, workspace = stored.model(board.chosen), stored.workspace()
table = later.pick_file(model, toolbar, with_first=False)

if table is None:
    what = model.dataset.source.later_file
    parts.headline("Score next month's file", f"{what}. You get each customer's score, and see what has changed.")
    later.uploader("It is stored with this dataset, and campaigns can be drawn from it.", model)
    st.stop()

file = workspace.later_files.get(table, current.id)
left, right = st.columns([2.1, 1], gap="large")
with right:
    later.uploader("Score another file", model)
with left:
    top, buttons = st.container(), st.container(horizontal=True, vertical_alignment="center")
    actions = buttons.container(horizontal=True, vertical_alignment="center", width="content")
    with buttons:
        parts.manage(
            "file",
            file.id,
            file.name,
            rename=lambda name: workspace.later_files.update(file, name=name),
            delete=lambda: forget(workspace, file),
            warning="It goes for good",
        )
customers = stored.customers(model, table)
with top:
    if not warn_if_nothing_found(board.chosen):
        later.answer(customers, file.accepted)
    usable = later.trusted(customers)
if not usable:
    later.changes(customers)
    st.stop()

with actions:
    parts.download("Download the scores", lambda: ranked_scores(customers), f"{file.name} scores", type="primary")
    st.page_link("pages/campaign.py", label="Plan a campaign", icon=":material/arrow_forward:")
later.figures(customers)
parts.tabs(TABS, "later-view", customers)
