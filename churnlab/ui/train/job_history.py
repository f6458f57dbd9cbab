"""The Train page's list of a dataset's jobs that have ended, with links to their results."""

import streamlit as st

from churnlab.ui import cache
from churnlab.ui.widgets.jobs.panel import show_state_badge
from churnlab.ui.widgets.layout import link_to_page
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.training.requests import request_title
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.jobs import Job

_MAX_JOBS = 12
# The page that shows the result of each kind of job.
_RESULT_PAGES = {"train": "results", "segment": "segments", "research": "research"}


def show(stored: StoredDataset) -> None:
    """List those of the dataset's latest jobs that have ended, if there are any."""
    workspace = cache.workspace()
    recent_jobs = workspace.jobs.recent(stored.id, limit=_MAX_JOBS)
    ended_jobs = [
        job for job in recent_jobs if not job.is_active and job.request.kind in _RESULT_PAGES
    ]
    if not ended_jobs:
        return
    st.subheader("Earlier jobs", anchor=False)
    run_names = {run.id: run.name for run in workspace.runs(stored.id)}
    for replication in workspace.replications.undamaged(stored.id):
        run_names[replication.id] = replication.name
    with st.container(border=True):
        for job in ended_jobs:
            _show_job_row(job, run_names.get(job.run or ""))


def _show_job_row(job: Job, run_name: str | None) -> None:
    """Show one job. `run_name` is None if the job stored no run, or if its run was deleted."""
    has_run = run_name is not None
    name = escape_markdown(request_title(job.request) if run_name is None else run_name)
    queued_at = f"{job.created.astimezone():%d %b, %H:%M}"
    detail = escape_markdown(_describe_ending(job, has_run))
    with st.container(horizontal=True, vertical_alignment="center", key=f"job-{job.id}"):
        show_state_badge(job)
        st.markdown(f"**{name}** &ensp; :gray[{queued_at}] &ensp; {detail}", width="stretch")
        if has_run:
            link_to_page(_RESULT_PAGES[job.request.kind], "Open", query_params={"run": job.run})


def _describe_ending(job: Job, has_run: bool) -> str:
    """Say what became of a job's work, unless it simply finished."""
    if has_run:
        if job.state != "stopped":
            return ""
        if job.request.kind == "research":
            return "The finished steps were kept. Open it to go on."
        return "The best result so far was kept."
    if job.message:
        return job.message
    if job.run:
        return "Its run was deleted."
    return "Stopped before there was a result to keep."
