"""The Train page's cards, one for each published system, with the buttons that run it."""

from functools import partial

import streamlit as st

from churnlab.charts.models.stages import describe_stages, draw_stages
from churnlab.data.dataset import check_has_features
from churnlab.models.catalogue import MODELS
from churnlab.models.entry import ModelEntry
from churnlab.models.published.systems import SYSTEMS
from churnlab.text import format_count, format_duration
from churnlab.ui import cache
from churnlab.ui.widgets.controls import action_button
from churnlab.ui.widgets.jobs.submit import submit_jobs
from churnlab.ui.widgets.layout import link_to_page
from churnlab.ui.widgets.text import escape_markdown
from churnlab.workflows.training.requests import train_requests
from churnlab.workspace.records.datasets import StoredDataset


def show(stored: StoredDataset) -> None:
    """Show the cards in one row."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Or run one of five published systems", anchor=False, width="content")
        link_to_page("research", "How they did against their papers")
    columns = st.columns(len(SYSTEMS), gap="xsmall")
    for column, system in zip(columns, SYSTEMS.values(), strict=True):
        key = f"system-{system.name}"
        with column.container(border=True, height="stretch", gap="xsmall", key=key):
            _describe_system(system)
            _run_buttons(stored, system)


def _describe_system(system: ModelEntry) -> None:
    names = f"**{system.label}**  \n:small[**{system.published_name}**]"
    st.markdown(f"{names}  \n:small[:gray[{system.summary}]]")
    if summary := cache.rerun_summary(system.name):
        st.markdown(f":small[{escape_markdown(summary)}]")
    st.space("stretch")
    st.image(draw_stages(system.stages), width="stretch", alt=describe_stages(system.stages))


def _run_buttons(stored: StoredDataset, system: ModelEntry) -> None:
    """Show a button for the system alone, and one for the system and its paper's baselines."""
    baselines = [MODELS[name] for name in system.baselines]
    baseline_labels = ", ".join(baseline.label for baseline in baselines)
    total_seconds = system.budget + sum(baseline.budget for baseline in baselines)
    row = st.container(horizontal=True, gap="xsmall", horizontal_alignment="distribute")
    refusal_place = st.empty()
    with row:
        action_button(
            "Run",
            partial(_start, stored.id, system, with_baselines=False),
            key=f"run-{system.name}",
            refusal_place=refusal_place,
            help=f"Up to {format_duration(system.budget)}",
        )
        action_button(
            f"With {format_count(len(baselines), 'baseline')}",
            partial(_start, stored.id, system, with_baselines=True),
            key=f"all-{system.name}",
            refusal_place=refusal_place,
            help=f"{baseline_labels}. Up to {format_duration(total_seconds)} in all.",
        )


def _start(dataset_id: str, system: ModelEntry, with_baselines: bool) -> None:
    stored = cache.workspace().dataset(dataset_id)
    check_has_features(stored.roles)
    submit_jobs(*train_requests(stored, system.name, with_baselines))
