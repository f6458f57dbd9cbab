"""Background work on the pages: a line on every page, and the full panel on Train."""

import math
from functools import partial

import streamlit as st

from churnlab.charts.models import tuning
from churnlab.text import format_duration
from churnlab.ui import parts
from churnlab.ui.cache import trouble_with_jobs, workspace
from churnlab.workflows.training.runs import request_title
from churnlab.workspace.records.datasets import Job, Request, StoredDataset

_UNFOLDED = 2
_KEPT = (
    "The best result so far was kept.",
    "The finished steps were kept. Start it again to go on.",
)
_STATES = {
    "queued": ("Waiting", "gray"),
    "running": ("Running", "blue"),
    "finished": ("Finished", "green"),
    "stopped": ("Stopped", "orange"),
    "failed": ("Failed", "red"),
    "interrupted": ("Interrupted", "red"),
}


def submit(*requests: Request) -> None:
    """A request that is already waiting or running is not queued again, so a double click does no harm."""
    queue = workspace().jobs
    under_way = [job.request for job in queue.active() if not job.stop_requested]
    for request in requests:
        if request not in under_way:
            queue.submit(request)


def status_link() -> None:
    if active := workspace().jobs.active():
        label = parts.escape_markdown(f"{request_title(active[0].request)}: see the progress")
        st.page_link("pages/train.py", label=label, icon=":material/hourglass_top:")


def status_line() -> None:
    _status_line(workspace().jobs.fingerprint())


@st.fragment(run_every=1)
def _status_line(known: list[tuple[int, bool]]) -> None:
    with parts.error_boundary():
        if workspace().jobs.fingerprint() != known:
            # A job has ended, or another tab has started one: the page may have something new to show.
            st.rerun()
        active = workspace().jobs.active()
        if active and (trouble := trouble_with_jobs()):
            st.error(parts.escape_markdown(trouble), icon=":material/error:")
        elif active:
            waiting = f" · {len(active) - 1} waiting" if len(active) > 1 else ""
            text = f"{request_title(active[0].request)}: {_time_left(active[0])}{waiting}"
            st.progress(active[0].status.fraction, parts.escape_markdown(text))


def wait_or_explain(stored: StoredDataset, kind: str, awaited: str) -> None:
    """For a page with nothing to show yet: end it if its job is under way, or say why the last one left nothing."""
    jobs = [job for job in workspace().jobs.recent(stored.id) if job.request.kind == kind]
    if any(job.is_active for job in jobs):
        detail = (
            "This page fills in by itself. You can look around, or close the tab: the work goes on."
        )
        parts.headline(f"{awaited} on the way", detail)
        if kind == "train":
            _take_early(stored.id)
        st.page_link("pages/train.py", label="Watch the progress", icon=":material/arrow_forward:")
        st.stop()
    if jobs and jobs[0].message:
        st.error(
            parts.escape_markdown(f"{request_title(jobs[0].request)}: {jobs[0].message}"),
            icon=":material/error:",
        )


@st.fragment(run_every=1)
def _take_early(dataset_id: str) -> None:
    with parts.error_boundary():
        for job in workspace().jobs.active():
            if (
                job.request.dataset == dataset_id
                and job.status.best_auc is not None
                and not job.status.saving
            ):
                stop = parts.safe_callback(partial(workspace().jobs.request_stop, job.id))
                with st.container(horizontal=True, vertical_alignment="center"):
                    st.button(
                        "Use the best so far",
                        on_click=stop,
                        disabled=job.stop_requested,
                        type="primary",
                    )
                    st.caption(
                        f"Its AUC on validation rows is {job.status.best_auc:.3f}. The search ends there."
                    )


def under_way(kind: str | None = None) -> None:
    """With a `kind`, only while such a job is among them."""
    with st.container():
        if any(kind in (None, job.request.kind) for job in workspace().jobs.active()):
            _live()


def history(stored: StoredDataset) -> None:
    jobs = workspace().jobs.recent(stored.id, limit=12)
    if ended := [job for job in jobs if not job.is_active]:
        st.subheader("Earlier jobs", anchor=False)
        names = {
            run.id: run.name
            for run in (
                *workspace().runs(stored.id),
                *workspace().replications.undamaged(stored.id),
            )
        }
        with st.container(border=True):
            for job in ended:
                _history_row(job, names)


