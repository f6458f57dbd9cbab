"""Store who must not be contacted: an uploaded list, or the choice of opt-out columns."""

from collections.abc import Sequence

from churnlab.campaigns.do_not_contact import match_do_not_contact_list
from churnlab.campaigns.settings import CampaignSettings
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import read_customer_list
from churnlab.data.origin import ReadOptions
from churnlab.text import unique_name
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.identifiers import new_id
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.campaigns import Campaign, DoNotContactList
from churnlab.workspace.store import Workspace


def add_do_not_contact(
    customers: ScoredCustomers, files: Sequence[InputFile], read_options: ReadOptions
) -> DoNotContactList:
    """Store a do-not-contact list, which then applies to every list, earlier or later.

    Parameters
    ----------
    customers
        The customer file that the list is checked against.
    files, read_options
        The list, and how to read it. It may name customers by their ID, or by an e-mail address
        or phone number that the customer file has.

    Returns
    -------
    DoNotContactList
        The stored list. The same list, given again for the same file, is not stored twice.
    """
    workspace = customers.workspace
    dataset_id = customers.model.dataset_id
    file_name = files[0].name
    with workspace.scratch.temporary_folder() as scratch:
        cells = read_customer_list(files, read_options, scratch).cells
    match = match_do_not_contact_list(customers.dataset, cells, file_name)

    repository = workspace.do_not_contact
    with workspace.lock():
        stored_lists = repository.all(dataset_id)
        for stored in stored_lists:
            is_for_same_file = stored.table_hash == customers.table_hash
            if is_for_same_file and repository.table(stored).equals(match.entries):
                return stored
        new_list = DoNotContactList(
            id=new_id(),
            dataset=dataset_id,
            name=unique_name(file_name, [stored.name for stored in stored_lists]),
            created=utc_now(),
            table_hash=customers.table_hash,
            rows=len(cells),
            matched=match.matched_customers,
        )
        return repository.add(new_list, match.entries)


def set_opt_out_column(workspace: Workspace, dataset_id: str, column: str, is_obeyed: bool) -> None:
    """Store whether a column really records opt-outs.

    If it does, it also takes its customers off the lists that were made while it was ignored.
    """

    def changed(settings: CampaignSettings) -> CampaignSettings:
        ignored = [other for other in settings.not_opt_outs if other != column]
        return settings.replace(not_opt_outs=ignored if is_obeyed else [*ignored, column])

    def obeying(campaign: Campaign) -> Campaign:
        proposal = campaign.proposal
        return campaign.replace(proposal=proposal.replace(settings=changed(proposal.settings)))

    with workspace.lock():
        settings = workspace.dataset(dataset_id).campaign_settings
        workspace.update_dataset(dataset_id, campaign_settings=changed(settings))
        for campaign in workspace.project_campaigns(dataset_id):
            if is_obeyed and column in campaign.proposal.settings.not_opt_outs:
                workspace.campaigns.change(campaign, obeying)
