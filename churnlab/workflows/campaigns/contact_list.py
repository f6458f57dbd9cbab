"""Fix a plan as a campaign, and hand out its lists."""

from collections.abc import Sequence

import pandas as pd

from churnlab.campaigns import suppression
from churnlab.campaigns.customer_tables import id_columns, side_by_side, with_window
from churnlab.campaigns.history import History
from churnlab.campaigns.plan import CampaignSettings
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import to_numbers
from churnlab.data.matching import conform_to_dataset
from churnlab.data.schema import Role
from churnlab.data.sources.built import DAYS_SINCE_LAST_PURCHASE
from churnlab.errors import InputError
from churnlab.text import unique_name
from churnlab.value.valuation import value_label
from churnlab.workflows.campaigns.audience import Audience, CampaignPlan, plan_campaign
from churnlab.workflows.scoring import later_files
from churnlab.workflows.scoring.explanations import (
    REASONS_PER_CUSTOMER,
    ProgressCallback,
    top_reasons,
)
from churnlab.workspace.records.datasets import Campaign, Proposal, utc_now
from churnlab.workspace.store import Workspace, new_id


def plan_or_find_campaign(
    audience: Audience, brief: CampaignSettings
) -> tuple[CampaignPlan, Campaign | None]:
    """Asking again for what an open campaign was made from gives that campaign, and no second control group."""
    customers, brief = audience.customers, brief.tidied
    model = customers.model
    asked = (
        model.run.id,
        model.report.key,
        customers.table_hash,
        audience.valuation.assumptions,
        brief,
    )
    for campaign in model.workspace.campaigns.all(model.dataset_id):
        made = campaign.proposal
        if (
            not campaign.released
            and (made.run, made.model, made.table_hash, made.assumptions, made.settings) == asked
        ):
            return plan_campaign(audience, brief, but=campaign), campaign
    return plan_campaign(audience, brief), None


def make_campaign(
    planned: CampaignPlan, on_progress: ProgressCallback = lambda done: None
) -> Campaign:
    """Work out the contacts' reasons, and store them with their control group."""
    customers, members = planned.audience.customers, _members(planned, on_progress)
    workspace = customers.model.workspace
    # Nobody gets this far with a file whose changes have not been accepted.
    later_files.store_later_file(customers, accepted=True)
    dataset = customers.model.dataset_id
    with workspace.lock():
        if {one.id for one in workspace.campaigns.all()} - {one.id for one in planned.campaigns}:
            raise InputError(
                "Another list was made in the meantime, and its customers must stay off. Try again."
            )
        earlier = [other.name for other in workspace.campaigns.all(dataset)]
        name = unique_name(
            f"Campaign {len(earlier) + 1}, {utc_now().astimezone():%d %b %Y}", earlier
        )
        campaign = Campaign(
            id=new_id(), dataset=dataset, name=name, created=utc_now(), proposal=planned.proposal
        )
        return workspace.campaigns.add(campaign, members)


def _members(planned: CampaignPlan, on_progress: ProgressCallback) -> pd.DataFrame:
    audience, chosen, customers = planned.audience, planned.chosen, planned.audience.customers
    members = chosen[["control", "probability", "value", "worth", "profit"]].assign(
        row=chosen.index,
        key=suppression.customer_keys(customers.dataset, customers.dataset.schema.id_column).loc[
            chosen.index
        ],
        group=audience.valuation.value_map.group_names.loc[chosen.index].astype("str"),
        segment=audience.segments.loc[chosen.index],
    )
    return members.join(
        top_reasons(customers, chosen.index[~chosen["control"]].to_numpy(), on_progress)
    )


def open_campaign_dataset(
    workspace: Workspace, campaign: Campaign, first: Dataset | None = None
) -> Dataset:
    """The file that it was drawn from. Its model need not be there any more. `first` is its dataset, if open."""
    first = first or Dataset(workspace.table(campaign.dataset), campaign.proposal.roles)
    if campaign.proposal.table_hash == campaign.dataset:
        return first
    return conform_to_dataset(
        workspace.later_table(campaign.dataset, campaign.proposal.table_hash), first, ()
    )


def withdrawn_contacts(workspace: Workspace, campaign: Campaign, source: Dataset) -> pd.Index:
    """The rows of contacts who have since opted out, or been put on a do-not-contact list."""
    members = workspace.campaigns.table(campaign)
    barred = suppression.on_lists(workspace, campaign.dataset, campaign.proposal.table_hash, source)
    history = History(
        workspace, campaign.dataset, campaign.proposal.roles, source, campaign.proposal.table_hash
    )
    refusals = history.opted_out()
    for name in refusals.keys() - campaign.proposal.settings.not_opt_outs:
        barred |= refusals[name]
    return pd.Index(members["row"][~members["control"] & barred[members["row"]]])


def campaign_list(
    workspace: Workspace,
    campaign: Campaign,
    source: Dataset,
    columns: Sequence[str] = (),
    controls: bool = False,
) -> pd.DataFrame:
    """The contacts, best first, or else the controls. `columns` are more of the file's."""
    members = workspace.campaigns.table(campaign).set_index("row")
    members = members[members["control"] == controls].drop(
        withdrawn_contacts(workspace, campaign, source), errors="ignore"
    )
    return _listed(members, campaign.proposal, source, columns, controls)


def empty_list(planned: CampaignPlan, columns: Sequence[str], controls: bool) -> pd.DataFrame:
    """The columns of a plan that contacts nobody, for which no campaign is stored."""
    members = _members(planned, lambda done: None)
    return _listed(members, planned.proposal, planned.audience.customers.dataset, columns, controls)


def _listed(
    members: pd.DataFrame,
    proposal: Proposal,
    source: Dataset,
    columns: Sequence[str],
    controls: bool,
) -> pd.DataFrame:
    figures = {
        "Probability": members["probability"].round(4),
        value_label(proposal.assumptions, proposal.spend_days): members["value"].round(2),
        "Expected profit": members["profit"].round(2),
        "Group": members["group"],
        "Segment": members["segment"],
    }
    reasons = {
        f"Reason {n}": members[f"reason_{n}"]
        for n in range(1, REASONS_PER_CUSTOMER + 1)
        if not controls
    }
    return _with_columns(
        source, with_window(pd.DataFrame(figures | reasons), proposal.window), columns
    )


def lapsed_list(planned: CampaignPlan, columns: Sequence[str] = ()) -> pd.DataFrame:
    """A log's customers who have been silent for a whole window and may be contacted, the most valuable first."""
    valuation = planned.audience.valuation
    value = (
        valuation.value_map.customers["value"]
        .loc[planned.lapsed]
        .sort_values(ascending=False, kind="stable")
    )
    figures = pd.DataFrame({valuation.value_label: value.round(2)})
    return _with_columns(
        planned.audience.customers.dataset, figures, [DAYS_SINCE_LAST_PURCHASE, *columns]
    )


def _with_columns(source: Dataset, figures: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    ids = id_columns(source).loc[figures.index]
    picked = {
        column.name: column for column in map(source.schema.column, names) if column.name not in ids
    }
    cells = source.table.cells.loc[figures.index, list(picked)].astype("str")
    for name, column in picked.items():
        if column.role is Role.NUMBER and not column.dates:
            cells[name] = (
                to_numbers(source.table.cells[name], source.table.decimal)
                .convert_dtypes()
                .loc[figures.index]
            )
        elif column.codes:
            cells[name] = cells[name].replace(column.codes)
    return side_by_side(ids, figures, cells).reset_index(drop=True)
