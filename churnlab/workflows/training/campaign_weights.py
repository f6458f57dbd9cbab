"""Find the rows of a dataset whose outcomes a project's campaigns may have changed."""

import numpy as np

from churnlab.campaigns.untreated import ArmRows, untreated_weights
from churnlab.data.dataset import Dataset
from churnlab.data.inference.outcome_values import UNLABELLED
from churnlab.data.matching import NO_MATCH, look_up_ids
from churnlab.record import Array
from churnlab.workflows.datasets.campaign_days import campaign_day
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.store import Workspace


def campaign_weights(
    workspace: Workspace, stored: StoredDataset, dataset: Dataset, project_of: str | None = None
) -> Array | None:
    """Return the `untreated_weights` of a dataset's rows, or None if no campaign changed them.

    The campaigns are those of the dataset's own project, or of that of the dataset `project_of`.
    Only one with a control group can be allowed for.
    """
    campaigns = [
        campaign
        for campaign in workspace.project_campaigns(project_of or stored.id)
        if campaign.created < stored.created
        and campaign.proposal.forecast.controls
        and campaign.proposal.roles.id_column
    ]
    if not campaigns or dataset.ids is None:
        return None
    changed = [_changed_periods(workspace, stored, dataset, campaign) for campaign in campaigns]
    return untreated_weights(dataset.labels, changed)


def _changed_periods(
    workspace: Workspace, stored: StoredDataset, dataset: Dataset, campaign: Campaign
) -> list[ArmRows]:
    """Return a campaign's members in each period that it may have changed, the nearest first."""
    assert dataset.ids is not None
    rows = np.flatnonzero(dataset.labels != UNLABELLED)
    day = campaign_day(workspace, campaign)
    row_days = dataset.source.row_days(dataset)
    if row_days:
        periods = row_days[0] - np.datetime64(day, "D").astype(int)
        rows = rows[np.abs(periods[rows]) < (dataset.schema.outcome_days or 0)]
    elif dataset.period_ranks is not None:
        periods = dataset.period_ranks
    else:
        # A flag covers the window before its export, and the campaign the window after its day.
        periods = np.zeros(dataset.row_count, dtype=int)
        if (stored.day - day).days >= 2 * (campaign.proposal.window_days or np.inf):
            return []

    members = workspace.campaigns.table(campaign)
    member = look_up_ids(dataset.ids.iloc[rows], members["key"])
    rows = rows[member != NO_MATCH]
    is_control = members["control"].to_numpy()[member[member != NO_MATCH]]
    if row_days:
        changed = sorted(np.unique(periods[rows]), key=abs)
    else:
        # All members were active when the list was made. So its period is the first with outcomes.
        changed = list(np.unique(periods[rows[dataset.labels[rows] == 1]])[:1])
    arms = [
        ArmRows(
            contacts=rows[(periods[rows] == period) & ~is_control],
            controls=rows[(periods[rows] == period) & is_control],
        )
        for period in changed
    ]
    return [each for each in arms if len(each.contacts) and len(each.controls)]
