"""The steps from a trained model to a contact list, in the order in which they are called.

    model = open_model(workspace, run_id)                     # workflows.scoring.customers
    audience = build_audience(model.training_customers, model.assumptions)
    plan = plan_campaign(audience, settings)                  # bars, chooses and forecasts
    campaign = make_campaign(plan)                            # stores contacts and controls
    contacts = campaign_list(workspace, campaign, audience.customers.dataset)

Who is barred from a list is decided by `campaigns.status.customer_statuses`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from churnlab.campaigns.backtest import backtest_plan, filters_for_test_rows
from churnlab.campaigns.eligibility import count_barred, find_eligible
from churnlab.campaigns.filters import apply_filters
from churnlab.campaigns.list_tables import (
    EXPECTED_PROFIT_COLUMN,
    member_list,
    member_table,
    win_back_list,
)
from churnlab.campaigns.offers import check_offers
from churnlab.campaigns.plan import (
    budget_reach,
    forecast_without,
    select_contacts,
)
from churnlab.campaigns.settings import CampaignSettings
from churnlab.campaigns.status import customer_statuses
from churnlab.data.dataset import Dataset
from churnlab.errors import InputError
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.record import Array
from churnlab.text import unique_name
from churnlab.value.valuation import value_label
from churnlab.workflows.campaigns.audience import Audience, load_test_customers
from churnlab.workflows.campaigns.campaign_files import open_campaign_dataset
from churnlab.workflows.campaigns.effects import find_uplift_run
from churnlab.workflows.campaigns.list_reasons import find_list_reasons
from churnlab.workflows.campaigns.measured_selection import select_by_test
from churnlab.workflows.scoring.customer_facts import statuses_for_list
from churnlab.workflows.scoring.customer_reasons import ProgressCallback
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workflows.scoring.later_files import store_later_file
from churnlab.workspace.identifiers import new_id
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.campaigns import (
    Campaign,
    ListReasons,
    Proposal,
    Withdrawals,
)
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class CampaignPlan:
    """A campaign that has been worked out, but not stored.

    Attributes
    ----------
    audience
        The customers that it was drawn from.
    proposal
        Its figures and all that they rest on, as they are stored with a campaign.
    chosen
        The contacts and controls, best first, indexed by file row.
    lapsed_rows
        The file rows of a purchase log's lapsed customers who may be won back.
    other_campaigns
        The campaigns, of any dataset, that were stored when it was planned.
    """

    audience: Audience
    proposal: Proposal
    chosen: pd.DataFrame
    lapsed_rows: pd.Index
    other_campaigns: list[Campaign]

    @property
    def contact_rows(self) -> Array:
        """The file rows of the contacts, best first."""
        return self.chosen.index[~self.chosen["control"]].to_numpy()


def plan_campaign(
    audience: Audience, settings: CampaignSettings, ignoring: Campaign | None = None
) -> CampaignPlan:
    """Work out whom to contact, whom to hold back, and what that should earn. Nothing is stored.

    Parameters
    ----------
    audience
        The scored customers with their value.
    settings
        The analyst's budget, costs and filters.
    ignoring
        A stored campaign that is being planned again, and so must not bar its own customers.
    """
    customers = audience.customers
    model = customers.model
    dataset = customers.dataset
    valuation = audience.valuation
    # A test that has been deleted since it was chosen leaves the assumed effect.
    uplift_run = find_uplift_run(audience.workspace, settings.uplift)
    if uplift_run is None:
        _check_beats_chance(model)
        check_offers(settings.offers)

    # Who is eligible?
    campaigns = [
        campaign for campaign in audience.workspace.campaigns.all() if campaign != ignoring
    ]
    loader = customers.fact_loader
    facts = loader.all_facts(customers.file_statuses, campaigns, settings.rest_days)
    statuses = customer_statuses(facts, settings.not_opt_outs)
    passes_filters = apply_filters(settings.filters, audience.filter_columns)
    everyone = valuation.value_map.customers
    eligibility = find_eligible(statuses, everyone.index, passes_filters)
    eligible = everyone[eligibility.is_eligible]

    # Who is chosen? Each campaign has a new seed, so that the controls are not always the same.
    terms = settings.offer_terms(valuation.default_costs, model.predicts_loss)
    project = audience.workspace.projects.of(model.dataset_id)
    seed = sum(campaign.dataset in project.datasets for campaign in campaigns)
    backtest = None
    measured = None
    if uplift_run:
        selection, measured = select_by_test(uplift_run, audience, eligible, settings, terms, seed)
    else:
        selection = select_contacts(eligible, settings, terms, seed)
        # How would that rule have done on the test rows?
        backtest = backtest_plan(
            load_test_customers(audience),
            filters_for_test_rows(settings.filters, dataset.schema, model.dataset.schema),
            valuation,
            selection.terms,
            max_share=budget_reach(settings, selection.terms, len(eligible)),
        )
    contact_rows = selection.chosen.index[~selection.chosen["control"]]

    inactive_label = dataset.source.inactive_label or model.outcome.words.already
    proposal = Proposal(
        run=model.run.id,
        model=model.report.key,
        model_name=model.name,
        table_hash=customers.table_hash,
        file_name=customers.name,
        roles=model.dataset.schema.replace(id_column=dataset.schema.id_column),
        assumptions=valuation.assumptions,
        settings=settings,
        terms=selection.terms,
        measured=measured,
        forecast=selection.forecast,
        backtest=backtest,
        left_off=eligibility.exclusions.to_stored(inactive_label),
        overlap=loader.member_rows(campaigns, controls=False)[contact_rows].sum(),
        as_of=dataset.as_of if dataset.source.is_dated else None,
        window_days=valuation.window.days if valuation.window else None,
        spend_days=valuation.spend_days,
        kept_months=valuation.assumptions.kept_months if valuation.has_survival_curves else None,
    )
    return CampaignPlan(audience, proposal, selection.chosen, eligibility.lapsed_rows, campaigns)


def plan_or_find_campaign(
    audience: Audience, settings: CampaignSettings
) -> tuple[CampaignPlan, Campaign | None]:
    """Plan a campaign, and find the stored one if the very same has been asked for before.

    So asking twice gives the same list, and no second control group.

    Returns
    -------
    plan : CampaignPlan
        The plan for these settings.
    campaign : Campaign or None
        The unreleased campaign with the same model, file, assumptions and settings, if any.
    """
    settings = settings.without_empty_filters()
    model = audience.customers.model
    for campaign in audience.workspace.campaigns.all(model.dataset_id):
        proposal = campaign.proposal
        is_same_request = (
            proposal.run == model.run.id
            and proposal.model == model.report.key
            and proposal.table_hash == audience.customers.table_hash
            and proposal.assumptions == audience.valuation.assumptions
            and proposal.settings == settings
        )
        if is_same_request and not campaign.released:
            return plan_campaign(audience, settings, ignoring=campaign), campaign
    return plan_campaign(audience, settings), None


def make_campaign(
    plan: CampaignPlan,
    on_progress: ProgressCallback = lambda share_done: None,
    choices: ReasonChoices | None = None,
) -> Campaign:
    """Find each contact's reasons, and store the contacts and controls as a campaign.

    Parameters
    ----------
    plan
        The plan to store. If it was drawn from a later file, that file is stored too.
    on_progress
        Called with the share of the reasons that have been found.
    choices
        What the firm can change, and the actions. By default they are the dataset's stored ones.

    Raises
    ------
    InputError
        If another campaign has been stored since the plan was worked out.
    """
    audience = plan.audience
    workspace = audience.workspace
    dataset_id = audience.customers.model.dataset_id
    members, reasons = _members_and_reasons(plan, choices, on_progress)
    # Nobody gets this far with a file whose changes have not been accepted.
    store_later_file(audience.customers, accepted=True)

    with workspace.lock():
        known_ids = {campaign.id for campaign in plan.other_campaigns}
        if any(campaign.id not in known_ids for campaign in workspace.campaigns.all()):
            raise InputError(
                "Another list was made in the meantime, and its customers must stay off. Try again."
            )
        names = [campaign.name for campaign in workspace.project_campaigns(dataset_id)]
        name = unique_name(f"Campaign {len(names) + 1}, {utc_now().astimezone():%d %b %Y}", names)
        campaign = Campaign(
            id=new_id(),
            dataset=dataset_id,
            name=name,
            created=utc_now(),
            proposal=plan.proposal,
            reasons=reasons,
        )
        return workspace.campaigns.add(campaign, members)


def campaign_list(
    workspace: Workspace,
    campaign: Campaign,
    dataset: Dataset,
    columns: Sequence[str] = (),
    controls: bool = False,
    readable: bool = False,
) -> pd.DataFrame:
    """A stored campaign's list for download, best first, without contacts who are barred by now.

    Parameters
    ----------
    workspace, campaign
        The campaign, and where it is stored.
    dataset
        The file that it was drawn from, as `open_campaign_dataset` gives it.
    columns
        Columns of that file to add to the list.
    controls
        Whether to list the control group instead of the contacts.
    readable
        Whether the columns go by the names that pages show, and not by those that scripts read.
    """
    members = workspace.campaigns.table(campaign).set_index("row")
    arm = members[members["control"] == controls]
    if not controls:
        arm = arm[~statuses_for_list(workspace, campaign, dataset).is_barred[arm.index]]
    return _as_list(arm, campaign.proposal, dataset, columns, controls, readable)


def current_campaign(
    workspace: Workspace, campaign: Campaign, dataset: Dataset | None = None
) -> Campaign:
    """A stored campaign as it stands now, for anything that quotes its figures. Nothing is stored.

    Parameters
    ----------
    workspace, campaign
        The campaign as it is stored, and where.
    dataset
        The file that it was drawn from, if the caller has that open already.

    Returns
    -------
    Campaign
        Its proposal has `withdrawals`. Until there is a readout, its forecast is for the contacts
        who are still in the `campaign_list`. After that, it is the plan that the readout tests.
    """
    proposal = campaign.proposal
    dataset = dataset or open_campaign_dataset(workspace, campaign)
    members = workspace.campaigns.table(campaign).set_index("row")
    contacts = members[~members["control"]]
    statuses = statuses_for_list(workspace, campaign, dataset)
    inactive_label = proposal.roles.required_outcome().words.already
    by_reason = count_barred(statuses, contacts.index).to_stored(inactive_label)

    forecast = proposal.forecast
    if by_reason and not campaign.readouts:
        is_withdrawn = statuses.is_barred[contacts.index]
        forecast = forecast_without(forecast, contacts, is_withdrawn, proposal.terms)
    withdrawals = Withdrawals(drawn=len(contacts), by_reason=by_reason)
    return campaign.replace(proposal=proposal.replace(forecast=forecast, withdrawals=withdrawals))


def empty_list(
    plan: CampaignPlan, columns: Sequence[str], controls: bool, choices: ReasonChoices | None = None
) -> pd.DataFrame:
    """A list with headings only, for a plan that contacts nobody and so is never stored."""
    members, _ = _members_and_reasons(plan, choices, lambda share_done: None)
    return _as_list(members, plan.proposal, plan.audience.customers.dataset, columns, controls)


def lapsed_list(
    plan: CampaignPlan, columns: Sequence[str] = (), readable: bool = False
) -> pd.DataFrame:
    """A purchase log's lapsed customers who may be contacted, the most valuable first."""
    audience = plan.audience
    dataset = audience.customers.dataset
    return win_back_list(plan.lapsed_rows, dataset, audience.valuation, columns, readable)


