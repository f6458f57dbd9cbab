"""The status of background jobs: the line on every page, and the wait for a first result."""

import math
from collections.abc import Callable
from functools import partial

import streamlit as st

from churnlab.text import format_duration, lower_first
from churnlab.ui import cache
from churnlab.ui.widgets.errors import error_boundary, safe_callback, show_error
from churnlab.ui.widgets.latest_download import explain_withheld_download
from churnlab.ui.widgets.layout import Container, link_to_page, page_path
from churnlab.ui.widgets.text import escape_markdown, headline
from churnlab.workflows.training.requests import request_title
from churnlab.workspace.job_queue import Fingerprint
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.jobs import Job

# Less time than this is shown in whole seconds, where `format_duration` would add a decimal.
_COUNTDOWN_SECONDS = 10
# How often the status line looks at the queue, while a job is active and while none is.
_BUSY_REFRESH_SECONDS = 0.4
_IDLE_REFRESH_SECONDS = 1.0


def show_status_link() -> None:
    """Show a link to the Train page while a job is active. It does not refresh itself."""
    if active_jobs := cache.workspace().jobs.active():
        label = f"{request_title(active_jobs[0].request)}: see the progress"
        st.page_link(
            page_path("train"), label=escape_markdown(label), icon=":material/hourglass_top:"
        )


def show_status_line() -> None:
    """Show the running job's progress bar, and rerun the page whenever a job starts or ends."""
    fingerprint = cache.workspace().jobs.fingerprint()
    is_busy = any(is_active for _, is_active, _ in fingerprint)
    seconds = _BUSY_REFRESH_SECONDS if is_busy else _IDLE_REFRESH_SECONDS
    st.fragment(_refresh_status_line, run_every=seconds)(fingerprint)


def _refresh_status_line(fingerprint_when_drawn: Fingerprint) -> None:
    """Draw the line. Streamlit repeats this call, with the same argument."""
    with error_boundary():
        explain_withheld_download()
        queue = cache.workspace().jobs
        if queue.fingerprint() != fingerprint_when_drawn:
            # A job has a result, or another browser tab has started one, so the page may be stale.
            st.rerun()
        active_jobs = queue.active()
        if not active_jobs:
            return
        if problem := cache.supervisor().queue_error:
            show_error(problem)
            return
        job, *other_jobs = active_jobs
        text = f"{request_title(job.request)}: {describe_time_left(job)}"
        if other_jobs:
            text += f" · {len(other_jobs)} more"
        st.progress(job.status.fraction, escape_markdown(text))


def wait_or_explain(stored: StoredDataset, kind: str, awaited: str) -> None:
    """Handle a page that has no result to show yet.

    If a job that will give one is active, the page ends with a note that says so. If the last
    such job failed, its error is shown, and the page goes on.

    Parameters
    ----------
    stored : StoredDataset
        The page's dataset.
    kind : {"train", "segment"}
        The kind of job that gives the page its result.
    awaited : str
        The start of the headline, such as "Your model is". It goes on with "on the way".
    """
    jobs = [job for job in cache.workspace().jobs.recent(stored.id) if job.request.kind == kind]
    if any(job.is_active for job in jobs):
        headline(
            f"{awaited} on the way",
            "This page fills in by itself. You can look around, or close the tab: the work goes "
            "on.",
        )
        if kind == "train":
            _offer_best_so_far(stored.id)
        link_to_page("train", "Watch the progress")
        st.stop()
    if jobs:
        show_job_error(jobs[0])


@st.fragment(run_every=1)
def _offer_best_so_far(dataset_id: str) -> None:
    """Show a button that ends the search early, as soon as the search has a model to keep."""
    with error_boundary():
        for job in cache.workspace().jobs.active():
            best_auc = job.status.best_auc
            if job.request.dataset != dataset_id or best_auc is None or job.status.saving:
                continue
            with st.container(horizontal=True, vertical_alignment="center"):
                st.button(
                    "Use the best so far",
                    on_click=stop_callback(job),
                    disabled=job.stop_requested,
                    type="primary",
                )
                st.caption(f"Its AUC on validation rows is {best_auc:.3f}. The search ends there.")


def show_job_error(job: Job, place: Container = st) -> None:
    """Show why a job failed or was interrupted. For any other job, show nothing."""
    if job.message:
        show_error(f"{request_title(job.request)}: {job.message}", place)


def stop_callback(job: Job) -> Callable[[], None]:
    """Return the callback for a button that asks a job to stop."""
    return safe_callback(partial(cache.workspace().jobs.request_stop, job.id))


def describe_time_left(job: Job) -> str:
    """Say in a few words how long an active job may still take."""
    if job.stop_requested:
        return "stopping"
    if job.request.kind == "refresh":
        return lower_first(job.status.stage)
    if job.status.seconds_left is None:
        return "starting"
    seconds = math.ceil(job.status.seconds_left)
    if seconds == 0:
        return "finishing"
    if seconds < _COUNTDOWN_SECONDS:
        return f"up to {seconds} s left"
    return f"up to {format_duration(seconds)} left"
