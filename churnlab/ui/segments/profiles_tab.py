"""The Segments page's first tab: what the segments are like, and how many there should be."""

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.segments import details
from churnlab.charts.segments import overview as charts
from churnlab.ui import cache, parts
from churnlab.ui.segments import cards
from churnlab.workspace.records.datasets import SegmentRun, StoredDataset


def show(run: SegmentRun, dataset: StoredDataset) -> None:
    found = cache.segments(run, dataset)
    solution = found.solution
    tables = cache.sweep_tables(run.id)
    outcome = run.request.roles.outcome
    cards.cards(solution, outcome)
    rows, shown = run.sweep.customer_count, run.sweep.sample_size
    method = f"{dataset.name} · {run.request.method_label}"
    source = f"{method} · all {rows:,} customers"
    sampled = source if shown == rows else f"{method} · a sample of {shown:,} of {rows:,} customers"

    parts.show_side_by_side(
        charts.plot_segment_outcomes(solution, outcome, source + window_suffix(found.window)),
        charts.plot_segment_map(run.sweep, solution, tables, source),
    )
    parts.show_chart(charts.plot_profile_grid(solution, source))
    if solution.weights:
        parts.show_chart(
            details.plot_column_weights(
                solution, [column.label for column in run.request.used_columns], method
            )
        )
    if solution.memberships:
        st.subheader("How firmly do customers belong?", anchor=False)
        parts.show_side_by_side(
            details.plot_strongest_membership(solution, tables, sampled),
            details.plot_shared_membership(solution, sampled),
        )
    if baskets := [
        details.plot_aisles(solution, index, method)
        for index, top in enumerate(solution.aisles)
        if top
    ]:
        st.subheader("What does each segment buy?", anchor=False)
        for start in range(0, len(baskets), 2):
            parts.show_side_by_side(*baskets[start : start + 2])

    st.subheader("How many segments, and how distinct?", anchor=False)
    parts.show_side_by_side(
        charts.plot_elbow(run.sweep, run.k, source),
        charts.plot_silhouette_by_k(run.sweep, run.k, sampled),
    )
    left, right = st.columns(2)
    with left:
        parts.show_chart(charts.plot_silhouette_by_segment(solution, tables, sampled))
    right.markdown(
        "**The elbow** is where one more segment stops explaining much more.\n\n"
        "**A customer's silhouette** is near 1 deep inside a segment, 0 on a border, and negative where another "
        "segment fits better. A mean of 0.25 or less is weak, and one over 0.5 is clear.\n\n"
        "**The suggested number** has the best mean silhouette. Where several are about as good, or all are weak, it "
        "is the one nearest the elbow."
    )