def campaigns_for_model(workspace: Workspace, model: ScoringModel) -> list[Campaign]:
    """The campaigns that a report on this model can cover, the newest first.

    They are those of its dataset and outcome, whichever model they were made with.
    """
    stored = workspace.campaigns.all(model.dataset_id)
    return [
        campaign
        for campaign in reversed(stored)
        if campaign.proposal.roles.outcome == model.outcome
    ]


def _check_beats_chance(model: ScoringModel) -> None:
    if not model.report.assessment.beats_chance:
        raise InputError(
            f"{model.name} cannot be told apart from guessing, so it cannot say whom to contact."
        )


def _members_and_reasons(
    plan: CampaignPlan, choices: ReasonChoices | None, on_progress: ProgressCallback
) -> tuple[pd.DataFrame, ListReasons]:
    audience = plan.audience
    customers = audience.customers
    choices = choices or customers.model.stored_dataset.reason_choices
    columns, summary = find_list_reasons(customers, plan.contact_rows, choices, on_progress)
    members = member_table(
        plan.chosen, customers.dataset, audience.valuation.value_map, audience.segments, columns
    )
    return members, summary


def _as_list(
    members: pd.DataFrame,
    proposal: Proposal,
    dataset: Dataset,
    columns: Sequence[str],
    controls: bool,
    readable: bool = False,
) -> pd.DataFrame:
    earnings_heading = f"Expected {proposal.assumptions.earnings_name}"
    return member_list(
        members,
        dataset,
        columns,
        value_heading=value_label(proposal.assumptions, proposal.spend_days),
        profit_heading=earnings_heading if readable else EXPECTED_PROFIT_COLUMN,
        window=proposal.window,
        with_reasons=not controls,
        readable=readable,
    )
