"""What several of the Campaign page's tabs show: a stored list's downloads, and a readout."""

from functools import partial

import pandas as pd
import streamlit as st

from churnlab.charts.campaign import plot_readout
from churnlab.data.dataset import Dataset
from churnlab.data.files.export import MAX_EXCEL_ROWS
from churnlab.data.outcome import OutcomeWords
from churnlab.data.schema import Role
from churnlab.report.wording import campaign_words, readout_words, reason_words
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.controls import column_labels
from churnlab.ui.widgets.customer_table import figure_formats
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.text import bullet_list, escape_markdown, headline, key_figures_with_notes
from churnlab.workflows.campaigns.contact_list import campaign_list
from churnlab.workflows.campaigns.withdrawals import withdrawn_list
from churnlab.workspace.records.campaigns import Campaign, Readout

_PREVIEW_ROWS = 200


def show_readout(
    readout: Readout,
    words: OutcomeWords,
    *,
    arm_names: tuple[str, str],
    caption: str,
    currency: str = "",
    earnings_name: str = "profit",
) -> None:
    """Show a readout's verdict, a chart of its two arms, and its key figures.

    Parameters
    ----------
    readout, words
        The readout, and what its outcome is called.
    arm_names
        What the chart calls the contacts and the controls.
    caption
        The chart's caption, which says where the figures are from.
    currency, earnings_name
        The currency symbol, and what the campaign's earnings are called.
    """
    effect = readout.effect
    verdict = readout_words.headline(effect, currency, earnings_name)
    headline(verdict, readout_words.detail(readout, words))
    chart_column, figures_column = st.columns([1.25, 1])
    with chart_column:
        show_chart(plot_readout(effect, words, arm_names, caption))
    with figures_column:
        figures = readout_words.key_figures(effect, words, currency, earnings_name)
        key_figures_with_notes(figures, across=False)
    if offers := readout_words.describe_offers(readout, words):
        bullet_list(offers)


def show_list_downloads(campaign: Campaign, dataset: Dataset, preview: bool = False) -> None:
    """Show the buttons that download a campaign's lists and, with `preview`, its first contacts.

    `campaign` comes from `current_campaign`, and `dataset` is the file that it was drawn from.
    """
    workspace = cache.workspace()
    forecast = campaign.proposal.forecast
    withdrawal_sentences = campaign_words.describe_withdrawals(campaign.proposal)
    # A column with an `order_lag` describes one earlier order, and only serves sequence models.
    labels = column_labels(
        column
        for column in dataset.schema.shown_columns
        if column.role is not Role.ID and not column.order_lag
    )
    with st.container(border=True):
        row = st.container(horizontal=True, vertical_alignment="center")
        buttons = row.container(horizontal=True, width="content")
        columns = row.multiselect(
            "More columns",
            labels,
            format_func=labels.__getitem__,
            key=f"columns-{campaign.id}",
            placeholder="Add columns of the file",
            label_visibility="collapsed",
        )
        make_list = partial(campaign_list, workspace, campaign, dataset, columns, readable=True)
        with buttons:
            table_button("Download the list", make_list, campaign.name, type="primary")
            if forecast.contacts <= MAX_EXCEL_ROWS:
                table_button("As Excel", make_list, campaign.name, excel=True)
            if withdrawal_sentences:
                table_button(
                    "Taken off: do not contact",
                    partial(withdrawn_list, workspace, campaign, dataset),
                    f"{campaign.name} taken off",
                    type="tertiary",
                )
            if forecast.controls:
                table_button(
                    "Control group: do not contact",
                    partial(make_list, controls=True),
                    f"{campaign.name} controls",
                    type="tertiary",
                )

        if reason_sentences := reason_words.describe_list_reasons(campaign):
            st.caption(escape_markdown(" ".join(reason_sentences)))
        if preview:
            if withdrawal_sentences:
                st.caption(escape_markdown(" ".join(withdrawal_sentences)))
            _show_preview(make_list())


def _show_preview(contacts: pd.DataFrame) -> None:
    """Show the first contacts, with amounts as whole numbers and the probability in per cent."""
    shown = contacts.head(_PREVIEW_ROWS)
    st.dataframe(
        shown,
        hide_index=True,
        column_config=figure_formats(shown),
        alt="The first contacts on the list",
    )
