"""The Value page: where is the money at risk, and why?"""

from churnlab.ui import cache, shell
from churnlab.ui.value import customer_view, money_view, why_view
from churnlab.ui.widgets.model_picker import pick_model

VIEWS = {"Money": money_view.show, "Why": why_view.show, "Customer": customer_view.show}

stored, toolbar = shell.enter_with_dataset()
leaderboard = pick_model(stored, toolbar)

# The views are picked in the toolbar, as a row of tabs would push the quadrants off a small screen.
view_label = toolbar.segmented_control(
    "View",
    VIEWS,
    default="Money",
    required=True,
    label_visibility="collapsed",
    key="part",
    bind="query-params",
)
show_view = VIEWS[view_label]
show_view(cache.model(leaderboard.chosen))
