"""The Segments page's comparison of methods."""

import streamlit as st

from churnlab.charts.segments import methods as charts
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.indices import QUALITY_INDICES
from churnlab.text import format_count
from churnlab.ui import cache, parts
from churnlab.ui.widgets import jobs
from churnlab.workflows.scoring.segments import comparable_segment_runs
from churnlab.workflows.training.runs import request_title
from churnlab.workspace.records.datasets import SegmentRun, StoredDataset


def show(run: SegmentRun, dataset: StoredDataset) -> None:
    runs = comparable_segment_runs(
        run,
        [other for other in cache.workspace().runs(dataset.id) if isinstance(other, SegmentRun)],
    )
    measured = [other for other in runs if other.sweep.solution(run.k).indices]
    _offer_the_rest(
        run, [name for name in SEGMENT_METHODS if name not in {r.request.method for r in measured}]
    )
    source = f"{dataset.name} · all measured on the same {format_count(len(run.request.used_columns), 'column')}"
    parts.show_chart(charts.plot_index_table(runs, run.k, source))
    if len(measured) > 1:
        sweep = run.sweep
        source += f" · a sample of {sweep.sample_size:,} customers" * (
            sweep.sample_size < sweep.customer_count
        )
        parts.show_side_by_side(
            charts.plot_methods_by_k(measured, "silhouette", source),
            charts.plot_methods_by_k(measured, "stability", source),
        )
    st.caption(
        "  \n".join(f"**{index.label}.** {index.help}" for index in QUALITY_INDICES.values())
        + "\n\nDistances are those between the standardised columns, whatever a method uses itself. k-means works in "
        "that very space, so it is hard to beat there. Rand, Dice and F need an outcome, which no method sees."
    )


def _offer_the_rest(run: SegmentRun, missing: list[str]) -> None:
    requests = [
        run.request.replace(method=name, preset="quick", for_comparison=True) for name in missing
    ]
    recent = cache.workspace().jobs.recent(run.request.dataset)
    latest = [next((job for job in recent if job.request == request), None) for request in requests]
    for job in latest:
        if job and job.message:
            st.error(
                parts.escape_markdown(f"{request_title(job.request)}: {job.message}"),
                icon=":material/error:",
            )
    if requests:
        waiting = all(job and job.is_active for job in latest)
        with st.container(horizontal=True, vertical_alignment="center"):
            start = parts.safe_callback(lambda: jobs.submit(*requests))
            st.button(
                f"Run {format_count(len(requests), 'more method')}",
                type="primary",
                on_click=start,
                disabled=waiting,
            )
            st.caption(
                "They run in the background on the same columns, and appear here one by one."
            )
