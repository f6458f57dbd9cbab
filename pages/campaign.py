"""Whom do I contact, and did it work?"""

from churnlab.ui import parts, shell
from churnlab.ui.campaign import ab_test_tab, lists_tab, plan_tab

current, toolbar = shell.enter()
views = {
    "Plan": lambda: plan_tab.show(shell.required_dataset(current), toolbar),
    "Lists and readouts": lambda: lists_tab.show(shell.required_dataset(current), toolbar),
    "Read out any test": ab_test_tab.show,
}
parts.lazy_tabs(views, "campaign-view")
