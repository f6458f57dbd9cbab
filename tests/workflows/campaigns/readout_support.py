"""Helpers that start a campaign and read it out."""

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.readouts import read_out_campaign
from tests.support import on_disk, plan_for


def start_campaign(workspace, model):
    """Store a campaign with equal arms. Return it with the IDs of its contacts and controls."""
    settings = {"budget": 200, "contact_cost": 1, "offer_cost": 0, "control_share": 0.5}
    campaign = make_campaign(plan_for(model.training_customers, **settings))
    members = workspace.campaigns.table(campaign)
    contacts = members["key"][~members["control"]].tolist()
    controls = members["key"][members["control"]].tolist()
    return campaign, contacts, controls


def read_out_from(workspace, campaign, content, **answers):
    """Read the campaign out from a frame, from bytes, or from several files by name."""
    with on_disk(content if isinstance(content, dict) else {"outcomes.csv": content}) as files:
        return read_out_campaign(workspace, campaign, files, ReadoutAnswers(**answers))


def arm_counts(result):
    """The events, known outcomes and unknown outcomes of a readout's contacts and controls."""
    arms = (result.effect.contacts, result.effect.controls)
    return [(arm.events, arm.customers, arm.unknown) for arm in arms]
