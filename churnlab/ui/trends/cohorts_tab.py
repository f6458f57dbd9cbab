"""The views of Trends that follow customers from their start: cohorts, and survival curves."""

import pandas as pd
import streamlit as st

from churnlab.report import trend_sections
from churnlab.report.wording import trend_words
from churnlab.trends.cohorts import UNIT_MONTHS
from churnlab.trends.survival import SurvivalCurve
from churnlab.ui.trends.shared import pick_split, show_definitions, show_gap
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.money.window_question import ask_when_they_left
from churnlab.ui.widgets.text import headline, key_figures_with_notes
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap


def show_cohorts(trends: DatasetTrends) -> None:
    """Show the cohort triangle or, for a shop, those of repeat buyers and of spend."""
    row = st.container(horizontal=True, vertical_alignment="center")
    headline_place = row.container()
    unit = row.segmented_control(
        "Length of a cohort",
        list(UNIT_MONTHS),
        default=trends.cohort_unit,
        format_func=str.capitalize,
        required=True,
        label_visibility="collapsed",
        key=f"cohort-unit-{trends.stored.id}",
    )
    sections = trend_sections.cohort_sections(trends, unit)
    with headline_place:
        headline(sections[0].chart.title if sections else f"No cohort is a whole {unit} old yet")
    for section in sections:
        show_chart(section.chart)
    show_definitions(trend_words.cohort_definitions(trends, unit))


def show_survival(trends: DatasetTrends) -> None:
    """Show the Kaplan-Meier curve of all customers, or one for each group of a column."""
    whole = trends.survival()
    if whole is Gap.WINDOW:
        ask_when_they_left(trends.stored)
    if isinstance(whole, Gap):
        headline("This file gives no survival curve")
        show_gap(whole)
        return
    row = st.container(horizontal=True, vertical_alignment="center")
    with row.container():
        headline(trend_words.survival_headline(whole[0]))
    by = pick_split(trends, row, is_required=False)
    key_figures_with_notes(trend_words.survival_figures(whole[0]))

    curves = trends.survival(by)
    if isinstance(curves, Gap):
        st.info("No group has enough customers who were seen from their start.")
        return
    show_chart(trend_sections.survival_section(trends, curves, by).chart)
    if by:
        st.dataframe(_lifetime_table(curves), hide_index=True)
    show_definitions(trend_words.survival_definitions(trends))


def _lifetime_table(curves: list[SurvivalCurve]) -> pd.DataFrame:
    rows = [
        (
            curve.name,
            f"{len(curve.exits):,}",
            f"{curve.leavers:,}",
            *trend_words.describe_median(curve),
        )
        for curve in curves
    ]
    return pd.DataFrame(rows, columns=["Group", "Customers", "Left", "Median lifetime", "How sure"])
