"""Make a contact list from Python."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from churnlab.api.arguments import (
    Data,
    ReadSettings,
    checked_kind,
    checked_left_within,
    checked_read_options,
    checked_reason_choices,
    with_settings,
)
from churnlab.api.customers import read_customers, warn_about_figures
from churnlab.campaigns.settings import CampaignSettings
from churnlab.data.outcome import OutcomeKind
from churnlab.errors import ChurnlabWarning
from churnlab.progress import Progress
from churnlab.report.refusal import check_scores_usable
from churnlab.report.wording.reason_words import describe_unused_actions
from churnlab.value.assumptions import AmountSource, LeftWithin
from churnlab.workflows.campaigns import contact_list
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.effects import refuse_uplift_run
from churnlab.workflows.campaigns.list_reasons import replace_reasons
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.outcome_kind import model_with_kind
from churnlab.workspace.store import Workspace


def campaign(
    run: str,
    data: Data | None = None,
    *,
    spend: float | None = None,
    contact_cost: float | None = None,
    offer_cost: float | None = None,
    value: float | None = None,
    uplift: str | None = None,
    offers: Mapping[str, float | None] | None = None,
    beyond_tested: bool = False,
    rest_days: int = CampaignSettings().rest_days,
    changeable: str | Sequence[str] | None = None,
    actions: Mapping[str, str] | None = None,
    kind: OutcomeKind | None = None,
    left_within: LeftWithin | None = None,
    accept_changes: bool = False,
    read: ReadSettings | None = None,
) -> pd.DataFrame:
    """Choose the customers who are worth contacting, as ``churnlab campaign`` does.

    A fifth of those chosen are held back as a control group, and the campaign is stored. The same
    call gives the same list again. Any other call leaves this campaign's customers out until it is
    released.

    Parameters
    ----------
    run : str
        The ID of a stored run, such as `Trained.run`.
    data : DataFrame, dict of DataFrames, path or list of paths, optional
        The customers to choose from. By default they are those that the run learned from.
    spend : float, optional
        The campaign's budget. Without one, every customer whose contact is expected to make a
        profit is chosen.
    contact_cost : float, optional
        What it costs to contact one customer. By default it is guessed from a typical value.
    offer_cost : float, optional
        What it costs when a customer takes up the offer. By default it is guessed likewise.
    value : float, optional
        What every customer is worth over a lifetime. By default each is worth what the Value page
        says.
    uplift : str, optional
        The ID of a run of `uplift`, whose measured effects take the place of the assumed one.
    offers : dict, optional
        The cost of each offer, by its name. Several are split at random among the contacts. With
        `uplift`, they are the costs of that test's offers, and each contact gets their best.
    beyond_tested : bool, default False
        Whether to choose also among customers who are unlike anyone in that test.
    rest_days : int, default 90
        The days for which the contacts of an earlier campaign stay off this list.
    changeable : str or list of str, optional
        The columns that the firm can change, whose reasons come first. By default they are those
        marked on the Campaign page, which start as a guess from their names.
    actions : dict, optional
        What to do for a reason, such as ``{"Contract=Monthly": "Offer a year at 10% off"}``. A key
        is a column, alone or with a value, which for a number is ``high`` or ``low``. By default
        they are those of the Campaign page. If only `changeable` or `actions` differ from an
        earlier call, its list keeps its contacts and takes the new reasons and actions.
    kind : "loss" or "gain", optional
        As in `train`. It is needed here only if it is not known for this dataset yet.
    left_within : float or "ever", optional
        As in `train`. It is needed here only if it has not been given for this dataset before.
    accept_changes : bool, default False
        Whether to go on even though a column seems emptied, recoded or in another unit, or the
        model has failed on a later file.
    read : dict, optional
        How to read the data, as in `train`.

    Returns
    -------
    pandas.DataFrame
        The customers to contact, best first, with their ``Probability``, ``Expected profit`` and
        reasons. If nobody is worth contacting, it is empty, and no campaign is stored.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If there is no such run, the data does not fit it, or the customers' value is not known.
    """
    left_within = checked_left_within(left_within)
    workspace = Workspace()
    refuse_uplift_run(workspace, run)
    if uplift is not None:
        workspace.uplift_runs.get(uplift)
    model = open_model(workspace, run)
    model = model_with_kind(model, checked_kind(kind))
    model = model_for_left_within(model, left_within, checked_read_options(read), Progress())
    if value is not None:
        same_for_all = AmountSource(constant=value, period="lifetime")
        model = replace(model, assumptions_override=model.assumptions.replace(source=same_for_all))
    if data is None:
        customers = model.training_customers
    else:
        customers = read_customers(model, data, accept_changes, read)

    check_scores_usable(customers, accept_changes, "pass accept_changes=True")

    settings = with_settings(
        CampaignSettings(),
        budget=spend,
        contact_cost=contact_cost,
        offer_cost=offer_cost,
        rest_days=rest_days,
        uplift=uplift,
        offers=[{"name": name, "cost": cost} for name, cost in (offers or {}).items()],
        beyond_tested=beyond_tested,
    )
    choices = checked_reason_choices(model, changeable, actions)
    audience = build_audience(customers, model.assumptions)
    plan, stored_campaign = contact_list.plan_or_find_campaign(audience, settings)
    warn_about_figures(customers)
    if stored_campaign is None:
        if not plan.proposal.forecast.contacts:
            return contact_list.empty_list(plan, columns=(), controls=False, choices=choices)
        stored_campaign = contact_list.make_campaign(plan, choices=choices)
    elif choices:
        stored_campaign = replace_reasons(stored_campaign, customers, choices)
    for sentence in describe_unused_actions(stored_campaign):
        warnings.warn(sentence, ChurnlabWarning, stacklevel=2)
    return contact_list.campaign_list(model.workspace, stored_campaign, customers.dataset)
