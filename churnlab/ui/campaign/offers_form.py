"""The inputs of a plan's offers, and of the test that its effects come from."""

from functools import partial

import streamlit as st

from churnlab.campaigns.offers import MAX_OFFERS, Offer
from churnlab.campaigns.settings import MAX_AMOUNT
from churnlab.text import unique_labels
from churnlab.ui import cache
from churnlab.ui.campaign.settings_form import save_settings
from churnlab.ui.widgets.controls import autosave
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.campaigns.effects import why_unfit
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.uplift import UpliftRun

_ASSUMED = ""


def show(stored: StoredDataset, customers: ScoredCustomers, chosen: UpliftRun | None) -> None:
    """Show the choice between an assumed effect and a test's, and then the offers."""
    left, right = st.columns(2, gap="large")
    with left:
        _effect_inputs(stored, customers, chosen)
    with right:
        names = chosen.offer_names if chosen else _offer_names_input(stored)
        if len(names) > 1:
            _cost_inputs(stored, names)


def _effect_inputs(
    stored: StoredDataset, customers: ScoredCustomers, chosen: UpliftRun | None
) -> None:
    runs = reversed(cache.workspace().uplift_runs.undamaged())
    usable = {run.id: run.name for run in runs if run == chosen or not why_unfit(run, customers)}
    labels = unique_labels({_ASSUMED: "An assumed share", **usable})

    def save_run(run_id: str) -> None:
        save_settings(stored, uplift=run_id or None, offers=())

    st.selectbox(
        "The offer's effect comes from",
        labels,
        format_func=labels.__getitem__,
        help="Learn from a test under Whom it moves.",
        **autosave("uplift-run", chosen.id if chosen else _ASSUMED, save_run),
    )
    if chosen:
        st.checkbox(
            "Also choose customers who are unlike anyone in that test",
            **autosave(
                "beyond_tested",
                stored.campaign_settings.beyond_tested,
                lambda is_ticked: save_settings(stored, beyond_tested=is_ticked),
            ),
        )


def _offer_names_input(stored: StoredDataset) -> list[str]:
    """Ask for the names of the offers to test, and return them."""
    offers = {offer.name: offer for offer in stored.campaign_settings.offers}

    def save(names: list[str]) -> None:
        typed = [name.strip() for name in names if name.strip()]
        save_settings(stored, offers=[offers.get(name, Offer(name=name)) for name in typed])

    st.multiselect(
        "Test several offers",
        list(offers),
        accept_new_options=True,
        max_selections=MAX_OFFERS,
        placeholder="Type a name for each",
        help="The contacts are split among them at random, and share one control group.",
        **autosave("offer-names", list(offers), save),
    )
    return list(offers)


def _cost_inputs(stored: StoredDataset, names: list[str]) -> None:
    costs = {offer.name: offer.cost for offer in stored.campaign_settings.offers}

    def save(changed: str, cost: float | None) -> None:
        latest = cache.workspace().dataset(stored.id).campaign_settings.offers
        new_costs = {offer.name: offer.cost for offer in latest} | {changed: cost}
        save_settings(stored, offers=[Offer(name=name, cost=new_costs.get(name)) for name in names])

    for name in names:
        st.number_input(
            escape_markdown(f"Cost of “{name}”"),
            min_value=0.0,
            max_value=MAX_AMOUNT,
            value=None,
            step=1.0,
            placeholder="As in its campaign, or else the cost above",
            **autosave(f"offer-cost-{name}", costs.get(name), partial(save, name)),
        )
