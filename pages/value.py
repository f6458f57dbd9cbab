"""Where is the money at risk, and why?"""

import streamlit as st

from churnlab.ui import parts, reasons, shell, stakes, stored
from churnlab.ui.board import open_board, warn_if_nothing_found

TABS = {"Money": stakes.show, "Why": reasons.whole_file, "One customer": reasons.one_customer}

current, toolbar = shell.enter_with_dataset()
board = open_board(current, toolbar)

if warn_if_nothing_found(board.chosen):
    st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
    if not st.toggle("Show the groups anyway, as an illustration"):
        st.stop()

parts.tabs(TABS, "value-view", stored.model(board.chosen))
