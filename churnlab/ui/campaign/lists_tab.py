"""The "Lists and readouts" tab: a stored campaign's lists, and whether it worked."""

from functools import partial

import streamlit as st

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.sources.registry import data_source
from churnlab.report.wording import campaign_words, readout_words
from churnlab.text import format_count, format_date
from churnlab.ui import cache
from churnlab.ui.campaign.item_picker import pick_item
from churnlab.ui.campaign.results import show_list_downloads, show_readout
from churnlab.ui.campaign.settings_form import save_settings
from churnlab.ui.widgets import uploads
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.errors import warn_of_damage
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import escape_markdown, headline
from churnlab.workflows.campaigns.contact_list import current_campaign
from churnlab.workflows.campaigns.readouts import (
    files_stored_since,
    read_out_campaign,
    read_out_from_stored_file,
    release_campaign,
    remove_readout,
)
from churnlab.workspace.records.campaigns import Campaign, Readout
from churnlab.workspace.records.datasets import StoredDataset


def show(stored: StoredDataset, toolbar: Container) -> None:
    """Draw the tab for one of the project's campaigns, which is picked in the `toolbar`."""
    campaigns = cache.workspace().project_campaigns(stored.id)
    warn_of_damage(stored.id)
    if not campaigns:
        headline("No list has been made yet", "Set a budget under Plan, and press “Make the list”.")
        return
    campaign = pick_item(
        campaigns,
        cache.workspace().campaigns,
        toolbar,
        noun="campaign",
        icon=":material/campaign:",
        delete_warning=(
            "Its list, control group and readouts go for good, and its customers are freed"
        ),
    )

    dataset = cache.campaign_dataset(campaign)
    campaign = current_campaign(cache.workspace(), campaign, dataset)
    if campaign.latest_readout:
        _show_readouts(campaign, campaign.latest_readout)
    else:
        _show_waiting(campaign)
    if campaign.proposal.forecast.controls:
        _readout_upload(campaign)
        _release_control(campaign)

    st.subheader("The list", anchor=False)
    show_list_downloads(campaign, dataset, preview=True)


def _show_waiting(campaign: Campaign) -> None:
    """Show the headline of a campaign that has no readout yet."""
    proposal = campaign.proposal
    contacts = format_count(proposal.forecast.contacts, "contact")
    controls = format_count(proposal.forecast.controls, "control")
    answer = f"{contacts} and {controls}"
    if proposal.forecast.controls:
        answer += " are waiting for their outcomes"
    day = format_date(campaign.created.astimezone().date())
    power = campaign_words.describe_power(proposal)
    headline(answer, f"Drawn from {proposal.file_name} on {day}. {power}")


def _show_readouts(campaign: Campaign, latest: Readout) -> None:
    """Show the latest readout in full, and a line for each earlier one."""
    proposal = campaign.proposal
    currency = proposal.assumptions.currency
    earnings_name = proposal.assumptions.earnings_name
    show_readout(
        latest,
        proposal.roles.required_outcome().words,
        arm_names=("Contacted", "Control group"),
        caption=f"{campaign.name} · outcomes from {latest.file}",
        currency=currency,
        earnings_name=earnings_name,
    )
    _compare_with_plan(campaign, latest)
    with st.popover("Remove this readout", type="tertiary"):
        st.markdown(
            "For one made from the wrong file or a wrong answer. Its customers are then held again."
        )
        remove = partial(remove_readout, cache.workspace(), campaign)
        action_button("Remove it", remove, key=f"remove-readout-{latest.created}")
    for earlier in campaign.readouts[:-1]:
        verdict = readout_words.headline(earlier.effect, currency, earnings_name)
        st.caption(escape_markdown(f"Earlier, from {earlier.file}: {verdict}."))


def _compare_with_plan(campaign: Campaign, readout: Readout) -> None:
    """Compare the effect with the forecast, and offer to adopt the measured acceptance rate."""
    acceptance = campaign.proposal.measured_acceptance(readout.effect)
    stored = _current_dataset(campaign)
    with st.container(horizontal=True, vertical_alignment="center"):
        comparison = readout_words.compare_with_plan(campaign.proposal, readout.effect)
        st.markdown(escape_markdown(comparison), width="content")
        if acceptance and acceptance != stored.campaign_settings.acceptance:
            save = partial(save_settings, stored, acceptance=acceptance)
            action_button(f"Plan with {acceptance:.0%}", save, key="adopt-acceptance")
        if readout.has_every_members_outcome:
            action_button("See whom it moves", _open_uplift_tab, key="to-uplift", type="tertiary")


def _current_dataset(campaign: Campaign) -> StoredDataset:
    """Return the dataset whose settings the next list of the campaign's project will have."""
    workspace = cache.workspace()
    return workspace.dataset(workspace.projects.of(campaign.dataset).current)


def _open_uplift_tab() -> None:
    st.session_state["campaign-view"] = "Whom it moves"


def _readout_upload(campaign: Campaign) -> None:
    """Offer to read the campaign out, from an upload or from a later file that is stored."""
    workspace = cache.workspace()
    roles = campaign.proposal.roles
    purpose = "read it out again" if campaign.latest_readout else "see whether it worked"
    wanted_file = data_source(roles).readout_file_hint(roles.required_outcome())
    with st.expander("Compare an amount too, such as what each has spent since", type="compact"):
        amount_column = st.text_input("Before you upload, give the name of its column", width=400)
    answers = ReadoutAnswers(compare=amount_column.strip() or None)
    uploads.upload_and_store(
        f"To {purpose}, upload {wanted_file}",
        f"readout-{campaign.id}",
        answers,
        partial(read_out_campaign, workspace, campaign),
    )
    stored_files = files_stored_since(workspace, campaign)
    if stored_files:
        uploads.pick_stored_file(
            "Or use a file from New data",
            f"readout-stored-{campaign.id}",
            stored_files,
            answers,
            partial(read_out_from_stored_file, workspace, campaign),
        )


def _release_control(campaign: Campaign) -> None:
    """Say whether the campaign's customers stay off later lists, and offer to release them."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if campaign.released:
            settings = _current_dataset(campaign).campaign_settings
            st.caption(campaign_words.describe_release(campaign, settings.rest_days))
            return
        st.caption(
            "Its contacts and controls stay off later lists until a readout is clear.",
            width="content",
        )
        with st.popover("Release them now", type="tertiary"):
            st.markdown(
                "Once another campaign reaches them, "
                "the effect of this one can no longer be measured."
            )
            release = partial(release_campaign, cache.workspace(), campaign)
            action_button("Release them", release, key=f"release-{campaign.id}")
