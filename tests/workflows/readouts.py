"""Starting a campaign, and reading it out."""

from churnlab.workflows.answers import Answers
from churnlab.workflows.campaigns import make_campaign
from churnlab.workflows.readouts import read_out
from tests.support import on_disk, planned


def started(workspace, model):
    campaign = make_campaign(planned(model.own, budget=200, contact_cost=1, offer_cost=0, control_share=0.5))
    members = workspace.campaigns.table(campaign)
    return campaign, members["key"][~members["control"]].tolist(), members["key"][members["control"]].tolist()


def readout(workspace, campaign, content, **answers):
    with on_disk(content if isinstance(content, dict) else {"outcomes.csv": content}) as files:
        return read_out(workspace, campaign, files, Answers(**answers))


def counts(found):
    return [(arm.events, arm.customers, arm.unknown) for arm in (found.effect.contacts, found.effect.controls)]
