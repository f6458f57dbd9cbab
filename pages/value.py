"""Where is the money at risk, and why?"""

import streamlit as st

from churnlab.ui import cache, shell
from churnlab.ui.value import customer_view, money_view
from churnlab.ui.widgets.model_picker import pick_model, warn_if_nothing_found

VIEWS = {
    "Money": money_view.show,
    "Why": customer_view.whole_file,
    "Customer": customer_view.one_customer,
}

current, toolbar = shell.enter_with_dataset()
board = pick_model(current, toolbar)

if warn_if_nothing_found(board.chosen):
    st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
    if not st.toggle("Show the groups anyway, as an illustration"):
        st.stop()

# In the toolbar, as a row of tabs would push the quadrants off a small screen.
view = toolbar.segmented_control(
    "View", VIEWS, default="Money", required=True, label_visibility="collapsed"
)
VIEWS[view](cache.model(board.chosen))
