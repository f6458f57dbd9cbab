"""The tab "Profiles": what the segments are like, and how many there should be."""

import streamlit as st

from churnlab.charts.chart import window_suffix
from churnlab.charts.segments import details, overview
from churnlab.segments.solutions import SegmentSolution, SweepTables
from churnlab.ui import cache
from churnlab.ui.segments import cards
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import SegmentRun


def show(run: SegmentRun, stored: StoredDataset) -> None:
    """Show the segments' cards and charts. Some charts exist only for some methods or files."""
    segments = cache.segments(run, stored)
    solution = segments.solution
    tables = cache.sweep_tables(run.id)
    outcome = segments.outcome
    # The sweep holds the results for every number of segments that the search tried.
    sweep = run.sweep

    # Sizes and profiles count every customer. Silhouettes and memberships may be of a sample.
    method_caption = f"{stored.name} · {run.request.method_label}"
    full_caption = f"{method_caption} · all {sweep.customer_count:,} customers"
    if sweep.sample_size == sweep.customer_count:
        sample_caption = full_caption
    else:
        sample = f"a sample of {sweep.sample_size:,} of {sweep.customer_count:,} customers"
        sample_caption = f"{method_caption} · {sample}"

    cards.show(solution, outcome)
    outcome_caption = full_caption + window_suffix(segments.window)
    show_side_by_side(
        overview.plot_segment_outcomes(solution, outcome, outcome_caption),
        overview.plot_segment_map(sweep, solution, tables, full_caption),
    )
    show_chart(overview.plot_profile_grid(solution, full_caption))
    if solution.weights:
        labels = [column.label for column in run.request.used_columns]
        show_chart(details.plot_column_weights(solution, labels, method_caption))
    if solution.memberships:
        st.subheader("How firmly do customers belong?", anchor=False)
        show_side_by_side(
            details.plot_strongest_membership(solution, tables, sample_caption),
            details.plot_shared_membership(solution, sample_caption),
        )
    _show_aisles(solution, method_caption)
    _show_choice_of_k(run, solution, tables, full_caption, sample_caption)


def _show_aisles(solution: SegmentSolution, caption: str) -> None:
    """Chart the aisles from which each segment buys most, if the file has aisles."""
    charts = [
        details.plot_aisles(solution, index, caption)
        for index, top_aisles in enumerate(solution.aisles)
        if top_aisles
    ]
    if charts:
        st.subheader("What does each segment buy?", anchor=False)
    for start in range(0, len(charts), 2):
        show_side_by_side(*charts[start : start + 2])


def _show_choice_of_k(
    run: SegmentRun,
    solution: SegmentSolution,
    tables: SweepTables,
    full_caption: str,
    sample_caption: str,
) -> None:
    """Chart the elbow and the silhouettes, and explain how they suggest a number of segments."""
    st.subheader("How many segments, and how distinct?", anchor=False)
    show_side_by_side(
        overview.plot_elbow(run.sweep, run.k, full_caption),
        overview.plot_silhouette_by_k(run.sweep, run.k, sample_caption),
    )
    left, right = st.columns(2)
    with left:
        show_chart(overview.plot_silhouette_by_segment(solution, tables, sample_caption))
    right.markdown(
        "**The elbow** is where one more segment stops explaining much more.\n\n"
        "**A customer's silhouette** is near 1 deep inside a segment, 0 on a border, and negative "
        "where another segment fits better. A mean of 0.25 or less is weak, and one over 0.5 is "
        "clear.\n\n"
        "**The suggested number** has the best mean silhouette. Where several are about as good, "
        "or all are weak, it is the one nearest the elbow."
    )