# Drawing the charts takes processor time from the job, so they refresh less often than the line above them.
@st.fragment(run_every=2)
def _live() -> None:
    with parts.error_boundary():
        names = {dataset.id: dataset.name for dataset in workspace().datasets()}
        active = workspace().jobs.active()
        with st.container(border=bool(active)):
            folded = len(active) > _UNFOLDED + 1
            for job in active[: 1 if folded else None]:
                _active_row(job, names)
            if folded:
                _waiting(active[1:], names)
        if active:
            _curves(
                active[0],
                f"{names.get(active[0].request.dataset)} · {request_title(active[0].request)} · development rows",
            )


def _waiting(waiting: list[Job], datasets: dict[str, str]) -> None:
    def cancel() -> None:
        for job in waiting:
            workspace().jobs.request_stop(job.id)

    with st.expander(f"{len(waiting)} more are waiting", type="compact"):
        st.button("Cancel them all", on_click=parts.safe_callback(cancel))
        for job in waiting:
            _active_row(job, datasets)


def _active_row(job: Job, datasets: dict[str, str]) -> None:
    name = (
        f"{request_title(job.request)} on {datasets.get(job.request.dataset, 'a deleted dataset')}"
    )
    with st.container(horizontal=True, vertical_alignment="center", key=f"job-{job.id}"):
        _badge(job)
        detail = (
            f"{job.status.stage} · {_time_left(job)}"
            if job.state == "running"
            else "starts after the one before"
        )
        detail += (
            f" · validation AUC so far {job.status.best_auc:.3f}"
            if job.status.best_auc is not None
            else ""
        )
        st.progress(
            job.status.fraction,
            f"**{parts.escape_markdown(name)}** · {parts.escape_markdown(detail)}",
        )
        stop = parts.safe_callback(partial(workspace().jobs.request_stop, job.id))
        label, icon = "Stop" if job.state == "running" else "Cancel", ":material/stop_circle:"
        st.button(
            label,
            key=f"stop-{job.id}",
            icon=icon,
            on_click=stop,
            disabled=job.stop_requested,
            width=110,
        )


def _curves(job: Job, source: str) -> None:
    status, (left, right) = job.status, st.columns(2)
    if status.losses:
        with left:
            parts.show_chart(tuning.plot_convergence(status.losses, status.best_losses, source))
    if status.curve:
        with right:
            parts.show_chart(tuning.plot_learning_curve(status.curve, source))


def _history_row(job: Job, run_names: dict[str, str]) -> None:
    if job.run in run_names:
        detail = _KEPT[job.request.kind == "research"] if job.state == "stopped" else ""
    else:
        detail = job.message or (
            "Its run was deleted." if job.run else "Stopped before there was a result to keep."
        )
    with st.container(horizontal=True, vertical_alignment="center", key=f"job-{job.id}"):
        _badge(job)
        name = run_names.get(job.run or "", request_title(job.request))
        when = f"{job.created.astimezone():%d %b, %H:%M}"
        st.markdown(
            f"**{parts.escape_markdown(name)}** &ensp; :gray[{when}] &ensp; {parts.escape_markdown(detail)}",
            width="stretch",
        )
        if job.run in run_names:
            page = {"train": "results", "segment": "segments", "research": "research"}[
                job.request.kind
            ]
            st.page_link(
                f"pages/{page}.py",
                label="Open",
                query_params={"run": job.run},
                icon=":material/arrow_forward:",
            )


def _badge(job: Job) -> None:
    label, colour = _STATES[job.state]
    st.markdown(f":{colour}-badge[{label}]", width=90)


def _time_left(job: Job) -> str:
    if job.stop_requested:
        return "stopping"
    if job.status.seconds_left is None:
        return "starting"
    left = math.ceil(job.status.seconds_left)
    return (
        f"up to {format_duration(left) if left >= 10 else f'{left} s'} left"
        if left
        else "finishing"
    )
