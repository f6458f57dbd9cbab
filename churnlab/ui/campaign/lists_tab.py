"""Stored campaigns: their lists, and their readouts."""

from functools import partial
from typing import Any

import streamlit as st

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.charts.campaign import plot_readout
from churnlab.data.dataset import Dataset
from churnlab.data.files.export import MAX_EXCEL_ROWS
from churnlab.data.schema import OutcomeWords, Role
from churnlab.data.sources import data_source
from churnlab.report.wording import campaign_words, readout_words
from churnlab.text import format_count, format_date, unique_labels
from churnlab.ui import cache, parts
from churnlab.ui.campaign import settings_form
from churnlab.ui.widgets import uploads
from churnlab.workflows.campaigns import contact_list
from churnlab.workflows.campaigns.readouts import (
    files_stored_since,
    read_out_campaign,
    read_out_from_stored_file,
    release_campaign,
    remove_readout,
)
from churnlab.workspace.records.datasets import Campaign, Readout, StoredDataset

_SHOWN = 200


def show(current: StoredDataset, toolbar: Any) -> None:
    workspace = cache.workspace()
    found = {
        campaign.id: campaign for campaign in reversed(workspace.campaigns.undamaged(current.id))
    }
    parts.warn_of_damage(current.id)
    if not found:
        parts.headline(
            "No list has been made yet", "Set a budget under Plan, and press “Make the list”."
        )
        return
    names = unique_labels({key: campaign.name for key, campaign in found.items()})
    look: dict[str, Any] = {
        "label_visibility": "collapsed",
        "icon": ":material/campaign:",
        "width": 280,
    }
    # The choice is tied to the newest campaign, so that a new one shows at once.
    newest = next(iter(found))
    campaign = found.get(
        st.session_state.get(choice := f"campaign-{newest}", newest), found[newest]
    )
    setting = parts.autosave(
        "campaign-box", campaign.id, lambda picked: st.session_state.update({choice: picked})
    )
    toolbar.selectbox("Campaign", names, format_func=names.get, **look, **setting)
    with toolbar:
        parts.rename_or_delete(
            "campaign",
            campaign.id,
            campaign.name,
            rename=lambda name: workspace.campaigns.update(campaign, name=name),
            delete=lambda: workspace.campaigns.delete(campaign),
            warning="Its list and control group go for good, and it can no longer be read out",
        )
    _outcome(campaign)
    source = cache.campaign_dataset(campaign)
    st.subheader("The list", anchor=False)
    downloads(campaign, source, preview=True)


