"""The Research page: do the papers' claims hold?"""

from churnlab.ui import shell
from churnlab.ui.research import own_runs, summary
from churnlab.ui.research.exhibit_tabs import tabs_for
from churnlab.ui.research.replication_picker import load_own_views, pick_replications
from churnlab.ui.widgets.jobs.panel import show_active_jobs
from churnlab.ui.widgets.layout import lazy_tabs

toolbar = shell.enter_without_dataset()
own_views = load_own_views()
views = pick_replications(toolbar, own_views)
show_active_jobs("research")
own_runs.show(views, own_views)
summary.show(views)
lazy_tabs(tabs_for(views), "exhibit", views)
