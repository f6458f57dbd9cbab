"""The New data page's view of the refresh: its button, its question, its outputs and its set-up."""

from functools import partial

import streamlit as st

from churnlab.jobs.supervisor import CRASHED, INTERRUPTED
from churnlab.refresh.questions import answer_question, forget_answers
from churnlab.report.wording import project_words
from churnlab.text import format_date
from churnlab.ui import cache
from churnlab.ui.new_data import refresh_settings
from churnlab.ui.sharing import is_shared
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.downloads import file_button
from churnlab.ui.widgets.errors import show_error
from churnlab.ui.widgets.jobs.status import stop_callback
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.ui.widgets.layout import Container, link_to_page
from churnlab.ui.widgets.text import bullet_list, escape_markdown, headline
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.jobs import Job
from churnlab.workspace.records.projects import Project, Refresh, Stop
from churnlab.workspace.records.requests import RefreshRequest

_WHAT_IT_DOES = (
    "A refresh reads the newest data, checks it, reads out campaigns that are due, trains again if "
    "that is better, and writes the scores and the report."
)


def show(stored: StoredDataset, toolbar: Container) -> None:
    """Show how the project's refresh stands, and below that its settings."""
    project = cache.workspace().projects.of(stored.id)
    with st.container():
        _show_state(project, _latest_job(project))
    if not is_shared():
        refresh_settings.show(stored, project)
    elif project.source:
        st.caption(escape_markdown(f"Source: {project_words.describe_source(project.source)}"))


def _latest_job(project: Project) -> Job | None:
    queue = cache.workspace().jobs
    # A refresh that trains leaves its job with the dataset before the current one.
    jobs = [job for dataset_id in project.datasets[-2:] for job in queue.recent(dataset_id)]
    refreshes = [job for job in jobs if job.request.kind == "refresh"]
    return max(refreshes, key=lambda job: job.id, default=None)


def _show_state(project: Project, job: Job | None) -> None:
    if project.source is None:
        advice = "Say below where the data comes from."
        if is_shared():
            advice = "Whoever runs this dashboard can set that up, with churnlab project."
        headline("Let this project refresh itself", f"{_WHAT_IT_DOES} {advice}")
        return
    if job and job.is_active:
        headline(
            "The refresh is running", "You can look around, or close the tab: the work goes on."
        )
        st.button(
            "Stop, and keep nothing", on_click=stop_callback(job), disabled=job.stop_requested
        )
        return
    last = project.last_refresh
    if project.stop and project.stop.choices:
        _show_question(project, project.stop)
    elif project.stop:
        headline("The last refresh did not go through", "The outputs are as they were.")
        show_error(project.stop.message)
    elif last:
        _show_last_refresh(last, job)
    else:
        headline("Ready for its first refresh", _WHAT_IT_DOES)
    # A refresh whose process has died could not store why it stopped.
    is_latest = job is not None and (last is None or job.created > last.created)
    if job and is_latest and job.message in (CRASHED, INTERRUPTED):
        show_error(str(job.message))
    with st.container(horizontal=True, vertical_alignment="center"):
        action_button(
            "Refresh now",
            partial(_start_refresh, project.current),
            key="refresh-now",
            type="secondary" if project.stop and project.stop.choices else "primary",
            icon=":material/refresh:",
        )
        if last:
            _show_downloads(project, last)
        if project.answers.model_dump(exclude_none=True) or project.dropped_columns:
            action_button(
                "Forget my answers",
                partial(forget_answers, cache.workspace(), project.current),
                key="forget-answers",
                type="tertiary",
                help="The next refresh then asks again about whatever is in doubt.",
            )


def _show_last_refresh(last: Refresh, job: Job | None) -> None:
    moment = last.created.astimezone()
    when = f"{format_date(moment.date())} at {moment:%H:%M}"
    if job and job.state == "finished" and job.created > last.created:
        headline("Nothing has changed since the last refresh", f"That was on {when}.")
    else:
        place = f"Its outputs are in {last.folder}." if last.folder else None
        headline(f"Refreshed on {when}", place)
    bullet_list(last.notes)


def _show_question(project: Project, stop: Stop) -> None:
    def answer(value: str) -> None:
        answer_question(cache.workspace(), project.current, value)
        _start_refresh(project.current)

    headline("The refresh has a question", stop.message)
    with st.container(horizontal=True):
        for number, (value, label) in enumerate(stop.choices.items()):
            action_button(escape_markdown(label), partial(answer, value), key=f"answer-{number}")
    if stop.template:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.text_input("Or type the rates", stop.template, key="own-answer", width=400)
            action_button("Convert", lambda: answer(st.session_state["own-answer"]), key="own")


def _show_downloads(project: Project, last: Refresh) -> None:
    """Offer the scores and the report. A list comes from its campaign, with today's opt-outs."""
    folder = cache.workspace().projects.outputs_folder(project)
    for name in last.files:
        stem, _, ending = name.rpartition(".")
        if stem in ("scores", "report"):
            file_button(stem.capitalize(), (folder / name).read_bytes, stem, ending)
    if any(name.startswith("contacts") for name in last.files):
        link_to_page("campaign", "The list", query_params={"campaign-view": "Lists and readouts"})


def _start_refresh(dataset_id: str) -> None:
    roles = cache.workspace().dataset(dataset_id).roles
    submit_jobs(RefreshRequest(dataset=dataset_id, roles=roles))