def _outcome(campaign: Campaign) -> None:
    proposal, workspace = campaign.proposal, cache.workspace()
    words, forecast = proposal.roles.required_outcome().words, proposal.forecast
    currency = proposal.assumptions.currency
    earnings = proposal.assumptions.earnings_name
    if campaign.latest_readout:
        source = f"{campaign.name} · outcomes from {campaign.latest_readout.file}"
        readout(
            campaign.latest_readout,
            words,
            currency,
            ("Contacted", "Control group"),
            source,
            earnings,
        )
        _against_plan(campaign, campaign.latest_readout)
        with st.popover("Remove this readout", type="tertiary"):
            st.markdown(
                "For one made from the wrong file or a wrong answer. Its customers are then held again."
            )
            st.button(
                "Remove it",
                on_click=parts.safe_callback(partial(remove_readout, workspace, campaign)),
            )
        for earlier in campaign.readouts[:-1]:
            verdict = readout_words.headline(earlier.effect, currency, earnings)
            st.caption(parts.escape_markdown(f"Earlier, from {earlier.file}: {verdict}."))
    else:
        made = f"Drawn from {proposal.file_name} on {format_date(campaign.created.astimezone().date())}."
        waiting = " are waiting for their outcomes" if forecast.controls else ""
        parts.headline(
            f"{format_count(forecast.contacts, 'contact')} and {format_count(forecast.controls, 'control')}{waiting}",
            f"{made} {campaign_words.describe_power(proposal)}",
        )
    if not forecast.controls:
        return
    what = data_source(proposal.roles).readout_file_hint(proposal.roles.required_outcome())
    label = f"To {'read it out again' if campaign.latest_readout else 'see whether it worked'}, upload {what}"
    uploads.upload_and_store(
        label,
        f"readout-{campaign.id}",
        ReadoutAnswers(),
        partial(read_out_campaign, workspace, campaign),
    )
    if names := files_stored_since(workspace, campaign):
        from_stored = partial(read_out_from_stored_file, workspace, campaign)
        uploads.pick_stored_file(
            "Or use a file from New data",
            f"readout-stored-{campaign.id}",
            names,
            ReadoutAnswers(),
            from_stored,
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        if campaign.released:
            st.caption("Its contacts and controls are released, and may be on later lists.")
        else:
            st.caption(
                "Its contacts and controls stay off later lists until a readout is clear.",
                width="content",
            )
            with st.popover("Release them now", type="tertiary"):
                st.markdown(
                    "Once another campaign reaches them, the effect of this one can no longer be measured."
                )
                st.button(
                    "Release them",
                    on_click=parts.safe_callback(partial(release_campaign, workspace, campaign)),
                )


def _against_plan(campaign: Campaign, found: Readout) -> None:
    share, dataset = (
        campaign.proposal.measured_acceptance(found.effect),
        cache.workspace().dataset(campaign.dataset),
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            parts.escape_markdown(readout_words.compare_with_plan(campaign.proposal, found.effect)),
            width="content",
        )
        if share and share != dataset.campaign_settings.acceptance:
            st.button(
                f"Plan with {share:.0%}",
                on_click=parts.safe_callback(
                    partial(settings_form.save, dataset, acceptance=share)
                ),
            )


def readout(
    found: Readout,
    words: OutcomeWords,
    currency: str,
    names: tuple[str, str],
    source: str,
    earnings: str = "profit",
) -> None:
    parts.headline(
        readout_words.headline(found.effect, currency, earnings), readout_words.detail(found, words)
    )
    left, right = st.columns([1.25, 1])
    with left:
        parts.show_chart(plot_readout(found.effect, words, names, source))
    with right:
        parts.key_figures_with_notes(
            readout_words.key_figures(found.effect, words, currency, earnings), across=False
        )


def downloads(campaign: Campaign, source: Dataset, preview: bool = False) -> None:
    workspace = cache.workspace()
    labels = unique_labels(
        {
            c.name: c.label
            for c in source.schema.shown_columns
            if c.role is not Role.ID and not c.back
        }
    )
    with st.container(border=True):
        row = st.container(horizontal=True, vertical_alignment="center")
        buttons = row.container(horizontal=True, width="content")
        look: dict[str, Any] = {
            "placeholder": "Add columns of the file to the list",
            "label_visibility": "collapsed",
        }
        columns = row.multiselect(
            "More columns", labels, None, labels.__getitem__, f"columns-{campaign.id}", **look
        )
        table = partial(contact_list.campaign_list, workspace, campaign, source, columns)
        with buttons:
            parts.table_button("Download the list", table, campaign.name, type="primary")
            if campaign.proposal.forecast.contacts <= MAX_EXCEL_ROWS:
                parts.table_button("As Excel", table, campaign.name, excel=True)
            if campaign.proposal.forecast.controls:
                held = partial(table, controls=True)
                parts.table_button(
                    "Control group: do not contact",
                    held,
                    f"{campaign.name} controls",
                    type="tertiary",
                )
        if gone := len(contact_list.withdrawn_contacts(workspace, campaign, source)):
            st.caption(
                f"Since opted out or barred, and no longer in the download: {format_count(gone, 'contact')}."
            )
        if preview:
            shown = table().head(_SHOWN)
            formats = dict.fromkeys(shown.select_dtypes("float").columns[:3], "%,.0f") | {
                "Probability": "%.1f%%"
            }
            config = {
                name: st.column_config.NumberColumn(format=pattern)
                for name, pattern in formats.items()
            }
            shown["Probability"] *= 100
            st.dataframe(
                shown, hide_index=True, column_config=config, alt="The first contacts on the list"
            )
