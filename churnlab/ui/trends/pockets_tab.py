"""The view of pockets: short rules with a high rate, their customers, and their campaign."""

from functools import partial

import streamlit as st

from churnlab.report import trend_sections
from churnlab.report.wording import pocket_words
from churnlab.text import upper_first
from churnlab.trends.pockets import ValuedPocket
from churnlab.ui.trends.shared import show_gap
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.dataset_picker import required_outcome
from churnlab.ui.widgets.downloads import table_button
from churnlab.ui.widgets.layout import link_to_page
from churnlab.ui.widgets.text import escape_markdown, headline
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap
from churnlab.workflows.trends.pockets import list_pockets, pocket_customers, use_as_campaign_filter

_MAX_SHOWN_CUSTOMERS = 500


def show(trends: DatasetTrends) -> None:
    """Show the pockets as a chart, and below it each one with its buttons."""
    words = required_outcome(trends.stored).words
    found = list_pockets(trends)
    headline(
        pocket_words.pockets_headline(found, words),
        pocket_words.pockets_detail(found, words, trends.window),
    )
    for section in trend_sections.pocket_sections(trends, found):
        show_chart(section.chart)
    for rank, pocket in enumerate(found.pockets, start=1):
        with st.container(border=True):
            _show_pocket(trends, pocket, rank, upper_first(words.rate))
    if isinstance(trends.churn, Gap):
        show_gap(trends.churn)


def _show_pocket(trends: DatasetTrends, valued: ValuedPocket, rank: int, rate_name: str) -> None:
    pocket = valued.pocket
    stored = trends.stored
    key = f"pocket-{stored.id}-{rank}"
    row = st.container(horizontal=True, vertical_alignment="center")
    with row.container(gap=None):
        st.markdown(f"**{escape_markdown(f'{rank}. {pocket.name}')}**")
        size = pocket_words.describe_size_and_money(valued, stored.assumptions.currency)
        st.caption(escape_markdown(f"{rate_name} {pocket_words.describe_rate(valued)}. {size}."))
    is_listed = row.toggle("List the customers", key=f"{key}-list")
    with row:
        if stored.campaign_settings.filters == pocket.rule:
            link_to_page("campaign", "Plan its campaign")
        else:
            action_button(
                "Make it the campaign's filter",
                partial(use_as_campaign_filter, trends.workspace, stored.id, pocket),
                key=f"{key}-filter",
                icon=":material/filter_alt:",
                help="This replaces the filters on the Campaign page.",
            )
    if is_listed:
        st.dataframe(pocket_customers(trends, valued, _MAX_SHOWN_CUSTOMERS), hide_index=True)
        table_button(
            f"Download all {len(valued.rows):,}",
            lambda: pocket_customers(trends, valued),
            f"{stored.name} pocket {rank}",
            key=f"{key}-download",
            help="Those who must not be contacted are marked, and come last.",
        )
