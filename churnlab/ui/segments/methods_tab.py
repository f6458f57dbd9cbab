"""The tab "Compare methods": every clustering method on the same columns, by the same indices."""

from collections.abc import Sequence

import streamlit as st

from churnlab.charts.segments.methods import plot_index_table, plot_methods_by_k
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.segments.outcome_rates import without_outcome_agreement
from churnlab.text import format_count
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.jobs.status import show_job_error
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.workflows.scoring.segments import comparable_segment_runs
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import SegmentRun


def show(run: SegmentRun, stored: StoredDataset) -> None:
    """Compare the methods that have been run, and offer to run the others."""
    all_runs = cache.workspace().runs(stored.id)
    segment_runs = [other for other in all_runs if isinstance(other, SegmentRun)]
    runs = comparable_segment_runs(run, segment_runs)
    # A run in an early stored format has no quality indices.
    measured_runs = [other for other in runs if other.sweep.solution(run.k).indices]
    _offer_missing_methods(run, measured_runs)

    columns = format_count(len(run.request.used_columns), "column")
    caption = f"{stored.name} · all measured on the same {columns}"
    if run.request.roles.outcome != stored.roles.outcome:
        runs = [other.replace(sweep=without_outcome_agreement(other.sweep)) for other in runs]
        st.caption("The outcome has changed since this search. Search again for Rand, Dice and F.")
    show_chart(plot_index_table(runs, run.k, caption))
    if len(measured_runs) > 1:
        if run.sweep.sample_size < run.sweep.customer_count:
            caption += f" · a sample of {run.sweep.sample_size:,} customers"
        show_side_by_side(
            plot_methods_by_k(measured_runs, "silhouette", caption),
            plot_methods_by_k(measured_runs, "stability", caption),
        )
    glossary = "  \n".join(f"**{index.label}.** {index.help}" for index in QUALITY_INDICES.values())
    st.caption(
        f"{glossary}\n\nDistances are those between the standardised columns, whatever a method "
        "uses itself. k-means works in that very space, so it is hard to beat there. Rand, Dice "
        "and F need an outcome, which no method sees."
    )


def _offer_missing_methods(run: SegmentRun, measured_runs: Sequence[SegmentRun]) -> None:
    """Show a button that queues the methods without a result, and the errors of any that failed."""
    measured_methods = {other.request.method for other in measured_runs}
    requests = [
        run.request.replace(method=method, preset="quick", for_comparison=True)
        for method in SEGMENT_METHODS
        if method not in measured_methods
    ]
    if not requests:
        return
    recent_jobs = cache.workspace().jobs.recent(run.request.dataset)
    active_count = 0
    for request in requests:
        latest_job = next((job for job in recent_jobs if job.request == request), None)
        if latest_job is None:
            continue
        show_job_error(latest_job)
        if latest_job.is_active:
            active_count += 1
    with st.container(horizontal=True, vertical_alignment="center"):
        action_button(
            f"Run {format_count(len(requests), 'more method')}",
            lambda: submit_jobs(*requests),
            key="run-more-methods",
            type="primary",
            disabled=active_count == len(requests),
        )
        st.caption("They run in the background on the same columns, and appear here one by one.")
