"""The Campaign page: whom do I contact, and did it work?"""

from churnlab.ui import shell
from churnlab.ui.campaign import ab_test_tab, lists_tab, plan_tab, uplift_tab
from churnlab.ui.widgets.dataset_picker import required_dataset
from churnlab.ui.widgets.layout import lazy_tabs

# The last two tabs work without a dataset, so only the others ask for one.
stored, toolbar = shell.enter()
tabs = {
    "Plan": lambda: plan_tab.show(required_dataset(stored), toolbar),
    "Lists and readouts": lambda: lists_tab.show(required_dataset(stored), toolbar),
    "Whom it moves": lambda: uplift_tab.show(stored, toolbar),
    "Read out any test": ab_test_tab.show,
}
lazy_tabs(tabs, "campaign-view")
