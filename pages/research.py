"""Do the papers' claims hold?"""

from churnlab.ui import parts, shell
from churnlab.ui.research import exhibit_tabs, replication_picker, summary
from churnlab.ui.widgets import jobs

views = replication_picker.choose(shell.enter_without_dataset())
jobs.under_way("research")
summary.show(views)
parts.lazy_tabs(exhibit_tabs.tabs(views), "exhibit", views)
