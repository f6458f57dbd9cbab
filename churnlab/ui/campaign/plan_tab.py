"""The "Plan" tab: whom to contact at the given costs, and the button that makes the list."""

from functools import partial

import streamlit as st

from churnlab.campaigns.settings import CampaignSettings
from churnlab.charts.campaign import plot_backtest, plot_profit_curve
from churnlab.report.wording import campaign_words, value_words, warning_words
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.campaign import offers_form, reasons_form, settings_form
from churnlab.ui.campaign.results import show_list_downloads
from churnlab.ui.widgets import file_picker
from churnlab.ui.widgets.charts import show_side_by_side
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.figure_warnings import confirm_scores, show_figure_warnings
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.model_picker import pick_model
from churnlab.ui.widgets.money import value_settings
from churnlab.ui.widgets.text import bullet_list, escape_markdown, headline, key_figures
from churnlab.workflows.campaigns.audience import Audience, build_audience, load_segments
from churnlab.workflows.campaigns.contact_list import (
    CampaignPlan,
    current_campaign,
    lapsed_list,
    make_campaign,
    plan_or_find_campaign,
)
from churnlab.workflows.campaigns.effects import find_uplift_run
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.figure_warnings import figure_warnings
from churnlab.workspace.records.campaigns import Campaign, Proposal
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.uplift import UpliftRun

# The relative column widths in the row of settings: five inputs, and then the button. Where
# customers have survival curves, a sixth input asks for how many months an offer keeps them.
_WIDTHS = [1, 1, 1, 1, 1, 0.85]
_WIDTHS_WITH_KEPT_MONTHS = [1.65, 1.45, 1.45, 0.85, 0.75, 0.8, 1]
_KEPT_MONTHS_POSITION = 4


def show(stored: StoredDataset, toolbar: Container) -> None:
    """Draw the tab for the model and the file that are picked in the `toolbar`."""
    audience = _pick_audience(stored, toolbar)
    if audience is None:
        return

    # The settings are drawn before the plan is worked out, so that they are there if that fails.
    headline_area = st.container()
    uplift_run = find_uplift_run(audience.workspace, stored.campaign_settings.uplift)
    button_place = _settings_row(stored, audience, is_measured=uplift_run is not None)
    list_area = st.container()
    folded_area = st.container(gap=None)
    _folded_settings(stored, audience, uplift_run, folded_area)

    with headline_area:
        plan, campaign = plan_or_find_campaign(audience, stored.campaign_settings)
        if campaign:
            campaign = current_campaign(audience.workspace, campaign, audience.customers.dataset)
        proposal = campaign.proposal if campaign else plan.proposal
        headline(campaign_words.headline(proposal), campaign_words.detail(proposal))
        show_figure_warnings(audience.customers)
        if campaign is None:
            _show_earlier_campaigns(plan)
    with list_area:
        _make_list_button(plan, campaign, button_place)
        if campaign:
            show_list_downloads(campaign, audience.customers.dataset)
            reasons_form.show_update_offer(audience.customers, campaign)
    _folded_reasons(plan, campaign, folded_area)

    caption_suffix = warning_words.caption_suffix(figure_warnings(audience.customers))
    _show_forecast(proposal, stored.name, caption_suffix)
    _show_assumptions(stored, audience, proposal)
    if len(plan.lapsed_rows):
        lapsed = format_count(len(plan.lapsed_rows), "lapsed customer")
        table_button(
            f"Download the {lapsed}, for a win-back of their own",
            partial(lapsed_list, plan, readable=True),
            f"{stored.name} lapsed",
        )


def _pick_audience(stored: StoredDataset, toolbar: Container) -> Audience | None:
    """Return the picked file's scored customers, or warn and return None if scores are unusable."""
    leaderboard = pick_model(stored, toolbar)
    model = cache.model(leaderboard.chosen)
    table_hash = file_picker.pick_file(model, toolbar, with_first=True) or stored.id
    customers = cache.customers(model, table_hash)
    if not file_picker.confirm_drift(customers):
        return None
    if not confirm_scores(customers, "Plan with these scores anyway", for_list=True):
        return None
    valuation = value_settings.valuation_or_ask(customers)
    return Audience(customers.workspace, customers, valuation, load_segments(customers))


def _settings_row(stored: StoredDataset, audience: Audience, is_measured: bool) -> Container:
    """Draw the row of amounts and shares, and return the place at its end for the button."""
    valuation = audience.valuation
    widths = _WIDTHS_WITH_KEPT_MONTHS if valuation.has_survival_curves else _WIDTHS
    *places, button_place = st.columns(widths, vertical_alignment="bottom")
    if valuation.has_survival_curves:
        value_settings.kept_months_input(stored, places.pop(_KEPT_MONTHS_POSITION))
    is_loss = audience.customers.model.predicts_loss
    default_terms = CampaignSettings().offer_terms(valuation.default_costs, is_loss)
    settings_form.terms_inputs(stored, default_terms, places, is_measured)
    return button_place


