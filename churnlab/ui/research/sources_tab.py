"""The tab "Sources": the paper, our method, and the files and versions behind each rerun."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import streamlit as st

from churnlab.text import format_count, format_date, format_duration, upper_first
from churnlab.ui import cache
from churnlab.ui.research.replication_picker import ReplicationView
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.downloads import file_button
from churnlab.ui.widgets.text import bullet_list, escape_markdown
from churnlab.workflows.training.research import replications_to_json
from churnlab.workspace.records.runs import Replication


def show(views: Sequence[ReplicationView]) -> None:
    """Show the citation and the method, and then a box for each rerun."""
    paper = views[0].paper
    st.markdown(f"**The paper.** {escape_markdown(paper.citation)}")
    bullet_list(paper.notes)
    st.markdown(
        "**Our method.** Every sound figure comes from the protocol behind the Results page, with "
        "a threshold of 50% unless it names another. We cannot know exactly what the authors ran. "
        "A gap says that we did not reach their figure, and not why."
    )
    for place, view in zip(st.columns(2), views, strict=False):
        with place.container(border=True):
            st.markdown(f"**{upper_first(view.name)}**")
            bullet_list(_describe_replication(view.replication))
            _show_buttons(view)


def _describe_replication(replication: Replication) -> list[str]:
    experiment = replication.experiment
    steps = format_count(len(experiment.results), "step")
    duration = format_duration(replication.seconds)
    lines = [
        f"{steps} in {duration}, on {format_date(replication.created)}.",
        *experiment.notes,
        f"Files: {', '.join(replication.files)}.",
    ]
    releases = Counter(result.release for result in experiment.results if result.release)
    for release, count in releases.items():
        lines.append(f"{count} of the steps were taken over from a run with churnlab {release}.")
    failures = [result.failure for result in experiment.results if result.failure]
    if failures:
        lines.append(f"{len(failures)} of the steps could not be measured: {failures[0]}")
    versions = [f"{library} {version}" for library, version in replication.versions.items()]
    lines.append(", ".join(versions))
    return lines


def _show_buttons(view: ReplicationView) -> None:
    """Show the download of a rerun and, if it is the analyst's own, the way to delete it."""
    with st.container(horizontal=True):
        file_button(
            "Every step, with seeds and file hashes",
            partial(replications_to_json, [view.replication]),
            f"{view.experiment.paper} {view.file_name}",
            "json",
            key=f"json-{view.is_own}",
        )
        if view.is_own:
            delete = partial(cache.workspace().replications.delete, view.replication)
            with st.popover("Delete", icon=":material/delete:"):
                action_button(
                    "Delete this run for good", delete, key=f"delete-{view.replication.id}"
                )
