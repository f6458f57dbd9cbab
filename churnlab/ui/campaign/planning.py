"""The Plan tab: whom to contact on these terms, and the button that makes the list."""

from functools import partial
from typing import Any

import streamlit as st

from churnlab.charts import campaign as charts
from churnlab.report import campaign_words, value_words
from churnlab.retention.plan import Brief
from churnlab.text import counted
from churnlab.ui import later, money, parts, stored
from churnlab.ui.board import open_board, warn_if_nothing_found
from churnlab.ui.campaign import brief, made
from churnlab.workflows import campaigns, holds
from churnlab.workflows.planning import Audience, Plan, segments_of
from churnlab.workspace.records import Campaign, Proposal, StoredDataset


def show(current: StoredDataset, toolbar: Any) -> None:
    board = open_board(current, toolbar)
    if warn_if_nothing_found(board.chosen):
        st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
        return
    model = stored.model(board.chosen)
    customers = stored.customers(model, later.pick_file(model, toolbar, with_first=True) or current.id)
    if not later.trusted(customers):
        return
    audience = Audience(customers, money.valuation_or_ask(customers), segments_of(customers))
    top = st.container()
    has_curves = audience.valuation.basis in ("own rate", "hazard")
    *fields, button = st.columns(
        [1.65, 1.45, 1.45, 0.85, 0.75, 0.8, 1] if has_curves else [1] * 5 + [0.85], vertical_alignment="bottom"
    )
    if has_curves:
        money.kept_months(current, fields.pop(4))
    brief.amounts(current, Brief().terms(audience.valuation.usual_costs, model.loss), fields)
    made_list = st.container()
    # The settings are drawn whatever happens to the plan, so that one at fault can be changed.
    folded = st.container(gap=None)
    with folded.expander("Who is eligible: filters, opt-outs and do-not-contact lists", type="compact"):
        left, right = st.columns(2, gap="large")
        with left:
            brief.filters(current, audience)
        with right:
            brief.refusals(current, audience)
    with folded.expander("What a customer is worth: value, margin, currency and horizon", type="compact"):
        money.true_rate_question(current, audience.valuation, model.outcome)
        money.settings(current, audience.valuation)
    with top:
        planned, campaign = campaigns.plan_or_campaign(audience, current.brief)
        proposal = campaign.proposal if campaign else planned.proposal
        parts.headline(campaign_words.answer(proposal), campaign_words.detail(proposal))
        if campaign is None:
            _still_open(planned)
    with made_list:
        _the_list(planned, campaign, button)
    _figures(proposal, current.name)
    st.subheader("What this plan assumes", anchor=False)
    worth = value_words.assumptions(current, audience.valuation, model.outcome)[0]
    parts.bullets([*campaign_words.assumptions(proposal), worth])
    if len(planned.lapsed):
        label = f"Download the {counted(len(planned.lapsed), 'lapsed customer')}, for a win-back of their own"
        parts.download(label, lambda: campaigns.lapsed_list(planned), f"{current.name} lapsed")


def _still_open(planned: Plan) -> None:
    """A list that was only a try must not keep the best customers off the next one."""
    customers, names = planned.audience.customers, {one.id: one.name for one in stored.workspace().datasets()}
    for one in planned.campaigns:
        if not (one.open and holds.in_campaigns(customers, [one], controls=False).any()):
            continue
        name = f"“{one.name}”" + f" of {names.get(one.dataset)}" * (one.dataset != customers.model.dataset_id)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(parts.md(f"{name} is open, so its customers stay off this plan."), width="content")
            if one.readout:
                st.caption("Release them under Lists and readouts.")
                continue
            with st.popover("It was never sent", type="tertiary", key=f"unsent-{one.id}"):
                st.markdown("Its list and control group go for good, and it can no longer be read out.")
                delete = parts.action(partial(stored.workspace().campaigns.delete, one))
                st.button("Delete it, and free its customers", f"free-{one.id}", on_click=delete)


def _the_list(planned: Plan, campaign: Campaign | None, place: Any) -> None:
    help_text = "Draws the control group, finds each contact's reasons, and stores the campaign."
    ready = campaign is None and planned.proposal.forecast.contacts > 0
    if place.button("Make the list", type="primary", disabled=not ready, help=help_text, width="stretch"):
        bar = st.progress(0.0, text := "Finding each contact's reasons")
        campaigns.make_campaign(planned, lambda done: bar.progress(done, text))
        st.rerun()
    if campaign:
        made.downloads(campaign, planned.audience.customers.dataset)


def _figures(proposal: Proposal, first_file: str) -> None:
    forecast = proposal.forecast
    assumptions = proposal.assumptions
    if forecast.contacts:
        parts.figures(*campaign_words.figures(proposal))
        st.caption(parts.md(campaign_words.power(proposal)))
    if forecast.eligible:
        source, words = f"{proposal.file_name} · {proposal.model_name}", proposal.roles.required_outcome().words
        tested = (
            [charts.backtest(proposal.backtest, words, assumptions, f"{first_file} · {proposal.model_name}")]
            if proposal.backtest and proposal.backtest.telling and forecast.contacts
            else []
        )
        parts.side_by_side(charts.profit_curve(forecast, assumptions, source), *tested)
