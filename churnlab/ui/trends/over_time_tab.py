"""The first view of Trends: is churn rising, where, and what has happened to revenue?"""

import streamlit as st

from churnlab.report import trend_sections
from churnlab.report.wording import trend_words
from churnlab.ui.trends.shared import pick_split, show_definitions, show_gap
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.money.amount_source import amount_source_form
from churnlab.ui.widgets.text import headline, key_figures_with_notes
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap


def show(trends: DatasetTrends) -> None:
    """Show the verdict on churn with its chart, then churn by group, and then revenue."""
    history = trends.churn
    assert not isinstance(history, Gap) and trends.trend is not None
    words = trend_words.outcome_words(trends)
    headline(
        trend_words.trend_headline(history, trends.trend, words),
        trend_words.trend_detail(history, trends.trend, words),
    )
    key_figures_with_notes(trend_words.history_figures(trends))
    (churn,) = trend_sections.churn_sections(trends, span=2)
    show_chart(churn.chart)

    definitions = trend_words.churn_definitions(trends, history)
    revenue = trends.revenue
    charts = [section.chart for section in trend_sections.revenue_sections(trends)]
    if len(charts) == 1:
        show_chart(charts[0])
    elif charts:
        show_side_by_side(*charts)
    if not isinstance(revenue, Gap):
        definitions += trend_words.revenue_definitions(revenue)
    elif not trends.is_shop:
        show_gap(revenue)
        if revenue is Gap.AMOUNTS:
            amount_source_form(trends.stored)

    left, right = st.columns(2, gap="large")
    by = pick_split(trends, left, is_required=True) if trends.ledger else None
    for section in trend_sections.group_sections(trends, by) if by else []:
        with left:
            show_chart(section.chart)
    with right if by else st.container():
        show_definitions(definitions)