def _folded_settings(
    stored: StoredDataset, audience: Audience, uplift_run: UpliftRun | None, area: Container
) -> None:
    offers_label = "Offers and their effect: test several, or go by an earlier test"
    with area.expander(offers_label, type="compact"):
        offers_form.show(stored, audience.customers, uplift_run)
    eligibility_label = "Who is eligible: filters, rest, opt-outs and do-not-contact lists"
    with area.expander(eligibility_label, type="compact"):
        left, right = st.columns(2, gap="large")
        with left:
            settings_form.filter_inputs(stored, audience)
            settings_form.rest_input(stored)
        with right:
            settings_form.opt_out_checkboxes(stored, audience.customers)
            settings_form.do_not_contact_lists(stored, audience.customers)
    value_label = "What a customer is worth: value, margin, currency and horizon"
    with area.expander(value_label, type="compact"):
        value_settings.true_rate_input(stored, audience.valuation, audience.customers.model.outcome)
        value_settings.assumptions_form(stored, audience.valuation)


def _folded_reasons(plan: CampaignPlan, campaign: Campaign | None, area: Container) -> None:
    """Show the choices about reasons. Finding reasons takes time, so it waits until they open."""
    label = "Reasons and actions: what you can change, and what agents should do"
    section = area.expander(label, type="compact", key="reasons-open", on_change="rerun")
    if section.open:
        with section:
            reasons_form.show(plan, campaign)


def _show_earlier_campaigns(plan: CampaignPlan) -> None:
    """Name each campaign that keeps customers off this plan, and offer a way to free them.

    Otherwise a list that was made as a trial, and never sent, would block the best customers.
    """
    customers = plan.audience.customers
    loader = customers.fact_loader
    rest_days = plan.proposal.settings.rest_days
    dataset_names = {dataset.id: dataset.name for dataset in cache.workspace().datasets()}
    for campaign in plan.other_campaigns:
        if not (campaign.is_open or campaign.is_resting(rest_days)):
            continue
        if not loader.member_rows([campaign], controls=False).any():
            continue
        name = f"“{campaign.name}”"
        if campaign.dataset != customers.model.dataset_id:
            name += f" of {dataset_names.get(campaign.dataset)}"
        if campaign.is_open:
            notice = f"{name} is open, so its customers stay off this plan."
        else:
            day = campaign_words.end_of_rest_text(campaign, rest_days)
            notice = f"The contacts of {name} rest until {day}."
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(escape_markdown(notice), width="content")
            if not campaign.latest_readout:
                _delete_unsent_popover(campaign)
            elif campaign.is_open:
                st.caption("Release them under Lists and readouts.")
            else:
                st.caption("Change the rest under Who is eligible.")


def _delete_unsent_popover(campaign: Campaign) -> None:
    with st.popover("It was never sent", type="tertiary", key=f"unsent-{campaign.id}"):
        st.markdown("Its list and control group go for good, and it can no longer be read out.")
        delete = partial(cache.workspace().campaigns.delete, campaign)
        action_button("Delete it, and free its customers", delete, key=f"free-{campaign.id}")


def _make_list_button(plan: CampaignPlan, campaign: Campaign | None, place: Container) -> None:
    """Show the button that stores the plan. It is disabled once the plan is a `campaign`."""
    can_be_made = campaign is None and plan.proposal.forecast.contacts > 0
    refusal_place = st.container()
    with place:
        action_button(
            "Make the list",
            partial(_make_list, plan.audience.customers),
            key="make-list",
            refusal_place=refusal_place,
            type="primary",
            disabled=not can_be_made,
            help="Draws the control group, finds each contact's reasons, and stores the campaign.",
            width="stretch",
        )


def _make_list(customers: ScoredCustomers) -> None:
    """Store the plan, worked out afresh, as the analyst may have typed a figure just before."""
    stored = customers.model.stored_dataset
    audience = build_audience(customers, stored.assumptions)
    plan, campaign = plan_or_find_campaign(audience, stored.campaign_settings)
    if campaign or not plan.proposal.forecast.contacts:
        return
    slot = st.empty()
    try:
        make_campaign(plan, lambda share: slot.progress(share, "Finding each contact's reasons"))
    finally:
        slot.empty()


def _show_forecast(proposal: Proposal, training_file_name: str, caption_suffix: str) -> None:
    """Show the plan's key figures, its profit curve and its backtest, where it has them."""
    forecast = proposal.forecast
    assumptions = proposal.assumptions
    if forecast.contacts:
        key_figures(*campaign_words.key_figures(proposal))
        st.caption(escape_markdown(campaign_words.describe_power(proposal)))
    if not forecast.eligible:
        return

    caption = f"{proposal.file_name} · {proposal.model_name}{caption_suffix}"
    charts = [plot_profit_curve(forecast, assumptions, caption)]
    backtest = proposal.backtest
    if backtest and backtest.has_enough_contacts and forecast.contacts:
        words = proposal.roles.required_outcome().words
        caption = f"{training_file_name} · {proposal.model_name}{caption_suffix}"
        charts.append(plot_backtest(backtest, words, assumptions, caption))
    show_side_by_side(*charts)


def _show_assumptions(stored: StoredDataset, audience: Audience, proposal: Proposal) -> None:
    st.subheader("What this plan assumes", anchor=False)
    customer_worth = value_words.describe_customer_value(stored, audience.valuation)
    bullet_list([*campaign_words.describe_assumptions(proposal), customer_worth])
