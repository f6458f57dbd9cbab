"""The New data page: what has changed since last month, and did the forecasts come true?"""

from churnlab.ui import shell
from churnlab.ui.new_data import file_view, history_view, refresh_view

VIEWS = {"File": file_view.show, "History": history_view.show, "Refresh": refresh_view.show}

stored, toolbar = shell.enter_with_dataset()
pickers = toolbar.container(horizontal=True, vertical_alignment="center", width="content")
view_label = toolbar.segmented_control(
    "View",
    VIEWS,
    default="File",
    required=True,
    label_visibility="collapsed",
    key="month",
    bind="query-params",
)
show_view = VIEWS[view_label]
show_view(stored, pickers)
