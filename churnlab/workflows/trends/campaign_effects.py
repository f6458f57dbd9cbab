"""The customers whom campaigns kept, so that a forecast is not blamed for a campaign's success."""

from collections.abc import Sequence

import pandas as pd

from churnlab.trends.past_forecasts import TrackRecord
from churnlab.workspace.records.campaigns import Proposal
from churnlab.workspace.store import Workspace

# A campaign's plan, and the number of customers that it was measured to have kept.
KeptCustomers = tuple[Proposal, float]


def clear_effects(workspace: Workspace, dataset_id: str) -> list[KeptCustomers]:
    """Return what each of a project's campaigns against churn has kept, if that is clear."""
    effects = []
    for campaign in workspace.project_campaigns(dataset_id):
        effect = campaign.latest_readout.effect if campaign.latest_readout else None
        if effect and effect.loss and effect.is_conclusive and not effect.unfinished:
            effects.append((campaign.proposal, effect.incremental_customers.value))
    return effects


def without_campaigns(
    record: TrackRecord, effects: Sequence[KeptCustomers], window_days: float
) -> TrackRecord:
    """Add the customers whom campaigns kept to the `actual` leavers of past forecasts.

    A campaign counts for the share of its window that it has in common with a forecast's, whose
    `period` must be a day.
    """
    past = record.past
    actual = past["actual"].astype(float)
    for proposal, kept in effects:
        if proposal.as_of:
            days_apart = (pd.to_datetime(past["period"]) - pd.Timestamp(proposal.as_of)).dt.days
            actual += kept * (1 - days_apart.abs() / window_days).clip(lower=0)
    return record._replace(past=past.assign(actual=actual))
