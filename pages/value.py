"""Where is the money at risk, and why?"""

import streamlit as st

from churnlab.ui import reasons, shell, stakes, stored
from churnlab.ui.board import open_board, warn_if_nothing_found

VIEWS = {"Money": stakes.show, "Why": reasons.whole_file, "Customer": reasons.one_customer}

current, toolbar = shell.enter_with_dataset()
board = open_board(current, toolbar)

if warn_if_nothing_found(board.chosen):
    st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
    if not st.toggle("Show the groups anyway, as an illustration"):
        st.stop()

# In the toolbar, as a row of tabs would push the quadrants off a small screen.
view = toolbar.segmented_control("View", VIEWS, default="Money", required=True, label_visibility="collapsed")
VIEWS[view](stored.model(board.chosen))
