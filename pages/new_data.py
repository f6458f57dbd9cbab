"""The New data page: what has changed since last month, and did the forecasts come true?"""

from churnlab.ui import shell
from churnlab.ui.new_data import file_view, history_view, refresh_view
from churnlab.ui.widgets.layout import pick_view

VIEWS = {"File": file_view.show, "History": history_view.show, "Refresh": refresh_view.show}

stored, toolbar = shell.enter_with_dataset()
show_view = VIEWS[pick_view(list(VIEWS), "month", toolbar)]
show_view(stored, toolbar)
