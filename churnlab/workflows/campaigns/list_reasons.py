"""The reasons and actions of a campaign's contacts: finding them, and replacing them on request."""

import pandas as pd

from churnlab.errors import InputError
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.record import Array
from churnlab.text import quote_names
from churnlab.workflows.scoring.customer_reasons import ProgressCallback, top_reasons
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.campaigns import Campaign, ListReasons
from churnlab.workspace.store import Workspace

# A campaign's record counts this many of its commonest reasons, and any others with an action.
_MAX_STORED_COUNTS = 50


def find_list_reasons(
    customers: ScoredCustomers,
    contact_rows: Array,
    choices: ReasonChoices,
    on_progress: ProgressCallback = lambda share_done: None,
) -> tuple[pd.DataFrame, ListReasons]:
    """Return the columns of reasons for a campaign's table, and the summary for its record."""
    found = top_reasons(customers, contact_rows, choices, as_list=True, on_progress=on_progress)
    counts = [
        count
        for rank, count in enumerate(found.counts)
        if rank < _MAX_STORED_COUNTS or choices.action_for(count.column, count.condition)
    ]
    summary = ListReasons(
        choices=choices,
        contacts=len(contact_rows),
        contacts_with_action=(found.table["action"] != "").sum() if choices.actions else 0,
        counts=counts,
    )
    return found.table, summary


def stored_contact_rows(workspace: Workspace, campaign: Campaign) -> Array:
    """The file rows of the contacts that a campaign was made with."""
    members = workspace.campaigns.table(campaign)
    return members["row"][~members["control"]].to_numpy()


def replace_reasons(
    campaign: Campaign,
    customers: ScoredCustomers,
    choices: ReasonChoices,
    on_progress: ProgressCallback = lambda share_done: None,
) -> Campaign:
    """Give a stored list other reasons and actions. Its contacts and controls stay as they are.

    `customers` are those that the list was drawn from, scored by the same model.

    Raises
    ------
    InputError
        If the campaign has been read out, so that its list is the record of what was done.
    """
    if campaign.was_made_with(choices):
        return campaign
    if campaign.readouts:
        raise InputError(
            f"{quote_names([campaign.name])} has been read out, so it keeps the reasons and "
            "actions that it has. Other ones can only go on a new list."
        )
    workspace = customers.workspace
    contact_rows = stored_contact_rows(workspace, campaign)
    columns, summary = find_list_reasons(customers, contact_rows, choices, on_progress)
    members = workspace.campaigns.table(campaign)
    members = members.drop(columns=[*columns, "action"], errors="ignore").join(columns, on="row")
    return workspace.campaigns.update_with_table(campaign, members, reasons=summary)
