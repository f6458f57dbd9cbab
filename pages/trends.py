"""The Trends page: is churn rising, where, and what will next quarter cost?"""

from churnlab.ui import cache, shell
from churnlab.ui.trends import cohorts_tab, forecast_tab, over_time_tab, pockets_tab, shared
from churnlab.ui.widgets.layout import lazy_tabs
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap

stored, toolbar = shell.enter_with_dataset()
trends = DatasetTrends(cache.workspace(), stored, cache.dataset(stored.id, stored.roles))
newest = trends.up_to_newest_export()
tabs = {
    "Over time": lambda: over_time_tab.show(newest),
    "Cohorts": lambda: cohorts_tab.show_cohorts(newest),
    "Survival": lambda: cohorts_tab.show_survival(newest),
    "Pockets": lambda: pockets_tab.show(trends),
    "Forecast": lambda: forecast_tab.show(stored, toolbar),
}
# A dataset gets only the views that it can support.
if isinstance(newest.churn, Gap):
    del tabs["Over time"]
if newest.ledger is None:
    del tabs["Cohorts"]
if not newest.has_lifetimes:
    del tabs["Survival"]
if stored.roles.outcome and stored.roles.outcome.stated_kind == "gain":
    del tabs["Forecast"]
if "Over time" not in tabs:
    tabs = {"Pockets": tabs["Pockets"], **tabs}

shared.slides_button(trends, newest, toolbar)
lazy_tabs(tabs, "trends-view")
