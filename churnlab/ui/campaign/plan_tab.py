"""The Plan tab: whom to contact on these terms, and the button that makes the list."""

from functools import partial
from typing import Any

import streamlit as st

from churnlab.campaigns import suppression
from churnlab.campaigns.plan import CampaignSettings
from churnlab.charts import campaign as charts
from churnlab.report.wording import campaign_words, value_words
from churnlab.text import format_count
from churnlab.ui import cache, parts
from churnlab.ui.campaign import lists_tab, settings_form
from churnlab.ui.widgets import file_picker
from churnlab.ui.widgets.model_picker import pick_model, warn_if_nothing_found
from churnlab.ui.widgets.money import value_settings
from churnlab.workflows.campaigns import contact_list
from churnlab.workflows.campaigns.audience import Audience, CampaignPlan, segments_of
from churnlab.workspace.records.datasets import Campaign, Proposal, StoredDataset


def show(current: StoredDataset, toolbar: Any) -> None:
    board = pick_model(current, toolbar)
    if warn_if_nothing_found(board.chosen):
        st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
        return
    model = cache.model(board.chosen)
    customers = cache.customers(
        model, file_picker.pick_file(model, toolbar, with_first=True) or current.id
    )
    if not file_picker.confirm_drift(customers):
        return
    audience = Audience(
        customers, value_settings.valuation_or_ask(customers), segments_of(customers)
    )
    top = st.container()
    has_curves = audience.valuation.basis in ("own rate", "hazard")
    *fields, button = st.columns(
        [1.65, 1.45, 1.45, 0.85, 0.75, 0.8, 1] if has_curves else [1] * 5 + [0.85],
        vertical_alignment="bottom",
    )
    if has_curves:
        value_settings.kept_months_input(current, fields.pop(4))
    settings_form.amounts(
        current,
        CampaignSettings().terms(audience.valuation.default_costs, model.predicts_loss),
        fields,
    )
    made_list = st.container()
    # The settings are drawn whatever happens to the plan, so that one at fault can be changed.
    folded = st.container(gap=None)
    with folded.expander(
        "Who is eligible: filters, opt-outs and do-not-contact lists", type="compact"
    ):
        left, right = st.columns(2, gap="large")
        with left:
            settings_form.filters(current, audience)
        with right:
            settings_form.refusals(current, audience)
    with folded.expander(
        "What a customer is worth: value, margin, currency and horizon", type="compact"
    ):
        value_settings.true_rate_input(current, audience.valuation, model.outcome)
        value_settings.assumptions_form(current, audience.valuation)
    with top:
        planned, campaign = contact_list.plan_or_find_campaign(audience, current.campaign_settings)
        proposal = campaign.proposal if campaign else planned.proposal
        parts.headline(campaign_words.headline(proposal), campaign_words.detail(proposal))
        if campaign is None:
            _still_open(planned)
    with made_list:
        _the_list(planned, campaign, button)
    _figures(proposal, current.name)
    st.subheader("What this plan assumes", anchor=False)
    worth = value_words.describe_assumptions(current, audience.valuation, model.outcome)[0]
    parts.bullet_list([*campaign_words.describe_assumptions(proposal), worth])
    if len(planned.lapsed):
        label = f"Download the {format_count(len(planned.lapsed), 'lapsed customer')}, for a win-back of their own"
        parts.table_button(
            label, lambda: contact_list.lapsed_list(planned), f"{current.name} lapsed"
        )


def _still_open(planned: CampaignPlan) -> None:
    """A list that was only a try must not keep the best customers off the next one."""
    customers, names = (
        planned.audience.customers,
        {one.id: one.name for one in cache.workspace().datasets()},
    )
    for one in planned.campaigns:
        if not (one.is_open and suppression.in_campaigns(customers, [one], controls=False).any()):
            continue
        name = f"“{one.name}”" + f" of {names.get(one.dataset)}" * (
            one.dataset != customers.model.dataset_id
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(
                parts.escape_markdown(f"{name} is open, so its customers stay off this plan."),
                width="content",
            )
            if one.latest_readout:
                st.caption("Release them under Lists and readouts.")
                continue
            with st.popover("It was never sent", type="tertiary", key=f"unsent-{one.id}"):
                st.markdown(
                    "Its list and control group go for good, and it can no longer be read out."
                )
                delete = parts.safe_callback(partial(cache.workspace().campaigns.delete, one))
                st.button("Delete it, and free its customers", f"free-{one.id}", on_click=delete)


def _the_list(planned: CampaignPlan, campaign: Campaign | None, place: Any) -> None:
    help_text = "Draws the control group, finds each contact's reasons, and stores the campaign."
    ready = campaign is None and planned.proposal.forecast.contacts > 0
    if place.button(
        "Make the list", type="primary", disabled=not ready, help=help_text, width="stretch"
    ):
        bar = st.progress(0.0, text := "Finding each contact's reasons")
        contact_list.make_campaign(planned, lambda done: bar.progress(done, text))
        st.rerun()
    if campaign:
        lists_tab.downloads(campaign, planned.audience.customers.dataset)


def _figures(proposal: Proposal, first_file: str) -> None:
    forecast = proposal.forecast
    assumptions = proposal.assumptions
    if forecast.contacts:
        parts.key_figures(*campaign_words.key_figures(proposal))
        st.caption(parts.escape_markdown(campaign_words.describe_power(proposal)))
    if forecast.eligible:
        source, words = (
            f"{proposal.file_name} · {proposal.model_name}",
            proposal.roles.required_outcome().words,
        )
        tested = (
            [
                charts.plot_backtest(
                    proposal.backtest, words, assumptions, f"{first_file} · {proposal.model_name}"
                )
            ]
            if proposal.backtest and proposal.backtest.has_enough_contacts and forecast.contacts
            else []
        )
        parts.show_side_by_side(charts.plot_profit_curve(forecast, assumptions, source), *tested)
