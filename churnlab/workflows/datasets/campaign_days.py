"""The day from which a campaign's outcomes count."""

from datetime import date

from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.store import Workspace


def campaign_day(workspace: Workspace, campaign: Campaign) -> date:
    """Return the day of a campaign's export or, if that is not known, of its list."""
    if campaign.proposal.as_of:
        return campaign.proposal.as_of
    table_hash = campaign.proposal.table_hash
    if table_hash == campaign.dataset:
        stored = workspace.dataset(campaign.dataset)
        stated = stored.origin.reading.as_of if stored.origin else None
        if stored.roles.period:
            stated = stored.roles.as_of or stated
    else:
        later_files = workspace.later_files.undamaged(campaign.dataset)
        stated = next((file.as_of for file in later_files if file.id == table_hash), None)
    return stated or campaign.created.astimezone().date()
