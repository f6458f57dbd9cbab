"""The tab "Groups": a card for each RFM group, and charts of their spend and their rates."""

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.segments import rfm as rfm_charts
from churnlab.report.wording import rfm_words
from churnlab.text import join_with_and
from churnlab.ui import cache
from churnlab.ui.segments import cards
from churnlab.ui.widgets.charts import show_side_by_side
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import SegmentRun


def show(run: SegmentRun, stored: StoredDataset) -> None:
    """Show the groups that have customers, and name those that have none."""
    segments = cache.segments(run, stored)
    solution = segments.solution
    cards.show_rfm_groups(solution, segments.outcome)
    sizes = zip(solution.names, solution.sizes, strict=True)
    if empty_names := [f"“{name}”" for name, size in sizes if not size]:
        st.caption(escape_markdown(f"Without any customers today: {join_with_and(empty_names)}."))

    caption = f"{stored.name} · {run.request.method_label}"
    shares_caption = f"{caption} · all {run.sweep.customer_count:,} customers"
    charts = [rfm_charts.plot_rfm_shares(solution, rfm_words.headline(solution), shares_caption)]
    if segments.outcome and rfm_charts.has_rates(solution):
        rates_caption = caption + window_suffix(segments.window)
        charts.append(rfm_charts.plot_rfm_rates(solution, segments.outcome, rates_caption))
    show_side_by_side(*charts)
