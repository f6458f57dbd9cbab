"""The panel of active jobs on the Train and Research pages, with the running job's live charts."""

import streamlit as st

from churnlab.charts.models import tuning
from churnlab.ui import cache
from churnlab.ui.widgets.charts import show_chart
from churnlab.ui.widgets.errors import error_boundary, safe_callback
from churnlab.ui.widgets.jobs.status import describe_time_left, stop_callback
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.training.requests import request_title
from churnlab.workspace.records.jobs import Job, Lane

# If more jobs than this are waiting, they are folded away.
_MAX_UNFOLDED_WAITING_JOBS = 2
# The label and the colour of the badge for each state of a job.
_STATE_BADGES = {
    "queued": ("Waiting", "gray"),
    "running": ("Running", "blue"),
    "finished": ("Finished", "green"),
    "stopped": ("Stopped", "orange"),
    "failed": ("Failed", "red"),
    "interrupted": ("Interrupted", "red"),
}


def show_active_jobs(kind: str | None = None) -> None:
    """Show all running and waiting jobs. With a `kind`, only do so if any is of that kind."""
    with st.container():
        active_jobs = cache.workspace().jobs.active()
        if any(kind is None or job.request.kind == kind for job in active_jobs):
            _refresh_panel()


def show_state_badge(job: Job) -> None:
    """Show a job's state as a coloured badge."""
    label, colour = _STATE_BADGES[job.state]
    st.markdown(f":{colour}-badge[{label}]", width=90)


# Drawing the charts takes processor time from the job, so they refresh less often than the status
# line above them.
@st.fragment(run_every=2)
def _refresh_panel() -> None:
    with error_boundary():
        dataset_names = {stored.id: stored.name for stored in cache.workspace().datasets()}
        active_jobs = cache.workspace().jobs.active()
        panel = st.container(border=bool(active_jobs))
        if not active_jobs:
            return
        # Each lane's oldest job is running, or is about to.
        lane_heads = {job.lane: job for job in reversed(active_jobs)}
        waiting_jobs = [job for job in active_jobs if job is not lane_heads[job.lane]]
        with panel:
            for job in sorted(lane_heads.values(), key=lambda job: job.id):
                _show_job_row(job, dataset_names)
            if len(waiting_jobs) > _MAX_UNFOLDED_WAITING_JOBS:
                _show_folded_jobs(waiting_jobs, dataset_names)
            else:
                for job in waiting_jobs:
                    _show_job_row(job, dataset_names)
        if Lane.MODELS in lane_heads:
            _show_live_charts(lane_heads[Lane.MODELS], dataset_names)


def _show_folded_jobs(waiting_jobs: list[Job], dataset_names: dict[str, str]) -> None:
    def cancel_all() -> None:
        for job in waiting_jobs:
            cache.workspace().jobs.request_stop(job.id)

    with st.expander(f"{len(waiting_jobs)} more are waiting", type="compact"):
        st.button("Cancel them all", on_click=safe_callback(cancel_all))
        for job in waiting_jobs:
            _show_job_row(job, dataset_names)


def _show_job_row(job: Job, dataset_names: dict[str, str]) -> None:
    """Show an active job's state, its progress bar and the button that stops it."""
    dataset_name = dataset_names.get(job.request.dataset, "a deleted dataset")
    title = f"{request_title(job.request)} on {dataset_name}"
    if job.state == "running":
        detail = f"{job.status.stage} · {describe_time_left(job)}"
        button_label = "Stop"
    else:
        detail = "starts after the one before"
        button_label = "Cancel"
    if job.status.best_auc is not None:
        detail += f" · validation AUC so far {job.status.best_auc:.3f}"
    text = f"**{escape_markdown(title)}** · {escape_markdown(detail)}"
    with st.container(horizontal=True, vertical_alignment="center", key=f"job-{job.id}"):
        show_state_badge(job)
        st.progress(job.status.fraction, text)
        st.button(
            button_label,
            key=f"stop-{job.id}",
            icon=":material/stop_circle:",
            on_click=stop_callback(job),
            disabled=job.stop_requested,
            width=110,
        )


def _show_live_charts(job: Job, dataset_names: dict[str, str]) -> None:
    """Show the search's losses so far and the learning curve, where the job reports them."""
    status = job.status
    dataset_name = dataset_names.get(job.request.dataset)
    caption = f"{dataset_name} · {request_title(job.request)} · development rows"
    left, right = st.columns(2)
    if status.losses:
        with left:
            show_chart(tuning.plot_convergence(status.losses, status.best_losses, caption))
    if status.curve:
        with right:
            show_chart(tuning.plot_learning_curve(status.curve, caption))
