"""The Report page: what do I show my boss?"""

from churnlab.report.builder import build_report
from churnlab.ui import cache, shell
from churnlab.ui.report import preview
from churnlab.ui.widgets.file_picker import pick_file
from churnlab.ui.widgets.model_picker import pick_model

stored, toolbar = shell.enter_with_dataset()
model = cache.model(pick_model(stored, toolbar).chosen)
campaign = preview.pick_campaign(model, toolbar)
# A campaign is always reported on the file that its list was drawn from.
table_hash = (
    campaign.proposal.table_hash if campaign else pick_file(model, toolbar, with_first=True)
)
customers = cache.customers(model, table_hash or stored.id)
report = build_report(customers, campaign, cache.driver_effects)

preview.show_headline_and_downloads(report, stored.name)
if campaign:
    preview.note_changed_assumptions(campaign, model)
preview.show_summary(report)
