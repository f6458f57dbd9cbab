"""The line on the Research page that says what has become of the analyst's own rerun."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from churnlab.models.catalogue import MODELS
from churnlab.text import upper_first
from churnlab.ui import cache
from churnlab.ui.research.replication_picker import ReplicationView, move_to
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.ui.widgets.text import escape_markdown


def show(views: Sequence[ReplicationView], own_views: Sequence[ReplicationView]) -> None:
    """Show the state of the analyst's rerun among `views`, or else point to her newest one."""
    shown = next((view for view in views if view.is_own), None)
    with st.container(horizontal=True, vertical_alignment="center", key="own-run"):
        if shown:
            _show_state(shown, views)
        elif own_views:
            _point_to(own_views[-1])


def _show_state(view: ReplicationView, views: Sequence[ReplicationView]) -> None:
    experiment = view.experiment
    request = view.replication.request
    name = upper_first(view.name)
    jobs = [job for job in cache.workspace().jobs.recent(request.dataset) if job.request == request]
    steps = f"{len(experiment.results)} of its {len(experiment.cells)} steps"
    if experiment.finished:
        side = "left" if view is views[0] else "right"
        place = f" Its figures are on the {side}, beside ours." if len(views) > 1 else ""
        _show_line("Finished", "green", f"{name} is complete.{place}")
    elif any(job.is_active for job in jobs):
        # The panel of jobs counts the steps as they pass. A count here would soon be stale.
        _show_line("Under way", "blue", f"{name} fills this page when it ends.")
        st.button("Show the steps so far", icon=":material/refresh:")
    else:
        if any(job.state != "finished" for job in jobs):
            _show_line("Stopped", "orange", f"{name} stopped after {steps}.")
        else:
            _show_line("Unfinished", "orange", f"{name} has {steps}, and is not running here.")
        action_button(
            "Go on", partial(submit_jobs, request), key="resume", icon=":material/play_arrow:"
        )


def _point_to(view: ReplicationView) -> None:
    system = MODELS[view.paper.system].label
    text = f"Your latest run is of {system}, on {view.file_name}."
    if view.experiment.finished:
        _show_line("Finished", "green", text)
    else:
        _show_line("Unfinished", "gray", text)
    st.button("Show it", on_click=partial(move_to, view), icon=":material/arrow_forward:")


def _show_line(state: str, colour: str, text: str) -> None:
    st.markdown(f":{colour}-badge[{state}] {escape_markdown(text)}", width="content")
