"""Open the file that a stored campaign's list was drawn from."""

from churnlab.data.dataset import Dataset
from churnlab.data.matching import conform_to_dataset
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.store import Workspace


def open_campaign_dataset(
    workspace: Workspace, campaign: Campaign, first: Dataset | None = None
) -> Dataset:
    """Open the file that a campaign was drawn from. The campaign's model may have been deleted.

    `first` is the dataset's first file, if the caller has that open already.
    """
    proposal = campaign.proposal
    first = first or Dataset(workspace.table(campaign.dataset), proposal.roles)
    if proposal.table_hash == campaign.dataset:
        return first
    later_table = workspace.later_table(campaign.dataset, proposal.table_hash)
    return conform_to_dataset(later_table, first, ())
