"""The contacts who have come off a stored list, so that they can be taken out of a dialler too."""

import pandas as pd

from churnlab.campaigns.customer_tables import id_columns, join_columns, with_labels
from churnlab.campaigns.marks import CONTACT_COLUMN, contact_column
from churnlab.data.dataset import Dataset
from churnlab.workflows.scoring.customer_facts import statuses_for_list
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.store import Workspace


def withdrawn_list(workspace: Workspace, campaign: Campaign, dataset: Dataset) -> pd.DataFrame:
    """The IDs of those whom `campaign_list` leaves out, each with the reason.

    `dataset` is the file that the campaign was drawn from.
    """
    members = workspace.campaigns.table(campaign)
    statuses = statuses_for_list(workspace, campaign, dataset)
    contact_rows = pd.Index(members["row"][~members["control"]])
    rows = contact_rows[statuses.is_barred[contact_rows]]
    reasons = pd.DataFrame({CONTACT_COLUMN: contact_column(statuses.codes[rows])}, rows)
    ids = with_labels(dataset, id_columns(dataset).loc[rows])
    return join_columns(ids, reasons, pd.DataFrame(index=rows))
