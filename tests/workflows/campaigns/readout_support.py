"""Starting a campaign, and reading it out."""

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.readouts import read_out_campaign
from tests.support import on_disk, plan_for


def started(workspace, model):
    campaign = make_campaign(
        plan_for(model.training_customers, budget=200, contact_cost=1, offer_cost=0, control_share=0.5)
    )
    members = workspace.campaigns.table(campaign)
    return (
        campaign,
        members["key"][~members["control"]].tolist(),
        members["key"][members["control"]].tolist(),
    )


def readout(workspace, campaign, content, **answers):
    with on_disk(content if isinstance(content, dict) else {"outcomes.csv": content}) as files:
        return read_out_campaign(workspace, campaign, files, ReadoutAnswers(**answers))


def counts(found):
    return [
        (arm.events, arm.customers, arm.unknown)
        for arm in (found.effect.contacts, found.effect.controls)
    ]
