"""The Research page: do the papers' claims hold?"""

from churnlab.ui import shell
from churnlab.ui.research import summary
from churnlab.ui.research.exhibit_tabs import tabs_for
from churnlab.ui.research.replication_picker import pick_replications
from churnlab.ui.widgets.jobs.panel import show_active_jobs
from churnlab.ui.widgets.layout import lazy_tabs

toolbar = shell.enter_without_dataset()
views = pick_replications(toolbar)
show_active_jobs("research")
summary.show(views)
lazy_tabs(tabs_for(views), "exhibit", views)
